# The share of each class that is still in the study, as fitted and as observed.

most_dropout_points <- 15

plot_dropout <- function(fit, level) {
  draw_curve_panels(list(dropout_panel(fit, level)), counts = "Subjects")
}

dropout_panel <- function(fit, level) {
  frame <- fit_frame(fit)
  visits <- plotted_visits(fit, frame)
  trials <- dropout_trials(fit, frame)
  times <- dropout_times(visits)
  by_class <- lapply(seq_len(fit$model$ng), function(k) {
    class_retention(fit, k, trials, frame$weights * visits$posterior[, k], times, level)
  })
  gather <- function(name) do.call(rbind, lapply(by_class, `[[`, name))
  sentences <- c(
    paste0("Lines: fitted shares, given the subjects' visits, with ", 100 * level, "% pointwise confidence bands."),
    paste0("Points: observed (Kaplan-Meier) shares, ", describe_weighting(fit), "."),
    "A subject is in the study up to their last measurement.", describe_missing_band(gather("curves"))
  )
  new_panel(
    fit, "Share still in the study", sentences,
    curves = gather("curves"), means = gather("means"), corners = panel_corners(fit, times$curves, 0:1)
  )
}

# The times of the `curves` and of the observed `means`.
dropout_times <- function(visits) {
  occasions <- shared_times(visits)
  if (is.null(occasions)) {
    counts <- list(curves = curve_points, means = most_dropout_points)
    return(lapply(counts, function(count) seq(min(visits$time), max(visits$time), length.out = count)))
  }
  list(curves = occasions, means = occasions)
}

# The visits after which a subject could have left, in order of time: their `subject`, whether each
# `is_last`, and the `log_odds` of that as a function of the table's `rows`. `ends` are the last trials
# at each of the distinct `times`. For each subject: their `first` and `last` time, and whether they `left`.
dropout_trials <- function(fit, frame) {
  number <- dropout_number(fit$model)
  block <- fit$model$blocks[[number]]
  units <- frame$visits[[number]]
  by_time <- order(units$data[[block$time]])
  time <- units$data[[block$time]][by_time]
  ends <- which(!duplicated(time, fromLast = TRUE))
  visits <- merged_visits(frame$visits[seq_along(outcome_blocks(fit$model))], block$time)
  measured <- visits$data[[block$time]]
  offsets <- subject_offsets(visits$subject, length(frame$ids))
  log_odds <- predictor_function(block$predictor, frame$matrices[[number + 1]]$x)
  list(
    subject = units$subject[by_time], is_last = units$is_last[by_time], ends = ends, times = time[ends],
    log_odds = function(cells) log_odds(cells)[by_time], rows = table_rows(fit$model)[[number + 1]],
    first = measured[offsets[-length(offsets)] + 1], last = measured[offsets[-1]],
    left = seq_along(frame$ids) %in% units$subject[units$is_last]
  )
}

# The `curves` and `means` of class k, in which each subject has a `weight`.
class_retention <- function(fit, k, trials, weight, times, level) {
  staying <- staying_function(trials, weight)
  found <- propagate(fit$parameters, rows = trials$rows, classes = k, function(table) {
    staying(stats::plogis(trials$log_odds(table[trials$rows, k])), times$curves)
  })
  present <- lapply(times, function(at) {
    weight_until(trials$first, weight, at) - weight_until(trials$last, weight, at, TRUE)
  })
  curves <- data.frame(
    class = class_factor(fit, k), time = times$curves, estimate = found$estimate,
    bounded_limits(found$estimate, found$std.error, c(0, 1), level)
  )
  means <- data.frame(
    class = class_factor(fit, k), time = times$means, weight = present$means,
    mean = staying(trials$is_last, times$means)
  )
  is_shown <- lapply(present, `>=`, least_plotted_weight)
  list(curves = curves[is_shown$curves, ], means = means[is_shown$means, ])
}

# A product-limit estimate, as a function of each trial's chance of `leaving` and of the times `at`
# which it is wanted. Those at risk include subjects who miss a visit and come back.
staying_function <- function(trials, weight) {
  at_risk <- weight_until(trials$first, weight, trials$times) -
    weight_until(trials$last, weight * trials$left, trials$times, TRUE) -
    weight_until(trials$last, weight * !trials$left, trials$times)
  at_risk <- enough_at_risk(at_risk)
  weight <- weight[trials$subject]
  function(leaving, at) {
    hazard <- diff(c(0, cumsum(weight * leaving)[trials$ends])) / at_risk
    c(1, cumprod(pmax(1 - hazard, 0)))[findInterval(at, trials$times, left.open = TRUE) + 1]
  }
}

# The total weight of those whose `time` is at most each of `at` or, if `strictly`, below it.
weight_until <- function(time, weight, at, strictly = FALSE) {
  by_time <- order(time)
  c(0, cumsum(weight[by_time]))[findInterval(at, time[by_time], left.open = strictly) + 1]
}
