data <- growth_data(n = 100, visits = 6)
fit <- fit_growth(data, y ~ time + x, mixture = ~time)
times <- c(1, 5)
difference <- function(fit) tidy(contrast_classes(fit, times))$estimate
found <- contrast_sensitivity(fit, times, truncate = 3, subsamples = 4, top = 3)
variant <- function(found, name) found$estimates$estimate[found$estimates$variant == name]

test_that("each analysis is the refit that a user would make", {
  expect_equal(variant(found, "up to 3"), difference(update(fit, data = subset(data, time <= 3))), tolerance = 1e-4)
  id <- found$influence$id[1]
  without <- update(fit, data = data[data$id != id, ])
  expect_equal(variant(found, paste("without", id)), difference(without), tolerance = 1e-4)
  curved <- update(fit, . ~ . + splines::ns(time, 3), mixture = ~ . + splines::ns(time, 3))
  expect_equal(variant(found, "spline added"), difference(curved), tolerance = 1e-4)
  swapped <- contrast_sensitivity(
    fit, times, analyses = "shape", shape_fits = list(mine = relabel_classes(curved, 2:1))
  )
  expect_equal(variant(swapped, "mine"), difference(curved))
  expect_equal(found$estimates$main[1:2], difference(fit))
})

test_that("one step approximates the refit, and random halves vary by about a standard error", {
  expect_equal(found$influence$one_step, found$influence$refit, tolerance = 0.2)
  halves <- contrast_sensitivity(fit, 5, analyses = "subsample", subsamples = 30)
  expect_equal(sd(halves$estimates$shift), 1, tolerance = 0.35)
  expect_true(all(is.na(found$refits$failed)))
  expect_output(print(found), "Half of the visits +4 samples")
  expect_s3_class(plot(found), "ggplot")
})

test_that("what a truncation leaves undetermined is missing", {
  free <- fit_growth(data, y ~ factor(time))
  cut <- contrast_sensitivity(free, times, analyses = c("truncation", "shape"), truncate = 3)
  expect_identical(is.na(variant(cut, "up to 3")), c(FALSE, TRUE))
  expect_match(cut$refits$failed[2], "free at every time")
})

test_that("truncation censors events, and dropout survives thinning", {
  data <- transform(pbc, exit = futime / 365.25, dead = status == 2)
  joint <- fit_joint(log(bili) ~ year, data, "id", "year", 2,
    random = ~year, survival = Surv(exit, dead) ~ 1, clock = "year", control = seeded()
  )
  cut <- contrast_sensitivity(joint, 4, type = "hazard_ratio", analyses = "truncation", truncate = 6)
  refit <- update(joint, data = transform(subset(data, year <= 6), dead = dead & exit <= 6, exit = pmin(exit, 6)))
  expected <- tidy(contrast_classes(refit, 4, type = "hazard_ratio"))$estimate
  expect_equal(cut$estimates$estimate, expected, tolerance = 1e-3)

  leaving <- subset(growth_data(n = 100, visits = 6), time <= 2 + id %% 5)
  fit <- fit_growth(leaving, dropout = dropout_model(1))
  found <- contrast_sensitivity(fit, times, analyses = c("truncation", "thinning"), truncate = 4, subsamples = 2)
  expect_equal(variant(found, "up to 4"), difference(update(fit, data = subset(leaving, time <= 4))), tolerance = 1e-3)
  expect_true(all(is.na(found$refits$failed)))
})

test_that("a contrast follows the members when a refit gives the orders to other groups", {
  data <- transform(subset(pbc, id <= 150), w = 1 + id %% 3)
  fit <- fit_gbtm(log(bili) ~ 1, data, "id", "year", ng = 3, order = c(1, 2, 0), weights = "w", control = seeded())
  cut <- contrast_sensitivity(fit, 2, analyses = "truncation", truncate = 6)
  refit <- update(fit, data = subset(data, year <= 6))
  means <- lapply(list(fit, refit), function(one) predict(one, data.frame(year = 2))$estimate)
  expect_false(identical(order(means[[1]]), order(means[[2]])))
  aligned <- sort(means[[2]])[rank(means[[1]])]
  expect_equal(cut$estimates$estimate, aligned[c(2, 3, 3)] - aligned[c(1, 1, 2)], tolerance = 1e-3)
})

test_that("a cause without events in one class has no ratio, and the others are drawn", {
  data <- transform(data, exit = 6 + id / 100)
  probs <- class_probs(fit)
  data$cause <- ifelse(data$id %in% probs$id[probs$prob1 > 0.9999] & data$id %% 2 == 0, 1, 2 * (data$id %% 3 > 0))
  joint <- suppressWarnings(
    fit_joint(y ~ time, data, "id", "time", 2, survival = Surv(exit, cause) ~ 1, control = seeded())
  )
  found <- contrast_sensitivity(joint, c(6.2, 6.8), type = "hazard_ratio", analyses = "truncation", truncate = 3)
  expect_identical(is.na(found$estimates$main), c(TRUE, TRUE, FALSE, FALSE))
  expect_output(print(found), "no `clock`")
  expect_output(print(contrast_classes(joint, 6.5, type = "hazard_difference")), "baseline hazard is at zero")
  withr::local_pdf(NULL)
  expect_s3_class(ggplot2::ggplotGrob(plot(found)), "gtable")
})

test_that("arguments that cannot apply are refused", {
  expect_error(contrast_sensitivity(fit, times, truncate = 365), "within the follow-up", class = "trajmix_error")
  expect_error(contrast_sensitivity(fit, times, level = 0.9), "`level`", class = "trajmix_error_argument")
  expect_error(contrast_sensitivity(fit, times, shape_fits = ~time), "`shape_fits`", class = "trajmix_error_argument")
})

test_that("every shape has a label of its own", {
  labels <- function(...) contrast_sensitivity(fit, times, analyses = "shape", shape_fits = list(...))$refits$variant
  expect_identical(labels(fit, a = fit, a = fit), c("fit 1", "a", "a.1"))
  expect_identical(labels(fit), "fit 1")
})
