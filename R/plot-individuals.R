# Subjects' own measurements, in a panel for their most probable class.

plot_individuals <- function(fit, at, times, subjects) {
  check_has_data(fit)
  visits <- plotted_visits(fit)
  profile <- covariate_profile(fit, visits, at)
  grid <- curve_times(fit, visits, profile, times)
  curves <- class_curves(fit, profile, grid, support = if (is.null(times)) visits)
  caption <- c(
    "Thin lines: subjects' measurements.",
    if (any(fit$classes$assigned > subjects)) {
      paste0("A panel shows an evenly spaced sample of at most ", counted(subjects, "subject"), ".")
    },
    "Thick lines: class means.", describe_support(fit, curves, grid), describe_profile(fit, profile)
  )
  paths <- subject_paths(fit, visits, grid, subjects)
  draw_individuals(curves, paths) + class_scales(fit) + assigned_panels(fit) +
    plot_finish(fit, time_title(fit), outcome_title(fit), caption)
}

# The visits within `span` of at most `most` subjects from each class.
subject_paths <- function(fit, visits, span, most) {
  assigned <- max.col(visits$posterior, "first")
  counted <- unique(visits$subject)
  chosen <- unlist(lapply(split(counted, assigned[counted]), evenly_spaced, most))
  shown <- which(visits$subject %in% chosen & is_within(visits$time, span))
  subject <- visits$subject[shown]
  as_frame(list(
    class = class_factor(fit, assigned[subject]), subject = subject,
    time = with_dates(fit, visits$time[shown]), y = visits$y[shown]
  ))
}

draw_individuals <- function(curves, paths) {
  is_alone <- tabulate(paths$subject)[paths$subject] == 1
  grey <- grDevices::grey(0.4, alpha = 0.45)
  measured <- ggplot2::aes(y = .data$y, group = .data$subject)
  ggplot2::ggplot(curves, ggplot2::aes(x = .data$time)) +
    ggplot2::geom_line(measured, paths[!is_alone, ], colour = grey, linewidth = 0.25) +
    ggplot2::geom_point(measured, paths[is_alone, ], colour = grey, size = 0.5) +
    curve_layer(curves, linewidth = 1.3)
}
