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
#' Each outcome is first searched alone. The best maxima of the two are then combined, refitted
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

#' How two class variables are linked
#'
#' The probabilities of the combinations of classes in a dual trajectory model, and of each outcome's
#' classes given the other's. With membership covariates they are averaged over the subjects.
#'
#' @param fit A fit of [fit_dual()], or its [bootstrap_fit()], [sample_posterior()] or [pool_fits()].
#' @param ... Not used: later arguments need their full names.
#' @param level Number: the confidence level. Intervals are built on the logit scale, which makes
#'   them very wide for a combination that is nearly empty.
#' @return A data frame with a row for each `table` (`"joint"`, `"second given first"` or
#'   `"first given second"`) and each combination of the `first` and `second` outcome's classes: its
#'   `estimate`, `std.error`, `conf.low`, `conf.high`, and whether it is at a `boundary`.
#' @inherit fit_dual examples
#' @export
class_links <- function(fit, ..., level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_fit(fit)
  if (is.null(fit$model$other)) abort_model(fit, "fit_dual")
  pooled_table(fit, level, links_table)
}

# As propagate(), for a function `f` of the shares of the table's columns.
propagate_shares <- function(fit, f) {
  structure <- fit$model$structure
  if (!is.null(fit$parameters$draws)) {
    return(propagate(with_drawn_values(fit$parameters, structure$shares, fit$parameters$draws$shares), f))
  }
  rows <- table_rows(fit$model)[[1]]
  fitted <- fit$parameters$table[rows, , drop = FALSE]
  propagate(fit$parameters, function(table) f(shares_near(structure, fitted, table[rows, , drop = FALSE])), rows)
}

links_table <- function(fit, level) {
  found <- propagate_shares(fit, function(shares) {
    joint <- matrix(shares, fit$model$ng)
    c(joint, proportions(joint, 1), proportions(joint, 2))
  })
  # Less than a thousandth of a subject.
  is_empty <- matrix(fit$model$structure$shares * fit$sample$subjects < 1e-3, fit$model$ng)
  boundary <- c(is_empty, is_empty | rowSums(!is_empty) == 1, t(t(is_empty) | colSums(!is_empty) == 1))
  estimate <- ifelse(boundary, round(found$estimate), found$estimate)
  error <- replace(found$std.error, boundary, NA)
  as_frame(c(
    list(
      table = rep(c("joint", "second given first", "first given second"), each = length(is_empty)),
      first = class_column(fit, rep(row(is_empty), 3)),
      second = class_column(swap_variables(fit), rep(col(is_empty), 3)),
      estimate = estimate, std.error = error
    ),
    found_limits(found, TRUE, level, wald_limits(estimate, error, "logit", level)), list(boundary = boundary)
  ))
}
