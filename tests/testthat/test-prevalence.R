# Prevalences, transitions and their plots, against plain R.

data <- transform(status_panel(500, stayers = 0.4), w = 1 + id %% 3, age = round(age))
mixed <- fit_statuses(data, stationary = TRUE, classmb = ~age, transition = ~x, stayers = TRUE, weights = "w")
grouped <- fit_statuses(data, group = "sex")
visits <- transform(status_panel(120, 3), year = id %% 5 + wave / 2 + (id * wave) %% 7 / 10)
timed <- fit_statuses(visits, time = "year", ng = 2, continuous = TRUE, classmb = ~age, transition = ~x)

# All paths of all subjects, with their weighted prior probabilities.
expected_paths <- function(values, data) {
  data[status_items] <- NA
  subjects <- split(data, data$id)
  design <- vapply(subjects, function(rows) toString(c(rows$age[1], rows$x[1:2])), "")
  weights <- tapply(vapply(subjects, function(rows) rows$w[1], 0), design, sum)
  each <- lapply(subjects[match(names(weights), design)], all_paths, chain = chain_by_hand(values))
  c(each[[1]][c("path", "stays")], list(prior = drop(sapply(each, `[[`, "prior") %*% proportions(weights))))
}

expect_by_hand <- function(table, fit, f) {
  expect_equal(table$estimate, f(coef(fit)))
  expect_equal(replace(table$std.error, table$boundary, 0), errors_by_hand(fit, f), tolerance = 1e-5)
}

test_that("prevalences, transitions and types are weighted averages over subjects", {
  found <- rbind(
    prevalence(mixed)[-(1:2)], transition_probs(mixed, by = "interval")[-(1:4)],
    transition_probs(mixed)[1:9, -(1:3)], type_shares(mixed)[-1]
  )
  expect_by_hand(found, mixed, function(values) {
    all <- expected_paths(values, data)
    flows <- function(t, weight = 1) tapply(all$prior * weight, list(all$path[, t + 1], all$path[, t]), sum)
    unname(c(
      t(wave_margins(all, all$prior)), proportions(flows(1), 2), proportions(flows(2), 2),
      proportions(flows(1, !all$stays) + flows(2, !all$stays), 2), tapply(all$prior, all$stays, sum)
    ))
  })
  half <- 1.959964 * found$std.error / (found$estimate * (1 - found$estimate))
  expect_equal(found$conf.low, stats::plogis(stats::qlogis(found$estimate) - half), tolerance = 1e-6)
  shares <- tidy(mixed)[tidy(mixed)$part == "share", c("estimate", "std.error")]
  expect_equal(found[1:3, 1:2], shares, ignore_attr = TRUE, tolerance = 1e-5)
})

test_that("`at` sets some covariates, and averages over the rest", {
  found <- prevalence(mixed, at = list(x = 0:1), times = 6)
  expect_identical(found$x, rep(0:1, each = 3))
  expected <- sapply(0:1, function(value) {
    all <- expected_paths(coef(mixed), transform(data, x = value))
    wave_margins(all, all$prior)[3, ]
  })
  expect_equal(found$estimate, c(expected))
  chain <- chain_by_hand(coef(mixed))
  expect_equal(transition_probs(mixed, at = list(x = 1))$estimate, c(t(chain$move(1)), diag(3)))
  later <- all_paths(chain, transform(status_panel(1, 5), x = 1, age = 2))
  expect_equal(prevalence(mixed, at = list(x = 1, age = 2), times = 10)$estimate, wave_margins(later, later$prior)[5, ])
})

test_that("groups and intervals have their own results, which pool", {
  shares <- xtabs(estimate ~ class + wave + sex, prevalence(grouped))
  moves <- xtabs(estimate ~ from + to + start + sex, transition_probs(grouped))
  for (sex in c("f", "m")) expect_equal(c(shares[, "4", sex] %*% moves[, , "4", sex]), unname(shares[, "6", sex]))
  expect_equal(prevalence(grouped, by = character())$estimate, c(apply(shares, 1:2, mean)))
  expect_equal(prevalence(grouped, at = list(sex = "m"))$estimate, c(shares[, , "m"]))
})

test_that("in continuous time, rates follow each subject's covariates from their first measurement", {
  subjects <- split(visits, visits$id)
  until <- function(chain, rows, time) {
    gaps <- diff(pmin(c(rows$year - rows$year[1], Inf), time))
    Reduce(`%*%`, Map(chain$move, rows$x, gaps))
  }
  chain <- chain_by_hand(coef(timed), 2, continuous = TRUE)
  shares <- sapply(c(0, 1.5, 5), function(time) {
    rowMeans(sapply(subjects, function(rows) chain$first(rows$age[1]) %*% until(chain, rows, time)))
  })
  expect_equal(prevalence(timed, times = c(0, 1.5, 5))$estimate, c(shares))
  flows <- Reduce(`+`, lapply(subjects, function(rows) chain$first(rows$age[1]) * until(chain, rows, 2)))
  expect_equal(transition_probs(timed, gap = 2)$estimate, c(t(proportions(flows, 1))))
  expect_by_hand(transition_probs(timed, gap = c(0.5, 3), at = list(x = 1)), timed, function(values) {
    c(sapply(c(0.5, 3), function(gap) t(chain_by_hand(values, 2, continuous = TRUE)$move(1, gap))))
  })
  expect_by_hand(sojourn_times(timed), timed, function(values) {
    chain <- chain_by_hand(values, 2, continuous = TRUE)
    first <- sapply(subjects, function(rows) chain$first(rows$age[1]))
    rowSums(first / sapply(subjects, function(rows) -diag(chain$rates(rows$x[1])))) / rowSums(first)
  })
})

test_that("time may be a covariate, beyond the last wave and in continuous time", {
  at <- list(x = 1, age = 0)
  trend <- update(mixed, transition = ~ x + wave, stayers = FALSE)
  expected <- predict(trend, data.frame(wave = 12, at), type = "prior")$estimate
  expect_equal(prevalence(trend, at = at, times = 12)$estimate, expected)
  ageing <- update(timed, transition = ~year)
  logs <- coef(ageing)[c("to2:(Intercept), from 1", "to2:year, from 1")]
  expect_equal(sojourn_times(ageing, at = list(year = 3))$estimate[1], exp(-sum(logs * c(1, 3))))
})

test_that("moves that never happen are at a boundary, and spoil no other interval", {
  rising <- transform(data, status = stats::ave(status, id, FUN = cummax))
  rising[status_items] <- as.data.frame(1 * outer(rising$status, c(2, 2, 3, 3), `>=`))
  found <- transition_probs(fit_statuses(rising, stationary = TRUE))
  expect_identical(sum(found$boundary), 4L)
  expect_identical(sort(found$estimate[found$boundary]), c(0, 0, 0, 1))
  expect_identical(is.na(found$conf.low), found$boundary)
  stays <- sojourn_times(fit_statuses(rising, ng = 2, continuous = TRUE, absorbing = 2))
  expect_identical(stays$boundary, c(FALSE, TRUE))
  expect_identical(stays$estimate[2], Inf)
})

test_that("a stripped fit keeps its summary, through relabelling too", {
  for (fit in list(mixed, grouped, timed)) {
    names <- c("Low", "Some", "High")[seq_len(fit$model$ng)]
    shown <- function(fit) capture.output(summary(relabel_classes(fit, c(2:fit$model$ng, 1), names)))
    expect_identical(shown(strip_data(fit)), shown(fit))
  }
  at <- list(x = 1, age = 0)
  expect_equal(prevalence(strip_data(timed), at = at, times = 3), prevalence(timed, at = at, times = 3))
  expect_error(prevalence(strip_data(timed), times = 3), "`age`, `x`", class = "trajmix_error_stripped")
})

test_that("the summary has each table, and names origins", {
  named <- relabel_classes(mixed, names = c("Low", "Some", "High"))
  expect_true("x, from High" %in% tidy(named)$term)
  text <- paste(capture.output(summary(named)), collapse = "\n")
  for (part in c("Waves assigned", "Prevalence", "Types", "movers +Low +0", "Odds ratio", "x, from Some")) {
    expect_match(text, part)
  }
  expect_output(print(summary(timed)), "Rate ratio")
  expect_output(print(grouped), "m +2 to 4 +Status 1 +0")
  expect_output(print(summary(fit_statuses(data, ng = 1))), "with 1 status")
})

test_that("what a fit cannot give is a clear error", {
  expect_error(prevalence(fit_growth()), "fit_lta", class = "trajmix_error_argument")
  expect_error(prevalence(grouped, times = 8), "no wave at", class = "trajmix_error_irregular_times")
  expect_error(prevalence(grouped, at = list(age = 1)), "`age`", class = "trajmix_error_argument")
  expect_error(prevalence(mixed, at = list(age = 1:3, x = 0:1)), "at\\$x", class = "trajmix_error_argument")
  expect_error(prevalence(mixed, by = "group"), class = "trajmix_error_argument")
  expect_error(prevalence(timed, times = -1), class = "trajmix_error_argument")
  expect_error(transition_probs(mixed, gap = 2), class = "trajmix_error_argument")
  expect_error(sojourn_times(mixed), class = "trajmix_error_argument")
  expect_error(type_shares(grouped), class = "trajmix_error_argument")
  expect_error(plot(mixed, type = "trajectories"), "\"flows\"", class = "trajmix_error_argument")
})

test_that("plots draw the tables' numbers", {
  for (fit in list(grouped, timed)) {
    for (type in c("prevalence", "transitions", "flows")) expect_draws(plot(fit, type = type))
  }
  expect_equal(plot(grouped, type = "prevalence")$data$conf.low, prevalence(grouped)$conf.low)
  expect_equal(plot(mixed, type = "transitions")$data$estimate, transition_probs(mixed)$estimate[1:9])
  all <- expected_paths(coef(mixed), data)
  flows <- plot(mixed, type = "flows", times = c(2, 6))
  expect_equal(flows$data$share, c(tapply(all$prior, list(all$path[, 3], all$path[, 1]), sum)))
  expect_equal(flows$layers[[2]]$data$share, prevalence(mixed, times = c(2, 6))$estimate)
})

test_that("the plot of posteriors counts every wave", {
  found <- class_probs(grouped)
  bars <- plot(grouped, type = "posterior")$data
  sure <- mean(found$prob2[found$class == 2] > 0.975)
  expect_equal(bars$percent[bars$class == 2 & bars$probability > 0.975], 100 * sure)
})
