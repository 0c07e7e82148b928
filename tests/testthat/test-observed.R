signs <- paste0("y", 1:4)
mortal <- chain_data(n = 400, waves = 3, moves = rbind(c(7, 2, 1), c(1, 7, 2), c(0, 0, 1)), first = c(0.6, 0.4, 0))
mortal$dead <- ifelse(mortal$truth == 3, "yes", "no")
mortal[mortal$truth == 3, c(signs, "z", "n")] <- NA
fit_mortal <- function(data = mortal, ..., items = c(signs, "dead"), observed = list(dead = c(yes = 3))) {
  fit_chain(data, ..., items = items, observed = observed, absorbing = 3, stationary = TRUE)
}
fit <- fit_mortal()

test_that("an observed status has the likelihood of a plain forward pass, and no item parameters", {
  get <- coefficient_reader(coef(fit))$get
  first <- exp(get(paste0("membership", 1:3, ":(Intercept)")))
  moves <- t(vapply(1:3, function(from) get(paste0("to", 1:3, ":from ", from)), numeric(3)))
  diag(moves) <- 1 - rowSums(moves)
  density <- function(row) {
    living <- function(k) prod(stats::dbinom(unlist(row[signs]), 1, get(paste0(signs, ":class", k, ":1"))))
    if (row$dead == "yes") c(0, 0, 1) else c(living(1), living(2), 0)
  }
  plain <- vapply(split(mortal, mortal$id), function(rows) {
    forward <- first / sum(first) * density(rows[1, ])
    for (wave in 2:3) forward <- drop(forward %*% moves) * density(rows[wave, ])
    log(sum(forward))
  }, 0)
  expect_equal(loglik(fit), sum(plain), tolerance = 1e-8)
  expect_identical(attr(logLik(fit), "df"), 2L + 8L + 4L)
  expect_equal(class_probs(fit)$prob3, as.double(mortal$truth == 3))
  profiles <- item_profiles(fit)
  expect_identical(is.na(profiles$estimate), profiles$class == 3 & profiles$item != "dead")
  expect_output(print(summary(fit)), "status 3 is dead = yes")
})

test_that("it survives starts, relabelling, other codings and simulation", {
  expect_equal(loglik(update(fit, start = coef(fit), control = seeded(max_iterations = 0))), loglik(fit))
  moved <- relabel_classes(fit, c(2, 3, 1))
  expect_equal(moved$recipe$arguments$observed, list(dead = c(yes = 2)))
  expect_equal(loglik(update(moved)), loglik(fit))
  expect_equal(loglik(update(moved, start = coef(moved), control = seeded(max_iterations = 0))), loglik(fit))
  recoded <- transform(mortal, dead = as.integer(dead == "no"))
  expect_equal(loglik(fit_mortal(recoded, observed = list(dead = c("0" = 3)))), loglik(fit))
  drawn <- simulate(fit, seed = 1)
  is_dead <- attr(drawn, "classes")$sim_1$dead == 3
  expect_identical(drawn$sim_1$dead == "yes", is_dead)
  expect_identical(is.na(drawn$sim_1$y1), is_dead | mortal$truth == 3)
})

test_that("other numbers of statuses keep the observed one", {
  models <- enumerate_classes(fit, ng = 1:4)
  expect_output(print(models), "4 statuses")
  expect_equal(loglik(pick_fit(models, ng = 3)), loglik(fit))
  expect_equal(class_probs(pick_fit(models, ng = 4))$prob4, as.double(mortal$truth == 3))
  expect_error(test_classes(pick_fit(models, ng = 2)), "too few classes")
  test <- test_classes(fit, replicates = 4)
  expect_identical(test$df, 14L - 6L)
  expect_equal(test$p.value, 0.2)
})

test_that("items of other families, by wave or with a trait have no parameters there either", {
  families <- list(z = gaussian(), n = poisson())
  mixed <- fit_mortal(items = c("y1", "z", "n", "dead"), family = families, residual = "class")
  by_wave <- fit_mortal(invariant = FALSE)
  trait <- suppressWarnings(fit_mortal(random_intercept = TRUE, nodes = 7))
  for (one in list(mixed, by_wave, trait)) {
    expect_false(any(grepl("class3|dead", names(coef(one)))))
    expect_length(coef(one), max(one$parameters$index))
    again <- suppressWarnings(update(one, start = coef(one), control = seeded(max_iterations = 0)))
    expect_equal(loglik(again), loglik(one))
  }
})

test_that("observed classes of an LCA add their own likelihoods to that of the rest", {
  data <- lca_data()
  data$kind <- rep_len(c("a", "b", "c", "d", "c", "d"), nrow(data))
  both <- fit_items(data, c(binary_items, "kind"), ng = 4, observed = list(kind = c(a = 4, b = 1)))
  part <- pmin(match(data$kind, letters), 3)
  apart <- c(
    loglik(fit_items(data[part == 1, ], ng = 1)), loglik(fit_items(data[part == 2, ], ng = 1)),
    loglik(fit_items(data[part == 3, ], c(binary_items, "kind")))
  )
  expect_equal(loglik(both), sum(apart, log(tabulate(part)[part] / nrow(data))))
  expect_identical(class_probs(both)$class == 4, data$kind == "a")
  expect_length(coef(both), 3 + 4 * length(binary_items) + 2)
  expect_identical(identification(both)$rank, length(coef(both)))
})

test_that("a wrong declaration is refused", {
  expect_error(fit_mortal(observed = c(dead = 3)), "as in", class = "trajmix_error_argument")
  expect_error(fit_mortal(items = signs), "among `items`")
  expect_error(fit_mortal(observed = list(dead = c(yes = 4))), "from 1 to")
  expect_error(fit_mortal(observed = list(dead = c(Yes = 3))), "answers to `dead`", class = "trajmix_error_observed")
  mortal$dead[4] <- NA
  expect_error(fit_mortal(mortal), "missing in row 4", class = "trajmix_error_observed")
})

test_that("effects on a move that never happens are blank", {
  mortal$dead[mortal$truth == 2] <- "ill"
  observed <- list(dead = c(ill = 2, yes = 3))
  free <- fit_chain(mortal, items = "dead", observed = observed, stationary = TRUE, transition = ~x)
  effects <- tidy(free)[startsWith(tidy(free)$term, "x, "), ]
  expect_identical(is.na(effects$estimate), effects$term == "x, from 3")
  expect_false(anyNA(transition_probs(free)$estimate))
})

test_that("a bootstrap has a summary, and missing data and huge numbers read well", {
  expect_output(print(summary(bootstrap_fit(fit, replicates = 3))), "3 replicates: 0 failed")
  expect_error(class_predictors(fit, ~v), "`data` is missing", class = "trajmix_error_argument")
  expect_error(distal_outcome(fit, v ~ 1), "`data` is missing", class = "trajmix_error_argument")
  expect_identical(decimals(c(-5e43, 1.5), 2), c("-5.000e+43", "1.50"))
})
