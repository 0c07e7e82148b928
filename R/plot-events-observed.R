# Fitted survival or cumulative incidence against Kaplan-Meier or Aalen-Johansen curves, in which
# subjects count by their posterior probabilities. The fitted curves have the same subjects at risk, with
# each one's fitted hazard in place of what happened, so the two agree whatever the covariates and entry.

plot_observed_events <- function(fit, from, level) {
  panels <- observed_event_panels(fit, starting_time(fit, from), level)
  steps <- ggplot2::aes(y = .data$observed, colour = .data$class)
  draw_curve_panels(panels) +
    layer_of(stack_panels(panels, "steps"), ggplot2::geom_step, steps, linewidth = 0.35, show.legend = FALSE)
}

observed_event_panels <- function(fit, from, level) {
  frame <- own_frame(fit)
  follow_up <- follow_up_of(fit, frame)
  check_exact_times(follow_up, "Kaplan-Meier curves")
  times <- event_grid(fit, "incidence", from, NULL)
  weights <- subject_class_weights(fit, frame)
  last <- last_at_risk(fit, frame)
  fit <- with_free_weights(fit)
  expected <- expected_curves(fit, frame, times)
  observed <- observed_curves(fit, follow_up, from)
  tables <- lapply(seq_len(fit$model$ng), function(k) {
    found <- propagate(fit$parameters, expected(k, weights[, k]), unlist(cause_rows(fit)), k)
    fitted <- c(found["estimate"], event_limits(found$estimate, found$std.error, "incidence", level))
    list(curves = class_course(fit, k, times, fitted, last[k]), steps = observed(k, weights[, k], last[k]))
  })
  is_single <- length(cause_blocks(fit)) == 1
  sentences <- describe_steps(fit, is_single, from, level)
  view <- event_view(fit)
  titles <- event_titles(fit, if (is_single) "survival" else "incidence")
  lapply(seq_along(titles), function(cause) {
    gather <- function(name) do.call(rbind, lapply(tables, function(own) own[[name]][own[[name]]$cause == cause, -1]))
    new_panel(
      view, titles[cause], sentences,
      curves = with_monotone_band(gather("curves"), rises = !is_single), steps = gather("steps"),
      corners = panel_corners(view, times, 0)
    )
  })
}

describe_steps <- function(fit, is_single, from, level) {
  paste0(
    "Steps: ", if (is_single) "Kaplan-Meier" else "Aalen-Johansen", " estimates, ", describe_weighting(fit),
    describe_start(from), ". Smooth lines: the same from the fitted hazards of those at risk, with ", 100 * level,
    "% pointwise confidence bands. Curves are drawn while their class has subjects at risk."
  )
}

# The table of class k up to the time `last`, from `values` by time within cause.
class_course <- function(fit, k, times, values, last) {
  cause <- rep(seq_along(cause_blocks(fit)), each = length(times))
  table <- data.frame(cause = cause, class = class_factor(fit, k), time = times, values)
  table[table$time <= last, ]
}

# A function of the spells' weights that gives the total of those under way at each of the `times`.
at_risk_function <- function(start, stop, times) {
  passed <- lapply(list(start, stop), function(ends) {
    by_time <- order(ends)
    count <- findInterval(times, ends[by_time], left.open = TRUE) + 1L
    function(weights) c(0, cumsum(weights[by_time]))[count]
  })
  function(weights) passed[[1]](weights) - passed[[2]](weights)
}

# Otherwise a time at which a class has almost nobody could end its curve.
enough_at_risk <- function(weight) {
  replace(weight, weight < least_plotted_weight, Inf)
}

# From the chance of each cause (columns) in each step: survival if there is one cause, and otherwise
# each cumulative incidence, from the start on.
product_limit <- function(chances) {
  survival <- c(1, cumprod(pmax(1 - rowSums(chances), 0)))
  if (ncol(chances) == 1) survival else c(apply(rbind(0, chances * survival[-length(survival)]), 2, cumsum))
}

# A function of a class and its subjects' weights, which gives the function of the table.
expected_curves <- function(fit, frame, times) {
  spells <- event_spells(fit, frame)
  middles <- times[-1] - diff(times) / 2
  at_risk <- at_risk_function(pmax(spells$start, spells$entry), spells$stop, middles)
  sums_in <- ratio_sums(fit, frame, middles, at_risk)
  passed <- baseline_curves(fit, times, times[1])
  function(k, weight) {
    weight <- weight[spells$subject]
    total <- enough_at_risk(at_risk(weight))
    sums <- sums_in(k, weight)
    function(table) {
      hazards <- diff(passed(table, k)) * sums(table) / total
      overall <- pmax(rowSums(hazards), .Machine$double.xmin)
      product_limit(hazards * -expm1(-overall) / overall)
    }
  }
}

# A function of a class and the spells' weights, which gives a function of the table: by time and cause, the sum of
# the hazard ratios of those `at_risk`.
ratio_sums <- function(fit, frame, times, at_risk) UseMethod("ratio_sums", last_block(fit$model))

#' @export
ratio_sums.default <- function(fit, frame, times, at_risk) {
  spells <- event_spells(fit, frame)
  ratios <- hazard_ratios(fit, event_profiles(fit, spells$data, spells$rows)$x)
  function(k, weight) function(table) apply(ratios(table, k), 1, function(ratio) at_risk(weight * ratio))
}

# Each ratio is averaged over the subject's fitted posterior of the random effects, which stays fixed like the class
# probabilities. Other strengths move it as they do its value at the posterior mean.
#' @export
ratio_sums.trajmix_associated <- function(fit, frame, times, at_risk) {
  spells <- event_spells(fit, frame)
  first <- findInterval(pmax(spells$start, spells$entry), times) + 1L
  sizes <- findInterval(spells$stop, times) - first + 1L
  spell <- rep(seq_along(sizes), sizes)
  time <- sequence(sizes, first)
  subject <- spells$subject[spell]
  profiles <- event_profiles(fit, spells$data, spells$rows)
  terms <- lapply(event_numbers(fit$model), hazard_terms, fit$model, profiles, spell, times[time])
  fitted <- fit$parameters$table
  posteriors <- with_posterior_effects(fit, with_matrices(frame, fit$model), function(at) at(fitted)$effects)
  function(k, weight) {
    own <- posteriors[[k]]
    mean <- own$effects[subject, , drop = FALSE]
    factors <- lapply(terms, function(of) weight[spell] * spread_factors(of(fitted[, k])$loads, own, subject))
    function(table) {
      do.call(cbind, Map(function(of, factor) {
        found <- of(table[, k])
        sums_by(factor * exp(found$level + rowSums(found$loads * mean)), time, length(times))
      }, terms, factors))
    }
  }
}

# The mean of exp(loads times the effects) over each row's `subject`'s nodes, over its value at their mean.
spread_factors <- function(loads, posterior, subject) {
  size <- ncol(posterior$weights)
  Reduce(function(sum, node) {
    deviations <- posterior$nodes[, node + size * (seq_len(ncol(loads)) - 1), drop = FALSE] - posterior$effects
    sum + exp(log(posterior$weights[subject, node]) + rowSums(loads * deviations[subject, , drop = FALSE]))
  }, seq_len(size), 0)
}

most_steps <- 600

# A function of a class, its subjects' weights and its `last` time, which gives its table of steps.
observed_curves <- function(fit, follow_up, from) {
  ended <- which(follow_up$cause > 0 & follow_up$exit > from)
  times <- sort(unique(follow_up$exit[ended]))
  number <- match(follow_up$exit[ended], times)
  has_cause <- outer(follow_up$cause[ended], seq_along(cause_blocks(fit)), `==`)
  at_risk <- at_risk_function(follow_up$entry, follow_up$exit, times)
  function(k, weight, last) {
    chances <- rowsum(has_cause * weight[ended], number) / enough_at_risk(at_risk(weight))
    values <- matrix(product_limit(chances), ncol = ncol(has_cause))
    shown <- evenly_spaced(unique(c(from, times[times <= last], max(from, last))), most_steps)
    class_course(fit, k, shown, list(observed = c(values[findInterval(shown, times) + 1, ])), last)
  }
}
