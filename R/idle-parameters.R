# Parameters that describe nobody, such as the answers of the dead or the moves out of an empty status.
# The search leaves them anywhere, so results show them as missing.

# The most that such a parameter may change the log-likelihood by.
idle_tolerance <- 1e-3

# Their numbers. A probability at 0 is undetermined too, but sending it to 1 ruins the likelihood.
idle_parameters <- function(engine, parameters) {
  if (ncol(parameters$undetermined) == 0) {
    return(integer())
  }
  loglik <- function(table) {
    engine_evaluate(engine$pointer, list(table = table, index = parameters$index), engine$threads)$loglik
  }
  best <- loglik(parameters$table)
  is_idle <- function(number) {
    cells <- parameters$index == number
    far <- (max(abs(parameters$table)) + 10) * if (parameters$table[cells][1] > 0) -1 else 1
    is_harmless <- function(value) isTRUE(abs(loglik(replace(parameters$table, cells, value)) - best) < idle_tolerance)
    is_harmless(far) && is_harmless(-far)
  }
  Filter(is_idle, which(rowSums(qr.Q(qr(parameters$undetermined))^2) > 0.99))
}

# Whatever is computed from an idle parameter is then missing.
blanked_table <- function(parameters) {
  replace(parameters$table, parameters$index %in% parameters$idle, NA)
}

# Which `cells` of flow_ratios() are about moves from a status that nobody was in.
has_idle_origin <- function(fit, cells) {
  block <- chain_block(fit)
  rows <- chain_rows(block)
  index <- fit$parameters$index[table_rows(fit$model)[[chain_number(fit$model) + 1]], , drop = FALSE]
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
