expect_as_if_cut <- function(fit, data, ...) {
  by_visit <- class_probs(fit, by_visit = TRUE, ...)
  expect_equal(class_probs(fit, data, by_visit = TRUE, ...), by_visit)
  for (time in unique(data$time)) {
    cut <- class_probs(fit, data[data$time <= time, ], ...)
    then <- by_visit[by_visit$time == time, names(cut)]
    expect_equal(then, cut[match(then$id, cut$id), ], ignore_attr = TRUE)
  }
}

leaving <- leaving_data(150, lag = 0.2, spread = 0.5)
leaving <- with_gaps(leaving[withr::with_seed(1, sample(nrow(leaving))), ], c("y", "dose"), 0.05)
leaving <- leaving[leaving$id %in% leaving$id[!is.na(leaving$y)], ]
linked <- with_gaps(linked_data(120, matrix(c(0.4, 0.15, 0.15, 0.3), 2), c(0.5, 0.5)), c("y", "b"))
outcomes <- list(gbtm_outcome(b ~ 1, order = 1, family = binomial()), lcmm_outcome(y ~ time))

test_that("probabilities by visit are those of the data cut there", {
  growth <- growth_data(60)
  expect_as_if_cut(fit_growth(growth, classmb = ~x, covariance = "proportional"), growth)
  expect_as_if_cut(fit_growth(growth, random = ~1, cor = "ar1", residual = "class"), growth)
  expect_as_if_cut(fit_gbtm(k ~ 1, linked, "id", "time", 2, order = 0, family = poisson(), control = seeded()), linked)
})

test_that("they are with dropout too", {
  fit <- fit_growth(leaving, random = ~1, dropout = dropout_model(2, ~dose, end = 4))
  expect_as_if_cut(fit, leaving)
  expect_as_if_cut(fit, leaving, given = "outcomes")
  expect_identical(class_probs(fit, by_visit = TRUE)$id, leaving$id[!is.na(leaving$y)])
  expect_error(class_probs(fit, by_visit = TRUE, given = "everything"), class = "trajmix_error_argument")
})

test_that("they are with several outcomes, in one row or in rows of their own", {
  dual <- fit_dual(outcomes, linked, "id", "time", classmb = ~x, classmb2 = ~z, control = seeded())
  expect_as_if_cut(dual, linked)
  stacked <- rbind(transform(linked, y = NA), transform(linked, b = NA))
  expect_as_if_cut(fit_multi(outcomes, stacked, "id", "time", 2, control = seeded()), stacked)
  for (absent in c("y", "b")) {
    found <- suppressMessages(class_probs(dual, linked[names(linked) != absent], by_visit = TRUE))
    expect_equal(found[!duplicated(found$id, fromLast = TRUE), -2], class_probs(dual, replace(linked, absent, NA)),
      ignore_attr = TRUE
    )
  }
})

test_that("a new subject without a membership covariate keeps its visits, with NA", {
  growth <- growth_data(60)
  fit <- fit_growth(growth, classmb = ~x)
  found <- class_probs(fit, transform(growth, x = replace(x, id == 2, NA)), by_visit = TRUE)
  expect_identical(is.na(found$prob1), growth$id == 2)
  expect_identical(nrow(class_probs(fit, transform(growth, y = NA), by_visit = TRUE)), 0L)
})

test_that("the fitted subjects are listed whatever is given", {
  leaving$late[leaving$id == 3] <- NA
  fit <- fit_growth(leaving, random = ~1, dropout = dropout_model(admin_censored = "late"))
  expect_false(3 %in% class_probs(fit)$id)
  for (given in c("outcomes", "history", "everything")) {
    expect_identical(class_probs(fit, given = given)$id, class_probs(fit)$id)
  }
  expect_setequal(class_probs(fit, by_visit = TRUE)$id, class_probs(fit)$id)
  expect_error(class_probs(fit, given = "all"), class = "trajmix_error_argument")
})
