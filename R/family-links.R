#' Links to a latent normal process
#'
#' For skewed scores, and scales with floors or ceilings. An increasing function \eqn{H} is estimated with
#' the model, and \eqn{H(y)} follows the linear mixed model. Give one as the `family` or `link` of
#' [fit_lcmm()] or [lcmm_outcome()].
#'
#' @details
#' | Link | \eqn{H} | Parameters | As `link`, with lcmm's name |
#' |---|---|---|---|
#' | `linear_link()` | A straight line | Its `slope` | `"linear"` |
#' | `beta_link()` | A beta distribution function, rescaled | `scale`, `shape1` and `shape2` | `"beta"` |
#' | `spline_link()` | Quadratic I-splines | The `rise` of each | `"splines"`, `"5-equi-splines"`, `"5-quant-splines"` |
#' | `ordinal_probit()` | Steps | A threshold for each | `"thresholds"` |
#'
#' `vignette("methods")` gives their formulas. The beta link tends to a logarithm as its first shape goes to zero,
#' which is a boundary.
#'
#' With the others, the latent process is 0 at the lower end of the range. Its unit is the standard deviation of the
#' error (in the reference class, if they differ). lcmm has the same unit, and so the same slopes and variances.
#' It sets the first intercept to 0 instead.
#'
#' Predictions are of the outcome's mean, averaged over the error and, unless you say otherwise, the random
#' effects. Latent values beyond the ends of \eqn{H} count as the ends of the range.
#' New measurements must lie within the range. So the default range and knots come from all subjects, even those
#' of weight zero. [link_values()] gives \eqn{H}, and `vignette("non-gaussian")` helps to choose it.
#'
#' Simulations put those latent values at the ends too. The likelihood has no mass there, and fits such a pile by
#' bending the link. So [simulate()], populations and the bootstrap of [test_classes()] draw at adjusted values of
#' the outcome's parameters: those whose data, when refitted, give the stated values back. Finding them can take
#' some seconds, and if there are none, the stated values are used with a warning.
#'
#' Continuous links give densities and thresholds give probabilities, so `AIC()`, `BIC()` and
#' [compare_models()] refuse to compare the two. The continuous ones compare with each other and with
#' `gaussian()`.
#'
#' @param knots Whole number of knots, from 2 to 20, counting both ends of the range. Or a numeric vector of
#'   them all.
#' @param placement String: the inner knots are `"even"`, or at `"quantiles"` of the outcome.
#' @param range Two numbers: the ends of the scale. By default, the least and greatest values measured. A linear
#'   link takes only its origin from them.
#' @param margin Number: how far the beta distribution reaches beyond each end. By default half the smallest
#'   step between values (so 0.5 for a score, as in lcmm), and at least a thousandth of the range.
#' @return A list of class `trajmix_family`.
#' @references Proust C, Jacqmin-Gadda H, Taylor JMG, Ganiayre J, Commenges D (2006). A nonlinear model with
#'   latent process for cognitive evolution using multivariate longitudinal data. *Biometrics* 62, 1014-1024.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(bili ~ year, pbc, "id", random = ~year, link = spline_link(5, "quantiles"))
#' predict(fit, data.frame(year = c(0, 5)))
#' BIC(fit, update(fit, link = beta_link()), update(fit, link = linear_link()))
#' @export
spline_link <- function(knots = 5, placement = c("even", "quantiles"), range = NULL) {
  if (length(knots) == 1) {
    knots <- check_count(knots, "knots", least = 2, most = 20)
  } else if (!is.numeric(knots) || !all(is.finite(knots)) || !length(knots) %in% 2:20 || any(diff(knots) <= 0)) {
    abort_argument("knots", "a count, or up to 20 increasing values", knots)
  } else if (!is.null(range)) {
    abort("argument", "A vector of `knots` includes both ends, so leave out `range`.")
  } else {
    range <- knots[c(1, length(knots))]
  }
  new_link("spline", "basis_link", "spline link", range, knots = knots, placement = check_choice(placement))
}

#' @rdname spline_link
#' @export
beta_link <- function(margin = NULL, range = NULL) {
  if (!is.null(margin)) check_positive(margin, "margin")
  new_link("beta", "beta_link", "beta link", range, margin = margin)
}

#' @rdname spline_link
#' @export
linear_link <- function(range = NULL) {
  new_link("linear", "basis_link", "linear link", range)
}

new_link <- function(kind, name, title, range, ...) {
  if (!is.null(range) && !(is.numeric(range) && length(range) == 2 && all(is.finite(range)) && diff(range) > 0)) {
    abort_argument("range", "two increasing numbers", range)
  }
  new_family(c(paste0(kind, "_link"), "link"), name, title, ends = range, ...)
}

is_link <- function(family) {
  inherits(family, "trajmix_link")
}

as_link <- function(link) {
  if (is.function(link)) link <- link()
  if (is_link(link) || inherits(link, "trajmix_ordinal")) {
    return(link)
  }
  name <- if (is.character(link) && length(link) == 1) link else ""
  splines <- regmatches(name, regexec("^([0-9]+)-(equi|quant)-splines$", name))[[1]]
  if (length(splines) > 0) {
    return(spline_link(as.double(splines[2]), c(equi = "even", quant = "quantiles")[[splines[3]]]))
  }
  makers <- list(linear = linear_link, beta = beta_link, splines = spline_link, thresholds = ordinal_probit)
  if (!name %in% names(makers)) {
    abort_argument("link", paste0(a_few(c(names(makers), "5-quant-splines"), most = Inf), " or `spline_link()`"), link)
  }
  makers[[name]]()
}

# A learnt link, declared so that it takes nothing more from any data.
fixed_link <- function(family) UseMethod("fixed_link")

# Whether one learnt link is a special case of another. A normal outcome, whose family is NULL, has a linear one.
is_nested_link <- function(inner, outer) {
  if (is.null(inner) || inherits(inner, "trajmix_linear_link")) {
    return(TRUE)
  }
  identical(class(inner), class(outer)) && all(inner$ends == outer$ends) && all(inner$knots %in% outer$knots)
}

# What the core reads of the values `y`, where the `ends` of the range are 0 and 1.
link_data <- function(family, y) UseMethod("link_data")

# A function of the link's cells that gives H(y).
link_function <- function(family, y) UseMethod("link_function")

#' @export
link_function.trajmix_link <- function(family, y) {
  data <- link_data(family, y)
  basis <- data[, seq_len(ncol(data) / 2), drop = FALSE]
  function(cells) drop(basis %*% cells^2)
}

# The cells of the link times a `factor`.
rescale_link <- function(family, cells, factor) UseMethod("rescale_link")

#' @export
rescale_link.trajmix_link <- function(family, cells, factor) {
  cells * sqrt(factor)
}

on_unit_range <- function(family, y) {
  (y - family$ends[1]) / diff(family$ends)
}

# The `breaks` cut the range into panels over which H is smooth and does not rise far.
#' @export
learn_family.trajmix_link <- function(family, values, outcome) {
  y <- numeric_response(values, outcome$label)
  check_not_constant(y, outcome$label)
  if (is.null(family$ends)) family$ends <- range(y)
  family$bounds <- as.double(family$ends)
  inner <- stats::quantile(y, c(0.01, seq(0.05, 0.95, by = 0.15), 0.99), names = FALSE)
  family$breaks <- sort(unique(c(seq(family$ends[1], family$ends[2], length.out = 9), inner)))
  family
}

#' @export
read_family.trajmix_link <- function(family, values, label, rows) {
  y <- numeric_response(values, label)
  bounds <- family$bounds
  # A file may have rounded the ends.
  slack <- 1e-7 * diff(family$ends)
  remedy <- " If the scale is wider, fit the model with its `range`: see `?spline_link`."
  wanted <- paste("within the range of its link, from", signif(bounds[1], 7), "to", signif(bounds[2], 7))
  check_in_range(y, y >= bounds[1] - slack & y <= bounds[2] + slack, label, rows, wanted, remedy)
  distinct <- unique(y)
  data <- link_data(family, pmin(pmax(distinct, bounds[1]), bounds[2]))[match(y, distinct), , drop = FALSE]
  list(y = y, data = data, constant = -log(diff(family$ends)), is_mass = FALSE)
}

# A link that leaves the outcome roughly standard normal.
#' @export
family_guess.trajmix_link <- function(family, read, offset) {
  cells <- link_guess(family, read$y)
  latent <- link_function(family, read$y)(cells)
  factor <- 1 / stats::sd(latent)
  list(origin = mean(factor * latent - offset), scale = 1, extras = rescale_link(family, cells, factor))
}

link_guess <- function(family, y) UseMethod("link_guess")

#' @export
family_mean.trajmix_link <- function(family, eta, extras, scale, category) {
  link_mean(family, eta[[1]], 1, extras)
}

#' @export
family_average.trajmix_link <- function(family, eta, variance, extras, scale, category) {
  link_mean(family, eta[[1]], 1 + variance, extras)
}

# The mean outcome, where H(y) is normal with this `mean` and `variance`.
link_mean <- function(family, mean, variance, cells) UseMethod("link_mean")

# The lower end, plus the integral of the chance of lying above y. That needs no inverse.
#' @export
link_mean.trajmix_link <- function(family, mean, variance, cells) {
  widths <- rep(diff(family$breaks), each = length(gauss_rule$nodes))
  y <- rep(family$breaks[-length(family$breaks)], each = length(gauss_rule$nodes)) + widths * gauss_rule$nodes
  family$bounds[1] + passed_steps(mean, variance, link_function(family, y)(cells), widths * gauss_rule$weights)
}

# The mean sum of the `steps` whose `cuts` a normal variable exceeds.
passed_steps <- function(mean, variance, cuts, steps) {
  normal_steps(mean, rep_len(sqrt(variance), length(mean)), cuts, steps)
}

# The outcome at `latent` values.
link_inverse <- function(family, latent, cells) UseMethod("link_inverse")

#' @export
link_inverse.trajmix_link <- function(family, latent, cells) {
  y <- stats::approx(family$breaks, n = 200 * length(family$breaks))$y
  stats::approx(link_function(family, y)(cells), y, latent, rule = 2, ties = list("ordered", min))$y
}
