test_that("a growth mixture has the moments that its parameters state", {
  covariance <- rbind(c(1, 0.2), c(0.2, 0.3))
  population <- specify_population(
    specify_model(fit_lcmm, y ~ time, ng = 2, random = ~time, covariance = "free", residual = "class"),
    list(fixed = rbind(c(10, 0), c(14, 1)), random = list(covariance, 2 * covariance), residual = c(0.5, 1)),
    shares = c(30, 70), visits = c(0, 1, 3)
  )
  data <- draw_sample(population, 30000, seed = 1)
  y <- matrix(data$y, ncol = 3, byrow = TRUE)
  class <- data$true_class[data$time == 0]
  z <- cbind(1, c(0, 1, 3))
  expect_equal(mean(class == 1), 0.3, tolerance = 0.03)
  expect_equal(colMeans(y[class == 2, ]), c(14, 15, 17), tolerance = 0.005)
  for (k in 1:2) expect_equal(cov(y[class == k, ]), k * (z %*% covariance %*% t(z) + diag(0.5, 3)), tolerance = 0.04)
})

test_that("a seed fixes a sample and leaves R's generator alone", {
  set.seed(1)
  before <- .Random.seed
  population <- two_lines(jitter = 0.3, missed = 0.2)
  expect_identical(draw_sample(population, 20, seed = 3), draw_sample(population, 20, seed = 3))
  expect_identical(.Random.seed, before)
  expect_false(identical(draw_sample(population, 20), draw_sample(population, 20)))
})

test_that("parameters can be named by part, term or name, and later ones override", {
  model <- specify_model(fit_lcmm, y ~ time + x, ng = 2, mixture = ~time)
  make <- function(...) coef(specify_population(model, list(...), c(0.5, 0.5), 0:2, covariates = with_x))
  by_part <- make(fixed = rbind(c(1, 2, 5), c(3, 4, 5)), random = 1, residual = 2)
  expect_equal(by_part[c("class2:(Intercept)", "class1:time", "x")], c(3, 2, 5), ignore_attr = TRUE)
  expect_equal(make("(Intercept)" = c(1, 3), time = 2, "class2:time" = 4, x = 5, random = 1, residual = 2), by_part)
  named <- cbind(x = 5, time = c(2, 4), "(Intercept)" = c(1, 3))
  expect_equal(make(fixed = named, "var(Intercept)" = 1, "var(residual)" = 2), by_part)
  changed <- update(two_lines(), shares = c(0.8, 0.2), parameters = list("class2:time" = 3))
  expect_equal(coef(changed)[c(1, 2, 5)], c(log(0.25), 10, 3), ignore_attr = TRUE)
  expect_output(print(changed), "time +0.00 +3.00|time +0 +3.00")
  expect_equal(tidy(changed)$truth[tidy(changed)$part == "share"], c(0.8, 0.2))
})

test_that("parameters that are lacking, unknown or impossible are refused", {
  model <- specify_model(fit_lcmm, y ~ time + x, ng = 2, mixture = ~time, random = ~time)
  good <- list(fixed = rbind(c(1, 2, 5), c(3, 4, 5)), random = diag(2), residual = 1)
  make <- function(..., shares = c(0.5, 0.5)) {
    specify_population(model, modifyList(good, list(...)), shares, 0:3, covariates = with_x)
  }
  refused <- function(code, text) expect_error(code, text, class = "trajmix_error")
  refused(make(residual = NULL), "lacks values for `residual`")
  refused(make(slope = 1), "`slope`, which this model lacks")
  refused(make(fixed = rbind(c(1, 2, 5), c(3, 4, 6))), "equal in all classes")
  refused(make(fixed = rbind(1:2, 3:4)), "not a 2 by 2 matrix")
  refused(make(random = rbind(c(1, 2), c(2, 1))), "`parameters` implies a correlation beyond 1")
  refused(make(random = rbind(c(1, 0.2), c(0.3, 1))), "symmetric")
  refused(make(residual = -1), "negative variance")
  refused(make(`cor(Intercept, time)` = 0.5), "contradict")
  refused(make(shares = NULL), "`shares`")
  refused(make(shares = c(0.5, 0.4)), "sum of 1 or 100")
  refused(specify_population(specify_model(fit_lcmm, y ~ poly(time, 2)), visits = 0:3), "depends on the sample")
  refused(specify_population(specify_model(fit_lcmm, sqrt(y) ~ time), visits = 0:3), "cannot draw")
  refused(specify_population(specify_model(fit_lcmm, y ~ time)), "`visits`")
  refused(two_lines(jitter = 0.6), "`jitter`")
  refused(two_lines(covariates = function(n) data.frame(x = 1)), "a row for each")
  refused(draw_sample(two_lines(missed = function(data) 2), 10), "`missed` must return")
  refused(specify_model(lm, y ~ x), "`fit_lcmm`")
})

test_that("shares are met on average over the covariates of membership", {
  population <- specify_population(
    specify_model(fit_lca, c("a", "b", "c", "d"), ng = 2, classmb = ~x),
    list(item = rbind(rep(0.1, 4), rep(0.8, 4)), "membership:x" = 2), c(0.8, 0.2),
    covariates = function(n) data.frame(x = rbinom(n, 1, 0.5))
  )
  expect_equal(mean(plogis(coef(population)[[1]] + c(0, 2))), 0.2, tolerance = 0.01)
  expect_recovered(population)
})

test_that("visits are missed, left and lost at the stated rates", {
  rate <- function(data) c(tapply(!is.na(data$y), data$time, sum)) / 10000
  expect_equal(rate(draw_sample(two_lines(attrition = 0.2, missed = 0.1), 10000, 1)), c(1, 0.9 * 0.8^(1:3)),
    tolerance = 0.02, ignore_attr = TRUE
  )
  expect_equal(mean(is.na(draw_sample(two_lines(missing = 0.3), 5000, 1)$y)), 0.3, tolerance = 0.03)
  data <- draw_sample(two_lines(attrition = function(data) as.double(data$y > 14)), 300, 1)
  expect_true(all(data$y[duplicated(data$id, fromLast = TRUE)] <= 14) && any(data$y > 14))
  rounded <- function(data) transform(data, y = round(y))
  data <- draw_sample(two_lines(jitter = 0.25, follow_up = 2, alter = rounded), 300, 1)
  expect_true(all(data$y == round(data$y), data$time <= 2, abs(data$time - round(data$time)) <= 0.25))
  expect_gt(length(unique(data$time)), 300)
})

test_that("every family and dropout can be drawn from", {
  curves <- rbind(c(-1, 0.2), c(1.5, -0.1))
  drawn <- function(family, ..., formula = y ~ 1, values = NULL, dropout = NULL) {
    model <- specify_model(fit_gbtm, formula, ng = 2, order = 1, family = family, dropout = dropout)
    covariates <- data.frame(trials = 3:8)
    expect_recovered(n = 1000, specify_population(
      model, list(fixed = curves, ...), c(0.6, 0.4), 0:4,
      values = values, covariates = covariates
    ))
  }
  drawn(binomial(), formula = cbind(y, trials - y) ~ 1)
  drawn(zi_poisson(by_class = FALSE), inflation = -1)
  drawn(beta_response(), precision = 10)
  expect_equal(range(drawn(censored_normal(-1, 2), residual = 1)$y), c(-1, 2))
  grades <- ordered(c("low", "mid", "high"), c("low", "mid", "high"))
  expect_identical(levels(drawn(ordinal_logit(), threshold = 1, values = list(y = grades))$y), levels(grades))
  expect_gt(min(drawn(gaussian(), residual = 1, formula = log(y) ~ 1)$y), 0)
  drawn(gaussian(), residual = 1, "dropout:(Intercept)" = c(-2, -1), "dropout:lag1" = 0.3, dropout = dropout_model(1))
})

test_that("random effects of other families, and links, need nothing special", {
  mixed <- function(..., parameters, values = NULL) {
    specify_population(specify_model(fit_lcmm, y ~ time, ...), parameters, visits = 0:3, values = values)
  }
  expect_recovered(mixed(family = poisson(), parameters = list(fixed = c(1, 0.2), random = 0.3)), 500)
  link <- list(fixed = c(7, 0.3), random = 1, link = c(3, 5, 4, 3))
  expect_recovered(mixed(link = spline_link(c(0, 10, 30)), parameters = link), 500)
  expect_error(mixed(link = "splines", parameters = link), "depends on the sample", class = "trajmix_error")
})

test_that("events follow the stated hazards, and end the visits", {
  joint <- function(survival, ..., parameters = list(), covariates = with_x, visits = 0:4, values = NULL) {
    usual <- list(fixed = rbind(c(0, 0), c(4, 1)), random = 1, residual = 1)
    specify_population(
      specify_model(fit_joint, y ~ time, ng = 2, survival = survival, ...), c(usual, parameters), c(0.5, 0.5),
      visits = visits, covariates = covariates, values = values
    )
  }
  weibull <- list(baseline = rbind(c(shape = 1, scale = 6), c(2, 3)), hazard = 0.5)
  data <- expect_recovered(joint(Surv(exit, dead) ~ x, parameters = weibull))
  expect_true(all(data$time <= data$exit, data$exit[data$dead == 0] == 4))
  subjects <- data[data$time == 0 & data$true_class == 2, ]
  expect_equal(mean(subjects$exit > 2), mean(exp(-(2 / 3)^2 * exp(0.5 * subjects$x))), tolerance = 0.06)
  expect_recovered(joint(Surv(left, right, type = "interval2") ~ x, parameters = weibull), 1500)
  expect_recovered(n = 1500, joint(
    Surv(exit, cause) ~ 1,
    hazard = "piecewise", knots = c(0, 2, 4), values = list(cause = 0:2),
    parameters = list("cause 1:baseline" = c(0.1, 0.2), "cause 2:baseline" = rbind(c(0.05, 0.1), c(0.3, 0.1)))
  ))
  varying <- function(subjects) transform(merge(subjects, data.frame(time = 0:4)), x = rnorm(5 * nrow(subjects)))
  expect_recovered(n = 1500, joint(
    Surv(from, to, dead) ~ x,
    start_stop = TRUE, parameters = weibull, covariates = NULL, visits = varying
  ))
  late <- function(n) data.frame(x = rnorm(n), entry = runif(n, 0, 3))
  aged <- function(subjects) transform(merge(subjects, data.frame(time = 0:4)), age = entry + time)
  expect_recovered(n = 1500, joint(
    Surv(entry, exit, dead) ~ x,
    clock = "age", parameters = weibull, covariates = late, visits = aged
  ))
  expect_error(joint(Surv(exit, dead) ~ x, hazard = "splines"), "`knots`", class = "trajmix_error")
})

test_that("statuses move as the transition matrix says", {
  moves <- rbind(c(0.9, 0.1), c(0.3, 0.7))
  answers <- list(a = c(0.1, 0.9), b = c(0.2, 0.8), c = rbind(c(0.7, 0.2, 0.1), c(0.1, 0.3, 0.6)))
  population <- specify_population(
    specify_model(fit_lta, c("a", "b", "c"), ng = 2), c(answers, list(transition = moves)), c(0.6, 0.4), 1:3,
    values = list(c = 1:3)
  )
  data <- expect_recovered(population)
  found <- proportions(table(data$true_class[data$time < 3], data$true_class[data$time > 1]), 1)
  expect_equal(c(found), c(moves), tolerance = 0.04)
  expect_equal(mean(data$c[data$true_class == 2] == 3), 0.6, tolerance = 0.05)
  expect_error(update(population, parameters = list(transition = t(moves))), "sum to 1", class = "trajmix_error")
})

test_that("two class variables have the stated joint shares", {
  outcomes <- list(gbtm_outcome(y ~ 1, order = 0), gbtm_outcome(z ~ 1, order = 0, family = poisson()))
  shares <- rbind(c(0.4, 0.1, 0.1), c(0.05, 0.15, 0.2))
  population <- specify_population(
    specify_model(fit_dual, outcomes, ng = 2:3), list("y:fixed" = c(0, 3), "z:fixed" = c(0, 1.5, 3), residual = 1),
    shares, 0:3
  )
  data <- expect_recovered(population)
  expect_equal(c(proportions(table(data$true_class, data$true_second_class))), c(shares), tolerance = 0.07)
  study <- simulate_study(population, 300, replicates = 3, control = seeded_control())
  expect_lt(max(abs(study$parameters$bias[study$parameters$part %in% c("fixed", "share")])), 0.1)
})

test_that("a fit gives a population its estimates", {
  fit <- fit_lcmm(distance ~ age + Sex, nlme::Orthodont, "Subject", "age")
  population <- specify_population(fit, list(age = 1), visits = c(8, 11, 14), covariates = nlme::Orthodont["Sex"])
  expect_equal(coef(population), replace(coef(fit), "age", 1))
  expect_recovered(population, 500)
})

test_that("values that could land in the wrong term or class are refused", {
  make <- function(values, ..., shares = c(0.5, 0.5)) {
    model <- specify_model(fit_lcmm, y ~ x + time, ng = 2, mixture = ~time, ...)
    good <- list(fixed = c("(Intercept)" = 1, x = 2, time = 3), residual = 1)
    coef(specify_population(model, c(good, values), shares, 0:3, covariates = with_x))
  }
  refused <- function(code, text) expect_error(code, text, class = "trajmix_error_parameters")
  refused(make(list(fixed = 1:3)), "order them differently")
  nominal <- specify_model(fit_lcmm, y ~ x + time, ng = 2, mixture = ~time, random = ~ -1, family = nominal_logit())
  refused(
    specify_population(nominal, list(fixed = 1:6), c(0.5, 0.5), 0:3, covariates = with_x, values = list(y = 1:3)),
    "order them differently"
  )
  refused(make(list(time = c(class2 = 5, class1 = 7))), "in order")
  refused(make(list(time = c(class2 = 5))), "in order")
  refused(make(list(random = 1), shares = c(class2 = 0.3, class1 = 0.7)), "in order")
  refused(make(list(random = 1), random = ~time), "covariance matrix of 2")
  refused(make(list(random = c(2, 0.1, 1)), random = ~time), "named by term")
  refused(make(list(random = c(2, 4)), covariance = "proportional"), "named by term")
  refused(make(list(random = 2), covariance = "proportional"), "variance ratio")
})

test_that("markers have the moments that their parameters state, in the unit of the random intercept", {
  model <- specify_model(fit_lcmm, markers(a, b = -b) ~ time,
    random = ~time, marker_intercepts = TRUE, link = linear_link(c(0, 10))
  )
  covariance <- rbind(c(1, 0.2), c(0.2, 0.3))
  values <- list(
    fixed = c(3, 1), random = covariance, "a:random" = 0.5, "b:var(Intercept)" = 0.1, residual = c(0.4, 0.8),
    "a:link:slope" = 0.5, "b:link:slope" = 1, "b:link:origin" = 2
  )
  population <- specify_population(model, values, visits = c(0, 2))
  data <- draw_sample(population, 20000, seed = 1)
  latent <- cbind(matrix(0.5 * data$a, ncol = 2, byrow = TRUE), matrix(2 - data$b, ncol = 2, byrow = TRUE))
  z <- cbind(1, c(0, 2, 0, 2))
  own <- kronecker(diag(c(0.5, 0.1)), matrix(1, 2, 2)) + diag(c(0.4, 0.4, 0.8, 0.8))
  expect_equal(colMeans(latent), c(3, 5, 3, 5), tolerance = 0.01)
  expect_equal(cov(latent), z %*% covariance %*% t(z) + own, tolerance = 0.03)
  expect_error(update(population, parameters = list(random = 2 * covariance)), "is 1", class = "trajmix_error")
})

test_that("a fit of markers gives a population its links and its unit", {
  data <- marker_data(60)
  data$g <- 5 - data$g
  graded <- fit_lcmm(markers(-g, a) ~ time, data, "id", "time", link = c("thresholds", "linear"), control = seeded())
  population <- specify_population(graded, visits = 0:3)
  expect_equal(coef(population), coef(graded))
  expect_setequal(expect_recovered(population, 300)$g, 2:5)
  flat <- transform(data, a = time + withr::with_seed(1, rnorm(240)), c = time + withr::with_seed(2, rnorm(240)))
  in_errors <- fit_lcmm(markers(a, c) ~ time, flat, "id", "time", control = seeded())
  expect_true("latent:var(Intercept)" %in% names(coef(in_errors)))
  expect_equal(coef(update(specify_population(in_errors, visits = 0:3), visits = 0:2)), coef(in_errors))
})
