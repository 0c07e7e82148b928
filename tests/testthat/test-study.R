test_that("the measures are those of the single fits, relabelled by hand", {
  population <- two_lines()
  gap <- list(gap = c("class2:time" = 1, "class1:time" = -1))
  study <- simulate_study(population, 80, replicates = 8, contrasts = gap, control = seeded_control(5))
  fits <- lapply(with_own_seed(5, sample.int(.Machine$integer.max, 8)), function(seed) {
    with_own_seed(seed, {
      control <- seeded_control(draw_seed())
      data <- draw_population(population, 80, control)
    })
    fit <- fit_lcmm(y ~ time, data, "id", "time", ng = 2, control = control)
    fit <- relabel_classes(fit, order(coef(fit)[c("class1:(Intercept)", "class2:(Intercept)")]))
    c(fit = list(fit), accuracy = mean(class_probs(fit)$class == data$true_class[data$time == 0]))
  })
  over_fits <- function(of) sapply(fits, function(x) of(x$fit))
  errors <- over_fits(coef) - coef(population)
  limits <- lapply(1:2, function(side) over_fits(function(fit) confint(fit)[, side]))
  table <- study$parameters[match(rownames(errors), study$parameters$name), ]
  same <- function(found, expected) expect_equal(found, expected, ignore_attr = TRUE, tolerance = 1e-6)
  same(table$bias, rowMeans(errors))
  same(table$bias_mcse, apply(errors, 1, sd) / sqrt(8))
  same(table$std_bias, rowMeans(errors) / apply(errors, 1, sd))
  same(table$rmse, sqrt(rowMeans(errors^2)))
  same(table$se_ratio, rowMeans(over_fits(function(fit) sqrt(diag(vcov(fit))))) / apply(errors, 1, sd))
  same(table$coverage, rowMeans(limits[[1]] < coef(population) & coef(population) < limits[[2]]))
  same(table$power[1:5], rowMeans(limits[[1]] > 0 | limits[[2]] < 0)[1:5])
  same(study$parameters$bias[study$parameters$name == "gap"], mean(errors["class2:time", ] - errors["class1:time", ]))
  same(study$fits$accuracy, mean(sapply(fits, `[[`, "accuracy")))
  same(study$fits$BIC, mean(over_fits(BIC)))
  same(study$classes$estimate, rowMeans(over_fits(class_shares)))
})

test_that("Monte Carlo errors match the spread of the measures, even for skewed estimates", {
  set.seed(1)
  measures <- t(replicate(300, unlist(parameter_measures(
    data.frame(estimate = rgamma(200, 4), truth = 3, std.error = runif(200, 1, 3), link = "identity", is_tested = TRUE),
    function(rows) 200, 0.95
  ))))
  names <- c("bias", "median_bias", "std_bias", "rmse", "sd", "se_ratio", "coverage", "power")
  ratios <- colMeans(measures[, paste0(names, "_mcse")]) / apply(measures[, names], 2, sd)
  expect_lt(max(abs(ratios - 1)), 0.15)
})

test_that("classes are paired by optimal assignment, or by size", {
  true <- rep(1:3, c(5, 3, 2))
  units <- list(
    variable = 1L, true = true, posterior = diag(3)[c(2, 2, 2, 2, 1, 1, 3, 3, 1, 1), ], shares = c(0.45, 0.35, 0.2),
    true_shares = c(0.5, 0.3, 0.2)
  )
  expect_equal(pair_classes(units, "matched")$order, c(2, 3, 1))
  expect_equal(pair_classes(units, "matched")$classes$correct, c(4, 2, 2))
  expect_equal(pair_classes(units, "size")$order, 1:3)
  units[c("posterior", "shares")] <- list(diag(2)[c(2, 2, 2, 2, 2, 2, 2, 2, 1, 1), ], c(0.2, 0.8))
  expect_equal(pair_classes(units, "matched")$classes$correct, c(5, 0, 2))
})

test_that("an absent class is reported as such, and not scored", {
  study <- simulate_study(update(two_lines(), shares = c(0.97, 0.03)), 25, replicates = 12, control = seeded_control())
  classes <- study$replicates$classes
  has_member <- classes$replicate[classes$class == 2 & classes$members > 0]
  estimates <- study$replicates$estimates
  expect_equal(study$classes$absent, c(0, 1 - length(has_member) / 12))
  expect_gt(study$classes$absent[2], 0)
  expect_true(all(estimates$replicate[estimates$class %in% 2] %in% has_member))
  expect_lte(study$classes$found[2], length(has_member) / 12)
  expect_output(print(study), "had no member")
})

test_that("criteria, wrong models and failed fits are counted", {
  study <- simulate_study(two_lines(), 100, NULL, 4, ng = 1:3, structures = c("A", "E"), control = seeded_control())
  bic <- tidy(study, "class_counts")[study$class_counts$criterion == "BIC", ]
  expect_equal(bic$series, c("A", "E"))
  expect_equal(c(bic$more[1], bic$correct[2]), c(1, 1))
  expect_equal(subset(study$choices, criterion == "BIC" & chosen > 0)$model, "E, 2 classes")
  expect_equal(subset(study$parameters, model == "E, 3 classes")$name, c("var(Intercept)", "var(residual)"))
  expect_gt(subset(study$parameters, model == "A, 2 classes" & name == "var(residual)")$bias, 0.5)
  expect_output(print(study), "true number of classes")
  for (type in c("coverage", "shares", "choices")) expect_no_warning(ggplot2::ggplot_build(plot(study, type)))
  for (type in eval(formals(autoplot.trajmix_study)$type)) expect_gt(nrow(plot(study, type)$data), 0)
  expect_error(plot(study, parameters = "slope"), "`parameters`", class = "trajmix_error")

  fails <- specify_model(two_lines(), start = function(data) if (data$y[1] > 13) stop("no luck"))
  study <- simulate_study(two_lines(), 60, fails, replicates = 8, control = seeded_control())
  expect_true(study$fits$errors %in% 1:7)
  expect_equal(max(study$parameters$power, na.rm = TRUE), 1 - study$fits$errors / 8)
  expect_output(print(study), "no luck")
  expect_error(simulate_study(two_lines(), 60, specify_model(fit_lcmm, y ~ age)), "`age`", class = "trajmix_error")
})

test_that("a sample without the lowest category is not held to the true intercept", {
  population <- specify_population(
    specify_model(fit_gbtm, y ~ 1, order = 0, family = ordinal_logit()), list(fixed = 4, threshold = 4),
    visits = 0:1, values = list(y = 1:3)
  )
  study <- simulate_study(population, 20, replicates = 10, control = seeded_control())
  intercept <- study$parameters[study$parameters$name == "(Intercept)", ]
  expect_true(intercept$used %in% 2:9)
  expect_lt(abs(intercept$bias), 1)
})

test_that("statuses are matched wave by wave", {
  population <- specify_population(
    specify_model(fit_lta, letters[1:4], ng = 2, stationary = TRUE),
    list(item = rbind(rep(0.9, 4), rep(0.1, 4)), transition = rbind(c(0.6, 0.4), c(0.1, 0.9))), c(0.3, 0.7), 1:3,
    missed = 0.2
  )
  study <- simulate_study(population, 400, replicates = 3, control = seeded_control())
  expect_gt(study$fits$accuracy, 0.95)
  expect_lt(max(abs(study$parameters$bias[study$parameters$part != "membership"])), 0.07)
})

test_that("the search for a sample size agrees with the formula for a slope", {
  line <- specify_population(
    specify_model(fit_lcmm, y ~ time, random = ~ -1), list(fixed = c(1, 0.2), residual = 1),
    visits = 0:3
  )
  exact <- function(n) pnorm(0.2 * sqrt(5 * n) - qnorm(0.975))
  found <- find_sample_size(line, "time", 0.99, range = c(20, 40), replicates = 40, control = seeded_control())
  expect_lt(max(abs(found$table$power - exact(c(20, 40))) / found$table$power_mcse), 3)
  expect_output(print(found), "No size up to 40")
  ample <- find_sample_size(line, "time", range = 200:201, replicates = 3, sound = FALSE, control = seeded_control())
  expect_output(print(ample), "200 subjects are enough")
  tried <- NULL
  while (!is.na(n <- next_size(tried, c(5L, 1000L)))) tried <- rbind(tried, data.frame(n, enough = exact(n) >= 0.8))
  expect_equal(min(tried$n[tried$enough]), (qnorm(0.975) + qnorm(0.8))^2 / (0.2^2 * 5), tolerance = 0.05)
  expect_lt(nrow(tried), 10)
  expect_s3_class(ggplot2::ggplot_build(plot(found)), "ggplot_built")
  expect_error(find_sample_size(line, "var(residual)"), "among the coefficients", class = "trajmix_error")
})

test_that("a size is unsound only beyond Monte Carlo error", {
  table <- data.frame(
    name = c("a", "b"), truth = c(1, 0), sd = 1, bias = c(0.11, 0.3), bias_mcse = 0.01, se_ratio = 0.92,
    se_ratio_mcse = 0.01, coverage = 0.9, intervals = 1000
  )
  goal <- list(judged = c("a", "b"), parameters = "b")
  expect_equal(unsound_respects(table, goal, 0.95), "standard error of b")
  table[c("bias", "se_ratio", "coverage")] <- list(0.13, 1, c(0.95, 0.88))
  expect_equal(unsound_respects(table, goal, 0.95), c("bias of a", "coverage of b"))
})

test_that("markers that are fitted in another unit count towards power, and not towards bias", {
  population <- specify_population(
    specify_model(fit_lcmm, markers(a, b) ~ time, link = linear_link(c(0, 10))),
    list(fixed = c(5, 4), residual = 16, "a:link:slope" = 1, "b:link:slope" = 1, "b:link:origin" = 0),
    visits = 0:3
  )
  study <- simulate_study(population, 50, replicates = 10, control = seeded_control())
  slope <- study$parameters[study$parameters$name == "latent:time", ]
  expect_true(slope$used %in% 1:9)
  expect_equal(slope$power, 1)
})
