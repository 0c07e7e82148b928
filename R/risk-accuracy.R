#' Accuracy of dynamic predictions
#'
#' The time-dependent area under the ROC curve (AUC) and the Brier score of [dynamic_risk()], among the
#' subjects who have entered and are still at risk at each landmark.
#'
#' @details
#' A case has the cause within the horizon. Everyone else is a control, also those who have a competing
#' event. The AUC is the probability that a case has a higher predicted risk than a control, with ties
#' counted as a half. The Brier score is the mean squared difference between being a case and the predicted
#' risk: smaller is better.
#'
#' Subjects who are censored within the horizon are neither. The others stand in for them, weighted by the
#' inverse of their Kaplan-Meier probability of not being censored, estimated among those at risk at the
#' landmark. This assumes that censoring is unrelated to risk. Interval-censored events are refused.
#'
#' Standard errors come from each subject's influence, including that on the censoring weights, and allow
#' for sampling weights and clusters. They take the predictions as given. On the fitted subjects the
#' measures are optimistic: validate on others, with `newdata`.
#'
#' @inheritParams dynamic_risk
#' @param newdata Data frame of other subjects' visits and events, laid out like the fitted data. By default,
#'   the fitted subjects.
#' @param event_data Data frame of the new subjects' event data, as in [fit_joint()].
#' @param weights,cluster Strings: the columns of sampling weights and clusters in the new data. By default
#'   the fit's, if the new data have them.
#' @return A data frame of class `trajmix_accuracy`, with `print()`, `plot()` and `tidy()` methods: `landmark`,
#'   `horizon`, `cause` (if there are several), the `measure`, its `estimate`, `std.error`, `conf.low` and
#'   `conf.high` (on the logit scale), the `reference` value that it has if everyone is given the average
#'   risk, and the numbers `at_risk` and of `cases`. A measure is `NA` if nobody was followed to the
#'   horizon, and so is an AUC without cases or controls.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc[pbc$id %% 2 == 0, ], "id",
#'   ng = 2, random = ~year, survival = Surv(exit, status == 2) ~ age, clock = "year"
#' )
#' accuracy <- risk_accuracy(fit, pbc[pbc$id %% 2 == 1, ], landmark = 1:4, horizon = 3)
#' accuracy
#' plot(accuracy)
#' @export
risk_accuracy <- function(fit, newdata = NULL, landmark, horizon, ..., event_data = NULL, weights = NULL,
                          cluster = NULL, level = 0.95) {
  check_no_dots(...)
  if (missing(landmark) || missing(horizon)) abort("argument", "Give both `landmark` and `horizon`.")
  landmark <- check_landmarks(fit, landmark)
  horizon <- check_horizons(horizon)
  check_fraction(level, "level")
  sampling <- validation_sampling(fit, newdata, event_data, weights, cluster)
  frame <- cohort_frame(fit, newdata, event_data, sampling)$frame
  follow_up <- follow_up_of(fit, frame)
  check_exact_times(follow_up, "Censoring weights")
  left_out <- describe_left_out(frame$left_out[frame$left_out$unit == "subject", ])
  if (!is.null(newdata) && length(left_out) > 0) {
    raise_cautions(caution("left_out", "Left out of the validation: ", toString(left_out), "."))
  }
  table <- do.call(rbind, lapply(landmark, landmark_accuracy, fit, frame, follow_up, horizon))
  limits <- bounded_limits(table$estimate, table$std.error, c(0, 1), level)
  structure(
    as_frame(append(table, limits, match("std.error", names(table)))),
    notes = accuracy_notes(is.null(newdata), sampling), class = c("trajmix_accuracy", "data.frame")
  )
}

validation_sampling <- function(fit, newdata, event_data, weights, cluster) {
  given <- list(weights = check_column_name(weights, "weights"), cluster = check_column_name(cluster, "cluster"))
  if (is.null(newdata) && length(unlist(given)) > 0) {
    abort("argument", "`weights` and `cluster` are for `newdata`. The fitted subjects keep those of the fit.")
  }
  Map(function(name, own) {
    if (is.null(name) && (is.null(newdata) || any(own %in% c(names(newdata), names(event_data))))) own else name
  }, given, list(fit$model$weights, fit$model$cluster))
}

accuracy_notes <- function(is_fitted, sampling) {
  c(
    "The reference gives everyone the average risk.",
    sprintf("Weighted by `%s`.", sampling$weights), sprintf("Clustered by `%s`.", sampling$cluster),
    if (is_fitted) "These are the fitted subjects, so the measures are optimistic."
  )
}

landmark_accuracy <- function(landmark, fit, frame, follow_up, horizon) {
  chosen <- which(is_at_risk(follow_up, landmark) & frame$weights > 0)
  if (length(chosen) == 0) abort_nobody_at_risk(landmark)
  risks <- landmark_risks(fit, landmark_frame(fit, frame, chosen, landmark), landmark, horizon)$estimate
  own <- lapply(c(follow_up, frame["weights"]), `[`, chosen)
  do.call(rbind, lapply(seq_along(horizon), function(h) {
    censoring <- censoring_weights(own, landmark + horizon[h])
    do.call(rbind, lapply(seq_along(cause_blocks(fit)), function(cause) {
      is_case <- own$cause == cause & own$exit <= landmark + horizon[h]
      measures <- lapply(accuracy_measures, function(measure) measure(risks[h, , cause], is_case, censoring$weights))
      data.frame(c(
        list(landmark = landmark, horizon = horizon[h]), cause_column(fit, cause), list(measure = names(measures)),
        stack_columns(lapply(measures, with_influence_error, censoring, frame$cluster[chosen])),
        list(at_risk = length(chosen), cases = sum(is_case))
      ))
    }))
  }))
}

# Each gives its `estimate`, its `reference` value, and its `slopes` by the log of each subject's weight.
accuracy_measures <- list(
  AUC = function(risk, is_case, weights) {
    if (anyNA(risk)) {
      return(list(estimate = NA_real_, slopes = risk, reference = 0.5))
    }
    cases <- weights * is_case / sum(weights * is_case)
    controls <- weights * (!is_case) / sum(weights * (!is_case))
    rank <- match(risk, sort(unique(risk)))
    below <- function(shares) {
      tied <- c(rowsum(shares, rank))
      (cumsum(tied) - tied / 2)[rank]
    }
    outranked <- below(controls)
    estimate <- sum(cases * outranked)
    slopes <- cases * (outranked - estimate) + controls * (1 - below(cases) - estimate)
    list(estimate = estimate, slopes = slopes, reference = 0.5)
  },
  Brier = function(risk, is_case, weights) {
    shares <- weights / sum(weights)
    estimate <- sum(shares * (is_case - risk)^2)
    incidence <- sum(shares * is_case)
    slopes <- shares * ((is_case - risk)^2 - estimate)
    list(estimate = estimate, slopes = slopes, reference = incidence * (1 - incidence))
  }
)

with_influence_error <- function(measure, censoring, cluster) {
  if (is.na(measure$estimate)) {
    return(list(estimate = NA_real_, std.error = NA_real_, reference = NA_real_))
  }
  influence <- measure$slopes + censoring$influence(measure$slopes)
  if (!is.null(cluster)) influence <- rowsum(influence, match(cluster, cluster))
  error <- if (length(influence) > 1) sqrt(length(influence) * stats::var(c(influence))) else NA_real_
  list(estimate = measure$estimate, std.error = error, reference = measure$reference)
}

#' @export
print.trajmix_accuracy <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  print_result(x, "Accuracy of dynamic predictions, with inverse probability of censoring weights", digits, ...)
}

#' @export
tidy.trajmix_accuracy <- function(x, ...) {
  check_customary_dots(...)
  plain_result(x)
}
