# Several markers of one latent process.

data <- marker_data()
three_links <- list("linear", spline_link(3, "quantiles"), "beta")

fit_markers <- function(fixed = markers(a, b, c) ~ time + contrast(x), ..., link = three_links, rows = data,
                        control = seeded()) {
  fit_lcmm(fixed, rows, "id", "time", ..., link = link, control = control)
}

continuous <- fit_markers(ng = 2, mixture = ~time, random = ~time, marker_intercepts = TRUE)
graded <- fit_markers(markers(g, a) ~ time + contrast(x), link = c("thresholds", "linear"), ng = 2, mixture = ~time)

test_contract("continuous markers", continuous, data)
test_contract("an ordinal and a continuous marker", graded, data)

# One step from the usual guess, and then moved so that no two parameters are alike.
expect_marker_likelihood <- function(..., rows = data[data$id <= 25, ], tolerance = 1e-9) {
  fit <- suppressWarnings(fit_markers(..., rows = rows, control = seeded(max_iterations = 1, starts = 1)))
  values <- coef(fit) * withr::with_seed(1, runif(length(coef(fit)), 0.9, 1.1)) + 0.01
  fit <- suppressWarnings(update(fit, start = values, control = seeded(max_iterations = 0)))
  joint <- slow_marker_joint(values, fit, rows)
  expect_equal(loglik(fit), sum(log(rowSums(joint))), tolerance = tolerance)
  expect_equal(probability_matrix(class_probs(fit)), joint / rowSums(joint), tolerance = 1e3 * tolerance)
  for (kernels in c("baseline", "fastest")) {
    spec <- engine_spec(fit$model, fit_frame(fit))
    with_engine(spec, list(threads = 1L, vector_kernels = kernels), function(engine) {
      expect_right_derivatives(fit, engine)
    })
  }
}

test_that("the likelihood is that of the stacked markers, and its derivatives are right", {
  expect_marker_likelihood(
    ng = 2, mixture = ~time, random = ~time, covariance = "proportional", cor = "ar1", marker_intercepts = TRUE
  )
  expect_marker_likelihood(
    ng = 2, random = ~time, covariance = "free", residual = "class", cor = "brownian", marker_intercepts = TRUE
  )
  expect_marker_likelihood(markers(c, a) ~ time, link = "beta")
})

test_that("with thresholds it is the integral over the random effect", {
  expect_marker_likelihood(
    markers(b, g, c) ~ time + contrast(x),
    link = list(spline_link(3), "thresholds", "beta"), ng = 2, covariance = "proportional", nodes = 31, tolerance = 1e-7
  )
})

test_that("quadrature agrees with the closed form, markers' intercepts included", {
  closed <- fit_markers(marker_intercepts = TRUE)
  model <- closed$model
  model$blocks[] <- with_followers(with_thresholds(model$blocks, 3L, data))
  integrated <- replace(closed, "model", list(model))
  rows <- focused_rows(closed)
  integrated$parameters$table[rows, ] <- as_process_table(model$blocks[[1]], cbind(closed$parameters$table[rows, ]))
  integrated$parameters$index <- hold_redundant(model, initial_parameters(model))$index
  expect_equal(subject_scores(integrated), subject_scores(closed), tolerance = 1e-4)
  expect_equal(fitted(integrated), fitted(closed), tolerance = 1e-6)
  expect_equal(ranef(integrated, outcome = "c"), ranef(closed, outcome = "c"), tolerance = 1e-6)
})

test_that("simulated parameters are recovered, in the unit of the random intercept", {
  truth <- c(
    `latent:class1:time` = -0.5, `latent:class2:time` = 1, `latent:x` = 0.5, `latent:contrast(x, a)` = 0.3,
    `latent:contrast(x, b)` = -0.3, `latent:var(time)` = 0.09, `a:link:slope` = 0.5, `a:var(residual)` = 0.25,
    `b:var(residual)` = 0.64, `c:var(residual)` = 1, `a:var(Intercept)` = 0.36, `c:var(Intercept)` = 0.36
  )
  fit <- update(continuous, data = marker_data(1000, seed = 2), link = list("linear", "7-quant-splines", "beta"))
  expect_lt(max(abs(coef(fit)[names(truth)] - truth) / sqrt(diag(vcov(fit)))[names(truth)]), 3.5)
  estimates <- tidy(fit)
  expect_equal(sum(estimates$estimate[startsWith(estimates$term, "contrast")]), 0)
  expect_identical(anova(fit)["latent: contrast(x)", "Df"], 2L)
})

test_that("the order of the markers changes only the origin", {
  turned <- update(continuous, markers(c, a, b) ~ ., link = three_links[c(3, 1, 2)])
  expect_equal(loglik(turned), loglik(continuous))
  shared <- c("latent:class1:time", "latent:contrast(x, a)", "b:var(residual)", "c:link:scale")
  expect_equal(coef(turned)[shared], coef(continuous)[shared], tolerance = 1e-4)
  expect_equal(fitted(turned)[, c("a", "b", "c")], fitted(continuous), tolerance = 1e-4)
})

test_that("random effects are the conditional means, in the reported unit", {
  values <- coef(continuous)
  rows <- subset(slow_markers(values, continuous, data), id == 3)
  moments <- slow_moments(values, 2, rows)
  pull <- solve(moments$between + diag(moments$errors), rows$low - moments$mean)
  found <- subset(ranef(continuous, by_class = TRUE, outcome = "b"), id == 3 & class == 2)
  expect_equal(found$`(Intercept)`, sum((1 + values[["latent:cov(Intercept, time)"]] * rows$time) * pull))
  expect_equal(found$b, values[["b:var(Intercept)"]] * sum(pull[rows$marker == "b"]))
})

test_that("predicted means are those of simulated markers", {
  for (fit in list(continuous, graded)) {
    drawn <- simulate(fit, 60, seed = 1)
    for (name in names(fit$model$blocks)) {
      means <- vapply(drawn, function(one) mean(one[[name]], na.rm = TRUE), 0)
      expected <- mean(predict(fit, type = "population", outcome = name)$estimate, na.rm = TRUE)
      expect_lt(abs(mean(means) - expected), 3.5 * sd(means) / sqrt(60))
    }
  }
})

test_that("probabilities by visit are those from the visits so far, and new data may lack a marker", {
  first_two <- data[data$time < 2 & data$id <= 10, ]
  for (fit in list(continuous, graded)) {
    by_visit <- subset(class_probs(fit, data[data$id <= 10, ], by_visit = TRUE), time < 2)
    last <- by_visit[!duplicated(by_visit$id, fromLast = TRUE), ]
    expect_equal(last$prob1, class_probs(fit, first_two)$prob1, tolerance = 1e-6)
    without_a <- suppressMessages(class_probs(fit, first_two[names(data) != "a"]))
    expect_equal(without_a, class_probs(fit, transform(first_two, a = NA_real_)))
  }
})

test_that("a process stands beside other outcomes and events", {
  outcomes <- list(
    lcmm_outcome(markers(first = a, c) ~ time + contrast(x), link = c("linear", "beta")), lcmm_outcome(log(b) ~ time)
  )
  apart <- lapply(outcomes, function(outcome) fit_multi(list(outcome), data, "id", "time", control = seeded()))
  event <- Surv(exit) ~ 1
  joint <- fit_joint(outcomes, data, "id", "time", survival = event, control = seeded())
  of_event <- loglik(update(joint, fixed = outcomes[2])) - loglik(apart[[2]])
  expect_equal(loglik(joint), loglik(apart[[1]]) + loglik(apart[[2]]) + of_event)
  expect_equal(fitted(joint), cbind(fitted(apart[[1]]), `log(b)` = fitted(apart[[2]])), tolerance = 1e-4)
  expect_identical(test_independence(joint)$df, 2L)
  exits <- simulate(joint, seed = 1, type = "event", censoring = Inf)$exit
  expect_lt(abs(mean(exits) - mean(data$exit)), 1)
})

test_that("a random effect without spread is no unit", {
  flat <- transform(data, a = time + withr::with_seed(1, rnorm(400)), c = time + withr::with_seed(2, rnorm(400)))
  fit <- fit_markers(markers(a, c) ~ time, link = "linear", rows = flat)
  expect_output(print(fit), "the error of a")
  expect_equal(coef(fit)[["latent:time"]], 1, tolerance = 0.15)
  expect_restartable(fit, flat)
})

test_that("the priors do not depend on the unit that the search left, or on the cell that holds it", {
  for (fit in list(continuous, graded)) {
    block <- focused_block(fit)
    table <- moved <- fit$parameters$table
    moved[-1, ] <- as_process_table(block, in_latent_unit(block, table[-1, ], 1))
    density <- prior_density(replace(fit$model, "prior", list(trajmix_prior())))
    expect_equal(density(moved)$log_density, density(table)$log_density)
  }
  draws <- prior_draws(update(graded, ng = 1), trajmix_prior(link_size = prior_lognormal(1, 0.5, standardised = TRUE)))
  expect_drawn_from(sqrt(draws[, "g:var(residual)"] / draws[, "a:var(residual)"]), "plnorm", 0, 0.5)
})

test_that("what cannot be meant is refused", {
  refused <- function(code, message) expect_error(code, message, fixed = TRUE, class = "trajmix_error")
  refused(fit_markers(a + b ~ time, link = "beta"), "`markers(a, b)` for markers of one latent process, or `I(a + b)`")
  refused(fit_markers(markers(a, a) ~ time), "two or more different")
  refused(fit_markers(markers(a, b) ~ time), "one link, or 2")
  refused(fit_markers(a ~ contrast(x), link = "beta"), "for several markers")
  refused(fit_markers(markers(a, b, c) ~ time * contrast(x)), "a term of its own")
  refused(fit_markers(link = NULL, family = poisson()), "needs a continuous link")
  refused(fit_markers(markers(a, g) ~ time, link = c("linear", "thresholds"), cor = "ar1"), "no `cor`")
  turned <- graded$parameters
  strength <- focused_rows(graded)[mixed_rows(focused_block(graded))$residual[2]]
  turned$table[strength, ] <- -turned$table[strength, ]
  refused(settle_units(graded$model, turned), "as `a` falls")
  expect_match(capture_warnings(fit_markers(markers(a, -c) ~ time, link = "linear")), "as `-c` falls", all = FALSE)
})

test_that("the report says that the markers measure one process", {
  expect_match(fit_choice(continuous, "within"), "one latent process, measured by a \\(linear.*random intercept$")
  expect_match(fit_choice(continuous, "between"), "^a residual variance for each marker and a covariance")
  expect_match(fit_choice(graded, "shape"), "^latent ~ time \\+ x, in units of [^;]*$")
})

test_that("an ordinal marker's own curve is its mean given the subject's answers", {
  is_high <- function(values) as.integer(values > median(values, na.rm = TRUE))
  rows <- transform(data[data$id <= 60, ], g = is_high(g), h = is_high(a))
  rows <- rows[!is.na(rows$g) & !is.na(rows$h), ]
  fit <- fit_markers(markers(g, h) ~ time, link = "thresholds", rows = rows, nodes = 101)
  # That mean is the likelihood with one more answer of 1, over the likelihood without it.
  likelihood <- function(rows) {
    frame <- fit_frame(fit, rows)
    exp(with_engine(engine_spec(fit$model, frame), fit$control, function(engine) {
      drop(subject_results(engine, fit$parameters, "loglik")$loglik)
    }))
  }
  lowest <- rows[rows$id == names(which.min(tapply(rows$g + rows$h, rows$id, mean))), ]
  asked <- transform(lowest[1, ], g = 1L, h = NA)
  found <- predict(fit, asked[c("id", "time")], type = "subject", outcome = "g")
  expect_equal(found$estimate, likelihood(rbind(lowest, asked)) / likelihood(lowest), tolerance = 1e-4)
})

test_that("subjects' curves of ordinal markers are averaged over nodes, even after Laplace's approximation", {
  data <- withr::with_seed(1, {
    process <- rep(rnorm(60, sd = 2), each = 3)
    answers <- list(a = findInterval(process + rnorm(180), c(0, 2)), b = findInterval(process + rnorm(180), 1:2))
    data.frame(id = rep(1:60, each = 3), t = 0:2, answers)
  })
  fit <- suppressWarnings(fit_lcmm(markers(a, b) ~ t, data, "id", link = "thresholds", nodes = 1, control = seeded()))
  fine <- suppressWarnings(update(fit, nodes = 31, start = fit, control = seeded(max_iterations = 0)))
  for (marker in 1:2) expect_equal(fitted(fit, outcome = marker), fitted(fine, outcome = marker), tolerance = 1e-4)
})
