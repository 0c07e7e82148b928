# Clusters without their subjects. Each cluster is kept as if it were one subject, with the weight of them all.

strip_clusters <- function(x) {
  check_clusters(x, "fit", needs_subjects = FALSE)
  if (is_stripped_clusters(x)) {
    return(x)
  }
  if (is.null(x$solution$centres)) {
    abort(
      "argument", "These clusters are defined by some of their subjects, whose values assign new ones, so the data ",
      "cannot be removed. Only k-means has averages as its centres. To share the results, use `report_clusters()`."
    )
  }
  x$solution <- anonymous_solution(x$solution, x$subjects)
  if (is.null(x$solution$centres)) {
    abort("argument", "A cluster has one subject, whose data are its centre. Take fewer with `pick_clusters()`.")
  }
  x$solutions <- lapply(x$solutions, anonymous_solution, x$subjects)
  x$lines <- c(left_out_line(x), x$lines)
  x[c("data", "visits", "values", "coordinates", "left_out", "call")] <- list(NULL)
  x$subjects <- x$solution$subjects
  without_named_subjects(x)
}

is_stripped_clusters <- function(x) {
  !is.null(x$solution$subjects)
}

# update() repeats the call.
#' @exportS3Method stats::getCall trajmix_subject_clusters
getCall.trajmix_subject_clusters <- function(x, ...) {
  check_no_dots(...)
  check_clusters(x)
  x$call
}

# Where a centre is one subject's values, only the quality is kept.
anonymous_solution <- function(solution, subjects) {
  k <- solution$k
  totals <- lapply(subjects[c("weights", "counts")], cluster_totals, solution$class[subjects$point], k)
  if (any(totals$counts < 2)) {
    return(solution[c("k", "quality")])
  }
  ids <- as_frame(stats::setNames(list(rep(NA, k)), names(subjects$ids)))
  c(solution[c("k", "quality", "centres", "widths")], list(
    class = seq_len(k), medoids = seq_len(k),
    subjects = c(totals, list(ids = ids, point = seq_len(k)), subjects["uncounted"])
  ))
}
