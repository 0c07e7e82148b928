data <- plot_data()
binary <- fit_plot_data(binary ~ x, binomial())
graded <- fit_plot_data(grade ~ 1, ordinal_logit())
limits <- c("estimate", "conf.low", "conf.high")

test_that("each family is drawn on its own scale, under a title that says so", {
  fits <- list(
    `Probability that binary is yes` = binary,
    `Mean count of count` = fit_plot_data(count ~ x, neg_binomial()),
    `Mean pmax(normal, -1)` = fit_plot_data(pmax(normal, -1) ~ x, censored_normal(-1)),
    `Mean share` = fit_plot_data(share ~ x, beta_response())
  )
  for (title in names(fits)) {
    drawn <- plot(fits[[title]], at = list(x = 1), times = 0:2)
    expect_equal(drawn$labels$y, title)
    expect_equal(drawn$data[limits], predict(fits[[title]], data.frame(time = 0:2, x = 1))[limits])
  }
  for (type in c("individuals", "residuals")) expect_draws(plot(fits[[2]], type))
})

test_that("categories are panels, with their observed shares", {
  drawn <- plot(graded, times = 0:5)
  expect_equal(levels(drawn$data$panel), paste("Probability that grade is", levels(data$grade)))
  expect_equal(drawn$data[limits], predict(graded, data.frame(time = 0:5))[limits])
  expected <- lapply(levels(data$grade), function(level) means_by_hand(graded, data, data$grade == level))
  expect_equal(layer_with(drawn, "mean")$mean, unlist(expected))
  expect_draws(drawn)
  both <- layer_with(plot(binary, by_category = TRUE), "mean")
  expect_equal(both$mean[1:12], 1 - both$mean[13:24])
})

test_that("trials weight the observed means, and visits without any are passed over", {
  fit <- fit_plot_data(cbind(hits, trials - hits) ~ 1, binomial())
  drawn <- plot(fit)
  means <- layer_with(drawn, "mean")
  expect_equal(means$mean, means_by_hand(fit, data, data$hits / pmax(data$trials, 1), data$trials))
  expect_equal(sum(means$weight), sum(data$trials > 0))
  expect_equal(drawn$labels$y, "Probability of hits per trial")
  for (type in c("individuals", "residuals")) expect_draws(plot(fit, type))
})

test_that("counts at one unit of exposure are events over exposure", {
  fit <- fit_plot_data(count ~ offset(log(exposure)), poisson())
  means <- layer_with(plot(fit, at = list(exposure = 1)), "mean")
  expect_equal(means$mean, means_by_hand(fit, data, data$count / data$exposure, data$exposure))
})

test_that("adjusted probabilities keep their odds ratio to the fit, and so their range", {
  drawn <- plot(binary, at = list(x = 6), times = 0:5)
  adjusted <- layer_with(drawn, "mean")$mean
  observed <- means_by_hand(binary, data, data$binary == "yes")
  expected <- means_by_hand(binary, data, fitted(binary, by_class = TRUE))
  expect_equal(adjusted, plogis(qlogis(observed) - qlogis(expected) + qlogis(drawn$data$estimate)))
  expect_equal(moved_mean(c(0, 1, 0), c(0.2, 0.2, 0), c(0.9, 0.9, 0), c(0, 1)), c(0, 1, 0))
})

test_that("a class at zero is drawn there, whether it was fixed or ran there", {
  data$count <- (data$count + 1) * data$rises
  for (order in list(c(-1, 1), 1)) {
    fit <- suppressWarnings(fit_plot_data(count ~ x, poisson(), data, order))
    drawn <- plot(fit)
    expect_lt(max(drawn$data[drawn$data$class == 1, limits], layer_with(drawn, "mean")$mean[1:6], na.rm = TRUE), 1e-4)
    expect_draws(drawn)
  }
})

test_that("a curve that the data do not determine between visits stays near them", {
  data$count <- ifelse(data$rises, (data$count + 1) * (data$time > 3), data$count + 5)
  drawn <- plot(suppressWarnings(fit_plot_data(count ~ 1, poisson(), data, order = 2)))
  expect_equal(drawn$data$time[drawn$data$class == 2], 0:5)
  expect_lt(max(drawn$data$estimate), 1.1 * max(layer_with(drawn, "mean")$mean))
})

test_that("a covariate follows a path that is given by time", {
  path <- data.frame(time = c(4, 1, 2), x = c(1, 0, 1))
  drawn <- plot(binary, at = path)$data
  expect_equal(range(drawn$time), c(1, 4))
  expected <- predict(binary, data.frame(time = c(1, 1.5, 4), x = c(0, 0.5, 1)))
  expect_equal(plot(binary, at = path, times = c(1, 1.5, 4))$data[limits], expected[limits])
  expect_error(plot(binary, at = path, times = 0:4), "within", class = "trajmix_error_argument")
  expect_error(plot(binary, at = rbind(path, path)), "once", class = "trajmix_error_argument")
  expect_error(plot(binary, at = list(time = 1:3, x = 0:1)), "each time", class = "trajmix_error_argument")
})

test_that("individuals' categories are boxes that do not overlap", {
  drawn <- plot(graded, "individuals", max_subjects = 200)
  expect_equal(as.character(drawn$data$category), paste("grade =", data$grade))
  expect_equal(anyDuplicated(drawn$data[c("class", "time", "bottom")]), 0)
  expect_draws(drawn)
  expect_error(plot(binary, "individuals", at = list(x = 1)), "`at`", class = "trajmix_error_argument")
})

test_that("mean residuals of a discrete outcome leave their band when the curve is wrong", {
  outside <- function(drawn) mean(abs(drawn$data$mean) > drawn$data$high)
  drawn <- plot(binary, "residuals")
  expect_equal(drawn$data$mean, means_by_hand(binary, data, residuals(binary, by_class = TRUE)))
  expect_lt(outside(drawn), 0.1)
  flat <- fit_plot_data(count ~ offset(log(exposure)), poisson(), order = 0)
  expect_gt(outside(plot(flat, "residuals")), 0.25)
})
