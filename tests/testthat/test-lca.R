data <- lca_data(300, missing = 0.05)
families <- list(height = gaussian(), count = poisson(), grade = ordinal_logit())
mixed <- c("b1", "height", "b2", "colour", "count", "grade")
fits <- list(
  `binary items` = fit_items(data),
  `items with ids, covariates and weights` = fit_items(
    transform(data, id = paste0("s", 300:1), w = 1 + b1 %in% 1), c(binary_items, "colour"),
    subject = "id", classmb = ~x, weights = "w"
  ),
  `latent profiles` = fit_items(
    data[!is.na(data$height), ], c("height", "score"), 3,
    family = gaussian(), residual = "class"
  ),
  `mixed items by group` = fit_items(data, mixed, family = families, group = "sex", group_invariant = FALSE)
)
fitted_data <- function(fit) fit$data[setdiff(names(fit$data), "row")]

for (name in names(fits)) test_contract(name, fits[[name]], fitted_data(fits[[name]]))

test_that("the likelihood and posterior are those of the reported probabilities and means", {
  for (fit in fits) {
    joint <- lca_joint(fit, fit$data)
    weights <- if (fit$robust) fit$data$w / mean(fit$data$w) else 1
    expect_equal(loglik(fit), sum(weights * log(rowSums(joint))), tolerance = 1e-6)
    expect_equal(class_probs(fit)$prob1, joint[, 1] / rowSums(joint), tolerance = 1e-5)
  }
})

test_that("scores are the derivatives of the likelihood", {
  for (fit in fits[-2]) {
    fit$parameters$table <- moved_table(fit$parameters, 0.1 * sin(seq_len(max(fit$parameters$index))))
    with_engine(engine_spec(fit$model, fit_frame(fit)), fit$control, function(engine) {
      expect_right_derivatives(fit, engine)
    })
  }
})

test_that("a large sample gives back the true classes", {
  fit <- fit_items(lca_data(5000, missing = 0.1), c(binary_items, "colour"), 3, classmb = ~ x + sex)
  profiles <- item_profiles(fit)[1:15, ]
  expect_lt(max(abs(profiles$estimate - c(t(lca_probabilities))) / profiles$std.error), 3)
  effects <- tidy(fit)[1:6, ]
  expect_lt(max(abs(effects$estimate - c(-0.4, 0.7, 0, -1.2, 0, 0.8)) / effects$std.error), 3)
})

test_that("a probability of 0 leaves the other standard errors as they are without it", {
  sure <- transform(lca_data(), b1 = b1 * (truth != 1 & b2 + b3 + b4 + b5 > 1))
  expect_silent(fit <- fit_items(sure))
  at_edge <- names(which(coef(fit) == 0))
  expect_identical(at_edge, "b1:class1:1")
  others <- coef(fit)[names(coef(fit)) != at_edge]
  by_hand <- function(values) {
    p <- matrix(append(values[-1], 0, 0), 2)
    joint <- vapply(1:2, function(k) apply(sure[binary_items], 1, function(y) prod(dbinom(y, 1, p[k, ]))), numeric(500))
    sum(log(joint %*% c(1, exp(values[1])) / (1 + exp(values[1]))))
  }
  errors <- sqrt(diag(solve(-optimHess(others, by_hand, control = list(ndeps = rep(1e-4, 10))))))
  expect_equal(sqrt(diag(vcov(fit)))[names(others)], errors, tolerance = 1e-3)
  expect_match(printed(summary(fit)), "b1 1 0\\* 0.[0-9]+ \\(.*\\* At a boundary\\.$")
  columns <- c("estimate", "std.error", "conf.low", "conf.high", "boundary")
  expect_equal(item_profiles(fit)[columns], tidy(fit)[-(1:3), columns], ignore_attr = TRUE, tolerance = 1e-6)
})

test_that("the order of the rows and of the items does not matter", {
  fit <- fits$`binary items`
  reversed <- fit_items(data[300:1, ])
  expect_identical(coef(reversed), coef(fit))
  expect_equal(class_probs(reversed)$prob1, rev(class_probs(fit)$prob1))
  expect_equal(BIC(fit, fit_items(data, rev(binary_items)))$BIC, rep(BIC(fit), 2))
})

test_that("`freq` gives the results of the expanded data", {
  full <- transform(data, age = round(x), w = 1 + (x > 0), site = seq_along(x) %% 25)
  full[1:3, binary_items] <- NA
  settings <- list(
    list(classmb = ~ splines::ns(age, 2)), list(weights = "w"), list(cluster = "site"),
    list(group = "sex", group_invariant = FALSE)
  )
  for (setting in settings) {
    used <- intersect(c(all.vars(setting$classmb), unlist(setting[names(setting) != "classmb"])), names(full))
    short <- counted_patterns(full[c(binary_items, used)])
    short <- rbind(short, replace(short[2, ], "n", 0))
    long <- do.call(fit_items, c(list(full), setting))
    fit <- do.call(fit_items, c(list(short, freq = "n"), setting))
    expect_equal(tidy(fit), tidy(long), tolerance = 1e-4)
    expect_equal(glance(fit)[1:10], glance(long)[1:10], tolerance = 1e-6)
    expect_equal(vcov(fit, type = "sandwich"), vcov(long, type = "sandwich"), tolerance = 1e-4)
    expect_equal(summary(fit)$classes, summary(long)$classes, tolerance = 1e-4)
    expect_identical(summary(fit)$model[c("Data", "Left out")], summary(long)$model[c("Data", "Left out")])
    expect_equal(BIC(fit, long)$BIC, rep(BIC(long), 2))
    expect_equal(tidy(goodness_of_fit(fit)), tidy(goodness_of_fit(long)), tolerance = 1e-4)
    expect_equal(tidy(bivariate_residuals(fit)), tidy(bivariate_residuals(long)), tolerance = 1e-3)
  }
  drawn <- simulate(fit, seed = 1)
  expect_identical(tabulate(attr(drawn, "rows"), nrow(short)), as.integer(short$n))
  expect_gt(nrow(unique(drawn$sim_1[attr(drawn, "rows") == which.max(short$n), ])), 2)
})

test_that("groups that share nothing are fitted as if apart, and anova() tests invariance", {
  biased <- lca_data(800, bias = 2)
  invariant <- fit_items(biased, group = "sex")
  free <- update(invariant, group_invariant = FALSE)
  expect_equal(loglik(free), sum(vapply(split(biased, biased$sex), function(own) loglik(fit_items(own)), 0)))
  expect_identical(anova(invariant, free)$Df, c(NA, 10L))
  expect_lt(anova(invariant, free)$`Pr(>Chisq)`[2], 1e-6)
  expect_equal(sort(predict(strip_data(free))$conf.low), sort(item_profiles(free)$conf.low), tolerance = 1e-6)
  expect_refused(predict(free, data.frame(sex = "x")), "new_level", "sex = x")
})

test_that("simulated answers follow the model, and keep the gaps and the coding", {
  fit <- fits$`mixed items by group`
  drawn <- do.call(rbind, unname(as.list(simulate(fit, 30, seed = 1))))
  expect_identical(is.na(drawn$colour), rep(is.na(data$colour), 30))
  expect_identical(levels(drawn$grade), levels(data$grade))
  for (item in c("b1", "height", "count")) {
    expected <- mean(predict(fit, type = "population", outcome = item)$estimate, na.rm = TRUE)
    expect_lt(abs(mean(drawn[[item]], na.rm = TRUE) - expected), 4 * sd(drawn[[item]], na.rm = TRUE) / sqrt(8000))
  }
})

test_that("a fit without ids classifies, augments and updates from the user's own data frame", {
  fit <- fit_lca(binary_items, data, 2, control = seeded(starts = 6))
  expect_equal(class_probs(fit, data[5, binary_items])$prob1, class_probs(fit)$prob1[5])
  expect_equal(augment(fit, data)$.prob1, class_probs(fit)$prob1)
  expect_equal(augment(fit, newdata = data[9:8, ])$.prob1, class_probs(fit)$prob1[9:8])
  expect_equal(coef(update(fit, classmb = ~x)), coef(fit_items(data, classmb = ~x)))
  expect_refused(class_probs(fit, by_visit = TRUE), "argument", "repeated visits")
  expect_refused(update(fit, ~ . + x), "argument", "classmb")
})

test_that("a summary tables the items by class", {
  text <- printed(summary(fits$`mixed items by group`))
  expect_match(text, "b1, b2 \\(binary, yes = \"1\"\\); height \\(normal\\); colour \\(3 categories\\)")
  expect_match(text, paste0("Left out: ", sum(is.na(data[mixed])), " answers \\(missing\\) Search"))
  expect_match(text, "Item Answer sex Class 1 Class 2 b1 1 f .*Item means \\(95% CI\\).*height variance")
  named <- relabel_classes(fits$`binary items`, 2:1, c("One", "Other"))
  expect_match(printed(named), sprintf("Answer One Other b1 1 %.2f ", coef(fits$`binary items`)[["b1:class2:1"]]))
})

test_that("the default plot draws the item profiles", {
  for (fit in fits) {
    plot <- plot(strip_data(fit), level = 0.8)
    expect_draws(plot)
    expect_equal(plot$data$conf.low, item_profiles(fit, level = 0.8)$conf.low)
  }
  expect_identical(levels(plot$data$set), c("sex = f", "sex = m"))
  expect_identical(unique(plot(fit, outcome = "b1", by_category = TRUE)$data$category), c("0", "1"))
  expect_refused(plot(fit, "trajectories"), "argument", "\"profiles\"")
  waves <- transform(lca_data(), id = rep(1:250, 2), wave = rep(1:2, each = 250))
  chain <- fit_lta(binary_items, waves, "id", "wave", 2, invariant = FALSE, control = seeded(starts = 4))
  expect_identical(levels(plot(chain, "profiles")$data$set), c("wave = 1", "wave = 2"))
})
