# Which values of the status are causes, and which mean no event.

# The values of the status that are `causes`, their `names`, and those that mean `censored`.
status_coding <- function(design, data, censored) {
  if (is.null(design)) {
    return(list(causes = 1, names = "event"))
  }
  columns <- take_columns(data, design$columns)
  for (name in names(columns)) check_no_missing_marks(columns[[name]], name)
  values <- raw_values(design, plain_columns(columns, column_codes(columns, NULL)))
  levels <- sort(unique(if (is.factor(values)) values else as.vector(values)), method = "radix")
  if (is.factor(levels)) levels <- as.character(levels)
  labels <- value_labels(design, data)
  if (is.null(censored)) check_plain_status(levels, design$label)
  censored <- if (is.null(censored)) 0 else check_censored(censored, levels, labels)
  causes <- levels[!levels %in% censored]
  if (length(causes) == 0) abort("no_events", "`", design$label, "` has no events.")
  if (length(causes) > 10) abort("status", "`", design$label, "` has ", length(causes), " causes. Is it the status?")
  names <- if (is.character(causes)) causes else paste("cause", causes)
  names[causes %in% labels] <- names(labels)[match(causes, labels, 0)]
  list(causes = causes, censored = censored, names = if (length(causes) == 1) "event" else names)
}

check_plain_status <- function(levels, label) {
  is_plain <- is.numeric(levels) && all(levels >= 0 & is_whole(levels)) && (0 %in% levels || all(levels == 1))
  if (!is.logical(levels) && !is_plain) {
    abort(
      "status", "The status `", label, "` has ", naming("value", levels), ", and it is not clear which means ",
      "no event. Name it with `censored =`, or write `censored = NA` if all are causes."
    )
  }
}

check_censored <- function(censored, levels, labels) {
  if (is.factor(censored)) censored <- as.character(censored)
  if (is.character(censored) && all(censored %in% names(labels))) censored <- unname(labels[censored])
  allowed <- c(levels, NA, if (!is.character(levels)) 0)
  if (!is.atomic(censored) || length(censored) == 0 || !all(censored %in% allowed)) {
    abort_argument("censored", paste("among the values of the status,", a_few(levels, most = 8)), censored)
  }
  censored[!is.na(censored)]
}

# 0 for no event, and otherwise the number of the cause.
cause_numbers <- function(coding, values, label) {
  if (is.factor(values)) values <- as.character(values)
  number <- ifelse(values %in% coding$censored, 0L, match(values, coding$causes))
  unknown <- unique(values[is.na(number) & !is.na(values)])
  if (length(unknown) > 0) {
    abort("new_level", "The status `", label, "` has ", naming("value", unknown), ", which the fit never saw.")
  }
  number
}
