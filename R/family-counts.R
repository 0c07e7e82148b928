# Counts, with a log link.

count_family <- function(name, title, ...) {
  new_family("counts", name, title, ..., has_floor = TRUE, bounds = c(0, Inf), dispersion = grepl("neg_bin", name))
}

poisson_family <- function() {
  count_family("poisson", "Poisson")
}

#' @rdname families
#' @export
neg_binomial <- function() {
  count_family("neg_binomial", "negative binomial", nests = "poisson")
}

#' @rdname families
#' @export
zi_poisson <- function(order = 0, by_class = TRUE) {
  count_family("zi_poisson", "zero-inflated Poisson", nests = "poisson", inflation = check_inflation(order, by_class))
}

#' @rdname families
#' @export
zi_neg_binomial <- function(order = 0, by_class = TRUE) {
  count_family(
    "zi_neg_binomial", "zero-inflated negative binomial",
    nests = c("poisson", "zi_poisson", "neg_binomial"), inflation = check_inflation(order, by_class)
  )
}

check_inflation <- function(order, by_class) {
  order <- check_orders(order, "order", most = 5)
  if (!check_flag(by_class, "by_class") && length(unique(order)) > 1) {
    abort("argument", "With `by_class = FALSE` the classes share one curve, so `order` must be one number.")
  }
  list(order = order, by_class = by_class)
}

#' @export
read_family.trajmix_counts <- function(family, values, label, rows) {
  y <- numeric_response(values, label)
  remedy <- " For a rate, give the count, and add `offset(log(exposure))` to the formula."
  check_in_range(y, y >= 0 & is_whole(y), label, rows, "a whole number from 0 up", if (all(y >= 0)) remedy)
  y <- round(y)
  list(y = y, data = cbind(y), constant = -lgamma(y + 1), is_mass = TRUE)
}

#' @export
family_guess.trajmix_counts <- function(family, read, offset) {
  list(origin = log(mean(read$y) / mean(exp(offset))), scale = 1, extras = if (family$dispersion) 0.7)
}

#' @export
family_mean.trajmix_counts <- function(family, eta, extras, scale, category) {
  exp(eta[[1]]) * if (length(eta) > 1) stats::plogis(-eta[[2]]) else 1
}

#' @export
family_average.trajmix_counts <- function(family, eta, variance, extras, scale, category) {
  family_mean(family, eta, extras, scale, category) * exp(variance / 2)
}

#' @export
family_groups.trajmix_counts <- function(family, rows, classes, scale) {
  if (family$dispersion) list(square_group("dispersion", "dispersion", classes, rows, 1, may_saturate = TRUE))
}
