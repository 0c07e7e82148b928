# The log prior density of a model, as a function of its table.
prior_density <- function(model, index = initial_parameters(model)$index) {
  parameters <- with_prior(model, replace(initial_parameters(model), "index", list(index)))
  function(table) engine_prior(replace(parameters, "table", list(table)))
}

# The default prior has the right slopes, is flat in no direction but the redundant ones, and knows no labels.
expect_sound_prior <- function(fit, data) {
  fit$model$prior <- trajmix_prior()
  parameters <- fit$parameters
  parameters$table <- initial_parameters(fit$model)$table + 0.3 * sin(initial_parameters(fit$model)$index)
  density <- prior_density(fit$model, parameters$index)
  at <- function(change) unlist(density(moved_table(parameters, change)), use.names = FALSE)
  slopes <- numeric_jacobian(at, numeric(max(parameters$index)), step = 1e-4)
  expect_equal(density(parameters$table)$gradient, slopes[1, ], tolerance = 1e-6)
  expect_gt(min(svd(slopes[-1, ], 0, 0)$d), 1e-4)
  fit$parameters <- parameters
  moved <- permute_fit(fit, c(seq_len(fit$model$ng)[-1], 1L))
  expect_equal(prior_density(moved$model)(moved$parameters$table)$log_density, at(0 * slopes[1, ])[1])
}

# A short chain stays near the estimates, where those are well determined.
expect_sampled <- function(fit, data) {
  sample <- function() sample_posterior(fit, chains = 1, iterations = 10, warmup = 20, max_depth = 4)
  if (fit$robust) {
    return(expect_error(sample(), class = "trajmix_error_pseudo_likelihood"))
  }
  posterior <- suppressWarnings(sample())
  expect_named(coef(posterior), names(coef(fit)))
  expect_true(all(is.finite(posterior$values)))
  expect_lt(median(abs(coef(posterior) - coef(fit)) / sqrt(diag(vcov(fit))), na.rm = TRUE), 1.5)
}

# The draws of a model's prior alone, through subjects who have no weight.
prior_draws <- function(fit, prior) {
  mode <- posterior_mode(fit, prior, seeded(), environment())
  spec <- engine_spec(mode$model, fit_frame(mode))
  spec$weights[] <- 0
  settings <- list(chains = 1, iterations = 1200, warmup = 400, thin = 3, acceptance = 0.95, max_depth = 8, seed = 1)
  tables <- run_chains(mode, spec, settings, seeded(threads = 1))$tables
  estimate_draws(list(fit = mode, tables = tables, shares = lapply(tables, share_function(spec))))
}

# 1,200 independent draws pass this limit with a chance of 1 in 100,000.
expect_drawn_from <- function(values, distribution, ...) {
  expect_lt(stats::ks.test(unique(values), distribution, ...)$statistic, 0.07, label = deparse1(substitute(values)))
}
