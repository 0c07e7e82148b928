#' @rdname summary.trajmix_fit
#' @export
print.trajmix_fit <- function(x, ...) {
  check_customary_dots(...)
  summary <- summary(without_errors(x))
  print_overview(summary)
  for (section in summary$sections) if (isTRUE(section$is_brief)) print_grid(section, summary$noun, digits = 3)
  print_notes(summary$notes)
  invisible(x)
}

#' @rdname summary.trajmix_fit
#' @export
print.trajmix_summary <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  print_overview(x)
  print_links(x$links, unique(x$classes$outcome), x$level)
  for (section in x$sections) print_section(section, x, check_count(digits, "digits", most = 15))
  print_notes(x$notes)
  invisible(x)
}

as_ratios <- function(table) {
  table[c("estimate", "conf.low", "conf.high")] <- exp(table[c("estimate", "conf.low", "conf.high")])
  table[names(table) != "std.error"]
}

print_links <- function(links, outcomes, level) {
  if (is.null(links)) {
    return(invisible())
  }
  links <- links[order(links$first), ]
  tables <- split(links, in_first_order(links$table))
  cells <- lapply(tables, function(table) {
    paste0(percent(table$estimate), ifelse(is.na(table$conf.low), "", paste0(" (", interval_text(table, percent), ")")))
  })
  classes <- list(First = as.character(tables[[1]]$first), Second = as.character(tables[[1]]$second))
  names(cells) <- c("Joint", "Second given first", "First given second")
  title <- sprintf("Classes of %s (first) and %s (second), %% (%s)", outcomes[1], outcomes[2], interval_title(level))
  print_table(title, c(classes, cells), left = 2)
}

print_overview <- function(summary) {
  statistics <- summary$statistics
  lines <- c(summary$model, Fit = paste0(
    "log-likelihood ", decimals(statistics$logLik, 3), ", ", counted(statistics$df, "parameter"),
    ", AIC ", decimals(statistics$AIC, 1), ", BIC ", decimals(statistics$BIC, 1)
  ), `Proc Traj` = if (!is.null(summary$proc_traj)) {
    criteria <- paste0(decimals(summary$proc_traj, 2), " (N = ", names(summary$proc_traj), ")")
    paste0("BIC ", toString(criteria), "; larger is better")
  })
  cat(summary$title, "\n\n", sep = "")
  print_labelled(lines)
  if (is.null(summary$classes)) {
    return(invisible())
  }
  outcomes <- unique(summary$classes$outcome)
  for (i in seq_along(summary$entropy)) {
    entropy <- paste0(" (entropy ", decimals(summary$entropy[i], 2), ")")
    title <- paste0("Classes", if (!is.null(outcomes)) paste(" of", outcomes[i]), entropy)
    if (summary$by_wave) title <- paste0("Statuses, over all measured waves", entropy)
    classes <- if (is.null(outcomes)) summary$classes else summary$classes[summary$classes$outcome == outcomes[i], ]
    (if (summary$by_wave) print_statuses else print_classes)(title, classes, summary$level)
  }
}

print_labelled <- function(lines) {
  labels <- format(paste0(names(lines), ": "))
  show_pieces(fields_piece(lines), for (i in seq_along(lines)) {
    writeLines(strwrap(lines[[i]], getOption("width"), initial = labels[i], prefix = strrep(" ", nchar(labels[i]))))
  })
}

print_classes <- function(title, classes, level) {
  has_entry <- !is.null(classes$entrant_share)
  columns <- c(
    list(Class = as.character(classes$class)),
    stats::setNames(
      list(percent(classes$share), interval_text(classes, percent)),
      c(if (has_entry) "At the origin, %" else "Share, %", interval_title(level))
    ),
    if (has_entry) list(`Of entrants, %` = percent(classes$entrant_share)),
    assigned_columns(classes, "Assigned"),
    if (!is.null(classes$events)) lapply(as.data.frame(classes$events), decimals, 1)
  )
  print_table(title, columns, left = 1)
}

# Their shares change with time, and have a table of their own.
print_statuses <- function(title, classes, level) {
  columns <- c(list(Status = as.character(classes$class)), assigned_columns(classes, "Waves assigned"))
  print_table(title, columns, left = 1)
}

assigned_columns <- function(classes, heading) {
  probability <- ifelse(classes$assigned > 0, decimals(classes$mean_posterior, 2), "")
  stats::setNames(list(decimals(classes$assigned, 0), probability), c(heading, "Mean probability"))
}

print_estimates <- function(title, table, level, digits, headings = c("Class", "Estimate")) {
  if (nrow(table) == 0) {
    return(invisible())
  }
  number <- function(values) significant(values, digits)
  class <- ifelse(is.na(table$class), "all", as.character(table$class))
  columns <- list(
    if (any(!is.na(table$class))) ifelse(differs_from_last(class), class, ""), table$term,
    number(table$estimate), if (!is.null(table$std.error)) number(table$std.error),
    ifelse(table$boundary, "at boundary", interval_text(table, number)),
    if (any(!is.na(table$p.value))) p_value_text(table$p.value)
  )
  names(columns) <- c(headings[1], "Term", headings[2], "SE", interval_title(level), "p")
  columns <- Filter(Negate(is.null), columns)
  print_table(title, columns, left = match("Term", names(columns)))
}

# The first `left` columns are aligned left.
print_table <- function(title, columns, left, is_first = FALSE) {
  justify <- ifelse(seq_along(columns) <= left, "left", "right")
  cells <- Map(function(name, values, side) format(c(name, values), justify = side), names(columns), columns, justify)
  rows <- trimws(paste0("  ", do.call(paste, c(unname(cells), sep = "  "))), "right")
  show_pieces(table_piece(title, columns, left), writeLines(c(if (!is_first) "", title, rows)))
}

print_notes <- function(notes) {
  if (length(notes) > 0) writeLines(c("", strwrap(notes, getOption("width"), exdent = 2)))
}
