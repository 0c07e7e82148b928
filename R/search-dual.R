# The search of a model with two class variables starts from those of each outcome alone.

#' @export
simpler_search.trajmix_linked <- function(part) {
  list(kind = "each outcome alone", tables = function(engine, model, spec, parameters, control) {
    # Dropout goes with the first outcome, whose classes cannot change places later if their lags differ.
    margins <- lapply(list(setdiff(seq_along(model$blocks), 2), 2), search_margin, model, spec, control)
    pairs <- expand.grid(lapply(margins, seq_along))
    Map(function(i, j) independent_table(model, margins[[1]][[i]], margins[[2]][[j]]), pairs[[1]], pairs[[2]])
  })
}

# The tables of the best distinct maxima of the blocks of one class variable, without membership covariates.
search_margin <- function(numbers, model, spec, control) {
  blocks <- unname(lapply(model$blocks[numbers], replace, "step", 1L))
  ng <- blocks[[1]]$ng
  constant <- structure(list(basis = list(kept = 1L), ng = ng, step = 1L), class = "trajmix_mixture")
  alone <- list(ng = ng, step = 1L, structure = constant, blocks = blocks)
  spec$blocks <- lapply(spec$blocks[numbers], replace, "margin", list(c(1L, 0L)))
  spec$structure$design <- spec$structure$design[, 1, drop = FALSE]
  runs <- with_engine(spec, control, function(engine) {
    search_one_variable(engine, alone, spec, initial_parameters(alone), list(), control)
  })
  best_tables(runs)
}

independent_table <- function(model, first, second) {
  first <- first[, class_values(model, table_columns(model)), drop = FALSE]
  second <- second[, class_values(model$other, table_columns(model)), drop = FALSE]
  effects <- matrix(0, length(table_rows(model)[[1]]) - 1, ncol(first))
  own <- 1 + seq_along(table_rows(model)[[2]])
  of_dropout <- first[-c(1, own), , drop = FALSE]
  rbind(first[1, ] + second[1, ], effects, first[own, , drop = FALSE], second[-1, , drop = FALSE], of_dropout)
}
