data <- with_gaps(linked_data(200, diag(c(0.6, 0.4)), c(0.7, 0)), c("y", "b", "k"))
outcomes <- list(
  lcmm_outcome(y ~ time),
  flag = gbtm_outcome(b ~ 1, order = 1, family = binomial()),
  gbtm_outcome(k ~ 1, order = c(0, 1), family = poisson(), time = "age")
)
data$y[data$id %in% 1:3] <- NA
data[data$id == 4, c("b", "k")] <- NA
fit <- fit_multi(outcomes, data, "id", "time", 2, classmb = ~x, control = seeded())

multi_joint <- function(values, data) {
  dense_prior(values, data, ~x, 2) * slow_mixed(parameters_of(values, "y"), data, 2) *
    slow_independent(parameters_of(values, "flag"), data, 2, b ~ time, binary_density) *
    slow_independent(parameters_of(values, "k"), data, 2, k ~ age, count_density)
}

test_contract("several outcomes", fit, data)

test_that("several outcomes have the likelihood, scores and posteriors of the definition", {
  expect_slow_likelihood(fit, function(values) multi_joint(values, data))
  expect_equal(probability_matrix(class_probs(fit)), unname(proportions(multi_joint(coef(fit), data), 1)))
})

test_that("the parameters of several outcomes are recovered", {
  large <- linked_data(3000, diag(c(0.6, 0.4)), c(0.7, 0), seed = 2)
  expect_recovers(fit_multi(outcomes[1:2], large, "id", "time", 2, classmb = ~x, control = seeded()), c(
    `membership2:(Intercept)` = log(0.4 / 0.6), `membership2:x` = 0.7,
    `y:class1:(Intercept)` = 1, `y:class1:time` = 0, `y:class2:(Intercept)` = 3, `y:class2:time` = 0.6,
    `y:var(Intercept)` = 0.49, `y:var(residual)` = 1,
    `flag:class1:(Intercept)` = -2, `flag:class1:time` = 0.1, `flag:class2:(Intercept)` = 0.5, `flag:class2:time` = 0.3
  ))
})

test_that("outcomes may lie in rows of their own, in any order", {
  only <- function(...) replace(data, setdiff(c("y", "b", "k", "time", "age"), c(...)), NA)
  stacked <- rbind(only("k", "age"), only("y", "time"), only("b", "time"))[withr::with_seed(1, sample(3600)), ]
  expect_equal(coef(update(fit, data = stacked)), coef(fit), tolerance = 1e-5)
  own_times <- list(lcmm_outcome(y ~ time, time = "time"), outcomes[[3]])
  expect_equal(
    loglik(fit_multi(rev(own_times), stacked, "id", ng = 2, control = seeded())),
    loglik(fit_multi(own_times, data, "id", "time", ng = 2, control = seeded()))
  )
})

test_that("new data may lack an outcome's columns", {
  few <- data[data$id %in% 5:9, ]
  for (absent in list("y", "b", c("k", "age"), c("y", "b", "time"))) {
    without <- few[setdiff(names(few), absent)]
    blank <- replace(few, intersect(absent, c("y", "b", "k")), NA)
    expect_message(found <- class_probs(fit, without), paste0("no column `", absent[1], "`"))
    expect_equal(probability_matrix(found), unname(proportions(multi_joint(coef(fit), blank), 1)))
    expect_equal(suppressMessages(augment(fit, newdata = without))$.prob1, rep(found$prob1, each = 6))
    own <- suppressMessages(predict(fit, few[c("id", "time", "age")], "subject", history = without))
    expect_equal(own$estimate, predict(fit, blank, "subject")$estimate)
  }
  expect_error(class_probs(fit, few[c("id", "time", "age", "x")]), class = "trajmix_error_column")
  expect_error(class_probs(fit, few[names(few) != "age"]), "`age`", class = "trajmix_error_column")
})

test_that("an absent outcome's splines are not evaluated", {
  curved <- update(fit, outcomes = list(
    lcmm_outcome(y ~ splines::ns(time, 2)), gbtm_outcome(k ~ splines::ns(age, 2), family = poisson(), time = "age")
  ))
  for (absent in list(c("y", "time"), c("k", "age"))) {
    found <- suppressMessages(augment(curved, newdata = data[setdiff(names(data), absent)]))
    expect_equal(found$.prob1, augment(curved, newdata = replace(data, absent[1], NA))$.prob1)
    expect_true(all(is.na(found[[paste0(".fitted_", absent[1])]])))
  }
})

test_that("simulated outcomes share their classes", {
  drawn <- simulate(fit, 2, seed = 1)
  expect_named(drawn$sim_2, c("y", "flag", "k"))
  expect_identical(drawn$sim_2$k, simulate(fit, 2, seed = 1, outcome = "k")$sim_2)
  classes <- attr(drawn, "classes")$sim_1
  expect_true(all(classes$y == classes$k, na.rm = TRUE))
  means <- predict(fit, data.frame(age = 25), outcome = "k")$estimate
  expect_equal(c(tapply(drawn$sim_1$k, classes$k, mean)), means, tolerance = 0.1, ignore_attr = TRUE)
})

test_that("a model of several outcomes can be changed and tested", {
  expect_identical(anova(update(fit, classmb = ~1), fit)$Df, c(NA, 1L))
  expect_error(anova(update(fit, outcomes = outcomes[1:2]), fit), class = "trajmix_error_not_comparable")
  expect_error(update(fit, . ~ . + x), "`outcomes`", class = "trajmix_error_argument")
  expect_error(predict(fit, outcome = "b"), "flag", class = "trajmix_error_argument")
  expect_error(fit_multi(list(y ~ time), data, "id", "time"), class = "trajmix_error_argument")
  expect_error(fit_multi(outcomes[c(3, 1)], data, "id", ng = 2), class = "trajmix_error_time")
  expect_output(print(outcomes[[3]]), "k ~ 1; Poisson; order 0, 1; times in age", fixed = TRUE)
})
