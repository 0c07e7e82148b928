# The share of each class that is still in the study, as fitted and as observed.

most_dropout_points <- 15

plot_dropout <- function(fit, level) {
  draw_curve_panels(list(dropout_panel(fit, level)), counts = "Subjects")
}

dropout_panel <- function(fit, level) {
  members <- lapply(member_fits(fit), dropout_records)
  times <- members[[1]]$times
  by_class <- lapply(seq_len(fit$model$ng), function(k) shown_retention(fit, k, members, times, level))
  gather <- function(name) do.call(rbind, lapply(by_class, `[[`, name))
  sentences <- c(
    paste0(
      "Lines: fitted shares, given the subjects' visits, with ", 100 * level, "% pointwise ", interval_adjective(fit),
      " bands."
    ),
    paste0("Points: observed (Kaplan-Meier) shares, ", describe_weighting(fit), "."),
    "A subject is in the study up to their last measurement.",
    if (length(members) > 1) "Both are pooled over the imputations.",
    if (members[[1]]$changes_class) {
      "Subjects count in the status of their latest visit, so a curve is that of staying in one status throughout."
    },
    describe_missing_band(gather("curves"))
  )
  new_panel(
    fit, "Share still in the study", sentences,
    curves = gather("curves"), means = gather("means"), corners = panel_corners(fit, times$curves, 0:1)
  )
}

# The `fit` with its `trials`, the `weights` of its units in each class, and the `times` to plot.
dropout_records <- function(fit) {
  frame <- fit_frame(fit)
  visits <- classed_visits(fit$model, frame)
  posterior <- by_class(fit$model, fit_results(fit, frame, "posterior")$posterior)
  list(
    fit = fit, trials = c(dropout_trials(fit, frame), unit_spans(visits)),
    weights = unit_weights(fit$model, frame) * posterior,
    times = dropout_times(take_rows(visits, which(frame$weights[visits$subject] > 0))),
    changes_class = anyDuplicated(classed_units(fit$model, frame)$subject) > 0
  )
}

# As class_retention(), over the dropout_records() of the fit's `members`, where enough subjects are present.
shown_retention <- function(fit, k, members, times, level) {
  is_pooled <- length(members) > 1
  each <- lapply(members, function(own) {
    class_retention(own$fit, k, own$trials, own$weights[, k], times, if (is_pooled) probe_level else level)
  })
  of_each <- function(name) lapply(each, `[[`, name)
  curves <- each[[1]]$curves
  if (is_pooled) {
    values <- c("estimate", "conf.low", "conf.high")
    curves[values] <- pool_intervals(of_each("curves"), c(0, 1), complete_df(fit$pool), level)[values]
  }
  means <- each[[1]]$means
  for (name in c("weight", "mean")) means[[name]] <- imputation_mean(of_each("means"), name)
  is_shown <- imputation_mean(each, "present") >= least_plotted_weight
  list(curves = curves[is_shown, ], means = means[means$weight >= least_plotted_weight, ])
}

# The rows with any outcome, in order: the `subject`, the `time` and the `unit` that has a class there.
classed_visits <- function(model, frame) {
  visits <- do.call(rbind, lapply(seq_along(outcome_blocks(model)), function(number) {
    own <- frame$visits[[number]]
    time <- as.double(own$data[[model$blocks[[number]]$time]])
    data.frame(row = own$rows, subject = own$subject, time = time, unit = class_units(model, frame, number))
  }))
  visits <- take_rows(visits, which(!duplicated(visits$row)))
  take_rows(visits, order(visits$subject, visits$time))
}

# Each `measured` unit lasts from its `first` visit to its `last` or, if the subject `goes_on`, up to their next.
unit_spans <- function(visits) {
  starts <- which(!duplicated(visits$unit))
  ends <- which(!duplicated(visits$unit, fromLast = TRUE))
  goes_on <- duplicated(visits$subject, fromLast = TRUE)[ends]
  list(measured = visits$unit[ends], first = visits$time[starts], last = visits$time[ends + goes_on], goes_on = goes_on)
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

# The visits after which a subject could have left, in order of time: their `unit`, whether each
# `is_last`, and the `log_odds` of that as a function of the table's `rows`. `ends` are the last trials
# at each of the distinct `times`.
dropout_trials <- function(fit, frame) {
  number <- dropout_number(fit$model)
  block <- fit$model$blocks[[number]]
  units <- frame$visits[[number]]
  by_time <- order(units$data[[block$time]])
  time <- units$data[[block$time]][by_time]
  ends <- which(!duplicated(time, fromLast = TRUE))
  log_odds <- predictor_function(block$predictor, frame$matrices[[number + 1]]$x)
  list(
    unit = class_units(fit$model, frame, number)[by_time], is_last = units$is_last[by_time], ends = ends,
    times = time[ends], log_odds = function(cells) log_odds(cells)[by_time], rows = table_rows(fit$model)[[number + 1]]
  )
}

# The `curves` and `means` of class k, in which each unit has a `weight`, and the weight `present` along the curves.
class_retention <- function(fit, k, trials, weight, times, level) {
  staying <- staying_function(trials, weight)
  found <- propagate(fit$parameters, rows = trials$rows, classes = k, function(table) {
    staying(stats::plogis(trials$log_odds(table[trials$rows, k])), times$curves)
  })
  present <- lapply(times, function(at) weight_present(trials, weight, at, !trials$goes_on))
  curves <- data.frame(
    class = class_factor(fit, k), time = times$curves, estimate = found$estimate,
    found_limits(found, TRUE, level, bounded_limits(found$estimate, found$std.error, c(0, 1), level))
  )
  means <- data.frame(
    class = class_factor(fit, k), time = times$means, weight = present$means,
    mean = staying(trials$is_last, times$means)
  )
  list(curves = curves, means = means, present = present$curves)
}

# A product-limit estimate, as a function of each trial's chance of `leaving` and of the times `at`
# which it is wanted. Those at risk include subjects who miss a visit and come back.
staying_function <- function(trials, weight) {
  left <- trials$measured %in% trials$unit[trials$is_last]
  at_risk <- enough_at_risk(weight_present(trials, weight, trials$times, left))
  weight <- weight[trials$unit]
  function(leaving, at) {
    hazard <- diff(c(0, cumsum(weight * leaving)[trials$ends])) / at_risk
    c(1, cumprod(pmax(1 - hazard, 0)))[findInterval(at, trials$times, left.open = TRUE) + 1]
  }
}

# The total weight of the units whose `spans` cover each of `at`. Only those that are `closed` cover their last time.
weight_present <- function(spans, weight, at, closed) {
  weight <- weight[spans$measured]
  weight_until(spans$first, weight, at) - weight_until(spans$last, weight * closed, at, TRUE) -
    weight_until(spans$last, weight * !closed, at)
}

# The total weight of those whose `time` is at most each of `at` or, if `strictly`, below it.
weight_until <- function(time, weight, at, strictly = FALSE) {
  by_time <- order(time)
  c(0, cumsum(weight[by_time]))[findInterval(at, time[by_time], left.open = strictly) + 1]
}
