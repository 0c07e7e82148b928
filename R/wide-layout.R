# Works out which column of wide data holds which wave. A series is one variable: its `columns` or
# `fixed` times, their `waves`, and the `label` by which the user knows it.

wide_layout <- function(outcome, time, covariates, present) {
  if (missing(outcome) || missing(time)) {
    abort("argument", "Give both `outcome` and `time`, as in `from_wide(data, \"Y\", \"T\")` or `time = 1:12`.")
  }
  outcomes <- series_list(outcome, "outcome", present, single_name = "y")
  covariates <- if (length(covariates) > 0) series_list(covariates, "covariates", present)
  for (series in outcomes) check_distinct_waves(series$columns, series$label)
  series <- if (is.list(time) && !is_date(time)) {
    align_own_times(outcomes, time, covariates, present)
  } else {
    align_series(list(time = time_series(time, "time", present)), outcomes, covariates)
  }
  list(series = series, waves = all_waves(series))
}

series_list <- function(value, argument, present, single_name = NULL) {
  value <- quoted_columns(value, argument)
  if (is.data.frame(value) || length(value) == 0) abort_argument(argument, "names of columns", value)
  is_single <- !is.list(value)
  if (is_single) value <- stats::setNames(list(value), c(if (length(value) == 1) names(value), single_name, "")[1])
  series <- Map(function(columns, name) {
    found <- column_series(columns, if (is_single || name == "") argument else paste0(argument, "$", name), present)
    if (name == "" && is.null(found$waves)) {
      abort("argument", "Name each variable of `", argument, "`, as in `list(dose = c(\"D1\", \"D2\"))`.")
    }
    if (name == "") found$label <- name <- columns
    c(found, name = name)
  }, value, if (is.null(names(value))) "" else names(value))
  stats::setNames(series, vapply(series, `[[`, "", "name"))
}

time_series <- function(value, label, present) {
  if (is.character(value)) {
    series <- column_series(value, label, present)
    check_distinct_waves(series$columns, label)
    return(c(series, is_time = TRUE))
  }
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  is_times <- is.numeric(value) || is_date(value) || inherits(value, "difftime")
  if (!is_times || length(value) == 0 || !all(is.finite(value))) {
    abort_argument(label, "names of columns, or one time for each wave", value)
  }
  check_distinct_waves(value, label)
  list(fixed = unname(value), label = label)
}

check_distinct_waves <- function(values, label) {
  repeated <- values[duplicated(values) & !is.na(values)]
  if (length(repeated) > 0) abort("argument", "`", label, "` has ", a_few(unique(repeated)), " more than once.")
}

column_series <- function(value, label, present) {
  if (!is.character(value) || all(is.na(value))) abort_argument(label, "a stem, a range or names of columns", value)
  if (length(value) == 1) {
    series <- stem_series(value, present)
    if (!is.null(series)) {
      return(c(series, label = label))
    }
    if (!value %in% present) value <- expand_range(value)
  }
  absent <- setdiff(value, c(present, NA))
  if (length(absent) > 0) {
    abort(
      "column", "`", label, "` names ", ticked(absent), ", which `data` lacks. It has ", ticked(present, most = 30),
      ". A stem is all that precedes the number, and several variables go in a `list()`."
    )
  }
  check_not_alphabetical(value, label)
  list(columns = unname(value), label = label)
}

stem_series <- function(stem, present) {
  columns <- unique(present[which(startsWith(present, stem))])
  suffixes <- substring(columns, nchar(stem) + 1)
  numbered <- grepl("^[0-9]{1,9}$", suffixes)
  if (!any(numbered)) {
    return(NULL)
  }
  columns <- columns[numbered]
  waves <- as.integer(suffixes[numbered])
  rivals <- c(intersect(stem, present), columns[waves %in% waves[duplicated(waves)]])
  if (length(rivals) > 0) {
    abort(
      "column", "The stem `", stem, "` is ambiguous, since `data` has ", ticked(union(rivals, columns)),
      ". Give a range or a vector of columns."
    )
  }
  list(columns = columns[order(waves)], waves = sort(waves))
}

# SAS's `Y1-Y12` or `Y01-Y12`. Other text is returned as it is.
expand_range <- function(text) {
  parts <- regmatches(text, regexec("^(.*?)([0-9]{1,6}) *- *\\1([0-9]{1,6})$", text, perl = TRUE))[[1]]
  if (length(parts) == 0) {
    return(text)
  }
  numbers <- as.integer(parts[3]):as.integer(parts[4])
  paste0(parts[2], formatC(numbers, width = min(nchar(parts[3:4])), flag = "0"))
}

# `sort()` and `ls()` put `Y10` before `Y2`.
check_not_alphabetical <- function(columns, label) {
  stems <- sub("[0-9]+$", "", columns)
  if (anyNA(columns) || any(stems != stems[1] | stems == columns)) {
    return(invisible())
  }
  numbers <- substring(columns, nchar(stems) + 1)
  if (is.unsorted(as.numeric(numbers)) && !is.unsorted(numbers)) {
    abort(
      "waves", "`", label, "` is in alphabetical order, not that of the waves: ", ticked(columns),
      ". Give the stem, ", show_values(stems[1]), "."
    )
  }
}

all_waves <- function(series) {
  sort(unique(unlist(lapply(series, `[[`, "waves"), use.names = FALSE)))
}

wave_count <- function(series) {
  length(series$columns) + length(series$fixed)
}

# Numbers the waves of series that share their times. Only outcomes may lack some, and not all at once.
align_series <- function(time, outcomes, covariates = NULL) {
  series <- c(time, outcomes, covariates)
  waves <- all_waves(series)
  if (is.null(waves)) waves <- seq_len(wave_count(outcomes[[1]]))
  aligned <- lapply(series, function(one) {
    if (is.null(one$waves) && wave_count(one) == length(waves)) one$waves <- waves
    if (is.null(one$waves)) abort_waves(series)
    one
  })
  is_outcome <- seq_along(series) %in% (1 + seq_along(outcomes))
  covered <- c(lapply(aligned[!is_outcome], `[[`, "waves"), list(all_waves(aligned[is_outcome])))
  if (any(lengths(covered) < length(waves))) abort_waves(series)
  aligned
}

align_own_times <- function(outcomes, time, covariates, present) {
  if (length(time) != length(outcomes) || !setequal(names(time), names(outcomes))) {
    abort("argument", "As a list, `time` needs one entry named for each outcome: ", ticked(names(outcomes)), ".")
  }
  pairs <- lapply(names(outcomes), function(name) {
    own <- time_series(time[[name]], paste0("time$", name), present)
    align_series(stats::setNames(list(own), paste0("time_", name)), outcomes[name])
  })
  times <- do.call(c, lapply(pairs, `[`, 1))
  outcomes <- do.call(c, lapply(pairs, `[`, 2))
  schedules <- unique(lapply(outcomes, `[[`, "waves"))
  c(times, outcomes, lapply(covariates, function(covariate) {
    fitting <- Filter(function(waves) {
      if (is.null(covariate$waves)) length(waves) == wave_count(covariate) else identical(waves, covariate$waves)
    }, schedules)
    if (length(fitting) != 1) abort_waves(c(outcomes, list(covariate)))
    covariate$waves <- fitting[[1]]
    covariate
  }))
}

abort_waves <- function(series) {
  counts <- vapply(series, function(one) {
    numbers <- if (!is.null(one$waves)) paste0(" (", a_few(one$waves, most = 30), ")")
    paste0("`", one$label, "` has ", counted(wave_count(one), "wave"), numbers)
  }, "")
  abort(
    "waves", "The waves do not match: ", paste(counts, collapse = "; "),
    ". Give vectors of columns of one length, with `NA` where a variable was not measured."
  )
}
