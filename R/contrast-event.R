# Contrasts of the event process of a joint model. The estimand's `profile` has one row.

event_contrast_plan <- function(fit, frame, type, times, newdata, from) {
  curve <- event_contrasts[[type]]
  if (curve == "hazard" && !is.null(from)) abort("argument", "A hazard does not depend on `from`. Leave it out.")
  check_at_timing(newdata, design_columns(event_designs(fit)), time_columns(fit$model))
  profile <- event_profile(fit, frame, newdata, "newdata")
  from <- if (curve == "hazard" && !is.null(times)) hazard_span(fit)[1] else starting_time(fit, from)
  # At the start no risk has built up, and a Weibull hazard is zero or infinite.
  is_open <- type == "risk_ratio" || curve == "hazard" && from == 0 && has_weibull(fit)
  grid <- function(span) setdiff(event_grid(fit, curve, from, span), if (is_open) from)
  list(
    times = if (is.null(times)) grid(NULL) else check_contrast_times(fit, times, from, is_open),
    profile = describe_profile(fit, lapply(profile, held_course)), is_discrete = FALSE, grid = grid,
    fields_at = function(times) {
      list(
        times = times, from = if (curve != "hazard") from,
        series = if (curve != "rmst") cause_column(fit, seq_along(cause_blocks(fit))),
        profile = dated_profile(fit, profile)
      )
    }
  )
}

has_weibull <- function(fit) {
  any(vapply(cause_blocks(fit), function(block) block$hazard == "weibull", NA))
}

check_contrast_times <- function(fit, times, from, is_open) {
  times <- sort(unique(event_times(fit, check_start_times(fit, times, "times"), from)))
  if (is_open && times[1] == from) {
    abort("argument", "This contrast has no value at the start, so `times` must be after ", signif(from, 7), ".")
  }
  if (any(is_past_knots(fit, times))) {
    abort("argument", "`times` must be at most ", signif(hazard_span(fit)[2], 7), ", the last knot of the hazard.")
  }
  times
}

event_contrast <- function(fit, estimand) {
  values <- event_class_values(fit, estimand)
  compare <- if (estimand$link == "log") `/` else `-`
  function(table) c(pair_values(values(table), estimand$pairs, compare))
}

# A function of the table that gives a column for each class, by time within cause. As in predictions, it
# is NA outside the knots, which in a refit may not cover the estimand's times.
event_class_values <- function(fit, estimand) {
  curve <- event_contrasts[[estimand$type]]
  profile <- event_profiles(fit, plain_columns(estimand$profile, fit$model$codes), 1L)
  times <- estimand$times
  curves <- class_event_curves(fit, curve, profile, estimand$from, times)
  causes <- 1L
  if (!is.null(estimand$series)) causes <- series_numbers(estimand$series$cause, cause_blocks(fit)[[1]]$coding$names)
  is_unknown <- is_past_knots(fit, times) | (if (curve == "hazard") times else estimand$from) < hazard_span(fit)[1]
  function(table) {
    do.call(cbind, lapply(seq_len(fit$model$ng), function(k) replace(unlist(curves(table, k)[causes]), is_unknown, NA)))
  }
}

# A hazard or risk that has run to zero has no interval. These rows are ratios with one, or differences of two.
rests_on_zero <- function(fit, estimand) {
  values <- event_class_values(fit, estimand)
  found <- propagate(fit$parameters, function(table) c(values(table)), hazard_rows(fit))
  is_zero <- is.na(event_limits(found$estimate, found$std.error, "hazard", 0.95)$conf.low)
  c(pair_values(matrix(is_zero, ncol = fit$model$ng), estimand$pairs, if (estimand$link == "log") `|` else `&`))
}
