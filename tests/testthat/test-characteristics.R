# The table of characteristics by class.

# Classes that overlap. `u` is outside the model, and has means of 0 and 1.
overlapping <- function(n = 300, seed = 1) {
  withr::local_seed(seed)
  truth <- 1 + (runif(n) < 0.35)
  people <- data.frame(
    id = seq_len(n), u = rnorm(n, truth - 1), kind = sample(c("a", "b|", "<c*"), n, TRUE), w = 1 + seq_len(n) %% 3
  )
  visits <- merge(people, data.frame(time = 0:2))
  visits$y <- (truth[visits$id] - 1) * (0.8 + 0.5 * visits$time) + rnorm(3 * n)
  list(people = people, visits = visits)
}

study <- overlapping()
fit <- fit_growth(study$visits, random = ~ -1)
by_class_of <- function(...) subset(tidy(class_characteristics(...)), !is.na(class))

test_that("by assigned class, the numbers are those of the usual tools", {
  people <- merge(study$people, class_probs(fit))
  table <- class_characteristics(fit, ~ u + kind, study$people, "modal")
  found <- subset(tidy(table), class == 2)
  second <- people[people$class == 2, ]
  expect_equal(unlist(found[1, c("estimate", "sd", "conf.low", "conf.high")], use.names = FALSE), c(
    mean(second$u), sd(second$u), t.test(second$u)$conf.int
  ))
  expect_equal(found$subjects[-1], c(table(second$kind), use.names = FALSE))
  # The generalised score test, from residuals under the null.
  residuals <- split(as.data.frame(scale(model.matrix(~kind, people)[, -1], scale = FALSE)), people$class)
  difference <- colMeans(residuals[[1]]) - colMeans(residuals[[2]])
  covariance <- Reduce(`+`, lapply(residuals, function(r) crossprod(as.matrix(r)) / nrow(r)^2))
  expect_equal(found$p.value[2], pchisq(sum(difference * solve(covariance, difference)), 2, lower.tail = FALSE))
  expect_identical(names(table)[4], "Assigned to class 1")
  expect_output(print(table), "Naive")
})

test_that("posterior means respect weights, and their errors are those of refitting", {
  means <- function(fit, weights) {
    probabilities <- as.matrix(class_probs(fit)[3:4]) * weights
    unname(colSums(probabilities * study$people$u) / colSums(probabilities))
  }
  refit <- function(w) {
    study$visits$w <- w[study$visits$id]
    update(fit, data = study$visits, weights = "w", start = fit, control = seeded(tolerance = 1e-12))
  }
  w <- study$people$w
  expect_equal(by_class_of(refit(w), "u", study$people)$estimate, means(refit(w), w))
  # The infinitesimal jackknife over ten clusters.
  study$visits$site <- study$visits$id %% 10
  slopes <- vapply(0:9, function(site) {
    w <- 1 + 1e-3 * (study$people$id %% 10 == site)
    (means(refit(w), w) - means(fit, 1)) / 1e-3
  }, c(0, 0))
  clustered <- update(fit, data = study$visits, cluster = "site", start = fit)
  expect_equal(by_class_of(clustered, "u", study$people)$std.error, sqrt(rowSums(slopes^2) * 10 / 9), tolerance = 5e-3)
})

test_that("BCH means and errors are those of distal_outcome()", {
  people <- transform(study$people, u = replace(u, 1:40, NA))
  found <- subset(by_class_of(fit, ~ kind + u, people, "bch"), measure == "mean")
  distal <- distal_outcome(fit, u ~ 1, people, method = "bch")$means
  expect_equal(found$estimate, distal$estimate, tolerance = 1e-5)
  expect_equal(found$std.error, distal$std.error, tolerance = 0.02)
})

test_that("rows are matched by id, and missing values and absent subjects are counted", {
  people <- transform(study$people, u = replace(u, 1:7, NA), id = as.character(id))[c(290:1), ]
  table <- class_characteristics(fit, c("u", "kind"), people)
  missing <- subset(tidy(table), measure == "missing")
  expect_equal(missing$subjects[is.na(missing$class)], c(17, 10))
  expect_equal(missing$subjects[2], sum(class_probs(fit)$prob1[c(1:7, 291:300)]))
  expect_output(print(table), "Missing, n [(]%[)].*10 subjects")
  expect_equal(by_class_of(fit, ~u, study$visits), by_class_of(fit, ~u, study$people[300:1, ]))
})

test_that("rare levels get no test, and bad variables a clear error", {
  people <- transform(study$people, rare = id < 4, day = as.Date("2020-01-01") + id, none = NA)
  expect_output(print(class_characteristics(fit, ~rare, people)), "to test: rare")
  refused <- function(pattern, ...) expect_error(class_characteristics(fit, ...), pattern, class = "trajmix_error")
  refused("varies within", ~y)
  refused("holds dates", ~day, people)
  refused("no value", ~none, people)
  refused("undefined in rows", ~ log(u), people)
  refused("no column `age`", "age", people)
})

test_that("frequencies count as their rows do", {
  counts <- cbind(expand.grid(a = 0:1, b = 0:1, c = 0:1), n = c(60, 15, 12, 14, 16, 13, 11, 50), z = c(1:7, 3))
  rows <- counts[rep(1:8, counts$n), ]
  short <- fit_lca(c("a", "b", "c"), counts, 2, freq = "n", control = seeded())
  long <- fit_lca(c("a", "b", "c"), rows, 2, control = seeded())
  expect_equal(by_class_of(short, ~ z + a, counts), by_class_of(long, ~ z + a, rows), tolerance = 1e-4)
})

test_that("the table prints under knitr", {
  skip_if_not_installed("knitr")
  table <- class_characteristics(relabel_classes(fit, names = c("Low", "High")), ~ u + kind, study$people)
  expect_match(knitr::kable(table)[1], "Characteristic.*Measure.*All.*Low.*High.*p")
  expect_length(knitr::kable(table), 7)
  expect_match(knitr::knit_print(table), "&lt;c\\*, n (%)", fixed = TRUE)
})
