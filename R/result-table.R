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
  plain_result(x)
}

# A result that is a classed data frame, without its class or notes.
plain_result <- function(x) {
  as_frame(c(x), nrow(x))
}

print_result <- function(x, heading, digits, ...) {
  cat(heading, "\n\n", sep = "")
  table <- plain_result(x)
  show_pieces(
    table_piece(NULL, lapply(table, format, digits = digits), left = sum(cumprod(!vapply(table, is.numeric, NA)))),
    print(table, digits = digits, row.names = FALSE, ...)
  )
  notes <- attr(x, "notes")
  if (length(notes) > 0) cat("", strwrap(paste(notes, collapse = " ")), sep = "\n")
  invisible(x)
}
