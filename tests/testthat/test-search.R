data <- growth_data()

test_that("every scenario ends at a maximum of the dense likelihood", {
  data <- growth_data(n = 70, visits = 6)
  for (name in LETTERS[1:12]) {
    fit <- do.call(fit_growth, c(list(data), structures[[name]]))
    dense <- sum(dense_loglik(coef(fit), data, 2, random = structures[[name]]$random))
    expect_true(glance(fit)$converged, label = name)
    expect_equal(loglik(fit), dense, tolerance = 1e-7, label = name)
    expect_lt(loglik(update(fit, control = seeded(starts = 100))) - loglik(fit), 0.01, label = name)
  }
})

test_that("the search finds a class of 1%", {
  for (seed in 1:5) {
    data <- growth_data(n = 1000, seed = seed)
    rare <- data$id <= 10
    data$y[rare] <- data$y[rare] + (5 - 1.5 * (-1)^data$truth[rare]) * data$time[rare]
    fit <- fit_growth(data, ng = 3, control = trajmix_control(seed = seed))
    expect_identical(which(class_probs(fit)$class == 3), 1:10)
  }
})

test_that("the result depends on neither threads nor row order", {
  data <- growth_data(n = 1500, shares = c(5, 3, 2), irregular = TRUE)
  fit <- function(data, threads) {
    withr::with_seed(3, fit_growth(data, ng = 3, control = trajmix_control(threads = threads)))
  }
  one <- fit(data, 1)
  for (other in list(fit(data, 2), fit(data[withr::with_seed(1, sample(nrow(data))), ], 2))) {
    expect_identical(starts(other), starts(one))
    expect_identical(coef(other), coef(one))
    expect_identical(vcov(other), vcov(one))
  }
})

test_that("both sets of kernels reach the same fit", {
  expect_equal(coef(fit_growth(control = seeded(vector_kernels = "baseline"))), coef(fit_growth()), tolerance = 1e-5)
})

test_that("units change the likelihood by their Jacobian and nothing else", {
  for (structure in structures[c("I", "ar1_slope", "everything")]) {
    fit <- function(data) suppressWarnings(do.call(fit_growth, c(list(data), structure)))
    plain <- fit(data)
    scaled <- fit(transform(data, y = 1e6 * (y + 50), time = 365 * time + 2000))
    expect_lt(abs(loglik(scaled) + nrow(data) * log(1e6) - loglik(plain)), 1e-4)
    expect_equal(class_probs(scaled), class_probs(plain), tolerance = 1e-3)
  }
})

test_that("a seed in the control leaves R's random numbers alone", {
  withr::local_seed(1)
  before <- .Random.seed
  fit_growth(data)
  expect_identical(.Random.seed, before)
})

test_that("starts() lists every start, and the search uses several kinds", {
  fit <- fit_growth(data, control = seeded(starts = 40))
  table <- starts(fit)
  expect_gte(nrow(table), 40)
  expect_setequal(table$kind, c("split", "seeded", "split and merge", "perturbed"))
  expect_equal(max(table$logLik), loglik(fit))
  expect_identical(table$best, table$fate == "converged" & table$logLik > loglik(fit) - 0.01)
  expect_identical(glance(fit)$replicated, sum(table$best))
})

test_that("a supplied start is the only one, and keeps its numbering", {
  fit <- fit_growth(data)
  swapped <- relabel_classes(fit, 2:1)
  again <- fit_growth(data, start = rev(coef(swapped)) * 1.05)
  expect_identical(starts(again)$kind, "supplied")
  expect_equal(coef(again), coef(swapped), tolerance = 1e-4)
  expect_identical(nrow(starts(fit_growth(data, start = list(fit, swapped)))), 2L)
  expect_equal(coef(fit_growth(data, start = swapped, control = seeded(starts = 20))), coef(swapped), tolerance = 1e-4)

  expect_error(fit_growth(data, start = 1:3), "`class2:time`", class = "trajmix_error_start")
  expect_error(fit_growth(data, start = replace(coef(fit), 6, -1)), "negative", class = "trajmix_error_start")
  expect_error(fit_growth(data, start = replace(coef(fit), 8, 50)), "beyond 1", class = "trajmix_error_start")
  expect_error(fit_growth(data, control = seeded(max_iterations = 0)), "`start`", class = "trajmix_error_argument")
})

test_that("a fit is a start even where a class has no variance", {
  for (case in list(list(3, "free"), list(4, "free"), list(6, "proportional"))) {
    flat <- withr::with_seed(case[[1]], transform(
      expand.grid(time = 0:4, id = 1:40),
      y = id %% 2 * (3 + case[[1]] %% 2 * rnorm(40)[id]) + rnorm(200)
    ))
    fit <- suppressWarnings(fit_growth(flat, covariance = case[[2]]))
    expect_true(any(coef(fit) == 0))
    again <- suppressWarnings(update(fit, start = fit, control = seeded(max_iterations = 0)))
    expect_equal(loglik(again), loglik(fit), tolerance = 1e-6)
  }
})

test_that("one failed start is counted and does not end the run", {
  fit <- fit_growth(data)
  impossible <- replace(coef(fit), "var(residual)", 0)
  expect_identical(starts(fit_growth(data, start = list(impossible, fit)))$fate, c("failed", "converged"))
  expect_error(fit_growth(data, start = impossible), class = "trajmix_error_failed")
})

test_that("a start on a saddle, with two equal classes, does not pass for a maximum", {
  values <- coef(fit_growth(data, ng = 1, random = ~ -1))
  fit <- fit_growth(data, random = ~ -1, start = unname(c(0, values[c(1, 2, 1, 2, 3)])))
  expect_equal(loglik(fit), loglik(fit_growth(data, random = ~ -1)))
})

test_that("a fit that stops early warns, says so, and wins no comparison", {
  expect_warning(
    short <- fit_growth(data, ng = 3, control = seeded(starts = 1, max_iterations = 1)),
    class = "trajmix_warning_not_converged"
  )
  fit <- fit_growth(data)
  expect_false(glance(short)$converged)
  expect_output(print(short), "NOT CONVERGED")
  expect_identical(BIC(short, fit)$BIC, c(NA, BIC(fit)))
  expect_error(anova(short, fit), "converge", class = "trajmix_error_not_converged")
})

test_that("without distinct classes the best start is returned, marked so", {
  # Two kinds of subject, and copies of them, cannot fill three classes.
  pair <- data.frame(id = rep(1:40, each = 3), time = 0:2, y = c(0, 1, 0, 9, 8, 10))
  warnings <- capture_warnings(fit <- fit_growth(pair, y ~ 1, ng = 3, random = ~ -1))
  expect_match(warnings, "No start found 3 distinct classes", all = FALSE)
  expect_false(glance(fit)$converged)
  expect_false("converged" %in% starts(fit)$fate)
  expect_equal(loglik(fit), loglik(suppressWarnings(update(fit, ng = 2))), tolerance = 1e-6)
})

test_that("poles of the likelihood lose, on heaped and on rounded data", {
  heaped <- data
  heaped$y[heaped$id <= 4] <- 15
  rounded <- transform(data, y = 5 * round(y / 5))
  for (case in list(list(heaped, 3), list(rounded, 3))) {
    fit <- suppressWarnings(
      fit_growth(case[[1]],
        ng = case[[2]], random = ~1, residual = "class", covariance = "free", control = seeded(starts = 100)
      )
    )
    variances <- subset(tidy(fit), part == "residual")$estimate
    expect_true(glance(fit)$converged)
    expect_gt(min(variances) / max(variances), 1e-3)
    expect_gt(min(colSums(class_probs(fit)[-(1:2)])), 6)
    expect_true("degenerate variance" %in% starts(fit)$fate)
  }
})

test_that("a class with its own variance needs enough subjects, however high its likelihood", {
  data$y[data$id == 1] <- data$y[data$id == 1] + 100
  fit <- suppressWarnings(fit_growth(data, ng = 3, residual = "class", control = seeded(starts = 100)))
  table <- starts(fit)
  expect_gt(max(table$logLik[table$fate == "small class"]), loglik(fit))
  expect_gte(min(colSums(class_probs(fit)[-(1:2)])), 5)
  expect_warning(fit_growth(data, ng = 3), class = "trajmix_warning_small_class")
})

test_that("an outcome that is constant at one occasion ends in a warning, not a number", {
  change <- transform(data, y = y - ave(y, id, FUN = function(y) y[1]))
  warnings <- capture_warnings(fit <- fit_growth(change, ng = 1, residual = "time"))
  expect_match(warnings, "unbounded", all = FALSE)
  expect_false(glance(fit)$converged)
})

test_that("separation in the membership model warns, and spoils no other standard error", {
  data$y <- data$y + 20 * data$truth
  expect_warning(fit <- fit_growth(data, classmb = ~truth), class = "trajmix_warning_separation")
  estimates <- tidy(fit)
  expect_true(glance(fit)$converged)
  expect_true(all(is.na(estimates$std.error[estimates$part == "membership"])))
  expect_false(anyNA(estimates$std.error[estimates$part %in% c("fixed", "random", "residual")]))
})

test_that("a model that is not identified warns, and names what is not", {
  # Too few subjects for the check before fitting; two visits determine three covariances, not four.
  few <- subset(growth_data(n = 11), time < 2)
  expect_warning(fit <- fit_growth(few, ng = 1), "var\\(residual\\)", class = "trajmix_warning_not_identified")
  expect_false(anyNA(vcov(fit)[1:2, 1:2]))
  expect_error(fit_growth(subset(data, time < 2), ng = 1), class = "trajmix_error_not_identified")
})

test_that("a best value that no second start reached is a warning", {
  fit <- fit_growth(data)
  fit$starts$best <- seq_len(nrow(fit$starts)) == which(fit$starts$best)[1]
  expect_named(fit_cautions(fit), "not_replicated")
})

test_that("the default search is short where one maximum stands out, and long where others crowd it", {
  set.seed(3)
  data <- data.frame(id = rep(1:400, each = 5), time = 1:5)
  data$y <- 4 * (data$id %% 4) + stats::rnorm(2000)
  made <- function(ng, ...) {
    nrow(starts(suppressWarnings(fit_gbtm(y ~ 1, data, "id", "time", ng, control = seeded(...)))))
  }
  expect_lt(made(4), 40)
  expect_gte(made(4, starts = 40), 40)
  expect_gte(made(5), 200)
  expect_lt(made(5, starts = 50), 200)
})

test_that("a start that is at the best maximum keeps its class numbers in a further search", {
  set.seed(3)
  data <- data.frame(id = rep(1:60, each = 4), time = 1:4)
  data$y <- 8 * (data$id > 40) + stats::rnorm(240)
  fit <- function(...) fit_gbtm(y ~ 1, data, "id", "time", 2, ...)
  swapped <- relabel_classes(fit(control = seeded()), 2:1)
  # A little off the maximum, so that other starts can end higher.
  for (seed in 1:5) {
    again <- fit(start = coef(swapped) * 1.02, control = trajmix_control(starts = 30, seed = seed))
    expect_equal(coef(again), coef(swapped), tolerance = 1e-4)
  }
})
