#' How much data stands behind each class, over time
#'
#' A fitted curve is as smooth where a class has nobody left as where it has hundreds. This counts the
#' measurements, subjects and events of each class in windows of time.
#'
#' @details
#' # Counts
#' A subject counts in each class by a weight \eqn{w}: the posterior probability, times any sampling weight.
#'
#' | Column | In the window |
#' |---|---|
#' | `measurements` | The sum of \eqn{w} over measurements |
#' | `subjects` | The sum of \eqn{w} over the distinct subjects who are measured or, for the event, ever at risk |
#' | `effective` | Kish's effective sample size of those subjects, \eqn{(\sum w)^2 / \sum w^2} |
#' | `at_risk` | The sum of \eqn{w} over those at risk just after the window opens |
#' | `person_time` | The weighted time at risk |
#' | `events` | The sum of \eqn{w} over events |
#'
#' Read `effective` beside `subjects`, never alone. It says only how evenly the weight is spread: forty subjects
#' with a probability of 0.001 each have an effective size of 40 and a total weight of 0.04.
#'
#' A window of measurements includes its start, and the last one its end too. A window of the event includes its
#' end. An event that is known only to an interval is counted at the middle of it.
#'
#' # The supported range
#' A class has support from the time by which `min_subjects` of its subjects have been measured, to the last time at or
#' after which that many still are. Weights are summed to the nearest whole subject. For the event, read entry and
#' exit for the first and last measurement. Outside this range a curve is an extrapolation: [plot.trajmix_fit()]
#' fades it and [contrast_classes()] marks it, both with `min_subjects = 5`. That number is a convention, and a gap
#' inside the range shows only in the windows.
#'
#' # Intensity of measurement
#' The `rate` is the weighted number of `intervals` between a subject's successive measurements, over their
#' weighted length. It is given for each class, and within it by the outcome at the start of the interval (its
#' category, or its third of all values) and by how the subject's follow-up ended. `last` is the share of the
#' measurements that no other followed. The model allows visits to depend on earlier outcomes. If they do, they may
#' also depend on the present one, which would bias the curves.
#'
#' @param fit A fit from [fit_lcmm()], [fit_gbtm()], [fit_multi()], [fit_dual()] or [fit_joint()], with its data.
#' @param breaks Vector of the windows' ends, of the same kind as the time column. By default, a window for each
#'   occasion if subjects share at most 12, and otherwise about 8 of equal width.
#' @param ... Not used: later arguments need their full names.
#' @param outcome Number or name of one of several outcomes.
#' @param event_breaks Numeric vector: the same on the scale of a joint model's event. By default `breaks`, if
#'   they are given and the time column is the fit's `clock`, and otherwise about 8 windows of equal width.
#' @param min_subjects Whole number of subjects: see "The supported range".
#' @return A list of class `trajmix_support`, with these data frames. `tidy()` gives one of them, and `plot()` a
#'   ggplot object of the windows.
#' \describe{
#'   \item{`measurements`}{For each `class` and window (`from`, `to`): `measurements`, `subjects`, `effective`.}
#'   \item{`ranges`}{For each `class`: its `subjects`; the `first` and `last` time, by the rule above for one
#'     subject; the `median_last` of its subjects' last times; `supported_from` and `supported_to`.}
#'   \item{`intensity`}{For each `class`, and each `group` of each thing that it is split `by`: `measurements`,
#'     `intervals`, `rate` and `last`.}
#'   \item{`events`}{For a joint model, by `class` and window: `at_risk`, `subjects`, `effective`, `person_time`,
#'     `events` and, with several causes, `events1`, `events2`, ....}
#'   \item{`event_ranges`}{For a joint model, as `ranges`.}
#' }
#' @seealso [contrast_classes()]
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id", "year",
#'   ng = 2, random = ~year, survival = Surv(exit, status == 2) ~ age, clock = "year"
#' )
#' support <- class_support(fit, breaks = c(0, 3, 6, 9, 12, 15))
#' support
#' tidy(support, "events")
#' plot(support)
#' @export
class_support <- function(fit, breaks = NULL, ..., outcome = 1, event_breaks = NULL, min_subjects = 5) {
  check_no_dots(...)
  check_trajectory_fit(fit)
  min_subjects <- check_count(min_subjects, "min_subjects")
  view <- focus_on(fit, outcome)
  frame <- own_frame(fit)
  visits <- plotted_visits(view, frame)
  has_event <- length(cause_blocks(fit)) > 0
  if (!has_event && !is.null(event_breaks)) abort("argument", "`event_breaks` is for a fit from `fit_joint()`.")
  ends <- if (is.null(breaks)) default_breaks(view, visits) else sort(unique(read_times(view, breaks, "breaks")))
  at_risk <- if (has_event) at_risk_spans(view, frame)
  support <- list(
    measurements = measurement_windows(view, visits, ends),
    ranges = range_table(view, measured_spans(visits), min_subjects),
    intensity = intensity_table(view, visits, at_risk$cause), min_subjects = min_subjects, view = strip_data(view),
    outside = c(measurement = sum(window_numbers(visits$time, ends) == 0))
  )
  if (has_event) {
    shares_time <- !is.null(breaks) && identical(focused_block(view)$time, cause_blocks(fit)[[1]]$clock)
    ends <- read_event_breaks(fit, if (is.null(event_breaks) && shares_time) ends else event_breaks)
    support$events <- event_windows(view, at_risk, ends)
    support$event_ranges <- range_table(event_view(view), at_risk, min_subjects)
    is_outside <- at_risk$last <= ends[1] | at_risk$last > max(ends)
    support$outside["event"] <- sum(is_outside & at_risk$cause > 0 & frame$weights > 0)
  }
  structure(support, class = "trajmix_support")
}

default_breaks <- function(view, visits) {
  span <- range(visits$time)
  occasions <- shared_times(visits)
  if (span[1] == span[2] || length(occasions) %in% 2:12) {
    return(c(span[1], occasions[-1] - diff(occasions) / 2, span[2]))
  }
  ends <- plain_times(view, pretty(with_dates(view, span), 8))
  c(min(ends, span), ends[-c(1, length(ends))], max(ends, span))
}

read_event_breaks <- function(fit, breaks) {
  if (is.null(breaks)) {
    return(pretty(follow_up_range(fit), 8))
  }
  if (!is.numeric(breaks) || !all(is.finite(breaks)) || length(unique(breaks)) < 2) {
    abort_argument("event_breaks", "two or more different numbers, on the scale of the event times", breaks)
  }
  sort(unique(as.double(breaks)))
}

# 0 for a time outside all windows.
window_numbers <- function(time, ends) {
  findInterval(time, ends, rightmost.closed = TRUE) %% length(ends)
}

# By window within class. `count(j)` gives, for window j, a named list with a value for each class.
window_table <- function(view, ends, count) {
  windows <- seq_len(length(ends) - 1)
  ng <- view$model$ng
  table <- as_frame(stack_columns(lapply(windows, function(j) c(list(window = rep(j, ng)), count(j)))))
  class <- rep(seq_len(ng), length(windows))
  keys <- list(
    class = class_column(view, class), from = with_dates(view, ends[table$window]),
    to = with_dates(view, ends[table$window + 1])
  )
  take_rows(as_frame(c(keys, table[-1])), order(class))
}

# From a row of `weights` for each subject. Scaled first, since the squares of tiny probabilities are zero.
subject_counts <- function(weights) {
  total <- colSums(weights)
  shares <- weights / rep(total, each = nrow(weights))
  list(subjects = total, effective = ifelse(total > 0, 1 / colSums(shares^2), 0))
}

visit_weights <- function(visits, chosen) {
  visits$weight[chosen] * visits$posterior[visits$subject[chosen], , drop = FALSE]
}

measurement_windows <- function(view, visits, ends) {
  number <- window_numbers(visits$time, ends)
  window_table(view, ends, function(j) {
    inside <- which(number == j)
    weights <- visit_weights(visits, inside)
    is_new <- !duplicated(visits$subject[inside])
    c(list(measurements = colSums(weights)), subject_counts(weights[is_new, , drop = FALSE]))
  })
}

event_windows <- function(view, spans, ends) {
  causes <- seq_along(cause_blocks(view))
  total <- function(values) drop(crossprod(spans$weights, values))
  window_table(event_view(view), ends, function(j) {
    time <- pmax(pmin(spans$last, ends[j + 1]) - pmax(spans$first, ends[j]), 0)
    cause <- spans$cause * (spans$last > ends[j] & spans$last <= ends[j + 1])
    by_cause <- lapply(stats::setNames(causes, paste0("events", causes)), function(number) total(cause == number))
    c(
      list(at_risk = total(spans$first <= ends[j] & spans$last > ends[j])),
      subject_counts(spans$weights[time > 0, , drop = FALSE]),
      list(person_time = total(time), events = total(cause > 0)), if (length(causes) > 1) by_cause
    )
  })
}

range_table <- function(view, spans, min_subjects) {
  subjects <- colSums(spans$weights)
  seen <- supported_ranges(spans, 1)
  supported <- supported_ranges(spans, min_subjects)
  times <- list(
    first = seen[, 1], last = seen[, 2], median_last = time_reaching(spans$last, spans$weights, subjects / 2),
    supported_from = supported[, 1], supported_to = supported[, 2]
  )
  keys <- list(class = class_column(view, seq_along(subjects)), subjects = subjects)
  as_frame(c(keys, lapply(times, with_dates, fit = view)))
}
