# A data frame that prints under a title and above its notes.

new_result <- function(table, class, title, notes = NULL) {
  structure(table, class = c(class, "trajmix_result", "data.frame"), title = title, notes = notes)
}

#' @export
print.trajmix_result <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  columns <- Map(function(column, name) {
    if (endsWith(name, "p.value")) {
      return(p_value_text(column))
    }
    text <- if (is.double(column) && name != "df") decimals(column, digits - 1) else format(column, big.mark = ",")
    if (is.double(column)) text <- ifelse(abs(column) > 1e9, significant(column, digits), text)
    replace(text, is.na(column), "")
  }, x, names(x))
  print_table(attr(x, "title"), columns, left = sum(vapply(x, is.character, NA)), is_first = TRUE)
  print_notes(attr(x, "notes"))
  invisible(x)
}

# A part of the table is a plain data frame, since the notes speak of the whole.
#' @export
`[.trajmix_result` <- function(x, ...) {
  tidy(x)[...]
}

#' @export
tidy.trajmix_result <- function(x, ...) {
  check_customary_dots(...)
  as_frame(lapply(x, identity), nrow(x))
}
