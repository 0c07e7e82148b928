# What a contrast is, in words: its `title` with its units, and `sentences` on its profile and random effects.
contrast_wording <- function(view, estimand, profile) {
  if (is_event_contrast(estimand$type)) {
    return(list(title = event_contrast_title(view, estimand), sentences = profile))
  }
  phrase <- if (is.null(estimand$series)) mean_phrase(view) else paste("probability of", outcome_label(view))
  title <- switch(estimand$type,
    mean = paste("Difference in", phrase),
    slope = paste0("Difference in slope of ", phrase, ", per ", time_unit_name(view)),
    average = paste("Average difference in", phrase),
    change = paste("Difference in change of", phrase)
  )
  list(title = outcome_title(view, title), sentences = c(profile, describe_mean_basis(focused_block(view))))
}

event_contrast_title <- function(fit, estimand) {
  unit <- time_unit_name(event_view(fit))
  since <- if (isTRUE(estimand$from > 0)) paste(" from", time_text(estimand$from))
  switch(estimand$type,
    hazard_ratio = "Hazard ratio",
    hazard_difference = paste("Hazard difference, in events per subject and", unit),
    risk_difference = paste0("Difference in cumulative risk", since, ", as a probability"),
    risk_ratio = paste0("Ratio of cumulative risks", since),
    rmst = paste0("Difference in restricted mean survival", since, ", in ", sub("^(\\w+)", "\\1s", unit))
  )
}

describe_mean_basis <- function(block) {
  if (length(block$random$kept) == 0) {
    return("The model has no random effects.")
  }
  linear <- if (is.null(block$averages)) ", which in this linear model is the same as taking them at zero"
  paste0("Means are averaged over the random effects", linear, ".")
}

# As in "Class 2 minus Class 1, cause 1", for each row of a `table`.
curve_titles <- function(contrast, table) {
  names <- class_names(contrast$view)
  word <- if (contrast$estimand$link == "log") "over" else "minus"
  pairs <- paste(names[as.integer(table$class)], word, names[as.integer(table$versus)])
  series <- names(contrast$estimand$series)
  if (is.null(series)) pairs else paste0(pairs, ", ", if (series == "category") "category ", table[[series]])
}

#' @rdname contrast_classes
#' @param x The result of `contrast_classes()`.
#' @param table String: the name of one of its data frames.
#' @export
tidy.trajmix_contrast <- function(x, table = c("estimates", "tests", "crossings"), ...) {
  check_no_dots(...)
  x[[check_choice(table)]]
}

most_printed_times <- 11

#' @export
print.trajmix_contrast <- function(x, ...) {
  check_customary_dots(...)
  writeLines(strwrap(x$wording$title, getOption("width")))
  titles <- curve_titles(x, x$tests)
  curves <- estimand_curves(x$estimand)
  for (i in seq_along(curves)) {
    print_contrast_rows(x, titles[i], x$estimates[evenly_spaced(curves[[i]], most_printed_times), ])
    crossings <- x$crossings$time[curve_titles(x, x$crossings)[seq_len(nrow(x$crossings))] == titles[i]]
    lines <- c(describe_test(x, i), if (length(crossings) > 0) describe_crossings(x, crossings))
    writeLines(strwrap(lines, getOption("width"), indent = 2, exdent = 4))
  }
  print_notes(c(x$wording$sentences, contrast_notes(x)))
  invisible(x)
}

print_contrast_rows <- function(contrast, title, rows) {
  number <- function(values) significant(values, 3)
  columns <- c(leading_columns(contrast, rows), list(
    interval_text(rows, number), interval_text(list(conf.low = rows$band.low, conf.high = rows$band.high), number),
    ifelse(rows$supported %in% FALSE, "*", "")
  ))
  interval <- sub("CI", if (contrast$is_posterior) "CrI" else "CI", interval_title(contrast$level))
  names(columns) <- c(time_title(contrast$view), "Estimate", interval, "Simultaneous band", "")
  print_table(title, if (length(contrast$estimand$times) > 1) columns else columns[-4], left = 1)
}

# The time, or the range of a summary, and the estimate.
leading_columns <- function(contrast, rows) {
  is_summary <- contrast$estimand$type %in% c("average", "change")
  list(
    if (is_summary) span_text(rows$from, rows$time) else time_text(rows$time),
    ifelse(is.na(rows$estimate), "NA", significant(rows$estimate, 3))
  )
}

describe_test <- function(contrast, curve) {
  test <- contrast$tests[curve, ]
  if (contrast$is_posterior) {
    return(describe_signs(contrast, test))
  }
  if (is.na(test$p.value)) {
    is_fixed <- !anyNA(contrast$estimates$std.error[estimand_curves(contrast$estimand)[[curve]]])
    return(paste("No test:", if (is_fixed) "the model fixes this contrast." else "there is no standard error."))
  }
  p <- if (test$p.value < 1e-4) "p < 0.0001" else paste("p =", significant(test$p.value, 2))
  lead <- if (length(contrast$estimand$times) > 1) " at any time: largest" else ":"
  paste0("Test of no difference", lead, " |z| = ", decimals(test$statistic, 2), ", ", p)
}

describe_signs <- function(contrast, test) {
  if (is.na(test$above)) {
    return("The model fixes this contrast.")
  }
  none <- as.integer(contrast$estimand$link == "log")
  paste0(
    "Posterior probability of being above ", none, if (length(contrast$estimand$times) > 1) " at every time", ": ",
    decimals(test$above, 3), "; below: ", decimals(test$below, 3)
  )
}

describe_crossings <- function(contrast, times) {
  what <- if (contrast$estimand$type == "slope") "slopes" else "curves"
  paste("The", what, "cross at", toString(time_text(times)))
}

contrast_notes <- function(contrast) {
  count <- length(contrast$estimand$times)
  c(
    if (contrast$is_posterior) {
      paste0(
        "Medians, credible intervals and band are from ", counted(contrast$replicates, "draw"), ".",
        if (NROW(contrast$crossings) > 0) " Crossings are at the posterior mode."
      )
    } else if (!is.null(contrast$replicates)) {
      paste0("Intervals, band and test are from ", contrast$replicates, " replicates.")
    } else if (contrast$imputations > 0) {
      paste0("Pooled over ", contrast$imputations, " imputations.")
    },
    if (count > most_printed_times) {
      what <- if (contrast$is_posterior) "The band is" else "Band and test are"
      paste0(what, " over ", count, " times, which tidy() lists.")
    },
    if (any(!contrast$estimates$supported, na.rm = TRUE)) {
      paste0("* Extrapolated: ", describe_lack("one class"), ". See class_support().")
    },
    describe_early_start(contrast), describe_missing_interval(contrast), describe_held_baseline(contrast),
    if (!contrast$is_posterior) describe_unconverged(contrast$view)
  )
}

# Every later risk depends on the hazard at the start.
describe_early_start <- function(contrast) {
  estimand <- contrast$estimand
  if (is_event_contrast(estimand$type) && any(contrast$support[estimand$pairs, 1] > estimand$from, na.rm = TRUE)) {
    paste0("At the start, fewer than ", least_support, " subjects of one class had entered. Try a later `from`.")
  }
}

describe_held_baseline <- function(contrast) {
  estimates <- contrast$view$estimates
  is_held <- any(estimates$boundary[estimates$part == "baseline"])
  if (is_held && is_event_contrast(contrast$estimand$type) && is.null(contrast$replicates)) {
    paste(
      "Part of a baseline hazard is at zero and is taken as known, so the delta method's intervals are too narrow",
      "where a class has few events. Compare those of bootstrap_fit()."
    )
  }
}

describe_missing_interval <- function(contrast) {
  if (anyNA(contrast$estimates$std.error)) {
    paste0(
      "Where the data do not determine the contrast it has no interval, and band and test leave it out.",
      if (contrast$estimand$link == "log") " A ratio needs events in both classes, and a difference does not."
    )
  }
}
