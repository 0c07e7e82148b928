joint <- matrix(c(0.4, 0.15, 0.05, 0.1, 0.15, 0.15), 3)
data <- with_gaps(linked_data(250, joint, c(0.7, 0.5)), c("y", "b"))
data$y[data$id == 1] <- NA
outcomes <- list(lcmm_outcome(y ~ time), gbtm_outcome(b ~ 1, order = 1, family = binomial()))
fit <- fit_dual(outcomes, data, "id", "time", c(3, 2), classmb = ~x, classmb2 = ~z, control = seeded())
first <- rep(1:3, 2)
second <- rep(1:2, each = 3)

dual_prior <- function(values, data) {
  subjects <- data[!duplicated(data$id), ]
  value <- function(...) c(values[paste0(...)][paste0(...) %in% names(values)], 0)[[1]]
  odds <- exp(mapply(function(j, k) {
    value("y:membership", j, ":(Intercept)") + value("y:membership", j, ":x") * subjects$x +
      value("b:membership", k, ":(Intercept)") + value("b:membership", k, ":z") * subjects$z +
      value("b:membership", k, ":y class ", j)
  }, first, second))
  proportions(odds, 1)
}

dual_joint <- function(values, data) {
  dual_prior(values, data) * slow_mixed(parameters_of(values, "y"), data, 3)[, first] *
    slow_independent(parameters_of(values, "b"), data, 2, b ~ time, binary_density)[, second]
}

test_contract("two class variables", fit, data)

test_that("two class variables have the likelihood, scores and posteriors of the definition", {
  expect_slow_likelihood(fit, function(values) dual_joint(values, data))
  posterior <- unname(proportions(dual_joint(coef(fit), data), 1))
  expect_equal(probability_matrix(class_probs(fit)), posterior %*% diag(3)[first, ])
  expect_equal(probability_matrix(class_probs(fit), "second_prob"), posterior %*% diag(2)[second, ])
  expect_equal(predict(fit, type = "posterior", outcome = "b")$estimate, c(posterior %*% diag(2)[second, ]))
  prior <- predict(fit, data[!duplicated(data$id), ], "prior", outcome = 2)
  expect_equal(prior$estimate, c(dual_prior(coef(fit), data) %*% diag(2)[second, ]))
})

test_that("the tables of links follow from the coefficients, by the delta method", {
  tables <- function(values) {
    joint <- matrix(colMeans(dual_prior(values, data)), 3)
    c(joint, proportions(joint, 1), proportions(joint, 2))
  }
  slopes <- numeric_jacobian(tables, coef(fit))
  expect_equal(class_links(fit)$estimate, tables(coef(fit)))
  expect_equal(class_links(fit)$std.error, sqrt(diag(slopes %*% vcov(fit) %*% t(slopes))), tolerance = 1e-5)
  expect_identical(class_links(strip_data(fit)), class_links(fit))
})

test_that("the parameters of two class variables are recovered", {
  large <- update(fit, data = linked_data(3000, joint, c(0.3, 0.2), seed = 2))
  odds <- log(joint / joint[1])
  expect_recovers(large, c(
    `y:membership2:(Intercept)` = odds[2], `y:membership3:(Intercept)` = odds[3],
    `y:membership2:x` = 0.3, `y:membership3:x` = 0.3, `b:membership2:(Intercept)` = odds[4], `b:membership2:z` = 0.2,
    `b:membership2:y class 2` = odds[5] - odds[2] - odds[4], `b:membership2:y class 3` = odds[6] - odds[3] - odds[4],
    `y:class1:(Intercept)` = 1, `y:class1:time` = 0, `y:class2:(Intercept)` = 3, `y:class2:time` = 0.6,
    `y:class3:(Intercept)` = 5, `y:class3:time` = -0.5, `y:var(Intercept)` = 0.49, `y:var(residual)` = 1,
    `b:class1:(Intercept)` = -2, `b:class1:time` = 0.1, `b:class2:(Intercept)` = 0.5, `b:class2:time` = 0.3
  ))
})

test_that("the order of the outcomes does not matter", {
  swapped <- update(fit, outcomes = rev(outcomes), ng = 2:3, classmb = ~z, classmb2 = ~x)
  expect_equal(loglik(swapped), loglik(fit))
  expect_equal(ranef(swapped), ranef(fit), tolerance = 1e-4)
  expect_equal(fitted(swapped)[, 2:1], fitted(fit), tolerance = 1e-4)
  expect_equal(glance(swapped)$second_entropy, glance(fit)$entropy, tolerance = 1e-4)
})

test_that("the second outcome's classes can be relabelled", {
  moved <- relabel_classes(fit, 2:1, c("rare", "common"), classes_of = "b")
  expect_equal(class_probs(moved)$second_prob1, class_probs(fit)$second_prob2)
  expect_equal(class_probs(moved, data), class_probs(moved))
  expect_equal(class_links(moved)$std.error[1:6], class_links(fit)$std.error[c(4:6, 1:3)])
  expect_equal(sum(log(rowSums(dual_joint(coef(moved), data)))), loglik(fit))
  against <- relabel_classes(relabel_classes(moved, reference = 3), reference = "common", classes_of = 2)
  expect_equal(sum(log(rowSums(dual_joint(coef(against), data)))), loglik(fit))
  expect_equal(loglik(update(against, start = against, control = seeded(max_iterations = 0))), loglik(fit))
  expect_output(print(summary(against)), "Membership: y, against class 3.*Membership: b, against class common")
})

test_that("a combination that nobody has is a boundary", {
  apart <- linked_data(200, matrix(c(0.55, 0.2, 0, 0.25), 2))
  apart <- transform(apart, y = y + 4 * first, k = k + 6 * (second - 1))
  both <- list(lcmm_outcome(y ~ time), gbtm_outcome(k ~ 1, order = 0, family = poisson()))
  expect_no_warning(empty <- fit_dual(both, apart, "id", "time", control = seeded()))
  links <- class_links(empty)
  truth <- proportions(table(apart$first, apart$second))
  expect_true(glance(empty)$converged)
  expect_equal(links$estimate[1:4], c(truth), tolerance = 1e-3)
  expect_identical(which(links$boundary), c(3L, 5L, 7L, 11L, 12L))
  expect_identical(is.na(links$std.error), links$boundary)
  expect_equal(links$std.error[1], sqrt(truth[1] * (1 - truth[1]) / 200), tolerance = 1e-3)
})

test_that("a dual model refuses what it cannot mean", {
  expect_error(fit_dual(outcomes[1], data, "id", "time"), class = "trajmix_error_argument")
  expect_error(fit_dual(outcomes, data, "id", "time", c(2, 1)), class = "trajmix_error_argument")
  expect_error(class_links(fit_growth(ng = 1)), class = "trajmix_error_argument")
})
