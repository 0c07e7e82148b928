# Event data that come as a second data frame are rows of their own, below the visits.

# The columns that the model uses, from each of the data frames.
model_data <- function(model, data, event_data) {
  columns <- model_columns(model)
  if (is.null(event_data)) {
    return(list(data = take_columns(data, columns), event_data = NULL))
  }
  of_visits <- unlist(lapply(outcome_blocks(model), function(block) c(block$time, block$designs$response$columns)))
  of_visits <- c(of_visits, time_columns(model))
  of_events <- unlist(lapply(Filter(is_event, model$blocks), part_columns))
  theirs <- union(model$subject, intersect(setdiff(columns, setdiff(of_visits, of_events)), names(event_data)))
  event_data <- take_columns(event_data, theirs, "event_data")
  data <- take_columns(data, setdiff(columns, setdiff(theirs, c(model$subject, names(data)))))
  check_event_data(model, event_data)
  check_shared_ids(data, event_data, model$subject)
  list(data = data, event_data = event_data)
}

# These faults are found before the rows are stacked, while they still have the user's numbers.
check_event_data <- function(model, event_data) {
  block <- Find(is_event, model$blocks)
  timing <- design_columns(block$designs[!names(block$designs) %in% hazard_roles])
  for (name in intersect(intersect(timing, time_columns(model)), names(event_data))) {
    abort("column", "`", name, "` is the time of visits in `data` and of events in `event_data`. Rename one of them.")
  }
  codes <- c(column_codes(event_data, NULL), block["unbounded"])
  values <- plain_columns(event_data[names(event_data) != model$subject], codes)
  orphans <- which(is.na(subject_keys(event_data[[model$subject]], model$subject)) & rowSums(!is.na(values)) > 0)
  if (length(orphans) > 0) {
    abort("id", "The id `", model$subject, "` is missing in ", naming("row", orphans), " of `event_data`.")
  }
}

# Ids spelt in two ways would make two subjects, one without events and one without measurements.
check_shared_ids <- function(data, event_data, subject, names = c("`data`", "`event_data`")) {
  ids <- lapply(list(data, event_data), function(frame) unique(subject_keys(frame[[subject]], subject)))
  ids <- comparable_ids(ids[[1]], ids[[2]])
  unmatched <- list(setdiff(ids[[1]], c(ids[[2]], NA)), setdiff(ids[[2]], c(ids[[1]], NA)))
  if (all(ids[[1]] %in% c(unmatched[[1]], NA))) {
    abort(
      "id", "No id in ", names[1], " (", a_few(ids[[1]], most = 3), ") is in ", names[2], " (",
      a_few(ids[[2]], most = 3), ")."
    )
  }
  if (is.character(ids[[1]])) {
    loose <- lapply(unmatched, function(id) sub("^0+", "", tolower(trimws(id))))
    for (i in which(loose[[1]] %in% loose[[2]])) {
      abort(
        "id", "The id ", a_few(unmatched[[1]][i]), " of ", names[1], " is ",
        a_few(unmatched[[2]][loose[[2]] == loose[[1]][i]]), " in ", names[2], ". Write `", subject,
        "` in the same way in both."
      )
    }
  }
}

with_event_rows <- function(data, event_data, subject) {
  if (is.null(event_data)) {
    return(data)
  }
  sizes <- c(nrow(data), nrow(event_data))
  columns <- lapply(stats::setNames(nm = union(names(data), names(event_data))), function(name) {
    if (name == subject) {
      return(stack_ids(data[[name]], event_data[[name]], name))
    }
    stack_column(data[[name]], event_data[[name]], sizes, name)
  })
  as_frame(columns, sum(sizes))
}

# In the type of the `first`, if that can hold them all, and otherwise as text.
stack_ids <- function(first, second, name) {
  keys <- comparable_ids(subject_keys(first, name), subject_keys(second, name))
  if (is_text(first)) {
    return(stack_column(first, keys[[2]], NULL, name))
  }
  if (inherits(first, "integer64")) {
    return(if (inherits(second, "integer64")) c(first, second) else unlist(keys))
  }
  converted <- suppressWarnings(as.vector(keys[[2]], typeof(first)))
  again <- comparable_ids(converted, keys[[2]])
  is_exact <- isTRUE(all(again[[1]] == again[[2]] | is.na(keys[[2]])))
  if (is_exact) pad_like(first, c(unclass(first), converted)) else unlist(keys)
}

# Either part may be NULL. The column keeps the attributes of the first that is there.
stack_column <- function(first, second, sizes, name) {
  like <- if (is.null(first)) second else first
  if (is.null(first)) first <- pad_like(like, rep(NA, sizes[1]))
  if (is.null(second)) second <- pad_like(like, rep(NA, sizes[2]))
  if (is_text(first) && is_text(second)) {
    stacked <- c(as.character(first), as.character(second))
    if (is.factor(first)) stacked <- factor(stacked, union(levels(first), stacked), ordered = is.ordered(first))
    return(stacked)
  }
  facts <- function(x) {
    c(column_kind(x), inherits(x, "Date"), attributes(x)[c("units", "na_values", "na_range")], recursive = TRUE)
  }
  if (!identical(unname(facts(first)), unname(facts(second)))) {
    abort("column", "The column `", name, "` holds different kinds of values in `data` and in `event_data`.")
  }
  pad_like(like, c(unclass(first), unclass(second)))
}

pad_like <- function(like, values) {
  if (is.logical(values)) values <- as.vector(values, typeof(like))
  `attributes<-`(values, attributes(unname(like)))
}

# The visits, with an empty column for each that only the event data have, for formulas to be declared on.
with_event_columns <- function(data, event_data) {
  added <- lapply(as.list(event_data)[setdiff(names(event_data), names(data))], function(x) {
    if (is.atomic(x) && is.null(dim(x))) pad_like(x, rep(NA, nrow(data))) else rep(NA, nrow(data))
  })
  as_frame(c(as.list(data), added), nrow(data))
}
