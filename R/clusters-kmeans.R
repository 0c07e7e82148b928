# k-means, from several starts that lie far apart.

# Starts compete on a draw of so many subjects, and the best few then settle among everyone.
most_racing_subjects <- 10000
kmeans_finalists <- 3

# As medoid_partitions().
kmeans_partitions <- function(space, sample, k, control) {
  starts <- c(control$starts, 25L)[1]
  counted <- which(space$weights > 0)
  x <- space$coordinates[counted, , drop = FALSE]
  racing <- drawn_points(space$weights[counted], most_racing_subjects)
  partitions <- lapply(k, function(k) {
    centres <- best_centres(x, space$weights[counted], racing, k, starts)
    list(class = nearest_centres(space$coordinates, centres), centres = centres)
  })
  list(partitions = partitions, method = paste("k-means, best of", counted(starts, "start")))
}

best_centres <- function(x, weights, racing, k, starts) {
  few <- x[racing$places, , drop = FALSE]
  standing <- weights[racing$places] / racing$chances
  runs <- lapply(seq_len(starts), function(i) settled_means(few, standing, spread_seeds(few, standing, k)))
  costs <- function() vapply(runs, `[[`, 0, "cost")
  finalists <- utils::head(order(signif(costs(), 10))[!duplicated(signif(sort(costs()), 10))], kmeans_finalists)
  runs <- lapply(runs[finalists], function(run) with_transfers(x, weights, shifted_means(x, weights, run$centres)))
  runs[[first_least(costs())]]$centres
}

# Each is drawn in proportion to its squared distance from the earlier ones.
spread_seeds <- function(x, weights, k) {
  columns <- t(x)
  nearest <- Inf
  chosen <- integer(k)
  for (i in seq_len(k)) {
    chances <- cumsum(if (i == 1) weights else weights * nearest)
    chosen[i] <- findInterval(stats::runif(1) * chances[nrow(x)], chances) + 1L
    if (i < k) nearest <- pmin.int(nearest, colSums((columns - columns[, chosen[i]])^2))
  }
  x[chosen, , drop = FALSE]
}

# Hartigan and Wong's transfers in kmeans() are fast and end at good optima, but take no weights. So they only lead
# the way, on rows repeated roughly by their weights, and their warnings of an early stop do not matter.
settled_means <- function(x, weights, centres) {
  if (nrow(centres) > 1 && nrow(centres) < nrow(x)) {
    copies <- pmax(1, round(weights / max(1, mean(weights) / 2)))
    repeated <- x[rep(seq_along(copies), copies), , drop = FALSE]
    centres <- unname(suppressWarnings(stats::kmeans(repeated, centres, iter.max = 100))$centers)
  }
  shifted_means(x, weights, centres)
}

# Where weights differ, kmeans() may have left a transfer that pays.
with_transfers <- function(x, weights, found) {
  for (i in seq_len(if (diff(range(weights)) > 1e-9) most_transfers %/% nrow(x) else 0)) {
    class <- best_transfer(x, weights, found)
    if (is.null(class)) break
    found <- shifted_means(x, weights, found$centres, class)
  }
  found
}

# Over all subjects: the more there are, the less the transfer of one matters.
most_transfers <- 20000

# The classes after the one move that lowers the cost most, given that it shifts both means. NULL if none does.
best_transfer <- function(x, weights, found) {
  own <- cbind(seq_along(weights), found$class)
  totals <- matrix(rowsum(weights, found$class), nrow(x), nrow(found$centres), byrow = TRUE)
  squares <- apply(found$centres, 1, function(centre) colSums((t(x) - centre)^2))
  saved <- ifelse(totals[own] > weights, squares[own] * totals[own] / (totals[own] - weights), 0)
  gains <- replace(weights * (saved - squares * totals / (totals + weights)), own, 0)
  best <- arrayInd(which.max(gains), dim(gains))
  if (gains[best] > 1e-10 * found$cost) replace(found$class, best[1], best[2])
}

most_mean_shifts <- 1000

# Lloyd's steps, with weights. A centre that would lose all its members stops them.
shifted_means <- function(x, weights, centres, class = nearest_centres(x, centres)) {
  weighted <- cbind(weights, x * weights)
  for (step in seq_len(most_mean_shifts)) {
    sums <- unname(rowsum(weighted, class))
    moved <- sums[, -1, drop = FALSE] / sums[, 1]
    nearest <- nearest_centres(x, moved)
    if (any(tabulate(nearest, nrow(centres)) == 0)) break
    centres <- moved
    if (identical(nearest, class)) break
    class <- nearest
  }
  list(centres = centres, class = class, cost = sum(weights * (x - centres[class, , drop = FALSE])^2))
}
