two_lines <- function(...) {
  specify_population(
    specify_model(fit_lcmm, y ~ time, ng = 2),
    parameters = list(fixed = rbind(c(10, 0), c(14, 1)), random = 1, residual = 0.5),
    shares = c(0.3, 0.7), visits = 0:3, ...
  )
}

seeded_control <- function(seed = 1, ...) {
  trajmix_control(seed = seed, threads = 1, ...)
}

with_x <- function(n) data.frame(x = rnorm(n))

# Fitted from the truth to one large sample, every parameter must be within `most` standard errors of it.
expect_recovered <- function(population, n = 3000, most = 3.8) {
  data <- draw_sample(population, n, seed = 1)
  fit <- fit_planned(as_model(population, "", globalenv()), data, coef(population), seeded_control())
  expect_true(is_converged(fit))
  expect_lt(max(abs(coef(fit) - coef(population)) / sqrt(diag(vcov(fit)))), most)
  invisible(data)
}

without_seconds <- function(study) {
  study[names(study) != "seconds"]
}
