# Contrasts of the mean outcome. Each is a weighted sum of differences between class means at some times, its
# nodes. The estimand's `profile` has a row for each node, and `nodes` has its `weight` and the `row` it adds to.

# Half the step of a numerical slope, as a share of the span of time.
slope_step <- 1e-5

outcome_contrast_plan <- function(view, frame, type, times, newdata, by_category) {
  check_at_timing(newdata, profile_covariates(view), focused_block(view)$time)
  visits <- plotted_visits(view, frame)
  profile <- covariate_profile(view, visits, newdata, "newdata")
  course <- mean_course(view, visits, profile)
  if (type == "slope" && course$is_discrete) {
    abort("argument", "This model has means only at the observed times, so no slope. Use `type = \"change\"`.")
  }
  is_summary <- type %in% c("average", "change")
  is_given <- !is.null(times)
  times <- if (is_given) sort(unique(read_times(view, times, "times", least = 1 + is_summary))) else course$times
  if (is_summary && length(times) < 2) abort("argument", "There is only one time, so no range to summarise.")
  span <- range(course$times, if (all(lengths(lapply(profile, `[[`, "knots")) == 0)) times)
  defined <- function(times) if (type == "slope") times[!is_at_jump(view, profile, times, span)] else times
  if (is_given) check_no_jumps(view, setdiff(times, defined(times))) else times <- defined(times)
  categories <- unlist(lapply(curve_views(view, view$model$focus, by_category), function(one) one$tags$category))
  list(
    times = times, profile = describe_profile(view, profile), is_discrete = course$is_discrete,
    grid = function(span) defined(course$grid(span)),
    fields_at = function(times) {
      nodes <- contrast_nodes(type, times, span, course)
      list(
        times = with_dates(view, if (is_summary) max(times) else times),
        from = if (is_summary) with_dates(view, min(times)),
        series = if (!is.null(categories)) list(category = categories),
        profile = dated_profile(view, profile_data(view, profile, nodes$time)), nodes = nodes[c("row", "weight")]
      )
    }
  )
}

# The default `times`, whether the mean `is_discrete`, known at those alone, and the `grid()` that covers a span.
mean_course <- function(view, visits, profile) {
  times <- curve_times(view, visits, profile)
  is_discrete <- any(vapply(profile, `[[`, NA, "at_visits")) ||
    !is.null(factor_times(mean_design(view), focused_block(view)$time))
  corners <- if (is_discrete) times else unlist(lapply(profile, `[[`, "knots"), use.names = FALSE)
  grid <- function(span) {
    even <- if (!is_discrete) seq(span[1], span[2], length.out = curve_points)
    sort(unique(c(span, even, corners[corners > span[1] & corners < span[2]])))
  }
  list(times = times, is_discrete = is_discrete, grid = grid)
}

contrast_nodes <- function(type, times, span, course) {
  switch(type,
    mean = list(time = times, row = seq_along(times), weight = rep(1, length(times))),
    slope = slope_nodes(times, span),
    change = list(time = range(times), row = c(1L, 1L), weight = c(-1, 1)),
    average = average_nodes(course$grid(range(times)), course$is_discrete)
  )
}

# Steps stay within the `span`, outside which a term such as sqrt(time) or a path may have no value.
slope_nodes <- function(times, span, step = slope_step) {
  if (span[1] == span[2]) abort("argument", "There is only one time, so no slope.")
  before <- pmax(times - step * diff(span), pmin(times, span[1]))
  after <- pmin(times + step * diff(span), pmax(times, span[2]))
  list(time = c(before, after), row = rep(seq_along(times), 2), weight = c(-1 / (after - before), 1 / (after - before)))
}

# Straight lines join means that are known only at the `ends` of the panels.
average_nodes <- function(ends, is_discrete) {
  widths <- diff(ends) / diff(range(ends))
  nodes <- if (is_discrete) {
    list(time = ends, weight = (c(widths, 0) + c(0, widths)) / 2)
  } else {
    starts <- rep(ends[-length(ends)], each = length(gauss_rule$nodes))
    list(time = starts + c(outer(gauss_rule$nodes, diff(ends))), weight = c(outer(gauss_rule$weights, widths)))
  }
  c(nodes, list(row = rep(1L, length(nodes$time))))
}

# Where a mean jumps or is vertical, its numerical slope grows as the step shrinks.
is_at_jump <- function(view, profile, times, span) {
  view <- curve_views(view, view$model$focus)[[1]]
  cells <- focused_cells(view)(view$parameters$table)
  means_at <- function(time) {
    mean_function(focused_block(view), profile_data(view, profile, time), seq_along(time))(cells)
  }
  slopes <- lapply(slope_step * c(1, 0.1), function(step) {
    nodes <- slope_nodes(times, span, step)
    abs(rowsum(nodes$weight * means_at(nodes$time), nodes$row))
  })
  usual <- diff(range(means_at(c(span, times)))) / diff(span)
  rowSums(slopes[[2]] > 2 * slopes[[1]] + usual) > 0
}

check_no_jumps <- function(view, jumps) {
  if (length(jumps) > 0) {
    abort("argument", "The mean has no finite slope at ", naming("time", with_dates(view, jumps)), ". Change `times`.")
  }
}

outcome_contrast <- function(fit, estimand) {
  view <- focus_on(fit, estimand$outcome)
  data <- estimand_data(view, estimand$profile)
  views <- if (is.null(estimand$series)) {
    list(view)
  } else {
    numbers <- series_numbers(estimand$series$category, focused_block(view)$family$categories)
    lapply(numbers, focus_on, fit = view, outcome = estimand$outcome)
  }
  means <- lapply(views, function(one) mean_function(focused_block(one), data, seq_len(nrow(data))))
  cells <- focused_cells(view)
  function(table) {
    by_series <- lapply(means, function(mean_of) summed_differences(mean_of(cells(table)), estimand))
    c(do.call(rbind, by_series))
  }
}

# Where classes share a slope, their contrast is zero, and not the rounding error that a sum leaves.
summed_differences <- function(means, estimand) {
  nodes <- estimand$nodes
  sums <- rowsum(nodes$weight * pair_values(means, estimand$pairs, `-`), nodes$row)
  sizes <- pair_values(abs(means), estimand$pairs, `+`)
  rounding <- 1e-14 * rowsum(abs(nodes$weight) * (sizes + stats::median(sizes)), nodes$row)
  replace(sums, which(abs(sums) < rounding), 0)
}

# The profile as this fit counts it. A covariate that only a refit's formula has takes its typical course.
estimand_data <- function(view, profile) {
  time <- focused_block(view)$time
  data <- plain_columns(profile[intersect(names(profile), c(time, profile_covariates(view)))], view$model$codes)
  for (name in setdiff(profile_covariates(view), names(data))) {
    check_has_data(view)
    course <- typical_course(plotted_visits(view), name, name %in% category_columns(mean_design(view)))
    data[[name]] <- course$value(data[[time]])
  }
  data
}
