#' Results in R Markdown
#'
#' In a Markdown document that knitr runs, a fit, a summary or any other result of trajmix that stands alone in a
#' chunk becomes real tables and paragraphs, in HTML, Word and PDF alike. Labels stay text, whatever characters
#' they hold.
#'
#' | For | Write |
#' |---|---|
#' | Tables | `summary(fit)` |
#' | The console's text | `print(summary(fit))` |
#' | Other arguments of `print()` | `knitr::knit_print(summary(fit), digits = 4)` |
#' | Tables from a loop, with `results = "asis"` | `cat(knitr::knit_print(summary(fit)))` |
#' | The supplement | `report_grolts(fit, models)` |
#'
#' The package has a template of a whole analysis. In RStudio choose New File, R Markdown, From Template, or call
#' `rmarkdown::draft("analysis.Rmd", "analysis", package = "trajmix")`.
#'
#' @return `knitr::knit_print()` gives Markdown text in a Markdown document, and otherwise prints as usual.
#' @examplesIf requireNamespace("knitr", quietly = TRUE)
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' cat(knitr::knit_print(summary(fit)))
#' @name trajmix_knitr
#' @seealso [report_grolts()].
NULL

# Whatever has a print method gets one for knitr, as soon as knitr is loaded.
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("knitr", "onLoad"), register_knit_methods)
  if (isNamespaceLoaded("knitr")) register_knit_methods()
}

register_knit_methods <- function(...) {
  for (method in ls(topenv(), pattern = "^print\\.trajmix_")) {
    registerS3method("knit_print", sub("^print\\.", "", method), knit_result, asNamespace("knitr"))
  }
}

knit_result <- function(x, options = NULL, inline = FALSE, ...) {
  if (!all(knitr::opts_knit$get("out.format") %in% c("markdown", "jekyll"))) {
    return(knitr::normal_print(x))
  }
  pieces <- if (inherits(x, "trajmix_report")) x$pieces else printed_pieces(x, ...)
  knitr::asis_output(paste(c("", "", markdown_lines(pieces, knitted_figure), ""), collapse = "\n"))
}

# Puts the image among the chunk's own figures. Its size tells apart those of two reports in one chunk.
knitted_figure <- function(figure) {
  path <- knitr::fig_path(".png", number = paste0(figure$number, "-", length(figure$png)))
  old <- setwd(c(knitr::opts_knit$get("base.dir"), knitr::opts_knit$get("output.dir"), ".")[1])
  on.exit(setwd(old))
  write_figure(figure, path)
  paste0(knitr::opts_knit$get("base.url"), gsub("%3A", ":", markdown_address(path), fixed = TRUE))
}

write_figure <- function(figure, path) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  writeBin(figure$png, path)
}
