data <- plot_data()
limits <- c("estimate", "conf.low", "conf.high")

test_that("several outcomes are panels, each with its own covariates", {
  outcomes <- list(level = lcmm_outcome(normal ~ time), gbtm_outcome(binary ~ x, order = 1, family = binomial()))
  fit <- fit_multi(outcomes, data, "id", "time", 2, control = seeded(starts = 4))
  drawn <- plot(fit, at = list(x = 1), times = 0:2)
  expect_equal(levels(drawn$data$panel), c("level: Mean normal", "Probability that binary is yes"))
  expect_equal(drawn$data[limits], predict(fit, data.frame(time = 0:2, x = 1))[limits])
  expect_match(caption_of(drawn), "binary: .*x = 1")
  expect_equal(plot(fit, outcome = "level", times = 0:2)$data$estimate, drawn$data$estimate[1:6])
  for (type in c("trajectories", "individuals", "residuals")) expect_draws(plot(fit, type))
  expect_error(plot(fit, outcome = 1, at = list(x = 1)), "`x`", class = "trajmix_error_argument")
  expect_error(plot(fit, outcome = 3), "`outcome`", class = "trajmix_error_argument")
  for (type in c("links", "dropout")) expect_error(plot(fit, type), "`type`", class = "trajmix_error_argument")
})

outcomes <- list(gbtm_outcome(normal ~ 1, order = 1), gbtm_outcome(second ~ 1, order = 0, time = "date"))
dual <- fit_dual(outcomes, data, "id", "time", 2, control = seeded(starts = 4))

test_that("each outcome of a dual model has its own classes, shares and colours", {
  colour <- function(...) ggplot2::ggplot_build(plot(dual, ...))$plot$scales$get_scales("colour")
  both <- colour()
  expect_equal(as.vector(both$get_labels()), c(
    "normal: Class 1 (66.7%)", "normal: Class 2 (33.3%)", "second: Class 1 (50.0%)", "second: Class 2 (50.0%)"
  ))
  expect_equal(both$map(both$limits), class_colours(4))
  expect_equal(colour(outcome = 2)$map(both$limits[3:4]), class_colours(4)[3:4])
  expect_equal(levels(plot(dual, "posterior")$data$class), both$limits)
  for (type in c("individuals", "residuals", "posterior")) expect_draws(plot(dual, type))
})

test_that("dates beside numbers become calendar years", {
  curves <- plot(dual)$data
  expect_equal(round(range(curves$time[as.integer(curves$panel) == 2]), 1), c(2015, 2020))
  expect_equal(range(plot(dual, outcome = 2)$data$time), range(data$date))
  expect_error(plot(dual, times = 0:1), "`outcome`", class = "trajmix_error_argument")
})

test_that("the links are those of class_links(), and need no data", {
  drawn <- plot(strip_data(dual), "links", level = 0.8)
  expect_equal(drawn$data[limits], class_links(dual, level = 0.8)[limits])
  expect_match(as.character(drawn$data$panel[5]), "^second given normal")
  expect_draws(drawn)
})

leaving <- data[data$time <= ifelse(data$rises, data$id %% 7, data$id %% 17), ]

test_that("observed shares in the study are weighted Kaplan-Meier estimates", {
  # With missed visits, irregular times and censoring.
  leaving <- transform(leaving, closed = id %% 5 == 0, time = time * (1 + id %% 23 / 100))
  leaving <- leaving[leaving$time == 0 | seq_len(nrow(leaving)) %% 11 > 0, ]
  fit <- fit_plot_data(normal ~ 1, gaussian(), leaving, dropout = dropout_model(1, end = 5, admin_censored = "closed"))
  drawn <- plot(fit, "dropout")
  means <- layer_with(drawn, "mean")
  last <- leaving[!duplicated(leaving$id, fromLast = TRUE), ]
  left <- !last$closed & last$time < 5
  for (k in 1:2) {
    # A subject who is censored at a visit was at no risk of leaving after it.
    exit <- survival::Surv(last$time - 1e-4 * !left, left)
    curve <- survival::survfit(exit ~ 1, weights = class_probs(fit)[[paste0("prob", k)]])
    own <- means[means$class == k, ]
    expect_equal(own$mean, stats::stepfun(curve$time, c(1, curve$surv), right = TRUE)(own$time))
  }
  expect_draws(drawn)
})

test_that("a constant rate of dropout gives geometric shares", {
  fit <- fit_plot_data(normal ~ 1, gaussian(), leaving, dropout = dropout_model())
  rate <- with(tidy(fit), estimate[term == "probability"])
  curves <- plot(fit, "dropout")$data
  expect_equal(curves$estimate, (1 - rate[curves$class])^curves$time)
  expect_error(plot(strip_data(fit), "dropout"), class = "trajmix_error_stripped")
})
