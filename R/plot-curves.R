# Class mean curves at a covariate profile.

curve_points <- 201

# The times at which curves are drawn, as the model counts them.
curve_times <- function(fit, visits, profile, times) {
  if (!is.null(times)) {
    return(given_times(fit, times))
  }
  design <- mean_design(fit)
  at_visits <- focused_block(fit)$time %in% category_columns(design) ||
    any(vapply(profile, `[[`, NA, "at_visits"))
  if (at_visits && !is.null(visits)) {
    return(evenly_spaced(sort(unique(visits$time)), 5 * curve_points))
  }
  span <- if (is.null(visits)) fit$sample$time_range[[fit$model$focus]] else range(visits$time)
  occasions <- factor_times(design, focused_block(fit)$time)
  if (is.null(occasions)) unique(seq(span[1], span[2], length.out = curve_points)) else occasions
}

given_times <- function(fit, times) {
  if (!is.atomic(times) || is_text(times) || anyNA(times) || length(unique(times)) < 2) {
    abort_argument("times", "two or more different times, without NA", times)
  }
  sort(unique(as.double(as_fitted_column(fit, times, focused_block(fit)$time))))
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

# With the visits as `support`, each curve ends where its class's measurements do: a quadratic for
# a class that dies early would otherwise run far outside the outcome's range.
class_curves <- function(fit, profile, times, level = 0.95, support = NULL) {
  data <- profile_data(fit, profile, times)
  found <- predict_means(fit, data, seq_along(times))
  classes <- seq_len(fit$model$ng)
  curves <- as_frame(c(
    list(
      class = class_factor(fit, rep(classes, each = length(times))),
      time = with_dates(fit, rep(times, length(classes))), estimate = found$estimate
    ),
    bounded_limits(found$estimate, found$std.error, found$bounds, level)
  ))
  if (is.null(support)) curves else take_rows(curves, which(is_supported(support, times)))
}

# A logical matrix, by time and class. Each curve reaches the grid's times on either side of the
# class's measurements. An empty class, whose parameters are arbitrary, has none.
is_supported <- function(visits, times) {
  by_time <- order(visits$time)
  subject <- visits$subject[by_time]
  apply(visits$posterior, 2, function(probability) {
    so_far <- cumsum(probability[subject])
    total <- so_far[length(so_far)]
    if (total <= 2 * least_plotted_weight) {
      return(rep(total >= least_plotted_weight, length(times)))
    }
    ends <- findInterval(c(least_plotted_weight, total - least_plotted_weight), so_far) + 1
    span <- visits$time[by_time[ends]]
    c(times[-1], Inf) > span[1] & c(-Inf, times[-length(times)]) < span[2]
  })
}

describe_support <- function(fit, curves, times) {
  if (nrow(curves) < fit$model$ng * length(times)) "Curves are drawn where their class has data."
}

# A line needs two times. With one, the class mean is a dash.
curve_layer <- function(curves, linewidth) {
  mapping <- ggplot2::aes(y = .data$estimate, colour = .data$class)
  if (length(unique(curves$time)) == 1) {
    return(ggplot2::geom_point(mapping, shape = 3, size = 4))
  }
  mapping$linetype <- ggplot2::aes(linetype = .data$class)$linetype
  ggplot2::geom_line(mapping, linewidth = linewidth)
}
