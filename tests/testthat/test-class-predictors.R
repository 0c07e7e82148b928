data <- step_data()
fit <- step_fit(data, subject = "id")
membership <- function(beta) two_shares(beta[1] + beta[2] * data$x)

test_that("each method solves its estimating equations, with the sandwich of all steps", {
  for (method in names(step_methods)) {
    expect_plain(tidy(class_predictors(fit, ~x, data, method)), plain_steps(fit, data, method, membership, c(0, 0.5)))
  }
})

test_that("the classification error depends on the fit's membership covariates", {
  fit <- step_fit(data, subject = "id", classmb = ~x)
  for (method in c("ml", "bch")) {
    plain <- plain_steps(fit, data, method, membership, c(0, 0.5), x = cbind(1, data$x))
    expect_plain(tidy(class_predictors(fit, ~x, data, method)), plain)
  }
  # The second step then repeats the first.
  expect_equal(tidy(class_predictors(fit, ~x, data))$estimate, unname(coef(fit)[1:2]), tolerance = 1e-4)
})

test_that("weights, clusters and frequencies carry over", {
  weighted <- step_fit(data, subject = "id", weights = "w", cluster = "site")
  for (method in c("two_step", "bch")) {
    plain <- plain_steps(weighted, data, method, membership, c(0, 0.5), weights = data$w, cluster = data$site)
    expect_plain(tidy(class_predictors(weighted, ~x, data, method)), plain)
  }
  patterns <- aggregate(list(n = data$id), data[c(step_items, "sex")], length)
  counted <- class_predictors(step_fit(patterns, freq = "n"), ~sex, patterns, "ml")
  expect_equal(tidy(counted), tidy(class_predictors(fit, ~sex, data, "ml")), tolerance = 1e-4)
  expect_equal(counted$subjects, 400)
})

test_that("a known first step leaves the plain sandwich, which for assigned classes is that of glm()", {
  assigned <- glm(class_probs(fit)$class == 2 ~ x, binomial, data)
  expect_equal(tidy(class_predictors(fit, ~x, data, "modal"))$estimate, unname(coef(assigned)), tolerance = 1e-5)
  likelihoods <- item_likelihoods(data, item_logits(fit))
  scores <- function(beta) slopes_of(function(beta) log(rowSums(membership(beta) * likelihoods)), beta)
  expect_plain(tidy(class_predictors(fit, ~x, data, first_step = "known")), solve_stacked(scores, c(0, 0.5)))
})

test_that("rows are matched by id, in any order and type", {
  expected <- tidy(class_predictors(fit, ~ x + sex, data))
  shuffled <- data[order(data$z), c("id", "x", "sex")]
  expect_equal(tidy(class_predictors(fit, ~ x + sex, shuffled)), expected)
  long <- transform(rbind(shuffled, transform(shuffled, x = NA)), id = factor(id))
  expect_equal(tidy(class_predictors(fit, ~ x + sex, long)), expected)
  expect_error(class_predictors(fit, ~x, transform(data, id = -id)), "No id in the fit", class = "trajmix_error_id")
  expect_error(
    class_predictors(fit, ~x, rbind(data, transform(data, x = -x))),
    class = "trajmix_error_varies_within_subject"
  )
})

test_that("without ids, rows are verified against the items", {
  by_row <- step_fit(data)
  expect_equal(tidy(class_predictors(by_row, ~x, data)), tidy(class_predictors(fit, ~x, data)), tolerance = 1e-4)
  expect_error(class_predictors(by_row, ~x, data[400:1, ]), "`u1` differs in rows", class = "trajmix_error_id")
  expect_error(class_predictors(by_row, ~x, data[-1, ]), "399 rows", class = "trajmix_error_id")
  expect_error(class_predictors(by_row, ~x, data["x"]), "lacks the items", class = "trajmix_error_id")
})

test_that("subjects who cannot be used are counted and listed", {
  gaps <- rbind(transform(data, x = replace(x, 1:2, NA))[-3, ], transform(data[1, ], id = 7))
  result <- class_predictors(fit, ~x, gaps)
  expect_equal(result$subjects, 397)
  expect_equal(left_out(result)$id, c(sort(data$id[1:2]), data$id[3], 7))
  expect_equal(left_out(result)$reason, c(rep("no value of `x`", 2), "no row in `data`", "not in the fit"))
  expect_output(print(result), "2 subjects (no value of `x`); 1 subject (no row", fixed = TRUE)
  expect_error(class_predictors(fit, ~x, transform(data, x = NA)), class = "trajmix_error_no_data")
})

test_that("any class may be the reference, and labels are kept", {
  named <- relabel_classes(fit, names = c("low", "high"))
  result <- class_predictors(named, ~x, data, reference = "high")
  expect_equal(tidy(result)$estimate, -tidy(class_predictors(fit, ~x, data))$estimate)
  expect_equal(as.character(tidy(result)$class), c("low", "low"))
  expect_equal(result$tests$statistic, tidy(result)$statistic[2]^2)
  expect_equal(ggplot2::layer_data(plot(result), 2)$x, log10(tidy(result, exponentiate = TRUE)$estimate[2]))
  expect_output(print(class_predictors(named, ~x, data, "modal")), "NAIVE")
  expect_error(class_predictors(fit, ~x, data, reference = 3), class = "trajmix_error_argument")
})

test_that("what cannot be trusted is refused or warned of", {
  expect_error(class_predictors(fit, ~u1, data), "`u1` already formed", class = "trajmix_error_formed_classes")
  expect_error(class_predictors(fit, ~v, transform(data, v = c("no", "yes")[u2 + 1])), "values of `u2`")
  expect_error(class_predictors(strip_data(fit), ~x, data), class = "trajmix_error_stripped")
  expect_error(class_predictors(update(fit, ng = 1), ~x, data), "only one class")
  expect_error(class_predictors(fit, ~x, data, transition = ~x), "fit_lta")
  faint <- step_data(2000, contrast = 0.3)
  expect_warning(class_predictors(step_fit(faint), ~x, faint), class = "trajmix_warning_poor_separation")
  data$told <- class_probs(fit)$class == 2 & data$x > 0
  expect_warning(class_predictors(fit, ~told, data, "modal"), class = "trajmix_warning_separation")
})

# A fit with the predictor in it is a fixed point of the two-step method.
expect_same_membership <- function(fit, data, ...) {
  own <- tidy(fit)[tidy(fit)$part == "membership" & tidy(fit)$term == "x", ]
  expect_equal(tidy(class_predictors(fit, ~x, data, ...))$estimate[2], own$estimate, tolerance = 1e-3)
}

test_that("trajectory fits of every kind are taken, with odds at the origin under delayed entry", {
  growth <- step_growth()
  quick <- trajmix_control(starts = 4, seed = 1)
  mixed <- fit_lcmm(y ~ time + x, growth, "id", "time", 2, mixture = ~time, classmb = ~x, control = quick)
  expect_same_membership(mixed, growth)
  expect_equal(tidy(class_predictors(mixed, ~sex, growth))$term, c("(Intercept)", "sexm", "x"))
  growth <- transform(growth, entry = 3 * w - 1)
  growth <- growth[growth$exit > growth$entry, ]
  joint <- fit_joint(y ~ time, growth, "id", "time", 2,
    survival = Surv(entry, exit, dead) ~ 1, baseline = "proportional", classmb = ~x, control = quick
  )
  expect_same_membership(joint, growth)
  origin <- tidy(joint)[1, ]
  for (method in c("ml", "bch")) {
    found <- tidy(class_predictors(joint, ~x, growth, method))
    expect_lt(abs(found$estimate[1] - origin$estimate), origin$std.error / 2)
  }
})

test_that("each class variable of a dual model goes by its own outcome", {
  growth <- transform(step_growth(), v = 2 * u1 + rnorm(1200))
  quick <- trajmix_control(starts = 4, seed = 1)
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(v ~ 1, order = 0))
  dual <- fit_dual(outcomes, growth, "id", "time", control = quick)
  for (name in c("y", "v")) {
    alone <- fit_gbtm(reformulate("1", name), growth, "id", "time", 2, order = as.integer(name == "y"), control = quick)
    found <- tidy(class_predictors(dual, ~x, growth, classes_of = name))
    expect_equal(found$estimate, tidy(class_predictors(alone, ~x, growth))$estimate, tolerance = 0.05)
  }
})
