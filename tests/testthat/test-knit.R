skip_if_not_installed("knitr")

fit <- relabel_classes(fit_growth(classmb = ~x), names = awkward_labels)

test_that("a knitted summary has the console's numbers in tables, and labels as text", {
  html <- as_html(knitted("summary(fit)", fit = fit))
  cells <- tag_texts(html, "td")
  expect_true(all(awkward_labels %in% cells))
  expect_true(all(significant(tidy(fit)$estimate[tidy(fit)$part == "fixed"], 3) %in% cells))
  expect_true(paste("Membership, against class", awkward_labels[1]) %in% tag_texts(html, "strong"))
  expect_no_match(html, "<(pre|code|b|em|a|del)[ >]")
  expect_match(knitted("print(fit)", fit = fit), "## Classes (entropy", fixed = TRUE)
  expect_output(print(fit), "Classes (entropy", fixed = TRUE)
})

test_that("other results become tables too, and print() gets its arguments", {
  joint <- fit_cohort()
  results <- list(class_adequacy(fit), compare_models(fit), test_hazards(joint), identification(fit_items()), joint)
  for (result in results) expect_match(as_html(knitted("x", x = result)), "<table>")
  slope <- tidy(fit)$estimate[tidy(fit)$term == "time"][1]
  expect_match(knitr::knit_print(summary(fit), digits = 6), significant(slope, 6), fixed = TRUE)
})

test_that("the call for lcmm is knitted as code, so that its quotes stay straight", {
  handed <- to_lcmm(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject"))
  expect_match(knitr::knit_print(handed), "```r\nlcmm::hlme(", fixed = TRUE)
})

test_that("documents that are not Markdown keep the console's text", {
  latex <- knitr::knit(text = c("<<echo=FALSE>>=", "fit", "@"), envir = environment(), quiet = TRUE)
  expect_match(latex, "## Classes (entropy", fixed = TRUE)
})

texts <- c(
  awkward_labels, "- a", "+ a", "1. a", "1) a", "(a) b", "A.  b", "# a", "> a", ": a", "Table: a", "::: a", "===",
  "a\\", "&amp; &#36;", "![a](b)", "a... :smile: b", "<!-- a -->", "``` a", "\\newpage", "$$a$$",
  "a\nb", "caf\u00e9"
)
markdown <- markdown_lines(c(paragraphs(texts), table_piece(NULL, stats::setNames(list(texts), texts[1]))))
shown <- gsub("\\s+", " ", texts)

test_that("text stays text in CommonMark", {
  expect_identical(tag_texts(as_html(markdown), "p"), shown)
  expect_identical(tag_texts(as_html(markdown), "td"), shown)
  expect_identical(tag_texts(as_html(markdown), "th"), shown[1])
  expect_identical(tag_texts(as_html(markdown_lines(code_piece(c("```", "<a>")))), "code"), "```\n<a>\n")
})

test_that("text stays text in pandoc", {
  skip_if_not_installed("rmarkdown")
  skip_if_not(rmarkdown::pandoc_available())
  paths <- c(withr::local_tempfile(fileext = ".md"), withr::local_tempfile(fileext = ".html"))
  writeLines(markdown, paths[1], useBytes = TRUE)
  rmarkdown::pandoc_convert(paths[1], "html", rmarkdown::from_rmarkdown(), paths[2], options = "--wrap=none")
  html <- readLines(paths[2], encoding = "UTF-8")
  expect_identical(tag_texts(html, "p"), shown)
  expect_identical(tag_texts(html, "td"), shown)
})

test_that("the template's code parses, and calls only functions that exist", {
  path <- system.file("rmarkdown/templates/analysis/skeleton/skeleton.Rmd", package = "trajmix")
  code <- parse(knitr::purl(path, withr::local_tempfile(), quiet = TRUE))
  called <- setdiff(unlist(lapply(code, called_names)), "Surv")
  expect_true("report_grolts" %in% called)
  expect_identical(Filter(Negate(exists), called), character())
})
