#' Cross-validated log-likelihood
#'
#' Splits the subjects into folds, fits the model without each fold, and sums the log-likelihood of the subjects
#' who were held out. Larger is better. It needs no count of parameters, and suits weights and clusters.
#'
#' @details
#' The log-likelihood is that of `logLik()`: of all a subject's outcomes, dropout and events, with every constant
#' and any sampling weight. Clusters are held out whole, and the subjects of a row with a `freq` are shared among
#' the folds. All models have the same folds.
#'
#' Each fold gets the whole search, and no start from the fit. The model's definition stays that of all the data:
#' its knots, waves, levels and categories. Folds are arranged so that each level of a covariate and category of an
#' outcome is among the training subjects. Where only one subject or cluster has it, nobody else could predict it:
#' they are then always trained on and never scored, and the result lists them.
#'
#' A subject whose log-likelihood is more than 10 below its value in the fit to all is counted as `unforeseen`. A
#' fold's estimate of 0 for a probability, or an outlier, does that. A few such subjects can decide the total.
#'
#' Standard errors come from the spread between subjects or clusters. Those of differences are paired, and
#' so much smaller. They ignore that training sets overlap, and are a rough guide.
#'
#' @inheritSection test_classes Replicates
#' @inheritParams enumerate_classes
#' @param x A fit from trajmix, or the result of [enumerate_classes()] or [compare_models()].
#' @param folds Whole number, at most that of the subjects or clusters.
#' @param ... Not used: later arguments need their full names.
#' @return A list of class `trajmix_cross_validation`, with `print()`, `plot()` and `tidy()` methods:
#' \describe{
#'   \item{`table`}{What `tidy()` gives. For each `model`, the held-out `logLik` and its `std.error`, its
#'     `difference` from the preferred model and the `difference_se`, how many subjects were `unforeseen`, how
#'     many folds `converged` to distinct classes, and whether it is `eligible` (its own fit did so) and `preferred`.}
#'   \item{`subjects`}{A data frame: each subject's id, `fold` (`NA` if never scored) and `weight`.}
#'   \item{`logLik`}{A matrix with their held-out log-likelihoods, unweighted, in a column for each model.}
#' }
#' @examples
#' set.seed(1)
#' models <- enumerate_classes(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject"), ng = 1:2)
#' cross_validate(models, folds = 5)
#' @export
cross_validate <- function(x, folds = 10, ..., control = NULL) {
  check_no_dots(...)
  if (is_fit_or_derived(x)) check_fit(x)
  if (inherits(x, "trajmix_fit")) x <- compare_models(stats::setNames(list(x), count_label(class_counts(x$model), x)))
  if (!inherits(x, "trajmix_comparison")) abort_argument("x", "a fit, or a comparison of fits", x)
  for (fit in x$fits) check_has_data(fit)
  control <- refit_control(control, x$fits[[1]])
  control$seed <- settled_seed(control$seed)
  plan <- fold_plan(x$fits, check_count(folds, "folds", least = 2), control)
  results <- lapply(x$fits, held_out_results, plan, control)
  loglik <- do.call(cbind, lapply(results, `[[`, "loglik"))
  table <- x$table[intersect(c("model", "structure", "ng", "second_ng"), names(x$table))]
  eligible <- is_eligible(x$table)
  counts <- stack_columns(lapply(results, `[`, c("unforeseen", "converged")))
  table <- cbind(table, held_out_totals(loglik, plan, eligible), counts, eligible = eligible)
  shown <- order(plan$first)
  ids <- stats::setNames(list(plan$ids), x$fits[[1]]$model$subject)
  subjects <- take_rows(beside(ids, plan[c("fold", "weight")]), shown)
  validation <- list(
    table = table[c(setdiff(names(table), "preferred"), "preferred")], subjects = subjects,
    logLik = loglik[shown, , drop = FALSE], folds = plan$folds, cluster = plan$cluster
  )
  structure(validation, class = "trajmix_cross_validation")
}

# A loss in log-likelihood, against the fit to all subjects, that says a subject was all but ruled out.
unforeseen_loss <- 10

# The `loglik` of each member of the plan when held out, how many were `unforeseen`, and how many folds `converged`.
held_out_results <- function(fit, plan, control) {
  frame <- fit_frame(fit)
  plan$subject <- plan_subjects(plan, frame)
  spec <- engine_spec(fit$model, frame)
  results <- run_replicates(plan$folds, fold_task(fit$model, spec, frame$subjects, plan), control)
  # A total without some fold would be no total.
  for (error in results[has_failed(results)]) stop(error)
  loglik <- do.call(cbind, lapply(results, `[[`, "loglik"))[cbind(plan$subject, plan$fold)]
  loss <- subject_logliks(spec, fit$parameters, control)[plan$subject] - loglik
  list(
    loglik = loglik, converged = sum(vapply(results, `[[`, NA, "converged")),
    unforeseen = sum(loss > unforeseen_loss, na.rm = TRUE)
  )
}

# A fold is held out by a weight of zero, which leaves the model's bases and scales as they are.
fold_task <- function(model, spec, subjects, plan) {
  force(list(model, spec, subjects, plan))
  function(i, control) {
    size <- length(spec$weights)
    training <- spec
    trained <- plan$weight * !plan$fold %in% i
    training$weights <- c(tapply(trained, factor(plan$subject, seq_len(size)), sum, default = 0), use.names = FALSE)
    control <- settle_control(control, max(class_counts(model)), FALSE, size)
    best <- with_engine(collapsed_spec(training), control, function(engine) {
      finish_best(engine, model, training, subjects, run_starts(engine, model, training, NULL, control), control)
    })
    list(loglik = subject_logliks(spec, best[c("table", "index")], control), converged = best$fate == "converged")
  }
}

# Unweighted, and with every constant.
subject_logliks <- function(spec, parameters, control) {
  scaled <- with_engine(spec, control, function(engine) subject_results(engine, parameters, "loglik")$loglik)
  drop(scaled) + subject_constants(spec)
}

subject_constants <- function(spec) {
  Reduce(`+`, Filter(length, lapply(spec$blocks, `[[`, "log_jacobian")), 0 * spec$weights)
}

held_out_totals <- function(loglik, plan, eligible) {
  scored <- !is.na(plan$fold)
  weight <- plan$weight[scored]
  loglik <- unname(loglik[scored, , drop = FALSE])
  error_of <- function(values) {
    units <- rowsum(weight * (values - stats::weighted.mean(values, weight)), plan$unit[scored])
    sqrt(sum(units^2) * length(units) / (length(units) - 1))
  }
  total <- colSums(weight * loglik)
  best <- which.max(replace(total, !eligible, NA))[1]
  data.frame(
    logLik = total, std.error = apply(loglik, 2, error_of), difference = total - total[best],
    difference_se = apply(loglik - loglik[, best], 2, error_of), preferred = seq_along(total) %in% best
  )
}

#' @export
tidy.trajmix_cross_validation <- function(x, ...) {
  check_customary_dots(...)
  x$table
}

#' @export
print.trajmix_cross_validation <- function(x, ...) {
  check_customary_dots(...)
  table <- x$table
  is_several <- nrow(table) > 1
  by <- if (is.null(x$cluster)) "subject" else paste0("cluster (", x$cluster, ")")
  scored <- counted(sum(!is.na(x$subjects$fold)), "subject")
  writeLines(paste0("Cross-validation of ", scored, ", in ", x$folds, " folds by ", by))
  models <- marked_models(table$model, table$preferred & is_several, table$eligible)
  print_table("Held-out log-likelihood (larger is better)", left = 1, c(
    list(Model = models, logLik = decimals(table$logLik, 1), SE = decimals(table$std.error, 1)),
    if (is_several) {
      list(Difference = blank_decimals(table$difference, 1), `Its SE` = blank_decimals(table$difference_se, 1))
    },
    list(`Folds converged` = as.character(table$converged)),
    if (any(table$unforeseen > 0)) list(Unforeseen = as.character(table$unforeseen))
  ))
  print_notes(validation_notes(x))
  invisible(x)
}

validation_notes <- function(validation) {
  table <- validation$table
  unscored <- unique(validation$subjects[[1]][is.na(validation$subjects$fold)])
  is_close <- table$eligible & !table$preferred & -table$difference <= table$difference_se
  c(
    if (nrow(table) > 1) sprintf("Preferred: %s, which predicts best.", table$model[table$preferred]),
    if (any(is_close)) paste0("Within one standard error of it: ", paste(table$model[is_close], collapse = "; "), "."),
    if (!all(table$eligible)) "x: the fit to all subjects did not converge to distinct classes.",
    if (any(table$unforeseen > 0)) {
      "Unforeseen: subjects whom a fold's fit all but ruled out. They weigh heavily on the total; try more folds."
    },
    if (length(unscored) > 0) {
      paste0("Never held out, as nobody else has one of their levels or categories: ", naming("subject", unscored), ".")
    }
  )
}

#' @export
plot.trajmix_cross_validation <- function(x, ...) {
  autoplot.trajmix_cross_validation(x, ...)
}

#' @exportS3Method ggplot2::autoplot trajmix_cross_validation
autoplot.trajmix_cross_validation <- function(object, ...) {
  check_no_dots(...)
  table <- object$table
  is_paired <- nrow(table) > 1 && any(table$preferred)
  values <- data.frame(
    place = seq_len(nrow(table)), value = table$logLik, counts = table$eligible, is_best = table$preferred & is_paired,
    error = if (is_paired) table$difference_se else table$std.error
  )
  places <- model_places(table)
  sentences <- c(
    paste0("Bars: one standard error", if (is_paired) " of the difference from the best model, which is ringed", "."),
    if (!all(table$eligible)) "Crosses: fits that did not converge to distinct classes."
  )
  draw_models(values, places) +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$value - .data$error, ymax = .data$value + .data$error)) +
    plot_labels(places$title, "Held-out log-likelihood", sentences)
}
