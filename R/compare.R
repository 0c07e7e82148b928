# Comparisons between fits.

check_comparable <- function(fits) {
  samples <- lapply(fits, `[[`, "sample")
  first <- samples[[1]]
  agrees <- function(sample) {
    x <- sample$fingerprint
    sample$subjects == first$subjects && identical(dim(x), dim(first$fingerprint)) &&
      all(abs(x - first$fingerprint) <= 1e-9 * (abs(x) + 1e-3 * sqrt(x[2, col(x)])))
  }
  differs <- function(fact) length(unique(vapply(samples, fact, 0))) > 1
  if (differs(function(x) ncol(x$fingerprint))) {
    abort("not_comparable", "These fits model different outcomes, events or dropout, so they cannot be compared.")
  }
  if (differs(function(x) x$masses) && !differs(function(x) x$measurements)) {
    abort(
      "not_comparable", "One of these fits gives a density where another gives a probability, as a Gaussian ",
      "outcome does against a count or a censored one. Their likelihoods cannot be compared."
    )
  }
  if (!all(vapply(samples, agrees, NA))) {
    sizes <- vapply(fits, function(fit) fit$sample$measurements, 0)
    abort(
      "not_comparable", "These fits were made on different rows, outcomes or weights (measurements: ",
      toString(sizes), "), so their likelihoods cannot be compared. Fit them to the same rows."
    )
  }
}

# Items may have been listed in any order.
comparison_order <- function(model, blocks) {
  if (has_items(model)) order(enc2utf8(names(blocks)), method = "radix") else seq_along(blocks)
}

# Under do.call() an argument is the fit itself, and has no name to show.
argument_labels <- function(call) {
  arguments <- as.list(call)[-1]
  make.unique(vapply(seq_along(arguments), function(i) {
    if (is.language(arguments[[i]])) deparse1(arguments[[i]]) else paste("Model", i)
  }, ""))
}

criterion_table <- function(fits, criterion, name, labels) {
  if (length(fits) == 1) {
    return(criterion(stats::logLik(fits[[1]])))
  }
  ours <- vapply(fits, inherits, NA, "trajmix_fit")
  check_comparable(fits[ours])
  likelihoods <- lapply(fits, stats::logLik)
  values <- vapply(likelihoods, criterion, 0)
  values[ours][!vapply(fits[ours], is_converged, NA)] <- NA
  table <- data.frame(df = vapply(likelihoods, attr, 0, "df"), values, row.names = labels)
  stats::setNames(table, c("df", name))
}

#' @rdname coef.trajmix_fit
#' @importFrom stats AIC
#' @export
AIC.trajmix_fit <- function(object, ..., k = 2) {
  labels <- argument_labels(substitute(list(object, ...)))
  criterion_table(list(object, ...), function(value) stats::AIC(value, k = k), "AIC", labels)
}

#' @rdname coef.trajmix_fit
#' @importFrom stats BIC
#' @export
BIC.trajmix_fit <- function(object, ...) {
  labels <- argument_labels(substitute(list(object, ...)))
  criterion_table(list(object, ...), stats::BIC, "BIC", labels)
}

#' Test terms, or compare nested fits
#'
#' With several fits, likelihood ratio tests of each against the next smaller. They must be nested,
#' which is checked only by counting the parameters of each part. They must have the same data and
#' number of classes: between numbers of classes the
#' statistic has no chi-squared distribution. With weights or clusters it is scaled as by Satorra and
#' Bentler. A test that a variance is zero is conservative.
#'
#' With one fit, a Wald test for each term that all its coefficients, in all classes, are zero.
#'
#' @param object,... Fits from trajmix.
#' @return A data frame of class `anova`.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' larger <- update(fit, . ~ . + Sex)
#' anova(fit, larger)
#' anova(larger)
#' @export
anova.trajmix_fit <- function(object, ...) {
  fits <- list(object, ...)
  for (fit in fits) check_fit(fit, "...")
  for (fit in fits) check_converged(fit, "One of the fits")
  if (length(fits) == 1) {
    return(as_anova(wald_tests(object), "Wald tests that a term has no effect in any class"))
  }
  check_comparable(fits)
  lapply(fits, check_not_penalised, "Test a term with `anova()` of the larger fit alone.")
  if (length(unique(lapply(fits, function(fit) class_counts(fit$model)))) > 1) {
    abort(
      "not_comparable", "These fits differ in `ng`, where the likelihood ratio has no chi-squared ",
      "distribution. Compare them with `BIC()`."
    )
  }
  table <- ratio_tests(fits, argument_labels(substitute(list(object, ...))))
  as_anova(table, paste0("Likelihood ratio tests", if (object$robust) ", scaled for the sampling design"))
}

as_anova <- function(table, heading) {
  table$`Pr(>Chisq)` <- stats::pchisq(table$Chisq, table$Df, lower.tail = FALSE)
  structure(table, heading = paste0(heading, "\n"), class = c("anova", "data.frame"))
}

ratio_tests <- function(fits, labels) {
  by_size <- order(vapply(fits, function(fit) nrow(fit$vcov), 0L))
  fits <- fits[by_size]
  summaries <- do.call(rbind, lapply(fits, glance))
  df <- diff(summaries$df)
  statistic <- 2 * diff(summaries$logLik)
  if (!all(unlist(Map(has_nested_families, fits[-length(fits)], fits[-1])))) {
    abort("not_comparable", "The families of these fits are not nested. Compare them with `BIC()`.")
  }
  if (any(df == 0 | statistic < -0.02) || !all(unlist(Map(keeps_each_part, fits[-length(fits)], fits[-1])))) {
    abort(
      "not_comparable", "These fits are not nested: each must have more parameters than the last, ",
      "no fewer in any part of the model, and a likelihood at least as high. Compare them with `BIC()`."
    )
  }
  data.frame(
    npar = summaries$df, summaries[c("AIC", "BIC", "logLik")],
    Chisq = c(NA, pmax(statistic, 0) / ratio_scaling(fits, summaries$df)), Df = c(NA, df),
    row.names = labels[by_size]
  )
}

keeps_each_part <- function(smaller, larger) {
  sizes <- function(fit) lengths(lapply(table_rows(fit$model), function(rows) setdiff(fit$parameters$index[rows, ], 0)))
  of_mean <- function(fit) sum(fit$estimates$free & fit$estimates$part == "fixed")
  # A link takes the place of a residual variance.
  spread <- function(fit) {
    sum(fit$estimates$free & fit$estimates$part %in% c("random", "process", "residual"), length(model_links(fit$model)))
  }
  all(sizes(smaller) <= sizes(larger), of_mean(smaller) <= of_mean(larger), spread(smaller) <= spread(larger))
}

has_nested_families <- function(smaller, larger) {
  families <- function(fit) {
    blocks <- outcome_blocks(fit$model)
    lapply(blocks[comparison_order(fit$model, blocks)], `[[`, "family")
  }
  name <- function(family) c(family$stands_for, family$name, "gaussian")[1]
  all(unlist(Map(function(inner, outer) {
    if (is_link(outer)) {
      return(is_nested_link(inner, outer))
    }
    name(inner) == name(outer) || isTRUE(inner$name %in% outer$nests)
  }, families(smaller), families(larger))))
}

ratio_scaling <- function(fits, df) {
  if (length(unique(lapply(fits, function(fit) list(fit$robust, fit$sample$clusters)))) > 1) {
    abort("not_comparable", "These fits differ in their weights or clusters.")
  }
  if (!fits[[1]]$robust) {
    return(1)
  }
  scaling <- diff(df * vapply(fits, function(fit) fit$parameters$scaling, 0)) / diff(df)
  if (any(scaling <= 0)) {
    abort(
      "not_comparable", "The scaling factor of this test is negative, so it has no p-value. Test a term with ",
      "`anova()` of the larger fit alone, and choose between variance structures with `BIC()`."
    )
  }
  scaling
}

wald_tests <- function(fit) {
  terms <- tested_terms(fit)
  data.frame(Chisq = vapply(terms, wald_statistic, 0, fit), Df = vapply(terms, nrow, 0L), row.names = names(terms))
}

# For each term, by name, its rows of the fit's estimates.
tested_terms <- function(fit) {
  estimates <- fit$estimates[fit$estimates$free & !fit$estimates$source %in% c(NA, "(Intercept)"), ]
  label <- paste0(ifelse(estimates$part == "fixed", "", paste0(estimates$part, ": ")), estimates$source)
  if (names_outcomes(fit)) label <- paste0(ifelse(is.na(estimates$outcome), "", paste0(estimates$outcome, ": ")), label)
  split(estimates, in_first_order(label))
}

# That some rows of the fit's estimates are all zero.
wald_statistic <- function(estimates, fit) {
  z <- estimates$estimate / estimates$std.error
  correlation <- fit$vcov[estimates$name, estimates$name] / tcrossprod(estimates$std.error)
  if (anyNA(z) || rcond(correlation) < 1e-12) NA_real_ else sum(z * solve(correlation, z))
}
