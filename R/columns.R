# Takes the columns that a model uses out of a data frame, and makes plain vectors of them.

# The columns as they arrived, in a plain data frame.
take_columns <- function(data, names, argument = "data") {
  check_data_frame(data, argument)
  absent <- setdiff(names, names(data))
  if (length(absent) > 0) abort_absent(absent, names(data), argument)
  repeated <- intersect(names, names(data)[duplicated(names(data))])
  if (length(repeated) > 0) {
    abort("column", "`", argument, "` has more than one column named ", ticked(repeated), ".")
  }
  columns <- lapply(stats::setNames(nm = names), function(name) one_column(data[[name]], name))
  as_frame(columns, nrow(data))
}

abort_absent <- function(absent, present, argument) {
  hint <- if (length(present) == 1 && grepl("[;,.\t]", present)) {
    " If it is from a file, check the separator: `read.csv()` reads commas, and `read.csv2()` semicolons."
  }
  abort(
    "column", "`", argument, "` has no column ", ticked(absent), ". It has ",
    ticked(present, most = 12), ".", hint
  )
}

one_column <- function(column, name) {
  if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
  # A time of day stays in seconds whatever unit is asked for.
  if (inherits(column, "hms")) class(column) <- "difftime"
  # The number in a period of lubridate is only its seconds.
  if (any(!is.atomic(column), NCOL(column) != 1, is.complex(column), is.raw(column), inherits(column, "Period"))) {
    abort("column", "The column `", name, "` must hold one number, date or label in each row.")
  }
  if (is.null(dim(column))) column else as.vector(column)
}

is_date <- function(column) {
  inherits(column, c("Date", "POSIXct"))
}

in_days <- function(column) {
  as.numeric(column) / if (inherits(column, "POSIXct")) 86400 else 1
}

# What is needed to read the same columns again. All dates count days from one origin, the earliest
# date of the time column if it has dates, so that differences between them keep their meaning.
column_codes <- function(data, time) {
  dates <- names(data)[vapply(data, function(x) is_date(x) && any(is.finite(x)), NA)]
  first <- if (length(dates) > 0) data[[c(intersect(time, dates), dates)[1]]]
  list(
    kinds = vapply(data, column_kind, ""),
    units = lapply(Filter(function(x) inherits(x, "difftime"), data), units),
    origin = if (length(dates) > 0) min(first[is.finite(first)])
  )
}

column_kind <- function(column) {
  if (is_date(column)) {
    return("dates")
  }
  if (inherits(column, "difftime")) {
    return("durations")
  }
  if (is.character(column) || is.factor(column)) "labels" else "numbers"
}

plain_columns <- function(data, codes) {
  columns <- Map(function(column, name) plain_column(column, name, codes), data, names(data))
  as_frame(columns, nrow(data))
}

plain_column <- function(column, name, codes) {
  if (is_date(column)) column <- in_days(column) - in_days(codes$origin)[1]
  if (inherits(column, "difftime")) column <- as.numeric(column, units = codes$units[[name]])
  if (inherits(column, "integer64")) column <- as.double(column)
  column <- plain_values(column)
  if (!name %in% codes$unbounded) check_finite_column(column, name)
  column
}

check_finite_column <- function(column, name) {
  if (is.double(column) && any(is.infinite(column))) {
    abort(
      "infinite", "The column `", name, "` is infinite in ", naming("row", which(is.infinite(column))),
      ". Correct the values, or make them `NA`."
    )
  }
}

is_blank <- function(text) {
  grepl("^[[:space:]]*$", text, useBytes = TRUE)
}

# Without value labels, and with NA for blank text and for SPSS's user-defined missing values.
plain_values <- function(column) {
  if (is.factor(column)) {
    blank <- is_blank(levels(column))
    if (any(blank)) levels(column)[blank] <- NA
    attr(column, "levels") <- valid_text(levels(column))
    return(column)
  }
  values <- if (is.null(attributes(column))) column else as.vector(unclass(column))
  if (inherits(column, "haven_labelled_spss")) {
    range <- c(attr(column, "na_range"), NA, NA)
    values[values %in% attr(column, "na_values") | values >= range[1] & values <= range[2]] <- NA
  }
  if (is.character(values)) {
    values <- valid_text(values)
    distinct <- unique(values)
    values[values %in% distinct[is_blank(distinct)]] <- NA
  }
  values
}

# R's radix sort refuses text of no declared encoding, which is what read.csv() gives. readr declares any bytes to be
# UTF-8, and those that are not would stop functions of text, so they are spelt out.
valid_text <- function(text) {
  text <- enc2utf8(text)
  if (all(validUTF8(text))) text else iconv(text, "UTF-8", "UTF-8", sub = "byte")
}

# Labels are matched by name later, so numbers may stand for them.
check_column_kinds <- function(data, codes) {
  for (name in intersect(names(data), names(codes$kinds))) {
    fitted <- codes$kinds[[name]]
    given <- column_kind(data[[name]])
    agrees <- given == fitted || given == "numbers" && fitted %in% c("labels", "durations")
    if (!agrees && !all(is.na(data[[name]]))) abort_other_kind(data[[name]], name, fitted, given)
  }
}

abort_other_kind <- function(column, name, fitted, given) {
  if (fitted == "numbers") check_numeric(plain_values(column), name, "As in the fitted data,")
  abort(
    "column", "The column `", name, "` held ", fitted, " in the fitted data, but holds ", given, " here.",
    if (fitted == "dates" && given == "labels") " Convert it with `as.Date()`."
  )
}

# As in "days since 2020-03-01"; NULL for plain numbers.
column_unit <- function(name, codes) {
  if (identical(unname(codes$kinds[name]), "dates")) {
    return(paste("days since", format(codes$origin, usetz = inherits(codes$origin, "POSIXct"))))
  }
  if (!is.null(name)) codes$units[[name]]
}
