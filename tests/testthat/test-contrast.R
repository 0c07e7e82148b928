visits <- growth_data()
fit <- fit_growth(visits, y ~ time + I(time^2) + x)
kinds <- plot_data()

# Class 2's coefficients less those of class 1.
gaps <- function(values, terms) values[paste0("class2:", terms)] - values[paste0("class1:", terms)]
estimates <- function(...) tidy(contrast_classes(...))

test_that("means, slopes and summaries are the delta method on the coefficients", {
  terms <- c("(Intercept)", "time", "I(time^2)", "x")
  times <- c(0, 1.5, 4)
  designs <- list(
    mean = cbind(1, times, times^2, 2), slope = cbind(0, 1, 2 * times, 0), average = cbind(1, 2, 16 / 3, 2),
    change = cbind(0, 4, 16, 0)
  )
  for (type in names(designs)) {
    by_hand <- function(values) drop(designs[[type]] %*% gaps(values, terms))
    found <- estimates(fit, times, data.frame(x = 2), type)
    if (type == "slope") {
      # The step is one-sided at the ends of follow-up.
      expect_equal(found$estimate, by_hand(coef(fit)), tolerance = 1e-5)
      by_hand <- function(values) sum(designs$slope[2, ] * gaps(values, terms))
      found <- found[2, ]
    }
    expect_delta_method(found, fit, by_hand, "identity")
  }
})

test_that("band and test agree with each other and with plain simulation, whatever the grid", {
  withr::local_seed(1)
  seed <- .Random.seed
  found <- contrast_classes(fit, newdata = list(x = 0), level = 0.9)
  expect_identical(.Random.seed, seed)
  rows <- tidy(found)
  test <- tidy(found, "tests")
  design <- outer(rows$time, 0:2, `^`)
  draws <- coef(fit) * 0 + t(chol(vcov(fit))) %*% matrix(rnorm(2e4 * length(coef(fit))), length(coef(fit)))
  errors <- draws[paste0("class2:", c("(Intercept)", "time", "I(time^2)")), ] -
    draws[paste0("class1:", c("(Intercept)", "time", "I(time^2)")), ]
  largest <- row_maxima(t(abs(design %*% errors) / rows$std.error))
  expect_equal(mean(largest < test$critical), 0.9, tolerance = 0.01)
  expect_equal(rows$band.high - rows$estimate, test$critical * rows$std.error)
  expect_equal(test$statistic, max(abs(rows$estimate) / rows$std.error))
  finer <- contrast_classes(fit, seq(0, 4, length.out = 700), list(x = 0), level = 0.9)
  expect_equal(finer$tests, test, tolerance = 0.002)

  # At the level of the p-value, the band just touches zero.
  weak <- fit_growth(transform(visits, y = y - 1.5 * (-1)^truth * time + 9 * truth), y ~ time + I(time^2))
  p <- contrast_classes(weak, 0:4, type = "slope")$tests$p.value
  expect_gt(p, 0.001)
  touching <- estimates(weak, 0:4, type = "slope", level = 1 - p)
  expect_equal(max(touching$band.low, -touching$band.high), 0, tolerance = 1e-5)
  one <- contrast_classes(weak, 2, type = "slope")
  expect_equal(one$tests$p.value, with(one$estimates, 2 * pnorm(-abs(estimate) / std.error)))
  expect_equal(one$estimates$band.low, one$estimates$conf.low)
})

test_that("crossings are found between the times asked for", {
  crossed <- fit_growth(transform(visits, y = y - 8 * truth), y ~ time + I(time^2))
  roots <- Re(polyroot(gaps(coef(crossed), c("(Intercept)", "time", "I(time^2)"))))
  found <- contrast_classes(crossed, c(0, 4))
  expect_equal(tidy(found, "crossings")$time, roots[roots > 0 & roots < 4], tolerance = 1e-6)
  expect_output(print(found), "The curves cross at 1\\.[0-9]+")
  expect_equal(nrow(contrast_classes(crossed, c(3, 4))$crossings), 0)
})

test_that("what the model fixes is exactly zero, and has no test", {
  parallel <- fit_growth(transform(visits, y = y + 30 * truth), mixture = ~1)
  for (type in c("slope", "change")) {
    found <- contrast_classes(parallel, type = type)
    expect_true(all(found$estimates[c("estimate", "std.error", "band.low", "band.high")] == 0))
    expect_equal(nrow(found$crossings), 0)
    expect_output(print(found), "the model fixes this contrast")
  }
  expect_equal(contrast_classes(parallel)$tests$critical, qnorm(0.975))
})

test_that("other families are compared on the outcome's scale", {
  binary <- fit_plot_data(binary ~ x, binomial(), kinds)
  terms <- c("(Intercept)", "time", "x")
  chance <- function(values, k) drop(plogis(cbind(1, c(1, 3), 1) %*% values[paste0("class", k, ":", terms)]))
  by_hand <- function(values) chance(values, 2) - chance(values, 1)
  expect_delta_method(estimates(binary, c(1, 3), list(x = 1)), binary, by_hand, "identity")
  expect_lte(max(abs(estimates(binary, c(0, 40), level = 0.999)[c("band.low", "band.high")])), 1)
  expect_output(print(contrast_classes(binary)), "probability that binary is yes.*no random effects")

  counts <- fit_plot_data(count ~ offset(log(exposure)), poisson(), kinds)
  gap <- function(time) drop(matrix(predict(counts, data.frame(time, exposure = 2))$estimate, ncol = 2) %*% c(-1, 1))
  expect_equal(estimates(counts, c(1, 4), list(exposure = 2), "average")$estimate, integrate(gap, 1, 4)$value / 3)

  for (family in list(nominal_logit(), ordinal_logit())) {
    graded <- fit_plot_data(grade ~ 1, family, kinds)
    found <- contrast_classes(graded, c(1, 3), by_category = TRUE)
    expected <- predict(graded, data.frame(time = c(1, 3)), by_category = TRUE)
    expect_equal(found$estimates$estimate, with(expected, estimate[class == 2] - estimate[class == 1]))
    expect_equal(found$estimates$category, expected$category[expected$class == 1])
    expect_equal(nrow(found$tests), 3)
  }
})

test_that("each outcome of a multi or dual model has its own contrast", {
  outcomes <- list(gbtm_outcome(normal ~ 1, order = 1), gbtm_outcome(second ~ 1, order = 1))
  for (fitter in list(fit_multi, fit_dual)) {
    both <- fitter(outcomes, kinds, "id", "time", ng = 2, control = seeded(starts = 4))
    for (outcome in c("normal", "second")) {
      means <- predict(both, data.frame(time = 3), outcome = outcome)$estimate
      expect_equal(estimates(both, 3, outcome = outcome)$estimate, diff(means))
    }
  }
  totals <- colSums(class_probs(both)[c("second_prob1", "second_prob2")])
  expect_equal(class_support(both, outcome = 2)$ranges$subjects, unname(totals))
})

test_that("pairs go by number or name, and the result holds no subject's data", {
  three <- relabel_classes(fit_growth(growth_data(shares = c(0.4, 0.3, 0.3)), ng = 3), names = c("a", "b", "c"))
  all <- contrast_classes(three, 2)
  expect_equal(paste(all$estimates$class, all$estimates$versus), c("b a", "c a", "c b"))
  chosen <- estimates(three, 2, pairs = list(c("b", "c"), c(2, 1)))
  expect_equal(chosen$estimate, all$estimates$estimate[c(3, 1)] * c(-1, 1))
  expect_null(all$view$data)
  stripped <- contrast_classes(strip_data(three), 1:2)
  expect_equal(stripped$estimates$estimate[c(2, 4, 6)], all$estimates$estimate)
  expect_true(all(is.na(stripped$estimates$supported)))
  expect_draws(plot(stripped))
})

test_that("means at occasions, jumps and paths are handled as the model has them", {
  waves <- fit_growth(visits, y ~ factor(time), random = ~1)
  means <- estimates(waves)$estimate
  expect_equal(estimates(waves, type = "average")$estimate, sum(means * c(0.5, 1, 1, 1, 0.5)) / 4)
  expect_error(contrast_classes(waves, type = "slope"), "no slope", class = "trajmix_error_argument")

  dosed <- fit_growth(visits, y ~ time + dose)
  slopes <- unname(gaps(coef(dosed), c("time", "dose")))
  path <- data.frame(time = c(1, 3), dose = c(0, 1))
  expect_equal(estimates(dosed, 1:3, path, "slope")$estimate, rep(sum(slopes * c(1, 0.5)), 3))
  step <- list(dose = function(time) as.numeric(time > 2))
  expect_equal(estimates(dosed, newdata = step, type = "slope")$estimate, rep(slopes[1], 200))
  expect_error(contrast_classes(dosed, 1:3, step, "slope"), "no finite slope at time 2")
})

test_that("an estimand means the same in a refit with other data, dates or formula", {
  dated <- transform(visits, time = as.Date("2020-01-01") + 100 * time)
  days <- as.Date("2020-01-01") + c(150, 300)
  first <- fit_growth(dated, y ~ time + group, random = ~1)
  estimand <- contrast_classes(first, days, list(group = "b"))$estimand
  expect_identical(estimand, contrast_plan(first, days, list(group = "b"))$estimand)
  expect_false(any(rapply(estimand, is.function)))
  later <- fit_growth(dated[dated$time > min(dated$time), ], y ~ splines::ns(time, 2) + group + x, random = ~1)
  expect_equal(
    estimand_function(later, estimand)(later$parameters$table), estimates(later, days, list(group = "b"))$estimate
  )
  slope <- contrast_classes(first, days, type = "slope")
  expect_equal(slope$estimates$estimate, rep(unname(gaps(coef(first), "time")), 2))
  expect_output(print(slope), "per day.*2020-05-30")
  expect_draws(plot(contrast_classes(first, days + c(0, 900), type = "average")))
  expect_draws(plot(class_support(first)))
  expect_equal(class_support(first, days)$measurements$from, days[c(1, 1)])
})

test_that("the printout states the profile, the random effects and what is extrapolated", {
  found <- contrast_classes(fit, c(2, 6), list(x = 1.5))
  expect_equal(found$estimates$supported, c(TRUE, FALSE))
  expect_output(print(found), "Difference in mean y.*Class 2 minus Class 1.*x = 1.5.*averaged over.*Extrapolated")
  expect_equal(unlist(layer_with(plot(found), "until")[c("time", "until")]), c(time = 4, until = 6))
  expect_equal(plot(found)$data$band.low, found$estimates$band.low)
  for (times in list(NULL, 2, 9)) expect_draws(plot(contrast_classes(fit, times)))
})

test_that("bad requests are refused with a reason", {
  refuses <- function(call, text) expect_error(call, text, class = "trajmix_error_argument")
  items <- fit_lca(c("a", "b", "c"), with(visits, data.frame(a = y > 15, b = x > 0, c = truth > 1)), 1)
  refuses(contrast_classes(items), "profiles of items")
  refuses(class_support(items), "profiles of items")
  refuses(contrast_classes(fit_growth(visits, ng = 1)), "one class")
  refuses(contrast_classes(fit, type = "rmst"), "fit_joint")
  refuses(contrast_classes(fit, type = "avg"), "`type`")
  refuses(contrast_classes(fit, 2, type = "change"), "two or more")
  refuses(contrast_classes(fit, c(1, NA)), "`times`")
  refuses(contrast_classes(fit, from = 1), "`from`")
  for (pairs in list(c(1, 1), c(1, 3), 1, list())) refuses(contrast_classes(fit, pairs = pairs), "`pairs`")
  refuses(contrast_classes(fit, newdata = data.frame(x = 1:2)), "`newdata\\$x`")
  refuses(contrast_classes(fit, newdata = data.frame(z = 1)), "`z`")
  refuses(contrast_classes(fit, newdata = data.frame(time = 1:2)), "as `times`")
  expect_error(contrast_classes(strip_data(fit)), "`newdata`", class = "trajmix_error_stripped")
})
