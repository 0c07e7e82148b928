# Scores from 0 to 30, with 15% at the ceiling.
ceiling_scores <- function(n) {
  withr::with_seed(1, {
    data <- data.frame(id = rep(seq_len(n), each = 4), time = 0:3)
    transform(data, y = pmin(pmax(22.5 + 5 * (rnorm(n)[id] + rnorm(4 * n) - 0.3 * (time - 1.5)), 0), 30))
  })
}

test_that("data simulated under a link have the data's ceiling, and give the estimates back", {
  data <- ceiling_scores(150)
  fit <- fit_lcmm(y ~ time, data, "id", link = spline_link(c(0, 20, 30)), control = seeded())
  drawn <- unlist(simulate(fit, 10, seed = 1))
  expect_equal(mean(drawn > 30 - 1e-9), mean(data$y == 30), tolerance = 0.15)
  copies <- data.frame(id = data$id + 1000 * rep(1:10, each = nrow(data)), time = data$time, y = drawn)
  expect_lt(max(abs(coef(update(fit, data = copies)) - coef(fit)) / sqrt(diag(vcov(fit))), na.rm = TRUE), 1)
})

test_that("a population's true values are recovered although 1% of its latent values are beyond the link", {
  link <- c("link:scale" = 2.7, "link:shape1" = 0.6, "link:shape2" = 0.8)
  population <- specify_population(
    specify_model(fit_lcmm, y ~ time, link = beta_link(0.5, c(0, 30))),
    parameters = c(list(fixed = c(-0.6, 0.1), random = diag(1)), as.list(link)), visits = 0:2
  )
  data <- draw_sample(population, 2000, seed = 1)
  fit <- fit_lcmm(y ~ time, data, "id", link = beta_link(0.5, c(0, 30)), control = seeded())
  expect_lt(max(abs(coef(fit) - coef(population)) / sqrt(diag(vcov(fit)))), 2.5)
})

test_that("a link that holds all the latent values is drawn from as it is", {
  population <- specify_population(
    specify_model(fit_lcmm, y ~ 1, time = "time", random = ~ -1, link = spline_link(c(0, 1))),
    parameters = list(fixed = 6, link = c(4, 4, 4)), visits = 0:1
  )
  expect_equal(free_values(population$truth$model, population$truth$parameters$table), coef(population))
})
