#' Fitted values, residuals and random effects
#'
#' All are averaged over classes with each subject's posterior probabilities.
#'
#' @param object A fit from trajmix.
#' @param type String: `"subject"` for the subject's own curve, with random effects and any process;
#'   `"marginal"` for the fixed effects alone.
#' @param by_class Logical: give the value in each class, in place of the average?
#' @param ... Not used.
#' @return `fitted()` and `residuals()` have a value for each row of the data, in its order, with `NA`
#'   where the row was left out; by class, a matrix with a column for each. `ranef()` gives a data
#'   frame with the subject column and each effect's conditional mean; by class, with a row for each
#'   subject and `class`, and its probability `prob`.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' head(cbind(fitted(fit), residuals(fit)))
#' head(ranef(fit))
#' @export
fitted.trajmix_fit <- function(object, type = c("subject", "marginal"), by_class = FALSE, ...) {
  check_no_dots(...)
  type <- check_choice(type)
  curves <- fitted_curves(object, type = type)
  over_classes(object, curves$own, curves, by_class)
}

#' @rdname fitted.trajmix_fit
#' @export
residuals.trajmix_fit <- function(object, type = c("subject", "marginal"), by_class = FALSE, ...) {
  check_no_dots(...)
  type <- check_choice(type)
  curves <- fitted_curves(object, type = type)
  over_classes(object, curves$y - curves$own, curves, by_class)
}

# For each usable visit: its number among the data's `rows`, `subject`, `time`, `y` and `weight`, and,
# in a column for each class, its `own` fitted value and its subject's `posterior`.
fitted_curves <- function(fit, newdata = NULL, type = "subject") {
  frame <- if (is.null(newdata)) fit_frame(fit) else curve_frame(fit, newdata, NULL)
  visits <- frame$visits[[1]]
  block <- fit$model$blocks[[1]]
  state <- with_smoother(fit, frame, function(at) at(fit$parameters$table))
  own <- if (type == "subject") {
    to_outcome_scale(block, frame$matrices[[2]], state$mean)
  } else {
    mean_function(block, visits$data, visits$rows)(fit$parameters$table[table_rows(fit$model)[[2]], ])
  }
  list(
    rows = visits$rows, size = nrow(if (is.null(newdata)) fit$data else newdata),
    subject = visits$subject, time = visits$data[[fit$model$time]], y = frame$matrices[[2]]$y,
    weight = frame$weights[visits$subject], own = own,
    posterior = state$posterior[visits$subject, , drop = FALSE]
  )
}

in_data_order <- function(values, curves) {
  number <- match(seq_len(curves$size), curves$rows)
  if (is.matrix(values)) values[number, , drop = FALSE] else values[number]
}

over_classes <- function(fit, values, curves, by_class) {
  colnames(values) <- class_labels(fit)
  if (!check_flag(by_class, "by_class")) values <- mix_classes(values, curves$posterior)
  in_data_order(values, curves)
}

#' @rdname fitted.trajmix_fit
#' @export
ranef.trajmix_fit <- function(object, by_class = FALSE, ...) {
  check_no_dots(...)
  block <- object$model$blocks[[1]]
  names <- block$random$names
  if (length(names) == 0) abort("no_random_effects", "This model has no random effects.")
  frame <- fit_frame(object)
  listed <- listed_subjects(object, frame, NULL)
  state <- with_smoother(object, frame, function(at) at(object$parameters$table))
  posterior <- state$posterior[listed$number, , drop = FALSE]
  classes <- seq_len(ncol(posterior))
  transform <- block$scale * to_original(block$random, diag(length(names)))
  effects <- lapply(stats::setNames(seq_along(names), names), function(j) {
    state$effects[listed$number, , drop = FALSE] %*% kronecker(diag(length(classes)), transform[j, ])
  })
  if (!check_flag(by_class, "by_class")) {
    return(beside(listed$subjects, lapply(effects, mix_classes, posterior)))
  }
  beside(lapply(listed$subjects, rep, length(classes)), c(
    list(class = class_column(object, col(posterior)), prob = c(posterior)), lapply(effects, c)
  ))
}
