#' Representative sequences of each cluster
#'
#' A few real sequences that stand for each cluster: its medoid, and then each time the one that has most of the
#' remaining members within `radius`. In a cluster of more than 1,000 distinct sequences the search is among a sample
#' of them; what each covers is always counted on all.
#'
#' @param x The result of [cluster_sequences()].
#' @param max_sequences Whole number: the most for each cluster. There are fewer once all members are covered.
#' @param radius Number: the distance within which a sequence covers another. `NULL` means a third of the mean
#'   distance between subjects.
#' @return A data frame with the id of a subject who has the sequence, its `class`, its `rank` (1 for the medoid), the
#'   weighted share of the cluster that it `covers` and no earlier one does, the `radius`, and the `sequence` as its
#'   states and their periods.
#' @examples
#' visits <- state_sequences(MASS::bacteria, "ID", "y", "week", unit = 2, missing_middle = "carry")
#' representative_sequences(cluster_sequences(visits, k = 2))
#' @export
representative_sequences <- function(x, max_sequences = 3, radius = NULL) {
  check_result(x, "x", "trajmix_sequence_clusters", "cluster_sequences")
  most <- check_count(max_sequences, "max_sequences", most = 100)
  if (!is.null(radius) && (!is_number(radius) || radius < 0)) abort_argument("radius", "one distance", radius)
  between <- sequence_ruler(x$points$codes, x$measure, x$control)$between
  weights <- x$points$weights
  if (is.null(radius)) {
    drawn <- evenly_by_weight(seq_along(weights), weights, most_candidates)
    radius <- sum(between(drawn$rows, drawn$rows) * tcrossprod(drawn$weights / sum(drawn$weights))) / 3
  }
  found <- do.call(rbind, lapply(seq_len(x$model$ng), function(k) {
    members <- which(x$solution$class == k & weights > 0)
    cbind(class = k, covering_points(members, x$solution$medoids[k], weights, between, radius, most))
  }))
  subjects <- point_subjects(x, found$point)
  beside(take_rows(x$subjects$ids, subjects), list(
    class = class_column(x, found$class), rank = found$rank, covers = found$covers, radius = rep(radius, nrow(found)),
    sequence = spell_texts(x$points, found$point, 1e6)
  ))
}

most_candidates <- 1000

# At most so many of the `rows`, at even steps of their total weight, with the `weights` that they stand for.
evenly_by_weight <- function(rows, weights, most) {
  rows <- rows[weights[rows] > 0]
  if (length(rows) <= most) {
    return(list(rows = rows, weights = weights[rows]))
  }
  drawn <- rle(repeated_by_weight(rows, weights, most))
  list(rows = drawn$values, weights = drawn$lengths)
}

repeated_by_weight <- function(rows, weights, count) {
  totals <- cumsum(weights[rows])
  rows[findInterval((seq_len(count) - 0.5) / count * max(totals), totals) + 1]
}

covering_points <- function(members, medoid, weights, between, radius, most) {
  drawn <- evenly_by_weight(members, weights, most_candidates)
  candidates <- c(medoid, drawn$rows)
  is_near <- between(drawn$rows, candidates) <= radius
  chosen <- 1
  while (length(chosen) < most) {
    gains <- c(crossprod(is_near, drawn$weights * (rowSums(is_near[, chosen, drop = FALSE]) == 0)))
    if (max(gains) == 0) break
    chosen <- c(chosen, first_least(-gains))
  }
  first_cover <- max.col(cbind(between(members, candidates[chosen]) <= radius, TRUE), "first")
  covers <- cluster_totals(weights[members], first_cover, length(chosen) + 1) / sum(weights[members])
  data.frame(point = candidates[chosen], rank = seq_along(chosen), covers = covers[seq_along(chosen)])
}
