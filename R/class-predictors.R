#' Predictors of class membership
#'
#' Odds ratios for belonging to each class, by a multinomial logit that leaves the classes as they were
#' fitted. A regression on assigned classes understates them, since some subjects are assigned wrongly.
#'
#' @section Methods:
#' | `method` | What stands for the unknown class |
#' |---|---|
#' | `"two_step"` | The likelihood of the subject's data in each class, held at the fit |
#' | `"ml"` | The assigned class, with its chances of error held fixed |
#' | `"bch"` | Bolck, Croon and Hagenaars's weight for each class, from the inverse of those chances |
#' | `"modal"` | The most probable class, as if it were observed. This is **naive**, and only for comparison |
#'
#' The first three assume that, within a class, the new variables are unrelated to the data that formed the
#' classes. So a variable that formed them is refused, under any name. They warn if the entropy is below 0.5,
#' or if less than a third of a class would be assigned to it.
#'
#' `"ml"` and `"bch"` assign subjects by their measurements and the overall class shares. If the fit has
#' membership covariates, the chances of error are a logit on them within each class. If subjects of a
#' trajectory model are left out, the chances are estimated among the rest.
#'
#' Clusters have no probabilities, so their assignments are taken as given, and `method` is left out. The results
#' then describe those clusters, and not latent classes behind them. Subjects who are noise are left out.
#'
#' Standard errors are those of the sandwich over all steps, so they include the uncertainty of the fit and of
#' the chances of error. The fit's `weights`, `freq` and `cluster` carry over.
#'
#' @section Matching:
#' Rows are matched to the fit by its subject column. A latent class analysis without one needs its own data,
#' row for row, which is verified against the items. Subjects who lack a value or a row, and those who are not
#' in the fit, are counted in the printout and listed by [left_out()]. Being left out may depend on the class and
#' on the covariates.
#'
#' @section Imputations:
#' Given the result of [pool_fits()], the analysis is run on each fit and combined by Rubin's rules. `data` is then one
#' data frame for all, or a list or `mids` object with one for each fit, in their order. If only the new variables were
#' imputed, pool copies of the one fit. Tables gain the degrees of freedom `df` and the fraction of missing information
#' `fmi`, and tests are F tests (D1). Effects of terms whose knots or centres differ between imputations are refused.
#'
#' @details
#' `formula` takes the place of the fit's `classmb`. A term of that stays if the fit's outcomes depend on it too,
#' and the printout names it. With delayed entry, the odds are those at the origin of time.
#'
#' # Latent transition analysis
#' `formula` predicts the first status, and `transition` the moves, with the items held as they were fitted.
#' `"ml"` and `"bch"` assign each wave by its own items, and so cannot follow a random intercept. `"bch"` weights
#' each pair of successive measured waves.
#'
#' @param fit A fit from trajmix, a [pool][pool_fits] of fits, or [clusters][trajmix_clusters], with two or more
#'   classes.
#' @param formula One-sided formula: the predictors, each with one value for a subject.
#' @param data Data frame with the fit's subject column and the variables, with one row or more for a subject.
#' @param method String: see Methods.
#' @param ... Not used: later arguments need their full names.
#' @param reference Number or name of the class that the others are compared with. By default, the fit's.
#' @param transition One-sided formula, for a fit of [fit_lta()]: covariates of the transitions. Any that vary by
#'   wave need the fit's time column in `data`. By default, the transitions have the fit's own terms.
#' @param effects String: as in [fit_lta()], for `transition`.
#' @param classes_of Number or name: in a fit from [fit_dual()], the outcome whose classes are meant.
#' @param first_step String: `"known"` leaves the uncertainty of the earlier steps out of the standard errors,
#'   as Mplus does.
#' @param level Number: the confidence level.
#' @return A list of class `trajmix_predictors`, with `print()`, `plot()` and [`tidy()`][tidy.trajmix_predictors]
#'   methods. It has the `estimates` as log odds, their `vcov`, Wald `tests` that a term has no effect on any
#'   class, the number of `subjects`, and for `"ml"` and `"bch"` the mean chances of classification `errors`.
#' @seealso [distal_outcome()]
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_gbtm(log(bili) ~ 1, pbc, "id", "year", ng = 3, order = 1)
#' class_predictors(fit, ~ sex + I(age / 10), pbc)
#' @export
class_predictors <- function(fit, formula, data, method = c("two_step", "ml", "bch", "modal"), ..., reference = NULL,
                             transition = NULL, effects = c("origin", "shared"), classes_of = 1,
                             first_step = c("estimated", "known"), level = 0.95) {
  check_no_dots(...)
  if (is_clusters(fit)) method <- cluster_step_method(if (!missing(method)) check_choice(method))
  settings <- list(
    method = check_choice(method), effects = check_choice(effects), transition = transition,
    level = check_fraction(level, "level")
  )
  first_step <- check_choice(first_step)
  formula <- check_formula(formula, "formula", sides = 1)
  check_has_intercept(formula, "formula")
  stepwise(fit, data, settings, function(fit, data, settings) {
    classes <- with_reference(fitted_classes(fit, classes_of, first_step == "known"), reference)
    relate_predictors(classes, formula, data, settings)
  })
}

relate_predictors <- function(classes, formula, data, settings) {
  is_chain <- !is.null(classes$units$time)
  if (!is_chain && !is.null(settings$transition)) abort("argument", "`transition` is for a fit from `fit_lta()`.")
  parts <- list(structure = new_mixture(formula, data), blocks = list())
  analyse <- if (is_chain) predict_chain else predict_membership
  found <- analyse(classes, parts, data, settings)
  predictor_results(classes, found, settings, c(Predictors = deparse1(formula[[2]]), found$lines))
}

with_reference <- function(classes, reference) {
  if (!is.null(reference)) classes$model$reference <- class_numbers(classes, reference)
  if (length(classes$model$reference) != 1 || is.na(classes$model$reference)) {
    abort_argument("reference", "the number or name of one class", reference)
  }
  classes
}

# The matrix for some records, with the design that they have `frozen`.
related_matrix <- function(design, related, records, counts) {
  data <- take_rows(related$table$subjects, records)
  design <- freeze_design(design, data, counts)
  structure(design_matrix(design, data, related$table$groups$first[records]), frozen = list(design))
}

rows_with_sources <- function(x, rows) {
  if (!is.null(x)) structure(x[rows, , drop = FALSE], sources = attr(x, "sources"))
}

# Returns the step as a `fit`, with its `sample` and `evidence`.
predict_membership <- function(classes, parts, data, settings) {
  related <- read_related(classes, parts, data)
  check_not_formative(classes, related)
  sample <- related_sample(classes, related, lacking_values(parts$structure$designs, related))
  units <- related$subject[sample$records]
  weights <- classes$weights[units]
  x <- related_matrix(parts$structure$designs$membership, related, sample$records, weights > 0)
  model <- membership_model(classes, x, weights > 0, rows_with_sources(classes$direct, units))
  cases <- unit_copies(seq_along(units), model$ng, settings$method)
  spec <- list(structure = list(design = model$design[cases, , drop = FALSE]))
  with_evidence(classes, settings$method, units, function(evidence) {
    problem_of <- function(values) mixture_problem(classes, spec, units[cases], values)
    step <- fit_step(classes, hold_redundant(model, step_start(classes, model)), problem_of, evidence)
    list(fit = as_step_fit(classes, model, step, weights), sample = sample, evidence = evidence)
  })
}

predictor_results <- function(classes, found, settings, lines) {
  fit <- found$fit
  estimates <- fit$estimates[fit$estimates$part %in% c("membership", "move", "transition", "rate", "type"), ]
  tests <- wald_tests(fit)
  unknown <- is.na(estimates$std.error) & !estimates$source %in% c(NA, "(Intercept)")
  cautions <- if (any(unknown) && fit$converged) {
    caution(
      "separation", "These log odds run to infinity, or the data do not determine them, so they have no standard ",
      "error: ", ticked(estimates$name[unknown]), "."
    )
  }
  inherited <- fit$model$structure$inherited
  lines <- c(lines, `Kept from the fit` = if (length(inherited) > 0) toString(inherited))
  chain <- last_block(fit$model)
  terms <- sub("^membership: ", if (is.null(chain)) "" else "first status: ", sub("^move", "moves", rownames(tests)))
  results <- list(
    estimates = coefficient_table(classes, estimates, settings$level), vcov = fit$vcov,
    tests = test_table(list(term = terms), tests$Chisq, tests$Df),
    has_rates = isTRUE(chain$continuous), for_pooling = list(
      links = estimates$link, tested = lapply(tested_terms(fit), function(term) tested_parameters(fit, term$name))
    )
  )
  step_result(classes, found, settings, results, lines, cautions, "trajmix_predictors")
}
