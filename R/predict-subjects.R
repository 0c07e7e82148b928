# Subjects' own curves, given their measurements.

predict_subjects <- function(fit, newdata, history, given) {
  fit <- restrict_fit(fit, given, is_new = !is.null(history) || has_outcomes(fit$model, newdata))
  if (!is.null(newdata)) take_columns(newdata, mean_columns(focused_block(fit)), "newdata")
  if (!is.null(newdata) && has_chain(fit)) check_on_waves(fit, newdata)
  frame <- curve_frame(fit, newdata, history)
  visits <- frame$visits[[fit$model$focus]]
  shown <- if (is.null(newdata)) fit$data else newdata
  unit <- class_units(fit$model, frame, fit$model$focus)
  with_smoother(fit, frame, function(at) {
    mixed <- function(state, values) mix_classes(values, state$posterior[unit, , drop = FALSE])
    curve <- propagate(fit$parameters, function(table) {
      state <- at(table)
      mixed(state, state$mean)
    })
    state <- at(fit$parameters$table)
    given_parameters <- mixed(state, state$variance + (state$mean - curve$estimate)^2)
    list(
      estimate = curve$estimate, std.error = sqrt(curve$std.error^2 + given_parameters), bounds = mean_bounds(fit),
      by_class = FALSE, mixes_classes = TRUE, shown = shown, number = match(seq_len(nrow(shown)), visits$rows)
    )
  })
}

# A frame whose first rows are those of `newdata`, unmeasured, followed by the history. They are one
# and the same where `newdata` is its own history.
curve_frame <- function(fit, newdata, history) {
  model <- fit$model
  if (is.null(newdata) && is.null(history)) {
    return(fit_frame(fit))
  }
  if (is.null(newdata)) abort("argument", "With `history`, give the rows to predict as `newdata`.")
  model <- without_sampling(model)
  if (is.null(history) && has_outcomes(model, newdata)) {
    data <- plain_frame(model, new_history(model, newdata))
  } else {
    if (is.null(history)) check_has_data(fit)
    past <- plain_frame(model, new_history(model, if (is.null(history)) fitted_rows(fit) else history, "history"))
    needed <- c(model$subject, mean_columns(focused_block(fit)))
    optional <- intersect(c(subject_level_columns(model), if (has_chain(fit)) chain_covariates(fit)), names(newdata))
    wanted <- new_columns(model, newdata, union(needed, optional), model_designs(model))
    data <- stack_history(plain_frame(model, wanted), past, model$subject)
    if (has_chain(fit)) data <- merge_history(model, data, nrow(wanted))
  }
  frame <- read_frame(model, data, fitting = FALSE, keep_unmeasured = TRUE)
  with_matrices(if (has_chain(fit)) only_at_waves(model, frame) else frame, model)
}

plain_frame <- function(model, data) {
  key <- subject_keys(data[[model$subject]], model$subject)
  data <- plain_columns(data[setdiff(names(data), model$subject)], model$codes)
  data[[model$subject]] <- key
  data
}

stack_history <- function(wanted, past, subject) {
  ids <- comparable_ids(wanted[[subject]], past[[subject]])
  wanted[[subject]] <- ids[[1]]
  past[[subject]] <- ids[[2]]
  unknown <- setdiff(wanted[[subject]], c(past[[subject]], NA))
  if (length(unknown) > 0) {
    abort(
      "id", "There are no measurements of ", naming("subject", unknown), ". Give them as `history`, ",
      "or put the outcome in `newdata`."
    )
  }
  past <- take_rows(past, which(past[[subject]] %in% wanted[[subject]]))
  as_frame(Map(function(column, name) {
    first <- if (name %in% names(wanted)) wanted[[name]] else rep(NA, nrow(wanted))
    if (is_text(column)) factor_stack(first, column) else c(first, column)
  }, past, names(past)))
}

factor_stack <- function(first, second) {
  stacked <- c(as.character(first), as.character(second))
  if (is.factor(second)) factor(stacked, union(levels(second), stacked)) else stacked
}
