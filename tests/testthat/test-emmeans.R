# The methods for emmeans and sandwich.

data <- transform(growth_data(), clinic = id %% 30, w = 1 + id %% 3)

test_that("the grid's means and intervals are those of predict(), by class name", {
  skip_if_not_installed("emmeans")
  fit <- fit_growth(data, log(y) ~ splines::ns(time, 2) + group + offset(dose / 20), mixture = ~ splines::ns(time, 2))
  fit <- relabel_classes(fit, 2:1, names = c("up", "down"))
  expected <- predict(fit, data.frame(time = c(0, 3), group = "b", dose = 0.2))
  for (mode in c("link", "mean")) {
    at <- list(time = c(0, 3), group = "b", dose = 0.2)
    found <- summary(emmeans::emmeans(fit, ~ time + class, at = at, mode = mode))
    expect_identical(found$class, expected$class)
    expect_equal(c(found$emmean, found$asymp.LCL), c(expected$estimate, expected$conf.low), tolerance = 1e-7)
  }
  found <- summary(emmeans::emmeans(fit, ~ time + class, at = at, type = "response"))
  expect_equal(found$response, exp(expected$estimate))
})

test_that("trends, contrasts and class weights agree with the fit", {
  skip_if_not_installed("emmeans")
  fit <- fit_growth(transform(data, class = group), y ~ time + class, mixture = ~time)
  slopes <- c("class1:time", "class2:time")
  trends <- emmeans::emtrends(fit, ~class, var = "time")
  expect_equal(summary(trends)$time.trend, unname(coef(fit)[slopes]))
  expect_equal(summary(pairs(trends))$SE, sqrt(sum(vcov(fit)[slopes, slopes] * c(1, -1, -1, 1))))
  tests <- emmeans::joint_tests(fit)
  expect_equal(2 * tests$F.ratio[tests$`model term` == "class_data"], anova(fit)["class", "Chisq"], tolerance = 1e-2)
  grid <- emmeans::ref_grid(fit)@grid
  expect_equal(c(rowsum(grid$.wgt., grid$class)), 5 * unname(colSums(class_probs(fit)[3:4])))
})

test_that("one class gives what emmeans gives for lm() and glm(), with empty cells not estimable", {
  skip_if_not_installed("emmeans")
  gaps <- transform(data[data$group != "a" | data$time != 4, ], high = as.numeric(dose > 0.5))
  ours <- fit_lcmm(y ~ factor(time) * group, gaps, "id", "time", random = ~ -1)
  means <- function(fit, ...) summary(suppressMessages(emmeans::emmeans(fit, ~group, ...)))
  expect_equal(means(ours)$emmean, means(lm(y ~ factor(time) * group, gaps))$emmean, tolerance = 1e-6)
  expect_identical(is.na(means(ours)$emmean), c(TRUE, FALSE, FALSE))
  binary <- fit_gbtm(high ~ group, gaps, "id", "time", ng = 1, order = 1, family = binomial())
  theirs <- means(glm(high ~ time + group, binomial, gaps), type = "response")
  found <- means(binary, type = "response")
  expect_equal(c(found$prob, found$SE), c(theirs$prob, theirs$SE), tolerance = 1e-4)
})

test_that("families without a link, categories and items give their means", {
  skip_if_not_installed("emmeans")
  data$grade <- findInterval(data$y, c(10, 16))
  fit <- fit_gbtm(grade ~ 1, data, "id", "time", 1, order = 1, family = ordinal_logit())
  expected <- predict(fit, data.frame(time = 2), by_category = TRUE)
  expect_equal(summary(emmeans::emmeans(fit, ~time, category = 1))$emmean, expected$estimate[2])
  expect_equal(summary(emmeans::emmeans(fit, ~time))$emmean, predict(fit, data.frame(time = 2))$estimate)
  expect_error(emmeans::emmeans(fit, ~time, category = 7), "one of")
  expect_error(emmeans::emmeans(strip_data(fit), ~time), "strip_data")
  items <- data.frame(a = data$y > 12, b = data$y + data$dose * 9 > 18, c = data$y + data$x * 4 > 14)
  lca <- suppressWarnings(fit_lca(names(items), items, 2, control = seeded()))
  found <- summary(emmeans::emmeans(lca, ~class, outcome = "c"))
  expect_equal(found$emmean, predict(lca, outcome = "c")$estimate)
})

test_that("sandwich gives the fit's own robust and clustered covariances", {
  skip_if_not_installed("sandwich")
  shuffled <- data[rev(seq_len(nrow(data))), ]
  fit <- fit_growth(shuffled, classmb = ~x)
  expect_equal(sandwich::estfun(fit), subject_scores(fit), tolerance = 1e-5)
  expect_equal(sandwich::sandwich(fit), vcov(fit, type = "sandwich"), tolerance = 1e-6)
  weighted <- update(fit, weights = "w", data = shuffled, start = fit)
  clustered <- update(weighted, cluster = "clinic", data = shuffled, start = weighted)
  expect_equal(sandwich::vcovCL(weighted, cluster = class_probs(fit)$id %% 30), vcov(clustered), tolerance = 1e-4)
})

test_that("sandwich leaves out a boundary, and counts frequencies", {
  skip_if_not_installed("sandwich")
  fit <- fit_growth(transform(data, y = dose - ave(dose, id) + time), ng = 1, random = ~1)
  kept <- c("(Intercept)", "time", "var(residual)")
  expect_equal(sandwich::sandwich(fit), vcov(fit, type = "sandwich")[kept, kept], tolerance = 1e-6)
  counts <- cbind(expand.grid(a = 0:1, b = 0:1, c = 0:1), n = c(60, 15, 12, 14, 16, 13, 11, 50))
  lca <- fit_lca(c("a", "b", "c"), counts, 2, freq = "n", control = seeded())
  expect_identical(nrow(sandwich::estfun(lca)), nobs(lca))
  expect_equal(sandwich::sandwich(lca), vcov(lca, type = "sandwich"), tolerance = 1e-6)
})
