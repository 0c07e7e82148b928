#' Estimates, their covariance and the likelihood
#'
#' `coef()` gives the free parameters on the scale of the data: log odds of membership against the
#' reference class, fixed effects, and variances and covariances. `fixef()` gives the fixed effects
#' alone. Intervals for variances are built on the log scale.
#'
#' `logLik()` has every constant. `nobs()` counts subjects, and so `BIC()` uses their number.
#' `AIC()` and `BIC()` refuse fits made on different rows or outcomes, and give `NA` in a comparison
#' for a fit that did not converge.
#'
#' @param object A fit from trajmix.
#' @param type String: `"information"` or `"sandwich"`. The default is the kind that the fit reports.
#' @param parm Character or numeric vector: the parameters wanted; by default all.
#' @param level Number: the confidence level.
#' @param k Number: the penalty for each parameter.
#' @param ... For `AIC()` and `BIC()`, further fits; otherwise not used.
#' @return As for other models in R. Parameters at a boundary have `NA` in `vcov()` and `confint()`.
#' @seealso [tidy.trajmix_fit()], which adds class shares and correlations; [subject_scores()].
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' coef(fit)
#' confint(fit)
#' fixef(fit)
#' logLik(fit)
#' c(subjects = nobs(fit), AIC = AIC(fit), BIC = BIC(fit))
#' sqrt(diag(vcov(fit, type = "sandwich")))
#' @export
coef.trajmix_fit <- function(object, ...) {
  check_customary_dots(...)
  named_estimates(object, object$estimates$free)
}

named_estimates <- function(fit, chosen) {
  stats::setNames(fit$estimates$estimate[chosen], fit$estimates$name[chosen])
}

#' @rdname coef.trajmix_fit
#' @export
fixef.trajmix_fit <- function(object, ...) {
  check_no_dots(...)
  is_fixed <- object$estimates$part == "fixed"
  if (!any(is_fixed)) abort("argument", "These items have probabilities, not fixed effects. Use `item_profiles()`.")
  named_estimates(object, is_fixed)
}

#' @rdname coef.trajmix_fit
#' @export
vcov.trajmix_fit <- function(object, type = c("reported", "information", "sandwich"), ...) {
  check_customary_dots(...)
  type <- check_choice(type)
  if (type == "reported" || (type == "sandwich") == object$robust) {
    return(object$vcov)
  }
  parameters <- object$parameters
  parameters$root <- parameters$information_root
  if (type == "sandwich") {
    frame <- fit_frame(object)
    parameters <- with_sandwich(parameters, free_scores(object, frame), frame, prior_scores(object$model, parameters))
  }
  report_parameters(object$model, parameters)$vcov
}

free_scores <- function(fit, frame) {
  fit_results(fit, frame, "scores")$scores
}

#' @rdname coef.trajmix_fit
#' @export
confint.trajmix_fit <- function(object, parm, level = 0.95, ...) {
  check_no_dots(...)
  free <- object$estimates[object$estimates$free, ]
  limits <- do.call(cbind, wald_limits(free$estimate, free$std.error, free$link, level))
  dimnames(limits) <- list(free$name, paste(signif(50 * (1 + c(-level, level)), 4), "%"))
  if (missing(parm)) {
    return(limits)
  }
  if (is.character(parm) && !all(parm %in% free$name)) {
    abort_argument("parm", "among the names of `coef()`", setdiff(parm, free$name))
  }
  limits[parm, , drop = FALSE]
}

#' @rdname coef.trajmix_fit
#' @export
logLik.trajmix_fit <- function(object, ...) {
  check_customary_dots(...)
  structure(object$loglik, df = nrow(object$vcov), nobs = object$sample$subjects, class = "logLik")
}

#' @rdname coef.trajmix_fit
#' @importFrom stats nobs
#' @export
nobs.trajmix_fit <- function(object, ...) {
  check_customary_dots(...)
  object$sample$subjects
}

#' Each subject's scores
#'
#' The derivatives of each subject's log-likelihood with respect to the parameters of [coef()], for
#' sandwich estimators, score tests and measures of influence. They are not weighted.
#'
#' @param fit A fit from trajmix.
#' @return A matrix with a row for each subject, in the order of [class_probs()], and a column for
#'   each parameter. Where the covariance of the random effects is singular, or a variance is zero,
#'   the columns of the parameters involved are `NA`.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' round(colSums(subject_scores(fit)), 4)
#' @export
subject_scores <- function(fit) {
  frame <- fit_frame(fit)
  scores <- free_scores(fit, frame)[order(frame$first), , drop = FALSE]
  estimates <- fit$estimates
  parameters <- fit$parameters
  parameters$root <- diag(ncol(scores))
  groups <- model_groups(fit$model, parameters$table)
  jacobian <- propagate_groups(parameters, groups)
  slopes <- jacobian$loadings[estimates$free, , drop = FALSE]
  size <- sqrt(rowSums(slopes^2))
  # A probability that has rounded to 1 has no slope, so it takes a direction that the others leave.
  is_flat <- size == 0
  size[is_flat] <- 1
  slopes <- slopes / size
  others <- qr.Q(qr(t(slopes[!is_flat, , drop = FALSE]), LAPACK = TRUE), complete = TRUE)
  slopes[is_flat, ] <- t(others[, sum(!is_flat) + seq_len(sum(is_flat))])
  result <- scores %*% solve(slopes + diag(1e-300, length(size)), tol = 0)
  result <- sweep(result, 2, size, "/")
  result[, lacks_score(estimates)[estimates$free]] <- NA
  colnames(result) <- estimates$name[estimates$free]
  result
}

lacks_score <- function(estimates) {
  home <- paste(estimates$outcome, estimates$part, estimates$class)
  estimates$boundary | home %in% home[estimates$boundary & estimates$part == "random"]
}
