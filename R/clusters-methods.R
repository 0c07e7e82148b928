#' Results of a cluster or sequence analysis
#'
#' What can be done with the result of [cluster_subjects()] or [cluster_sequences()].
#'
#' @details
#' * `silhouette` is (b - a) / max(a, b), where a is a subject's mean distance to the rest of its cluster, and b
#'   to the nearest other cluster. A mean above 0.5 shows clear clusters, and one of 0.25 or less none.
#' * `explained` is the share of the discrepancy that lies between clusters. It rises with `k`: look for where it
#'   levels off.
#' * `pseudo_f` is Calinski and Harabasz's ratio of the discrepancy between clusters to that within them, each over
#'   its degrees of freedom. It is no test.
#' * `smallest` is the share of subjects in the smallest cluster, and `noise` the share in none.
#'
#' The discrepancy of a group is the sum of the distances between all its pairs, divided by its size. Only
#' `distance = "euclidean"` is squared first, which makes it the sum of squares. A cluster's medoid is the member with
#' the least total distance to the others. All follow the weights, and leave out subjects who are in no cluster. Where
#' a sample was clustered, they are those of the sample.
#'
#' [class_probs()] gives the assignments, with probabilities of 0 and 1. [pick_clusters()] takes another `k`, and
#' [relabel_classes()] renumbers or names the clusters. To share the results, use [report_clusters()] or, after
#' k-means, [strip_data()].
#'
#' @param x,object The result of [cluster_subjects()] or [cluster_sequences()].
#' @param table String: a row for each of the `"clusters"`, each `"k"` that was tried, or each of the `"subjects"`.
#' @param data Data frame with the subjects' ids, in any layout. By default, the columns that [cluster_subjects()] used.
#' @param newdata Data frame of new subjects, who are assigned by `predict()`.
#' @param ... Not used.
#' @return `tidy()` gives a data frame. By cluster, it has the `class`, the number of `subjects`, their weighted
#'   `share`, their mean `silhouette` width and the id of the `medoid`. By `k`, it has the measures above, any
#'   setting with the number of settings that `found` it, and which is `chosen`.
#'   By subject, it has the id, `class`, `silhouette` width and `neighbour` cluster.
#'
#'   `glance()` gives one row: `ng`, `nobs` and the measures. `summary()`
#'   gives a list with the tables `clusters` and `k`, whose printout also describes each cluster.
#'
#'   `augment()` adds `.class` and the columns of 0 and 1 to each row. They are `NA` for a subject who was left out.
#' @examples
#' set.seed(1)
#' chicks <- cluster_subjects("weight", ChickWeight, 2:4, subject = "Chick", time = "Time")
#' summary(chicks)
#' tidy(chicks)
#' tidy(chicks, "k")
#' glance(chicks)
#' nobs(chicks)
#' head(augment(chicks, ChickWeight))
#' @name trajmix_clusters
NULL

#' @rdname trajmix_clusters
#' @export
tidy.trajmix_clusters <- function(x, table = c("clusters", "k", "subjects"), ...) {
  check_customary_dots(...)
  wanted <- check_choice(table)
  check_clusters(x, needs_subjects = wanted == "subjects")
  if (wanted == "k") {
    table <- solution_table(x)
    settings <- do.call(rbind, lapply(x$solutions, `[[`, "setting"))
    return(as_frame(c(table, as.data.frame(settings), list(chosen = table$k == x$model$ng))))
  }
  if (wanted == "subjects") {
    listed <- order(x$subjects$first)
    own <- lapply(x$solution[c("class", "silhouette", "neighbour")], `[`, x$subjects$point[listed])
    own[c("class", "neighbour")] <- lapply(own[c("class", "neighbour")], class_column, fit = x)
    return(beside(take_rows(x$subjects$ids, listed), own))
  }
  as_frame(list(
    class = class_column(x, seq_len(x$model$ng)), subjects = cluster_sizes(x), share = cluster_shares(x),
    silhouette = x$solution$widths, medoid = x$subjects$ids[[1]][point_subjects(x, x$solution$medoids)]
  ))
}

#' @rdname trajmix_clusters
#' @export
glance.trajmix_clusters <- function(x, ...) {
  check_no_dots(...)
  quality <- x$solution$quality
  as_frame(c(list(ng = x$model$ng, nobs = nobs(x)), quality[!names(quality) %in% c("k", "found")]))
}

#' @rdname trajmix_clusters
#' @export
augment.trajmix_clusters <- function(x, data = NULL, newdata = NULL, ...) {
  check_no_dots(...)
  check_clusters(x)
  shown <- if (!is.null(newdata)) newdata else if (is.null(data)) x[["data"]] else data
  check_data_frame(shown, if (is.null(newdata)) "data" else "newdata")
  # It refuses data whose subjects cannot be matched.
  if (is.null(newdata)) related_ids(list(ids = x$subjects$ids, clusters = x), shown)
  by_row <- row_probs(x, newdata, shown)
  beside(shown, stats::setNames(by_row, paste0(".", names(by_row))))
}

#' @rdname trajmix_clusters
#' @export
nobs.trajmix_clusters <- function(object, ...) {
  check_customary_dots(...)
  as.integer(sum(object$subjects$counts))
}

noise_count <- function(x) {
  as.integer(sum(x$subjects$counts[is.na(subject_clusters(x))]))
}

#' @rdname trajmix_clusters
#' @export
summary.trajmix_clusters <- function(object, ...) {
  check_no_dots(...)
  profiles <- if (!is_stripped_clusters(object)) cluster_profiles(object)
  structure(c(cluster_overview(object), list(profiles = profiles)), class = "trajmix_clusters_summary")
}

# Tables that say what each cluster is like. Each has the `title`, `columns` and `left` of print_table().
cluster_profiles <- function(x) {
  UseMethod("cluster_profiles")
}

cluster_overview <- function(x) {
  list(
    title = x$title, lines = cluster_lines(x), clusters = tidy(x), k = tidy(x, "k"), rule = choice_rule(x),
    noise = c(noise_count(x), 1 - sum(cluster_shares(x))), notes = c(structure_notes(x), cluster_cautions(x))
  )
}

cluster_lines <- function(x) {
  setting <- x$solution$setting
  sizes <- whole(c(nobs(x), x$subjects$uncounted, x$sampled))
  c(
    Subjects = paste0(
      sizes[1], sprintf(", weighted by %s", x$model$weights),
      if (x$subjects$uncounted > 0) paste0("; ", sizes[2], " more of weight zero are assigned but not counted")
    ),
    left_out_line(x), x$lines,
    Method = paste(c(x$method, sprintf("%s = %s", names(setting), setting)), collapse = "; "),
    Sample = if (!is.null(x$sampled)) {
      paste0(
        sizes[3], " of ", sizes[4], " distinct subjects give the silhouettes, discrepancy and medoids",
        sprintf(", and were clustered; the rest go with %s", x$assignment)
      )
    }
  )
}

left_out_line <- function(x) {
  c(`Left out` = if (NROW(x$left_out) > 0) paste(describe_left_out(x$left_out), collapse = "; "))
}

# Kaufman and Rousseeuw's threshold.
least_silhouette <- 0.25

separation_note <- function(x) {
  if (isTRUE(x$solution$quality$silhouette <= least_silhouette)) {
    paste(
      "A mean silhouette width of", least_silhouette, "or less shows no real separation:",
      if (is.null(x$solution$setting)) {
        "these clusters divide up a continuum, and are not distinct types."
      } else {
        "unless these clusters are long or curved, they are not distinct types."
      }
    )
  }
}

structure_notes <- function(x) {
  tried <- solution_table(x)$k
  shown <- c(x$model$ng, tried[preferred_solution(x)])
  c(
    separation_note(x),
    if (is.null(x$solution$setting) && sum(tried > 1) > 1 && all(shown == max(tried))) {
      "The largest k that was tried has the highest silhouette width. Try larger ones too."
    }
  )
}

#' @rdname trajmix_clusters
#' @export
print.trajmix_clusters <- function(x, ...) {
  check_customary_dots(...)
  print.trajmix_clusters_summary(cluster_overview(x))
  invisible(x)
}

#' @export
print.trajmix_clusters_summary <- function(x, ...) {
  check_customary_dots(...)
  cat(x$title, "\n\n", sep = "")
  print_labelled(x$lines)
  for (table in c(list(k_table(x$k, x$rule), sizes_table(x)), x$profiles)) {
    if (!is.null(table)) print_table(table$title, table$columns, table$left)
  }
  print_notes(x$notes)
  invisible(x)
}

choice_rule <- function(x, k = x$model$ng) {
  table <- solution_table(x)
  if (table$k[preferred_solution(x)] != k) {
    return("picked")
  }
  if (is.null(table$found)) {
    return("highest silhouette width")
  }
  if (k == 1) "no other number found by a fifth of the settings" else "number above 1 found most often"
}

k_table <- function(table, rule) {
  if (nrow(table) > 1) {
    columns <- list(
      k = paste0(table$k, ifelse(table$chosen, " *", "")), Silhouette = blank_decimals(table$silhouette, 3),
      `Explained, %` = percent(table$explained), `Pseudo F` = blank_decimals(table$pseudo_f, 1),
      `Smallest, %` = percent(table$smallest)
    )
    if (any(table$noise > 0)) columns$`Noise, %` <- percent(table$noise)
    settings <- lapply(table[intersect(c("found", "eps", "cells", "min_points"), names(table))], format)
    names(settings) <- sub("found", "Found", names(settings))
    list(title = paste0("Number of clusters (* ", rule, ")"), columns = c(columns, settings), left = 1)
  }
}

sizes_table <- function(overview) {
  table <- overview$clusters
  quality <- overview$k[overview$k$chosen, ]
  columns <- list(
    Cluster = as.character(table$class), Subjects = whole(table$subjects),
    `Share, %` = percent(table$share), Silhouette = blank_decimals(table$silhouette, 2),
    Medoid = ifelse(is.na(table$medoid), "", gsub("^\"|\"$", "", show_values(table$medoid)))
  )
  if (overview$noise[1] > 0) {
    noise <- c("None (noise)", whole(overview$noise[1]), percent(overview$noise[2]))
    columns <- Map(c, columns, c(noise, "", ""))
  }
  if (all(is.na(table$medoid))) columns$Medoid <- NULL
  explained <- percent(quality$explained)
  measures <- sprintf(" (silhouette %.2f; %s%% of discrepancy explained)", quality$silhouette, explained)
  list(title = paste0("Clusters", if (!is.na(quality$silhouette)) measures), columns = columns, left = 1)
}
