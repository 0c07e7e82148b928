# What fit_lta() does with each kind of wave, time and covariate.

binary <- paste0("y", 1:4)
waves <- chain_data(n = 120, waves = 4, effect = 0.7)

fit_waves <- function(data = waves, ...) {
  fit_chain(data, ..., ng = 2, control = seeded(starts = 4))
}

emptied <- function(rows, data = waves, columns = c(binary, "x")) {
  data[rows, columns] <- NA
  data
}

expect_same_chain <- function(fit, reference) {
  expect_equal(loglik(fit), loglik(reference), tolerance = 1e-9)
  expect_equal(unname(coef(fit)), unname(coef(reference)), tolerance = 1e-4)
}

test_that("an absent wave equals a row of NA, and is not skipped", {
  gone <- seq(2, nrow(waves), by = 7)
  variants <- list(
    list(transition = ~x), list(stationary = TRUE), list(continuous = TRUE, transition = ~ x + time),
    list(continuous = TRUE, transition = ~x, covariates_at = "destination"), list(dropout = dropout_model())
  )
  for (variant in variants) {
    fit <- function(data) do.call(fit_waves, c(list(data), variant))
    expect_same_chain(fit(waves[-gone, ]), fit(emptied(gone)))
  }
  joined <- altered(time = stats::ave(time, id, FUN = seq_along), data = waves[-gone, ])
  absent <- fit_waves(waves[-gone, ], stationary = TRUE)
  expect_gt(abs(loglik(fit_waves(joined, stationary = TRUE)) - loglik(absent)), 0.1)
})

test_that("a wave that nobody attended is two steps, or one longer interval", {
  for (data in list(emptied(waves$time == 2), waves[waves$time != 2, ])) {
    fit <- fit_waves(data, stationary = TRUE)
    plain <- plain_chain(coef(fit), fit$recipe$arguments, emptied(waves$time == 2, columns = binary))
    expect_equal(loglik(fit), sum(plain$loglik))
    expect_true("to2:from 1, time 1 to 3" %in% names(coef(fit_waves(data))))
  }
  last <- fit_waves(emptied(waves$time == 4), stationary = TRUE, transition = ~ factor(time))
  expect_equal(loglik(last), loglik(fit_waves(waves[waves$time < 4, ])))
  expect_identical(nrow(simulate(last, seed = 1)), nrow(waves))
})

test_that("a table of counts needs no more rows than it has patterns", {
  table <- data.frame(id = rep(1:4, each = 2), time = 1:2, y = c(0, 0, 0, 1, 1, 0, 1, 1), n = rep(1:4 * 10, each = 2))
  expect_equal(coef(fit_lta("y", table, "id", "time", freq = "n", control = seeded()))[[1]], 0.65, tolerance = 1e-6)
})

test_that("a repeated wave is refused", {
  for (continuous in c(FALSE, TRUE)) {
    expect_refused(fit_waves(waves[c(1:480, 10), ], continuous = continuous), "repeated_wave", "subject 3\\.")
  }
  nearly <- rbind(waves, transform(waves[10, ], time = time + 1e-12))
  expect_refused(fit_waves(nearly), "repeated_wave", "subject 3\\.")
})

test_that("unequal gaps are never taken for equal steps", {
  uneven <- altered(time = c(0, 2, 5, 7)[time], data = waves)
  expect_refused(fit_waves(uneven, stationary = TRUE), "irregular_times", "gaps in `time` are 2, 3")
  expect_same_chain(fit_waves(uneven), fit_waves())
  months <- fit_waves(altered(time = c(0, 3, 6, 12)[time], data = waves), stationary = TRUE)
  expect_identical(months$model$blocks$transition$waves, c(0, 3, 6, 9, 12))
  expect_match(printed(summary(months)), "every step of 3")
  jittered <- altered(time = time + x / 100, data = waves)
  for (stationary in c(FALSE, TRUE)) {
    expect_refused(fit_waves(jittered, stationary = stationary), "irregular_times", "continuous = TRUE")
  }
  expect_refused(fit_waves(waves[waves$time == 1, ]), "time", "fit_lca")
})

test_that("large and fractional times, and dates in continuous time, change nothing", {
  reference <- fit_waves(stationary = TRUE, transition = ~x)
  times <- list(1.7e9 + 60 * waves$time, waves$time * 0.1 + 2000)
  for (time in times) {
    expect_same_chain(update(reference, data = replace(waves, "time", list(time))), reference)
  }
  dated <- altered(time = as.Date("2020-01-06") + round(100 * time + 10 * x), data = waves)
  days <- altered(time = as.numeric(time), data = dated)
  expect_same_chain(fit_waves(dated, continuous = TRUE), fit_waves(days, continuous = TRUE))
})

test_that("a subject's covariate may be typed once, even in a row that is no wave", {
  reference <- fit_waves(classmb = ~v, transition = ~v, group = "g")
  once <- emptied(waves$time > 1, columns = c("v", "g"))
  expect_same_chain(update(reference, data = once), reference)
  enrolment <- emptied(TRUE, transform(waves[waves$time == 1, ], time = 0.5))
  enrolled <- rbind(emptied(TRUE, columns = "v"), enrolment)
  for (continuous in c(FALSE, TRUE)) {
    fit <- function(data) fit_waves(data, transition = ~v, continuous = continuous)
    expect_same_chain(fit(enrolled), fit(waves))
  }
})

test_that("a covariate that is missing at a wave is carried and counted", {
  gaps <- emptied(c(1, 6, 7, 12), columns = "x")
  filled <- altered(x = x[replace(seq_along(x), c(1, 6, 7), c(2, 5, 5))], data = waves)
  fit <- fit_waves(gaps, transition = ~x)
  expect_same_chain(fit, fit_waves(filled, transition = ~x))
  expect_match(printed(summary(fit)), "3 missing covariate values carried")
  never <- fit_waves(emptied(1:4, columns = "x"), transition = ~x)
  expect_identical(nobs(never), 119L)
  expect_match(printed(never), "no value of `x`")
  later <- emptied(waves$time == 1, columns = "x")
  expect_refused(fit_waves(later, transition = ~x), "column", "covariates_at")
  expect_refused(fit_waves(transition = ~ offset(x)), "formula", "offset")
})

test_that("jobs past the limits are refused at once", {
  long <- data.frame(id = rep(1:5, each = 3000), time = 1:3000, y1 = 0:1)
  expect_refused(fit_waves(long, items = "y1"), "limit", "5,998 parameters")
  expect_refused(fit_waves(long, items = "y1", stationary = TRUE, random_intercept = TRUE, nodes = 321), "limit", "GB")
  wide <- rbind(long, data.frame(id = 6:20000, time = 1, y1 = 0))
  expect_refused(fit_waves(wide, items = "y1", stationary = TRUE), "limit", "20,000 subjects by 3,000 waves")
})
