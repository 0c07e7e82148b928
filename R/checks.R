# What is wrong with a model, before fitting it and after.

few_subjects <- 5

check_classes_differ <- function(model) {
  differs <- vapply(model$blocks, function(block) "class" %in% part_rows(block)$sharing, NA)
  if (model$ng > 1 && !any(differs) || !is.null(model$other) && !all(differs)) {
    abort("formula", "Nothing in this model differs between classes. List some terms in `mixture`.")
  }
}

# Covariance parameters are identified only if the subjects' scores for them are linearly
# independent. That depends on the visits, so one class at a rough guess will do.
check_identified <- function(engine, model, spec, parameters, control) {
  if (has_items(model)) {
    return(invisible())
  }
  parameters <- permute_classes(hold_one_scale(model, parameters), which.max(colSums(parameters$index > 0)))
  parameters$index <- renumber(parameters$index)
  of_spread <- setdiff(parameters$index[covariance_rows(model), ], 0L)
  counts <- spec$weights > 0
  dependent <- function(engine) {
    scores <- subject_results(engine, parameters, "scores")$scores
    sum(diag(design_factor(scores[counts, of_spread, drop = FALSE], 1e-9)) == 0)
  }
  if (length(of_spread) < 2 || sum(counts) < 3 * length(of_spread) || dependent(engine) == 0) {
    return(invisible())
  }
  # Outcomes with few distinct patterns could have caused it too; simulated ones cannot.
  simulated <- engine_simulate(engine$pointer, parameters, 1L, 1L, 1L)$values
  for (i in which(vapply(spec$blocks, `[[`, "", "kind") == "mixed")) spec$blocks[[i]]$y <- simulated[[i]]
  surplus <- with_engine(spec, control, dependent)
  if (surplus > 0) {
    abort(
      "not_identified", "The model has ", counted(surplus, "covariance parameter"), " more than ",
      "these visits can identify. Use fewer random effects, or a simpler `residual` or `cor`."
    )
  }
}

# The scale of a proportional covariance is redundant in a class on its own.
hold_one_scale <- function(model, parameters) {
  is_redundant <- rowSums(hold_redundant(model, parameters)$index == 0 & parameters$index > 0) > 0
  parameters$index[is_redundant, ] <- 0L
  parameters
}

covariance_rows <- function(model) {
  unlist(Map(function(block, rows) rows[part_rows(block)$of_covariance], model$blocks, table_rows(model)[-1]))
}

data_cautions <- function(model, frame) {
  units <- part_units(frame)
  labels <- Map(function(part, units) units$data[part_columns(part)], model_parts(model), units)
  cautions <- c(
    unlist(unname(Map(part_cautions, model_parts(model), frame$matrices, units, list(frame$ids)))),
    unlist(lapply(unname(labels), twin_label_cautions))
  )
  cautions[!duplicated(cautions)]
}

fit_cautions <- function(fit) {
  if (fit$evaluated_only) {
    return(fit$cautions)
  }
  problem <- for_hazards(fit, weibull_caution)
  if (is.null(problem)) problem <- solution_caution(fit)
  c(
    fit$cautions, problem,
    if (is.null(problem)) {
      c(
        estimate_cautions(fit), unlist(lapply(class_variables(fit), size_caution)),
        for_hazards(fit, event_cautions), replication_caution(fit)
      )
    },
    cluster_caution(fit)
  )
}

solution_caution <- function(fit) {
  status <- fit$convergence
  no_start <- paste("No start found", describe_ng(fit), "distinct classes: the best has")
  switch(status$fate,
    "converged" = NULL,
    "duplicate class" = caution("not_distinct", no_start, " two that are the same. Fit fewer classes."),
    "empty class" = caution("not_distinct", no_start, " an empty one. Fit fewer classes."),
    "small class" = caution(
      "not_distinct", no_start, " one with too few subjects for its own variances. Fit fewer ",
      "classes, or share the variances.",
      if (any(fit$estimates$term == "shape" & fit$estimates$class > 0)) {
        " A Weibull shape counts as one: `baseline = \"proportional\"` shares it."
      }
    ),
    "degenerate variance" = caution(
      "degenerate", "The fit did not converge: a variance runs to zero, where the likelihood is ",
      "unbounded. Many equal values of the outcome cause this. Share the variances between classes ",
      "and occasions, or fit fewer classes."
    ),
    caution(
      "not_converged", "The fit did not converge: ",
      if (status$upward > 0) {
        "the likelihood still curves upwards in some direction."
      } else {
        paste0(
          "a further step promises ", signif(status$promised_gain, 2), " in log-likelihood, against ",
          "a tolerance of ", c(status$tolerance, fit$control$tolerance)[1], "."
        )
      },
      " Do not report these estimates."
    )
  )
}

estimate_cautions <- function(fit) {
  estimates <- fit$estimates
  unknown <- estimates$free & !estimates$boundary & !estimates$idle & is.na(estimates$std.error)
  separated <- unknown & estimates$part == "membership" & !any(unknown & estimates$part == "fixed") &
    length(part_columns(fit$model$structure)) > 0
  c(
    if (any(separated)) {
      caution(
        "separation", "Covariates separate the classes, so these log odds run to infinity and have ",
        "no standard error: ", ticked(estimates$name[separated]), "."
      )
    },
    if (any(unknown & !separated) && !"not_identified" %in% names(fit$cautions)) {
      caution(
        "not_identified", "The model is not identified: the data do not determine ",
        ticked(estimates$name[unknown & !separated]), ". Simplify it."
      )
    }
  )
}

size_caution <- function(fit) {
  small <- which(fit$classes$expected < few_subjects)
  if (fit$model$ng > 1 && length(small) > 0) {
    caution(
      "small_class", "Fewer than ", few_subjects, " subjects are in ", c(tolower(fit$model$noun), "class")[1], " ",
      toString(class_labels(fit)[small]), if (fit$model$step > 1) " of the second outcome",
      ", which may only describe outliers."
    )
  }
}

replication_caution <- function(fit) {
  if (fit$searched && nrow(fit$starts) > 1 && sum(fit$starts$best) < 2) {
    caution(
      "not_replicated", "Only one of ", nrow(fit$starts), " starts reached the best value, so there ",
      "may be a better one. Try `control = trajmix_control(starts = ", 5 * nrow(fit$starts), ")`."
    )
  }
}

cluster_caution <- function(fit) {
  if (isTRUE(fit$sample$clusters <= nrow(fit$vcov))) {
    caution(
      "few_clusters", "There are ", fit$sample$clusters, " clusters for ", nrow(fit$vcov),
      " parameters, so the sandwich standard errors are unreliable."
    )
  }
}

is_converged <- function(fit) {
  fit$convergence$fate == "converged"
}

check_converged <- function(fit, label = "`fit`") {
  if (!is_converged(fit)) {
    abort(
      "not_converged", label, " did not converge, or has no distinct classes. Refit it with fewer classes, a simpler ",
      "model or more `starts`."
    )
  }
}
