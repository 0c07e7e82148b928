# Plots of bootstrap replicates and of a posterior sample.

# Curves take their limits from at most so many draws.
most_plotted_draws <- 1000

# The fit's plots of estimates, which draws and pools have too.
interval_plots <- function() {
  c(
    "trajectories", "profiles", "link", "links", "prevalence", "transitions", "flows", "dropout",
    names(event_curve_bounds)
  )
}

# Draws or a pool `x` also have plots of their `own`.
check_interval_plot <- function(x, type, own) {
  shared <- interval_plots()
  of_fit <- names(fit_plots(answering_fit(x)))
  if (is_string(type) && type %in% setdiff(of_fit, c(own, shared))) refuse_derived(x)
  check_plot_type(type, union(intersect(of_fit, shared), own))
}

#' @rdname summary.trajmix_posterior
#' @export
plot.trajmix_posterior <- function(x, type = NULL, ..., parameters = NULL) {
  if (is.null(type)) type <- intersect(names(fit_plots(x$fit)), interval_plots())[1]
  own <- c("trace", "density")
  if (check_interval_plot(x, type, own) %in% own) {
    check_no_dots(...)
    return(plot_chains(x, type, parameters))
  }
  if (!is.null(parameters)) abort("argument", "`parameters` is for `type = \"trace\"` and `type = \"density\"`.")
  autoplot.trajmix_fit(with_median_shares(fit_with_plotted_draws(x), x), type, ...)
}

#' @export
plot.trajmix_bootstrap <- function(x, type = "overlap", ...) {
  if (check_interval_plot(x, type, "overlap") != "overlap") {
    return(autoplot.trajmix_fit(fit_with_plotted_draws(x), type, ...))
  }
  check_no_dots(...)
  plot_overlap(x)
}

fit_with_plotted_draws <- function(x) {
  x[c("tables", "shares")] <- lapply(x[c("tables", "shares")], evenly_spaced, most_plotted_draws)
  answering_fit(x)
}

# For the legend. With delayed entry that has the shares of the entrants, which stay those at the mode.
with_median_shares <- function(fit, posterior) {
  if (!is.null(fit$classes$entrant_error)) {
    return(fit)
  }
  for_variables(fit, function(view) {
    view$classes$share <- column_medians(by_class(view$model, do.call(rbind, posterior$shares)))
    view
  })
}

plot_chains <- function(posterior, type, parameters) {
  values <- shown_draws(posterior)[, plotted_parameters(posterior$diagnostics, parameters), drop = FALSE]
  chains <- posterior$settings$chains
  draws <- data.frame(
    name = in_first_order(colnames(values)[col(values)]), value = c(values),
    chain = factor(posterior$iterations$chain), iteration = seq_len(posterior$settings$iterations)
  )
  is_trace <- type == "trace"
  layers <- if (is_trace) trace_layers(draws[posterior$iterations$divergent, ]) else density_layers()
  sentences <- c(
    if (is.null(parameters) && ncol(values) < nrow(posterior$diagnostics)) "The parameters that mix worst.",
    if (posterior$fit$model$ng > 1) "Draws are relabelled.",
    if (is_trace && any(posterior$iterations$divergent)) "Ticks: divergent transitions."
  )
  ggplot2::ggplot(draws) +
    layers +
    ggplot2::facet_wrap("name", scales = if (is_trace) "free_y" else "free") +
    sparse_x_axis() +
    # Not the colours of the classes.
    ggplot2::scale_colour_manual("Chain", values = grDevices::hcl.colors(chains + 1, "viridis")[seq_len(chains)]) +
    plot_finish(fit_with_draws(posterior), if (is_trace) "Iteration", if (!is_trace) "Density", sentences)
}

plotted_parameters <- function(diagnostics, parameters) {
  if (is.null(parameters)) {
    return(sort(utils::head(order(pmin(diagnostics$ess_bulk, diagnostics$ess_tail)), 9)))
  }
  check_some_of(parameters, "parameters", diagnostics$name)
  match(unique(parameters), diagnostics$name)
}

trace_layers <- function(divergent) {
  line <- ggplot2::aes(.data$iteration, .data$value, colour = .data$chain)
  list(
    ggplot2::geom_line(line, linewidth = 0.25, alpha = 0.7),
    layer_of(divergent, ggplot2::geom_rug, ggplot2::aes(.data$iteration), colour = "red3"),
    ggplot2::guides(colour = ggplot2::guide_legend(override.aes = list(linewidth = 1, alpha = 1)))
  )
}

density_layers <- function() {
  ggplot2::geom_line(ggplot2::aes(.data$value, colour = .data$chain), stat = "density")
}

#' @rdname predictive_check
#' @export
plot.trajmix_predictive_check <- function(x, ...) {
  check_no_dots(...)
  replicated <- attr(x, "replicated")
  centre <- column_medians(replicated)
  # Each side has its own scale, so that the ends of the interval are at -1 and 1.
  reach <- ifelse(x$observed > centre, x$conf.high - centre, centre - x$conf.low)
  distance <- ifelse(x$observed == centre, 0, (x$observed - centre) / reach)
  label <- if (length(unique(x$outcome)) > 1) paste0(x$outcome, ": ", x$measure) else x$measure
  points <- data.frame(
    label = factor(label, rev(unique(label))), distance = pmin(pmax(distance, -3), 3), is_outside = abs(distance) > 1
  )
  ggplot2::ggplot(points, ggplot2::aes(.data$distance, .data$label)) +
    ggplot2::geom_linerange(xmin = -1, xmax = 1, colour = "grey80", linewidth = 2.5) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$is_outside), size = 2.2, na.rm = TRUE) +
    ggplot2::scale_colour_manual(values = c(`FALSE` = "grey15", `TRUE` = class_hues[2]), guide = "none") +
    ggplot2::scale_x_continuous(
      limits = c(-3, 3), breaks = c(-3, -1, 0, 1, 3), labels = c("far\nbelow", "low", "median", "high", "far\nabove")
    ) +
    ggplot2::labs(x = "Place among the replicated data sets", y = NULL, caption = paste0(
      "Points: the observed statistics. Bars: the middle ", 100 * attr(x, "level"), "% of the replicated ones."
    )) +
    plot_theme()
}
