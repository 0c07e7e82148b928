# The course over time that a covariate takes in a profile, unless the user gives one.
# Holding a column such as `time2` or current age still would draw a curve that nobody follows.

# Enough subjects to find an average course, and few enough to find it at once.
most_course_subjects <- 5000

typical_course <- function(visits, name, is_category) {
  known <- which(!is.na(visits$data[[name]]))
  column <- take_rows(as_frame(c(
    list(value = visits$data[[name]]), visits[c("time", "subject", "weight")]
  )), known)
  # Each subject counts once, however many visits they have.
  column$weight <- column$weight / tabulate(column$subject)[column$subject]
  varies <- any(differs_from_last(column$value) & !differs_from_last(column$subject))
  course <- if (varies) exact_course(column, is_category)
  if (varies && is.null(course)) {
    course <- if (is_category) commonest_course(column) else average_course(column)
  }
  if (!is.null(course)) {
    return(course)
  }
  held_course(if (is_category) commonest_value(column) else rounded_mean(column))
}

# Rounded to a hundredth of the range or finer, so that the caption can state it exactly.
rounded_mean <- function(column) {
  mean <- stats::weighted.mean(column$value, column$weight)
  span <- diff(range(column$value))
  rounded <- if (span > 0) round(mean, 2 - floor(log10(span))) else mean
  if (rounded > min(column$value) && rounded < max(column$value)) rounded else mean
}

# A measure that the formula cuts into categories has no commonest value, and gets its median.
commonest_value <- function(column) {
  distinct <- unique(column$value)
  if (is.numeric(distinct) && length(distinct) > 30) {
    return(stats::quantile(column$value, 0.5, type = 1, names = FALSE))
  }
  distinct[which.max(rowsum(column$weight, match(column$value, distinct)))]
}

# NULL unless the column is a function of time.
exact_course <- function(column, is_category) {
  sorted <- take_rows(column[c("time", "value")], order(column$time))
  numbers <- if (is_category) match(sorted$value, unique(sorted$value)) else sorted$value
  if (!is_function_of_time(as.double(numbers), sorted$time)) {
    return(NULL)
  }
  table <- take_rows(sorted, which(differs_from_last(sorted$time)))
  polynomial <- if (!is_category) exact_polynomial(table)
  if (is.null(polynomial)) lookup_course(table, is_category) else new_course("exact", polynomial)
}

# In order of time, such values agree wherever times do. Irregular times may never agree, so the
# values must also move in small steps and seldom turn, which noise does not.
is_function_of_time <- function(values, time) {
  steps <- diff(values)
  moves <- abs(steps) > 1e-8 * diff(range(values))
  if (any(moves & diff(time) == 0)) {
    return(FALSE)
  }
  are_shared <- mean(diff(time) == 0) > 0.75
  turns <- sum(diff(sign(steps[moves])) != 0)
  are_shared || turns <= length(values) / 20 && sum(steps^2) < 0.4 * sum((values - mean(values))^2)
}

# A function of time that gives its powers from 0 to `degree`, on a scale that suits `time`.
power_basis <- function(time, degree) {
  centre <- mean(range(time))
  half <- diff(range(time)) / 2
  function(time) outer((time - centre) / half, 0:degree, `^`)
}

# The polynomial of least degree that gives the values, with a time to spare to confirm it.
exact_polynomial <- function(table) {
  table <- take_rows(table, evenly_spaced(seq_len(nrow(table)), 1000))
  for (degree in seq_len(max(0, min(5, nrow(table) - 2)))) {
    basis <- power_basis(table$time, degree)
    found <- stats::lm.fit(basis(table$time), table$value)
    is_exact <- max(abs(found$residuals)) <= 1e-7 * diff(range(table$value))
    if (is_exact && found$rank > degree) {
      # Rounding error must not take a column such as `time2` below zero.
      digits <- 12 - ceiling(log10(max(abs(table$value))))
      return(function(time) round(drop(basis(time) %*% found$coefficients), digits))
    }
  }
  NULL
}

lookup_course <- function(table, is_category) {
  new_course("exact", at_visits = TRUE, function(time) {
    if (!all(is_within(time, table$time))) {
      abort(
        "argument", "A covariate that follows time is known only over the observed times. Keep ",
        "`times` within them, or give the covariate as a function of time."
      )
    }
    interpolated(table, time, is_category)
  })
}

# From a `table` of values in order of time. A category holds until the next one.
interpolated <- function(table, time, is_category) {
  if (is_category) {
    table$value[pmax(findInterval(time, table$time), 1)]
  } else {
    stats::approx(table$time, table$value, time, rule = 2, ties = "ordered")$y
  }
}

# A cubic trend within subjects, so that who drops out does not bend it. NULL without a clear trend.
average_course <- function(column) {
  chosen <- evenly_spaced(unique(column$subject), most_course_subjects)
  column <- take_rows(column, which(column$subject %in% chosen))
  if (diff(range(column$time)) == 0) {
    return(NULL)
  }
  basis <- power_basis(column$time, 3)
  both <- cbind(column$value, basis(column$time)[, -1])
  subject <- match(column$subject, chosen)
  within <- both - (rowsum(both, subject) / tabulate(subject))[subject, , drop = FALSE]
  trend <- stats::lm.fit(within[, -1], within[, 1])
  unexplained <- sum(trend$residuals^2) / sum(within[, 1]^2)
  df <- max(1, nrow(both) - length(chosen) - trend$rank)
  if (!isTRUE(stats::pbeta(unexplained, df / 2, trend$rank / 2) < 0.001)) {
    return(NULL)
  }
  slopes <- replace(trend$coefficients, is.na(trend$coefficients), 0)
  start <- stats::weighted.mean(both[, 1] - both[, -1] %*% slopes, column$weight)
  # An approximate trend stays among the values seen, where terms such as `log(dose)` are defined.
  limits <- if (unexplained < 1e-6) c(-Inf, Inf) else range(column$value)
  new_course("average", function(time) {
    pmin(pmax(drop(basis(time) %*% c(start, slopes)), limits[1]), limits[2])
  })
}

# NULL unless knowing the time saves a quarter of the wrong guesses of the category.
commonest_course <- function(column) {
  group <- time_groups(column$time, column$subject)$number
  members <- unname(split(seq_along(group), group))
  values <- do.call(c, lapply(members, function(rows) commonest_value(take_rows(column, rows))))
  begins <- vapply(members, function(rows) min(column$time[rows]), 0)
  value <- function(time) values[pmax(findInterval(time, begins), 1)]
  wrong <- function(guess) sum(column$weight[column$value != guess])
  if (wrong(value(column$time)) < 0.75 * wrong(commonest_value(column))) {
    new_course("commonest", value, at_visits = TRUE)
  }
}
