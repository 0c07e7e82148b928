# The probability tables of a dual trajectory model, as shaded cells.

plot_links <- function(fit, level) {
  views <- outcome_views(fit)
  cells <- link_cells(views, level)
  sentences <- c(
    paste0("Percentages, with ", 100 * level, "% ", interval_adjective(fit), " intervals."),
    if (any(cells$boundary)) "A cell at 0 or 100% has none."
  )
  none <- ggplot2::element_blank()
  draw_links(cells, views) + plot_finish(fit, names(views)[2], names(views)[1], sentences) +
    ggplot2::theme(panel.grid.major = none, panel.border = none, axis.ticks = none)
}

# The rows of class_links(), with the `panel` and `text` of each.
link_cells <- function(views, level) {
  cells <- class_links(views[[1]], level = level)
  given <- function(of, condition, lines) paste0(of, " given ", condition, "\n(", lines, " sum to 100%)")
  titles <- c(
    joint = "Joint\n(all cells sum to 100%)",
    `second given first` = given(names(views)[2], names(views)[1], "rows"),
    `first given second` = given(names(views)[1], names(views)[2], "columns")
  )
  cells$panel <- factor(unname(titles[cells$table]), titles)
  interval <- sprintf("\n(%.1f-%.1f)", 100 * cells$conf.low, 100 * cells$conf.high)
  cells$text <- paste0(sprintf("%.1f%%", 100 * cells$estimate), ifelse(is.na(cells$conf.low), "", interval))
  cells
}

# Greys, since colours mean classes.
draw_links <- function(cells, views) {
  sizes <- vapply(views, function(view) view$model$ng, 0)
  columns <- if (sizes[2] <= 3) 3 else 2
  labels <- lapply(views, function(view) paste0(class_names(view), "\n", share_texts(view)))
  ggplot2::ggplot(cells, ggplot2::aes(x = as.integer(.data$second), y = as.integer(.data$first))) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$estimate), colour = "white", linewidth = 0.8) +
    ggplot2::geom_text(ggplot2::aes(label = .data$text), size = min(3.2, 21 / (columns * sizes[[2]]))) +
    ggplot2::scale_fill_gradient(low = "grey97", high = "grey55", limits = c(0, 1), guide = "none") +
    ggplot2::scale_x_continuous(breaks = seq_len(sizes[2]), labels = labels[[2]], expand = c(0, 0)) +
    ggplot2::scale_y_reverse(breaks = seq_len(sizes[1]), labels = labels[[1]], expand = c(0, 0)) +
    ggplot2::facet_wrap("panel", ncol = columns, scales = "free_x")
}
