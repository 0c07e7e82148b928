#' Class probabilities of subjects
#'
#' The probability of each class, given a subject's measurements and membership covariates.
#'
#' @param fit A fit from trajmix.
#' @param newdata Data frame of visits, laid out like the fitted data. By default, the fitted subjects.
#'   A new subject without any outcome gets the probabilities that the covariates give, and one who
#'   lacks a membership covariate gets `NA`.
#' @return A data frame with one row for each subject, in order of first appearance: the subject
#'   column, the most probable `class`, and `prob1`, `prob2`, ....
#' @seealso [predict.trajmix_fit()] with `type = "posterior"` for intervals.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' head(class_probs(fit))
#' class_probs(fit, data.frame(id = "new", year = 0:2, bili = c(1, 2.5, 6)))
#' @export
class_probs <- function(fit, newdata = NULL) {
  check_fit(fit)
  if (is.null(newdata)) {
    check_has_data(fit)
    subjects <- take_rows(fit$data[fit$model$subject], fit$subjects$first)
    posterior <- fit$subjects$posterior
  } else {
    frame <- fit_frame(fit, newdata)
    listed <- listed_subjects(fit, frame, newdata)
    subjects <- listed$subjects
    posterior <- with_posterior(fit, frame, function(at) at(fit$parameters$table))
    posterior <- posterior[listed$number, , drop = FALSE]
  }
  probabilities <- lapply(seq_len(ncol(posterior)), function(k) posterior[, k])
  names(probabilities) <- paste0("prob", seq_along(probabilities))
  beside(subjects, c(list(class = class_column(fit, max.col(posterior, "first"))), probabilities))
}

# Subjects in order of appearance, with their `number` in the frame. New subjects who could not be
# used are listed too, under NA.
listed_subjects <- function(fit, frame, newdata) {
  unusable <- if (!is.null(newdata)) frame$left_out$row[frame$left_out$unit == "subject"]
  first <- sort(c(frame$first, unusable))
  data <- if (is.null(newdata)) fit$data else take_columns(newdata, fit$model$subject)
  list(subjects = take_rows(data[fit$model$subject], first), number = match(first, frame$first))
}

# Calls `action` with a function that gives the frame's posterior probabilities for any table.
with_posterior <- function(fit, frame, action) {
  with_engine(engine_spec(fit$model, frame), fit$control, function(engine) {
    action(function(table) {
      subject_results(engine, list(table = table, index = fit$parameters$index), "posterior")$posterior
    })
  })
}
