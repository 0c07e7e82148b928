# The saturated model of a table of answers, of which some may be missing. `sizes` are the items' numbers
# of categories.

most_completions <- 2e6

# For each pattern, the number of complete ones that agree with it.
completion_counts <- function(answers, sizes) {
  round(exp(drop(is.na(answers) %*% log(sizes))))
}

check_completions <- function(completions, sizes) {
  if (completions > most_completions || prod(sizes) > 2^53) {
    abort(
      "limit", "The missing answers have ", format(completions, big.mark = ","), " completions among ",
      format(prod(sizes), digits = 3), " cells; the limits are 2 million and 9e+15. So sparse a table has no valid ",
      "test. Use `bivariate_residuals()`."
    )
  }
}

# One more than the saturated model's parameters: there is a term for each set of items that somebody
# answered together. `answered` has a row for each way of answering.
observable_cells <- function(answered, sizes) {
  if (nrow(answered) == 0) {
    return(0)
  }
  if (any(rowSums(answered) == length(sizes))) {
    return(prod(sizes))
  }
  item <- which.min(colSums(answered))
  without <- function(rows) observable_cells(unique(answered[rows, -item, drop = FALSE]), sizes[-item])
  if (length(sizes) == 1) 1 else without(TRUE) + (sizes[[item]] - 1) * without(answered[, item])
}

# Each `pattern` with each complete `cell` that agrees with it, in the order of the patterns.
pattern_completions <- function(answers, sizes) {
  pattern <- seq_len(nrow(answers))
  cell <- numeric(nrow(answers))
  for (j in seq_along(sizes)) {
    known <- answers[pattern, j]
    copies <- ifelse(is.na(known), sizes[j], 1L)
    cell <- rep(cell * sizes[j] + replace(known - 1, is.na(known), 0), copies) + sequence(copies) - 1
    pattern <- rep(pattern, copies)
  }
  list(pattern = pattern, cell = match(cell, unique(cell)))
}

# A function that sums `values[from]` for each value of `to`.
summing_function <- function(from, to) {
  from <- from[order(to)]
  ends <- cumsum(tabulate(to))
  function(values) diff(c(0, cumsum(values[from])[ends]))
}

# The probability of each pattern of a pattern_table(), at the maximum of the likelihood.
saturated_probabilities <- function(table, sizes) {
  shares <- table$counts / sum(table$counts)
  if (!anyNA(table$answers)) {
    return(shares)
  }
  pairs <- pattern_completions(table$answers, sizes)
  of_patterns <- summing_function(pairs$cell, pairs$pattern)
  of_cells <- summing_function(pairs$pattern, pairs$cell)
  growth <- function(cells) of_cells(shares / pmax(of_patterns(cells), 1e-300))
  cells <- rep(1, max(pairs$cell))
  for (step in 1:10) cells <- cells * growth(cells)
  # EM crawls from here. As squares, empty cells are no boundary, and the maximum sums to 1 by itself.
  roots <- stats::optim(
    sqrt(cells + 1e-6 / length(cells)),
    function(roots) sum(roots^2) - sum(shares * log(pmax(of_patterns(roots^2), 1e-300))),
    function(roots) 2 * roots * (1 - growth(roots^2)),
    method = "L-BFGS-B", control = list(factr = 100, maxit = 2000)
  )$par
  of_patterns(roots^2) / sum(roots^2)
}
