# What makes a transition analysis fast must not change its results.

spec_of <- function(fit) {
  engine_spec(fit$model, fit_frame(fit))
}

evaluate_spec <- function(spec, fit) {
  with_engine(spec, fit$control, function(engine) engine_evaluate(engine$pointer, fit$parameters, 1L))
}

test_that("waves that share a design, and a table of densities, give the sum over all paths", {
  data <- chain_data(n = 140)
  data[seq(2, 200, by = 9), c("y1", "y2")] <- NA
  for (kernels in c("fastest", "baseline")) {
    fit <- chain_somewhere(data, items = c("y1", "y2"), group = "g", stayers = TRUE, kernels = kernels)
    expect_plain_chain(fit, data)
  }
})

test_that("more statuses than the kernels are compiled for give the sum over all paths", {
  data <- chain_data(n = 10)
  for (continuous in c(FALSE, TRUE)) {
    control <- seeded(starts = 1, max_iterations = 1)
    fit <- suppressWarnings(fit_chain(data, ng = 7, transition = ~x, continuous = continuous, control = control))
    expect_equal(loglik(fit), sum(plain_chain(coef(fit), fit$recipe$arguments, data)$loglik), tolerance = 1e-6)
  }
})

test_that("collapsing equal subjects keeps the likelihood and its gradient", {
  data <- chain_data(n = 400)
  data$x <- as.numeric(data$x > 0)
  data$time <- data$time * (1 + data$id %% 2)
  fit <- chain_somewhere(data, items = c("y1", "y2"), classmb = ~g, transition = ~x, continuous = TRUE)
  collapsed <- collapsed_spec(spec_of(fit))
  expect_true(length(collapsed$weights) %in% 2:360)
  expect_equal(evaluate_spec(collapsed, fit), evaluate_spec(spec_of(fit), fit))
})

test_that("a search with few nodes ends at the maximum of the full quadrature", {
  data <- chain_data(n = 500, loading = 1)
  fit <- fit_chain(data, ng = 2, stationary = TRUE, random_intercept = TRUE, nodes = 21)
  expect_gt(sum(starts(fit)$best), 1)
  expect_lt(max(starts(fit)$logLik), loglik(fit) + 0.01)
  # With 20 nodes the search uses them all.
  expect_equal(loglik(update(fit, nodes = 20)), loglik(fit), tolerance = 1e-6)
})
