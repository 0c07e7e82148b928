#' Results as data frames
#'
#' `tidy()` gives the estimates, `glance()` one row about the whole fit, and `augment()` the data with
#' each row's class and fitted value.
#'
#' @param x A fit from trajmix.
#' @param conf.int Logical: add `conf.low` and `conf.high`?
#' @param conf.level Number: the confidence level.
#' @param exponentiate Logical: give effects on membership and dropout as odds ratios, and those on a
#'   hazard as hazard ratios? `std.error` stays that of their logs.
#' @param data Data frame: the fitted data with any further columns, row for row. By default, the
#'   columns that the model uses.
#' @param newdata Data frame of other subjects' visits.
#' @param ... Not used.
#' @return
#' `tidy()` has a row for each parameter, with its `outcome` (if there are several), `part`
#' (`"membership"`, `"share"`, `"association"`, `"item"`, `"fixed"`, `"inflation"`, `"threshold"`, `"link"`,
#' `"random"`, `"process"`, `"residual"`, `"dispersion"`, `"dropout"`, `"hazard"` or `"baseline"`), `class` (`NA` if
#' common to all), `term`, `estimate`,
#' `std.error`, Wald `statistic` and `p.value` (for regression coefficients), interval, and whether it
#' is at a `boundary`. A share is the mean prior probability of its class. Intervals for variances,
#' shares and correlations are built on the log, logit and Fisher scales. An item probability or a transition
#' that describes nobody is `NA`.
#'
#' `glance()` has `ng`, `nobs` (subjects), `measurements`, `df`, `logLik`, `AIC`, `BIC`, the relative
#' `entropy` (from 0 to 1), the `smallest` share (of a status, over all measured waves), `converged`, the number
#' of `starts`, and how many of them `replicated` the best value.
#' A fit of [fit_dual()] adds `second_ng` and `second_entropy`.
#'
#' `augment()` adds `.class` (the most probable), `.prob1`, `.prob2`, ..., and the `.fitted` and
#' `.resid` of [fitted()] and [residuals()], with a suffix for each of several outcomes or categories.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' tidy(fit)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.trajmix_fit <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  check_customary_dots(...)
  shown <- blank_estimates(x$estimates, x$estimates$idle)[!x$estimates$hidden, ]
  shown$term <- named_origins(x, shown)
  statistic <- ifelse(is.na(shown$source), NA_real_, shown$estimate / shown$std.error)
  table <- as_frame(c(
    if (names_outcomes(x)) shown["outcome"], list(part = shown$part, class = estimate_classes(x, shown)),
    shown[c("term", "estimate", "std.error")],
    list(statistic = statistic, p.value = 2 * stats::pnorm(-abs(statistic))),
    if (check_flag(conf.int, "conf.int")) wald_limits(shown$estimate, shown$std.error, shown$link, conf.level),
    shown["boundary"]
  ))
  if (check_flag(exponentiate, "exponentiate")) {
    for (name in intersect(c("estimate", "conf.low", "conf.high"), names(table))) {
      table[[name]] <- ifelse(is_log_ratio(shown), exp(table[[name]]), table[[name]])
    }
  }
  table
}

ratio_parts <- c("membership", "association", "dropout", "hazard", "move")

# Those parts also report probabilities, which are no logs.
is_log_ratio <- function(estimates) {
  estimates$part %in% ratio_parts & estimates$link == "identity"
}

# The estimates of a second class variable go by its labels.
estimate_classes <- function(fit, estimates) {
  by_variable <- stack_columns(lapply(class_variables(fit), function(view) {
    list(class_column(view, replace(estimates$class, estimates$class > view$model$ng, 0)))
  }))[[1]]
  of_second <- names(Filter(function(block) block$step != fit$model$step, fit$model$blocks))
  by_variable[seq_len(nrow(estimates)) + nrow(estimates) * (estimates$outcome %in% of_second)]
}

#' @rdname tidy.trajmix_fit
#' @export
glance.trajmix_fit <- function(x, ...) {
  check_no_dots(...)
  row <- list(
    ng = x$model$ng, nobs = x$sample$subjects, measurements = x$sample$measurements,
    df = nrow(x$vcov), logLik = x$loglik, AIC = stats::AIC(x), BIC = stats::BIC(x),
    entropy = x$classes$entropy,
    smallest = if (has_chain(x)) min(x$classes$of_waves) else min(class_shares(x), x$other_classes$share),
    converged = is_converged(x), starts = nrow(x$starts), replicated = sum(x$starts$best)
  )
  as_frame(c(row, second_ng = x$model$other$ng, second_entropy = x$other_classes$entropy))
}

#' @rdname tidy.trajmix_fit
#' @export
augment.trajmix_fit <- function(x, data = NULL, newdata = NULL, ...) {
  check_no_dots(...)
  if (is.null(newdata)) check_has_data(x)
  shown <- if (!is.null(newdata)) newdata else if (is.null(data)) x$data else same_rows(x, data)
  by_row <- row_probs(x, newdata, shown)
  names(by_row) <- paste0(".", names(by_row))
  views <- curve_views(x)
  curves_of <- curve_reader(views, newdata)
  columns <- lapply(views, function(view) {
    curves <- curves_of(view)
    fitted <- mix_classes(curves$own, curves$posterior)
    names <- paste0(c(".fitted", ".resid"), if (length(views) > 1) paste0("_", view_name(view)))
    stats::setNames(lapply(list(fitted, curves$y - fitted), in_data_order, curves), names)
  })
  beside(shown, c(by_row, unlist(columns, recursive = FALSE)))
}

# The columns of class_probs() for each row that is `shown`.
row_probs <- function(fit, newdata, shown) UseMethod("row_probs", last_block(fit$model))

#' @export
row_probs.default <- function(fit, newdata, shown) {
  probabilities <- class_probs(fit, newdata)
  keys <- function(frame) subject_keys(frame[[1]], fit$model$subject)
  ids <- comparable_ids(keys(with_row_numbers(fit$model, shown)[fit$model$subject]), keys(probabilities))
  take_rows(probabilities[-1], match(ids[[1]], ids[[2]]))
}

same_rows <- function(fit, data) {
  given <- take_columns(with_row_numbers(fit$model, data), names(fit$data))
  if (!isTRUE(all.equal(given, fit$data, check.attributes = FALSE))) {
    abort("argument", "`data` must be the fitted data, row for row. Pass other data as `newdata`.")
  }
  data
}
