#' Cluster subjects by their variables, trajectories or growth features
#'
#' Groups subjects who lie close together, with no model of how the data arose. It tries several numbers of
#' clusters, and shows the one with the highest mean silhouette width.
#'
#' @details
#' # What is compared
#' | Give | Subjects are compared on |
#' |---|---|
#' | No `time` | Their values of the `variables` |
#' | `time` | Their whole trajectories, at the same `times` |
#' | `time` and `features` | Summaries of each subject's own visits |
#'
#' Data are long if `time` names one column. Otherwise they are wide, and `variables` and `time` are the `outcome`
#' and `time` of [from_wide()], as in `cluster_subjects("bmi", data, time = c(0, 6, 12))` for `bmi1` to `bmi3`.
#'
#' If visits share their times, those are the `times`. Irregular visits are interpolated, to as many evenly spaced
#' times as the median subject has visits, from the median first visit to the median last one. Measurements of one
#' subject at one time are averaged.
#'
#' | Feature | Meaning | Visits needed |
#' |---|---|---|
#' | `"mean"`, `"first"`, `"last"`, `"min"`, `"max"` | Of the measurements | 1 |
#' | `"change"`, `"sd"` | The last minus the first; the standard deviation | 2 |
#' | `"slope"` | Of the least squares line | 2 |
#' | `"curvature"` | The coefficient of squared time in the least squares parabola | 3 |
#' | `"residual_sd"` | The standard deviation about the line | 3 |
#'
#' Features of few or close visits are noisy, and may form clusters of their own. Raise `min_visits` against that.
#'
#' # Missing values
#' | `missing` | What happens | Default for |
#' |---|---|---|
#' | `"fill"` | A straight line joins a subject's visits, and the first and last are carried outwards | Trajectories |
#' | `"pairwise"` | Two subjects are compared on the values that both have | Variables, where it can be used |
#' | `"omit"` | A subject who lacks a value is left out | Features |
#'
#' Categories are carried forward, not joined by a line. Carrying assumes that nothing changed after the last
#' visit. Where many drop out, shorten `times` or use [fit_lcmm()], which assumes only that visits are missing at
#' random. `"pairwise"` is not for k-means, grids or correlations. If two subjects have no value in common, it
#' leaves out the one with fewer. The printout counts all this, and [left_out()] lists the subjects.
#'
#' # Distances
#' | `distance` | For | Meaning |
#' |---|---|---|
#' | `"euclidean"`, `"manhattan"`, `"minkowski"` | Numbers | The root of summed differences to the power 2, 1 or `p` |
#' | `"pearson"`, `"spearman"`, `"kendall"` | Numbers | 1 minus the correlation: shape, whatever the level or size |
#' | `"cosine"` | Numbers | 1 minus the uncentred correlation: proportions, whatever the size |
#' | `"matching"` | Categories | The share of values that differ |
#' | `"jaccard"` | Yes or no | The same, among those where either subject has a yes |
#' | `"gower"` | Any mixture | The mean difference: over the range for numbers and ordered factors, 0 or 1 otherwise |
#'
#' The default is Euclidean for trajectories and numbers, matching for unordered categories, and otherwise Gower's.
#' With `scale`, each number is divided by its standard deviation, so its unit has no effect. A trajectory has one
#' for all its times, and keeps its shape.
#'
#' # Methods
#' | `method` | Finds | A new subject joins |
#' |---|---|---|
#' | `"kmeans"` | Compact clusters about means, by Euclidean distance | The nearest mean |
#' | `"kmedoids"` | Compact clusters about real subjects, less swayed by outliers | The nearest medoid |
#' | `"ward"`, `"average"`, `"complete"`, `"single"` | A tree of nested clusters | The nearest subject |
#' | `"dbscan"` | Dense regions of any shape, and noise | The nearest core subject within `eps` |
#' | `"grid"` | Dense cells that touch, and noise | Its cell, or the nearest dense one that touches it |
#'
#' The default is k-means where it can be used, and otherwise k-medoids. Both keep the best of several starts.
#' Ward's method keeps the [discrepancy][trajmix_clusters] small, so it is `hclust()`'s `"ward.D2"` for Euclidean
#' distances, and `"ward.D"` for others.
#'
#' The last two methods need the package dbscan, and find the number of clusters themselves. They try several
#' values of `eps` or `cells`, and show the number above 1 that most of those give. If none comes from a fifth
#' of them, they show one cluster.
#' Among settings that give one number, they keep the best balance of wide silhouettes and
#' little noise. Subjects who are noise have the class `NA`. For more than three values a subject, the grid lies
#' over the first two principal components. A grid often breaks a thin cluster into pieces, so look at the map.
#'
#' # Many subjects
#' Subjects with equal values are handled as one. Beyond 10,000 distinct ones, k-medoids, trees and DBSCAN cluster
#' samples of 4,000 and assign the rest. The default `min_points` is then the sample's, scaled up to all subjects;
#' with one too low for a sample, DBSCAN takes everyone. k-means and grids always do, and use a sample only for the
#' silhouettes, discrepancy and medoids. A matrix of distances may take 4 GB, which
#' `options(trajmix.distance_gb = )` changes.
#'
#' @param variables Character vector of columns, or a one-sided formula such as `~ log(bili) + albumin`.
#' @param data Data frame.
#' @param k Whole numbers: the numbers of clusters to try, by default 2 to 6. For `"dbscan"` and `"grid"`, those
#'   to accept, by default any.
#' @param ... Not used: later arguments need their full names.
#' @param subject String: the column of ids. Only long data need one.
#' @param time String: the column of times in long data. For wide data, see [from_wide()].
#' @param features Character vector: see "What is compared".
#' @param method,distance,missing Strings: see the sections below.
#' @param p Number of at least 1: the power of `"minkowski"`.
#' @param scale Logical: divide numbers by their standard deviations? Gower's distance always uses ranges.
#' @param times Vector of the kind of the time column: where trajectories are compared.
#' @param min_visits Whole number: subjects with fewer measurements of a variable are left out.
#' @param eps Numbers, for `"dbscan"`: the radii of a neighbourhood to try, in units of the distance. By default,
#'   14 that give the median subject from 0.8 to 8 times `min_points` neighbours.
#' @param cells Whole numbers, for `"grid"`: the numbers of cells along each axis to try.
#' @param min_points Whole number: the subjects that make a neighbourhood or cell dense. By default, for a
#'   neighbourhood, half the root of their number, from 4 to 50. For a cell, both 35% and 100% of the mean of the
#'   occupied cells are tried. Touching cells with fewer subjects than that default neighbourhood are noise.
#' @param weights String: a column of sampling weights.
#' @param cluster String: a column of sampling units, such as clinics. It affects only the standard errors of
#'   later analyses, such as [class_predictors()].
#' @param sample Whole number: the most distinct subjects whose distances are held at once, or `Inf`.
#' @param control The result of [trajmix_control()], of which `starts`, `threads` and `seed` are used.
#' @return A list of class `trajmix_subject_clusters` and [`trajmix_clusters`][trajmix_clusters].
#'   [`predict()`][predict.trajmix_subject_clusters] assigns new subjects, and
#'   [`plot()`][plot.trajmix_subject_clusters] draws the clusters.
#' @seealso [cluster_stability()], [cross_classes()], [report_clusters()], and `vignette("clusters", "trajmix")`.
#' @examples
#' set.seed(1)
#' chicks <- cluster_subjects("weight", ChickWeight, subject = "Chick", time = "Time")
#' summary(chicks)
#' plot(pick_clusters(chicks, 3))
#'
#' cluster_subjects(
#'   ~ log(weight), ChickWeight, 3, subject = "Chick", time = "Time", features = c("mean", "slope")
#' )
#'
#' entry <- subset(survival::pbcseq, day == 0)
#' cluster_subjects(~ age + log(bili) + log(chol) + hepato + ordered(stage), entry, subject = "id")
#' @export
cluster_subjects <- function(variables, data, k = NULL, ..., subject = NULL, time = NULL, features = NULL,
                             method = NULL, distance = NULL, missing = NULL, p = NULL, scale = TRUE, times = NULL,
                             min_visits = NULL, eps = NULL, cells = NULL, min_points = NULL, weights = NULL,
                             cluster = NULL, sample = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  model <- declare_clustering(variables, data, subject, time, weights, cluster)
  settings <- check_cluster_settings(model, list(
    k = k, features = features, method = method, distance = distance, missing = missing, p = p, scale = scale,
    times = times, min_visits = min_visits, eps = eps, cells = cells, min_points = min_points, sample = sample
  ))
  read <- read_clustering(model, data, settings)
  space <- subject_space(read, check_control(control))
  found <- partition_space(space, read$model$k, subject_partitioner(read$model), settings$sample, control)
  new_clusters(
    found, c(read$subjects, list(point = space$point)), "trajmix_subject_clusters", clustering_title(read$model),
    clustering_lines(read), read$left_out, read$model, c(read$cautions, carried_caution(read)),
    data = read$data, visits = read$visits, values = read$values, coordinates = space$coordinates,
    call = clustering_call(match.call())
  )
}

# Under do.call() the call holds the data themselves, and a formula its environment.
clustering_call <- function(call) {
  call[[1]] <- quote(cluster_subjects)
  call$data <- shown_argument("data", call$data, NULL)
  if (inherits(call$variables, "formula")) attributes(call$variables) <- NULL
  call
}

subject_partitioner <- function(model) {
  switch(model$method,
    kmeans = kmeans_partitions,
    dbscan = density_partitions(model),
    grid = grid_partitions(model),
    model$method
  )
}

#' Assign new subjects to clusters
#'
#' New subjects are read, filled in and scaled as the clustered ones were, and each is assigned on its own.
#' [cluster_subjects()] lists each method's rule. Someone who equals a clustered subject joins that one's cluster.
#'
#' @param object The result of [cluster_subjects()].
#' @param newdata Data frame, laid out like the clustered data. By default, the clustered subjects.
#' @param ... Not used.
#' @return A data frame as from [class_probs()]. Noise has the `class` `NA` and probabilities of 0. A subject who
#'   cannot be assigned, for lack of values, has `NA` throughout, and a warning says why.
#' @examples
#' set.seed(1)
#' chicks <- cluster_subjects("weight", ChickWeight, 3, subject = "Chick", time = "Time")
#' predict(chicks, data.frame(Chick = "new", Time = c(0, 10, 21), weight = c(41, 130, 320)))
#' @export
predict.trajmix_subject_clusters <- function(object, newdata = NULL, ...) {
  check_no_prediction_type(...)
  check_no_dots(...)
  check_clusters(object, "object", needs_subjects = FALSE)
  if (is.null(newdata)) {
    return(class_probs(object))
  }
  model <- without_sampling(object$model)
  check_rowwise(list(model$design))
  newdata <- clustering_columns(model, newdata, "newdata")
  records <- read_records(model, newdata)
  records <- coded_records(model, records)
  table <- subject_table(model, records)
  reason <- ifelse(is.na(table$reason), undefined_distances(model, table$values), table$reason)
  coordinates <- subject_coordinates(model, table$values[is.na(reason), , drop = FALSE])
  class <- replace(rep(NA_integer_, length(reason)), is.na(reason), assign_coordinates(object, coordinates))
  reason[class %in% 0] <- "no value in common with a clustered subject"
  raise_cautions(unassigned_caution(records$ids[[1]], reason))
  listed <- order(records$first)
  cluster_table(object, take_rows(records$ids, listed), replace(class, class %in% 0, NA)[listed], is.na(reason)[listed])
}

unassigned_caution <- function(ids, reason) {
  lost <- which(!is.na(reason))
  if (length(lost) > 0) {
    described <- describe_left_out(as_frame(list(unit = rep("subject", length(lost)), reason = reason[lost])))
    caution("unassigned", "Not assigned: ", toString(described), ". See ", naming("subject", ids[lost]), ".")
  }
}

# The cluster of each row: NA for noise, and 0 for one that cannot be compared.
assign_coordinates <- function(x, coordinates) {
  solution <- x$solution
  if (nrow(coordinates) == 0) {
    return(integer())
  }
  if (!is.null(solution$centres)) {
    return(nearest_centres(coordinates, solution$centres))
  }
  if (!is.null(solution$grid)) {
    return(solution$class[nearest_cell(solution, x$coordinates, coordinates)])
  }
  point <- row_ranks(rbind(x$coordinates, coordinates))
  twin <- match(point[-seq_len(nrow(x$coordinates))], point[seq_len(nrow(x$coordinates))])
  between <- coordinate_distances(x$model, coordinates, x$coordinates)
  found <- nearest_in_sets(between, seq_len(nrow(coordinates)), list(solution$exemplars))[[1]]
  class <- solution$class[solution$exemplars[found$nearest]]
  class[found$distance > c(solution$eps, Inf)[1]] <- NA
  class[is.infinite(found$distance)] <- 0L
  ifelse(is.na(twin), class, solution$class[twin])
}
