# Subjects' statuses, against a sum over all paths.

data <- status_panel(400, stayers = 0.4, loading = 0.8)
data$y2[seq(1, nrow(data), 7)] <- NA
mixed <- fit_statuses(
  data,
  stationary = TRUE, classmb = ~age, transition = ~x, stayers = TRUE, random_intercept = TRUE, nodes = 15
)
by_hand <- chain_by_hand(coef(mixed), nodes = chain_block(mixed)$nodes)
few <- data[data$id <= 8, ]
paths <- unname(lapply(split(few, few$id), all_paths, chain = by_hand))
stacked <- function(pieces, f) do.call(rbind, unname(lapply(pieces, f)))

visits <- transform(status_panel(150, 4), day = as.Date("2020-01-01") + 30 * wave + (7 * id * wave) %% 29)
timed <- fit_statuses(visits, time = "day", ng = 2, continuous = TRUE, classmb = ~age, transition = ~x)

test_that("class_probs() has every wave, and the types", {
  found <- class_probs(mixed)
  expect_identical(found[c("id", "wave")], data[c("id", "wave")])
  expect_equal(probability_columns(found)[1:24, ], stacked(paths, wave_margins))
  expect_equal(found$type_prob2[1:24], rep(sapply(paths, function(p) sum(p$posterior[p$stays])), each = 3))
  expect_equal(predict(mixed, few, type = "posterior")$estimate, c(stacked(paths, wave_margins)))
})

test_that("new subjects come in order of appearance, with their absent waves", {
  new <- rbind(few[c(6, 4), ], transform(few[1:2, ], age = NA), transform(few[7, ], y1 = NA, y2 = NA, y3 = NA, y4 = NA))
  found <- class_probs(mixed, new)
  expect_identical(found$id, rep(c(2L, 1L, 3L), c(3, 2, 3)))
  expect_identical(found$wave, c(2L, 4L, 6L, 2L, 4L, 2L, 4L, 6L))
  gapped <- transform(few[4:6, ], x = x[1])
  gapped[2, status_items] <- NA
  expect_equal(probability_columns(found)[1:3, ], wave_margins(all_paths(by_hand, gapped)))
  expect_true(all(is.na(found$prob1[4:5])))
  unseen <- all_paths(by_hand, transform(few[7:9, ], x = x[1]))
  expect_equal(probability_columns(found)[6:8, ], wave_margins(unseen, unseen$prior))
  expect_equal(probability_columns(augment(mixed, newdata = new)), probability_columns(found)[c(3, 1, 4:6), ])
})

test_that("by_visit uses the waves up to then", {
  filtered <- lapply(1:24, function(row) all_paths(by_hand, few[few$id == few$id[row] & few$wave <= few$wave[row], ]))
  found <- class_probs(mixed, few, by_visit = TRUE)
  expect_equal(probability_columns(found), stacked(filtered, function(p) wave_margins(p)[ncol(p$path), ]))
  expect_equal(found$type_prob2, sapply(filtered, function(p) sum(p$posterior[p$stays])))
})

test_that("by_visit does not see whether a subject drops out after the wave", {
  leaving <- status_panel(300)
  is_ill <- c(0, leaving$status[-900]) == 3
  leaving <- subset(leaving, !(wave == 6 & id %% 2 == 0 & is_ill | wave > 2 & id %% 9 == 0))
  fit <- fit_statuses(leaving, dropout = dropout_model())
  found <- class_probs(fit, by_visit = TRUE)
  for (wave in c(2, 4, 6)) {
    until <- merge(leaving[leaving$wave == wave, c("id", "wave")], class_probs(fit, leaving[leaving$wave <= wave, ]))
    expect_equal(probability_columns(found[found$wave == wave, ]), probability_columns(until[order(until$id), ]))
  }
  expect_output(print(summary(fit)), "Dropout after each visit")
  expect_s3_class(plot(fit, type = "dropout"), "ggplot")
})

test_that("predictions and fitted values are those of each row's wave", {
  marginal <- drop(by_hand$yes("y3", by_hand$nodes$values) %*% by_hand$nodes$weights)
  prior <- stacked(paths, function(p) wave_margins(p, p$prior))
  covariates <- few[c("id", "wave", "x", "age")]
  expect_equal(predict(mixed, covariates, type = "prior")$estimate, c(prior))
  expect_equal(predict(mixed, covariates, type = "population", outcome = "y3")$estimate, drop(prior %*% marginal))
  own <- unlist(lapply(paths, function(p) sapply(1:3, function(t) sum(p$posterior * p$yes("y3", t)))))
  expect_equal(fitted(mixed, outcome = "y3")[1:24], own)
  expect_equal(predict(mixed, covariates[24:1, ], type = "subject", outcome = "y3")$estimate, rev(own))
  expect_equal(fitted(mixed, "marginal", outcome = "y3")[1:24], drop(stacked(paths, wave_margins) %*% marginal))
  profile <- predict(mixed, data.frame(wave = c(2, 4, 6), x = 1, age = 0.5), type = "prior")
  table <- prevalence(mixed, at = list(x = 1, age = 0.5))
  limits <- c("estimate", "conf.low", "conf.high")
  expect_equal(profile[limits], table[order(table$class), limits], ignore_attr = TRUE, tolerance = 1e-5)
  expect_error(predict(mixed, transform(covariates, wave = wave + 0.5), type = "prior"), "no wave at")
})

test_that("a subject's random intercept is its mean over all paths", {
  expected <- vapply(paths, function(all) sum(all$posterior * by_hand$nodes$values[all$node]), 0)
  expect_equal(ranef(mixed)$`(Intercept)`[1:8], expected)
})

test_that("the likeliest path is the best of all, summed over types and nodes", {
  # Few answers leave paths close, so that the greedy pass is not always right.
  vague <- transform(status_panel(120, 4, seed = 2), y1 = NA, y3 = replace(y3, id %% 2 == 0, NA), y4 = NA)
  best <- lapply(split(vague, vague$id), function(rows) {
    all <- all_paths(by_hand, rows)
    totals <- rowsum(all$posterior, all$path %*% 10^(3:0))
    list(path = as.integer(strsplit(rownames(totals)[which.max(totals)], "")[[1]]), prob = max(totals))
  })
  found <- status_path(mixed, vague)
  expect_identical(found$class, unlist(lapply(best, `[[`, "path"), use.names = FALSE))
  expect_equal(found$path_prob, rep(unname(sapply(best, `[[`, "prob")), each = 4))
})

test_that("in continuous time, statuses, paths and forecasts follow each subject's gaps", {
  chain <- chain_by_hand(coef(timed), 2, continuous = TRUE)
  new <- visits[c(1:4, 5:6, 9), ]
  own <- lapply(split(new, new$id), function(rows) all_paths(chain, rows, as.numeric(rows$day)))
  expect_identical(class_probs(timed, new)$day, new$day)
  expect_equal(probability_columns(class_probs(timed, new)), stacked(own, wave_margins))
  best <- lapply(own, function(p) p$path[which.max(p$posterior), ])
  expect_identical(status_path(timed, new)$class, unlist(best, use.names = FALSE))
  found <- forecast_status(timed, new, horizon = as.difftime(c(10, 2), units = "weeks"))
  last <- c(4, 6, 7)
  expect_identical(found$day[1:6], rep(new$day[last], each = 2) + c(70, 14))
  now <- stacked(own, wave_margins)[last, ]
  expected <- stacked(1:3, function(i) stacked(c(70, 14), function(gap) now[i, ] %*% chain$move(new$x[last[i]], gap)))
  expect_equal(found$estimate, c(expected))
})

test_that("forecasts go on from each subject's last measurement, with delta-method intervals", {
  plain <- fit_statuses(status_panel(400), stationary = TRUE, classmb = ~age, transition = ~x)
  new <- few[c(1:3, 4:5), ]
  expected <- function(values) {
    chain <- chain_by_hand(values)
    c(stacked(split(new, new$id), function(rows) {
      step <- chain$move(rows$x[nrow(rows)])
      after <- wave_margins(all_paths(chain, rows))[nrow(rows), ] %*% step
      rbind(after, after %*% step)
    }))
  }
  found <- forecast_status(plain, new, horizon = 1:2)
  expect_equal(found$wave[1:4], c(8, 10, 6, 8))
  expect_equal(found$estimate, expected(coef(plain)))
  half <- 1.959964 * errors_by_hand(plain, expected) / (found$estimate * (1 - found$estimate))
  expect_equal(found$conf.high, stats::plogis(stats::qlogis(found$estimate) + half), tolerance = 1e-5)
})

test_that("transitions by interval give no forecast past the last wave", {
  fit <- fit_statuses(data)
  expect_error(forecast_status(fit), "stationary = TRUE", class = "trajmix_error_no_forecast")
  early <- few[few$wave < 6, ]
  later <- class_probs(fit, early)
  expect_equal(forecast_status(fit, early)$estimate, c(probability_columns(later[later$wave == 6, ])))
  expect_error(forecast_status(fit, early, horizon = 0.5), class = "trajmix_error_argument")
})

test_that("a long series does not underflow", {
  long <- status_panel(1, 1500)
  expect_gt(mean(status_path(mixed, long)$class == class_probs(mixed, long)$class), 0.9)
  found <- class_probs(mixed, long, by_visit = TRUE)
  expect_equal(found[1500, ], class_probs(mixed, long)[1500, ])
})

test_that("a row without answers before the chain starts shifts no other", {
  scored <- transform(visits, score = status + sin(id * wave))
  items <- c("score", "y1")
  family <- list(score = gaussian())
  fit <- fit_lta(items, scored, "id", "day", 2, family = family, continuous = TRUE, control = seeded())
  new <- scored[1:8, ]
  new[1, items] <- NA
  found <- augment(fit, newdata = new)
  expect_equal(found[-1, ], augment(fit, newdata = new[-1, ]), ignore_attr = TRUE)
  expect_identical(found$.fitted_score[1], NA_real_)
})

small <- status_panel(150)[-c(2, 9, 10), ]
small$score <- small$status + sin(seq_len(nrow(small)))
test_contract("LTA by group", fit_statuses(small, ng = 2, group = "sex", invariant = FALSE), small)
test_contract("LTA in continuous time", timed, visits)
test_contract(
  "LTA with stayers and a continuous item",
  fit_lta(
    c("score", "y1", "y3"), small, "id", "wave", 2,
    family = list(score = gaussian()), stationary = TRUE, stayers = TRUE, control = seeded(starts = 4)
  ),
  small
)

test_that("mover types are ordered where the search collapses equal answers", {
  fit <- suppressWarnings(fit_statuses(status_panel(400, waves = 2), ng = 2, mover_types = 2))
  spec <- engine_spec(fit$model, fit_frame(fit))
  expect_lt(length(collapsed_spec(spec)$weights), length(spec$weights))
  expect_gte(mean(class_probs(fit)$type_prob1), 0.5)
})
