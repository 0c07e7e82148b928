data <- growth_data(n = 40, visits = 4)
fit <- fit_growth(data, random = ~1)
briefly <- function(fit, ..., chains = 2, iterations = 50) {
  suppressWarnings(sample_posterior(fit, ..., chains = chains, iterations = iterations, warmup = 100))
}
drawn <- briefly(fit, iterations = 200)

test_that("draws follow a posterior that is known", {
  answers <- data.frame(a = c("x", "y", "z"), b = c(0, 0, 1), n = c(6, 3, 1))
  posterior <- sample_posterior(fit_lca(c("a", "b"), answers, freq = "n", control = seeded()), iterations = 500)
  shapes <- list(c(7, 4, 2, 2), c(6, 9, 11, 10))
  values <- shown_draws(posterior)
  for (j in 1:4) {
    expect_lt(ks.test(unique(values[, j]), "pbeta", shapes[[1]][j], shapes[[2]][j])$statistic, 0.055)
  }
  expect_equal(tidy(posterior)$estimate, qbeta(0.5, shapes[[1]], shapes[[2]]), tolerance = 0.03)
  expect_equal(subject_loglik(posterior)[5, ], log(rep(values[5, 1:3] * abs(c(1, 1, 0) - values[5, 4]), answers$n)),
    ignore_attr = TRUE
  )
})

test_that("the sampler's coordinates have the right slopes and Jacobian", {
  for (covariance in c("proportional", "free")) {
    mode <- fit_growth(data, random = ~ time + dose, covariance = covariance, prior = trajmix_prior())
    # The signs on a diagonal are arbitrary.
    first <- table_rows(mode$model)[[2]][mixed_rows(mode$model$blocks[[1]])$cholesky]
    mode$parameters$table[first, ] <- -mode$parameters$table[first, ]
    parameters <- sampler_parameters(mode)
    index <- parameters$index
    logged <- unlist(lapply(parameters$prior$terms, function(term) term$cells[term$is_logged]))
    is_logged <- seq_len(max(index)) %in% index[logged]
    with_engine(engine_spec(mode$model, fit_frame(mode)), mode$control, function(engine) {
      at <- function(shift) engine_target(engine$pointer, parameters, cbind(shift))
      table_at <- function(shift) replace(parameters$table, index > 0, at(shift)$theta[index[index > 0]])
      shift <- 0.4 * sin(seq_len(max(index)))
      expect_equal(table_at(0 * shift), parameters$table)
      expect_equal(at(shift)$gradient, c(numeric_jacobian(function(x) at(x)$log_density, shift)), tolerance = 1e-6)
      plain <- engine_evaluate(engine$pointer, list(table = table_at(shift), index = index), 1L)$loglik
      slopes <- numeric_jacobian(function(x) ifelse(is_logged, log(abs(at(x)$theta)), at(x)$theta), shift)
      expect_equal(at(shift)$log_density, plain + log_prior(parameters, table_at(shift)) + log(abs(det(slopes))))
    })
  }
})

test_that("the seed alone fixes the draws, which survive saving", {
  one <- briefly(fit, control = seeded(threads = 1))
  expect_identical(briefly(fit, control = seeded(threads = 2))$values, one$values)
  expect_identical(briefly(fit, chains = 1)$values, one$values[1:50, ])
  unseeded <- function(seed) withr::with_seed(seed, briefly(fit, control = trajmix_control(progress = FALSE))$values)
  expect_identical(unseeded(2), unseeded(2))
  expect_false(any(unseeded(3) == one$values))
  expect_identical(unserialize(serialize(one, NULL, refhook = function(reference) stop("holds a reference"))), one)
})

test_that("the posterior does not depend on units", {
  moved <- briefly(update(fit, data = transform(data, y = 1e3 * y, time = 2000 + time / 12)), iterations = 200)
  wanted <- predict(drawn, data.frame(time = 3))
  found <- predict(moved, data.frame(time = 2000.25))
  expect_lt(max(abs(found$estimate / 1e3 - wanted$estimate) / (wanted$conf.high - wanted$conf.low)), 0.1)
  expect_equal(median(moved$values[, "var(residual)"]) / 1e6, median(drawn$values[, "var(residual)"]), tolerance = 0.03)
})

test_that("draws get the fit's labels, and switches are counted", {
  expect_false(any(drawn$iterations$relabelled))
  frame <- fit_frame(fit)
  tables <- drawn$tables[1:6]
  swapped <- replace(tables, c(2, 3, 5), lapply(tables[c(2, 3, 5)], function(table) table[, 2:1]))
  aligned <- aligned_draws(swapped, original_solution(fit, frame), drawn$fit, engine_spec(fit$model, frame), NULL)
  expect_identical(aligned$tables, tables)
  changes <- label_changes(aligned, rep(1:2, c(4, 2)))
  expect_identical(lapply(changes[1:2], which), list(relabelled = c(2L, 3L, 5L), switched = c(2L, 4L, 6L)))
  named <- briefly(relabel_classes(fit, 2:1, c("up", "down"), reference = "down"))
  expect_equal(coef(named)[["class1:time"]], coef(drawn)[["class2:time"]], tolerance = 0.05)
  expect_identical(names(coef(named))[1], "membership1:(Intercept)")
  expect_identical(levels(class_probs(named)$class), c("up", "down"))
})

test_that("classes that the data do not hold switch, and poor chains get warnings", {
  one_class <- suppressWarnings(fit_growth(growth_data(n = 30, shares = 1)))
  expect_setequal(
    names(briefly(one_class, iterations = 100, acceptance = 0.2)$cautions),
    c("divergent", "not_mixed", "few_draws", "ambiguous_classes")
  )
  expect_gt(mean(briefly(one_class, iterations = 200)$iterations$switched), 0)
  expect_warning(
    suppressWarnings(sample_posterior(fit, iterations = 20), classes = "trajmix_warning_not_mixed"),
    class = "trajmix_warning_few_draws"
  )
})

test_that("summaries are those of the draws", {
  values <- drawn$values
  table <- tidy(drawn, conf.level = 0.8)
  expect_equal(table$estimate, unname(apply(values, 2, median)))
  expect_equal(table$conf.high, unname(apply(values, 2, quantile, 0.9, type = 6)))
  expect_equal(tidy(drawn, exponentiate = TRUE)$conf.low[1], exp(tidy(drawn)$conf.low[1]))
  expect_equal(coef(drawn), apply(as.matrix(drawn), 2, median))
  means <- unname(values[, paste0("class", 1:2, ":(Intercept)")] + 2 * values[, paste0("class", 1:2, ":time")])
  predicted <- predict(drawn, data.frame(time = 2))
  expect_equal(predicted$estimate, apply(means, 2, median))
  expect_equal(predicted$conf.low, apply(means, 2, quantile, 0.025, type = 6, names = FALSE))
  expect_equal(plot(drawn, times = c(0, 2))$data$conf.low[c(2, 4)], predicted$conf.low)
  contrast <- contrast_classes(drawn, times = 2)
  gap <- means[, contrast$estimates$class] - means[, contrast$estimates$versus]
  expect_equal(unlist(contrast$estimates[c("estimate", "above")]), c(estimate = median(gap), above = mean(gap > 0)))
  expect_output(print(contrast), "Posterior probability of being above 0")
  expect_output(print(summary(drawn)), "half-normal\\(1.5\\).*R-hat")
  expect_output(print(drawn), "switched in 0.0% of iterations")
  for (type in c("trace", "density")) expect_s3_class(ggplot2::ggplot_build(plot(drawn, type)), "ggplot_built")
})

test_that("class probabilities and log-likelihoods are those of each draw's own fit", {
  for (model in list(fit, fit_statuses(status_panel(40), ng = 2))) {
    posterior <- briefly(model, chains = 1, iterations = 10)
    posterior$tables <- posterior$tables[1:3]
    fits <- lapply(1:3, function(i) {
      update(model, start = as.matrix(posterior)[i, ], control = seeded(max_iterations = 0))
    })
    expect_equal(class_probs(posterior)$prob1, rowMeans(sapply(fits, function(one) class_probs(one)$prob1)))
    expect_equal(rowSums(subject_loglik(posterior)), vapply(fits, loglik, 0))
  }
})

test_that("posterior and loo take the draws, and agree with the diagnostics", {
  skip_if_not_installed("posterior")
  skip_if_not_installed("loo")
  # It warns where it caps an effective size, as ours does too.
  theirs <- suppressWarnings(posterior::summarise_draws(posterior::as_draws_df(drawn), "rhat", "ess_bulk", "ess_tail"))
  expect_identical(theirs$variable, drawn$diagnostics$name)
  expect_equal(as.double(theirs$rhat), drawn$diagnostics$rhat)
  expect_equal(as.double(c(theirs$ess_bulk, theirs$ess_tail)), unname(unlist(drawn$diagnostics[3:4])), tolerance = 0.01)
  expect_equal(suppressWarnings(loo::loo(drawn))$estimates["looic", 1], AIC(fit), tolerance = 0.01)
})

test_that("a predictive check finds what a model leaves out", {
  data <- growth_data(n = 80, visits = 4)
  check <- function(...) predictive_check(briefly(fit_growth(data, ...)), replicates = 40)
  right <- check()
  expect_equal(right$observed[1:2], c(mean(data$y), sd(data$y)))
  expect_true(all(right$above > 0 & right$above < 1))
  expect_identical(subset(check(ng = 1, random = ~ -1), measure == "correlation of successive values")$above, 0)
  own <- predictive_check(drawn, function(data) c(last = max(data$time)), replicates = 2)
  expect_identical(unlist(own[c("observed", "above")]), c(observed = 3, above = 0.5))
  expect_s3_class(ggplot2::ggplot_build(plot(right)), "ggplot_built")
})

test_that("what cannot be sampled is refused", {
  expect_error(sample_posterior(fit_growth(data, cluster = "id")), class = "trajmix_error_pseudo_likelihood")
  expect_error(sample_posterior(strip_data(fit)), class = "trajmix_error_stripped")
  expect_error(sample_posterior(fit, iterations = 1e9), class = "trajmix_error_limit")
  expect_error(sample_posterior(fit, prior = list()), class = "trajmix_error_argument")
  expect_error(plot(drawn, "residuals"), class = "trajmix_error_argument")
})

test_that("a slope that does not vary leaves the mode inside, and the sampler without a funnel", {
  flat <- withr::with_seed(1, transform(data, y = rnorm(40)[id] + rnorm(160)))
  posterior <- briefly(fit_growth(flat, ng = 1), iterations = 500)
  expect_gt(coef(posterior$fit)[["var(time)"]], 1e-3)
  expect_identical(sum(posterior$iterations$divergent), 0L)
})
