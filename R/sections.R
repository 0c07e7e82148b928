# The tables of a summary below its overview, and how they are printed.

# A named list of sections, asked of the first part of each kind. One with the name of a standard
# section takes its place, and NULL removes it.
part_sections <- function(part, fit, level) UseMethod("part_sections")

#' @export
part_sections.default <- function(part, fit, level) {
  list()
}

fit_sections <- function(fit, level) {
  parts <- c(unname(fit$model$blocks), list(fit$model$structure))
  parts <- parts[!duplicated(vapply(parts, function(part) class(part)[1], ""))]
  sections <- c(do.call(c, lapply(parts, part_sections, fit, level)), standard_sections())
  Filter(Negate(is.null), sections[!duplicated(names(sections))])
}

standard_sections <- function() {
  list(
    fixed = estimate_section("Trajectories", c("fixed", "threshold")),
    link = estimate_section("Link", "link"),
    inflation = estimate_section("Extra zeros (log odds)", "inflation"),
    dropout = estimate_section("Dropout after each visit (log odds)", "dropout"),
    hazard = estimate_section("Hazard ratios", "hazard", ratio = "Hazard ratio"),
    baseline = estimate_section("Baseline hazard", "baseline"),
    membership = estimate_section("Membership", "membership", ratio = "Odds ratio"),
    variances = estimate_section("Variance components", c("random", "process", "residual", "dispersion"))
  )
}

# The rows of tidy() that are of these `parts`, in a table for each outcome. With a heading as `ratio`,
# they are exponentiated and intercepts are left out. A `heading` is that of the column of classes.
estimate_section <- function(title, parts, ratio = NULL, heading = NULL) {
  section <- list(title = title, parts = parts, ratio = ratio, heading = heading)
  structure(section, class = "trajmix_estimate_section")
}

# A table with a column for each class. `values` has `class`, `estimate`, `conf.low`, `conf.high` and any
# `boundary`; `labels` is a named list of vectors that tell the row of each. Numbers have so many decimal
# `places`, or else significant digits. The table marks the boundary estimates of its `parts` of tidy(), so
# the notes do not list them. One that `is_brief` is printed with the fit too, without intervals.
grid_section <- function(title, labels, values, parts = NULL, places = NULL, is_brief = FALSE) {
  if (nrow(values) > 0) {
    section <- list(title = title, labels = labels, values = values, marks = parts, places = places)
    structure(c(section, is_brief = is_brief), class = "trajmix_grid_section")
  }
}

print_section <- function(section, summary, digits) UseMethod("print_section")

#' @export
print_section.trajmix_estimate_section <- function(section, summary, digits) {
  estimates <- summary$estimates
  outcomes <- if (is.null(estimates$outcome)) rep(NA, nrow(estimates)) else estimates$outcome
  is_ratio <- !is.null(section$ratio)
  noun <- tolower(summary$noun)
  chosen <- estimates$part %in% section$parts & !(is_ratio & startsWith(estimates$term, "(Intercept)"))
  chosen <- chosen & !is.na(estimates$estimate)
  for (outcome in unique(outcomes[chosen])) {
    table <- estimates[chosen & outcomes %in% outcome, ]
    reference <- summary$reference[max(1, match(outcome, unique(summary$classes$outcome)), na.rm = TRUE)]
    title <- paste0(section$title, if (!outcome %in% c(NA, "transition", "dropout")) paste0(": ", outcome))
    if (identical(section$parts, "membership")) title <- paste0(title, ", against ", noun, " ", reference)
    if (is_ratio) table <- as_ratios(table)
    table <- table[order(is.na(table$class), table$class), ]
    headings <- c(c(section$heading, summary$noun)[1], c(section$ratio, "Estimate")[1])
    print_estimates(title, table, summary$level, digits, headings)
  }
}

#' @export
print_section.trajmix_grid_section <- function(section, summary, digits) {
  print_grid(section, summary$noun, digits, summary$level)
}

# Without a `level` there are no intervals. Classes that do not fit the width go in a further table.
print_grid <- function(section, noun, digits, level = NULL) {
  values <- section$values
  labels <- lapply(section$labels, as.character)
  key <- do.call(paste, c(unname(labels), sep = "\r"))
  first <- which(!duplicated(key))
  cells <- grid_cells(section, digits, !is.null(level))
  classes <- sort(unique(values$class), na.last = TRUE)
  columns <- lapply(classes, function(class) {
    own <- which(values$class %in% class)
    found <- match(key[first], key[own])
    ifelse(is.na(found), "", cells[own][found])
  })
  headings <- if (is.factor(classes)) as.character(classes) else paste(noun, classes)
  names(columns) <- ifelse(is.na(classes), "All", headings)
  stubs <- without_repeats(lapply(labels, `[`, first))
  widths <- function(columns) 2 + mapply(function(...) max(nchar(c(...), "width")), names(columns), columns)
  abreast <- max(1, (getOption("width") - sum(widths(stubs))) %/% max(widths(columns)))
  title <- paste0(section$title, if (!is.null(level)) paste0(" (", interval_title(level), ")"))
  for (chosen in split(seq_along(columns), (seq_along(columns) - 1) %/% abreast)) {
    print_table(if (chosen[1] == 1) title, c(stubs, columns[chosen]), left = length(stubs) + length(chosen))
  }
  if (any(values$boundary)) writeLines("  * At a boundary.")
  if (anyNA(values$estimate)) writeLines("  - Describes nobody.")
}

grid_cells <- function(section, digits, has_intervals) {
  values <- section$values
  places <- max(1, section$places + digits - 3)
  number <- function(x) if (is.null(section$places)) significant(x, digits) else decimals(x, places)
  cells <- number(values$estimate)
  if (has_intervals) {
    limits <- paste0(" (", number(values$conf.low), ", ", number(values$conf.high), ")")
    cells <- paste0(cells, ifelse(is.na(values$conf.low), "", limits))
  }
  cells[is.na(values$estimate)] <- "-"
  at_edge <- which(values$boundary %in% TRUE)
  replace(cells, at_edge, paste0(signif(values$estimate[at_edge], digits), "*"))
}

# A label is blank while it and those to its left stay the same.
without_repeats <- function(labels) {
  is_new <- FALSE
  for (i in seq_along(labels)) {
    is_new <- is_new | differs_from_last(labels[[i]])
    labels[[i]][!is_new] <- ""
  }
  labels
}
