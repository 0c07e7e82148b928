# The search of a model whose item parameters differ by wave or group.

# Where item parameters differ by wave or group, the model in which they do not is searched first. That
# also gives each class one meaning throughout.
search_from_invariance <- function(engine, model, spec, parameters, supplied, control) {
  starts <- if (control$starts > 0) {
    best_tables(search_one_variable(engine, model, spec, tie_sets(model, parameters), list(), control))
  }
  runs <- search_with_progress(engine, parameters, c(supplied, starts), control, is_nearby = TRUE)
  runs$kind[length(supplied) + seq_along(starts)] <- "invariant items"
  runs
}

# A categorical item gets the cells of its first set in all. Any other keeps only its intercept.
tie_sets <- function(model, parameters) {
  for (i in which(!vapply(model$blocks, function(block) is.null(block$by), NA))) {
    block <- model$blocks[[i]]
    rows <- table_rows(model)[[i + 1]]
    if (inherits(block, "trajmix_item")) {
      parameters$index[rows, ] <- parameters$index[rep(rows[question_rows(block, 1)], length(block$sets)), ]
    } else {
      parameters$index[rows[seq_along(block$fixed$kept)[-1]], ] <- 0L
    }
  }
  parameters$index <- renumber(parameters$index)
  parameters
}
