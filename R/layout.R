# The parameter table has a row for each parameter of each part, and a column for each class. Its
# `index` numbers the free parameters: cells with one number share a value, and 0 marks a held cell.

# For each part, its rows of the table.
table_rows <- function(model) {
  sizes <- vapply(model_parts(model), function(part) length(part_rows(part)$guess), 0L)
  unname(Map(function(end, size) end - size + seq_len(size), cumsum(sizes), sizes))
}

initial_parameters <- function(model, ng = model$ng) {
  rows <- lapply(model_parts(model), part_rows)
  sharing <- unlist(lapply(rows, `[[`, "sharing"), use.names = FALSE)
  table <- matrix(unlist(lapply(rows, `[[`, "guess")), length(sharing), ng)
  cell <- row(table) + nrow(table) * (col(table) - 1L) * (sharing == "class")
  list(table = table, index = renumber(cell * (sharing != "held")))
}

renumber <- function(index) {
  index[] <- match(index, unique(c(0L, index))) - 1L
  index
}

# Leaves as many free parameters as the model has degrees of freedom.
hold_redundant <- function(model, parameters) {
  redundant <- Map(function(part, rows) {
    redundant_cells(part, parameters$table[rows, , drop = FALSE])
  }, model_parts(model), table_rows(model))
  parameters$index <- renumber(parameters$index * !do.call(rbind, redundant))
  parameters
}

permute_classes <- function(parameters, order) {
  parameters$table <- parameters$table[, order, drop = FALSE]
  parameters$index <- parameters$index[, order, drop = FALSE]
  parameters
}

# The table after a `change` to the free parameters.
moved_table <- function(parameters, change) {
  parameters$table + c(0, change)[parameters$index + 1L]
}
