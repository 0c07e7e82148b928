# Class means with confidence bands, over posterior-weighted observed means.

plot_trajectories <- function(fit, outcome, by_category, at, times, level, adjust, bins) {
  draw_curve_panels(trajectory_panels(curve_views(fit, outcome, by_category), at, times, level, adjust, bins))
}

# `...` may hold the fit's `frame`, if that has been read already.
trajectory_panels <- function(views, at, times, level, adjust, bins, ...) {
  check_curve_request(views, at, times)
  outcome_panels(views, ..., panels_of = function(own, visits) {
    plan <- curve_plan(own[[1]], visits, at, times)
    # Covariates that are computed from time are at the profile already.
    has_covariates <- any(profile_kinds(plan$profile) != "exact")
    visits <- visits_within(visits, plan$times)
    groups <- if (!is.null(visits)) time_groups(visits$time, visits$subject, bins)
    lapply(own, function(view) {
      curves <- class_curves(view, plan, level)
      sentences <- c(
        paste0("Lines: class means with ", 100 * level, "% pointwise ", interval_adjective(view), " bands."),
        if (!is.null(visits)) describe_observed(view, groups, if (has_covariates) adjust),
        describe_missing_band(curves), describe_plan(view, plan)
      )
      means <- if (!is.null(visits)) observed_means(view, visits, groups, if (adjust && has_covariates) plan$profile)
      new_panel(view, mean_title(view), sentences, curves = curves, means = means, corners = zero_corner(view, curves))
    })
  })
}

# The axis of a probability or a count starts at zero.
zero_corner <- function(view, curves) {
  if (is_probability(view) || is_count(view)) panel_corners(view, curves$time, 0)
}

describe_missing_band <- function(curves) {
  if (anyNA(curves$conf.low)) "A band is missing where the data do not determine it."
}

# The `mean` of each class and time group, moved to `profile` unless that is NULL.
observed_means <- function(fit, visits, groups, profile) {
  y <- plotted_values(fit, visits)
  if (is.null(profile)) {
    return(weighted_means(fit, visits, groups, function(k) list(mean = y)))
  }
  times <- unique(visits$time)
  place <- match(visits$time, times)
  own <- class_means(fit, visits$data, visits$rows)
  moved <- class_means(fit, profile_data(fit, profile, times), visits$rows[match(times, visits$time)])
  means <- weighted_means(fit, visits, groups, function(k) list(mean = y, own = own(k), moved = moved(k)[place]))
  means$mean <- moved_mean(means$mean, means$own, means$moved, mean_bounds(fit))
  means[c("class", "time", "weight", "mean")]
}

# Moves `observed` as far as the fitted mean moves `from` one value `to` another, on a scale that keeps
# it within `bounds`: by a difference, a ratio or an odds ratio. A mean at a bound stays there.
moved_mean <- function(observed, from, to, bounds) {
  scale <- bounded_scale(bounds)
  link <- links[[scale$link]]
  linked <- function(values) link$to(scale$scaled(values))
  shift <- linked(to) - linked(from)
  ifelse(is.finite(shift), scale$origin + scale$unit * link$from(linked(observed) + shift), observed)
}

# `adjust` is NULL if there is nothing to adjust for.
describe_observed <- function(fit, groups, adjust) {
  c(
    paste0("Points: observed means ", describe_groups(groups), ", ", describe_weighting(fit), "."),
    word_for(fit$model, "observed_note"),
    if (has_trials(fit)) "Each trial counts once.",
    if (!is.null(adjust)) paste0("The points are ", if (!adjust) "not ", "adjusted to the profile.")
  )
}

# For panels with `curves` (`class`, `time`, `estimate`, `conf.low`, `conf.high`, perhaps `faded`) and, if they like,
# observed `means` (`class`, `time`, `mean`, `weight`) and `corners`. `counts` says what the weights count.
draw_curve_panels <- function(panels, counts = "Measurements") {
  draw_trajectories(stack_panels(panels, "curves"), stack_panels(panels, "means"), counts) +
    corner_layer(panels) + finish_panels(panels, legend = class_legend(length(panels) > 1)) + side_by_side(panels)
}

draw_trajectories <- function(curves, means, counts) {
  ggplot2::ggplot(curves, ggplot2::aes(x = .data$time)) +
    band_layers(curves) +
    observed_layers(means, counts) +
    curve_layers(curves, linewidth = 0.8)
}

band_layers <- function(curves) {
  list(band_layer(unfaded(curves), 0.18), band_layer(faded_stretches(curves), 0.07))
}

band_layer <- function(curves, alpha) {
  if (NROW(curves) == 0) {
    return(NULL)
  }
  is_missing <- is.na(curves$conf.low)
  # A band is drawn in stretches, so that it never bridges times where it is unknown.
  piece <- if (is.null(curves$run)) as.integer(curves$class) else curves$run
  curves$stretch <- cumsum(is_missing | differs_from_last(piece))
  band <- ggplot2::aes(
    ymin = .data$conf.low, ymax = .data$conf.high, fill = .data$class, group = .data$stretch
  )
  layer_of(curves[!is_missing, ], ggplot2::geom_ribbon, band, alpha = alpha)
}

observed_layers <- function(means, counts) {
  if (NROW(means) == 0) {
    return(NULL)
  }
  # Many times, or many panels, leave less room for each point.
  crowding <- max(table(means$panel, means$class)) * min(sqrt(nlevels(means$panel)), 2)
  list(
    ggplot2::geom_point(
      ggplot2::aes(y = .data$mean, colour = .data$class, size = .data$weight), means,
      shape = 16, alpha = 0.7, show.legend = c(colour = FALSE, fill = FALSE, linetype = FALSE)
    ),
    weight_scale(means$weight, counts, min(4.5, max(2.2, 15 / sqrt(crowding))))
  )
}

# Not quite by area, which would make the points of a 1% class invisible.
weight_scale <- function(weights, counts, size) {
  largest <- max(weights)
  breaks <- unique(pmax(1, signif(largest * c(0.01, 0.2, 0.66), 1)))
  ggplot2::scale_size(
    paste0(counts, "\n(weighted)"),
    range = c(0.9, size), limits = c(0, max(largest, breaks)), breaks = breaks,
    labels = whole(breaks),
    guide = ggplot2::guide_legend(order = 2, override.aes = list(colour = "grey40"))
  )
}
