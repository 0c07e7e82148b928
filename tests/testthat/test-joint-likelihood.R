data <- cohort_data(n = 70)
subjects <- one_row_each(data)
knots <- list(weibull = NULL, piecewise = c(0, 1.5, 3, 8), splines = c(0, 2.5, 8))

for (hazard in names(knots)) {
  for (baseline in c("class", "proportional", "common")) {
    test_that(paste("a", hazard, "hazard with a", baseline, "baseline has the plain likelihood"), {
      evaluate <- function(survival) {
        evaluate_cohort(data, survival,
          ng = 3, hazard = hazard, baseline = baseline, knots = knots[[hazard]], classmb = ~z
        )
      }
      event <- function(...) {
        dense_event(coef(fit), 3, subjects, ..., covariates = ~ x + z, hazard = hazard, knots = knots[[hazard]])
      }
      joint <- function() dense_joint(coef(fit), data, 3, classmb = ~z) * event(subjects$exit, subjects$dead)

      fit <- evaluate(Surv(exit, dead) ~ x + z)
      expect_joint_likelihood(fit, joint())
      size <- c(weibull = 2, piecewise = 3, splines = 5)[[hazard]]
      expect_length(coef(fit), 14 + c(class = 3 * size, proportional = size + 2, common = size)[[baseline]])

      fit <- evaluate(Surv(entry, exit, dead) ~ x + mixture(z))
      expect_joint_likelihood(fit, joint(), dense_prior(coef(fit), data, ~z, 3) * event(subjects$entry))
      expect_true(all(c("hazard:x", "class1:hazard:z", "class3:hazard:z") %in% names(coef(fit))))
      with_own_engine(fit, function(engine) expect_right_derivatives(fit, engine), "baseline")
    })
  }

  test_that(paste("a", hazard, "hazard takes intervals, left censoring and entry"), {
    kind <- ifelse(data$dead, data$id %% 3, 3)
    data$left <- ifelse(kind == 0, NA, ifelse(kind == 1, (data$entry + data$exit) / 2, data$exit))
    data$right <- ifelse(kind == 3, ifelse(data$id %% 2 == 0, NA, Inf), data$exit)
    own <- one_row_each(data)
    for (entry in list(NULL, "entry")) {
      fit <- evaluate_cohort(
        data, Surv(left, right, type = "interval2") ~ x,
        hazard = hazard, knots = knots[[hazard]], entry = entry
      )
      event <- function(...) dense_event(coef(fit), 2, own, ..., hazard = hazard, knots = knots[[hazard]])
      entered <- own$entry * !is.null(entry)
      is_exact <- own$dead & own$id %% 3 == 2
      seen <- event(ifelse(is.na(own$left), entered, own$left), is_exact) - event(own$exit) * (own$dead & !is_exact)
      prior <- dense_prior(coef(fit), data, ~1, 2)
      expect_joint_likelihood(fit, dense_joint(coef(fit), data, 2) * seen, prior * event(entered))
    }
  })

  test_that(paste("a", hazard, "hazard takes spells with their own covariates"), {
    middle <- (subjects$entry + subjects$exit) / 2
    early <- with(subjects, data.frame(id, from = entry, to = middle, dead = FALSE, x, treated = z))
    late <- with(subjects, data.frame(id, from = middle, to = exit, dead, x, treated = id %% 3))
    fit <- evaluate_cohort(
      data[c("id", "time", "y")], Surv(from, to, dead) ~ x + mixture(treated),
      hazard = hazard, knots = knots[[hazard]], start_stop = TRUE, event_data = rbind(late, early)
    )
    event <- function(...) {
      dense_event(coef(fit), 2, ..., covariates = ~ x + treated, hazard = hazard, knots = knots[[hazard]])
    }
    followed <- event(early, middle) * event(late, late$to, late$dead) / event(late, middle)
    joint <- dense_joint(coef(fit), data, 2) * followed
    expect_joint_likelihood(fit, joint, dense_prior(coef(fit), data, ~1, 2) * event(early, early$from))
  })
}

test_that("competing causes each have their own hazard", {
  fit <- evaluate_cohort(
    data, Surv(entry, exit, status) ~ x,
    hazard = c("splines", "weibull"), baseline = c("proportional", "class"), knots = knots$splines
  )
  event <- function(times, status) {
    dense_event(values_of(coef(fit), "cause 1"), 2, subjects, times, status == 1, ~x, "splines", knots$splines) *
      dense_event(values_of(coef(fit), "cause 2"), 2, subjects, times, status == 2)
  }
  expect_joint_likelihood(
    fit, dense_joint(coef(fit), data, 2) * event(subjects$exit, subjects$status),
    dense_prior(coef(fit), data, ~1, 2) * event(subjects$entry, 0)
  )
})

test_that("offsets, factors, weights and data without censoring have the plain likelihood", {
  data$w <- data$id %% 4
  weights <- one_row_each(data)$w
  covariates <- ~ group * z + offset(x + 1)
  for (hazard in c("weibull", "piecewise")) {
    event <- function(...) dense_event(coef(fit), 2, subjects, ..., covariates, hazard, knots[[hazard]])
    evaluate <- function(...) evaluate_cohort(data, ..., hazard = hazard, knots = knots[[hazard]])
    fit <- evaluate(Surv(exit) ~ group * z + offset(x + 1))
    expect_joint_likelihood(fit, dense_joint(coef(fit), data, 2) * event(subjects$exit, TRUE))
    fit <- evaluate(Surv(entry, exit, dead) ~ group * z + offset(x + 1), weights = "w")
    expect_joint_likelihood(
      fit, dense_joint(coef(fit), data, 2) * event(subjects$exit, subjects$dead),
      dense_prior(coef(fit), data, ~1, 2) * event(subjects$entry, FALSE), weights / mean(weights[weights > 0])
    )
  }
})

test_that("the marker may have any variance structure, any family, or company", {
  event <- function(values) dense_event(values, 2, subjects, subjects$exit, subjects$dead)
  fit <- evaluate_cohort(data, random = ~time, covariance = "free", residual = "class", cor = "ar1")
  expect_joint_likelihood(fit, dense_joint(coef(fit), data, 2, random = ~time) * event(coef(fit)))

  data$count <- round(data$y / 4)
  counts <- function(values) {
    by_classes(2, function(k) {
      mean <- exp(coefficient(values, k, "(Intercept)") + coefficient(values, k, "time") * data$time)
      tapply(dpois(data$count, mean), data$id, prod)
    })
  }
  counted <- gbtm_outcome(count ~ 1, order = 1, family = poisson())
  fit <- evaluate_cohort(data, fixed = counted)
  expect_joint_likelihood(fit, dense_prior(coef(fit), data, ~1, 2) * counts(coef(fit)) * event(coef(fit)))

  fit <- evaluate_cohort(data, fixed = list(lcmm_outcome(y ~ time), counted))
  marker <- dense_joint(c(coef(fit), values_of(coef(fit), "y")), data, 2)
  expect_joint_likelihood(fit, marker * counts(values_of(coef(fit), "count")) * event(coef(fit)))
})

test_that("a subject without measurements counts for the event", {
  data$y[data$id <= 5] <- NA
  fit <- evaluate_cohort(data, Surv(entry, exit, dead) ~ x)
  prior <- dense_prior(coef(fit), data, ~1, 2)
  marker <- rbind(prior[1:5, ], dense_joint(coef(fit), data[data$id > 5, ], 2))
  event <- function(...) dense_event(coef(fit), 2, subjects, ...)
  expect_joint_likelihood(fit, marker * event(subjects$exit, subjects$dead), prior * event(subjects$entry))
  expect_identical(nobs(fit), 70L)
})

test_that("class probabilities use only what they are given", {
  fit <- evaluate_cohort(data, Surv(entry, exit, dead) ~ x, clock = "time")
  probabilities <- function(...) unname(as.matrix(class_probs(...)[c("prob1", "prob2")]))
  normalised <- function(joint) joint / rowSums(joint)
  marker <- function(data) dense_joint(coef(fit), data, 2)
  history <- function(data) marker(data) * dense_event(coef(fit), 2, subjects, c(tapply(data$time, data$id, max)))
  new <- data[c("id", "time", "y", "x")]

  expect_equal(probabilities(fit, new), normalised(history(data)))
  expect_equal(probabilities(fit, transform(data, exit = -1, dead = "unknown")), normalised(history(data)))
  expect_equal(probabilities(fit, new[1:3], given = "outcomes"), normalised(marker(data)))
  expect_equal(probabilities(fit, given = "history"), normalised(history(data)))
  is_early <- data$time <= 1
  last_early <- which(is_early)[!duplicated(data$id[is_early], fromLast = TRUE)]
  expect_equal(probabilities(fit, by_visit = TRUE)[last_early, ], normalised(history(data[is_early, ])))
  expect_equal(class_probs(fit, new, by_visit = TRUE), class_probs(fit, by_visit = TRUE))

  fit <- evaluate_cohort(data)
  expect_equal(probabilities(fit, new[1:3]), normalised(marker(data)))
  expect_refused(class_probs(fit, new, given = "everything"), "column", "`exit`")

  fit <- evaluate_cohort(data, Surv(entry, exit, dead) ~ x)
  entered <- marker(data) * dense_event(coef(fit), 2, subjects, subjects$entry)
  expect_equal(probabilities(fit, cbind(new, data["entry"])), normalised(entered))

  data$to <- ifelse(duplicated(data$id, fromLast = TRUE), data$time + 1, data$exit)
  fit <- evaluate_cohort(data, Surv(time, to, dead & to == exit) ~ x, start_stop = TRUE, clock = "time")
  expect_equal(probabilities(fit, new), normalised(history(data)))
})
