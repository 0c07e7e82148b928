# Turns event data into spells: stretches of follow-up with constant covariates.

# How a spell ends, for one cause. The core has the same codes.
endings <- c(passed = 0, event = 1, within = 2)

# A record for each subject or, in start-stop form, for each of their spells in order: its `rows`,
# `subject`, and whichever of `entry`, `exit`, `right` and `status` the block reads. A subject's records
# stop before the first incomplete one. Those are `lost`, and a subject left with none is `lacking`.
event_records <- function(block, table) {
  rows <- if (block$start_stop) table$groups$rows else table$groups$first
  records <- list(rows = rows, subject = if (block$start_stop) table$groups$subject else seq_along(rows))
  timing <- block$designs[intersect(c("entry", "exit", "right", "status"), names(block$designs))]
  records <- c(records, lapply(timing, raw_values, take_rows(table$values, rows)))
  if (!is.null(records$status)) records$status <- cause_numbers(block$coding, records$status, timing$status$label)
  if (block$start_stop) records <- distinct_spells(records, table$values[block$designs$covariates$columns])
  if (!is.null(records$right)) records <- with_intervals(records)
  gap <- visit_gaps(block$designs["covariates"], take_rows(table$values, records$rows), NULL)
  for (role in rev(setdiff(names(timing), "right"))) gap[is.na(records[[role]])] <- paste0("missing `", timing[[role]]$label, "`")
  is_cut <- running_sums(cbind(!is.na(gap)), records$subject)[, 1] > 0
  is_first <- differs_from_last(records$subject)
  lacking <- rep("no event data", length(table$ids))
  lacking[records$subject[is_first]] <- sub("^missing", "no value of", gap[is_first])
  gap[is_cut & is.na(gap)] <- "after an incomplete spell"
  lost <- list(unit = "spell", rows = records$rows[is_cut], reason = gap[is_cut])
  list(records = lapply(records, `[`, which(!is_cut)), lacking = lacking, lost = lost)
}

# Rows that are only visits hold no spell, and a spell may be repeated on several visits.
distinct_spells <- function(records, covariates) {
  timing <- records[-(1:2)]
  keys <- c(records["subject"], timing, take_rows(covariates, records$rows))
  kept <- do.call(order, c(unname(keys), method = "radix"))
  is_new <- Reduce(`|`, lapply(keys, function(key) differs_from_last(match(key, key)[kept])))
  lapply(records, `[`, kept[is_new & !Reduce(`&`, lapply(timing, is.na))[kept]])
}

# `right` stays only where the event is known to lie in an interval.
with_intervals <- function(records) {
  is_seen <- is.finite(records$right)
  is_open <- is_seen & is.na(records$exit)
  records$exit[is_open] <- if (is.null(records$entry)) 0 else records$entry[is_open]
  records$status <- as.integer(is_seen)
  records$right[which(!is_seen | records$right == records$exit)] <- NA
  records
}

check_records <- function(block, records, ids) {
  label <- function(role) paste0("`", block$designs[[role]]$label, "`")
  refuse <- function(is_wrong, ...) {
    if (any(is_wrong, na.rm = TRUE)) {
      abort("event_time", ..., " for ", naming("subject", ids[unique(records$subject[which(is_wrong)])]), ".", remedy)
    }
  }
  remedy <- " Correct the data, or leave out those who were never at risk."
  entry <- if (is.null(records$entry)) 0 else records$entry
  refuse(entry < 0, "The entry time ", label("entry"), " is negative")
  if (is.null(records$exit)) {
    return(invisible())
  }
  is_interval <- if (is.null(records$right)) FALSE else !is.na(records$right)
  refuse(is.infinite(records$exit), "The event time ", label("exit"), " is infinite")
  refuse(
    records$exit < entry | records$exit == entry & !is_interval, "The event time ", label("exit"), " is ",
    if (is.null(records$entry)) "zero or less" else paste("not after", label("entry"))
  )
  refuse(records$right < records$exit, label("right"), " is before ", label("exit"))
  follows <- !differs_from_last(records$subject)
  before <- function(values) c(NA, values)[seq_along(values)]
  remedy <- " Each spell must start where the last one ended, and only the last may end in an event."
  refuse(follows & abs(entry - before(records$exit)) > 1e-8 * records$exit, "Spells overlap or leave a gap")
  refuse(follows & before(records$status) > 0, "Follow-up goes on after an event")
}

# The records as spells from time 0 `until` a time for each subject.
spells_until <- function(records, until) {
  is_first <- differs_from_last(records$subject)
  start <- if (is.null(records$entry)) numeric(length(is_first)) else records$entry * !is_first
  stop <- pmin(ifelse(c(is_first[-1], TRUE), Inf, c(start[-1], Inf)), until[records$subject])[seq_along(start)]
  spells <- list(rows = records$rows, subject = records$subject, start = start, stop = stop)
  lapply(spells, `[`, which(stop > start))
}

# A value of each subject's last record, or with `rev`, of the first.
of_subjects <- function(values, records, subjects, direction = identity) {
  replace(rep(NA_real_, subjects), direction(records$subject), direction(values))
}

# With each spell's `cause` (0 for none), `ending` for that cause, and the subject's `entry` on the first.
observed_spells <- function(records, subjects) {
  if (is.null(records$status)) records$status <- rep(1L, length(records$rows))
  spells <- spells_until(records, of_subjects(records$exit, records, subjects))
  is_last <- c(differs_from_last(spells$subject)[-1], TRUE)[seq_along(spells$rows)]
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
    latest <- order(clock, na.last = NA)
    last <- of_subjects(clock[latest], list(subject = visits$subject[measured][latest]), length(until))
    until <- pmax(until, last, na.rm = TRUE)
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
  is_whole <- part$given == "everything"
  spells <- if (is_whole) observed_spells(read$records, length(table$ids)) else history_spells(part, read$records, table, outcomes)
  if (is_whole && !is.null(part$clock)) {
    late <- intersect(visits_after_event(part, read$records, table), unlist(lapply(outcomes, `[[`, "rows")))
    subject <- table$groups$subject[match(late, table$groups$rows)]
    spells$late <- tabulate(subject, length(table$ids))[spells$subject] * differs_from_last(spells$subject)
  }
  list(
    rows = spells$rows, subject = spells$subject, marks = spells[-(1:2)], informs = TRUE, lacking = read$lacking,
    lost = if (part$cause == 1) read$lost
  )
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
