critical <- function(loadings, level = 0.95) critical_value(maximum_tail(loadings), level)

test_that("the critical value is exact where it is known", {
  expect_equal(critical(cbind(c(1, -2, 3))), qnorm(0.975))
  for (size in c(2, 5, 30)) {
    expect_equal(critical(diag(size), 0.9), qnorm((1 + 0.9^(1 / size)) / 2), tolerance = 0.003)
  }
  # A straight line over all times reaches every direction: the band of Working and Hotelling.
  angles <- seq(0, pi, length.out = 500)
  expect_equal(critical(cbind(cos(angles), sin(angles))), sqrt(qchisq(0.95, 2)), tolerance = 1e-4)
})

test_that("the tail agrees with simulation on a grid of far more times than dimensions", {
  withr::local_seed(1)
  loadings <- splines::bs(seq(0, 1, length.out = 40), df = 6, intercept = TRUE) %*% matrix(rnorm(36), 6)
  largest <- row_maxima(abs(matrix(rnorm(6e5), ncol = 6) %*% t(loadings / sqrt(rowSums(loadings^2)))))
  tail <- maximum_tail(loadings)
  for (value in c(1.5, 2.5, 3)) {
    share <- mean(largest > value)
    expect_lt(abs(tail(value) - share), 4 * sqrt(share * (1 - share) / 1e5))
  }
  expect_equal(critical(rbind(loadings, 3 * loadings)), critical(loadings), tolerance = 0.002)
  expect_gte(tail(9), 2 * pnorm(-9))
  expect_lte(tail(9), 80 * pnorm(-9))
})
