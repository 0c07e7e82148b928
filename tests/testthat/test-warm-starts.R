test_that("a fit is a start at its own likelihood, even with squares of calendar years as random effects", {
  data <- withr::with_seed(1, {
    data <- data.frame(id = rep(1:60, each = 6), u = 0:5 / 5)
    transform(data, y = rnorm(60)[id] + rnorm(60)[id] * u + 2 * rnorm(60)[id] * u^2 + rnorm(360, sd = 0.3))
  })
  data$year <- 2000 + 0.3 * data$u
  fit_to <- function(data, ...) {
    suppressWarnings(fit_lcmm(y ~ year + I(year^2), data, "id", "year", random = ~ year + I(year^2), ...))
  }
  fit <- fit_to(data, control = seeded())
  still <- seeded(max_iterations = 0)
  expect_equal(loglik(fit_to(data, start = fit, control = still)), loglik(fit))
  # Each half is conditioned in its own way.
  halves <- lapply(split(data, data$id %% 2), fit_to, start = fit, control = still)
  expect_equal(sum(vapply(halves, loglik, 0)), loglik(fit), tolerance = 1e-6)
})
