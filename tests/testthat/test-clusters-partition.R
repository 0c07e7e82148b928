# The `among` and `between` of distances that are all at hand. `rows` are the points' places in `dist`.
stored_distances <- function(dist, rows = seq_len(attr(dist, "Size"))) {
  size <- as.double(attr(dist, "Size"))
  column <- function(from, to) {
    low <- pmin(rows[from], rows[to])
    high <- pmax(rows[from], rows[to])
    replace(dist[pmax(1, (low - 1) * (size - low / 2) + high - low)], low == high, 0)
  }
  among <- function(points) {
    if (length(points) == size && !is.unsorted(rows[points])) {
      return(dist)
    }
    values <- unlist(lapply(seq_along(points), function(i) column(points[-seq_len(i)], points[i])))
    structure(as.double(values), Size = length(points), class = "dist")
  }
  between <- function(from, to) matrix(vapply(to, column, numeric(length(from)), from = from), length(from))
  list(among = among, between = between)
}

# Points that stand for `counts` equal subjects, clustered through the common layer.
clustered_points <- function(x, counts, k, method, ..., is_squared = TRUE) {
  point <- rep(seq_along(counts), counts)
  sampling <- list(weights = rep(1, length(point)), counts = rep(1, length(point)), uncounted = 0)
  distances <- stored_distances(stats::dist(x))
  space <- new_space(point, sampling, distances$among, distances$between, is_squared)
  subjects <- c(list(ids = data.frame(id = seq_along(point)), first = seq_along(point), point = point), sampling)
  suppressWarnings(new_clusters(partition_space(space, k, method, ...), subjects, NULL, "Points", NULL))
}

set.seed(1)
points <- matrix(rnorm(180), 60) + 2 * rep(0:2, 20)
counts <- sample(4, 60, replace = TRUE)
expanded <- points[rep(1:60, counts), ]

test_that("weighted trees are those of the repeated subjects", {
  peers <- c(ward = "ward.D2", average = "average", complete = "complete", single = "single")
  for (linkage in names(peers)) {
    found <- clustered_points(points, counts, 2:6, linkage)
    tree <- hclust(dist(expanded), peers[[linkage]])
    expect_equal(found$tree$height, tail(tree$height, 59))
    for (k in 2:6) expect_same_partition(with_solution(found, k - 1)$solution$class[rep(1:60, counts)], cutree(tree, k))
  }
  unsquared <- clustered_points(points, counts, 4, "ward", is_squared = FALSE)
  expect_equal(unsquared$tree$height, tail(hclust(dist(expanded), "ward.D")$height, 59))
})

test_that("weighted medoids are the best of all, and no worse than those of pam()", {
  distances <- as.matrix(dist(points))
  cost <- function(medoids, rows = 1:60) sum(counts[rows] * do.call(pmin, asplit(distances[rows, medoids], 2)))
  few <- clustered_points(points[1:18, ], counts[1:18], 3, "kmedoids")
  expect_equal(cost(few$solution$medoids, 1:18), min(combn(18, 3, cost, rows = 1:18)))
  skip_if_not_installed("cluster")
  for (solution in clustered_points(points, counts, 2:7, "kmedoids")$solutions) {
    expect_lte(cost(solution$medoids), cluster::pam(expanded, solution$k)$objective[["swap"]] * sum(counts) + 1e-9)
  }
})

test_that("silhouettes, discrepancy and medoids are those of the repeated subjects", {
  skip_if_not_installed("cluster")
  for (method in c("kmedoids", "single")) {
    found <- clustered_points(points, counts, 5, method)
    subjects <- tidy(found, "subjects")
    peer <- cluster::silhouette(subjects$class, dist(expanded))
    expect_equal(subjects$silhouette, unname(peer[, "sil_width"]))
    expect_equal(subjects$neighbour, unname(peer[, "neighbor"]))
    expect_equal(glance(found)$silhouette, mean(peer[, "sil_width"]))
    within <- sum(residuals(lm(expanded ~ factor(subjects$class)))^2)
    expect_equal(glance(found)$explained, 1 - within / sum(scale(expanded, scale = FALSE)^2))
    members <- which(subjects$class == 1)
    expect_equal(tidy(found)$medoid[1], members[which.min(rowSums(as.matrix(dist(expanded[members, ]))))])
    expect_false(is.unsorted(-tidy(found)$subjects))
  }
})

test_that("a sample finds the clusters of the whole, and everyone is assigned", {
  set.seed(2)
  truth <- sample(3, 900, replace = TRUE, prob = 3:1)
  x <- matrix(rnorm(1800), 900) + 9 * truth
  for (method in c("kmedoids", "ward")) {
    found <- clustered_points(x, rep(1, 900), 2:4, method, sample = 250)
    expect_identical(class_probs(found)$class, truth)
    expect_output(print(found), "250 of 900")
  }
  expect_equal(inclusion_chances(c(100, 1, 1, 2), 2), c(1, 0.25, 0.25, 0.5))
  withr::local_options(trajmix.distance_gb = 0.001)
  expect_error(clustered_points(x, rep(1, 900), 2, "ward"), "sample", class = "trajmix_error_limit")
})

test_that("another k can be picked, and clusters relabelled", {
  found <- clustered_points(points, counts, 1:5, "ward")
  table <- tidy(found, "k")
  expect_identical(glance(found)$ng, table$k[which.max(table$silhouette)])
  three <- pick_clusters(found, 3)
  named <- relabel_classes(three, c(3, 1, 2), c("c", "a", "b"))
  expect_identical(as.character(class_probs(named)$class), letters[class_probs(three)$class])
  expect_equal(tidy(named)[-1], tidy(three)[c(3, 1, 2), -1], ignore_attr = TRUE)
  expect_output(print(pick_clusters(found, 1)), "picked")
  expect_error(pick_clusters(found, 9), class = "trajmix_error_argument")
  expect_error(clustered_points(points[1:3, ], 1:3, 4, "ward"), class = "trajmix_error_too_many_classes")
})

test_that("stability is plotted against the number of clusters", {
  found <- cluster_subjects(c("eruptions", "waiting"), faithful, 2:3, control = seeded())
  stability <- cluster_stability(found, replicates = 3)
  expect_equal(ggplot2::layer_data(ggplot2::autoplot(stability), 2)$y, tidy(stability)$adjusted_rand)
})
