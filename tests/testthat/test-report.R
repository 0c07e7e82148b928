data <- growth_data(n = 80)
data <- data[data$time < 4 | data$x < 0.3, ]
data$id <- paste0("secret", data$id)
models <- enumerate_classes(fit_growth(data, ng = 1, classmb = ~x), ng = 1:2, structures = c("E", "G"))
fit <- relabel_classes(pick_fit(models, ng = 2, structure = "G"), names = awkward_labels)

plain_report <- function(...) {
  report_grolts(..., figures = FALSE)
}

report_text <- function(report) {
  paste(markdown_lines(report$pieces), collapse = "\n")
}

report_table <- function(report, title) {
  Find(function(piece) isTRUE(startsWith(as.character(piece$title), title)), report$pieces)$columns
}

status_of <- function(report, items) {
  tidy(report)$status[match(items, tidy(report)$item)]
}

test_that("the files hold every item and figure, labels as text, and no id", {
  folder <- withr::local_tempdir()
  files <- file.path(folder, c("a (1).html", "a (1).md"))
  report <- expect_invisible(report_grolts(fit, models, files, title = "<i>A</i> & B"))
  html <- readLines(files[1], encoding = "UTF-8")
  expect_identical(unique(as.integer(sub("[a-c]", "", tidy(report)$item))), 1:16)
  expect_length(grep("^Item ", tag_texts(html, "h2")), 21)
  expect_identical(c(tag_texts(html, "title"), tag_texts(html, "h1")), rep("<i>A</i> & B", 2))
  expect_true(all(awkward_labels %in% tag_texts(html, "td")))
  expect_length(grep("src=\"data:image/png;base64,iVBOR", html), 4)
  links <- sub(".*\\]\\((.*)\\)$", "\\1", grep("^!\\[", readLines(files[2]), value = TRUE))
  expect_identical(file.exists(file.path(folder, utils::URLdecode(links))), rep(TRUE, 4))
  expect_length(grepRaw("secret", serialize(report, NULL)), 0)

  skip_if_not_installed("knitr")
  withr::local_dir(folder)
  images <- grep("^!\\[", strsplit(knitted("report", report = report), "\n")[[1]], value = TRUE)
  expect_identical(file.exists(sub(".*\\]\\((.*)\\)$", "\\1", images)), rep(TRUE, 4))
})

test_that("ids stay out of warnings and of the syntax", {
  twice <- data[c(1, seq_len(nrow(data))), ]
  expect_warning(
    repeated <- fit_lcmm(y ~ time, twice[twice$id != "secret9", ], "id", "time"), "secret1",
    class = "trajmix_warning_repeated_time"
  )
  text <- report_text(plain_report(repeated, compare_models(repeated)))
  expect_match(text, "more than one row at the same time")
  expect_no_match(text, "secret")
  repeated$cautions <- caution("impossible_path", "The answers of subject secret1 need a move.")
  expect_no_match(c(report_text(plain_report(repeated)), strip_data(repeated)$cautions), "secret")
  expect_error(plain_report(fit, attrition_columns = "id"), class = "trajmix_error_argument")
  named <- transform(data, name = toupper(id))
  expect_error(plain_report(fit, attrition_columns = "name", data = named), "too many categories")
})

test_that("no file is replaced unasked", {
  folder <- withr::local_tempdir()
  files <- file.path(folder, c("new.md", "old.html"))
  writeLines("mine", files[2])
  expect_error(plain_report(fit, file = files), class = "trajmix_error_file_exists")
  expect_identical(c(dir(folder), readLines(files[2])), c("old.html", "mine"))
  plain_report(fit, file = files[2], overwrite = TRUE)
  expect_identical(readLines(files[2], 1), "<!DOCTYPE html>")
  dir.create(file.path(folder, "new_files"))
  writeLines("mine", file.path(folder, "new_files/figure-1.png"))
  one_figure <- list(title = "A", pieces = list(new_piece("figure", title = "B", number = 1, png = raw(1))))
  expect_error(write_report(one_figure, files[1], FALSE), "figure-1.png", class = "trajmix_error_file_exists")
  expect_false(file.exists(files[1]))
})

test_that("the tables of waves and attrition agree with base R", {
  data$actual <- data$time + data$dose
  report <- plain_report(fit_growth(data, y ~ actual, time = "actual", random = ~1, ng = 1, classmb = ~1),
    planned_wave = "time", attrition_columns = c("x", "group"), data = data
  )
  waves <- report_table(report, "Values of actual")
  expect_equal(as.numeric(waves$Variance), as.vector(tapply(data$actual, data$time, var)), tolerance = 0.01)
  expect_equal(as.numeric(waves$Subjects), as.vector(table(data$time)))
  expect_identical(report_table(report, "Observed values")$Median[2], decimals(median(data$y[data$time == 1]), 2))
  first <- data[data$time == 0, ]
  left <- !first$id %in% data$id[data$time == 4]
  rows <- report_table(report, "Each subject's first value")
  expect_identical(rows$Variable, c("y", "actual", "x", paste("group =", c("a", "b", "c"))))
  expect_identical(rows$p[1], p_value_text(pchisq(79 * cor(first$y, left)^2, 1, lower.tail = FALSE)))
  expect_identical(rows$`Difference, SD`[3], decimals(coef(lm(first$x ~ left))[[2]] / sigma(lm(first$x ~ left)), 2))
  expect_identical(rows$Incomplete[5], paste0(percent(mean(first$group[left] == "b")), "%"))
})

test_that("frequencies count as the rows that they stand for", {
  values <- c(3, 1, 7, 2)
  all <- rep(values, c(2, 3, 0, 1))
  expect_equal(counted_moments(values, c(2, 3, 0, 1))[1:6], c(6, mean(all), var(all), 1, 1.5, 3), ignore_attr = TRUE)
  answers <- lca_data(200)[binary_items]
  patterns <- aggregate(list(n = rep(1, 200)), answers, sum)
  tables <- lapply(list(fit_items(answers), fit_items(patterns, freq = "n")), function(fit) {
    report_table(plain_report(fit), "Observed categories")
  })
  expect_identical(tables[[2]], tables[[1]])
  expect_match(tables[[1]]$All[1], paste0("^", table(answers$b1)[[1]], " "))
})

test_that("what only the author knows is marked until it is answered", {
  report <- plain_report(fit, models)
  expect_identical(status_of(report, c("1", "3a", "6b", "6a")), c(rep("for the author", 3), "reported"))
  expect_output(print(report), "unit of time")
  open <- tidy(report)$item[!is.na(tidy(report)$question)]
  text <- report_text(plain_report(fit, models, answers = stats::setNames(paste0("Reply <", open, ">."), open)))
  expect_no_match(text, "AUTHOR")
  expect_length(gregexpr("Reply &lt;3a&gt;.", text, fixed = TRUE)[[1]], 2)
  expect_identical(status_of(plain_report(fit), c("10", "12", "14b")), rep("for the author", 3))
})

test_that("the report says where the model stands among the others", {
  test <- test_classes(fit, "lmr")
  report <- plain_report(fit, models, tests = test, bootstrap = bootstrap_fit(fit, 3))
  expect_match(report_text(report), "4 models, with 1 or 2 classes. The reported model \\(G, 2 classes\\) had")
  expect_match(report_text(report), "Stability of the classes")
  expect_identical(report_table(report, "Tests of")$p, p_value_text(test$p.value))
  expect_identical(report_table(report, "Sizes")[[3]][4], paste(table(class_probs(fit)$class), collapse = " / "))
  expect_match(report_text(plain_report(models$fits[[1]], models)), "did not have the lowest BIC")
  expect_match(report_text(plain_report(update(fit, . ~ . + dose), models)), "5 models.*not one of those compared")
  shapes <- select_shapes(fit_gbtm(y ~ 1, data, "id", "time", 2, control = seeded()), max_order = 2)
  expect_identical(report_table(plain_report(shapes$fit, shapes = shapes), "Orders tried")$Orders, tidy(shapes)$orders)
})

test_that("the syntax fits the models again", {
  code <- Find(function(piece) inherits(piece, "trajmix_code_piece"), plain_report(fit, models)$pieces)$lines
  results <- lapply(parse(text = code)[-1], eval, list2env(list(data = data)))
  found <- vapply(c(results[1], unlist(results[-1], recursive = FALSE)), loglik, 0)
  expect_equal(sort(found), sort(tidy(models)$logLik), tolerance = 1e-6)
})

test_that("every kind of fit has a report", {
  binary <- family_data(family_cases$binary)
  outcomes <- list(gbtm_outcome(log(bili) ~ 1, order = 1), gbtm_outcome(hepato ~ 1, order = 1, family = binomial()))
  fits <- list(
    "latent class. Other missing" = fit_gbtm(
      y ~ 1, binary[binary$time <= 2 + binary$id %% 7, ], "id", "time", 2,
      order = 1, family = binomial(), dropout = dropout_model(), control = seeded()
    ),
    "baseline: cause 1: Weibull.*cause 2" = fit_risk(),
    "hepato: [0-9.]+ / " = fit_dual(outcomes, pbc, "id", "year", ng = c(2, 2), control = seeded()),
    "It had one residual variance" = fit_items(pbc[pbc$day == 0, ], c("bili", "albumin"), family = gaussian()),
    "Prevalence.*Transition probabilities" = fit_statuses(status_panel()),
    "weighted by w" = fit_growth(transform(data, w = nchar(id) - 7), weights = "w"),
    "Name the software that estimated" = update(fit, start = fit, control = seeded(max_iterations = 0))
  )
  for (pattern in names(fits)) {
    text <- report_text(plain_report(fits[[pattern]]))
    expect_match(text, pattern)
    expect_no_match(text, "\\b(NA|NaN|NULL)\\b")
  }
  expect_identical(status_of(plain_report(fits[[4]]), c("1", "2", "7", "14c")), rep("not applicable", 4))
})

test_that("estimates from lcmm are credited to it, and its search is left to the author", {
  report <- plain_report(replace(fit, "converted", TRUE))
  expect_match(report_text(report), "estimated with the R package lcmm")
  expect_no_match(report_text(report), "was estimated from")
  expect_identical(status_of(report, c("5", "9")), rep("for the author", 2))
})

test_that("bad input is refused", {
  other <- fit_growth(ng = 1)
  expect_error(plain_report(models), "pick_fit", class = "trajmix_error_argument")
  expect_error(plain_report(strip_data(fit)), class = "trajmix_error_stripped")
  expect_error(plain_report(other, models), class = "trajmix_error_not_comparable")
  expect_error(plain_report(other, tests = test_classes(fit, "lmr")), "neither", class = "trajmix_error_argument")
  expect_error(plain_report(fit, "a.html"), "enumerate_classes", class = "trajmix_error_argument")
  expect_error(plain_report(fit, file = "a.docx"), "Word", class = "trajmix_error_argument")
  expect_error(plain_report(fit, file = file.path(tempfile(), "a.md")), class = "trajmix_error_file")
  for (answers in list(list("3" = "a"), list("a"), list("1" = 2), list("1" = ""))) {
    expect_error(plain_report(fit, answers = answers), class = "trajmix_error_argument")
  }
  expect_error(
    plain_report(fit, attrition_columns = "dose", data = data[-1, ]), "unchanged", class = "trajmix_error_column"
  )
  expect_error(plain_report(fit, attrition_columns = "none", data = data), "`none`", class = "trajmix_error_column")
  expect_error(plain_report(fit, planned_wave = "group", data = data), "order", class = "trajmix_error_column")
})

test_that("the question about waves names an argument of the report", {
  irregular <- fit_growth(transform(data, actual = time + dose), y ~ actual, time = "actual", random = ~1, ng = 1)
  question <- with(tidy(plain_report(irregular)), question[item == "2"])
  expect_true(sub(".* as (\\w+)[.]$", "\\1", question) %in% names(formals(report_grolts)))
})

test_that("the figure of every model breaks long titles, and keeps short ones whole", {
  first_lines <- function(models) sub("\n[^\n]*$", "", levels(plot(models, "curves")$data$model))
  long <- enumerate_classes(fit_growth(data, ng = 1), ng = 1, structures = list(proportional = list()))
  expect_identical(first_lines(long), "* proportional,\n1 class")
  expect_no_match(first_lines(models), "\n")
})
