# Clusters as the classes that class_predictors(), distal_outcome() and class_characteristics() relate to other
# variables. Clusters have no model of their errors, so their assignments are taken as given.

# As given_classes(), with the `clusters` themselves.
cluster_classes <- function(x) {
  check_clusters(x, "fit")
  check_several_classes(x)
  assigned <- subject_clusters(x)
  kept <- which(!is.na(assigned))
  sampling <- lapply(x$subjects[intersect(c("weights", "counts", "cluster"), names(x$subjects))], `[`, kept)
  sampling$weights <- sampling$weights * sum(sampling$counts) / sum(sampling$weights)
  units <- list(subject = seq_along(kept), assigned = assigned[kept], is_measured = rep(TRUE, length(kept)))
  ids <- take_rows(x$subjects$ids, kept)
  classes <- given_classes(ids, sampling, units, x$model$ng, x$model$labels, x$model$reference)
  classes$model$noun <- x$model$noun
  classes[c("noun", "names")] <- list(class_noun(x), class_names(x))
  c(classes, list(clusters = x, kept = kept, noise = x$subjects$ids[[1]][is.na(assigned)]))
}

# The fit or the clustering that the classes came from.
class_source <- function(classes) {
  if (is.null(classes$clusters)) classes$fit else classes$clusters
}

# `method` is the user's, or NULL.
cluster_step_method <- function(method) {
  if (!is.null(method) && method != "modal") {
    abort(
      "argument", "Clusters have no probabilities of membership, which `method = \"", method, "\"` needs. Leave ",
      "`method` out, to take the assignments as given."
    )
  }
  "modal"
}

given_clusters_note <- paste(
  "assignments to clusters are taken as given, so the results describe these clusters,",
  "and ignore that another sample would give others"
)

# As formative_values(): the columns that were clustered.
cluster_formative <- function(classes) {
  if (is.null(classes$clusters)) list() else formative_columns(classes$clusters, classes$kept)
}

formative_columns <- function(x, kept) {
  UseMethod("formative_columns")
}

#' @export
formative_columns.trajmix_subject_clusters <- function(x, kept) {
  records <- read_records(x$model, x$data)
  subject <- match(records$first, x$subjects$first[kept])[records$subject]
  formative <- lapply(records$columns, subject_summaries, subject, length(kept))
  if (is.null(x$model$wide)) {
    return(formative)
  }
  waves <- plain_columns(take_rows(x$data[x$model$columns], x$subjects$first[kept]), column_codes(x$data, NULL))
  c(formative[!names(formative) %in% "y"], lapply(waves, subject_summaries, seq_along(kept), length(kept)))
}

# Which of the `variables` of a table of characteristics formed the clusters, and so must not be tested.
formed_clusters <- function(classes, design, values) {
  formative <- cluster_formative(classes)
  unlist(Map(function(variable, value) {
    own <- subject_summaries(value, seq_along(value), length(value))[, "mean"]
    any(columns_in(variable, design$columns) %in% names(formative)) || !is.na(formative_twin(formative, own))
  }, variables_of(design$terms), values))
}
