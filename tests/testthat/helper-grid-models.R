# The rows of the grid in test-grid.R: a fit of each structure and block, and what users make from fits.

# cohort_data(), with an outcome of each kind, items, and a subject's later outcome. `second` follows other classes.
grid_cohort <- function() {
  data <- cohort_data(80, shapes = c(1.2, 1.5), scales = c(9, 5))
  withr::local_seed(3)
  rows <- nrow(data)
  of_subjects <- function(values) values[data$id]
  high <- data$truth == 2
  level <- of_subjects(stats::rnorm(80, sd = 0.4))
  other <- of_subjects(stats::runif(80)) < ifelse(high, 0.7, 0.3)
  status <- xor(high, stats::runif(rows) < 0.2)
  data[paste0("b", 1:4)] <- lapply(1:4, function(i) stats::rbinom(rows, 1, stats::plogis(3.4 * status - 1.7 + level)))
  transform(data,
    count = stats::rpois(rows, exp(0.3 + 1.5 * high + level)), yes = stats::rbinom(rows, 1, 0.15 + 0.7 * high),
    grade = findInterval(3 * high + 2 * level + stats::rnorm(rows), c(0.5, 2.5)),
    colour = c("red", "green", "blue")[1 + (high + (stats::runif(rows) < 0.3) * sample(2, rows, TRUE)) %% 3],
    twin = 2 * y + stats::rnorm(rows), second = 4 * other + stats::rnorm(rows), later = high + level,
    capped = pmin(y, 22), w = 1 + id %% 2, site = id %% 20
  )
}

grid_control <- function() {
  seeded(starts = 4, threads = 1)
}

# Each is evaluated beside the `data`, and may use the fits before it.
grid_fits <- alist(
  lcmm = fit_lcmm(y ~ time + x, data, "id", "time", 2, mixture = ~time, random = ~time, classmb = ~z),
  one_class = fit_lcmm(y ~ time, data, "id", "time", 1, random = ~time),
  serial = fit_lcmm(y ~ time, data, "id", "time", 2, cor = "brownian"),
  link = fit_lcmm(y ~ time, data, "id", "time", 2, link = spline_link(3)),
  thresholds = fit_lcmm(grade ~ time, data, "id", "time", 2, mixture = ~1, link = "thresholds"),
  quadrature = fit_lcmm(count ~ time, data, "id", "time", 2, family = poisson()),
  markers = fit_lcmm(markers(y, twin) ~ time, data, "id", "time", 2),
  lcmm_dropout = fit_lcmm(y ~ time, data, "id", "time", 2, dropout = dropout_model()),
  weighted = fit_lcmm(y ~ time, data, "id", "time", 2, weights = "w", cluster = "site"),
  gbtm = fit_gbtm(y ~ 1, data, "id", "time", 2, order = 1),
  binary = fit_gbtm(yes ~ 1, data, "id", "time", 2, order = 1, family = binomial()),
  zip = fit_gbtm(count ~ 1, data, "id", "time", 2, order = 1, family = zi_poisson(by_class = FALSE)),
  nominal = fit_gbtm(colour ~ 1, data, "id", "time", 2, order = 1, family = nominal_logit()),
  gbtm_dropout = fit_gbtm(capped ~ 1, data, "id", "time", 2,
    order = 1, family = censored_normal(max = 22), dropout = dropout_model(1, by_class = FALSE)
  ),
  multi = fit_multi(
    list(lcmm_outcome(y ~ time), gbtm_outcome(grade ~ 1, order = 1, family = ordinal_logit())), data, "id", "time", 2
  ),
  multi_dropout = fit_multi(
    list(lcmm_outcome(y ~ time), gbtm_outcome(grade ~ 1, order = 1, family = ordinal_logit())), data, "id", "time", 2,
    dropout = dropout_model(1)
  ),
  dual = fit_dual(list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(second ~ 1, order = 1)), data, "id", "time", 2),
  joint = fit_joint(y ~ time, data, "id", "time", 2, survival = Surv(exit, dead) ~ 1, clock = "time"),
  competing = fit_joint(y ~ time, data, "id", "time", 2,
    survival = Surv(entry, exit, status) ~ x, baseline = "proportional", clock = "time"
  ),
  associated = fit_joint(y ~ time, data, "id", "time", 2,
    survival = Surv(exit, dead) ~ 1, baseline = "common", association = "value", clock = "time"
  ),
  lca = fit_lca(paste0("b", 1:4), data, 2, subject = "id"),
  profiles = fit_lca(c("later", "y", "count"), data, 2, family = gaussian(), classmb = ~z, subject = "id"),
  freq = fit_lca(paste0("b", 1:4), data, 2, freq = "w", subject = "id"),
  lta = fit_lta(paste0("b", 1:4), data, "id", "time", 2, stationary = TRUE),
  lta_covariates = fit_lta(paste0("b", 1:4), data, "id", "time", 2, stationary = TRUE, classmb = ~z, transition = ~x),
  lta_varying = fit_lta(paste0("b", 1:4), data, "id", "time", 2, invariant = FALSE),
  lta_intercept = fit_lta(paste0("b", 1:4), data, "id", "time", 2, stationary = TRUE, random_intercept = TRUE),
  lta_continuous = fit_lta(paste0("b", 1:4), data, "id", "time", 2,
    continuous = TRUE, stayers = TRUE, dropout = dropout_model()
  ),
  mode = fit_lcmm(y ~ time, data, "id", "time", 2, prior = trajmix_prior())
)

# Stands in for another imputation.
with_swapped_outcomes <- function(data) {
  outcomes <- c("y", "second", "count", paste0("b", 1:4))
  data[1:4, outcomes] <- data[4:1, outcomes]
  data
}

# The kinds of object that are made from a `fit` and its `data`.
grid_derivations <- alist(
  stripped = strip_data(fit),
  relabelled = relabel_classes(fit, 2:1, names = c("high", "low")),
  pooled = pool_fits(list(fit, update(fit, data = with_swapped_outcomes(data), start = fit))),
  posterior = sample_posterior(fit, chains = 1, iterations = 10, warmup = 20, max_depth = 4),
  bootstrap = bootstrap_fit(fit, 4)
)

grid_clusters <- alist(
  subject_clusters = cluster_subjects("y", data, 2, subject = "id", time = "time", control = grid_control()),
  stripped_clusters = strip_data(
    cluster_subjects("y", data, 2, subject = "id", time = "time", control = grid_control())
  ),
  sequence_clusters = cluster_sequences(state_sequences(data, "id", "colour", "time"), 2, control = grid_control())
)

# A model of items has one row for each subject, and a chain has three waves.
grid_rows <- function(call, data) {
  switch(deparse(call[[1]]), fit_lca = one_row_each(data), fit_lta = data[data$time < 3, ], data)
}

# A case has the `fit`, which may be any of these objects, its `data`, and the `origin` that it was made from.
grid_case <- function(call, data = grid_cohort()) {
  data <- grid_rows(call, data)
  if (startsWith(deparse(call[[1]]), "fit_")) call$control <- quote(grid_control())
  fit <- suppressWarnings(eval(call))
  list(fit = fit, data = data, origin = fit)
}

derived_case <- function(case, call) {
  replace(case, "fit", list(suppressWarnings(eval(call, case))))
}

# The fit of lcmm that comes with the package, with the further columns that the tools ask for.
converted_case <- function() {
  data <- pbc[pbc$id <= 61, ]
  data <- transform(data,
    y = log(data$bili), age = data$age / 10, time = data$year, dose = data$albumin, site = data$id %% 20,
    dead = data$status == 2
  )
  fit <- from_lcmm(dget(system.file("extdata", "hlme.txt", package = "trajmix")), data)
  list(fit = fit, data = data, origin = fit)
}
