# The covariate profile at which class means are drawn: a course for each covariate, by name.

# `value` is a function of time. `kind` is "held", "given", "exact", "average" or "commonest".
# A course that is `at_visits` is known only at the observed times, and one with `knots` only between them.
new_course <- function(kind, value, at_visits = FALSE, knots = NULL) {
  list(kind = kind, value = value, at_visits = at_visits, knots = knots)
}

held_course <- function(value) {
  force(value)
  new_course("held", function(time) rep(value, length(time)))
}

mean_design <- function(fit) {
  focused_block(fit)$designs$fixed
}

# The variables of the formula that make categories, such as `sex` and `factor(wave)`.
category_variables <- function(design) {
  variables <- variables_of(design$terms)
  labels <- variable_names(variables)
  variables[labels %in% names(design$levels)]
}

category_columns <- function(design) {
  unlist(lapply(category_variables(design), columns_in, design$columns))
}

profile_covariates <- function(fit) {
  setdiff(mean_design(fit)$columns, focused_block(fit)$time)
}

# Here and below, `argument` is the name under which the user gave `at`.
covariate_profile <- function(fit, visits, at, argument = "at") {
  design <- mean_design(fit)
  check_rowwise(list(design))
  covariates <- profile_covariates(fit)
  open <- setdiff(covariates, names(at))
  if (is.null(visits) && length(open) > 0) {
    abort(
      "stripped", "`strip_data()` removed the data, so give a value of ", ticked(open, Inf),
      " in `", argument, "`. For a column computed from time, give a function, such as `function(time) time^2`."
    )
  }
  lapply(stats::setNames(nm = covariates), function(name) {
    if (name %in% open) {
      typical_course(visits, name, name %in% category_columns(design))
    } else if (length(at[[name]]) > 1 && focused_block(fit)$time %in% names(at)) {
      path_course(fit, at, name, name %in% category_columns(design), argument)
    } else {
      given_course(fit, at[[name]], name, argument)
    }
  })
}

check_at_names <- function(at, argument = "at") {
  is_named <- length(at) == 0 || !is.null(names(at)) && all(nzchar(names(at)))
  if (!is.null(at) && (!is.list(at) || !is_named || anyDuplicated(names(at)))) {
    abort_argument(argument, "a list or data frame that names each covariate once", at)
  }
}

check_at_timing <- function(at, covariates, times) {
  timing <- intersect(setdiff(times, covariates), names(at))
  if (length(timing) > 0 && all(lengths(at[setdiff(names(at), times)]) <= 1)) {
    abort("argument", "Give the values of ", ticked(timing), " as `times`, unless they time a covariate's path.")
  }
}

check_at <- function(at, covariates, times) {
  check_at_names(at)
  check_at_timing(at, covariates, times)
  unknown <- setdiff(names(at), c(covariates, times))
  if (length(unknown) > 0) {
    abort(
      "argument", "`at` has ", ticked(unknown), ", on which the class means do not depend. ",
      "Their covariates are: ", if (length(covariates) > 0) ticked(covariates, 12) else "none", "."
    )
  }
}

given_values <- function(fit, values, name, size, wanted, argument = "at") {
  if (!is.atomic(values) || length(values) != size || anyNA(values)) {
    abort_argument(paste0(argument, "$", name), wanted, values)
  }
  as_fitted_column(fit, values, name)
}

given_course <- function(fit, given, name, argument) {
  if (!is.function(given)) {
    column <- paste0(argument, "$", focused_block(fit)$time)
    wanted <- paste0("one value, a function of time, or a value for each time in `", column, "`")
    return(held_course(given_values(fit, given, name, 1, wanted, argument)))
  }
  new_course("given", function(time) {
    wanted <- "a function that gives a value for each time"
    given_values(fit, given(with_dates(fit, time)), name, length(time), wanted, argument)
  })
}

# A covariate that `at` gives beside the time column.
path_course <- function(fit, at, name, is_category, argument) {
  column <- paste0(argument, "$", focused_block(fit)$time)
  knots <- read_times(fit, at[[focused_block(fit)$time]], column)
  if (anyDuplicated(knots)) abort("argument", "`", column, "` must give each time once: a profile is one path.")
  wanted <- paste0("one value for each time in `", column, "`")
  values <- given_values(fit, at[[name]], name, length(knots), wanted, argument)
  table <- list(time = sort(knots), value = values[order(knots)])
  course <- new_course("given", knots = knots, function(time) {
    if (!all(is_within(time, knots))) abort("argument", "`times` must lie within the range of `", column, "`.")
    interpolated(table, time, is_category)
  })
  if (all(values == values[1])) replace(held_course(values[1]), "knots", list(knots)) else course
}

# A user's values for a column, read as new data would be.
as_fitted_column <- function(fit, values, name) {
  data <- as_frame(stats::setNames(list(one_column(values, name)), name))
  check_column_kinds(data, fit$model$codes)
  plain_columns(data, fit$model$codes)[[1]]
}

profile_data <- function(fit, profile, time) {
  covariates <- lapply(profile, function(course) course$value(time))
  as_frame(c(stats::setNames(list(time), focused_block(fit)$time), covariates))
}

profile_kinds <- function(profile) {
  vapply(profile, `[[`, "", "kind")
}

describe_profile <- function(fit, profile) {
  kinds <- profile_kinds(profile)
  held <- vapply(names(profile)[kinds == "held"], function(name) {
    value <- with_dates(fit, profile[[name]]$value(0), name)
    paste(c(name, "=", format(value, digits = 7), fit$model$codes$units[[name]]), collapse = " ")
  }, "")
  phrases <- c(
    given = "as given over", exact = "computed from", average = "on the average course over",
    commonest = "at the commonest value for each"
  )
  moving <- vapply(intersect(names(phrases), kinds), function(kind) {
    paste(toString(names(profile)[kinds == kind]), phrases[[kind]], focused_block(fit)$time)
  }, "")
  if (length(profile) > 0) {
    parts <- c(if (length(held) > 0) toString(held), moving)
    paste0("Profile: ", paste(parts, collapse = "; "), ".")
  }
}
