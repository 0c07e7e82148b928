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
  list(
    data = take_columns(data, setdiff(columns, setdiff(theirs, c(model$subject, names(data))))),
    event_data = take_columns(event_data, theirs, "event_data")
  )
}

with_event_rows <- function(data, event_data, subject) {
  if (is.null(event_data)) {
    return(data)
  }
  sizes <- c(nrow(data), nrow(event_data))
  columns <- lapply(stats::setNames(nm = union(names(data), names(event_data))), function(name) {
    stack_column(data[[name]], event_data[[name]], sizes, name, name == subject)
  })
  as_frame(columns, sum(sizes))
}

# Either part may be NULL. The column keeps the attributes of the first that is there.
stack_column <- function(first, second, sizes, name, is_id) {
  like <- if (is.null(first)) second else first
  if (is.null(first)) first <- pad_like(like, rep(NA, sizes[1]))
  if (is.null(second)) second <- pad_like(like, rep(NA, sizes[2]))
  if (is_id && (is_text(first) != is_text(second) || inherits(first, "integer64") != inherits(second, "integer64"))) {
    return(unlist(comparable_ids(subject_keys(first, name), subject_keys(second, name))))
  }
  if (is_text(first) && is_text(second)) {
    stacked <- c(as.character(first), as.character(second))
    return(if (is.factor(first)) factor(stacked, union(levels(first), stacked), ordered = is.ordered(first)) else stacked)
  }
  facts <- function(x) c(column_kind(x), inherits(x, "Date"), attributes(x)[c("units", "na_values", "na_range")], recursive = TRUE)
  if (!identical(unname(facts(first)), unname(facts(second)))) {
    abort("column", "Column `", name, "` holds different kinds of values in `data` and in `event_data`.")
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
