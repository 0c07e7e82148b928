# Partitions of a space, for each of several numbers of clusters.
#
# A partition has the `class` of every point (NA for noise), and the `exemplars`: a new subject joins the cluster of
# the nearest of those points. It may have `medoids` and rows of `centres`, by cluster.

linkages <- c(ward = "Ward's", average = "average", complete = "complete", single = "single")

most_clusters <- 50

check_cluster_counts <- function(k) {
  if (!is.numeric(k) || length(k) == 0 || !all(k %in% seq_len(most_clusters))) {
    abort_argument("k", paste("one or more whole numbers from 1 to", most_clusters), k)
  }
  sort(unique(as.integer(k)))
}

# A range is cut short where the points run out.
possible_counts <- function(k, points) {
  if (min(k) > points) {
    abort("too_many_classes", "`k` is ", min(k), ", but there are only ", counted(points, "distinct subject"), ".")
  }
  k[k <= points]
}

# `method` is "kmedoids", a linkage, or a function like medoid_partitions(). `sample` is the user's, checked.
# Returns the assessed `solutions`, the `method` in words, and the size of any sample.
partition_space <- function(space, k, method, sample = NULL, control = trajmix_control()) {
  size <- settle_sample_size(space, sample)
  if (!is.null(k)) k <- possible_counts(k, size)
  control$threads <- thread_count(control, size < 300)
  control$seed <- settled_seed(control$seed)
  withr::with_seed(control$seed, {
    drawn <- space_sample(space, size)
    found <- as_partitioner(method)(space, drawn, k, control)
  })
  found[c("control", "partitioner")] <- list(control, if (is.character(method)) method)
  found$solutions <- best_of_each_count(lapply(found$partitions, assess_partition, space, drawn))
  found$sampled <- if (!drawn$is_whole) c(length(drawn$points), sum(space$weights > 0))
  found[names(found) != "partitions"]
}

# Where several settings give one number of clusters, the best stands for them all, and counts them as `found`.
best_of_each_count <- function(solutions) {
  lapply(unname(split(solutions, vapply(solutions, `[[`, 0L, "k"))), function(rivals) {
    scores <- vapply(rivals, function(one) (1 - one$quality$noise) * sum(1, one$quality$silhouette, na.rm = TRUE), 0)
    best <- rivals[[which.max(scores)]]
    if (!is.null(best$setting)) best$quality$found <- length(rivals)
    best
  })
}

as_partitioner <- function(method) {
  if (is.function(method)) method else if (method == "kmedoids") medoid_partitions else tree_partitions(method)
}

# A sampled tree is cut into so many small branches, whose medoids receive the other points.
branch_count <- 200

tree_partitions <- function(linkage) {
  force(linkage)
  function(space, sample, k, control) {
    tree <- if (length(sample$points) > 1) weighted_tree(sample, linkage, space$is_squared)
    cut <- function(count) if (count == 1) rep(1L, length(sample$points)) else unname(stats::cutree(tree, count))
    exemplars <- sample$points
    if (!sample$is_whole && length(exemplars) > branch_count) {
      branch <- cut(branch_count)
      exemplars <- exemplars[central_members(sample_sums(sample, branch), branch)]
    }
    rest <- setdiff(seq_along(space$weights), sample$points)
    source <- replace(seq_along(space$weights), rest, nearest_points(space$between, rest, exemplars))
    list(
      partitions = lapply(k, function(k) list(class = cut(k)[match(source, sample$points)], exemplars = exemplars)),
      method = describe_linkage(linkage, space$is_squared), tree = tree, leaves = sample$points,
      assignment = paste("the nearest of", counted(length(exemplars), "subject"), "spread over the tree")
    )
  }
}

describe_linkage <- function(linkage, is_squared) {
  variant <- if (is_squared) " on squared distances (ward.D2)" else " on unsquared distances (ward.D)"
  paste0("hierarchical, with ", linkages[[linkage]], " linkage", if (linkage == "ward") variant)
}

nearest_points <- function(between, from, to) {
  to[nearest_in_sets(between, from, list(to))[[1]]$nearest]
}

# The tree that the points would give if each were repeated by its weight.
weighted_tree <- function(sample, linkage, is_squared) {
  if (linkage != "ward") {
    return(fastcluster::hclust(sample$dist, linkage, members = sample$weights)[c("merge", "height", "order")])
  }
  tree <- fastcluster::hclust(dist_ward_costs(sample$dist, sample$weights, is_squared), "ward.D", sample$weights)
  if (is_squared) tree$height <- sqrt(tree$height)
  tree[c("merge", "height", "order")]
}

medoid_samples <- 3

# With samples, each offers its medoids, and those that lie closest to all the points win.
medoid_partitions <- function(space, sample, k, control) {
  others <- seq_len(if (sample$is_whole) 0 else medoid_samples - 1)
  offers <- c(
    best_medoids(sample, k, control),
    unlist(lapply(others, function(i) best_medoids(space_sample(space, length(sample$points)), k, control)), FALSE)
  )
  found <- nearest_in_sets(space$between, seq_along(space$weights), offers)
  costs <- matrix(vapply(found, function(one) sum(one$distance * space$weights), 0), length(k))
  partitions <- lapply(seq_along(k) + length(k) * (max.col(-costs, "first") - 1), function(i) {
    medoids <- offers[[i]]
    list(class = replace(found[[i]]$nearest, medoids, seq_along(medoids)), medoids = medoids, exemplars = medoids)
  })
  method <- paste0("k-medoids, best of ", counted(medoid_starts(sample, control), "start"))
  if (!sample$is_whole) method <- paste(method, "in each of", medoid_samples, "samples")
  list(partitions = partitions, method = method, assignment = "the nearest medoid")
}

# A start costs the square of the number of points, and with many points the local optima hardly differ.
medoid_starts <- function(sample, control) {
  if (is.null(control$starts)) max(2, min(20, 4e7 %/% length(sample$points)^2)) else control$starts
}

# The medoids for each `k`, from a greedy start and random ones.
best_medoids <- function(sample, k, control) {
  greedy <- dist_greedy_medoids(sample$dist, sample$weights, max(k))
  starts <- unlist(recursive = FALSE, lapply(k[k > 1], function(k) {
    random <- function(i) sample.int(length(sample$points), k, prob = sample$weights)
    c(list(greedy[seq_len(k)]), lapply(seq_len(medoid_starts(sample, control) - 1), random))
  }))
  runs <- dist_swap_medoids(sample$dist, sample$weights, as.list(starts), control$threads)
  lapply(k, function(k) {
    own <- runs[lengths(starts) == k]
    sample$points[if (k == 1) greedy[1] else sort(own[[first_least(vapply(own, `[[`, 0, "cost"))]]$medoids)]
  })
}

# Rounding, which changes with the units, must not settle a tie.
first_least <- function(values) {
  which(values <= min(values) + 1e-10 * abs(min(values)))[1]
}
