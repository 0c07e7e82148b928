# Each option of fit_lta() against a sum over all paths, at arbitrary values of the parameters.

binary <- paste0("y", 1:4)
small <- chain_data(n = 12)
small$y1[c(4, 20)] <- NA
small[c(5, 7, 12, 17, 18, 24), c(binary, "o", "z", "n")] <- NA
progressive <- lower.tri(diag(3))
isolated <- xor(row(diag(3)) == 3, col(diag(3)) == 3)
mixed <- list(items = c("y1", "z", "o", "n"), family = list(z = gaussian(), n = poisson()))

cases <- list(
  `free transitions` = list(),
  stationary = list(stationary = TRUE),
  `items by wave` = list(invariant = FALSE),
  covariates = list(classmb = ~v, transition = ~x),
  `shared effects at the destination` = list(transition = ~ x + v, effects = "shared", covariates_at = "destination"),
  `one effect beside free intervals` = list(transition = ~ factor(time) + x, stationary = TRUE, effects = "shared"),
  `forbidden moves` = list(forbidden = progressive),
  `an absorbing status with shared effects` = list(absorbing = 1, transition = ~x, effects = "shared"),
  `an isolated status with shared effects` = list(forbidden = isolated, transition = ~x, effects = "shared"),
  groups = list(group = "g", transition = ~x, effects = "shared"),
  `items by group` = list(group = "g", group_invariant = FALSE, stationary = TRUE),
  dropout = list(dropout = dropout_model(lags = c(0, -1, 0))),
  `movers and stayers` = list(stayers = TRUE, absorbing = 2),
  `two chains` = list(mover_types = 2, stayers = TRUE, transition = ~x),
  `a random intercept` = list(items = c("y1", "o"), random_intercept = TRUE, nodes = 41, stayers = TRUE),
  `loadings by wave` = list(random_intercept = TRUE, nodes = 41, invariant = FALSE),
  `mixed items` = c(mixed, dropout = list(dropout_model())),
  `mixed items by wave` = c(mixed, invariant = FALSE, residual = "class")
)

for (i in seq_along(cases)) {
  test_that(paste("the likelihood, posteriors and scores are right with", names(cases)[i]), {
    kernels <- c("fastest", "baseline")[1 + i %% 2]
    expect_plain_chain(do.call(chain_somewhere, c(list(small, kernels = kernels), cases[[i]])), small)
  })
}

irregular <- small[-c(7, 24), ]
irregular$time <- irregular$time + withr::with_seed(1, stats::runif(nrow(irregular), 0, 0.9))
irregular$time[c(3, 8)] <- c(400, irregular$time[7] + 1e-6)
rate_cases <- list(
  `constant rates` = list(),
  covariates = list(transition = ~x, classmb = ~v, forbidden = progressive),
  `shared effects` = list(transition = ~x, effects = "shared", covariates_at = "destination", absorbing = 3),
  `types and groups` = list(mover_types = 2, stayers = TRUE, group = "g")
)

for (i in seq_along(rate_cases)) {
  test_that(paste("continuous time is right with", names(rate_cases)[i]), {
    kernels <- c("fastest", "baseline")[1 + i %% 2]
    arguments <- c(list(irregular, continuous = TRUE, kernels = kernels), rate_cases[[i]])
    expect_plain_chain(do.call(chain_somewhere, arguments), irregular)
  })
}

test_that("a gap of a million steps forgets the origin, and spoils no other subject", {
  fit <- chain_somewhere(irregular, continuous = TRUE)
  far <- update(fit, data = altered(time = replace(time, 3, 1e6), data = irregular), start = fit)
  expect_equal(loglik(far), loglik(fit), tolerance = 1e-9)
})

test_that("a series of 2,000 waves does not underflow", {
  long <- chain_data(n = 3, waves = 2000)
  fit <- chain_somewhere(long, stationary = TRUE)
  get <- coefficient_reader(coef(fit))$get
  moves <- plain_transitions(get, fit$recipe$arguments, long[1, ], long[2, ], 1)
  yes <- matrix(get(paste0(rep(binary, 3), ":class", rep(1:3, each = 4), ":1")), 4)
  first <- exp(get(paste0("membership", 1:3, ":(Intercept)")))
  answers <- as.matrix(long[binary])
  densities <- exp(answers %*% log(yes) + (1 - answers) %*% log(1 - yes))
  total <- 0
  for (i in seq_len(nrow(long))) {
    joint <- densities[i, ] * if (long$time[i] == 1) first / sum(first) else drop(joint %*% moves) / sum(joint)
    total <- total + log(sum(joint))
  }
  expect_lt(total, -5000)
  expect_equal(loglik(fit), total, tolerance = 1e-10)
  with_engine(engine_spec(fit$model, fit_frame(fit)), fit$control, function(engine) {
    expect_equal(rowSums(subject_results(engine, fit$parameters, "posterior")$posterior), rep(1, 6000))
  })
})
