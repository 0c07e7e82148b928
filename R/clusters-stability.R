#' Would another sample give the same clusters?
#'
#' Clusters bootstrap samples of the subjects again, and measures how closely each solution returns.
#'
#' @details
#' For each `k`, the result is the mean adjusted Rand index between the original and the new clusters, among the
#' subjects who were drawn. A `k` that cuts through a real group, or joins two at random, is unstable.
#'
#' For each cluster of the solution shown, it is the mean Jaccard similarity to the closest new cluster: the
#' subjects in both over the subjects in either. Above 0.85 a cluster is very stable, and below 0.6 it should not be
#' interpreted. It has `dissolved` in a sample where the similarity is 0.5 or less.
#'
#' Stable clusters need not be separate: a long cloud is always cut in the same place. So read the silhouette
#' widths too. The distances and their scaling stay as they were. Where the clustering has a `cluster` column, whole
#' sampling units are drawn. Density and grid methods keep the setting of the solution shown, and are judged on that
#' one, with noise as a class.
#'
#' @param x The result of [cluster_subjects()] or [cluster_sequences()].
#' @param replicates Whole number of bootstrap samples.
#' @return A list of class `trajmix_stability` with two data frames. `k` has the mean `adjusted_rand` and its 10th
#'   percentile, `adjusted_rand_low`. `clusters` has each one's mean `jaccard` and the share of samples in which it
#'   `dissolved`. `tidy()` gives the first, or with `table = "clusters"` the second.
#'   `plot()` draws the first.
#' @examples
#' set.seed(1)
#' stability <- cluster_stability(
#'   cluster_subjects(c("eruptions", "waiting"), faithful, 2:4), replicates = 20
#' )
#' stability
#' plot(stability)
#' @export
cluster_stability <- function(x, replicates = 50) {
  check_clusters(x)
  replicates <- check_count(replicates, "replicates", least = 2)
  solutions <- if (is.null(x$solution$setting)) Filter(function(one) one$k > 1, x$solutions) else list(x$solution)
  k <- vapply(solutions, `[[`, 0L, "k")
  if (!x$model$ng %in% k) abort("argument", "One cluster is always stable. Use `pick_clusters()` to take more.")
  solutions[[match(x$model$ng, k)]] <- x$solution
  again <- reclustering(x)
  tables <- lapply(seq_len(replicates), function(i) resampled_tables(x, again, solutions, k))
  rand <- matrix(vapply(unlist(tables, FALSE), stable_rand, 0), length(k))
  shown <- lapply(tables, `[[`, match(x$model$ng, k))
  jaccard <- matrix(vapply(shown, closest_jaccard, numeric(x$model$ng)), x$model$ng)
  structure(class = "trajmix_stability", list(
    k = data.frame(
      k = k, adjusted_rand = rowMeans(rand), adjusted_rand_low = apply(rand, 1, stats::quantile, 0.1, names = FALSE)
    ),
    clusters = data.frame(
      class = class_column(x, seq_len(x$model$ng)), jaccard = rowMeans(jaccard, na.rm = TRUE),
      dissolved = rowMeans(jaccard <= 0.5, na.rm = TRUE)
    ),
    replicates = replicates, sizes = cluster_sizes(x)
  ))
}

# What is needed to cluster again: the `space`, and the `method` as partition_space() takes it.
reclustering <- function(x) {
  UseMethod("reclustering")
}

#' @export
reclustering.trajmix_subject_clusters <- function(x) {
  model <- utils::modifyList(x$model, as.list(x$solution$setting))
  space <- coordinate_space(model, x$coordinates, x$subjects$point, x$subjects, x$control)
  list(space = space, method = subject_partitioner(model))
}

# For each solution, the drawn subjects by their original and new clusters. The last row and column are noise.
resampled_tables <- function(x, again, solutions, k) {
  subjects <- x$subjects
  unit <- if (is.null(subjects$cluster)) seq_along(subjects$point) else subjects$cluster
  unit <- match(unit, unique(unit))
  sizes <- if (is.null(subjects$cluster)) subjects$counts else 1 * (c(rowsum(subjects$counts, unit)) > 0)
  copies <- (c(stats::rmultinom(1, sum(sizes), sizes)) / pmax(sizes, 1))[unit]
  space <- again$space
  space[c("weights", "counts")] <- lapply(subjects[c("weights", "counts")], function(values) {
    c(rowsum(values * copies, subjects$point))
  })
  size <- min(sum(space$weights > 0), x$sampled[1])
  wanted <- if (is.null(x$solution$setting)) pmin(k, size)
  partitions <- tryCatch(
    as_partitioner(again$method)(space, space_sample(space, size), wanted, x$control)$partitions,
    trajmix_error_no_clusters = function(error) list(list(class = rep(NA_integer_, length(space$weights))))
  )
  drawn <- c(rowsum(subjects$counts * (copies > 0), subjects$point))
  with_noise <- function(class, k = max(0, class, na.rm = TRUE)) factor(replace(class, is.na(class), k + 1), 1:(k + 1))
  Map(function(solution, partition) {
    tapply(drawn, list(with_noise(solution$class), with_noise(partition$class)), sum, default = 0)
  }, solutions, partitions)
}

# The index is undefined only where both put everyone together, or everyone apart.
stable_rand <- function(table) {
  index <- adjusted_rand(table)
  if (is.na(index)) 1 else index
}

# NA for a cluster of which nobody was drawn.
closest_jaccard <- function(table) {
  similarity <- table / pmax(outer(rowSums(table), colSums(table), `+`) - table, 1)
  similarity[, ncol(table)] <- 0
  unname(replace(row_maxima(similarity), rowSums(table) == 0, NA)[-nrow(table)])
}

#' @export
print.trajmix_stability <- function(x, ...) {
  check_customary_dots(...)
  cat("Stability over ", x$replicates, " bootstrap samples\n", sep = "")
  print_table("Adjusted Rand index with the original clusters", left = 1, list(
    k = format(x$k$k), Mean = decimals(x$k$adjusted_rand, 2), `10th percentile` = decimals(x$k$adjusted_rand_low, 2)
  ))
  print_table("Each cluster of the solution shown", left = 1, list(
    Cluster = as.character(x$clusters$class), `Mean Jaccard similarity` = decimals(x$clusters$jaccard, 2),
    `Dissolved, %` = decimals(100 * x$clusters$dissolved, 0)
  ))
  invisible(x)
}

#' @export
plot.trajmix_stability <- function(x, ...) {
  check_no_dots(...)
  sentences <- c(
    "Points: the mean agreement with the original clusters over", counted(x$replicates, "bootstrap sample"),
    "(1 is perfect). Lines reach down to its 10th percentile."
  )
  ggplot2::ggplot(x$k, ggplot2::aes(.data$k, .data$adjusted_rand)) +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$adjusted_rand_low, ymax = .data$adjusted_rand)) +
    ggplot2::geom_point(size = 2.2) +
    ggplot2::scale_x_continuous(breaks = x$k$k) + ggplot2::expand_limits(y = 0:1) +
    plot_labels("Number of clusters", "Adjusted Rand index", sentences)
}

#' @export
tidy.trajmix_stability <- function(x, table = c("k", "clusters"), ...) {
  check_customary_dots(...)
  x[[check_choice(table)]]
}
