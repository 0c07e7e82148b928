data <- growth_data(n = 60, visits = 4)

test_that("scores and the covariance are those of the dense likelihood", {
  fit <- fit_growth(data, random = ~1, classmb = ~x, covariance = "proportional", residual = "class")
  by_subject <- function(values) dense_loglik(values, data, 2, classmb = ~x)
  scores <- numeric_jacobian(by_subject, coef(fit))
  expect_equal(unname(subject_scores(fit)), scores, tolerance = 1e-6)
  expect_lt(max(abs(colSums(scores))), 1e-3)

  gradient <- function(values) {
    colSums(subject_scores(update(fit, start = values, control = seeded(max_iterations = 0))))
  }
  inverse <- solve(-numeric_jacobian(gradient, coef(fit), step = 1e-3))
  expect_equal(unname(vcov(fit)), unname(inverse), tolerance = 1e-4)
  expect_equal(unname(vcov(fit, "sandwich")), unname(inverse %*% crossprod(scores) %*% inverse), tolerance = 1e-4)
})

test_that("whole weights give the estimates of repeated subjects", {
  data$w <- 1 + data$id %% 3
  copies <- do.call(rbind, lapply(1:3, function(i) transform(data[data$w >= i, ], id = id + 100 * i)))
  weighted <- fit_growth(data, weights = "w")
  repeated <- fit_growth(copies)
  expect_equal(coef(weighted), coef(repeated), tolerance = 1e-4)
  expect_equal(loglik(weighted), loglik(repeated) / 2, tolerance = 1e-8)
  expect_equal(nobs(weighted), 60)
  expect_equal(vcov(weighted, "information"), 2 * vcov(repeated), tolerance = 1e-3)

  bread <- vcov(weighted, "information")
  meat <- crossprod(subject_scores(weighted) * (1 + 1:60 %% 3) / 2)
  expect_equal(vcov(weighted), bread %*% meat %*% bread, tolerance = 1e-5)
  expect_equal(coef(fit_growth(transform(data, w = 1e6 * w), weights = "w")), coef(weighted), tolerance = 1e-5)
})

test_that("copies of a subject within a cluster add no information", {
  copies <- rbind(transform(data, family = id), transform(data, family = id, id = id + 100))
  clustered <- fit_growth(copies, cluster = "family")
  expect_equal(vcov(clustered), vcov(fit_growth(data), "sandwich") * 60 / 59, tolerance = 1e-3)
})

test_that("a share is the mean prior probability, with its delta-method error", {
  fit <- fit_growth(data, classmb = ~x)
  share <- function(values) colMeans(dense_prior(values, data, ~x, 2))
  slopes <- numeric_jacobian(share, coef(fit))
  shares <- subset(tidy(fit), part == "share")
  expect_equal(shares$estimate, share(coef(fit)))
  expect_equal(shares$std.error, sqrt(diag(slopes %*% vcov(fit) %*% t(slopes))), tolerance = 1e-5)
  expect_equal(rowMeans(qlogis(cbind(shares$conf.low, shares$conf.high))), qlogis(shares$estimate))
})

test_that("predictions have the dense model's values and delta-method errors", {
  data <- growth_data(n = 90, visits = 7, irregular = TRUE)
  fit <- fit_growth(data, y ~ time + dose, classmb = ~x, cor = "brownian")
  values <- replace(coef(fit), "var(brownian)", 0.2)
  fit <- update(fit, start = values, control = seeded(max_iterations = 0))
  past <- data[data$id == 5, ]
  new <- data.frame(id = 5, time = c(1.5, 9), dose = 0.5, x = past$x[1])
  both <- rbind(past[names(new)], new)
  old <- seq_len(nrow(past))
  posterior <- function(values) {
    joint <- dense_joint(values, data[data$id %in% 5:6, ], 2, y ~ time + dose, ~time, ~x)[1, ]
    joint / sum(joint)
  }
  given_class <- function(k, values) {
    class <- dense_class(values, k, both, y ~ time + dose, ~time)
    signal <- class$signal(seq_len(nrow(both)))
    gain <- signal[-old, old] %*% solve(signal[old, old] + diag(class$error[old]))
    c(class$mean[-old] + gain %*% (past$y - class$mean[old]), diag(signal[-old, -old] - gain %*% signal[old, -old]))
  }
  means <- function(values) sapply(1:2, function(k) dense_class(values, k, new, y ~ time + dose, ~time)$mean)
  prior <- function(values) dense_prior(values, data, ~x, 2)[5, ]
  own <- function(values) drop(sapply(1:2, given_class, values)[1:2, ] %*% posterior(values))
  error <- function(f) {
    slopes <- numeric_jacobian(f, values)
    sqrt(diag(slopes %*% vcov(fit) %*% t(slopes)))
  }
  expect_prediction <- function(result, f, spread = error(f), link = identity) {
    expect_equal(result$estimate, as.vector(f(values)), tolerance = 1e-7)
    expect_equal(link(result$conf.high) - link(result$estimate), qnorm(0.975) * unname(spread), tolerance = 1e-4)
  }

  expect_prediction(predict(fit, new), means)
  expect_prediction(predict(fit, new, "population"), function(values) means(values) %*% prior(values))
  expect_prediction(predict(fit, new[1, ], "prior"), prior, error(prior) / prod(prior(values)), qlogis)
  expect_prediction(predict(fit, past, "posterior"), posterior, error(posterior) / prod(posterior(values)), qlogis)
  by_class <- sapply(1:2, given_class, values)
  conditional <- (by_class[3:4, ] + (by_class[1:2, ] - own(values))^2) %*% posterior(values)
  expect_prediction(predict(fit, new, "subject"), own, sqrt(drop(conditional) + error(own)^2))
})

test_that("simulated outcomes have the model's mean and covariance", {
  data <- growth_data(n = 2000, visits = 4)
  for (structure in structures[c("everything", "brownian_by_class")]) {
    fit <- evaluate_structure(structure, data)
    drawn <- simulate(fit, nsim = 10, seed = 1)
    classes <- matrix(unlist(attr(drawn, "classes")), 4)[1, ]
    outcomes <- t(matrix(unlist(drawn), 4))
    expect_lt(abs(mean(classes == 1) - dense_prior(coef(fit), data, ~1, 2)[1]), 0.012)
    for (k in 1:2) {
      class <- dense_class(coef(fit), k, data[1:4, ], y ~ time, structure$random)
      root <- chol(class$signal(1:4) + diag(class$error))
      white <- sweep(outcomes[classes == k, ], 2, class$mean) %*% solve(root)
      bound <- 4 / sqrt(nrow(white))
      expect_lt(max(abs(colMeans(white))), bound)
      expect_lt(max(abs(cov(white) - diag(4))), sqrt(2) * bound)
    }
  }
})

test_that("95% intervals cover the truth in simulated data", {
  data <- growth_data(n = 300)
  truth <- fit_growth(data, classmb = ~x)
  covered <- vapply(simulate(truth, nsim = 150, seed = 1), function(outcome) {
    data$y <- outcome
    limits <- confint(fit_growth(data, classmb = ~x, start = truth))
    limits[, 1] < coef(truth) & coef(truth) < limits[, 2]
  }, logical(10))
  expect_gt(mean(covered), 0.93)
  expect_lt(mean(covered), 0.97)
  expect_gt(min(rowMeans(covered)), 0.89)
})

test_that("a zero variance is a reported boundary, and spoils no other standard error", {
  # Centring within subjects leaves less variance between them than the errors alone would give.
  data$y <- data$time + withr::with_seed(1, rnorm(nrow(data)))
  data$y <- data$y - 0.9 * ave(data$y - data$time, data$id)
  expect_silent(fit <- fit_growth(data, ng = 1, random = ~1))
  peer <- lm(y ~ time, data)
  expect_true(glance(fit)$converged)
  expect_equal(loglik(fit), loglik(peer), tolerance = 1e-9)
  expect_equal(attr(logLik(fit), "df"), 4)
  expect_identical(tidy(fit)$boundary, c(FALSE, FALSE, TRUE, FALSE))
  expect_identical(coef(fit)[["var(Intercept)"]], 0)
  expect_equal(vcov(fit)[1:2, 1:2], vcov(peer) * 238 / 240, tolerance = 1e-5)
  expect_output(print(summary(fit)), "at boundary")
})

test_that("a correlation of 1 between random effects is a boundary too", {
  effect <- withr::with_seed(2, rnorm(60))[data$id]
  noise <- withr::with_seed(3, rnorm(nrow(data)))
  data$y <- effect * (1 + data$time) + resid(lm(noise ~ factor(data$id) * data$time))
  fit <- fit_growth(data, ng = 1)
  correlation <- subset(tidy(fit), startsWith(term, "cor"))
  expect_true(glance(fit)$converged && correlation$boundary)
  expect_identical(correlation$estimate, 1)
  expect_identical(names(which(is.na(diag(vcov(fit))))), c("var(time)", "cov(Intercept, time)"))
  expect_equal(loglik(update(fit, start = fit, control = seeded(max_iterations = 0))), loglik(fit))
})

test_that("a zero variance is at a boundary under sandwich errors too", {
  data <- transform(pbc, w = 1 + id %% 3)
  fit <- fit_lcmm(log(bili) ~ year, data, "id", ng = 2, cor = "ar1", weights = "w", control = seeded())
  row <- subset(tidy(fit), term == "var(Intercept)")
  expect_identical(row[c("estimate", "std.error", "boundary")], data.frame(
    estimate = 0, std.error = NA_real_, boundary = TRUE, row.names = as.integer(rownames(row))
  ))
})
