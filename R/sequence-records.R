# Sequences from records with times: visits and contacts, or spells.

long_channels <- function(state) {
  state <- tryCatch(state, error = function(error) NULL)
  if (!is.character(state) || length(state) == 0 || anyNA(state) || anyDuplicated(state)) {
    abort("argument", "With `time`, `state` must name one column of `data` for each channel, in quotes.")
  }
  as.list(stats::setNames(nm = state))
}

check_origin <- function(origin) {
  if (!is.null(origin) && (length(origin) != 1 || !is.atomic(origin) || is.na(origin))) {
    abort_argument("origin", "the name of a column, or one date or number", origin)
  }
  origin
}

read_state_records <- function(data, recipe) {
  table <- record_table(data, recipe)
  recipe <- table$recipe
  records <- table$records
  follow_up <- follow_up_limits(table$subjects, recipe, table$ids[[1]])
  clock <- period_clock(recipe, follow_up$origin)
  records <- timed_records(records, table$codes, recipe, follow_up, clock)
  if (is.null(recipe$periods)) recipe$periods <- last_period(records, follow_up, clock)
  check_sequence_size(nrow(table$ids), recipe$periods)
  records$reason[is.na(records$reason) & records$first > recipe$periods] <- "after the last period"
  used <- which(is.na(records$reason))
  codes <- lapply(stats::setNames(nm = names(table$codes)), function(channel) {
    own <- used[!is.na(table$codes[[channel]][used])]
    states <- c(take_rows(records, own), list(code = table$codes[[channel]][own]))
    period_states(states, channel, recipe, clock, follow_up, table$ids[[1]])
  })
  list(
    recipe = recipe, codes = codes, ids = table$ids, axis = period_axis(recipe, clock),
    is_followed = followed_periods(follow_up, clock, recipe$periods),
    sampling = table$subjects,
    left_out = left_out_records(records, table$ids, recipe),
    ends = sequence_ends(take_rows(records, used), recipe, follow_up, clock)
  )
}

# The `records` that have a state or a time, and their `codes`; and the `subjects` and `ids`, in order of appearance.
record_table <- function(data, recipe) {
  origin <- recipe$origin
  timed <- c(unlist(recipe[c("time", "stop", "entry", "exit")]), origin = if (is.character(origin)) origin)
  sampled <- c(recipe$weights, recipe$cluster)
  columns <- take_columns(data, unique(c(recipe$subject, timed, unlist(recipe$columns), sampled)))
  given <- c(columns[unique(timed)], if (!is.null(origin) && !is.character(origin)) list(origin = origin))
  times <- Map(sequence_time, given, names(given))
  recipe$kind <- sequence_time_kind(given, recipe)
  coded <- code_channels(columns[unlist(recipe$columns)], recipe)
  values <- c(times[unique(timed)], coded$codes, sampling_columns(columns, recipe))
  key <- subject_keys(columns[[recipe$subject]], recipe$subject)
  groups <- group_rows(key, as_frame(values), recipe$time, recipe$subject)
  groups$subject <- match(seq_along(groups$first), order(groups$first))[groups$subject]
  ids <- take_rows(columns[recipe$subject], sort(groups$first))
  constant <- c(timed[setdiff(names(timed), c("time", "stop"))], sampled)
  subjects <- subject_columns(values, unique(constant), groups, ids[[1]])
  recipe <- coded$recipe
  if (!isTRUE(recipe$is_frozen)) {
    roles <- stats::setNames(values[timed], names(timed))
    if (is.character(origin)) roles$origin[groups$rows] <- subjects[[origin]][groups$subject]
    if (length(given) > length(unique(timed))) roles$origin <- recipe$start <- times[[length(times)]]
    recipe <- settle_periods(recipe, roles)
  }
  is_record <- Reduce(`|`, lapply(c(coded$codes, values[recipe$time]), function(column) !is.na(column[groups$rows])))
  rows <- groups$rows[is_record]
  records <- list(
    row = rows, subject = groups$subject[is_record], from = values[[recipe$time]][rows],
    to = values[[c(recipe$stop, recipe$time)[1]]][rows]
  )
  codes <- lapply(coded$codes, `[`, rows)
  list(recipe = recipe, records = as_frame(records), codes = codes, subjects = subjects, ids = ids)
}

# For each subject: the `origin`, and follow-up `from` a time up `to` another, which `last` is the last moment of.
follow_up_limits <- function(subjects, recipe, ids) {
  origin <- if (is.character(recipe$origin)) subjects[[recipe$origin]] else rep(recipe$start, length(ids))
  entry <- if (is.null(recipe$entry)) -Inf else subjects[[recipe$entry]]
  exit <- if (is.null(recipe$exit)) rep(Inf, length(ids)) else subjects[[recipe$exit]]
  exit[is.na(exit)] <- Inf
  to <- exit + recipe$grain[["exit"]]
  last <- exit + recipe$grain[["exit"]] * (1 - 1e-6)
  reversed <- ids[which(last < entry)]
  if (length(reversed) > 0) {
    abort("time", "`", recipe$exit, "` is before `", recipe$entry, "` for ", naming("subject", reversed), ".")
  }
  list(origin = origin, from = pmax(origin, entry), to = to, last = last)
}

# The records cut to follow-up, with their `first` and `last` periods, or the `reason` why they are of no use.
timed_records <- function(records, codes, recipe, follow_up, clock) {
  subject <- records$subject
  start <- follow_up$from[subject]
  is_final <- Reduce(`&`, Map(function(codes, states, absorbing) {
    is.na(codes) | codes %in% match(absorbing, states)
  }, codes, recipe$states, recipe$absorbing))
  # An absorbing state that began earlier still holds when follow-up starts.
  records$to[is_final] <- records$from[is_final] <- pmax(records$from, start)[is_final]
  check_spell_ends(records, recipe)
  to <- records$to + recipe$grain[["stop"]]
  reason <- rep(NA_character_, nrow(records))
  reason[Reduce(`&`, lapply(codes, is.na))] <- paste("missing", ticked(names(codes)))
  reason[which(records$from < start & to <= start)] <- "before follow-up"
  reason[which(pmax(records$from, start) > follow_up$last[subject])] <- "after follow-up"
  reason[is.na(records$from)] <- paste("missing", ticked(recipe$time))
  reason[is.na(start)] <- paste("missing", ticked(recipe$entry))
  reason[is.na(follow_up$origin[subject])] <- paste("missing", ticked(recipe$origin))
  records$from <- pmax(records$from, start)
  records$to <- pmin(to, follow_up$to[subject])
  records$first <- clock$period(records$from, subject)
  records$last <- if (is.null(recipe$stop)) records$first else pmax(records$first, clock$ending(records$to, subject))
  records$reason <- reason
  records
}

check_spell_ends <- function(records, recipe) {
  open <- records$row[is.na(records$to) & !is.na(records$from)]
  if (length(open) > 0) {
    abort(
      "time", "`", recipe$stop, "` is missing in ", naming("row", sort(open)), ". Give a contact its own start, and ",
      "a spell that goes on the end of follow-up."
    )
  }
  reversed <- records$row[which(records$to < records$from & records$to + recipe$grain[["stop"]] <= records$from)]
  if (length(reversed) > 0) {
    abort("time", "`", recipe$stop, "` is before `", recipe$time, "` in ", naming("row", sort(reversed)), ".")
  }
}

# The first and last periods in which each subject was followed. None is, if the first is after the last.
followed_range <- function(follow_up, clock) {
  subjects <- seq_along(follow_up$from)
  first <- clock$period(follow_up$from, subjects)
  last <- rep(Inf, length(subjects))
  ends <- which(is.finite(follow_up$to))
  last[ends] <- pmax(first[ends], clock$ending(follow_up$to[ends], ends))
  never <- is.na(first) | follow_up$last < follow_up$from
  list(first = replace(first, never, 1), last = replace(last, never, 0))
}

last_period <- function(records, follow_up, clock) {
  last <- c(records$last[is.na(records$reason)], followed_range(follow_up, clock)$last)
  last <- max(0, last[is.finite(last)])
  if (last == 0) abort("no_data", "No record lies within follow-up. Check `origin`, `entry` and `exit`.")
  last
}

followed_periods <- function(follow_up, clock, periods) {
  range <- followed_range(follow_up, clock)
  outer(range$first, seq_len(periods), `<=`) & outer(range$last, seq_len(periods), `>=`)
}

# For each subject, the last time that its sequence draws on, counted from any origin. With `fill`, having no record
# is information too.
sequence_ends <- function(records, recipe, follow_up, clock) {
  subjects <- seq_along(follow_up$origin)
  window <- clock$start(recipe$periods + 1, subjects) - recipe$grain[["time"]]
  ends <- pmin(window, follow_up$to - recipe$grain[["exit"]])
  if (is.null(unlist(recipe$fill))) {
    latest <- order(records$to)
    recorded <- replace(rep(-Inf, length(subjects)), records$subject[latest], records$to[latest])
    ends <- pmin(ends, recorded - recipe$grain[["stop"]])
  }
  if (is.null(recipe$origin) && recipe$kind != "dates") ends else ends - follow_up$origin
}

left_out_records <- function(records, ids, recipe) {
  lost <- which(!is.na(records$reason))
  lost <- lost[order(records$row[lost])]
  unit <- if (is.null(recipe$stop)) "record" else "spell"
  unused_records(ids, records$subject[lost], unit, records$reason[lost], records$row[lost])
}
