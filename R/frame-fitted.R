# Frames of a fit's own data, and of new data for it.

# The frame of a fit's own data, without its matrices.
own_frame <- function(fit) {
  check_has_data(fit)
  read_frame(fit$model, fitted_rows(fit), visit_rows = nrow(fit$data), sample = fit$subjects$first)
}

fitted_rows <- function(fit) {
  with_event_rows(fit$data, fit$event_data, fit$model$subject)
}

# The subject column, for the rows that a frame of the fit's own data counts.
fitted_ids <- function(fit) {
  subject <- fit$model$subject
  with_event_rows(fit$data[subject], fit$event_data[subject], subject)
}

# The frame of a fit's own data, or of new data with the same columns.
fit_frame <- function(fit, newdata = NULL) {
  model <- fit$model
  if (is.null(newdata)) {
    return(with_matrices(own_frame(fit), model))
  }
  model <- without_sampling(model)
  data <- new_history(model, newdata)
  with_matrices(read_frame(model, data, fitting = FALSE), model)
}

# The fit, made to read only what is `given` of the end of follow-up. See restrict_block().
restrict_fit <- function(fit, given, is_new) {
  choices <- c("outcomes", "history", "everything")
  if (is.null(given)) given <- if (is_new) "history" else "everything"
  check_one_of(given, "given", choices)
  if (given != "everything") {
    fit$model$blocks <- lapply(fit$model$blocks, function(b) if (is_outcome(b)) b else restrict_block(b, given))
  }
  fit
}

model_designs <- function(model) {
  unlist(lapply(model_parts(model), `[[`, "designs"), recursive = FALSE, use.names = FALSE)
}

new_columns <- function(model, newdata, names, designs, argument = "newdata") {
  check_rowwise(designs)
  data <- take_columns(with_row_numbers(model, newdata), names, argument)
  check_column_kinds(data[setdiff(names, model$subject)], model$codes)
  data
}
