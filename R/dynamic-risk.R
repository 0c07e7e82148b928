#' Dynamic predictions of risk
#'
#' The probability of the event within a horizon, for a subject who is event-free at a landmark time,
#' from the measurements up to then.
#'
#' @details
#' The membership covariates, the measurements whose `clock` is at most the landmark, and being event-free
#' until then give a probability of each class. The risk is the classes' cumulative incidence since the
#' landmark, averaged with those probabilities. Time-dependent covariates of the event follow their spells
#' up to the landmark, and then keep their values. The fit must have a `clock`: see [fit_joint()].
#'
#' With an `association`, the same history also gives a distribution of the subject's random effects in each class,
#' over which the incidence is averaged.
#'
#' Intervals are by the delta method on the logit scale, and cover the uncertainty of all the parameters.
#' Piecewise and spline hazards give `NA` past their last knot, while a Weibull is extrapolated.
#'
#' @param fit A fit from [fit_joint()] or, in `dynamic_risk()`, its [bootstrap_fit()], [sample_posterior()] or
#'   [pool_fits()].
#' @param newdata Data frame of visits, laid out like the fitted data. Its subjects are all taken to be
#'   event-free at each landmark: any exit time or status is not read. One whose covariates are not known
#'   at the landmark gets `NA`. By default, the fitted subjects who are at risk at each landmark.
#' @param landmark Numeric vector of times on the scale of the event.
#' @param horizon Numeric vector of lengths of time after the landmark.
#' @param ... Not used: later arguments need their full names.
#' @param event_data Data frame of the new subjects' covariates or spells, as in [fit_joint()].
#' @param level Number: the confidence level.
#' @return A data frame of class `trajmix_risk`: the subject column, `landmark`, `horizon`, `cause` (if
#'   there are several), the number of `measurements` used, `estimate`, `conf.low` and `conf.high`.
#'   It keeps those measurements, and `plot()` draws them above the risks: as curves, if there are five
#'   horizons or more. `tidy()` gives a plain data frame without them.
#' @seealso [risk_accuracy()] to validate the predictions.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id",
#'   ng = 2, random = ~year, survival = Surv(exit, status == 2) ~ age, clock = "year"
#' )
#' patient <- data.frame(id = "new", age = 50, year = 0:3, bili = c(1, 1.2, 2.5, 4))
#' risk <- dynamic_risk(fit, patient, landmark = c(1, 3), horizon = 1:5)
#' risk
#' plot(risk)
#' @export
dynamic_risk <- function(fit, newdata = NULL, landmark, horizon, ..., event_data = NULL, level = 0.95) {
  check_no_dots(...)
  if (missing(landmark) || missing(horizon)) abort("argument", "Give both `landmark` and `horizon`.")
  fit <- answering_fit(fit)
  landmark <- check_landmarks(fit, landmark)
  horizon <- check_horizons(horizon)
  check_fraction(level, "level")
  risks <- pooled_table(fit, level, function(fit, level) risks_of(fit, newdata, event_data, landmark, horizon, level))
  attr(risks, "history")[c("level", "adjective")] <- list(level, interval_adjective(fit))
  structure(risks, class = c("trajmix_risk", "data.frame"))
}

risks_of <- function(fit, newdata, event_data, landmark, horizon, level) {
  if (!is.null(newdata)) fit <- blinded_fit(fit)
  cohort <- cohort_frame(fit, newdata, event_data)
  tables <- lapply(landmark, risk_table, fit, cohort$frame, horizon, level, lists_all = !is.null(newdata))
  table <- stack_columns(tables)
  table <- lapply(table, `[`, order(table$row))
  history <- list(measured = measured_until(fit, cohort, max(landmark)), clock = cause_blocks(fit)[[1]]$clock)
  structure(beside(take_rows(cohort$ids, table$row), table[-1]), history = history)
}

# For the plot: the `id`, `outcome`, `time` and value `y` of measurements of the outcomes that have a mean.
measured_until <- function(fit, cohort, landmark) {
  blocks <- Filter(function(block) !isFALSE(block$family$has_mean), outcome_blocks(fit$model))
  tables <- Map(function(block, visits) {
    time <- visit_clocks(fit, visits)
    kept <- which(is_known_at(time, landmark))
    y <- if (length(kept) > 0) outcome_values(block, take_rows(visits$data, kept), visits$rows[kept])
    list(row = cohort$frame$first[visits$subject[kept]], time = time[kept], y = y)
  }, blocks, cohort$frame$visits[names(blocks)])
  gather <- function(name) as.double(unlist(lapply(tables, `[[`, name), use.names = FALSE))
  outcome <- rep(factor(names(blocks), names(blocks)), lengths(lapply(tables, `[[`, "row")))
  as_frame(list(id = cohort$ids[[1]][gather("row")], outcome = outcome, time = gather("time"), y = gather("y")))
}

# The risks at one landmark. The first column has each subject's first `row` in the data.
risk_table <- function(landmark, fit, frame, horizon, level, lists_all) {
  chosen <- which(is_at_risk(follow_up_of(fit, frame), landmark))
  if (length(chosen) == 0 && !lists_all) abort_nobody_at_risk(landmark)
  rows <- if (lists_all) c(frame$first, frame$left_out$row[frame$left_out$unit == "subject"]) else frame$first[chosen]
  number <- match(rows, frame$first[chosen])
  keys <- expand.grid(horizon = horizon, subject = seq_along(rows), cause = seq_along(cause_blocks(fit)))
  found <- list(estimate = rep(NA_real_, nrow(keys)), std.error = rep(NA_real_, nrow(keys)))
  measurements <- integer()
  if (length(chosen) > 0) {
    known <- landmark_frame(fit, frame, chosen, landmark)
    found <- lapply(landmark_risks(fit, known, landmark, horizon, level), function(values) c(values[, number, ]))
    measurements <- Reduce(`+`, lapply(known$visits[names(outcome_blocks(fit$model))], function(v) diff(v$offsets)))
  }
  c(
    list(row = rows[keys$subject], landmark = rep(landmark, nrow(keys)), horizon = keys$horizon),
    cause_column(fit, keys$cause), list(measurements = measurements[number][keys$subject], estimate = found$estimate),
    if (is.null(found$conf.low)) event_limits(found$estimate, found$std.error, "incidence", level) else found[-(1:2)]
  )
}

abort_nobody_at_risk <- function(landmark) {
  abort("no_data", "No subject is at risk at the landmark ", signif(landmark, 7), ". Is it on the event's scale?")
}

#' @export
print.trajmix_risk <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  print_result(x, "Risk within the horizon, if event-free at the landmark", digits, ...)
}

#' @export
tidy.trajmix_risk <- function(x, ...) {
  check_customary_dots(...)
  plain_result(x)
}
