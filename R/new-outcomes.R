# New subjects' measurements, which may be of only some of a model's outcomes.

outcomes_present <- function(model, data) {
  vapply(outcome_blocks(model), function(block) {
    columns <- setdiff(block$designs$response$columns, mean_columns(block))
    length(columns) > 0 && all(columns %in% names(data))
  }, NA)
}

has_outcomes <- function(model, data) {
  any(outcomes_present(model, data))
}

mean_columns <- function(block) {
  union(block$time, design_columns(covariate_designs(block)))
}

# All the model's columns. Those that only an absent outcome needs are filled with NA.
new_history <- function(model, data, argument = "newdata") {
  columns <- model_columns(model)
  absent <- absent_outcomes(model, data)
  rest <- model
  rest[c("time", "blocks")] <- list(NULL, model$blocks[!names(model$blocks) %in% absent])
  spared <- if (length(absent) > 0) setdiff(columns, c(model_columns(rest), names(data)))
  found <- new_columns(model, data, setdiff(columns, spared), model_designs(model), argument)
  found[spared] <- list(rep(NA_real_, nrow(found)))
  found
}

# Data without any of the outcomes are an error, and not a set of unmeasured subjects.
absent_outcomes <- function(model, data) {
  is_present <- outcomes_present(model, data)
  if (any(is_present)) names(is_present)[!is_present]
}

# A misspelt column must not pass for an outcome that was not measured.
note_absent_outcomes <- function(fit, data) {
  absent <- fit$model$blocks[absent_outcomes(fit$model, data)]
  if (length(absent) > 0) {
    columns <- setdiff(unlist(lapply(absent, function(block) block$designs$response$columns)), names(data))
    inform("absent_outcome", "The new data have no column ", ticked(columns), ", so only the other outcomes are used.")
  }
}
