# The families' cases with random effects, whose likelihood is a brute-force sum over a fine grid.

effect_cases <- family_cases[setdiff(names(family_cases), c("normal", "nominal", "ZIP in one class", "ZIP, by class"))]

intercept_only <- c(`var(Intercept)` = 0.6)
sloped_effects <- c(`var(Intercept)` = 0.6, `var(time)` = 0.03, `cov(Intercept, time)` = -0.05)

# The case, with `shift` added to its first predictor.
shifted <- function(action, shift) {
  function(data, eta, value) action(data, function(prefix = "") eta(prefix) + shift * (prefix == ""), value)
}

# A lower triangular root of the covariance of an intercept and a slope.
lower_root <- function(coefficients) {
  entries <- c(coefficients, `var(time)` = 1e-300, `cov(Intercept, time)` = 0)[names(sloped_effects)]
  t(chol(matrix(entries[c(1, 3, 3, 2)], 2)))
}

effects_data <- function(case, covariance = intercept_only, n = 60, visits = 5, seed = 1) {
  data <- family_data(case, n, visits, irregular = TRUE, seed = seed)
  withr::local_seed(seed + 1)
  effects <- lower_root(covariance) %*% matrix(stats::rnorm(2 * n), 2)
  data$shift <- effects[1, data$id] + effects[2, data$id] * data$time
  data$y <- unsplit(lapply(split(data, data$truth), function(rows) {
    in_class(shifted(case$draw, rows$shift), case$truth, rows$truth[1], rows, case$arguments$formula)
  }), data$truth)
  data
}

# For each class, the log of each subject's density times the weight, at each point of a grid of `effects`.
grid_densities <- function(case, coefficients, data, spacing = 0.1) {
  line <- seq(-7, 7, by = spacing)
  grid <- as.matrix(expand.grid(line, if ("var(time)" %in% names(coefficients)) line else 0))
  weights <- proportions(exp(-rowSums(grid^2) / 2))
  effects <- grid %*% t(lower_root(coefficients))
  copies <- data[rep(seq_len(nrow(data)), nrow(grid)), c("id", "time", "dose", "exposure", "trials", "y")]
  density <- shifted(case$density, c(cbind(1, data$time) %*% t(effects)))
  priors <- proportions(exp(class_logits(coefficients)))
  logs <- lapply(seq_along(priors), function(k) {
    by_row <- matrix(in_class(density, coefficients, k, copies, case$arguments$formula), nrow(data))
    t(t(rowsum(by_row, data$id)) + log(priors[k] * weights))
  })
  list(logs = logs, effects = effects)
}

grid_loglik <- function(...) {
  logs <- do.call(cbind, grid_densities(...)$logs)
  top <- apply(logs, 1, max)
  sum(top + log(rowSums(exp(logs - top))))
}

fit_effects <- function(case, data, ..., ng = 2, control = seeded()) {
  fixed <- stats::update(case$arguments$formula, ~ time + .)
  fit_lcmm(
    fixed, data, "id", "time", ng,
    family = case$arguments$family, residual = case$arguments$residual, control = control, ...
  )
}

# Without the warning that few nodes earn.
evaluate_effects <- function(case, data, start, ...) {
  suppressWarnings(
    fit_effects(case, data, start = start, control = seeded(max_iterations = 0), ...),
    classes = "trajmix_warning_quadrature"
  )
}
