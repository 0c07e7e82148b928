# The measurements behind a plot, and their posterior-weighted means over time.

# A mean with less weight behind it, in measurements, says nothing about its class.
least_plotted_weight <- 0.5

# The visits that count: their plain `data`, `rows`, `subject`, `time`, sampling `weight` and number of
# `trials`, and the `posterior` with a row for each subject. NULL if the fit has no data.
plotted_visits <- function(fit, frame = own_frame(fit)) {
  if (is.null(fit$data)) {
    return(NULL)
  }
  block <- focused_block(fit)
  visits <- frame$visits[[fit$model$focus]][c("data", "rows", "subject")]
  trials <- if (has_trials(fit)) read_response(block, visits$data, visits$rows)$data[, 2] else 1
  visits <- c(visits, list(
    time = as.double(visits$data[[block$time]]), weight = frame$weights[visits$subject],
    trials = rep_len(trials, length(visits$rows)),
    posterior = frame_posterior(fit, frame)
  ))
  take_visits(visits, which(visits$weight > 0 & visits$trials > 0))
}

take_visits <- function(visits, kept) {
  if (length(kept) < length(visits$rows)) {
    vectors <- setdiff(names(visits), c("data", "posterior"))
    visits[vectors] <- lapply(visits[vectors], `[`, kept)
    visits$data <- take_rows(visits$data, kept)
  }
  visits
}

# NULL if there are none.
visits_within <- function(visits, span) {
  kept <- which(is_within(visits$time, span))
  if (length(kept) > 0) take_visits(visits, kept)
}

plotted_values <- function(fit, visits) {
  outcome_values(focused_block(fit), visits$data, visits$rows)
}

class_weights <- function(visits, k) {
  visits$weight * visits$posterior[visits$subject, k]
}

# A function of the class that gives its mean in each row of `data`.
class_means <- function(fit, data, rows) {
  mean_of <- mean_function(focused_block(fit), data, rows)
  cells <- focused_cells(fit)(fit$parameters$table)
  function(k) drop(mean_of(cells[, k]))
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

# NULL if times are irregular.
shared_times <- function(visits) {
  groups <- time_groups(visits$time, visits$subject)
  if (!groups$binned) as.vector(tapply(visits$time, groups$number, min))
}

describe_groups <- function(groups) {
  if (groups$binned) paste("in", counted(groups$bins, "time bin")) else "at each time"
}

# A row for each class and time group that has the `least` total `weight`, with its mean `time` and the
# mean of each of the named vectors that `in_class(k)` gives for the visits. It is asked for one class
# at a time, which keeps the memory for a million subjects small.
weighted_means <- function(fit, visits, groups, in_class, least = least_plotted_weight) {
  means <- do.call(rbind, lapply(seq_len(fit$model$ng), function(k) {
    weight <- class_weights(visits, k)
    values <- do.call(cbind, c(list(1, weight = 1 / visits$trials, time = visits$time), in_class(k)))
    sums <- rowsum(weight * visits$trials * values, groups$number)
    means <- sums[, -(1:2), drop = FALSE] / sums[, 1]
    data.frame(class = class_factor(fit, k), weight = sums[, "weight"], means, row.names = NULL)
  }))
  take_rows(means, which(means$weight >= least))
}

describe_weighting <- function(fit) {
  sampling <- if (!is.null(fit$model$weights)) " and sampling weight"
  paste0("weighted by posterior probability", sampling)
}
