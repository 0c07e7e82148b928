#' Results as data frames
#'
#' `tidy()` gives the estimates, `glance()` one row about the whole fit, and `augment()` the data with
#' each row's class and fitted value.
#'
#' @param x A fit from trajmix.
#' @param conf.int Logical: add `conf.low` and `conf.high`?
#' @param conf.level Number: the confidence level.
#' @param exponentiate Logical: give membership effects as odds ratios? `std.error` stays that of the
#'   log odds.
#' @param data Data frame: the fitted data with any further columns, row for row. By default, the
#'   columns that the model uses.
#' @param newdata Data frame of other subjects' visits.
#' @param ... Not used.
#' @return
#' `tidy()` has a row for each parameter, with its `part` (`"membership"`, `"share"`, `"fixed"`,
#' `"random"`, `"process"` or `"residual"`), `class` (`NA` if common to all), `term`, `estimate`,
#' `std.error`, Wald `statistic` and `p.value` (for regression coefficients), interval, and whether it
#' is at a `boundary`. A share is the mean prior probability of its class. Intervals for variances,
#' shares and correlations are built on the log, logit and Fisher scales.
#'
#' `glance()` has `ng`, `nobs` (subjects), `measurements`, `df`, `logLik`, `AIC`, `BIC`, the relative
#' `entropy` (from 0 to 1), the `smallest` share, `converged`, the number of `starts`, and how many of
#' them `replicated` the best value.
#'
#' `augment()` adds `.class` (the most probable), `.prob1`, `.prob2`, ..., and the `.fitted` and
#' `.resid` of [fitted()] and [residuals()].
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' tidy(fit)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.trajmix_fit <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  shown <- x$estimates[!x$estimates$hidden, ]
  statistic <- ifelse(is.na(shown$source), NA_real_, shown$estimate / shown$std.error)
  table <- as_frame(c(
    list(part = shown$part, class = class_column(x, shown$class)),
    shown[c("term", "estimate", "std.error")],
    list(statistic = statistic, p.value = 2 * stats::pnorm(-abs(statistic))),
    if (check_flag(conf.int, "conf.int")) wald_limits(shown$estimate, shown$std.error, shown$link, conf.level),
    shown["boundary"]
  ))
  if (check_flag(exponentiate, "exponentiate")) {
    for (name in intersect(c("estimate", "conf.low", "conf.high"), names(table))) {
      table[[name]] <- ifelse(table$part == "membership", exp(table[[name]]), table[[name]])
    }
  }
  table
}

#' @rdname tidy.trajmix_fit
#' @export
glance.trajmix_fit <- function(x, ...) {
  as_frame(list(
    ng = x$model$ng, nobs = x$sample$subjects, measurements = x$sample$measurements,
    df = nrow(x$vcov), logLik = x$loglik, AIC = stats::AIC(x), BIC = stats::BIC(x),
    entropy = x$classes$entropy, smallest = min(x$model$structure$shares),
    converged = is_converged(x), starts = nrow(x$starts), replicated = sum(x$starts$best)
  ))
}

#' @rdname tidy.trajmix_fit
#' @export
augment.trajmix_fit <- function(x, data = NULL, newdata = NULL, ...) {
  curves <- fitted_curves(x, newdata)
  shown <- if (!is.null(newdata)) newdata else if (is.null(data)) x$data else same_rows(x, data)
  probabilities <- class_probs(x, newdata)
  keys <- function(frame) subject_keys(frame[[1]], x$model$subject)
  by_row <- take_rows(probabilities[-1], match(keys(shown[x$model$subject]), keys(probabilities)))
  names(by_row) <- paste0(".", names(by_row))
  fitted <- mix_classes(curves$own, curves$posterior)
  beside(shown, c(by_row, list(
    .fitted = in_data_order(fitted, curves), .resid = in_data_order(curves$y - fitted, curves)
  )))
}

same_rows <- function(fit, data) {
  if (!isTRUE(all.equal(take_columns(data, names(fit$data)), fit$data, check.attributes = FALSE))) {
    abort("argument", "`data` must be the fitted data, row for row. Pass other data as `newdata`.")
  }
  data
}

# The user's columns and then ours. One of theirs that has the name of one of ours is renamed.
beside <- function(theirs, ours) {
  rows <- length(ours[[1]])
  theirs <- as.list(theirs)
  clashes <- names(theirs) %in% names(ours)
  taken <- c(names(ours), names(theirs))
  renamed <- make.unique(c(taken, sprintf("%s_data", names(theirs)[clashes])))[-seq_along(taken)]
  names(theirs)[clashes] <- renamed
  as_frame(c(theirs, as.list(ours)), rows)
}
