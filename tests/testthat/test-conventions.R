# The conventions of names, methods and messages that can be checked from the code alone.

package <- asNamespace("trajmix")
exports <- getNamespaceExports(package)
registered <- getNamespaceInfo(package, "S3methods")
generics <- unlist(registered[, 1])
classes <- unlist(registered[, 2])
is_public <- !generics %in% setdiff(ls(package), exports)
public <- mget(unique(c(exports, unlist(registered[is_public, 3]))), package, inherits = TRUE)
public <- Filter(function(f) identical(environment(f), package), public)

# Every call of the functions that are `named`, anywhere in some code.
calls_of <- function(code, named) {
  if (!is.call(code)) {
    return(list())
  }
  inner <- lapply(Filter(is.call, as.list(code)), calls_of, named)
  c(if (is.name(code[[1]]) && as.character(code[[1]]) %in% named) list(code), unlist(inner))
}

bodies <- lapply(Filter(is.function, mget(ls(package), package)), body)
conditions <- unlist(lapply(bodies, calls_of, c("abort", "caution", "inform")), use.names = FALSE)
texts <- vapply(conditions, function(call) {
  paste(vapply(as.list(call)[-(1:2)], function(part) if (is.character(part)) part else "{}", ""), collapse = "")
}, "")

test_that("arguments have one style, and one name and default for one idea", {
  arguments <- lapply(public, formals)
  used <- unique(unlist(lapply(arguments, names)))
  expect_setequal(grep("^[a-z][a-z0-9_]*$", used, value = TRUE, invert = TRUE), c("...", "conf.int", "conf.level"))
  expect_length(intersect(used, c("what", "least", "most", "subjects", "id", "nclass", "nboot", "verbose")), 0)
  for (name in c("level", "conf.level")) {
    expect_identical(unique(unlist(lapply(arguments, `[[`, name))), 0.95)
  }
  takes_conf_level <- names(Filter(function(formals) "conf.level" %in% names(formals), arguments))
  expect_match(takes_conf_level, "^tidy[.]")
})

test_that("no function drops its dots", {
  drops <- vapply(public, function(f) {
    "..." %in% names(formals(f)) && !any(c("...", "NextMethod") %in% all.names(body(f))) &&
      !identical(body(f)[[2]][[1]], quote(abort))
  }, NA)
  # emmeans and knitr hand all their own arguments on.
  expect_match(names(which(drops)), "^(emm_basis|recover_data|knit_print)[.]")
})

test_that("a misspelt argument is refused, and those that other packages pass are not", {
  fit <- fit_growth(ng = 1)
  expect_error(confint(fit, levl = 0.9), "Did you mean `level`", class = "trajmix_error_argument")
  expect_error(tidy(fit, level = 0.9), "Unknown argument `level`", class = "trajmix_error_argument")
  expect_error(coef(fit, "fixed"), "unnamed", class = "trajmix_error_argument")
  expect_error(print(fit, digts = 2), "`digts`", class = "trajmix_error_argument")
  expect_identical(vcov(fit, complete = FALSE), vcov(fit))
  expect_identical(nobs(fit, use.fallback = TRUE), nobs(fit))
  expect_output(print(list(fit), digits = 3), "[[1]]", fixed = TRUE)
})

test_that("errors say what arrived", {
  fit <- fit_growth(ng = 1)
  expect_error(prevalence(fit), "a fit from `fit_lta()`, not a fit from `fit_lcmm()`.", fixed = TRUE)
  expect_error(starts(cars), "not an object of class \"data.frame\".", fixed = TRUE)
  expect_error(confint(fit, level = 1:9), "not a numeric vector of length 9.", fixed = TRUE)
})

test_that("classes have the package's prefix, and whatever has a plot has autoplot() and tidy()", {
  expect_match(classes, "^(trajmix_|default$)")
  plotted <- classes[generics == "plot"]
  expect_setequal(classes[generics == "autoplot"], plotted)
  inherit <- c("bivariate", "bootstrap", "predictive_check", "sequence_clusters", "subject_clusters")
  expect_identical(setdiff(plotted, c(classes[generics == "tidy"], paste0("trajmix_", inherit))), character())
})

test_that("no export masks another package's", {
  others <- c("stats", "lcmm", "flexmix", "poLCA", "nlme", "survival", "ggplot2", "dplyr", "tidyr", "purrr", "tibble")
  folders <- find.package(others, quiet = TRUE)
  theirs <- unlist(lapply(folders, function(folder) parseNamespaceFile(basename(folder), dirname(folder))$exports))
  expect_gt(length(theirs), 100)
  expect_identical(intersect(intersect(exports, names(public)), theirs), character())
})

test_that("conditions are classed, and are British sentences with names in backticks", {
  expect_gt(length(texts), 300)
  expect_identical(grep("([.?]|[{][}])$", texts, value = TRUE, invert = TRUE), character())
  expect_match(grep("^[a-z]", texts, value = TRUE), "^(lcmm|emmeans) ")
  prose <- gsub("`[^`]*`|\"[^\"]*\"", "", texts)
  expect_identical(grep("`|[a-z]_[a-z]|\\bNA\\b|\\w\\(\\)", prose, value = TRUE), character())
  foreign <- "[a-z]{3}iz(e|ing|ation)|color|center|labeled|modeled|\\b(individual|patient|participant|person)s?\\b"
  expect_identical(grep(foreign, prose, value = TRUE), character())
  raw <- unlist(lapply(bodies, calls_of, c("stop", "warning", "message", "stopifnot", "match.arg")))
  expect_false(any(vapply(raw, function(call) any(vapply(as.list(call), is.character, NA)), NA)))
})

test_that("every export has a help page with a value, and an example that calls it", {
  sources <- test_path("..", "..")
  pages <- if (dir.exists(file.path(sources, "man"))) tools::Rd_db(dir = sources) else tools::Rd_db("trajmix")
  section <- function(page, tag) unlist(page[vapply(page, attr, "", "Rd_tag") == tag])
  is_shown <- vapply(intersect(exports, names(public)), function(name) {
    page <- Find(function(page) name %in% section(page, "\\alias"), pages)
    length(section(page, "\\value")) > 0 && any(grepl(paste0(name, "("), section(page, "\\examples"), fixed = TRUE))
  }, NA)
  expect_identical(names(which(!is_shown)), character())
  expect_false("\\dontrun" %in% unlist(lapply(pages, as.character)))
})
