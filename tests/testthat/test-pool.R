# Fits to multiply imputed data.

complete <- growth_data()

# Stands in for an imputation of `x` in a third of the subjects.
imputed <- function(i, data = complete) {
  withr::local_seed(i)
  data$x <- data$x + (data$id %% 3 == 0) * stats::rnorm(max(data$id), sd = 0.7)[data$id]
  data
}

fit_each <- function(fixed = y ~ time + x, ..., m = 3) {
  lapply(seq_len(m), function(i) fit_growth(imputed(i), fixed, mixture = ~time, ..., control = seeded(starts = 3)))
}

fits <- fit_each(classmb = ~x, m = 4)
pooled <- pool_fits(fits)

test_that("Rubin's rules on the link scales agree with mice", {
  skip_if_not_installed("mice")
  table <- tidy(pooled)
  # mice puts a floor under the share of variance between imputations; these are above it.
  scales <- list(x = identity, `var(Intercept)` = log, `cor(Intercept, time)` = atanh)
  for (term in names(scales)) {
    row <- max(which(table$term == term))
    link <- scales[[term]]
    each <- do.call(rbind, lapply(fits, function(fit) tidy(fit)[row, ]))
    errors <- (link(each$conf.high) - link(each$conf.low)) / (2 * qnorm(0.975))
    theirs <- mice::pool.scalar(link(each$estimate), errors^2, n = 120, k = length(coef(fits[[1]])))
    expect_equal(link(table$estimate[row]), theirs$qbar)
    expect_equal(c(table$df[row], table$fmi[row]), c(theirs$df, theirs$fmi), tolerance = 1e-4)
    expect_equal(link(table$conf.high[row]), theirs$qbar + qt(0.975, theirs$df) * sqrt(theirs$t), tolerance = 1e-6)
  }
  expect_equal(tidy(pool_fits(mice::as.mira(fits))), table)
})

test_that("the methods agree with each other", {
  table <- tidy(pooled)[fits[[1]]$estimates$free, ]
  expect_equal(unname(coef(pooled)), table$estimate)
  expect_equal(unname(sqrt(diag(vcov(pooled)))), table$std.error)
  expect_equal(unname(confint(pooled)[, 2]), table$conf.high)
  expect_equal(tidy(pooled, exponentiate = TRUE)$conf.low[1:2], exp(table$conf.low[1:2]))
  intercepts <- table[table$part == "fixed" & table$term == "(Intercept)", c("estimate", "conf.low", "df", "fmi")]
  expect_equal(predict(pooled, data.frame(time = 0, x = 0))[names(intercepts)], intercepts, ignore_attr = TRUE)
  prior <- predict(pooled, data.frame(x = 0), type = "prior")
  expect_equal(qlogis(prior$conf.low[2]), table$conf.low[1], tolerance = 1e-6)
  expect_error(predict(pooled), "give `newdata`")
  expect_output(print(pooled), "pooled over 4 imputations.*Missing information")
  for (type in c("trajectories", "estimates")) {
    expect_gt(nrow(ggplot2::layer_data(plot(pooled, type))), 0)
  }
})

test_that("a probability of dropout keeps its interval beside odds ratios", {
  visits <- transform(subset(survival::pbcseq, id <= 60), year = day / 365.25)
  fit <- fit_gbtm(log(bili) ~ 1, visits, "id", "year", ng = 1, order = 1, dropout = dropout_model(end = 14))
  shown <- tidy(pool_fits(list(fit, fit)), exponentiate = TRUE)
  limits <- shown[shown$part == "dropout", c("conf.low", "conf.high")]
  expect_equal(unlist(limits[2, ]), unlist(limits[1, ] / (1 + limits[1, ])), tolerance = 1e-5)
})

test_that("classes are aligned by subject id, and take the first fit's names and reference", {
  named <- function(fit) relabel_classes(fit, names = c("down", "up"), reference = 2)
  data <- imputed(3)
  reversed <- update(fits[[3]], data = data[rev(seq_len(nrow(data))), ], start = fits[[3]])
  mixed_up <- list(named(fits[[1]]), relabel_classes(fits[[2]], 2:1), relabel_classes(reversed, 2:1), fits[[4]])
  expect_equal(tidy(pool_fits(mixed_up)), tidy(pool_fits(lapply(fits, named))), tolerance = 1e-4)
})

test_that("other models, moving knots and centres, and failed fits are refused", {
  refused <- function(fits, pattern) expect_error(pool_fits(fits), pattern, class = "trajmix_error")
  refused(fits[[1]], "two or more")
  refused(list(fits[[1]], lm(y ~ x, complete)), "fits\\[\\[2\\]\\]")
  refused(list(fits[[1]], update(fits[[2]], ng = 1)), "number of classes")
  refused(list(fits[[1]], update(fits[[2]], classmb = ~1)), "formulas")
  refused(list(fits[[1]], update(fits[[2]], diagonal = TRUE)), "variances")
  refused(list(fits[[1]], update(fits[[2]], data = transform(complete, id = id + 100))), "under half")
  refused(list(fits[[1]], update(fits[[2]], start = fits[[1]], control = seeded(max_iterations = 0))), "fit 2")
  refused(fit_each(y ~ time + scale(x), m = 2), "`scale[(]x[)]`")
  refused(fit_each(y ~ time + splines::ns(x, 2), m = 2), "knots, centres")
  expect_s3_class(pool_fits(fit_each(y ~ scale(time) + time + x, m = 2)), "trajmix_pool")
})

test_that("fits that found other classes give a warning", {
  data <- growth_data(n = 200, shares = c(0.5, 0.3, 0.2))
  first <- fit_growth(data, random = ~1, ng = 3, control = seeded(starts = 3))
  moved <- transform(data, y = y + 30 * (truth == 3 & id %% 2 == 0) - 3 * (truth == 3) + 3 * (truth == 1))
  second <- update(first, data = moved)
  expect_warning(pool_fits(list(first, second)), class = "trajmix_warning_ambiguous_classes")
})

test_that("joint models are pooled at one profile, and only on the same knots", {
  data <- transform(pbc[pbc$id <= 100, ], exit = futime / 365.25)
  joint <- function(i, ..., stretch = 1) {
    data <- transform(data, born = 1980 - age + i * sin(id), exit = exit * stretch)
    fit_joint(log(bili) ~ year, data, "id", survival = Surv(exit, status == 2) ~ born, ...)
  }
  fits <- lapply(1:2, joint)
  both <- pool_fits(fits)
  expect_identical(both$fits[[2]]$model$blocks[[2]]$profile, both$fits[[1]]$model$blocks[[2]]$profile)
  each <- vapply(fits, function(fit) predict(fit, data.frame(born = 1930), "survival", times = 5)$estimate, 0)
  expect_equal(predict(both, data.frame(born = 1930), "survival", times = 5)$estimate, plogis(mean(qlogis(each))))
  expect_error(pool_fits(list(joint(1, hazard = "splines"), joint(1, hazard = "splines", stretch = 1.1))), "the hazard")
})

test_that("latent classes without ids are aligned by row", {
  counts <- c(60, 15, 12, 14, 16, 13, 11, 50)
  items <- expand.grid(a = 0:1, b = 0:1, c = 0:1)[rep(1:8, counts), ]
  fit <- fit_lca(c("a", "b", "c"), items, 2, control = seeded())
  same <- pool_fits(list(fit, relabel_classes(fit, 2:1)))
  expect_equal(tidy(same)[c("estimate", "std.error")], tidy(fit)[c("estimate", "std.error")], tolerance = 1e-5)
  expect_equal(predict(same)$estimate, predict(fit)$estimate)
})
