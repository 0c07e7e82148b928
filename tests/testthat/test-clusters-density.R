test_that("all radii at once give the cores of dbscan(), and each border point its nearest core", {
  skip_if_not_installed("dbscan")
  set.seed(1)
  x <- matrix(rnorm(400), 200) + sample(c(0, 4), 400, replace = TRUE)
  weights <- sample(3, 200, replace = TRUE)
  radii <- c(0.01, 0.3, 0.5, 0.9, 2)
  cores <- dist_dense_cores(dist(x), weights, radii, 9)
  distances <- unname(as.matrix(dist(x)))
  space <- list(weights = weights, coordinates = x, between = function(from, to) distances[from, to, drop = FALSE])
  for (has_tree in c(FALSE, TRUE)) {
    partitions <- with_borders(space, 1:200, cores, radii, has_tree)
    expect_null(partitions[[1]])
    for (i in 2:5) {
      expect_equal(cores[, i], dbscan::dbscan(x, radii[i], 9, weights, borderPoints = FALSE)$cluster)
      to_core <- distances[, cores[, i] > 0]
      class <- cores[cores[, i] > 0, i][max.col(-to_core, "first")]
      expect_equal(partitions[[i]]$class, replace(class, apply(to_core, 1, min) > radii[i], NA))
    }
  }
})
