# Checks the core's scores and gradient against differences of its likelihood, and returns the total.
expect_right_derivatives <- function(fit, engine) {
  parameters <- fit$parameters
  at <- function(change) replace(parameters, "table", list(moved_table(parameters, change)))
  by_subject <- function(change) subject_results(engine, at(change), "loglik")$loglik
  numeric <- numeric_jacobian(by_subject, numeric(max(parameters$index)), step = 1e-4)
  expect_equal(subject_results(engine, parameters, "scores")$scores, numeric, tolerance = 1e-6)
  total <- engine_evaluate(engine$pointer, parameters, 1)
  expect_equal(c(total$gradient), colSums(numeric), tolerance = 1e-6)
  total
}
