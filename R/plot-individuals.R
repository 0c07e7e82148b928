# Subjects' own measurements, in a panel for their most probable class.

plot_individuals <- function(fit, outcome, at, times, max_subjects) {
  check_has_data(fit)
  views <- outcome_views(fit, outcome)
  check_curve_request(views, at, times)
  panels <- outcome_panels(views, function(own, visits) {
    view <- own[[1]]
    as_strips <- !is.null(focused_block(view)$family$categories)
    list(
      if (as_strips) {
        strip_panel(view, visits, times, max_subjects)
      } else {
        path_panel(view, visits, at, times, max_subjects)
      }
    )
  })
  if (!is.null(at) && is.null(stack_panels(panels, "curves"))) {
    abort("argument", "This plot of categories has no curves, so it does not use `at`.")
  }
  draw_individuals(panels) + class_facets(panels, assigned_titles) + assigned_subtitle(fit) +
    finish_panels(panels, fills = FALSE)
}

# The visits within `span` of at most `most` subjects from each `class`.
sampled_visits <- function(visits, span, most) {
  visits <- visits_within(visits, span)
  if (is.null(visits)) abort("argument", "There are no measurements within the range of `times`.")
  assigned <- max.col(visits$posterior, "first")
  counted <- unique(visits$subject)
  chosen <- unlist(lapply(split(counted, assigned[counted]), evenly_spaced, most), use.names = FALSE)
  visits <- take_visits(visits, which(visits$subject %in% chosen))
  c(visits, list(class = assigned[visits$subject]))
}

describe_sampling <- function(view, most) {
  if (any(view$classes$assigned > most)) {
    paste0("A panel shows an evenly spaced sample of at most ", counted(most, "subject"), ".")
  }
}

# A line for each subject, under the class mean.
path_panel <- function(view, visits, at, times, max_subjects) {
  plan <- curve_plan(view, visits, at, times)
  curves <- class_curves(view, plan)
  visits <- sampled_visits(visits, plan$times, max_subjects)
  y <- plotted_values(view, visits)
  # Whole numbers would hide each other's lines.
  if (is_count(view)) {
    y <- y + 0.4 * (golden_sequence(length(y)) - 0.5)[cumsum(differs_from_last(visits$subject))]
  }
  paths <- as_frame(list(class = class_factor(view, visits$class), subject = visits$subject, time = visits$time, y = y))
  paths$is_alone <- tabulate(paths$subject)[paths$subject] == 1
  sentences <- c(
    describe_sampling(view, max_subjects), "Thin lines: subjects' measurements. Thick lines: class means.",
    if (is_count(view)) "Each subject is shifted a little up or down.", describe_plan(view, plan)
  )
  corners <- panel_corners(view, plan$times, c(y, curves$estimate))
  new_panel(view, outcome_title(view, value_phrase(view)), sentences, curves = curves, paths = paths, corners = corners)
}

# Lines between a few categories would be a thicket, so each subject gets a strip of shaded visits.
strip_panel <- function(view, visits, times, max_subjects) {
  visits <- sampled_visits(visits, if (is.null(times)) visits$time else given_times(view, times), max_subjects)
  family <- focused_block(view)$family
  code <- read_response(focused_block(view), visits$data, visits$rows)$code + 1
  gaps <- diff(visits$time)[diff(visits$subject) == 0 & diff(visits$time) > 0]
  half <- if (length(gaps) > 0) stats::median(gaps) / 2 else 0.5
  names <- paste(focused_block(view)$name, "=", family$categories)
  title <- paste0(if (has_several_outcomes(view)) paste0(focused_block(view)$name, ": "), "Subjects shown (%)")
  strips <- as_frame(c(
    list(
      class = class_factor(view, visits$class), subject = visits$subject, time = visits$time - half,
      until = visits$time + half, category = factor(names[code], names)
    ),
    strip_places(visits, code)
  ))
  sentences <- c(describe_sampling(view, max_subjects), "Each row is a subject, and each box a measurement.")
  new_panel(
    view, title, sentences,
    strips = strips, shades = stats::setNames(category_shades(family), names),
    corners = panel_corners(view, c(strips$time, strips$until), c(0, 100))
  )
}

# The `bottom` and `top` of each visit's strip, from 0 to 100 in each class. Similar subjects lie together.
strip_places <- function(visits, code) {
  subject <- cumsum(differs_from_last(visits$subject))
  class <- visits$class[!duplicated(subject)]
  place <- stats::ave(drop(rowsum(code, subject)) / tabulate(subject), class, FUN = function(means) {
    rank(means, ties.method = "first")
  })
  height <- 100 / tabulate(class)[class]
  list(bottom = ((place - 1) * height)[subject], top = (place * height)[subject])
}

# None of them is a class's colour, or the white of a missed visit.
category_shades <- function(family) {
  count <- length(family$categories)
  is_ordered <- !inherits(family, "trajmix_nominal")
  if (is_ordered) grDevices::grey(seq(0.85, 0.15, length.out = count)) else grDevices::hcl.colors(count)
}

draw_individuals <- function(panels) {
  curves <- stack_panels(panels, "curves")
  strips <- stack_panels(panels, "strips")
  ggplot2::ggplot(if (is.null(curves)) strips else curves, ggplot2::aes(x = .data$time)) +
    path_layers(stack_panels(panels, "paths")) +
    curve_layers(curves, linewidth = 1.3) +
    strip_layers(strips, unlist(lapply(panels, `[[`, "shades"))) +
    corner_layer(panels)
}

path_layers <- function(paths) {
  grey <- grDevices::grey(0.4, alpha = 0.45)
  measured <- ggplot2::aes(y = .data$y, group = .data$subject)
  if (!is.null(paths)) {
    list(
      layer_of(paths[!paths$is_alone, ], ggplot2::geom_line, measured, colour = grey, linewidth = 0.25),
      layer_of(paths[paths$is_alone, ], ggplot2::geom_point, measured, colour = grey, size = 0.5)
    )
  }
}

strip_layers <- function(strips, shades) {
  box <- ggplot2::aes(
    xmin = .data$time, xmax = .data$until, ymin = .data$bottom, ymax = .data$top, fill = .data$category
  )
  if (!is.null(strips)) {
    list(ggplot2::geom_rect(box, strips), ggplot2::scale_fill_manual(NULL, values = shades, limits = names(shades)))
  }
}
