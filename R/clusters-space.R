# What distance-based methods work on: distinct points, which the caller puts in an order that does not depend on
# that of the rows. Subjects with equal values share a point.

# `point` is each subject's, and `sampling` is as from sampling_design(). `among(points)` gives a `dist`, and
# `between(from, to)` a matrix with a row for each of `from`. The discrepancy, which Ward's method keeps small, is
# a sum of distances or, where they are Euclidean and `is_squared`, of their squares.
new_space <- function(point, sampling, among, between, is_squared = FALSE) {
  list(
    weights = c(rowsum(sampling$weights, point)), counts = c(rowsum(as.double(sampling$counts), point)),
    among = among, between = between, is_squared = is_squared
  )
}

# Unless the user says otherwise, more points than the first number are clustered through samples of the second.
most_whole_points <- 10000
usual_sample_size <- 4000

check_sample_size <- function(sample) {
  if (is.null(sample) || identical(sample, Inf)) sample else check_count(sample, "sample", least = 10)
}

settle_sample_size <- function(space, sample) {
  points <- sum(space$weights > 0)
  size <- min(points, if (!is.null(sample)) sample else if (points > most_whole_points) usual_sample_size)
  check_distance_memory(size, "Leave `sample` out, or lower it, to cluster a sample and assign the rest.")
  size
}

check_distance_memory <- function(size, remedy, copies = 1) {
  needed <- 4 * copies * size * (size - 1) / 2^30
  limit <- getOption("trajmix.distance_gb", 4)
  if (!identical(limit, Inf)) check_positive(limit, "options(trajmix.distance_gb)")
  if (needed > limit) {
    abort(
      "limit", "The distances between ", counted(size, "subject"), " would need ", significant(needed, 3),
      " GB; the limit is ", limit, " GB, which `options(trajmix.distance_gb = )` changes. ", remedy
    )
  }
}

# So many `points`, each drawn with a chance in proportion to its weight, with the `weights` and `counts` that
# they then stand for, and their `dist`.
space_sample <- function(space, size) {
  points <- which(space$weights > 0)
  drawn <- drawn_points(space$weights[points], size)
  points <- points[drawn$places]
  chances <- drawn$chances
  list(
    points = points, weights = space$weights[points] / chances, counts = space$counts[points] / chances,
    dist = space$among(points), is_whole = length(points) == sum(space$weights > 0)
  )
}

# A systematic sample in random order: the `places` drawn, and their `chances`.
drawn_points <- function(weights, size) {
  if (size >= length(weights)) {
    return(list(places = seq_along(weights), chances = rep(1, length(weights))))
  }
  chances <- inclusion_chances(weights, size)
  shuffled <- sample.int(length(weights))
  places <- sort(shuffled[diff(floor(stats::runif(1) + c(0, cumsum(chances[shuffled])))) > 0])
  list(places = places, chances = chances[places])
}

# Points too heavy for a chance in proportion are certain.
inclusion_chances <- function(weights, size) {
  sorted <- sort(weights, decreasing = TRUE)
  rates <- ((size + 1 - seq_along(sorted)) / rev(cumsum(rev(sorted))))[seq_len(size)]
  pmin(1, weights * rates[which(rates * sorted[seq_len(size)] <= 1 + 1e-12)[1]])
}

# Distances that are held at a time while points are assigned.
assignment_cells <- 4e6

# For each of some `sets` of points, the `nearest` member (by its place in the set) to each point of `from`,
# and the `distance` to it.
nearest_in_sets <- function(between, from, sets) {
  to <- unique(unlist(sets))
  chunks <- split(from, (seq_along(from) - 1) %/% max(1, assignment_cells %/% length(to)))
  found <- lapply(unname(chunks), function(chunk) {
    closeness <- -between(chunk, to)
    lapply(sets, function(set) {
      own <- closeness[, match(set, to), drop = FALSE]
      nearest <- max.col(own, "first")
      list(nearest = nearest, distance = -own[cbind(seq_along(nearest), nearest)])
    })
  })
  lapply(seq_along(sets), function(i) {
    gather <- function(name) unlist(lapply(found, function(chunk) chunk[[i]][[name]]))
    list(nearest = as.integer(gather("nearest")), distance = as.double(gather("distance")))
  })
}
