# Checks and descriptions of a latent transition analysis, against sums over all paths and plain tables.

items <- paste0("y", 2:4)
data <- chain_data(400, waves = 2)
fit <- fit_chain(data, items = items, ng = 2, control = seeded(starts = 4))

# By item and status, for a fit whose items are invariant.
yes_chances <- function(fit) {
  matrix(predict(fit, data[1, ])$estimate, ncol = fit$model$ng, byrow = TRUE)
}

test_that("G-squared and Pearson's statistic are those of the table of all waves", {
  yes <- yes_chances(fit)
  first <- predict(fit, data[1, ], "prior")$estimate
  moves <- with(transition_probs(fit), tapply(estimate, list(from, to), sum))
  cells <- as.matrix(expand.grid(rep(list(0:1), 6)))
  expected <- 400 * apply(cells, 1, function(cell) {
    at <- function(answers) apply(yes^answers * (1 - yes)^(1 - answers), 2, prod)
    drop((first * at(cell[1:3])) %*% moves %*% at(cell[4:6]))
  })
  observed <- c(table(cbind(data[data$time == 1, items], data[data$time == 2, items])))
  found <- goodness_of_fit(fit)
  expect_equal(found$statistic, c(
    2 * sum(observed * log(observed / expected), na.rm = TRUE), sum((observed - expected)^2 / expected)
  ))
  expect_identical(found$df, rep(64 - 1 - 9, 2))
  refit <- function(...) goodness_of_fit(suppressWarnings(update(fit, ..., control = seeded(starts = 1))))
  expect_output(print(refit(data = data[1:100, ])), "too sparse")
  # There are over 6 subjects a cell, but most are in a few.
  expect_match(printed(found), paste("It is sparse:", sum(observed < 5), "cells"))
  expect_no_match(printed(refit(data = transform(data, copies = 100), freq = "copies")), "sparse")
  expect_refused(refit(transition = ~x, data = data), "argument", "covariates")
})

test_that("a pair's residual is Pearson's statistic for its table, summed over the waves", {
  yes <- yes_chances(fit)
  sizes <- colSums(probability_matrix(class_probs(fit)))
  expected <- rbind(1 - yes[1, ], yes[1, ]) %*% (sizes * cbind(1 - yes[2, ], yes[2, ]))
  found <- subset(tidy(bivariate_residuals(fit)), item1 == "y2" & item2 == "y3")
  expect_equal(found$bvr, sum((table(data$y2, data$y3) - expected)^2 / expected))
  expect_identical(found$subjects, 400L)
})

test_that("the pair that depends is found, and a random intercept explains what it causes", {
  linked <- chain_data(300, waves = 3, loading = 1.5)
  trait <- suppressWarnings(
    fit_chain(linked, stationary = TRUE, random_intercept = TRUE, nodes = 21, control = seeded(starts = 1)),
    classes = "trajmix_warning_quadrature"
  )
  expect_gt(min(bivariate_residuals(trait)$adj.p.value), 0.05)
  copied <- transform(chain_data(300), y5 = ifelse(x > 0.8, 1 - y1, y1))
  found <- bivariate_residuals(fit_chain(copied, items = paste0("y", 1:5), ng = 2, control = seeded(starts = 2)))
  expect_lt(subset(tidy(found), item1 == "y1" & item2 == "y5")$adj.p.value, 0.001)
})

test_that("characteristics are those of the statuses at a wave, among the subjects measured there", {
  gaps <- data[data$time == 1 | data$id > 30, ]
  fit <- update(fit, data = gaps, start = fit)
  for (wave in 1:2) {
    own <- gaps$time == wave
    probs <- merge(gaps[own, c("id", "time", "v")], class_probs(fit))
    by_status <- function(...) tidy(class_characteristics(fit, ~v, gaps, ..., wave = if (wave == 2) 2))
    weights <- cbind(1, probs$prob1, probs$prob2)
    expect_equal(by_status()$estimate, colSums(weights * probs$v) / colSums(weights))
    expect_equal(by_status()$subjects, colSums(weights))
    expect_equal(by_status("modal")$estimate[-1], as.vector(tapply(probs$v, probs$class, mean)))
  }
  distal <- tidy(distal_outcome(fit, v ~ 1, gaps, method = "bch"))
  expect_equal(by_status("bch")$estimate[-1], distal$estimate[1:2], tolerance = 1e-5)
  expect_output(print(class_characteristics(fit, ~v, gaps, wave = 2)), "status at time = 2.*30 subjects \\(no meas")
  expect_refused(class_characteristics(fit, ~v, gaps, wave = 9), "argument", "`wave`")
})

test_that("the latent scale of a binary item is its log odds", {
  by_wave <- update(fit, invariant = FALSE, control = seeded(starts = 2))
  columns <- c("estimate", "conf.low", "conf.high")
  expected <- lapply(predict(by_wave, data[1:2, ])[columns], qlogis)
  expect_equal(as.list(predict(by_wave, data[1:2, ], "latent")[columns]), expected, tolerance = 1e-5)
})

test_that("the plot of dropout weights each wave by its own status", {
  all <- chain_data(200, waves = 4)
  leaves <- withr::with_seed(1, runif(800)) < 0.1 * all$truth
  all <- all[ave(leaves, all$id, FUN = function(x) cumsum(x) - x) == 0, ]
  fit <- fit_chain(all, ng = 2, stationary = TRUE, dropout = dropout_model(), control = seeded(starts = 2))
  weight <- merge(all, class_probs(fit), sort = FALSE)$prob2
  hazard <- rowsum(weight * !duplicated(all$id, fromLast = TRUE), all$time) / rowsum(weight, all$time)
  panel <- dropout_panel(fit, 0.95)
  expect_equal(subset(panel$means, as.integer(class) == 2)$mean, cumprod(c(1, 1 - hazard[1:3])))
  expect_equal(subset(panel$means, as.integer(class) == 2)$weight, c(rowsum(weight, all$time)))
  staying <- plogis(-coef(fit)[grep("dropout", names(coef(fit)))[2]])
  expect_equal(subset(panel$curves, as.integer(class) == 2)$estimate, unname(staying)^(0:3))
})

test_that("the rank of the information shows what two waves of one item cannot determine", {
  expect_identical(unlist(identification(fit)[c("rank", "identified")]), c(rank = 9L, identified = 1L))
  found <- identification(suppressWarnings(fit_chain(data, items = "y1", ng = 2, control = seeded(starts = 2))))
  expect_identical(unlist(found[c("parameters", "rank", "identified")], use.names = FALSE), c(5L, 3L, 0L))
})

test_that("a rank that only a boundary lowers proves nothing", {
  sure <- suppressWarnings(update(fit, data = transform(data, y2 = as.integer(truth > 1), y3 = as.integer(truth > 1))))
  found <- identification(sure)
  expect_gt(found$boundary, 0)
  expect_identical(found$identified, NA)
})
