# How far apart the classes' curves are: Mahalanobis distances, and envelopes of residuals.

most_separation_times <- 12
separation_bins <- 6

# For the views of one outcome. A panel keeps no subject's values.
envelope_panels <- function(views, visits) {
  groups <- time_groups(visits$time, visits$subject)
  occasions <- separation_occasions(visits$time, groups)
  lapply(views, function(view) {
    y <- plotted_values(view, visits)
    fitted <- class_means(view, visits$data, visits$rows)
    envelopes <- weighted_means(view, visits, groups, least = least_spread_weight, function(k) {
      mean <- fitted(k)
      list(mean = mean, sd = (y - mean)^2)
    })
    envelopes$sd <- sqrt(envelopes$sd)
    envelopes$low <- pmax(envelopes$mean - envelopes$sd, mean_bounds(view)[1])
    envelopes$high <- pmin(envelopes$mean + envelopes$sd, mean_bounds(view)[2])
    sentences <- paste0(
      "Lines: class means. Envelopes: one standard deviation of the residuals about them ", describe_groups(groups),
      ", ", describe_weighting(view), "."
    )
    distances <- curve_distances(y, lapply(seq_len(view$model$ng), fitted), visits, occasions)
    dimnames(distances) <- rep(list(class_labels(view)), 2)
    new_panel(strip_data(view), mean_title(view), sentences, envelopes = envelopes, distances = distances)
  })
}

separation_occasions <- function(time, groups) {
  if (!groups$binned && max(groups$number) <= most_separation_times) {
    return(groups$number)
  }
  cuts <- stats::quantile(time, seq_len(separation_bins - 1) / separation_bins)
  as.integer(factor(findInterval(time, cuts, left.open = TRUE)))
}

# `curves` has each class's mean at every visit. A subject's measurements within an occasion are averaged.
curve_distances <- function(y, curves, visits, occasions) {
  subject <- match(visits$subject, unique(visits$subject))
  cell <- subject + max(subject) * (occasions - 1)
  sums <- rowsum(cbind(y, 1), cell, reorder = FALSE)
  wide <- replace(matrix(NA_real_, max(subject), max(occasions)), unique(cell), sums[, 1] / sums[, 2])
  means <- rowsum(visits$weight * do.call(cbind, curves), occasions) / c(rowsum(visits$weight, occasions))
  # An occasion at which all have one value, such as a change from baseline, tells no classes apart.
  varies <- apply(wide, 2, function(values) diff(range(values, na.rm = TRUE)) > 0)
  covariance <- normal_covariance(wide[, varies, drop = FALSE], visits$weight[!duplicated(subject)])
  if (is.null(covariance)) {
    return(matrix(NA_real_, length(curves), length(curves)))
  }
  as.matrix(stats::dist(t(backsolve(chol(covariance), means[varies, , drop = FALSE], transpose = TRUE))))
}

# The maximum likelihood covariance of normal rows with missing values, by EM on the cross-products of each
# pattern of them. NULL if it is singular.
normal_covariance <- function(wide, weights) {
  spread <- apply(wide, 2, stats::sd, na.rm = TRUE)
  wide <- cbind(1, scale(wide, scale = spread))
  patterns <- lapply(split(seq_along(weights), drop(is.na(wide) %*% 2^seq_len(ncol(wide)))), function(rows) {
    seen <- which(!is.na(wide[rows[1], ]))
    list(seen = seen, products = crossprod(sqrt(weights[rows] / sum(weights)) * wide[rows, seen, drop = FALSE]))
  })
  moments <- diag(ncol(wide))
  for (iteration in 1:1000) {
    last <- moments
    moments <- Reduce(`+`, lapply(patterns, expected_products, moments))
    if (ncol(wide) == 1 || rcond(moments) < 1e-9) {
      return(NULL)
    }
    if (max(abs(moments - last)) < 1e-6) break
  }
  (moments[-1, -1] - tcrossprod(moments[-1, 1])) * tcrossprod(spread)
}

# `moments` are the mean cross-products of a constant and the columns, so their regressions have intercepts.
expected_products <- function(pattern, moments) {
  seen <- pattern$seen
  slopes <- solve(moments[seen, seen, drop = FALSE], moments[seen, , drop = FALSE])
  residual <- moments - moments[, seen, drop = FALSE] %*% slopes
  crossprod(slopes, pattern$products %*% slopes) + pattern$products[1] * residual
}

draw_envelopes <- function(envelopes, panels) {
  edges <- ggplot2::aes(ymin = .data$low, ymax = .data$high, fill = .data$class)
  envelopes$estimate <- envelopes$mean
  ggplot2::ggplot(envelopes, ggplot2::aes(x = .data$time)) +
    layer_of(envelopes[has_neighbours(envelopes), ], ggplot2::geom_ribbon, edges, alpha = 0.22) +
    curve_layers(envelopes, linewidth = 0.7) +
    finish_panels(panels, legend = class_legend(length(panels) > 1)) + side_by_side(panels)
}
