# Parameters that describe nobody, such as the answers of the dead or the moves out of an empty status.
# The search leaves them anywhere, so results show them as missing.

# The most that such a parameter may change the log-likelihood by.
idle_tolerance <- 1e-3

# Their numbers. A probability at 0 is undetermined too, but sending it to 1 ruins the likelihood.
idle_parameters <- function(engine, parameters, model) {
  if (ncol(parameters$undetermined) == 0) {
    return(integer())
  }
  best <- log_likelihood(engine, parameters)
  is_harmless <- function(number, value) {
    table <- replace(parameters$table, parameters$index == number, value)
    isTRUE(abs(log_likelihood(engine, parameters, table) - best) < idle_tolerance)
  }
  is_idle <- function(number) {
    far <- (max(abs(parameters$table)) + 10) * if (parameters$table[parameters$index == number][1] > 0) -1 else 1
    is_harmless(number, far) && is_harmless(number, -far)
  }
  undetermined <- which(rowSums(qr.Q(qr(parameters$undetermined))^2) > 0.99)
  is_unused <- function(move) move[1] %in% undetermined && is_harmless(move[1], never)
  unused <- Filter(is_unused, move_parameters(model, parameters$index))
  union(Filter(is_idle, undetermined), unlist(lapply(unused, `[`, -1)))
}

# For each move with effects of its own, the numbers of its constant and then of those. If the move never
# happens, they describe nobody.
move_parameters <- function(model, index) {
  block <- last_block(model)
  if (!isTRUE(block[["own"]] > 1)) {
    return(list())
  }
  numbers <- matrix(index[transition_rows(model)[chain_rows(block)$origin > 0], ], block$own)
  split(numbers, col(numbers))
}

# Whatever is computed from an idle parameter is then missing.
blanked_table <- function(parameters) {
  replace(parameters$table, parameters$index %in% parameters$idle, NA)
}

# Which `cells` of flow_ratios() are about moves from a status that nobody was in.
has_idle_origin <- function(fit, cells) {
  block <- chain_block(fit)
  rows <- chain_rows(block)
  index <- chain_cells(fit, fit$parameters$index)
  set <- if (!block$stationary) cells$interval
  agrees <- function(values, wanted) if (is.null(wanted)) values > 0 else values == wanted
  vapply(seq_len(nrow(cells)), function(i) {
    own <- rows$origin == cells$from[i] & agrees(rows$set, set[i]) & agrees(rows$type, cells$type[i])
    numbers <- setdiff(index[own, ], 0L)
    length(numbers) > 0 && all(numbers %in% fit$parameters$idle)
  }, NA)
}

# Estimates that `is_idle` marks have no value, and are at no boundary.
blank_estimates <- function(found, is_idle) {
  found$estimate[is_idle] <- NA
  found$std.error[is_idle] <- NA
  found$boundary[is_idle] <- FALSE
  found
}
