#' The evidence for a difference between classes
#'
#' Estimates a contrast between classes, shows how much data each class has behind it, bootstraps it, and
#' refits it under changes to the data and the model. It reports this evidence and gives no verdict, because no
#' cut-off suits every question.
#'
#' @inheritSection test_classes Replicates
#' @inheritParams contrast_classes
#' @inheritParams contrast_sensitivity
#' @param ... Further arguments of [contrast_classes()] that define the contrast: `pairs`, `outcome`,
#'   `by_category` and `from`.
#' @param breaks Vector of times: the ends of the windows of [class_support()], on the contrast's scale of time.
#' @param replicates Whole number of bootstrap samples, or 0 for none.
#' @param analyses Character vector: which analyses of [contrast_sensitivity()] to run, or `NULL` for none.
#' @return A list of class `trajmix_credibility`. It has the results of each step, with their own methods: the
#'   `contrast`, the `support`, the `bootstrap`, the `bootstrap_contrast` and the `sensitivity`.
#'
#'   `plot()` draws the contrast and its band above the support of each class that it compares, with
#'   extrapolation shaded. `tidy()` has a row for each of the contrast's, with the bootstrap's limits, the weighted
#'   subjects of each class in that time's window (`NA` outside all windows), and the range of the refits.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' evidence <- assess_credibility(fit, replicates = 30, analyses = c("truncation", "shape"))
#' evidence
#' plot(evidence)
#' @export
assess_credibility <- function(fit, times = NULL, newdata = NULL, type = "mean", ..., breaks = NULL, level = 0.95,
                               replicates = 200,
                               analyses = c("truncation", "subsample", "thinning", "shape", "influence"),
                               truncate = NULL, subsamples = 10, shape_fits = NULL, top = 5, control = fit$control) {
  check_has_data(fit)
  contrast <- contrast_classes(fit, times, newdata, type, ..., level = level)
  is_event <- is_event_contrast(type)
  support <- class_support(fit, if (!is_event) breaks,
    outcome = contrast$estimand$outcome, event_breaks = if (is_event) breaks
  )
  evidence <- list(contrast = contrast, support = support)
  replicates <- check_count(replicates, "replicates", least = 0)
  # Before the bootstrap, so that a mistake in these arguments does not cost its wait.
  if (length(analyses) > 0) {
    evidence$sensitivity <- contrast_sensitivity(fit,
      times = times, newdata = newdata, type = type, ..., analyses = analyses, truncate = truncate,
      subsamples = subsamples, shape_fits = shape_fits, top = top, control = control
    )
  }
  if (replicates > 0) {
    evidence$bootstrap <- bootstrap_fit(fit, replicates, control = control)
    evidence$bootstrap_contrast <- contrast_classes(evidence$bootstrap, times, newdata, type, ..., level = level)
  }
  structure(evidence, class = "trajmix_credibility")
}

#' @export
tidy.trajmix_credibility <- function(x, ...) {
  check_no_dots(...)
  table <- x$contrast$estimates
  windows <- if (is_event_contrast(x$contrast$estimand$type)) x$support$events else x$support$measurements
  ends <- plain_times(x$contrast$view, c(unique(windows$from), max(windows$to)))
  window <- window_numbers(plain_times(x$contrast$view, table$time), ends)
  subjects <- rbind(NA, matrix(windows$subjects, length(ends) - 1))
  table$subjects <- subjects[cbind(window + 1, as.integer(table$class))]
  table$subjects_versus <- subjects[cbind(window + 1, as.integer(table$versus))]
  if (!is.null(x$bootstrap)) {
    table[c("boot.low", "boot.high")] <- x$bootstrap_contrast$estimates[c("conf.low", "conf.high")]
  }
  if (!is.null(x$sensitivity)) {
    refits <- asplit(matrix(x$sensitivity$estimates$estimate, nrow(table)), 2)
    over_refits <- function(extreme) c(do.call(extreme, c(refits, na.rm = TRUE)))
    table[c("refit.low", "refit.high")] <- lapply(c(pmin, pmax), over_refits)
  }
  table
}

#' @export
print.trajmix_credibility <- function(x, ...) {
  check_customary_dots(...)
  contrast <- x$contrast
  table <- tidy(x)
  writeLines(strwrap(contrast$wording$title, getOption("width")))
  curves <- estimand_curves(contrast$estimand)
  for (i in seq_along(curves)) {
    rows <- table[evenly_spaced(curves[[i]], most_printed_times), ]
    print_evidence(contrast, curve_titles(contrast, contrast$tests)[i], rows)
    print_notes(describe_test(contrast, i))
  }
  print_notes(c(
    "Subjects: the weighted numbers of the two classes in the window around that time.", contrast$wording$sentences,
    contrast_notes(contrast)
  ))
  for (step in x[intersect(c("bootstrap", "sensitivity"), names(x))]) {
    writeLines("")
    print(step)
  }
  invisible(x)
}

print_evidence <- function(contrast, title, rows) {
  span <- function(name) {
    limits <- list(conf.low = rows[[paste0(name, ".low")]], conf.high = rows[[paste0(name, ".high")]])
    if (!is.null(limits$conf.low)) interval_text(limits, function(values) significant(values, 3))
  }
  subjects <- paste(weight_text(rows$subjects), "and", weight_text(rows$subjects_versus))
  columns <- c(leading_columns(contrast, rows), list(
    span("conf"), span("boot"), span("refit"), replace(subjects, is.na(rows$subjects), "no window"),
    ifelse(rows$supported %in% FALSE, "*", "")
  ))
  names(columns) <- c(
    time_title(contrast$view), "Estimate", interval_title(contrast$level), "Bootstrap", "Refits", "Subjects", ""
  )
  print_table(title, Filter(Negate(is.null), columns), left = 1)
}

#' @export
plot.trajmix_credibility <- function(x, ...) {
  check_no_dots(...)
  contrast <- x$contrast
  is_ratio <- contrast$estimand$link == "log"
  above <- contrast_panels(contrast)
  if (is_ratio) above <- lapply(above, on_ratio_axis)
  classes <- sort(unique(c(contrast$estimand$pairs)))
  below <- support_panels(x$support, is_event_contrast(contrast$estimand$type))[classes]
  # Each layer takes its tables from all the panels, which fixes their order.
  panels <- c(above, below)
  ggplot2::ggplot(stack_panels(panels, "contrast"), ggplot2::aes(x = .data$time)) +
    shading_layer(panels) +
    contrast_layers(panels) +
    support_layers(panels) +
    ggplot2::facet_wrap("panel", ncol = 1, scales = "free_y") +
    (if (is_ratio) ggplot2::scale_y_continuous(breaks = ratio_axis_breaks, labels = ratio_axis_labels)) +
    finish_panels(panels) +
    ggplot2::labs(y = NULL, subtitle = wrapped(paste0(contrast$wording$title, ", and the subjects behind it"), 80))
}

# Facets share one scale, so ratios get a stretch of it that no count reaches: their logs, far below zero.
ratio_axis_origin <- -1000

on_ratio_axis <- function(panel) {
  values <- c("estimate", "conf.low", "conf.high", "band.low", "band.high")
  panel$contrast[values] <- log10(panel$contrast[values]) + ratio_axis_origin
  panel$null$y <- ratio_axis_origin
  panel
}

ratio_axis_breaks <- function(limits) {
  if (limits[2] >= 0) {
    return(pretty(c(0, limits[2])))
  }
  log10(grDevices::axisTicks(limits - ratio_axis_origin, log = TRUE, nint = 4)) + ratio_axis_origin
}

ratio_axis_labels <- function(breaks) {
  trimws(formatC(ifelse(breaks < 0, 10^(breaks - ratio_axis_origin), breaks), format = "g", digits = 6))
}
