# Pieces as Markdown that pandoc and CommonMark read alike, and as a page of HTML.

# After a backslash some of these would open a formula, so they are written by number.
markdown_entities <- c(
  "&" = "&amp;", "<" = "&lt;", ">" = "&gt;", "\\" = "&#92;", "[" = "&#91;", "]" = "&#93;", "$" = "&#36;", "@" = "&#64;"
)

markdown_text <- function(text) {
  text <- trimws(gsub("[[:cntrl:] ]+", " ", enc2utf8(as.character(text))))
  for (special in names(markdown_entities)) text <- gsub(special, markdown_entities[[special]], text, fixed = TRUE)
  # Pandoc also joins dashes and dots, and reads a word between colons as an emoji.
  gsub("([*_|~^{}`]|(?<!&)#|(?<=-)-|(?<=\\.)\\.|:(?=[[:alnum:]+-]+:))", "\\\\\\1", text, perl = TRUE)
}

# The start of a line could also open a list, a rule or a table's caption.
markdown_line <- function(text) {
  text <- sub("^([-+:=%])", "\\\\\\1", text)
  text <- sub("^([Tt]able(?=:)|[[:alnum:]]+(?=\\.( |$)))", "\\1\\\\", text, perl = TRUE)
  sub("^(\\(?[[:alnum:]]+)\\)", "\\1&#41;", text)
}

markdown_strong <- function(text) {
  paste0("**", markdown_text(text), "**")
}

# `link_to` is a function of a figure's piece that gives the address of its image.
markdown_lines <- function(pieces, link_to = NULL) {
  unlist(lapply(pieces, function(piece) c(as_markdown(piece, link_to), "")))
}

as_markdown <- function(piece, link_to) UseMethod("as_markdown")

#' @export
as_markdown.trajmix_paragraph_piece <- function(piece, link_to) {
  spans <- piece$spans
  text <- markdown_text(spans)
  is_strong <- which(names(spans) == "strong")
  is_open <- which(names(spans) == "author")
  text[is_strong] <- markdown_strong(spans[is_strong])
  text[is_open] <- sprintf("**[AUTHOR: %s]**", text[is_open])
  markdown_line(paste(text, collapse = " "))
}

#' @export
as_markdown.trajmix_heading_piece <- function(piece, link_to) {
  paste(strrep("#", piece$depth), markdown_text(piece$text))
}

#' @export
as_markdown.trajmix_fields_piece <- function(piece, link_to) {
  labels <- names(piece$lines)
  bullets <- ifelse(startsWith(labels, " "), "    -", "-")
  paste(bullets, markdown_strong(paste0(labels, ":")), markdown_text(piece$lines))
}

#' @export
as_markdown.trajmix_code_piece <- function(piece, link_to) {
  longest <- max(2, unlist(lapply(gregexpr("`+", piece$lines), attr, "match.length")))
  fence <- strrep("`", longest + 1)
  c(paste0(fence, piece$language), enc2utf8(piece$lines), fence)
}

# One paragraph keeps the title with the image, and keeps pandoc from making it a float.
#' @export
as_markdown.trajmix_figure_piece <- function(piece, link_to) {
  c(paste0(markdown_strong(piece$title), "\\"), sprintf("![%s](%s)", markdown_text(piece$title), link_to(piece)))
}

#' @export
as_markdown.trajmix_table_piece <- function(piece, link_to) {
  columns <- Map(function(name, values) c(name, as.character(values)), names(piece$columns), piece$columns)
  is_left <- seq_along(columns) <= piece$left
  cells <- Map(pad_cells, lapply(columns, markdown_text), is_left)
  dashes <- strrep("-", column_shares(columns))
  rule <- paste0("|", paste(ifelse(is_left, paste0(":", dashes), paste0(dashes, ":")), collapse = "|"), "|")
  rows <- paste("|", do.call(paste, c(unname(cells), sep = " | ")), "|")
  c(if (length(piece$title) > 0) c(markdown_strong(piece$title), ""), append(rows, rule, 1))
}

pad_cells <- function(text, is_left) {
  gaps <- strrep(" ", max(nchar(text, "width")) - nchar(text, "width"))
  if (is_left) paste0(text, gaps) else paste0(gaps, text)
}

# Pandoc shares a wide table out by the dashes under its headings. Each column gets room for its longest
# word, so that no number is broken, and what is left of the page goes to the columns that would wrap.
column_shares <- function(columns, page = 64) {
  longest <- function(texts) 3 + max(1, nchar(trimws(texts), "width"))
  least <- vapply(columns, function(column) longest(unlist(strsplit(column, " ", fixed = TRUE))), 0)
  wanted <- pmax(0, vapply(columns, function(column) longest(column[-1]), 0) - least)
  round(least + wanted * min(1, max(0, page - sum(least)) / max(1, sum(wanted))))
}

html_page <- function(pieces, title) {
  lines <- markdown_lines(pieces, function(figure) base64enc::dataURI(figure$png, mime = "image/png"))
  body <- commonmark::markdown_html(lines, extensions = "table")
  # No text can look like this, since its own angle brackets are escaped.
  body <- gsub("<strong>[AUTHOR:", "<strong class=\"author\">[AUTHOR:", body, fixed = TRUE)
  c(
    "<!DOCTYPE html>", "<html lang=\"en\">", "<head>", "<meta charset=\"utf-8\">",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    paste0("<title>", gsub("</?p>|\n", "", commonmark::markdown_html(markdown_lines(paragraphs(title)))), "</title>"),
    "<style>", readLines(system.file("report.css", package = "trajmix")), "</style>", "</head>", "<body>", body,
    "</body>", "</html>"
  )
}

# Brackets and spaces would end a link.
markdown_address <- function(path) {
  gsub("%2F", "/", utils::URLencode(enc2utf8(path), reserved = TRUE, repeated = TRUE), fixed = TRUE)
}
