# In words and tables: what cluster_subjects() compared, and what its clusters are like.

clustering_title <- function(model) {
  what <- if (model$is_timeless) "subjects" else if (is_whole_path(model)) "trajectories" else "growth features"
  paste("Cluster analysis of", what)
}

clustering_lines <- function(read) {
  model <- read$model
  outside <- if (is_whole_path(model)) outside_count(model, read$visits) else 0
  c(
    Compared = describe_compared(model),
    `Outside those times` = if (outside > 0) paste0(counted(outside, "measurement"), ", used at most to interpolate"),
    Missing = describe_gaps(read), Distance = describe_distance(model)
  )
}

outside_count <- function(model, visits) {
  limits <- range(model$grid) + c(-1, 1) * time_tolerance(model)
  sum(!is.na(visits$values[visits$time < limits[1] | visits$time > limits[2], ]))
}

describe_distance <- function(model) {
  paste0(
    distance_names[[model$distance]], if (model$distance == "minkowski") paste(" with power", model$p),
    if (is_scaled(model)) {
      paste0(", with each ", if (is.null(model$features)) "variable" else "feature", " in standard deviations")
    } else if (!model$distance %in% c(category_distances, "gower")) {
      ", in the units of the data"
    }
  )
}

# The variables' names, with the "yes" of those that have two values.
variable_labels <- function(model) {
  unlist(Map(function(name, variable) {
    if (variable$kind == "binary") paste(name, "=", variable$categories[2]) else name
  }, names(model$variables), model$variables), use.names = FALSE)
}

most_listed_times <- 6

describe_compared <- function(model) {
  if (model$is_timeless) {
    return(in_words(if (model$distance == "jaccard") variable_labels(model) else names(model$variables)))
  }
  names <- in_words(variable_labels(model))
  time <- paste0(model$time, sprintf(" (%s)", model$codes$units[[model$time]]))
  if (!is_whole_path(model)) {
    time <- paste0(model$time, sprintf(" (%s)", column_unit(model$time, model$codes)))
    return(paste("the", in_words(feature_words(model$features)), "of each subject's", names, "over", time))
  }
  grid <- with_dates(list(model = model), model$grid, model$time)
  if (length(grid) <= most_listed_times) {
    return(paste(names, "at", time, in_words(time_text(grid))))
  }
  paste(names, "at", length(grid), "values of", time, "from", span_text(grid[1], max(grid)))
}

feature_words <- function(features) {
  words <- c(
    first = "first value", last = "last value", min = "minimum", max = "maximum", sd = "standard deviation",
    residual_sd = "standard deviation about the line"
  )
  unname(ifelse(features %in% names(words), words[features], features))
}

describe_gaps <- function(read) {
  model <- read$model
  share <- function(count) paste0(percent(count / length(read$values)), "% of values")
  filled <- if (is.null(read$filled)) c(0, 0) else colSums(read$filled)
  gaps <- c(
    if (filled[1] > 0) {
      how <- if (all(variable_kinds(model) == "number")) "interpolated" else "interpolated or, for categories, carried"
      paste(share(filled[1]), "were", how, "between a subject's visits")
    },
    if (filled[2] > 0) paste(share(filled[2]), "were carried outwards from a subject's first or last visit"),
    if (anyNA(read$values)) {
      paste(share(sum(is.na(read$values))), "were missing, so each pair was compared on the values that both had")
    },
    if (!is.null(model$features)) "features came from the visits that each subject had, with nothing filled in",
    if (model$missing == "omit" && is.null(model$features) && read$has_gaps) "subjects who lacked a value were left out"
  )
  if (length(gaps) > 0) paste(gaps, collapse = "; ")
}

most_carried <- 0.25

carried_caution <- function(read) {
  share <- if (!is.null(read$filled)) sum(read$filled[, "beyond"]) / length(read$values)
  if (isTRUE(share > most_carried)) {
    caution(
      "carried", percent(share), "% of the values lie beyond a subject's visits, so the clusters partly reflect who ",
      "was followed for how long. Shorten `times`, raise `min_visits`, or use `fit_lcmm()`."
    )
  }
}

# By cluster and column: the weighted mean of the values that are known.
cluster_column_means <- function(x, values, class = subject_clusters(x), k = x$model$ng) {
  means <- vapply(seq_len(ncol(values)), function(j) {
    cluster_means(values[, j], x$subjects$weights, class, k)
  }, numeric(k))
  matrix(means, k)
}

# A matrix of `values` by subject, with a column for each number and category, which has a `label` and `is_share`.
profile_values <- function(x) {
  model <- x$model
  if (!model$is_timeless) {
    return(list(values = x$values, label = value_names(model), is_share = logical(ncol(x$values))))
  }
  parts <- Map(function(variable, name, j) {
    if (variable$kind == "number") {
      return(list(values = x$values[, j, drop = FALSE], label = name, is_share = FALSE))
    }
    shown <- if (variable$kind == "binary") 2 else seq_along(variable$categories)
    list(
      values = 1 * outer(x$values[, j], shown - 1, `==`), label = paste(name, "=", variable$categories[shown]),
      is_share = rep(TRUE, length(shown))
    )
  }, unname(model$variables), names(model$variables), seq_along(model$variables))
  gather <- function(name) lapply(parts, `[[`, name)
  c(list(values = do.call(cbind, gather("values"))), lapply(c(label = "label", is_share = "is_share"), function(name) {
    unlist(gather(name))
  }))
}

# For the variable `j`, matrices by cluster and time: the `means` of those who are `followed` then, and their share.
followed_means <- function(x, j) {
  found <- on_grid(x$model, variable_visits(x$visits, j, length(x$subjects$point)), j)
  values <- replace(found$values, which(found$is_beyond), NA)
  list(means = cluster_column_means(x, values), followed = cluster_column_means(x, 1 * !is.na(values)))
}

most_profile_times <- 12

#' @export
cluster_profiles.trajmix_subject_clusters <- function(x) {
  by_cluster <- function(cells) stats::setNames(asplit(matrix(cells, x$model$ng), 1), class_names(x))
  if (is_whole_path(x$model)) {
    shown <- evenly_spaced(seq_along(x$model$grid), most_profile_times)
    times <- stats::setNames(list(time_text(with_dates(x, x$model$grid[shown], x$model$time))), x$model$time)
    return(lapply(seq_along(x$model$variables), function(j) {
      found <- lapply(followed_means(x, j), function(table) table[, shown])
      cells <- sprintf("%s (%.0f)", significant(found$means, 3), 100 * found$followed)
      title <- paste("Mean of", names(x$model$variables)[j], "among those followed at each time (% of the cluster)")
      list(title = title, columns = c(times, by_cluster(cells)), left = 1)
    }))
  }
  profile <- profile_values(x)
  means <- cluster_column_means(x, profile$values)
  squares <- cluster_column_means(x, (profile$values - means[subject_clusters(x), , drop = FALSE])^2)
  known <- cluster_column_means(x, 1 * !is.na(profile$values)) * cluster_sizes(x)
  spreads <- significant(sqrt(squares * known / ifelse(known > 1, known - 1, NA)), 3)
  numbers <- paste0(significant(means, 3), ifelse(nzchar(spreads), paste0(" (", spreads, ")"), ""))
  cells <- ifelse(is.na(means), "", ifelse(profile$is_share[col(means)], paste0(percent(means), "%"), numbers))
  columns <- c(list(Variable = profile$label), by_cluster(cells))
  list(list(title = "Mean (SD) or percentage", columns = columns, left = 1))
}
