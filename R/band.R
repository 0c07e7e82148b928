# The largest absolute value of correlated standard normal variables, which gives a simultaneous band and
# its test. The variables are `loadings %*% z` for independent z, and z is a radius times a direction. The
# radius is integrated exactly, and the direction over a fixed, evenly spread set. Nothing is inverted, so
# there may be far more variables than dimensions, as on a fine grid of times.

direction_count <- 4096

# A function that gives the probability that the largest of the standardised variables exceeds a value.
maximum_tail <- function(loadings) {
  units <- spanning_coordinates(loadings / sqrt(rowSums(loadings^2)))
  rank <- ncol(units)
  reach <- if (rank == 1) 1 else row_maxima(abs(tcrossprod(even_directions(rank), units)))
  function(value) {
    single <- 2 * stats::pnorm(-value)
    # Far in the tail few directions matter, and these exact bounds are the better guide.
    min(max(mean(stats::pchisq((value / reach)^2, rank, lower.tail = FALSE)), single), nrow(units) * single)
  }
}

# The multiple of the standard error within which all the variables lie, with probability `level`.
critical_value <- function(tail, level) {
  pointwise <- stats::qnorm((1 + level) / 2)
  excess <- function(value) log(tail(value) / (1 - level))
  if (excess(pointwise) < 1e-9) {
    return(pointwise)
  }
  stats::uniroot(excess, pointwise + 0:1, extendInt = "downX", tol = 1e-6)$root
}

# The rows in as few dimensions as hold all but a negligible part of each.
spanning_coordinates <- function(units) {
  parts <- svd(units, nv = 0)
  kept <- which(parts$d > 1e-3)
  parts$u[, kept, drop = FALSE] * rep(parts$d[kept], each = nrow(units))
}

# Multiples of the roots of primes fill the unit cube evenly, and normal quantiles take that to the sphere.
even_directions <- function(dimensions) {
  normal <- stats::qnorm(outer(seq_len(direction_count), sqrt(first_primes(dimensions))) %% 1)
  normal / sqrt(rowSums(normal^2))
}

first_primes <- function(count) {
  primes <- 2
  candidate <- 3
  while (length(primes) < count) {
    if (all(candidate %% primes != 0)) primes <- c(primes, candidate)
    candidate <- candidate + 2
  }
  primes
}
