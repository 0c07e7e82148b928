cohort <- risk_data(300)
competing <- fit_risk(cohort)
profile <- data.frame(x = 0.5)

test_that("contrasts of hazards, risks and restricted means agree with plain integration", {
  times <- c(2, 5)
  by_cause <- function(of) function(hazards) unlist(lapply(1:2, function(cause) vapply(times, of, 0, hazards, cause)))
  hazard <- by_cause(function(time, hazards, cause) hazards[[cause]]$rate(time))
  risk <- by_cause(function(time, hazards, cause) dense_incidence(hazards, cause, 1, time))
  area <- function(hazards) {
    survival <- function(time) dense_survival(hazards, time) / dense_survival(hazards, 1)
    vapply(times, function(time) integrate_times(survival, 1, time), 0)
  }
  curves <- list(
    hazard_ratio = hazard, hazard_difference = hazard, risk_difference = risk, risk_ratio = risk, rmst = area
  )
  for (type in names(curves)) {
    is_ratio <- endsWith(type, "ratio")
    by_hand <- function(values) {
      own <- lapply(1:2, function(k) curves[[type]](dense_causes(values, k, profile)))
      if (is_ratio) own[[2]] / own[[1]] else own[[2]] - own[[1]]
    }
    found <- contrast_classes(competing, times, profile, type, from = if (!startsWith(type, "hazard")) 1)
    expect_delta_method(tidy(found), competing, by_hand, if (is_ratio) "log" else "identity")
  }
})

test_that("a Weibull's restricted mean from the origin, and its crossing, have their closed forms", {
  single <- fit_risk(cohort, Surv(exit, status == 1) ~ 1)
  shape <- unname(coef(single)[paste0("class", 1:2, ":baseline:shape")])
  scale <- unname(coef(single)[paste0("class", 1:2, ":baseline:scale")])
  means <- scale * gamma(1 + 1 / shape) * pgamma((6 / scale)^shape, 1 / shape)
  expect_equal(tidy(contrast_classes(single, 6, type = "rmst"))$estimate, diff(means), tolerance = 1e-6)
  crossing <- exp(diff(shape * log(scale) - log(shape)) / diff(shape))
  found <- contrast_classes(single, crossing * c(0.5, 3), type = "hazard_ratio")
  expect_equal(found$crossings$time, crossing, tolerance = 1e-6)
})

test_that("proportional hazards give the reported ratio, and a common hazard none", {
  proportional <- fit_risk(cohort, Surv(exit, status == 1) ~ x, baseline = "proportional", hazard = "piecewise")
  found <- contrast_classes(proportional, type = "hazard_ratio")
  name <- grep("^class2:hazard", names(coef(proportional)), value = TRUE)
  expect_equal(range(found$estimates$band.low), rep(exp(confint(proportional)[name, 1]), 2), tolerance = 1e-6)
  expect_error(contrast_classes(proportional, 50, type = "rmst"), "last knot", class = "trajmix_error_argument")
  common <- fit_risk(cohort, Surv(exit, status == 1) ~ x, baseline = "common")
  expect_true(all(tidy(contrast_classes(common, type = "hazard_ratio"))[c("estimate", "band.high")] == 1))

  estimand <- contrast_plan(proportional, c(1, 7), type = "risk_difference")$estimand
  cut <- transform(cohort[cohort$time < 4, ], status = status * (exit < 4), exit = pmin(exit, 4))
  short <- fit_risk(cut, Surv(exit, status == 1) ~ x, hazard = "piecewise", knots = 3)
  expect_equal(is.na(estimand_function(short, estimand)(short$parameters$table)), c(FALSE, TRUE))
})

test_that("a class without events has a difference but no ratio", {
  apart <- transform(cohort, y = y + 20 * truth, dead = status > 0 & truth == 2)
  for (hazard in c("weibull", "piecewise")) {
    fit <- suppressWarnings(fit_risk(apart, Surv(exit, dead) ~ 1, hazard = hazard))
    ratio <- contrast_classes(fit, c(1, 3), type = "hazard_ratio")
    expect_true(all(is.na(c(ratio$estimates$estimate, ratio$estimates$conf.low, ratio$tests$p.value))))
    expect_output(print(ratio), "needs events in both")
    expect_draws(plot(ratio))
    expect_lt(contrast_classes(fit, c(1, 3), type = "risk_difference")$tests$p.value, 1e-4)
  }
})

test_that("every type prints and draws on its default times, also with delayed entry", {
  delayed <- fit_risk(risk_data(300, delayed = TRUE), Surv(entry, exit, status == 1) ~ x)
  for (type in names(event_contrasts)) {
    found <- contrast_classes(delayed, type = type)
    expect_false(anyNA(found$estimates))
    expect_output(print(found), if (startsWith(type, "hazard")) "Hazard" else "Try a later")
  }
  expect_draws(plot(found))
  expect_draws(plot(contrast_classes(competing, type = "risk_ratio")))
  expect_error(contrast_classes(competing, 0:2, type = "hazard_ratio"), "after 0", class = "trajmix_error_argument")
  expect_error(contrast_classes(competing, 1, type = "rmst", from = 2), "before `from`")
  expect_error(contrast_classes(competing, 2, type = "hazard_ratio", from = 1), "does not depend")
})
