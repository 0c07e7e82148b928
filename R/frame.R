# The input stage that all fitting and predicting shares: reads, checks, orders and leaves out.

subject_level_columns <- function(model) {
  unique(c(part_columns(model$structure), model$weights, model$cluster))
}

model_columns <- function(model) {
  of_blocks <- unlist(lapply(model$blocks, part_columns), use.names = FALSE)
  unique(c(model$subject, model$time, of_blocks, subject_level_columns(model)))
}

# `data` has the model's columns as they arrived. The frame has, in the engine's order of subjects,
# their `ids`, `first` rows, `subjects` (subject-level values), `weights` and `cluster`; for each
# block, its `visits`; and what was `left_out`. When `fitting`, subjects without outcomes are too.
# With `keep_unmeasured`, visits that lack only the outcome are kept and marked.
read_frame <- function(model, data, fitting = TRUE, keep_unmeasured = FALSE) {
  key <- subject_keys(data[[model$subject]], model$subject)
  values <- read_values(model, data)
  groups <- group_rows(key, values, model$time, model$subject)
  ids <- data[[model$subject]][groups$first]
  subjects <- subject_columns(values, subject_level_columns(model), groups, ids)
  for (name in names(Filter(anyNA, values[names(subjects)]))) {
    values[[name]][groups$rows] <- subjects[[name]][groups$subject]
  }
  gaps <- lapply(model$blocks, function(block) {
    visit_gaps(if (keep_unmeasured) covariate_designs(block) else block$designs, values, model$time)
  })
  usable <- lapply(gaps, function(gap) is.na(gap)[groups$rows])
  if (fitting) for (block in model$blocks) check_not_typed_once(block, values, groups)
  exclusion <- subject_exclusions(model, subjects, groups, if (fitting) usable)
  kept <- which(is.na(exclusion))
  number <- cumsum(is.na(exclusion)) * is.na(exclusion)
  frame <- list(
    ids = ids[kept], first = groups$first[kept], subjects = take_rows(subjects, kept),
    visits = lapply(usable, block_visits, values, groups$rows, number[groups$subject], length(kept)),
    left_out = left_out_table(gaps, exclusion, groups)
  )
  if (keep_unmeasured) frame$visits <- Map(mark_unmeasured, frame$visits, model$blocks)
  if (length(kept) == 0) {
    empty <- names(Filter(function(column) all(is.na(column)), values))
    abort(
      "no_data", "No subject can be used: ", toString(describe_left_out(frame$left_out)), ".",
      if (length(empty) > 0) paste0(" There are no values in ", ticked(empty), ".")
    )
  }
  c(frame, sampling_design(model, frame))
}

read_values <- function(model, data) {
  of_parts <- unlist(lapply(c(list(model$structure), model$blocks), part_columns))
  values <- plain_columns(data[unique(c(model$time, of_parts, model$weights))], model$codes)
  for (name in setdiff(model$cluster, names(values))) {
    values[[name]] <- subject_keys(data[[name]], name)
  }
  for (name in model$time) check_numeric(values[[name]], name, "The time")
  for (name in model$weights) check_numeric(values[[name]], name, "The weight")
  for (part in c(list(model$structure), model$blocks)) check_values(part, values)
  values
}

# For each row, why the designs cannot use it, or NA. The outcome comes first.
visit_gaps <- function(designs, values, time) {
  reason <- rep(NA_character_, nrow(values))
  lacking <- rep(FALSE, nrow(values))
  for (design in designs) {
    if (anyNA(values[design$columns])) lacking <- lacking | has_missing(design, values)
  }
  if (!is.null(time)) lacking <- lacking | is.na(values[[time]])
  rows <- which(lacking)
  for (name in rev(unique(c(designs$response$columns, time, design_columns(designs))))) {
    reason[rows[is.na(values[[name]][rows])]] <- paste0("missing `", name, "`")
  }
  reason
}

# Leaving out every later visit would be a different analysis, and filling in would be a guess.
check_not_typed_once <- function(block, values, groups) {
  covariates <- setdiff(part_columns(block), block$designs$response$columns)
  for (name in names(Filter(anyNA, values[covariates]))) {
    known <- !is.na(values[[name]][groups$rows])
    lost <- !is.na(visit_gaps(covariate_designs(block), values, NULL))
    has_value <- groups$subject %in% groups$subject[known]
    if (any(known) && !anyDuplicated(groups$subject[known]) && mean(lost[groups$rows[has_value]]) > 0.4) {
      abort(
        "typed_once", "`", name, "` has a value on only one row of each subject, so their other ",
        "visits would be left out. If it holds for the whole subject, copy it to every row."
      )
    }
  }
}

subject_exclusions <- function(model, subjects, groups, usable) {
  reason <- rep(NA_character_, nrow(subjects))
  lacking <- has_missing(model$structure$designs$membership, subjects)
  for (name in rev(names(subjects))) {
    is_needed <- lacking | name %in% c(model$weights, model$cluster)
    reason[is_needed & is.na(subjects[[name]])] <- paste0("no value of `", name, "`")
  }
  if (!is.null(usable)) {
    measured <- tabulate(groups$subject[Reduce(`|`, usable)], nrow(subjects)) > 0
    reason[!measured] <- "no usable measurement"
  }
  reason
}

# `subject` is 0 in the rows of those left out.
block_visits <- function(usable, values, rows, subject, subjects) {
  used <- usable & subject > 0
  if (!all(used)) {
    rows <- rows[used]
    subject <- subject[used]
  }
  list(
    rows = rows, subject = subject, data = take_rows(values, rows),
    offsets = c(0L, cumsum(tabulate(subject, subjects)))
  )
}

mark_unmeasured <- function(visits, block) {
  c(visits, list(unmeasured = has_missing(block$designs$response, visits$data)))
}

sampling_design <- function(model, frame) {
  weights <- rep(1, length(frame$ids))
  if (!is.null(model$weights)) {
    weights <- as.double(frame$subjects[[model$weights]])
    if (any(weights < 0)) {
      abort(
        "weights", "The weight `", model$weights, "` is negative for ",
        naming("subject", frame$ids[weights < 0]), "."
      )
    }
    if (all(weights == 0)) abort("weights", "The weight `", model$weights, "` is zero for everyone.")
    weights <- weights / mean(weights[weights > 0])
  }
  list(weights = weights, cluster = if (!is.null(model$cluster)) frame$subjects[[model$cluster]])
}
