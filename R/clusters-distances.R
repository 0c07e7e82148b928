# From subjects' values to coordinates, between which the core measures distances.

# The `centre` and `spread` of each column. The times of a trajectory share theirs, so that it keeps its shape.
learn_scaling <- function(model, values, sampling) {
  variable <- value_variables(model)
  group <- if (is_whole_path(model)) variable else seq_along(variable)
  scaling <- vapply(split(seq_along(group), group), function(columns) {
    weights <- rep(sampling$weights, length(columns))
    known <- which(!is.na(values[, columns]) & weights > 0)
    kind <- if (is.null(model$features)) variable_kinds(model)[[variable[columns[1]]]] else "number"
    column_scaling(model, values[, columns][known], weights[known], kind, value_names(model)[group[columns[1]]])
  }, numeric(2))
  list(centre = unname(scaling[1, group]), spread = unname(scaling[2, group]))
}

column_scaling <- function(model, values, weights, kind, name) {
  if (length(values) == 0 || diff(range(values)) <= 1e-13 * max(abs(values))) {
    abort("constant_outcome", "`", name, "` does not vary among the subjects who can be used. Leave it out.")
  }
  if (max(2, model$p) * log10(max(abs(values))) > 250) {
    abort("limit", "`", name, "` reaches ", signif(max(abs(values)), 2), ", too large for a distance. Rescale it.")
  }
  if (model$distance == "gower" && kind %in% c("number", "ordinal")) {
    return(c(min(values), diff(range(values))))
  }
  if (!is_scaled(model)) {
    return(c(0, 1))
  }
  centre <- stats::weighted.mean(values, weights)
  variance <- stats::weighted.mean((values - centre)^2, weights) * length(values) / (length(values) - 1)
  c(if (model$distance == "cosine") 0 else centre, sqrt(variance))
}

is_scaled <- function(model) {
  model$scale && !model$distance %in% c(category_distances, "gower")
}

# Of the variables or, if there are any, their features.
value_names <- function(model) {
  names <- names(model$variables)
  if (is.null(model$features)) names else paste(model$features, "of", rep(names, each = length(model$features)))
}

# What rounding adds depends on the units, and would decide which values are equal.
scaled_digits <- 12

scaled_values <- function(model, values) {
  rows <- nrow(values)
  scaled <- (values - rep(model$scaling$centre, each = rows)) / rep(model$scaling$spread, each = rows)
  if (is_scaled(model) || model$distance == "gower") round(scaled, scaled_digits) else scaled
}

# Vectors whose cosine is the correlation.
correlation_vectors <- function(distance, x) {
  if (distance == "kendall") {
    pairs <- utils::combn(ncol(x), 2)
    return(sign(x[, pairs[1, ], drop = FALSE] - x[, pairs[2, ], drop = FALSE]))
  }
  if (distance == "spearman") x[] <- vapply(seq_len(ncol(x)), function(j) rowSums(sign(x[, j] - x)), numeric(nrow(x)))
  if (distance == "cosine") x else x - rowMeans(x)
}

# For each subject, why it has no correlation with anyone, or NA.
undefined_distances <- function(model, values) {
  if (!model$distance %in% correlation_distances) {
    return(rep(NA_character_, nrow(values)))
  }
  x <- scaled_values(model, values)
  is_flat <- rowSums(x != if (model$distance == "cosine") 0 else x[, 1]) == 0
  ifelse(is_flat, "values that are all equal, and so have no correlation", NA_character_)
}

subject_coordinates <- function(model, values) {
  x <- scaled_values(model, values)
  if (!model$distance %in% correlation_distances) {
    return(x)
  }
  x <- correlation_vectors(model$distance, x)
  round(x / sqrt(rowSums(x^2)), scaled_digits)
}

core_metric <- function(model) {
  name <- switch(model$distance, euclidean = , manhattan = , minkowski = "minkowski", matching = , gower = "gower",
                 jaccard = "jaccard", "chord")
  list(name = name, power = switch(model$distance, manhattan = 1, minkowski = model$p, 2))
}

# A function like a space's between(), from rows of `first` to rows of `second`.
coordinate_distances <- function(model, first, second, threads = 1L) {
  function(from, to) {
    metric_between(core_metric(model), t(first[from, , drop = FALSE]), t(second[to, , drop = FALSE]), threads)
  }
}

# The space of some `coordinates`, which it keeps, with a `point` for each subject.
coordinate_space <- function(model, coordinates, point, sampling, control) {
  threads <- thread_count(control, nrow(coordinates) < 1000)
  among <- function(points) metric_among(core_metric(model), t(coordinates[points, , drop = FALSE]), threads)
  between <- coordinate_distances(model, coordinates, coordinates, threads)
  space <- new_space(point, sampling, among, between, is_squared = model$distance == "euclidean")
  c(space, list(coordinates = coordinates, point = point))
}

subject_space <- function(read, control) {
  coordinates <- subject_coordinates(read$model, read$values)
  point <- row_ranks(coordinates)
  coordinates <- coordinates[match(seq_len(max(point)), point), , drop = FALSE]
  coordinate_space(read$model, coordinates, point, read$subjects, control)
}
