#' A later outcome by class
#'
#' Compares the classes on an outcome that did not form them, and leaves them as they were fitted. Gives each
#' class's mean or risk, the contrasts between all pairs, and an overall test.
#'
#' @details
#' # Adjustment
#' Covariates on the right of `formula` have one effect in all classes, or one in each if written as
#' `mixture(x)`. Membership may depend on them too. A class's mean or risk is standardised: it is the average,
#' over the subjects' covariates, of what the model gives in that class. Ratios are conditional on the covariates,
#' and taken at their means.
#'
#' # Choosing a method
#' `"two_step"` and `"ml"` rely on the outcome's distribution within classes: a skewed outcome that is taken as
#' normal biases them. `"bch"` does not, and so is the default for a Gaussian outcome. Otherwise `"two_step"` is.
#'
#' # Survival
#' Those who live longer are measured longer, so comparing classes from the start of follow-up gives some of them
#' immortal time. The comparison therefore starts at a `landmark`, among those who are still at risk then, and no
#' measurement in the fit may come after it. To use the measurements and the event over the same years, use
#' [fit_joint()]. With competing causes, risks are cumulative incidences and ratios are cause-specific.
#'
#' # Repeated outcomes
#' With `repeated = TRUE` each row is an observation. Nothing is assumed about how a subject's observations are
#' correlated, and standard errors are clustered by subject.
#'
#' # Latent transition analysis
#' The outcome is related to the status at one `wave`, as that wave's own items measure it. The default is the
#' last wave, or in continuous time each subject's last measured visit. A repeated outcome goes by default with the
#' status at its own time, for which `data` needs the fit's time column.
#'
#' @inheritSection class_predictors Methods
#' @inheritSection class_predictors Matching
#' @inheritSection class_predictors Imputations
#' @inheritParams class_predictors
#' @param formula Formula: the outcome and any covariates, as in `y ~ 1` or `Surv(exit, status) ~ age`.
#' @param family Family object, function or name: see [families]. By default `binomial()` for two values,
#'   `nominal_logit()` for other labels and `gaussian()` for other numbers. A survival outcome has none.
#' @param method String: `"two_step"`, `"ml"`, `"bch"` or `"modal"`. See Methods.
#' @param repeated Logical: is each row of `data` an observation of its own?
#' @param wave Number: a value of the time column, for a fit of [fit_lta()].
#' @param landmark Number, or the name of a column with one for each subject: the end of the window in which the
#'   classes were measured, on the scale of the event times. A fit of [fit_lca()] needs none.
#' @param same_clock Logical: have the fit's times the origin and unit of the event times? If not, nothing can check
#'   that the measurements end by the landmark. Sequences built from dates count in days from their `origin`.
#' @param times Numbers: the times since the landmark at which to give risks.
#' @param hazard String: the form of the baseline hazard, as in [fit_joint()].
#' @inheritParams fit_joint
#' @param baseline String: the classes' hazards are `"proportional"`, or each `"class"` has its own, and then there
#'   are no hazard ratios between them.
#' @return A list of class `trajmix_distal`, with `print()`, `plot()` and [`tidy()`][tidy.trajmix_distal] methods.
#'   It has the data frames `means`, `contrasts`, `tests` and `effects` (of the covariates), the number of
#'   `subjects`, and for `"ml"` and `"bch"` the mean chances of classification `errors`.
#' @seealso [class_predictors()]
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_gbtm(log(bili) ~ 1, subset(pbc, year <= 2), "id", "year", ng = 3, order = 1)
#' distal_outcome(fit, Surv(exit, status == 2) ~ age, pbc, landmark = 2, times = c(2, 5))
#' distal_outcome(fit, albumin ~ year, subset(pbc, year > 2), repeated = TRUE)
#' @export
distal_outcome <- function(fit, formula, data, family = NULL, method = NULL, ..., repeated = FALSE, wave = NULL,
                           landmark = NULL, same_clock = TRUE, times = NULL, hazard = "piecewise",
                           baseline = c("proportional", "class"), knots = NULL, censored = NULL, classes_of = 1,
                           first_step = c("estimated", "known"), level = 0.95) {
  check_no_dots(...)
  check_one_of(method, "method", names(step_methods), optional = TRUE)
  if (is_clusters(fit)) method <- cluster_step_method(method)
  settings <- list(
    formula = check_formula(formula, "formula", sides = 2), family = family, method = method, wave = wave,
    repeated = check_flag(repeated, "repeated"), landmark = landmark, same_clock = check_flag(same_clock, "same_clock"),
    times = times, hazard = hazard, baseline = check_choice(baseline), knots = knots, censored = censored,
    level = check_fraction(level, "level")
  )
  first_step <- check_choice(first_step)
  stepwise(fit, data, settings, function(fit, data, settings) {
    relate_outcome(fitted_classes(fit, classes_of, first_step == "known"), data, settings)
  })
}

relate_outcome <- function(classes, data, settings) {
  is_survival <- !is.null(surv_arguments(settings$formula[[2]]))
  outcome <- (if (is_survival) read_distal_event else read_distal_values)(classes, data, settings)
  settings$method <- outcome$method
  related <- outcome$related
  reason <- ifelse(is.na(outcome$reason) & is.na(outcome$unit), "no measurement at the wave", outcome$reason)
  sample <- related_sample(classes, related, reason, settings$repeated)
  units <- outcome$unit[sample$records]
  weights <- classes$weights[classes$units$subject[units]]
  cases <- unit_copies(seq_along(units), classes$model$ng, settings$method)
  visits <- copied_visits(outcome$reading, related$table, sample$records[cases])
  made <- distal_model(classes, related, visits, units, cases, settings$method)
  sample$cautions <- c(sample$cautions, made$cautions)
  found <- with_evidence(classes, settings$method, units, function(evidence) {
    problem_of <- function(values) mixture_problem(classes, made$spec, units[cases], values)
    step <- fit_step(classes, hold_redundant(made$model, step_start(classes, made$model)), problem_of, evidence)
    list(fit = as_step_fit(classes, made$model, step, weights), sample = sample, evidence = evidence)
  })
  population <- distinct_population(made$x, weights, visits)
  quantities <- (if (is_survival) event_quantities else outcome_quantities)(found$fit, population, settings)
  distal_results(classes, found, settings, quantities, outcome$lines)
}

# The `method`, the `related` data and the `reading` of the outcome; for each record, its `unit` and any `reason`
# against it; and `lines` that describe it.
read_distal_values <- function(classes, data, settings) {
  for (name in names(Filter(Negate(is.null), settings[c("landmark", "times", "knots", "censored")]))) {
    abort("argument", "`", name, "` is for a survival outcome, such as `Surv(exit, status) ~ 1`.")
  }
  formula <- settings$formula
  sides <- hazard_formulas(formula, "formula")
  formula[[3]] <- sides$all[[2]]
  sides$specific[[2]] <- call("+", sides$specific[[2]], 1)
  family <- as_family(if (is.null(settings$family)) guess_family(formula, data) else settings$family)
  method <- c(settings$method, if (family$name == "gaussian") "bch" else "two_step")[1]
  block <- distal_block(formula, sides$specific, family, method, data, classes$model$ng)
  by_time <- settings$repeated && is.null(settings$wave) && !is.null(classes$units$time)
  block$subject_level <- part_columns(block)
  related <- read_distal(classes, list(block), data, settings$repeated)
  time <- if (by_time) related_times(classes, data)[related$table$groups$first]
  list(
    method = method, related = related,
    reading = list(rows = related$table$groups$first, subject = seq_along(related$subject)),
    unit = distal_units(classes, related$subject, settings$wave, time), reason = lacking_values(block$designs, related),
    lines = c(Outcome = paste0(deparse1(settings$formula), if (settings$repeated) "; repeated, clustered by subject"))
  )
}

distal_block <- function(formula, mixture, family, method, data, ng) {
  # The mixed block cannot take negative weights, and a censored normal without limits is the same model.
  if (family$name == "gaussian" && method == "bch") {
    family <- new_family("censored", "censored_normal", "normal", dispersion = TRUE)
  }
  # A likelihood that gave all classes one spread would move subjects between them to make it so.
  residual <- if (family$dispersion && method %in% c("two_step", "ml")) "class" else "equal"
  declared <- lcmm_outcome(formula, mixture = mixture, random = ~ -1, family = family, residual = residual)
  outcome_block(declared, data, NULL, ng)
}

read_distal <- function(classes, blocks, data, repeated) {
  remedy <- if (is_outcome(blocks[[1]])) "For a repeated outcome, use `repeated = TRUE`."
  parts <- list(structure = new_mixture(~1, data), blocks = blocks, if_varying = remedy)
  related <- read_related(classes, parts, data, repeated)
  outcome <- design_columns(blocks[[1]]$designs[c("response", "exit", "right", "status")])
  check_not_formative(classes, related, outcome)
  related
}

guess_family <- function(formula, data) {
  response <- response_design(formula, data)
  columns <- take_columns(data, response$columns)
  values <- raw_values(response, plain_columns(columns, column_codes(columns, NULL)))
  if (NCOL(values) == 1) check_not_spoilt_binary(values, seq_along(values), response$label)
  distinct <- unique(values[!is.na(values)])
  is_binary <- length(distinct) == 2 && any(!is.numeric(values), all(distinct %in% 0:1), all(distinct %in% 1:2))
  if (is_binary || NCOL(values) == 2) {
    return("binomial")
  }
  # Numbers that one stray value made text are left for the Gaussian block to refuse.
  is_label <- is.factor(values) || is.character(values) && mean(is_r_number(distinct)) < 0.5
  if (is_label && !is_spoilt_numbers(values)) "nominal_logit" else "gaussian"
}

# The visits of a reading for some `records`, which may recur, each as a subject of its own.
copied_visits <- function(reading, table, records) {
  offsets <- subject_offsets(reading$subject, length(table$ids))
  sizes <- diff(offsets)[records]
  at <- sequence(sizes, offsets[records] + 1L)
  copy <- list(rows = reading$rows[at], subject = rep(seq_along(records), sizes))
  copy$marks <- lapply(reading$marks, `[`, at)
  block_visits(copy, table$values, seq_along(records))
}

# The `model`, its `spec`, and the covariates `x` of the units. Only their first copies set knots and scales.
distal_model <- function(classes, related, visits, units, cases, method) {
  counts <- classes$weights[classes$units$subject[units]] > 0
  is_counted <- (counts[cases] & !duplicated(cases))[visits$subject]
  made <- lapply(related$model$blocks, function(block) {
    block <- freeze_part(block, visits, is_counted)
    matrices <- part_matrices(block, visits)
    block <- condition_part(block, matrices, visits, is_counted)
    list(
      block = block, spec = c(part_spec(block, matrices, visits), list(margin = c(1L, 0L), selects = FALSE)),
      cautions = if (method %in% c("two_step", "ml")) part_cautions(block, matrices, visits, NULL)
    )
  })
  blocks <- lapply(made, `[[`, "block")
  first <- visits$offsets[seq_along(units)] + 1L
  design <- blocks[[1]]$designs[[if (is_outcome(blocks[[1]])) "fixed" else "covariates"]]
  x <- design_matrix(design, take_rows(visits$data, first), visits$rows[first])
  # Where the classes are given, their shares have no bearing on the outcome.
  model <- if (method %in% c("two_step", "ml")) {
    kept <- cbind(cbind(classes$direct, classes$waves)[units, , drop = FALSE], offset = attr(x, "offset"))
    membership_model(classes, x, counts, structure(kept, sources = colnames(kept)), blocks)
  } else {
    membership_model(classes, structure(x[, 1, drop = FALSE], sources = colnames(x)[1]), counts, blocks = blocks)
  }
  spec <- list(structure = list(design = model$design[cases, , drop = FALSE]), blocks = lapply(made, `[[`, "spec"))
  list(model = model, spec = spec, x = x, cautions = made[[1]]$cautions)
}

# The distinct rows of the covariates: their `x`, `data` and `rows`, and the `share` of the units that has each.
distinct_population <- function(x, weights, visits) {
  distinct <- distinct_designs(list(x))
  first <- visits$offsets[which(!duplicated(distinct$source))] + 1L
  list(
    x = distinct$x[[1]], data = take_rows(visits$data, first), rows = visits$rows[first],
    share = c(rowsum(weights, distinct$source)) / sum(weights), follow_up = visits$stop[visits$subject <= nrow(x)]
  )
}
