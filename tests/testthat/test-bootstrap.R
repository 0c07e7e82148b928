data <- growth_data(n = 300, shares = c(5, 3, 2))
fit <- fit_growth(data, ng = 3, classmb = ~x)
boot <- bootstrap_fit(fit, replicates = 200)

test_that("bootstrap and delta-method errors agree where classes are well separated", {
  ratio <- tidy(boot)$std.error / tidy(fit)$std.error
  expect_equal(median(ratio), 1, tolerance = 0.1)
  expect_true(all(ratio > 0.7 & ratio < 1.4))
  expect_false(any(boot$replicates$failed | boot$replicates$ambiguous))
  expect_true(all(boot$stability$stability > 0.9))
  expect_output(print(boot), "200 replicates: 0 failed")
  expect_s3_class(plot(boot), "ggplot")
})

test_that("intervals are quantiles, and bands hold whole curves", {
  values <- as.matrix(boot)
  expect_identical(colnames(values), names(coef(fit)))
  expect_equal(vcov(boot), cov(values))
  expect_equal(c(confint(boot, "class2:time", 0.8)), unname(quantile(values[, "class2:time"], c(0.1, 0.9), type = 6)))
  ratios <- subset(tidy(boot, exponentiate = TRUE), term == "x")
  expect_equal(ratios$conf.low, exp(subset(tidy(boot), term == "x")$conf.low))
  predicted <- subset(predict(boot, data.frame(time = 0:4)), class == 2)
  curves <- values[, c("class2:(Intercept)", "class2:time")] %*% rbind(1, 0:4)
  expect_equal(predicted$conf.high, apply(curves, 2, quantile, 0.975, type = 6, names = FALSE))
  inside <- colSums(t(curves) < predicted$band.low - 1e-9 | t(curves) > predicted$band.high + 1e-9) == 0
  expect_true(mean(inside) >= 0.95 && mean(inside) < 0.98)
})

test_that("a replicate is the fit of the resampled subjects", {
  small <- fit_growth(growth_data(n = 60))
  task <- bootstrap_task(small, "full")
  table <- withr::with_seed(1, task(1, seeded()))$table
  copies <- withr::with_seed(1, resampled_weights(own_frame(small)))
  resampled <- growth_data(n = 60)[rep(1:300, rep(copies, each = 5)), ]
  resampled$id <- paste(resampled$id, sequence(rep(copies, each = 5)))
  times <- data.frame(time = 0:1)
  small$parameters$table <- table
  expect_equal(predict(small, times)$estimate, predict(fit_growth(resampled), times)$estimate, tolerance = 1e-3)
})

test_that("clusters are resampled whole, and counted patterns subject by subject", {
  withr::local_seed(1)
  weights <- resampled_weights(list(weights = rep(1:2, 6), cluster = rep(letters[1:4], each = 3)))
  copies <- matrix(weights / rep(1:2, 6), 3)
  expect_identical(copies[1, ], copies[3, ])
  expect_identical(sum(copies[1, ]), 4)
  weights <- resampled_weights(list(weights = c(1000, 0, 500), counts = c(1000, 0, 500)))
  expect_equal(weights, c(1000, 0, 500), tolerance = 0.1)
  expect_identical(sum(weights), 1500)
})

test_that("labels are aligned by optimal assignment, within kinds", {
  first <- diag(3)[rep(1:3, c(5, 3, 2)), ]
  found <- match_classes(first, first[, c(3, 1, 2)], rep(1, 10))
  expect_identical(found, list(order = c(2L, 3L, 1L), overlap = c(1, 1, 1), is_ambiguous = FALSE))
  expect_identical(match_classes(first, first[, c(2, 1, 3)], rep(1, 10), kinds = 1:3)$order, 1:3)
  merged <- diag(3)[c(1, 1, 1, 2, 2, 3, 3, 3, 3, 3), ]
  expect_true(match_classes(first, merged, rep(1, 10))$is_ambiguous)
  full <- bootstrap_fit(fit, replicates = 5, search = "full")
  expect_equal(as.matrix(full), as.matrix(boot)[1:5, ], tolerance = 1e-2)
})

test_that("every kind of model can be bootstrapped", {
  data <- transform(growth_data(n = 150), high = y > 14, low = y + dose < 13, exit = 4 + (id %% 7) / truth)
  fits <- list(
    fit_gbtm(high ~ 1, data, "id", "time", 2, order = c(0, 1), family = binomial(), control = seeded()),
    fit_joint(y ~ time, data, "id", "time", 2, survival = Surv(exit) ~ 1, control = seeded()),
    fit_dual(list(gbtm_outcome(y ~ 1), gbtm_outcome(x ~ 1, order = 0)), data, "id", "time", control = seeded()),
    fit_lta(c("high", "low"), data, "id", "time", 2, stationary = TRUE, control = seeded())
  )
  for (one in fits) {
    table <- tidy(bootstrap_fit(one, replicates = 30))
    shares <- table[table$part == "share", ]
    expect_equal(shares$std.error, subset(tidy(one), part == "share")$std.error, tolerance = 0.4)
    expect_true(all(shares$conf.low < shares$estimate & shares$estimate < shares$conf.high))
  }
})

test_that("a refit that leaves its start behind gets the fit's sign of the random intercept", {
  fit <- fit_statuses(status_panel(loading = 1.5), ng = 2, stationary = TRUE, random_intercept = TRUE, nodes = 41)
  frame <- fit_frame(fit)
  start <- initial_parameters(fit$model)
  is_loading <- start$index[, 1] > 0 & start$index[, 1] == start$index[, 2]
  # Equal classes are a saddle point, where the first start stays.
  start$table[] <- ifelse(is_loading, -1, 0)
  refit <- refit_table(fit$model, engine_spec(fit$model, frame), frame$subjects, start, "nearby", seeded())
  expect_identical(sign(refit$table[is_loading, 1]), rep(1, 4))
})

test_that("groups keep their orders under the full search", {
  data <- transform(subset(pbc, id <= 150), w = 1 + id %% 3)
  fit <- fit_gbtm(log(bili) ~ 1, data, "id", "year", ng = 3, order = c(1, 2, 0), weights = "w", control = seeded())
  expect_gt(min(bootstrap_fit(fit, 8, search = "full")$stability$stability), 0.75)
})
