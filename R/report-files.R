# Writes a report to files. Nothing is written unless all of them may be.

check_report_files <- function(files, overwrite) {
  if (is.null(files)) {
    return(invisible())
  }
  if (!is.character(files) || length(files) == 0 || !all(file_format(files) %in% c("html", "md"))) {
    abort(
      "argument", "`file` must end in \".html\" or \".md\", but is ", describe_value(files),
      ". For Word or PDF, put the report in a chunk of an R Markdown document."
    )
  }
  lacking <- files[!dir.exists(dirname(files))]
  if (length(lacking) > 0) abort("file", "There is no folder ", a_few(dirname(lacking)), ".")
  check_free(files, overwrite)
}

file_format <- function(files) {
  tolower(tools::file_ext(files))
}

check_free <- function(paths, overwrite) {
  if (any(dir.exists(paths))) abort("file", a_few(paths[dir.exists(paths)]), " is a folder.")
  taken <- paths[file.exists(paths)]
  if (length(taken) > 0 && !overwrite) {
    abort("file_exists", "This would replace ", a_few(taken), ". Choose another `file`, or give `overwrite = TRUE`.")
  }
}

write_report <- function(report, files, overwrite) {
  pieces <- c(heading_piece(report$title, depth = 1), report$pieces)
  figures <- Filter(is_figure_piece, pieces)
  beside_file <- function(figure, file) file.path(dirname(file), figure_path(figure, file))
  for (file in files[file_format(files) == "md"]) check_free(vapply(figures, beside_file, "", file), overwrite)
  for (file in files) {
    lines <- if (file_format(file) == "html") {
      html_page(pieces, report$title)
    } else {
      for (figure in figures) write_figure(figure, beside_file(figure, file))
      markdown_lines(pieces, function(figure) markdown_address(figure_path(figure, file)))
    }
    writeLines(enc2utf8(lines), file, useBytes = TRUE)
  }
  if (is.null(files)) report else invisible(report)
}

figure_path <- function(figure, file) {
  paste0(tools::file_path_sans_ext(basename(file)), "_files/figure-", figure$number, ".png")
}
