# The values on which subjects are compared: their variables, their trajectories at common times, or features.

# The visits that each feature needs.
feature_visits <- c(
  mean = 1, first = 1, last = 1, min = 1, max = 1, change = 2, sd = 2, slope = 2, curvature = 3, residual_sd = 3
)

# Visits share their times if subjects have, on average, at least this share of all the times.
least_shared_times <- 0.25

# Adds the `grid` of times, and whether the visits `are_on_grid`. With features, it only serves the plots.
settle_times <- function(model, records) {
  if (model$is_timeless) {
    return(model)
  }
  used <- which(!is.na(records$time) & rowSums(!is.na(records$values)) > 0)
  if (length(used) == 0) abort("no_data", "No measurement has a value of `", model$time, "`.")
  time <- records$time[used]
  model$grid <- if (is.null(model$times)) usual_grid(time, records$subject[used]) else given_grid(model, model$times)
  if (length(model$grid) < 2 && !is_whole_path(model)) model$grid <- unique(range(time))
  if (length(model$grid) < 2) {
    abort("time", "Most subjects have a single visit, at one time. Give `times`, or leave `time` out.")
  }
  nearest <- findInterval(time + time_tolerance(model), model$grid)
  is_inside <- nearest > 0 & nearest < length(model$grid)
  model$are_on_grid <- all(abs(time[is_inside] - model$grid[nearest[is_inside]]) <= time_tolerance(model)) &&
    all(tabulate(nearest[abs(time - c(Inf, model$grid)[nearest + 1]) <= time_tolerance(model)], length(model$grid)) > 0)
  model
}

time_tolerance <- function(model) {
  1e-9 * diff(range(model$grid))
}

usual_grid <- function(time, subject) {
  distinct <- sort(unique(time))
  is_first <- differs_from_last(subject)
  if (length(time) >= least_shared_times * sum(is_first) * length(distinct)) {
    return(distinct)
  }
  ends <- c(stats::median(time[is_first]), stats::median(time[c(is_first[-1], TRUE)]))
  unique(seq(ends[1], ends[2], length.out = ceiling(stats::median(rle(subject)$lengths))))
}

given_grid <- function(model, times) {
  column <- take_columns(as_frame(list(times = times)), "times", "times")
  names(column) <- model$time
  check_column_kinds(column, model$codes)
  grid <- plain_columns(column, model$codes)[[1]]
  if (!is.numeric(grid) || anyNA(grid) || length(unique(grid)) < 2) abort_argument("times", "two or more times", times)
  sort(unique(as.double(grid)))
}

# For each subject: a row of `values`, the numbers that were `filled` between and beyond its visits, the time at
# which the visits used `ends`, and any `reason` against it.
subject_table <- function(model, records) {
  count <- length(records$first)
  table <- list(values = records$values, reason = rep(NA_character_, count))
  if (!model$is_timeless) {
    parts <- lapply(seq_along(model$variables), function(j) {
      visits <- variable_visits(records, j, count)
      part <- if (is_whole_path(model)) path_values(model, visits, j) else feature_values(model, visits)
      c(part, list(reason = too_few_visits(model, visits, part, j)))
    })
    gather <- function(name, join) Reduce(join, lapply(parts, `[[`, name))
    table <- list(
      values = gather("values", cbind), filled = gather("filled", `+`),
      ends = gather("ends", function(a, b) pmax(a, b, na.rm = TRUE)),
      reason = gather("reason", function(a, b) ifelse(is.na(a), b, a))
    )
  }
  table$values <- unname(table$values)
  table$reason <- ifelse(is.na(table$reason), lacking_reasons(model, is.na(table$values)), table$reason)
  table
}

# Without a measurement of one variable, a subject can still be compared pairwise on others.
too_few_visits <- function(model, visits, part, j) {
  name <- names(model$variables)[j]
  is_pairwise <- model$missing == "pairwise"
  least <- max(model$min_visits, if (!is_pairwise) feature_visits[model$features], 0)
  reason <- rep(NA_character_, length(visits$sizes))
  if (!is_pairwise) reason[part$is_outside] <- "no visit within the times compared"
  reason[visits$sizes < least] <- paste0("fewer than ", least, " measurements of `", name, "`")
  replace(reason, visits$sizes == 0 & (least > 0 || !is_pairwise), paste0("no measurement of `", name, "`"))
}

lacking_reasons <- function(model, is_missing) {
  if (model$missing == "pairwise") {
    return(ifelse(rowSums(!is_missing) == 0, "no value to compare", NA_character_))
  }
  names <- names(model$variables)[value_variables(model)][max.col(is_missing, "first")]
  lack <- if (model$is_timeless) "no value" else "a gap in the values"
  ifelse(rowSums(is_missing) > 0, paste0(lack, " of `", names, "`"), NA)
}

# The variable behind each column of the values.
value_variables <- function(model) {
  each <- if (model$is_timeless) 1 else if (is_whole_path(model)) length(model$grid) else length(model$features)
  rep(seq_along(model$variables), each = each)
}

# For subjects who share no value with someone who has as many, a reason. Any two of the rest can be compared.
unshared_values <- function(values) {
  pattern <- if (anyNA(values)) row_ranks(1 * !is.na(values)) else rep(1L, nrow(values))
  known <- !is.na(values[match(seq_len(max(0, pattern)), pattern), , drop = FALSE])
  sizes <- rowSums(known)
  is_kept <- 2 * sizes > ncol(values)
  # The commoner of two patterns of one size goes first, and stays.
  for (i in setdiff(order(-sizes, -tabulate(pattern)), which(is_kept))) {
    is_kept[i] <- all(rowSums(known[is_kept, known[i, ], drop = FALSE]) > 0)
  }
  ifelse(is_kept[pattern], NA_character_, "no value in common with some subjects")
}

# The measurements `y` of the variable `j`, one for each `subject` and `time`, with their `sizes` and `offsets`.
variable_visits <- function(records, j, subjects) {
  known <- which(!is.na(records$values[, j] + records$time))
  visits <- list(subject = records$subject[known], time = records$time[known], y = records$values[known, j])
  is_new <- differs_from_last(visits$subject) | differs_from_last(visits$time)
  if (!all(is_new)) {
    means <- c(rowsum(visits$y, cumsum(is_new))) / tabulate(cumsum(is_new))
    visits <- list(subject = visits$subject[is_new], time = visits$time[is_new], y = means)
  }
  offsets <- subject_offsets(visits$subject, subjects)
  c(visits, list(sizes = diff(offsets), offsets = offsets[-length(offsets)]))
}

# Matrices by subject and time of the grid: the `values`, whether each `is_measured` or `is_beyond` the visits,
# and the `latest` time that it draws on.
on_grid <- function(model, visits, j) {
  by_time <- function(count) matrix(count, length(visits$sizes), length(model$grid))
  grid <- by_time(rep(model$grid, each = length(visits$sizes)))
  before <- by_time(vapply(model$grid + time_tolerance(model), function(time) {
    tabulate(visits$subject[visits$time <= time], length(visits$sizes))
  }, visits$sizes))
  offsets <- replace(visits$offsets, visits$sizes == 0, NA)
  low <- c(offsets + pmax(before, 1))
  is_measured <- abs(visits$time[low] - grid) <= time_tolerance(model)
  is_beyond <- !is_measured & (before == 0 | before == visits$sizes)
  is_number <- model$variables[[j]]$kind == "number"
  high <- low + c(is_number & !is_measured & !is_beyond)
  share <- ifelse(high > low, (grid - visits$time[low]) / (visits$time[high] - visits$time[low]), 0)
  values <- visits$y[low] + share * (visits$y[high] - visits$y[low])
  list(
    values = by_time(if (is_number) values else as.double(values >= 0.5)), is_measured = is_measured,
    is_beyond = is_beyond, latest = by_time(visits$time[high])
  )
}

path_values <- function(model, visits, j) {
  found <- on_grid(model, visits, j)
  is_dropped <- model$missing != "fill" & (found$is_beyond | model$are_on_grid & !found$is_measured)
  values <- replace(found$values, which(is_dropped), NA)
  is_used <- !is.na(values)
  ends <- end_visits(visits, visits$time)
  list(
    values = values, ends = row_maxima(ifelse(is_used, found$latest, -Inf)),
    is_outside = which(ends$first > max(model$grid) + time_tolerance(model) |
                         ends$last < min(model$grid) - time_tolerance(model)),
    filled = cbind(
      between = rowSums(is_used & !found$is_measured & !found$is_beyond), beyond = rowSums(is_used & found$is_beyond)
    )
  )
}

# Each subject's `first` and `last` of some `values`, one for each visit.
end_visits <- function(visits, values) {
  subjects <- length(visits$sizes)
  list(first = of_subjects(values, visits, subjects, rev), last = of_subjects(values, visits, subjects))
}

feature_values <- function(model, visits) {
  subject <- visits$subject
  sizes <- visits$sizes
  total <- function(values) replace(rep(NA_real_, length(sizes)), sizes > 0, rowsum(values, subject))
  centred <- function(values) values - (total(values) / sizes)[subject]
  slope_on <- function(x, values) total(x * values) / total(x^2)
  time <- centred(as.double(visits$time))
  y <- centred(visits$y)
  ends <- function() end_visits(visits, visits$y)
  extremes <- function() end_visits(visits, visits$y[order(subject, visits$y)])
  off_line <- function(values) values - slope_on(time, values)[subject] * time
  values <- lapply(model$features, function(feature) {
    value <- switch(feature,
      mean = total(visits$y) / sizes, first = ends()$first, last = ends()$last, change = ends()$last - ends()$first,
      min = extremes()$first, max = extremes()$last, sd = sqrt(total(y^2) / pmax(sizes - 1, 1)),
      slope = slope_on(time, y), curvature = slope_on(off_line(centred(time^2)), y),
      residual_sd = sqrt(total(off_line(y)^2) / pmax(sizes - 2, 1))
    )
    replace(value, sizes < feature_visits[[feature]], NA)
  })
  list(values = do.call(cbind, values), ends = end_visits(visits, visits$time)$last)
}
