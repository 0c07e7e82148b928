# The input stage that all fitting and predicting shares: reads, checks, orders and leaves out.

subject_level_columns <- function(model) {
  of_blocks <- unlist(lapply(model$blocks, `[[`, "subject_level"), use.names = FALSE)
  unique(c(part_columns(model$structure), model$weights, model$freq, model$cluster, of_blocks))
}

time_columns <- function(model) {
  unique(c(model$time, unlist(lapply(model$blocks, `[`, c("time", "clock")), use.names = FALSE)))
}

model_columns <- function(model) {
  of_blocks <- unlist(lapply(model$blocks, part_columns), use.names = FALSE)
  unique(c(model$subject, time_columns(model), of_blocks, subject_level_columns(model)))
}

# `data` has the model's columns as they arrived; rows after the first `visit_rows` are no visits.
# The frame has, in the engine's order of subjects, their `ids`, `first` rows, `subjects`
# (subject-level values), `weights` and `cluster`; for each block, its `visits`; and what was
# `left_out`. When `fitting`, subjects without outcomes are too. With `keep_unmeasured`, visits that
# lack only the outcome are kept and marked. `sample`, if given, has the first rows of the subjects to keep.
read_frame <- function(model, data, fitting = TRUE, keep_unmeasured = FALSE, visit_rows = nrow(data), sample = NULL) {
  table <- read_table(model, data, visit_rows)
  if (fitting) for (block in outcome_blocks(model)) check_not_typed_once(block, table$values, table$groups)
  readings <- lapply(outcome_blocks(model), read_outcome, table, keep_unmeasured)
  readings <- c(readings, lapply(Filter(Negate(is_outcome), model$blocks), read_follow_up, table, readings))
  exclusion <- subject_exclusions(model, table$subjects, readings, fitting)
  if (!is.null(sample)) exclusion <- ifelse(table$groups$first %in% sample, NA_character_, "not fitted")
  kept <- which(is.na(exclusion))
  number <- cumsum(is.na(exclusion)) * is.na(exclusion)
  frame <- list(
    ids = table$ids[kept], first = table$groups$first[kept], subjects = take_rows(table$subjects, kept),
    visits = Map(block_visits, readings, block_values(model, table$values)[names(readings)], list(number)),
    left_out = left_out_table(readings, exclusion, table)
  )
  if (length(kept) == 0) {
    empty <- names(Filter(function(column) all(is.na(column)), table$values))
    abort(
      "no_data", "No subject can be used: ", toString(describe_left_out(frame$left_out)), ".",
      if (length(empty) > 0) paste0(" There are no values in ", ticked(empty), ".")
    )
  }
  c(frame, sampling_design(model, frame))
}

# The plain `values` of all rows, their `groups` by subject, and the `ids` and values of `subjects`.
read_table <- function(model, data, visit_rows) {
  key <- subject_keys(data[[model$subject]], model$subject)
  values <- read_values(model, data)
  # Subjects who have no ids are put in an order that does not depend on that of the rows.
  if (isTRUE(model$numbers_rows)) key <- order(order_rows(values))
  groups <- group_rows(key, values, model$time, model$subject)
  ids <- data[[model$subject]][groups$first]
  if (isTRUE(model$is_timeless)) check_one_row_each(groups, ids)
  subjects <- subject_columns(values, subject_level_columns(model), groups, ids, model$if_varying)
  for (name in names(Filter(anyNA, values[names(subjects)]))) {
    values[[name]][groups$rows] <- subjects[[name]][groups$subject]
  }
  table <- list(values = values, groups = groups, ids = ids, subjects = subjects, visit_rows = visit_rows)
  c(table, list(time = model$time, codes = model$codes, late = late_visits(model, table)))
}

# A reading has a block's usable `rows` in order, the `subject` of each and any `marks` on them; the
# rows that it `lost`, with the `unit` and `reason`; whether it `informs` enough to keep a subject;
# and, for each subject, anything `lacking` that makes it leave them out.
read_outcome <- function(block, table, keep_unmeasured) {
  lost <- incomplete_rows(if (keep_unmeasured) covariate_designs(block) else block$designs, table$values, block$time)
  late <- setdiff(table$late, lost$rows)
  lost <- list(rows = c(lost$rows, late), reason = c(lost$reason, rep("after the event", length(late))))
  visits <- table$groups[c("rows", "subject")]
  if (length(lost$rows) > 0 || table$visit_rows < nrow(table$values)) {
    is_usable <- replace(seq_len(nrow(table$values)) <= table$visit_rows, lost$rows, FALSE)
    visits <- lapply(visits, `[`, which(is_usable[visits$rows]))
  }
  if (!identical(block$time, table$time)) {
    visits <- lapply(visits, `[`, order(visits$subject, table$values[[block$time]][visits$rows]))
  }
  listed <- order(lost$rows)[seq_len(sum(lost$rows <= table$visit_rows))]
  list(
    rows = visits$rows, subject = visits$subject, informs = TRUE, response = block$designs$response,
    lost = c(list(unit = "measurement"), lapply(lost, `[`, listed)),
    marks = if (keep_unmeasured) list(unmeasured = has_missing(block$designs$response, table$values)[visits$rows])
  )
}

read_values <- function(model, data) {
  of_parts <- unlist(lapply(model_parts(model), function(part) c(part_columns(part), part$subject_level)))
  values <- read_columns(model, data, of_parts)
  for (part in model_parts(model)) check_values(part, values)
  values
}

# The plain values of some `columns`, and of the model's times, weights and clusters.
read_columns <- function(model, data, columns) {
  values <- plain_columns(data[unique(c(time_columns(model), columns, model$weights, model$freq))], model$codes)
  for (name in setdiff(model$cluster, names(values))) values[[name]] <- subject_keys(data[[name]], name)
  for (name in time_columns(model)) check_numeric(values[[name]], name, "The time")
  for (name in c(model$weights, model$freq)) check_numeric(values[[name]], name, "The weight")
  values
}

# The `rows` that the designs cannot use, with the `reason`. The outcome comes first.
incomplete_rows <- function(designs, values, time) {
  lacking <- if (!is.null(time) && anyNA(values[[time]])) is.na(values[[time]]) else FALSE
  for (design in designs) {
    if (anyNA(values[design$columns])) lacking <- lacking | has_missing(design, values)
  }
  rows <- which(lacking)
  reason <- character(length(rows))
  for (name in rev(unique(c(designs$response$columns, time, design_columns(designs))))) {
    reason[is.na(values[[name]][rows])] <- paste0("missing `", name, "`")
  }
  list(rows = rows, reason = reason)
}

# For each row, that reason or NA.
visit_gaps <- function(designs, values) {
  incomplete <- incomplete_rows(designs, values, NULL)
  replace(rep(NA_character_, nrow(values)), incomplete$rows, incomplete$reason)
}

# Leaving out every later visit would be a different analysis, and filling in would be a guess.
check_not_typed_once <- function(block, values, groups) {
  covariates <- setdiff(part_columns(block), block$designs$response$columns)
  for (name in names(Filter(anyNA, values[covariates]))) {
    known <- !is.na(values[[name]][groups$rows])
    lost <- !is.na(visit_gaps(covariate_designs(block), values))
    has_value <- groups$subject %in% groups$subject[known]
    if (any(known) && !anyDuplicated(groups$subject[known]) && mean(lost[groups$rows[has_value]]) > 0.4) {
      abort(
        "typed_once", "`", name, "` has a value on only one row of each subject, so their other ",
        "visits would be left out. If it holds for the whole subject, copy it to every row."
      )
    }
  }
}

subject_exclusions <- function(model, subjects, readings, fitting) {
  reason <- rep(NA_character_, nrow(subjects))
  for (reading in readings) reason[!is.na(reading$lacking)] <- reading$lacking[!is.na(reading$lacking)]
  lacking <- Reduce(`|`, lapply(model$structure$designs, has_missing, subjects))
  for (name in rev(c(part_columns(model$structure), model$weights, model$freq, model$cluster))) {
    is_needed <- lacking | name %in% c(model$weights, model$freq, model$cluster)
    reason[is_needed & is.na(subjects[[name]])] <- paste0("no value of `", name, "`")
  }
  if (fitting) {
    counts <- lapply(readings, function(reading) tabulate(reading$subject, nrow(subjects)) * reading$informs)
    reason[Reduce(`+`, counts) == 0] <- "no usable measurement"
  }
  reason
}

# An item does without the other items, or wide data would be copied once for each.
block_values <- function(model, values) {
  items <- names(Filter(function(block) isTRUE(block$is_item), model$blocks))
  lapply(model$blocks, function(block) {
    if (isTRUE(block$is_item)) values[setdiff(names(values), setdiff(items, part_columns(block)))] else values
  })
}

# `number` is each subject's place in the frame, or 0 for those left out.
block_visits <- function(reading, values, number) {
  visits <- c(list(rows = reading$rows, subject = number[reading$subject]), reading$marks)
  if (any(number == 0)) visits <- lapply(visits, `[`, which(visits$subject > 0))
  c(visits, list(data = take_rows(values, visits$rows), offsets = subject_offsets(visits$subject, max(0, number))))
}

# Data with the subject column that a model without ids implies.
with_row_numbers <- function(model, data) {
  if (isTRUE(model$numbers_rows) && is.data.frame(data)) data[[model$subject]] <- seq_len(nrow(data))
  data
}

check_one_row_each <- function(groups, ids) {
  repeated <- unique(groups$subject[duplicated(groups$subject)])
  if (length(repeated) > 0) {
    abort(
      "repeated_subject", "There is more than one row for ", naming("subject", ids[repeated]),
      ". Keep one wave, or use `fit_lta()`."
    )
  }
}
