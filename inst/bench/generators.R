# Simulated inputs: long data frames, with the generating class in `truth`.

powers <- function(time) {
  outer(time, 0:2, `^`)
}

# Equally spaced visits. Irregular ones move by up to 0.4 of a gap, and 15% after the first are missed.
schedule <- function(subjects, visits, end, irregular) {
  gap <- end / (visits - 1)
  id <- rep(seq_len(subjects), each = visits)
  time <- rep_len(seq(0, end, length.out = visits), length(id))
  attended <- TRUE
  if (irregular) {
    time <- time + gap * stats::runif(length(id), -0.4, 0.4)
    attended <- stats::runif(length(id)) > 0.15 | !duplicated(id)
  }
  data.frame(id = id[attended], time = time[attended])
}

# Scenario J of Lennon, Sperrin and Renehan (2017), who give the curves and the residual variance.
growth_curves <- cbind(c(20, 22, 26, 26, 26), c(2, 3, 10, 0, 6), c(0, 0, -2, 1, -1))
growth_covariance <- matrix(c(1, 0.1, -0.01, 0.1, 0.25, -0.02, -0.01, -0.02, 0.02), 3)
growth_shares <- c(60, 20, 15, 4, 1)

growth_data <- function(subjects, seed, shares = growth_shares, visits = 4, irregular = FALSE) {
  set.seed(seed)
  truth <- sample(seq_along(shares), subjects, replace = TRUE, prob = shares)
  own <- growth_curves[truth, ] + matrix(stats::rnorm(3 * subjects), ncol = 3) %*% chol(growth_covariance)
  data <- schedule(subjects, visits, 3, irregular)
  data$truth <- truth[data$id]
  data$y <- stats::rnorm(nrow(data), rowSums(own[data$id, ] * powers(data$time)), sqrt(0.5))
  data
}

# Four groups without random effects: low, late rise, early rise and high.
group_curves <- cbind(c(-3, -2.5, -2, 1.2), c(0.3, 0.6, 3.2, 0.8), c(0, 0.2, -0.6, -0.2))
group_shares <- c(46, 26, 13, 15)

# Each draws an outcome from the value of a curve.
group_outcomes <- list(
  logit = function(curve) stats::rbinom(length(curve), 1, stats::plogis(curve)),
  cnorm = function(curve) pmax(pmin(stats::rnorm(length(curve), 5 + 1.6 * curve, 2), 10), 0),
  zip = function(curve) stats::rpois(length(curve), exp(0.5 + 0.6 * curve)) * stats::rbinom(length(curve), 1, 0.8)
)

group_data <- function(subjects, seed, outcome, visits, irregular = FALSE) {
  set.seed(seed)
  truth <- sample(seq_along(group_shares), subjects, replace = TRUE, prob = group_shares)
  data <- schedule(subjects, visits, 2.5, irregular)
  data$truth <- truth[data$id]
  data$y <- group_outcomes[[outcome]](rowSums(group_curves[data$truth, ] * powers(data$time)))
  data
}
