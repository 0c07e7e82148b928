# Checks the core's scores against differences of its likelihood, and its gradient against them. Returns the total.
expect_right_derivatives <- function(fit, engine) {
  parameters <- fit$parameters
  at <- function(change) replace(parameters, "table", list(moved_table(parameters, change)))
  by_subject <- function(change) subject_results(engine, at(change), "loglik")$loglik
  numeric <- numeric_jacobian(by_subject, numeric(max(parameters$index)), step = 1e-4)
  scores <- subject_results(engine, parameters, "scores")$scores
  expect_equal(scores, numeric, tolerance = 1e-6)
  total <- engine_evaluate(engine$pointer, parameters, 1)
  # Near a maximum the scores cancel, and the errors of the differences do not.
  expect_equal(c(total$gradient), colSums(scores), tolerance = 1e-6)
  total
}
