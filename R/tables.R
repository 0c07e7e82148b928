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

# The user's columns and then ours. One of theirs that has the name of one of ours is renamed.
beside <- function(theirs, ours) {
  rows <- length(ours[[1]])
  theirs <- as.list(theirs)
  clashes <- names(theirs) %in% names(ours)
  taken <- c(names(ours), names(theirs))
  renamed <- make.unique(c(taken, sprintf("%s_data", names(theirs)[clashes])))[-seq_along(taken)]
  names(theirs)[clashes] <- renamed
  as_frame(c(theirs, as.list(ours)), rows)
}

# The columns of a table of results that come before the one `named`.
columns_before <- function(table, named) {
  table[seq_len(match(named, names(table)) - 1)]
}

row_keys <- function(table, columns) {
  do.call(paste, c(unname(table[columns]), sep = "\r"))
}

# For each row of a data frame, the first that has the same values.
first_twins <- function(data) {
  first_alike(lapply(data, function(column) match(unclass(column), unclass(column))), nrow(data))
}

# Numbers the distinct combinations of some columns, in order of appearance.
group_codes <- function(table, columns) {
  first <- first_twins(table[columns])
  match(first, unique(first))
}

# Lists with the same names, one below the other. Named and numbered classes become one factor.
stack_columns <- function(pieces) {
  if (length(pieces) == 1) {
    return(pieces[[1]])
  }
  do.call(Map, c(function(...) {
    columns <- list(...)
    unlist(if (any(vapply(columns, is.factor, NA))) lapply(columns, as.factor) else columns, use.names = FALSE)
  }, unname(pieces)))
}

as_frame <- function(columns, rows = length(columns[[1]])) {
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

take_rows <- function(frame, rows) {
  if (length(rows) == nrow(frame) && isFALSE(is.unsorted(rows, strictly = TRUE))) {
    return(frame)
  }
  as_frame(lapply(frame, `[`, rows), length(rows))
}

# Unless haven is loaded, `[` would forget which values are missing.
repeat_rows <- function(column, rows) {
  if (inherits(column, "haven_labelled")) column <- plain_values(column)
  if (length(dim(column)) == 2) column[rows, , drop = FALSE] else column[rows]
}

distinct_rows <- function(frame) {
  sorted <- order_rows(frame)
  take_rows(frame, sorted[starts_run(frame, sorted)])
}

in_first_order <- function(values) {
  factor(values, unique(values))
}
