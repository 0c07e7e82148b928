# Residuals within each class against time, with their posterior-weighted mean.

most_residual_points <- 1500
# Below this probability a point would be too faint to see, yet would stretch the axis.
least_point_probability <- 0.1
# A standard deviation needs the weight of a few measurements.
least_spread_weight <- 3

plot_residuals <- function(fit, outcome, by_category, bins, residual_type) {
  check_has_data(fit)
  panels <- outcome_panels(curve_views(fit, outcome, by_category), function(own, visits) {
    groups <- time_groups(visits$time, visits$subject, bins)
    lapply(own, function(view) {
      if (is_discrete(view)) {
        mean_residual_panel(view, visits, groups)
      } else {
        spread_panel(view, visits, groups, residual_type)
      }
    })
  })
  draw_residuals(panels) + class_facets(panels, class_titles_with_shares) + finish_panels(panels)
}

describe_residual_means <- function(view, groups) {
  paste0("Lines: mean residuals in each class ", describe_groups(groups), ", ", describe_weighting(view), ".")
}

# For a continuous outcome: the residuals themselves, and a band for their spread.
spread_panel <- function(view, visits, groups, type) {
  has_own_curves <- length(focused_block(view)$random$kept) > 0 || isTRUE(focused_block(view)$cor != "none")
  uses_own <- has_own_curves && type == "subject"
  fitted <- if (uses_own) subject_means(view, visits) else class_means(view, visits$data, visits$rows)
  y <- plotted_values(view, visits)
  in_class <- function(k) y - fitted(k)
  means <- weighted_means(view, visits, groups, least = least_spread_weight, function(k) {
    residual <- in_class(k)
    list(mean = residual, sd = residual^2)
  })
  means$sd <- sqrt(pmax(means$sd - means$mean^2, 0))
  means[c("low", "high")] <- list(means$mean - 2 * means$sd, means$mean + 2 * means$sd)
  points <- residual_points(view, visits, groups, in_class)
  sentences <- c(
    describe_residual_means(view, groups),
    if (has_own_curves) paste("Residuals are from", if (uses_own) "subjects' own curves." else "the class mean."),
    "Bands: 2 standard deviations either side. Points fade with the probability of the class.",
    if (any(table(points$class) == most_residual_points)) {
      paste0("A panel shows at most ", counted(most_residual_points, "point"), ".")
    }
  )
  corners <- panel_corners(view, c(points$time, means$time), c(points$residual, means$low, means$high))
  title <- outcome_title(view, "Residual of ", value_phrase(view))
  new_panel(view, title, sentences, means = means, points = points, corners = corners)
}

# Like class_means(), with each subject's random effects and process.
subject_means <- function(view, visits) {
  curves <- fitted_curves(view)
  place <- match(visits$rows, curves$rows)
  function(k) curves$own[place, k]
}

# Single residuals of a discrete outcome say nothing, so their means are set against what chance allows.
mean_residual_panel <- function(view, visits, groups) {
  y <- plotted_values(view, visits)
  fitted <- class_means(view, visits$data, visits$rows)
  means <- weighted_means(view, visits, groups, least = least_spread_weight, function(k) {
    mean <- fitted(k)
    weight <- class_weights(visits, k) * visits$trials
    # The squares alone would claim certainty at a time when a rare event happens not to occur.
    variance <- if (is_probability(view)) mean * (1 - mean) / visits$trials else mean * is_count(view)
    list(mean = y - mean, seen = weight * (y - mean)^2, least = weight * variance, trials = 1 / visits$trials)
  })
  error <- sqrt(pmax(means$seen, means$least) * means$trials / means$weight)
  # The columns are those of spread_panel(), with which these may be stacked.
  means <- cbind(means[c("class", "time", "weight", "mean")], sd = error * NA, low = -2 * error, high = 2 * error)
  sentences <- c(
    describe_residual_means(view, groups),
    "Bands: 2 standard errors either side of zero, where nearly all means of a correct model lie."
  )
  new_panel(
    view, outcome_title(view, "Mean residual of ", value_phrase(view)), sentences,
    means = means, corners = panel_corners(view, visits$time, c(0, means$mean, means$low, means$high))
  )
}

residual_points <- function(fit, visits, groups, in_class) {
  time <- visits$time
  # Points at shared times are spread sideways, by a fraction of the least gap between those.
  occasions <- if (!groups$binned) sort(time[!duplicated(groups$number)])
  width <- if (length(occasions) > 1) 0.3 * min(diff(occasions)) else 0
  do.call(rbind, lapply(seq_len(fit$model$ng), function(k) {
    probability <- visits$posterior[visits$subject, k]
    eligible <- which(probability >= least_point_probability)
    # In order of time, since even steps through the subjects could meet the same visit of each.
    shown <- evenly_spaced(eligible[order(time[eligible])], most_residual_points)
    as_frame(list(
      class = class_factor(fit, rep(k, length(shown))),
      time = time[shown] + width * (golden_sequence(length(shown)) - 0.5),
      residual = in_class(k)[shown], probability = probability[shown]
    ))
  }))
}

draw_residuals <- function(panels) {
  means <- stack_panels(panels, "means")
  joined <- if (!is.null(means)) means[has_neighbours(means), ]
  mean <- ggplot2::aes(y = .data$mean, colour = .data$class)
  band <- ggplot2::aes(ymin = .data$low, ymax = .data$high, fill = .data$class)
  faded <- ggplot2::aes(y = .data$residual, alpha = 0.4 * .data$probability)
  ggplot2::ggplot(means, ggplot2::aes(x = .data$time)) +
    layer_of(stack_panels(panels, "points"), ggplot2::geom_point, faded, colour = "grey35", shape = 16, size = 0.8) +
    ggplot2::scale_alpha_identity() +
    layer_of(joined, ggplot2::geom_ribbon, band, alpha = 0.22) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey10", linewidth = 0.3) +
    layer_of(joined, ggplot2::geom_line, mean, linewidth = 0.6) +
    layer_of(means, ggplot2::geom_point, mean, size = 1.2) +
    corner_layer(panels)
}
