# Cuts time into periods. Dates and durations are held as days.

unit_days <- c(day = 1, week = 7)
unit_months <- c(month = 1, quarter = 3, year = 12)

# Clock times count on their own calendar, so that a day is a day in summer too.
sequence_time <- function(column, name) {
  check_numeric(if (!all(is.na(column))) column, name, "The time")
  if (inherits(column, "POSIXct")) {
    local <- as.POSIXlt(column)
    column <- as.numeric(as.Date(local)) + (local$hour * 3600 + local$min * 60 + local$sec) / 86400
  }
  if (inherits(column, "difftime")) column <- as.numeric(column, units = "days")
  as.double(plain_column(if (inherits(column, "Date")) as.numeric(column) else column, name, NULL))
}

# The one kind of time that `columns` hold, and that the recipe held if it is frozen.
sequence_time_kind <- function(columns, recipe) {
  kinds <- vapply(Filter(function(column) !all(is.na(column)), columns), column_kind, "")
  kinds <- c(kinds, if (isTRUE(recipe$is_frozen)) c(`the earlier data` = recipe$kind))
  if (length(kinds) == 0) abort("time", "`", recipe$time, "` is missing in every row.")
  other <- match(TRUE, kinds != kinds[1])
  if (!is.na(other)) {
    abort(
      "time", "Times must be of one kind, but there are ", kinds[1], " in `", names(kinds)[1], "` and ", kinds[other],
      " in `", names(kinds)[other], "`."
    )
  }
  unname(kinds[1])
}

is_whole_time <- function(times) {
  all(times == round(times), na.rm = TRUE)
}

# The recipe with its `step` in days or `months`, and its `grain`: how long the day of a record, or the last day of a
# spell or of follow-up, lasts. `times` has those of `time`, `stop`, `origin`, `entry` and `exit` that were given.
settle_periods <- function(recipe, times) {
  is_whole <- vapply(times, is_whole_time, NA)
  if (is.null(recipe$unit)) recipe$unit <- common_step(recipe, times, all(is_whole))
  unit <- check_period_unit(recipe)
  recipe$months <- if (unit %in% names(unit_months)) unit_months[[unit]]
  recipe$step <- if (is.numeric(unit)) unit else c(unit_days, unit_months * 365.25 / 12)[[unit]]
  if (recipe$kind != "dates") is_whole[] <- all(is_whole) && recipe$step >= 1
  recipe$grain <- c(
    time = is_whole[["time"]], stop = isTRUE(is_whole["stop"]) && recipe$stop_included, exit = isTRUE(is_whole["exit"])
  )
  if (is.null(recipe$origin)) recipe$start <- earliest_origin(c(times$time, times$entry), recipe)
  recipe
}

check_period_unit <- function(recipe) {
  unit <- recipe$unit
  names <- names(switch(recipe$kind, dates = c(unit_days, unit_months), durations = unit_days))
  if (!(is_number(unit) && unit > 0) && !(is.character(unit) && isTRUE(unit %in% names))) {
    wanted <- if (is.null(names)) paste0("in the units of `", recipe$time, "`") else "of days, or one of "
    abort_argument("unit", paste0("a positive number ", wanted, a_few(names)), unit)
  }
  unit
}

common_step <- function(recipe, times, is_whole) {
  if (recipe$kind != "numbers" || !is_whole) {
    example <- if (recipe$kind == "numbers") "1" else "\"week\""
    abort("time", "Give the length of a period, as in `unit = ", example, "`.")
  }
  if (!is.null(recipe$stop)) {
    return(1)
  }
  elapsed <- times$time - if (is.null(times$origin)) min(times$time, times$entry, na.rm = TRUE) else times$origin
  divisor <- function(a, b) if (b == 0) a else divisor(b, a %% b)
  max(1, Reduce(divisor, unique(abs(elapsed[!is.na(elapsed)])), 0))
}

earliest_origin <- function(times, recipe) {
  earliest <- min(times, na.rm = TRUE)
  if (recipe$kind == "dates") earliest <- floor(earliest)
  months <- recipe$months
  if (is.null(months)) earliest else month_start(month_number(earliest) %/% months * months)
}

# Months since January 1900.
month_number <- function(days) {
  date <- as.POSIXlt(.Date(days))
  12 * date$year + date$mon
}

# In days since 1970. Years start in March here, which puts the leap day last.
month_start <- function(number) {
  year <- 1900 + (number - 2) %/% 12
  365 * year + year %/% 4 - year %/% 100 + year %/% 400 + (153 * ((number - 2) %% 12) + 2) %/% 5 - 719468
}

# Two functions of subjects, whose `origins` these are: the `start` of a period, and the `period` of a time.
period_clock <- function(recipe, origins) {
  start <- function(period, subject) origins[subject] + (period - 1) * recipe$step
  if (!is.null(recipe$months)) {
    first <- month_number(floor(origins))
    offset <- origins - month_start(first)
    start <- function(period, subject) {
      month <- first[subject] + (period - 1) * recipe$months
      pmin(month_start(month) + offset[subject], month_start(month + 1) - 1 + offset[subject] %% 1)
    }
  }
  # Without it, 0.3 would fall short of three steps of 0.1.
  slack <- 1e-9 * recipe$step
  period <- function(time, subject) {
    guess <- floor((time - origins[subject]) / recipe$step) + 1
    guess + (time + slack >= start(guess + 1, subject)) - (time + slack < start(guess, subject))
  }
  # The last period of something that ends just before `time`.
  ending <- function(time, subject) period(time - 2 * slack, subject)
  list(start = start, period = period, ending = ending)
}

period_axis <- function(recipe, clock) {
  periods <- seq_len(recipe$periods)
  if (!is.character(recipe$origin)) {
    starts <- clock$start(periods, 1)
    is_dated <- recipe$kind == "dates"
    return(list(values = if (is_dated) .Date(starts) else starts, title = if (is_dated) "Date" else recipe$time))
  }
  noun <- if (is.character(recipe$unit)) tools::toTitleCase(recipe$unit) else "Period"
  position_axis(recipe$periods, paste(noun, "from", recipe$origin))
}

# As in "one week from `diagnosed`".
describe_unit <- function(recipe) {
  if (is.null(recipe$time)) {
    return(NULL)
  }
  unit <- recipe$unit
  length <- if (is.character(unit)) {
    paste("one", unit)
  } else {
    paste(unit, if (recipe$kind == "numbers") paste0("in `", recipe$time, "`") else if (unit == 1) "day" else "days")
  }
  paste(length, "from", describe_origin(recipe))
}

describe_origin <- function(recipe) {
  if (is.character(recipe$origin)) {
    return(ticked(recipe$origin))
  }
  format(if (recipe$kind == "dates") .Date(recipe$start) else recipe$start)
}
