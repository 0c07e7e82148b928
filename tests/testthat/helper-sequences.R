# Sequences of letters that keep their state in most periods, and slow distances between them.

random_states <- function(subjects, periods, states = 4, stay = 0.6) {
  x <- matrix(sample(letters[seq_len(states)], subjects * periods, TRUE), subjects)
  for (period in seq_len(periods)[-1]) {
    x[, period] <- ifelse(stats::runif(subjects) < stay, x[, period - 1], x[, period])
  }
  x
}

with_ragged_ends <- function(x) {
  replace(x, col(x) > sample(ncol(x), nrow(x), TRUE) | stats::runif(length(x)) < 0.05, NA)
}

# A row of a matrix as sequence_distances() reads it.
row_states <- function(row) {
  row <- row[seq_len(max(0, which(!is.na(row))))]
  replace(row, is.na(row), "(missing)")
}

slow_distances <- function(x, distance) {
  rows <- lapply(seq_len(nrow(x)), function(i) row_states(x[i, ]))
  utils::combn(nrow(x), 2, function(pair) distance(rows[[pair[1]]], rows[[pair[2]]]))
}

# `costs` and `indel` are named by state.
slow_matching <- function(a, b, costs, indel) {
  inserts <- cumsum(c(0, indel[b]))
  row <- inserts
  for (state in a) {
    row <- pmin(row + indel[state], c(Inf, row[-length(row)] + costs[state, b]))
    row <- cummin(row - inserts) + inserts
  }
  unname(row[length(row)])
}

random_costs <- function(states, digits = 15) {
  states <- c(states, "(missing)")
  costs <- matrix(round(stats::runif(length(states)^2, 0.3, 1.2), digits), length(states))
  structure((costs + t(costs)) * (1 - diag(length(states))), dimnames = list(states, states))
}

# Three types, which each spend most periods in their own state.
typed_states <- function(subjects, periods = 20) {
  type <- sample(3, subjects, TRUE, c(5, 3, 2))
  x <- random_states(subjects, periods)
  is_own <- stats::runif(length(x)) < 0.7
  structure(ifelse(is_own, letters[type], x), dim = dim(x), type = type)
}

state_rows <- function(sequences) {
  states <- sub("(missing)", "?", as.matrix(sequences), fixed = TRUE)
  unname(apply(states, 1, function(row) paste(row[!is.na(row)], collapse = "")))
}
