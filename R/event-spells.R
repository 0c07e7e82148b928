# Turns event data into spells: stretches of follow-up with constant covariates.

# How a spell ends, for one cause. The core has the same codes.
endings <- c(passed = 0, event = 1, within = 2)

# The records as spells from time 0 `until` a time for each subject.
spells_until <- function(records, until) {
  is_first <- differs_from_last(records$subject)
  start <- if (is.null(records$entry)) numeric(length(is_first)) else records$entry * !is_first
  stop <- pmin(ifelse(c(is_first[-1], TRUE), Inf, c(start[-1], Inf)), until[records$subject])[seq_along(start)]
  spells <- list(rows = records$rows, subject = records$subject, start = start, stop = stop)
  lapply(spells, `[`, which(stop > start))
}

# With each spell's `cause` (0 for none), `ending` for that cause, and the subject's `entry` on the first.
observed_spells <- function(records, subjects) {
  if (is.null(records$status)) records$status <- rep(1L, length(records$rows))
  spells <- spells_until(records, of_subjects(records$exit, records, subjects))
  is_last <- is_last_row(spells$subject)[seq_along(spells$rows)]
  within <- which(!is.na(records$right))
  spells$cause <- is_last * of_subjects(replace(records$status, within, 0L), records, subjects)[spells$subject]
  spells$ending <- rep(endings[["event"]], length(spells$rows))
  if (length(within) > 0) {
    intervals <- lapply(records[c("rows", "subject", "exit", "right", "status")], `[`, within)
    spells <- Map(c, spells, c(unname(intervals), list(rep(endings[["within"]], length(within)))))
    spells <- lapply(spells, `[`, order(spells$subject))
  }
  entry <- if (is.null(records$entry)) 0 else of_subjects(records$entry, records, subjects, rev)[spells$subject]
  c(spells, list(entry = entry * differs_from_last(spells$subject)))
}

# Up to the last visit, if there is a clock, and at least up to entry.
history_spells <- function(block, records, table, outcomes) {
  until <- numeric(length(table$ids))
  if (!is.null(records$entry)) until <- of_subjects(records$entry, records, length(until), rev)
  for (visits in outcomes[!is.null(block$clock)]) {
    measured <- measured_units(c(visits["rows"], visits$marks))
    clock <- table$values[[block$clock]][visits$rows[measured]]
    until <- pmax(until, latest_times(clock, visits$subject[measured], length(until)), na.rm = TRUE)
  }
  spells <- spells_until(records, until)
  c(spells, lapply(c(cause = 0, ending = 0, entry = 0), rep, length(spells$rows)))
}

#' @export
read_follow_up.trajmix_event <- function(part, table, outcomes) {
  if (length(part$designs) == 0) {
    return(list(rows = integer(), subject = integer(), informs = FALSE))
  }
  read <- event_records(part, table)
  check_records(part, read$records, table$ids)
  spells <- if (part$given == "everything") {
    with_visit_counts(observed_spells(read$records, length(table$ids)), part, read$records, table, outcomes)
  } else {
    history_spells(part, read$records, table, outcomes)
  }
  list(
    rows = spells$rows, subject = spells$subject, marks = spells[-(1:2)], informs = TRUE, lacking = read$lacking,
    lost = if (part$cause == 1) read$lost
  )
}

# A subject's first spell says whether there are `no_visits`, and how many measurements are `late`. Every
# spell has the clock's time at the `last_visit`.
with_visit_counts <- function(spells, block, records, table, outcomes) {
  rows <- unlist(lapply(outcomes, `[[`, "rows"), use.names = FALSE)
  subject <- unlist(lapply(outcomes, `[[`, "subject"), use.names = FALSE)
  late <- if (!is.null(block$clock)) subject[rows %in% visits_after_event(block, records, table)]
  count <- function(subject) tabulate(as.integer(subject), length(table$ids))[spells$subject]
  is_first <- differs_from_last(spells$subject)
  clock <- if (!is.null(block$clock)) table$values[[block$clock]][rows]
  last_visit <- latest_times(as.double(clock), subject, length(table$ids))[spells$subject]
  c(spells, list(no_visits = is_first & count(subject) == 0, late = is_first * count(late), last_visit = last_visit))
}

visits_after_event <- function(block, records, table) {
  time <- if (is.null(records$right)) records$exit else pmax(records$exit, records$right, na.rm = TRUE)
  time <- of_subjects(replace(time, records$status == 0, NA), records, length(table$ids))
  rows <- table$groups$rows
  rows[which(table$values[[block$clock]][rows] > time[table$groups$subject] * (1 + 1e-9))]
}

# The rows that are to be dropped because they follow the event.
late_visits <- function(model, table) {
  block <- Find(is_event, model$blocks)
  if (identical(block$after_event, "drop") && block$given == "everything") {
    visits_after_event(block, event_records(block, table)$records, table)
  }
}
