# Joins the waves of one variable into one column, with each subject's waves together.

stack_series <- function(series, data, waves) {
  slots <- match(waves, series$waves)
  if (!is.null(series$fixed)) {
    return(rep(series$fixed[slots], nrow(data)))
  }
  arrived <- take_columns(data, setdiff(series$columns, NA))
  # A wave with no values has whatever type the reader guessed.
  columns <- Filter(function(column) !all(is.na(column)), lapply(arrived, wave_values))
  if (length(columns) == 0) {
    return(rep(NA_real_, nrow(data) * length(waves)))
  }
  check_wave_kinds(columns, series)
  raise_cautions(recoding_caution(arrived, series$label))
  type <- common_type(columns, series$label)
  codes <- lapply(columns, wave_codes, type)[match(series$columns[slots], names(columns))]
  codes[lengths(codes) == 0] <- list(NA)
  stacked <- do.call(rbind, unname(codes))
  attributes(stacked) <- attributes(type)
  stacked
}

wave_values <- function(column) {
  if (inherits(column, "integer64")) column <- as.double(column)
  if (is_date(column) || inherits(column, "difftime")) column else plain_values(column)
}

check_wave_kinds <- function(columns, series) {
  kinds <- vapply(columns, function(x) if (inherits(x, "POSIXct")) "date-times" else column_kind(x), "")
  text <- columns[kinds == "labels"]
  if (length(text) > 0 && all(kinds %in% c("labels", "numbers"))) {
    values <- lapply(text, distinct_text)
    pooled <- factor(unlist(values, use.names = FALSE))
    is_spoilt <- any(vapply(c(text, list(pooled)), is_spoilt_numbers, NA))
    if (is_spoilt || isTRUE(series$is_time) || any(kinds == "numbers")) {
      culprit <- which.min(vapply(values, function(x) all(is_r_number(x)), NA))
      check_numeric(text[[culprit]], names(text)[culprit], "Column")
    }
  }
  examples <- kinds[!duplicated(kinds)]
  if (length(examples) > 1) {
    abort(
      "column", "The waves of `", series$label, "` must be of one kind, but ",
      paste0("`", names(examples), "` holds ", examples, collapse = " and "), "."
    )
  }
}

# Codes are joined as they are, which is wrong if 1 meant "yes" at one wave and 2 did at the next.
recoding_caution <- function(columns, label) {
  codes <- lapply(unname(columns), function(column) {
    labels <- attr(column, "labels", exact = TRUE)
    labels[!is.na(labels) & labels %in% if (length(labels) > 0) plain_values(column)]
  })
  codes <- unlist(lapply(codes, function(x) x[!names(x) %in% names(x)[duplicated(names(x))]]))
  recoded <- unique(names(codes)[codes != codes[match(names(codes), names(codes))]])
  if (length(recoded) > 0) {
    caution(
      "recoded", "The waves of `", label, "` have different codes for ", a_few(recoded),
      ". To join them by label, call `haven::as_factor()` first."
    )
  }
}

# An empty vector with the attributes of the joined column.
common_type <- function(columns, label) {
  first <- columns[[1]]
  if (any(vapply(columns, is.factor, NA))) {
    return(common_factor(columns, label))
  }
  if (inherits(first, "POSIXct")) {
    return(.POSIXct(numeric(), attr(first, "tzone")))
  }
  if (inherits(first, "difftime")) {
    return(.difftime(numeric(), units(first)))
  }
  if (is_date(first)) .Date(numeric()) else logical()
}

common_factor <- function(columns, label) {
  sets <- lapply(columns, function(column) levels(as.factor(column)))
  levels <- unique(unlist(sets[order(-lengths(sets))], use.names = FALSE))
  ordered <- vapply(columns, is.ordered, NA)
  if (any(ordered)) {
    levels <- sets[ordered][[which.max(lengths(sets[ordered]))]]
    positions <- lapply(sets, match, levels)
    if (anyNA(unlist(positions)) || any(vapply(positions[ordered], is.unsorted, NA))) {
      abort("column", "The waves of `", label, "` are ordered factors whose levels disagree. Give all the same levels.")
    }
  } else if (!any(vapply(sets, is.unsorted, NA))) {
    levels <- sort(levels)
  }
  factor(character(), levels, ordered = any(ordered))
}

wave_codes <- function(column, type) {
  if (is.factor(type)) {
    return(level_codes(column, "", levels(type)))
  }
  if (inherits(type, "difftime")) as.numeric(column, units = units(type)) else as.vector(unclass(column))
}
