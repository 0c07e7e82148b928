#' Prevalences and transitions of a latent transition analysis
#'
#' `prevalence()` gives the share of subjects in each status over time, and `transition_probs()` the chance
#' of each status given the one before. `sojourn_times()` gives the mean length of a stay in each status in
#' continuous time, and `type_shares()` the shares of the types in a mixture of chains.
#'
#' @details
#' # Averages and profiles
#' Results are what the model expects of the fitted subjects, with their covariates and sampling weights, had
#' nobody dropped out. A row of a transition matrix averages over those expected to be in its origin, so the
#' prevalences at one wave, times the matrix, are those at the next. After a subject's last visit their
#' covariates hold.
#'
#' `at` gives everyone the same value of some covariates, and leaves the others as they are. If it names them
#' all, the result is that of one profile. After [strip_data()], what `summary()` shows is still available,
#' and anything else needs every covariate in `at`.
#'
#' # Continuous time
#' Time counts from each subject's first measurement, where their chain starts, and its column is `elapsed`.
#' Transitions are those over the `gap` that begins there, and sojourn times use the rates there.
#'
#' # Intervals
#' Intervals are by the delta method, on the logit scale or, for sojourn times, the log scale. They take the
#' covariates as fixed. A probability of 0 or 1, whether estimated or `forbidden`, is marked as at a `boundary`
#' and has no interval. So is the infinite stay in a status that nobody leaves. Moves from a status that nobody
#' was in are `NA`. From replicates or posterior draws, limits are quantiles. Posterior medians and pooled estimates
#' need not sum to exactly 1.
#'
#' @param fit A fit from [fit_lta()], or its [bootstrap_fit()], [sample_posterior()] or [pool_fits()].
#' @param ... Not used: later arguments need their full names.
#' @param at Named list or data frame of covariate values, with a row for each profile.
#' @param times Vector of waves, by default all; a `stationary` chain also goes on to later ones. In continuous
#'   time, numbers: lengths of time, by default round ones that span most of the follow-up.
#' @param gap Numbers: in continuous time, the lengths of time to cross. By default the typical gap between
#'   visits, rounded.
#' @param by Character vector: what gets separate results, out of `"group"`, `"type"` and, for transitions between
#'   waves, `"interval"`. The rest is pooled; `character()` pools all. By default groups are separate, and
#'   so are types and intervals that have their own transitions. Sojourn times are always by type of mover.
#' @param level Number: the confidence level.
#' @return A data frame with the columns of `at`, any group, the time (for an interval, its `start` and `end`) and
#'   any `type`; then the status as `class`, or as `from` and `to`; and `estimate`, `std.error`, `conf.low`,
#'   `conf.high` and `boundary`.
#' @seealso [status_path()] and [forecast_status()] for single subjects.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lta(
#'   c("ascites", "hepato", "spiders"), pbc, "id", "year", ng = 2, continuous = TRUE,
#'   transition = ~age
#' )
#' prevalence(fit, times = c(0, 5, 10))
#' xtabs(estimate ~ from + to + age, transition_probs(fit, gap = 5, at = list(age = c(40, 60))))
#' sojourn_times(fit)
#' type_shares(update(fit, transition = ~1, stayers = TRUE))
#' @export
prevalence <- function(fit, ..., at = NULL, times = NULL, by = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_chain_fit(fit)
  by <- check_by(fit, by, c("group", "type"), "group")
  grid <- chain_grid(fit, times)
  for_profiles(fit, at, level, function(fit, level, profile) {
    flows <- cohort_flows(fit, grid$time, profile)
    found <- flow_ratios(fit, flows, "to", c(by, "interval"), (flows$cells$interval + 1) %in% grid$place)
    time <- grid_column(fit, grid$time[found$cells$interval + 1])
    flow_table(fit, flows, found, time, list(class = class_column(fit, found$cells$to)), level)
  })
}

#' @rdname prevalence
#' @export
transition_probs <- function(fit, ..., at = NULL, gap = NULL, by = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_chain_fit(fit)
  block <- chain_block(fit)
  varies <- !block$continuous && (!block$stationary || block$time %in% part_columns(block))
  choices <- c("group", if (!block$continuous) "interval", "type")
  by <- check_by(fit, by, choices, c("group", if (varies) "interval", "type"))
  grids <- transition_grids(fit, gap)
  for_profiles(fit, at, level, function(fit, level, profile) {
    do.call(rbind, lapply(grids, function(grid) {
      flows <- cohort_flows(fit, grid, profile)
      found <- flow_ratios(fit, flows, "to", c(by, "from"), flows$cells$interval > 0)
      statuses <- lapply(found$cells[c("from", "to")], class_column, fit = fit)
      flow_table(fit, flows, found, list(), c(interval_columns(fit, grid, found$cells), statuses), level)
    }))
  })
}

#' @rdname prevalence
#' @export
sojourn_times <- function(fit, ..., at = NULL, by = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_chain_fit(fit)
  block <- chain_block(fit)
  if (!block$continuous) {
    abort("argument", "Sojourn times need a fit with `continuous = TRUE`: waves hide the moves made between them.")
  }
  by <- union(check_by(fit, by, c("group", "type"), "group"), if (chain_types(block) > 1) "type")
  for_profiles(fit, at, level, bounds = c(0, Inf), function(fit, level, profile) {
    flows <- cohort_flows(fit, instant_grid(block), profile, sojourns = TRUE)
    moves <- flows$cells$type <= block$movers
    found <- flow_ratios(fit, flows, NULL, c(by, "from"), moves & flows$cells$interval == 1, flows$cells$interval == 0)
    flow_table(fit, flows, found, list(), list(class = class_column(fit, found$cells$from)), level)
  })
}

#' @rdname prevalence
#' @export
type_shares <- function(fit, ..., at = NULL, by = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_chain_fit(fit)
  if (chain_types(chain_block(fit)) == 1) {
    abort("argument", "All subjects follow one chain. Types need a fit with `mover_types` above 1, or `stayers`.")
  }
  by <- check_by(fit, by, "group", "group")
  for_profiles(fit, at, level, function(fit, level, profile) {
    flows <- cohort_flows(fit, default_grid(fit), profile)
    flow_table(fit, flows, flow_ratios(fit, flows, "type", by, flows$cells$interval == 0), list(), list(), level)
  })
}

# In the order of the `choices`, and without what the fit lacks.
check_by <- function(fit, by, choices, default) {
  present <- c(if (!is.null(fit$model$group)) "group", "interval", if (chain_types(chain_block(fit)) > 1) "type")
  choices <- intersect(choices, present)
  if (!is.null(by) && (!is.character(by) || !all(by %in% choices))) {
    abort_argument("by", if (length(choices) > 0) paste("among", a_few(choices)) else "left out for this fit", by)
  }
  intersect(choices, if (is.null(by)) default else by)
}

# The `time` of each point of a grid, and the `place` of the `times` in it.
chain_grid <- function(fit, times) {
  block <- chain_block(fit)
  if (is.null(times)) {
    grid <- default_grid(fit)
    return(list(time = grid, place = seq_along(grid)))
  }
  if (!block$continuous) {
    return(find_fitted_waves(fit, times, "times"))
  }
  times <- check_lengths(fit, times, "times", allows_zero = TRUE)
  grid <- sort(unique(c(0, times, if (all(times == 0)) default_gap(block))))
  list(time = grid, place = match(times, grid))
}

transition_grids <- function(fit, gap) {
  block <- chain_block(fit)
  if (block$continuous) {
    return(lapply(if (is.null(gap)) default_gap(block) else check_lengths(fit, gap, "gap"), function(one) c(0, one)))
  }
  if (!is.null(gap)) abort("argument", "`gap` is for continuous time. These transitions go from wave to wave.")
  list(block$waves)
}

# Lengths of time, in the units of the time column.
check_lengths <- function(fit, values, name, allows_zero = FALSE) {
  unit <- time_unit(fit)
  if (inherits(values, "difftime") && !is.null(unit)) values <- as.numeric(values, units = unit)
  are_numbers <- is.numeric(values) && length(values) > 0 && all(is.finite(values))
  if (!are_numbers || !all(values > 0 | allows_zero & values == 0)) {
    abort_argument(name, paste("lengths of time", if (allows_zero) "from 0 up" else "above 0"), values)
  }
  as.double(values)
}

grid_column <- function(fit, times) {
  if (chain_block(fit)$continuous) {
    return(list(elapsed = times))
  }
  stats::setNames(list(as_given_times(fit, times)), fit$model$time)
}

interval_columns <- function(fit, grid, cells) {
  if (chain_block(fit)$continuous) {
    return(list(gap = rep(grid[2], nrow(cells))))
  }
  if (!is.null(cells$interval)) {
    lapply(list(start = grid[cells$interval], end = grid[cells$interval + 1]), as_given_times, fit = fit)
  }
}

# Stacks the tables that `table_at(fit, level, profile)` gives for each row of `at`, as plain values.
for_profiles <- function(fit, at, level, table_at, bounds = c(0, 1)) {
  table_of <- function(profile) pooled_table(fit, level, function(fit, level) table_at(fit, level, profile), bounds)
  check_at_names(at)
  if (length(at) == 0) {
    return(table_of(list()))
  }
  covariates <- chain_covariates(fit)
  if (!all(names(at) %in% covariates)) {
    abort(
      "argument", "`at` has ", ticked(setdiff(names(at), covariates)), ", which is no covariate of the statuses. ",
      "Those are: ", if (length(covariates) > 0) ticked(covariates, 12) else "none", "."
    )
  }
  size <- max(1, lengths(at))
  at <- lapply(at, function(values) if (is.atomic(values) && length(values) == 1) rep(values, size) else values)
  plain <- Map(function(values, name) given_values(fit, values, name, size, "a value for each profile"), at, names(at))
  do.call(rbind, lapply(seq_len(size), function(i) {
    table <- table_of(lapply(plain, `[`, i))
    beside(lapply(at, `[`, rep(i, nrow(table))), table)
  }))
}

# The result of flow_ratios(), after its group, its `time` and its other `labels`.
flow_table <- function(fit, flows, found, time, labels, level) {
  type <- if (!is.null(found$cells$type)) list(type = type_column(fit, found$cells$type))
  estimates <- if (flows$sojourns) marked_lengths(found, chain_block(fit)$gap) else mark_bounds(found, 0:1)
  if (!is.null(found$cells$from)) estimates <- blank_estimates(estimates, has_idle_origin(fit, found$cells))
  normal <- wald_limits(estimates$estimate, estimates$std.error, if (flows$sojourns) "log" else "logit", level)
  limits <- lapply(found_limits(found, TRUE, level, normal), replace, !is.finite(estimates$estimate), NA)
  ours <- c(type, labels, estimates[c("estimate", "std.error")], limits, estimates["boundary"])
  beside(c(group_column(fit, flows, found), time), ours)
}

group_column <- function(fit, flows, found) {
  if (is.null(flows$groups) || is.null(found$cells$group)) {
    return(list())
  }
  stats::setNames(list(flows$groups[found$cells$group]), fit$model$group)
}

# A stay of a million typical gaps has no end that data could show.
marked_lengths <- function(found, gap) {
  is_endless <- found$estimate > 1e6 * gap
  boundary <- is_endless | found$is_saturated | found$spread > 100 * found$estimate
  list(
    estimate = replace(found$estimate, is_endless, Inf), std.error = replace(found$std.error, boundary, NA),
    boundary = boundary
  )
}
