#' Posterior predictive checks
#'
#' Draws a new data set from each of some posterior draws, and compares its statistics with those of the data.
#'
#' @details
#' The new data have the same subjects and covariates, with new classes and random effects. Events and modelled
#' dropout are drawn too, and end the visits, as in the bootstrap of [test_classes()].
#'
#' The default statistics of a numeric outcome are its mean, standard deviation, skewness and extremes, or the share
#' at its lowest value where many are; and those of a categorical one the shares of its categories. With repeated
#' visits they include the means in the first and last third of the times, the spread of subjects' means, and the
#' correlation of successive values. With several outcomes they include each one's mean correlation with the others.
#' Events and dropouts are counted.
#'
#' The data are used twice, so a check is conservative: it can show a fault, but cannot prove the model right.
#'
#' @param x The result of [sample_posterior()]; for `plot()`, that of `predictive_check()`.
#' @param statistic `NULL`, or a function that returns a named numeric vector for one outcome. Its argument is a data
#'   frame with the `subject` as a number, the `time` if there is one, and `y`: the outcome as the formula has it, or
#'   a category's number from 0. Rows are in order of subject and time.
#' @param replicates Whole number of new data sets, at most one for each draw.
#' @param ... Not used: later arguments need their full names.
#' @param level Number: the share of the replicates within each interval.
#' @param control The result of [trajmix_control()]. By default that of the fit.
#' @return A data frame with a row for each `outcome` and `measure`: its `observed` value, the interval of the
#'   replicated ones, and the share of those that lie `above` it, with ties counted as half. A share near 0 or 1
#'   shows something that the model does not reproduce.
#' @examples
#' set.seed(1)
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' posterior <- sample_posterior(fit, chains = 2, iterations = 500)
#' plot(predictive_check(posterior, replicates = 100))
#' predictive_check(posterior, function(data) c(`above 28` = mean(data$y > 28)), replicates = 100)
#' @export
predictive_check <- function(x, statistic = NULL, replicates = 200, ..., level = 0.95, control = x$fit$control) {
  check_no_dots(...)
  check_posterior(x)
  check_fraction(level, "level")
  if (!is.null(statistic) && !is.function(statistic)) abort_argument("statistic", "a function", statistic)
  tables <- evenly_spaced(x$tables, check_count(replicates, "replicates", least = 2))
  frame <- fit_frame(with_freq_expanded(x$fit))
  measure <- statistics_function(x$fit$model, frame, statistic)
  observed <- measure(frame)
  results <- run_replicates(length(tables), check_task(x$fit, tables, measure), check_control(control))
  replicated <- do.call(rbind, successes(results))
  values <- unlist(observed, use.names = FALSE)
  table <- as_frame(c(
    list(outcome = rep(names(observed), lengths(observed)), measure = unlist(lapply(unname(observed), names))),
    list(observed = values), quantile_limits(replicated, level),
    list(above = rowMeans((t(replicated) > values) + (t(replicated) == values) / 2, na.rm = TRUE))
  ))
  title <- paste("Posterior predictive check, from", counted(nrow(replicated), "replicated data set"))
  notes <- c(
    paste0("The limits hold ", 100 * level, "% of the replicates, and `above` is the share above the observed value."),
    if (any(has_failed(results))) paste(sum(has_failed(results)), "more could not be drawn.")
  )
  structure(new_result(table, "trajmix_predictive_check", title, notes), replicated = replicated, level = level)
}

#' @export
print.trajmix_predictive_check <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  columns <- lapply(x, function(column) if (is.double(column)) significant(column, digits) else column)
  print_table(attr(x, "title"), replace(columns, "above", list(decimals(x$above, 3))), left = 2, is_first = TRUE)
  print_notes(attr(x, "notes"))
  invisible(x)
}

check_task <- function(fit, tables, measure) {
  plan <- draw_plan(fit)
  force(list(tables, measure))
  function(i, control) {
    fit$parameters$table <- tables[[i]]
    unlist(measure(drawn_frame(plan$model, draw_data(plan, fit, control))), use.names = FALSE)
  }
}

# A function of a frame that gives a list of statistics for each block. Which they are is settled by the `observed`.
statistics_function <- function(model, observed, statistic) {
  outcomes <- outcome_blocks(model)
  records <- outcome_records(outcomes, observed)
  measures <- if (is.null(statistic)) Map(default_statistics, outcomes, records) else list(checked_statistic(statistic))
  is_related <- is.null(statistic) & length(outcomes) > 1
  ends <- if (is.null(statistic)) Filter(function(block) !is_outcome(block), model$blocks)
  ends <- match(names(ends), names(model$blocks))
  ends <- ends[vapply(observed$matrices[ends + 1], function(matrices) any(matrices$y > 0), NA)]
  function(frame) {
    records <- outcome_records(outcomes, frame)
    found <- Map(function(own, measure) measure(own[names(own) != "row"]), records, measures)
    if (is_related) found <- Map(c, found, `correlation with the others` = mean_correlations(records))
    counts <- lapply(frame$matrices[ends + 1], function(matrices) c(number = sum(matrices$y > 0)))
    c(found, stats::setNames(counts, names(model$blocks)[ends]))
  }
}

checked_statistic <- function(statistic) {
  function(data) {
    values <- statistic(data)
    if (!is.numeric(values) || length(values) == 0 || length(setdiff(names(values), "")) < length(values)) {
      abort("argument", "`statistic` must return numbers with different names, as in `c(largest = max(data$y))`.")
    }
    values
  }
}

outcome_records <- function(outcomes, frame) {
  Map(function(block, number) {
    visits <- frame$visits[[number]]
    time <- if (!is.null(block$time)) list(time = visits$data[[block$time]])
    records <- as_frame(c(list(row = visits$rows, subject = visits$subject), time, frame$matrices[[number + 1]]["y"]))
    take_rows(records, which(!is.na(records$y)))
  }, outcomes, seq_along(outcomes))
}

default_statistics <- function(block, observed) {
  categories <- block$family$categories
  is_nominal <- isFALSE(block$family$has_mean)
  is_repeated <- anyDuplicated(observed$subject) > 0 && !is.null(observed$time)
  thirds <- if (is_repeated) stats::quantile(observed$time, 1:2 / 3, names = FALSE)
  floor <- if (mean(observed$y == min(observed$y)) > 0.05) min(observed$y)
  function(data) {
    overall <- if (is_nominal) {
      stats::setNames(tabulate(data$y + 1, length(categories)) / nrow(data), paste("share of", categories))
    } else {
      c(mean = mean(data$y), if (length(categories) != 2) shape_statistics(data$y, floor))
    }
    c(overall, if (is_repeated) course_statistics(data, if (!is_nominal) thirds))
  }
}

shape_statistics <- function(y, floor) {
  spread <- stats::sd(y)
  c(
    `standard deviation` = spread, skewness = mean((y - mean(y))^3) / spread^3,
    if (is.null(floor)) c(minimum = min(y)) else c(`share at the lowest value` = mean(y <= floor)), maximum = max(y)
  )
}

# Without `thirds` of the times, the values are categories.
course_statistics <- function(data, thirds) {
  y <- data$y
  later <- which(!differs_from_last(data$subject))
  if (is.null(thirds)) {
    return(c(`share the same as before` = mean(y[later] == y[later - 1])))
  }
  c(
    `mean, early` = mean(y[data$time <= thirds[1]]), `mean, late` = mean(y[data$time >= thirds[2]]),
    `spread of subjects' means` = stats::sd(rowsum(y, data$subject) / rowsum(1 + 0 * y, data$subject)),
    `correlation of successive values` = quiet_correlation(cbind(y[later], y[later - 1]))[1, 2]
  )
}

# Over the rows of the data that two outcomes share.
mean_correlations <- function(records) {
  rows <- unique(unlist(lapply(records, `[[`, "row")))
  correlations <- quiet_correlation(do.call(cbind, lapply(records, function(own) own$y[match(rows, own$row)])))
  unname(colMeans(replace(correlations, row(correlations) == col(correlations), NA), na.rm = TRUE))
}

# A replicate may have a constant outcome, whose correlation is just missing.
quiet_correlation <- function(columns) {
  suppressWarnings(stats::cor(columns, use = "pairwise.complete.obs"))
}
