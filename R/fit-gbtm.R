#' Fit a group-based trajectory model
#'
#' Fits the model of SAS Proc Traj and Stata's traj (Nagin 2005): subjects belong to one of `ng`
#' unobserved groups, each with its own curve over time, and within a group their measurements are
#' independent. The call searches for the best maximum by itself, including which group takes which
#' `order`.
#'
#' @details
#' # The curves
#' In each group, the family's linear predictor is a polynomial in raw powers of `time` plus the
#' terms of `formula`, which all have group-specific effects. For a spline, write it in the formula,
#' as in `y ~ splines::ns(time, 3)`. For an exposure, add `offset(log(exposure))`.
#'
#' Groups with the same orders are numbered by decreasing size, and others keep their places. Group 1
#' is the reference for `classmb`.
#'
#' # Groups at a limit
#' An `order` of -1 makes a structural-zero group, with no parameters: its members always have the
#' lowest value of the outcome, as do people who never use a service. A group with a curve of its own
#' may also turn out to have a probability of 0 or 1, or a mean of 0. Its coefficients then run
#' towards infinity: they are marked as at a boundary, and the other estimates keep their standard
#' errors. Predictions that rest on those coefficients have no interval. Between visits they are
#' arbitrary: do not report them, or lower that group's `order`.
#'
#' # Against Proc Traj
#' Its log-likelihood and coefficients are those given here, and [summary()] also shows its two BICs.
#' `vignette("gbtm")` translates its statements, and `vignette("methods")` lists the conventions that differ.
#'
#' @inheritSection fit_lcmm Data
#' @inheritSection fit_lcmm Standard errors
#' @inheritParams fit_lcmm
#' @param formula Two-sided formula: the outcome, and any time-varying covariates. `y ~ 1` is the plain
#'   model.
#' @param time String: the column of visit times.
#' @param order Whole numbers from -1 to 5: the degree of the polynomial, for all groups or for each.
#'   By default 2, or 0 if `formula` has a term in `time` alone.
#' @param family Family object, function or name: see [families].
#' @param residual String: the variance, dispersion or precision of a family that has one is `"equal"`
#'   in all groups, or differs by `"class"`. For `gaussian()` it may also differ by occasion (`"time"`)
#'   or by both (`"class_time"`).
#' @return A list of class `trajmix_gbtm` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @references Nagin DS (2005). *Group-Based Modeling of Development*. Harvard University Press.
#' @seealso [from_wide()] for Proc Traj's layout; [fit_multi()] and [fit_dual()] for several outcomes.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_gbtm(
#'   hepato ~ 1, pbc, "id", "year", ng = 3, order = 1, family = binomial(), classmb = ~sex
#' )
#' summary(fit)
#' predict(fit, data.frame(year = c(0, 5)))
#' @export
fit_gbtm <- function(formula, data, subject, time, ng = 1, ..., order = NULL, family = gaussian(), classmb = ~1,
                     residual = c("equal", "class", "time", "class_time"), dropout = NULL,
                     weights = NULL, cluster = NULL, prior = NULL, start = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  outcome <- gbtm_outcome(formula, order = order, family = family, residual = residual)
  settings <- c(check_settings(subject, time, weights, cluster, prior), ng = check_class_count(ng))
  classmb <- check_formula(classmb, "classmb", sides = 1)
  model <- c(settings, list(
    title = "Group-based trajectory model", class = "trajmix_gbtm", structure = new_mixture(classmb, data),
    blocks = with_dropout(list(outcome_block(outcome, data, settings$time, settings$ng)), dropout, data, settings$ng),
    is_proc_traj = TRUE
  ))
  fit <- fit_model(model, data, start, check_control(control))
  arguments <- c(outcome_arguments(outcome), settings, list(classmb = classmb, dropout = dropout))
  with_recipe(fit, "fit_gbtm", match.call(), arguments)
}
