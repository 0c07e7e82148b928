#' Cluster state sequences
#'
#' Finds types of pathway from the distances between sequences, for each of several numbers of clusters, and shows
#' the one with the highest mean silhouette width.
#'
#' @details
#' Ward's method joins, at each step, the two clusters whose union adds least to the discrepancy: it works on the
#' distances as they are, like `hclust(method = "ward.D")`, so each join loses the least of the share `explained`.
#' `"ward.D2"` and `cluster::agnes()` square them first, and give other clusters. Its solutions are nested.
#'
#' K-medoids finds the `k` sequences that lie closest to everyone, from several starts. Equal sequences are one point
#' with their total weight, which changes no result. A subject with no state at all is left out, and [left_out()]
#' lists it.
#'
#' Short sequences resemble each other, and so do missing states, even after normalisation. `summary()` gives each
#' cluster's periods that are `(missing)` or have `(ended)`. There is a warning if two clusters' mean numbers of known
#' periods differ by over a quarter of the longest sequence, and by over their standard deviation within clusters.
#' Then keep fewer periods, or impute.
#'
#' # Many subjects
#' With more than 10,000 distinct sequences, a sample of 4,000 is clustered, drawn in proportion to their weights, and
#' the rest are assigned. K-medoids takes three samples and keeps the medoids that lie closest to all subjects. Ward's
#' tree is cut into 200 branches, and the other subjects join the branch with the nearest medoid. Silhouettes and
#' discrepancy are then those of a sample. A type that is too rare to appear in it is not found: raise `sample`.
#'
#' # New sequences
#' `predict()` measures them with the costs of the clustering. Each joins the cluster of the nearest medoid or, with
#' Ward's method, of the nearest sequence that was clustered (the nearest branch, if that was a sample). A warning
#' counts any records of `newdata` that were not used, such as those after the last period.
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
  known <- known_periods(x)
  is_used <- known > 0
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
  points[c("weights", "numbered_rows")] <- list(space$weights, NULL)
  subjects <- list(ids = x$ids, first = first, point = point, ends = x$ends, known_periods = known[first])
  new_clusters(
    partition_space(space, k, method, sample, control),
    subjects = c(subjects, sampling), class = "trajmix_sequence_clusters", title = "Clusters of state sequences",
    left_out = left_out, model = sequence_model(x), data = x$numbered_rows,
    cautions = twin_label_cautions(x$recipe$states),
    lines = c(sequence_lines(x), Distance = describe_measure(measure, length(x$codes))),
    points = points, measure = measure, call = sequence_call(match.call())
  )
}

sequence_model <- function(x) {
  recipe <- x$recipe
  is_in_days <- isTRUE(recipe$kind != "numbers") && (recipe$kind == "dates" || !is.null(recipe$origin))
  list(
    weights = recipe$weights, cluster = recipe$cluster, columns = setdiff(unlist(recipe$columns), NA),
    numbers_rows = !is.null(x$numbered_rows),
    ends_unit = if (is_in_days) paste0(" (days from ", describe_origin(recipe), ")")
  )
}

# A gap between the clusters' mean numbers of known periods, as a share of the largest number.
most_follow_up_gap <- 0.25

follow_up_caution <- function(x) {
  known <- x$subjects$known_periods
  if (is.null(known)) {
    return(NULL)
  }
  class <- subject_clusters(x)
  means <- cluster_means(known, x$subjects$weights, class, x$model$ng)
  spread <- sqrt(stats::weighted.mean((known - means[class])^2, x$subjects$weights))
  if (diff(range(means)) > max(most_follow_up_gap * max(known), spread)) {
    caution(
      "follow_up", "The clusters differ in follow-up: their subjects have a known state in from ",
      decimals(min(means), 1), " to ", decimals(max(means), 1), " periods on average. They may describe who was ",
      "observed for how long, and not what happened. Keep fewer `periods`, or impute."
    )
  }
}

# The time in each state stands for every column that the sequences were read from.
#' @export
formative_columns.trajmix_sequence_clusters <- function(x, kept) {
  times <- Map(function(codes, count) {
    vapply(seq_len(count), function(state) rowSums(codes == state)[x$subjects$point[kept]], numeric(length(kept)))
  }, x$points$codes[[1]], lengths(x$points$recipe$states))
  names <- c("time in a state", x$model$columns)
  stats::setNames(rep(list(do.call(cbind, times)), length(names)), names)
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
  with_sequence_sampling(x, list(weights = weights))
}

#' @rdname cluster_sequences
#' @param object The result of [cluster_sequences()].
#' @param newdata A data frame like the one given to [state_sequences()], which is read in the same way, or anything
#'   that `x` may be. `NULL` means the subjects who were clustered.
#' @export
predict.trajmix_sequence_clusters <- function(object, newdata = NULL, ...) {
  check_no_prediction_type(...)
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
  if (!is_sequences(newdata)) raise_cautions(unused_records_caution(new$left_out, new$ids[[1]][used]))
  cluster_table(object, new$ids, class, !is.na(class))
}

# With `fill`, someone whose records all lie outside the periods would otherwise pass for someone who has none.
unused_records_caution <- function(left_out, assigned) {
  lost <- take_rows(left_out, which(left_out[[1]] %in% assigned))
  if (nrow(lost) > 0) {
    caution(
      "unused_records", "Not used from `newdata`: ", toString(describe_left_out(lost)), ". See ",
      naming("subject", unique(lost[[1]])), "."
    )
  }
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
