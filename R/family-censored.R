# A normal outcome that is recorded at a limit whenever it lies beyond it.

#' @rdname families
#' @export
censored_normal <- function(min = -Inf, max = Inf) {
  if (!is.numeric(min) || !is.numeric(max) || !isTRUE(min < max) || !any(is.finite(c(min, max)))) {
    abort("argument", "`censored_normal()` needs the scale's `min`, its `max`, or both, with `min` below `max`.")
  }
  limits <- c(if (is.finite(min)) paste("below at", min), if (is.finite(max)) paste("above at", max))
  new_family(
    "censored", "censored_normal", paste("normal, censored", paste(limits, collapse = " and ")),
    has_floor = is.finite(min), bounds = as.double(c(min, max)), dispersion = TRUE
  )
}

# A limit such as log(50) may have been written to a file with seven digits, so values within `slack`
# of it are at it. That is never more than a negligible part of their range.
#' @export
learn_family.trajmix_censored <- function(family, values, outcome) {
  span <- diff(range(numeric_response(values, outcome$label)))
  family$slack <- pmin(1e-6 * abs(family$bounds), 1e-5 * span) + 1e-14 * span
  family
}

#' @export
read_family.trajmix_censored <- function(family, values, label, rows) {
  y <- numeric_response(values, label)
  bounds <- family$bounds
  slack <- family$slack
  is_within <- y >= bounds[1] - slack[1] & y <= bounds[2] + slack[2]
  remedy <- " If they stand for values beyond a limit of detection, set them to that limit."
  check_in_range(y, is_within, label, rows, paste("from", bounds[1], "to", bounds[2]), remedy)
  side <- (y >= bounds[2] - slack[2]) - (y <= bounds[1] + slack[1])
  list(y = y, data = cbind(y, side), constant = 0, is_mass = side != 0)
}

#' @export
family_cautions.trajmix_censored <- function(family, read, label) {
  piled_caution(read$y, label, "That is no limit of this `censored_normal()`; check `min` and `max`.", read$is_mass)
}

#' @export
family_guess.trajmix_censored <- function(family, read, offset) {
  list(origin = mean(read$y - offset), scale = stats::sd(read$y - offset), extras = 0)
}

#' @export
family_mean.trajmix_censored <- function(family, eta, extras, scale, category) {
  sd <- scale * exp(extras)
  # How far a standard normal variable lies above z, on average.
  excess <- function(z) stats::dnorm(z) - z * stats::pnorm(-z)
  push <- function(limit) if (is.finite(limit)) sd * excess(abs(limit - eta[[1]]) / sd) else 0
  bounds <- family$bounds
  pmin(pmax(eta[[1]], bounds[1]), bounds[2]) + (push(bounds[1]) - push(bounds[2]))
}

#' @export
family_average.trajmix_censored <- function(family, eta, variance, extras, scale, category) {
  family_mean(family, eta, log(exp(2 * extras) + variance / scale^2) / 2, scale, category)
}

#' @export
family_groups.trajmix_censored <- function(family, rows, classes, scale) {
  list(exponential_group("residual", "sd(residual)", classes, rows, scale))
}

#' @export
family_draws.trajmix_censored <- function(family, values, read, scale) {
  pmin(pmax(scale * values, family$bounds[1]), family$bounds[2])
}
