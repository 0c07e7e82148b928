states <- withr::with_seed(1, typed_states(90, 12))
type <- attr(states, "type")
wide <- withr::with_seed(2, data.frame(id = sample(90), states, score = type + stats::rnorm(90, 0, 0.1)))

# Four weeks of visits after a diagnosis, in which every other patient goes to hospital.
visits <- data.frame(id = rep(1:20, each = 2), diagnosed = as.Date("2021-01-01") + rep(1:20, each = 2))
visits <- transform(visits, date = diagnosed + c(2, 16), place = ifelse(id %% 2 == 0, "hospital", "gp"))
weekly <- function(data, ...) state_sequences(data, "id", "place", "date", unit = "week", ...)

test_that("row numbers are never taken for ids", {
  means <- function(x, data) distal_outcome(cluster_sequences(x, 3), score ~ 1, data)$means$estimate
  expected <- as.vector(tapply(wide$score, class_probs(cluster_sequences(states, 3))$class, mean))
  expect_equal(means(state_sequences(wide, state = "X"), wide[90:1, ]), expected, tolerance = 1e-6)
  expect_equal(means(states, wide[-1]), expected, tolerance = 1e-6)
  expect_equal(means(`rownames<-`(states, wide$id), wide[90:1, ]), expected, tolerance = 1e-6)
  expect_error(means(states, wide), "row names", class = "trajmix_error_id")
  numbered <- state_sequences(wide[-1], state = "X")
  expect_equal(means(numbered, wide), expected, tolerance = 1e-6)
  expect_error(means(numbered, wide[90:1, ]), class = "trajmix_error_id")
  given <- data.frame(id = wide$id, class = type)
  expect_error(cross_classes(cluster_sequences(states, 3), given), class = "trajmix_error_id")
  expect_error(sequence_distances(list(states, state_sequences(wide, state = "X"))), class = "trajmix_error_id")
})

test_that("the states that formed the clusters are not tested against them", {
  found <- cluster_sequences(state_sequences(wide, state = "X"), 3)
  wide$days_in_a <- 7 * rowSums(states == "a")
  table <- tidy(class_characteristics(found, ~ X2 + days_in_a + score, wide))
  expect_identical(unique(table$variable[!is.na(table$p.value)]), "score")
  expect_error(class_predictors(found, ~X1, wide), class = "trajmix_error_formed_classes")
})

test_that("clusters of follow-up get a warning, and true types with some dropout none", {
  set.seed(1)
  untyped <- random_states(60, 20, stay = 0)
  untyped[1:25, 8:20] <- NA
  expect_warning(found <- cluster_sequences(untyped, 2), class = "trajmix_warning_follow_up")
  expect_output(print(found), "differ in follow-up")
  expect_no_warning(cluster_sequences(replace(states, col(states) > sample(9:12, 90, TRUE), NA), 3))
})

test_that("a landmark must follow the last time that the sequences draw on", {
  patients <- data.frame(id = 1:20, exit = 30 + 7 * (1:20), dead = c(1, 1, 1, 0, 1))
  outcome <- function(sequences, ...) {
    distal_outcome(cluster_sequences(sequences, 2), Surv(exit, dead) ~ 1, patients, hazard = "weibull", ...)
  }
  filled <- weekly(visits, origin = "diagnosed", periods = 4, fill = "home")
  expect_error(outcome(filled, landmark = 20), "27 \\(days from `diagnosed`\\)", class = "trajmix_error_landmark")
  expect_output(print(outcome(filled, landmark = 28)), "end at 27")
  expect_output(print(outcome(filled, landmark = 20, same_clock = FALSE)), "not checked")
  expect_output(print(outcome(weekly(visits, origin = "diagnosed"), landmark = 16)), "end at 16")
})

test_that("records that are not used are reported, in prediction too", {
  visits$place[3] <- NA
  sequences <- weekly(visits, fill = "home")
  expect_identical(as.list(left_out(sequences)[c("row", "reason")]), list(row = 3L, reason = "missing `place`"))
  found <- cluster_sequences(sequences, 2)
  later <- transform(visits[7:8, ], date = date + 365)
  expect_warning(predict(found, later), "2 records \\(after the last period", class = "trajmix_warning_unused_records")
})

test_that("unevenly numbered columns keep their numbers", {
  months <- data.frame(m0 = c("a", "b"), m3 = "a", m12 = "b")
  expect_identical(colnames(as.matrix(state_sequences(months, state = "m"))), c("0", "3", "12"))
})

test_that("each of Ward's joins loses the least of the discrepancy explained", {
  set.seed(1)
  x <- random_states(12, 10)
  weights <- stats::rexp(12)
  costs <- random_costs(letters[1:4])
  weighted <- as.matrix(sequence_distances(x, costs = costs)) * tcrossprod(weights)
  discrepancy <- function(class) sum(diag(rowsum(t(rowsum(weighted, class)), class)) / rowsum(weights, class))
  class <- 1:12
  explained <- numeric()
  for (k in 11:2) {
    joins <- utils::combn(unique(class), 2, function(pair) replace(class, class == pair[2], pair[1]))
    class <- joins[, which.min(apply(joins, 2, discrepancy))]
    explained[k - 1] <- 1 - discrepancy(class) / discrepancy(rep(1, 12))
  }
  found <- suppressWarnings(cluster_sequences(x, 2:11, costs = costs, weights = weights))
  expect_equal(tidy(found, "k")$explained, explained)
  expect_output(print(found), "(ward.D)", fixed = TRUE)
})

test_that("augment() gives every row its subject's cluster", {
  found <- cluster_sequences(weekly(visits, origin = "diagnosed"), 2)
  shuffled <- visits[40:1, ]
  expect_identical(augment(found, shuffled)$.class, class_probs(found)$class[shuffled$id])
  expect_identical(augment(found, newdata = shuffled), augment(found, shuffled))
  expect_error(augment(cluster_sequences(states, 3), wide), class = "trajmix_error_id")
  expect_error(strip_data(found), "report_clusters")
})
