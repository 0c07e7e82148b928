data <- leaving_data(250, lag = 0.2, spread = 0.5)
data <- data[data$time != 2 | data$id %% 7 != 0, ]
fit <- fit_lcmm(y ~ time, data, "id", "time", 2, dropout = dropout_model(c(0, 2), ~dose), control = seeded())

# The probability, for each subject and class, of staying and leaving as they did.
slow_dropout <- function(values, data, end = 5, censored = FALSE) {
  is_last <- !duplicated(data$id, fromLast = TRUE)
  before <- ifelse(duplicated(data$id), c(NA, head(data$y, -1)), data$y)
  x <- cbind(`(Intercept)` = 1, dose = data$dose, lag1 = data$y, lag2 = before)
  is_trial <- data$time < end & !(is_last & censored)
  vapply(1:2, function(k) {
    exp(rowsum(is_trial * log(binary_density(is_last, slow_predictor(values, k, x, "dropout:"))), data$id)[, 1])
  }, numeric(length(unique(data$id))))
}

test_contract("dropout", fit, data)

test_that("dropout in a mixed model has the likelihood of the definition", {
  expect_slow_likelihood(fit, function(values) dense_joint(values, data, 2) * slow_dropout(values, data))
})

test_that("dropout in a group-based model has it too, with each subject's end and with censoring", {
  data <- transform(data, b = as.integer(y > 1), planned = 3 + id %% 3)
  leaving <- dropout_model(0, ~dose, end = "planned", admin_censored = "late", by_class = FALSE)
  binary <- fit_gbtm(b ~ 1, data, "id", "time", 2, order = 1, family = binomial(), control = seeded())
  binary <- update(binary, dropout = leaving)
  joint <- function(values, censored = data$late) {
    dense_prior(values, data, ~1, 2) * slow_independent(values, data, 2, b ~ time, binary_density) *
      slow_dropout(values, data, data$planned, censored)
  }
  expect_slow_likelihood(binary, joint)
  expect_error(BIC(binary, update(binary, dropout = NULL)), class = "trajmix_error_not_comparable")
})

test_that("`given` chooses what is known of the end of follow-up", {
  early <- update(fit, dropout = dropout_model(1, end = 3))
  outcomes <- dense_joint(coef(early), data, 2)
  expected <- list(
    outcomes = outcomes, history = outcomes * slow_dropout(coef(early), data, 3, TRUE),
    everything = outcomes * slow_dropout(coef(early), data, 3)
  )
  for (given in names(expected)) {
    expect_equal(probability_matrix(class_probs(early, given = given)), unname(proportions(expected[[given]], 1)))
  }
  expect_equal(class_probs(early, data), class_probs(early, given = "history"))
})

test_that("the parameters of dropout are recovered", {
  large <- leaving_data(4000, seed = 2, lag = 0.3)
  found <- fit_gbtm(y ~ 1, large, "id", "time", 2, order = 1, dropout = dropout_model(1), control = seeded())
  expect_recovers(found, c(
    `membership2:(Intercept)` = log(0.4 / 0.6), `class1:(Intercept)` = 0, `class1:time` = 0,
    `class2:(Intercept)` = 2, `class2:time` = 0.4, `var(residual)` = 1,
    `class1:dropout:(Intercept)` = -3, `class1:dropout:lag1` = 0.3,
    `class2:dropout:(Intercept)` = -1.5, `class2:dropout:lag1` = 0.3
  ))
})

test_that("modelling dropout removes the bias in the shares", {
  large <- leaving_data(8000, rates = c(-3.5, -0.5), gap = 0.5)
  plain <- fit_gbtm(y ~ 1, large, "id", "time", 2, order = 1, control = seeded())
  error <- function(fit) with(subset(tidy(fit), part == "share" & class == 2), (estimate - 0.4) / std.error)
  expect_lt(error(plain), -5)
  expect_lt(abs(error(update(plain, dropout = dropout_model()))), 2.5)
})

test_that("rows without an outcome are no visits, and a missing covariate is no dropout", {
  padded <- merge(data, expand.grid(id = unique(data$id), time = 0:5), all = TRUE)
  expect_equal(coef(update(fit, data = padded)), coef(fit), tolerance = 1e-6)
  gappy <- transform(data, dose = replace(dose, time == 5 & id %% 2 == 0, NA))
  leavers <- sum(tapply(data$time, data$id, max) < 5)
  expect_output(print(update(fit, . ~ . + dose, data = gappy)), paste(leavers, "subjects left early"))
})

test_that("a class may be free of dropout", {
  some <- leaving_data(300, rates = c(-Inf, -1))
  held <- fit_gbtm(y ~ 1, some, "id", "time", 2, order = 1, dropout = dropout_model(c(-1, 0)), control = seeded())
  left <- c(tapply(some$time, some$id, max) < 5)
  expect_lt(max(class_probs(held)$prob1[left]), 1e-100)
  expect_no_warning(free <- update(held, dropout = dropout_model()))
  expect_equal(loglik(free), loglik(held), tolerance = 1e-6)
  expect_identical(subset(tidy(free), term == "probability")$boundary, c(TRUE, FALSE))
})

test_that("a structural-zero group has no lags", {
  counts <- transform(data, k = (truth - 1) * round(abs(y)))
  zero <- fit_gbtm(k ~ 1, counts, "id", "time", 2,
    order = c(-1, 1), family = poisson(), dropout = dropout_model(1), control = seeded()
  )
  expect_identical(grep("lag1", names(coef(zero)), value = TRUE), "class2:dropout:lag1")
  expect_false(anyNA(vcov(zero)))
})

test_that("dropout that cannot be read is refused", {
  refit <- function(data, ...) update(fit, data = data, dropout = dropout_model(...))
  expect_error(refit(transform(data, time = time + dose / 2)), class = "trajmix_error_irregular_times")
  expect_error(refit(data[data$id %in% data$id[data$time == 5], ]), class = "trajmix_error_no_dropout")
  expect_error(refit(data, censored = "id"), class = "trajmix_error")
  expect_error(refit(data, lags = c(0, 1, 2)), class = "trajmix_error_argument")
  expect_error(refit(data, end = as.Date("2020-01-01")), class = "trajmix_error_column")
})

test_that("the end of follow-up may be a date", {
  dated <- transform(data, time = as.Date("2020-01-01") + time)
  by_date <- update(fit, data = dated, dropout = dropout_model(c(0, 2), ~dose, end = as.Date("2020-01-06")))
  expect_equal(coef(by_date), coef(fit), tolerance = 1e-6)
  expect_equal(class_probs(by_date, dated), class_probs(fit, data), tolerance = 1e-6)
})

test_that("odds ratios of dropout leave its probability as it is, and terms do not repeat their part", {
  mixed <- fit_gbtm(y ~ 1, data, "id", "time", 2, order = 1, dropout = dropout_model(0:1), control = seeded())
  logs <- subset(tidy(mixed), part == "dropout")
  ratios <- subset(tidy(mixed, exponentiate = TRUE), part == "dropout")
  expect_identical(logs$term, c("(Intercept)", "(Intercept)", "lag1", "probability"))
  expect_equal(ratios$estimate, c(exp(logs$estimate[1:3]), plogis(logs$estimate[1])))
})

test_that("with several outcomes, a visit is a row that has any of them", {
  both <- transform(data, b = replace(as.integer(dose + truth / 3 > 1), id %% 3 == 0 & time == 0, NA))
  both$y[both$id %% 4 == 0 & both$time > 0] <- NA
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(b ~ 1, order = 1, family = binomial()))
  fit <- fit_multi(outcomes, both, "id", "time", 2, dropout = dropout_model(0, ~dose), control = seeded(starts = 4))
  expect_slow_likelihood(fit, function(values) {
    normal <- parameters_of(values, "y")
    spread <- sqrt(normal[[grep("^var", names(normal))]])
    dense_prior(values, both, ~1, 2) * slow_dropout(values, transform(both, y = 0)) *
      slow_independent(normal, both, 2, y ~ time, function(y, eta) dnorm(y, eta, spread)) *
      slow_independent(parameters_of(values, "b"), both, 2, b ~ time, binary_density)
  })
  spans <- unit_spans(classed_visits(fit$model, fit_frame(fit)))
  expect_equal(sort(spans$last), sort(both$time[!duplicated(both$id, fromLast = TRUE)]))
})

test_that("a last visit that lacks the covariate of its only outcome is no sign of earlier dropout", {
  both <- transform(data, b = as.integer(dose + truth > 1.8))
  is_odd <- both$time == 5 & both$id %% 2 == 0
  both[is_odd, c("y", "dose")] <- NA
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(b ~ dose, order = 0, family = binomial()))
  fit <- suppressWarnings(fit_multi(outcomes, both, "id", "time", dropout = dropout_model(), control = seeded()))
  expect_equal(fit$model$blocks$dropout$dropouts, sum(tapply(both$time, both$id, max) < 5))
})

test_that("dropout that is common to the classes adds its own likelihood to that of markers", {
  both <- transform(data, twin = replace(2 * y + 3 * sin(seq_along(y)), id %% 3 == 0 & time > 0, NA))
  both$y[both$id %% 3 == 1 & both$time > 0] <- NA
  fit <- fit_lcmm(markers(y, twin) ~ time, both, "id", "time", 2, control = seeded(starts = 4))
  leaving <- glm(!duplicated(id, fromLast = TRUE) ~ dose, binomial, both, subset = time < 5)
  expect_equal(
    loglik(update(fit, data = both, dropout = dropout_model(0, ~dose, by_class = FALSE))), loglik(fit) + loglik(leaving)
  )
})

test_that("with several outcomes, the lags are the latest measurements of the first", {
  both <- transform(data, other = y + id %% 3, y = replace(y, time == 3 & id %% 2 == 0 | time == 0 & id <= 9, NA))
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(other ~ 1, order = 1))
  fit <- fit_multi(outcomes, both, "id", "time", dropout = dropout_model(2))
  lags <- t(mapply(function(id, time) {
    known <- rev(na.omit(both$y[both$id == id & both$time <= time]))
    c(known, known)[1:2]
  }, both$id, both$time))
  peer <- glm(!duplicated(id, fromLast = TRUE) ~ lags, binomial(), both, subset = time < 5)
  expect_equal(unname(coef(fit)[grep("dropout", names(coef(fit)))]), unname(coef(peer)), tolerance = 1e-5)
  expect_identical(sum(left_out(fit)$reason == "no `y` yet"), 9L)
})

test_that("in a dual model, dropout goes with the classes of the first outcome", {
  both <- transform(data, other = withr::with_seed(1, rnorm(length(y), 4 * id %% 2)))
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(other ~ 1, order = 0))
  dual <- fit_dual(outcomes, both, "id", "time", 2, dropout = dropout_model(0:1), control = seeded(starts = 4))
  without <- update(dual, dropout = NULL, start = coef(dual)[!grepl("dropout", names(coef(dual)))],
                    control = seeded(max_iterations = 0))
  added <- rowSums(probability_matrix(class_probs(without)) * slow_dropout(coef(dual), both))
  expect_equal(loglik(dual), loglik(without) + sum(log(added)))
  swapped <- relabel_classes(dual, 2:1)
  expect_equal(loglik(update(swapped, start = swapped, control = seeded(max_iterations = 0))), loglik(dual))
  expect_identical(resized_recipe(dual$recipe, c(3, 2), c(2, 2))$arguments$dropout$lags, c(0L, 1L, 1L))
  # The search must find which class has the lag, whichever number it has.
  for (lags in list(1:0, c(-1, 1))) {
    found <- lapply(list(lags, rev(lags)), function(own) update(dual, dropout = dropout_model(own)))
    expect_equal(loglik(found[[1]]), loglik(found[[2]]))
  }
})
