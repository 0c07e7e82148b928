# Proportions, with a logit link.

#' @rdname families
#' @export
beta_response <- function() {
  new_family("beta", "beta", "beta, logit link", bounds = c(0, 1), dispersion = TRUE)
}

#' @export
read_family.trajmix_beta <- function(family, values, label, rows) {
  y <- numeric_response(values, label)
  remedy <- " Divide percentages by 100. For exact zeros and ones, use `censored_normal(0, 1)` or `binomial()`."
  check_in_range(y, y > 0 & y < 1, label, rows, "strictly between 0 and 1", remedy)
  data <- cbind(log(y), log1p(-y))
  list(y = y, data = data, constant = -data[, 1] - data[, 2], is_mass = FALSE)
}

#' @export
family_guess.trajmix_beta <- function(family, read, offset) {
  centre <- mean(read$y)
  precision <- max(centre * (1 - centre) / stats::var(read$y) - 1, 0.5)
  list(origin = stats::qlogis(centre) - mean(offset), scale = 1, extras = -log(precision) / 2)
}

#' @export
family_mean.trajmix_beta <- function(family, eta, extras, scale, category) {
  stats::plogis(eta[[1]])
}

#' @export
family_groups.trajmix_beta <- function(family, rows, classes, scale) {
  list(exponential_group("dispersion", "precision", classes, rows, 1, power = -2))
}

#' @export
family_draws.trajmix_beta <- function(family, values, read, scale) {
  pmin(pmax(values, .Machine$double.xmin), 1 - .Machine$double.neg.eps)
}
