# sample_posterior() against JAGS, on one growth mixture under the same priors.

# Three linear classes that overlap, with a random intercept and slope.
posterior_data <- function(subjects = 500) {
  set.seed(1)
  curves <- rbind(c(0, 3, 4), c(0, 0.8, -0.8))[, sample(3, subjects, TRUE, c(0.5, 0.3, 0.2))]
  own <- curves + rbind(c(1, 0), c(0.05, 0.25)) %*% matrix(stats::rnorm(2 * subjects), 2)
  data <- expand.grid(time = 0:4, id = seq_len(subjects))
  data$y <- stats::rnorm(nrow(data), own[1, data$id] + own[2, data$id] * data$time, 0.8)
  data
}

posterior_names <- c(
  paste0("class", 1:3, ":share"), paste0("class", 1:3, rep(c(":(Intercept)", ":time"), each = 3)),
  "var(Intercept)", "var(time)", "cov(Intercept, time)", "var(residual)"
)

our_posterior <- function(data) {
  prior <- trajmix::trajmix_prior(
    share = trajmix::prior_dirichlet(2), fixed = trajmix::prior_normal(0, 10), random = trajmix::prior_half_normal(2),
    correlation = trajmix::prior_lkj(2), residual = trajmix::prior_lognormal(1, 1)
  )
  fit <- trajmix::fit_lcmm(y ~ time, data, "id", "time", 3, random = ~time, control = threads(1))
  trajmix::sample_posterior(fit, prior)
}

# With two effects, LKJ(2) is a beta(2, 2) distribution stretched from -1 to 1.
jags_priors <- "
  share ~ ddirch(rep(2, 3))
  for (j in 1:2) {
    for (k in 1:3) { curve[k, j] ~ dnorm(0, 0.01) }
    sd[j] ~ dnorm(0, 1 / 4) T(0, )
  }
  half ~ dbeta(2, 2)
  sigma ~ dlnorm(0, 1)
  covariance <- (2 * half - 1) * sd[1] * sd[2]
  variances <- c(sd[1]^2, sd[2]^2, covariance, sigma^2)
"

# Both write a bivariate normal as two univariate ones, which JAGS updates several times as fast as its dmnorm.
# The usual model samples the random effects, centred on the class's curve. The other is derived by hand for these
# data: with shared times, each subject's least-squares line and the pooled sum of squares are sufficient.
jags_models <- list(
  `usual model` = "
    gain <- covariance / sd[1]^2
    for (i in 1:n) {
      class[i] ~ dcat(share)
      level[i] ~ dnorm(curve[class[i], 1], 1 / sd[1]^2)
      slope[i] ~ dnorm(curve[class[i], 2] + gain * (level[i] - curve[class[i], 1]), 1 / (sd[2]^2 - gain * covariance))
      for (j in 1:5) { y[i, j] ~ dnorm(level[i] + slope[i] * (j - 1), 1 / sigma^2) }
    }",
  `sufficient statistics` = "
    first <- sd[1]^2 + sigma^2 * unscaled[1, 1]
    gain <- (covariance + sigma^2 * unscaled[1, 2]) / first
    second <- sd[2]^2 + sigma^2 * unscaled[2, 2] - gain^2 * first
    for (k in 1:3) { offset[k] <- curve[k, 2] - gain * curve[k, 1] }
    squares ~ dgamma(3 * n / 2, 1 / (2 * sigma^2))
    for (i in 1:n) {
      class[i] ~ dcat(share)
      lines[1, i] ~ dnorm(curve[class[i], 1], 1 / first)
      lines[2, i] ~ dnorm(offset[class[i]] + gain * lines[1, i], 1 / second)
    }"
)

# As timed(). JAGS starts from the estimates and classes of `fit`, and neither that nor its compilation is counted.
jags_posterior <- function(likelihood, data, fit, clock) {
  values <- stats::coef(fit)
  y <- matrix(data$y, ncol = 5, byrow = TRUE)
  lines <- stats::lm.fit(cbind(1, 0:4), t(y))
  given <- list(
    y = y, n = nrow(y), lines = lines$coefficients, squares = sum(lines$residuals^2),
    unscaled = solve(crossprod(cbind(1, 0:4)))
  )
  given <- given[vapply(sprintf("\\b%s\\b", names(given)), grepl, NA, likelihood)]
  start <- list(
    curve = matrix(values[posterior_names[4:9]], 3), class = trajmix::class_probs(fit)$class, half = 0.5,
    sd = unname(sqrt(values[posterior_names[10:11]])), sigma = sqrt(values[["var(residual)"]]),
    .RNG.name = "base::Mersenne-Twister"
  )
  starts <- lapply(1:4, function(chain) c(start, .RNG.seed = chain))
  code <- textConnection(paste("model {", jags_priors, likelihood, "}"))
  model <- rjags::jags.model(code, given, starts, n.chains = 4, n.adapt = 0, quiet = TRUE)
  timed(repeats = 1, clock = clock, function(seed) {
    rjags::adapt(model, 200, end.adaptation = TRUE, progress.bar = "none")
    draws <- rjags::coda.samples(model, c("share", "curve", "variances"), 1500, progress.bar = "none")
    posterior::`variables<-`(posterior::as_draws_array(draws)[, , c(7:9, 1:6, 10:13)], posterior_names)
  })
}

# Times are processor seconds on one thread, with warm-up; ours includes the search for the maximum.
studies$posterior <- function() {
  clock <- c("user.self", "sys.self")
  data <- posterior_data()
  fit <- our_posterior(data)$fit
  runs <- list(trajmix = timed(function(seed) our_posterior(data), repeats = 3, clock))
  for (name in names(jags_models)[installed("rjags")]) {
    runs[[paste("JAGS,", name)]] <- jags_posterior(jags_models[[name]], data, fit, clock)
  }
  summaries <- lapply(runs, function(run) {
    draws <- posterior::as_draws_array(run$results[[1]])[, , posterior_names]
    found <- posterior::summarise_draws(draws, "mean", "sd", "mcse_mean", "rhat", "ess_bulk", "ess_tail")
    as.data.frame(lapply(found[-1], as.double))
  })
  ours <- summaries$trajmix
  tabulate_rows(names(runs), function(name) {
    found <- summaries[[name]]
    size <- min(found$ess_bulk, found$ess_tail)
    gaps <- abs(found$mean - ours$mean)
    data.frame(
      sampler = name, seconds = runs[[name]]$seconds, worst_ess = round(size),
      per_second = signif(size / runs[[name]]$seconds, 3), rhat = round(max(found$rhat), 3),
      gap_in_sd = signif(max(gaps / ours$sd), 2),
      gap_in_mcse = signif(max(gaps / sqrt(found$mcse_mean^2 + ours$mcse_mean^2)), 2),
      sd_ratios = paste(round(range(found$sd / ours$sd), 3), collapse = " to ")
    )
  })
}
