# The search of a model whose item parameters differ by wave or group.

# The model in which they do not is searched first. That also gives each class one meaning throughout.
#' @export
simpler_search.trajmix_indicator <- function(part) {
  if (!is.null(part$by) && part$ng > 1) list(kind = "invariant items", tables = invariant_tables)
}

invariant_tables <- function(engine, model, spec, parameters, control) {
  for (i in seq_along(outcome_blocks(model))) {
    rows <- block_rows(model, i)
    parameters$index[rows, ] <- tied_sets(model$blocks[[i]], parameters$index[rows, , drop = FALSE])
  }
  parameters$index <- renumber(parameters$index)
  best_tables(search_one_variable(engine, model, spec, parameters, list(), control))
}

# An item's rows of the `index`, with the same parameters in all its sets.
tied_sets <- function(block, index) UseMethod("tied_sets")

#' @export
tied_sets.trajmix_item <- function(block, index) {
  index[rep(question_rows(block, 1), length(block$sets)), ]
}

# Of a design, only the intercept is kept.
#' @export
tied_sets.default <- function(block, index) {
  replace(index, row(index) %in% seq_along(block$fixed$kept)[-1], 0L)
}
