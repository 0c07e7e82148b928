# Results that users hand to the tools for fits, though they are none: draws, pools of fits, and clusters.

is_fit_or_derived <- function(x) {
  inherits(x, c("trajmix_fit", "trajmix_derived"))
}

# The fit through which a tool that gives intervals answers for `x`. It carries any draws, for propagate(), or
# the `pool` of which it is the first, for pooled_table().
answering_fit <- function(x) {
  if (!is_pool(x)) {
    return(fit_with_draws(x))
  }
  fit <- with_pooled_shares(x)[[1]]
  fit$pool <- x
  fit
}

# Parameters for propagate(), in which some other `estimate` and its `draws` stand for the tables.
with_drawn_values <- function(parameters, estimate, draws) {
  parameters$table <- estimate
  parameters$draws$tables <- draws
  parameters
}

# Why a tool that needs a fit has no answer for `x`, and what to use.
why_no_fit <- function(x) UseMethod("why_no_fit")

#' @export
why_no_fit.trajmix_draws <- function(x) {
  paste(
    "This is about a fit and its data, and draws add only the uncertainty of estimates. Use their `$fit`.",
    "`?trajmix_tools` lists what takes draws."
  )
}

#' @export
why_no_fit.trajmix_pool <- function(x) {
  paste(
    "This is about one fit and its data, and a pool has a data set for each imputation. Apply it to each of the",
    "pool's `$fits`. `?trajmix_tools` lists what is pooled."
  )
}

#' @export
why_no_fit.trajmix_clusters <- function(x) {
  paste(
    "This needs a model, and clusters have no likelihood or parameters. `?trajmix_tools` lists what takes clusters,",
    "and `?trajmix` the models."
  )
}

# R's default methods would return NULL, or fail without a reason.
refuse_derived <- function(object, ...) {
  abort("argument", why_no_fit(object))
}

refuse_derived_x <- function(x, ...) {
  refuse_derived(x, ...)
}

#' @rawNamespace S3method(anova, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(augment, trajmix_derived, refuse_derived_x)
#' @rawNamespace S3method(coef, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(fitted, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(glance, trajmix_derived, refuse_derived_x)
#' @rawNamespace S3method(logLik, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(ranef, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(residuals, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(simulate, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(vcov, trajmix_derived, refuse_derived)
#' @rawNamespace S3method(update, trajmix_draws, refuse_derived)
#' @rawNamespace S3method(update, trajmix_pool, refuse_derived)
#' @rawNamespace S3method(sandwich::bread, trajmix_derived, refuse_derived_x)
#' @rawNamespace S3method(sandwich::estfun, trajmix_derived, refuse_derived_x)
NULL

#' @export
nobs.trajmix_derived <- function(object, ...) {
  nobs(answering_fit(object), ...)
}

#' @export
formula.trajmix_derived <- function(x, ...) {
  fit <- answering_fit(x)
  check_fit(fit)
  stats::formula(fit, ...)
}

#' @export
fixef.trajmix_derived <- function(object, ...) {
  estimates <- stats::coef(object)
  estimates[intersect(names(fixef(answering_fit(object), ...)), names(estimates))]
}
