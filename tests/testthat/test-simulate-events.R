# Draws of event times.

late <- risk_data(200, delayed = TRUE)
subjects <- one_row_each(late)
fit <- fit_risk(late, Surv(entry, exit, status) ~ x)

# Drawn events must number what the hazards of the drawn classes give, in each class and stretch of time.
# `passed(k, cause, times)` is each subject's cumulative hazard.
expect_hazards <- function(drawn, passed, ends) {
  cases <- expand.grid(k = 1:2, cause = 1:2, end = ends)
  z <- mapply(function(k, cause, end) {
    exit <- pmax(pmin(drawn$exit, end), drawn$entry)
    expected <- sum((passed(k, cause, exit) - passed(k, cause, drawn$entry))[drawn$class == k])
    (sum(drawn$class == k & drawn$status == cause & drawn$exit <= end) - expected) / sqrt(expected)
  }, cases$k, cases$cause, cases$end)
  expect_lt(max(abs(z)), 3.5)
}

test_that("times and causes follow the fitted hazards after entry, in classes drawn among entrants", {
  knots <- c(0, 3, 12)
  for (hazard in c("weibull", "piecewise", "splines")) {
    fit <- evaluate_cohort(late, Surv(entry, exit, status) ~ x, hazard = hazard, knots = if (hazard != "weibull") knots)
    drawn <- simulate(fit, 50, seed = 1, type = "event", censoring = Inf)
    rows <- subjects[match(drawn$id, subjects$id), ]
    expect_hazards(drawn, function(k, cause, times) {
      dense_causes(coef(fit), k, rows, hazard = hazard, knots = knots)[[cause]]$cumulative(times)
    }, c(2, 4, 12))
    expect_true(all(drawn$exit > rows$entry))
    expect_identical(unique(drawn$exit[drawn$status == 0]), if (hazard == "weibull") numeric() else 12)
    expect_lt(abs(mean(drawn$class == 1) - class_shares(fit)[1]), 0.015)
  }
})

test_that("time-dependent covariates follow their spells, and keep their last values", {
  data <- risk_data()
  fit <- fit_spells(data)
  drawn <- simulate(fit, 50, seed = 1, type = "event", censoring = 8)
  rows <- data[match(drawn$id, data$id), ]
  expect_hazards(drawn, function(k, cause, times) {
    passed <- function(rows) dense_causes(coef(fit), k, rows)[[cause]]$cumulative
    later <- passed(transform(rows, x = x + (exit > 2)))
    passed(rows)(pmin(times, 2)) + later(pmax(times, 2)) - later(2)
  }, c(2, 8))
  expect_identical(unique(drawn$exit[drawn$status == 0]), 8)
})

test_that("one seed gives the marker's classes, and leaves R's random numbers alone", {
  withr::local_seed(1)
  before <- .Random.seed
  drawn <- simulate(fit, 2, seed = 5, type = "event")
  expect_identical(.Random.seed, before)
  expect_named(drawn, c("id", "sim", "class", "entry", "exit", "status", "cause"))
  classes <- attr(simulate(fit, 2, seed = 5), "classes")[!duplicated(late$id), ]
  expect_identical(drawn$class, unlist(classes, use.names = FALSE))
  expect_identical(drawn, simulate(fit, 2, seed = 5, type = "event"))
  expect_error(simulate(fit, type = "event", censoring = 1), "last entry", class = "trajmix_error_argument")
})

test_that("the censored keep their time, and the others draw a later one from the Kaplan-Meier curve", {
  drawn <- simulate(fit, 200, seed = 1, type = "event")
  free <- simulate(fit, 200, seed = 1, type = "event", censoring = Inf)
  rows <- subjects[match(drawn$id, subjects$id), ]
  expect_equal(drawn$exit[rows$status == 0], pmin(free$exit, rows$exit)[rows$status == 0])
  curve <- survival::survfit(survival::Surv(exit - entry, status == 0) ~ 1, subjects)
  uncensored <- stepfun(curve$time, c(1, curve$surv))
  chance <- 1 - pmin(uncensored(free$exit - rows$entry) / uncensored(rows$exit - rows$entry), 1)
  for (part in split(which(rows$status > 0), chance[rows$status > 0] > 0.3)) {
    spread <- sqrt(sum(chance[part] * (1 - chance[part])))
    expect_lt(abs(sum(drawn$status[part] == 0) - sum(chance[part])), 3.5 * spread)
  }
  expect_true(all(simulate(fit_risk(survival = Surv(event) ~ 1), 5, seed = 1, type = "event")$status == 1))
})
