# What a contrast between classes estimates, apart from any fit, so that refits can estimate the same.
#
# An estimand is a plain list. It has the `type`, the number of the `outcome`, the `pairs` (a row for each:
# the class, and the class it is compared with), the `times`, any start `from`, the `series` (the `category`
# or `cause` of each curve, if there are several), the covariate `profile`, the `link` on which intervals
# are symmetric, and the labels of the `rows`. Rows go by time, within series, within pair. Dates are kept
# as dates, since a refit may count days from another origin.

outcome_contrasts <- c("mean", "slope", "average", "change")

# The class curve that each type compares.
event_contrasts <- c(
  hazard_ratio = "hazard", hazard_difference = "hazard", risk_difference = "incidence", risk_ratio = "incidence",
  rmst = "rmst"
)

is_event_contrast <- function(type) {
  type %in% names(event_contrasts)
}

# A function of a parameter table that gives the estimate in each row. `fit` may be a refit with aligned classes.
estimand_function <- function(fit, estimand) {
  if (is_event_contrast(estimand$type)) event_contrast(fit, estimand) else outcome_contrast(fit, estimand)
}

# The `estimand`, with the `view` of the fit and its `frame`, a sentence that states the `profile`, and the
# means to look between the times: `estimand_at()` other times, as the model counts them, and the `grid()` of
# those within a span at which the contrast is defined.
contrast_plan <- function(fit, times = NULL, newdata = NULL, type = "mean", pairs = NULL, outcome = 1,
                          by_category = FALSE, from = NULL) {
  check_trajectory_fit(fit)
  check_contrast_type(fit, type)
  check_profile_names(fit, newdata)
  view <- focus_on(fit, outcome)
  pairs <- check_pairs(view, pairs)
  frame <- if (!is.null(fit$data)) own_frame(fit)
  plan <- if (is_event_contrast(type)) {
    if (check_flag(by_category, "by_category")) abort("argument", "`by_category` is for contrasts of the outcome.")
    event_contrast_plan(view, frame, type, times, newdata, from)
  } else {
    if (!is.null(from)) abort("argument", "`from` is for contrasts of the event. Give a range as `times`.")
    outcome_contrast_plan(view, frame, type, times, newdata, check_flag(by_category, "by_category"))
  }
  estimand_at <- function(times) {
    link <- if (endsWith(type, "ratio")) "log" else "identity"
    estimand <- c(list(type = type, outcome = view$model$focus, pairs = pairs, link = link), plan$fields_at(times))
    c(estimand, list(rows = estimand_rows(view, estimand)))
  }
  c(plan, list(estimand = estimand_at(plan$times), estimand_at = estimand_at, view = view, frame = frame))
}

check_trajectory_fit <- function(fit) {
  check_fit(fit)
  if (has_items(fit$model)) {
    abort(
      "argument", "`fit` must be a trajectory model. The classes of `fit_lca()` and `fit_lta()` are profiles of ",
      "items, not curves over time: see `item_profiles()`."
    )
  }
}

check_contrast_type <- function(fit, type) {
  types <- c(outcome_contrasts, names(event_contrasts))
  check_one_of(type, "type", types)
  if (is_event_contrast(type) && length(cause_blocks(fit)) == 0) {
    abort("argument", "`type = \"", type, "\"` needs an event, and so a fit from `fit_joint()`.")
  }
}

# One profile may serve all types, so it may have covariates on which this contrast does not depend.
check_profile_names <- function(fit, newdata) {
  check_at_names(newdata, "newdata")
  unknown <- setdiff(names(newdata), model_columns(fit$model))
  if (length(unknown) > 0) abort("argument", "`newdata` has ", ticked(unknown), ", which the model does not use.")
}

check_pairs <- function(fit, pairs) {
  check_several_classes(fit)
  if (is.null(pairs)) {
    return(t(utils::combn(fit$model$ng, 2))[, 2:1, drop = FALSE])
  }
  listed <- if (is.matrix(pairs)) asplit(pairs, 1) else if (is.list(pairs)) pairs else list(pairs)
  numbers <- lapply(listed, class_numbers, fit = fit)
  is_pair <- vapply(numbers, function(pair) length(pair) == 2 && !anyNA(pair) && pair[1] != pair[2], NA)
  if (length(is_pair) == 0 || !all(is_pair) || is.data.frame(pairs)) {
    classes <- toString(class_labels(fit))
    abort_argument("pairs", paste0("two different classes (of ", classes, "), or a list of such pairs"), pairs)
  }
  unique(do.call(rbind, unname(numbers)))
}

series_count <- function(estimand) {
  max(1L, lengths(estimand$series))
}

# The numbers of the rows of each curve, that is, of each series of each pair.
estimand_curves <- function(estimand) {
  consecutive(rep(length(estimand$times), series_count(estimand) * nrow(estimand$pairs)))
}

estimand_rows <- function(fit, estimand) {
  keys <- expand.grid(
    time = seq_along(estimand$times), series = seq_len(series_count(estimand)), pair = seq_len(nrow(estimand$pairs))
  )
  class_of <- function(side) class_column(fit, estimand$pairs[keys$pair, side])
  as_frame(c(
    list(class = class_of(1), versus = class_of(2)), lapply(estimand$series, `[`, keys$series),
    if (!is.null(estimand$from)) list(from = rep(estimand$from, nrow(keys))), list(time = estimand$times[keys$time])
  ))
}

# `values` has a column for each class. Gives one for each pair.
pair_values <- function(values, pairs, compare) {
  compare(values[, pairs[, 1], drop = FALSE], values[, pairs[, 2], drop = FALSE])
}

# The places of an estimand's categories or causes among those of a refit.
series_numbers <- function(series, known) {
  numbers <- match(as.character(series), as.character(known))
  if (anyNA(numbers)) abort("no_data", "The fit has no record of ", a_few(series[is.na(numbers)]), ".")
  numbers
}

# A profile of plain values with its dates back.
dated_profile <- function(fit, profile) {
  as_frame(Map(with_dates, profile, names(profile), MoreArgs = list(fit = fit)), nrow(profile))
}
