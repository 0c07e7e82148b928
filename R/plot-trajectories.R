# Class means with confidence bands, over posterior-weighted observed means.

plot_trajectories <- function(fit, at, times, level, adjust, bins) {
  visits <- plotted_visits(fit)
  profile <- covariate_profile(fit, visits, at)
  grid <- curve_times(fit, visits, profile, times)
  curves <- class_curves(fit, profile, grid, level, support = if (is.null(times)) visits)
  # Covariates that are computed from time are at the profile already.
  has_covariates <- any(profile_kinds(profile) != "exact")
  observed <- observed_means(fit, visits, if (adjust && has_covariates) profile, grid, bins)
  caption <- c(
    paste0("Lines: class means with ", 100 * level, "% pointwise confidence bands."),
    if (anyNA(curves$conf.low)) "A band is missing where the data do not determine it.",
    describe_support(fit, curves, grid), describe_profile(fit, profile),
    if (!is.null(observed)) describe_observed(fit, observed$groups, has_covariates, adjust)
  )
  draw_trajectories(curves, observed$means) + class_scales(fit, legend = TRUE) +
    plot_finish(fit, time_title(fit), outcome_title(fit), caption)
}

# The `means` and time `groups` of the visits within `span`, moved to `profile` unless that is NULL.
observed_means <- function(fit, visits, profile, span, bins) {
  shown <- which(is_within(visits$time, span))
  if (length(shown) == 0) {
    return(NULL)
  }
  time <- visits$time[shown]
  subject <- visits$subject[shown]
  y <- visits$y[shown]
  weight <- visits$weight[shown]
  shift <- if (is.null(profile)) function(k) 0 else profile_shift(fit, visits, shown, profile)
  groups <- time_groups(time, subject, bins)
  means <- weighted_means(fit, time, groups, function(k) {
    list(value = y + shift(k), weight = weight * visits$posterior[subject, k])
  })
  means$time <- with_dates(fit, means$time)
  list(means = means, groups = groups)
}

# A function of the class: how much higher each visit's mean would be at the profile.
profile_shift <- function(fit, visits, shown, profile) {
  block <- focused_block(fit)
  rows <- visits$rows[shown]
  own <- mean_function(block, take_rows(visits$data, shown), rows)
  moved <- profile_data(fit, profile, visits$time[shown])
  at_profile <- mean_function(block, moved, rows)
  parameters <- focused_cells(fit)(fit$parameters$table)
  function(k) drop(at_profile(parameters[, k]) - own(parameters[, k]))
}

describe_observed <- function(fit, groups, has_covariates, adjust) {
  adjustment <- if (adjust) ", adjusted to the profile" else ", not adjusted to the profile"
  paste0(
    "Points: observed means ", describe_groups(groups), ", ", describe_weighting(fit),
    if (has_covariates) adjustment, "."
  )
}

draw_trajectories <- function(curves, means) {
  ggplot2::ggplot(curves, ggplot2::aes(x = .data$time)) +
    band_layer(curves) +
    observed_layers(means) +
    curve_layer(curves, linewidth = 0.8)
}

band_layer <- function(curves) {
  is_missing <- is.na(curves$conf.low)
  # A band is drawn in stretches, so that it never bridges times where it is unknown.
  curves$stretch <- cumsum(is_missing | differs_from_last(as.integer(curves$class)))
  band <- ggplot2::aes(
    ymin = .data$conf.low, ymax = .data$conf.high, fill = .data$class, group = .data$stretch
  )
  if (!all(is_missing)) ggplot2::geom_ribbon(band, curves[!is_missing, ], alpha = 0.18)
}

observed_layers <- function(means) {
  if (NROW(means) == 0) {
    return(NULL)
  }
  list(
    ggplot2::geom_point(
      ggplot2::aes(y = .data$mean, colour = .data$class, size = .data$weight), means,
      shape = 16, alpha = 0.7, show.legend = c(colour = FALSE, fill = FALSE, linetype = FALSE)
    ),
    weight_scale(means$weight)
  )
}

# Not quite by area, which would make the points of a 1% class invisible.
weight_scale <- function(weights) {
  largest <- max(weights)
  breaks <- unique(pmax(1, signif(largest * c(0.01, 0.2, 0.66), 1)))
  ggplot2::scale_size(
    "Measurements\n(weighted)",
    range = c(1.1, 4.5), limits = c(0, max(largest, breaks)), breaks = breaks,
    labels = formatC(breaks, format = "d", big.mark = ","),
    guide = ggplot2::guide_legend(order = 2, override.aes = list(colour = "grey40"))
  )
}
