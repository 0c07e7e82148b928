#' Simulate event times from a joint model
#'
#' With `type = "event"`, draws a new class, event time and cause for each fitted subject, at the estimates
#' and at that subject's own entry time and covariates. Time-dependent covariates keep their last values.
#' With delayed entry, classes, random effects and times are drawn given survival to entry.
#'
#' @details
#' One `seed` gives the same classes and random effects for the event as for each marker, so the draws can be
#' joined into a data set. Markers are drawn at the fitted visits: drop those that follow the new `exit`.
#'
#' With `censoring = "observed"`, a subject who was censored is censored at the same time. One who had an
#' event gets a longer follow-up than they had, drawn from the Kaplan-Meier distribution of the time from
#' entry to censoring. Where that has no such time, as in data without censoring, they are not censored.
#' Whatever the rule, a piecewise or spline hazard censors at its last knot. Times are exact, even if the
#' fitted ones were interval-censored.
#'
#' @param object A fit from [fit_joint()].
#' @inheritParams simulate.trajmix_fit
#' @param ... For `type = "outcome"`, the `outcome` of [simulate.trajmix_fit()].
#' @param type String: `"outcome"` for a marker, as in [simulate.trajmix_fit()], or `"event"`.
#' @param censoring `"observed"`, or a number: the time at which everyone is censored, `Inf` for never.
#' @return For `"event"`, a data frame with a row for each subject in each data set: the subject column,
#'   `sim`, `class`, `entry`, `exit`, `status` (0 if censored, and otherwise the number of the cause) and,
#'   if there are several, the `cause` by name. Attribute `"seed"` holds the seed.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id", ng = 2, survival = Surv(exit, status) ~ age)
#' head(simulate(fit, seed = 1, type = "event"))
#' @export
simulate.trajmix_joint <- function(object, nsim = 1, seed = NULL, ..., type = c("outcome", "event"),
                                   censoring = "observed") {
  if (check_choice(type) == "outcome") {
    if (!missing(censoring)) abort("argument", "`censoring` is for `type = \"event\"`.")
    return(simulate.trajmix_fit(object, nsim, seed, ...))
  }
  check_no_dots(...)
  nsim <- check_count(nsim, "nsim")
  seed <- settled_seed(seed)
  frame <- fit_frame(object)
  follow_up <- follow_up_of(object, frame)
  end_of <- censoring_rule(censoring, follow_up, frame)
  appearance <- order(frame$first)
  spec <- engine_spec(object$model, frame)
  table <- stack_columns(with_engine(spec, object$control, function(engine) {
    draw <- function(replicate) block_draws(engine, spec, object$parameters, seed, replicate)
    lapply(seq_len(nsim), function(i) {
      # No data set has the second replicate's number, so its draws are independent of all.
      end <- end_of(uniform_draws(object, frame, draw(as.double(i) + .Machine$integer.max)))
      events <- drawn_events(object, frame, draw(i), pmin(end, hazard_span(object)[2]))
      lapply(append(events, list(entry = follow_up$entry), 1), `[`, appearance)
    })
  }))
  table$class <- class_column(object, table$class)
  ids <- take_rows(fitted_ids(object), rep(frame$first[appearance], nsim))
  causes <- cause_column(object, replace(table$status, table$status == 0, NA))
  structure(beside(ids, c(list(sim = rep(seq_len(nsim), each = length(appearance))), table, causes)), seed = seed)
}

# A function like that of censoring_draws().
censoring_rule <- function(censoring, follow_up, frame) {
  if (identical(censoring, "observed")) {
    return(censoring_draws(follow_up, frame$weights))
  }
  if (!is.numeric(censoring) || length(censoring) != 1 || !isTRUE(censoring > max(follow_up$entry))) {
    wanted <- paste0("\"observed\", or one time after the last entry (", signif(max(follow_up$entry), 7), ")")
    abort_argument("censoring", wanted, censoring)
  }
  function(uniform) censoring
}

# A uniform number for each subject, from what was `drawn` for their last spell.
uniform_draws <- function(fit, frame, drawn) UseMethod("uniform_draws", last_block(fit$model))

# The core's draw for a spell is an exponential number over the spell's hazard ratio.
#' @export
uniform_draws.default <- function(fit, frame, drawn) {
  number <- Position(is_event, fit$model$blocks)
  last <- frame$visits[[number]]$offsets[-1]
  ratios <- hazard_ratios(fit, frame$matrices[[number + 1]]$x)
  by_class <- lapply(seq_len(fit$model$ng), function(k) ratios(fit$parameters$table, k)[1, last])
  exp(-drawn$values[[number]][last] * do.call(cbind, by_class)[cbind(seq_along(last), drawn$class + 1L)])
}

# Each subject's `class`, `exit` and `status`, from the core's draws and the `end` of their follow-up.
drawn_events <- function(fit, frame, drawn, end) {
  spells <- event_spells(fit, frame)
  class <- drawn$class + 1L
  start <- pmax(spells$start, spells$entry)
  stop <- replace(spells$stop, spells$offsets[-1], Inf)
  exit <- rep_len(end, length(class))
  status <- integer(length(class))
  for (number in event_numbers(fit$model)) {
    time <- drawn_times(fit, frame, number, drawn, start, pmin(stop, exit[spells$subject]))
    # In reverse, so that a subject's earliest spell is assigned last.
    ended <- rev(which(time <= stop & time < exit[spells$subject]))
    exit[spells$subject[ended]] <- time[ended]
    status[spells$subject[ended]] <- fit$model$blocks[[number]]$cause
  }
  list(class = class, exit = exit, status = status)
}

# For each spell, the time of an event of block `number`, which may be after `stop`.
drawn_times <- function(fit, frame, number, drawn, start, stop) UseMethod("drawn_times", last_block(fit$model))

#' @export
drawn_times.default <- function(fit, frame, number, drawn, start, stop) {
  block <- fit$model$blocks[[number]]
  cells <- fit$parameters$table[table_rows(fit$model)[[number + 1]][event_rows(block)$extras], , drop = FALSE]
  class <- drawn$class[frame$visits[[number]]$subject] + 1L
  time_to_pass(block$baseline, cells, class, start, drawn$values[[number]])
}

# So many points in each interval between knots invert a spline's cumulative hazard to about 1e-7.
inversion_points <- 2000

# The time by which an `amount` of the baseline hazard of each `class` has passed since `start`.
time_to_pass <- function(baseline, cells, class, start, amount) {
  target <- baseline_function(baseline, start)(cells)[cbind(seq_along(class), class)] + amount
  if (is.null(baseline$knots)) {
    return(baseline$unit * target^exp(cells[class]))
  }
  grid <- stats::approx(baseline$knots, n = inversion_points * (length(baseline$knots) - 1) + 1)$y
  passed <- baseline_function(baseline, grid)(cells)
  for (k in unique(class)) {
    own <- which(class == k)
    target[own] <- stats::approx(cummax(passed[, k]), grid, target[own], yright = Inf, ties = "ordered")$y
  }
  target
}
