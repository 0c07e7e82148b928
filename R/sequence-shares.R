# How much time groups of sequences spend in each state, for tables and plots.

# The states that are shown: those of each `channel`, and the missing one where it occurs. `label` tells channels apart.
shown_states <- function(x) {
  states <- Map(function(labels, channel) {
    used <- max(length(labels) - 1, vapply(x$codes, function(channels) max(channels[[channel]]), 0L))
    data.frame(channel = channel, code = seq_len(used), name = labels[seq_len(used)])
  }, state_labels(x), names(x$recipe$states))
  shown <- do.call(rbind, unname(states))
  shown$label <- if (length(states) > 1) paste0(shown$channel, ": ", shown$name) else shown$name
  shown
}

# The weight in each `group`, `state` and `period`, as a mean over imputations. Groups change fastest.
state_totals <- function(x, group, groups) {
  shown <- shown_states(x)
  weights <- sequence_weights(x) / length(x$codes)
  periods <- seq_along(x$axis$values)
  totals <- vapply(periods, function(period) {
    unlist(lapply(unique(shown$channel), function(channel) {
      cells <- unlist(lapply(x$codes, function(channels) group + groups * channels[[channel]][, period]))
      size <- groups * (sum(shown$channel == channel) + 1)
      cluster_totals(rep(weights, length(x$codes)), as.integer(cells), size)[-seq_len(groups)]
    }))
  }, numeric(groups * nrow(shown)))
  table <- expand.grid(group = seq_len(groups), row = seq_len(nrow(shown)), period = periods)
  data.frame(
    group = table$group, channel = in_first_order(shown$channel)[table$row],
    state = factor(shown$label, shown$label)[table$row], period = table$period, total = c(totals)
  )
}

# The mean number of `periods` in each `state` and `group`.
state_times <- function(x, group, groups) {
  totals <- state_totals(x, group, groups)
  times <- totals[totals$period == 1, c("group", "channel", "state")]
  sizes <- cluster_totals(sequence_weights(x), group, groups)
  times$periods <- rowSums(matrix(totals$total, nrow(times))) / sizes[times$group]
  times
}
