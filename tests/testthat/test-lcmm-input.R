# What formulas may hold, and input that only a Gaussian mixed model need show. The rest is in test-input.R.

fit_full <- function(data, fixed = y ~ time + dose + group, classmb = ~x, ...) {
  fit_input(data, fixed, classmb = classmb, ...)
}

test_that("the order of rows changes nothing but the order of results", {
  data <- altered(w = 1 + id %% 3, clinic = paste0("c", id %% 30))
  order <- withr::with_seed(1, sample(nrow(data)))
  sorted <- fit_full(data, weights = "w", cluster = "clinic")
  shuffled <- fit_full(data[order, ], weights = "w", cluster = "clinic")
  expect_identical(coef(shuffled), coef(sorted))
  expect_identical(vcov(shuffled), vcov(sorted))
  expect_identical(fitted(shuffled), fitted(sorted)[order])
  expect_identical(simulate(shuffled, seed = 1)$sim_1, simulate(sorted, seed = 1)$sim_1[order])
  appearance <- unique(data$id[order])
  expect_equal(class_probs(shuffled), class_probs(sorted)[appearance, ], ignore_attr = "row.names")
  expect_equal(ranef(shuffled), ranef(sorted)[appearance, ], ignore_attr = "row.names")
})

test_that("durations in new data are converted to the fitted unit", {
  fit <- fit_input(altered(time = as.difftime(time, units = "weeks")))
  at <- function(...) predict(fit, data.frame(time = as.difftime(...)))$estimate
  expect_equal(at(14, units = "days"), at(2, units = "weeks"))
})

test_that("the outcome may be transformed or offset", {
  plain <- fit_input()
  logged <- fit_input(altered(y = exp(y)), log(y) ~ time)
  expect_same_fit(logged, plain)
  expect_equal(predict(logged)$estimate, predict(plain)$estimate, tolerance = 1e-6)
  shifted <- fit_input(altered(y = y + 3 * dose), y ~ time + offset(3 * dose))
  expect_same_fit(shifted, plain)
  expect_equal(fitted(shifted), fitted(plain) + 3 * clean$dose, tolerance = 1e-6)
  expect_equal(predict(shifted)$estimate, predict(plain)$estimate + 3 * clean$dose, tolerance = 1e-6)
})

bases <- c(
  "splines::ns(time, 2)", "I(time - mean(time))", "I(scale(time)[, 1]^2)", "factor(time > 1)",
  "cut(time, c(-1, 1, 9))"
)
for (term in bases) {
  test_that(paste("with", term, "a row predicts the same alone and in a batch"), {
    classmb <- stats::reformulate(gsub("time", "x", sub("-1, 1", "-9, 0", term)))
    fixed <- stats::reformulate(term, "y")
    fit <- fit_input(clean, fixed, classmb = classmb, random = ~ -1 + exp(scale(dose)))
    for (type in c("mean", "population", "prior")) {
      together <- predict(fit, type = type)
      is_seventh <- together$id == 2 & together$time == 2
      expect_equal(predict(fit, clean[7, ], type = type)$estimate, together$estimate[is_seventh])
    }
    expect_equal(predict(fit, clean[5:8, ], type = "subject")$estimate, fitted(fit)[5:8])
  })
}

recodings <- c(
  "relevel(group, 'b')", "as.numeric(group)", "ordered(group)", "I(group == 'c')",
  "relevel(factor(group), 'b')", "as.numeric(as.factor(group))", "factor(group, labels = 1:3)"
)
for (term in recodings) {
  test_that(paste("the levels in", term, "are matched by name"), {
    data <- altered(group = factor(group))
    fit <- fit_input(data, stats::reformulate(c("time", term), "y"))
    rows <- which(data$group == "c")[1:4]
    expected <- fitted(fit, "marginal", by_class = TRUE)[rows, ]
    for (labels in list("c", factor("c"), factor("c", c("z", "c", "b", "a")))) {
      one <- altered(group = labels, data = data[rows, ])
      expect_equal(predict(fit, one)$estimate, c(expected))
      expect_equal(class_probs(fit, one)$prob1, class_probs(fit)$prob1[one$id[1]])
      expect_equal(predict(fit, one[names(one) != "y"], type = "subject")$estimate, fitted(fit)[rows])
    }
  })
}

test_that("subjects with one visit count", {
  data <- clean[clean$id > 20 | clean$time == 1, ]
  fit <- fit_input(data)
  expect_equal(nobs(fit), 60)
  expect_equal(loglik(fit), sum(dense_loglik(coef(fit), data, 2)))
})

test_that("time is found where only one covariate varies within subjects", {
  expect_same_fit(fit_input(fixed = y ~ time + x, time = NULL), fit_input(fixed = y ~ time + x))
})

test_that("ids that differ in their last bit are kept apart", {
  data <- altered(id = 1 + id * 2^-52)
  expect_identical(class_probs(fit_input(data))$id, unique(data$id))
})

test_that("what was left out is listed with its reason, and has no fitted value", {
  data <- altered(y = replace(y, 2, NA), dose = replace(dose, 9, NA), site = replace(id %% 30, id == 4, NA))
  fit <- fit_input(data[c(1:240, NA), ], y ~ time + dose, cluster = "site")
  expect_equal(left_out(fit), data.frame(
    id = c(4, 1, 3, NA), unit = c("subject", "measurement", "measurement", "row"), row = c(NA, 2, 9, 241),
    reason = c("no value of `site`", "missing `y`", "missing `dose`", "no values")
  ))
  expect_match(printed(fit), "1 measurement (missing `y`)", fixed = TRUE)
  for (values in list(residuals(fit), simulate(fit)$sim_1, augment(fit)$.fitted)) {
    expect_identical(which(is.na(values)), c(2L, 9L, 13:16, 241L))
  }
  expect_identical(which(is.na(augment(fit)$.class)), c(13:16, 241L))
})

test_that("a covariate that only subjects with one visit have is not taken as typed once", {
  data <- altered(x = replace(x, id <= 30, NA))[clean$id <= 30 | clean$time == clean$id %% 4, ]
  expect_equal(nobs(fit_input(data, y ~ time + x, ng = 1, random = ~ -1)), 30)
})

test_that("labels that differ only by a full stop, spaces or markup are pointed out", {
  for (twin in c("ab.", "a\nb", "<b>ab</b>", "**ab**", "\033[31mab\033[0m")) {
    data <- altered(group = replace(paste0(group, "b"), 1:8, twin))
    expect_warning(fit_input(data, y ~ time + group, ng = 1), "\"ab\"", class = "trajmix_warning_twin_labels")
  }
})

test_that("a missing value in a column that the model does not use costs nothing", {
  expect_same_fit(fit_input(altered(dose = NA)), fit_input())
})

test_that("a subject of weight zero is classified but not counted", {
  fit <- fit_input(altered(w = as.numeric(id > 5)), weights = "w")
  without <- fit_input(clean[clean$id > 5, ])
  expect_equal(logLik(fit), logLik(without))
  expect_equal(class_probs(fit), class_probs(without, clean), tolerance = 1e-4)
})

test_that("aliased terms are named and dropped", {
  data <- altered(months = 12 * time, twice = 2 * x, sex = "f")
  fit <- fit_input(data, y ~ time + months + sex, classmb = ~ x + twice)
  expect_same_fit(fit, fit_input(classmb = ~x))
  for (name in c("`months`", "`sex`", "`twice`")) expect_match(printed(fit), name, fixed = TRUE)
})

test_that("few clusters get a warning", {
  data <- altered(site = id %% 3)
  expect_warning(fit_input(data, cluster = "site"), "3 clusters", class = "trajmix_warning_few_clusters")
})

test_that("a short search warns exactly when one start alone reached the best value", {
  alone <- vapply(1:6, function(seed) {
    data <- growth_data(100, seed, shares = rep(1, 8), visits = 4, irregular = TRUE)
    warned <- FALSE
    fit <- suppressWarnings(withCallingHandlers(
      fit_input(data, ng = 5, control = seeded(starts = 1)),
      trajmix_warning_not_replicated = function(warning) warned <<- TRUE
    ))
    expect_identical(warned, sum(starts(fit)$best) == 1)
    expect_identical(grepl("Only one of [0-9]+ starts", printed(fit)), warned)
    warned
  }, NA)
  expect_true(any(alone))
})
