# The table of class_characteristics() as text, and its methods.

characteristics_table <- function(classes, tables, sizes, settings, left_out, cautions) {
  is_whole_count <- settings$method == "modal" && all(is_whole(classes$weights)) && is.null(settings$imputations)
  count <- function(n, class) {
    ifelse(is_whole_count | class == 0 & is_whole(round(n, 6)), decimals(n, 0), decimals(n, 1))
  }
  sizes <- c(sum(classes$weights[!is.na(classes$unit)]), sizes)
  top <- c("Subjects", "n (%)", paste0(count(sizes, seq_along(sizes) - 1), " (", percent(sizes / sizes[1]), ")"), "")
  cells <- do.call(rbind, c(list(top), lapply(tables, variable_cells, length(sizes), count, settings)))
  headings <- classes$names
  is_modal <- settings$method == "modal" && is.null(classes$clusters)
  if (is_modal) headings <- paste("Assigned to", sub("^(Class|Status) ", "\\L\\1 ", headings, perl = TRUE))
  columns <- split(cells, col(cells))
  names(columns) <- make.unique(c("Characteristic", "Measure", "All", headings, "p"))
  estimates <- do.call(rbind, tables)
  estimates <- estimates[setdiff(names(estimates), c("link", if (is.null(settings$imputations)) "df"))]
  estimates$class <- class_column(classes, estimates$class)
  rownames(estimates) <- NULL
  structure(
    as_frame(columns),
    class = c("trajmix_characteristics", "data.frame"), estimates = estimates,
    title = paste0("Characteristics by ", if (is_modal) "assigned ", tolower(classes$noun), describe_wave(classes)),
    notes = c(characteristics_notes(classes, estimates, settings, left_out), sprintf("Warning: %s", cautions))
  )
}

describe_wave <- function(classes) {
  times <- unique(classes$units$time[stats::na.omit(classes$unit)])
  if (length(times) == 1) {
    paste0(" at ", classes$fit$model$time, " = ", format(as_given_times(classes$fit, times)))
  } else if (length(times) > 1) {
    " at the first visit"
  }
}

# A matrix with a row for each level or statistic. The `table` has `width` rows for each, starting with everyone's.
variable_cells <- function(table, width, count, settings) {
  line <- paste(table$measure, table$category)
  table <- table[order(match(line, line), table$class), ]
  is_mean <- table$measure == "mean"
  # Three digits of the variable's spread.
  places <- max(0, 2 - floor(log10(c(table$sd[1][which(table$sd[1] > 0)], 10)[1])))
  number <- function(x) ifelse(is_mean, decimals(x, places), percent(x))
  has_interval <- settings$intervals & table$measure != "missing"
  first <- ifelse(has_interval | is_mean, number(table$estimate), count(table$subjects, table$class))
  second <- ifelse(is_mean, ifelse(is.na(table$sd), "", number(table$sd)), percent(table$estimate))
  second[has_interval] <- interval_text(table, number)[has_interval]
  cells <- ifelse(is.finite(table$estimate), paste0(first, ifelse(nzchar(second), paste0(" (", second, ")"), "")), "")
  interval <- paste0("(", interval_title(settings$level), ")")
  measures <- ifelse(is_mean, paste("Mean", if (settings$intervals) interval else "(SD)"), paste0(
    ifelse(table$measure == "missing", "Missing", table$category), ", ",
    ifelse(has_interval, paste("%", interval), "n (%)")
  ))[table$class == 0]
  once <- function(text) c(text, character(length(measures) - 1))
  cells <- matrix(cells, ncol = width, byrow = TRUE)
  cbind(once(table$variable[1]), measures, cells, once(p_value_text(table$p.value[1])))
}

characteristics_notes <- function(classes, estimates, settings, left_out) {
  untested <- setdiff(estimates$variable[is.na(estimates$p.value)], settings$formed)
  weights <- class_source(classes)$model$weights
  c(
    switch(if (is.null(classes$clusters)) settings$method else "clusters",
      clusters = paste0("The ", given_clusters_note, "."),
      posterior = paste(
        "Each subject counts in each class by its probability. Tests and intervals include the uncertainty of the",
        "fit. Differences in variables outside the model are understated."
      ),
      bch = "BCH weights correct for errors of classification. Tests and intervals include their uncertainty.",
      modal = paste(
        "Naive: each subject is in its most probable class, which is treated as observed. Differences are understated,",
        "and tests and intervals ignore the uncertainty of membership."
      )
    ),
    sprintf("Pooled over %d imputations by Rubin's rules. Counts are means over them.", settings$imputations),
    if (!is.null(weights)) paste0("Counts are weighted by ", weights, "."),
    if (length(settings$formed) > 0) {
      paste0("Not tested, since they formed the clusters: ", toString(settings$formed), ".")
    },
    if (length(untested) > 0) paste0("Too few subjects in some class or level to test: ", toString(untested), "."),
    if (length(left_out) > 0) paste0("Not matched: ", paste(left_out, collapse = "; "), "."),
    if (!is.null(classes$fit) && !is_converged(classes$fit)) "The fit did NOT CONVERGE."
  )
}

#' @export
print.trajmix_characteristics <- function(x, ...) {
  check_customary_dots(...)
  print_table(attr(x, "title"), as.list(x), left = 2, is_first = TRUE)
  print_notes(attr(x, "notes"))
  invisible(x)
}

#' @export
tidy.trajmix_characteristics <- function(x, ...) {
  check_customary_dots(...)
  attr(x, "estimates")
}

# A part of the table is a plain data frame, since the numbers and notes are those of the whole.
#' @export
`[.trajmix_characteristics` <- function(x, ...) {
  as_frame(lapply(x, identity))[...]
}
