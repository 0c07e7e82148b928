plot_types <- c("trajectories", "individuals", "posterior", "residuals", "starts")

visits <- growth_data()
fit <- fit_growth(visits)

test_that("every type draws, with one class too, and leaves the random numbers alone", {
  withr::local_seed(1)
  seed <- .Random.seed
  for (each in list(fit, fit_growth(growth_data(irregular = TRUE), ng = 1))) {
    for (type in plot_types) expect_draws(plot(each, type))
  }
  expect_identical(.Random.seed, seed)
  expect_equal(ggplot2::autoplot(fit, level = 0.8)$data, plot(fit, level = 0.8)$data)
})

test_that("curves and bands are those of predict()", {
  columns <- c("estimate", "conf.low", "conf.high")
  expected <- predict(fit, data.frame(time = c(0, 2, 7)), level = 0.8)
  expect_equal(plot(fit, times = c(7, 0, 2), level = 0.8)$data[columns], expected[columns])
})

test_that("observed means use posterior and sampling weights, in any order of rows", {
  data <- transform(visits, w = id %% 4)[rev(seq_len(nrow(visits))), ]
  data$y[c(3, 50)] <- NA
  weighted <- fit_growth(data, weights = "w")
  data <- data[!is.na(data$y), ]
  means <- layer_with(plot(weighted), "mean")
  expect_equal(means$mean, means_by_hand(weighted, data, data$y, data$w))
  expect_equal(means$time, rep(0:4, 2))
  expect_equal(sum(means$weight), sum(data$w) / 2)
})

test_that("irregular times are binned", {
  data <- growth_data(irregular = TRUE)
  irregular <- fit_growth(data)
  binned <- transform(data, time = time > mean(range(time)))
  means <- layer_with(plot(irregular, bins = 2), "mean")
  expect_equal(means$mean, means_by_hand(irregular, binned, data$y))
  expect_equal(means$time, means_by_hand(irregular, binned, data$time))
  expect_match(caption_of(plot(irregular)), "time bins")
})

test_that("observed means move to the profile with the curves, offsets included", {
  adjusted <- fit_growth(visits, y ~ time + x + offset(dose), mixture = ~time)
  slope <- with(tidy(adjusted), estimate[term == "x"])
  drawn <- plot(adjusted, at = data.frame(x = 3, dose = 10))
  moved <- with(visits, y + slope * (3 - x) + 10 - dose)
  expect_equal(layer_with(drawn, "mean")$mean, means_by_hand(adjusted, visits, moved))
  expect_match(caption_of(drawn), "x = 3, dose = 10")
  raw <- layer_with(plot(adjusted, adjust = FALSE), "mean")
  expect_equal(raw$mean, means_by_hand(adjusted, visits, visits$y))
})

test_that("a curve ends with its class's data, unless times are given", {
  early <- fit_growth(visits[visits$truth == 1 | visits$time <= 2, ], random = ~1)
  ends <- function(drawn) sort(as.vector(tapply(drawn$data$time, drawn$data$class, max)))
  expect_equal(ends(plot(early)), c(2, 4))
  expect_equal(ends(plot(early, times = 0:4)), c(4, 4))
})

test_that("a band is left out where it is unknown", {
  curves <- plot(fit, times = 0:4)$data
  curves[c(3, 6:10), c("conf.low", "conf.high")] <- NA
  drawn <- draw_trajectories(curves, NULL, "Measurements")
  expect_equal(layer_with(drawn, "stretch")$stretch, c(1, 1, 2, 2))
  expect_draws(drawn)
})

test_that("dates and durations keep their kind on the axis", {
  kinds <- list(
    as.Date("2020-01-01") + 100 * visits$time,
    as.POSIXct("2020-01-01", tz = "Asia/Tokyo") + 3600 * visits$time
  )
  for (dates in kinds) {
    dated <- fit_growth(transform(visits, time = dates))
    expect_equal(range(plot(dated)$data$time), range(dates))
    expect_equal(plot(dated, times = dates[1:2])$data$time, rep(dates[1:2], 2))
    expect_draws(plot(dated, "residuals"))
    expect_error(plot(dated, times = 1:2), class = "trajmix_error_column")
  }
  weeks <- fit_growth(transform(visits, time = as.difftime(time, units = "weeks")))
  drawn <- plot(weeks, times = as.difftime(c(0, 14), units = "days"))
  expect_equal(drawn$data$time, c(0, 2, 0, 2))
  expect_equal(drawn$labels$x, "time (weeks)")
})

test_that("awkward names of columns and classes stay text", {
  data <- stats::setNames(visits[c("id", "time", "x", "y")], c("id", "my t", "class", "estimate"))
  odd <- fit_growth(data, estimate ~ `my t` + class, random = ~1, time = "my t")
  odd <- relabel_classes(odd, names = c("100% {up}", "x^2 <b>"))
  for (type in plot_types[1:4]) expect_draws(plot(odd, type))
  drawn <- plot(odd, at = list(class = 1))
  expect_equal(levels(drawn$data$class), c("100% {up}", "x^2 <b>"))
  expect_match(drawn$scales$get_scales("colour")$labels[1], "^100% \\{up\\} \\([0-9.]+%\\)$")
})

test_that("a class keeps its colour, and many classes have different ones", {
  colours <- function(type, layer, aesthetic) {
    unique(ggplot2::layer_data(plot(fit, type), layer)[[aesthetic]])
  }
  expect_equal(colours("trajectories", 3, "colour"), class_colours(2))
  expect_equal(colours("individuals", 2, "colour"), class_colours(2))
  expect_equal(colours("posterior", 1, "fill"), class_colours(2))
  expect_equal(colours("residuals", 2, "fill"), class_colours(2))
  expect_equal(anyDuplicated(class_colours(30)), 0)
  expect_equal(class_colours(30)[1:2], class_colours(2))
})

test_that("individuals are sampled within their most probable class", {
  drawn <- plot(fit, "individuals", max_subjects = 7)
  paths <- layer_with(drawn, "subject")
  expect_equal(as.vector(table(paths$class)), c(35, 35))
  id <- visits$id[match(paths$y, visits$y)]
  expect_equal(as.integer(paths$class), class_probs(fit)$class[id])
  expect_match(caption_of(drawn), "sample of at most 7 subjects")
  expect_no_match(caption_of(plot(fit, "individuals", max_subjects = 120)), "sample")
})

test_that("the histogram counts each subject's highest probability", {
  probabilities <- class_probs(fit)
  highest <- pmax(probabilities$prob1, probabilities$prob2)
  bars <- plot(fit, "posterior")$data
  expect_equal(as.vector(tapply(bars$percent, bars$class, sum)), c(100, 100))
  expected <- 100 * as.vector(tapply(highest > 0.975, probabilities$class, mean))
  expect_equal(bars$percent[bars$probability > 0.975], expected)
})

test_that("residual means and spreads are weighted within class", {
  for (type in c("subject", "marginal")) {
    values <- residuals(fit, type, by_class = TRUE)
    drawn <- plot(fit, "residuals", residual_type = type)$data
    expect_equal(drawn$mean, means_by_hand(fit, visits, values))
    expect_equal(drawn$sd^2, means_by_hand(fit, visits, values^2) - drawn$mean^2)
  }
})

test_that("starts far below, above and failed are all accounted for", {
  fit$starts <- data.frame(
    start = 1:4, kind = "seeded", iterations = 1, logLik = fit$loglik + c(0, -1e7, 40, -Inf),
    fate = c("converged", "dropped", "degenerate variance", "failed"), best = 1:4 == 1
  )
  drawn <- plot(fit, "starts")
  expect_equal(drawn$data$difference, c(0, -1e7, 40))
  expect_match(caption_of(drawn), "1 of 4 starts.*to the right.*1 failed start")
  expect_draws(drawn)
})

test_that("a stripped fit draws what needs no data", {
  stripped <- strip_data(fit)
  expect_equal(plot(stripped)$data, plot(fit)$data)
  expect_null(layer_with(plot(stripped), "mean"))
  for (type in plot_types[c(1, 5)]) expect_draws(plot(stripped, type))
  for (type in plot_types[2:4]) expect_error(plot(stripped, type), class = "trajmix_error_stripped")
})

test_that("wrong arguments are named", {
  expect_error(plot(fit, "curves"), "`type`", class = "trajmix_error_argument")
  expect_error(plot(fit, main = "A"), "`main`", class = "trajmix_error_argument")
  expect_error(plot(fit, "starts", level = 0.9), "`level`", class = "trajmix_error_argument")
  expect_error(plot(fit, times = 1), "`times`", class = "trajmix_error_argument")
  expect_error(plot(fit, at = list(time = 1)), "`times`", class = "trajmix_error_argument")
  expect_error(plot(fit, at = list(x = 1)), "`x`", class = "trajmix_error_argument")
  expect_error(plot(fit, at = c(x = 1)), "`at`", class = "trajmix_error_argument")
})
