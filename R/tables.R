# Plain data frames and lists of columns: making, subsetting, stacking, sorting and grouping them.

# The same in every locale.
order_rows <- function(columns) {
  do.call(order, c(unname(as.list(columns)), method = "radix"))
}

# For each of the `rows` in turn, whether any column differs from the row before.
starts_run <- function(columns, rows = TRUE) {
  Reduce(`|`, lapply(columns, function(column) differs_from_last(column[rows])))
}

matrix_columns <- function(x) {
  lapply(seq_len(ncol(x)), function(j) x[, j])
}

# For each row, its place among the distinct rows in sorted order.
row_ranks <- function(x) {
  columns <- matrix_columns(replace(x, is.na(x), Inf))
  sorted <- order_rows(columns)
  cumsum(starts_run(columns, sorted))[order(sorted)]
}
