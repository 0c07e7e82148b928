# Plots of a chain: its prevalences over time, and its transition matrices.

continuous_points <- 25

#' @export
part_plots.trajmix_chain <- function(part) {
  list(prevalence = plot_prevalence, transitions = plot_transitions, flows = plot_flows)
}

plot_prevalence <- function(fit, at, times, level) {
  is_continuous <- chain_block(fit)$continuous
  if (is_continuous && is.null(times) && !is.null(fit$data)) {
    times <- seq(0, max(default_grid(fit)), length.out = continuous_points)
  }
  table <- prevalence(fit, at = at, times = times, level = level)
  labels <- columns_before(table, "class")
  shown <- c(
    list(panel = panel_factor(labels[-length(labels)]), time = labels[[length(labels)]]),
    list(class = class_factor(fit, table$class)), table[c("estimate", "conf.low", "conf.high")]
  )
  if (inherits(shown$time, "difftime")) shown$time <- as.numeric(shown$time)
  bands <- paste0("Bands: ", 100 * level, "% pointwise ", interval_adjective(fit), " intervals.")
  sentences <- c(bands, describe_averaging(fit, at))
  # A prevalence at a boundary has no interval, and would otherwise break the band.
  band <- ggplot2::aes(
    ymin = pmin(.data$conf.low, .data$estimate, na.rm = TRUE), fill = .data$class,
    ymax = pmax(.data$conf.high, .data$estimate, na.rm = TRUE)
  )
  ggplot2::ggplot(as_frame(shown), ggplot2::aes(x = .data$time, y = .data$estimate, group = .data$class)) +
    ggplot2::geom_ribbon(band, alpha = 0.18) +
    ggplot2::geom_line(ggplot2::aes(colour = .data$class), linewidth = 0.8) +
    (if (length(unique(shown$time)) <= most_flow_times) ggplot2::geom_point(ggplot2::aes(colour = .data$class))) +
    (if (!is_continuous) wave_axis(shown$time)) +
    ggplot2::scale_y_continuous(labels = percent_labels, limits = c(0, NA)) +
    status_scales(fit) + chain_panels(shown$panel) + plot_finish(fit, chain_time_title(fit), "Prevalence", sentences)
}

wave_axis <- function(times) {
  if (!is_date(times) && length(unique(times)) <= most_flow_times) ggplot2::scale_x_continuous(breaks = unique(times))
}

percent_labels <- function(shares) {
  paste0(100 * shares, "%")
}

# A status has no one share for the legend to give.
status_scales <- function(fit) {
  ggplot2::scale_discrete_manual(
    c("colour", "fill"),
    values = class_colours(fit$model$ng), name = "Status", limits = class_levels(fit)
  )
}

chain_time_title <- function(fit) {
  if (!chain_block(fit)$continuous) {
    return(time_title(fit))
  }
  paste0("Time since the first measurement (", length_unit(fit), ")")
}

length_unit <- function(fit) {
  c(time_unit(fit), fit$model$time)[1]
}

describe_averaging <- function(fit, at) {
  open <- setdiff(chain_covariates(fit), c(names(at), fit$model$group))
  if (length(open) > 0) paste0("Averaged over the subjects' own ", toString(open), ".")
}

# As in "sex = f, 1 to 2, movers", for each row of the columns that tell results apart.
panel_factor <- function(columns, time = NULL) {
  texts <- lapply(columns, function(column) if (is.numeric(column)) signif(column, 7) else as.character(column))
  parts <- Map(function(text, name) {
    switch(name,
      type = text,
      start = paste(time, text, "to", texts$end),
      end = NULL,
      paste(name, "=", text)
    )
  }, texts, names(texts))
  labels <- do.call(paste, c(unname(Filter(Negate(is.null), parts)), sep = ", "))
  if (length(labels) == 0) labels <- rep("", nrow(columns))
  factor(labels, unique(labels))
}

chain_panels <- function(panel, columns = NULL) {
  if (any(nzchar(levels(panel)))) {
    ggplot2::facet_wrap("panel", ncol = columns, labeller = ggplot2::label_wrap_gen(32))
  }
}

plot_transitions <- function(fit, at, gap, level) {
  cells <- moving_transitions(fit, at = at, gap = gap, level = level)
  cells$panel <- panel_factor(columns_before(cells, "from"), fit$model$time)
  panels <- nlevels(cells$panel)
  columns <- if (panels <= 3) panels else ceiling(sqrt(panels))
  across <- columns * fit$model$ng
  has_room <- across <= 12 && ceiling(panels / columns) * fit$model$ng <= 8
  interval <- sprintf("\n(%.0f-%.0f)", 100 * cells$conf.low, 100 * cells$conf.high)
  intervals <- paste0(", with ", 100 * level, "% ", interval_adjective(fit), " intervals")
  cells$text <- paste0(percent(cells$estimate), ifelse(is.na(cells$conf.low) | !has_room, "", interval))
  sentences <- c(
    paste0("Percentages of each row", if (has_room) intervals, "."),
    if (has_room && any(cells$boundary)) "A cell at 0 or 100% has none.",
    if (anyNA(cells$estimate)) "Nobody was in the status of a blank row.",
    if (chain_block(fit)$stayers) "Stayers never move.", describe_averaging(fit, at)
  )
  none <- ggplot2::element_blank()
  draw_transitions(fit, cells[!is.na(cells$estimate), ], across) + chain_panels(cells$panel, columns) +
    plot_finish(fit, "To status", "From status", sentences) +
    ggplot2::theme(panel.grid.major = none, panel.border = none, axis.ticks = none)
}

# The stayers' matrix is known.
moving_transitions <- function(fit, ...) {
  table <- transition_probs(fit, ...)
  if (chain_block(fit)$stayers) table[table$type != "stayers", ] else table
}

# Greys, since colours mean statuses. The square root keeps rare moves apart.
draw_transitions <- function(fit, cells, across) {
  statuses <- seq_len(fit$model$ng)
  labels <- class_labels(fit)
  is_crowded <- max(nchar(labels)) * across > 70
  ggplot2::ggplot(cells, ggplot2::aes(x = as.integer(.data$to), y = as.integer(.data$from))) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$estimate), colour = "white", linewidth = 0.8) +
    ggplot2::geom_text(ggplot2::aes(label = .data$text), size = min(3.4, 32 / across), lineheight = 0.95) +
    ggplot2::scale_fill_gradient(low = "grey98", high = "grey55", limits = c(0, 1), trans = "sqrt", guide = "none") +
    ggplot2::scale_x_continuous(
      breaks = statuses, labels = labels, expand = c(0, 0), guide = ggplot2::guide_axis(angle = if (is_crowded) 45)
    ) +
    ggplot2::scale_y_reverse(breaks = statuses, labels = labels, expand = c(0, 0))
}
