test_that("the errors of event curves count a spline weight at zero as estimated", {
  subjects <- withr::with_seed(3, data.frame(id = 1:100, event = rexp(100, 0.1)))
  subjects <- transform(subjects, exit = pmin(event, 5), dead = event < 5)
  data <- withr::with_seed(1, transform(merge(subjects, data.frame(time = 0:1)), y = rnorm(200)))
  knots <- c(0, 1.5, 3, 5)
  fit <- fit_joint(
    y ~ 1, data, "id", "time",
    random = ~ -1, survival = Surv(exit, dead) ~ 1, hazard = "splines", knots = knots, control = seeded()
  )
  weights <- coef(fit)[startsWith(names(coef(fit)), "baseline:")]
  expect_true(any(weights == 0))
  basis <- function(times) splines::splineDesign(c(0, 0, 0, knots, 5, 5, 5), times, 4)
  at_events <- basis(subjects$exit[subjects$dead])
  ratios <- at_events / drop(at_events %*% weights)
  exposure <- rowSums(vapply(subjects$exit, function(exit) exit * colMeans(basis(exit * ppoints(400))), weights))
  covariance <- solve(crossprod(ratios) + diag((colSums(ratios) - exposure)^2))
  times <- c(0.5, 2, 3.5, 4.5)
  found <- predict(fit, type = "hazard", times = times)
  expect_equal(found$estimate, drop(basis(times) %*% weights), tolerance = 1e-4)
  errors <- found$estimate * log(found$conf.high / found$estimate) / qnorm(0.975)
  expect_equal(errors, sqrt(rowSums(basis(times) %*% covariance * basis(times))), tolerance = 0.01)
})

test_that("the interval of a hazard near zero stays of the size of its error", {
  limits <- event_limits(c(0.001, 1), c(0.03, 0.03), "hazard", 0.95)
  expect_lt(limits$conf.high[1], 0.2)
  expect_equal(limits$conf.high[2], exp(qnorm(0.975) * 0.03))
})
