# Dynamic predictions and their accuracy.

late <- risk_data(300, delayed = TRUE)
fit <- fit_risk(late, Surv(entry, exit, status) ~ x, classmb = ~x)
visits <- late[c("id", "time", "age", "x", "y")]

test_that("risks and their intervals are those of plain R, with visits timed by the clock", {
  id <- late$id[late$time == 4 & late$entry > 1][1]
  own <- visits[visits$id == id, ]
  found <- dynamic_risk(fit, own, landmark = c(0.5, own$age[3]), horizon = 2)
  expect_identical(found$measurements, c(0L, 0L, 3L, 3L))
  expect_delta_method(found, fit, function(values) {
    mapply(dense_risk, list(values), list(own), found$landmark, 2, as.integer(found$cause), list(~x))
  })
})

test_that("nothing after the landmark is used, and the fitted subjects are those at risk", {
  found <- tidy(dynamic_risk(fit, landmark = 2.5, horizon = 1:2))
  at_risk <- late[late$entry <= 2.5 & late$exit > 2.5, ]
  expect_identical(unique(found$id), unique(at_risk$id))
  again <- function(data, fit) tidy(dynamic_risk(fit, data, landmark = 2.5, horizon = 1:2))
  expect_equal(again(at_risk[at_risk$age <= 2.5, names(visits)], strip_data(fit)), found)
  expect_equal(again(transform(at_risk, y = y + 50 * (age > 2.5), status = 1, exit = 0.1), fit), found)
})

test_that("time-dependent covariates follow their spells to the landmark, and are then held", {
  data <- risk_data()
  fit <- fit_spells(data)
  own <- data[data$id == data$id[data$time == 4][1], ]
  spells <- two_spells(own)[c("id", "start", "x")]
  risk <- function(landmark, spells) {
    dynamic_risk(fit, own[c("id", "time", "age", "y")], landmark, 2, event_data = spells)$estimate[1]
  }
  expect_equal(risk(1.5, spells), dense_risk(coef(fit), own, 1.5, 2, 1), tolerance = 1e-6)
  for (landmark in c(2, 3.5)) {
    hazards <- function(k, rise) dense_causes(coef(fit), k, transform(own[1, ], x = x + rise))
    weights <- dense_history(coef(fit), own, landmark) * vapply(1:2, function(k) {
      dense_survival(hazards(k, 0), 2) * dense_survival(hazards(k, 1), landmark) / dense_survival(hazards(k, 1), 2)
    }, 0)
    risks <- vapply(1:2, function(k) dense_incidence(hazards(k, 1), 1, landmark, landmark + 2), 0)
    expect_equal(risk(landmark, spells), weighted.mean(risks, weights), tolerance = 1e-6)
    fitted <- dynamic_risk(fit, landmark = landmark, horizon = 2)
    expect_equal(fitted$estimate[match(own$id[1], fitted$id)], risk(landmark, spells), tolerance = 1e-6)
  }
  spells$x[2] <- NA
  expect_identical(is.na(c(risk(1.5, spells), risk(3, spells))), c(FALSE, TRUE))
  expect_error(risk(1, transform(spells, start = 0, x = 1:2)), "same time", class = "trajmix_error_event_time")
})

test_that("several markers of any family give the class probabilities of their history", {
  data <- transform(risk_data(), high = as.integer(y > 4))
  markers <- list(lcmm_outcome(y ~ time), gbtm_outcome(high ~ 1, order = 0, family = binomial()))
  fit <- fit_cohort(data, Surv(exit, status > 0) ~ 1, fixed = markers, clock = "age")
  own <- data[data$id == data$id[data$time == 4][1] & data$time <= 1, ]
  risks <- predict(fit, type = "incidence", times = 4, from = 1)$estimate
  found <- dynamic_risk(fit, own, 1, 3)
  expect_equal(found$estimate, sum(class_probs(fit, own)[-(1:2)] * risks))
  expect_identical(found$measurements, 4L)
  expect_identical(nrow(dynamic_risk(fit, transform(own, age = age + 1), 0, 3)), 1L)
})

test_that("what cannot be predicted is NA or an error", {
  two <- visits[visits$id %in% unique(visits$id)[1:2], ]
  two$x[two$id == two$id[1]] <- NA
  expect_identical(is.na(dynamic_risk(fit, two, 3, 1)$estimate), c(TRUE, TRUE, FALSE, FALSE))
  expect_error(dynamic_risk(fit, transform(visits, age = replace(age, 2, NA)), 3, 1), "missing in row 2")
  expect_error(dynamic_risk(fit, landmark = 50, horizon = 1), class = "trajmix_error_no_data")
  expect_error(dynamic_risk(fit, landmark = 1, horizon = 0), class = "trajmix_error_argument")
  expect_error(dynamic_risk(fit_cohort(), landmark = 1, horizon = 1), class = "trajmix_error_clock")
  basis <- fit_risk(hazard = "piecewise", knots = c(0, 3, 10), baseline = "proportional")
  expect_identical(is.na(dynamic_risk(basis, visits[1, ], 4, 6:7)$estimate), c(FALSE, TRUE, FALSE, TRUE))
})

# By pairs of subjects, with the survival package's curve of censoring. Events come first at a tie.
plain_accuracy <- function(subjects, risk, end, cause) {
  curve <- survival::survfit(survival::Surv(exit - 1e-6 * (status > 0), status == 0) ~ 1, subjects, weights = w)
  uncensored <- stepfun(curve$time, c(1, curve$surv))(pmin(subjects$exit, end) - 1e-7)
  weight <- subjects$w * (subjects$status > 0 | subjects$exit >= end) / uncensored
  is_case <- subjects$status == cause & subjects$exit <= end
  pairs <- outer(weight[is_case], weight[!is_case])
  wins <- (sign(outer(risk[is_case], risk[!is_case], "-")) + 1) / 2
  c(sum(pairs * wins) / sum(pairs), sum(weight * (is_case - risk)^2) / sum(subjects$w))
}

test_that("the AUC and Brier score, and their errors, are those of a plain computation with ties and weights", {
  new <- transform(risk_data(90, 2, delayed = TRUE), exit = ceiling(2 * exit) / 2, x = round(x), site = id %% 9)
  new$y[new$id %% 3 == 0] <- NA
  subjects <- one_row_each(new[new$entry <= 2 & new$exit > 2, ])
  risks <- dynamic_risk(fit, new[new$id %in% subjects$id, ], 2, 3)
  plain <- function(log_weights) {
    subjects$w <- exp(log_weights)
    c(vapply(1:2, function(cause) {
      plain_accuracy(subjects, risks$estimate[as.integer(risks$cause) == cause], 5, cause)
    }, c(0, 0)))
  }
  found <- risk_accuracy(fit, new, 2, 3, weights = "w")
  expect_equal(found$estimate, plain(log(subjects$w)))
  expect_identical(unique(found$at_risk), nrow(subjects))
  influence <- t(numeric_jacobian(plain, log(subjects$w), 1e-4))
  error <- function(influence) unname(sqrt(nrow(influence) * apply(influence, 2, var)))
  expect_equal(found$std.error, error(influence), tolerance = 1e-5)
  clustered <- risk_accuracy(fit, new, 2, 3, weights = "w", cluster = "site")
  expect_equal(clustered$std.error, error(rowsum(influence, subjects$site)), tolerance = 1e-5)
})

test_that("censoring weights recover the accuracy that uncensored data have", {
  new <- risk_data(8000, 3, delayed = TRUE)
  new$exit <- pmin(new$event, withr::with_seed(1, runif(max(new$id), 3, 9))[new$id])
  new$status <- new$cause * (new$exit == new$event)
  censored <- risk_accuracy(fit, new, 3, 4)
  complete <- risk_accuracy(fit, transform(new, exit = event, status = cause), 3, 4)
  expect_lt(max(abs(censored$estimate - complete$estimate) / sqrt(censored$std.error^2 - complete$std.error^2)), 3)
  risks <- dynamic_risk(fit, new[new$event > 3, ], 3, 4)
  subjects <- one_row_each(new[new$event > 3, ])
  is_case <- subjects$event <= 7 & subjects$cause == 1
  risk <- risks$estimate[risks$cause == "cause 1"]
  area <- wilcox.test(risk[is_case], risk[!is_case])$statistic / sum(is_case) / sum(!is_case)
  expect_equal(complete$estimate[1:2], c(unname(area), mean((is_case - risk)^2)))
  expect_equal(complete$reference[1:2], c(0.5, mean(is_case) * (1 - mean(is_case))))
})

test_that("accuracy uses the fit's weights, and says what it could not use", {
  weighted <- update(fit, data = late, weights = "w", start = fit)
  own <- risk_accuracy(weighted, landmark = 2, horizon = c(2, 50))
  expect_equal(tidy(risk_accuracy(weighted, late, 2, c(2, 50))), tidy(own))
  expect_output(print(own), "Weighted by `w`.*optimistic")
  expect_identical(is.na(own$estimate), own$horizon == 50)
  expect_warning(risk_accuracy(fit, transform(late, x = replace(x, id == id[1], NA)), 2, 2), "1 subject")
  intervals <- transform(risk_data(), left = floor(exit) + 0.01, right = ifelse(status > 0, floor(exit) + 1, NA))
  coarse <- fit_risk(intervals, Surv(left, right, type = "interval2") ~ x)
  expect_error(risk_accuracy(coarse, landmark = 2, horizon = 2), "exact", class = "trajmix_error_event_time")
  at_risk <- with(intervals, unique(id[left > 3 | left > 2 & status > 0]))
  expect_identical(dynamic_risk(coarse, landmark = 2.01, horizon = 1)$id, at_risk)
})
