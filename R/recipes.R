# Variations on a fit's recipe: other numbers of classes, other variance structures.

# A fit's recipe, with formulas that can be evaluated again.
open_recipe <- function(fit, caller) {
  list(fitter = fit$recipe$fitter, arguments = recipe_arguments(fit, caller))
}

# Fits the `recipe` to the data of `fit`. Its warnings are not raised: fit_cautions() has them.
fit_recipe <- function(recipe, fit, start, control, caller) {
  if (replaces_search(start)) control["starts"] <- list(NULL)
  arguments <- c(recipe$arguments, list(start = start, control = control))
  new <- suppressWarnings(
    do.call(recipe$fitter, c(arguments, data_for_update(fit, arguments, caller))),
    classes = "trajmix_warning"
  )
  shown <- names(new$call)[-1]
  is_changed <- !mapply(identical, new$recipe$arguments[shown], fit$recipe$arguments[shown])
  new$call <- new$call[c(TRUE, is_changed | shown %in% names(fit$call))]
  with_written_code(new, NULL, fit$call[!names(fit$call) %in% shown[is_changed]])
}

# The settings of refits. A model that was only evaluated is then fitted.
refit_control <- function(control, fit) {
  if (!is.null(control)) {
    return(check_control(control))
  }
  if (fit$evaluated_only) fit$control$max_iterations <- trajmix_control()$max_iterations
  fit$control
}

# The declarations of the outcomes, which are the arguments themselves if these have the formula.
recipe_outcomes <- function(recipe) {
  first <- recipe$arguments[[1]]
  if (inherits(first, "formula")) list(recipe$arguments) else if (is.list(first)) first
}

with_recipe_outcomes <- function(recipe, outcomes) {
  if (inherits(recipe$arguments[[1]], "formula")) {
    recipe$arguments <- outcomes[[1]]
    if (recipe$fitter == "fit_gbtm" && !is_group_based(outcomes[[1]])) recipe$fitter <- "fit_lcmm"
  } else {
    recipe$arguments[[1]] <- outcomes
  }
  recipe
}

is_group_based <- function(outcome) {
  names(outcome)[1] == "formula"
}

is_gaussian <- function(outcome) {
  outcome$family$name == "gaussian"
}

variance_arguments <- c("random", "covariance", "diagonal", "residual", "cor")

# In place of a formula, `random` has the degree of a polynomial in each outcome's time.
lennon_scenarios <- list(
  A = list(random = -1), B = list(random = -1, cor = "ar1"), C = list(random = -1, residual = "class"),
  D = list(random = -1, cor = "class_ar1"), E = list(random = 0), F = list(random = 0, covariance = "free"),
  G = list(random = 1), H = list(random = 1, covariance = "proportional"), I = list(random = 1, covariance = "free"),
  J = list(random = 2), K = list(random = 2, covariance = "proportional"), L = list(random = 2, covariance = "free")
)

# A named list of lists of arguments.
check_structures <- function(structures) {
  if (is.character(structures) && length(structures) > 0 && all(structures %in% names(lennon_scenarios))) {
    plain <- list(covariance = "equal", diagonal = FALSE, residual = "equal", cor = "none")
    return(lapply(lennon_scenarios[unique(structures)], utils::modifyList, x = plain))
  }
  are_named <- function(x) is.list(x) && length(setdiff(names(x), "")) == length(x)
  if (length(structures) == 0 || !are_named(structures) || !all(vapply(structures, are_named, NA))) {
    abort_argument("structures", "letters from A to L, or a named list of lists of arguments", structures)
  }
  structures
}

# Arguments about variances go to each Gaussian outcome, or to all if none is.
varied_outcomes <- function(outcomes) {
  chosen <- which(vapply(outcomes, is_gaussian, NA))
  if (length(chosen) == 0) seq_along(outcomes) else chosen
}

# The recipe with other arguments.
changed_recipe <- function(recipe, changes, fit) {
  changes <- expand_dots(changes, recipe$arguments)
  outcomes <- recipe_outcomes(recipe)
  chosen <- varied_outcomes(outcomes)
  if (length(chosen) == 0 && is.numeric(changes$random)) {
    abort("argument", "The scenarios A to L are for trajectories, which this model lacks.")
  }
  of_variance <- names(changes) %in% variance_arguments & length(chosen) > 0
  recipe$arguments[names(changes)[!of_variance]] <- changes[!of_variance]
  if (!any(of_variance)) {
    return(recipe)
  }
  outcomes <- recipe_outcomes(recipe)
  blocks <- leading_blocks(fit$model)[chosen]
  outcomes[chosen] <- Map(with_variances, outcomes[chosen], blocks, list(changes[of_variance]))
  with_recipe_outcomes(recipe, outcomes)
}

with_variances <- function(outcome, block, changes) {
  if (is.numeric(changes$random)) changes$random <- polynomial_effects(changes$random, block$time)
  is_listed <- inherits(outcome, "trajmix_outcome_model")
  outcome <- unclass(outcome)
  if (is_group_based(outcome) && any(names(changes) != "residual")) outcome <- as_mixed_outcome(outcome, block)
  outcome[names(changes)] <- changes
  # Without random effects there is nothing to integrate.
  if (identical(changes$random[[2]], quote(-1))) outcome$nodes <- NULL
  if (is_listed) do.call(if (is_group_based(outcome)) gbtm_outcome else lcmm_outcome, outcome) else outcome
}

polynomial_effects <- function(degree, time) {
  constant <- one_sided(if (degree < 0) quote(-1) else 1)
  if (degree > 0) check_column_name(time, "time", optional = FALSE)
  with_powers(constant, time, degree)$formula
}

# The same curve for every class, written out, and as yet without random effects.
as_mixed_outcome <- function(outcome, block) {
  fixed <- outcome$formula
  order <- if (is.numeric(outcome$order)) outcome$order else block$powers$orders
  fixed[[3]] <- with_powers(fixed[-2], block$time, order)$formula[[2]]
  c(list(fixed = fixed, random = polynomial_effects(-1)), outcome[!names(outcome) %in% c("formula", "order")])
}

# The recipe for `counts` classes, in place of those `before`. An argument that is a function of `ng` is
# called; the others that differ by class follow resized_settings().
resized_recipe <- function(recipe, counts, before) {
  is_rule <- vapply(recipe$arguments, function(x) is.function(x) && identical(names(formals(x)), "ng"), NA)
  rules <- recipe$arguments[is_rule]
  if (length(counts) == 1) {
    recipe$arguments <- resized_settings(recipe$arguments, counts, before)
  } else {
    outcomes <- recipe$arguments$outcomes
    # Dropout goes with the classes of the first outcome.
    first <- resized_settings(list(outcomes[[1]], recipe$arguments$dropout), counts[1], before[1])
    recipe$arguments$outcomes[] <- list(first[[1]], resized_settings(outcomes[[2]], counts[2], before[2]))
    recipe$arguments["dropout"] <- first[2]
  }
  recipe$arguments[c("ng", names(rules))] <- c(list(counts), lapply(rules, function(rule) rule(counts)))
  recipe
}

# Applies `change` to each of the nested settings that has a value for each of `ng` classes.
map_by_class <- function(settings, ng, change) {
  for (i in seq_along(settings)) {
    value <- settings[[i]]
    if (all(is.numeric(value), length(value) == ng, ng > 1, isTRUE(names(settings)[i] %in% c("order", "lags")))) {
      settings[[i]] <- change(value)
    } else if (is.list(value) && !is.data.frame(value)) {
      settings[[i]] <- map_by_class(value, ng, change)
    }
  }
  settings
}

# Fewer classes are some of those `before`, and further ones get the highest order, so that each count
# contains the one below.
resized_settings <- function(settings, ng, before) {
  given <- Filter(Negate(is.function), settings[intersect(c("forbidden", "absorbing", "observed"), names(settings))])
  forbidden <- forbidden_moves(given$forbidden, given$absorbing, as.integer(before))
  is_absorbing <- if (is.null(forbidden)) logical(before) else rowSums(!forbidden) == 1
  kept <- kept_classes(settings, ng, is_absorbing | seq_len(before) %in% unlist(given$observed))
  if (!is.null(given$observed)) settings$observed <- resized_observed(given$observed, kept)
  if (!is.null(forbidden)) settings["forbidden"] <- list(resized_moves(forbidden, is_absorbing, kept))
  if (length(given$absorbing) > 0) settings$absorbing <- which(kept %in% given$absorbing)
  map_by_class(settings, before, function(values) ifelse(is.na(kept), max(values), values[kept]))
}

# The earlier class in each of `ng` places, or NA for a new one. Those of the lowest orders go first. A class
# with a -1, or that `is_special` as absorbing or observed, stays as long as one other does.
kept_classes <- function(settings, ng, is_special) {
  size <- numeric(length(is_special))
  map_by_class(settings, length(size), function(values) {
    is_special <<- is_special | values < 0 & max(values) >= 0
    size <<- size + values
    values
  })
  ordinary <- setdiff(order(-size), which(is_special))
  kept <- sort(utils::head(c(ordinary[1], which(is_special), ordinary[-1]), ng))
  append(kept, rep(NA, ng - length(kept)), max(0, which(!is_special[kept])))
}

# Two patterns have a meaning for any count: absorbing statuses, and a rule about the length of a move.
resized_moves <- function(forbidden, is_absorbing, kept) {
  ng <- length(kept)
  if (identical(kept, seq_along(is_absorbing))) {
    return(forbidden)
  }
  if (!any(forbidden[!is_absorbing, ])) {
    return(forbidden_moves(NULL, which(is_absorbing[kept]), ng))
  }
  lengths_of <- function(size) c(outer(seq_len(size), seq_len(size), function(from, to) to - from))
  moves <- lengths_of(nrow(forbidden))
  if (any(forbidden != forbidden[match(moves, moves)])) {
    abort(
      "argument", "It is not clear which moves are `forbidden` with other numbers of statuses. ",
      "Give `enumerate_classes()` the matrix as `forbidden = function(ng) ...`, or `test_classes()` the `smaller` fit."
    )
  }
  matrix(forbidden[match(pmin(pmax(lengths_of(ng), min(moves)), max(moves)), moves)], ng)
}
