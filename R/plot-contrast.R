# Contrasts with their intervals and bands, over shading where they are an extrapolation.

#' @rdname contrast_classes
#' @export
plot.trajmix_contrast <- function(x, ...) {
  check_no_dots(...)
  panels <- contrast_panels(x)
  series <- series_count(x$estimand)
  columns <- if (series > 1 && length(panels) > series) series else min(length(panels), 3)
  labeller <- ggplot2::as_labeller(function(title) wrapped(title, 72 / columns))
  ggplot2::ggplot(stack_panels(panels, "contrast"), ggplot2::aes(x = .data$time)) +
    shading_layer(panels) +
    contrast_layers(panels) +
    ggplot2::facet_wrap("panel", ncol = columns, labeller = labeller, scales = if (series > 1) "free_y" else "fixed") +
    (if (x$estimand$link == "log") ggplot2::scale_y_log10(labels = function(y) trimws(formatC(y, format = "g")))) +
    sparse_x_axis() +
    finish_panels(panels) +
    ggplot2::labs(y = wrapped(x$wording$title, 45)) +
    if (nrow(panels[[1]]$contrast) == 1) one_time_axis(x)
}

one_time_axis <- function(contrast) {
  title <- paste("At", time_title(contrast$view), "=", time_text(contrast$estimand$times))
  no_grid <- ggplot2::theme(panel.grid.major.x = ggplot2::element_blank())
  list(ggplot2::guides(x = ggplot2::guide_none()), ggplot2::labs(x = title), no_grid)
}

# A panel for each curve. Each has its `contrast` (`time`, `estimate` and the four limits), the `null` value
# of no difference, and the spans that are `shaded`.
contrast_panels <- function(contrast) {
  view <- contrast$view
  estimand <- contrast$estimand
  tables <- lapply(estimand_curves(estimand), function(rows) drawn_contrast(contrast, contrast$estimates[rows, ]))
  pairs <- Map(c, as.integer(contrast$tests$class), as.integer(contrast$tests$versus))
  shaded <- Map(contrast_shading, tables, pairs, MoreArgs = list(support = contrast$support))
  sentences <- c(
    describe_contrast_layers(contrast),
    if (any(unlist(lapply(tables, `[[`, "is_cut")))) "Very wide limits are cut off.",
    if (any(vapply(shaded, NROW, 0) > 0)) paste0("Shaded: ", describe_lack("one class"), "."),
    describe_early_start(contrast), describe_missing_interval(contrast), contrast$wording$sentences
  )
  null <- data.frame(y = links[[estimand$link]]$from(0))
  unname(Map(function(title, table, shaded) {
    new_panel(view, title, sentences, contrast = table, null = null, shaded = shaded)
  }, curve_titles(contrast, contrast$tests), tables, shaded))
}

# A single time without support gets a span around it.
contrast_shading <- function(table, pair, support) {
  if (nrow(table) > 1) {
    unsupported_spans(support, pair, range(table$time))
  } else if (isFALSE(all(is_supported(support, pair, rep(table$time, 2))))) {
    data.frame(time = table$time - 1, until = table$time + 1)
  }
}

# A summary is drawn level across its range.
drawn_contrast <- function(contrast, rows) {
  times <- if (contrast$estimand$type %in% c("average", "change")) c(rows$from, rows$time) else rows$time
  values <- rows[c("estimate", "conf.low", "conf.high", "band.low", "band.high")]
  table <- data.frame(time = plain_times(contrast$view, times), values, is_cut = FALSE, row.names = NULL)
  if (contrast$estimand$link == "log") drawn_ratios(table) else table
}

# Limits that lie many powers of ten away would flatten the rest.
drawn_ratios <- function(table) {
  reach <- range(1, table$estimate, na.rm = TRUE) * c(0.01, 100)
  table$is_cut <- (table$band.low < reach[1] | table$band.high > reach[2]) %in% TRUE
  within_reach(table, reach[2], reach[1])
}

describe_contrast_layers <- function(contrast) {
  level <- paste0(100 * contrast$level, "%")
  kind <- if (contrast$is_posterior) "credible" else "confidence"
  if (length(contrast$estimand$times) == 1) {
    return(paste("The estimate with its", level, kind, "interval."))
  }
  paste("Dark band:", level, "pointwise", kind, "intervals. Light band:", level, "simultaneous band.")
}

contrast_layers <- function(panels) {
  table <- stack_panels(panels, "contrast")
  # Ribbons are drawn in stretches, so that they never bridge times where they are unknown.
  table$stretch <- cumsum(is.na(table$conf.low) | differs_from_last(as.integer(table$panel)))
  known <- table[!is.na(table$conf.low), ]
  estimated <- table[!is.na(table$estimate), ]
  ribbon <- function(low, high, alpha) {
    limits <- ggplot2::aes(ymin = .data[[low]], ymax = .data[[high]], group = .data$stretch)
    layer_of(known, ggplot2::geom_ribbon, limits, fill = "#44607A", alpha = alpha)
  }
  null <- ggplot2::aes(yintercept = .data$y)
  c(
    ggplot2::geom_blank(), ggplot2::geom_hline(null, stack_panels(panels, "null"), linetype = "22", colour = "grey40"),
    if (anyDuplicated(table$panel)) {
      estimate <- ggplot2::aes(y = .data$estimate)
      line <- if (nrow(estimated) > 0) ggplot2::geom_line(estimate, table, linewidth = 0.8, na.rm = TRUE)
      list(ribbon("band.low", "band.high", 0.2), ribbon("conf.low", "conf.high", 0.3), line)
    } else {
      interval <- ggplot2::aes(y = .data$estimate, ymin = .data$conf.low, ymax = .data$conf.high)
      list(layer_of(estimated, ggplot2::geom_pointrange, interval, na.rm = TRUE))
    }
  )
}
