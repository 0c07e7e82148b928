set.seed(1)
numbers <- as.data.frame(matrix(rnorm(200, 3), 40) %*% diag(c(1, 10, 0.1, 2, 5)))
mixed <- data.frame(
  age = rnorm(40), arm = sample(letters[1:3], 40, TRUE), stage = ordered(sample(4, 40, TRUE)),
  smoker = sample(c("yes", "no"), 40, TRUE)
)
paths <- typed_paths()
tree_of <- function(data, ...) suppressWarnings(cluster_subjects(names(data), data, 2, method = "average", ...))

test_that("distances between numbers are those of dist() and cor()", {
  expect_equal(used_distances(tree_of(numbers)), c(dist(scale(numbers))))
  expect_equal(used_distances(tree_of(numbers, distance = "manhattan", scale = FALSE)), c(dist(numbers, "manhattan")))
  cubic <- tree_of(numbers, distance = "minkowski", p = 3)
  expect_equal(used_distances(cubic), c(dist(scale(numbers), "minkowski", p = 3)))
  gaps <- numbers
  gaps[cbind(1:10, 1:5)] <- NA
  expect_equal(used_distances(tree_of(gaps)), c(dist(scale(gaps))))
  tied <- round(numbers)[-3]
  for (name in c("pearson", "spearman", "kendall")) {
    found <- used_distances(tree_of(tied, distance = name, scale = FALSE))
    expect_equal(found, c(as.dist(1 - cor(t(tied), method = name))))
  }
  cosines <- cov2cor(tcrossprod(scale(numbers, FALSE, sapply(numbers, sd))))
  expect_equal(used_distances(tree_of(numbers, distance = "cosine")), c(as.dist(1 - cosines)))
})

test_that("distances between categories are those of dist() and daisy()", {
  binary <- as.data.frame(1 * (scale(numbers) > 0.5))
  binary[cbind(1:5, 1:5)] <- NA
  expect_equal(used_distances(tree_of(binary, distance = "jaccard")), c(dist(binary, "binary")))
  worded <- as.data.frame(lapply(binary, function(x) c("never", "daily")[x + 1]))
  expect_equal(used_distances(tree_of(worded, distance = "jaccard")), c(dist(binary, "binary")))
  expect_equal(used_distances(tree_of(binary)), c(dist(binary, "manhattan")) / 5)
  skip_if_not_installed("cluster")
  mixed[cbind(1:8, 1:4)] <- NA
  expect_equal(used_distances(tree_of(mixed)), c(cluster::daisy(type.convert(mixed, as.is = FALSE) |>
    transform(stage = mixed$stage))))
})

test_that("every method finds clear types, and assigns new subjects to them", {
  skip_if_not_installed("dbscan")
  new <- typed_paths(30, seed = 2)
  for (method in c("kmeans", "kmedoids", "ward", "average", "complete", "single", "dbscan", "grid")) {
    found <- cluster_paths(paths, method = method)
    assigned <- class_probs(found)
    expect_true(all(assigned$class == paths$type[paths$time == 0], na.rm = TRUE))
    expect_lt(mean(is.na(assigned$class)), 0.1)
    expect_identical(predict(unserialize(serialize(found, NULL)), paths), assigned)
    predicted <- predict(relabel_classes(found, 3:1), new)
    expect_gt(mean((4 - predicted$class == new$type[new$time == 0]) %in% TRUE), 0.85)
    expect_identical(predict(found, new[1:5, ])$class, 4L - predicted$class[1])
  }
})

test_that("k-means reaches the optimum of kmeans(), and weights act as repeated subjects", {
  found <- cluster_subjects(names(iris)[1:4], iris, 2:5)
  peers <- lapply(2:5, function(k) kmeans(scale(iris[1:4]), k, nstart = 50))
  expect_equal(tidy(found, "k")$explained, sapply(peers, function(peer) peer$betweenss / peer$totss))
  data <- cbind(faithful, w = rep(0:3, 68))
  repeated <- data[rep(1:272, data$w), ]
  for (method in c("kmeans", "kmedoids", "ward")) {
    weighted <- cluster_subjects(names(faithful), data, 3, method = method, weights = "w")
    plain <- cluster_subjects(names(faithful), repeated, 3, method = method)
    expect_identical(rep(class_probs(weighted)$class, data$w), class_probs(plain)$class)
    expect_equal(tidy(weighted)$share, tidy(plain)$share)
    expect_false(anyNA(class_probs(weighted)$class))
  }
})

test_that("density methods follow rings, agree with dbscan(), and keep their noise", {
  skip_if_not_installed("dbscan")
  set.seed(1)
  angle <- runif(800, 0, 2 * pi)
  rings <- data.frame(x = cos(angle), y = sin(angle)) * c(1, 3) + rnorm(1600, 0, 0.1)
  rings[801, ] <- 4.5
  by_density <- cluster_subjects(c("x", "y"), rings, method = "dbscan")
  for (found in list(by_density, cluster_subjects(c("x", "y"), rings, method = "grid", cells = 18, min_points = 2))) {
    expect_same_partition(class_probs(found)$class, c(rep(1:2, 400), NA))
    expect_identical(unlist(class_probs(found)[801, -1]), c(class = NA, prob1 = 0, prob2 = 0))
    expect_identical(predict(found, data.frame(x = c(1, 40), y = 0))$class, c(class_probs(found)$class[1], NA))
    expect_output(print(found), "None \\(noise\\) +1 ")
  }
  for (distance in c("euclidean", "manhattan")) {
    found <- cluster_subjects(
      names(faithful), faithful,
      method = "dbscan", distance = distance, eps = 0.22, min_points = 8
    )
    distances <- dist(scale(faithful), distance)
    peer <- dbscan::dbscan(distances, 0.22, 8)$cluster
    is_core <- rowSums(as.matrix(distances) <= 0.22) >= 8
    expect_identical(is.na(class_probs(found)$class), peer == 0)
    expect_same_partition(class_probs(found)$class[is_core], peer[is_core])
  }
  cloud <- data.frame(x = rnorm(500), y = rnorm(500))
  expect_identical(glance(cluster_subjects(c("x", "y"), cloud, method = "dbscan"))$ng, 1L)
  expect_error(cluster_subjects("x", cloud, method = "dbscan", eps = 1e-6), class = "trajmix_error_no_clusters")
})

test_that("every method assigns everyone from a sample", {
  skip_if_not_installed("dbscan")
  many <- typed_paths(600)
  for (method in c("kmeans", "average", "dbscan", "grid")) {
    found <- cluster_paths(many, method = method, sample = 150, distance = if (method == "dbscan") "manhattan")
    expect_gt(mean((class_probs(found)$class == many$type[many$time == 0]) %in% TRUE), 0.98)
  }
  expect_error(cluster_paths(many, method = "dbscan", sample = 150, distance = "manhattan", min_points = 5), "sparse")
})

test_that("missed visits are filled, skipped or left out, as the printout says", {
  holes <- paths[-c(1, 8, 14, 15, 22:25), ]
  holes$y[holes$id == 6] <- NA
  filled <- cluster_paths(holes, 3)
  own <- split(holes[holes$id < 4, ], holes$id[holes$id < 4])
  expect_equal(filled$values[1:3, ], unname(t(sapply(own, function(one) approx(one$time, one$y, 0:4, rule = 2)$y))))
  expect_output(print(filled), "0.2% of values were interpolated.*1.6% of\\s+values\\s+were\\s+carried")
  expect_equal(left_out(filled)$id, 6)
  pairwise <- cluster_paths(holes, 3, missing = "pairwise")
  expect_identical(sum(is.na(pairwise$values)), 4L)
  expect_equal(left_out(pairwise)$id, 5:6)
  expect_equal(left_out(cluster_paths(holes, 3, missing = "omit"))$id, c(1:3, 5:6))
  expect_equal(left_out(cluster_paths(holes, 3, min_visits = 4))$id, c(3, 5, 6))
  expect_warning(unknown <- predict(filled, holes[holes$id %in% 6:7, ]), class = "trajmix_warning_unassigned")
  expect_identical(unknown$prob1, c(NA, 1))
  expect_warning(cluster_paths(paths, 3, times = 0:8), class = "trajmix_warning_carried")
  expect_warning(cluster_paths(paths[c(1, 1:450), ], 3), class = "trajmix_warning_repeated_time")
  apart <- numbers
  apart[1, 1:3] <- NA
  apart[2, 3:5] <- apart[3, 3:5] <- NA
  expect_identical(left_out(tree_of(apart))$row_data, 1L)
})

test_that("irregular visits are interpolated, and features are those of lm()", {
  set.seed(1)
  irregular <- transform(paths, time = time + runif(450, 0, 0.9))[-(1:3), ]
  own <- irregular[irregular$id == 2, ]
  found <- cluster_paths(irregular, 3)
  expect_equal(found$values[2, ], approx(own$time, own$y, found$model$grid, rule = 2)$y)
  in_years <- transform(irregular, time = time + 2020)
  features <- suppressWarnings(cluster_paths(in_years, 3, features = names(feature_visits)))
  line <- lm(y ~ time, own)
  expect_equal(features$values[1, ], with(own, c(
    mean(y), y[1], y[5], min(y), max(y), y[5] - y[1], sd(y), coef(line)[[2]], coef(lm(y ~ time + I(time^2)))[[3]],
    sigma(line)
  )))
  expect_identical(left_out(features)$reason, "fewer than 3 measurements of `y`")
})

test_that("row order, units, ids, dates and layout change nothing", {
  set.seed(1)
  rough <- transform(paths, y = round(y / 2 + rnorm(450)), z = round(rnorm(450)))[-c(3, 10), ]
  odd <- transform(rough, id = 1e15 + 200 - id, y = y * 1e6 + 5, z = z * 1e-6, time = as.Date("2020-01-01") + 7 * time)
  odd <- odd[sample(nrow(odd)), ]
  wide <- reshape(rough[c("id", "time", "y", "z")], direction = "wide", idvar = "id", sep = "")
  for (method in c("kmeans", "kmedoids", "ward")) {
    classes <- class_probs(cluster_paths(rough, 4, method = method, variables = c("y", "z")))$class
    other <- class_probs(cluster_paths(odd, 4, method = method, variables = c("y", "z")))
    expect_identical(other$class[order(-other$id)], classes)
    found <- cluster_subjects(c("y", "z"), wide, 4, time = 0:4, method = method, control = trajmix_control(seed = 1))
    expect_identical(predict(found, wide)$class, classes)
  }
  expect_identical(left_out(found)$row, c(1L, 2L, 1L, 2L))
  classes <- function(data) withr::with_seed(1, class_probs(cluster_subjects(names(data), data, 4))$class)
  expect_identical(rev(classes(mixed[40:1, -1])), classes(mixed[-1]))
})

test_that("what makes no sense is refused, with the reason", {
  refused <- function(class, text, data = numbers, ...) {
    expect_error(cluster_subjects(names(data), data, ...), text, class = paste0("trajmix_error_", class))
  }
  refused("combination", "Euclidean", method = "kmeans", distance = "manhattan")
  refused("combination", "every value", method = "kmeans", missing = "pairwise")
  refused("combination", "Correlations", distance = "pearson", missing = "pairwise")
  refused("combination", "sums of squares", method = "ward", distance = "minkowski", p = 3)
  refused("combination", "at least 3", numbers[1:2], distance = "spearman")
  refused("combination", "a yes and a no", distance = "jaccard")
  refused("combination", "`arm`, `stage`", mixed, distance = "euclidean")
  refused("argument", "only for", eps = 1)
  refused("argument", "only for", missing = "fill")
  refused("constant_outcome", "`same`", cbind(numbers, same = 1))
  refused("infinite", "row 2", replace(numbers, cbind(2, 1), Inf))
  refused("not_numeric", "\"\\.\"", replace(numbers, cbind(2, 1), "."))
  expect_error(cluster_subjects("y", paths, subject = "id"), "`time`", class = "trajmix_error_varies_within_subject")
  expect_error(cluster_paths(transform(paths, y = letters[time + 1])), "cluster_sequences")
  expect_error(predict(tree_of(mixed), transform(mixed, arm = "z")), class = "trajmix_error_new_level")
  flat <- replace(paths, cbind(1:5, match("y", names(paths))), 1)
  expect_match(left_out(cluster_paths(flat, 3, distance = "pearson"))$reason, "no correlation")
})

test_that("plots show the numbers of the summary", {
  found <- cluster_paths(paths, method = "ward")
  expect_equal(plot(found)$data$mean, c(tapply(paths$y, paths[c("type", "time")], mean)))
  start <- mean(paths$y[paths$type == 3 & paths$time == 0])
  expect_output(print(summary(found)), sprintf("%.2f (100)", start), fixed = TRUE)
  for (type in c("individuals", "map", "k", "silhouette", "tree")) {
    expect_gt(nrow(ggplot2::layer_data(plot(found, type))), 0)
  }
  profiles <- tree_of(mixed)
  shares <- subset(plot(profiles)$data, label == "smoker = yes")$value
  expect_equal(shares, 100 * unname(c(tapply(mixed$smoker == "yes", class_probs(profiles)$class, mean))))
  expect_error(plot(found, "profiles"), class = "trajmix_error_argument")
})
