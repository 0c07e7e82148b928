# The distribution of censoring, by Kaplan and Meier's method. At a tie, the event comes first.

# At each of the distinct `times`: the weight of those `censored`, and of those `staying` on after it; and
# the probability of staying `uncensored` that long. `number` is the place of each subject's time.
censoring_curve <- function(exit, is_censored, weights) {
  times <- sort(unique(exit))
  number <- match(exit, times)
  censored <- c(rowsum(weights * is_censored, number))
  staying <- sums_after(c(rowsum(weights, number)))
  uncensored <- cumprod(ifelse(censored > 0, staying / (staying + censored), 1))
  list(times = times, number = number, censored = censored, staying = staying, uncensored = uncensored)
}

sums_after <- function(values) {
  c(rev(cumsum(rev(values)))[-1], 0)
}

# For subjects with an `exit`, `cause` and sampling `weights`: the `weights` with which those whose state
# at the time `end` is known stand for all. `influence(slopes)` takes a statistic's slopes by the logs of
# these, and gives what each subject does to it through the censoring curve.
censoring_weights <- function(subjects, end) {
  is_censored <- subjects$cause == 0 & subjects$exit < end
  curve <- censoring_curve(pmin(subjects$exit, end), is_censored, subjects$weights)
  number <- curve$number
  weights <- ifelse(is_censored, 0, subjects$weights / c(1, curve$uncensored)[number])
  if (any(curve$uncensored == 0)) weights[] <- NA
  influence <- function(slopes) {
    jumps <- curve$censored > 0
    pull <- ifelse(jumps, sums_after(c(rowsum(slopes, number))) / curve$staying, 0)
    expected <- cumsum(ifelse(jumps, pull * curve$censored / (curve$staying + curve$censored), 0))
    subjects$weights * (is_censored * pull[number] - c(0, expected)[number + is_censored])
  }
  list(weights = weights, influence = influence)
}

# A function of a uniform number for each subject that gives the time at which their follow-up would end.
# The censored keep theirs. The others get a longer follow-up than they had, from the distribution of its
# length since entry, and none where that leaves no time.
censoring_draws <- function(follow_up, weights) {
  is_censored <- follow_up$cause == 0
  curve <- censoring_curve(follow_up$exit - follow_up$entry, is_censored, weights)
  so_far <- c(1, curve$uncensored)[curve$number]
  function(uniform) {
    drawn <- pmax(findInterval(-uniform * so_far, -curve$uncensored) + 1L, curve$number)
    ifelse(is_censored, follow_up$exit, follow_up$entry + c(curve$times, Inf)[drawn])
  }
}
