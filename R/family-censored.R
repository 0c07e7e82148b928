# A normal outcome that is recorded at a limit whenever it lies beyond it.

#' @rdname families
#' @export
censored_normal <- function(min = -Inf, max = Inf) {
  is_limit <- function(value) is.numeric(value) && length(value) == 1 && !is.na(value)
  if (!is_limit(min) || !is_limit(max) || min >= max || !any(is.finite(c(min, max)))) {
    abort("argument", "`censored_normal()` needs the scale's `min`, its `max`, or both, with `min` below `max`.")
  }
  limits <- c(if (is.finite(min)) paste("below at", min), if (is.finite(max)) paste("above at", max))
  new_family(
    "censored", "censored_normal", paste("normal, censored", paste(limits, collapse = " and ")),
    has_floor = is.finite(min), bounds = as.double(c(min, max)), dispersion = TRUE
  )
}

#' @export
read_family.trajmix_censored <- function(family, values, label, rows) {
  y <- numeric_response(values, label)
  bounds <- family$bounds
  # A limit such as log(50) may have been written to a file with fewer digits.
  slack <- 1e-7 * diff(range(y, bounds[is.finite(bounds)]))
  is_within <- y >= bounds[1] - slack & y <= bounds[2] + slack
  check_in_range(y, is_within, label, rows, paste("from", bounds[1], "to", bounds[2]))
  side <- (y >= bounds[2] - slack) - (y <= bounds[1] + slack)
  list(y = y, data = cbind(y, side), constant = 0, is_mass = side != 0)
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
  beyond <- function(limit, sign) if (is.finite(limit)) sd * excess(sign * (limit - eta[[1]]) / sd) else 0
  bounds <- family$bounds
  if (!is.finite(bounds[1])) bounds[2] - beyond(bounds[2], -1) else bounds[1] + beyond(bounds[1], 1) - beyond(bounds[2], 1)
}

#' @export
family_groups.trajmix_censored <- function(family, rows, classes, scale) {
  list(exponential_group("residual", "sd(residual)", classes, rows, scale))
}

#' @export
family_draws.trajmix_censored <- function(family, values, read, scale) {
  pmin(pmax(scale * values, family$bounds[1]), family$bounds[2])
}
