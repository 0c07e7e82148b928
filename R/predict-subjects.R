# Subjects' own curves, given their measurements.

# Calls `action` with a function of the table that gives, in the core's units, each visit's
# conditional `mean` and `variance` by class and each subject's `effects` and `posterior`.
with_smoother <- function(fit, frame, action) {
  visits <- frame$visits[[1]]
  if (is.null(visits$unmeasured)) frame$visits[[1]]$unmeasured <- logical(length(visits$rows))
  effects <- length(fit$model$blocks[[1]]$random$kept)
  with_engine(engine_spec(fit$model, frame), fit$control, function(engine) {
    action(function(table) {
      parameters <- list(table = table, index = fit$parameters$index)
      c(
        engine_smooth(engine$pointer, parameters, 1L, effects, engine$threads),
        subject_results(engine, parameters, "posterior")
      )
    })
  })
}

predict_subjects <- function(fit, newdata, history, level) {
  frame <- curve_frame(fit, newdata, history)
  subject <- frame$visits[[1]]$subject
  block <- fit$model$blocks[[1]]
  found <- with_smoother(fit, frame, function(at) {
    mixed <- function(state, values) mix_classes(values, state$posterior[subject, , drop = FALSE])
    curve <- propagate(fit$parameters, function(table) {
      state <- at(table)
      mixed(state, state$mean)
    })
    state <- at(fit$parameters$table)
    given_parameters <- mixed(state, state$variance + (state$mean - curve$estimate)^2)
    list(
      estimate = to_outcome_scale(block, frame$matrices[[2]], curve$estimate),
      std.error = block$scale * sqrt(curve$std.error^2 + given_parameters),
      link = "identity", by_class = FALSE
    )
  })
  shown <- if (is.null(newdata)) fit$data else newdata
  prediction_table(fit, shown, match(seq_len(nrow(shown)), frame$visits[[1]]$rows), found, level)
}

# A frame whose first rows are those of `newdata`, unmeasured, followed by the history. They are one
# and the same where `newdata` is its own history.
curve_frame <- function(fit, newdata, history) {
  model <- fit$model
  if (is.null(newdata) && is.null(history)) {
    return(fit_frame(fit))
  }
  if (is.null(newdata)) abort("argument", "With `history`, give the rows to predict as `newdata`.")
  model[c("weights", "cluster")] <- list(NULL)
  outcome <- setdiff(model$blocks[[1]]$designs$response$columns, mean_columns(model))
  read <- function(data, columns, argument) {
    plain_frame(model, new_columns(model, data, columns, model_designs(model), argument))
  }
  if (is.null(history) && all(outcome %in% names(newdata))) {
    data <- read(newdata, model_columns(model), "newdata")
  } else {
    if (is.null(history)) check_has_data(fit)
    past <- read(if (is.null(history)) fit$data else history, model_columns(model), "history")
    needed <- c(model$subject, mean_columns(model))
    optional <- intersect(subject_level_columns(model), names(newdata))
    data <- stack_history(read(newdata, union(needed, optional), "newdata"), past, model$subject)
  }
  with_matrices(read_frame(model, data, fitting = FALSE, keep_unmeasured = TRUE), model)
}

mean_columns <- function(model) {
  union(model$time, design_columns(covariate_designs(model$blocks[[1]])))
}

plain_frame <- function(model, data) {
  key <- subject_keys(data[[model$subject]], model$subject)
  data <- plain_columns(data[setdiff(names(data), model$subject)], model$codes)
  data[[model$subject]] <- key
  data
}

stack_history <- function(wanted, past, subject) {
  # Numbers and their text are one id, as they are to a reader.
  if (is.character(wanted[[subject]]) != is.character(past[[subject]])) {
    as_text <- function(key) if (is.character(key)) key else sprintf("%.16g", as.double(key))
    wanted[[subject]] <- as_text(wanted[[subject]])
    past[[subject]] <- as_text(past[[subject]])
  }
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
