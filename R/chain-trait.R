# The random intercept of a chain's items, and the grid that integrates it.

# Each grid has about twice the nodes of the last.
grid_sizes <- c(21L, 41L, 81L, 161L, 321L)

# What a finer grid may change the log-likelihood by.
grid_tolerance <- 1e-3

# Evenly spaced nodes, within 7 standard deviations. Many answers give a subject's trait a narrow
# posterior, and only the spacing then matters; Gauss-Hermite nodes would mostly lie far out in the tails.
normal_nodes <- function(count) {
  spacing <- min(sqrt(2 * pi / count), 14 / (count - 1))
  values <- spacing * (seq_len(count) - (count + 1) / 2)
  list(values = values, weights = stats::dnorm(values) / sum(stats::dnorm(values)))
}

# `fit_with(count)` fits the model on a grid of so many nodes. Unless the user chose the number of `nodes`,
# the search is repeated on a finer grid for as long as that matters at the estimates.
fit_on_grid <- function(fit_with, nodes) {
  count <- if (is.null(nodes)) grid_sizes[1] else nodes
  repeat {
    fit <- suppressWarnings(fit_with(count), classes = "trajmix_warning")
    needed <- nodes_needed(fit, count)
    if (!is.null(nodes) || min(needed, max(grid_sizes)) == count) break
    count <- min(needed, max(grid_sizes))
  }
  if (needed > count) {
    remedy <- if (count < max(grid_sizes)) "Leave out `nodes`." else "Do not report these estimates."
    fit$cautions <- c(fit$cautions, caution(
      "quadrature", count, " nodes are too few to integrate the random intercept accurately. ", remedy
    ))
  }
  raise_cautions(fit_cautions(fit))
  fit
}

# The fewest nodes, from `count` on, whose likelihood at the estimates is that of twice as many.
nodes_needed <- function(fit, count) {
  frame <- fit_frame(fit)
  value <- function(count) {
    fit$model <- with_grid(fit$model, normal_nodes(count))
    with_fit_engine(fit, frame, function(engine) log_likelihood(engine, fit$parameters))
  }
  coarse <- value(count)
  while (count <= max(grid_sizes)) {
    fine <- value(2L * count - 1L)
    if (abs(fine - coarse) < grid_tolerance) break
    count <- 2L * count - 1L
    coarse <- fine
  }
  count
}

with_grid <- function(model, nodes) {
  model$blocks <- lapply(model$blocks, function(block) {
    if (is.null(block$nodes)) block else replace(block, "nodes", list(nodes))
  })
  check_chain_size(last_block(model))
  model
}

# A row for each subject, from the `loglik` that was `found` at each of the `nodes`.
trait_posterior <- function(found, nodes) {
  normalise_logs(do.call(cbind, Map(function(at, weight) at$loglik + log(weight), found, nodes$weights)))
}

# As with_smoother(), for an item with a random intercept. The core sees one node at a time, as a change of
# the loadings, and each status's mean is averaged over the trait's posterior given that status.
with_trait_smoother <- function(fit, frame, action) {
  nodes <- chain_block(fit)$nodes
  loadings <- marked_rows(fit$model, "loadings")
  fit$model <- with_grid(fit$model, list(values = 1, weights = 1))
  mean_of <- visit_means(focused_block(fit), frame$visits[[fit$model$focus]])
  cells <- focused_cells(fit)
  unit <- class_units(fit$model, frame, fit$model$focus)
  subject <- chain_units(fit, frame)$subject
  with_fit_engine(fit, frame, function(engine) {
    action(function(table) {
      at_nodes <- lapply(nodes$values, function(node) {
        table[loadings, ] <- node * table[loadings, ]
        found <- subject_results(engine, fit$parameters, c("posterior", "loglik"), table)
        c(found, list(mean = mean_of(cells(table))))
      })
      trait <- trait_posterior(at_nodes, nodes)
      joint <- lapply(seq_along(at_nodes), function(j) pmax(at_nodes[[j]]$posterior, 1e-100) * trait[subject, j])
      posterior <- Reduce(`+`, joint)
      moment <- function(power) {
        sums <- Reduce(`+`, Map(function(at, weight) at$mean^power * weight[unit, , drop = FALSE], at_nodes, joint))
        sums / posterior[unit, , drop = FALSE]
      }
      mean <- moment(1)
      list(mean = mean, variance = pmax(moment(2) - mean^2, 0), posterior = posterior)
    })
  })
}

# The `fits` that hold any random intercept at each of its nodes, and each unit's joint `posterior` of class and node.
trait_states <- function(fit, frame) {
  nodes <- last_block(fit$model)$nodes
  if (is.null(nodes)) {
    return(list(fits = list(fit), posterior = fit_results(fit, frame, "posterior")$posterior))
  }
  fits <- lapply(nodes$values, function(node) {
    replace(fit, "model", list(with_grid(fit$model, list(values = node, weights = 1))))
  })
  found <- lapply(fits, fit_results, frame, c("posterior", "loglik"))
  trait <- trait_posterior(found, nodes)
  subject <- chain_units(fit, frame)$subject
  joint <- lapply(seq_along(found), function(j) found[[j]]$posterior * trait[subject, j])
  list(fits = fits, posterior = do.call(cbind, joint))
}

# The mean of each subject's random intercept given their data, in standard deviations.
#' @export
ranef.trajmix_lta <- function(object, ...) {
  nodes <- chain_block(object)$nodes
  if (is.null(nodes)) {
    abort("no_random_effects", "This model has no random effects. Fit one with `random_intercept = TRUE`.")
  }
  check_no_dots(...)
  frame <- fit_frame(object)
  terms <- chain_terms(object, frame)
  so_far <- forward_start(terms)
  for (unit in terms$positions) {
    now <- forward_step(terms, so_far, unit)
    for (k in seq_along(now)) so_far[[k]][terms$subject[unit], ] <- now[[k]]
  }
  means <- normalise_logs(Reduce(add_logs, so_far)) %*% rep_len(nodes$values, length(terms$type))
  listed <- listed_subjects(object, frame, NULL)
  beside(listed$subjects, list(`(Intercept)` = means[listed$number]))
}
