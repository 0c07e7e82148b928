# The search of a model with two class variables starts from those of each outcome alone.

#' @export
simpler_search.trajmix_linked <- function(part) {
  list(kind = "each outcome alone", tables = function(engine, model, spec, parameters, control) {
    margins <- lapply(1:2, search_margin, model, spec, control)
    pairs <- expand.grid(lapply(margins, seq_along))
    Map(function(i, j) independent_table(model, margins[[1]][[i]], margins[[2]][[j]]), pairs[[1]], pairs[[2]])
  })
}

# The tables of the best distinct maxima of one outcome, without membership covariates.
search_margin <- function(number, model, spec, control) {
  block <- replace(model$blocks[[number]], "step", 1L)
  constant <- structure(list(basis = list(kept = 1L), ng = block$ng, step = 1L), class = "trajmix_mixture")
  alone <- list(ng = block$ng, step = 1L, structure = constant, blocks = list(block))
  spec$blocks <- list(replace(spec$blocks[[number]], "margin", list(c(1L, 0L))))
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
  of_dropout <- initial_parameters(model)$table[unlist(table_rows(model)[-(1:3)]), , drop = FALSE]
  rbind(first[1, ] + second[1, ], effects, first[-1, , drop = FALSE], second[-1, , drop = FALSE], of_dropout)
}
