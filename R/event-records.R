# Reads and checks the event data, as the user recorded them.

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
  gap <- visit_gaps(hazard_designs(block), take_rows(table$values, records$rows))
  for (role in rev(setdiff(names(timing), "right"))) {
    gap[is.na(records[[role]])] <- paste0("missing `", timing[[role]]$label, "`")
  }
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
  kept <- order_rows(keys)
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
