# How good a partition is: silhouette widths, the discrepancy explained, and medoids.

# The partition with clusters numbered by decreasing size, its `k`, `medoids`, each point's `silhouette` width
# and `neighbour` cluster (NA outside the sample), and its `quality`.
assess_partition <- function(partition, space, sample) {
  k <- max(partition$class, na.rm = TRUE)
  sizes <- cluster_totals(space$weights, partition$class, k)
  partition <- permute_partition(partition, order(-signif(sizes, 12), match(seq_len(k), partition$class)))
  class <- partition$class[sample$points]
  sums <- sample_sums(sample, class, k)
  if (is.null(partition$medoids)) partition$medoids <- sample$points[central_members(sums, class)]
  widths <- silhouette_widths(sums, class, sample)
  place <- match(seq_along(space$weights), sample$points)
  spread <- discrepancies(if (space$is_squared) squared_sums(space, sample, class, k) else sums, class, sample$weights)
  explained <- if (spread$total > 0) 1 - sum(spread$within) / spread$total else 0
  subjects <- sum(space$counts[!is.na(partition$class)])
  c(partition, list(
    k = k, silhouette = widths$width[place], neighbour = widths$neighbour[place],
    widths = cluster_means(widths$width, sample$weights, class, k),
    quality = list(
      k = k, silhouette = stats::weighted.mean(widths$width[!is.na(class)], sample$weights[!is.na(class)]),
      explained = explained,
      pseudo_f = if (k > 1 && subjects > k) explained / (k - 1) / ((1 - explained) / (subjects - k)) else NA_real_,
      smallest = min(sizes) / sum(space$weights),
      noise = sum(space$weights[is.na(partition$class)]) / sum(space$weights)
    )
  ))
}

permute_partition <- function(partition, order) {
  for (name in intersect(c("class", "neighbour"), names(partition))) {
    partition[[name]] <- match(partition[[name]], order)
  }
  for (name in intersect(c("medoids", "widths"), names(partition))) partition[[name]] <- partition[[name]][order]
  if (!is.null(partition$centres)) partition$centres <- partition$centres[order, , drop = FALSE]
  partition
}

cluster_totals <- function(values, class, k) {
  unname(vapply(split(values, structure(class, levels = as.character(seq_len(k)), class = "factor")), sum, 0))
}

# Of the values that are known.
cluster_means <- function(values, weights, class, k) {
  class[is.na(values)] <- NA
  totals <- cluster_totals(weights, class, k)
  replace(cluster_totals(weights * values, class, k) / totals, totals == 0, NA)
}

# By point of the sample and cluster: the weighted sum of distances to its members. Noise is nobody's member.
sample_sums <- function(sample, class, k = max(class), is_squared = FALSE) {
  dist_cluster_sums(sample$dist, sample$weights * !is.na(class), replace(class, is.na(class), 1L), k, is_squared)
}

# The same for squared Euclidean distances, which need only each cluster's mean and spread if no value is missing.
squared_sums <- function(space, sample, class, k) {
  if (is.null(space$coordinates) || anyNA(space$coordinates)) {
    return(sample_sums(sample, class, k, TRUE))
  }
  x <- t(space$coordinates[sample$points, , drop = FALSE])
  matrix(ncol = k, vapply(seq_len(k), function(j) {
    weights <- sample$weights * (class %in% j)
    squares <- colSums((x - drop(x %*% weights) / max(sum(weights), .Machine$double.xmin))^2)
    sum(weights) * squares + sum(weights * squares)
  }, sample$weights))
}

central_members <- function(sums, class) {
  vapply(seq_len(ncol(sums)), function(k) {
    members <- which(class == k)
    if (length(members) > 0) members[first_least(sums[members, k])] else NA_integer_
  }, 0L)
}

# A subject is compared with everyone else, those who share its point included. One who is alone has width 0.
silhouette_widths <- function(sums, class, sample) {
  totals <- cluster_totals(sample$weights, class, ncol(sums))
  if (sum(totals > 0) < 2) {
    return(list(width = rep(NA_real_, length(class)), neighbour = rep(NA_integer_, length(class))))
  }
  own <- cbind(seq_along(class), class)
  others <- totals[class] - sample$weights / sample$counts
  within <- sums[own] / others
  means <- sweep(sums, 2, totals, `/`)
  means[is.nan(means) | col(means) == class] <- Inf
  neighbour <- replace(max.col(-means, "first"), is.na(class), NA)
  nearest <- means[cbind(seq_along(class), neighbour)]
  width <- ifelse(others <= 1e-12 * totals[class] | nearest == within, 0, (nearest - within) / pmax(nearest, within))
  list(width = width, neighbour = neighbour)
}

# Half the weighted sum over pairs, divided by the weight: for squared Euclidean distances, a sum of squares.
discrepancies <- function(sums, class, weights) {
  totals <- cluster_totals(weights, class, ncol(sums))
  within <- cluster_totals(weights * sums[cbind(seq_along(class), class)], class, ncol(sums)) / (2 * totals)
  list(within = within[totals > 0], total = sum((weights * sums)[!is.na(class), ]) / (2 * sum(totals)))
}
