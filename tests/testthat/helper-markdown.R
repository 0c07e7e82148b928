# Text that Markdown, pandoc, HTML, LaTeX or knitr would read as markup.
awkward_labels <- c("<b>low</b> | *a* $x$ -- 5%", "_hi_ & `r 1` \\(a\\) [x](y) @z ~b~ ^c^ #{d}")

as_html <- function(markdown) {
  commonmark::markdown_html(markdown, extensions = TRUE)
}

# What a reader sees in each element with this `tag`, which must hold no other element.
tag_texts <- function(html, tag) {
  html <- paste(html, collapse = "\n")
  texts <- regmatches(html, gregexpr(sprintf("<%s( [^>]*)?>\\K[^<]*(?=</%s>)", tag, tag), html, perl = TRUE))[[1]]
  entities <- c("&lt;" = "<", "&gt;" = ">", "&quot;" = "\"", "&amp;" = "&")
  for (entity in names(entities)) texts <- gsub(entity, entities[[entity]], texts, fixed = TRUE)
  texts
}

knitted <- function(code, ...) {
  knitr::knit(text = c("```{r, echo = FALSE, error = FALSE}", code, "```"), envir = list2env(list(...)), quiet = TRUE)
}
