fit <- fit_growth(growth_data(n = 200))
evidence <- assess_credibility(fit, c(0, 2, 4), replicates = 199, subsamples = 2, top = 1, breaks = c(0, 1, 4))

test_that("a contrast from replicates has their quantiles, and agrees with the delta method", {
  values <- as.matrix(evidence$bootstrap)
  lines <- values[, c("class2:(Intercept)", "class2:time")] - values[, c("class1:(Intercept)", "class1:time")]
  difference <- lines %*% rbind(1, c(0, 2, 4))
  boot <- tidy(evidence$bootstrap_contrast)
  expect_equal(boot$conf.low, apply(difference, 2, quantile, 0.025, type = 6, names = FALSE))
  expect_equal(boot$std.error, tidy(evidence$contrast)$std.error, tolerance = 0.15)
  inside <- colSums(t(difference) < boot$band.low | t(difference) > boot$band.high) == 0
  expect_true(mean(inside) >= 0.95 && mean(inside) < 0.98)
  expect_identical(tidy(evidence$bootstrap_contrast, "tests")$p.value, 1 / 200)
})

test_that("the evidence is gathered by time", {
  table <- tidy(evidence)
  sizes <- colSums(class_probs(fit)[c("prob1", "prob2")])
  expect_equal(table$subjects, rep(sizes[["prob2"]], 3))
  expect_equal(table$subjects_versus, rep(sizes[["prob1"]], 3))
  refits <- subset(tidy(evidence$sensitivity), time == 2)$estimate
  expect_identical(c(table$refit.low[2], table$refit.high[2]), range(refits))
  expect_output(print(evidence), "Stability of the classes")
  expect_named(assess_credibility(fit, replicates = 0, analyses = NULL), c("contrast", "support"))
})

test_that("a hazard ratio is drawn on a log axis above the numbers at risk", {
  data <- transform(pbc, exit = futime / 365.25)
  joint <- fit_joint(log(bili) ~ year, data, "id", "year", 2,
    survival = Surv(exit, status == 2) ~ 1, control = seeded()
  )
  evidence <- assess_credibility(joint, type = "hazard_ratio", replicates = 0, analyses = NULL)
  built <- ggplot2::ggplot_build(plot(evidence))
  labels <- lapply(built$layout$panel_params, function(panel) panel$y$get_labels())
  expect_length(labels, 3)
  expect_true("1" %in% labels[[1]] && "0" %in% labels[[2]])
})

test_that("a time outside the windows has no count, and a summary shows its range", {
  outside <- assess_credibility(fit, c(0, 4), type = "change", breaks = c(0, 2), replicates = 0, analyses = NULL)
  expect_identical(tidy(outside)$subjects, NA_real_)
  expect_output(print(outside), "0 to 4 .* no window.*Test of no difference")
})

test_that("replicates have the fit's coefficients", {
  expect_identical(coef(evidence$bootstrap), coef(fit))
})
