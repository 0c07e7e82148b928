#' Test the conditional independence of marker and event
#'
#' A joint latent class model assumes that the classes explain all the association between the marker and
#' the event. This is the score test of that assumption by Jacqmin-Gadda, Proust-Lima, Taylor and Commenges
#' (2010), against the alternative that the marker's random effects also act on the hazard. A small p-value
#' means that the classes are too coarse for the association: add classes, or an `association` in [fit_joint()].
#'
#' @details
#' A subject's score is their martingale residual times their predicted random effects, averaged over
#' classes with their posterior probabilities. There is a degree of freedom for each random effect of each
#' marker, and for each cause. The variance is empirical, and allows for weights and clusters. It takes the
#' parameters as known, which makes the test a little conservative.
#'
#' The overall statistic is that of `lcmm::Jointlcmm()`. The test of one cause uses that cause's scores and
#' their own variance. lcmm takes a block of the inverse variance of all causes' scores, which gives a larger
#' statistic.
#'
#' @param fit A fit from [fit_joint()].
#' @return A data frame of class `trajmix_event_test`, with `print()` and `tidy()` methods: the `cause`
#'   (`"all"`, and each of several), the chi-squared `statistic`, `df` and `p.value`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(
#'   log(bili) ~ year, pbc, "id", ng = 2, random = ~year, survival = Surv(exit, status) ~ age
#' )
#' test_independence(fit)
#' @export
test_independence <- function(fit) {
  check_testable(fit)
  if (is_associated(fit$model)) {
    abort(
      "argument", "This model does not assume conditional independence. To test its `association`, compare it by ",
      "`anova()` with the fit that has none."
    )
  }
  frame <- fit_frame(fit)
  by_cause <- association_scores(fit, frame)
  scores <- do.call(cbind, by_cause)
  total <- drop(crossprod(scores, frame$weights))
  spread <- score_spread(scores, total, frame)
  tests <- for_each_cause(fit, seq_along(by_cause), function(causes) {
    own <- unlist(consecutive(vapply(by_cause, ncol, 0L))[causes])
    chi_squared(total[own], spread[, own, drop = FALSE])
  })
  if (tests$df[1] == 0) abort("no_random_effects", "The random effects have no variance: there is nothing to test.")
  remedy <- c(
    "A small p-value means that the marker also predicts the event within classes. Allow for that with",
    "`association = \"effects\"` or `\"value\"` in `fit_joint()`, or add classes."
  )
  event_test(tests, "Score test of conditional independence between marker and event", remedy)
}

check_testable <- function(fit) {
  check_joint_fit(fit)
  check_has_data(fit)
  if (!fit$evaluated_only) check_converged(fit)
}

# Calls `test` for all the `causes` and, if the model has several, for each.
for_each_cause <- function(fit, causes, test) {
  names <- cause_blocks(fit)[[1]]$coding$names
  sets <- c(list(all = causes), stats::setNames(as.list(causes), names[causes]))
  sets <- sets[if (length(names) == 1) 1 else if (length(causes) == 1) 2 else TRUE]
  c(list(cause = names(sets)), stack_columns(lapply(sets, test)))
}

event_test <- function(tests, heading, notes = NULL) {
  tests$p.value <- stats::pchisq(tests$statistic, tests$df, lower.tail = FALSE)
  structure(as_frame(tests), heading = heading, notes = notes, class = c("trajmix_event_test", "data.frame"))
}

# For each cause, a matrix with a row for each subject and a column for each random effect.
association_scores <- function(fit, frame) {
  markers <- Filter(function(view) length(focused_block(view)$random$kept) > 0, outcome_views(fit))
  markers <- Filter(function(view) !is_follower(focused_block(view)), markers)
  if (length(markers) == 0) {
    abort("no_random_effects", "This test is of the marker's random effects, and the model has none.")
  }
  states <- lapply(markers, with_smoother, frame, function(at) at(fit$parameters$table))
  classes <- seq_len(fit$model$ng)
  effects <- lapply(classes, function(k) {
    do.call(cbind, lapply(states, function(state) {
      size <- ncol(state$effects) / length(classes)
      state$effects[, (k - 1) * size + seq_len(size), drop = FALSE]
    }))
  })
  lapply(event_numbers(fit$model), function(number) {
    weights <- states[[1]]$posterior * martingale_residuals(fit, frame, number)
    Reduce(`+`, lapply(classes, function(k) weights[, k] * effects[[k]]))
  })
}

# By subject and class: the slope of the log likelihood of one cause by the log of its hazard.
martingale_residuals <- function(fit, frame, number) {
  spells <- frame$visits[[number]]
  matrices <- frame$matrices[[number + 1]]
  cells <- fit$parameters$table[table_rows(fit$model)[[number + 1]], , drop = FALSE]
  passed <- passed_hazard(fit$model$blocks[[number]], matrices$x, spells$start, spells$stop)(cells)
  slopes <- (matrices$y == endings[["event"]]) - passed
  within <- matrices$y == endings[["within"]]
  passed <- pmax(passed[within, ], .Machine$double.xmin)
  slopes[within, ] <- passed / expm1(passed)
  rowsum(slopes, spells$subject)
}

# A matrix whose cross-product is the variance of the `total`, the weighted sum of the `scores`.
score_spread <- function(scores, total, frame) {
  spread <- frame$weights * sweep(scores, 2, total / sum(frame$weights))
  if (is.null(frame$cluster)) {
    return(spread)
  }
  clusters <- cluster_count(frame)
  rowsum(spread, match(frame$cluster, frame$cluster)) * sqrt(clusters / (clusters - 1))
}

# Effects that are perfectly correlated, or have no variance, give no degree of freedom.
chi_squared <- function(total, spread) {
  spectrum <- eigen(crossprod(spread), symmetric = TRUE)
  kept <- spectrum$values > max(1e-9 * spectrum$values[1], 1e-12)
  whitened <- drop(crossprod(spectrum$vectors[, kept, drop = FALSE], total)) / sqrt(spectrum$values[kept])
  list(statistic = if (any(kept)) sum(whitened^2) else NA_real_, df = sum(kept))
}

#' Test that classes differ in their event process
#'
#' Likelihood ratio tests of the hypothesis that all classes have the same hazard, in its baseline and in
#' any effects inside `mixture()`; or, with `test_association()`, the same `association` with the marker.
#'
#' @details
#' The smaller model is maximised from the fit, without a new search, so that its classes are the same ones.
#' The test supposes that the marker alone tells them apart. With weights or clusters the statistic is scaled,
#' as in [anova.trajmix_fit()]. It is conservative where a piece of a baseline is estimated at zero.
#'
#' With an association, `test_hazards()` compares subjects who have the same random effects or current value.
#' `test_association()` needs a fit with `association_by_class = TRUE`.
#'
#' @inheritParams test_independence
#' @return As for [test_independence()]. A cause that has nothing to test has no row.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, exit = futime / 365.25)
#' set.seed(1)
#' fit <- fit_joint(
#'   log(bili) ~ year, pbc, "id", ng = 2, random = ~year, survival = Surv(exit, status) ~ age
#' )
#' test_hazards(fit)
#' test_association(update(fit, random = ~1, association = "effects", association_by_class = TRUE))
#' @export
test_hazards <- function(fit) {
  check_testable(fit)
  test_common_rows(fit, cause_rows(fit), "hazard", "Use `contrast_classes()`.")
}

#' @rdname test_hazards
#' @export
test_association <- function(fit) {
  check_testable(fit)
  if (!is_associated(fit$model)) {
    abort("argument", "This model has no association. Fit one with `association` and `association_by_class = TRUE`.")
  }
  rows <- Map(function(block, rows) rows[event_rows(block)$association], cause_blocks(fit), cause_rows(fit))
  test_common_rows(fit, unname(rows), "association", "Compare the classes' intervals, or use `sample_posterior()`.")
}

# `rows` has, for each cause, those of the table that hold `what` is tested.
test_common_rows <- function(fit, rows, what, if_penalised) {
  check_not_penalised(fit, if_penalised)
  index <- fit$parameters$index
  causes <- which(vapply(rows, function(own) any(index[own, ] != index[own, 1]), NA))
  if (length(causes) == 0) {
    abort("argument", "This model gives all classes the same ", what, ": there is nothing to test.")
  }
  if (fit$evaluated_only) abort("not_comparable", "A model that was only evaluated cannot be tested.")
  frame <- fit_frame(fit)
  spec <- engine_spec(fit$model, frame)
  tests <- with_engine(spec, fit$control, function(engine) {
    for_each_cause(fit, causes, function(own) common_hazard_test(fit, engine, frame, spec, unlist(rows[own])))
  })
  notes <- if (fit$robust) "Scaled for the sampling design."
  event_test(tests, paste("Likelihood ratio test that all classes have the same", what), notes)
}

common_hazard_test <- function(fit, engine, frame, spec, rows) {
  tied <- tied_parameters(fit, rows)
  end <- engine_finish(engine$pointer, tied, replace(fit$control, "threads", engine$threads))
  sizes <- c(max(tied$index), max(fit$parameters$index))
  statistic <- 2 * (fit$loglik - log_jacobian(spec) - end$loglik)
  if (fit$robust) {
    smaller <- finished_parameters(end, tied$index)
    smaller <- with_sandwich(smaller, subject_results(engine, smaller, "scores")$scores, frame)
    statistic <- statistic / (diff(sizes * c(smaller$scaling, fit$parameters$scaling)) / diff(sizes))
  }
  is_sound <- end$converged && isTRUE(statistic > -0.02)
  if (!is_sound) {
    raise_cautions(caution("test", "The smaller model has no maximum near the fit, so a test is `NA`."))
  }
  list(statistic = if (is_sound) max(statistic, 0) else NA_real_, df = diff(sizes))
}

# The parameters with those in `rows` made common to the classes, at the values of the class with most events.
tied_parameters <- function(fit, rows) {
  parameters <- fit$parameters[c("table", "index")]
  index <- parameters$index[rows, , drop = FALSE]
  parameters$table[rows, ] <- parameters$table[rows, which.max(apply(fit$classes$events, 1, min))]
  parameters$index[rows, ] <- apply(index, 1, min)
  parameters$index <- renumber(parameters$index)
  parameters
}

#' @export
print.trajmix_event_test <- function(x, digits = 4, ...) {
  check_customary_dots(...)
  print_result(x, attr(x, "heading"), digits, ...)
}

#' @export
tidy.trajmix_event_test <- function(x, ...) {
  check_customary_dots(...)
  plain_result(x)
}
