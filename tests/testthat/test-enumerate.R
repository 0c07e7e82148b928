quiet <- function(fit) suppressWarnings(fit, classes = "trajmix_warning")
waves <- subset(transform(pbc, wave = ave(day, id, FUN = seq_along), count = round(pmax(bili - 1, 0))), wave <= 4)
signs <- c("ascites", "hepato", "spiders")
markers <- list(gbtm_outcome(log(bili) ~ 1, order = 1:2), gbtm_outcome(hepato ~ 1, order = 1, family = binomial()))

every_kind <- quiet(list(
  lcmm = fit_growth(classmb = ~x, covariance = "proportional"),
  gbtm = fit_gbtm(count ~ 1, waves, "id", "wave", 2, order = c(-1, 1), family = poisson(), control = seeded()),
  multi = fit_multi(markers, waves, "id", "wave", 2, control = seeded()),
  dual = fit_dual(markers, waves, "id", "wave", 2, classmb = ~age, control = seeded()),
  joint = fit_joint(log(bili) ~ year, waves, "id", "year", 2,
    survival = Surv(age, age + futime / 365.25, status == 2) ~ 1, control = seeded()
  ),
  lca = fit_lca(c(signs, "edema"), waves[waves$day == 0, ], 2, classmb = ~age, control = seeded()),
  lta = fit_lta(signs, waves, "id", "wave", 2, absorbing = 2, control = seeded())
))

for (kind in names(every_kind)) {
  fit <- every_kind[[kind]]
  test_that(paste(kind, "- a further empty class leaves the likelihood as it is"), {
    before <- class_counts(fit$model)
    recipe <- resized_recipe(open_recipe(fit, globalenv()), before, before)
    parent <- fit_recipe(recipe, fit, NULL, seeded(), globalenv())
    larger <- resized_recipe(recipe, before + rev(seq_along(before) == 1), before)
    padded <- fit_recipe(larger, fit, padded_start(parent), seeded(max_iterations = 0), globalenv())
    expect_equal(loglik(padded), loglik(parent), tolerance = 1e-9)
    expect_gt(attr(logLik(padded), "df"), attr(logLik(parent), "df"))
  })

  test_that(paste(kind, "- enumeration, adequacy and cross-validation work"), {
    expect_no_warning(models <- enumerate_classes(fit, if (kind == "dual") list(2, 2:3) else 1:3))
    table <- tidy(models)
    expect_true(all(table$logLik >= table$logLik[match(table$versus, table$model)], na.rm = TRUE))
    expect_gte(loglik(quiet(pick_fit(models, class_counts(fit$model)))), loglik(fit) - 1e-6)
    expect_output(print(models), "Preferred: ")
    for (type in c("criteria", "curves", "flows")) {
      outcome <- if (kind == "dual") 2 else 1
      expect_s3_class(ggplot2::ggplot_build(plot(models, type, outcome = outcome))$data[[1]], "data.frame")
    }
    expect_equal(tidy(class_adequacy(fit))$mean_posterior, fit$classes$mean_posterior)
    frame <- fit_frame(fit)
    own <- subject_logliks(engine_spec(fit$model, frame), fit$parameters, seeded())
    expect_equal(sum(own * frame$weights), loglik(fit))
    expect_lt(tidy(cross_validate(fit, 2))$logLik, loglik(fit))
  })
}

test_that("the table has the criteria as they are defined, and classes go by size", {
  models <- enumerate_classes(fit_growth(ng = 1), 1:3)
  table <- tidy(models)
  posteriors <- lapply(models$fits, function(fit) as.matrix(class_probs(fit)[-(1:2)]))
  entropy <- vapply(posteriors, function(p) -sum(log(p^p)), 0)
  expect_equal(table$SABIC, -2 * table$logLik + table$df * log(122 / 24))
  expect_equal(table$CAIC, -2 * table$logLik + table$df * (log(120) + 1))
  expect_equal(table$ICL, unname(vapply(models$fits, BIC, 0) + 2 * entropy))
  expect_equal(table$BIC_change, c(NA, diff(table$BIC)))
  expect_identical(table$evidence[2], "very strong for")
  expect_identical(evidence_label(c(1, -3, 7, 11)), c("weak", "positive", "strong", "very strong"))
  expect_identical(pick_fit(models), models$fits[["2 classes"]])
  expect_identical(sum(starts(models$fits[[3]])$kind == "from an earlier fit"), 2L)
  for (fit in models$fits) expect_false(is.unsorted(-class_shares(fit)))
  expect_equal(loglik(update(pick_fit(models))), table$logLik[2])
  expect_error(pick_fit(models, 5), class = "trajmix_error_argument")
})

test_that("one class is preferred where there is one, and a count without distinct classes never is", {
  models <- enumerate_classes(fit_growth(growth_data(shares = 1), ng = 1), 1:2)
  expect_match(models$reasons[2], "no reason for more than one class")
  children <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", control = seeded())
  models <- enumerate_classes(children, 1:2, structures = "L", criterion = "AIC")
  expect_identical(tidy(models)$distinct, c(TRUE, FALSE))
  expect_match(tidy(models)$warnings[2], "No start found 2 distinct")
  expect_warning(pick_fit(models, 2), class = "trajmix_warning_not_distinct")
  table <- transform(tidy(models), AIC = 2:1)
  expect_identical(best_rows(table, "AIC"), 1L)
})

test_that("a search that ends below the count before goes on from that count", {
  parent <- fit_growth()
  recipe <- resized_recipe(open_recipe(parent, globalenv()), 3L, 2L)
  refit <- function(start) fit_recipe(recipe, parent, start, seeded(starts = 5), globalenv())
  best <- refit(NULL)
  poor <- quiet(update(best, start = 1.2 * coef(best), control = seeded(max_iterations = 0)))
  expect_lt(loglik(poor), loglik(parent))
  fit <- no_lower_than(parent, poor, refit)
  expect_gte(loglik(fit), loglik(parent) - 1e-6)
  expect_identical(starts(fit)$kind, c("supplied", "from an earlier fit"))
  expect_identical(no_lower_than(parent, best, refit), best)
})

test_that("structures are the models that they name", {
  data <- growth_data()
  groups <- fit_gbtm(y ~ x, data, "id", "time", order = 1, control = seeded())
  models <- enumerate_classes(groups, 2, structures = c("B", "I"))
  direct <- list(
    fit_growth(data, y ~ time + x, random = ~ -1, cor = "ar1"), fit_growth(data, y ~ time + x, covariance = "free")
  )
  expect_equal(tidy(models)$BIC, vapply(direct, BIC, 0), tolerance = 1e-7)
  named <- enumerate_classes(fit_growth(data, y ~ time + x), 2, structures = list(free = list(covariance = "free")))
  expect_equal(BIC(pick_fit(named, structure = "free")), BIC(direct[[2]]), tolerance = 1e-7)
  expect_error(enumerate_classes(groups, structures = "M"), class = "trajmix_error_argument")
  expect_error(enumerate_classes(every_kind$lca, structures = "A"), "for trajectories")
  short <- enumerate_classes(fit_growth(data[data$time < 2, ], ng = 1, random = ~1), 1, structures = c("E", "G"))
  expect_named(short$failures, "G, 1 class")
})

test_that("groups of a Gaussian outcome are set beside mixed models", {
  data <- growth_data(shares = 1)
  models <- enumerate_classes(fit_gbtm(y ~ 1, data, "id", "time", order = 1, control = seeded()), 1:3)
  mixed <- nlme::lme(y ~ time, data, ~ time | id, method = "ML")
  expect_equal(loglik(pick_fit(models)), loglik(mixed), tolerance = 1e-6)
  expect_match(models$reasons[2], "worse than a mixed model")
  expect_s3_class(pick_fit(models, 1), "trajmix_gbtm")
})

test_that("groups of counts are set beside mixed models too", {
  data <- grid_cohort()
  fit <- fit_gbtm(count ~ 1, data, "id", "time", order = 1, family = poisson(), control = grid_control())
  models <- enumerate_classes(fit, 1)
  expect_identical(tidy(models)$structure, c(NA, "random intercept", "random slope"))
  mixed <- pick_fit(models, structure = "random intercept")
  values <- unname(coef(mixed))
  effects <- seq(-8, 8, 0.05)
  by_subject <- vapply(split(data, data$id), function(rows) {
    means <- exp(outer(values[1] + values[2] * rows$time, sqrt(values[3]) * effects, `+`))
    sum(exp(colSums(dpois(rows$count, means, log = TRUE))) * dnorm(effects)) * 0.05
  }, 0)
  expect_equal(loglik(mixed), sum(log(by_subject)), tolerance = 1e-6)
})

test_that("arguments by class follow the count", {
  settings <- list(order = c(-1, 1, 2), dropout = list(lags = c(0, 1, -1)))
  expect_equal(resized_settings(settings, 1, 3), list(order = 1, dropout = list(lags = 1)))
  expect_equal(resized_settings(settings, 4, 3), list(order = c(-1, 1, 2, 2), dropout = list(lags = c(0, 1, 1, -1))))
  expect_equal(resized_settings(list(order = c(1, 0, 2)), 2, 3)$order, c(1, 2))
  moves <- function(forbidden, ng) resized_settings(list(forbidden = forbidden), ng, 3)$forbidden
  expect_identical(moves(lower.tri(diag(3)), 4), lower.tri(diag(4)))
  expect_identical(moves(forbidden_moves(NULL, 3, 3L), 4), forbidden_moves(NULL, 4, 4L))
  expect_error(moves(replace(matrix(FALSE, 3, 3), 2, TRUE), 4), "function\\(ng\\)")
  models <- enumerate_classes(every_kind$gbtm, 2:3, order = function(ng) c(0, rep(1, ng - 1)))
  expect_identical(tidy(models)$df[is.na(tidy(models)$structure)], c(4L, 7L))
})

test_that("any fits of the same rows are compared, and no others", {
  one <- fit_growth(ng = 1)
  two <- fit_growth()
  table <- tidy(compare_models(one, larger = strip_data(two)))
  expect_identical(table$model, c("one", "larger"))
  expect_equal(table$BIC_change[2], BIC(two) - BIC(one))
  expect_identical(compare_models(list(a = one, b = two))$preferred, "b")
  expect_error(compare_models(one, fit_growth(growth_data()[-1, ])), class = "trajmix_error_not_comparable")
  expect_error(compare_models(one, fit_growth(fixed = dose ~ time, ng = 1)), class = "trajmix_error_not_comparable")
})

test_that("the bands of the flows are the cross-table of assigned classes", {
  fits <- list(fit_growth(), quiet(fit_growth(growth_data()[600:1, ], ng = 3, random = ~1)))
  bands <- series_flows(fits, 1:2)$bands
  both <- merge(class_probs(fits[[1]]), class_probs(fits[[2]]), "id")
  counts <- c(table(both$class.x, both$class.y))
  expect_equal(120 * with(bands[!duplicated(bands$band), ], high - low), counts[counts > 0])
})

test_that("unequal orders give nested counts, and the test takes the same smaller model", {
  fit <- quiet(fit_gbtm(log(bili) ~ 1, waves, "id", "wave", 3, order = c(1, 0, 2), control = seeded()))
  models <- enumerate_classes(fit, 1:4)
  expect_identical(tidy(models)$df[1:4], c(4L, 7L, 9L, 13L))
  expect_equal(test_classes(fit, "lmr")$logLik, tidy(models)$logLik[2:3], tolerance = 1e-6)
  two <- quiet(pick_fit(models, 2))
  padded <- fit_recipe(open_recipe(fit, globalenv()), fit, padded_start(two), seeded(max_iterations = 0), globalenv())
  expect_equal(loglik(padded), loglik(two), tolerance = 1e-9)
})
