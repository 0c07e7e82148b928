# The classes that a stepwise analysis relates to other variables, and what each method takes as
# evidence of them.

# All that "modal" reads, so classes from any source will do. `ids` is a data frame of the subject column,
# and `sampling` is as from sampling_design(). A unit is what has a class: a subject or, in a chain, a
# wave. `units` has the `subject` of each, and the class that it is `assigned`, or NA.
given_classes <- function(ids, sampling, units, ng, labels = NULL, reference = 1L, control = trajmix_control()) {
  totals <- vapply(seq_len(ng), function(k) sum(sampling$weights[units$subject[units$assigned %in% k]]), 0)
  list(
    ids = ids, weights = sampling$weights, counts = sampling$counts, cluster = sampling$cluster, units = units,
    model = list(ng = ng, step = 1L, labels = labels, reference = reference), shares = proportions(totals),
    control = control, is_known = FALSE, noun = "Class", colours = seq_len(ng),
    names = if (is.null(labels)) paste("Class", seq_len(ng)) else labels
  )
}

# The same, with the `fit`, its `frame` and `spec`, and the covariates of its membership.
fitted_classes <- function(fit, classes_of, is_known) {
  if (is_clusters(fit)) {
    return(cluster_classes(fit))
  }
  check_has_data(fit)
  fit <- focus_on(fit, classes_of)
  model <- fit$model
  check_several_classes(fit)
  frame <- fit_frame(fit)
  spec <- engine_spec(model, frame)
  units <- classed_units(model, frame)
  posterior <- with_engine(spec, fit$control, function(engine) {
    by_class(model, subject_results(engine, fit$parameters, "posterior")$posterior)
  })
  units$assigned <- replace(max.col(posterior, "first"), !units$is_measured, NA)
  ids <- take_rows(fitted_ids(fit), frame$first)
  classes <- given_classes(ids, frame, units, model$ng, model$labels, model$reference, fit$control)
  classes$shares <- proportions(drop(crossprod(posterior, frame$weights[units$subject] * units$is_measured)))
  classes$is_known <- is_known
  classes[c("noun", "names", "colours")] <- list(class_noun(fit), class_names(fit), colour_numbers(fit))
  c(classes, list(fit = fit, frame = frame, spec = spec), class_covariates(model, frame, units))
}

# Matrices by unit: all the `covariates` of the fit's membership, and those that are `direct`, since its
# outcomes depend on them too. `waves` has indicators of the waves, if the items differ between them.
class_covariates <- function(model, frame, units) {
  x <- frame$matrices[[1]][[if (model$step > 1) 2 else 1]]
  of_blocks <- unlist(lapply(model$blocks, part_columns))
  is_direct <- attr(x, "assign") > 0 &
    vapply(attr(x, "sources"), function(source) any(all.vars(str2lang(source)) %in% of_blocks), NA)
  columns <- function(chosen) structure(x[units$subject, chosen, drop = FALSE], sources = attr(x, "sources")[chosen])
  differs <- !is.null(units$time) && model$time %in% model$blocks[[1]]$by
  waves <- if (differs) stats::model.matrix(~wave, list(wave = factor(units$time)))[, -1, drop = FALSE]
  list(covariates = columns(TRUE), direct = columns(is_direct), waves = waves)
}

# Calls `action(evidence)`, with evidence as fit_step() takes it, for the units that are `used`. It also has
# `cautions`, the `entropy`, and any matrix of classification `errors`.
with_evidence <- function(classes, method, used, action) {
  if (method == "modal") {
    return(action(list(values = list(logs = certain_logs(classes$units$assigned, classes$model$ng)))))
  }
  with_engine(classes$spec, classes$control, function(engine) {
    first <- first_step(classes, engine)
    values <- first$gives(first$parameters$table)
    alone <- normalise_logs(sweep(values$logs, 2, log(classes$shares), `+`))
    assigned <- replace(max.col(alone, "first"), !classes$units$is_measured, NA)
    separation <- class_separation(classes, alone, replace(assigned, -used, NA))
    if (method == "two_step") {
      return(action(c(list(steps = list(first)), separation)))
    }
    errors <- error_step(classes, first, assigned, used, method)
    first$gives <- only_giving(first$gives, "entry")
    separation$cautions <- c(separation$cautions, errors$cautions)
    action(c(list(steps = c(list(errors), if (!is.null(values$entry)) list(first)), errors = errors$mean), separation))
  })
}

only_giving <- function(gives, names) {
  force(gives)
  function(table) gives(table)[names]
}

# The fit as a step. It gives, by unit and class, the `logs` of the density of the unit's own data given
# entry, the `posterior` given everything, and any log chance of `entry`.
first_step <- function(classes, engine) {
  model <- classes$fit$model
  parameters <- classes$fit$parameters
  parameters$root <- parameters$information_root
  design <- classes$spec$structure$design
  selects <- any(vapply(classes$spec$blocks, `[[`, NA, "selects"))
  gives <- function(table) {
    wanted <- c("log_density", "posterior", if (selects) "prior")
    found <- subject_results(engine, parameters, wanted, table)
    values <- list(logs = class_logs(model, found$log_density), posterior = by_class(model, found$posterior))
    if (selects) {
      values$entry <- pmax(log(found$prior), never) - design %*% table[seq_len(ncol(design)), , drop = FALSE]
      values$logs <- values$logs - values$entry
    }
    values
  }
  scores <- subject_results(engine, parameters, "scores")$scores
  of_prior <- prior_scores(model, parameters)
  if (!is.null(of_prior)) scores <- with_prior_share(scores, classes$weights)
  list(parameters = parameters, scores = scores, of_prior = of_prior, gives = gives)
}

# A second class variable only adds a constant to each row, and a random intercept is integrated out.
class_logs <- function(model, log_density) {
  nodes <- last_block(model)$nodes
  if (is.null(nodes)) {
    return(log_density[, class_columns(model), drop = FALSE])
  }
  pmax(log(normalise_logs(log_density) %*% kronecker(nodes$weights, diag(model$ng))), never)
}

# Below these the corrections rest on too little to be trusted.
least_entropy <- 0.5
least_recognised <- 1 / 3

# `alone` has the class probabilities that each unit's own data give. Only the `assigned` ones count.
class_separation <- function(classes, alone, assigned) {
  weights <- classes$weights[classes$units$subject] * !is.na(assigned)
  entropy <- 1 + sum(weights * alone * log(alone), na.rm = TRUE) / (sum(weights) * log(ncol(alone)))
  recognised <- colSums(weights * alone * (col(alone) == assigned), na.rm = TRUE) / colSums(weights * alone)
  faint <- which(recognised < least_recognised)
  faults <- c(
    if (entropy < least_entropy) paste("the entropy is", decimals(entropy, 2)),
    sprintf("only %.0f%% of class %s would be assigned to it", 100 * recognised[faint], class_labels(classes)[faint])
  )
  cautions <- if (length(faults) > 0) {
    caution(
      "poor_separation", "The classes are too poorly separated to correct for reliably: ", toString(faults),
      ". Effects may be understated and intervals too short. Use fewer classes or more measurements, or put the ",
      "variable in the model itself."
    )
  }
  list(entropy = entropy, cautions = cautions)
}
