# Drawn data must come from the fitted model, with follow-up like that of the fitted data.

draw_sets <- function(fit, count) {
  plan <- draw_plan(fit)
  successes(run_replicates(count, function(i, control) draw_data(plan, fit, control), seeded()))
}

# The mean score at the fit's own parameters, in standard errors: near zero only if the draws are right.
expect_drawn_from <- function(fit, sets) {
  model <- draw_plan(fit)$model
  scores <- vapply(sets, function(data) {
    with_engine(engine_spec(model, drawn_frame(model, data)), seeded(), function(engine) {
      drop(crossprod(fit$parameters$root, engine_evaluate(engine$pointer, fit$parameters, 1)$gradient))
    })
  }, numeric(ncol(fit$parameters$root)))
  expect_lt(max(abs(rowMeans(scores))) * sqrt(length(sets)), 4)
}

leaving_data <- function() {
  data <- transform(growth_data(n = 300, visits = 6), age = 50 + 5 * x + time)
  withr::local_seed(1)
  leaves <- runif(nrow(data)) < plogis(-3 + 0.1 * (data$y - 15) + (data$truth == 2))
  data[ave(leaves, data$id, FUN = function(x) cumsum(x) - x) == 0, ]
}

test_that("an outcome that is called dropout is drawn like any other", {
  data <- transform(growth_data(n = 60), dropout = y)
  sets <- lapply(list(y ~ time, dropout ~ time), function(fixed) draw_sets(fit_growth(data, fixed), 1)[[1]])
  expect_equal(sets[[2]]$visits$.y1, sets[[1]]$visits$.y1)
  expect_length(sets[[2]]$visits$.y1, nrow(data))
})

test_that("outcomes of every kind are drawn from the model", {
  data <- transform(growth_data(n = 200), high = y > 15, some = pmin(pmax(round(y / 5), 0), 6), third = cut(y, 3))
  fits <- list(
    fit_growth(data, log(y + 20) ~ time + dose, classmb = ~x),
    fit_gbtm(cbind(some, 6 - some) ~ 1, data, "id", "time", 2, order = 1, family = binomial(), control = seeded()),
    fit_lta(c("high", "y"), data, "id", "time", 2, family = list(y = gaussian()), stationary = TRUE, control = seeded())
  )
  for (fit in fits) expect_drawn_from(fit, draw_sets(fit, 10))
})

test_that("counted patterns are drawn subject by subject", {
  data <- cbind(expand.grid(a = 0:1, b = 0:1, c = 0:1), n = c(40, 9, 8, 0, 7, 11, 12, 35))
  fit <- fit_lca(c("a", "b", "c"), data, 2, freq = "n", control = seeded())
  sets <- draw_sets(fit, 20)
  expect_identical(nrow(sets[[1]]$visits), 122L)
  expect_drawn_from(fit, sets)
})

test_that("dropout is drawn again, over the whole schedule", {
  data <- leaving_data()
  fit <- fit_growth(data, y ~ time + age, mixture = ~time, dropout = dropout_model(1, by_class = FALSE))
  sets <- draw_sets(fit, 20)
  expect_drawn_from(fit, sets)
  expect_equal(mean(vapply(sets, function(set) nrow(set$visits), 0)), nrow(data), tolerance = 0.03)
  visits <- sets[[1]]$visits
  expect_true(any(table(visits$id) > table(data$id)))
  expect_equal(visits$age - visits$time, data$age[data$time == 0][visits$id])
})

test_that("an early end that is no dropout is none in drawn data either", {
  data <- transform(leaving_data(), late = id %% 2 == 0)
  data <- data[!data$late | data$time < 3, ]
  fit <- fit_growth(data, y ~ time, dropout = dropout_model(by_class = FALSE, admin_censored = "late"))
  expect_drawn_from(fit, draw_sets(fit, 10))
})

# Two classes with constant hazards, who enter at ages from 0 to 3 and are censored 2 to 6 years later.
entrant_data <- function() {
  data <- growth_data(n = 500, visits = 7)
  withr::local_seed(2)
  entry <- runif(500, 0, 3)[data$id]
  event <- rexp(500)[data$id] / c(0.08, 0.3)[data$truth]
  data$exit <- pmin(event, entry + runif(500, 2, 6)[data$id])
  data <- transform(data, entry = entry, now = entry + time, status = (exit == event) * (1 + id %% 2))
  data[data$now < data$exit, ]
}

test_that("events, censoring and visits are drawn again", {
  data <- entrant_data()
  joint <- function(...) fit_joint(y ~ time + x, data, "id", "time", 2, random = ~time, ..., control = seeded())
  fits <- list(
    joint(survival = Surv(entry, exit, status) ~ x, clock = "now", baseline = "proportional"),
    joint(survival = Surv(entry, exit, status > 0) ~ 1, clock = "now", hazard = "piecewise", knots = 3)
  )
  for (fit in fits) {
    sets <- draw_sets(fit, 15)
    expect_drawn_from(fit, sets)
    expect_equal(mean(vapply(sets, function(set) nrow(set$visits), 0)), nrow(data), tolerance = 0.04)
    events <- vapply(sets, function(set) sum(set$spells$.status > 0), 0)
    expect_equal(mean(events), sum(fit$classes$events), tolerance = 0.06)
    visits <- sets[[1]]$visits
    expect_true(all(visits$now <= sets[[1]]$spells$.exit[visits$id]))
    expect_equal(visits$now - visits$time, sets[[1]]$spells$.entry[visits$id])
  }
  expect_error(test_classes(joint(survival = Surv(entry, exit, status) ~ 1)), class = "trajmix_error_clock")
})

test_that("interval-censored events stay so", {
  data <- transform(pbc, left = floor(futime / 365.25) + 0.01)
  data$right <- ifelse(data$status == 2, data$left + 1, NA)
  fit <- fit_joint(log(bili) ~ year, data, "id", "year", 2,
    survival = Surv(left, right, type = "interval2") ~ 1, clock = "year", control = seeded()
  )
  sets <- draw_sets(fit, 15)
  expect_drawn_from(fit, sets)
  expect_gt(sum(sets[[1]]$spells$.right > sets[[1]]$spells$.exit, na.rm = TRUE), 50)
})
