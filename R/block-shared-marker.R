# A marker that has a closed form alone, but goes through quadrature because hazards share its random effects. A
# Gaussian one is to the core a censored normal without limits, and is reported as in the closed form.

normal_family <- function() {
  new_family(c("normal", "censored"), "censored_normal", "normal", stands_for = "gaussian", dispersion = TRUE)
}

#' @export
learn_family.trajmix_normal <- function(family, values, outcome) {
  replace(family, "slack", list(c(0, 0)))
}

#' @export
family_cautions.trajmix_normal <- function(family, read, label) {
  piled_caution(read$y, label, "A Gaussian mixture may make classes of that; `censored_normal()` does not.")
}

#' @export
family_groups.trajmix_normal <- function(family, rows, classes, scale) {
  list(exponential_group("residual", "var(residual)", classes, rows, scale^2, power = 2))
}

# Only the hazard makes the random effects' posterior other than normal, so fewer nodes will do at first.
first_shared_nodes <- c(7L, 5L, 5L, 3L, 3L, 3L)

#' @export
condition_part.trajmix_shared <- function(part, matrices, units, counts) {
  part <- NextMethod()
  if (!part$quadrature$is_chosen) part$quadrature$nodes <- first_shared_nodes[length(part$random$kept)]
  part
}

# And its first two moments will do for a subject's curve, which a link makes costly at each node.
#' @export
block_smoother.trajmix_shared <- function(part, number, matrices, visits) {
  own <- outcome_at_visits(part, visits)
  shifts_at <- effects_smoother(number, own$z[[1]], visits$subject)
  function(engine, parameters, cells, with_densities) {
    outcomes <- apply(cells, 2, own$given, simplify = FALSE)
    through_mean(shifts_at(engine, parameters), function(shift, k) outcomes[[k]](list(shift)))
  }
}

# For the same reason Laplace's approximation serves the search, unless entry needs an integral without measurements.
#' @export
joined_spec.trajmix_associated <- function(model, frame, specs) {
  spec <- NextMethod()
  is_nearly_normal <- inherits(model$blocks[[1]], "trajmix_shared") && length(spec$blocks) == 1
  if (is_nearly_normal && spec$blocks[[1]]$effects > 1) spec$blocks[[1]]$search_count <- 1L
  replace(spec, "complete_draws", list(association_draws(model, frame)))
}
