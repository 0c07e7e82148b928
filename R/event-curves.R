# Curves of the event process within a class, for subjects who are event-free at a time `from` and
# whose covariates then stay as they are. A curve is a matrix with a row for each time and a column
# for each subject. Most functions here return a function of the table and the class.

cause_blocks <- function(fit) {
  Filter(is_event, fit$model$blocks)
}

event_numbers <- function(model) {
  which(vapply(model$blocks, is_event, NA))
}

check_joint_fit <- function(fit) {
  check_fit(fit, "fit")
  if (!inherits(fit, "trajmix_joint")) abort_model(fit, "fit_joint", "fit")
}

# For each cause, its rows of the table.
cause_rows <- function(fit) {
  table_rows(fit$model)[-1][vapply(fit$model$blocks, is_event, NA)]
}

# All rows on which a class's curves depend.
hazard_rows <- function(fit) UseMethod("hazard_rows", last_block(fit$model))

#' @export
hazard_rows.default <- function(fit) {
  unlist(cause_rows(fit))
}

# The subjects of some curves: their plain `data`, the user's `rows`, and the hazard's model matrix `x`.
event_profiles <- function(fit, data, rows) {
  list(x = design_matrix(event_designs(fit)$covariates, data, rows), data = data, rows = rows)
}

# A result has the column `cause` only where there are several.
cause_column <- function(fit, numbers) {
  names <- cause_blocks(fit)[[1]]$coding$names
  if (length(names) > 1) list(cause = structure(as.integer(numbers), levels = names, class = "factor"))
}

hazard_knots <- function(fit) {
  unlist(lapply(cause_blocks(fit), function(block) block$baseline$knots), use.names = FALSE)
}

# The times over which the model defines every hazard.
hazard_span <- function(fit) {
  ends <- vapply(cause_blocks(fit), function(block) {
    if (is.null(block$baseline$knots)) c(0, Inf) else range(block$baseline$knots)
  }, c(0, 0))
  c(max(ends[1, ]), min(ends[2, ]))
}

is_past_knots <- function(fit, times) {
  times > hazard_span(fit)[2] * (1 + 1e-9)
}

check_event_times <- function(times, name) {
  if (!is.numeric(times) || length(times) == 0 || !all(is.finite(times) & times >= 0)) {
    abort_argument(name, "numbers of at least 0, on the scale of the event times", times)
  }
  as.double(times)
}

# Before the first knot the hazard is unknown, not zero.
check_start_times <- function(fit, times, name) {
  times <- check_event_times(times, name)
  first <- hazard_span(fit)[1]
  if (any(times < first)) {
    abort("argument", "`", name, "` must be at least ", signif(first, 7), ", the first knot of the hazard.")
  }
  times
}

# The factor on each baseline hazard: a row for each cause and a column for each row of `x`.
hazard_ratios <- function(fit, x) {
  etas <- Map(function(block, rows) {
    eta <- predictor_function(block$predictor, x)
    rows <- rows[event_rows(block)$predictor]
    function(table, k) drop(eta(table[rows, k]))
  }, unname(cause_blocks(fit)), cause_rows(fit))
  function(table, k) exp(do.call(rbind, lapply(etas, function(eta) eta(table, k))))
}

# Baseline hazards, with a row for each time and a column for each cause: those that have passed since
# `from` or, without it, their rates.
baseline_curves <- function(fit, times, from = NULL) {
  curves <- Map(function(block, rows) {
    at <- baseline_function(block$baseline, c(from, times), cumulative = !is.null(from))
    rows <- rows[event_rows(block)$extras]
    function(table, k) {
      values <- drop(at(table[rows, k]))
      if (is.null(from)) values else pmax(values[-1] - values[1], 0)
    }
  }, unname(cause_blocks(fit)), cause_rows(fit))
  function(table, k) do.call(cbind, lapply(curves, function(curve) curve(table, k)))
}

# From the results of the last two functions, a list of curves.
cause_curves <- function(baselines, ratios) {
  lapply(seq_len(nrow(ratios)), function(cause) outer(baselines[, cause], ratios[cause, ]))
}

# Gives a list of curves, one for each cause or, for "survival" and "rmst", one in all. `times` must increase.
class_event_curves <- function(fit, type, profiles, from, times) UseMethod("class_event_curves", last_block(fit$model))

#' @export
class_event_curves.default <- function(fit, type, profiles, from, times) {
  ratios <- hazard_ratios(fit, profiles$x)
  baselines <- baseline_curves(fit, times, if (type != "hazard") from)
  switch(type,
    survival = function(table, k) list(exp(-baselines(table, k) %*% ratios(table, k))),
    incidence = incidence_curves(fit, ratios, baselines, from, times),
    rmst = restricted_means(fit, ratios, from, times),
    function(table, k) cause_curves(baselines(table, k), ratios(table, k))
  )
}

incidence_curves <- function(fit, ratios, passed, from, times) {
  nodes <- if (length(cause_blocks(fit)) > 1) event_nodes(fit, ratios, from, times)
  function(table, k) {
    own <- ratios(table, k)
    risk <- -expm1(-passed(table, k) %*% own)
    if (is.null(nodes)) list(risk) else share_out(risk, node_integrals(nodes, table, k, own))
  }
}

# The area under survival since `from`.
restricted_means <- function(fit, ratios, from, times) {
  nodes <- event_nodes(fit, ratios, from, times)
  function(table, k) {
    # Risk starts at zero, so the rule integrates it better than survival.
    risk <- -expm1(-nodes$passed(table, k) %*% ratios(table, k))
    list(times - from - cumsum(rowsum(risk * nodes$weights, nodes$step)))
  }
}

# Divides each step of a cumulative curve between the causes, in proportion to their `integrals` over
# that step. So the parts add up exactly, and never fall.
share_out <- function(total, integrals) {
  size <- nrow(total)
  if (size > 1) total[-1, ] <- total[-1, ] - total[-size, ]
  scale <- total / pmax(Reduce(`+`, integrals), .Machine$double.xmin)
  lapply(integrals, function(integral) running_sums(integral * scale, rep(1L, size)))
}

# Class curves as linear functions of the class's own cells, which is all that the delta method sees of
# them. A mixture's standard errors then take one integration for each such cell, not two for each
# parameter of the model. Draws lie too far from the estimates for that.
linearised <- function(fit, curves) {
  if (!is.null(fit$parameters$draws)) {
    return(curves)
  }
  fitted <- fit$parameters$table
  rows <- hazard_rows(fit)
  step <- 1e-6
  lines <- lapply(seq_len(fit$model$ng), function(k) {
    at <- curves(fitted, k)
    moved <- lapply(rows, function(row) curves(replace(fitted, cbind(row, k), fitted[row, k] + step), k))
    slopes_of <- function(j) do.call(cbind, lapply(moved, function(new) c(new[[j]] - at[[j]]) / step))
    list(at = at, slopes = lapply(seq_along(at), slopes_of))
  })
  function(table, k) {
    change <- table[rows, k] - fitted[rows, k]
    Map(function(at, slopes) at + c(slopes %*% change), lines[[k]]$at, lines[[k]]$slopes)
  }
}

# The same as class_event_curves() for a population, as a function of the table alone. `prior_of` gives
# the class probabilities at the origin, of which those who are still event-free have their own.
population_event_curves <- function(fit, type, profiles, from, times, prior_of) {
  if (type == "hazard") {
    return(population_hazards(fit, profiles, times, prior_of))
  }
  at_start <- survivors(fit, profiles, from, prior_of)
  if (type != "cumulative_hazard") {
    curves <- linearised(fit, class_event_curves(fit, type, profiles, from, times))
    return(function(table) mix_curves(at_start(table)$shares, function(k) curves(table, k)))
  }
  at_times <- survivors(fit, profiles, times, prior_of)
  causes <- length(cause_blocks(fit))
  nodes <- if (causes > 1) event_nodes(fit, hazard_ratios(fit, profiles$x), from, times)
  hazards <- if (causes > 1) population_hazards(fit, profiles, nodes$times, prior_of)
  function(table) {
    total <- pmax(rep(at_start(table)$log_share, each = length(times)) - at_times(table)$log_share, 0)
    total <- matrix(total, length(times))
    if (causes == 1) {
      return(list(total))
    }
    share_out(total, lapply(hazards(table), function(hazard) rowsum(hazard * nodes$weights, nodes$step)))
  }
}

# As class_event_curves() since the origin, at `times` in any order.
curves_since_origin <- function(fit, type, profiles, times) {
  distinct <- sort(unique(times))
  curves <- class_event_curves(fit, type, profiles, 0, distinct)
  if (is_associated(fit$model)) curves <- linearised(fit, curves)
  function(table, k) lapply(curves(table, k), repeat_rows, match(times, distinct))
}

population_hazards <- function(fit, profiles, times, prior_of) {
  hazards <- curves_since_origin(fit, "hazard", profiles, times)
  at_times <- survivors(fit, profiles, times, prior_of)
  function(table) mix_curves(at_times(table)$shares, function(k) hazards(table, k))
}

# For each time within each subject: the `log_share` of the population that is event-free, and, in a
# column for each class, the `shares` of those who are.
survivors <- function(fit, profiles, times, prior_of) {
  passed <- curves_since_origin(fit, "cumulative_hazard", profiles, times)
  function(table) {
    prior <- log(prior_of(table))
    logs <- do.call(cbind, lapply(seq_len(ncol(prior)), function(k) {
      rep(prior[, k], each = length(times)) - c(Reduce(`+`, passed(table, k)))
    }))
    shares <- normalise_logs(logs)
    largest <- cbind(seq_len(nrow(logs)), max.col(logs, "first"))
    list(shares = shares, log_share = logs[largest] - log(shares[largest]))
  }
}

# The mean of each class's list of curves. `shares` has a row for each subject, or for each of their times.
mix_curves <- function(shares, curves_of) {
  weighted <- lapply(seq_len(ncol(shares)), function(k) {
    lapply(curves_of(k), function(curve) curve * rep(shares[, k], each = length(curve) / nrow(shares)))
  })
  Reduce(function(sums, curves) Map(`+`, sums, curves), weighted)
}
