# Class mean curves at a covariate profile.

curve_points <- 201

# What the curves of one outcome share: their `profile` and `times`, and which of those are `supported`
# in each class. Unless the user chose the times, each curve ends where its class's measurements do: a
# quadratic for a class that dies early would otherwise run far outside the outcome's range.
curve_plan <- function(fit, visits, at, times) {
  profile <- covariate_profile(fit, visits, at)
  grid <- if (is.null(times)) curve_times(fit, visits, profile) else given_times(fit, times)
  is_whole_curve <- !is.null(times) || is.null(visits)
  supported <- if (is_whole_curve) matrix(TRUE, length(grid), fit$model$ng) else is_supported(visits, grid)
  list(profile = profile, times = grid, supported = supported, visits = if (!is_whole_curve) visits)
}

describe_plan <- function(fit, plan) {
  c(if (!all(plan$supported)) "Curves are drawn where their class has data.", describe_profile(fit, plan$profile))
}

check_curve_request <- function(views, at, times) {
  columns <- view_times(views)
  if (!is.null(times) && length(columns) > 1) {
    abort("argument", "The outcomes have different times (", ticked(columns), "), so `times` needs an `outcome`.")
  }
  check_at(at, unique(unlist(lapply(views, profile_covariates))), columns)
}

# The times at which curves are drawn by default, as the model counts them.
curve_times <- function(fit, visits, profile) {
  design <- mean_design(fit)
  time <- focused_block(fit)$time
  at_visits <- time %in% category_columns(design) || any(vapply(profile, `[[`, NA, "at_visits"))
  path <- unlist(lapply(profile, `[[`, "knots"), use.names = FALSE)
  span <- if (is.null(visits)) fit$sample$time_range[[fit$model$focus]] else range(visits$time)
  if (!is.null(path)) span <- range(path)
  occasions <- if (at_visits && !is.null(visits)) sort(unique(visits$time)) else factor_times(design, time)
  if (is.null(occasions)) {
    return(sort(unique(c(path, seq(span[1], span[2], length.out = curve_points)))))
  }
  evenly_spaced(occasions[is_within(occasions, span)], 5 * curve_points)
}

given_times <- function(fit, times) {
  sort(unique(read_times(fit, times, "times")))
}

read_times <- function(fit, times, name, least = 2) {
  if (!is.atomic(times) || is_text(times) || anyNA(times) || length(unique(times)) < least) {
    abort_argument(name, paste(c("one or more", "two or more different")[least], "times, without NA"), times)
  }
  as.double(as_fitted_column(fit, times, focused_block(fit)$time))
}

# The levels of `factor(time)`, which a fit keeps even without its data. NULL if it has none.
factor_times <- function(design, time) {
  for (variable in category_variables(design)) {
    if (!identical(columns_in(variable, design$columns), time)) next
    is_factor <- any(called_names(variable) %in% c("factor", "as.factor", "ordered"))
    levels <- design$levels[[deparse1(variable)]]
    if (is_factor && all(is_r_number(levels))) {
      return(sort(as.double(levels)))
    }
  }
  NULL
}

# Where coefficients ran to a boundary, a curve may take any height between the times that subjects
# share. Such a class is drawn at those times alone.
class_curves <- function(fit, plan, level = 0.95) {
  curves <- planned_curves(fit, plan, level)
  loose <- unique(curves$class[is.na(curves$conf.low)])
  occasions <- if (length(loose) > 0 && !is.null(plan$visits)) shared_times(plan$visits)
  occasions <- occasions[is_within(occasions, plan$times)]
  if (length(occasions) < 2) {
    return(curves)
  }
  plan[c("times", "supported")] <- list(occasions, is_supported(plan$visits, occasions))
  joined <- planned_curves(fit, plan, level)
  curves <- rbind(curves[!curves$class %in% loose, ], joined[joined$class %in% loose, ])
  take_rows(curves, order(curves$class))
}

planned_curves <- function(fit, plan, level) {
  data <- profile_data(fit, plan$profile, plan$times)
  found <- predict_means(fit, data, seq_along(plan$times))
  curves <- as_frame(c(
    list(
      class = class_factor(fit, col(plan$supported)), time = plan$times[row(plan$supported)], estimate = found$estimate
    ),
    bounded_limits(found$estimate, found$std.error, found$bounds, level)
  ))
  take_rows(curves, which(plan$supported))
}

# A logical matrix, by time and class. Each curve reaches the grid's times on either side of the
# class's measurements. An empty class, whose parameters are arbitrary, has none.
is_supported <- function(visits, times) {
  by_time <- order(visits$time)
  subject <- visits$subject[by_time]
  supported <- apply(visits$posterior, 2, function(probability) {
    so_far <- cumsum(probability[subject])
    total <- so_far[length(so_far)]
    if (total <= 2 * least_plotted_weight) {
      return(rep(total >= least_plotted_weight, length(times)))
    }
    ends <- findInterval(c(least_plotted_weight, total - least_plotted_weight), so_far) + 1
    span <- visits$time[by_time[ends]]
    c(times[-1], Inf) > span[1] & c(-Inf, times[-length(times)]) < span[2]
  })
  matrix(supported, length(times))
}

# Which rows share their panel and class with another.
has_neighbours <- function(table) {
  duplicated(table[c("panel", "class")]) | duplicated(table[c("panel", "class")], fromLast = TRUE)
}

# A line needs two times. With one, the class mean is a cross.
curve_layers <- function(curves, linewidth) {
  if (is.null(curves)) {
    return(NULL)
  }
  cross <- ggplot2::aes(y = .data$estimate, colour = .data$class)
  line <- ggplot2::aes(y = .data$estimate, colour = .data$class, linetype = .data$class)
  is_line <- has_neighbours(curves)
  list(
    layer_of(curves[is_line, ], ggplot2::geom_line, line, linewidth = linewidth),
    layer_of(curves[!is_line, ], ggplot2::geom_point, cross, shape = 3, size = 4)
  )
}
