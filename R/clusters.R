# The result of any distance-based method. Its `model` has as much of a fit's as labels and colours need.

# Raise this, and migrate older results in check_clusters(), whenever a saved one would no longer open.
clusters_format <- 1L

# `found` is from partition_space(). `subjects` has, in an order that does not depend on that of the rows, their
# `ids` (a data frame of the subject column), `first` rows, `point`, and the fields of sampling_design(). `lines`
# describe the data and the distance. `left_out` is as left_out() returns it. `model` has the names of any `time`,
# `weights` and `cluster` columns. The dots are the `class`'s own, which implements predict(), plot(),
# cluster_profiles(), cluster_figures(), formative_columns() and reclustering().
new_clusters <- function(found, subjects, class, title, lines, left_out = NULL, model = list(), cautions = NULL, ...) {
  if (is.null(left_out)) {
    nothing <- list(unit = character(), row = integer(), reason = character())
    left_out <- beside(take_rows(subjects$ids, integer()), nothing)
  }
  model[c("subject", "noun", "step")] <- list(names(subjects$ids), "Cluster", 1L)
  x <- structure(class = c(class, "trajmix_clusters", "trajmix_derived"), c(found, list(
    format = clusters_format, model = model, subjects = subjects, title = title, lines = lines, left_out = left_out,
    cautions = cautions, ...
  )))
  x <- with_solution(x, preferred_solution(x))
  raise_cautions(cluster_cautions(x))
  x
}

is_clusters <- function(x) {
  inherits(x, "trajmix_clusters")
}

check_clusters <- function(x, name = "x", needs_subjects = TRUE) {
  check_result(x, name, "trajmix_clusters", c("cluster_subjects", "cluster_sequences"))
  if (x$format > clusters_format) {
    abort("format", "These clusters were saved by a later version of trajmix. Update the package.")
  }
  if (needs_subjects && is_stripped_clusters(x)) refuse_stripped()
}

# A row for each number of clusters.
solution_table <- function(x) {
  as_frame(do.call(Map, c(list(c), lapply(x$solutions, `[[`, "quality"))))
}

# A smaller share of the settings may split a single cloud by chance.
least_found <- 0.2

# The silhouette favours compact clusters, so methods that seek any shape go by what most of their settings find.
preferred_solution <- function(x) {
  table <- solution_table(x)
  if (is.null(table$found)) {
    return(c(which.max(table$silhouette), 1L)[1])
  }
  order(-ifelse(table$k == 1, least_found * sum(table$found), table$found), -table$silhouette * (1 - table$noise))[1]
}

with_solution <- function(x, number) {
  x$solution <- x$solutions[[number]]
  if (is.null(x$solution$class)) refuse_stripped()
  if (is_stripped_clusters(x)) x$subjects <- x$solution$subjects
  x$model[c("ng", "labels", "reference")] <- list(x$solution$k, NULL, 1L)
  x
}

#' Take another number of clusters
#'
#' A clustering keeps its solution for every `k` that it tried, and shows the one that its rule prefers.
#' This takes another, without clustering again. Names given by [relabel_classes()] are dropped.
#'
#' @param x The result of [cluster_subjects()] or [cluster_sequences()].
#' @param k Whole number: one of those that were tried.
#' @return `x`, with `k` clusters.
#' @examples
#' set.seed(1)
#' pick_clusters(cluster_subjects("weight", ChickWeight, subject = "Chick", time = "Time"), 3)
#' @export
pick_clusters <- function(x, k) {
  check_clusters(x, needs_subjects = FALSE)
  tried <- solution_table(x)$k
  if (!is_number(k) || !k %in% tried) abort_argument("k", paste("one of those tried:", toString(tried)), k)
  x <- with_solution(x, match(k, tried))
  raise_cautions(solution_cautions(x))
  x
}

# Each subject's cluster, or NA for noise.
subject_clusters <- function(x) {
  x$solution$class[x$subjects$point]
}

# Of all subjects, noise included.
cluster_shares <- function(x) {
  cluster_totals(x$subjects$weights, subject_clusters(x), x$model$ng) / sum(x$subjects$weights)
}

cluster_sizes <- function(x) {
  cluster_totals(x$subjects$counts, subject_clusters(x), x$model$ng)
}

# The first subject with any weight at each of some `points`.
point_subjects <- function(x, points) {
  match(points, replace(x$subjects$point, x$subjects$weights == 0, 0L))
}

# As class_probs() returns it, for any `ids` (a data frame) and their `class`.
# Noise `is_known` to be in no cluster.
cluster_table <- function(x, ids, class, is_known = !is.na(class)) {
  probabilities <- lapply(seq_len(x$model$ng), function(k) replace(as.double(class %in% k), !is_known, NA))
  names(probabilities) <- paste0("prob", seq_along(probabilities))
  beside(ids, c(list(class = class_column(x, class)), probabilities))
}

cluster_probs <- function(x, newdata) {
  check_clusters(x, "fit", needs_subjects = is.null(newdata))
  if (!is.null(newdata)) {
    return(stats::predict(x, newdata))
  }
  listed <- order(x$subjects$first)
  cluster_table(x, take_rows(x$subjects$ids, listed), subject_clusters(x)[listed], TRUE)
}

# `asked` is a kind of result that only a model has.
refuse_model_type <- function(asked, instead) {
  abort(
    "argument", "Clusters have no ", asked, ": they only group subjects by distance, without a model that gives ",
    "fitted values, probabilities or risks. ", instead
  )
}

check_no_prediction_type <- function(...) {
  if ("type" %in% ...names()) {
    refuse_model_type("`type` of prediction", "Leave it out, to assign subjects. `distal_outcome()` gives outcomes.")
  }
}

# For so many new subjects. `between(from, to)` gives the distances from some of them to points of the clustering.
nearest_clusters <- function(x, between, count) {
  x$solution$class[nearest_points(between, seq_len(count), x$solution$exemplars)]
}

permute_clusters <- function(x, order) {
  x$solution <- permute_partition(x$solution, order)
  x$model[c("labels", "reference")] <- list(x$model$labels[order], 1L)
  x
}

cluster_cautions <- function(x) {
  c(x$cautions, solution_cautions(x))
}

solution_cautions <- function(x) {
  c(size_caution(list(model = x$model, classes = list(expected = cluster_sizes(x)))), follow_up_caution(x))
}
