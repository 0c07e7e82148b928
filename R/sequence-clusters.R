#' Cluster state sequences
#'
#' Finds types of pathway from the distances between sequences, for each of several numbers of clusters, and shows
#' the one with the highest mean silhouette width.
#'
#' @details
#' Ward's method joins, at each step, the two clusters whose union adds least to the discrepancy: it works on the
#' distances as they are, like `hclust(method = "ward.D")`. Its solutions are nested. K-medoids finds the `k` sequences
#' that lie closest to everyone, from several starts. Equal sequences are one point with their total weight, which
#' changes no result. A subject with no state at all is left out, and [left_out()] lists it.
#'
#' Short sequences resemble each other, and so do missing states, even after normalisation. `summary()` gives each
#' cluster's periods that are `(missing)` or have `(ended)`. If a cluster stands out by those, it describes follow-up:
#' keep fewer periods, or impute.
#'
#' # Many subjects
#' With more than 10,000 distinct sequences, a sample of 4,000 is clustered, drawn in proportion to their weights, and
#' the rest are assigned. K-medoids takes three samples and keeps the medoids that lie closest to all subjects. Ward's
#' tree is cut into 200 branches, and the other subjects join the branch with the nearest medoid. Silhouettes and
#' discrepancy are then those of a sample. A type that is too rare to appear in it is not found: raise `sample`.
#'
#' # New sequences
#' `predict()` measures them with the costs of the clustering. Each joins the cluster of the nearest medoid or, with
#' Ward's method, of the nearest sequence that was clustered (the nearest branch, if that was a sample).
#'
#' @inheritParams sequence_distances
#' @param k Whole numbers: the numbers of clusters to try.
#' @param method String: `"ward"` or `"kmedoids"`.
#' @param distance String: a `method` of [sequence_distances()], which also explains the costs and normalisations.
#' @param weights Numeric vector with a sampling weight for each row, where `x` is a matrix. [state_sequences()] and
#'   an `stslist` bring their own.
#' @param sample Whole number: the most distinct sequences to cluster at once. `Inf` clusters all, if their distances
#'   fit in memory. For `NULL`, see "Many subjects".
#' @param control The result of [trajmix_control()], of which `starts` (for k-medoids), `threads`, `seed` and
#'   `vector_kernels` are used.
#' @return A list of class `trajmix_sequence_clusters`. See [trajmix_clusters] for its methods and measures,
#'   [plot.trajmix_sequences()] for its plots, and [representative_sequences()]. `predict()` gives a data frame like
#'   that of [class_probs()], with `NA` and a warning for a subject who has no state.
#' @examples
#' # Six visits to a clinic, with the presence of bacteria at each.
#' visits <- state_sequences(MASS::bacteria, "ID", "y", "week",
#'   unit = 2, missing_middle = "carry", missing_end = "carry"
#' )
#' types <- cluster_sequences(visits, k = 2:4, method = "kmedoids")
#' summary(types)
#' plot(types)
#' predict(types, data.frame(ID = "new", week = c(0, 2, 4), y = c("y", "n", "n")))
#' @export
cluster_sequences <- function(x, k = 2:8, method = c("ward", "kmedoids"),
                              distance = c("om", "lcs", "hamming", "dhd", "nms"), ..., costs = NULL, indel = NULL,
                              missing_cost = NULL, normalise = c("none", "maxlength", "gmean", "maxdist", "yujian_bo"),
                              channel_weights = NULL, weights = NULL, sample = NULL, control = trajmix_control()) {
  check_no_dots(...)
  method <- check_choice(method)
  distance <- check_choice(distance)
  normalise <- check_choice(normalise)
  k <- check_cluster_counts(k)
  sample <- check_sample_size(sample)
  check_control(control)
  x <- with_sequence_weights(as_sequences(x), weights)
  is_used <- has_states(x)
  if (!any(is_used)) abort("no_data", "No subject has a state.")
  left_out <- rbind(unused_records(x$ids, which(!is_used), "subject", "no state"), x$left_out)
  first <- order(subject_keys(x$ids[[1]], names(x$ids)), method = "radix")
  first <- first[is_used[first]]
  x <- take_sequences(x, first)
  settings <- list(costs = costs, indel = indel, missing_cost = missing_cost, channel_weights = channel_weights)
  measure <- sequence_measure(x, distance, normalise, settings)
  design <- list(ids = x$ids[[1]], subjects = list(weights = sequence_weights(x), cluster = x$cluster))
  sampling <- sampling_design(list(weights = "weights", cluster = "cluster"), design)
  point <- sequence_ranks(x$codes)
  points <- take_sequences(x, match(seq_len(max(point)), point))
  ruler <- sequence_ruler(points$codes, measure, control)
  space <- new_space(point, sampling, ruler$among, ruler$between)
  points$weights <- space$weights
  new_clusters(
    partition_space(space, k, method, sample, control),
    subjects = c(list(ids = x$ids, first = first, point = point), sampling), class = "trajmix_sequence_clusters",
    title = "Clusters of state sequences", left_out = left_out,
    model = list(weights = x$recipe$weights, cluster = x$recipe$cluster),
    lines = c(sequence_lines(x), Distance = describe_measure(measure, length(x$codes))),
    points = points, measure = measure, call = sequence_call(match.call())
  )
}

# Code that selects rows may list ids, and under do.call() the call holds the data themselves.
sequence_call <- function(call) {
  call[[1]] <- quote(cluster_sequences)
  if (!is.symbol(call$x)) call$x <- quote(sequences)
  if (is.numeric(call$weights)) call$weights <- quote(weights)
  call$control <- NULL
  call
}

#' @export
reclustering.trajmix_sequence_clusters <- function(x) {
  ruler <- sequence_ruler(x$points$codes, x$measure, x$control)
  list(space = new_space(x$subjects$point, x$subjects, ruler$among, ruler$between), method = x$partitioner)
}

with_sequence_weights <- function(x, weights) {
  if (is.null(weights)) {
    return(x)
  }
  if (!is.null(x$recipe$columns) || !is.null(x$weights)) {
    abort("argument", "`weights` here is for a matrix. Give them to `state_sequences()`, or to an `stslist` alone.")
  }
  if (!is.numeric(weights) || length(weights) != nrow(x$ids)) {
    abort_argument("weights", paste("one number for each of the", counted(nrow(x$ids), "subject")), weights)
  }
  x$recipe$weights <- "weights"
  x$weights <- read_sequence_sampling(x$recipe, list(weights = weights), x$ids)$weights
  x
}

#' @rdname cluster_sequences
#' @param object The result of [cluster_sequences()].
#' @param newdata A data frame like the one given to [state_sequences()], which is read in the same way, or anything
#'   that `x` may be. `NULL` means the subjects who were clustered.
#' @export
predict.trajmix_sequence_clusters <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  check_clusters(object, "object")
  if (is.null(newdata)) {
    return(class_probs(object))
  }
  new <- new_subject_sequences(newdata, object$points$recipe)
  used <- which(has_states(new))
  class <- rep(NA_integer_, nrow(new$ids))
  if (length(used) > 0) class[used] <- nearest_sequence_clusters(object, take_sequences(new, used))
  raise_cautions(unassigned_caution(new$ids[[1]], ifelse(is.na(class), "no state", NA)))
  cluster_table(object, new$ids, class, !is.na(class))
}

new_subject_sequences <- function(newdata, recipe) {
  if (is.data.frame(newdata) && !inherits(newdata, "stslist") && !is.null(recipe$columns)) {
    return(build_sequences(newdata, without_sampling(recipe)))
  }
  recoded_sequences(as_sequences(newdata, "newdata"), recipe$states, "newdata")
}

nearest_sequence_clusters <- function(x, new) {
  check_sequence_lengths(new, x$measure, expected = max(sequence_lengths(x$points)))
  exemplars <- x$solution$exemplars
  known <- take_codes(x$points$codes, exemplars)
  imputations <- c(length(new$codes), length(known))
  if (min(imputations) > 1 && imputations[1] != imputations[2]) {
    abort("argument", "`newdata` must have one imputation or ", imputations[2], ", not ", imputations[1], ".")
  }
  periods <- max(ncol(new$codes[[1]][[1]]), ncol(known[[1]][[1]]))
  stack <- function(upper, lower) rbind(widened_codes(upper, periods), widened_codes(lower, periods))
  ruler <- sequence_ruler(Map(function(new, known) Map(stack, new, known), new$codes, known), x$measure, x$control)
  count <- nrow(new$ids)
  nearest_clusters(x, function(from, to) ruler$between(from, count + match(to, exemplars)), count)
}

#' @export
cluster_profiles.trajmix_sequence_clusters <- function(x) {
  labels <- class_labels(x)
  times <- state_times(x$points, x$solution$class, x$model$ng)
  periods <- matrix(times$periods, x$model$ng, dimnames = list(NULL, levels(times$state)))
  short <- max(sequence_lengths(x$points)) - sequence_lengths(x$points)
  ended <- if (any(short > 0)) cluster_means(short, x$points$weights, x$solution$class, x$model$ng)
  periods <- cbind(periods, `(ended)` = ended)
  by_cluster <- stats::setNames(split(decimals(c(periods), 1), row(periods)), labels)
  medoids <- list(Cluster = labels, `States and their periods` = spell_texts(x$points, x$solution$medoids, 65))
  list(
    list(
      title = "Mean periods in each state, by cluster", left = 1,
      columns = c(list(State = colnames(periods)), by_cluster)
    ),
    list(title = "Medoids", columns = medoids, left = 2)
  )
}

#' Representative sequences of each cluster
#'
#' A few real sequences that stand for each cluster: its medoid, and then each time the one that has most of the
#' remaining members within `radius`. In a cluster of more than 1,000 distinct sequences the search is among a sample
#' of them; what each covers is always counted on all.
#'
#' @param x The result of [cluster_sequences()].
#' @param most Whole number: the most for each cluster. There are fewer once all members are covered.
#' @param radius Number: the distance within which a sequence covers another. `NULL` means a third of the mean
#'   distance between subjects.
#' @return A data frame with the id of a subject who has the sequence, its `class`, its `rank` (1 for the medoid), the
#'   weighted share of the cluster that it `covers` and no earlier one does, the `radius`, and the `sequence` as its
#'   states and their periods.
#' @examples
#' visits <- state_sequences(MASS::bacteria, "ID", "y", "week", unit = 2, missing_middle = "carry")
#' representative_sequences(cluster_sequences(visits, k = 2))
#' @export
representative_sequences <- function(x, most = 3, radius = NULL) {
  if (!inherits(x, "trajmix_sequence_clusters")) abort_argument("x", "the result of `cluster_sequences()`", x)
  most <- check_count(most, "most", most = 100)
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
  subjects <- match(found$point, replace(x$subjects$point, x$subjects$weights == 0, 0L))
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
