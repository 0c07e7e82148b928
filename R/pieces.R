# A document is a list of pieces, which hold plain text. Only as_markdown() gives them any markup.

new_piece <- function(kind, ...) {
  structure(list(...), class = paste0("trajmix_", kind, "_piece"))
}

# Each of these gives a list of pieces, so that c() joins them and NULL adds nothing.
paragraphs <- function(texts) {
  lapply(unname(texts), function(text) new_piece("paragraph", spans = text))
}

# One paragraph. Spans named "strong" stand out, and those named "author" are left for the author.
paragraph <- function(...) {
  if (length(c(...)) > 0) list(new_piece("paragraph", spans = c(...)))
}

heading_piece <- function(text, depth = 2) {
  list(new_piece("heading", text = text, depth = depth))
}

# `columns` is a named list of character vectors, of which the first `left` are aligned left.
table_piece <- function(title, columns, left = 1) {
  list(new_piece("table", title = title, columns = Filter(Negate(is.null), columns), left = left))
}

# Named lines. A name that starts with a space belongs to the line above.
fields_piece <- function(lines) {
  list(new_piece("fields", lines = lines))
}

code_piece <- function(lines, language = "") {
  list(new_piece("code", lines = lines, language = language))
}

# Within printed_pieces(), hands over the `pieces`. Otherwise runs the code that prints to the `console`.
show_pieces <- function(pieces, console) {
  collect <- getOption("trajmix.collect")
  if (is.null(collect)) console else collect(pieces)
  invisible()
}

# What print() shows of `x`, as pieces. So a result has one layout for the console and for documents.
printed_pieces <- function(x, ...) {
  collected <- list()
  marker <- "\036"
  old <- options(width = 10000, trajmix.collect = function(pieces) {
    collected <<- c(collected, list(pieces))
    writeLines(marker)
  })
  on.exit(options(old))
  lines <- utils::capture.output(print(x, ...))
  is_marker <- lines == marker
  between <- split(lines[!is_marker], factor(cumsum(is_marker)[!is_marker], 0:length(collected)))
  do.call(c, unname(Map(c, lapply(between, written_pieces), c(collected, list(NULL)))))
}

# At that width nothing is wrapped, so each line is a paragraph.
written_pieces <- function(lines) {
  paragraphs(lines[nzchar(trimws(lines))])
}
