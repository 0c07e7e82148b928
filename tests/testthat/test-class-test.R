test_that("the tail of a weighted chi-squared sum is accurate, far out too", {
  for (x in c(0.5, 9, 200)) {
    expect_equal(chi_squared_sum_tail(2 * x, rep(2, 7)) / pchisq(x, 7, lower.tail = FALSE), 1, tolerance = 1e-4)
  }
  # The difference of two chi-squared variables with 2 degrees of freedom is a Laplace variable.
  expect_equal(chi_squared_sum_tail(3, c(1, 1, -1, -1)), exp(-1.5) / 2, tolerance = 1e-4)
})

test_that("Vuong's reference distribution is that of the plain formula", {
  fits <- lapply(2:1, function(ng) fit_growth(ng = ng))
  scores <- lapply(fits, subject_scores)
  sandwich <- lapply(fits, vcov, type = "sandwich")
  block <- function(i, j) crossprod(scores[[i]], scores[[j]]) %*% sandwich[[j]]
  weights <- Re(eigen(rbind(cbind(block(1, 1), block(1, 2)), -cbind(block(2, 1), block(2, 2))))$values)
  test <- test_classes(fits[[1]], "vlmr")
  expect_equal(c(test$mean, test$sd), c(sum(weights), sqrt(2 * sum(weights^2))), tolerance = 1e-4)
  expect_equal(test$statistic, 2 * (loglik(fits[[1]]) - loglik(fits[[2]])))
  expect_equal(test_classes(fits[[1]], "lmr")$statistic, test$statistic / (1 + 1 / (3 * log(120))))
})

test_that("the bootstrap finds a real class, and not a spare one", {
  test <- test_classes(fit_growth(), replicates = 19)
  expect_identical(test$p.value, 1 / 20)
  expect_length(test$statistics, 19)
  expect_output(print(test), "2 classes against 1")
  expect_s3_class(plot(test), "ggplot")
  spare <- test_classes(suppressWarnings(fit_growth(growth_data(shares = 1))), replicates = 19)
  expect_gt(spare$p.value, 0.1)
  expect_equal(spare$p.value, (1 + sum(spare$statistics >= spare$statistic)) / 20)
  expect_identical(tidy(spare)$p.value, spare$p.value)
})

test_that("a class that collapses counts as zero", {
  data <- transform(growth_data(n = 40, shares = 1, visits = 3), y = as.integer(dose > 0.5))
  fit <- suppressWarnings(fit_gbtm(y ~ 1, data, "id", "time", 2, order = 0, family = binomial(), control = seeded()))
  test <- test_classes(fit, replicates = 15)
  expect_gt(test$collapsed, 0)
  expect_gte(sum(test$statistics == 0), test$collapsed)
  expect_length(test$statistics, 15)
})

test_that("replicates are the same under any plan, and a failure is kept", {
  fit <- fit_growth(growth_data(n = 40))
  alone <- test_classes(fit, replicates = 4)
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  expect_identical(test_classes(fit, replicates = 4), alone)
  results <- run_replicates(3, function(i, control) if (i == 2) stop("no") else control$seed, seeded())
  expect_identical(has_failed(results), c(FALSE, TRUE, FALSE))
})

test_that("fits that cannot be tested are refused", {
  expect_error(test_classes(fit_growth(ng = 1)), class = "trajmix_error_argument")
  weighted <- fit_growth(transform(growth_data(), w = 1 + id %% 2), weights = "w")
  expect_error(test_classes(weighted), "sampling weights")
  expect_lt(test_classes(weighted, "lmr")$p.value, 0.05)
  expect_error(test_classes(fit_growth(), smaller = fit_growth(growth_data(seed = 2), ng = 1)), "different rows")
})

test_that("a fit from a start is tested only if the search finds nothing better", {
  fit <- fit_growth()
  given <- update(fit, start = coef(fit), control = seeded(max_iterations = 0))
  expect_equal(test_classes(given, replicates = 2)$statistic, test_classes(fit, "vlmr")$statistic, tolerance = 1e-5)
  data <- data.frame(id = 1:90, y = rep(c(0, 10, 30), 30) + sin(1:90))
  poor <- fit_lca("y", data, 2, family = gaussian(), residual = "class", start = c(0.7, 0, 20, 0.5, 100))
  expect_error(test_classes(poor, replicates = 2), "Refit without `start`")
})

test_that("replicates leave R's generator as they found it", {
  withr::local_preserve_seed()
  suppressWarnings(rm(".Random.seed", envir = globalenv()))
  run_replicates(2, function(i, control) runif(1), seeded())
  expect_identical(RNGkind(), c("Mersenne-Twister", "Inversion", "Rejection"))
  set.seed(1)
  before <- .Random.seed
  run_replicates(2, function(i, control) runif(1), seeded())
  expect_identical(.Random.seed, before)
})
