# Groups rows into subjects, in an order that does not depend on that of the rows.

# Ids as values that can be sorted and compared exactly.
subject_keys <- function(id, name) {
  if (inherits(id, "integer64")) id <- as.character(id)
  key <- plain_values(id)
  if (is_text(key)) {
    key <- enc2utf8(as.character(key))
    ids <- distinct_text(key)
    check_no_total_row(key, ids, name)
    twins <- near_twins(ids, ignore_case = FALSE)
    if (length(twins) > 0) {
      abort(
        "id", "Ids in `", name, "` differ only in surrounding spaces or the Unicode form of a letter: ",
        a_few(sort(twins)), ". If they are the same subjects, use `trimws()` or `utf8::utf8_normalize()`."
      )
    }
  } else if (is.double(key) && any(abs(key) >= 2^53, na.rm = TRUE)) {
    check_finite_column(key, name)
    abort(
      "id", "Ids in `", name, "` are too long to be held as numbers, so different subjects may have ",
      "merged. Read the column as text, with `colClasses = c(", name, " = \"character\")`."
    )
  }
  key
}

# A spreadsheet's line of totals would be fitted as one more subject.
check_no_total_row <- function(key, ids, name) {
  totals <- ids[matches("(grand |sub)?totals?:?", ids)]
  if (length(totals) > 0) {
    abort(
      "id", "`", name, "` is ", a_few(totals), " in ", naming("row", which(key %in% totals)),
      ". Remove rows of totals or, if that is a subject, rename it."
    )
  }
}

# Two sets of keys in one type: numbers and their text are one id, as they are to a reader.
comparable_ids <- function(first, second) {
  as_text <- function(key) if (is.character(key)) key else replace(sprintf("%.16g", as.double(key)), is.na(key), NA)
  lapply(list(first, second), if (is.character(first) == is.character(second)) identity else as_text)
}

# Returns the `rows` in order, the `subject` of each, and the `first` row of each subject as given.
group_rows <- function(key, values, time, name) {
  check_no_orphans(key, values, name)
  sort_by <- function(columns) {
    rows <- do.call(order, c(list(key), unname(columns), method = "radix"))
    if (anyNA(key)) rows[!is.na(key[rows])] else rows
  }
  rows <- sort_by(values[time])
  if (length(rows) == 0) abort("no_data", "Every row of the data is empty.")
  starts <- differs_from_last(key[rows])
  is_tied <- is.null(time) || !isTRUE(all(starts | differs_from_last(values[[time]][rows])))
  if (is_tied) rows <- sort_by(values[c(time, names(values))])
  subject <- cumsum(starts)
  list(rows = rows, subject = subject, first = first_rows(rows, subject, starts))
}

# Rows with no value at all, which spreadsheets leave behind, belong to no subject.
check_no_orphans <- function(key, values, name) {
  has_value <- function(column) rowSums(matrix(!is.na(column), length(key))) > 0
  orphans <- if (anyNA(key)) which(is.na(key) & Reduce(`|`, lapply(values, has_value), FALSE))
  if (length(orphans) > 0) {
    abort("id", "The id `", name, "` is missing in ", naming("row", orphans), ". Fill it in, or remove those rows.")
  }
}

first_rows <- function(rows, subject, starts) {
  if (is.unsorted(rows)) rows <- rows[order(subject, rows, method = "radix")]
  rows[starts]
}

# One value for each subject, from whichever of its rows have one; and those who have several.
subject_values <- function(column, groups) {
  found <- subject_sources(column, groups$rows, groups$subject, length(groups$first))
  list(values = column[found$source], varying = which(found$varies))
}

subject_columns <- function(data, names, groups, ids, remedy = NULL) {
  columns <- lapply(stats::setNames(nm = names), function(name) {
    found <- subject_values(data[[name]], groups)
    if (length(found$varying) > 0) {
      abort(
        "varies_within_subject", "`", name, "` must have one value for each subject, but varies ",
        "within ", naming("subject", ids[found$varying]), ". Make a column of the baseline value.",
        sprintf(" %s", remedy)
      )
    }
    found$values
  })
  as_frame(columns, length(ids))
}

# The one candidate column that varies within subjects.
guess_time <- function(values, candidates, key, subject) {
  groups <- group_rows(key, values, NULL, subject)
  varies <- vapply(values[candidates], function(x) length(subject_values(x, groups)$varying) > 0, NA)
  if (sum(varies) != 1) {
    cause <- if (any(varies)) {
      paste("several covariates vary within subjects:", ticked(candidates[varies]))
    } else {
      "no covariate of the model varies within subjects"
    }
    abort("time", "Name the column of visit times as `time`, because ", cause, ".")
  }
  candidates[varies]
}
