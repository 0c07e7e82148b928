data <- step_waves()
quick <- trajmix_control(starts = 4, seed = 1)
fit <- fit_lta(step_items, data, "id", "wave", 2, stationary = TRUE, control = quick)
waves <- split(data, data$wave)

# The probabilities of the first status and of each move, for `beta` in the order of tidy().
first_status <- function(beta) two_shares(beta[1] + beta[2] * waves[[1]]$x)
moves_from <- function(beta, origin, wave) {
  leaves <- beta[2 * origin + 1] + beta[2 * origin + 2] * waves[[wave]]$stress
  two_shares(if (origin == 1) leaves else -leaves)
}
forward <- function(beta, evidence, shares = first_status(beta)) {
  alpha <- shares * evidence[[1]]
  for (wave in 1:2) {
    alpha <- (alpha[, 1] * moves_from(beta, 1, wave) + alpha[, 2] * moves_from(beta, 2, wave)) * evidence[[wave + 1]]
  }
  rowSums(alpha)
}
answers <- lapply(waves, function(wave) as.matrix(wave[step_items]))
likelihoods <- function(logits) lapply(answers, item_likelihoods, logits)
start <- c(-0.5, 1, -1, 0.7, -1, -0.7)

test_that("the two-step method holds the items, and carries their uncertainty", {
  equations <- function(theta) {
    first <- function(own) log(forward(c(own[11], 0, own[12], 0, own[13], 0), likelihoods(own[1:10])))
    held <- likelihoods(theta[1:10])
    cbind(slopes_of(first, theta[1:13]), slopes_of(function(beta) log(forward(beta, held)), theta[14:19]))
  }
  plain <- solve_stacked(equations, c(item_logits(fit), -0.5, -1, -1, start))
  expect_plain(tidy(class_predictors(fit, ~x, data[900:1, ], transition = ~stress)), plain, diag(19)[14:19, ])
})

test_that("three-step methods assign each wave by its own items", {
  found <- function(method) class_predictors(fit, ~x, data, method, transition = ~stress, first_step = "known")
  ml <- found("ml")
  prevalence <- colMeans(class_probs(fit)[c("prob1", "prob2")])
  assigned <- lapply(likelihoods(item_logits(fit)), function(own) max.col(own %*% diag(prevalence)))
  posterior <- with(class_probs(fit), cbind(prob1, prob2)[order(wave, id), ])
  errors <- proportions(crossprod(posterior, diag(2)[unlist(assigned), ]), 1)
  expect_equal(ml$errors, errors, tolerance = 1e-5, ignore_attr = TRUE)
  scores <- function(f) function(beta) slopes_of(f, beta)
  evidence <- lapply(assigned, function(own) t(errors)[own, ])
  expect_plain(tidy(ml), solve_stacked(scores(function(beta) log(forward(beta, evidence))), start))
  weights <- lapply(assigned, function(own) solve(errors)[own, ])
  pairs <- function(beta) {
    second <- first_status(beta)[, 1] * moves_from(beta, 1, 1) + first_status(beta)[, 2] * moves_from(beta, 2, 1)
    Reduce(`+`, Map(function(wave, origin) {
      shares <- list(first_status(beta), second)[[wave]][, origin]
      weights[[wave]][, origin] * rowSums(weights[[wave + 1]] * log(shares * moves_from(beta, origin, wave)))
    }, c(1, 1, 2, 2), c(1, 2, 1, 2)))
  }
  expect_plain(tidy(found("bch")), solve_stacked(scores(pairs), start))
})

test_that("a chain with the covariates in it is a fixed point, whatever its kind", {
  gaps <- data[-seq(5, 900, by = 11), ]
  kinds <- list(list(), list(continuous = TRUE), list(absorbing = 2, effects = "shared"), list(random_intercept = TRUE))
  for (kind in kinds) {
    arguments <- list(step_items, gaps, "id", "wave", 2, classmb = ~x, transition = ~stress, control = quick)
    whole <- suppressWarnings(do.call(fit_lta, c(arguments, kind)))
    own <- tidy(whole)[tidy(whole)$part %in% c("membership", "move"), ]
    predictors <- function(...) suppressWarnings(class_predictors(whole, ~x, gaps, ...))
    for (transition in list(NULL, ~stress)) {
      result <- predictors(transition = transition, effects = c(kind$effects, "origin")[1])
      expect_equal(tidy(result)$estimate, own$estimate, tolerance = 2e-3)
    }
    if (is.null(kind$random_intercept)) {
      for (method in c("ml", "bch", "modal")) expect_true(predictors(method)$converged)
    }
  }
  expect_error(class_predictors(whole, ~x, gaps, "ml"), "random intercept")
})

test_that("covariates may come by subject, and subjects who lack one are listed", {
  subjects <- transform(waves[[1]][c("id", "x")], x = replace(x, 4, NA))
  result <- class_predictors(fit, ~1, subjects, transition = ~x)
  expect_equal(as.list(left_out(result)[c(1, 4)]), list(id = 4, reason = "no value of `x`"))
  expect_equal(tidy(result), tidy(class_predictors(fit, ~1, data[data$id != 4, ], transition = ~x)))
  expect_output(print(result), "Moves into each status, against staying")
  twice <- rbind(data, data)
  expect_error(class_predictors(fit, ~1, twice, transition = ~stress), class = "trajmix_error_repeated_wave")
  expect_error(class_predictors(fit, ~1, data, transition = ~u1), class = "trajmix_error_formed_classes")
})

test_that("an outcome goes with the status at a wave", {
  weighted_means <- function(rows) {
    prevalence <- colMeans(class_probs(fit)[c("prob1", "prob2")])
    assigned <- max.col(item_likelihoods(data[rows, ], item_logits(fit)) %*% diag(prevalence))
    weights <- solve(last$errors)[assigned, ]
    unname(colSums(weights * data$z[rows]) / colSums(weights))
  }
  last <- distal_outcome(fit, z ~ 1, waves[[3]][c("id", "z")])
  expect_equal(last$means$estimate, weighted_means(data$wave == 3), tolerance = 1e-4)
  first <- distal_outcome(fit, z ~ 1, waves[[1]], wave = 1)
  expect_equal(first$means$estimate, weighted_means(data$wave == 1), tolerance = 1e-4)
  each <- distal_outcome(fit, z ~ 1, data[900:1, ], repeated = TRUE)
  expect_equal(each$means$estimate, weighted_means(TRUE), tolerance = 1e-4)
  expect_error(distal_outcome(fit, z ~ 1, waves[[1]], wave = 4), class = "trajmix_error_argument")
  absent <- update(fit, data = data[-900, ])
  expect_equal(left_out(distal_outcome(absent, z ~ 1, waves[[3]]))$reason, "no measurement at the wave")
})
