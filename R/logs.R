# Probabilities that are held as their logs.

row_maxima <- function(values) {
  values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
}

add_logs <- function(a, b) {
  top <- pmax(a, b)
  top + log1p(exp(replace(pmin(a, b) - top, top == -Inf, -Inf)))
}

sum_logs <- function(logs) {
  Reduce(add_logs, matrix_columns(logs))
}
