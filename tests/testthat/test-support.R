# Four subjects, small enough to count by hand.
#
#   id  visits (y)               entry  exit  event  P(class 1)
#   1   0 (1), 1 (2), 3 (3)      0      5     no     1
#   2   0 (4), 2 (5)             0      2     yes    0.5
#   3   1 (6)                    1      3     yes    0.2
#   4   3 (7), 3.5 (8), 4 (9)    3      6     no     0
worked_fit <- function() {
  id <- rep(1:4, c(3, 2, 1, 3))
  data <- data.frame(
    id = id, time = c(0, 1, 3, 0, 2, 1, 3, 3.5, 4), y = 1:9, entry = c(0, 0, 1, 3)[id], exit = c(5, 2, 3, 6)[id],
    dead = id %in% 2:3
  )
  fit <- suppressWarnings(fit_joint(y ~ 1, data, "id", "time", 2,
    random = ~ -1, survival = Surv(entry, exit, dead) ~ 1, clock = "time",
    control = seeded(starts = 1, max_iterations = 1)
  ))
  fit$subjects$posterior <- cbind(c(1, 0.5, 0.2, 0), c(0, 0.5, 0.8, 1))
  fit
}

test_that("the tables match a case worked by hand", {
  support <- class_support(worked_fit(), c(0, 2, 4), min_subjects = 1)
  windows <- data.frame(class = rep(1:2, each = 2), from = c(0, 2), to = c(2, 4))
  expect_equal(tidy(support), cbind(windows,
    measurements = c(2.7, 1.5, 1.3, 3.5), subjects = c(1.7, 1.5, 1.3, 1.5),
    effective = c(1.7^2 / 1.29, 1.8, 1.3^2 / 0.89, 1.8)
  ))
  expect_equal(tidy(support, "events"), cbind(windows,
    at_risk = c(1.5, 1.2, 0.5, 0.8), subjects = c(1.7, 1.2, 1.3, 1.8),
    effective = c(1.7^2 / 1.29, 1.2^2 / 1.04, 1.3^2 / 0.89, 1.8^2 / 1.64), person_time = c(3.2, 2.2, 1.8, 1.8),
    events = c(0.5, 0.2, 0.5, 0.8)
  ))
  expect_equal(support$ranges, data.frame(
    class = 1:2, subjects = c(1.7, 2.3), first = 0, last = c(3, 4), median_last = c(3, 2), supported_from = 0,
    supported_to = c(3, 4)
  ))
  two <- class_support(worked_fit(), min_subjects = 2)
  expect_equal(unlist(two$ranges[c("supported_from", "supported_to")], use.names = FALSE), c(0, NA, 2, NA))
  expect_equal(unlist(two$event_ranges[c("supported_from", "supported_to")], use.names = FALSE), c(0, 3, 2, 3))

  second <- support$intensity[support$intensity$class == 2, ]
  expect_equal(second$group, c("all", "up to 3", "3 to 6", "over 6", "censored", "event"))
  expect_equal(second$measurements, c(4.8, 0, 1.8, 3, 3, 1.8))
  expect_equal(second$rate, c(2.5 / 2, NA, 0.5, 2, 2, 0.5))
  expect_equal(second$last, c(2.3 / 4.8, NA, 1.3 / 1.8, 1 / 3, 1 / 3, 1.3 / 1.8))
})

test_that("a tiny total weight is shown beside its effective size, and what is in no window is counted", {
  fit <- worked_fit()
  fit$subjects$posterior <- cbind(rep(0.99, 4), 0.01)
  support <- class_support(fit, c(0, 3.2, 3.4), event_breaks = c(0, 2.5))
  expect_output(print(support), "0 to 3.2 +0.07 +0.04 +4.0.*In no window: 2 measurements, 1 event")
  expect_equal(support$measurements$effective, c(4, 0, 4, 0))
  expect_true("0.04\n(4.0)" %in% plot(support)$data$label)
  expect_draws(plot(support))
})

test_that("windows add up to the data, with sampling weights and causes, in any order of rows", {
  data <- risk_data()
  data <- data[rev(seq_len(nrow(data))), ]
  fit <- fit_risk(data, weights = "w")
  support <- class_support(fit)
  subjects <- one_row_each(data)
  weights <- as.matrix(class_probs(fit)[c("prob1", "prob2")]) * subjects$w / mean(subjects$w)
  total <- function(table, column) as.vector(tapply(table[[column]], table$class, sum))
  expect_equal(total(support$measurements, "measurements"), unname(colSums(weights[match(data$id, subjects$id), ])))
  expect_equal(support$measurements$to[1:5], c(0.5, 1.5, 2.5, 3.5, 4))
  expect_equal(total(support$events, "person_time"), unname(colSums(weights * subjects$exit)))
  expect_equal(total(support$events, "events2"), unname(colSums(weights[subjects$status == 2, ])))
  # The time column is not the clock, so its breaks say nothing about the event.
  expect_equal(class_support(fit, c(0, 1))$events, support$events)
})

test_that("an event in an interval is counted at its middle", {
  data <- transform(cohort_data(), left = ifelse(dead, floor(exit), exit), right = ifelse(dead, ceiling(exit), NA))
  fit <- fit_cohort(data, Surv(left, right, type = "interval2") ~ 1)
  events <- class_support(fit, event_breaks = c(0, 1.4, 1.6, 9))$events
  expect_equal(sum(events$events[events$from == 1.4]), sum(one_row_each(data)$right == 2, na.rm = TRUE))
})

test_that("intensity goes by the categories of an outcome that has them", {
  fit <- fit_plot_data(grade ~ 1, ordinal_logit())
  intensity <- tidy(class_support(fit), "intensity")
  expect_equal(intensity$group[1:4], c("all", "low", "mid", "high"))
  expect_equal(intensity$rate, rep(1, 8))
  expect_error(tidy(class_support(fit), "events"), "fit_joint", class = "trajmix_error_argument")
  expect_error(class_support(fit, event_breaks = 1:2), "fit_joint", class = "trajmix_error_argument")
  expect_error(class_support(fit, 3), "`breaks`", class = "trajmix_error_argument")
  expect_error(class_support(strip_data(fit)), class = "trajmix_error_stripped")
})

test_that("plots fade, and contrasts are marked, outside the same supported range", {
  data <- transform(growth_data(), y = y + 20 * truth)
  stayers <- head(unique(data$id[data$truth == 2]), 4)
  fit <- fit_growth(data[data$truth == 1 | data$time <= 2 | data$id %in% stayers, ])
  expect_equal(class_support(fit)$ranges$supported_to, c(4, 2))
  expect_equal(class_support(fit, min_subjects = 4)$ranges$supported_to, c(4, 4))
  for (type in c("trajectories", "individuals")) {
    drawn <- plot(fit, type)
    expect_equal(drawn$data$faded, drawn$data$class == 2 & drawn$data$time > 2)
    expect_equal(range(layer_with(drawn, "run")$time), c(2, 4))
    expect_match(caption_of(drawn), "Faded: fewer than 5 subjects")
    expect_draws(drawn)
  }
  beyond <- layer_with(plot(fit, times = -1:5), "run")
  expect_equal(unname(split(beyond$time, beyond$run)), list(c(-1, 0), c(4, 5), c(-1, 0), c(2, 3, 4, 5)))
  expect_equal(tidy(contrast_classes(fit, 1:3))$supported, c(TRUE, TRUE, FALSE))
  expect_false(tidy(contrast_classes(fit, c(-1, 1), type = "change"))$supported)
  expect_false(any(plot(strip_data(fit))$data$faded))
})
