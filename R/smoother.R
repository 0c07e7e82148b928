# What a subject's measurements say about their own curve.

# Calls `action` with a function of the table. For the outcome in focus, that gives each visit's
# conditional `mean` and `variance` by class, and each subject's `posterior`. Random effects add, by
# column of the table and in the core's units, the `effects`; a mixed outcome, if asked, each visit's
# `log_density`.
with_smoother <- function(fit, frame, action) {
  number <- fit$model$focus
  block <- focused_block(fit)
  if (!is.null(block$nodes)) {
    return(with_trait_smoother(fit, frame, action))
  }
  visits <- frame$visits[[number]]
  if (is.null(visits$unmeasured)) frame$visits[[number]]$unmeasured <- logical(length(visits$rows))
  fit$model <- with_least_nodes(fit$model, number, "first")
  columns <- class_columns(fit$model)
  rows <- focused_rows(fit)
  smooth <- block_smoother(block, core_number(fit$model, number), frame$matrices[[number + 1]], visits)
  with_fit_engine(fit, frame, function(engine) {
    action(function(table, with_densities = FALSE) {
      parameters <- list(table = table, index = fit$parameters$index)
      state <- smooth(engine, parameters, table[rows, , drop = FALSE], with_densities)
      if (length(columns) < ncol(table)) {
        state[c("mean", "variance")] <- lapply(state[c("mean", "variance")], function(x) x[, columns, drop = FALSE])
      }
      c(state, list(posterior = by_class(fit$model, subject_results(engine, parameters, "posterior")$posterior)))
    })
  })
}

# A function(engine, parameters, cells, with_densities) for the outcome that is the core's block `number`.
# `cells` are its rows of the table, and the result has a column for each of theirs.
block_smoother <- function(part, number, matrices, visits) UseMethod("block_smoother")

#' @export
block_smoother.default <- function(part, number, matrices, visits) {
  mean_of <- visit_means(part, visits)
  function(engine, parameters, cells, with_densities) {
    means <- mean_of(cells)
    list(mean = means, variance = array(0, dim(means)))
  }
}

#' @export
block_smoother.trajmix_mixed <- function(part, number, matrices, visits) {
  if (!is.null(part$is_item)) {
    return(block_smoother.default(part, number, matrices, visits))
  }
  smooth <- mixed_smoother(part, number)
  function(engine, parameters, cells, with_densities) {
    state <- smooth(engine, parameters, with_densities)
    state$mean <- to_outcome_scale(part, matrices, state$mean)
    state$variance <- part$scale^2 * state$variance
    state
  }
}

mixed_smoother <- function(block, number) {
  effects <- length(block$random$kept) + own_intercepts(block)
  function(engine, parameters, with_densities) {
    engine_smooth(engine$pointer, parameters, number, effects, with_densities, engine$threads)
  }
}

# Takes the `mean` and `variance` of a `state` through `outcome_at(values, column)`, as those of a normal
# variable. The outcome at the mean alone would be too low for a rare event or a count.
through_mean <- function(state, outcome_at) {
  at <- function(values) {
    for (k in seq_len(ncol(values))) values[, k] <- outcome_at(values[, k], k)
    values
  }
  rule <- statmod::gauss.quad.prob(5, "normal")
  spread <- sqrt(state$variance)
  values <- lapply(rule$nodes, function(node) at(state$mean + node * spread))
  average <- function(of) Reduce(`+`, Map(function(value, weight) weight * of(value), values, rule$weights))
  mean <- average(identity)
  replace(state, c("mean", "variance"), list(mean, average(function(value) (value - mean)^2)))
}

# A function of the block's cells: the mean at the visits, of which an absent outcome may have none.
visit_means <- function(block, visits) {
  if (length(visits$rows) == 0) {
    return(function(cells) matrix(0, 0, ncol(cells)))
  }
  mean_function(block, visits$data, visits$rows)
}
