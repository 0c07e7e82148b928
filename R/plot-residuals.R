# Residuals within each class against time, with their posterior-weighted mean and spread.

most_residual_points <- 1500
# Below this probability a point would be too faint to see, yet would stretch the axis.
least_point_probability <- 0.1
# A standard deviation needs the weight of a few measurements.
least_spread_weight <- 3

plot_residuals <- function(fit, bins, residual) {
  visits <- fitted_curves(fit, type = residual)
  kept <- which(visits$weight > 0)
  time <- as.double(visits$time[kept])
  groups <- time_groups(time, visits$subject[kept], bins)
  in_class <- function(k) {
    probability <- visits$posterior[kept, k]
    list(
      value = visits$y[kept] - visits$own[kept, k], probability = probability,
      weight = visits$weight[kept] * probability
    )
  }
  means <- weighted_means(fit, time, groups, in_class)
  means <- take_rows(means, which(means$weight >= least_spread_weight))
  means$time <- with_dates(fit, means$time)
  points <- residual_points(fit, time, groups, in_class)
  caption <- c(
    paste0(
      "Residuals from ", c(subject = "subjects' own curves", marginal = "the mean")[[residual]],
      " in each class. Lines and bands: their mean and 2 standard deviations either side, ",
      describe_groups(groups), ", ", describe_weighting(fit), "."
    ),
    "Points fade with the probability of the class.",
    if (any(table(points$class) == most_residual_points)) {
      paste0("A panel shows at most ", counted(most_residual_points, "point"), ".")
    }
  )
  draw_residuals(means, points) + class_scales(fit) +
    class_panels(fit, class_titles_with_shares(fit)) +
    plot_finish(fit, time_title(fit), paste("Residual of", outcome_title(fit)), caption)
}

residual_points <- function(fit, time, groups, in_class) {
  # Points at shared times are spread sideways, by a fraction of the least gap between those.
  occasions <- if (!groups$binned) sort(time[!duplicated(groups$number)])
  width <- if (length(occasions) > 1) 0.3 * min(diff(occasions)) else 0
  do.call(rbind, lapply(seq_len(fit$model$ng), function(k) {
    visits <- in_class(k)
    eligible <- which(visits$probability >= least_point_probability)
    # In order of time, since even steps through the subjects could meet the same visit of each.
    shown <- evenly_spaced(eligible[order(time[eligible])], most_residual_points)
    sideways <- width * (golden_sequence(length(shown)) - 0.5)
    as_frame(list(
      class = class_factor(fit, rep(k, length(shown))),
      time = with_dates(fit, time[shown] + sideways),
      residual = visits$value[shown], probability = visits$probability[shown]
    ))
  }))
}

# Fills the unit interval evenly, in no visible order.
golden_sequence <- function(size) {
  (seq_len(size) * (sqrt(5) - 1) / 2) %% 1
}

draw_residuals <- function(means, points) {
  joined <- means[tabulate(means$class)[means$class] > 1, ]
  mean <- ggplot2::aes(y = .data$mean, colour = .data$class)
  spread <- ggplot2::aes(
    ymin = .data$mean - 2 * .data$sd, ymax = .data$mean + 2 * .data$sd, fill = .data$class
  )
  ggplot2::ggplot(means, ggplot2::aes(x = .data$time)) +
    ggplot2::geom_point(
      ggplot2::aes(y = .data$residual, alpha = 0.4 * .data$probability), points,
      colour = "grey35", shape = 16, size = 0.8
    ) +
    ggplot2::scale_alpha_identity() +
    ggplot2::geom_ribbon(spread, joined, alpha = 0.22) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey10", linewidth = 0.3) +
    ggplot2::geom_line(mean, joined, linewidth = 0.8) +
    ggplot2::geom_point(mean, size = 1.4)
}
