#' Plot state sequences
#'
#' Shows all sequences in one panel, or each cluster in its own, with a row of panels for each channel.
#'
#' | `type` | Shows |
#' |---|---|
#' | `"distribution"` | The share in each state, period by period. Sequences that have ended leave a blank |
#' | `"index"` | A line for each subject, with similar ones together |
#' | `"time"` | The mean number of periods in each state |
#' | `"k"`, `"silhouette"`, `"tree"` | The quality of clusters and Ward's tree |
#'
#' All follow the weights. To choose the states' colours, add `ggplot2::scale_fill_manual()`.
#'
#' @param x,object The result of [state_sequences()], [pool_sequences()] or [cluster_sequences()].
#' @param type String: see Details. `NULL` means the first.
#' @param ... Not used by `autoplot()`, to which `plot()` passes it.
#' @param max_subjects Whole number: the most lines in a panel of the index plot. A larger group is sampled at even
#'   steps.
#' @return A ggplot object.
#' @examples
#' visits <- state_sequences(MASS::bacteria, "ID", "y", "week", unit = 2)
#' plot(visits, "index")
#' plot(cluster_sequences(visits, k = 2), "time")
#' @export
plot.trajmix_sequences <- function(x, type = NULL, ...) {
  autoplot.trajmix_sequences(x, type, ...)
}

#' @rdname plot.trajmix_sequences
#' @exportS3Method ggplot2::autoplot trajmix_sequences
autoplot.trajmix_sequences <- function(object, type = NULL, ..., max_subjects = 200) {
  check_no_dots(...)
  settings <- list(max_subjects = check_count(max_subjects, "max_subjects", most = 2000))
  draw_cluster_plot(object, sequence_plots(whole_panel), type, settings, names(match.call()))
}

#' @rdname plot.trajmix_sequences
#' @export
plot.trajmix_sequence_clusters <- function(x, type = NULL, ...) {
  autoplot.trajmix_sequence_clusters(x, type, ...)
}

#' @rdname plot.trajmix_sequences
#' @exportS3Method ggplot2::autoplot trajmix_sequence_clusters
autoplot.trajmix_sequence_clusters <- function(object, type = NULL, ..., max_subjects = 200) {
  check_no_dots(...)
  check_clusters(object, "object")
  settings <- list(max_subjects = check_count(max_subjects, "max_subjects", most = 2000))
  plots <- c(sequence_plots(cluster_sequence_panels), common_cluster_plots(object))
  draw_cluster_plot(object, plots, type, settings, names(match.call()))
}

#' @export
cluster_figures.trajmix_sequence_clusters <- function(x) {
  c(
    distribution = "Share in each state over time, by cluster", index = "Subjects' sequences, by cluster",
    time = "Mean time in each state, by cluster"
  )
}

# `panels_of(x)` gives the `sequences`, their `measure` and the `group` of each, and the groups' `titles` and `sizes`.
sequence_plots <- function(panels_of) {
  list(
    distribution = function(x) plot_sequence_panels(panels_of(x), draw_state_distribution),
    index = function(x, max_subjects) plot_sequence_panels(panels_of(x), draw_sequence_index, max_subjects),
    time = function(x) plot_sequence_panels(panels_of(x), draw_state_times, scales = "free_y")
  )
}

whole_panel <- function(x) {
  x <- take_sequences(x, which(has_states(x)))
  x <- take_sequences(x, order(sequence_ranks(x$codes)))
  size <- sum(sequence_weights(x) > 0)
  list(
    sequences = x, measure = sequence_measure(x, "lcs", "none", list(costs = NULL)), group = rep(1L, nrow(x$ids)),
    titles = counted(size, "subject"), sizes = size
  )
}

cluster_sequence_panels <- function(x) {
  sizes <- cluster_sizes(x)
  titles <- paste0(class_titles_with_shares(x), "\n", counted(sizes, "subject"))
  list(sequences = x$points, measure = x$measure, group = x$solution$class, titles = titles, sizes = sizes)
}

plot_sequence_panels <- function(panels, draw, ..., scales = "fixed") {
  x <- panels$sequences
  shown <- shown_states(x)
  labeller <- ggplot2::labeller(group = function(group) panels$titles[as.integer(group)])
  facets <- if (length(x$recipe$states) > 1) {
    ggplot2::facet_grid(channel ~ group, labeller = labeller, scales = scales)
  } else {
    ggplot2::facet_wrap("group", labeller = labeller)
  }
  fills <- ggplot2::scale_fill_manual(values = state_colours(shown), limits = shown$label, name = "State")
  no_grid <- ggplot2::theme(panel.grid.major = ggplot2::element_blank())
  draw(x, panels, ...) + facets + fills + sparse_x_axis() + plot_theme() + no_grid
}

# Paul Tol's muted colours for colour-blind readers. They are not the classes', since they stand for something else.
state_hues <- c("#DDCC77", "#88CCEE", "#117733", "#CC6677", "#332288", "#44AA99", "#AA4499", "#999933", "#882255")

state_colours <- function(shown) {
  is_state <- shown$name != missing_label
  count <- sum(is_state)
  hues <- if (count <= length(state_hues)) state_hues else grDevices::hcl.colors(count)[order(golden_sequence(count))]
  stats::setNames(replace(rep("grey85", nrow(shown)), is_state, hues[seq_len(count)]), shown$label)
}

# Periods are drawn equally wide, and labelled by where they start.
period_scale <- function(axis) {
  values <- axis$values
  breaks <- if (is.numeric(values)) which(signif(values, 10) %in% signif(pretty(values), 10))
  if (length(breaks) < 2) breaks <- seq(1, length(values), by = ceiling(length(values) / 4))
  labels <- format(values[breaks], trim = TRUE)
  ggplot2::scale_x_continuous(axis$title, breaks = breaks, labels = labels, expand = c(0, 0))
}

sequence_caption <- function(...) {
  ggplot2::labs(caption = if (length(c(...)) > 0) wrapped(paste(c(...), collapse = " "), caption_width))
}

draw_state_distribution <- function(x, panels) {
  table <- state_totals(x, panels$group, length(panels$titles))
  # Among those still followed, an absorbing state would swell as the others were censored.
  share <- table$total / cluster_totals(sequence_weights(x), panels$group, length(panels$titles))[table$group]
  table$top <- stats::ave(share, table$group, table$channel, table$period, FUN = cumsum)
  table$bottom <- table$top - share
  # Each period is a step, with a point at either edge.
  steps <- table[rep(seq_len(nrow(table)), each = 2), ]
  steps$edge <- steps$period + c(-0.5, 0.5) * (1 - 1e-6)
  is_ragged <- any(sequence_lengths(x) < length(x$axis$values))
  ggplot2::ggplot(steps, ggplot2::aes(.data$edge, ymin = .data$bottom, ymax = .data$top, fill = .data$state)) +
    ggplot2::geom_ribbon() +
    period_scale(x$axis) +
    ggplot2::scale_y_continuous("Share of subjects, %", labels = function(share) 100 * share, expand = c(0, 0)) +
    ggplot2::expand_limits(y = 1) +
    sequence_caption(if (is_ragged) "The blank area is the share whose sequences have ended.")
}

draw_state_times <- function(x, panels) {
  table <- state_times(x, panels$group, length(panels$titles))
  table$row <- factor(table$state, rev(levels(table$state)))
  noun <- if (is.character(x$recipe$unit)) x$recipe$unit else "period"
  ggplot2::ggplot(table, ggplot2::aes(.data$periods, .data$row, fill = .data$state)) +
    ggplot2::geom_col(show.legend = FALSE) +
    ggplot2::geom_text(ggplot2::aes(label = decimals(.data$periods, 1)), hjust = -0.2, size = 2.8) +
    ggplot2::scale_x_continuous(paste0("Mean ", noun, "s in the state"), expand = ggplot2::expansion(c(0, 0.25))) +
    ggplot2::labs(y = NULL)
}

draw_sequence_index <- function(x, panels, max_subjects) {
  shown <- shown_states(x)
  lines <- lapply(seq_along(panels$titles), function(group) {
    members <- which(panels$group == group)
    rows <- repeated_by_weight(members, sequence_weights(x), min(max_subjects, panels$sizes[group]))
    rows[order(main_coordinate(take_codes(x$codes, rows), panels$measure))]
  })
  spells <- do.call(rbind, lapply(unique(shown$channel), function(channel) {
    spells <- code_spells(x$codes[[1]][[channel]][unlist(lines), , drop = FALSE])
    count <- rep(lengths(lines), lengths(lines))[spells$row]
    place <- sequence(lengths(lines))[spells$row]
    # Spells overlap by a hair both ways, or rounding leaves blank pixels between some.
    data.frame(
      spells, group = rep(seq_along(lines), lengths(lines))[spells$row], bottom = (place - 1) / count,
      top = pmin(1, place / count + 1e-5), channel = factor(channel, unique(shown$channel)),
      state = shown$label[shown$channel == channel][spells$code]
    )
  }))
  corners <- ggplot2::aes(xmin = .data$first - 0.5, xmax = .data$last + 0.5001, ymin = .data$bottom, ymax = .data$top)
  ggplot2::ggplot(spells, ggplot2::aes(fill = .data$state)) +
    ggplot2::geom_rect(corners) +
    period_scale(x$axis) +
    ggplot2::scale_y_continuous("Subjects", breaks = NULL, expand = c(0, 0)) +
    sequence_caption(
      if (any(panels$sizes > max_subjects)) paste0("A panel shows at most ", counted(max_subjects, "subject"), "."),
      if (!is.null(x$recipe$weights)) "Subjects are drawn in proportion to their weights.",
      if (length(x$codes) > 1) "The first imputation is shown."
    )
}

# The first axis of classical scaling, along which similar sequences are neighbours.
main_coordinate <- function(codes, measure) {
  rows <- seq_len(nrow(codes[[1]][[1]]))
  distances <- sequence_ruler(codes, measure, trajmix_control(threads = 1))$among(rows)
  if (all(distances == 0)) rows else stats::cmdscale(distances / max(distances), 1)[, 1]
}

# The `row`, `code`, and `first` and `last` periods of each run of one state.
code_spells <- function(codes) {
  by_row <- t(codes)
  starts <- which(row(by_row) == 1 | differs_from_last(c(by_row)))
  first <- row(by_row)[starts]
  last <- first + diff(c(starts, length(codes) + 1)) - 1
  spells <- data.frame(row = col(by_row)[starts], code = by_row[starts], first = first, last = last)
  spells[spells$code > 0, ]
}
