test_that("held-out likelihoods are those of plain R, with weights and clusters", {
  data <- transform(growth_data(), w = 1 + id %% 3, site = id %% 20)
  fit <- fit_growth(data, ng = 1, random = ~ -1, weights = "w", cluster = "site")
  validation <- cross_validate(fit, 4)
  fold <- validation$subjects$fold[data$id]
  expect_true(all(tapply(fold, data$site, var) == 0))
  density <- unsplit(lapply(1:4, function(i) {
    line <- lm(y ~ time, data[fold != i, ], weights = w)
    held <- data[fold == i, ]
    dnorm(held$y, predict(line, held), sqrt(weighted.mean(resid(line)^2, weights(line))), log = TRUE)
  }), fold)
  own <- c(rowsum(density, data$id))
  weight <- (1 + 1:120 %% 3) / 2
  expect_equal(c(validation$logLik), own, tolerance = 1e-5)
  expect_equal(tidy(validation)$logLik, sum(weight * own), tolerance = 1e-5)
  totals <- rowsum(weight * (own - weighted.mean(own, weight)), 1:120 %% 20)
  expect_equal(tidy(validation)$std.error, sqrt(20) * sd(totals), tolerance = 1e-4)
  expect_error(cross_validate(fit, 21), "20 clusters")
})

test_that("a mixture is scored by the fit to the other folds, and models share their folds", {
  data <- growth_data()
  validation <- cross_validate(enumerate_classes(fit_growth(data), 1:2), 3)
  is_held <- validation$subjects$fold == 1
  trained <- fit_growth(data[!is_held[data$id], ])
  held <- fit_growth(data[is_held[data$id], ], start = coef(trained), control = seeded(max_iterations = 0))
  expect_equal(sum(validation$logLik[is_held, 2]), loglik(held), tolerance = 1e-5)
  table <- tidy(validation)
  expect_identical(table$preferred, c(FALSE, TRUE))
  expect_equal(table$difference_se[1], sqrt(120) * sd(validation$logLik[, 1] - validation$logLik[, 2]))
  expect_equal(tidy(cross_validate(fit_growth(data[600:1, ]), 3))$logLik, table$logLik[2], tolerance = 1e-6)
  expect_output(print(validation), "Preferred: 2 classes")
  expect_gt(nrow(ggplot2::layer_data(plot(validation))), 0)
})

test_that("rare levels and categories are always among the training subjects", {
  data <- growth_data()
  data$group <- ifelse(data$id == 7, "alone", ifelse(data$id <= 40, paste("pair", data$id %% 20), "rest"))
  data$group[data$id == 27] <- "rest"
  data$rating <- replace(1 + (data$dose > 0.5), data$id == 50 & data$time == 0, 3)
  fit <- fit_gbtm(rating ~ group, data, "id", "time", order = 0, family = ordinal_logit(), control = seeded())
  validation <- cross_validate(fit, 2)
  fold <- validation$subjects$fold
  expect_identical(which(is.na(fold)), c(7L, 50L))
  expect_true(all(fold[1:20] != fold[21:40], na.rm = TRUE))
  expect_output(print(validation), "subjects\\s+7,\\s+50")
})

test_that("the subjects of a row with a frequency are shared among the folds", {
  patterns <- transform(expand.grid(a = 0:1, b = 0:1), n = c(40, 10, 20, 30))
  validation <- cross_validate(fit_lca(c("a", "b"), patterns, freq = "n", control = seeded()), 5)
  each <- cbind(patterns[validation$subjects$row, ], fold = validation$subjects$fold)
  expected <- vapply(1:5, function(i) {
    sum(dbinom(t(each[each$fold == i, 1:2]), 1, colMeans(each[each$fold != i, 1:2]), log = TRUE))
  }, 0)
  expect_identical(nrow(each), 100L)
  expect_equal(tidy(validation)$logLik, sum(expected), tolerance = 1e-5)
})
