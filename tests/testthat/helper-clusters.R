expect_same_partition <- function(first, second) {
  testthat::expect_identical(match(first, unique(first)), match(second, unique(second)))
}

# Three types of trajectory at five times, in long form, with a covariate and later outcomes.
typed_paths <- function(n = 90, seed = 1) {
  withr::local_seed(seed)
  type <- rep(1:3, round(n * c(3, 2, 1) / 6))
  subjects <- data.frame(id = seq_len(n), type = type, age = stats::rnorm(n, 50 + 3 * type, 6))
  subjects$later <- stats::rnorm(n, type)
  subjects$exit <- 4 + stats::rexp(n, 0.2 * type)
  subjects$dead <- stats::rbinom(n, 1, 0.8)
  data <- subjects[rep(seq_len(n), each = 5), ]
  data$time <- rep(0:4, n)
  data$y <- c(0, 0, 8)[data$type] + c(0, 2, -2)[data$type] * data$time + stats::rnorm(5 * n, 0, 0.6)
  data
}

cluster_paths <- function(data, ..., variables = "y") {
  cluster_subjects(variables, data, ..., subject = "id", time = "time", control = trajmix_control(seed = 1))
}

# The distances that a clustering used, between its subjects in order of appearance.
used_distances <- function(x) {
  point <- x$subjects$point[order(x$subjects$first)]
  between <- coordinate_distances(x$model, x$coordinates, x$coordinates)(point, point)
  among <- as.matrix(reclustering(x)$space$among(seq_len(nrow(x$coordinates))))
  testthat::expect_identical(unname(among[point, point]), between)
  c(stats::as.dist(between))
}
