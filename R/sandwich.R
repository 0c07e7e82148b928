#' Methods for the sandwich package
#'
#' With these, `sandwich::sandwich()` and `sandwich::vcovCL()` work on a fit, for example to cluster in two
#' ways. The units are subjects, so a `cluster` is a vector or data frame in the order of [class_probs()]. For
#' one cluster variable, the fitting functions' own `cluster` gives the same, and carries it into every result.
#'
#' Parameters at a boundary are left out, and so is a singular covariance of the random effects. The others'
#' errors still allow for their having been estimated. At a posterior mode each subject has a share of the prior's
#' score, and the scores are stretched so that their variance includes the prior's curvature, as in [vcov()].
#'
#' @param x A fit from trajmix.
#' @param ... Not used.
#' @return `estfun()` gives the weighted scores, with a row for each subject (a row with a `freq` comes so many
#'   times) and a column for each parameter of [coef()]. `bread()` gives the inverse of the observed
#'   information, times the number of those rows.
#' @seealso [subject_scores()], [vcov.trajmix_fit()].
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' sqrt(diag(sandwich::sandwich(fit)))
#' sqrt(diag(sandwich::vcovCL(fit, cluster = rep(1:9, 3))))
#' @name trajmix-sandwich
NULL

#' @rdname trajmix-sandwich
#' @method estfun trajmix_fit
#' @exportS3Method sandwich::estfun trajmix_fit
estfun.trajmix_fit <- function(x, ...) {
  check_no_dots(...)
  frame <- fit_frame(x)
  loadings <- information_loadings(x)
  whitened <- free_scores(x, frame) %*% x$parameters$information_root
  if (is_penalised(x)) whitened <- with_prior_spread(whitened, x, frame)
  # These are the scores themselves if every parameter is there, and otherwise what the rest leave of them.
  scores <- t(qr.coef(qr(t(loadings), LAPACK = TRUE), t(whitened))) * (frame$weights / pmax(frame$counts, 1))
  colnames(scores) <- rownames(loadings)
  appearance <- order(frame$first)
  scores[rep(appearance, pmax(frame$counts[appearance], 1)), , drop = FALSE]
}

#' @rdname trajmix-sandwich
#' @method bread trajmix_fit
#' @exportS3Method sandwich::bread trajmix_fit
bread.trajmix_fit <- function(x, ...) {
  check_no_dots(...)
  sum(pmax(own_frame(x)$counts, 1)) * tcrossprod(information_loadings(x))
}

# The `whitened` scores of a posterior mode, whose cross-product then includes that of prior_scores(). Those cannot be
# further rows, since a row is a subject of some cluster.
with_prior_spread <- function(whitened, fit, frame) {
  whitened <- with_prior_share(whitened, frame$weights)
  own <- crossprod(independent_scores(whitened, frame))
  of_prior <- prior_scores(fit$model, replace(fit$parameters, "root", fit$parameters["information_root"]))
  power <- function(x, exponent) {
    spectrum <- eigen(x, symmetric = TRUE)
    spectrum$vectors %*% (pmax(spectrum$values, 1e-12)^exponent * t(spectrum$vectors))
  }
  whitened %*% power(own, -0.5) %*% power(own + crossprod(of_prior), 0.5)
}

# A root of the inverse information, with a row for each parameter that has a score and a standard error.
information_loadings <- function(fit) {
  parameters <- replace(fit$parameters, "root", fit$parameters["information_root"])
  estimates <- fit$estimates
  loadings <- propagate_groups(parameters, model_groups(fit$model, parameters$table))$loadings
  rownames(loadings) <- estimates$name
  loadings[estimates$free & !lacks_score(estimates) & !is.na(estimates$std.error), , drop = FALSE]
}
