# The plots that any clustering has, and what those of each kind share.

# A list of functions of the clustering, named by `type`.
common_cluster_plots <- function(x) {
  c(list(k = plot_cluster_counts, silhouette = plot_silhouettes), if (!is.null(x$tree)) list(tree = plot_tree))
}

# Each of the `settings` that was `given` must be one that the plot takes.
draw_cluster_plot <- function(x, plots, type, settings, given) {
  of_models <- c("residuals", "posterior", "starts", setdiff(unlist(plot_needs[-1]), "profiles"))
  if (is_string(type) && type %in% setdiff(of_models, names(plots))) {
    refuse_model_type(paste0("plot \"", type, "\""), paste0("Their plots are ", a_few(names(plots), most = Inf), "."))
  }
  type <- c(check_one_of(type, "type", names(plots), optional = TRUE), names(plots))[1]
  used <- names(formals(plots[[type]]))[-1]
  unused <- setdiff(intersect(given, names(settings)), used)
  if (length(unused) > 0) abort("argument", "`type = \"", type, "\"` does not use ", ticked(unused), ".")
  do.call(function(...) plots[[type]](x, ...), settings[used])
}

noise_label <- "Noise"
noise_colour <- "grey75"

# A factor of clusters with their shares, in which noise has the last level.
cluster_factor <- function(x, class) {
  noise <- if (anyNA(x$solution$class)) sprintf("%s (%.1f%%)", noise_label, 100 * x$solution$quality$noise)
  labels <- c(class_titles_with_shares(x), noise)
  structure(replace(as.integer(class), is.na(class), length(labels)), levels = labels, class = "factor")
}

cluster_colour_scale <- function(x, aesthetic = "colour", guide = "legend") {
  levels <- levels(cluster_factor(x, 1L))
  values <- stats::setNames(c(class_colours(x$model$ng), noise_colour)[seq_along(levels)], levels)
  ggplot2::scale_discrete_manual(aesthetic, name = "Cluster (share)", values = values, guide = guide)
}

describe_cluster_sample <- function(x) {
  if (!is.null(x$sampled)) paste0("From a sample of ", counted(x$sampled[1], "distinct subject"), ".")
}

plot_cluster_counts <- function(x) {
  table <- tidy(x, "k")
  measures <- list(
    `Mean silhouette width` = table$silhouette, `Discrepancy explained, %` = 100 * table$explained,
    `Pseudo F` = table$pseudo_f, `Smallest cluster, %` = 100 * table$smallest,
    `Noise, %` = if (any(table$noise > 0)) 100 * table$noise
  )
  measures <- Filter(function(values) any(is.finite(values)), measures)
  long <- data.frame(
    k = table$k, measure = factor(rep(names(measures), each = nrow(table)), names(measures)),
    value = unlist(measures, use.names = FALSE), chosen = table$chosen
  )
  long <- long[is.finite(long$value), ]
  sentences <- c(
    paste0("The filled point is the solution shown (", choice_rule(x), ")."), "Silhouette width and pseudo F should",
    "be high. The discrepancy explained always rises: look for where it levels off.", describe_cluster_sample(x)
  )
  ggplot2::ggplot(long, ggplot2::aes(.data$k, .data$value)) +
    layer_of(long[long$measure %in% long$measure[duplicated(long$measure)], ], ggplot2::geom_line, NULL) +
    ggplot2::geom_point(ggplot2::aes(fill = .data$chosen), shape = 21, size = 2.2) +
    ggplot2::scale_fill_manual(values = c(`FALSE` = "white", `TRUE` = "black"), guide = "none") +
    ggplot2::scale_x_continuous(breaks = table$k) + sparse_x_axis() +
    ggplot2::facet_wrap("measure", scales = "free_y") + plot_labels("Number of clusters", NULL, sentences)
}

most_silhouette_steps <- 300

plot_silhouettes <- function(x) {
  check_several_classes(x)
  solution <- x$solution
  weights <- c(rowsum(x$subjects$weights, x$subjects$point))
  shares <- 100 * cluster_shares(x)
  steps <- do.call(rbind, lapply(which(!is.na(solution$widths)), function(k) {
    members <- which(solution$class == k & !is.na(solution$silhouette))
    members <- members[order(-solution$silhouette[members])]
    kept <- evenly_spaced(seq_along(members), most_silhouette_steps)
    ends <- sum(shares[seq_len(k - 1)]) + shares[k] * c(0, cumsum(proportions(weights[members]))[kept])
    data.frame(
      class = cluster_factor(x, k), place = c(rbind(utils::head(ends, -1), ends[-1])),
      width = rep(solution$silhouette[members[kept]], each = 2)
    )
  }))
  sentences <- c(
    "Subjects in order of width within each cluster. Near 1, a subject is far from any other cluster; below 0, it is",
    "closer to another. The dashed line is the mean.", describe_cluster_sample(x)
  )
  ggplot2::ggplot(steps, ggplot2::aes(.data$place, ymin = 0, ymax = .data$width, fill = .data$class)) +
    ggplot2::geom_ribbon() +
    ggplot2::geom_hline(yintercept = solution$quality$silhouette, linetype = "42") +
    ggplot2::expand_limits(y = 1) + cluster_colour_scale(x, "fill") +
    plot_labels("Subjects, cumulative %", "Silhouette width", sentences)
}

most_tree_branches <- 60

plot_tree <- function(x) {
  tree <- x$tree
  leaves <- length(x$leaves)
  shown <- utils::tail(seq_len(leaves - 1), max(most_tree_branches, x$model$ng) - 1)
  # Each branch is known by one of its leaves, and by the place and height at which it is drawn.
  branch <- unname(stats::cutree(tree, length(shown) + 1))
  leaf <- integer(leaves - 1)
  leaf_of <- function(node) ifelse(node < 0, -node, leaf[pmax(node, 1)])
  for (i in seq_along(leaf)) leaf[i] <- leaf_of(tree$merge[i, 1])
  place <- numeric(leaves - 1)
  segments <- vector("list", length(shown))
  for (i in shown) {
    nodes <- tree$merge[i, ]
    at <- ifelse(nodes %in% shown, place[pmax(nodes, 1)], match(branch[leaf_of(nodes)], unique(branch[tree$order])))
    place[i] <- mean(at)
    is_whole <- c(nodes <= leaves - x$model$ng, rep(i <= leaves - x$model$ng, 2))
    segments[[i - shown[1] + 1]] <- data.frame(
      x = at, xend = c(at, place[i], place[i]), yend = tree$height[i],
      y = c(ifelse(nodes %in% shown, tree$height[pmax(nodes, 1)], 0), rep(tree$height[i], 2)),
      class = cluster_factor(x, x$solution$class[x$leaves[leaf_of(nodes)]]), is_whole = is_whole
    )
  }
  draw_tree(x, do.call(rbind, segments), length(shown) + 1 < leaves)
}

draw_tree <- function(x, segments, is_cut) {
  sentences <- c(
    "Branches join at the height of their dissimilarity. Long stems mark distinct clusters.",
    if (is_cut) paste("Only the top", most_tree_branches, "branches are drawn."), describe_cluster_sample(x)
  )
  ggplot2::ggplot(segments, ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend)) +
    layer_of(segments[!segments$is_whole, ], ggplot2::geom_segment, NULL, colour = "grey30", lineend = "square") +
    ggplot2::geom_segment(ggplot2::aes(colour = .data$class), segments[segments$is_whole, ], lineend = "square") +
    ggplot2::scale_x_continuous(breaks = NULL) + cluster_colour_scale(x) + plot_labels(NULL, "Height", sentences)
}
