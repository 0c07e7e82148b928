# Density-based and grid-based partitions, which find their own number of clusters and leave noise in none.
#
# Their `exemplars` are the core points. Each has a `setting`: the named value that gave it.

# The default radii give the median subject these multiples of a dense neighbourhood.
density_multiples <- 2^seq(-0.25, 3, 0.25)

# As medoid_partitions().
density_partitions <- function(model) {
  function(space, sample, k, control) {
    # Each subject of a sample stands for so many. It will do if a neighbourhood still takes several.
    fraction <- if (sample$is_whole) 1 else length(sample$points) / sum(space$counts)
    least <- c(model$min_points, round(usual_density(fraction * sum(space$counts)) / fraction))[1]
    is_sampled <- !sample$is_whole && least * fraction >= least_sampled_density
    everyone <- which(space$weights > 0)
    drawn <- if (is_sampled) sample else list(points = everyone, weights = space$weights[everyone])
    has_tree <- model$distance == "euclidean" && !anyNA(space$coordinates)
    if (!any(has_tree, sample$is_whole, is_sampled)) abort_sparse_sample(length(drawn$points))
    eps <- if (is.null(model$eps)) usual_radii(space, drawn, least) else model$eps
    radii <- sort(unique(eps))
    cores <- dense_cores(space, if (sample$is_whole) sample else drawn, radii, least)
    partitions <- with_borders(space, drawn$points, cores, radii, has_tree)[match(eps, radii)]
    list(
      partitions = acceptable_partitions(partitions, k, "Raise `eps`, or lower `min_points`."),
      method = paste("density-based (DBSCAN), with", counted(least, "subject"), "to a dense neighbourhood"),
      assignment = if (is_sampled) "the nearest core subject within eps"
    )
  }
}

least_sampled_density <- 3.5

abort_sparse_sample <- function(points) {
  abort(
    "limit", "A sample is too sparse for so low a `min_points`, and with this distance or with missing values ",
    "\"dbscan\" then needs the distances between all ", counted(points, "distinct subject"), ". Give ",
    "`sample = Inf`, or raise `min_points`."
  )
}

usual_density <- function(subjects) {
  min(50, max(4, round(sqrt(subjects) / 2)))
}

usual_radii <- function(space, drawn, least) {
  points <- drawn$points
  wanted <- least * density_multiples
  most <- min(length(points), ceiling(max(wanted) / min(drawn$weights)))
  probes <- points[findInterval((1:200 - 0.5) / 200, cumsum(proportions(drawn$weights))) + 1]
  reach <- vapply(probes, function(point) {
    distances <- drop(space$between(points, point))
    close <- which(distances <= sort(distances, partial = most)[most])
    close <- close[order(distances[close])]
    distances[close[pmin(length(close), findInterval(wanted - 1e-9, cumsum(drawn$weights[close])) + 1)]]
  }, wanted)
  radii <- apply(reach, 1, stats::median)
  # Three digits can be typed again. Rounding up keeps distances that are exactly a radius inside it.
  step <- 10^(floor(log10(pmax(radii, 1e-9))) - 2)
  unique(signif((floor(radii / step + 1e-6) + 1) * step, 3))
}

# A column for each of the rising `radii`: the cluster of each point that is `drawn`, or 0 if it is not core.
dense_cores <- function(space, drawn, radii, least) {
  if (!is.null(drawn$dist)) {
    return(dist_dense_cores(drawn$dist, drawn$weights, radii, least))
  }
  x <- space$coordinates[drawn$points, , drop = FALSE]
  clusters <- function(eps) dbscan::dbscan(x, eps, least, drawn$weights, borderPoints = FALSE)$cluster
  do.call(cbind, lapply(radii, clusters))
}

# DBSCAN gives a border point to whichever cluster reaches it first. The nearest does not depend on any order.
# A narrower radius only loses core points, so a point is sought again only if it has lost its nearest.
with_borders <- function(space, points, cores, radii, has_tree) {
  nearest <- seq_along(space$weights)
  distance <- numeric(length(nearest))
  partitions <- vector("list", length(radii))
  for (i in rev(which(colSums(cores) > 0))) {
    core <- points[cores[, i] > 0]
    of_core <- replace(rep(NA_integer_, length(nearest)), core, cores[cores[, i] > 0, i])
    lost <- which(is.na(of_core[nearest]) & distance <= radii[i])
    found <- if (has_tree) {
      nearest_rows(space$coordinates[lost, , drop = FALSE], space$coordinates[core, , drop = FALSE])
    } else {
      nearest_in_sets(space$between, lost, list(core))[[1]]
    }
    nearest[lost] <- core[found$nearest]
    distance[lost] <- found$distance
    class <- replace(of_core[nearest], distance > radii[i], NA)
    partitions[[i]] <- list(class = class, exemplars = core, eps = radii[i], setting = c(eps = radii[i]))
  }
  partitions
}

# As one result of nearest_in_sets(), by Euclidean distance in a search tree.
nearest_rows <- function(from, to) {
  if (nrow(from) == 0) {
    return(list(nearest = integer(), distance = numeric()))
  }
  # The search refuses a single row.
  found <- dbscan::kNN(if (nrow(to) == 1) rbind(to, to) else to, 1, query = from)
  list(nearest = pmin(c(found$id), nrow(to)), distance = c(found$dist))
}

# Those whose number of clusters is among `k`.
acceptable_partitions <- function(partitions, k, remedy) {
  partitions <- Filter(Negate(is.null), partitions)
  if (length(partitions) == 0) abort("no_clusters", "No region is dense enough, so everyone is noise. ", remedy)
  counts <- vapply(partitions, function(partition) max(partition$class, na.rm = TRUE), 0)
  kept <- which(counts %in% if (is.null(k)) seq_len(most_clusters) else k)
  if (length(kept) == 0) {
    abort(
      "no_clusters", "This method found ", in_words(sort(unique(counts)), "or"), " clusters, ",
      if (is.null(k)) paste0("and the limit is ", most_clusters, ". Raise `min_points`.") else "which is not in `k`."
    )
  }
  partitions[kept]
}

# As medoid_partitions().
grid_partitions <- function(model) {
  function(space, sample, k, control) {
    axes <- grid_axes(space$coordinates, space$weights)
    # From about 100 subjects to a cell, were they spread evenly, down to about one.
    usual <- unique(pmin(200, pmax(4, round((sum(space$counts) / 2^seq(6.5, 0, -0.5))^(1 / ncol(axes$rotation))))))
    partitions <- lapply(if (is.null(model$cells)) usual else model$cells, function(cells) {
      grid_levels(space, c(axes, list(cells = cells)), model$min_points)
    })
    list(
      partitions = acceptable_partitions(unlist(partitions, FALSE), k, "Lower `cells` or `min_points`."),
      method = paste0(
        "grid-based, joining dense cells that touch",
        sprintf(", on two principal components with %s%% of the variance", percent(axes$share))
      )
    )
  }
}

most_grid_axes <- 3

# The `rotation` onto the grid's axes, their `low` ends and `lengths`, and any `share` of the variance kept.
grid_axes <- function(x, weights) {
  axes <- list(rotation = diag(ncol(x)))
  if (ncol(x) > most_grid_axes) {
    components <- leading_components(x, weights)
    axes <- list(rotation = components$rotation, share = sum(components$shares))
  }
  ranges <- apply(x[weights > 0, , drop = FALSE] %*% axes$rotation, 2, range)
  lengths <- ranges[2, ] - ranges[1, ]
  c(axes, list(low = ranges[1, ], lengths = pmax(lengths, 1e-6 * max(lengths))))
}

# The `rotation` onto the first two principal components, and their `shares` of the variance.
leading_components <- function(x, weights) {
  components <- eigen(stats::cov.wt(x, weights, method = "ML")$cov, symmetric = TRUE)
  rotation <- components$vectors[, 1:2]
  signs <- sign(rotation[cbind(max.col(t(abs(rotation)), "first"), 1:2)])
  list(rotation = sweep(rotation, 2, signs, `*`), shares = proportions(components$values)[1:2])
}

# The cell of each row along each axis. The far edge belongs to the last cell.
cell_places <- function(grid, x) {
  places <- round(t((t(x %*% grid$rotation) - grid$low) / grid$lengths) * grid$cells, 8)
  floor(places) - (places == grid$cells)
}

# Cells that touch, if only at a corner, are less than this apart in up to three dimensions. No others are.
touching <- 1.9

# By default a cell is dense from these shares of the mean of the occupied ones. The first follows thin clusters,
# and the second parts those that overlap.
dense_shares <- c(0.35, 1)

# A partition for each number of subjects that makes a cell dense.
grid_levels <- function(space, grid, levels) {
  cell <- row_ranks(cell_places(grid, space$coordinates))
  totals <- c(rowsum(space$weights, cell))
  members <- match(seq_along(totals), cell)
  if (is.null(levels)) levels <- unique(pmax(2, ceiling(dense_shares * mean(totals[totals > 0]) - 1e-9)))
  lapply(levels, function(least) {
    partition <- dense_cells(space, grid, members, totals, least)
    if (!is.null(partition)) replace(partition, "class", list(partition$class[cell]))
  })
}

# The partition of the cells, each of which has one of the `members`. A few stray cells are no cluster.
dense_cells <- function(space, grid, members, totals, least) {
  x <- space$coordinates[members, , drop = FALSE]
  dense <- which(totals >= least - 1e-9)
  class <- if (length(dense) > 0) dbscan::dbscan(cell_places(grid, x[dense, , drop = FALSE]), touching, 1)$cluster
  is_large <- stats::ave(totals[dense], as.integer(class), FUN = sum) >= usual_density(sum(totals)) - 1e-9
  if (!any(is_large)) {
    return(NULL)
  }
  class <- match(class[is_large], unique(class[is_large]))
  setting <- c(cells = grid$cells, min_points = least)
  partition <- list(exemplars = members[dense[is_large]], grid = grid, setting = setting)
  c(list(class = class[match(nearest_cell(partition, space$coordinates, x), partition$exemplars)]), partition)
}

# For each row of `x`, the exemplar among the `coordinates` of its own dense cell or the nearest that touches it.
nearest_cell <- function(partition, coordinates, x) {
  dense <- cell_places(partition$grid, coordinates[partition$exemplars, , drop = FALSE])
  found <- nearest_rows(cell_places(partition$grid, x), dense)
  replace(partition$exemplars[found$nearest], found$distance > touching, NA)
}
