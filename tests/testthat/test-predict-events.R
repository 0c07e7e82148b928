# Event curves of classes and populations.

late <- risk_data(300, delayed = TRUE)
fit <- fit_risk(late, Surv(entry, exit, status) ~ mixture(x), classmb = ~x)
row <- data.frame(id = 1, x = 0.7)

test_that("class curves and their intervals are those of plain R", {
  curves <- list(
    hazard = function(hazards, cause) hazards[[cause]]$rate(4),
    cumulative_hazard = function(hazards, cause) diff(hazards[[cause]]$cumulative(c(1, 4))),
    incidence = function(hazards, cause) dense_incidence(hazards, cause, 1, 4),
    survival = function(hazards, cause) if (cause == 1) dense_survival(hazards, 4) / dense_survival(hazards, 1)
  )
  for (type in names(curves)) {
    expect_delta_method(predict(fit, row, type, times = 4, from = 1), fit, function(values) {
      unlist(lapply(1:2, function(k) lapply(1:2, curves[[type]], hazards = dense_causes(values, k, row))))
    }, if (grepl("hazard", type)) "log" else "logit")
  }
})

test_that("population curves start from the shares at the origin and mix over the event-free", {
  mixed <- function(values, cause = NULL) {
    prior <- dense_prior(values, rbind(row, 2), ~x, 2)[1, ]
    hazards <- lapply(1:2, dense_causes, values = values, row = row)
    function(t) {
      Reduce(`+`, Map(function(share, own) {
        share * dense_survival(own, t) * if (is.null(cause)) 1 else own[[cause]]$rate(t)
      }, prior, hazards))
    }
  }
  curves <- list(
    hazard = function(density, survival) density(4) / survival(4),
    cumulative_hazard = function(density, survival) integrate_times(function(t) density(t) / survival(t), 2, 4),
    incidence = function(density, survival) integrate_times(density, 2, 4) / survival(2)
  )
  population <- function(type) predict(fit, row, type, times = 4, from = 2, population = TRUE)
  for (type in names(curves)) {
    expect_delta_method(population(type), fit, function(values) {
      vapply(1:2, function(cause) curves[[type]](mixed(values, cause), mixed(values)), 0)
    }, if (type == "incidence") "logit" else "log")
  }
  expect_delta_method(population("survival"), fit, function(values) mixed(values)(4) / mixed(values)(2))
})

test_that("incidences are accurate and sum with survival to 1, for steep and infinite hazards too", {
  values <- coef(fit)
  values[grep("shape", names(values))] <- c(0.15, 0.6, 6, 0.3)
  steep <- update(fit, start = values, control = seeded(max_iterations = 0))
  rows <- data.frame(id = 1:3, x = c(-6, 0, 12))
  times <- c(9, 1e-4, 0.5)
  found <- predict(steep, rows, "incidence", times = times, from = 0)
  wanted <- mapply(function(i, k, cause, time) {
    dense_incidence(dense_causes(values, k, rows[i, ]), cause, 0, time, 10^c(-60, -30, -10, -3, -1, 0))
  }, found$id, found$class, as.integer(found$cause), found$time)
  expect_lt(max(abs(found$estimate - wanted)), 1e-6)
  total <- found$estimate[found$cause == "cause 1"] + found$estimate[found$cause == "cause 2"]
  expect_equal(total + predict(steep, rows, "survival", times = times, from = 0)$estimate, rep(1, 18))
})

test_that("piecewise and spline hazards are integrated across their knots, and end at the last", {
  knots <- c(0, 2, 5, 9)
  for (hazard in c("piecewise", "splines")) {
    basis <- evaluate_cohort(survival = Surv(exit, status) ~ x, hazard = hazard, knots = knots)
    found <- predict(basis, row, "incidence", times = c(3, 9, 9.5), from = 1)
    wanted <- mapply(function(k, cause, time) {
      hazards <- dense_causes(coef(basis), k, row, hazard = hazard, knots = knots)
      if (time > 9) NA else dense_incidence(hazards, cause, 1, time, knots)
    }, found$class, as.integer(found$cause), found$time)
    expect_equal(found$estimate, wanted, tolerance = 1e-6)
  }
  basis <- fit_risk(late, Surv(entry, exit, status > 0) ~ 1, hazard = "piecewise", knots = 3)
  expect_error(predict(basis, type = "survival", from = 0), "first knot", class = "trajmix_error_argument")
})

test_that("a hazard that has run to zero has no interval, and leaves the others theirs", {
  data <- transform(risk_data(), y = y + 20 * truth, status = status * (status == 1 | truth == 1))
  for (hazard in c("weibull", "piecewise")) {
    expect_warning(empty <- fit_risk(data, hazard = hazard), class = "trajmix_warning_no_events")
    found <- predict(empty, type = "incidence", times = 3)
    expect_identical(is.na(found$conf.high), c(FALSE, FALSE, FALSE, TRUE))
  }
})

test_that("the result states its profile and start, and keeps the rows of `newdata`", {
  found <- predict(fit, type = "survival")
  expect_named(found, c("x", "from", "time", "class", "estimate", "conf.low", "conf.high"))
  expect_equal(unique(found$x), round(mean(one_row_each(late)$x), 2))
  expect_equal(unique(found$from), min(late$entry))
  expect_equal(predict(strip_data(fit), found[1, "x", drop = FALSE], "survival"), found)
  expect_error(predict(strip_data(fit), type = "survival"), class = "trajmix_error_stripped")
  gaps <- predict(fit, data.frame(x = c(NA, 1), time = 0), "hazard", times = 2:3, population = TRUE)
  expect_identical(is.na(gaps$estimate), rep(c(TRUE, TRUE, FALSE, FALSE), 2))
  expect_true("time_data" %in% names(gaps))
})

test_that("other types go to the general method, and arguments that do not apply are refused", {
  expect_identical(predict(fit, row, "prior", 0.8), predict.trajmix_fit(fit, row, "prior", 0.8))
  expect_error(predict(fit, times = 1), "`times`", class = "trajmix_error_argument")
  expect_error(predict(fit, type = "risk"), "incidence", class = "trajmix_error_argument")
  expect_error(predict(fit, type = "survival", times = 1, from = 2), "before `from`", class = "trajmix_error_argument")
  expect_error(predict(fit, type = "survival", outcome = 1), "Unknown", class = "trajmix_error_argument")
})
