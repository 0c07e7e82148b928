analysis_titles <- c(
  truncation = "Truncated follow-up", subsample = "Half of the subjects", thinning = "Half of the visits",
  shape = "Another shape", influence = "Most influential subjects"
)

random_analyses <- c("subsample", "thinning")

#' @rdname contrast_sensitivity
#' @param x The result of `contrast_sensitivity()`.
#' @param table String: which of its data frames.
#' @export
tidy.trajmix_sensitivity <- function(x, table = c("estimates", "refits", "influence"), ...) {
  check_no_dots(...)
  x[[check_choice(table)]]
}

#' @export
print.trajmix_sensitivity <- function(x, ...) {
  check_customary_dots(...)
  writeLines(strwrap(paste("Sensitivity of:", x$wording$title), getOption("width")))
  refits <- x$refits
  is_random <- refits$analysis %in% random_analyses
  key <- ifelse(is_random, refits$analysis, seq_along(is_random))
  lines <- split(refits, in_first_order(key))
  column <- function(text_of) vapply(lines, text_of, "", USE.NAMES = FALSE)
  spread <- function(values, digits) {
    if (all(is.na(values))) "" else paste(unique(decimals(range(values, na.rm = TRUE), digits)), collapse = " to ")
  }
  print_table("Refits", left = 2, list(
    Analysis = once(column(function(line) analysis_titles[[line$analysis[1]]])),
    Variant = column(function(line) {
      if (line$analysis[1] %in% random_analyses) counted(nrow(line), "sample") else line$variant
    }),
    `Largest shift, SE` = column(function(line) spread(line$largest_shift, 2)),
    `Class overlap` = column(function(line) spread(line$overlap, 2)),
    Failed = column(function(line) as.character(sum(!is.na(line$failed))))
  ))
  print_notes(c(
    "A shift is the change in the contrast, in standard errors of the main fit.",
    if ("subsample" %in% refits$analysis) "Half samples shift by about 1 by chance.",
    if ("truncation" %in% refits$analysis && x$has_unclocked_event) {
      "The fit has no `clock`, so truncation cuts the measurements and keeps all events."
    },
    if (any(refits$overlap < 0.5, na.rm = TRUE)) {
      "Where the overlap is below 0.5, the refit found other classes, and its contrast is between those."
    },
    if (anyNA(x$estimates$estimate[rep(is.na(refits$failed), each = nrow(x$estimand$rows))])) {
      "Some refits do not determine the contrast at every time. Their shifts are over the rest."
    },
    sprintf("Failed: %s", unique(stats::na.omit(refits$failed)))
  ))
  invisible(x)
}

#' @rdname contrast_sensitivity
#' @export
plot.trajmix_sensitivity <- function(x, ...) {
  check_no_dots(...)
  link <- links[[x$estimand$link]]
  table <- x$estimates
  table$curve <- curve_titles(x, table)
  table$analysis <- factor(table$analysis, names(analysis_titles), wrapped(analysis_titles, 16))
  half <- stats::qnorm(0.975) * x$main$std.error
  limit <- function(side) rep_len(link$from(x$main$estimate + side * half), nrow(table))
  table[c("low", "high")] <- lapply(c(-1, 1), limit)
  main <- table[!duplicated(table[c("analysis", "curve", "time")]), ]
  limits <- ggplot2::aes(y = .data$main, ymin = .data$low, ymax = .data$high)
  refit <- ggplot2::aes(y = .data$estimate, group = .data$variant)
  # A ribbon without any limits cannot be drawn.
  banded <- main[main$curve %in% main$curve[!is.na(main$low)], ]
  layers <- if (length(x$estimand$times) > 1) {
    list(
      ggplot2::geom_ribbon(limits, banded, fill = "#44607A", alpha = 0.25, na.rm = TRUE),
      ggplot2::geom_line(refit, colour = class_hues[2], linewidth = 0.35, na.rm = TRUE),
      ggplot2::geom_line(ggplot2::aes(y = .data$main), main, linewidth = 0.7, na.rm = TRUE)
    )
  } else {
    list(
      ggplot2::geom_pointrange(limits, main, na.rm = TRUE),
      ggplot2::geom_point(refit, colour = class_hues[2], shape = 95, size = 7, na.rm = TRUE)
    )
  }
  labeller <- ggplot2::labeller(curve = function(text) wrapped(text, 22))
  ggplot2::ggplot(table, ggplot2::aes(x = .data$time)) +
    ggplot2::geom_hline(yintercept = link$from(0), linetype = "22", colour = "grey40") +
    layers +
    ggplot2::facet_grid(curve ~ analysis, scales = "free_y", labeller = labeller) +
    (if (x$estimand$link == "log") ggplot2::scale_y_log10()) +
    (if (is_date(table$time)) ggplot2::guides(x = ggplot2::guide_axis(angle = 90)) else sparse_x_axis()) +
    plot_finish(x$view, time_title(x$view), wrapped(x$wording$title, 45), c(
      "Black: the main fit, with 95% pointwise intervals. Orange: each refit.", x$wording$sentences
    ))
}
