binary <- paste0("y", 1:4)
data <- chain_data(n = 400, effect = 0.7)
free <- fit_chain(data)

# As the help names them.
item_matrix <- function(fit, set = "") {
  matrix(coef(fit)[paste0(binary, ":class", rep(1:3, each = 4), ":1", set)], 4)
}

expect_covers <- function(fit, truth) {
  z <- (coef(fit)[names(truth)] - truth) / sqrt(diag(vcov(fit))[names(truth)])
  expect_lt(max(abs(z)), 3.5)
}

test_that("simulated parameters are recovered", {
  fit <- fit_chain(chain_data(n = 1500, waves = 4, effect = 0.7), transition = ~x, stationary = TRUE)
  moves <- which(diag(3) == 0, arr.ind = TRUE)
  expect_covers(fit, c(
    stats::setNames(c(chain_items), paste0(binary, ":class", rep(1:3, each = 4), ":1")),
    stats::setNames(rep(log(1 / 8), 6), sprintf("to%d:(Intercept), from %d", moves[, 2], moves[, 1])),
    stats::setNames(rep(0.7, 6), sprintf("to%d:x, from %d", moves[, 2], moves[, 1])),
    `membership2:(Intercept)` = log(0.6), `membership3:(Intercept)` = log(0.4)
  ))
  expect_lt(max(sqrt(diag(vcov(fit)))), 0.3)
})

test_that("stayers are recovered, and types of movers are in order of size", {
  data <- chain_data(n = 800, waves = 5, moves = 0.2 + diag(0.4, 3), stayers = 0.3)
  fit <- fit_chain(data, stayers = TRUE, stationary = TRUE)
  expect_covers(fit, stats::setNames(rep(0.3, 3), paste0("class", 1:3, ":stayers")))
  two <- suppressWarnings(update(fit, stayers = FALSE, mover_types = 2))
  expect_gte(loglik(two), loglik(fit) - 1e-6)
  expect_lt(sum(class_shares(two) * coef(two)[paste0("class", 1:3, ":chain 2")]), 0.5)
})

test_that("rates in continuous time give the stationary chain where steps are equal", {
  stationary <- update(free, stationary = TRUE)
  continuous <- update(free, continuous = TRUE, data = transform(data, time = 12 * time))
  expect_equal(loglik(continuous), loglik(stationary), tolerance = 1e-8)
  moves <- lapply(list(stationary, continuous), function(fit) {
    rows <- transform(data[1:2, ], time = c(0, 12))
    plain_transitions(coefficient_reader(coef(fit))$get, fit$recipe$arguments, rows[1, ], rows[2, ], 1)
  })
  expect_equal(moves[[1]], moves[[2]], tolerance = 1e-4)
})

test_that("anova() tests invariance and stationarity", {
  by_wave <- update(free, invariant = FALSE)
  table <- anova(update(free, stationary = TRUE), free, by_wave)
  expect_identical(table$npar, c(20L, 26L, 50L))
  expect_equal(table$Chisq[3], 2 * (loglik(by_wave) - loglik(free)))
  expect_gt(min(table$`Pr(>Chisq)`, na.rm = TRUE), 0.01)
  drifting <- altered(y1 = ifelse(time == 3, y4, y1), y4 = ifelse(time == 3, y1, y4), data = data)
  drifted <- suppressWarnings(update(by_wave, data = drifting))
  expect_lt(anova(update(free, data = drifting), drifted)$`Pr(>Chisq)`[2], 1e-6)
})

# The table after settling its labels, when the `chosen` sets had been put in another order.
settle_scrambled <- function(fit, chosen) {
  frame <- fit_frame(fit)
  spec <- engine_spec(fit$model, frame)
  parameters <- initial_parameters(fit$model)
  sets <- item_sets(fit$model, spec, frame$subjects)
  parameters$table <- relabel_sets(fit$model, spec, fit$parameters$table, sets, chosen, c(2, 3, 1))
  with_engine(spec, fit$control, function(engine) {
    list(
      change = engine_evaluate(engine$pointer, parameters, 1)$loglik + log_jacobian(spec) - loglik(fit),
      scrambled = parameters$table, settled = settle_labels(engine, fit$model, spec, frame$subjects, parameters, FALSE)
    )
  })
}

test_that("statuses are aligned across waves and groups", {
  quick <- function(...) suppressWarnings(fit_chain(data, ..., control = seeded(starts = 3)))
  by_group <- function(...) quick(group = "g", group_invariant = FALSE, ...)
  mixed <- quick(items = c("z", "n", "y1"), family = list(z = gaussian(), n = poisson()), invariant = FALSE)
  cases <- list(
    list(quick(invariant = FALSE, classmb = ~v, transition = ~x, effects = "shared"), 2), list(mixed, 3),
    list(by_group(continuous = TRUE), 2), list(by_group(invariant = FALSE), 4),
    list(by_group(invariant = FALSE, stationary = TRUE), 4:6),
    list(fit_lca(c(binary, "o"), data, 3, group = "g", group_invariant = FALSE, control = seeded()), 2)
  )
  for (case in cases) {
    result <- settle_scrambled(case[[1]], case[[2]])
    expect_lt(abs(result$change), 1e-6)
    expect_gt(max(abs(result$scrambled - case[[1]]$parameters$table)), 1)
    expect_equal(result$settled, case[[1]]$parameters$table, tolerance = 1e-7)
  }
  for (wave in 1:3) expect_lt(max(abs(item_matrix(cases[[1]][[1]], paste(", time =", wave)) - chain_items)), 0.2)
  # Under stationarity another order is another fit.
  result <- settle_scrambled(quick(invariant = FALSE, stationary = TRUE), 2)
  expect_lt(result$change, -10)
  expect_identical(result$settled, result$scrambled)
})

test_that("the grid of a random intercept is refined until it is accurate", {
  long <- chain_data(n = 60, waves = 25, moves = 0.02 + diag(0.94, 3), loading = 2.5)
  fit <- fit_chain(long, ng = 1, stationary = TRUE, random_intercept = TRUE)
  expect_gt(length(fit$model$blocks$transition$nodes$values), 21)
  exact <- vapply(split(long[binary], long$id), function(answers) {
    trait <- seq(-8, 8, by = 0.01)
    logits <- stats::qlogis(coef(fit)[paste0(binary, ":1")]) + outer(coef(fit)[paste0(binary, ":loading")], trait)
    logs <- colSums(colSums(answers) * logits - 25 * log1p(exp(logits)))
    log(sum(exp(logs) * stats::dnorm(trait)) * 0.01)
  }, 0)
  expect_lt(abs(loglik(fit) - sum(exact)), 1e-3)
  expect_warning(update(fit, nodes = 9, start = fit), class = "trajmix_warning_quadrature")
})

test_that("loadings are recovered, and their sum is positive", {
  data <- chain_data(n = 500, waves = 4, loading = 1, moves = 0.15 + diag(0.55, 3))
  fit <- fit_chain(data, stationary = TRUE, random_intercept = TRUE, control = seeded(starts = 3))
  loadings <- paste0(binary, ":loading")
  expect_covers(fit, stats::setNames(rep(1, 4), loadings))
  mirrored <- replace(coef(fit), loadings, -coef(fit)[loadings])
  expect_equal(coef(update(fit, start = mirrored, control = seeded())), coef(fit), tolerance = 1e-4)
  colours <- altered(y1 = c("red", "green", "blue")[o + 1], data = data)
  expect_refused(update(fit, data = colours), "not_ordered", "`y1`")
  expect_refused(update(fit, family = list(y1 = poisson())), "argument", "binary or ordinal")
})

test_that("frequencies, weights and clusters count subjects as the plain likelihood does", {
  data$w <- 1 + data$id %% 3
  data$site <- data$id %% 40
  counted <- fit_chain(data, freq = "w", stationary = TRUE)
  copies <- data[rep(seq_len(nrow(data)), data$w), ]
  copies$id <- paste(copies$id, sequence(data$w))
  copied <- fit_chain(copies, stationary = TRUE)
  expect_equal(c(loglik(counted), nobs(counted)), c(loglik(copied), nobs(copied)))
  expect_equal(vcov(counted), vcov(copied), tolerance = 1e-3)
  weighted <- fit_chain(data, weights = "w", cluster = "site", stationary = TRUE)
  expect_equal(coef(weighted), coef(counted), tolerance = 1e-4)
  # The sandwich, from each site's share of the plain likelihood.
  by_site <- function(values) {
    get <- coefficient_reader(values)$get
    moves <- plain_transitions(get, weighted$recipe$arguments, data[1, ], data[2, ], 1)
    yes <- matrix(get(paste0(binary, ":class", rep(1:3, each = 4), ":1")), 4)
    densities <- exp(as.matrix(data[binary]) %*% log(yes) + as.matrix(1 - data[binary]) %*% log(1 - yes))
    first <- exp(get(paste0("membership", 1:3, ":(Intercept)")))
    joint <- densities[data$time == 1, ] %*% diag(first / sum(first))
    for (wave in 2:3) joint <- joint %*% moves * densities[data$time == wave, ]
    rowsum(log(rowSums(joint)) * data$w[data$time == 1], data$site[data$time == 1])
  }
  scores <- numeric_jacobian(by_site, coef(counted))
  sandwich <- vcov(counted) %*% crossprod(scores) %*% vcov(counted) * 40 / 39
  expect_equal(vcov(weighted), sandwich, tolerance = 1e-3)
})

test_that("simulate() follows the model", {
  few <- chain_data(n = 12)
  many <- few[rep(1:3, 20000), ]
  many$id <- rep(1:20000, each = 3)
  variants <- list(
    list(transition = ~x, stayers = TRUE, random_intercept = TRUE, nodes = 21), list(continuous = TRUE, absorbing = 2)
  )
  for (variant in variants) {
    fit <- do.call(chain_somewhere, c(list(few, items = c("y1", "y2")), variant))
    fit$data <- many[names(fit$data)]
    fit$subjects$first <- which(many$time == 1)
    drawn <- simulate(fit, seed = 1)$sim_1
    patterns <- expand.grid(rep(list(0:1), 6))
    all <- many[1:192, ]
    all[c("y1", "y2")] <- list(c(t(patterns[1:3])), c(t(patterns[4:6])))
    expected <- 20000 * exp(plain_chain(coef(fit), fit$recipe$arguments, all)$loglik)
    observed <- tabulate(1 + colSums(matrix(drawn$y1 + 8 * drawn$y2, 3) * c(1, 2, 4)), 64)
    expect_lt(sum((observed - expected)^2 / expected), stats::qchisq(0.999, 63))
  }
})

test_that("relabelling moves origins and destinations alike", {
  moved <- relabel_classes(free, c(3, 1, 2))
  expect_equal(coef(moved)[["to1:from 2, time 2 to 3"]], coef(free)[["to3:from 1, time 2 to 3"]])
  expect_equal(tidy(relabel_classes(moved, c(2, 3, 1))), tidy(free))
  few <- chain_data(n = 12)
  fit <- chain_somewhere(few, transition = ~x, effects = "shared", absorbing = 3, stayers = TRUE)
  moved <- relabel_classes(fit, c(3, 1, 2), reference = 2)
  expect_equal(sum(plain_chain(coef(moved), moved$recipe$arguments, few)$loglik), loglik(fit))
  expect_equal(loglik(update(moved, start = moved)), loglik(fit))
})

test_that("a fit restarts from its coefficients, and update() changes its statuses", {
  expect_equal(vcov(update(free, start = coef(free))), vcov(free), tolerance = 1e-4)
  absorbing <- fit_chain(data, ng = 2, absorbing = 2, stationary = TRUE)
  expect_identical(attr(logLik(update(absorbing, ng = 3)), "df"), 18L)
  expect_equal(loglik(update(absorbing, ng = 3, absorbing = NULL, stationary = FALSE)), loglik(free))
  one <- update(free, ng = 1)
  expect_equal(unname(coef(one)), unname(colMeans(data[binary])), tolerance = 1e-6)
})

dying <- chain_data(n = 300, waves = 4, moves = rbind(c(7, 2, 1), c(1, 7, 2), c(0, 0, 1)), first = c(0.6, 0.4, 0))
dying$dead <- dying$truth == 3

test_that("probabilities of 0 and 1 are boundaries that spoil no other standard error", {
  expect_no_warning(fit <- fit_chain(dying, items = c(binary, "dead"), stationary = TRUE))
  rows <- fit$estimates[fit$estimates$part %in% c("transition", "share"), ]
  expect_setequal(rows$name[rows$boundary], c("class3:share", paste0("to", 1:3, ":from 3")))
  expect_setequal(rows$estimate[rows$boundary], 0:1)
  expect_identical(is.na(fit$estimates$std.error), fit$estimates$boundary)
  absorbing <- update(fit, absorbing = 3)
  expect_equal(loglik(absorbing), loglik(fit))
  names <- names(coef(absorbing))
  expect_equal(vcov(fit)[names, names], vcov(absorbing), tolerance = 1e-3)
})

test_that("parameters that describe nobody are blank, and probabilities of 0 are not", {
  dying[dying$dead, binary] <- NA
  dying$z <- sin(seq_along(dying$z)) + 10 * dying$dead
  fit <- fit_chain(dying, items = c(binary, "z"), family = list(z = gaussian()))
  profiles <- item_profiles(fit)
  expect_identical(is.na(profiles$estimate), profiles$class == 3 & profiles$item != "z")
  moves <- transition_probs(fit)
  expect_identical(is.na(moves$estimate), moves$from == 3 & moves$start == min(moves$start))
  expect_identical(sum(is.na(tidy(fit)$estimate)), length(binary) + 3L)
  expect_false(anyNA(c(coef(fit), transition_probs(fit, by = character())$estimate)))
  moved <- item_profiles(relabel_classes(fit, 3:1))
  expect_identical(is.na(moved$estimate), moved$class == 1 & moved$item != "z")
  expect_output(print(strip_data(fit)), "Describes nobody")
  expect_equal(glance(fit)$smallest, mean(dying$dead), tolerance = 1e-4)
})

test_that("an absorbing status keeps its place, and the others are in order of size", {
  for (place in 1:3) {
    fit <- fit_chain(dying, items = c(binary, "dead"), absorbing = place, continuous = TRUE)
    expect_equal(coef(fit)[[paste0("dead:class", place, ":TRUE")]], 1)
    expect_false(is.unsorted(-class_shares(fit)[-place]))
  }
})

test_that("answers that only a forbidden move could give are named", {
  apart <- altered(z = z + 100 * (time > 1 & id > 200 | id <= 100), data = data)
  fit <- fit_chain(apart, items = "z", family = gaussian(), ng = 2, absorbing = 2)
  apart$z[3] <- 0
  expect_warning(
    update(fit, data = apart, start = fit, control = seeded(max_iterations = 0)), "subject 1 need",
    class = "trajmix_warning_impossible_path"
  )
})

test_that("shared effects are identified under forbidden moves", {
  apart <- chain_data(n = 300, moves = rbind(c(7, 3, 0), c(3, 7, 0), c(0, 0, 1)))
  isolated <- xor(row(diag(3)) == 3, col(diag(3)) == 3)
  expect_no_warning(fit <- fit_chain(apart, forbidden = isolated, transition = ~x, effects = "shared"))
  expect_identical(c(attr(logLik(fit), "df"), ncol(fit$parameters$root)), c(20L, 20L))
})
