#' @rdname status_path
#' @export
forecast_status <- function(fit, newdata = NULL, ..., horizon = 1, given = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_chain_fit(fit)
  check_fraction(level, "level")
  note_absent_outcomes(fit, newdata)
  pooled_table(fit, level, function(fit, level) forecast_table(fit, newdata, horizon, given, level))
}

forecast_table <- function(fit, newdata, horizon, given, level) {
  fit <- restrict_fit(fit, given, is_new = !is.null(newdata))
  frame <- fit_frame(fit, newdata)
  units <- forecast_units(fit, frame, horizon)
  frame$visits[[chain_number(fit$model)]] <- units
  found <- with_posterior(fit, with_matrices(frame, fit$model), function(at) {
    propagate(fit$parameters, function(table) at(table)[units$place, ])
  })
  listed <- listed_subjects(fit, frame, newdata)
  row <- rep(seq_along(listed$number), each = length(horizon))
  number <- match(listed$number[row], units$subject[units$place]) + seq_along(horizon) - 1L
  shown <- take_rows(listed$subjects, row)
  shown[[fit$model$time]] <- as_given_times(fit, units$time[units$place[number]])
  found <- c(found, list(bounds = c(0, 1), by_class = TRUE, shown = shown, number = number))
  prediction_table(list(fit), list(found), level)
}

# The frame's units with any that a forecast adds, and the `place` of each measured subject's forecasts.
forecast_units <- function(fit, frame, horizon) {
  block <- chain_block(fit)
  units <- chain_units(fit, frame)
  if (!any(units$is_measured)) abort("no_data", "`newdata` has no answers. For covariates alone, use `prevalence()`.")
  last <- rep(last_measured(units), each = length(horizon))
  subject <- units$subject[last]
  if (block$continuous) {
    horizon <- check_lengths(fit, horizon, "horizon")
    return(with_units(units, subject, units$time[last] + horizon, block$covariates_at == "destination"))
  }
  if (length(horizon) == 0) abort_argument("horizon", "numbers of waves", horizon)
  wave <- last - units$offsets[subject] + vapply(horizon, check_count, 0L, "horizon", most = 10000)
  waves <- extended_waves(block, block$waves[1] + (max(wave) - 1) * diff(block$waves[1:2]))
  if (any(wave > length(waves))) {
    abort(
      "no_forecast", "Each interval has its own transitions, so there are none after the last wave, where the ",
      "forecast would go for ", naming("subject", frame$ids[unique(subject[wave > length(waves)])]),
      ". Give earlier waves as `newdata`, or fit with `stationary = TRUE`."
    )
  }
  units <- with_waves(block, units, waves)
  c(units, list(place = units$offsets[subject] + wave))
}
