expect_plain_likelihood <- function(case, data, start = case$truth, ...) {
  fit <- evaluate_case(case, data, start, ...)
  expect_equal(coef(fit)[names(start)], start)
  expect_equal(loglik(fit), sum(plain_loglik(case, coef(fit), data)), tolerance = 1e-10)
  check <- function(engine) expect_right_derivatives(fit, engine)
  baseline <- with_own_engine(fit, check, "baseline")
  expect_identical(baseline$kernels, "baseline")
  expect_equal(baseline$loglik, with_own_engine(fit, check)$loglik, tolerance = 1e-12)
  invisible(fit)
}

for (name in names(family_cases)) {
  case <- family_cases[[name]]

  test_that(paste(name, "has the plain likelihood, on regular and irregular times"), {
    expect_plain_likelihood(case, family_data(case, n = 200)[-c(3, 8, 9, 14:18), ])
    expect_plain_likelihood(case, family_data(case, n = 70, irregular = TRUE)[-c(3, 8, 9, 14:18), ])
  })

  test_that(paste(name, "recovers the parameters that were simulated"), {
    fit <- expect_no_warning(fit_case(case, family_data(case, n = 600)))
    expect_setequal(names(coef(fit)), names(case$truth))
    error <- coef(fit) - case$truth[names(coef(fit))]
    expect_lt(drop(error %*% solve(vcov(fit), error)), qchisq(0.999, length(error)))
  })

  test_that(paste(name, "predicts the mean of its simulations"), {
    data <- family_data(case, n = 500, visits = 2)
    fit <- evaluate_case(case, data)
    draws <- simulate(fit, 30, seed = 1)
    classes <- unlist(attr(draws, "classes"), use.names = FALSE)
    y <- unlist(lapply(draws, function(y) if (is.matrix(y)) y[, 1] / rowSums(y) else y), use.names = FALSE)
    expect_unbiased <- function(values, estimates) {
      errors <- values - matrix(estimates, ncol = 2)[cbind(seq_len(nrow(data)), classes)]
      expect_lt(max(abs(tapply(errors, list(classes, rep(data$dose, 30)), function(e) t.test(e)$statistic))), 4)
    }
    if (is.numeric(y)) expect_unbiased(y, predict(fit)$estimate)
    for (level in fit$model$blocks[[1]]$family$categories) {
      expect_unbiased(y == level, subset(predict(fit, by_category = TRUE), category == level)$estimate)
    }
  })
}

test_that("likelihoods stay exact far into the tails", {
  far <- function(case, intercepts) replace(case$truth, paste0("class", 1:2, ":(Intercept)"), intercepts)
  for (irregular in c(FALSE, TRUE)) {
    for (case in family_cases[c("censored below", "censored above", "censored on both sides, by class")]) {
      expect_plain_likelihood(case, family_data(case, irregular = irregular), far(case, c(-70, 90)))
    }
    for (case in family_cases[c("binary", "Poisson", "negative binomial", "ZIP, shared", "beta")]) {
      expect_plain_likelihood(case, family_data(case, irregular = irregular), far(case, c(-40, 7)))
    }
  }
})

test_that("the negative binomial is exact for large counts, and is the Poisson at a dispersion of 0", {
  for (case in family_cases[c("negative binomial", "inflated negative binomial")]) {
    is_dispersion <- grepl("dispersion", names(case$truth))
    truth <- replace(case$truth, "class2:(Intercept)", 5)
    data <- family_data(case, n = 40, truth = truth)
    for (value in c(0.01, 30)) expect_plain_likelihood(case, data, replace(truth, is_dispersion, value))
    expect_plain_likelihood(case, family_data(case, n = 40), replace(case$truth, is_dispersion, 0))
  }
})

# With one class, and the coefficients and errors of a peer in the order of coef().
expect_like_peer <- function(fit, peer, estimates = coef(peer), errors = sqrt(diag(vcov(peer))), tolerance = 1e-4) {
  expect_equal(loglik(fit), loglik(peer), tolerance = 1e-8)
  expect_equal(coef(fit), estimates, tolerance = 1e-4, ignore_attr = TRUE)
  expect_equal(sqrt(diag(vcov(fit)))[seq_along(errors)], errors, tolerance = tolerance, ignore_attr = TRUE)
}

with_one_class <- function(name, action) {
  data <- family_data(family_cases[[name]], irregular = TRUE)
  action(fit_case(family_cases[[name]], data, ng = 1), data)
}

test_that("one class agrees with glm()", {
  with_one_class("binary", function(fit, data) expect_like_peer(fit, glm(y ~ time + dose, binomial, data)))
  with_one_class("binomial", function(fit, data) {
    expect_like_peer(fit, glm(cbind(y, trials - y) ~ time + dose, binomial, data))
  })
  with_one_class("Poisson", function(fit, data) {
    peer <- glm(y ~ time + dose + offset(log(exposure)), poisson, data, epsilon = 1e-12)
    expect_like_peer(fit, peer)
    link <- predict(peer, data[1:5, ], se.fit = TRUE)
    lower <- unname(exp(link$fit - qnorm(0.975) * link$se.fit))
    expect_equal(predict(fit, data[1:5, ])$conf.low, lower, tolerance = 1e-5)
  })
})

test_that("one class agrees with glm.nb() and polr()", {
  skip_if_not_installed("MASS")
  with_one_class("negative binomial", function(fit, data) {
    peer <- MASS::glm.nb(y ~ time + dose, data)
    expect_equal(loglik(fit), loglik(peer))
    expect_equal(coef(fit), c(coef(peer), dispersion = 1 / peer$theta), tolerance = 1e-4)
    # Its own errors are from the expected information.
    observed <- optimHess(coef(fit), function(p) sum(plain_loglik(family_cases$`negative binomial`, p, data)))
    expect_equal(vcov(fit), solve(-observed), tolerance = 1e-4)
  })
  for (link in c("logit", "probit")) {
    with_one_class(paste("ordinal", link), function(fit, data) {
      method <- if (link == "logit") "logistic" else link
      peer <- MASS::polr(factor(y) ~ time + dose, data, method = method, Hess = TRUE, control = list(reltol = 1e-14))
      # It has no intercept, and a free first threshold.
      map <- rbind(c(0, 0, -1, 0, 0), cbind(diag(2), 0, 0, 0), cbind(0, 0, -1, diag(2)))
      expect_like_peer(fit, peer, drop(map %*% c(coef(peer), peer$zeta)), sqrt(diag(map %*% vcov(peer) %*% t(map))))
    })
  }
})

test_that("one class agrees with survreg()", {
  with_one_class("censored on both sides, by class", function(fit, data) {
    known <- survival::Surv(replace(data$y, data$y == 1, NA), replace(data$y, data$y == 5, NA), type = "interval2")
    peer <- survival::survreg(known ~ time + dose, data, dist = "gaussian")
    expect_like_peer(fit, peer, c(coef(peer), peer$scale), sqrt(diag(vcov(peer))) * c(1, 1, 1, peer$scale))
  })
})
