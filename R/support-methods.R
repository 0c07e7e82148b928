#' @rdname class_support
#' @param x The result of `class_support()`.
#' @param table String: the name of one of its data frames.
#' @export
tidy.trajmix_support <- function(x, table = c("measurements", "ranges", "intensity", "events", "event_ranges"), ...) {
  check_no_dots(...)
  table <- check_choice(table)
  if (is.null(x[[table]])) abort("argument", "`table = \"", table, "\"` is for a fit from `fit_joint()`.")
  x[[table]]
}

#' @export
print.trajmix_support <- function(x, ...) {
  check_customary_dots(...)
  view <- x$view
  writeLines(strwrap(paste0("Support for each class, ", describe_weighting(view)), getOption("width")))
  print_windows(paste("Measurements of", focused_block(view)$name), view, x$measurements)
  print_ranges("Range of measurements", x$ranges)
  if (!is.null(x$events)) {
    print_windows("Follow-up for the event", event_view(view), x$events)
    print_ranges("Range of follow-up for the event", x$event_ranges)
  }
  print_intensity(view, x$intensity)
  outside <- x$outside[x$outside > 0]
  causes <- if (!is.null(x$events$events2)) cause_blocks(view)[[1]]$coding$names
  print_notes(c(
    "Effective: Kish's effective number of subjects. It means little where Subjects, their total weight, is small.",
    if (!all(startsWith(as.character(causes), "cause "))) paste0("The causes are, in order: ", toString(causes), "."),
    paste0("Outside the supported range, ", describe_lack("the class", x$min_subjects), "."),
    if (length(outside) > 0) paste0("In no window: ", toString(counted(outside, names(outside))), "."),
    describe_unconverged(view)
  ))
  invisible(x)
}

print_windows <- function(title, view, table) {
  counts <- lapply(table[-(1:3)], weight_text)
  names(counts) <- sub("^Events(.)", "Cause \\1", capitalised(chartr("_", " ", names(counts))))
  keys <- stats::setNames(list(once(table$class), span_text(table$from, table$to)), c("Class", time_title(view)))
  print_table(title, c(keys, counts), left = 2)
}

print_ranges <- function(title, table) {
  print_table(title, left = 1, list(
    Class = as.character(table$class), Subjects = weight_text(table$subjects),
    Seen = span_text(table$first, table$last), `Median end` = time_text(table$median_last),
    Supported = span_text(table$supported_from, table$supported_to)
  ))
}

print_intensity <- function(view, table) {
  print_table(paste("Intensity of measurement, per", time_unit_name(view)), left = 3, list(
    Class = once(table$class), By = once(replace(table$by, table$by == "class", "")), Group = table$group,
    Measurements = weight_text(table$measurements), Rate = significant(table$rate, 3),
    `Last (%)` = ifelse(is.na(table$last), "", percent(table$last))
  ))
}

#' @rdname class_support
#' @export
plot.trajmix_support <- function(x, ...) {
  check_no_dots(...)
  panels <- c(support_panels(x), if (!is.null(x$events)) support_panels(x, is_event = TRUE))
  scales <- if (is.null(x$events)) "free_y" else "free"
  ggplot2::ggplot(stack_panels(panels, "windows"), ggplot2::aes(x = .data$time)) +
    shading_layer(panels) +
    support_layers(panels) +
    ggplot2::facet_wrap("panel", nrow = x$view$model$ng, dir = "v", scales = scales) +
    finish_panels(panels) +
    ggplot2::labs(y = "Subjects (weighted)")
}

# A panel for each class, of its measurements or its follow-up for the event. Each has `windows` (`class`, `time`,
# `until`, `subjects`, `effective`, the `label` and its `height`) and the spans that are `shaded`.
support_panels <- function(support, is_event = FALSE) {
  view <- if (is_event) event_view(support$view) else support$view
  table <- if (is_event) support$events else support$measurements
  ranges <- if (is_event) support$event_ranges else support$ranges
  ranges <- cbind(plain_times(view, ranges$supported_from), plain_times(view, ranges$supported_to))
  label <- paste0(weight_text(table$subjects), "\n(", weight_text(table$effective), ")")
  windows <- data.frame(
    class = class_factor(view, table$class), time = plain_times(view, table$from), until = plain_times(view, table$to),
    table[c("subjects", "effective")], label = paste0(label, if (is_event) paste0("\n", weight_text(table$events)))
  )
  sentences <- c(
    paste0("Bars and top numbers: subjects in each window, ", describe_weighting(view), "."),
    "In brackets: Kish's effective number.", if (is_event) "The third number counts events.",
    paste0("Shaded: ", describe_lack("the class", support$min_subjects), ".")
  )
  lapply(seq_len(view$model$ng), function(k) {
    own <- windows[as.integer(windows$class) == k, ]
    own$height <- max(own$subjects, 1)
    title <- paste0(class_titles(view)[k], if (is_event) ", at risk" else ", measured")
    new_panel(view, title, sentences, windows = own, shaded = unsupported_spans(ranges, k, range(own$time, own$until)))
  })
}

support_layers <- function(panels) {
  windows <- stack_panels(panels, "windows")
  bars <- ggplot2::aes(xmin = .data$time, xmax = .data$until, ymin = 0, ymax = .data$subjects, fill = .data$class)
  text <- ggplot2::aes(x = .data$time + (.data$until - .data$time) / 2, y = 0.97 * .data$height, label = .data$label)
  list(
    ggplot2::geom_rect(bars, windows, alpha = 0.35, colour = "white", linewidth = 0.3),
    ggplot2::geom_text(text, windows, vjust = 1, size = 2.5, lineheight = 0.95)
  )
}

shading_layer <- function(panels) {
  spans <- ggplot2::aes(xmin = .data$time, xmax = .data$until)
  shaded <- stack_panels(panels, "shaded")
  layer_of(shaded, ggplot2::geom_rect, spans, ymin = -Inf, ymax = Inf, fill = "grey50", alpha = 0.2)
}
