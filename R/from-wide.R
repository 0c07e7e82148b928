#' From one row a subject to one row a visit
#'
#' Turns the wide layout of SAS Proc Traj and Stata's traj into the long one that the fitting
#' functions take.
#'
#' @details
#' # Naming the columns
#' The columns of one variable are given in one of three ways.
#'
#' | Form | Example | Meaning |
#' |---|---|---|
#' | Stem | `"Y"` | Every column named `Y` and a number, in numeric order: `Y1`, `Y2`, ..., `Y12` |
#' | Range | `"Y1-Y12"`, `"Y01-Y12"` | As in SAS; each of the columns must exist |
#' | Vector | `c("base", NA, "final")` | These columns in this order; `NA` is a wave without one |
#'
#' A stem is everything before the number, as in `"bmi_"` or `"X_"`, and case matters. Stems are
#' matched with each other by number, so one of several outcomes may lack some waves. Ranges, vectors
#' and fixed times are matched by position, and need one entry for each wave.
#'
#' | Proc Traj | Here |
#' |---|---|
#' | `ID ID;` | `subject = "ID"` |
#' | `VAR Y1-Y12;` | `outcome = "Y1-Y12"` |
#' | `INDEP T1-T12;` | `time = "T1-T12"` |
#' | `TCOV A1-A12 B1-B12;` | `covariates = list(a = "A1-A12", b = "B1-B12")` |
#' | `VAR2 Z1-Z6; INDEP2 U1-U6;` | `outcome = list(y = "Y", z = "Z"), time = list(y = "T", z = "U")` |
#' | `RISK`, `WEIGHT` | Nothing: all other columns are kept |
#'
#' Where outcomes have their own times, a row holds the same wave of each, which need not be the same
#' moment. Each covariate must then have the waves of the outcome that it belongs to.
#'
#' # Values
#' The waves of a variable must be of one kind: numbers, labels, dates, date-times or durations. A wave
#' with no values fits any kind. Numbers that were read as text, as happens with SAS's `.` for a
#' missing value, are an error: read the file with `na.strings = c(".", "NA")`. Factors are joined by
#' their labels. Columns from haven lose their value labels, and each one's user-defined missing values
#' become `NA`; call `haven::as_factor()` first to keep labels.
#'
#' @param data Data frame with one row for each subject.
#' @param outcome Character: the columns of one outcome, which becomes `y`. Or a named list of
#'   several; a stem in a list may go without a name, and then gives its own.
#' @param time Character: the columns of times. Or numbers, dates or durations: one time for each
#'   wave, the same for everyone. Or a list of either, with the names of the outcomes, if each has its
#'   own times.
#' @param covariates List of time-varying covariates, given like a list of outcomes; or one stem.
#' @param subject String: the column of ids, none of which may be missing or repeated. `NULL` means
#'   the column `id`, which is made of the row numbers if there is none.
#' @return A plain data frame with a row for each subject and wave, measured or not, in the order of
#'   `data`. Its columns are the id; `wave` (the number after the stem, or else the position); `time`
#'   (or `time_y`, `time_z`, ... for outcomes `y`, `z`, ... with their own); the outcomes; the
#'   covariates; and all other columns of `data`, repeated. One of those whose name is taken is
#'   renamed, as from `time` to `time_data`, with a warning.
#' @examples
#' wide <- data.frame(
#'   ID = c("a", "b"), sex = c("f", "m"), Y1 = c(3, 5), Y2 = c(4, NA), Y3 = c(6, 9),
#'   T1 = c(0, 0), T2 = c(1.1, NA), T3 = c(2, 2.3), dose1 = 1:2, dose2 = 3:4, dose3 = 5:6,
#'   Z1 = c(0, 1), Z3 = c(1, 1)
#' )
#' from_wide(wide, "Y1-Y3", "T1-T3", covariates = "dose", subject = "ID")
#' from_wide(wide, list(pain = "Y", relapse = "Z"), time = c(0, 6, 12), subject = "ID")
#' @export
from_wide <- function(data, outcome, time, covariates = NULL, subject = NULL) {
  check_data_frame(data, "data")
  subject <- c(check_column_name(subject, "subject"), intersect("id", names(data)))
  ids <- if (length(subject) > 0) wide_ids(data, subject[1]) else list(id = seq_len(nrow(data)))
  layout <- wide_layout(outcome, time, covariates, names(data))
  ours <- c(names(ids), "wave", names(layout$series))
  if (anyDuplicated(ours)) {
    abort(
      "argument", "The result would have two columns named ", ticked(unique(ours[duplicated(ours)])),
      ". Choose another name, as in `list(name = \"stem\")`, or rename the column of ids."
    )
  }
  used <- unlist(lapply(layout$series, `[[`, "columns"))
  if (names(ids) %in% used) abort("argument", "The id `", names(ids), "` cannot also be a wave of a variable.")
  stacked <- lapply(layout$series, stack_series, data, layout$waves)
  rows <- rep(seq_len(nrow(data)), each = length(layout$waves))
  others <- lapply(as.list(data)[!names(data) %in% c(names(ids), used)], repeat_rows, rows)
  ours <- c(list(wave = rep(layout$waves, nrow(data))), stacked)
  # Empty rows stay empty.
  ours <- lapply(ours, replace, is.na(plain_values(ids[[1]]))[rows], NA)
  with_others(c(lapply(ids, repeat_rows, rows), ours), others)
}

wide_ids <- function(data, subject) {
  ids <- take_columns(data, subject)
  key <- subject_keys(ids[[1]], subject)
  check_no_orphans(key, lapply(Filter(is.atomic, as.list(data)), plain_values), subject)
  repeated <- anyDuplicated(key, incomparables = NA)
  if (repeated > 0) {
    abort(
      "repeated_subject", "Wide data have one row for each subject, but `", subject, "` is ",
      show_values(key[repeated]), " in ",
      naming("row", which(key == key[repeated])), ". If these are different subjects, give them different ids."
    )
  }
  as.list(ids)
}

with_others <- function(ours, others) {
  long <- as.list(beside(others, ours))
  renamed <- which(names(long)[seq_along(others)] != names(others))
  if (length(renamed) > 0) {
    raise_cautions(caution(
      "renamed", "Columns of `data` whose names were taken have been renamed: ", ticked(names(others)[renamed]),
      " to ", ticked(names(long)[renamed]), "."
    ))
  }
  as_frame(c(ours, long[seq_along(others)]))
}
