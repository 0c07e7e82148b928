# The rule that integrates each cause's hazard times survival. Its sum over causes is known exactly,
# so panels are halved until they reproduce it. The nodes then stay fixed for all tables.

# Gauss and Legendre's rule with five points, on the unit interval.
gauss_rule <- statmod::gauss.quad.prob(5, "uniform")

# The error in probability that one panel may have.
panel_tolerance <- 1e-7
most_halvings <- 60

# `ratios` comes from hazard_ratios(). Gives the nodes' `times` and `weights`, the `step` between the
# `times` in which each lies, and the functions that node_integrals() needs.
event_nodes <- function(fit, ratios, from, times) UseMethod("event_nodes", last_block(fit$model))

#' @export
event_nodes.default <- function(fit, ratios, from, times) {
  power <- smoothing_power(fit)
  knots <- hazard_knots(fit)
  ends <- sort(c(times, unique(knots[knots > from & knots < max(times) & !knots %in% times])))
  steps <- findInterval(ends, times, left.open = TRUE) + 1L
  open <- list(low = c(from, ends[-length(ends)]), high = ends, step = steps)
  probes <- lapply(seq_len(fit$model$ng), function(k) extreme_ratios(ratios(fit$parameters$table, k)))
  panels <- lapply(open, `[`, 0)
  for (halvings in 0:most_halvings) {
    is_rough <- halvings < most_halvings & panel_errors(fit, open, power, from, probes) > panel_tolerance
    panels <- Map(c, panels, lapply(open, `[`, !is_rough))
    if (!any(is_rough)) break
    open <- lapply(open, `[`, is_rough)
    middle <- ((open$low^(1 / power) + open$high^(1 / power)) / 2)^power
    open <- list(low = c(open$low, middle), high = c(middle, open$high), step = rep(open$step, 2))
  }
  panel_nodes(fit, panels, power, from)
}

# A Weibull hazard is not smooth at time 0, and with a shape below 1 it is infinite there. It is smooth
# enough in a root of time.
smoothing_power <- function(fit) {
  shapes <- fit$estimates$estimate[fit$estimates$part == "baseline" & fit$estimates$term == "shape"]
  min(max(1, 2 / shapes), 40)
}

panel_nodes <- function(fit, panels, power, from) {
  size <- length(gauss_rule$nodes)
  low <- rep(panels$low^(1 / power), each = size)
  width <- rep(panels$high^(1 / power), each = size) - low
  roots <- low + width * gauss_rule$nodes
  times <- pmax(roots^power, 1e-290)
  list(
    times = times, weights = width * gauss_rule$weights * power * roots^(power - 1),
    step = rep(panels$step, each = size),
    passed = baseline_curves(fit, times, from), rates = baseline_curves(fit, times)
  )
}

# A few subjects who stand for all: a spread of each cause's ratios, with the least and the greatest.
extreme_ratios <- function(ratios) {
  chosen <- lapply(seq_len(nrow(ratios)), function(cause) evenly_spaced(order(ratios[cause, ]), 5))
  ratios[, unique(unlist(chosen)), drop = FALSE]
}

panel_errors <- function(fit, panels, power, from, probes) {
  table <- fit$parameters$table
  nodes <- panel_nodes(fit, replace(panels, "step", list(seq_along(panels$step))), power, from)
  ends <- lapply(panels[c("low", "high")], baseline_curves, fit = fit, from = from)
  errors <- do.call(cbind, Map(function(k, ratios) {
    survival <- lapply(ends, function(passed) exp(-passed(table, k) %*% ratios))
    abs(Reduce(`+`, node_integrals(nodes, table, k, ratios)) - survival$low + survival$high)
  }, seq_along(probes), probes))
  apply(cbind(0, errors), 1, max, na.rm = TRUE)
}

# For each cause, its probability in each step, for subjects of class k with these `ratios`.
node_integrals <- function(nodes, table, k, ratios) {
  survival <- exp(-nodes$passed(table, k) %*% ratios)
  rates <- nodes$rates(table, k) * nodes$weights
  lapply(seq_len(nrow(ratios)), function(cause) {
    sums <- unname(rowsum(survival * rates[, cause], nodes$step))
    sums * rep(ratios[cause, ], each = nrow(sums))
  })
}
