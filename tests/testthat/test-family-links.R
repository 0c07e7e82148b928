# Skewed scores from 0 to 40.
skewed_data <- function(n = 80, seed = 1) {
  data <- growth_data(n, seed, irregular = TRUE)
  data$y <- round(40 * qbeta(plogis((data$y - 16) / 5), 1.2, 2.5))
  data
}

# H(y) from the reported parameters, by integrating M-splines numerically.
plain_link <- function(fit) {
  link <- coef(fit)[startsWith(names(coef(fit)), "link:")]
  family <- fit$model$blocks[[1]]$family
  ends <- family$ends
  slope <- switch(names(link)[1],
    `link:slope` = function(y) link + 0 * y,
    `link:scale` = function(y) {
      link[1] * sum(1 / link[2:3]) * dbeta((y - ends[1]) / diff(ends), link[2], link[3]) / diff(ends)
    },
    function(y) {
      knots <- c(ends[1], ends[1], family$knots, ends[2], ends[2])
      drop(splines::splineDesign(knots, y, 3) %*% (3 * link / diff(knots, lag = 3)))
    }
  )
  value <- function(y) {
    if (names(link)[1] == "link:scale") {
      return(link[[1]] * (sum(1 / link[2:3]) * pbeta((y - ends[1]) / diff(ends), link[2], link[3]) - 1 / link[[2]]))
    }
    breaks <- sort(c(ends[1], y, family$knots[family$knots < y]))
    sum(mapply(function(a, b) integrate(slope, a, b, rel.tol = 1e-11)$value, breaks[-length(breaks)], breaks[-1]))
  }
  list(slope = slope, value = function(y) vapply(unique(y), value, 0)[match(y, unique(y))])
}

links_to_test <- list(linear = "linear", beta = "beta", splines = spline_link(4, "quantiles"))

for (name in names(links_to_test)) {
  test_that(paste("a", name, "link has the likelihood of the transformed outcome, and right scores"), {
    data <- skewed_data()
    fit <- fit_growth(data, y ~ time + x, link = links_to_test[[name]], mixture = ~time, covariance = "proportional")
    link <- plain_link(fit)
    gaussian <- c(coef(fit)[!startsWith(names(coef(fit)), "link:")], `var(residual)` = 1)
    plain <- fit_growth(
      transform(data, y = link$value(y)), y ~ time + x,
      mixture = ~time, covariance = "proportional", start = gaussian, control = seeded(max_iterations = 0)
    )
    expect_equal(loglik(fit), loglik(plain) + sum(log(link$slope(data$y))), tolerance = 1e-9)
    expect_equal(class_probs(fit), class_probs(plain), tolerance = 1e-6)
    expect_equal(ranef(fit), ranef(plain), tolerance = 1e-6)
    expect_identical(attr(logLik(fit), "df"), length(coef(fit)))
    moved <- suppressWarnings(update(fit, cor = "ar1", residual = "class", control = seeded(max_iterations = 3)))
    for (kernels in c("fastest", "baseline")) {
      with_own_engine(moved, function(engine) expect_right_derivatives(moved, engine), kernels)
    }
  })
}

test_that("a linear link is the Gaussian model in other units", {
  data <- growth_data()
  fit <- fit_growth(data, link = "linear")
  gaussian <- fit_growth(data)
  expect_equal(logLik(fit), logLik(gaussian))
  expect_equal(coef(fit)[["link:slope"]], coef(gaussian)[["var(residual)"]]^-0.5, tolerance = 1e-5)
  limits <- c("estimate", "conf.low", "conf.high")
  for (type in c("mean", "subject")) {
    expect_equal(predict(fit, data, type)[limits], predict(gaussian, data, type)[limits], tolerance = 1e-5)
  }
})

test_that("without random effects a link is the same in fit_lcmm() and fit_gbtm()", {
  data <- skewed_data()
  for (link in list(beta_link(), spline_link(3))) {
    fit <- fit_growth(data, random = ~ -1, link = link)
    groups <- fit_gbtm(y ~ 1, data, "id", "time", ng = 2, order = 1, family = link, control = seeded())
    expect_equal(loglik(groups), loglik(fit))
    expect_equal(coef(groups), coef(fit), tolerance = 1e-4)
    expect_equal(predict(groups, data[1:3, ])$conf.low, predict(fit, data[1:3, ])$conf.low, tolerance = 1e-4)
    groups$parameters$table <- 0.9 * groups$parameters$table
    with_own_engine(groups, function(engine) expect_right_derivatives(groups, engine))
  }
})

test_that("predictions are means of the outcome, and so are simulations", {
  data <- skewed_data()
  for (link in c("beta", "splines")) {
    fit <- suppressWarnings(fit_growth(data, ng = 1, link = link, cor = "brownian"))
    own <- as.list(coef(fit))
    mean <- own$`(Intercept)` + 3 * own$time
    between <- own$`var(Intercept)` + 9 * own$`var(time)` + 6 * own$`cov(Intercept, time)` + 3 * own$`var(brownian)`
    y <- seq(min(data$y), max(data$y), length.out = 200)
    latent <- plain_link(fit)$value(y)
    mean_with <- function(variance) mean(approx(latent, y, qnorm(ppoints(1e4), mean, sqrt(variance)), rule = 2)$y)
    at <- data.frame(time = 3)
    expect_equal(predict(fit, at)$estimate, mean_with(1 + between), tolerance = 2e-4)
    expect_equal(predict(fit, at, random_effects = "zero")$estimate, mean_with(1), tolerance = 2e-4)
    # One class fits these two so badly that no other values would give the estimates back.
    expect_warning(totals <- colSums(simulate(fit, 100, seed = 1)), class = "trajmix_warning_link_range")
    expect_lt(abs(mean(totals) - sum(predict(fit)$estimate)), 3 * sd(totals) / 10)
  }
})

test_that("the outcome's unit and origin change only the Jacobian", {
  data <- skewed_data()
  for (link in c("beta", "5-quant-splines")) {
    fit <- fit_growth(data, link = link)
    moved <- fit_growth(transform(data, y = 1000 * y - 3e5), link = link)
    expect_equal(loglik(moved), loglik(fit) - nrow(data) * log(1000))
    expect_equal(coef(moved), coef(fit), tolerance = 1e-4)
  }
})

test_that("a beta link that runs to a logarithm converges there", {
  data <- transform(growth_data(80, shares = 1), y = exp(exp((y - min(y)) / 8)))
  fit <- expect_no_warning(fit_growth(data, ng = 1, link = beta_link(margin = 5)))
  estimates <- tidy(fit)
  expect_true(estimates$boundary[estimates$term == "shape1"])
  expect_false(anyNA(estimates$std.error[estimates$part == "fixed"]))
})

test_that("thresholds are the ordinal probit, whose likelihood is not compared with a density", {
  data <- transform(skewed_data(), y = y %/% 5)
  steps <- fit_growth(data, ng = 1, random = ~1, link = "thresholds")
  expect_identical(coef(steps), coef(fit_growth(data, ng = 1, random = ~1, family = ordinal_probit())))
  expect_error(AIC(steps, fit_growth(data, ng = 1, link = "beta")), class = "trajmix_error")
  expect_identical(nrow(AIC(fit_growth(data, ng = 1, link = "beta"), fit_growth(data, ng = 1, link = "linear"))), 2L)
})

test_that("bad links get errors that say what to do", {
  data <- skewed_data(30)
  fit_with <- function(...) fit_growth(data, ng = 1, ...)
  expect_refused(fit_with(link = "spline"), "argument", "5-quant-splines")
  expect_refused(fit_with(link = "beta", family = poisson()), "argument", "either")
  expect_refused(fit_with(link = spline_link(c(0, 10, 20))), "range", "within the range of its link")
  expect_refused(spline_link(c(3, 1, 2)), "argument", "increasing")
  expect_refused(fit_growth(transform(data, y = y %/% 10), link = "splines"), "link", "thresholds")
  expect_refused(class_probs(fit_with(link = "beta"), transform(data, y = y + 50)), "range", "`range`")
})

local({
  data <- skewed_data(120)
  test_contract("spline link", fit_growth(data, link = "3-equi-splines", residual = "class"), data)
})
