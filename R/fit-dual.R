#' Fit two linked sets of trajectory classes
#'
#' The dual trajectory model: each of two outcomes has its own classes, and every combination of them
#' has its own probability. The outcomes may cover different periods, such as childhood and adulthood.
#' [class_links()] gives the joint and conditional probabilities.
#'
#' @details
#' The log odds of a combination are its own constant, plus the effects of `classmb` on the first
#' class and of `classmb2` on the second. Each effect is therefore a log odds ratio within a class of
#' the other outcome. [tidy()] gives as `"association"` the log odds ratios between the two classes.
#'
#' Each outcome is first searched alone, the first with any `dropout`. The best maxima are then combined, refitted
#' together and perturbed.
#'
#' Methods take an `outcome` argument, and `class` means that outcome's class.
#'
#' @inheritParams fit_multi
#' @param outcomes List of two results of [gbtm_outcome()] or [lcmm_outcome()].
#' @param ng Whole numbers from 2 to 10: the classes of each outcome, or one number for both.
#' @param classmb,classmb2 One-sided formulas: subject-level covariates of the first and second class.
#' @param dropout The result of [dropout_model()]: leaving the study, which depends on the class of the first outcome.
#' @return A list of class `trajmix_dual` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' outcomes <- list(
#'   gbtm_outcome(log(bili) ~ 1, order = 1),
#'   gbtm_outcome(hepato ~ 1, order = 1, family = binomial())
#' )
#' set.seed(1)
#' fit <- fit_dual(outcomes, pbc, "id", "year", ng = c(3, 2))
#' class_links(fit)
#' @export
fit_dual <- function(outcomes, data, subject, time = NULL, ng = 2, ..., classmb = ~1, classmb2 = ~1,
                     dropout = NULL, weights = NULL, cluster = NULL, prior = NULL, start = NULL,
                     control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  outcomes <- check_outcomes(outcomes, "outcomes", count = 2)
  if (!length(ng) %in% 1:2) abort_argument("ng", "one or two whole numbers", ng)
  allowed_ng <- 2:10
  ng <- vapply(rep_len(ng, 2), check_class_count, 0L, allowed_ng, USE.NAMES = FALSE)
  settings <- check_settings(subject, time, weights, cluster, prior, needs_time = FALSE)
  formulas <- list(
    classmb = check_formula(classmb, "classmb", sides = 1), classmb2 = check_formula(classmb2, "classmb2", sides = 1)
  )
  if (any(vapply(outcomes, has_markers, NA))) abort("argument", "A dual model takes no `markers()`.")
  blocks <- blocks_of(outcomes, data, settings$time, ng)
  blocks[[2]][c("ng", "step")] <- list(ng[2], ng[1])
  model <- c(settings, list(
    title = "Dual trajectory model", class = "trajmix_dual", ng = ng[1], allowed_ng = allowed_ng,
    other = list(ng = ng[2], step = ng[1], labels = NULL, reference = 1L),
    structure = new_linked(formulas, ng, data), blocks = with_dropout(blocks, dropout, data, ng[1]),
    is_proc_traj = are_group_based(outcomes)
  ))
  model$time <- first_time(settings, outcomes)
  fit <- fit_model(model, data, start, check_control(control))
  arguments <- c(list(outcomes = outcomes, ng = ng), settings, formulas, list(dropout = dropout))
  with_recipe(fit, "fit_dual", match.call(), arguments)
}
