#' Hazards, survival and cumulative incidence of a joint model
#'
#' Curves of the event process in each class, or in the population, at given covariates and for subjects
#' who are event-free at the time `from`. They use no measurements: for that, see [dynamic_risk()].
#'
#' @details
#' | `type` | At each of the `times` |
#' |---|---|
#' | `"hazard"` | The rate of each cause among those who are still event-free |
#' | `"cumulative_hazard"` | Its integral since `from` |
#' | `"survival"` | The probability of no event of any cause since `from` |
#' | `"incidence"` | The probability of each cause since `from`. With survival, these sum to 1 |
#'
#' A `population` has the class probabilities that its membership covariates give at the origin of time.
#' Classes of high risk then leave first, so its curves mix over those who are still event-free: with
#' delayed entry, the shares at `from` are not those at the origin. The types `"prior"` and `"population"` of
#' [predict.trajmix_fit()] keep the shares at the origin, as if nobody left, so they do not describe the entrants.
#'
#' With an `association`, a class's curves average over the random effects of those who are still event-free, and
#' with `"value"` a profile also has the marker's subject-level covariates. Hazards that are proportional given the
#' random effects are then no longer so.
#'
#' Covariates are held at their values from the origin on. Piecewise and spline hazards give `NA` past
#' their last knot, while a Weibull is extrapolated. Intervals are pointwise, by the delta method on the
#' log scale for hazards and the logit scale for probabilities. A hazard that has run to zero has none.
#' The others allow for the uncertainty of a piece or spline weight that is estimated as zero.
#'
#' @param object A fit from [fit_joint()].
#' @param newdata Data frame with a covariate profile in each row. By default, one profile: the subjects'
#'   mean of each number and their commonest category, at entry. It is not an average over subjects.
#' @param type String: one of the above, or a type of [predict.trajmix_fit()].
#' @param ... For the other types, the arguments of [predict.trajmix_fit()].
#' @param times Numeric vector of times on the event's scale. By default, 101 from `from` to the end of
#'   follow-up.
#' @param from Number: the time at which subjects are event-free. By default 0 or, with delayed entry,
#'   the earliest entry.
#' @param population Logical: mix over the classes?
#' @param level Number: the confidence level.
#' @return A data frame: the columns of the profile, `from`, `time`, `cause` (if there are several),
#'   `class` (unless for a `population`), `estimate`, `conf.low` and `conf.high`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(log(bili) ~ year, pbc, "id", ng = 2, survival = Surv(exit, status) ~ age)
#' predict(fit, type = "survival", times = c(5, 10))
#' predict(
#'   fit, data.frame(age = c(40, 60)), type = "incidence", times = 10, from = 2, population = TRUE
#' )
#' @export
predict.trajmix_joint <- function(object, newdata = NULL, type = "mean", level = 0.95, ..., times = NULL,
                                  from = NULL, population = FALSE) {
  if (!is_event_type(type)) {
    if (!is.null(times) || !is.null(from) || !missing(population)) {
      abort("argument", "`times`, `from` and `population` are for the types ", a_few(names(event_curve_bounds)), ".")
    }
    return(predict.trajmix_fit(object, newdata, type, level, ...))
  }
  check_no_dots(...)
  check_fit(object, "object")
  check_fraction(level, "level")
  designs <- event_designs(object, check_flag(population, "population"))
  if (is.null(newdata)) newdata <- typical_subject(object, designs)
  from <- starting_time(object, from)
  times <- event_times(object, times, from)
  rows <- prediction_rows(object, newdata, designs)
  table <- event_predictions(object, type, rows, nrow(newdata), from, times, population, level)
  beside(lapply(newdata, repeat_rows, table$row), table[-1])
}

event_curve_bounds <- list(hazard = c(0, Inf), cumulative_hazard = c(0, Inf), survival = c(0, 1), incidence = c(0, 1))

is_event_type <- function(type) {
  types <- c(eval(formals(predict.trajmix_fit)$type), names(event_curve_bounds))
  check_one_of(type, "type", types)
  type %in% names(event_curve_bounds)
}

# As for a parameter, an estimate that has run to zero has no interval. Nearer than one standard error to a bound,
# a log or logit would carry the other limit off without end, so it lies no more errors away than it does there.
event_limits <- function(estimate, error, type, level) {
  error <- replace(error, which(estimate < 0.01 * error), NA)
  limits <- bounded_limits(estimate, error, event_curve_bounds[[type]], level)
  reach <- error * expm1(stats::qnorm((1 + level) / 2))
  list(conf.low = pmax(limits$conf.low, estimate - reach), conf.high = pmin(limits$conf.high, estimate + reach))
}

event_designs <- function(fit, population = FALSE) {
  c(hazard_designs(cause_blocks(fit)[[1]]), if (population) fit$model$structure$designs)
}

follow_up_range <- function(fit) {
  cause_blocks(fit)[[1]]$time_range
}

starting_time <- function(fit, from) {
  if (is.null(from)) {
    return(follow_up_range(fit)[1])
  }
  if (length(from) != 1) abort_argument("from", "one number", from)
  check_start_times(fit, from, "from")
}

event_times <- function(fit, times, from) {
  if (is.null(times)) {
    return(unique(seq(from, max(from, follow_up_range(fit)[2]), length.out = 101)))
  }
  times <- check_event_times(times, "times")
  if (any(times < from)) {
    abort(
      "argument", "`times` must not be before `from`, ", signif(from, 7), ", when subjects are event-free. With ",
      "delayed entry, `from` is by default the earliest entry."
    )
  }
  times
}

# One row, as a user would give it.
typical_subject <- function(fit, designs) {
  values <- typical_values(fit, designs, design_columns(designs), own_frame(fit))
  as_frame(Map(with_dates, values, names(values), MoreArgs = list(fit = fit)), 1)
}

# A list with a typical plain value at entry of each of some `columns` of the `designs`.
typical_values <- function(fit, designs, columns, frame) {
  if (length(columns) > 0 && is.null(fit$data)) {
    abort("stripped", "`strip_data()` removed the data, so give a value of ", ticked(columns, Inf), ".")
  }
  categories <- unlist(lapply(designs, category_columns))
  lapply(stats::setNames(nm = columns), function(name) {
    spells <- event_spells(fit, frame)
    first <- which(differs_from_last(spells$subject) & frame$weights[spells$subject] > 0)
    column <- as_frame(list(value = spells$data[[name]][first], weight = frame$weights[spells$subject[first]]))
    column <- take_rows(column, which(!is.na(column$value)))
    if (name %in% categories || !is.numeric(column$value)) commonest_value(column) else rounded_mean(column)
  })
}

event_spells <- function(fit, frame) {
  frame$visits[[Position(is_event, fit$model$blocks)]]
}

# `rows` comes from prediction_rows(), of `size` in all. The first column says which `row` each result is for.
event_predictions <- function(fit, type, rows, size, from, times, population, level) {
  grid <- sort(unique(pmin(times, max(from, hazard_span(fit)[2]))))
  found <- event_estimates(fit, type, rows, from, grid, population)
  causes <- if (type == "survival") 1L else length(cause_blocks(fit))
  shape <- c(length(grid), length(rows$rows), causes, if (population) 1L else fit$model$ng)
  place <- replace(findInterval(times, grid), is_past_knots(fit, times), NA)
  spread <- function(values) c(array(values, shape)[place, match(seq_len(size), rows$rows), , ])
  keys <- expand.grid(time = times, row = seq_len(size), cause = seq_len(causes), class = seq_len(shape[4]))
  estimate <- spread(found$estimate)
  normal <- event_limits(estimate, spread(found$std.error), type, level)
  as_frame(c(
    list(row = keys$row, from = rep(from, nrow(keys)), time = keys$time),
    if (type != "survival") cause_column(fit, keys$cause),
    if (!population) list(class = class_column(fit, keys$class)), list(estimate = estimate),
    found_limits(found, spread(seq_along(found$estimate)), level, normal, paste(keys$cause, keys$class))
  ))
}

# By time, within row, within cause, within class.
event_estimates <- function(fit, type, rows, from, times, population) {
  fit <- with_free_weights(fit)
  profiles <- event_profiles(fit, rows$data, rows$rows)
  used <- hazard_rows(fit)
  if (population) {
    curves <- population_event_curves(fit, type, profiles, from, times, prior_function(fit, rows$data, rows$rows))
    return(propagate(fit$parameters, function(table) unlist(curves(table)), c(table_rows(fit$model)[[1]], used)))
  }
  curves <- class_event_curves(fit, type, profiles, from, times)
  stack_columns(lapply(seq_len(fit$model$ng), function(k) {
    found <- propagate(fit$parameters, function(table) unlist(curves(table, k)), used, k)
    found[names(found) %in% c("estimate", "std.error", "draws")]
  }))
}
