# Class mean curves at a covariate profile.

curve_points <- 201

# What the curves of one outcome share: their `profile` and `times`, which of those are `drawn` in each
# class, and the `support` outside which they are faded. Unless the user chose the times, each curve ends where
# its class's measurements do: a quadratic for a class that dies early would run far outside the outcome's range.
curve_plan <- function(fit, visits, at, times) {
  profile <- covariate_profile(fit, visits, at)
  grid <- if (is.null(times)) curve_times(fit, visits, profile) else given_times(fit, times)
  is_whole_curve <- !is.null(times) || is.null(visits)
  drawn <- if (is_whole_curve) matrix(TRUE, length(grid), fit$model$ng) else is_drawn(visits, grid)
  support <- if (!is.null(visits)) supported_ranges(measured_spans(visits))
  list(profile = profile, times = grid, drawn = drawn, support = support, visits = if (!is_whole_curve) visits)
}

describe_plan <- function(fit, plan) {
  is_faded <- !is_supported(plan$support, col(plan$drawn), plan$times[row(plan$drawn)])
  c(
    if (!all(plan$drawn)) "Curves are drawn where their class has data.",
    if (any(is_faded & plan$drawn, na.rm = TRUE)) describe_fading(), describe_profile(fit, plan$profile)
  )
}

describe_fading <- function() {
  paste0("Faded: ", describe_lack("the class"), ".")
}

# Without the data, and so without `support`, nothing is faded.
with_fading <- function(curves, support) {
  curves$faded <- is_supported(support, as.integer(curves$class), curves$time) %in% FALSE
  curves
}

# The `faded` stretches of curves, each with the row on either side, which joins it to the rest.
faded_stretches <- function(curves) {
  if (!any(curves$faded)) {
    return(NULL)
  }
  is_first <- differs_from_last(as.integer(curves$class)) | differs_from_last(as.integer(curves$panel))
  ends <- which(!is_first & (curves$faded | c(FALSE, curves$faded[-nrow(curves)])))
  run <- cumsum(c(TRUE, diff(ends) > 1))[seq_along(ends)]
  starts <- !duplicated(run)
  rows <- c(ends[starts] - 1L, ends)
  stretches <- cbind(curves[rows, ], run = c(run[starts], run))
  stretches[order(stretches$run, rows), ]
}

unfaded <- function(curves) {
  if (any(curves$faded)) curves[!curves$faded, ] else curves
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
    abort_argument(name, paste(c("one or more", "two or more different")[least], "times, without `NA`"), times)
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
  plan[c("times", "drawn")] <- list(occasions, is_drawn(plan$visits, occasions))
  joined <- planned_curves(fit, plan, level)
  curves <- rbind(curves[!curves$class %in% loose, ], joined[joined$class %in% loose, ])
  take_rows(curves, order(curves$class))
}

planned_curves <- function(fit, plan, level) {
  data <- profile_data(fit, plan$profile, plan$times)
  found <- predict_means(fit, data, seq_along(plan$times))
  curves <- as_frame(c(
    list(
      class = class_factor(fit, col(plan$drawn)), time = plan$times[row(plan$drawn)], estimate = found$estimate
    ),
    found_limits(found, TRUE, level, bounded_limits(found$estimate, found$std.error, found$bounds, level))
  ))
  with_fading(take_rows(curves, which(plan$drawn)), plan$support)
}

# A logical matrix, by time and class. Each curve reaches the grid's times on either side of the
# class's measurements. An empty class, whose parameters are arbitrary, has none.
is_drawn <- function(visits, times) {
  by_time <- order(visits$time)
  subject <- visits$subject[by_time]
  drawn <- apply(visits$posterior, 2, function(probability) {
    so_far <- cumsum(probability[subject])
    total <- so_far[length(so_far)]
    if (total <= 2 * least_plotted_weight) {
      return(rep(total >= least_plotted_weight, length(times)))
    }
    ends <- findInterval(c(least_plotted_weight, total - least_plotted_weight), so_far) + 1
    span <- visits$time[by_time[ends]]
    c(times[-1], Inf) > span[1] & c(-Inf, times[-length(times)]) < span[2]
  })
  matrix(drawn, length(times))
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
  solid <- unfaded(curves)
  faded <- utils::modifyList(line, ggplot2::aes(group = .data$run))
  list(
    layer_of(solid[has_neighbours(solid), ], ggplot2::geom_line, line, linewidth = linewidth),
    layer_of(faded_stretches(curves), ggplot2::geom_line, faded, linewidth = linewidth, alpha = 0.3),
    layer_of(curves[!is_line, ], ggplot2::geom_point, cross, shape = 3, size = 4)
  )
}
