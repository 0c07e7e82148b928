# The arguments of cluster_subjects(), their defaults, and the combinations that make no sense.

cluster_methods <- c("kmeans", "kmedoids", "ward", "average", "complete", "single", "dbscan", "grid")
correlation_distances <- c("pearson", "spearman", "kendall", "cosine")
category_distances <- c("matching", "jaccard")
distance_names <- c(
  euclidean = "Euclidean", manhattan = "Manhattan", minkowski = "Minkowski", pearson = "1 - Pearson's correlation",
  spearman = "1 - Spearman's correlation", kendall = "1 - Kendall's correlation", cosine = "1 - cosine",
  matching = "simple matching", jaccard = "Jaccard's", gower = "Gower's"
)

check_numbers <- function(values, name, wanted, is_valid = function(x) x > 0) {
  if (!is.null(values) && !(is.numeric(values) && length(values) > 0 && all(is.finite(values) & is_valid(values)))) {
    abort_argument(name, wanted, values)
  }
  sort(unique(values))
}

check_cluster_settings <- function(model, given) {
  settings <- list(
    k = if (!is.null(given$k)) check_cluster_counts(given$k),
    features = check_some_of(given$features, "features", names(feature_visits), optional = TRUE),
    method = check_one_of(given$method, "method", cluster_methods, optional = TRUE),
    distance = check_one_of(given$distance, "distance", names(distance_names), optional = TRUE),
    missing = check_one_of(given$missing, "missing", c("fill", "pairwise", "omit"), optional = TRUE),
    p = check_numbers(given$p, "p", "one number from 1 to 20", function(p) length(p) == 1 & p >= 1 & p <= 20),
    scale = check_flag(given$scale, "scale"), times = given$times, sample = check_sample_size(given$sample),
    min_visits = if (!is.null(given$min_visits)) check_count(given$min_visits, "min_visits"),
    eps = check_numbers(given$eps, "eps", "one or more numbers above 0"),
    cells = check_numbers(given$cells, "cells", "whole numbers from 2 to 1000", function(x) x %in% 2:1000),
    min_points = if (!is.null(given$min_points)) check_count(given$min_points, "min_points")
  )
  check_settings_apply(model, settings)
  if (identical(settings$distance, "minkowski")) {
    if (is.null(settings$p)) abort("argument", "`distance = \"minkowski\"` needs its power, `p`.")
    if (settings$p %in% 1:2) settings$distance <- c("manhattan", "euclidean")[settings$p]
  }
  settings
}

check_settings_apply <- function(model, settings) {
  only <- function(name, applies, use) {
    if (!is.null(settings[[name]]) && !isTRUE(applies)) abort("argument", "`", name, "` is only for ", use, ".")
  }
  is_path <- !model$is_timeless && is.null(settings$features)
  only("features", !model$is_timeless, "data with a `time`")
  only("min_visits", !model$is_timeless, "data with a `time`")
  only("times", is_path, "whole trajectories")
  only("p", settings$distance == "minkowski", "`distance = \"minkowski\"`")
  only("eps", settings$method == "dbscan", "`method = \"dbscan\"`")
  only("cells", settings$method == "grid", "`method = \"grid\"`")
  only("min_points", settings$method %in% c("dbscan", "grid"), "the methods \"dbscan\" and \"grid\"")
  if (identical(settings$missing, "fill") && !is_path) {
    abort("argument", "`missing = \"fill\"` is only for whole trajectories, where a subject's other visits fill a gap.")
  }
}

default_distance <- function(model) {
  kinds <- variable_kinds(model)
  if (!model$is_timeless || all(kinds == "number")) {
    return("euclidean")
  }
  if (all(kinds %in% c("binary", "nominal"))) "matching" else "gower"
}

# Fills in `missing`, the `method` and `k`. `has_gaps` says whether some subject lacks a variable.
settle_method <- function(model, has_gaps) {
  if (is.null(model$method)) model$method <- default_method(model, has_gaps)
  if (is.null(model$missing)) model$missing <- default_missing(model)
  if (is.null(model$k) && !model$method %in% c("dbscan", "grid")) model$k <- 2:6
  check_combination(model)
  if (model$method %in% c("dbscan", "grid") && !requireNamespace("dbscan", quietly = TRUE)) {
    abort("package", "`method = \"", model$method, "\"` needs the package dbscan. Install it.")
  }
  model
}

default_method <- function(model, has_gaps) {
  is_pairwise <- if (is.null(model$missing)) model$is_timeless && has_gaps else model$missing == "pairwise"
  if (model$distance == "euclidean" && !is_pairwise) "kmeans" else "kmedoids"
}

default_missing <- function(model) {
  needs_all <- model$distance %in% correlation_distances || model$method %in% c("kmeans", "grid")
  if (is_whole_path(model)) "fill" else if (model$is_timeless && !needs_all) "pairwise" else "omit"
}

is_whole_path <- function(model) {
  !model$is_timeless && is.null(model$features)
}

check_combination <- function(model) {
  refuse <- function(...) abort("combination", ...)
  why <- c(kmeans = "a mean is the centre of a cluster only in that distance", grid = "its cells lie in that space")
  if (model$method %in% names(why) && model$distance != "euclidean") {
    refuse(
      "`method = \"", model$method, "\"` needs the Euclidean distance, since ", why[[model$method]], ". For \"",
      model$distance, "\", use `method = \"", if (model$method == "grid") "dbscan" else "kmedoids", "\"`."
    )
  }
  if (model$missing == "pairwise" && model$method %in% names(why)) {
    refuse("`method = \"", model$method, "\"` needs every value. For `missing = \"pairwise\"`, use \"kmedoids\".")
  }
  if (model$missing == "pairwise" && model$distance %in% correlation_distances) {
    refuse("Correlations over different values cannot be compared, so `missing` cannot be \"pairwise\".")
  }
  if (model$method == "ward" && isTRUE(model$p > 2)) {
    refuse("Minkowski distances with `p` above 2 are no sums of squares, which Ward's method needs. Use \"average\".")
  }
}

check_distance_suits <- function(model) {
  kinds <- variable_kinds(model)
  refuse <- function(faulty, ...) {
    if (any(faulty)) abort("combination", ticked(names(kinds)[faulty]), ": ", ...)
  }
  is_label <- kinds %in% c("ordinal", "nominal")
  refuse(is_label & !model$is_timeless, "for a trajectory of three or more categories, use `cluster_sequences()`.")
  if (model$distance %in% category_distances && !is.null(model$features)) {
    abort("combination", "Features are numbers, and `distance = \"", model$distance, "\"` is for categories.")
  }
  switch(model$distance,
    gower = NULL,
    jaccard = refuse(kinds != "binary", "Jaccard's distance needs two values, a yes and a no. Use \"gower\"."),
    matching = refuse(kinds == "number", "matching is for categories. Make a factor, or use \"gower\"."),
    refuse(is_label, "`distance = \"", model$distance, "\"` is for numbers. Use \"gower\" for categories.")
  )
}

# Kendall's correlation compares every pair of values.
most_kendall_values <- 100

check_enough_values <- function(model, count) {
  least <- if (model$distance == "cosine") 2 else 3
  if (model$distance %in% correlation_distances && count < least) {
    abort("combination", "A correlation needs at least ", least, " values for each subject, but there are ", count, ".")
  }
  if (model$distance == "kendall" && count > most_kendall_values) {
    abort(
      "limit", "Kendall's correlation takes at most ", most_kendall_values,
      " values a subject. Use `distance = \"spearman\"`."
    )
  }
}
