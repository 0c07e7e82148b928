# The measurements behind a plot, and their posterior-weighted means over time.

# A mean with less weight behind it, in measurements, says nothing about its class.
least_plotted_weight <- 0.5

# The visits of subjects who count: their plain `data`, `rows`, `subject`, `time`, `y` and sampling
# `weight`, and the `posterior` with a row for each subject. NULL if the fit has no data.
plotted_visits <- function(fit) {
  if (is.null(fit$data)) {
    return(NULL)
  }
  frame <- own_frame(fit)
  visits <- frame$visits[[fit$model$focus]]
  weight <- frame$weights[visits$subject]
  kept <- which(weight > 0)
  data <- take_rows(visits$data, kept)
  rows <- visits$rows[kept]
  list(
    data = data, rows = rows, subject = visits$subject[kept], weight = weight[kept],
    time = as.double(data[[focused_block(fit)$time]]),
    y = outcome_values(focused_block(fit), data, rows),
    posterior = fitted_posterior(fit)[match(frame$first, fit$subjects$first), , drop = FALSE]
  )
}

is_within <- function(time, span) {
  slack <- 1e-9 * diff(range(span))
  time >= min(span) - slack & time <= max(span) + slack
}

# Each visit's group `number`, and whether the groups are `binned` or the times that subjects share.
time_groups <- function(time, subject, bins = NULL) {
  span <- diff(range(time))
  position <- (time - min(time)) / if (span > 0) span else 1
  if (is.null(bins)) {
    # Times that differ by rounding error are one occasion.
    occasion <- round(position * 1e9)
    occasions <- unique(occasion)
    if (are_regular(length(occasions), subject)) {
      return(list(number = match(occasion, sort(occasions)), binned = FALSE))
    }
    bins <- min(15, max(4, round(sqrt(length(time)) / 4)))
  }
  list(number = as.integer(pmin(floor(position * bins) + 1, bins)), binned = TRUE, bins = bins)
}

are_regular <- function(occasions, subject) {
  is_shared <- length(subject) >= 3 * occasions
  is_shared && occasions <= max(30, 1.5 * max(tabulate(subject)))
}

describe_groups <- function(groups) {
  if (groups$binned) paste("in", counted(groups$bins, "time bin")) else "at each time"
}

# A row for each class and time group, with its mean `time`, the `mean` and `sd` of the values, and
# their total `weight`. `in_class(k)` gives the `value` and `weight` of every visit in class k: one
# class at a time, which keeps the memory for a million subjects small.
weighted_means <- function(fit, time, groups, in_class) {
  means <- do.call(rbind, lapply(seq_len(fit$model$ng), function(k) {
    visits <- in_class(k)
    sums <- rowsum(visits$weight * cbind(1, time, visits$value, visits$value^2), groups$number)
    moments <- unname(sums / sums[, 1])
    data.frame(
      class = class_factor(fit, k), time = moments[, 2], mean = moments[, 3],
      sd = sqrt(pmax(moments[, 4] - moments[, 3]^2, 0)), weight = unname(sums[, 1])
    )
  }))
  take_rows(means, which(means$weight >= least_plotted_weight))
}

describe_weighting <- function(fit) {
  sampling <- if (!is.null(fit$model$weights)) " and sampling weight"
  paste0("weighted by posterior probability", sampling)
}
