#' Fitted values, residuals and random effects
#'
#' All are averaged over classes with each subject's posterior probabilities.
#'
#' @param object A fit from trajmix.
#' @param type String: `"subject"` for the subject's own curve, with random effects and any process;
#'   `"marginal"` for the class's mean, averaged over those.
#' @param by_class Logical: give the value in each class, in place of the average?
#' @param ... Not used: later arguments need their full names.
#' @param outcome Number or name of one of several outcomes. By default all; for `ranef()`, the first
#'   with random effects.
#' @return `fitted()` and `residuals()` have a value for each row of the data, in its order, with `NA`
#'   where the row was left out; by class, a matrix with a column for each. Several outcomes, or
#'   the categories of an outcome without a mean, get columns of their own too. `ranef()` gives a data
#'   frame with the subject column and each effect's conditional mean; by class, with a row for each
#'   subject and `class`, and its probability `prob`. A marker's own random intercept goes by the marker's name.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' head(cbind(fitted(fit), residuals(fit)))
#' head(ranef(fit))
#' @export
fitted.trajmix_fit <- function(object, type = c("subject", "marginal"), by_class = FALSE, ..., outcome = NULL) {
  check_no_dots(...)
  type <- check_choice(type)
  fitted_columns(object, outcome, type, by_class, function(curves) curves$own)
}

#' @rdname fitted.trajmix_fit
#' @export
residuals.trajmix_fit <- function(object, type = c("subject", "marginal"), by_class = FALSE, ..., outcome = NULL) {
  check_no_dots(...)
  type <- check_choice(type)
  fitted_columns(object, outcome, type, by_class, function(curves) curves$y - curves$own)
}

fitted_columns <- function(fit, outcome, type, by_class, values_of) {
  check_flag(by_class, "by_class")
  views <- curve_views(fit, outcome)
  curves_of <- curve_reader(views, type = type)
  columns <- lapply(views, function(view) {
    curves <- curves_of(view)
    values <- values_of(curves)
    if (!by_class) values <- cbind(mix_classes(values, curves$posterior))
    parts <- c(if (length(views) > 1) list(view_name(view)), if (by_class) list(class_labels(view)))
    colnames(values) <- if (length(parts) > 0) do.call(paste, c(parts, sep = ":"))
    in_data_order(values, curves)
  })
  if (length(views) == 1 && !by_class) drop(columns[[1]]) else do.call(cbind, columns)
}

# fitted_curves() as a function of one of the `views`. All items have one frame and one posterior.
curve_reader <- function(views, newdata = NULL, type = "subject") {
  shared <- if (has_items(views[[1]]$model)) fitted_state(views[[1]], newdata)
  function(view) fitted_curves(view, newdata, type, shared)
}

# The `frame`, and what with_smoother() gives at the estimates.
fitted_state <- function(fit, newdata, frame = NULL) {
  fit <- restrict_fit(fit, NULL, is_new = !is.null(newdata))
  if (is.null(frame)) frame <- curve_frame(fit, newdata, NULL)
  c(list(frame = frame), with_smoother(fit, frame, function(at) at(fit$parameters$table)))
}

# For each usable visit of the outcome in focus: its number among the data's `rows`, `subject`, `time`,
# `y` and `weight`, and, in a column for each class, its `own` fitted value and its subject's `posterior`.
fitted_curves <- function(fit, newdata = NULL, type = "subject", shared = NULL) {
  block <- focused_block(fit)
  is_shared <- !is.null(shared) && is.null(block$nodes)
  state <- if (is_shared) shared else fitted_state(fit, newdata, shared$frame)
  frame <- state$frame
  visits <- frame$visits[[fit$model$focus]]
  cells <- focused_cells(fit)(fit$parameters$table)
  if (is_shared || type == "marginal") state$mean <- visit_means(block, visits)(cells)
  matrices <- frame$matrices[[fit$model$focus + 1]]
  y <- matrices$y
  if (!is.null(block$category)) y[!is.na(y)] <- matrices$code == block$category - 1
  list(
    rows = visits$rows, size = nrow(if (is.null(newdata)) fit$data else newdata),
    subject = visits$subject, time = if (!is.null(block$time)) visits$data[[block$time]], y = y,
    weight = frame$weights[visits$subject], own = state$mean,
    posterior = state$posterior[class_units(fit$model, frame, fit$model$focus), , drop = FALSE]
  )
}

in_data_order <- function(values, curves) {
  number <- match(seq_len(curves$size), curves$rows)
  if (is.matrix(values)) values[number, , drop = FALSE] else values[number]
}

#' @rdname fitted.trajmix_fit
#' @export
ranef.trajmix_fit <- function(object, by_class = FALSE, ..., outcome = NULL) {
  check_no_dots(...)
  has_effects <- vapply(outcome_blocks(object$model), function(block) length(block$random$kept) > 0, NA)
  object <- focus_on(object, if (is.null(outcome)) unname(which.max(has_effects)) else outcome)
  block <- focused_block(object)
  names <- block$random$names
  if (length(names) + own_intercepts(block) == 0) {
    abort("no_random_effects", "This model has no random effects. Fit them with `random` in `fit_lcmm()`.")
  }
  frame <- fit_frame(object)
  listed <- listed_subjects(object, frame, NULL)
  state <- with_smoother(object, frame, function(at) at(object$parameters$table))
  posterior <- state$posterior[listed$number, , drop = FALSE]
  classes <- seq_len(ncol(posterior))
  unit <- effects_unit(block, focused_cells(object)(object$parameters$table), object$model$reference)
  transform <- unit * to_original(block$random, diag(length(names)))
  chosen <- diag(table_columns(object$model))[, class_columns(object$model), drop = FALSE]
  effects <- lapply(stats::setNames(seq_along(names), names), function(j) {
    state$effects[listed$number, , drop = FALSE] %*% kronecker(chosen, transform[j, ])
  })
  if (!is.null(state$intercepts)) effects[[block$name]] <- unit * state$intercepts[listed$number, , drop = FALSE]
  if (!check_flag(by_class, "by_class")) {
    return(beside(listed$subjects, lapply(effects, mix_classes, posterior)))
  }
  beside(lapply(listed$subjects, rep, length(classes)), c(
    list(class = class_column(object, col(posterior)), prob = c(posterior)), lapply(effects, c)
  ))
}

# What a random effect of 1 in the core is, in the units that the fit reports.
effects_unit <- function(block, cells, reference) UseMethod("effects_unit")

#' @export
effects_unit.default <- function(block, cells, reference) {
  block$scale
}
