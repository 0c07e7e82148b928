# So many subjects fix a population's categories and bases, and so many average its shares.
template_subjects <- 1000
share_subjects <- 2e5

#' A population to simulate from
#'
#' Describes a population for any model by its parameters and design, without data. [draw_sample()] draws from it and
#' [simulate_study()] studies it. `update()` changes any argument, and adds to `parameters`. `coef()` and `tidy()` give
#' the true values, under the names that a fit has.
#'
#' @details
#' # Parameters
#' Parameters are those that [tidy.trajmix_fit()] reports. Give none, and the error lists those that the model needs.
#' A later entry of `parameters` overrides an earlier one. Each is named in one of these ways:
#'
#' | Name | Value | Example |
#' |---|---|---|
#' | A part | A matrix with a row for each class and a column for each term | `fixed = rbind(c(10, 0), c(12, 1))` |
#' | | One row for all classes or, with one term, a number for each class | `baseline = c(shape = 1.5, scale = 8)` |
#' | `random` | A covariance matrix, or a list with one for each class | `random = diag(c(1, 0.2))` |
#' | `transition`, `rate` | A matrix from rows to columns | `transition = rbind(c(0.9, 0.1), c(0.3, 0.7))` |
#' | An item | Probabilities of "yes" by class, or a column for each category | `smokes = c(0.1, 0.8)` |
#' | An outcome's part | As for a part | `"y2:fixed" = rbind(c(0, 1), c(1, 1))` |
#' | A term | One number, or one for each class | `"hazard:x" = 0.4`, `"membership:x" = c(0.5, 1)` |
#' | A name in `coef()` | One number | `"class2:time" = 0.5` |
#'
#' Columns are matched by name if they have names, which they need if the formula has a shared term before one that
#' differs by class. Classes go by position, and class 1 is the reference. Terms may not take knots or centres from
#' the sample, as `poly()` and `ns(time, df = 3)` do, since their coefficients would mean something else in each.
#' Likewise a hazard needs its `knots` as times, and a link its `knots` or `range`.
#'
#' With `markers()`, `random` is the covariance of the process, whose first variance is 1. A marker's own intercept is
#' given as in `"a:var(Intercept)" = 0.4`. Under a beta or spline link, the true values are those that a fit to a
#' very large sample would have: see [spline_link()].
#'
#' # Events, dropout and missing values
#' In a joint model, the exit time and status are drawn, subjects are censored at the end of `follow_up`, and no visit
#' follows an event. Visits are on the scale of the event, unless the model has a `clock`. A delayed entry comes from
#' `covariates`; `shares` are then those at the origin. With `start_stop = TRUE` each visit begins a spell. An event in
#' an interval is seen between two visits.
#'
#' Dropout that depends on the class is part of the model: see [dropout_model()]. `missed`, `attrition` and `missing`
#' then take away more, which a model of dropout cannot tell from dropout when it comes at the end. As functions they
#' get the data as drawn, with `true_class`, and return a probability for each row, so they can make values missing at
#' random or not.
#'
#' @param model The result of [specify_model()]. Or a fit, whose estimates and categories are then the defaults.
#' @param parameters Named list: see "Parameters".
#' @param shares Numbers that sum to 1 or 100: the share of each class, or of each status at the first wave. With
#'   covariates of membership they are met on average. For [fit_dual()], a matrix of joint shares.
#' @param visits Numeric vector of planned times. Or a function of a data frame of subjects that returns one of their
#'   visits, with the subject and time columns and any time-varying covariates. `NULL` for [fit_lca()].
#' @param ... For `update()`, named arguments to change. Otherwise not used.
#' @param jitter Number: each visit after the first moves by a uniform amount of up to this much either way.
#' @param covariates A function of `n` that returns a data frame of `n` subjects, or a data frame to sample rows from.
#' @param values Named list: the categories of ordinal and nominal outcomes, and of items that are not 0 or 1. For an
#'   event's status, the value for censoring and then those of the causes.
#' @param follow_up Number, or a function of the subjects that returns one for each: the time at which follow-up ends.
#'   By default that of the last planned visit.
#' @param missed Number or function: the probability of missing a visit other than the first.
#' @param attrition Number or function: the probability that a visit is the subject's last.
#' @param missing Number or function: the probability that each outcome or item is `NA` at a visit.
#' @param alter Function that changes each finished sample, for example to round or skew an outcome.
#' @param object,x A population.
#' @return A list of class `trajmix_population`.
#' @examples
#' growth <- specify_population(
#'   specify_model(fit_lcmm, y ~ time, ng = 2, random = ~time),
#'   parameters = list(fixed = rbind(c(10, 0), c(12, 1)), random = diag(c(1, 0.1)), residual = 1),
#'   shares = c(0.7, 0.3), visits = 0:4, attrition = 0.1
#' )
#' growth
#' head(draw_sample(growth, 100, seed = 1))
#' tidy(growth)
#' coef(update(growth, shares = c(0.9, 0.1), parameters = list("class2:time" = 0.5)))
#'
#' moving <- specify_population(
#'   specify_model(fit_lta, c("a", "b", "c"), ng = 2, stationary = TRUE),
#'   parameters = list(
#'     item = rbind(c(0.1, 0.2, 0.1), c(0.8, 0.9, 0.7)), transition = rbind(c(0.9, 0.1), c(0.3, 0.7))
#'   ),
#'   shares = c(0.6, 0.4), visits = 1:3
#' )
#' head(draw_sample(moving, 100, seed = 1))
#' @export
specify_population <- function(model, parameters = list(), shares = NULL, visits = NULL, ..., jitter = 0,
                               covariates = NULL, values = NULL, follow_up = NULL, missed = 0, attrition = 0,
                               missing = 0, alter = NULL) {
  check_no_dots(...)
  if (inherits(model, "trajmix_fit")) {
    check_fit(model, "model")
    parameters <- c(as.list(stats::coef(against_first_classes(model))), parameters)
    values <- utils::modifyList(fitted_categories(model), as.list(values))
    if (length(values) == 0) values <- NULL
    model <- with_fixed_links(model)
  }
  design <- list(
    visits = visits, jitter = jitter, covariates = covariates, follow_up = follow_up, missed = missed,
    attrition = attrition, missing = missing, alter = alter
  )
  new_population(as_model(model, "model", parent.frame()), as.list(parameters), shares, values, design)
}

new_population <- function(model, parameters, shares, values, design) {
  roles <- population_roles(model$arguments, values)
  packed <- check_design(design, is.null(roles$time))
  truth <- with_own_seed(1, {
    data <- template_data(design, roles, model)
    fit <- unfitted(model, data)
    check_same_in_any_sample(fit$model, data)
    calibrated_for_draws(with_truth(fit, parameters, shares, membership_sample(fit$model, design, roles)))
  })
  population <- list(
    truth = truth[c("model", "parameters", "estimates", "recipe", "control")], roles = roles, design = packed,
    parameters = parameters, shares = shares, values = values
  )
  structure(population, class = "trajmix_population")
}

template_data <- function(design, roles, model) {
  size <- max(template_subjects, if (is.data.frame(design$covariates)) nrow(design$covariates))
  data <- with_stand_ins(planned_sample(design, roles, size, in_turn = TRUE), roles)
  subject <- data[[roles$subject]]
  # A model of dropout can only be built on data that have some.
  leaves <- !is.null(model$arguments$dropout) & subject %% 4 == 0 & is_last_row(subject) & duplicated(subject)
  take_rows(data, which(!leaves))
}

membership_sample <- function(model, design, roles) {
  if (length(part_columns(model$structure)) == 0) {
    return(as_frame(list(), 1L))
  }
  pool <- design$covariates
  size <- if (is.data.frame(pool)) nrow(pool) * ceiling(share_subjects / nrow(pool)) else share_subjects
  subjects <- draw_subjects(design, roles$subject, size, in_turn = TRUE)
  if (!all(part_columns(model$structure) %in% names(subjects))) {
    abort("design", "The covariates of membership must come from `covariates`, not from `visits`.")
  }
  subjects <- plain_columns(subjects[part_columns(model$structure)], model$codes)
  take_rows(subjects, which(stats::complete.cases(subjects)))
}

# A parameter has no true value if its term takes knots or a centre from each sample.
check_same_in_any_sample <- function(model, data) {
  other <- as_frame(lapply(data, function(column) if (is.numeric(column)) column * (1 + 1e-6) + 1e-6 else column))
  for (design in model_designs(model)) {
    scope <- unpack_scope(design$scope, globalenv())
    # The levels of a factor made from numbers move with them, and do no harm.
    is_computed <- function(variable) is.call(variable) && !any(c("factor", "as.factor") %in% called_names(variable))
    for (variable in Filter(is_computed, variables_of(design$terms))) {
      frozen_on <- function(rows) freeze_call(variable, rows[design$columns], scope)
      if (!identical(frozen_on(data), frozen_on(other))) {
        abort(
          "formula", "`", deparse1(variable), "` depends on the sample, so its coefficients have no true values. ",
          "Write out its knots, boundary knots or centre, or use raw powers."
        )
      }
    }
  }
  for (block in Filter(is_event, model$blocks)) check_fixed_baseline(block)
}

check_fixed_baseline <- function(block) {
  if (block$hazard != "weibull" && length(block$knots) < 2) {
    abort("argument", "In a population, give the hazard's `knots` as times, with both ends.")
  }
  moved <- names(block$profile)[block$profile != 0 & block$predictor$kept != 1]
  if (any(block$association$reported_at != 0)) {
    abort(
      "design", "The baseline hazard of a population is that at a marker of zero. Centre the marker and, with an ",
      "association for each class, do not make the baseline common."
    )
  }
  if (length(moved) > 0) {
    abort("design", "Centre ", ticked(moved), ": the baseline hazard of a population is that at covariates of zero.")
  }
}

#' @rdname specify_population
#' @export
update.trajmix_population <- function(object, ...) {
  changes <- list(...)
  settings <- c(object[c("shares", "values")], lapply(object$design, unpack_function))
  if (length(setdiff(names(changes), "")) < length(changes)) check_no_dots(NULL)
  settings[names(changes)] <- changes
  settings$parameters <- c(object$parameters, as.list(changes$parameters))
  if (is.null(settings$model)) settings$model <- as_model(object, "object", parent.frame())
  do.call(specify_population, settings)
}

#' @rdname specify_population
#' @export
coef.trajmix_population <- function(object, ...) {
  check_customary_dots(...)
  named_estimates(object$truth, object$truth$estimates$free)
}

#' @rdname specify_population
#' @export
tidy.trajmix_population <- function(x, ...) {
  check_customary_dots(...)
  labels <- x$truth$estimates
  as_frame(c(
    if (names_outcomes(x$truth)) labels["outcome"],
    list(part = labels$part, class = class_column(x$truth, labels$class), term = labels$term),
    list(name = labels$name, truth = labels$estimate)
  ))
}

#' @export
print.trajmix_population <- function(x, ...) {
  check_customary_dots(...)
  cat("Population\n\n")
  print_labelled(c(Model = model_text(as_model(x, "x", baseenv())), describe_design(x$design)))
  labels <- x$truth$estimates
  labels <- take_rows(labels, which(labels$free & !labels$is_constant | labels$part == "share"))
  terms <- unique(labels$short)
  classes <- sort(unique(labels$class))
  columns <- lapply(classes, function(class) {
    own <- which(labels$class == class)
    significant(labels$estimate[own][match(terms, labels$short[own])], 3)
  })
  names(columns) <- ifelse(classes == 0, "All", paste(class_noun(x$truth), classes))
  print_table("True values", c(list(Parameter = terms), columns), left = 1)
  invisible(x)
}

describe_design <- function(design) {
  is_given <- !vapply(design, function(value) is.null(value) || identical(value, 0), NA) | names(design) == "visits"
  shown <- vapply(Filter(length, design[is_given]), function(value) {
    if (is.data.frame(value)) toString(names(value)) else if (is.list(value)) "a function" else a_few(value, most = 12)
  }, "")
  stats::setNames(shown, sub("_", "-", capitalised(names(shown))))
}
