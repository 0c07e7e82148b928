# The three continuous links: see family-links.R for what their methods do.

#' @export
learn_family.trajmix_linear_link <- function(family, values, outcome) {
  replace(NextMethod(), "bounds", list(c(-Inf, Inf)))
}

#' @export
link_data.trajmix_linear_link <- function(family, y) {
  cbind(on_unit_range(family, y), 1)
}

#' @export
link_guess.trajmix_linear_link <- function(family, y) {
  1
}

#' @export
link_inverse.trajmix_linear_link <- function(family, latent, cells) {
  family$ends[1] + latent * diff(family$ends) / cells^2
}

#' @export
link_mean.trajmix_linear_link <- function(family, mean, variance, cells) {
  link_inverse(family, mean, cells)
}

#' @export
family_groups.trajmix_linear_link <- function(family, rows, classes, scale) {
  list(square_group("link", "slope", 0L, rows, 1 / diff(family$ends), tag = "link:"))
}

#' @export
learn_family.trajmix_spline_link <- function(family, values, outcome) {
  family <- NextMethod()
  if (length(family$knots) == 1) {
    inner <- seq_len(family$knots - 2) / (family$knots - 1)
    inner <- if (family$placement == "even") {
      family$ends[1] + inner * diff(family$ends)
    } else {
      stats::quantile(numeric_response(values, outcome$label), inner, names = FALSE)
    }
    family$knots <- sort(unique(c(family$ends, inner)))
  }
  distinct <- length(unique(values))
  if (distinct < length(family$knots) + 2) {
    abort(
      "link", "`", outcome$label, "` has only ", distinct, " distinct values, too few for a spline link with ",
      length(family$knots), " knots. Use `link = \"thresholds\"`."
    )
  }
  family$breaks <- sort(unique(c(family$breaks, family$knots)))
  family$title <- paste("spline link with knots at", toString(knot_labels(family$knots)))
  family
}

# A sum of quadratic B-splines, in the form of a baseline hazard.
link_slope_basis <- function(family) {
  list(knots = on_unit_range(family, family$knots), order = 3L, rate = 1, extras = numeric(length(family$knots) + 1))
}

#' @export
link_data.trajmix_spline_link <- function(family, y) {
  basis <- link_slope_basis(family)
  x <- on_unit_range(family, y)
  cbind(basis_integrals(basis, x), basis_rates(basis, x)) / rep(spline_areas(basis), each = length(x))
}

# Normal scores, at the points that the splines' coefficients stand for.
#' @export
link_guess.trajmix_spline_link <- function(family, y) {
  x <- on_unit_range(family, y)
  below <- vapply(cumsum(c(0, spline_areas(link_slope_basis(family)))), function(at) sum(x < at) + sum(x == at) / 2, 0)
  sqrt(pmax(diff(stats::qnorm((below + 0.5) / (length(x) + 1))), 0.1))
}

#' @export
family_groups.trajmix_spline_link <- function(family, rows, classes, scale) {
  list(square_group("link", paste0("rise", seq_along(rows)), 0L, rows, 1, tag = "link:", may_saturate = TRUE))
}

#' @export
learn_family.trajmix_beta_link <- function(family, values, outcome) {
  family <- NextMethod()
  if (is.null(family$margin)) {
    family$margin <- max(min(diff(sort(unique(as.double(values))))) / 2, diff(family$ends) / 1000)
  }
  # The link can be steep near either end.
  near <- family$margin * 4^(0:3)
  near <- near[near < diff(family$ends) / 10]
  family$breaks <- sort(unique(c(family$breaks, family$ends[1] + near, family$ends[2] - near)))
  family$ends <- family$ends + c(-1, 1) * family$margin
  family$title <- paste("beta link from", paste(signif(family$ends, 7), collapse = " to "))
  family
}

# The core has the same constant.
least_beta_shape <- 1e-4

#' @export
link_data.trajmix_beta_link <- function(family, y) {
  x <- on_unit_range(family, y)
  cbind(x, log(x), log1p(-x))
}

#' @export
link_function.trajmix_beta_link <- function(family, y) {
  x <- on_unit_range(family, y)
  function(cells) {
    shapes <- least_beta_shape + exp(cells[2:3])
    exp(cells[1]) * (sum(1 / shapes) * stats::pbeta(x, shapes[1], shapes[2]) - 1 / shapes[1])
  }
}

#' @export
link_guess.trajmix_beta_link <- function(family, y) {
  c(0, 0, 0)
}

#' @export
rescale_link.trajmix_beta_link <- function(family, cells, factor) {
  cells + c(log(factor), 0, 0)
}

#' @export
family_groups.trajmix_beta_link <- function(family, rows, classes, scale) {
  list(
    exponential_group("link", "scale", 0L, rows[1], 1, tag = "link:"),
    parameter_group(
      "link", c("shape1", "shape2"), 0L,
      link = "log", may_saturate = TRUE, tag = "link:",
      value = function(table) least_beta_shape + exp(table[rows[-1], 1]),
      assign = function(table, values) {
        table[rows[-1], ] <- log(pmax(values - least_beta_shape, 1e-20))
        table
      }
    )
  )
}

#' @export
fixed_link.trajmix_linear_link <- function(family) {
  linear_link(family$ends)
}

#' @export
fixed_link.trajmix_spline_link <- function(family) {
  spline_link(family$knots)
}

#' @export
fixed_link.trajmix_beta_link <- function(family) {
  beta_link(family$margin, family$bounds)
}
