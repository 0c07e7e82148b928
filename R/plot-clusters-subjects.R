#' Plot clusters of subjects
#'
#' @details
#' | `type` | Shows |
#' |---|---|
#' | `"trajectories"` | Each cluster's mean over time, among those followed then. The default with a `time` |
#' | `"individuals"` | Subjects' own measurements, in a panel for each cluster and one for noise |
#' | `"profiles"` | Each cluster's means, and its shares of categories. The default otherwise |
#' | `"map"` | Subjects in two dimensions, which shows whether the clusters are apart |
#' | `"k"` | The [measures of quality][trajmix_clusters] against the number of clusters |
#' | `"silhouette"` | Each subject's silhouette width |
#' | `"tree"` | The top of the tree, for a hierarchical method |
#'
#' No plot has confidence intervals. The clusters were made to differ on these values, so intervals would mislead.
#'
#' @param x,object The result of [cluster_subjects()].
#' @param type String: see Details.
#' @param ... For `plot()`, the argument below, by its full name.
#' @param max_subjects Whole number: the most subjects in a panel of `"individuals"`, taken at even steps.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' chicks <- cluster_subjects(
#'   "weight", ChickWeight, subject = "Chick", time = "Time", method = "ward"
#' )
#' plot(chicks, "k")
#' plot(pick_clusters(chicks, 3), "individuals")
#' @export
plot.trajmix_subject_clusters <- function(x, type = NULL, ...) {
  autoplot.trajmix_subject_clusters(x, type, ...)
}

#' @rdname plot.trajmix_subject_clusters
#' @exportS3Method ggplot2::autoplot trajmix_subject_clusters
autoplot.trajmix_subject_clusters <- function(object, type = NULL, ..., max_subjects = 50) {
  check_no_dots(...)
  check_clusters(object)
  settings <- list(max_subjects = check_count(max_subjects, "max_subjects"))
  draw_cluster_plot(object, subject_cluster_plots(object), type, settings, names(match.call()))
}

subject_cluster_plots <- function(x) {
  c(
    if (length(x$model$grid) > 1) list(trajectories = plot_cluster_paths, individuals = plot_cluster_members),
    if (!is_whole_path(x$model)) list(profiles = plot_cluster_profiles),
    list(map = plot_cluster_map), common_cluster_plots(x)
  )
}

#' @export
cluster_figures.trajmix_subject_clusters <- function(x) {
  titles <- c(
    trajectories = "Mean trajectory of each cluster", individuals = "Observed trajectories, by cluster",
    profiles = "Profile of each cluster", map = "Subjects in two dimensions"
  )
  titles[names(titles) %in% names(subject_cluster_plots(x))]
}

variable_factor <- function(x, j) {
  names <- variable_labels(x$model)
  factor(names[j], names)
}

cluster_mean_paths <- function(x) {
  paths <- do.call(rbind, lapply(seq_along(x$model$variables), function(j) {
    found <- followed_means(x, j)
    data.frame(
      variable = variable_factor(x, j), class = cluster_factor(x, row(found$means)),
      time = x$model$grid[col(found$means)], mean = c(found$means), followed = 100 * c(found$followed)
    )
  }))
  paths$time <- with_dates(x, paths$time, x$model$time)
  paths[!is.na(paths$mean), ]
}

cluster_time_title <- function(x) {
  paste0(x$model$time, sprintf(" (%s)", x$model$codes$units[[x$model$time]]))
}

# One variable names the axis, and several their panels.
variable_title <- function(x) {
  if (length(x$model$variables) == 1) levels(variable_factor(x, 1))
}

plot_cluster_paths <- function(x) {
  paths <- cluster_mean_paths(x)
  has_losses <- any(paths$followed < 99.5)
  sentences <- c(
    "Means of the subjects who are between their first and last visits at each time. Missed visits are interpolated.",
    if (anyNA(x$solution$class)) "Noise is not drawn."
  )
  points <- if (has_losses) {
    list(
      ggplot2::geom_point(ggplot2::aes(size = .data$followed)),
      ggplot2::scale_size_area("Followed, %", max_size = 2.8, limits = c(0, 100.001), breaks = c(10, 50, 100))
    )
  }
  ggplot2::ggplot(paths, ggplot2::aes(.data$time, .data$mean, colour = .data$class)) +
    ggplot2::geom_line(linewidth = 0.8) + points + cluster_colour_scale(x, guide = class_legend()) +
    (if (is.null(variable_title(x))) {
      ggplot2::facet_wrap("variable", scales = "free_y", ncol = 1, strip.position = "left")
    }) +
    plot_labels(cluster_time_title(x), variable_title(x), sentences)
}

plot_cluster_members <- function(x, max_subjects) {
  class <- cluster_factor(x, subject_clusters(x))
  chosen <- unlist(lapply(split(seq_along(class), class), evenly_spaced, max_subjects))
  visits <- x$visits
  cells <- which(!is.na(visits$values) & visits$subject %in% chosen, arr.ind = TRUE)
  paths <- data.frame(
    variable = variable_factor(x, cells[, 2]), subject = visits$subject[cells[, 1]],
    class = class[visits$subject[cells[, 1]]], time = with_dates(x, visits$time[cells[, 1]], x$model$time),
    y = visits$values[cells]
  )
  paths$is_alone <- stats::ave(paths$y, paths$subject, paths$variable, FUN = length) == 1
  sentences <- c(
    if (length(chosen) < length(class)) {
      paste0("A panel shows an evenly spaced sample of at most ", counted(max_subjects, "subject"), ".")
    },
    "Thin lines: subjects' measurements. Thick lines: the means of those followed at each time.",
    if (is_whole_path(x$model) && outside_count(x$model, visits) > 0) "Only the times compared are shown."
  )
  panels <- if (is.null(variable_title(x))) {
    ggplot2::facet_grid(variable ~ class, scales = "free_y", switch = "y")
  } else {
    ggplot2::facet_wrap("class")
  }
  ggplot2::ggplot(cluster_mean_paths(x), ggplot2::aes(x = .data$time)) + path_layers(paths) +
    ggplot2::geom_line(ggplot2::aes(y = .data$mean, colour = .data$class), linewidth = 1.3) +
    cluster_colour_scale(x, guide = "none") + panels + sparse_x_axis() +
    ggplot2::coord_cartesian(if (is_whole_path(x$model)) with_dates(x, range(x$model$grid), x$model$time)) +
    plot_labels(cluster_time_title(x), variable_title(x), sentences)
}

plot_cluster_profiles <- function(x) {
  profile <- profile_values(x)
  everyone <- rep(1L, nrow(profile$values))
  centre <- c(cluster_column_means(x, profile$values, everyone, 1))
  spread <- sqrt(c(cluster_column_means(x, sweep(profile$values, 2, centre)^2, everyone, 1)))
  means <- cluster_column_means(x, profile$values)
  column <- c(col(means))
  kinds <- c("Mean, in SDs from\nthe overall mean", "Share, %")
  table <- data.frame(
    class = cluster_factor(x, row(means)), label = factor(profile$label[column], rev(unique(profile$label))),
    kind = factor(kinds[1 + profile$is_share[column]], kinds),
    value = ifelse(profile$is_share[column], 100 * means, (means - centre[column]) / spread[column]),
    overall = ifelse(profile$is_share, 100 * centre, 0)[column]
  )
  table <- table[!is.na(table$value), ]
  sentences <- c("Grey marks are those of all subjects.", if (anyNA(x$solution$class)) "Noise is not drawn.")
  ggplot2::ggplot(table, ggplot2::aes(.data$value, .data$label)) +
    ggplot2::geom_point(ggplot2::aes(x = .data$overall), shape = "|", size = 5, colour = "grey55") +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$class, group = -as.integer(.data$class)),
      size = 2.4, position = ggplot2::position_dodge(0.4)
    ) +
    ggplot2::facet_wrap("kind", scales = "free", strip.position = "bottom") +
    cluster_colour_scale(x) + plot_labels(NULL, NULL, sentences)
}

most_mapped_points <- c(plain = 5000, scaled = 600)

plot_cluster_map <- function(x) {
  is_plain <- x$model$distance == "euclidean" && !anyNA(x$coordinates)
  weights <- c(rowsum(x$subjects$weights, x$subjects$point))
  points <- evenly_spaced(which(weights > 0), most_mapped_points[[if (is_plain) "plain" else "scaled"]])
  if (length(points) < 3) abort("argument", "A map needs three or more distinct subjects.")
  map <- (if (is_plain) component_map else scaling_map)(x, points, weights)
  table <- data.frame(
    first = map$places[, 1], second = map$places[, 2], class = cluster_factor(x, x$solution$class[points]),
    subjects = weights[points]
  )
  sentences <- c(
    map$sentence, if (length(points) < sum(weights > 0)) paste0("A sample of ", length(points), " is drawn.")
  )
  dots <- if (max(table$subjects) > 3 * min(table$subjects)) {
    list(ggplot2::geom_point(ggplot2::aes(size = .data$subjects), alpha = 0.7), ggplot2::scale_size_area("Subjects"))
  } else {
    ggplot2::geom_point(size = if (length(points) > 1000) 0.7 else 1.5, alpha = 0.8)
  }
  ggplot2::ggplot(table, ggplot2::aes(.data$first, .data$second, colour = .data$class)) + dots +
    cluster_colour_scale(x, guide = ggplot2::guide_legend(order = 1, override.aes = list(size = 2.5, alpha = 1))) +
    plot_labels(map$titles[1], map$titles[2], sentences)
}

# The `places` of the points, the `titles` of the axes, and a `sentence` about them.
component_map <- function(x, points, weights) {
  if (ncol(x$values) <= 2 && !is_whole_path(x$model)) {
    values <- x$values[match(points, x$subjects$point), , drop = FALSE]
    is_line <- ncol(values) == 1
    return(list(
      places = cbind(values, golden_sequence(length(points)))[, 1:2], titles = c(value_names(x$model), "")[1:2],
      sentence = if (is_line) "Subjects are spread vertically to be seen." else "Each point is a subject."
    ))
  }
  components <- leading_components(x$coordinates, weights)
  list(
    places = x$coordinates[points, ] %*% components$rotation,
    titles = sprintf("Component %d (%.0f%% of the variance)", 1:2, 100 * components$shares),
    sentence = "Principal components of the values compared. Clusters that overlap here may differ in other directions."
  )
}

scaling_map <- function(x, points, weights) {
  distances <- coordinate_distances(x$model, x$coordinates, x$coordinates)(points, points)
  # The roots of the other distances are Euclidean, or nearly so.
  if (!x$model$distance %in% c("euclidean", "minkowski")) distances <- sqrt(distances)
  places <- suppressWarnings(stats::cmdscale(distances, 2))
  list(
    places = cbind(places, 0), titles = paste("Dimension", 1:2),
    sentence = "Classical scaling of the distances. Clusters that overlap here may differ in other directions."
  )
}
