expect_scores_follow_nodes <- function(fit, kernels = "fastest") {
  with_own_engine(fit, function(engine) expect_right_derivatives(fit, engine), kernels)
}

for (name in names(effect_cases)) {
  case <- effect_cases[[name]]

  test_that(paste(name, "with a random intercept has the brute-force likelihood, and the scores of each rule"), {
    data <- effects_data(case, n = 30)[-c(3, 8, 9, 12:15), ]
    start <- c(case$truth, intercept_only)
    fit <- evaluate_effects(case, data, start, nodes = 31)
    expect_equal(coef(fit)[names(start)], start)
    expect_equal(loglik(fit), grid_loglik(case, start, data, spacing = 0.08), tolerance = 1e-7)
    expect_scores_follow_nodes(fit)
    expect_scores_follow_nodes(evaluate_effects(case, data, start, nodes = 1), "baseline")
  })
}

binary <- effect_cases$binary
counts <- effect_cases$Poisson

test_that("a random slope has the brute-force likelihood, and its conditional means", {
  data <- effects_data(binary, sloped_effects, n = 12)
  start <- c(binary$truth, sloped_effects)
  fit <- evaluate_effects(binary, data, start, random = ~time, nodes = 15)
  grid <- grid_densities(binary, start, data, spacing = 0.5)
  weights <- Reduce(`+`, lapply(grid$logs, exp))
  expect_equal(loglik(fit), sum(log(rowSums(weights))), tolerance = 1e-8)
  means <- proportions(weights, 1) %*% grid$effects
  expect_equal(as.matrix(ranef(fit)[-1]), means, ignore_attr = TRUE, tolerance = 1e-6)
  for (nodes in c(1, 4)) {
    expect_scores_follow_nodes(evaluate_effects(binary, data, start, random = ~time, nodes = nodes))
  }
})

test_that("scores are right for three and four effects, whatever the covariance", {
  data <- effects_data(counts, sloped_effects, n = 25)
  once <- seeded(max_iterations = 2, starts = 1)
  models <- list(
    list(random = ~ time + dose, covariance = "proportional", nodes = 1),
    list(random = ~ time + dose, covariance = "free", nodes = 3),
    list(random = ~ time * dose, diagonal = TRUE, nodes = 1)
  )
  for (model in models) {
    expect_scores_follow_nodes(suppressWarnings(do.call(fit_effects, c(list(counts, data, control = once), model))))
  }
})

test_that("one node is Laplace's approximation", {
  data <- effects_data(counts, n = 10)
  fit <- evaluate_effects(counts, data, c(0.5, 0.1, 0.4, 0.6), ng = 1, nodes = 1)
  laplace <- vapply(split(data, data$id), function(own) {
    mean <- own$exposure * exp(0.5 + 0.1 * own$time + 0.4 * own$dose)
    mode <- uniroot(function(u) sum(own$y - mean * exp(u)) - u / 0.6, c(-9, 9), tol = 1e-12)$root
    sum(dpois(own$y, mean * exp(mode), log = TRUE)) - mode^2 / 1.2 - log1p(0.6 * sum(mean) * exp(mode)) / 2
  }, 0)
  expect_equal(loglik(fit), sum(laplace), tolerance = 1e-8)
})

test_that("counts far from the class's mean are integrated", {
  data <- transform(effects_data(counts, n = 10), y = y * 30^(id %% 3))
  fit <- evaluate_effects(counts, data, c(0.5, 0.1, 0.4, 4), ng = 1)
  start <- c(`(Intercept)` = 0.5, time = 0.1, dose = 0.4, `var(Intercept)` = 4)
  expect_equal(loglik(fit), grid_loglik(counts, start, data, spacing = 0.001), tolerance = 1e-9)
})

test_that("the default takes as many nodes as it needs, and too few get a warning", {
  data <- effects_data(binary, c(`var(Intercept)` = 16), n = 300)
  fit <- expect_no_warning(fit_effects(binary, data, ng = 1))
  expect_gt(fit$model$blocks[[1]]$quadrature$nodes, node_plan$first[1])
  finest <- fit_effects(binary, data, ng = 1, nodes = 101)
  expect_lt(abs(loglik(fit) - loglik(finest)), 0.01)
  expect_lt(max(abs(coef(fit) - coef(finest)) / sqrt(diag(vcov(fit)))), 0.02)
  expect_warning(fit_effects(binary, data, ng = 1, nodes = 1), class = "trajmix_warning_quadrature")
})

for (name in c("Poisson", "ordinal probit", "beta")) {
  test_that(paste(name, "with random effects recovers the parameters that were simulated"), {
    case <- effect_cases[[name]]
    truth <- c(case$truth, intercept_only)
    fit <- expect_no_warning(fit_effects(case, effects_data(case, n = 250)))
    expect_setequal(names(coef(fit)), names(truth))
    error <- coef(fit) - truth[names(coef(fit))]
    expect_lt(drop(error %*% solve(vcov(fit), error)), qchisq(0.999, length(error)))
  })
}

test_that("means are averaged over the random effects, unless asked for at zero", {
  at <- data.frame(time = c(0, 4), dose = 1, exposure = 2, trials = 3)
  for (case in effect_cases[c("binary", "ordinal logit", "ordinal probit", "ZIP, shared", "censored above", "beta")]) {
    data <- effects_data(case, sloped_effects, n = 20)
    fit <- evaluate_effects(case, data, c(case$truth, 5 * sloped_effects), random = ~time, nodes = 3)
    without <- fit_effects(case, data, random = ~ -1, start = case$truth, control = seeded(max_iterations = 0))
    expect_equal(predict(fit, at, random_effects = "zero")$estimate, predict(without, at)$estimate)
    # A change of dose stands in for the random effects.
    steps <- seq(-7, 7, by = 0.1)
    sd <- sqrt(5 * (0.6 + 0.03 * 4^2 - 0.1 * 4))
    moved <- data.frame(time = 4, dose = 1 + sd * steps / case$truth[["class1:dose"]], exposure = 2)
    means <- suppressWarnings(predict(without, moved))$estimate[seq_along(steps)]
    found <- predict(fit, at)
    expect_equal(found$estimate[2], weighted.mean(means, dnorm(steps)), tolerance = 1e-6)
    expect_identical(unique(found$random_effects), "averaged")
  }
})

test_that("a subject's curve is the mean over their random effects, even after only zeros and by Laplace", {
  data <- effects_data(counts, n = 10)
  data$y[data$id == 1] <- 0
  own <- data[data$id == 1, ]
  steps <- seq(-8, 8, by = 0.02)
  means <- own$exposure * exp(outer(-1 + 0.1 * own$time + 0.4 * own$dose, 1.5 * steps, `+`))
  expected <- drop(means %*% proportions(exp(-colSums(means)) * dnorm(steps)))
  for (nodes in c(1, 15)) {
    fit <- evaluate_effects(counts, data, c(-1, 0.1, 0.4, 2.25), ng = 1, nodes = nodes)
    expect_equal(fitted(fit)[data$id == 1], expected, tolerance = 1e-3)
  }
})

test_that("class probabilities after each visit are those of the visits so far", {
  data <- effects_data(counts, n = 10)[-c(3, 8, 9), ]
  fit <- evaluate_effects(counts, data, c(counts$truth, intercept_only))
  early <- data[data$time <= 2, ]
  last <- which(data$time <= 2)[!duplicated(early$id, fromLast = TRUE)]
  expect_equal(class_probs(fit, by_visit = TRUE)$prob1[last], class_probs(fit, early)$prob1)
})

test_that("simulations have the predicted mean", {
  data <- effects_data(counts, sloped_effects, n = 200)
  fit <- evaluate_effects(counts, data, c(counts$truth, sloped_effects), random = ~time)
  totals <- colSums(simulate(fit, 100, seed = 1))
  expect_lt(abs(mean(totals) - sum(predict(fit, type = "population")$estimate)), 3 * sd(totals) / 10)
})

test_that("row order, units and threads change nothing", {
  data <- effects_data(binary, n = 150)
  fit <- fit_effects(binary, data, control = seeded(threads = 1))
  reversed <- data[rev(seq_len(nrow(data))), ]
  expect_identical(coef(fit_effects(binary, reversed, control = seeded(threads = 2))), coef(fit))
  expect_equal(loglik(fit_effects(binary, transform(data, time = 2000 + 365 * time))), loglik(fit))
})

test_that("what quadrature cannot do is refused", {
  data <- effects_data(binary, n = 20)
  expect_refused(fit_effects(binary, data, cor = "ar1"), "argument", "Serial correlation")
  expect_refused(fit_effects(binary, data, random = ~ -1, nodes = 5), "argument", "needs no quadrature")
  expect_refused(fit_effects(binary, data, random = ~ time + dose, nodes = 40), "limit", "at most 21.*64,000 points")
  expect_refused(fit_effects(binary, data, random = ~ poly(time, 6)), "limit", "limit is 6")
})

local({
  data <- effects_data(counts, n = 100)
  test_contract("counts with a random intercept", fit_effects(counts, data, covariance = "proportional"), data)
})

local({
  case <- family_cases$nominal
  covariance <- c(`var(b:Intercept)` = 0.8, `var(c:Intercept)` = 1.5, `cov(b:Intercept, c:Intercept)` = 0.4)
  data <- effects_data(case, n = 80)
  line <- seq(-6, 6, by = 0.5)
  grid <- as.matrix(expand.grid(line, line))
  weights <- proportions(exp(-rowSums(grid^2) / 2))
  effects <- grid %*% chol(matrix(covariance[c(1, 3, 3, 2)], 2))
  # For each row of `data` and point of the grid.
  chances <- function(data, k) {
    in_class(function(data, eta, value) {
      odds <- list(a = 1, b = exp(outer(eta("b:"), effects[, 1], `+`)), c = exp(outer(eta("c:"), effects[, 2], `+`)))
      Reduce(`+`, Map(function(own, name) own * (data$y == name), odds, names(odds))) / Reduce(`+`, odds)
    }, case$truth, k, data, y ~ dose)
  }

  test_that("each category of a nominal outcome has its own random effects", {
    fit <- evaluate_effects(case, data, c(case$truth, covariance), nodes = 15)
    by_class <- vapply(1:2, function(k) drop(exp(rowsum(log(chances(data, k)), data$id)) %*% weights), numeric(80))
    expect_equal(loglik(fit), sum(log(by_class %*% proportions(exp(c(0, -0.4))))), tolerance = 1e-7)
    found <- predict(fit, data[1, c("time", "dose")])
    answers <- transform(data[c(1, 1, 1), ], y = c("a", "b", "c"))
    expect_equal(found$estimate[found$class == 2], drop(chances(answers, 2) %*% weights), tolerance = 1e-5)
    of_first <- function(k) weights * exp(colSums(log(chances(data[data$id == 1, ], k)))) * c(1, exp(-0.4))[k]
    own <- (chances(answers, 1) %*% of_first(1) + chances(answers, 2) %*% of_first(2)) / sum(of_first(1), of_first(2))
    found <- predict(fit, data[1, c("id", "time", "dose")], type = "subject")
    expect_equal(found$estimate, drop(own), tolerance = 1e-5, ignore_attr = TRUE)
    for (nodes in c(1, 3)) {
      expect_scores_follow_nodes(evaluate_effects(case, data, c(case$truth, covariance), nodes = nodes))
    }
    draws <- unlist(simulate(fit, 50, seed = 1))
    population <- predict(fit, type = "population")
    expect_lt(max(abs(table(draws) / length(draws) - tapply(population$estimate, population$category, mean))), 0.02)
  })

  test_contract("nominal with random effects", fit_effects(case, data, ng = 1), data)
})
