# Each outcome's estimated link: the latent value that each of its values stands for.

plot_link <- function(fit, outcome, level) {
  views <- link_views(fit, outcome)
  link <- link_values(fit, outcome = outcome, level = level)
  link$outcome <- factor(link$outcome, names(views))
  is_step <- if (is.null(link$category)) logical(nrow(link)) else !is.na(link$category)
  limits <- ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high)
  band <- paste0(100 * level, "% pointwise ", interval_adjective(fit))
  sentences <- c(
    if (!all(is_step)) paste0("Line: the estimated link, with a ", band, " band."),
    if (!all(is_step)) "Where it is steep, a small step in the outcome is a large one in the process.",
    if (any(is_step)) paste0("Points: the thresholds between categories, with ", 100 * level, "% intervals."),
    "The origin of the process is fixed, so the intervals are about distances from it.", describe_missing_band(link)
  )
  steps <- threshold_steps(views, link[is_step, ])
  ggplot2::ggplot(link, ggplot2::aes(x = .data$value, y = .data$estimate)) +
    layer_of(link[!is_step, ], ggplot2::geom_ribbon, limits, alpha = 0.18, na.rm = TRUE) +
    layer_of(link[!is_step, ], ggplot2::geom_line, ggplot2::aes(), linewidth = 0.8) +
    layer_of(steps, ggplot2::geom_pointrange, limits, size = 0.3, na.rm = TRUE) +
    link_axis(views, steps) +
    plot_finish(fit, if (length(views) == 1) outcome_label(views[[1]]) else "Outcome", "Latent process", sentences)
}

# A threshold is drawn between its two categories. Panels share one x scale, so each outcome's thresholds get
# places of their own, beyond the reach of any number.
threshold_steps <- function(views, steps) {
  if (nrow(steps) > 0) {
    numbers <- unlist(lapply(views, function(view) focused_block(view)$family$breaks))
    first <- 10 * ceiling(max(abs(c(numbers, 1))))
    categories <- lapply(views, function(view) focused_block(view)$family$categories)
    below <- mapply(function(outcome, value) categories[[outcome]][value - 1], as.integer(steps$outcome), steps$value)
    replace(steps, c("label", "value"), list(paste(below, "|", steps$category), first + seq_len(nrow(steps))))
  }
}

link_axis <- function(views, steps) {
  breaks <- function(limits) {
    own <- steps$value[steps$value >= limits[1] & steps$value <= limits[2]]
    if (length(own) > 0) own else pretty(limits, if (length(views) > 2) 3 else 5)
  }
  labels <- function(at) {
    if (any(at %in% steps$value)) steps$label[match(at, steps$value)] else format(at, trim = TRUE)
  }
  margin <- ggplot2::expansion(if (is.null(steps)) 0.05 else 0.15)
  list(
    ggplot2::scale_x_continuous(breaks = breaks, labels = labels, expand = margin),
    if (length(views) > 1) ggplot2::facet_wrap("outcome", scales = "free"), sparse_x_axis()
  )
}
