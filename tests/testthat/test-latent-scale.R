# The tools around a fit, for outcomes with a link or with random effects under quadrature.

scores <- withr::with_seed(1, {
  data <- data.frame(id = rep(1:120, each = 4), t = 0:3)
  group <- stats::rbinom(120, 1, 0.4)[data$id]
  process <- -1 + group * (1 + data$t) + stats::rnorm(120)[data$id]
  data$skewed <- round(5 * exp(0.3 * (process + stats::rnorm(480))), 1)
  data$yes <- stats::rbinom(480, 1, stats::plogis(-1 + group + process / 2))
  data$grade <- cut(process + stats::rnorm(480), c(-Inf, -1, 1, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  data[-c(4, 7, 8, 30), ]
})

fit_scores <- function(formula, ..., data = scores) {
  suppressWarnings(fit_lcmm(formula, data, "id", "t", ..., control = seeded(starts = 2)), classes = "trajmix_warning")
}

splined <- fit_scores(skewed ~ t, ng = 2, link = "3-quant-splines")
binary <- fit_scores(yes ~ t, ng = 2, family = binomial())
graded <- fit_scores(grade ~ t, link = "thresholds")

test_that("a linear link is the Gaussian model in units of the error", {
  normal <- fit_scores(skewed ~ t)
  linear <- fit_scores(skewed ~ t, link = linear_link(c(0, 50)))
  sd <- sqrt(coef(normal)[["var(residual)"]])
  link <- link_values(linear, c(0, 10))
  expect_equal(link$estimate, c(0, 10 / sd), tolerance = 1e-5)
  expect_equal(link$conf.high[2] - link$estimate[2], 10 * qnorm(0.975) * sqrt(vcov(linear)["link:slope", "link:slope"]))
  times <- data.frame(t = c(0, 3))
  expect_equal(predict(linear, times, type = "latent")$estimate, predict(normal, times)$estimate / sd, tolerance = 1e-5)
  expect_equal(predict(normal, times, type = "latent"), predict(normal, times))
  expect_equal(anova(normal, update(normal, link = "3-equi-splines"))$Df[2], 3)
})

test_that("the latent curve of a family is its linear predictor", {
  times <- data.frame(t = c(0, 2))
  latent <- predict(binary, times, type = "latent")
  expect_equal(
    lapply(latent[3:5], plogis), as.list(predict(binary, times, random_effects = "zero")[4:6]), tolerance = 1e-5
  )
  expect_equal(link_values(graded)$estimate, c(0, coef(graded)[["threshold(mid|high)"]]))
  expect_error(link_values(binary), "No link")
  expect_error(link_values(splined, 1e3), "within the range")
  expect_silent(ranef(graded))
})

test_that("the link is drawn for each outcome that has one", {
  outcomes <- list(
    lcmm_outcome(skewed ~ t, link = "beta"), lcmm_outcome(yes ~ t), lcmm_outcome(grade ~ t, link = "thresholds")
  )
  fit <- suppressWarnings(fit_multi(outcomes, scores, "id", "t", 1, control = seeded()))
  built <- ggplot2::ggplot_build(plot(strip_data(fit), type = "link"))
  expect_equal(as.character(built$layout$layout$outcome), c("skewed", "grade"))
  expect_equal(built$layout$panel_params[[2]]$x$get_labels(), c("low | mid", "mid | high"))
  expect_error(plot(binary, type = "link"), class = "trajmix_error_argument")
})

test_that("averaged means are those of simulated subjects", {
  for (fit in list(splined, binary)) {
    means <- vapply(simulate(fit, 100, seed = 1), tapply, numeric(4), scores$t, mean)
    predicted <- predict(fit, data.frame(t = 0:3), type = "population")$estimate
    expect_lt(max(abs(rowMeans(means) - predicted) / apply(means, 1, sd) * 10), 3.5)
  }
})

test_that("a subject's curve is their conditional mean", {
  fit <- fit_scores(yes ~ t, family = binomial())
  b <- coef(fit)
  own <- scores[scores$id == 1, ]
  effects <- seq(-6, 6, by = 0.01)
  chances <- plogis(outer(b[[1]] + b[[2]] * own$t, sqrt(b[[3]]) * effects, `+`))
  weights <- dnorm(effects) * apply(chances, 2, function(p) prod(dbinom(own$yes, 1, p)))
  expect_equal(fitted(fit)[scores$id == 1], drop(chances %*% weights) / sum(weights), tolerance = 2e-3)
})

test_that("class probabilities by visit are those of the visits so far", {
  counts <- transform(scores, n = round(skewed), exposure = 1 + id %% 3)
  slopes <- fit_scores(n ~ t + offset(log(exposure)), ng = 2, random = ~t, family = poisson(), data = counts)
  for (fit in list(binary, splined, slopes)) {
    by_visit <- class_probs(fit, by_visit = TRUE)
    for (last in c(0, 2)) {
      so_far <- class_probs(fit, counts[counts$t <= last, ])
      own <- by_visit[by_visit$t == last, ]
      expect_equal(own$prob1, so_far$prob1[match(own$id, so_far$id)], tolerance = 1e-6)
    }
  }
})

test_that("only nested links are tested, and only equal ones pooled", {
  fit_with <- function(link, ...) fit_scores(skewed ~ t, link = link, ...)
  coarse <- fit_with(spline_link(c(0, 5, 50)))
  expect_equal(anova(coarse, fit_with(spline_link(c(0, 5, 9, 50))))$Df[2], 1)
  expect_error(anova(coarse, fit_with(spline_link(c(0, 4, 9, 50)))), "not nested")
  imputed <- transform(scores, skewed = replace(skewed, 1, 0.1))
  expect_error(pool_fits(list(fit_with("linear"), fit_with("linear", data = imputed))), "for the link")
  expect_s3_class(pool_fits(list(coarse, update(coarse, data = imputed))), "trajmix_pool")
})

test_that("a population keeps the link of its fit", {
  population <- specify_population(splined, visits = 0:3)
  expect_equal(coef(population), coef(splined))
  expect_equal(population$truth$model$blocks[[1]]$family$knots, splined$model$blocks[[1]]$family$knots)
})

test_that("emmeans gives averaged means unless asked for the linear predictor", {
  skip_if_not_installed("emmeans")
  grid <- function(fit, ...) summary(emmeans::emmeans(fit, ~ class | t, at = list(t = 2), ...))$emmean
  expect_equal(grid(binary), predict(binary, data.frame(t = 2))$estimate)
  for (fit in list(binary, splined, graded)) {
    expect_equal(grid(fit, mode = "link"), predict(fit, data.frame(t = 2), type = "latent")$estimate)
  }
})

test_that("the scenarios with random effects apply to any family", {
  models <- tidy(enumerate_classes(binary, 1, structures = c("A", "E")))
  expect_equal(models$logLik[1], as.numeric(logLik(glm(yes ~ t, binomial(), scores))))
  expect_equal(models$df, c(2, 3))
})

test_that("the report names the link or family, and the quadrature", {
  text_of <- function(fit) {
    file <- withr::local_tempfile(fileext = ".md")
    report_grolts(fit, file = file, figures = FALSE)
    paste(readLines(file), collapse = " ")
  }
  expect_match(text_of(splined), "mixed model of a latent process.*normal after a spline link with knots at")
  expect_match(text_of(binary), "generalised linear.*in the linear predictor.*integrated out by adaptive quadrature")
})
