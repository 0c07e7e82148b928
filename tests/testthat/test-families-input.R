# What is done with each way of coding an outcome that is not normal.

coded <- family_data(family_cases$binary, n = 60)
yes <- coded$y
grade <- family_data(family_cases$`ordinal logit`, n = 60)$y
grades <- c("none", "mild", "moderate", "unused", "severe")

fit_values <- function(values, family = binomial(), ...) {
  coded$y <- values
  fit_case(family_cases$binary, coded, family = family, control = seeded(starts = 6), ...)
}

test_that("every coding of a binary outcome gives one fit, which names the yes and keeps the labels", {
  reference <- fit_values(yes)
  words <- c("no", "yes")[yes + 1]
  codings <- list(
    `TRUE` = yes == 1, `1` = factor(yes), yes = factor(words, c("yes", "unsure", "no")),
    depressed = c("not depressed", "depressed")[yes + 1], ill = factor(yes, 0:1, c("well", "ill"))
  )
  for (i in seq_along(codings)) {
    fit <- fit_values(codings[[i]])
    expect_equal(coef(fit), coef(reference))
    expect_match(printed(fit), paste0("the probability of \"", names(codings)[i], "\""))
    expect_setequal(as.character(simulate(fit, seed = 1)$sim_1), as.character(codings[[i]]))
  }
  expect_equal(coef(fit_values(words, formula = y == "yes" ~ dose)), coef(reference))
  expect_equal(coef(fit_values(yes, formula = cbind(y, 1 - y) ~ dose)), coef(reference), tolerance = 1e-4)
})

test_that("labels decide the yes of a labelled column, and its declared missing values are missing", {
  skip_if_not_installed("haven")
  values <- haven::labelled_spss(replace(2 - yes, 5, 9), c(Yes = 1, No = 2, Refused = 9), na_values = 9)
  expect_equal(coef(fit_values(values)), coef(fit_values(replace(yes, 5, NA))))
  fit <- fit_values(haven::labelled(grade, stats::setNames(1:5, grades)), ordinal_logit())
  expect_match(printed(fit), "none < mild < moderate < severe")
})

test_that("a mark for a missing value is no category", {
  expect_refused(fit_values(replace(grades[grade], 5, "N/A"), nominal_logit()), "not_numeric", "in row 5")
  expect_warning(fit_values(replace(grades[grade], 1:40, "Mild"), nominal_logit(), ng = 1), "differ only in case")
})

test_that("ordered categories need an order, and unused ones cost no parameter", {
  reference <- fit_values(grade, ordinal_logit())
  for (values in list(factor(grades[grade], grades), ordered(grades[grade], grades), as.character(3 * grade))) {
    expect_equal(unname(coef(fit_values(values, ordinal_logit()))), unname(coef(reference)))
  }
  expect_refused(fit_values(grades[grade], ordinal_logit()), "not_ordered", "ordered[(]y, levels")
  expect_refused(fit_values(factor(grades[grade]), ordinal_logit()), "not_ordered", "not known")
  expect_length(coef(fit_values(factor(grades[grade], grades), nominal_logit(), ng = 1)), 9)
})

test_that("values outside the family's range are refused", {
  expect_refused(fit_values(replace(yes, 5, 9)), "range", "two values.*0, 1, 9")
  expect_refused(fit_values(9 * yes), "range", "two values")
  expect_refused(fit_values(yes, formula = cbind(y, y - 1) ~ 1), "range", "two counts, but is -1")
  expect_refused(fit_values(replace(grade, 7, -9), poisson()), "range", "is -9 in row 7")
  expect_refused(fit_values(grade / 2, neg_binomial()), "range", "offset")
  expect_refused(fit_values(factor(grade), zi_poisson()), "not_numeric", "is a factor")
  expect_refused(fit_values(replace(grade, 7, 99), censored_normal(1, 5)), "range", "from 1 to 5, but is 99 in row 7")
  expect_refused(fit_values(grade / 5, beta_response()), "range", "strictly between 0 and 1")
  expect_refused(fit_values(seq_along(yes), ordinal_logit()), "limit", "360 values")
  for (family in list(binomial(), poisson(), censored_normal(0), nominal_logit())) {
    expect_refused(fit_values(0 * yes, family), "constant_outcome", "same value")
  }
})

test_that("settings that do not suit the family are refused", {
  expect_refused(fit_values(yes, binomial("probit")), "argument", "ordinal_probit")
  expect_refused(fit_values(yes, Gamma()), "argument", "must be one of")
  expect_refused(fit_values(yes, residual = "class"), "argument", "does not apply")
  expect_refused(fit_values(yes, order = c(1, 1, 1)), "argument", "one for each class")
  expect_refused(fit_values(yes, order = -1), "order", "another class")
  expect_refused(fit_values(grade, censored_normal(max = 5), order = c(-1, 1)), "order", "lowest value")
  expect_refused(fit_values(yes, time = "dose", formula = y ~ 1, order = 2), "order", "Lower the order")
  expect_refused(censored_normal(5, 1), "argument", "below `max`")
  expect_refused(zi_poisson(0:1, by_class = FALSE), "argument", "one number")
})

test_that("censoring is the same in any unit, with a rounded limit and with a distant one", {
  reference <- fit_values(grade, censored_normal(1, 5))
  for (unit in c(1e-6, 1e6)) {
    fit <- fit_values(unit * grade, censored_normal(unit, 5 * unit))
    expect_same_fit(fit, reference, sum(grade %in% 2:3) * log(unit))
  }
  expect_same_fit(fit_values(signif(grade + log(50), 7), censored_normal(1 + log(50), 5 + log(50))), reference)

  spread <- pmax(grade + coded$id / 60, 2)
  below <- fit_values(spread, censored_normal(2))
  both <- fit_values(spread, censored_normal(2, 1e12))
  expect_same_fit(both, below)
  expect_equal(predict(both, coded[1, ])$estimate, predict(below, coded[1, ])$estimate)
  skewed <- fit_values(replace(spread, 1, 1e8), censored_normal(2), ng = 1)
  expect_identical(skewed$sample$masses, as.double(sum(spread[-1] == 2)))
})

test_that("a pile of values that is not at a declared limit gets a warning", {
  expect_warning(fit_values(grade, censored_normal(1)), "at its ceiling", class = "trajmix_warning_piled")
  expect_warning(fit_values(grade, censored_normal(0, 5)), "at its floor", class = "trajmix_warning_piled")
})

test_that("probabilities of the same values can be compared, but not with a density", {
  fits <- lapply(list(ordinal_logit(), nominal_logit(), poisson()), fit_values, values = grade, ng = 1)
  expect_equal(do.call(AIC, fits)$AIC, vapply(fits, AIC, 0))
  named <- list(ordered(grades[grade], grades), grades[grade])
  of_names <- Map(fit_values, named, list(ordinal_logit(), nominal_logit()), ng = 1)
  expect_equal(do.call(AIC, of_names), do.call(AIC, fits[1:2]))
  expect_refused(AIC(fits[[3]], fit_values(grade, censored_normal(1, 5))), "not_comparable", "density")
  expect_refused(AIC(fits[[1]], fit_values(pmin(grade, 3), ordinal_logit())), "not_comparable", "different rows")
})

test_that("new data may have one level only, or levels in another order, but no new one", {
  fit <- fit_values(factor(grades[grade], grades), ordinal_logit())
  reference <- fit_values(grade, ordinal_logit())
  new <- function(y) data.frame(id = 1, time = 0:1, dose = 1, y = y)
  for (severe in list("severe", factor("severe"), factor("severe", rev(grades)))) {
    expect_equal(class_probs(fit, new(severe)), class_probs(reference, new(5)))
  }
  expect_refused(class_probs(fit, new("unused")), "new_level", "unused")
  expect_equal(class_probs(fit_values(yes == 1), new(TRUE)), class_probs(fit_values(yes), new(1)))
  expect_refused(class_probs(fit_values(yes), new(2)), "new_level", "never saw")
  censored <- fit_values(grade, censored_normal(1, 5))
  pair <- rbind(new(5), transform(new(1:2), id = 2))
  expect_equal(class_probs(censored, new(5)), class_probs(censored, pair)[1, ])
})

test_that("a likelihood ratio test needs nested families", {
  fit <- function(family, ...) fit_values(grade - 1, family, ng = 1, ...)
  expect_identical(anova(fit(zi_neg_binomial()), fit(poisson()), fit(zi_poisson()))$Df, c(NA, 1L, 1L))
  expect_refused(anova(fit(ordinal_logit()), fit(ordinal_probit(), order = 3)), "not_comparable", "families")
  expect_refused(anova(fit(zi_poisson()), fit(neg_binomial(), order = 3)), "not_comparable", "families")
})

test_that("a mistyped number is no category", {
  fit <- function(data) fit_case(family_cases$binary, data)
  expect_refused(fit(altered(dose = replace(dose, 4, "about 1"), data = coded)), "not_numeric", "\"about 1\", in row 4")
})
