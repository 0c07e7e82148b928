#' Test a number of classes against one fewer
#'
#' The likelihood ratio between numbers of classes has no chi-squared distribution. These tests find
#' its distribution by simulation, or approximate it. A small p-value favours the larger model.
#'
#' @details
#' # The bootstrap
#' Each replicate draws data from the smaller fit, for the same subjects, covariates and visit times,
#' and runs the search of `control` afresh for both models. If the larger finds no further distinct class,
#' the statistic is 0. With \eqn{b} of \eqn{B} statistics at least as large as the observed one, the p-value
#' is \eqn{(1 + b) / (1 + B)}. A replicate that fails counts among the \eqn{b}. Sampling weights and clusters
#' are no part of the model that is drawn from, so fits with them need another method. A fit that came from a
#' `start` alone is searched first, as the replicates will be; if that finds a better maximum, it is an error.
#'
#' With two true classes and 19 replicates, the test of a third rejected at the 5% level in 4.6% of 500 simulated
#' growth mixtures, and in 4.8% of 500 latent class analyses (`studies/class-test.R` in the installed package).
#'
#' In joint and dropout models the outcome cut follow-up short, so that is drawn again too:
#'
#' 1. A subject who had an event gets a censoring time later than it, from the Kaplan-Meier distribution of
#'    the time from entry to censoring. The censored keep theirs.
#' 2. A subject who had an event or dropped out borrows the later visits of another, who was followed
#'    that long or did not drop out. Columns that are constant within subjects stay the subject's own, those
#'    that move evenly with time go on doing so, and the others are the lender's. Spells keep their last
#'    covariates.
#' 3. Outcomes, and events or dropout, are drawn. The visits after these are removed, unless the fitted
#'    data have many measurements after events. Interval-censored events are placed between visits.
#'
#' This needs the `clock` of [fit_joint()].
#'
#' # Vuong-Lo-Mendell-Rubin
#' As in Mplus's TECH11, the statistic is referred to a weighted sum of chi-squared variables: `vignette("methods")`
#' has the formulas. These tests take no time, but their p-values are not uniform under the null hypothesis (Vermunt
#' 2024): prefer the bootstrap. With sampling weights, Mplus reports a larger standard deviation.
#'
#' @section Replicates:
#' They run one after another, each on threads. After `future::plan()`, they run wherever that says, such
#' as on a cluster that has trajmix installed. [set.seed()] or the `seed` of `control` gives the same
#' result under every plan.
#'
#' @param fit A fit from trajmix, with two or more classes.
#' @param method String: `"bootstrap"`, `"vlmr"` or its adjusted form, `"lmr"`.
#' @param ... Not used: later arguments need their full names.
#' @param replicates Whole number of bootstrap replicates.
#' @param smaller A fit of the same data with fewer classes. By default `fit` is refitted with one fewer, as
#'   [enumerate_classes()] would: without the class of the lowest order. [fit_dual()] has no default.
#' @param control The result of [trajmix_control()]. By default that of `fit`.
#' @return A list of class `trajmix_class_test`, with `print()`, `tidy()` and `plot()` methods. It has the
#'   `method`, the `statistic`, the `p.value`, the numbers of classes `ng` and their `logLik`, and the further
#'   parameters `df`. The bootstrap adds its `statistics` and how many `collapsed` or `failed`; the others
#'   add the `mean` and `sd` of their reference distribution.
#' @references Lo Y, Mendell NR, Rubin DB (2001). Testing the number of components in a normal mixture.
#'   *Biometrika* 88, 767-778.
#'
#'   Vermunt JK (2024). The Vuong-Lo-Mendell-Rubin test for latent class and latent profile analysis.
#'   *Methodology* 20, 72-83.
#' @examples
#' set.seed(1)
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' test_classes(fit, replicates = 19)
#' test_classes(fit, method = "lmr")
#' @export
test_classes <- function(fit, method = c("bootstrap", "vlmr", "lmr"), ..., replicates = 199, smaller = NULL,
                         control = NULL) {
  check_no_dots(...)
  check_has_data(fit)
  method <- check_choice(method)
  replicates <- check_count(replicates, "replicates")
  job <- list(fit = fit, control = refit_control(control, fit), caller = parent.frame())
  if (method == "bootstrap" && fit$robust) {
    abort("argument", "The bootstrap cannot draw sampling weights or clusters. Use `method = \"lmr\"`.")
  }
  if (is.null(smaller)) smaller <- one_class_fewer(job)
  if (method != "bootstrap") lapply(list(smaller, fit), check_not_penalised, "Use `method = \"bootstrap\"`.")
  check_class_pair(smaller, fit)
  if (method == "bootstrap" && !fit$searched) check_best_maximum(job)
  test <- list(
    method = method, ng = c(describe_ng(smaller), describe_ng(fit)), logLik = c(smaller$loglik, fit$loglik),
    df = nrow(fit$vcov) - nrow(smaller$vcov),
    statistic = if (is_converged(fit)) max(0, 2 * (fit$loglik - smaller$loglik)) else 0
  )
  if (method == "lmr") test$statistic <- test$statistic / (1 + 1 / (test$df * log(fit$sample$subjects)))
  found <- if (method == "bootstrap") {
    bootstrap_ratio(smaller, fit, test$statistic, replicates, job$control)
  } else {
    vuong_test(smaller, fit, test$statistic)
  }
  structure(c(test, found), class = "trajmix_class_test")
}

describe_ng <- function(fit) {
  paste(class_counts(fit$model), collapse = " by ")
}

one_class_fewer <- function(job) {
  ng <- job$fit$model$ng
  if (!is.null(job$fit$model$other)) {
    abort("argument", "Either outcome of a dual model could lose a class. Give the fit to test against as `smaller`.")
  }
  check_several_classes(job$fit)
  fit_above(resized_recipe(open_recipe(job$fit, job$caller), ng - 1L, ng), list(), NULL, job)
}

# A statistic from a poor maximum would be set against replicates at their best.
check_best_maximum <- function(job) {
  best <- fit_above(open_recipe(job$fit, job$caller), list(), list(job$fit), job)
  if (is_converged(best) && search_height(best) > search_height(job$fit) + 0.01) {
    abort(
      "not_comparable", "`fit` has the log-likelihood ", decimals(job$fit$loglik, 2), " from its `start`, but the ",
      "search reaches ", decimals(best$loglik, 2), ". Refit without `start`, and test that fit."
    )
  }
}

check_class_pair <- function(smaller, fit) {
  check_has_data(smaller)
  check_comparable(list(smaller, fit))
  if (table_columns(smaller$model) >= table_columns(fit$model) || nrow(smaller$vcov) >= nrow(fit$vcov)) {
    abort("argument", "`smaller` must have fewer classes and fewer parameters than `fit`.")
  }
  check_converged(smaller, "The smaller fit")
  if (fit$convergence$fate == "not converged") check_converged(fit)
}

bootstrap_ratio <- function(smaller, fit, observed, replicates, control) {
  # Columns that only the larger model uses are held as they are.
  if (!all(names(fit$data) %in% names(smaller$data))) {
    abort("argument", "`smaller` must use all the columns that `fit` does.")
  }
  plan <- draw_plan(smaller)
  models <- list(plan$model, drawn_model(fit$model, plan))
  results <- run_replicates(replicates, ratio_task(plan, strip_data(calibrated_for_draws(smaller)), models), control)
  statistics <- unlist(successes(results))
  failed <- sum(has_failed(results))
  collapsed <- sum(is.na(statistics))
  statistics[is.na(statistics)] <- 0
  list(
    p.value = (1 + failed + sum(statistics >= observed - 1e-6)) / (1 + replicates), statistics = statistics,
    collapsed = collapsed, failed = failed
  )
}

# Gives a replicate's statistic, or NA if the further class collapsed.
ratio_task <- function(plan, smaller, models) {
  force(list(plan, smaller, models))
  function(i, control) {
    data <- draw_data(plan, smaller, control)
    best <- lapply(models, best_start, data, control)
    if (best[[2]]$is_distinct) max(0, 2 * (best[[2]]$loglik - best[[1]]$loglik)) else NA_real_
  }
}

# The search alone: standard errors would take as long again, and change no log-likelihood by 0.001.
best_start <- function(model, data, control) {
  frame <- drawn_frame(model, data)
  spec <- engine_spec(model, frame)
  control <- settle_control(control, max(class_counts(model)), FALSE, length(frame$ids))
  # A class too many always has crowded maxima. Missing the best by a little, in few replicates, moves no p-value.
  control$crowded_starts <- control$starts
  parameters <- search_parameters(model)
  runs <- with_engine(collapsed_spec(spec), control, function(engine) {
    search_model(engine, model, spec, parameters, list(), control)
  })
  is_distinct <- runs$fate %in% c("converged", "not converged")
  best <- order(if (any(is_distinct)) !is_distinct else runs$rank, -runs$loglik)[1]
  loglik <- runs$loglik[best] - log_prior(parameters, runs$tables[[best]])
  if (!is.finite(loglik)) abort("failed", "The likelihood could not be computed at any start.")
  list(loglik = loglik + log_jacobian(spec), is_distinct = any(is_distinct))
}

vuong_test <- function(smaller, fit, statistic) {
  scores <- lapply(list(fit, smaller), function(one) {
    frame <- fit_frame(one)
    independent_scores(free_scores(one, frame) %*% one$parameters$information_root, frame, order(frame$first))
  })
  # In these coordinates the information is the identity, and a sandwich covariance is `meat`.
  meat <- lapply(scores, crossprod)
  cross <- crossprod(scores[[1]], scores[[2]])
  weights <- Re(eigen(only.values = TRUE, rbind(
    cbind(meat[[1]] %*% meat[[1]], cross %*% meat[[2]]), cbind(-crossprod(cross, meat[[1]]), -meat[[2]] %*% meat[[2]])
  ))$values)
  list(p.value = chi_squared_sum_tail(statistic, weights), mean = sum(weights), sd = sqrt(2 * sum(weights^2)))
}

# P(sum(weights * chi-squared) >= x). Inverting the moment generating function along the line through its
# saddle point keeps the relative accuracy far into the tail.
chi_squared_sum_tail <- function(x, weights) {
  if (max(weights) <= 0) {
    return(0)
  }
  x <- x / max(weights)
  weights <- weights / max(weights)
  log_term <- function(s) -colSums(log(1 - 2 * outer(weights, s))) / 2 - s * x - log(s)
  saddle <- stats::optimize(log_term, c(0, 0.5), tol = 1e-8)
  width <- 1 / sqrt(sum(2 * weights^2 / (1 - 2 * weights * saddle$minimum)^2) + 1 / saddle$minimum^2)
  along <- function(t) Re(exp(log_term(complex(real = saddle$minimum, imaginary = width * t)) - saddle$objective))
  area <- stats::integrate(along, 0, Inf, subdivisions = 2000, rel.tol = 1e-6, stop.on.error = FALSE)$value
  min(1, max(0, exp(saddle$objective) * width * area / pi))
}
