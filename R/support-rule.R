# Where a class has support: the one rule behind class_support(), faded curves and shaded contrasts.

# A convention for drawing, and no test. The help pages and the default of class_support() repeat it.
least_support <- 5L

# Spans have each subject's `first` and `last` time, and their `weights` in a column for each class.
measured_spans <- function(visits) {
  is_first <- differs_from_last(visits$subject)
  list(
    first = visits$time[is_first], last = visits$time[c(is_first[-1], TRUE)],
    weights = visits$weight[is_first] * visits$posterior[visits$subject[is_first], , drop = FALSE]
  )
}

# With each subject's `cause`. An event that is known only to an interval is put at its middle.
at_risk_spans <- function(fit, frame) {
  follow_up <- follow_up_of(fit, frame)
  spells <- event_spells(fit, frame)
  last <- (follow_up$exit + spells$stop[spells$offsets[-1]]) / 2
  list(first = follow_up$entry, last = last, weights = subject_class_weights(fit, frame), cause = follow_up$cause)
}

# For each class, the earliest of the `times` by which its weights add up to its `amount`, or NA.
time_reaching <- function(times, weights, amount) {
  by_time <- order(times)
  amount <- rep_len(amount, ncol(weights))
  vapply(seq_along(amount), function(k) {
    times[by_time[findInterval(amount[k], cumsum(weights[by_time, k]), left.open = TRUE) + 1]]
  }, 0)
}

# A row for each class: from when `least` subjects have begun, until fewer have yet to end. NA if never. Weights
# count to the nearest subject, since five who are all but certain add up to less than five.
supported_ranges <- function(spans, least = least_support) {
  ranges <- cbind(
    time_reaching(spans$first, spans$weights, least - 0.5), -time_reaching(-spans$last, spans$weights, least - 0.5)
  )
  ranges[which(ranges[, 1] > ranges[, 2]), ] <- NA
  ranges
}

# Whether each `class` has support at each `time`. NA without `ranges`.
is_supported <- function(ranges, class, time) {
  if (is.null(ranges)) {
    return(rep(NA, length(time)))
  }
  slack <- 1e-9 * (ranges[class, 2] - ranges[class, 1])
  (time >= ranges[class, 1] - slack & time <= ranges[class, 2] + slack) %in% TRUE
}

# The parts of a `span` of time in which any of some `classes` lacks support, as `time` and `until`.
unsupported_spans <- function(ranges, classes, span) {
  if (is.null(ranges)) {
    return(NULL)
  }
  shared <- c(max(ranges[classes, 1]), min(ranges[classes, 2]))
  if (anyNA(shared) || shared[1] > shared[2]) shared <- span[c(2, 2)]
  shared <- pmin(pmax(shared, span[1]), span[2])
  parts <- data.frame(time = c(span[1], shared[2]), until = c(shared[1], span[2]))
  parts[parts$until > parts$time, ]
}

describe_lack <- function(whose, least = least_support) {
  paste("fewer than", counted(least, "subject"), "of", whose, "have begun, or remain in, follow-up")
}
