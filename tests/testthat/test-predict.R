# Predictions, against the dense likelihood's plain matrix algebra.

data <- growth_data(n = 50, irregular = TRUE)
fixed <- y ~ time + dose
fit <- fit_growth(data, fixed, classmb = ~x, covariance = "proportional", cor = "brownian")

# What the model implies for each row of `data`, at any coefficients. Rows without `y` are only predicted.
dense_predictions <- function(values, data) {
  subject <- match(data$id, unique(data$id))
  joint <- dense_joint(values, data[!is.na(data$y), ], 2, fixed, ~time, ~x)
  posterior <- joint / rowSums(joint)
  prior <- unname(dense_prior(values, data, ~x, 2))[subject, ]
  mean <- curve <- variance <- matrix(0, nrow(data), 2)
  effects <- array(0, c(max(subject), 2, 2))
  for (k in 1:2) {
    class <- dense_class(values, k, data, fixed, ~time)
    mean[, k] <- class$mean
    for (rows in split(seq_along(subject), subject)) {
      seen <- rows[!is.na(data$y[rows])]
      signal <- class$signal(rows)
      cross <- signal[, rows %in% seen, drop = FALSE]
      precision <- solve(class$signal(seen) + diag(class$error[seen], length(seen)))
      weighted <- precision %*% (data$y[seen] - class$mean[seen])
      curve[rows, k] <- class$mean[rows] + cross %*% weighted
      variance[rows, k] <- diag(signal - cross %*% precision %*% t(cross))
      effects[subject[rows[1]], k, ] <- class$g %*% t(class$z[seen, , drop = FALSE]) %*% weighted
    }
  }
  own <- rowSums(curve * posterior[subject, ])
  list(
    mean = mean, prior = prior, population = rowSums(mean * prior), posterior = posterior, subject = own,
    curve = curve, effects = effects, marginal = rowSums(mean * posterior[subject, ]),
    spread = rowSums((variance + (curve - own)^2) * posterior[subject, ])
  )
}

for (type in c("mean", "population", "subject", "prior", "posterior")) {
  test_that(paste("type", type, "has the right estimates and intervals"), {
    new <- altered(y = replace(y, 2, NA), data = data[data$id <= 4, ])
    # Halfway between the classes, so that membership is in doubt.
    new$y[new$id == 4] <- rowMeans(dense_predictions(coef(fit), new)$mean)[new$id == 4]
    is_probability <- type %in% c("prior", "posterior")
    link <- if (is_probability) function(p) log(p) - log(p[, 2:1]) else identity
    inverse <- if (is_probability) stats::plogis else identity
    at <- function(values) c(link(dense_predictions(values, new)[[type]]))
    slopes <- numeric_jacobian(at, coef(fit))
    variance <- rowSums(slopes %*% vcov(fit) * slopes)
    if (type == "subject") variance <- variance + dense_predictions(coef(fit), new)$spread
    margin <- stats::qnorm(0.95) * sqrt(variance)
    found <- predict(fit, new, type = type, level = 0.9)
    expect_equal(found$estimate, inverse(at(coef(fit))))
    expect_equal(found$conf.low, inverse(at(coef(fit)) - margin), tolerance = 1e-4)
    expect_equal(found$conf.high, inverse(at(coef(fit)) + margin), tolerance = 1e-4)
    expect_equal(predict(fit, type = type)$estimate, c(dense_predictions(coef(fit), data)[[type]]))
  })
}

test_that("a subject's curve is predicted from the fitted or a given history", {
  future <- data.frame(id = c(2, 1), time = c(7, 0.5), dose = 1)
  expected <- function(history) {
    wanted <- cbind(future, x = history$x[match(future$id, history$id)], y = NA)
    utils::tail(dense_predictions(coef(fit), rbind(history[names(wanted)], wanted))$subject, 2)
  }
  expect_equal(predict(fit, future, type = "subject")$estimate, expected(data))
  expect_equal(predict(fit, altered(id = paste(id), data = future), type = "subject")$estimate, expected(data))
  early <- data[data$time < 2, ]
  expect_equal(predict(fit, future, type = "subject", history = early)$estimate, expected(early))
})

test_that("fitted values, residuals, random effects and augment() agree with dense algebra", {
  dense <- dense_predictions(coef(fit), data)
  expect_equal(fitted(fit), dense$subject)
  expect_equal(unname(fitted(fit, by_class = TRUE)), dense$curve)
  expect_equal(residuals(fit, "marginal"), data$y - dense$marginal)
  expect_equal(ranef(fit)$time, rowSums(dense$effects[, , 2] * dense$posterior))
  expect_equal(ranef(fit, by_class = TRUE)$`(Intercept)`, c(dense$effects[, , 1]))
  for (augmented in list(augment(fit, data), augment(fit, newdata = data))) {
    expect_identical(augmented[names(data)], data)
    expect_equal(augmented$.resid, data$y - dense$subject)
    expect_equal(augmented$.prob2, dense$posterior[data$id, 2])
    expect_equal(as.integer(augmented$.class), max.col(dense$posterior)[data$id])
  }
})

test_that("what cannot be predicted is NA, and a subject without outcomes gets the prior", {
  new <- data.frame(id = 1:3, time = c(1, NA, 1), dose = 0, x = c(0, 0, NA), y = NA)
  expect_identical(is.na(predict(fit, new)$estimate), rep(c(FALSE, TRUE, FALSE), 2))
  expect_identical(is.na(predict(fit, new, type = "population")$estimate), c(FALSE, TRUE, TRUE))
  expect_identical(is.na(predict(fit, new, type = "subject")$estimate), c(FALSE, TRUE, TRUE))
  expect_equal(class_probs(fit, new)$prob1, predict(fit, new, type = "prior")$estimate[1:3])
  expect_refused(class_probs(fit, new[3, ]), "no_data", "no value of `x`")
})

test_that("a one-class model predicts as nlme does", {
  one <- fit_growth(data, fixed, ng = 1)
  peer <- nlme::lme(y ~ time + dose, data, ~ time | id, method = "ML")
  expect_equal(predict(one, data, type = "subject")$estimate, as.vector(fitted(peer)), tolerance = 1e-5)
  expect_equal(predict(one, data[1, ], type = "population")$estimate, fitted(peer, 0)[[1]], tolerance = 1e-5)
  for (type in c("prior", "posterior")) {
    expect_equal(unlist(predict(one, data[1, ], type = type)[c("estimate", "conf.low")], use.names = FALSE), c(1, 1))
  }
})

test_that("a user's column named like one of ours is kept", {
  named <- fit_input(altered(class = group, estimate = dose), y ~ time + class + estimate)
  found <- predict(named, data.frame(time = 1, class = "b", estimate = 0.5, class_data = 7))
  expect_identical(found$class_data.1, c("b", "b"))
  expect_identical(found$class_data, c(7, 7))
  expect_identical(found$estimate_data, c(0.5, 0.5))
  expect_identical(as.integer(found$class), 1:2)
  expect_identical(augment(named)$class, clean$group)
  by_class <- fit_input(altered(class = id), subject = "class")
  expect_named(class_probs(by_class), c("class_data", "class", "prob1", "prob2"))
})

test_that("simulated outcomes have the model's classes, means and covariances", {
  draws <- simulate(fit, nsim = 1000, seed = 1)
  dense <- dense_predictions(coef(fit), data)
  first <- !duplicated(data$id)
  classes <- vapply(attr(draws, "classes"), as.integer, integer(nrow(data)))
  prior <- dense$prior[first, 2]
  expect_lt(max(abs(rowMeans(classes[first, ] == 2) - prior) / sqrt(prior * (1 - prior) / 1000)), 4)
  whitened <- unlist(lapply(1:2, function(k) {
    class <- dense_class(coef(fit), k, data, fixed, ~time)
    lapply(split(seq_len(nrow(data)), data$id), function(rows) {
      deviations <- as.matrix(draws[rows, ])[, classes[rows[1], ] == k, drop = FALSE] - class$mean[rows]
      backsolve(chol(class$signal(rows) + diag(class$error[rows], length(rows))), deviations, transpose = TRUE)
    })
  }))
  expect_lt(abs(mean(whitened)), 4 / sqrt(length(whitened)))
  expect_lt(abs(stats::var(whitened) - 1), 4 * sqrt(2 / length(whitened)))
})

test_that("a seed fixes a simulation and leaves R's generator alone", {
  withr::local_seed(1)
  before <- .Random.seed
  expect_identical(simulate(fit, seed = 3), simulate(fit, seed = 3))
  expect_identical(.Random.seed, before)
  expect_false(identical(simulate(fit)$sim_1, simulate(fit)$sim_1))
})
