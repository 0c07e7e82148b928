# How the gradient of a step's likelihood depends on what the earlier steps give it.

# A function of a problem close to this one: the change that it makes to the gradient at the estimates in `whole`.
# The gradient is linear in the weights. The slope of a log-likelihood in a given log density is a posterior
# probability, so that of the gradient is the probability's slope in the parameters. Neither needs another engine.
gradient_changes <- function(classes, problem, engine, whole, own_rows, scores) {
  weights <- classes$weights[problem$subject]
  of_units <- rep(engine$weights, if (is.null(problem$spec$chain)) 1 else diff(problem$spec$chain$offsets))
  delayedAssign("of_logs", probability_slopes(engine, whole, "posterior", of_units))
  delayedAssign("of_entry", of_logs - probability_slopes(engine, whole, "prior", of_units))
  delayedAssign("gradient", gradient_at(problem$cells))
  gradient_at <- function(cells) {
    whole$table[-own_rows, ] <- cells
    engine_evaluate(engine$pointer, whole, engine$threads)$gradient
  }
  # Where a class is impossible, the change is undefined and the slope is zero.
  through <- function(slopes, change) crossprod(slopes, replace(c(change), is.na(change), 0))
  changes <- list(
    multiplier = function(multiplier) crossprod(scores, weights * (multiplier - problem$multiplier)),
    logs = function(logs) through(of_logs, logs - problem$logs),
    entry = function(entry) through(of_entry, entry - problem$entry),
    cells = function(cells) gradient_at(cells) - gradient
  )
  function(moved) {
    differs <- Filter(function(name) !identical(moved[[name]], problem[[name]]), names(changes))
    Reduce(function(total, name) total + c(changes[[name]](moved[[name]])), differs, numeric(ncol(scores)))
  }
}

# The slopes of each unit's weighted "posterior" or "prior" probabilities, with a column for each free parameter.
probability_slopes <- function(engine, whole, name, weights) {
  size <- max(whole$index)
  none <- matrix(0, size, 0)
  # Steps much smaller than a conditioned parameter, which is of the order of 1.
  scale <- 0.01
  probabilities <- function(table) c(subject_results(engine, list(table = table, index = whole$index), name)[[name]])
  parameters <- c(whole, list(root = diag(scale, size), saturated = none, undetermined = none))
  propagate(parameters, probabilities, keep_loadings = TRUE, one_sided = TRUE)$loadings * (weights / scale)
}
