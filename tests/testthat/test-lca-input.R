answers <- lca_data(200, missing = 0.05)[c(binary_items, "colour", "sex")]
items <- c(binary_items, "colour")
reference <- fit_items(answers, items)

recoded <- function(change, columns = binary_items) {
  replace(answers, columns, lapply(answers[columns], change))
}

test_that("any coding of an item gives the same fit, and says which level is the yes", {
  codings <- list(
    Yes = function(y) ifelse(is.na(y), c("", " "), c("No", "Yes")[y + 1]),
    y = function(y) factor(replace(c("n", "y")[y + 1], is.na(y), ""), c("", "unused", "n", "y")),
    Agrees = function(y) {
      labels <- c(Disagrees = 0, Agrees = 1, Refused = 9)
      classes <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
      structure(replace(as.double(y), is.na(y), 9), labels = labels, na_values = 9, class = classes)
    }
  )
  for (yes in names(codings)) {
    data <- recoded(codings[[yes]])
    fit <- fit_items(data, items)
    expect_equal(unname(coef(fit)), unname(coef(reference)), tolerance = 1e-5)
    expect_match(printed(fit), paste0("yes = \"", yes, "\""))
    expect_equal(class_probs(fit, data), class_probs(fit))
    expect_true(identification(fit)$identified)
  }
})

test_that("a labelled yes that is coded 1, beside a no coded 2, is still the yes", {
  fit <- fit_items(recoded(function(y) structure(2 - y, labels = c(Yes = 1, No = 2), class = "haven_labelled")), items)
  expect_equal(unname(coef(fit)), unname(coef(reference)), tolerance = 1e-5)
  expect_equal(BIC(fit, reference)$BIC, rep(BIC(reference), 2))
})

test_that("unused categories are not counted, and new data match categories by name", {
  fit <- fit_items(recoded(function(y) factor(y, c("red", "pink", "green", "blue")), "colour"), items)
  expect_same_fit(fit, reference)
  expect_equal(class_probs(fit, answers[1:2, ]), class_probs(fit)[1:2, ])
  expect_refused(class_probs(fit, transform(answers, colour = "pink")), "new_level", "pink")
})

test_that("labels with accents work as read.csv() gives them", {
  skip_if_not(l10n_info()$`UTF-8`)
  undeclared <- function(text) `Encoding<-`(text, "unknown")
  answers$colour <- undeclared(paste0("\u00e9", answers$colour))
  answers$colour[answers$colour == "\u00e9NA"] <- NA
  answers$id <- undeclared(paste0("\u00e9", 1:200))
  answers$sex <- undeclared(paste0("\u00e9", answers$sex))
  expect_same_fit(fit_items(answers, items, subject = "id"), reference)
  expect_same_fit(fit_items(transform(answers, colour = factor(colour)), items), reference)
  fit <- fit_items(answers, items, group = "sex", group_invariant = FALSE)
  expect_identical(unique(item_profiles(fit)$sex), c("\u00e9f", "\u00e9m"))
})

test_that("columns may have any names, even those of our results", {
  names(answers) <- c("Q1 (a)", "gr\u00f6\u00dfe", "row", "class", "a`b", "1:2", "item")
  fit <- fit_items(answers, names(answers)[1:6])
  expect_same_fit(fit, reference)
  expect_identical(unique(item_profiles(fit)$item), names(answers)[1:6])
  expect_equal(augment(fit, newdata = answers)$.prob1, class_probs(fit)$prob1)
  expect_draws(plot(fit))
  by_group <- update(fit, data = answers, group = "item", group_invariant = FALSE)
  expect_named(item_profiles(by_group)[1:2], c("item_data", "item"))
  expect_true(identification(by_group)$identified)
})

test_that("an item that one group was not asked has no parameters there", {
  answers$b1[answers$sex == "m"] <- NA
  fit <- fit_items(answers, items, group = "sex", group_invariant = FALSE)
  expect_identical(with(item_profiles(fit), unique(sex[item == "b1"])), "f")
  expect_identical(goodness_of_fit(fit)$df[1], 95 + 47 - 28)
  expect_draws(plot(fit))
})

test_that("what cannot be an item is refused", {
  with_b1 <- function(values, ...) fit_items(replace(answers, "b1", list(values)), items, ...)
  expect_refused(with_b1(NA), "no_data", "`b1`")
  expect_refused(with_b1(1:200), "limit", "`b1` has 200 values")
  expect_refused(with_b1(1:200 %% 20 / 7), "range", "looks continuous")
  expect_refused(fit_items(answers, c(items, "b6")), "column", "`b6`")
  expect_refused(fit_items(answers, items, group = "colour"), "argument", "`colour`")
  expect_refused(fit_items(answers, items, family = list(b9 = poisson())), "argument", "b9")
  expect_refused(fit_items(answers, items, subject = "sex"), "repeated_subject", "fit_lta")
  expect_refused(fit_items(transform(answers, n = 0.5), items, freq = "n"), "weights", "not whole")
  expect_refused(fit_items(transform(answers, n = 1e9), items, freq = "n"), "limit", "2.1 billion")
  many <- as.data.frame(matrix(1:100 %% 50, 100, 161))
  expect_refused(fit_items(many, names(many)), "limit", "8050 categories")
  expect_refused(fit_items(many, names(many)[1:5], 50), "limit", "12,300 parameters.*1.1 GB")
})

test_that("a numeric code for missing is refused, unless the item is a factor", {
  for (code in c(9, -9, 999)) {
    coded <- recoded(function(y) replace(y, 3:4, code), binary_items[1])
    expect_error(fit_items(coded, items), "rows 3 and 4|rows 3, 4", class = "trajmix_error_missing_code")
  }
  coded[[1]] <- factor(coded[[1]])
  expect_identical(nobs(fit_lca(items, coded)), nobs(reference))
  expect_identical(nobs(fit_lca("y", data.frame(y = 0:10))), 11L)
})

test_that("a fit has a formula in poLCA's form, and that form is explained", {
  expect_identical(deparse(formula(fit_lca("colour", answers, classmb = ~sex))), "cbind(colour) ~ sex")
  expect_error(fit_lca(formula(reference), answers), "classmb = ~x")
  expect_error(fit_lca(items, answers, nclass = 2), "use `ng`")
})
