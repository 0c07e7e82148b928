#' @rdname summary.trajmix_fit
#' @export
print.trajmix_fit <- function(x, ...) {
  summary <- summary(x)
  print_overview(summary)
  print_notes(summary$notes)
  invisible(x)
}

#' @rdname summary.trajmix_fit
#' @export
print.trajmix_summary <- function(x, digits = 3, ...) {
  print_overview(x)
  estimates <- x$estimates
  print_estimates("Trajectories", estimates[estimates$part == "fixed", ], x$level, digits)
  if (x$has_covariates) {
    odds <- estimates[estimates$part == "membership" & estimates$term != "(Intercept)", ]
    odds[c("estimate", "conf.low", "conf.high")] <- exp(odds[c("estimate", "conf.low", "conf.high")])
    odds$std.error <- NULL
    print_estimates(paste("Membership, against class", x$reference), odds, x$level, digits, "Odds ratio")
  }
  variances <- estimates[!estimates$part %in% c("fixed", "membership", "share"), ]
  print_estimates("Variance components", variances[order(is.na(variances$class), variances$class), ], x$level, digits)
  print_notes(x$notes)
  invisible(x)
}

print_overview <- function(summary) {
  fixed <- function(value, digits) formatC(value, format = "f", digits = digits)
  statistics <- summary$statistics
  lines <- c(summary$model, Fit = paste0(
    "log-likelihood ", fixed(statistics$logLik, 3), ", ", counted(statistics$df, "parameter"),
    ", AIC ", fixed(statistics$AIC, 1), ", BIC ", fixed(statistics$BIC, 1)
  ))
  cat(summary$title, "\n\n", sep = "")
  labels <- format(paste0(names(lines), ": "))
  for (i in seq_along(lines)) {
    writeLines(strwrap(lines[[i]], getOption("width"), initial = labels[i], prefix = strrep(" ", nchar(labels[i]))))
  }
  classes <- summary$classes
  if (is.null(classes)) {
    return(invisible())
  }
  print_table(paste0("Classes (entropy ", fixed(statistics$entropy, 2), ")"), stats::setNames(list(
    as.character(classes$class), fixed(100 * classes$share, 1),
    interval_text(classes, function(x) fixed(100 * x, 1)), fixed(classes$assigned, 0),
    ifelse(classes$assigned > 0, fixed(classes$mean_posterior, 2), "")
  ), c("Class", "Share, %", interval_title(summary$level), "Assigned", "Mean probability")), left = 1)
}

interval_title <- function(level) {
  paste0(100 * level, "% CI")
}

interval_text <- function(table, format) {
  ifelse(is.na(table$conf.low), "", paste(format(table$conf.low), "to", format(table$conf.high)))
}

# Whole digits are never rounded away, and very large or small numbers get an exponent.
significant <- function(values, digits) {
  size <- floor(log10(abs(signif(values, digits))))
  decimals <- pmax(0, digits - 1 - ifelse(is.finite(size), size, digits))
  text <- ifelse(
    is.finite(size) & (size < -4 | size > 8),
    sprintf("%.*e", digits - 1L, values), sprintf("%.*f", as.integer(decimals), values)
  )
  ifelse(is.na(values), "", text)
}

print_estimates <- function(title, table, level, digits, heading = "Estimate") {
  if (nrow(table) == 0) {
    return(invisible())
  }
  number <- function(values) significant(values, check_count(digits, "digits", most = 15))
  class <- ifelse(is.na(table$class), "all", as.character(table$class))
  columns <- list(
    if (any(!is.na(table$class))) ifelse(differs_from_last(class), class, ""), table$term,
    number(table$estimate), if (!is.null(table$std.error)) number(table$std.error),
    ifelse(table$boundary, "at boundary", interval_text(table, number)),
    if (any(!is.na(table$p.value))) p_value_text(table$p.value)
  )
  names(columns) <- c("Class", "Term", heading, "SE", interval_title(level), "p")
  columns <- Filter(Negate(is.null), columns)
  print_table(title, columns, left = match("Term", names(columns)))
}

p_value_text <- function(p) {
  ifelse(is.na(p), "", ifelse(p < 0.001, "<0.001", sprintf("%.3f", p)))
}

# The first `left` columns are aligned left.
print_table <- function(title, columns, left) {
  justify <- ifelse(seq_along(columns) <= left, "left", "right")
  cells <- Map(function(name, values, side) format(c(name, values), justify = side), names(columns), columns, justify)
  writeLines(c("", title, trimws(paste0("  ", do.call(paste, c(unname(cells), sep = "  "))), "right")))
}

print_notes <- function(notes) {
  if (length(notes) > 0) writeLines(c("", strwrap(notes, getOption("width"), exdent = 2)))
}
