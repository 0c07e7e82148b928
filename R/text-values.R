# Text where numbers were meant, and labels that were probably meant to be one.

is_text <- function(column) {
  is.character(column) || is.factor(column)
}

distinct_text <- function(column) {
  values <- as.character(unique(column))
  values[!is.na(values)]
}

matches <- function(pattern, text) {
  grepl(paste0("^ *(", pattern, ") *$"), text, ignore.case = TRUE, useBytes = TRUE)
}

is_r_number <- function(text) {
  matches("[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?", text)
}

check_numeric <- function(column, name, role) {
  if (!is_text(column)) {
    return(invisible())
  }
  values <- distinct_text(column)
  culprit <- utils::head(values[!is_r_number(values)], 1)
  cause <- if (length(culprit) == 0) {
    " Convert it with `as.numeric(as.character())`."
  } else {
    paste0(
      " Its first value that is no number is ", show_values(culprit), ", in row ",
      match(culprit, column), ". When reading the file, `dec = \",\"` reads decimal commas (not ",
      "thousands) and `na.strings` names the marks for missing values; `as.Date()` converts dates."
    )
  }
  kind <- if (is.factor(column)) "a factor" else "text"
  abort("not_numeric", role, " `", name, "` must be numeric, but is ", kind, ".", cause)
}

# One stray "." makes text of a numeric covariate, which would then be fitted as categories.
check_not_spoilt_numbers <- function(column, name) {
  if (is_text(column) && (is_spoilt_numbers(column) || has_mistyped_numbers(column))) {
    role <- paste0("Unless you write `factor(", name, ")` to fit categories, covariate")
    check_numeric(column, name, role)
  }
}

is_missing_mark <- function(text) {
  matches("[^[:alnum:]]+|#?n/?a|nan|null|none|missing|[.][a-z]|#.*[!?]", text)
}

# Among coded categories, such a mark would be fitted as one more. A covariate may have a level such as "missing".
check_no_missing_marks <- function(column, name, is_covariate = FALSE) {
  values <- if (is_text(column)) distinct_text(column)
  is_mark <- matches("[.][a-z]?|#?n/?a|nan|null|#.*[!?]", values) |
    !is_covariate & is_missing_mark(values) & any(is_r_number(values)) & !matches("none", values)
  if (any(is_mark)) {
    abort(
      "not_numeric", "`", name, "` has ", a_few(values[is_mark]), ", in ",
      naming("row", which(column %in% values[is_mark])),
      ". If that marks a missing value, name it in `na.strings` when reading the file. If it is a category, rename it."
    )
  }
}

# So would a code such as 9 or -99, far from an item's other `levels`.
check_no_missing_codes <- function(levels, values, rows, name) {
  is_nines <- if (is.numeric(values)) abs(levels) %in% (10^(1:5) - 1) else logical(length(levels))
  others <- levels[!is_nines]
  if (!any(is_nines) || length(others) < 2) {
    return(invisible())
  }
  codes <- levels[is_nines & (abs(levels) > 1.75 * max(abs(others)) | levels < 0 & min(others) >= 0)]
  if (length(codes) > 0) {
    abort(
      "missing_code", "`", name, "` has ", a_few(codes), ", in ", naming("row", sort(rows[values %in% codes])),
      ". If that marks a missing answer, make it `NA`. If it is a category, make the column a factor."
    )
  }
}

# Beside a yes and a no, such a code would make a number of a variable whose kind is not declared.
check_not_spoilt_binary <- function(values, rows, name) {
  distinct <- sort(unique(values))
  if (is.numeric(values) && length(distinct) == 3) check_no_missing_codes(distinct, values, rows, name)
}

is_spoilt_numbers <- function(column) {
  values <- distinct_text(column)
  numeric <- matches("[^[:alnum:]]*[0-9][-0-9.,:/' e]*[^[:alnum:]]*", values)
  marks <- is_missing_mark(values)
  any(numeric) && any(marks) && all(numeric | marks) ||
    sum(numeric) > 12 && mean(numeric) > 0.5 && (is.character(column) || !all(is_r_number(values)))
}

# Numbers in all but a stray row or so, which has something like "about 1.5".
has_mistyped_numbers <- function(column) {
  values <- distinct_text(column)
  strays <- values[!is_r_number(values)]
  all(is.character(column), length(strays) > 0, length(strays) < length(values), validEnc(strays)) &&
    all(grepl("\\p{Nd}", strays, perl = TRUE)) && sum(column %in% strays) <= 0.01 * sum(!is.na(column))
}

# `as.numeric()` of a factor gives the positions of its levels, not the numbers that they show.
check_not_level_numbers <- function(term, data) {
  if (!is.call(term)) {
    return(invisible())
  }
  if (function_name(term) %in% c("as.numeric", "as.double", "as.integer") && is.symbol(term[[2]])) {
    name <- as.character(term[[2]])
    labels <- levels(data[[name]])
    if (sum(is_r_number(labels)) > length(labels) / 2 && any(labels != seq_along(labels), na.rm = TRUE)) {
      abort(
        "not_numeric", "`", name, "` is a factor, so `", deparse1(term), "` would number its levels and not ",
        "read them. Convert it with `as.numeric(as.character())`."
      )
    }
  }
  lapply(as.list(term)[-1], check_not_level_numbers, data)
}

# The values that equal another but for surrounding spaces, the Unicode form of a letter or, if asked, case, any
# spaces, markup and a final full stop.
near_twins <- function(values, ignore_case) {
  values <- values[validEnc(values)]
  key <- utf8::utf8_normalize(enc2utf8(values), map_compat = TRUE)
  key <- trimws(if (ignore_case) bare_text(key) else key, whitespace = "[\\h\\v]")
  values[key %in% key[duplicated(key)]]
}

bare_text <- function(text) {
  markup <- "</?[a-z]+ ?/?>|\033\\[[0-9;]*m|[*]{2}|[\\h\\v]"
  sub("[.]$", "", gsub(markup, "", tolower(text), perl = TRUE))
}

twin_label_cautions <- function(data) {
  unlist(lapply(names(Filter(is_text, data)), function(name) {
    twins <- near_twins(distinct_text(data[[name]]), ignore_case = TRUE)
    if (length(twins) > 0) {
      caution(
        "twin_labels", "Labels of `", name, "` differ only in case, spaces, markup, a full stop or the Unicode ",
        "form of a letter, and were kept apart: ", a_few(sort(twins)), "."
      )
    }
  }))
}
