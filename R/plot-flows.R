# The flows between statuses over time, as an alluvial plot. Times are at 1, 2, ... on the x axis.

most_flow_times <- 12
bar_half_width <- 0.11
# Between the bars of one time, all together.
bar_spacing <- 0.08

plot_flows <- function(fit, at, times) {
  times <- flow_times(fit, times)
  each <- lapply(member_fits(fit), for_profiles, at, NULL, function(fit, level, one) flow_shares(fit, times, one))
  check_same_rows(each, "share")
  flows <- replace(each[[1]], "share", list(imputation_mean(each, "share")))
  flows$panel <- panel_factor(columns_before(flows, "interval"))
  flows <- stack_flows(flows, fit$model$ng)
  bars <- flow_bars(fit, flows)
  labels <- if (chain_block(fit)$continuous) times else as_given_times(fit, times)
  sentences <- c(
    "Bars: prevalence, %. Bands: the expected shares of subjects who make each move, coloured by origin.",
    if (length(each) > 1) "They are means over the imputations.",
    if (isTRUE(fit$parameters$draws$is_posterior)) "They are posterior means.", describe_averaging(fit, at)
  )
  none <- ggplot2::element_blank()
  draw_flows(flows, flow_ribbons(fit, flows), bars) + status_scales(fit) + chain_panels(flows$panel) +
    ggplot2::scale_x_continuous(breaks = seq_along(times), labels = format(labels, trim = TRUE, digits = 6)) +
    plot_finish(fit, chain_time_title(fit), NULL, sentences) +
    ggplot2::theme(panel.grid.major = none, panel.border = none, axis.ticks = none, axis.text.y = none)
}

flow_times <- function(fit, times) {
  grid <- chain_grid(fit, times)
  chosen <- sort(unique(grid$time[grid$place]))
  if (length(chosen) < 2) abort_argument("times", "two or more different times", times)
  if (is.null(times)) chosen[seq(1, length(chosen), ceiling(length(chosen) / most_flow_times))] else chosen
}

# The `share` of the subjects who go `from` each status `to` each, in each `interval` between the `times`.
# Posterior means add up, as medians would not.
flow_shares <- function(fit, times, profile) {
  if (!isTRUE(fit$parameters$draws$is_posterior)) fit$parameters$draws <- NULL
  grid <- unique(c(if (chain_block(fit)$continuous) 0 else chain_block(fit)$waves[1], times))
  skipped <- length(grid) - length(times)
  flows <- cohort_flows(without_errors(fit), grid, profile)
  found <- flow_ratios(fit, flows, c("from", "to"), c("group", "interval"), flows$cells$interval > skipped)
  share <- if (is.null(found$draws)) found$estimate else colMeans(matrix(found$draws, ncol = length(found$estimate)))
  ours <- c(list(interval = found$cells$interval - skipped), found$cells[c("from", "to")], list(share = share))
  beside(group_column(fit, flows, found), ours)
}

# Adds how far down each flow begins where it `leaves`, and where it `arrives`.
stack_flows <- function(flows, ng) {
  depth <- function(outer, inner) {
    sorted <- order(outer, inner)
    below <- stats::ave(flows$share[sorted], flows$panel[sorted], flows$interval[sorted], FUN = cumsum)[order(sorted)]
    below - flows$share + bar_spacing * (outer - 1) / max(ng - 1, 1)
  }
  flows$leaves <- depth(flows$from, flows$to)
  flows$arrives <- depth(flows$to, flows$from)
  flows
}

flow_bars <- function(fit, flows) {
  side <- function(flows, x, status, top) {
    key <- paste(flows$panel, x, status)
    first <- !duplicated(key)
    data.frame(
      panel = flows$panel[first], x = x[first], class = class_factor(fit, status[first]), top = top[first],
      share = c(rowsum(flows$share, key, reorder = FALSE))
    )
  }
  last <- flows[flows$interval == max(flows$interval), ]
  rbind(side(flows, flows$interval, flows$from, flows$leaves), side(last, last$interval + 1, last$to, last$arrives))
}

flow_ribbons <- function(fit, flows) {
  points <- 30
  flow <- rep(which(flows$share > 1e-6), each = points)
  along <- rep_len(seq(0, 1, length.out = points), length(flow))
  top <- flows$leaves[flow] + (flows$arrives - flows$leaves)[flow] * (1 - cos(pi * along)) / 2
  data.frame(
    panel = flows$panel[flow], flow = flow, class = class_factor(fit, flows$from[flow]), top = top,
    share = flows$share[flow], x = flows$interval[flow] + bar_half_width + along * (1 - 2 * bar_half_width)
  )
}

draw_flows <- function(flows, ribbons, bars) {
  extent <- ggplot2::aes(x = .data$x, ymin = -.data$top - .data$share, ymax = -.data$top, fill = .data$class)
  with_extent <- function(mapping) utils::modifyList(extent, mapping)
  widths <- ggplot2::aes(x = NULL, xmin = .data$x - bar_half_width, xmax = .data$x + bar_half_width)
  text <- ggplot2::aes(x = .data$x, y = -.data$top - .data$share / 2, label = round(100 * .data$share))
  across <- max(bars$x) * min(nlevels(bars$panel), 3)
  ggplot2::ggplot(flows) +
    ggplot2::geom_ribbon(with_extent(ggplot2::aes(group = .data$flow)), ribbons, alpha = 0.4, show.legend = FALSE) +
    ggplot2::geom_rect(with_extent(widths), bars) +
    ggplot2::geom_text(text, bars[bars$share > 0.035, ], colour = "white", size = min(3.2, 22 / across))
}
