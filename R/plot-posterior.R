# How surely subjects belong to their most probable class.

posterior_bins <- 40

plot_posterior <- function(fit, outcome) {
  check_has_data(fit)
  views <- class_views(outcome_views(fit, outcome))
  stacked <- function(of) do.call(rbind, lapply(views, of))
  means <- stacked(function(view) {
    data.frame(class = class_factor(view, seq_len(view$model$ng)), mean = view$classes$mean_posterior)
  })
  details <- ifelse(is.na(means$mean), "", sprintf(", mean %.2f", means$mean))
  entropies <- vapply(views, function(view) sprintf("%.2f", view$classes$entropy), "")
  if (length(views) > 1) entropies <- paste(entropies, "for", names(outcome_blocks(fit$model)))
  caption <- c(
    if (!is.null(fit$model$weights)) "Bars and means use the sampling weights.",
    "Dashed lines: mean probabilities.",
    if (fit$model$ng > 1) paste0("Relative entropy: ", toString(entropies), ".")
  )
  draw_posterior(stacked(posterior_histogram), means[!is.na(means$mean), ]) + class_scales(views) +
    class_panels(views, paste0(unlist(lapply(views, assigned_titles)), details)) + assigned_subtitle(fit) +
    plot_finish(
      fit, paste("Posterior probability of the", tolower(class_noun(fit))),
      paste(word_for(fit$model, "units"), "in the panel (%)"), caption
    )
}

# For each class and bin, the bin's middle `probability` and its `percent` of the class's subjects.
posterior_histogram <- function(fit) {
  units <- measured_posteriors(fit)
  posterior <- by_class(fit$model, units$posterior)
  assigned <- max.col(posterior, "first")
  highest <- posterior[cbind(seq_along(assigned), assigned)]
  bin <- pmin(ceiling(highest * posterior_bins), posterior_bins)
  # No subject's highest probability is below 1 / ng.
  bins <- seq(min(bin, ceiling(posterior_bins / max(2, fit$model$ng))), posterior_bins)
  cells <- list(factor(as.integer(bin), bins), class_factor(fit, assigned))
  weight <- tapply(units$weights, cells, sum, default = 0)
  percent <- 100 * proportions(weight, 2)
  as_frame(list(
    class = class_factor(fit, col(weight)),
    probability = (bins[row(weight)] - 0.5) / posterior_bins,
    percent = replace(c(percent), is.na(percent), 0)
  ))
}

draw_posterior <- function(histogram, means) {
  ggplot2::ggplot(histogram, ggplot2::aes(x = .data$probability, y = .data$percent)) +
    ggplot2::geom_col(ggplot2::aes(fill = .data$class), width = 0.9 / posterior_bins) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$mean), means,
      linetype = "dashed", colour = "grey20", linewidth = 0.4
    ) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(c(0, 0.05)))
}
