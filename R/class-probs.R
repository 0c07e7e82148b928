#' Class probabilities of subjects
#'
#' The probability of each class, given a subject's measurements and membership covariates.
#'
#' @param fit A fit from trajmix, or [clusters][trajmix_clusters], whose probabilities are 0 and 1. For the
#'   result of [sample_posterior()] or [bootstrap_fit()], they are averaged over the draws.
#' @param newdata Data frame of visits, laid out like the fitted data. By default, the fitted subjects.
#'   A new subject without any outcome gets the probabilities that the covariates give, and one who
#'   lacks a membership covariate gets `NA`. Of several outcomes, some may be absent.
#' @param ... Not used: later arguments need their full names.
#' @param given String: what else is used, in a model with dropout or events. `"everything"` includes
#'   how follow-up ended, and is the default for the fitted subjects. `"history"`, the default for new
#'   data, includes only that the subject was still under observation at the last visit (for an event,
#'   only if the fit has a `clock`), so it never leaks a later outcome. `"outcomes"` includes neither.
#' @param by_visit Logical: give the probabilities as they stood after each visit, from the `"history"`
#'   up to then? Several outcomes must share one column of times.
#' @return A data frame with one row for each subject, in order of first appearance: the subject
#'   column, the most probable `class`, and `prob1`, `prob2`, .... A fit of [fit_dual()] adds
#'   `second_class`, `second_prob1`, ... for its second outcome. With `by_visit`, there is a row for each
#'   visit with a measurement, in the order of the data, and the time column too.
#'
#'   A fit of [fit_lta()] has a row for each subject and wave, absent waves too, and the time column. Its
#'   classes are the statuses there, given all the subject's waves or, `by_visit`, those up to then. A
#'   mixture of chains adds the most probable `type`, and `type_prob1`, `type_prob2`, ....
#' @seealso [predict.trajmix_fit()] with `type = "posterior"` for intervals.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' head(class_probs(fit))
#' class_probs(fit, data.frame(id = "new", year = 0:2, bili = c(1, 2.5, 6)))
#' @export
class_probs <- function(fit, newdata = NULL, ..., given = NULL, by_visit = FALSE) {
  check_no_dots(...)
  if (is_clusters(fit)) {
    if (!is.null(given) || !isFALSE(by_visit)) abort("argument", "`given` and `by_visit` need a model, not clusters.")
    return(cluster_probs(fit, newdata))
  }
  if (is_pool(fit)) {
    return(mean_memberships(lapply(fit$fits, class_probs, newdata, given = given, by_visit = by_visit)))
  }
  fit <- fit_with_draws(fit)
  check_fit(fit)
  if (is.null(newdata)) check_has_data(fit)
  note_absent_outcomes(fit, newdata)
  if (check_flag(by_visit, "by_visit")) {
    return(class_probs_by_visit(fit, newdata, given))
  }
  unit_probs(fit, newdata, given)
}

unit_probs <- function(fit, newdata, given) UseMethod("unit_probs", last_block(fit$model))

#' @export
unit_probs.default <- function(fit, newdata, given) {
  if (is.null(newdata) && is.null(given) && is.null(fit$parameters$draws)) {
    return(beside(take_rows(fitted_ids(fit), fit$subjects$first), class_table(fit, fit$subjects$posterior)))
  }
  fit <- restrict_fit(fit, given, is_new = !is.null(newdata))
  frame <- fit_frame(fit, newdata)
  listed <- listed_subjects(fit, frame, newdata)
  posterior <- with_posterior(fit, frame, function(at) mean_over_draws(fit$parameters, at))
  beside(listed$subjects, class_table(fit, posterior[listed$number, , drop = FALSE]))
}

# From probabilities by column of the table.
class_table <- function(fit, posterior) {
  of_variable <- function(view, prefix) {
    own <- by_class(view$model, posterior)
    columns <- c(list(class_column(view, max.col(own, "first"))), matrix_columns(own))
    stats::setNames(columns, paste0(prefix, c("class", paste0("prob", seq_len(ncol(own))))))
  }
  views <- class_variables(fit)
  do.call(c, Map(of_variable, views, c("", "second_")[seq_along(views)]))
}

# Subjects in order of appearance, with their `number` in the frame. New subjects who could not be
# used are listed too, under NA.
listed_subjects <- function(fit, frame, newdata) {
  first <- sort(c(frame$first, unusable_subjects(frame, newdata)))
  newdata <- with_row_numbers(fit$model, newdata)
  data <- if (is.null(newdata)) fitted_ids(fit) else take_columns(newdata, fit$model$subject)
  list(subjects = take_rows(data, first), number = match(first, frame$first))
}

# The same for whatever has a class.
listed_units <- function(fit, frame, newdata) UseMethod("listed_units", last_block(fit$model))

#' @export
listed_units.default <- listed_subjects

# The `posterior` and `weights` of the fitted units that were measured.
measured_posteriors <- function(fit) UseMethod("measured_posteriors", last_block(fit$model))

#' @export
measured_posteriors.default <- function(fit) {
  fit$subjects
}

# By their first rows.
unusable_subjects <- function(frame, newdata) {
  if (!is.null(newdata)) frame$left_out$row[frame$left_out$unit == "subject"]
}

# Calls `action` with a function that gives the frame's posterior probabilities for any table.
with_posterior <- function(fit, frame, action) {
  with_fit_engine(fit, frame, function(engine) {
    action(function(table) subject_results(engine, fit$parameters, "posterior", table)$posterior)
  })
}
