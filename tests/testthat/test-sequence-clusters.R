same_partition <- function(first, second) {
  identical(match(first, unique(first)), match(second, unique(second)))
}

test_that("Ward's clusters are those of hclust, repeats included", {
  set.seed(1)
  x <- random_states(50, 12)[c(1:50, 1:10, 1:5), ]
  costs <- random_costs(letters[1:4])
  tree <- stats::hclust(sequence_distances(x, costs = costs), "ward.D")
  found <- suppressWarnings(cluster_sequences(x, 2:4, costs = costs))
  for (k in 2:4) {
    expect_true(same_partition(class_probs(suppressWarnings(pick_clusters(found, k)))$class, stats::cutree(tree, k)))
  }
})

test_that("weighted k-medoids finds the best pair of medoids", {
  set.seed(2)
  x <- random_states(30, 10)
  weights <- c(0, stats::rexp(29))
  distances <- as.matrix(sequence_distances(x, "lcs"))
  cost <- function(pair) sum(weights * pmin(distances[, pair[1]], distances[, pair[2]]))
  found <- cluster_sequences(x, 2, "kmedoids", "lcs", weights = weights)
  expect_equal(cost(tidy(found)$medoid), min(utils::combn(2:30, 2, cost)))
  expect_equal(nobs(found), 29)
})

test_that("types are found through samples too, whatever the order of the rows", {
  set.seed(3)
  x <- typed_states(900)
  rownames(x) <- 1:900
  for (method in c("ward", "kmedoids")) {
    cluster <- function(x) cluster_sequences(x, 2:5, method, sample = 250, control = trajmix_control(seed = 1))
    found <- cluster(x)
    expect_gt(mean(class_probs(found)$class == attr(x, "type")), 0.98)
    expect_equal(rev(class_probs(cluster(x[900:1, ]))$class), class_probs(found)$class)
    expect_gt(mean(predict(found, x)$class == class_probs(found)$class), 0.99)
  }
  withr::local_options(trajmix.distance_gb = 1e-3)
  expect_error(cluster_sequences(x, sample = Inf), "sample", class = "trajmix_error_limit")
})

test_that("new subjects are read and measured as the first were", {
  set.seed(4)
  x <- typed_states(60, 10)
  long <- data.frame(id = c(row(x)), day = as.Date("2022-01-03") + 7 * (c(col(x)) - 1), state = c(x))
  long$state[long$id == 7] <- NA
  sequences <- state_sequences(long, "id", "state", "day", unit = "week")
  found <- cluster_sequences(sequences, 3, "kmedoids", costs = "transition", normalise = "maxlength")
  expect_equal(left_out(found)$id[left_out(found)$unit == "subject"], 7)
  found <- relabel_classes(found, c(3, 1, 2), c("x", "y", "z"))
  expect_equal(predict(found, long[long$id != 7, ]), class_probs(found))
  expect_equal(predict(found, long[long$id == 9, ])$class, class_probs(found)$class[8])
  expect_equal(predict(found, x[9, , drop = FALSE])$class, class_probs(found)$class[8])
  expect_warning(empty <- predict(found, long[long$id == 7, ]), class = "trajmix_warning_unassigned")
  expect_true(all(is.na(empty[-1])))
  expect_error(predict(found, matrix("q", 1, 3)), class = "trajmix_error_new_level")
})

test_that("imputed sequences are clustered on their pooled distances", {
  set.seed(5)
  x <- typed_states(40, 12)
  holes <- sample(length(x), 100)
  pooled <- pool_sequences(lapply(1:3, function(i) replace(x, holes, sample(letters[1:4], 100, TRUE))))
  found <- cluster_sequences(pooled, 3, costs = "transition")
  tree <- stats::hclust(sequence_distances(pooled, costs = "transition"), "ward.D")
  expect_true(same_partition(class_probs(found)$class, stats::cutree(tree, 3)))
  expect_equal(predict(found, pooled), class_probs(found))
  expect_output(print(summary(found)), "mean over 3 imputations")
})

test_that("clusters of sequences go on to stability, later analyses and a report", {
  set.seed(8)
  x <- typed_states(150)
  x[1:3, 5] <- NA
  data <- data.frame(id = paste0("p", 1:150), x, site = 1:30, score = attr(x, "type") + stats::rnorm(150))
  found <- cluster_sequences(state_sequences(data, "id", "X", missing_middle = "carry", cluster = "site"), 2:3)
  expect_gt(tidy(cluster_stability(found, 3))$adjusted_rand[2], 0.9)
  means <- tapply(data$score, class_probs(found)$class, mean)
  expect_equal(tidy(distal_outcome(found, score ~ 1, data))$estimate[1:3], as.vector(means), tolerance = 1e-6)
  file <- withr::local_tempfile(fileext = ".md")
  report_clusters(found, file, figures = FALSE)
  text <- paste(readLines(file), collapse = " ")
  expect_match(text, "carried into 3 periods of 3 subjects")
  expect_false(grepl("\\bp[0-9]+\\b", text))
})

test_that("representatives start with the medoid, and cover what they say", {
  set.seed(6)
  x <- typed_states(80, 10)
  found <- cluster_sequences(x, 3, distance = "hamming")
  table <- representative_sequences(found, radius = 2)
  expect_equal(table$row[table$rank == 1], tidy(found)$medoid)
  is_near <- as.matrix(sequence_distances(x, "hamming"))[class_probs(found)$class == 1, ] <= 2
  own <- table[table$class == 1, ]
  expect_equal(sum(own$covers), mean(rowSums(is_near[, own$row]) > 0))
  expect_equal(own$covers[2], max(colMeans(is_near & !is_near[, own$row[1]])[class_probs(found)$class == 1]))
})

test_that("plots show each cluster's weighted shares, times and sequences", {
  set.seed(7)
  x <- typed_states(60, 6)
  x[1:5, 5:6] <- NA
  weights <- stats::runif(60)
  found <- cluster_sequences(x, 2, weights = weights)
  own <- class_probs(found)$class == 1
  shares <- subset(plot(found)$data, group == 1 & state == "a" & period == 6)
  expect_equal(shares$top[1] - shares$bottom[1], stats::weighted.mean(x[own, 6] %in% "a", weights[own]))
  times <- subset(plot(found, "time")$data, group == 1 & state == "b")
  expect_equal(times$periods, stats::weighted.mean(rowSums(x[own, ] == "b", na.rm = TRUE), weights[own]))
  spells <- plot(as_sequences(x), "index")$data
  expect_equal(c(tapply(spells$last - spells$first + 1, spells$state, sum)), c(table(x)))
  channels <- cluster_sequences(list(x, x[60:1, ]), 2)
  for (type in c("distribution", "index", "time")) {
    expect_equal(nrow(ggplot2::ggplot_build(plot(channels, type))$layout$layout), 4)
  }
})
