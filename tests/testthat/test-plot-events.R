# Plots of joint models.

late <- risk_data(300, delayed = TRUE)
competing <- fit_risk(late, Surv(entry, exit, status) ~ x, weights = "w")
single <- fit_cohort(clock = "time")

test_that("the default plot puts the trajectories beside the curves of predict(), on their own time scale", {
  expect_identical(levels(plot(single)$data$panel), c("Mean y", "Probability of no event"))
  plot <- plot(competing, at = list(x = 1), from = 1)
  titles <- c("Mean y, by time", paste0("Cumulative incidence of cause ", 1:2, ", by age"))
  expect_identical(levels(plot$data$panel), titles)
  expect_match(caption_of(plot), "event-free at 1.*x = 1")
  shown <- plot$data[plot$data$panel == titles[3] & plot$data$class == 2, ]
  wanted <- predict(competing, data.frame(x = 1), "incidence", times = shown$time, from = 1)
  wanted <- wanted[wanted$cause == "cause 2" & wanted$class == 2, ]
  expect_equal(shown[c("estimate", "conf.low")], wanted[c("estimate", "conf.low")], ignore_attr = TRUE)
  expect_draws(plot)
  expect_draws(plot(strip_data(single), "hazard", at = list(x = 0)))
  expect_identical(range(plot(single, "cumulative_hazard", times = c(1, 3))$data$time), c(1, 3))
  expect_error(plot(single, at = list(z = 1)), class = "trajmix_error_argument")
  expect_error(plot(single, "trajectories", from = 1), "does not use", class = "trajmix_error_argument")
})

test_that("the observed curves are the survival package's, weighted by posterior probability", {
  subjects <- transform(one_row_each(late), w = w * class_probs(competing)$prob1)
  wanted <- survival::survfit(survival::Surv(entry, exit, factor(status)) ~ 1, subjects,
    weights = w, id = id, se.fit = FALSE
  )
  plot <- plot(competing, "events")
  steps <- layer_with(plot, "observed")
  steps <- steps[steps$class == 1 & steps$time > 0.5 & steps$time < 8, ]
  wanted <- summary(wanted, times = unique(steps$time))$pstate[, -1]
  expect_equal(steps$observed, c(wanted), tolerance = 1e-6)
  expect_draws(plot)
})

test_that("the fitted curves are the model's without covariates, and follow the observed with them", {
  plain <- fit_cohort(survival = Surv(exit, dead) ~ 1)
  shown <- plot(plain, "events")$data
  shown <- shown[shown$class == 1 & shown$time < 6, ]
  expect_equal(shown$estimate, predict(plain, type = "survival", times = shown$time)$estimate[seq_len(nrow(shown))])
  plot <- plot(fit_risk(risk_data(4000, delayed = TRUE), Surv(entry, exit, status) ~ x), "events", from = 1)
  steps <- layer_with(plot, "observed")
  gaps <- Map(function(fitted, steps) {
    approx(fitted$time, fitted$estimate, 2:6)$y - approx(steps$time, steps$observed, 2:6)$y
  }, split(plot$data, plot$data[c("panel", "class")]), split(steps, steps[c("panel", "class")]))
  expect_lt(max(abs(unlist(gaps))), 0.025)
})

test_that("a subject's risks are drawn under the measurements that they use", {
  id <- late$id[late$time == 4 & late$entry < 1][1]
  risks <- dynamic_risk(competing, landmark = 2:3, horizon = 1:5)
  plot <- plot(risks[risks$id == id, ])
  expect_equal(layer_with(plot, "y")$y, late$y[late$id == id & late$age <= 3])
  expect_equal(plot$data$estimate, c(rep(0, 4), risks$estimate[risks$id == id]))
  expect_draws(plot)
  expect_match(caption_of(plot(risks, max_subjects = 2)), "first 2 of")
  expect_draws(plot(dynamic_risk(single, landmark = 1, horizon = 2)))
  expect_draws(plot(risk_accuracy(competing, landmark = 2:3, horizon = 1:2)))
  expect_draws(plot(risk_accuracy(single, landmark = 1, horizon = 2)))
})
