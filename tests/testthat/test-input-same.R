# Input that must give the same result as the clean data.

fit_full <- function(data, fixed = y ~ time + dose + group, classmb = ~x, ...) {
  fit_input(data, fixed, classmb = classmb, ...)
}
reference <- fit_full(clean)

ids <- list(
  text = paste0("s", clean$id), factor = factor(clean$id, 70:1), long = 1e15 + clean$id,
  padded = sprintf("%03d", clean$id), fractional = 1 + clean$id * 2^-52, accented = paste0("\u00e9", clean$id)
)
for (kind in names(ids)) {
  test_that(paste(kind, "ids are matched by value and returned unchanged"), {
    data <- altered(id = ids[[kind]])
    fit <- fit_full(data)
    expect_same_fit(fit, reference)
    expect_identical(class_probs(fit)$id, unique(data$id))
    expect_identical(ranef(fit)$id, unique(data$id))
    expect_equal(class_probs(fit, data)[-1], class_probs(reference)[-1], tolerance = 1e-4)
    own <- predict(fit, data[5:8, names(data) != "y"], type = "subject")
    expect_equal(own$estimate, fitted(reference)[5:8], tolerance = 1e-5)
  })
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

containers <- list(
  tibble = function() tibble::as_tibble(clean),
  `grouped tibble` = function() {
    groups <- tibble::as_tibble(list(id = 1:60, .rows = unname(split(seq_len(nrow(clean)), clean$id))))
    tibble::new_tibble(clean, groups = groups, class = "grouped_df")
  },
  data.table = function() data.table::as.data.table(clean),
  `labelled data set` = function() {
    altered(
      id = haven::labelled(id, c(first = 1L)), y = haven::labelled(y, c(refused = -9), label = "Score"),
      time = haven::labelled(time, c(baseline = 0)), x = haven::labelled_spss(x, na_values = 99),
      group = haven::labelled(group, c(Control = "a"))
    )
  }
)
for (kind in names(containers)) {
  test_that(paste("a", kind, "is read like a data frame"), {
    for (package in c("tibble", "data.table", "haven")) skip_if_not_installed(package)
    data <- containers[[kind]]()
    fit <- fit_full(data)
    expect_identical(coef(fit), coef(reference))
    for (type in c("mean", "population", "subject", "prior", "posterior")) {
      found <- predict(fit, data, type = type)
      expect_identical(class(found), "data.frame")
      expect_identical(found$estimate, predict(reference, clean, type = type)$estimate)
    }
    expect_identical(augment(fit, data)$.prob1, augment(reference)$.prob1)
    expect_identical(augment(fit, newdata = data)$.resid, augment(reference, newdata = clean)$.resid)
    expect_identical(class_probs(fit)$id, data$id[!duplicated(clean$id)])
  })
}

test_that("SPSS's user-defined missing values and blank text are missing", {
  skip_if_not_installed("haven")
  holes <- fit_full(altered(y = replace(y, 2, NA), dose = replace(dose, 7, NA), group = replace(group, 11, NA)))
  coded <- altered(
    y = haven::labelled_spss(replace(y, 2, -99), na_values = -99),
    dose = haven::labelled_spss(replace(dose, 7, 998), na_range = c(900, Inf)), group = replace(group, 11, " ")
  )
  expect_identical(coef(fit_full(coded)), coef(holes))
  expect_identical(coef(fit_full(altered(group = factor(group), data = coded))), coef(holes))
  expect_identical(left_out(fit_full(coded)), left_out(holes))
})

test_that("column names may have spaces, brackets and accents", {
  data <- stats::setNames(clean, c("patient no", "time (y)", "\u00e2ge", "dose [mg]", "study arm", "truth", "BMI z"))
  classmb <- stats::as.formula(call("~", as.symbol("\u00e2ge")))
  fit <- fit_full(
    data, `BMI z` ~ `time (y)` + `dose [mg]` + `study arm`, classmb,
    subject = "patient no", time = "time (y)", mixture = ~ `study arm` + `dose [mg]` + `time (y)`
  )
  expect_same_fit(fit, reference)
  for (type in c("mean", "population", "subject", "prior")) {
    found <- predict(fit, data[1:4, ], type = type)
    expect_identical(names(found)[1:7], names(data))
    expect_equal(found$estimate, predict(reference, clean[1:4, ], type = type)$estimate)
  }
  expect_named(class_probs(fit), c("patient no", "class", "prob1", "prob2"))
  expect_same_fit(update(fit), reference)
})

cubic <- y ~ time + I(time^2) + I(time^3)
cubic_fit <- fit_input(clean, cubic, random = ~time)
clocks <- list(
  `calendar years` = list(2015 + clean$time, "time"),
  days = list(365.25 * clean$time, "time"),
  dates = list(as.Date("2020-03-01") + 365 * clean$time, "days since 2020-03-01"),
  `date-times` = list(as.POSIXct("2020-03-01 09:00", "UTC") + 3600 * clean$time, "days since 2020-03-01 09:00"),
  durations = list(as.difftime(52 * clean$time, units = "weeks"), "weeks")
)
for (kind in names(clocks)) {
  test_that(paste("time may be in", kind), {
    data <- altered(time = clocks[[kind]][[1]])
    fit <- fit_input(data, cubic, random = ~time)
    expect_same_fit(fit, cubic_fit)
    expect_match(printed(fit), clocks[[kind]][[2]], fixed = TRUE)
    late <- predict(fit, data[3:4, "time", drop = FALSE])
    expect_identical(late$time, data$time[c(3, 4, 3, 4)])
    expect_equal(late[-1], predict(cubic_fit, data.frame(time = 2:3))[-1], tolerance = 1e-4)
  })
}

test_that("durations in new data are converted to the fitted unit", {
  fit <- fit_input(altered(time = as.difftime(time, units = "weeks")))
  at <- function(...) predict(fit, data.frame(time = as.difftime(...)))$estimate
  expect_equal(at(14, units = "days"), at(2, units = "weeks"))
})

for (unit in c(1e6, 1e-6)) {
  test_that(paste("outcomes and covariates may be scaled by", unit), {
    expect_same_fit(fit_full(altered(y = y * unit)), reference, shift = nrow(clean) * log(unit))
    fit <- fit_full(altered(dose = dose * unit, x = x * unit))
    expect_same_fit(fit, reference)
    expect_equal(tidy(fit)$statistic, tidy(reference)$statistic, tolerance = 1e-4)
  })
}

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
  "poly(time, 2)", "splines::ns(time, 2)", "splines::bs(time, df = 2, degree = 1)", "scale(time)",
  "I(time - mean(time))", "I(scale(time)[, 1]^2)", "factor(time > 1)", "cut(time, c(-1, 1, 9))"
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
  "group", "relevel(group, 'b')", "as.numeric(group)", "ordered(group)", "I(group == 'c')",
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

test_that("an unused level is not counted", {
  expect_same_fit(fit_full(altered(group = factor(group, c("none", "a", "b", "c")))), reference)
})

test_that("subjects with one visit count", {
  data <- clean[clean$id > 20 | clean$time == 1, ]
  fit <- fit_input(data)
  expect_equal(nobs(fit), 60)
  expect_equal(loglik(fit), sum(dense_loglik(coef(fit), data, 2)))
})

test_that("a subject's value may be typed on the first row only", {
  data <- altered(w = 1 + id %% 3)
  once <- altered(x = ifelse(time == 0, x, NA), w = ifelse(time == 0, w, NA), data = data)
  fit <- fit_full(once, weights = "w")
  full <- fit_full(data, weights = "w")
  expect_identical(coef(fit), coef(full))
  expect_identical(nrow(left_out(fit)), 0L)
  expect_identical(predict(fit, type = "prior")$estimate, predict(full, type = "prior")$estimate)
  expect_equal(predict(fit, once, type = "population")$estimate, predict(full, type = "population")$estimate)
})

test_that("time is found where only one covariate varies within subjects", {
  expect_same_fit(fit_input(fixed = y ~ time + x, time = NULL), fit_input(fixed = y ~ time + x))
})
