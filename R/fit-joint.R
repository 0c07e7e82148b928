#' Fit a joint latent class model for a marker and a time to event
#'
#' Finds classes that differ both in their trajectory and in their risk of an event. Within a class,
#' the measurements and the event time are independent given the covariates, unless you give an `association`.
#'
#' @details
#' # The hazard
#' Hazards are proportional in the covariates, and terms inside `mixture()` have an effect in each class. Every cause
#' has its own baseline and its own effects. `vignette("methods")` gives the likelihood.
#'
#' | `hazard` | Baseline | Reported as |
#' |---|---|---|
#' | `"weibull"` | A power of time | `shape` and `scale`, as in [stats::dweibull()] |
#' | `"piecewise"` | Constant between knots | The `rate` in each interval, per unit of time |
#' | `"splines"` | Cubic M-splines | A `weight` for each, rescaled to be a rate near its peak |
#'
#' These are for covariates of zero. One whose mean is over ten standard deviations from zero, such as a
#' calendar year, is at its median instead, and the summary says so. [predict.trajmix_joint()] gives curves
#' at any covariates. A Weibull hazard depends on the origin of time. The others are zero before the first
#' knot, which by default is the earliest entry.
#'
#' A class without events has a hazard at zero. Its parameters are marked as at a boundary, with a warning,
#' and the others keep their standard errors.
#'
#' # Association within classes
#' Where [test_independence()] rejects, let the hazard depend on the subject's own marker too.
#'
#' | `association` | Added to the log hazard | Reported as |
#' |---|---|---|
#' | `"effects"` | A coefficient times each random effect | `random(Intercept)`, `random(time)`, ... |
#' | `"value"` | A coefficient times the marker's current value, free of error | `value(y)` |
#'
#' The current value is the marker's linear predictor without any offset: the mean of a Gaussian marker, a log
#' mean, log odds, or a link's latent process. It needs a `clock` and exact event times. Each column that the
#' marker's formulas read must be constant within subjects, or move evenly with the clock, as age does with
#' the time since enrolment. The marker's curve is extended over all follow-up. With delayed entry it goes back to
#' the origin, or to the first knot, and so it cannot count time from entry. A Weibull hazard is refused if the first
#' entry is further from the origin than half the span of follow-up, as with the ages of an elderly cohort.
#'
#' `anova()` against the fit with `"none"` tests the association, and [test_association()] tests that it is the
#' same in all classes. The reported hazard ratios compare subjects with the same random effects, or the same
#' current value, and baselines are for those of zero. They are at the marker's average instead if that is over
#' ten standard deviations from zero, or if classes with one baseline have their own associations, which makes
#' their hazards equal there. Predicted curves, contrasts and risks average over the random effects.
#'
#' There must be one marker, not a nominal one, with one to six random effects, no `cor` and no variances by
#' occasion. The effects are integrated as in [fit_lcmm()], and the hazard over time by Gauss-Legendre rules. Those
#' grow with `nodes`, so the check of accuracy covers both.
#'
#' # Event data
#' | `survival` | Meaning |
#' |---|---|
#' | `Surv(exit, status)` | Followed from time 0 |
#' | `Surv(exit)` | Everyone has the event |
#' | `Surv(entry, exit, status)` | Delayed entry; with `start_stop = TRUE`, spells with their own covariates |
#' | `Surv(left, right, type = "interval2")` | Between two times; `right` is `NA` or `Inf` if not seen |
#'
#' `status` is logical, or 0 for censoring and 1, 2, ... for the causes. Any other coding needs
#' `censored`. Times are durations or ages, not dates. Event data may be repeated on each of a subject's
#' rows, typed on one of them, or given as `event_data`. A subject without measurements still counts for
#' the event; one with incomplete event data is left out, and [left_out()] lists them.
#'
#' Spells must join up, and only the last may end in an event. Follow-up is censored at the first spell
#' that lacks a value. Before the first spell, its covariates are taken to hold.
#'
#' # Delayed entry
#' The fit allows for subjects' having been event-free at entry, so the membership model and its shares describe the
#' origin of time. The summary also gives the shares among those who entered, by which classes are numbered. Without a
#' `clock`, new data for [class_probs()] need the entry time, since having lived to enter says something about the
#' class.
#'
#' @inheritParams fit_lcmm
#' @inheritSection fit_lcmm Data
#' @param fixed Two-sided formula, as in [fit_lcmm()]. Or a result of [gbtm_outcome()] or
#'   [lcmm_outcome()], or a list of these for several markers.
#' @param ... With a formula for `fixed`: `mixture`, `random`, `family`, `link`, `covariance`, `diagonal`,
#'   `residual`, `cor`, `marker_intercepts` and `nodes`, as in [fit_lcmm()].
#' @param survival Two-sided formula such as `Surv(exit, status) ~ age + mixture(treatment)`.
#' @param hazard String, or one for each cause: the form of the baseline hazard.
#' @param baseline String, or one for each cause: each `"class"` has its own baseline, or they are
#'   `"proportional"`, or one is `"common"` to all.
#' @param knots Whole number of knots, counting both ends, at quantiles of the event times: by default 5 for
#'   `"piecewise"` and 3 for `"splines"`. Or a numeric vector of all knots, with both ends. Or a list of
#'   these, one for each cause.
#' @param association String, or one for each cause: within a class, the hazard depends on `"none"` of the marker,
#'   on its random `"effects"`, or on its current `"value"`.
#' @param association_by_class Logical, or one for each cause: has each class its own association?
#' @param censored Vector: the values of `status` that mean no event, or `NA` if there are none.
#' @param start_stop Logical: has each subject several spells, for time-dependent covariates?
#' @param entry String: the column of entry times, for interval-censored events with delayed entry.
#' @param event_data Data frame with the `subject` column and the event data, in a row for each subject
#'   or spell. It may hold other subject-level columns too.
#' @param clock String: a column with each visit's time on the scale of the event. It is `time` if the
#'   two share their origin and unit, which is never assumed. Dynamic predictions need it. One that is
#'   far from the range of follow-up gets a warning.
#' @param after_event String: `"keep"` or `"drop"` the measurements that, by `clock`, follow the event.
#' @return A list of class `trajmix_joint` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id", "year",
#'   ng = 2, random = ~year, survival = Surv(exit, status == 2) ~ age, clock = "year"
#' )
#' summary(fit)
#' anova(fit, update(fit, association = "effects"))
#' @export
fit_joint <- function(fixed, data, subject, time = NULL, ng = 1, ..., survival, hazard = "weibull", baseline = "class",
                      knots = NULL, association = "none", association_by_class = FALSE, censored = NULL,
                      start_stop = FALSE, entry = NULL, event_data = NULL, clock = NULL,
                      after_event = c("keep", "drop"), classmb = ~1, weights = NULL, cluster = NULL, prior = NULL,
                      start = NULL, control = trajmix_control()) {
  check_data_frame(data, "data")
  if (!is.null(event_data)) check_data_frame(event_data, "event_data")
  if (missing(survival)) abort("argument", "Give the event as in `survival = Surv(exit, status) ~ 1`.")
  is_formula <- !is.list(fixed)
  if (!is_formula || "time" %in% ...names()) check_no_dots(...)
  if ("order" %in% ...names()) {
    abort("argument", "For a group-based marker, write `fixed = gbtm_outcome(y ~ 1, order = , family = )`.")
  }
  outcomes <- if (is_formula) list(lcmm_outcome(fixed, ...)) else check_outcomes(fixed, "fixed")
  settings <- c(check_settings(subject, time, weights, cluster, prior, needs_time = FALSE), ng = check_class_count(ng))
  event <- list(
    survival = check_formula(survival, "survival", sides = 2), hazard = hazard, baseline = baseline, knots = knots,
    censored = censored, start_stop = check_flag(start_stop, "start_stop"), entry = check_column_name(entry, "entry"),
    clock = check_column_name(clock, "clock"), after_event = check_choice(after_event),
    association = association, association_by_class = association_by_class
  )
  classmb <- check_formula(classmb, "classmb", sides = 1)
  declared <- with_event_columns(data, event_data)
  is_shared <- wants_association(event)
  blocks <- blocks_of(if (is_shared) shared_markers(outcomes) else outcomes, declared, settings$time, settings$ng)
  causes <- event_blocks(event, data, event_data, blocks)
  if (is_shared) causes <- with_associations(causes, event, blocks[[1]], declared, subject, outcomes[[1]]$fixed)
  model <- c(settings, list(
    title = "Joint latent class model", class = "trajmix_joint", structure = new_mixture(classmb, declared),
    blocks = c(blocks, causes),
    if_varying = "For time-dependent covariates of the event, use `start_stop = TRUE`."
  ))
  model$time <- first_time(settings, outcomes)
  fit <- fit_model(model, data, start, check_control(control), event_data)
  markers <- if (is_formula) outcome_arguments(outcomes[[1]]) else list(fixed = outcomes)
  with_recipe(fit, "fit_joint", match.call(), c(markers, settings, event, list(classmb = classmb)))
}
