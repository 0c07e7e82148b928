#' Differences between classes, with intervals and a simultaneous band
#'
#' Compares pairs of classes over time, at one profile of the covariates: their mean outcomes or, in a joint
#' model, their risks of the event.
#'
#' @details
#' # Types
#' Each is the first class of a pair, `class`, minus or over the second, `versus`.
#'
#' | `type` | Compares |
#' |---|---|
#' | `"mean"` | The mean outcome at each time, on the scale of [predict.trajmix_fit()] |
#' | `"slope"` | Its rate of change, along the profile if a covariate moves with time |
#' | `"average"` | Its average over the range of `times`, each moment counting equally |
#' | `"change"` | Its change from the first of the `times` to the last |
#' | `"hazard_ratio"`, `"hazard_difference"` | The hazard of each cause at each time |
#' | `"risk_difference"`, `"risk_ratio"` | The cumulative incidence of each cause since `from` |
#' | `"rmst"` | The restricted mean survival time: the time free of any event between `from` and each time |
#'
#' Choose the range of `"average"` and `"change"` before looking at the curves. A model that has means only at
#' the observed times, as with `factor(time)`, has no slope, and its average is that of straight lines between them.
#'
#' # Intervals, band and test
#' Standard errors are by the delta method, from the covariance of the whole model, so they allow for unknown class
#' membership and for any weights or clusters. They take the number of classes and the shape of the curves as
#' given. Ratios have their limits built on the log scale.
#'
#' A pointwise interval covers the contrast at one time. The band covers it at all of the `times` at once, for one
#' pair and one category or cause. It is wider by the `critical` value of the largest of the correlated z
#' statistics, which is found by numerical integration without random numbers.
#'
#' The global test is of no difference at any of the `times`. Its `statistic` is that largest absolute z, so it
#' rejects exactly when the band somewhere excludes no difference. Close times add almost nothing, so a
#' finer grid hardly changes band or test. Neither is adjusted for the number of pairs.
#'
#' From [bootstrap_fit()], pointwise limits are quantiles of the replicates, and the standard error is what their
#' width implies. The critical value and the p-value come from the replicates' largest distances from the estimate.
#'
#' From [pool_fits()], each time is pooled by Rubin's rules, and gets a `df` and an `fmi`. Band and test treat the
#' normal scores of the t statistics as correlated z statistics. The default profile and the support are those of the
#' first imputation.
#'
#' Classes are estimated so as to differ. A small p-value says that two classes differ in this respect, given
#' that both exist. It is no evidence that they do: for that, see [test_classes()].
#'
#' Where the data do not determine a contrast it has no interval, and band and test leave those times out. So they
#' do where the model fixes it, as a common slope does. A ratio is `NA` where either class's hazard has run to
#' zero. A difference then takes that zero as known, as it does a probability that has run to 0 or 1.
#'
#' # Coverage
#' Over 2,000 simulated cohorts of 300 subjects in two overlapping classes (entropy 0.77), each fitted by
#' [fit_joint()] from the true values, 95% limits at 20 times covered as follows. The script is
#' `system.file("studies", "contrast-coverage.R", package = "trajmix")`.
#'
#' | Contrast | Pointwise, over all times | Pointwise, lowest and highest time | Band |
#' |---|---|---|---|
#' | Mean | 95.3% | 94.8% to 95.8% | 94.7% |
#' | Hazard ratio | 94.9% | 94.4% to 95.4% | 95.8% |
#'
#' @param fit A fit from [fit_lcmm()], [fit_gbtm()], [fit_multi()], [fit_dual()] or [fit_joint()], or the result
#'   of [bootstrap_fit()], [sample_posterior()] or [pool_fits()] for one.
#' @param times Vector of times, of the same kind as the time column or, for the event, on the event's scale. By
#'   default, a fine grid over the whole follow-up.
#' @param newdata Data frame with one row, or a named list: the covariate profile. It may hold a path or a function
#'   of time, and what it lacks gets a typical value, all as for `at` in [plot.trajmix_fit()].
#' @param type String: see "Types".
#' @param ... Not used: later arguments need their full names.
#' @param pairs Vector of two classes by number or name, as in `c(2, 1)` for class 2 minus class 1, or a list of
#'   these. By default, each class against each earlier one.
#' @param outcome Number or name of one of several outcomes.
#' @param by_category Logical: compare the probability of each category of a binary or ordinal outcome? An outcome
#'   that has no mean is always compared so.
#' @param from Number: for risks and `"rmst"`, the time at which subjects are event-free. By default 0 or, with
#'   delayed entry, the earliest entry.
#' @param level Number: the confidence level of the intervals and of the band.
#' @return A list of class `trajmix_contrast`, with these data frames. Each begins with `class`, `versus` and any
#'   `category` or `cause`. `tidy()` gives one of them, and `plot()` a ggplot object.
#' \describe{
#'   \item{`estimates`}{For each `time`, with `from` where it ends a range: `estimate`, `std.error` (on the same
#'     scale), `conf.low`, `conf.high`, `band.low`, `band.high`, and whether both classes are `supported` then, by
#'     the rule of [class_support()]. From a posterior sample, estimates are medians, and `above` is the probability
#'     of lying above no difference.}
#'   \item{`tests`}{The global test's `statistic` and `p.value`, and the band's `critical` value. A posterior
#'     sample has instead the probabilities of lying `above` and `below` no difference at every time.}
#'   \item{`crossings`}{Each `time` within the range of `times` at which the two classes' curves cross, and whether
#'     it is `supported`. There are none for `"average"` and `"change"`.}
#' }
#' @seealso [class_support()] for the data behind each class.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id", "year",
#'   ng = 2, random = ~year, survival = Surv(exit, status == 2) ~ age, clock = "year"
#' )
#' contrast_classes(fit, times = c(0, 5, 10))
#' contrast_classes(fit, times = c(0, 5), type = "change")
#' tidy(contrast_classes(fit, 5, data.frame(age = 50), "risk_difference"))
#' plot(contrast_classes(fit, type = "hazard_ratio"))
#' @export
contrast_classes <- function(fit, times = NULL, newdata = NULL, type = "mean", ..., pairs = NULL, outcome = 1,
                             by_category = FALSE, from = NULL, level = 0.95) {
  check_no_dots(...)
  check_fraction(level, "level")
  draws <- if (inherits(fit, "trajmix_draws")) fit
  fit <- if (is.null(draws)) answering_fit(fit) else draws$fit
  plan <- contrast_plan(fit, times, newdata, type, pairs, outcome, by_category, from)
  estimand <- plan$estimand
  view <- if (is_event_contrast(type)) event_view(plan$view) else plan$view
  support <- contrast_support(plan)
  found <- estimand_errors(fit, estimand)
  found <- if (is.null(draws)) {
    (if (is.null(found$df)) normal_contrast else pooled_contrast)(estimand, found, level)
  } else {
    replicated_contrast(draws, estimand, found, level)
  }
  estimates <- within_reach(found$estimates, contrast_reach(plan$view, estimand))
  supported <- is_pair_supported(view, support, estimand$rows, if (type %in% outcome_contrasts) "from")
  structure(class = "trajmix_contrast", list(
    estimates = as_frame(c(estimand$rows, estimates, list(supported = supported))),
    tests = as_frame(c(curve_keys(estimand), found$tests)), crossings = crossing_table(fit, plan, view, support),
    estimand = estimand, level = level, support = support, view = strip_data(view),
    replicates = if (!is.null(draws)) length(draws$tables), is_posterior = is_posterior(draws),
    imputations = length(fit[["pool"]]$fits),
    wording = contrast_wording(plan$view, estimand, plan$profile)
  ))
}

# The `estimate`, its `error` and `loadings` as propagate() gives them, all on the scale of the estimand's link.
estimand_errors <- function(fit, estimand) {
  if (!is.null(fit[["pool"]])) {
    return(pooled_errors(fit$pool, estimand))
  }
  is_event <- is_event_contrast(estimand$type)
  if (is_event) fit <- with_free_weights(fit)
  estimates <- estimand_function(fit, estimand)
  rows <- if (is_event) hazard_rows(fit) else mean_rows(focus_on(fit, estimand$outcome))
  linked <- function(table) links[[estimand$link]]$to(estimates(table))
  found <- propagate(fit$parameters, linked, rows, keep_loadings = TRUE)
  is_zero <- if (is_event) rests_on_zero(fit, estimand) else FALSE
  # The size of such a ratio says only where the search stopped.
  estimate <- replace(found$estimate, is.nan(found$estimate) | is_zero & estimand$link == "log", NA)
  error <- replace(found$std.error, is_zero | !is.finite(estimate + found$std.error), NA)
  list(estimate = estimate, error = error, loadings = found$loadings)
}

normal_contrast <- function(estimand, found, level) {
  tests <- do.call(rbind, lapply(estimand_curves(estimand), global_test, found = found, level = level))
  critical <- rep(tests$critical, each = length(estimand$times))
  list(estimates = contrast_limits(found, estimand, critical, stats::qnorm((1 + level) / 2)), tests = tests)
}

# For the `rows` of one curve.
global_test <- function(rows, found, level) {
  rows <- rows[which(found$error[rows] > 0)]
  if (length(rows) == 0) {
    return(data.frame(statistic = NA_real_, p.value = NA_real_, critical = NA_real_))
  }
  tail <- maximum_tail(found$loadings[rows, , drop = FALSE] / found$error[rows])
  statistic <- max(abs(found$estimate[rows]) / found$error[rows])
  data.frame(statistic = statistic, p.value = tail(statistic), critical = critical_value(tail, level))
}

# The band and the pointwise limits lie `critical` and `z` standard errors from the estimate.
contrast_limits <- function(found, estimand, critical, z) {
  link <- links[[estimand$link]]
  limit <- function(multiple) link$from(found$estimate + ifelse(found$error > 0, multiple * found$error, 0))
  estimate <- link$from(found$estimate)
  list(
    estimate = estimate, std.error = found$error / link$slope(estimate), conf.low = limit(-z), conf.high = limit(z),
    band.low = limit(-critical), band.high = limit(critical)
  )
}

# The largest size that a difference of bounded values can have.
contrast_reach <- function(view, estimand) {
  bounds <- if (is.null(estimand$series)) mean_bounds(view) else c(0, 1)
  switch(estimand$type,
    mean = ,
    average = diff(bounds),
    change = 2 * diff(bounds),
    risk_difference = 1,
    Inf
  )
}

within_reach <- function(estimates, high, low = -high) {
  limits <- c("conf.low", "conf.high", "band.low", "band.high")
  replace(estimates, limits, lapply(estimates[limits], function(limit) pmin(pmax(limit, low), high)))
}

# The labels of each curve.
curve_keys <- function(estimand) {
  first <- vapply(estimand_curves(estimand), `[`, 0, 1)
  take_rows(estimand$rows[setdiff(names(estimand$rows), c("from", "time"))], first)
}

# Each class's supported range, or NULL without the data.
contrast_support <- function(plan) {
  if (is.null(plan$frame)) {
    return(NULL)
  }
  is_event <- is_event_contrast(plan$estimand$type)
  supported_ranges(
    if (is_event) at_risk_spans(plan$view, plan$frame) else measured_spans(plotted_visits(plan$view, plan$frame))
  )
}

# Whether both classes of each of the `rows` have support at its time, and `also` at that of another column.
is_pair_supported <- function(view, support, rows, also = NULL) {
  at <- function(times) {
    times <- plain_times(view, times)
    is_supported(support, as.integer(rows$class), times) & is_supported(support, as.integer(rows$versus), times)
  }
  Reduce(`&`, lapply(rows[intersect(c("time", also), names(rows))], at))
}
