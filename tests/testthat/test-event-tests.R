# The score test of conditional independence, and the test of equal hazards.

# Each subject's slope of the log likelihood by the effects of the two random effects on each cause.
dense_association <- function(values, data) {
  subjects <- split(seq_len(nrow(data)), in_first_order(data$id))
  classes <- lapply(1:2, dense_class, values = values, data = data, fixed = y ~ time, random = ~time)
  joint <- dense_joint(values, data, 2, random = ~time)
  t(vapply(seq_along(subjects), function(i) {
    rows <- subjects[[i]]
    own <- data[rows[1], ]
    by_class <- vapply(1:2, function(k) {
      class <- classes[[k]]
      variance <- class$signal(rows) + diag(class$error[rows], length(rows))
      effects <- class$g %*% t(class$z[rows, , drop = FALSE]) %*% solve(variance, data$y[rows] - class$mean[rows])
      hazards <- dense_causes(values, k, own)
      residuals <- (own$status == 1:2) - vapply(hazards, function(hazard) hazard$cumulative(own$exit), 0)
      event <- dense_survival(hazards, own$exit) * if (own$status > 0) hazards[[own$status]]$rate(own$exit) else 1
      joint[i, k] * event * c(1, outer(c(effects), residuals))
    }, numeric(5))
    rowSums(by_class)[-1] / sum(by_class[1, ])
  }, numeric(4)))
}

test_that("the score statistics are those of plain R, with delayed entry, weights and clusters", {
  data <- transform(risk_data(150, delayed = TRUE, frailty = 0.3), site = id %% 30)
  subjects <- one_row_each(data)
  statistics <- function(scores, w = 1, cluster = NULL) {
    w <- rep_len(w, nrow(scores))
    total <- colSums(w * scores)
    spread <- w * sweep(scores, 2, total / sum(w))
    variance <- if (is.null(cluster)) crossprod(spread) else crossprod(rowsum(spread, cluster)) * 30 / 29
    vapply(list(1:4, 1:2, 3:4), function(own) sum(total[own] * solve(variance[own, own], total[own])), 0)
  }
  fit <- fit_risk(data, Surv(entry, exit, status) ~ x, covariance = "proportional")
  found <- test_independence(fit)
  expect_equal(found$statistic, statistics(dense_association(coef(fit), data)), tolerance = 1e-6)
  expect_identical(found$df, c(4L, 2L, 2L))
  expect_output(print(found), "conditional independence.*cause 2")
  fit <- update(fit, weights = "w", cluster = "site", start = fit)
  wanted <- statistics(dense_association(coef(fit), data), subjects$w, subjects$site)
  expect_equal(tidy(test_independence(fit))$statistic, wanted, tolerance = 1e-6)
})

test_that("an event in a very short interval, or split into spells, has the score of the exact one", {
  data <- transform(risk_data(), left = exit, right = ifelse(status > 0, exit + 1e-6, NA))
  statistic <- function(...) test_independence(fit_risk(...))$statistic
  exact <- statistic(data, Surv(exit, status > 0) ~ 1)
  expect_equal(statistic(data, Surv(left, right, type = "interval2") ~ 1), exact, tolerance = 1e-3)
  split <- statistic(
    data[c("id", "time", "age", "y")], Surv(start, stop, status > 0) ~ 1,
    start_stop = TRUE, event_data = two_spells(data)
  )
  expect_equal(split, exact, tolerance = 1e-3)
})

test_that("true hypotheses are seldom rejected, and false ones are", {
  first <- fit_risk()
  p_values <- vapply(1:30, function(seed) {
    fit <- fit_risk(risk_data(200, seed), start = first, control = seeded())
    c(test_independence(fit)$p.value[1], test_hazards(fit)$p.value[3:2])
  }, numeric(3))
  expect_lte(max(rowSums(p_values[1:2, ] < 0.05)), 4)
  expect_gt(ks.test(p_values[2, ], "punif")$p.value, 0.01)
  expect_lt(median(p_values[3, ]), 1e-4)
  expect_lt(test_independence(fit_risk(risk_data(500, frailty = 0.8)))$p.value[2], 1e-3)
})

test_that("the test of hazards is the likelihood ratio test against a common one", {
  data <- risk_data(300)
  expect_ratio <- function(fit, row, ...) {
    wanted <- anova(update(fit, ...), fit)
    expect_equal(unlist(test_hazards(fit)[row, -1]), unlist(wanted[2, 5:7]), tolerance = 1e-3, ignore_attr = TRUE)
  }
  expect_ratio(fit_risk(data, Surv(exit, status) ~ mixture(x)), 1, baseline = "common", survival = . ~ x)
  for (baseline in c("class", "proportional")) {
    fit <- fit_risk(data, hazard = "piecewise", knots = 3, baseline = baseline, weights = "w")
    expect_ratio(fit, 2, baseline = c("common", baseline))
    expect_ratio(fit, 3, baseline = c(baseline, "common"))
  }
  expect_identical(test_hazards(fit_risk(data, baseline = c("common", "class")))$cause, "cause 2")
})

test_that("a model that has nothing to test is refused", {
  expect_error(test_hazards(fit_cohort(baseline = "common")), "nothing to test", class = "trajmix_error_argument")
  expect_error(test_independence(fit_cohort(random = ~ -1)), class = "trajmix_error_no_random_effects")
  expect_error(test_independence(fit_growth()), "fit_joint", class = "trajmix_error_argument")
})
