#' Fit trajectories of several outcomes that share one class
#'
#' The multi-trajectory model: each class has a curve for every outcome, and within a class the
#' outcomes are independent. Each has its own family, formula and times, and any may be a mixed
#' outcome with random effects.
#'
#' A row may hold any of the outcomes, with `NA` for the others. A subject needs only one measurement
#' of one of them. Methods take an `outcome` argument; without it they cover every outcome. New data may
#' lack the columns of some outcomes.
#'
#' @inheritParams fit_lcmm
#' @param outcomes List of results of [gbtm_outcome()] or [lcmm_outcome()]. Names in the list name the
#'   outcomes; by default they go by the left sides of their formulas. One with `markers()` gives an outcome for
#'   each marker, and its name is that of their latent process.
#' @param time String: the column of visit times, for the outcomes that do not name their own.
#' @return A list of class `trajmix_multi` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' outcomes <- list(
#'   bilirubin = lcmm_outcome(log(bili) ~ year, random = ~year),
#'   ascites = gbtm_outcome(ascites ~ 1, order = 1, family = binomial())
#' )
#' set.seed(1)
#' summary(fit_multi(outcomes, pbc, "id", "year", ng = 2))
#' @export
fit_multi <- function(outcomes, data, subject, time = NULL, ng = 1, ..., classmb = ~1, dropout = NULL,
                      weights = NULL, cluster = NULL, prior = NULL, start = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  outcomes <- check_outcomes(outcomes, "outcomes")
  settings <- c(check_settings(subject, time, weights, cluster, prior, needs_time = FALSE), ng = check_class_count(ng))
  classmb <- check_formula(classmb, "classmb", sides = 1)
  model <- c(settings, list(
    title = "Multi-trajectory model", class = "trajmix_multi", structure = new_mixture(classmb, data),
    blocks = with_dropout(blocks_of(outcomes, data, settings$time, settings$ng), dropout, data, settings$ng),
    is_proc_traj = are_group_based(outcomes)
  ))
  model$time <- first_time(settings, outcomes)
  fit <- fit_model(model, data, start, check_control(control))
  arguments <- c(list(outcomes = outcomes), settings, list(classmb = classmb, dropout = dropout))
  with_recipe(fit, "fit_multi", match.call(), arguments)
}
