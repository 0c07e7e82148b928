data <- step_data()
fit <- step_fit(data, subject = "id")
by_class <- function(beta) matrix(beta, nrow(data), 2, byrow = TRUE)
shares <- function(logit) two_shares(rep_len(logit, nrow(data)))

test_that("a continuous outcome has BCH weights by default, and standardised means", {
  density <- function(beta) dnorm(data$z, by_class(beta[1:2]) + beta[3] * data$x)
  plain <- plain_steps(fit, data, "bch", density, c(0, 0, 0))
  result <- distal_outcome(fit, z ~ x, data)
  expect_equal(result$method, "bch")
  expect_plain(tidy(result), plain, cbind(diag(2), mean(data$x)))
  expect_plain(tidy(result, "contrasts"), plain, rbind(c(-1, 1, 0)))
  expect_plain(tidy(result, "effects"), plain, rbind(c(0, 0, 1)))
  expect_equal(result$tests$p.value, result$contrasts$p.value)
  tiny <- distal_outcome(fit, I(z / 1e8) ~ I(1e6 * x), data[400:1, ])
  expect_equal(tiny$tests, result$tests, tolerance = 1e-4)
})

test_that("the likelihood methods let membership depend on the covariates, and each class have its spread", {
  density <- function(beta) {
    means <- by_class(beta[1:2]) + by_class(beta[3:4]) * data$x
    shares(beta[7] + beta[8] * data$x) * dnorm(data$z, means, exp(by_class(beta[5:6])))
  }
  start <- c(0, 1, 0.5, 0.5, 0, 0, -0.5, 1)
  for (method in c("two_step", "ml")) {
    result <- distal_outcome(fit, z ~ mixture(x), data, method = method)
    expect_plain(result$effects, plain_steps(fit, data, method, density, start), diag(8)[3:4, ])
  }
})

test_that("binary and count outcomes give ratios under every method", {
  densities <- list(
    yes = function(beta) dbinom(data$yes, 1, plogis(by_class(beta[1:2]))) * shares(beta[3]),
    count = function(beta) dpois(data$count, exp(by_class(beta[1:2]))) * shares(beta[3])
  )
  for (name in names(densities)) {
    for (method in names(step_methods)) {
      result <- distal_outcome(fit, reformulate("1", name), data, if (name == "count") poisson(), method)
      plain <- plain_steps(fit, data, method, densities[[name]], c(0, 0.5, 0))
      expect_plain(result$contrasts[2, ], plain, rbind(c(-1, 1, 0)), log)
    }
  }
  expect_equal(result$contrasts$measure, c("difference", "rate ratio"))
  expect_equal(distal_outcome(fit, yes ~ 1, data)$method, "two_step")
})

test_that("a nominal outcome gives each category's probability", {
  result <- distal_outcome(fit, kind ~ 1, data, method = "bch")
  for (kind in c("a", "b", "c")) {
    own <- distal_outcome(fit, z ~ 1, replace(data, "z", as.numeric(data$kind == kind)), gaussian())
    expect_equal(result$means[result$means$category == kind, 3:4], own$means[2:3], tolerance = 1e-3, ignore_attr = TRUE)
  }
  expect_equal(result$tests$df, 2)
  expect_equal(nrow(ggplot2::layer_data(plot(result))), 6)
})

test_that("a repeated outcome has errors clustered by subject", {
  twice <- rbind(data, transform(data, z = z + sin(id)))
  result <- distal_outcome(fit, z ~ 1, twice, repeated = TRUE)
  density <- function(beta) dnorm(data$z + sin(data$id) / 2, by_class(beta))
  expect_plain(tidy(result), plain_steps(fit, data, "bch", density, c(0, 0)))
  copied <- distal_outcome(fit, yes ~ 1, twice, repeated = TRUE)
  expect_equal(tidy(copied), tidy(distal_outcome(fit, yes ~ 1, data)), tolerance = 1e-4)
  expect_error(distal_outcome(fit, z ~ 1, twice), "repeated = TRUE", class = "trajmix_error_varies_within_subject")
  twice$z[405] <- NA
  lost <- left_out(distal_outcome(fit, z ~ 1, twice, repeated = TRUE))
  expect_equal(as.list(lost[1:3]), list(id = data$id[5], unit = "measurement", row = 405))
  twice$id[3] <- NA
  expect_error(distal_outcome(fit, z ~ 1, twice, repeated = TRUE), class = "trajmix_error_id")
})

test_that("a survival outcome starts at the landmark, among those at risk", {
  is_at_risk <- data$exit > 1
  since <- ifelse(is_at_risk, data$exit - 1, 1)
  density <- function(beta) {
    level <- exp(by_class(beta[1:2]) + beta[3] * data$x)
    rate <- level * exp(beta[4]) * since^(exp(beta[4]) - 1)
    (rate^data$dead * exp(-level * since^exp(beta[4])) * shares(beta[5] + beta[6] * data$x))^is_at_risk
  }
  for (method in c("two_step", "bch")) {
    result <- distal_outcome(fit, Surv(exit, dead) ~ x, data, NULL, method, landmark = 1, hazard = "weibull", times = 5)
    plain <- plain_steps(fit, data, method, density, c(-2.3, -1.3, 0.3, 0, -0.5, 1))
    expect_plain(result$contrasts[2, ], plain, rbind(c(-1, 1, 0, 0, 0, 0)), log)
  }
  beta <- plain$estimate
  risks <- colMeans(1 - exp(-exp(by_class(beta[1:2]) + beta[3] * data$x) * 5^exp(beta[4]))[is_at_risk, ])
  expect_equal(result$means$estimate, risks, tolerance = 1e-4)
  expect_setequal(left_out(result)$id, data$id[!is_at_risk])
  by_column <- distal_outcome(fit, Surv(exit + w, dead) ~ x, transform(data, start = 1 + w),
    method = "bch", landmark = "start", hazard = "weibull", times = 5
  )
  expect_equal(by_column$means, result$means, tolerance = 1e-5)
})

test_that("competing causes give cumulative incidences that add up to the risk of either", {
  data$cause <- data$dead * (1 + data$yes)
  risks <- function(formula) {
    distal_outcome(fit, formula, data, method = "modal", baseline = "class", knots = c(0, 4, 12), times = 6)$means
  }
  by_cause <- risks(Surv(exit, cause) ~ 1)
  expect_equal(c(rowsum(by_cause$estimate, by_cause$class)), risks(Surv(exit, dead) ~ 1)$estimate, tolerance = 1e-4)
})

growth <- step_growth()
trajectories <- fit_lcmm(y ~ time, growth, "id", "time", 2, control = trajmix_control(starts = 4, seed = 1))

test_that("immortal time is refused", {
  survival <- function(...) distal_outcome(trajectories, Surv(exit, dead) ~ 1, growth, ...)
  expect_error(survival(), "needs a `landmark`", class = "trajmix_error_landmark")
  expect_error(survival(landmark = 2), "up to time 3", class = "trajmix_error_landmark")
  expect_equal(survival(landmark = 3)$subjects, sum(growth$exit > 3) / 4)
  expect_output(print(survival(landmark = 4)), "the measurements end at 3,")
  expect_equal(survival(landmark = 0, same_clock = FALSE)$subjects, 300)
  expect_error(survival(landmark = 3, times = 10), class = "trajmix_error_argument")
  expect_error(distal_outcome(trajectories, Surv(exit / 2, exit, dead) ~ 1, growth, landmark = 3), "begins after")
  expect_error(distal_outcome(trajectories, z ~ 1, growth, landmark = 3), "for a survival outcome")
})

test_that("an outcome that formed the classes is refused, under any name", {
  refused <- function(...) expect_error(distal_outcome(...), class = "trajmix_error_formed_classes")
  refused(trajectories, y ~ 1, growth, repeated = TRUE)
  refused(trajectories, last ~ 1, transform(growth[growth$time == 3, ], last = 10 * y))
  refused(step_fit(data, classmb = ~z), z ~ 1, data)
  joint <- fit_joint(y ~ time, growth, "id", "time", 2,
    survival = Surv(exit, dead) ~ 1, baseline = "proportional", control = trajmix_control(starts = 4, seed = 1)
  )
  refused(joint, Surv(exit, dead) ~ 1, growth, landmark = 3)
  refused(joint, alive ~ 1, transform(growth, alive = !dead))
  expect_equal(distal_outcome(joint, z ~ 1, growth)$subjects, 300)
})

test_that("the errors of a trajectory model are those of the subjects who have the outcome", {
  stays <- growth$id %% 2 == 0
  short <- transform(growth, z = ifelse(stays, z, NA))[stays | growth$time == 0, ]
  fit <- update(trajectories, data = short)
  recognised <- function(data) distal_outcome(fit, z ~ 1, data)$errors[2, 2]
  expect_gt(recognised(short), suppressWarnings(recognised(growth)) + 0.1)
  # BCH weights then give back the shares that the two-step method finds among them.
  stayed <- short[!is.na(short$z), ]
  shares <- lapply(c("bch", "two_step"), function(method) tidy(class_predictors(fit, ~1, stayed, method)))
  expect_equal(shares[[1]][4:5], shares[[2]][4:5], tolerance = 1e-3)
})

test_that("a class without the outcome has no interval, and the test goes on", {
  data$rare <- data$yes * (class_probs(fit)$class == 2)
  expect_warning(result <- distal_outcome(fit, rare ~ 1, data), class = "trajmix_warning_boundary")
  expect_equal(is.na(result$means$conf.low), c(TRUE, FALSE))
  expect_equal(result$tests$measure, "difference")
  expect_lt(result$tests$p.value, 1e-6)
  expect_output(print(result), "at its limit")
  expect_identical(is.na(result$contrasts$estimate), c(FALSE, TRUE))
})

test_that("classes from any source can be taken as given", {
  assigned <- 1L + data$yes
  sampling <- list(weights = rep(1, 400), counts = rep(1, 400))
  classes <- given_classes(data["id"], sampling, list(subject = 1:400, assigned = assigned), 2L)
  settings <- list(formula = z ~ 1, method = "modal", repeated = FALSE, level = 0.95)
  result <- relate_outcome(classes, data, settings)
  expect_equal(result$means$estimate, c(rowsum(data$z, assigned)) / tabulate(assigned), tolerance = 1e-5)
})
