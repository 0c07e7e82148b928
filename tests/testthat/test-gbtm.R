binary <- family_cases$binary
counts <- family_cases$Poisson

# A small rising class, a large arch and a middling flat one.
shapes <- c(
  `membership2:(Intercept)` = 1, `membership3:(Intercept)` = 0.5, `class1:(Intercept)` = 0, `class1:time` = 0.6,
  `class2:(Intercept)` = 0.5, `class2:time` = 1.4, `class2:I(time^2)` = -0.28, `class3:(Intercept)` = 1
)

test_that("the search finds which group takes which order", {
  for (case in family_cases[c("normal", "censored below", "negative binomial")]) {
    data <- family_data(case, n = 300, truth = c(shapes * 2, case$truth[-(1:7)]))
    with_orders <- function(order) fit_case(case, data, formula = y ~ 1, ng = 3, order = order)
    fit <- expect_no_warning(with_orders(c(1, 2, 0)))
    expect_lt(max(abs(coef(fit)[names(shapes)] - 2 * shapes) / sqrt(diag(vcov(fit)))[names(shapes)]), 3.5)
    expect_equal(loglik(fit), sum(plain_loglik(case, coef(fit), data)))

    other <- with_orders(c(0, 1, 2))
    moved <- relabel_classes(fit, c(3, 1, 2))
    expect_equal(coef(moved), coef(other), tolerance = 1e-3)
    expect_equal(vcov(moved), vcov(other), tolerance = 1e-3)
    expect_equal(coef(update(moved)), coef(other))
    expect_match(printed(moved), "Orders: 0, 1, 2")
  }
})

test_that("groups of one order are numbered by size, and inflation orders move with their groups", {
  data <- family_data(counts, n = 200, truth = shapes)
  fit <- fit_case(counts, data, ng = 3, order = c(2, 0, 2))
  expect_gt(class_shares(fit)[1], class_shares(fit)[3])
  case <- family_cases$`ZIP in one class`
  moved <- relabel_classes(fit_case(case), 2:1)
  expect_identical(grep("zero:", names(coef(moved)), value = TRUE), "class1:zero:(Intercept)")
  expect_equal(coef(update(moved)), coef(moved), tolerance = 1e-3)
})

test_that("a spline of time replaces the polynomial", {
  data <- family_data(counts, irregular = TRUE)
  cubic <- fit_case(counts, data, formula = y ~ dose, order = 3)
  spline <- fit_case(counts, data, formula = y ~ splines::bs(time, 3) + dose, order = NULL)
  expect_same_fit(spline, cubic)
  expect_equal(predict(spline, data[7, ]), predict(cubic, data[7, ]), tolerance = 1e-4)
})

test_that("calendar years cubed give the fit of time from zero", {
  for (case in family_cases[c("normal", "censored below", "ZIP, shared", "binary")]) {
    data <- family_data(case, visits = 10)
    years <- transform(data, time = time + 2010)
    reference <- fit_case(case, data, order = c(1, 3))
    fit <- expect_no_warning(fit_case(case, years, order = c(1, 3)))
    expect_same_fit(fit, reference)
    shown <- c("estimate", "conf.low", "conf.high")
    expect_equal(predict(fit, years[1:10, ])[shown], predict(reference, data[1:10, ])[shown], tolerance = 1e-3)
    expect_equal(loglik(evaluate_case(case, years, coef(fit), order = c(1, 3))), loglik(fit), tolerance = 1e-6)
  }
})

test_that("whole weights repeat subjects", {
  for (case in family_cases[c("censored on both sides, by class", "ZIP, by class", "ordinal logit")]) {
    data <- transform(family_data(case), w = id %% 3)
    fit <- fit_case(case, data, weights = "w")
    repeated <- rbind(subset(data, w > 0), transform(subset(data, w == 2), id = -id))
    expect_equal(coef(fit), coef(fit_case(case, repeated)), tolerance = 1e-4)
    expect_equal(loglik(fit), sum(plain_loglik(case, coef(fit), data) * (1:150 %% 3)) * 100 / 150)
  }
})

test_that("a missing outcome, time, covariate or exposure costs only that measurement", {
  data <- family_data(counts)
  gaps <- altered(
    y = replace(y, 1:8, NA), time = replace(time, 20, NA), dose = replace(dose, 30, NA),
    exposure = replace(exposure, 40, NA), data = data
  )
  fit <- fit_case(counts, gaps)
  expect_same_fit(fit, fit_case(counts, data[-c(1:8, 20, 30, 40), ]))
  expect_identical(which(is.na(fitted(fit))), c(1:8, 20L, 30L, 40L))
  expect_identical(nobs(fit), 149L)
})

test_that("update() changes orders, terms, the family and the number of groups", {
  data <- family_data(counts)
  fit <- fit_case(counts, data)
  expect_identical(coef(update(fit, order = c(0, 2))), coef(fit_case(counts, data, order = c(0, 2))))
  expect_identical(coef(update(fit, ng = 1)), coef(fit_case(counts, data, ng = 1)))
  expect_identical(coef(update(fit, family = zi_poisson())), coef(fit_case(counts, data, family = zi_poisson())))
  without_dose <- fit_case(counts, data, formula = y ~ offset(log(exposure)))
  expect_identical(coef(update(fit, . ~ . - dose)), coef(without_dose))
  expect_identical(anova(without_dose, fit)$Df, c(NA, 2L))
})

with_floors <- c("censored on both sides, by class", "Poisson", "ZIP, shared", "binomial", "ordinal probit")

for (name in with_floors) {
  test_that(paste(name, "- a group at the floor can be declared, or found by a curve that runs off"), {
    case <- family_cases[[name]]
    data <- with_never_users(family_data(case, visits = 12, truth = case$truth + (names(case$truth) == "class1:dose")))
    declared <- expect_no_warning(fit_case(case, data, ng = 3, order = c(-1, 1, 1)))
    expect_equal(loglik(declared), sum(plain_loglik(case, coef(declared), data, floors = 1)))
    expect_false(any(startsWith(names(coef(declared)), "class1:")) || anyNA(vcov(declared)))
    predicted <- predict(declared, data[1, ])[1, ]
    expect_equal(c(predicted$estimate, predicted$conf.high), rep(min(data$y), 2))
    draws <- simulate(declared, seed = 1)
    expect_true(all(cbind(draws$sim_1)[attr(draws, "classes")$sim_1 == 1, 1] == min(data$y)))

    found <- expect_no_warning(fit_case(case, data, ng = 3, order = c(0, 1, 1)))
    estimates <- tidy(found)
    expect_equal(loglik(found), loglik(declared), tolerance = 1e-7)
    expect_identical(estimates$boundary, estimates$class %in% 1 & estimates$part != "share")
    kept <- names(coef(declared))
    expect_equal(vcov(found)[kept, kept], vcov(declared), tolerance = 1e-3)
    expect_equal(predict(found, data, "population"), predict(declared, data, "population"), tolerance = 1e-4)
    expect_match(printed(found), "At a boundary of the parameter space: `class1:(Intercept)`", fixed = TRUE)
    expect_equal(loglik(evaluate_case(case, data, coef(found), ng = 3, order = c(0, 1, 1))), loglik(found))
  })
}

test_that("a group at the floor takes nobody above it, however badly the others fit", {
  data <- data.frame(id = rep(1:3, each = 2), time = 0:1, y = c(0, 0, 0, 1, 900, 1100))
  fit <- evaluate_case(counts, data, c(0, log(1000)), formula = y ~ 1, order = c(-1, 0))
  expect_equal(loglik(fit), 3 * log(0.5) + sum(dpois(data$y[-(1:2)], 1000, log = TRUE)))
})

test_that("a probability that runs to 1 is a boundary, with sensible predictions", {
  case <- family_cases$binomial
  data <- transform(family_data(case, visits = 12), y = ifelse(id %% 5 == 0, trials, y))
  fit <- expect_no_warning(fit_case(case, data, ng = 3, order = c(0, 1, 1)))
  expect_identical(names(which(is.na(diag(vcov(fit))))), c("class1:(Intercept)", "class1:dose"))
  expect_equal(subset(predict(fit, data[1:12, ]), class == 1)$estimate, rep(1, 12), tolerance = 1e-6)
  expect_match(printed(summary(fit)), "dose [-0-9.]+ at boundary")
  expect_no_warning(ggplot2::ggplot_build(plot(fit)))
})

test_that("only the coefficients that run off lose their standard errors, and all of those do", {
  data <- transform(family_data(binary), y = y * (1 - dose))
  fit <- expect_no_warning(fit_case(binary, data, ng = 1))
  peer <- glm(y ~ time, binomial, subset(data, dose == 0))
  expect_equal(sqrt(diag(vcov(fit))), c(sqrt(diag(vcov(peer))), dose = NA), tolerance = 1e-4)

  # A parabola that narrows without end around two times.
  data <- transform(family_data(binary, visits = 8), y = time %in% 5:6 & id %% 75 == 0)
  expect_true(all(tidy(fit_case(binary, data, formula = y ~ 1, ng = 1, order = 2))$boundary))
})

test_that("no overdispersion and no extra zeros are boundaries of the Poisson model", {
  data <- transform(family_data(family_cases$binomial), y = y + 1)
  plain <- fit_case(counts, data, formula = y ~ dose)
  for (family in list(neg_binomial(), zi_poisson(), zi_neg_binomial(by_class = FALSE))) {
    fit <- expect_no_warning(update(plain, family = family))
    estimates <- tidy(fit)
    expect_equal(loglik(fit), loglik(plain), tolerance = 1e-7)
    expect_identical(estimates$boundary, estimates$part %in% c("dispersion", "inflation"))
    expect_equal(vcov(fit)[names(coef(plain)), names(coef(plain))], vcov(plain), tolerance = 1e-3)
    expect_equal(predict(fit, data[1, ]), predict(plain, data[1, ]), tolerance = 1e-4)
  }
})

test_that("the interval of a subject's own curve stays near the classes' curves", {
  data <- with_never_users(family_data(counts))
  fit <- fit_case(counts, data, ng = 3, order = c(-1, 1, 1))
  own <- predict(fit, type = "subject")
  expect_true(all(own$conf.low >= 0 & own$conf.low <= own$estimate))
  expect_lt(max(own$conf.high), 2 * max(predict(fit)$estimate))
})

test_that("a curve that has run off has no interval at either limit, unlike a declared one", {
  data <- transform(expand.grid(time = 1:4, id = 1:30), y = time %in% 2:3)
  times <- data.frame(time = seq(1, 4, by = 0.25))
  curve <- predict(fit_gbtm(y ~ 1, data, "id", "time", order = 3, family = binomial(), control = seeded()), times)
  expect_equal(range(curve$estimate), 0:1, tolerance = 1e-6)
  expect_true(all(is.na(curve$conf.low)))
  data$y <- data$id > 10 & (data$id + data$time) %% 3 > 0
  declared <- fit_gbtm(y ~ 1, data, "id", "time", 2, order = c(-1, 0), family = binomial(), control = seeded())
  expect_identical(unique(subset(predict(declared, times), class == 1)$conf.high), 0)
})
