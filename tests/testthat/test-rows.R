test_that("the steps that normal variables pass are those of pnorm(), with and without a grid", {
  set.seed(1)
  cuts <- sort(rnorm(20))
  steps <- runif(20) / 10
  for (count in c(50, 20000)) {
    for (sd in list(rep(0.6, count), runif(count, 0.6, 0.9))) {
      mean <- runif(count, -2, 2)
      expected <- drop(pnorm(outer(mean, cuts, `-`) / sd) %*% steps)
      expect_lt(max(abs(normal_steps(mean, sd, cuts, steps) - expected)), 1e-9)
    }
  }
  expect_equal(which(is.na(normal_steps(replace(mean, 7, NA), sd, cuts, steps))), 7)
})

test_that("summaries of columns are those of R", {
  set.seed(2)
  values <- cbind(matrix(round(rnorm(117), 1), 39), c(Inf, NA, rnorm(37)), NA)
  tails <- c(0.001, 0.025, 0.3, 0.5, 0.975, 0.999)
  expected <- apply(values, 2, quantile, tails, type = 6, na.rm = TRUE, names = FALSE)
  expect_equal(column_quantiles(values, tails), t(expected))
  known <- values[, 1:3]
  expect_equal(column_spreads(known), apply(known, 2, sd))
  ranks <- lapply(list(known, -known), apply, 2, rank, ties.method = "max")
  expect_equal(row_depths(known), apply(do.call(pmin, ranks), 1, min))
})

test_that("logs are normalised without overflow, and a missing one spoils only its row", {
  logs <- rbind(c(1000, 1000 + log(3)), c(-Inf, -5000), c(NA, 0))
  expect_equal(normalise_logs(logs), rbind(c(0.25, 0.75), 0:1, NA))
})

test_that("rows with the same covariates are predicted as they would be alone", {
  fit <- fit_lcmm(distance ~ log(age) + Sex, nlme::Orthodont, "Subject")
  rows <- data.frame(age = c(9, 12, NA, 9, 12, 9), Sex = c("Male", "Male", "Male", "Female", "Male", "Male"))
  alone <- do.call(rbind, lapply(c(1, 2, 4:6), function(i) predict(fit, rows[i, ])))
  expect_equal(predict(fit, rows)[-3, ], alone, ignore_attr = TRUE)
  expect_error(predict(fit, transform(rows, age = c(0, 1, 1, 1, 1, 0))), "rows 1.* 6", class = "trajmix_error")
})

test_that("a probability that has rounded to 1 leaves the other parameters their scores", {
  set.seed(3)
  class <- rep(0:1, 150)
  answers <- data.frame(sure = pmax(class, rbinom(300, 1, 0.1)), replicate(4, rbinom(300, 1, 0.1 + 0.8 * class)))
  answers$sure[rowSums(answers[-1]) >= 2] <- 1
  fit <- suppressWarnings(fit_lca(names(answers), answers, 2, control = trajmix_control(threads = 1)))
  rounded <- fit
  rounded$parameters$table[which.max(fit$parameters$table)] <- 1000
  expect_equal(subject_scores(rounded), subject_scores(fit), tolerance = 1e-5)
  expect_equal(sum(is.na(subject_scores(rounded)[1, ])), 1)
})
