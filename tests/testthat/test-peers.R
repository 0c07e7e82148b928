# Agreement with other programs.

lme_fit <- function(random, data = pbc, fixed = log(bili) ~ year, ...) {
  control <- nlme::lmeControl(msMaxIter = 200, tolerance = 1e-10, msTol = 1e-12)
  nlme::lme(fixed, data, random, method = "ML", control = control, ...)
}

test_that("one class is the linear mixed model of nlme", {
  peer <- lme_fit(~ year | id, fixed = log(bili) ~ year + sex)
  fit <- fit_lcmm(log(bili) ~ year + sex, pbc, "id", random = ~year, control = seeded())
  expect_equal(loglik(fit), loglik(peer), tolerance = 1e-8)
  expect_equal(attr(logLik(fit), "df"), attr(logLik(peer), "df"))
  expect_equal(fixef(fit), fixef(peer), tolerance = 1e-4)
  expect_equal(unname(coef(fit)[4:7]), c(nlme::getVarCov(peer)[c(1, 4, 2)], peer$sigma^2), tolerance = 1e-4)
  expect_equal(unname(as.matrix(ranef(fit)[-1])), unname(as.matrix(ranef(peer))), tolerance = 1e-4)
  expect_equal(fitted(fit), as.vector(fitted(peer)), tolerance = 1e-4)
  expect_equal(residuals(fit, "marginal"), as.vector(residuals(peer, level = 0)), tolerance = 1e-4)
})

test_that("other one-class structures are those of nlme and lm", {
  ours <- function(..., data = pbc) loglik(fit_lcmm(log(bili) ~ year, data, "id", control = seeded(), ...))
  expect_equal(ours(random = ~ -1), loglik(lm(log(bili) ~ year, pbc)), tolerance = 1e-10)
  expect_equal(ours(random = ~year, diagonal = TRUE), loglik(lme_fit(list(id = nlme::pdDiag(~year)))), tolerance = 1e-8)
  with_nugget <- nlme::corExp(c(5, 0.1), ~ year | id, nugget = TRUE)
  serial <- nlme::gls(log(bili) ~ year, pbc, with_nugget, method = "ML")
  expect_equal(ours(random = ~ -1, cor = "ar1"), loglik(serial), tolerance = 1e-8)

  data <- growth_data()
  by_occasion <- lme_fit(~ time | id, data, y ~ time, weights = nlme::varIdent(form = ~ 1 | time))
  expect_equal(loglik(fit_growth(data, ng = 1, residual = "time")), loglik(by_occasion), tolerance = 1e-8)
})

test_that("serial correlation has the likelihood of lcmm", {
  # lcmm 2.2.2: hlme(log(bili) ~ year, random = ~year, cor = AR(year)), and with BM(year).
  fit <- fit_lcmm(log(bili) ~ year, pbc, "id", random = ~year, cor = "ar1", control = seeded())
  expect_lt(abs(loglik(fit) + 1442.9046), 1e-3)
  expect_lt(abs(loglik(update(fit, cor = "brownian")) + 1443.1070), 1e-3)
})

test_that("two classes have the estimates and standard errors of lcmm", {
  # lcmm 2.2.2: hlme(y ~ year, mixture = ~year, random = ~year, classmb = ~age, ng = 2, nwg = TRUE),
  # run to convergence with convB = convL = convG = 1e-10, and VarCovRE().
  peer <- data.frame(
    estimate = c(-0.30864, -0.0022423, 1.0067, 0.26558, -0.28228, 0.036866, 0.96787, 0.02728, -0.01853),
    error = c(0.70979, 0.013117, 0.09784, 0.023045, 0.060043, 0.011399, 0.11345, 0.00556, 0.01812)
  )
  fit <- fit_lcmm(log(bili) ~ year, pbc, "id",
    ng = 2, random = ~year, classmb = ~age, covariance = "proportional", control = seeded()
  )
  expect_lt(abs(loglik(fit) + 1467.2926), 1e-3)
  expect_lt(max(abs(coef(fit)[1:9] / peer$estimate - 1)), 1e-3)
  # lcmm's Hessian comes from forward differences of the likelihood, good to a few parts in 1,000.
  expect_lt(max(abs(sqrt(diag(vcov(fit)))[1:9] / peer$error - 1)), 3e-3)
})

test_that("the search passes the local maximum at which lcmm's grid search often stops", {
  fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year, control = seeded())
  data <- transform(pbc, y = log(bili), time = year)
  values <- setNames(coef(fit), gsub("year", "time", names(coef(fit))))
  expect_equal(loglik(fit), sum(dense_loglik(values, data, 2, random = ~time)))
  expect_gt(loglik(fit), -1498.35)

  # lcmm 2.2.2 at that maximum: its log-likelihood, predictY() and posterior probabilities.
  local <- update(fit, start = c(-2, 0.4, 0.1, 0.7, 0.5, 1, 0.01, 0.05, 0.12))
  means <- predict(local, data.frame(year = c(0, 5)))
  expect_lt(abs(loglik(local) + 1502.1883), 1e-3)
  expect_equal(means$estimate, c(0.4385, 0.9783, 0.7000, 3.2315), tolerance = 1e-3)
  expect_equal((means$conf.high - means$estimate) / qnorm(0.975), c(0.0853, 0.1372, 0.2261, 0.2825), tolerance = 1e-3)
  expect_equal(class_probs(local)$prob1[1:5], c(0.6265, 0.9948, 0.9092, 0.9566, 0.1524), tolerance = 1e-3)
})
