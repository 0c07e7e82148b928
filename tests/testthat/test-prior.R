data <- growth_data(n = 40, visits = 4)

half_normal <- function(q, scale) 2 * stats::pnorm(q / scale) - 1

test_that("the parameters of a mixed model have the priors stated, in the units of the data", {
  fit <- suppressWarnings(
    fit_growth(data, random = ~ time + dose, covariance = "proportional", cor = "ar1", classmb = ~x)
  )
  draws <- prior_draws(fit, trajmix_prior(
    fixed = prior_normal(c(time = 1), 0.5), membership = prior_normal(0, 2), random = prior_lognormal(1.5, 0.3),
    correlation = prior_lkj(3), ratio = prior_lognormal(1, 0.8), residual = prior_half_normal(2),
    decay = prior_lognormal(0.2, 0.5)
  ))
  expect_drawn_from(draws[, "class2:time"], "pnorm", 1, 0.5)
  expect_drawn_from(draws[, "membership2:x"], "pnorm", 0, 2)
  expect_drawn_from(draws[, "class2:variance ratio"], "plnorm", 0, 0.8)
  for (effect in c("Intercept", "time", "dose")) {
    both <- draws[, sprintf("class%d:var(%s)", 1:2, effect)]
    expect_drawn_from((both[, 1] * both[, 2])^(1 / 4), "plnorm", log(1.5), 0.3)
  }
  # Among q effects, each correlation of LKJ(a) has a stretched beta(a - 1 + q / 2) distribution.
  for (name in grep("cor\\((Intercept|time),", colnames(draws))) {
    expect_drawn_from((draws[, name] + 1) / 2, "pbeta", 3.5, 3.5)
  }
  expect_drawn_from(sqrt(draws[, "var(residual)"]), half_normal, 2)
  expect_drawn_from(draws[, "decay(ar1)"], "plnorm", log(0.2), 0.5)
})

test_that("shares, items and transitions have their Dirichlet priors", {
  forbidden <- row(diag(3)) - col(diag(3)) == 2
  fit <- suppressWarnings(fit_statuses(status_panel(40), stationary = TRUE, forbidden = forbidden))
  draws <- prior_draws(fit, trajmix_prior(share = prior_dirichlet(3), item = prior_dirichlet(2)))
  expect_drawn_from(draws[, "class3:share"], "pbeta", 3, 6)
  expect_drawn_from(draws[, "y2:class1:1"], "pbeta", 2, 2)
  expect_drawn_from(draws[, "to2:from 1"], "pbeta", 1, 2)
  expect_drawn_from(draws[, "to2:from 3"], "punif")
})

test_that("a Dirichlet prior adds subjects to each category, so that no estimate is at a boundary", {
  answers <- data.frame(a = rep(c("x", "y", "z"), c(6, 3, 1)), b = rep(0:1, c(9, 1)))
  fit <- fit_lca(c("a", "b"), answers, prior = trajmix_prior(item = list(a = prior_dirichlet(2))))
  expect_equal(item_profiles(fit)$estimate, c(c(8, 5, 3) / 16, 2 / 12), tolerance = 1e-4)
  expect_equal(loglik(fit), sum(c(6, 3, 1, 9, 1) * log(c(c(8, 5, 3) / 16, 10 / 12, 2 / 12))), tolerance = 1e-4)
  few <- lca_data(40)
  expect_true(any(suppressWarnings(fit_items(few))$estimates$boundary))
  expect_false(anyNA(tidy(fit_items(few, prior = trajmix_prior()))$conf.low))
})

test_that("a prior tames separation, and the mode is the top of likelihood times prior", {
  data$mark <- data$truth == 2
  expect_warning(plain <- fit_growth(data, classmb = ~mark), class = "trajmix_warning_separation")
  fit <- update(plain, prior = trajmix_prior(membership = prior_normal(0, 2)))
  expect_true(all(abs(confint(fit)["membership2:markTRUE", ]) < 10))
  height <- function(shift) {
    values <- coef(fit)
    # The other priors, among them that of the shares at the mean covariate, stay as they are.
    values[1:2] <- values[1:2] + shift * c(-mean(data$mark), 1)
    loglik(update(plain, start = values, control = seeded(max_iterations = 0))) + dnorm(values[[2]], 0, 2, log = TRUE)
  }
  expect_equal(height(0.01), height(-0.01), tolerance = 1e-6)
  expect_lt(height(0.1), height(0))
  expect_equal(max(starts(fit)$logLik), loglik(fit))
})

test_that("the default mode depends neither on units nor on the order of the classes", {
  fit <- fit_growth(data, covariance = "proportional", classmb = ~x, prior = trajmix_prior())
  moved <- update(fit, data = transform(data, y = 1e4 * y - 7, time = 2000 + time / 12, x = x / 1e3 + 1))
  expect_equal(class_probs(moved), class_probs(fit), tolerance = 1e-4)
  swapped <- relabel_classes(fit, 2:1)
  expect_equal(coef(update(swapped, start = swapped)), coef(swapped), tolerance = 1e-4)
  expect_output(print(fit), "posterior mode")
  expect_output(print(priors_used(fit)), "correlation +LKJ\\(2\\)")
})

test_that("refits keep the prior, and likelihood ratio tests are refused", {
  fit <- fit_items(lca_data(40), prior = trajmix_prior())
  items <- as.matrix(bootstrap_fit(fit, 5))[, -1]
  expect_true(all(items > 0.01 & items < 0.99))
  expect_error(test_classes(fit, "lmr"), class = "trajmix_error_not_comparable")
  expect_error(anova(fit, update(fit, classmb = ~x, data = lca_data(40))), class = "trajmix_error_not_comparable")
  plan <- draw_plan(fit)
  expect_equal(best_start(plan$model, plan["visits"], seeded())$loglik, loglik(fit), tolerance = 1e-3)
})

test_that("a sandwich counts the prior, where that alone holds an estimate off a boundary", {
  answers <- data.frame(a = rep(c("x", "y", "z"), 10), b = factor("no", c("no", "yes")), site = 1:30)
  answers$b[1] <- "yes"
  plain <- fit_lca(c("a", "b"), answers, prior = trajmix_prior(item = prior_dirichlet(4)))
  clustered <- update(plain, cluster = "site")
  # One answer in 30, and 4 more on each side.
  p <- 5 / 38
  variance <- (30 * var(answers$b == "yes") + 8 * p * (1 - p)) / 38^2
  expect_equal(vcov(clustered)[3, 3], variance, tolerance = 1e-3)
  expect_equal(vcov(plain, type = "sandwich")[3, 3], variance, tolerance = 0.03)
})

test_that("a posterior mode does not pass for the maximum of the likelihood", {
  plain <- fit_items(lca_data(300))
  fit <- update(plain, prior = trajmix_prior(item = prior_dirichlet(20)))
  expect_false(anyNA(goodness_of_fit(plain)$p.value))
  expect_true(all(is.na(goodness_of_fit(fit)$p.value)))
  expect_output(print(compare_models(plain, fit)), "posterior mode, below the maximum of the likelihood: fit")
  # The maximum of the likelihood is further down the posterior, and so is no better maximum.
  unmoved <- update(fit, start = plain, control = seeded(max_iterations = 0))
  expect_gt(loglik(unmoved), loglik(fit))
  expect_lt(search_height(unmoved), search_height(fit))
  expect_identical(no_lower_than(plain, fit, function(start) unmoved), fit)
})

test_that("a prior that cannot be what was meant is an error", {
  for (wrong in list(
    quote(trajmix_prior(prior_lkj(1))), quote(trajmix_prior(slopes = prior_normal(0, 1))),
    quote(trajmix_prior(random = prior_normal(0, 1))), quote(trajmix_prior(baseline = prior_lognormal(1, 1))),
    quote(prior_normal(0, 1:2)), quote(prior_normal(c(a = 0), c(b = 1))), quote(prior_dirichlet(0)),
    quote(fit_growth(data, prior = prior_normal(0, 1))), quote(priors_used(fit_growth(data)))
  )) {
    expect_error(eval(wrong), class = "trajmix_error_argument")
  }
  with <- function(...) fit_growth(data, classmb = ~x, prior = trajmix_prior(...))
  expect_error(with(fixed = prior_normal(0, c(tme = 1))), "`tme`.*`time`", class = "trajmix_error_prior")
  expect_error(with(fixed = list(z = prior_normal(0, 1))), "outcome `z`", class = "trajmix_error_prior")
  expect_error(with(membership = prior_normal(1, 1)), "mean of 0", class = "trajmix_error_prior")
  expect_warning(with(item = prior_dirichlet(2)), class = "trajmix_warning_unused_prior")
})

test_that("the priors of a linked outcome do not depend on the unit that the search left", {
  for (link in c("3-equi-splines", "beta", "linear")) {
    fit <- suppressWarnings(fit_growth(data, ng = 1, link = link, prior = trajmix_prior()))
    block <- fit$model$blocks[[1]]
    table <- fit$parameters$table
    density <- prior_density(fit$model)
    rescaled <- rbind(table[1, ], in_latent_unit(block, table[-1, , drop = FALSE], 1))
    expect_equal(density(rescaled)$log_density, density(table)$log_density)
    expect_sound_prior(fit)
  }
  fit <- fit_growth(data, ng = 1, link = "3-equi-splines")
  draws <- prior_draws(fit, trajmix_prior(link = prior_dirichlet(2)))
  rises <- draws[, paste0("link:rise", 1:4)]
  expect_drawn_from(rises[, 2] / rowSums(rises), "pbeta", 2, 6)
  expect_error(update(fit, prior = trajmix_prior(fixed = prior_normal(0, 1))), class = "trajmix_error_prior")
})
