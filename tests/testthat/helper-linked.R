# Data and slow likelihoods for models of several outcomes and of dropout.

# A Gaussian `y` with a random intercept follows the class `first`; a binary `b` and a count `k` follow `second`.
# `joint` has the probabilities of their combinations when `x` and `z`, which raise the later classes' odds, are 0.
linked_data <- function(n, joint, effects = c(0, 0), seed = 1, visits = 6) {
  withr::local_seed(seed)
  x <- rnorm(n)
  z <- rbinom(n, 1, 0.5)
  cell <- vapply(seq_len(n), function(i) {
    odds <- joint * exp(effects[1] * x[i] * (row(joint) > 1) + effects[2] * z[i] * (col(joint) > 1))
    sample.int(length(joint), 1, prob = odds)
  }, 0L)
  id <- rep(seq_len(n), each = visits)
  time <- rep(seq_len(visits) - 1, n)
  first <- row(joint)[cell][id]
  second <- col(joint)[cell][id]
  data.frame(
    id, time, age = 20 + 2 * time + runif(n * visits), x = x[id], z = z[id], first, second,
    y = c(1, 3, 5)[first] + c(0, 0.6, -0.5)[first] * time + rnorm(n, sd = 0.7)[id] + rnorm(n * visits),
    b = rbinom(n * visits, 1, plogis(c(-2, 0.5, 2)[second] + c(0.1, 0.3, -0.8)[second] * time)),
    k = rpois(n * visits, exp(c(0, 1.2, 2)[second]))
  )
}

with_gaps <- function(data, columns, share = 0.2, seed = 1) {
  withr::local_seed(seed)
  for (name in columns) data[[name]][runif(nrow(data)) < share] <- NA
  data
}

# The parameters of one outcome, under the names that they would have alone.
parameters_of <- function(values, outcome) {
  own <- values[startsWith(names(values), paste0(outcome, ":"))]
  setNames(own, substring(names(own), nchar(outcome) + 2))
}

# Terms that a class lacks count as 0.
slow_predictor <- function(values, k, x, prefix = "") {
  drop(x %*% vapply(paste0(prefix, colnames(x)), coefficient, 0, values = values, k = k, otherwise = 0))
}

# The next two give a density for each subject, in order of appearance, and class. Missing values count as 1.
slow_independent <- function(values, data, ng, formula, density) {
  x <- model.matrix(formula[-2], data)
  vapply(seq_len(ng), function(k) {
    each <- density(data[[deparse(formula[[2]])]], slow_predictor(values, k, x))
    exp(rowsum(log(each), data$id, reorder = FALSE, na.rm = TRUE)[, 1])
  }, numeric(length(unique(data$id))))
}

slow_mixed <- function(values, data, ng) {
  measured <- split(which(!is.na(data$y)), in_first_order(data$id)[!is.na(data$y)])
  vapply(seq_len(ng), function(k) {
    residual <- data$y - slow_predictor(values, k, model.matrix(~time, data))
    vapply(measured, function(rows) {
      if (length(rows) == 0) {
        return(1)
      }
      root <- chol(values[["var(Intercept)"]] + diag(values[["var(residual)"]], length(rows)))
      prod(dnorm(backsolve(root, residual[rows], transpose = TRUE)) / diag(root))
    }, 0)
  }, numeric(length(measured)))
}

binary_density <- function(y, eta) dbinom(y, 1, plogis(eta))
count_density <- function(y, eta) dpois(y, exp(eta))

# `joint(values)` gives prior times density, for each subject and class.
expect_slow_likelihood <- function(fit, joint) {
  by_subject <- function(values) unname(log(rowSums(joint(values))))
  expect_equal(loglik(fit), sum(by_subject(coef(fit))))
  moved <- update(fit, start = coef(fit) * 1.05, control = seeded(max_iterations = 0))
  expect_equal(loglik(moved), sum(by_subject(coef(moved))))
  expect_equal(unname(subject_scores(moved)), numeric_jacobian(by_subject, coef(moved)), tolerance = 1e-6)
  total_score <- function(values) {
    colSums(subject_scores(update(fit, start = values, control = seeded(max_iterations = 0))))
  }
  # Along one direction, which costs two evaluations.
  direction <- vcov(fit) %*% (1 / sqrt(diag(vcov(fit))))
  curvature <- (total_score(coef(fit) - 1e-4 * c(direction)) - total_score(coef(fit) + 1e-4 * c(direction))) / 2e-4
  expect_equal(curvature * sqrt(diag(vcov(fit))), rep(1, length(direction)), tolerance = 1e-2, ignore_attr = TRUE)
}

expect_recovers <- function(fit, truth) {
  expect_setequal(names(coef(fit)), names(truth))
  expect_lt(max(abs(coef(fit) - truth[names(coef(fit))]) / sqrt(diag(vcov(fit)))), 3.5)
}

probability_matrix <- function(probabilities, prefix = "prob") {
  unname(as.matrix(probabilities[startsWith(names(probabilities), prefix)]))
}

# Classes `truth` of 60% and 40%. The second, and those with a high `y`, leave more often.
leaving_data <- function(n, seed = 1, rates = c(-3, -1.5), lag = 0, gap = 2, spread = 0, visits = 6) {
  withr::local_seed(seed)
  id <- rep(seq_len(n), each = visits)
  time <- rep(seq_len(visits) - 1, n)
  truth <- (1 + rbinom(n, 1, 0.4))[id]
  y <- c(0, gap)[truth] + c(0, 0.4)[truth] * time + rnorm(n, sd = spread)[id] + rnorm(n * visits)
  leaves <- rbinom(n * visits, 1, plogis(rates[truth] + lag * y))
  data <- data.frame(id, time, y, truth, dose = runif(n * visits), late = (id %% 5 == 0))
  `rownames<-`(data[ave(leaves, id, FUN = cumsum) - leaves == 0, ], NULL)
}
