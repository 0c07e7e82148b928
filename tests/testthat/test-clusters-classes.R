paths <- transform(typed_paths(120), w = 1 + id %% 3)
subjects <- paths[paths$time == 0, ]
clusters <- cluster_paths(paths, 2:4)

test_that("predictors and outcomes are the regressions on the assigned clusters", {
  two <- cluster_paths(paths, 2, weights = "w")
  subjects$second <- class_probs(two)$class == 2
  predictors <- class_predictors(two, ~age, subjects)
  expect_equal(tidy(predictors)$estimate, unname(coef(glm(second ~ age, binomial, subjects, w))), tolerance = 1e-5)
  expect_output(print(predictors), "taken as given.*with sampling weights")
  outcome <- distal_outcome(clusters, later ~ 1, subjects)
  expect_equal(outcome$means$estimate, unname(c(tapply(subjects$later, subjects$type, mean))), tolerance = 1e-5)
  errors <- tapply(subjects$later, subjects$type, function(y) sqrt(sum((y - mean(y))^2)) / length(y))
  expect_equal(outcome$means$std.error, unname(c(errors)), tolerance = 1e-4)
  expect_output(print(distal_outcome(clusters, Surv(exit, dead) ~ 1, subjects, landmark = 4)), "measurements end at 4")
  expect_error(distal_outcome(clusters, Surv(exit, dead) ~ 1, subjects, landmark = 3), class = "trajmix_error_landmark")
  expect_error(class_predictors(clusters, ~age, subjects, "bch"), "no probabilities")
  copied <- transform(subjects, start = 2 * y)
  expect_error(class_predictors(clusters, ~start, copied), class = "trajmix_error_formed_classes")
})

test_that("characteristics are those of the clusters, and what formed them is not tested", {
  table <- class_characteristics(clusters, ~ age + y, subjects)
  rows <- subset(tidy(table), !is.na(class))
  expect_equal(rows$estimate[1:3], unname(c(tapply(subjects$age, subjects$type, mean))))
  expect_identical(is.na(rows$p.value), rep(c(FALSE, TRUE), each = 3))
  expect_output(print(table), "taken as given")
})

test_that("noise is left out of later analyses, and rows without ids are verified", {
  skip_if_not_installed("dbscan")
  data <- cbind(faithful, x = seq_len(272) %% 7)
  found <- cluster_subjects(names(faithful), data, method = "dbscan", eps = 0.25, min_points = 8)
  noise <- which(is.na(class_probs(found)$class))
  omitted <- left_out(class_predictors(found, ~x, data))
  expect_setequal(omitted[[1]], noise)
  expect_match(omitted$reason, "noise")
  expect_error(class_predictors(found, ~x, data[272:1, ]), class = "trajmix_error_id")
  crossed <- cross_classes(found, cluster_subjects(names(faithful), data, 2))
  expect_equal(sum(crossed$table["Noise", ]), length(noise))
  expect_lt(crossed$with_noise, crossed$adjusted_rand)
  expect_error(cross_classes(found, cluster_subjects("waiting", data[272:1, ], 2)), class = "trajmix_error_id")
})

test_that("any two classifications are matched by id, and the index is that of counting pairs", {
  set.seed(1)
  given <- data.frame(person = as.character(subjects$id), class = subjects$type + rbinom(120, 1, 0.3))[120:21, ]
  crossed <- cross_classes(clusters, given)
  expect_equal(c(crossed$table), c(table(subjects$type[120:21], given$class)))
  pairs <- matrix(1 * table(dist(subjects$type[120:21]) == 0, dist(given$class) == 0), 2)
  index <- 2 * det(pairs) / (sum(pairs[1, ]) * sum(pairs[, 2]) + sum(pairs[, 1]) * sum(pairs[2, ]))
  expect_equal(glance(crossed)$adjusted_rand, index)
  expect_output(print(crossed), "20 only in clusters")
  fit <- relabel_classes(fit_gbtm(y ~ 1, paths, "id", "time", ng = 3, order = 1), 3:1)
  expect_equal(unlist(glance(cross_classes(fit, clusters))[c(2, 4)]), c(adjusted_rand = 1, agreement = 1))
  expect_equal(plot(crossed)$data$subjects, c(crossed$table))
})

test_that("real clusters are stable, and a cut through one is not", {
  set.seed(1)
  stability <- cluster_stability(pick_clusters(cluster_paths(paths, 3:4, method = "ward"), 4), 20)
  expect_equal(tidy(stability)$adjusted_rand[1], 1)
  expect_lt(tidy(stability)$adjusted_rand[2], 0.95)
  expect_lt(min(tidy(stability, "clusters")$jaccard), 0.75)
})

test_that("the report has the results, no ids, and syntax that gives them again", {
  secret <- transform(paths, id = paste0("secret", id))[-3, ]
  set.seed(1)
  found <- pick_clusters(cluster_subjects("y", secret, 2:5, subject = "id", time = "time"), 5)
  path <- withr::local_tempfile(fileext = ".md")
  report <- report_clusters(found, path, figures = FALSE, answers = list("2" = "One was <ill>."))
  lines <- readLines(path)
  expect_false(any(grepl("secret[0-9]", lines)))
  for (text in c("took 5, rather than 3", "were interpolated", "One was &lt;ill&gt;.", "assignments as given")) {
    expect_match(lines, text, fixed = TRUE, all = FALSE)
  }
  eval(parse(text = Find(function(piece) inherits(piece, "trajmix_code_piece"), report$pieces)$lines[-1]))
  expect_identical(class_probs(clusters), class_probs(found))
  expect_error(report_grolts(found), "report_clusters")
})

test_that("a transition model is crossed at one wave, and a dual model by one outcome", {
  set.seed(1)
  paths$is_high <- paths$y > 4
  for (item in c("a", "b", "c")) paths[[item]] <- rbinom(600, 1, 0.1 + 0.8 * paths$is_high)
  control <- trajmix_control(starts = 4, seed = 1)
  chain <- fit_lta(c("a", "b", "c"), paths[-c(5, 10), ], "id", "time", ng = 2, control = control)
  statuses <- class_probs(chain)
  at <- function(time) statuses[statuses$time == time, c("id", "class")]
  counts <- function(...) c(cross_classes(...)$table)
  expect_equal(counts(chain, clusters), c(table(at(4)$class[-(1:2)], class_probs(clusters)$class[-(1:2)])))
  expect_equal(counts(chain, chain, wave = c(0, 3)), c(table(at(0)$class, at(3)$class)))
  expect_output(print(cross_classes(chain, clusters)), "at time 4.*2 only in clusters")
  outcomes <- list(gbtm_outcome(y ~ 1, order = 1), gbtm_outcome(z ~ 1, order = 0))
  paths$z <- 5 * (paths$id %% 4 == 0) + rnorm(600)
  dual <- fit_dual(outcomes, paths, "id", "time", ng = 3:2, control = control)
  expect_equal(cross_classes(dual, clusters)$adjusted_rand, 1)
  expect_equal(cross_classes(data.frame(id = 1:120, class = 1:120 %% 4 == 0), dual, classes_of = "z")$adjusted_rand, 1)
  expect_equal(counts(dual, dual, classes_of = 1:2), c(table(subjects$type, subjects$id %% 4 == 0)))
  expect_error(cross_classes(dual, clusters, wave = 1), "fit_lta")
  expect_error(cross_classes(chain, clusters, classes_of = 2), "fit_dual")
})

test_that("augment() adds the clusters to the clustered rows", {
  expect_identical(augment(clusters)$.class, class_probs(clusters)$class[paths$id])
  geysers <- cluster_subjects(names(faithful), faithful, 2)
  expect_identical(augment(geysers, faithful)$.class, class_probs(geysers)$class)
  expect_error(augment(geysers, faithful[272:1, ]), class = "trajmix_error_id")
})
