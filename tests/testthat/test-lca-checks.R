cells <- expand.grid(rep(list(0:1), 5)) |> stats::setNames(binary_items)

test_that("with complete answers the statistics are those of the full table", {
  data <- lca_data(200)
  fit <- fit_items(data, group = "sex")
  table <- merge(cells, data.frame(sex = c("f", "m")))
  expected <- rowSums(lca_joint(fit, table)) * c(table(data$sex))[table$sex]
  observed <- tabulate(match(do.call(paste, data[names(table)]), do.call(paste, table)), 64)
  found <- goodness_of_fit(fit)
  by_hand <- c(2 * sum(observed * log(observed / expected), na.rm = TRUE), sum((observed - expected)^2 / expected))
  expect_equal(found$statistic, by_hand, tolerance = 1e-6)
  expect_equal(found$p.value, pchisq(by_hand, 2 * 31 - 12, lower.tail = FALSE), tolerance = 1e-5)
  expect_match(printed(found), "64 cells. It is sparse")
})

test_that("with missing answers G-squared is against the saturated model's maximum", {
  data <- lca_data(300, missing = 0.15)
  fit <- fit_items(data)
  agrees <- apply(cells, 1, function(cell) colSums(t(data[binary_items]) != cell, na.rm = TRUE) == 0)
  p <- rep(1 / 32, 32)
  for (step in 1:3000) p <- p * colMeans(agrees / drop(agrees %*% p))
  expect_equal(goodness_of_fit(fit)$statistic[1], 2 * (sum(log(agrees %*% p)) - loglik(fit)), tolerance = 1e-5)
  expect_identical(goodness_of_fit(fit)$df, c(20, 20))
})

test_that("items that nobody answered together add no degrees of freedom", {
  data <- lca_data()
  data$b1[1:250] <- data$b2[251:500] <- NA
  # The 8 terms with both items are gone.
  expect_identical(goodness_of_fit(fit_items(data))$df[1], 31 - 8 - 11)
})

test_that("the tests hold their level when answers are missing at random", {
  found <- vapply(1:30, function(seed) {
    data <- lca_data(1500, seed)
    data <- data[data$truth < 3, ]
    data$b2[data$b1 == 1 & seq_along(data$b1) %% 2 == 0] <- NA
    fit <- fit_items(data, control = seeded(starts = 2))
    c(goodness_of_fit(fit)$statistic, mean(bivariate_residuals(fit)$statistic))
  }, numeric(3))
  expect_lt(max(abs(rowMeans(found) - c(20, 20, 1)) / apply(found, 1, sd) * sqrt(30)), 3)
})

test_that("there is no p-value where the chi-squared distribution does not apply", {
  data <- transform(lca_data(), w = 1 + b1)
  reasons <- list(
    covariates = fit_items(data, classmb = ~x), weights = fit_items(data, weights = "w"),
    `no degrees` = fit_items(data, binary_items[1:3]),
    `too sparse` = fit_items(data[1:200, ], c(binary_items, "colour", "grade"))
  )
  for (reason in names(reasons)) {
    found <- goodness_of_fit(reasons[[reason]])
    expect_identical(found$p.value, c(NA_real_, NA_real_))
    expect_match(printed(found), paste0("no p-value, because.*", reason))
  }
  expect_identical(bivariate_residuals(reasons$`no degrees`)$df, rep(0L, 3))
  expect_refused(goodness_of_fit(fit_items(data, c("height", "score"), family = gaussian())), "argument", "`height`")
  expect_refused(goodness_of_fit(fit_growth(ng = 1)), "argument", "about items")
  wide <- stats::setNames(lca_data(missing = 0.5)[rep(binary_items, 8)], paste0("q", 1:40))
  expect_refused(goodness_of_fit(fit_items(wide, names(wide), 1)), "limit", "completions")
})

test_that("with one class a bivariate residual is Pearson's statistic of independence", {
  data <- lca_data()
  found <- bivariate_residuals(fit_items(data, c("colour", "grade"), 1))
  expect_equal(found$bvr * 4, unname(chisq.test(data$colour, data$grade)$statistic), tolerance = 1e-6)
  expect_identical(found$df, 4L)
  found <- bivariate_residuals(fit_items(data, c("height", "b1"), 1, family = list(height = gaussian())))
  expect_equal(found$correlation, cor(data$height, data$b1), tolerance = 1e-6)
})

test_that("bivariate residuals find the pair that depends, among items of any kind", {
  data <- lca_data(1000, missing = 0.05)
  data$height <- data$height + 5 * data$b3
  items <- c(binary_items, "colour", "height", "count")
  found <- bivariate_residuals(fit_items(data, items, 3, family = list(height = gaussian(), count = poisson())))
  expect_identical(unlist(found[1, 1:2], use.names = FALSE), c("b3", "height"))
  expect_identical(found$subjects[1], sum(!is.na(data$height)))
  expect_lt(found$adj.p.value[1], 1e-4)
  expect_match(printed(found), "And 13 pairs more")
  expect_identical(class(tidy(found)), "data.frame")
  expect_draws(plot(found))
})

test_that("ranks are those known for small models, and a model that is not identified warns", {
  data <- lca_data()
  rank_of <- function(items, ng, ...) {
    expect_warning(fit <- fit_items(data, items, ng, ...), "not identified", class = "trajmix_warning_not_identified")
    unlist(identification(fit)[c("parameters", "rank", "identified")], use.names = FALSE)
  }
  # Goodman (1974), and the ranks of tables.
  expect_equal(rank_of(binary_items[1:4], 3), c(14, 13, 0))
  expect_equal(rank_of(binary_items[1:2], 2), c(5, 3, 0))
  expect_equal(rank_of(c("colour", "grade"), 2), c(9, 7, 0))
  expect_silent(helped <- fit_items(data, binary_items[1:2], 2, classmb = ~x))
  expect_true(identification(helped)$identified)
  expect_true(identification(fit_items(data, binary_items, 3, group = "sex", group_invariant = FALSE))$identified)
  expect_true(identification(fit_items(data, "height", family = gaussian()))$identified)
})
