# The classes' profiles over the items.

#' @export
part_plots.trajmix_indicator <- function(part) {
  list(profiles = plot_item_profiles)
}

plot_item_profiles <- function(fit, outcome, by_category, level) {
  points <- profile_points(fit, outcome, by_category, level)
  caption <- c(
    paste0("Bars: ", 100 * level, "% ", interval_adjective(fit), " intervals."),
    if (any(points$boundary)) "Open points are at a boundary, and have none."
  )
  measures <- c("Probability", "Mean", "Probability or mean")[sum(unique(1 + is.na(points$category)))]
  draw_item_profiles(points) + class_scales(list(fit), class_legend(is_below = TRUE), fills = FALSE) +
    plot_finish(fit, NULL, measures, caption) + profile_layout(points)
}

# The rows of item_profiles(), with their `set`, their `panel` and their `place` on its axis.
profile_points <- function(fit, outcome, by_category, level) {
  profiles <- profile_table(fit, level, by_category)
  points <- profiles$values
  points$class <- class_factor(fit, points$class)
  points$set <- in_first_order(if (length(profiles$sets) > 0) set_titles(profiles$sets) else "")
  points <- points[points$item %in% names(outcome_views(fit, outcome)) & !is.na(points$estimate), ]
  is_mean <- is.na(points$category)
  is_split <- points$item %in% points$item[which(points$category != points$category[match(points$item, points$item)])]
  is_binary <- !is_mean & !is_split
  answers <- unique(points$category[is_binary])
  panel <- points$item
  panel[is_binary] <- if (length(answers) == 1) paste("Answer", show_values(answers)) else "Binary items"
  if (share_an_axis(points[is_mean, ])) panel[is_mean] <- "Means"
  label <- ifelse(is_split, points$category, ifelse(panel == points$item, "mean", points$item))
  if (length(answers) > 1) label[is_binary] <- paste(label, "=", points$category)[is_binary]
  points$panel <- in_first_order(panel)
  # Items may have the same categories in another order, so a place begins with the number of its panel.
  points$place <- in_first_order(paste(as.integer(points$panel), label))
  points
}

# Means do if the classes' range on each item would still be a visible part of the axis.
share_an_axis <- function(means) {
  span <- function(rows) diff(range(means[rows, c("estimate", "conf.low", "conf.high")], na.rm = TRUE))
  items <- split(seq_len(nrow(means)), means$item)
  length(items) > 1 && stats::median(vapply(items, span, 0)) > span(TRUE) / 5 &&
    min(vapply(items, span, 0)) > span(TRUE) / 25
}

draw_item_profiles <- function(points) {
  dodge <- ggplot2::position_dodge(width = min(0.6, 0.14 * nlevels(points$class)))
  line <- points[c("panel", "set", "class")]
  joined <- points[duplicated(line) | duplicated(line, fromLast = TRUE), ]
  # A panel has the same range in every set.
  reach <- function(extreme, limit, bound) {
    values <- replace(ifelse(is.na(limit), points$estimate, limit), !is.na(points$category), bound)
    stats::ave(values, points$panel, FUN = extreme)
  }
  ranges <- cbind(points, low = reach(min, points$conf.low, 0), high = reach(max, points$conf.high, 1))
  ggplot2::ggplot(points, ggplot2::aes(.data$place, .data$estimate, colour = .data$class, group = .data$class)) +
    ggplot2::geom_blank(ggplot2::aes(ymin = .data$low, ymax = .data$high), ranges) +
    layer_of(joined, ggplot2::geom_line, ggplot2::aes(linetype = .data$class), position = dodge, alpha = 0.5) +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high),
      position = dodge, na.rm = TRUE
    ) +
    ggplot2::geom_point(
      ggplot2::aes(shape = .data$boundary),
      position = dodge, size = if (nlevels(points$place) > 24) 1.2 else 2, fill = "white"
    ) +
    ggplot2::scale_shape_manual(values = c(`FALSE` = 19, `TRUE` = 21), guide = "none")
}

# Probabilities share one axis, in a row for each set. Means need their own axes.
profile_facets <- function(points, sets, panels) {
  if (panels == 1) {
    list(if (sets > 1) ggplot2::facet_wrap("set"), ggplot2::labs(subtitle = levels(points$panel)))
  } else if (!anyNA(points$category) && (panels <= 5 || sets > 1)) {
    rows <- if (sets > 1) ggplot2::vars(.data$set)
    ggplot2::facet_grid(rows, ggplot2::vars(.data$panel), scales = "free_x", space = "free_x")
  } else if (sets > 1) {
    ggplot2::facet_wrap(c("set", "panel"), nrow = sets, scales = "free", drop = FALSE)
  } else {
    ggplot2::facet_wrap("panel", scales = if (anyNA(points$category)) "free" else "free_x")
  }
}

profile_layout <- function(points) {
  sets <- nlevels(points$set)
  panels <- nlevels(points$panel)
  facets <- profile_facets(points, sets, panels)
  list(
    facets, ggplot2::scale_x_discrete(labels = place_labels, guide = ggplot2::guide_axis(angle = label_angle(points))),
    ggplot2::theme(legend.position = "bottom")
  )
}

place_labels <- function(places) {
  sub("^[0-9]+ ", "", places)
}

# Labels are turned if they would overlap in a figure some 80 characters wide.
label_angle <- function(points) {
  places <- tapply(points$place, points$panel, function(own) length(unique(own)))
  columns <- if (length(places) == 1) grDevices::n2mfrow(nlevels(points$set))[1] else min(length(places), 5)
  across <- if (anyNA(points$category) || length(places) == 1) max(places) * columns else sum(places)
  if (max(places) > 24) 90 else if (across * max(nchar(place_labels(levels(points$place))) + 1) > 80) 45
}
