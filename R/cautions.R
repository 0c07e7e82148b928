# What is wrong with a fit.

few_subjects <- 5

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
  small <- which((if (is.null(fit$classes$ever)) fit$classes$expected else fit$classes$ever) < few_subjects)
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
