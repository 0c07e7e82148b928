# Where each start of the search ended.

fate_shapes <- c(
  converged = 16, dropped = 1, `not converged` = 0, `duplicate class` = 2, `empty class` = 6,
  `small class` = 5, `degenerate variance` = 4
)

plot_starts <- function(fit) {
  all <- starts(fit)
  shown <- all[is.finite(all$logLik) & all$fate != "failed", ]
  shown$kind <- in_first_order(shown$kind)
  shown$difference <- shown$logLik - fit$loglik
  shown$place <- stats::ave(shown$difference, shown$kind, FUN = function(difference) {
    (rank(difference, ties.method = "first") - 0.5) / length(difference) - 0.5
  })
  caption <- c(
    sprintf(
      "%d of %s reached the reported log-likelihood, %.2f (vertical line).",
      sum(all$best), counted(nrow(all), "start"), fit$loglik
    ),
    if (any(shown$fate == "dropped")) "Dropped starts were stopped once they could not catch up.",
    if (any(shown$difference > 0 & !shown$best)) {
      "Starts to the right of the line are no proper solutions, and lose however high they end."
    },
    if (nrow(shown) < nrow(all)) {
      paste0("Not shown: ", counted(nrow(all) - nrow(shown), "failed start"), ".")
    }
  )
  draw_starts(shown) + difference_axis(shown$difference) + kind_axis(shown$kind) +
    plot_finish(fit, "Log-likelihood minus the best (compressed scale)", "Kind of start", caption)
}

# Linear near zero and logarithmic far from it, on either side.
compress <- function(difference) {
  asinh(2 * difference)
}

difference_axis <- function(difference) {
  ends <- range(difference, -1.2, 0.3)
  powers <- 10^seq(0, ceiling(log10(max(abs(ends)))))
  powers <- powers[seq(1, length(powers), by = ceiling(diff(compress(ends)) / 20))]
  breaks <- c(-rev(powers), 0, powers)
  labels <- vapply(breaks, format, "", big.mark = ",", scientific = 3)
  list(
    ggplot2::scale_x_continuous(breaks = compress(breaks), labels = labels),
    ggplot2::expand_limits(x = compress(ends))
  )
}

kind_axis <- function(kind) {
  places <- seq_len(nlevels(kind))
  ggplot2::scale_y_continuous(
    breaks = -places, labels = paste0(levels(kind), " (", tabulate(kind), ")"),
    limits = c(-max(places) - 0.5, -0.5), expand = ggplot2::expansion()
  )
}

# Shapes and greys, since colours mean classes.
draw_starts <- function(shown) {
  fates <- union(intersect(names(fate_shapes), shown$fate), shown$fate)
  shapes <- replace(unname(fate_shapes[fates]), !fates %in% names(fate_shapes), 8)
  ggplot2::ggplot(shown, ggplot2::aes(
    x = compress(.data$difference), y = 0.8 * .data$place - as.integer(.data$kind)
  )) +
    ggplot2::geom_hline(yintercept = -seq_len(nlevels(shown$kind))[-1] + 0.5, colour = "grey80") +
    ggplot2::geom_vline(xintercept = 0, colour = "grey30", linewidth = 0.3) +
    ggplot2::geom_point(
      ggplot2::aes(colour = "reached the best"), shown[shown$best, ],
      shape = 16, size = 4.5
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$fate), colour = "grey15", size = 1.8) +
    ggplot2::scale_colour_manual(
      NULL,
      values = "#F0E442", guide = ggplot2::guide_legend(order = 1)
    ) +
    ggplot2::scale_shape_manual(
      "Fate",
      values = shapes, limits = fates, guide = ggplot2::guide_legend(order = 2)
    )
}
