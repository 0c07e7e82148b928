data <- growth_data(n = 100, visits = 6)
fit <- fit_growth(data, y ~ time + x, mixture = ~time)
times <- c(1, 5)
difference <- function(fit) tidy(contrast_classes(fit, times))$estimate
found <- contrast_sensitivity(fit, times, truncate = 3, samples = 4, top = 3)
variant <- function(found, name) found$estimates$estimate[found$estimates$variant == name]

test_that("each analysis is the refit that a user would make", {
  expect_equal(variant(found, "up to 3"), difference(update(fit, data = subset(data, time <= 3))), tolerance = 1e-4)
  id <- found$influence$id[1]
  without <- update(fit, data = data[data$id != id, ])
  expect_equal(variant(found, paste("without", id)), difference(without), tolerance = 1e-4)
  curved <- update(fit, . ~ . + splines::ns(time, 3), mixture = ~ . + splines::ns(time, 3))
  expect_equal(variant(found, "spline added"), difference(curved), tolerance = 1e-4)
  swapped <- contrast_sensitivity(fit, times, analyses = "shape", shapes = list(mine = relabel_classes(curved, 2:1)))
  expect_equal(variant(swapped, "mine"), difference(curved))
  expect_equal(found$estimates$main[1:2], difference(fit))
})

test_that("one step approximates the refit, and random halves vary by about a standard error", {
  expect_equal(found$influence$one_step, found$influence$refit, tolerance = 0.2)
  halves <- contrast_sensitivity(fit, 5, analyses = "subsample", samples = 30)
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
  found <- contrast_sensitivity(fit, times, analyses = c("truncation", "thinning"), truncate = 4, samples = 2)
  expect_equal(variant(found, "up to 4"), difference(update(fit, data = subset(leaving, time <= 4))), tolerance = 1e-3)
  expect_true(all(is.na(found$refits$failed)))
})
