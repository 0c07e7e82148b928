fit_one <- function(data, fixed) {
  fit_growth(data, fixed, ng = 1, random = ~1)
}

default_profile <- function(fit, times) {
  profile_data(fit, covariate_profile(fit, plotted_visits(fit), NULL), times)
}

test_that("held covariates are at the mean or commonest value over subjects", {
  data <- growth_data(irregular = TRUE)
  data$code <- match(data$group, c("a", "b", "c"))
  subjects <- data[!duplicated(data$id), ]
  commonest <- names(which.max(table(subjects$group)))
  profile <- default_profile(fit_one(data, y ~ time + x + group + dose), 0:1)
  expect_equal(profile$x, rep(round(mean(subjects$x), 2), 2))
  expect_equal(profile$group, rep(commonest, 2))
  expect_equal(profile$dose[1], profile$dose[2])
  coded <- default_profile(fit_one(data, y ~ time + factor(code)), 0)
  expect_equal(coded$code, match(commonest, c("a", "b", "c")))
})

test_that("columns computed from time give the curve of the same terms in the formula", {
  for (irregular in c(FALSE, TRUE)) {
    data <- growth_data(irregular = irregular)
    data <- transform(data, t2 = time^2, logt = log(time + 1), late = ifelse(time > 2, "yes", "no"))
    expect_equal(
      plot(fit_one(data, y ~ time + t2), times = c(0.5, 2.2, 9))$data,
      plot(fit_one(data, y ~ time + I(time^2)), times = c(0.5, 2.2, 9))$data,
      tolerance = 1e-5
    )
    columns <- fit_one(data, y ~ logt + late)
    terms <- fit_one(data, y ~ log(time + 1) + I(time > 2))
    expect_equal(plot(columns)$data, plot(terms)$data, tolerance = 1e-5)
    expect_error(plot(columns, times = c(1, 9)), "observed times", class = "trajmix_error_argument")
  }
})

test_that("current age advances with time, whoever drops out", {
  data <- transform(growth_data(), age = 60 + 8 * x + time)
  at_entry <- mean(data$age[data$time == 0])
  aged <- fit_one(data[data$x < 0 | data$time < 2, ], y ~ age)
  expect_equal(default_profile(aged, c(0, 4))$age, at_entry + c(0, 4))
})

test_that("a wave follows the time at which it usually falls", {
  data <- transform(growth_data(), wave = time, time = time + 0.3 * x)
  expect_equal(default_profile(fit_one(data, y ~ factor(wave)), 0:4)$wave, 0:4)
})

test_that("a rare event is not taken for a function of time", {
  data <- growth_data(irregular = TRUE)
  data$event <- as.numeric(seq_len(nrow(data)) %in% c(7, 100))
  expect_length(unique(default_profile(fit_one(data, y ~ time + event), data$time)$event), 1)
})

test_that("factor(time) is drawn at its levels, with or without the data", {
  fit <- fit_one(transform(growth_data(), time = time / 3), y ~ factor(time))
  expect_equal(plot(fit)$data$time, 0:4 / 3)
  expect_equal(plot(strip_data(fit))$data, plot(fit)$data)
})

test_that("a model without time has flat curves", {
  expect_equal(diff(range(plot(fit_one(growth_data(), y ~ 1))$data$estimate)), 0)
})

test_that("a stripped fit needs every covariate, and takes functions of time", {
  fit <- fit_one(transform(growth_data(), t2 = time^2), y ~ time + t2 + group)
  stripped <- strip_data(fit)
  expect_error(plot(stripped, at = list(group = "b")), "`t2`", class = "trajmix_error_stripped")
  expect_equal(
    plot(stripped, at = list(group = "b", t2 = function(time) time^2))$data,
    plot(fit, at = list(group = "b"))$data
  )
  expect_error(plot(fit, at = list(group = "z")), class = "trajmix_error_new_level")
  expect_error(plot(fit, at = list(group = c("a", "b"))), class = "trajmix_error_argument")
  expect_error(plot(fit, at = list(t2 = "4")), class = "trajmix_error_not_numeric")
})
