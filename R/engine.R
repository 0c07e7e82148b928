# Takes a model and its frame to the core, and back.

# For each part, the subjects or visits that it describes.
part_units <- function(frame) {
  subjects <- list(data = frame$subjects, rows = frame$first, subject = seq_along(frame$ids))
  c(list(subjects), frame$visits)
}

with_parts <- function(model, parts) {
  model$structure <- parts[[1]]
  model$blocks <- parts[-1]
  model
}

# The frame, with the model matrices of each part.
with_matrices <- function(frame, model) {
  frame$matrices <- Map(part_matrices, model_parts(model), part_units(frame))
  frame
}

engine_spec <- function(model, frame) {
  specs <- Map(part_spec, model_parts(model), frame$matrices, part_units(frame))
  list(structure = specs[[1]], blocks = unname(specs[-1]), weights = frame$weights)
}

# Calls `action(engine)`. The engine lives only for that call, so no fit holds a pointer.
with_engine <- function(spec, control, action) {
  threads <- thread_count(control, length(spec$weights) < 5000)
  pointer <- engine_build(spec, control$vector_kernels == "baseline", threads)
  on.exit(engine_release(pointer))
  action(list(pointer = pointer, threads = threads))
}

subject_results <- function(engine, parameters, wanted) {
  engine_subjects(engine$pointer, parameters, wanted, engine$threads)
}

# What scaling the outcomes took from the log-likelihood.
log_jacobian <- function(spec) {
  sum(vapply(spec$blocks, function(block) sum(block$log_jacobian * spec$weights), 0))
}

# The frame of a fit's own data, or of new data with the same columns.
fit_frame <- function(fit, newdata = NULL) {
  model <- fit$model
  if (is.null(newdata)) {
    check_has_data(fit)
    return(with_matrices(read_frame(model, fit$data), model))
  }
  model[c("weights", "cluster")] <- list(NULL)
  data <- new_columns(model, newdata, model_columns(model), model_designs(model))
  with_matrices(read_frame(model, data, fitting = FALSE), model)
}

model_designs <- function(model) {
  unlist(lapply(model_parts(model), `[[`, "designs"), recursive = FALSE, use.names = FALSE)
}

new_columns <- function(model, newdata, names, designs, argument = "newdata") {
  check_rowwise(designs)
  data <- take_columns(newdata, names, argument)
  check_column_kinds(data[setdiff(names, model$subject)], model$codes)
  data
}
