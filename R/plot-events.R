# The classes' event curves at a covariate profile, beside their trajectories.

#' @export
part_plots.trajmix_event <- function(part) {
  types <- unique(c(if (part$shows_name) "incidence", "survival", names(event_curve_bounds)))
  plots <- lapply(stats::setNames(nm = types), function(type) {
    function(fit, outcome, by_category, at, times, from, level, adjust, bins) {
      views <- curve_views(fit, outcome, by_category)
      frame <- if (!is.null(fit$data)) own_frame(fit)
      check_at_names(at)
      only_event <- setdiff(design_columns(event_designs(fit)), unlist(lapply(views, profile_covariates)))
      markers <- trajectory_panels(views, at[!names(at) %in% only_event], times, level, adjust, bins, frame = frame)
      shares_time <- identical(view_times(views), cause_blocks(fit)[[1]]$clock)
      span <- if (shares_time && !is.null(times)) range(given_times(views[[1]], times))
      draw_curve_panels(c(markers, event_panels(fit, type, frame, at, starting_time(fit, from), span, level)))
    }
  })
  c(plots, list(events = plot_observed_events))
}

# A view whose time axis and name are the event's, for the code that draws panels.
event_view <- function(fit) {
  block <- cause_blocks(fit)[[1]]
  axis <- c(block$clock, block$designs$exit$label)[1]
  fit$model$blocks[[fit$model$focus]][c("time", "name")] <- list(axis, "Event")
  fit$model$codes$kinds[[axis]] <- "numbers"
  fit
}

# One for each curve of the `type`.
event_titles <- function(fit, type) {
  title <- c(
    hazard = "Hazard", cumulative_hazard = "Cumulative hazard", survival = "Probability of no event",
    incidence = "Cumulative incidence"
  )[[type]]
  block <- cause_blocks(fit)[[1]]
  if (block$shows_name && type != "survival") paste(title, "of", block$coding$names) else title
}

# Without a `span`, each curve ends where its class has nobody left at risk.
event_panels <- function(fit, type, frame, at, from, span, level) {
  profile <- event_profile(fit, frame, at)
  times <- event_grid(fit, type, from, span)
  curves <- pooled_table(fit, level, bounds = event_curve_bounds[[type]], function(fit, level) {
    event_predictions(fit, type, list(data = profile, rows = 1L), 1L, from, times, FALSE, level)
  })
  class <- as.integer(curves$class)
  curves$class <- class_factor(fit, class)
  last <- if (is.null(span) && !is.null(frame)) last_at_risk(fit, frame) else rep(Inf, fit$model$ng)
  curves <- curves[is.finite(curves$estimate) & curves$time <= last[class], ]
  curves <- with_fading(curves, if (!is.null(frame)) supported_ranges(at_risk_spans(fit, frame)))
  bands <- paste0(100 * level, "% pointwise ", interval_adjective(fit), " bands")
  sentences <- c(
    paste0("Lines: fitted curves with ", bands, describe_start(from), "."),
    word_for(fit$model, "event_note"),
    describe_missing_band(curves),
    if (any(last < max(times))) "Curves are drawn while their class has subjects at risk.",
    if (any(curves$faded)) describe_fading(),
    describe_profile(fit, lapply(profile, held_course))
  )
  view <- event_view(fit)
  titles <- event_titles(fit, type)
  by_cause <- if (length(titles) > 1) split(curves, curves$cause) else list(curves)
  unname(Map(function(own, title) {
    own <- own[c("class", "time", "estimate", "conf.low", "conf.high", "faded")]
    if (type != "hazard") own <- with_monotone_band(own, rises = type != "survival")
    new_panel(view, title, sentences, curves = with_open_band(own), corners = panel_corners(view, times, 0))
  }, by_cause, titles))
}

describe_start <- function(from) {
  if (from > 0) paste0(", for those who are event-free at ", signif(from, 4))
}

# One row of plain values.
event_profile <- function(fit, frame, at, argument = "at") {
  check_rowwise(event_designs(fit))
  columns <- design_columns(event_designs(fit))
  given <- lapply(stats::setNames(nm = intersect(columns, names(at))), function(name) {
    given_values(fit, at[[name]], name, 1, "one value, since the hazard depends on it", argument)
  })
  as_frame(c(given, typical_values(fit, event_designs(fit), setdiff(columns, names(at)), frame))[columns], 1)
}

event_grid <- function(fit, type, from, span) {
  ends <- pmin(pmax(if (is.null(span)) follow_up_range(fit) else span, from), hazard_span(fit)[2])
  if (ends[1] == ends[2]) abort("argument", "No time is left to draw after `from`, ", signif(from, 7), ".")
  times <- seq(ends[1], ends[2], length.out = curve_points)
  # A piecewise hazard jumps just after each knot.
  knots <- hazard_knots(fit)
  knots <- knots[knots > ends[1] & knots < ends[2]]
  sort(unique(c(times, knots, if (type == "hazard") knots + 1e-7 * diff(ends))))
}

# Posterior probabilities times sampling weights, in the frame's order.
subject_class_weights <- function(fit, frame) {
  frame_posterior(fit, frame) * frame$weights
}

# For each class, the time after which it has less than half a subject.
last_at_risk <- function(fit, frame) {
  spells <- event_spells(fit, frame)
  exit <- spells$stop[spells$offsets[-1]]
  latest <- order(exit, decreasing = TRUE)
  apply(subject_class_weights(fit, frame), 2, function(weight) {
    c(exit[latest], -Inf)[findInterval(least_plotted_weight, cumsum(weight[latest])) + 1]
  })
}

# A curve that only `rises`, or only falls, cannot lie beyond a later limit. Without this, the band of a
# class with few events flares where its curve is near zero.
with_monotone_band <- function(curves, rises) {
  side <- if (rises) "conf.high" else "conf.low"
  known <- rev(which(!is.na(curves[[side]])))
  curves[[side]][known] <- stats::ave(curves[[side]][known], curves$class[known], FUN = if (rises) cummin else cummax)
  curves
}

# A band that rises far above all the curves runs off the panel, so that it does not flatten them.
with_open_band <- function(curves) {
  ceiling <- 2 * max(curves$estimate, 0)
  curves$conf.high[which(curves$conf.high > ceiling)] <- Inf
  curves
}
