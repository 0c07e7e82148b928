# The parameter table has a row for each parameter of each part, and a column for each class. Its
# `index` numbers the free parameters: cells with one number share a value, and 0 marks a held cell.

# For each part, its rows of the table.
table_rows <- function(model) {
  consecutive(vapply(model_parts(model), function(part) length(part_rows(part)$sharing), 0L, USE.NAMES = FALSE))
}

# The rows that the parts' part_rows() number under the name `mark`.
marked_rows <- function(model, mark) {
  unlist(Map(function(part, rows) rows[part_rows(part)[[mark]]], model_parts(model), table_rows(model)))
}

# As 1:2, 3:5 for `sizes` 2, 3.
consecutive <- function(sizes) {
  Map(function(end, size) end - size + seq_len(size), cumsum(sizes), sizes)
}

initial_parameters <- function(model) {
  width <- table_columns(model)
  by_part <- lapply(unname(model_parts(model)), function(part) {
    rows <- part_rows(part)
    cells <- if (is.null(rows$cells)) sharing_cells(rows$sharing, part$ng) else rows$cells
    own <- class_values(part, width)
    list(table = array(rows$guess, dim(cells))[, own, drop = FALSE], cells = cells[, own, drop = FALSE])
  })
  gather <- function(name) do.call(rbind, lapply(by_part, `[[`, name))
  cells <- gather("cells")
  list(table = gather("table"), index = renumber((row(cells) + nrow(cells) * (cells - 1L)) * (cells > 0)))
}

sharing_cells <- function(sharing, ng) {
  outer(sharing == "class", seq_len(ng)) + (sharing == "common")
}

renumber <- function(index) {
  array(match(index, unique(c(0L, index))) - 1L, dim(index))
}

# Leaves as many free parameters as the model has degrees of freedom.
hold_redundant <- function(model, parameters) {
  redundant <- Map(function(part, rows) {
    own <- redundant_cells(part, parameters$table[rows, class_columns(part), drop = FALSE])
    own[, class_values(part, ncol(parameters$table)), drop = FALSE]
  }, model_parts(model), table_rows(model))
  parameters$index <- renumber(parameters$index * !do.call(rbind, redundant))
  parameters
}

permute_classes <- function(parameters, order) {
  parameters$table <- parameters$table[, order, drop = FALSE]
  parameters$index <- parameters$index[, order, drop = FALSE]
  if (!is.null(parameters$prior)) parameters$prior$cells <- parameters$prior$cells[, order, drop = FALSE]
  parameters
}

# The table after a `change` to the free parameters.
moved_table <- function(parameters, change) {
  parameters$table + c(0, change)[parameters$index + 1L]
}
