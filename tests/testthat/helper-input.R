# Small data and quick fits, for tests of what is done with each kind of input.

clean <- growth_data(n = 60, visits = 4)

# The data with some columns replaced. Unlike transform(), it leaves names and classes alone.
altered <- function(..., data = clean) {
  changes <- eval(substitute(list(...)), data, parent.frame())
  data[names(changes)] <- changes
  data
}

fit_input <- function(data = clean, fixed = y ~ time, ..., random = ~1, control = seeded(starts = 6)) {
  fit_growth(data, fixed, ..., random = random, control = control)
}

# `shift` is the change in log-likelihood that a new unit of the outcome brings.
expect_same_fit <- function(fit, reference, shift = 0) {
  expect_equal(loglik(fit) + shift, loglik(reference), tolerance = 1e-8)
  expect_identical(attr(logLik(fit), "df"), attr(logLik(reference), "df"))
  expect_equal(sort(class_probs(fit)$prob1), sort(class_probs(reference)$prob1), tolerance = 1e-4)
}

expect_refused <- function(code, cause, message) {
  error <- expect_error(code, class = paste0("trajmix_error_", cause))
  expect_match(conditionMessage(error), message)
}

printed <- function(x) {
  gsub(" +", " ", paste(utils::capture.output(print(x)), collapse = " "))
}
