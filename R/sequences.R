#' Build state sequences
#'
#' Gives each subject one state in each period, such as the place of care week by week, for [sequence_distances()]
#' and [cluster_sequences()].
#'
#' @details
#' # Three layouts
#' | Data | Give |
#' |---|---|
#' | Wide: a column for each period | `state`: the columns in order, or a stem or range as in [from_wide()] |
#' | Long: a row for each visit or contact | `state` and `time` |
#' | Spells: a row for each stay | `state`, `time` (the start) and `stop` |
#'
#' Several **channels**, such as care and employment, are several `state` columns in long data and spells, and a named
#' list in wide data. `states`, `priority`, `fill` and `absorbing` may then be lists, by the channels' names.
#'
#' # Periods
#' Periods of one `unit` are counted from the `origin`. Months, quarters and years follow the calendar, from the
#' origin's day of the month. With dates and whole numbers, a spell includes its `stop` and follow-up includes `exit`.
#' Records outside follow-up, or with no time or no state, are left out, and [left_out()] lists them.
#'
#' # Several states in one period
#' `rule` keeps the state that comes first in `priority`, the one that lasts `"longest"` (in long data, has most
#' records), or the `"first"` or `"last"` in the period. `priority` breaks the ties of those three, and a tie that is
#' left is an error. In spells, time that none covers counts towards `fill`.
#'
#' # Periods with no state
#' They take the `fill` state if there is one and the subject was being followed. Give subjects who have no record at
#' all one row with no state, as a left join does. Other periods are missing, and each of `missing_start` (before a
#' subject's first state), `missing_middle` and `missing_end` says what becomes of them:
#'
#' * `"state"`: missing is one more state, so subjects who are missing together look alike.
#' * `"drop"`: the periods are removed, and the sequence is shorter. Later states move forward.
#' * `"carry"`: the last state goes on.
#'
#' To impute them instead, see [pool_sequences()].
#'
#' @param data A data frame.
#' @param subject String: the column of ids. In wide data, `NULL` means `id` if there is such a column, and
#'   otherwise numbers the rows.
#' @param state Character: the column or columns of states. See "Three layouts".
#' @param time,stop Strings: columns of numbers, dates or durations.
#' @param ... Not used: later arguments need their full names.
#' @param unit Number or string: the length of a period. It is a number (of days, for dates and durations), or `"day"`,
#'   `"week"`, `"month"`, `"quarter"` or `"year"`. For times that are whole numbers, `NULL` means their common step.
#' @param origin String or time: where period 1 starts. It is the name of a column, such as the date of diagnosis, or
#'   one time for everyone. `NULL` means the earliest time, or the start of its day, month, quarter or year.
#' @param periods Whole number: how many to keep. `NULL` means up to the last record or `exit`.
#' @param entry,exit Strings: columns with the start and end of each subject's follow-up. A subject with no `exit` is
#'   followed throughout; one with no `entry` or `origin` has no states.
#' @param stop_included Logical: `FALSE` if `stop` is the first day after a spell, on which the next one starts.
#' @param rule String: see "Several states in one period".
#' @param priority Vector of states, from the one that matters most. Those not listed come last.
#' @param states Vector of all the states, in the order for tables and plots. `NULL` means those that occur:
#'   text then goes from `fill`, by rising `priority`, to `absorbing`.
#' @param fill One state, such as `"home"`, for periods that have no record.
#' @param absorbing Vector of states, such as `"dead"`, that last to the final period whatever else is recorded.
#'   Their spells need no `stop`.
#' @param missing_start,missing_middle,missing_end Strings: see "Periods with no state".
#' @param weights String: a column of sampling weights, which costs, clusters and plots then follow.
#' @param cluster String: a column of sampling units, such as the clinic, for the standard errors of later analyses.
#'   A subject with no weight or cluster is left out, and [left_out()] lists them.
#' @return A list of class `trajmix_sequences`, with subjects in order of first appearance. It has `print()`,
#'   [plot()][plot.trajmix_sequences] and `as.matrix()` methods. The matrix has `"(missing)"` for the missing state
#'   and `NA` after the end of a sequence, and joins channels with `+`. `tidy()` has the same in long form: the
#'   subject column, the number of the `period` and its `state`.
#' @examples
#' stays <- data.frame(
#'   id = c(1, 1, 1, 2, 3),
#'   diagnosed = as.Date(c("2021-03-01", "2021-03-01", "2021-03-01", "2021-06-10", "2021-07-01")),
#'   place = c("emergency", "hospital", "gp", "dead", NA),
#'   from = as.Date(c("2021-03-09", "2021-03-09", "2021-04-01", "2021-07-02", NA)),
#'   to = as.Date(c("2021-03-09", "2021-03-17", "2021-04-01", NA, NA))
#' )
#' care <- state_sequences(stays, "id", "place", "from", "to",
#'   unit = "week", origin = "diagnosed", periods = 6,
#'   priority = c("hospital", "emergency", "gp"), fill = "home", absorbing = "dead"
#' )
#' as.matrix(care)
#' @export
state_sequences <- function(data, subject = NULL, state, time = NULL, stop = NULL, ..., unit = NULL, origin = NULL,
                            periods = NULL, entry = NULL, exit = NULL, stop_included = TRUE,
                            rule = c("priority", "longest", "first", "last"), priority = NULL, states = NULL,
                            fill = NULL, absorbing = NULL, missing_start = c("state", "drop"),
                            missing_middle = c("state", "drop", "carry"), missing_end = c("drop", "state", "carry"),
                            weights = NULL, cluster = NULL) {
  check_no_dots(...)
  check_data_frame(data, "data")
  if (missing(state)) abort("argument", "Name the column or columns of states as `state`.")
  time <- check_column_name(time, "time")
  unused <- c("stop", "unit", "origin", "entry", "exit", "stop_included", "rule", "priority")
  unused <- intersect(unused, names(match.call()))
  if (is.null(time) && length(unused) > 0) {
    abort("argument", "Without `time` the data are wide, and have no use for ", ticked(unused), ".")
  }
  if (is.null(time) && is.null(subject) && "id" %in% names(data)) subject <- "id"
  columns <- if (is.null(time)) wide_channels(state, names(data)) else long_channels(state)
  recipe <- list(
    subject = check_column_name(subject, "subject", optional = is.null(time)), columns = columns, time = time,
    stop = check_column_name(stop, "stop"), entry = check_column_name(entry, "entry"),
    exit = check_column_name(exit, "exit"), weights = check_column_name(weights, "weights"),
    cluster = check_column_name(cluster, "cluster"), unit = unit, origin = check_origin(origin),
    periods = if (!is.null(periods)) check_count(periods, "periods", most = most_periods),
    stop_included = check_flag(stop_included, "stop_included"), rule = check_choice(rule),
    missing = c(
      start = check_choice(missing_start), middle = check_choice(missing_middle), end = check_choice(missing_end)
    )
  )
  settings <- list(states = states, priority = priority, fill = fill, absorbing = absorbing)
  recipe[names(settings)] <- Map(by_channel, settings, names(settings), list(names(columns)))
  build_sequences(data, recipe)
}

most_periods <- 10000
most_sequence_cells <- 2e8

# The result's recipe has all that was learnt from the data, and reads new subjects in the same way.
build_sequences <- function(data, recipe) {
  read <- if (is.null(recipe$time)) read_wide_states(data, recipe) else read_state_records(data, recipe)
  recipe <- read$recipe
  recipe$is_frozen <- TRUE
  channels <- Map(function(codes, states, fill, absorbing) {
    absorbed <- absorb_states(codes, match(absorbing, states), read$ids[[1]])
    if (!is.null(fill)) absorbed$codes[is.na(absorbed$codes) & read$is_followed] <- match(fill, states)
    absorbed
  }, read$codes, recipe$states, recipe$fill, recipe$absorbing)
  raise_cautions(c(unlist(unname(lapply(channels, `[[`, "caution"))), twin_label_cautions(recipe$states)))
  x <- new_sequences(lapply(channels, `[[`, "codes"), read$ids, recipe, read$axis, read$left_out)
  x[c("ends", "numbered_rows")] <- list(read$ends, read$numbered_rows)
  with_sequence_sampling(x, read$sampling)
}

# `codes` has a matrix for each channel, with NA for no state. The result's has such a list for each imputation, in
# which states count from 1, the missing state comes last, and 0 follows the end. The `axis` has a `title` and the
# `values` at which periods start. Callers may add each subject's `ends`, from sequence_ends(), and, where the ids are
# only row numbers, the `numbered_rows`: columns that other data must match before they are joined by position.
new_sequences <- function(codes, ids, recipe, axis, left_out = NULL) {
  settled <- settle_missing_states(codes, lengths(recipe$states), recipe$missing)
  if (settled$is_shifted) axis <- position_axis(ncol(codes[[1]]), "Position in the sequence")
  if (is.null(left_out)) left_out <- unused_records(ids, integer(), "subject", character())
  structure(class = "trajmix_sequences", list(
    ids = ids, codes = list(settled$codes), recipe = recipe, axis = axis, weights = NULL, cluster = NULL,
    changed = settled$changed, left_out = left_out
  ))
}

position_axis <- function(periods, title = "Period") {
  list(values = seq_len(periods), title = title)
}

# Rows for left_out(), about some of the `ids`.
unused_records <- function(ids, subjects, unit, reason, rows = NA_integer_) {
  own <- lapply(list(unit = unit, row = rows, reason = reason), rep_len, length(subjects))
  beside(as_frame(lapply(ids, `[`, subjects), length(subjects)), own)
}

check_sequence_size <- function(subjects, periods) {
  if (periods > most_periods || as.double(subjects) * periods > most_sequence_cells) {
    abort(
      "limit", "There would be ", counted(periods, "period"), " for ", counted(subjects, "subject"), "; the limits ",
      "are ", counted(most_periods, "period"), " and ", counted(most_sequence_cells, "state"), " in all. Look for a ",
      "mistyped time, set `periods`, or take a longer `unit`."
    )
  }
}

# A setting for each channel, from one for all or a list.
by_channel <- function(value, name, channels) {
  if (is.data.frame(value)) abort_argument(name, "a vector or matrix, or a list with one for each channel", value)
  if (!is.list(value)) value <- rep(list(value), length(channels))
  if (is.null(names(value)) && length(value) == length(channels)) names(value) <- channels
  if (is.null(names(value)) || !all(names(value) %in% channels) || anyDuplicated(names(value))) {
    abort("argument", "As a list, `", name, "` must be named by the channels: ", ticked(channels), ".")
  }
  stats::setNames(value[channels], channels)
}

take_sequences <- function(x, subjects) {
  x$ids <- take_rows(x$ids, subjects)
  x$codes <- take_codes(x$codes, subjects)
  x$changed <- x$changed[subjects, , drop = FALSE]
  x[c("weights", "cluster", "ends")] <- list(x$weights[subjects], x$cluster[subjects], x$ends[subjects])
  x
}

take_codes <- function(codes, rows) {
  lapply(codes, lapply, function(channel) channel[rows, , drop = FALSE])
}

sequence_weights <- function(x) {
  if (is.null(x$weights)) rep(1, nrow(x$ids)) else x$weights
}

sequence_lengths <- function(x) {
  rowSums(x$codes[[1]][[1]] > 0)
}

# For each subject, the number of periods with any state but the missing one.
known_periods <- function(x) {
  rowSums(Reduce(`|`, Map(function(codes, count) codes > 0 & codes <= count, x$codes[[1]], lengths(x$recipe$states))))
}

has_states <- function(x) {
  known_periods(x) > 0
}

missing_label <- "(missing)"

state_labels <- function(x) {
  lapply(x$recipe$states, c, missing_label)
}

id_labels <- function(ids) {
  comparable_ids(subject_keys(ids[[1]], names(ids)), "")[[1]]
}
