# Variance structures, as arguments of fit_lcmm(): Lennon's twelve, and combinations of the rest.

quadratic <- ~ time + I(time^2)

structures <- list(
  A = list(random = ~ -1),
  B = list(random = ~ -1, cor = "ar1"),
  C = list(random = ~ -1, residual = "class"),
  D = list(random = ~ -1, cor = "class_ar1"),
  E = list(random = ~1),
  F = list(random = ~1, covariance = "free"),
  G = list(random = ~time),
  H = list(random = ~time, covariance = "proportional"),
  I = list(random = ~time, covariance = "free"),
  J = list(random = quadratic),
  K = list(random = quadratic, covariance = "proportional"),
  L = list(random = quadratic, covariance = "free"),
  diagonal = list(random = quadratic, diagonal = TRUE, covariance = "free", residual = "class"),
  four_effects = list(random = ~ time + I(time^2) + dose),
  brownian = list(random = ~time, cor = "brownian"),
  brownian_by_class = list(random = ~1, cor = "brownian", covariance = "proportional"),
  ar1_slope = list(random = ~time, cor = "ar1", residual = "class"),
  ar1_quadratic = list(random = quadratic, cor = "ar1"),
  ar1_four_effects = list(random = ~ time + I(time^2) + dose, cor = "class_ar1"),
  occasions = list(random = ~time, residual = "time"),
  occasions_alone = list(random = ~ -1, residual = "class_time"),
  everything = list(random = ~time, covariance = "free", residual = "class_time", cor = "class_ar1")
)

is_by_occasion <- function(structure) {
  isTRUE(structure$residual %in% c("time", "class_time"))
}

# The model at arbitrary parameters, away from any maximum and any boundary.
evaluate_structure <- function(structure, data, fixed = y ~ time, ng = 2, ...) {
  evaluate <- function(start, control) {
    arguments <- list(data, fixed, ng = ng, start = start, control = control, ...)
    suppressWarnings(do.call(fit_growth, c(arguments, structure)))
  }
  values <- coef(evaluate(NULL, seeded(starts = 1, max_iterations = 1)))
  withr::local_seed(1)
  draw <- function(pattern, low, high) {
    chosen <- grepl(pattern, names(values))
    replace(values, chosen, stats::runif(sum(chosen), low, high))
  }
  values <- draw("^membership", -0.7, 0.7)
  values <- draw("var[(]|ratio|decay", 0.5, 1.5)
  values <- draw("cov[(]", -0.15, 0.15)
  evaluate(values, seeded(max_iterations = 0))
}

# Calls `action` with the core's copy of a fit's model.
with_own_engine <- function(fit, action, kernels = "fastest") {
  spec <- engine_spec(fit$model, fit_frame(fit))
  with_engine(spec, trajmix_control(threads = 1, vector_kernels = kernels), action)
}
