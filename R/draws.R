#' Intervals from replicates or posterior draws
#'
#' Intervals are quantiles over the draws. Estimates are the fit's own for a bootstrap, and medians for a posterior
#' sample. [trajmix_tools] lists the other functions that take draws. [class_probs()] averages over them.
#'
#' @param x,object The result of [bootstrap_fit()] or [sample_posterior()].
#' @param level,conf.level Number: the confidence level.
#' @param parm Character or numeric vector: the parameters wanted; by default all.
#' @param ... For `predict()`, the arguments of the fit's method, such as `newdata` and `type`.
#' @inheritParams tidy.trajmix_fit
#' @return As for the fit. In `tidy()`, `std.error` is the standard deviation over the replicates, and there
#'   are no Wald tests. `predict()` adds `band.low` and `band.high`, within which that share of the
#'   replicates lies at all the rows of a class at once. `as.matrix()` has the [coef()] of each replicate.
#'   `summary()` is the table of `tidy()`, printed with the counts of the replicates. For a posterior sample `tidy()`
#'   adds `rhat`, and the effective sample sizes `ess_bulk` and `ess_tail`.
#' @examples
#' set.seed(1)
#' boot <- bootstrap_fit(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject"), replicates = 50)
#' summary(boot)
#' tidy(boot, conf.level = 0.9)
#' cbind(estimate = coef(boot), std.error = sqrt(diag(vcov(boot))), confint(boot))
#' predict(boot, data.frame(age = c(8, 14)))
#' head(as.matrix(boot))
#' @export
tidy.trajmix_draws <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  check_customary_dots(...)
  fit <- central_fit(x)
  table <- tidy(fit, conf.int, exponentiate = exponentiate)
  values <- shown_draws(x)
  table$std.error <- replace(column_spreads(values), is.na(table$estimate), NA)
  is_ratio <- table$estimate != fit$estimates$estimate[!fit$estimates$hidden]
  limits <- lapply(quantile_limits(values, conf.level), function(limit) ifelse(is_ratio, exp(limit), limit))
  if (conf.int) table[names(limits)] <- limits
  table[setdiff(names(table), c("statistic", "p.value"))]
}

# The fit, with the estimates that the draws report.
central_fit <- function(draws) {
  if (is_posterior(draws)) draws$fit$estimates[c("estimate", "idle")] <- list(column_medians(draws$values), FALSE)
  draws$fit
}

# A row for each replicate, and a column for each of the fit's estimates. A posterior sample keeps them.
estimate_draws <- function(draws) {
  if (!is.null(draws$values)) {
    return(draws$values)
  }
  fit <- draws$fit
  groups <- model_groups(fit$model, fit$parameters$table)
  values <- do.call(rbind, lapply(draws$tables, group_values, groups = groups))
  # A group has shares only near the fitted table.
  shares <- lapply(variable_models(fit), by_class, do.call(rbind, draws$shares))
  values[, fit$estimates$part == "share"] <- do.call(cbind, shares)
  colnames(values) <- fit$estimates$name
  values
}

# A column for each row of tidy().
shown_draws <- function(draws) {
  estimate_draws(draws)[, !draws$fit$estimates$hidden, drop = FALSE]
}

# A function of a table that gives the shares of its columns, among subjects with these `weights`.
share_function <- function(spec, weights = spec$weights) {
  design <- spec$structure$design
  # Without covariates, one subject stands for all.
  if (ncol(design) == 1 && all(design == design[1])) {
    design <- design[1, , drop = FALSE]
    weights <- 1
  }
  function(table) drop(crossprod(prior_probabilities(design, table), weights)) / sum(weights)
}

quantile_limits <- function(values, level) {
  tails <- (1 + c(-1, 1) * check_fraction(level, "level")) / 2
  limits <- column_quantiles(values, tails)
  list(conf.low = limits[, 1], conf.high = limits[, 2])
}

# The narrowest band of pointwise quantiles that holds a share `level` of the replicates whole, for the
# columns of each `group`. It is never narrower than the pointwise limits.
quantile_band <- function(values, group, level) {
  limits <- matrix(NA_real_, ncol(values), 2)
  is_known <- !is.na(colSums(values))
  for (columns in split(which(is_known), group[is_known])) {
    own <- values[, columns, drop = FALSE]
    depth <- sort(row_depths(own))[max(1, floor((1 - level) * (nrow(own) + 1) + 1e-9))]
    tail <- min(depth / (nrow(own) + 1), (1 - level) / 2)
    limits[columns, ] <- column_quantiles(own, c(tail, 1 - tail))
  }
  list(band.low = limits[, 1], band.high = limits[, 2])
}

#' @rdname tidy.trajmix_draws
#' @export
as.matrix.trajmix_draws <- function(x, ...) {
  check_customary_dots(...)
  estimate_draws(x)[, x$fit$estimates$free, drop = FALSE]
}

#' @rdname tidy.trajmix_draws
#' @export
coef.trajmix_draws <- function(object, ...) {
  stats::coef(central_fit(object), ...)
}

#' @rdname tidy.trajmix_draws
#' @export
vcov.trajmix_draws <- function(object, ...) {
  check_customary_dots(...)
  stats::cov(as.matrix(object))
}

#' @rdname tidy.trajmix_draws
#' @export
confint.trajmix_draws <- function(object, parm, level = 0.95, ...) {
  check_no_dots(...)
  limits <- stats::confint(object$fit, parm, level)
  limits[] <- unlist(quantile_limits(as.matrix(object)[, rownames(limits), drop = FALSE], level))
  limits
}

#' @rdname tidy.trajmix_draws
#' @export
predict.trajmix_draws <- function(object, ..., level = 0.95) {
  if ("subject" %in% list(...)[vapply(list(...), is.character, NA)]) {
    abort("argument", "Draws give no interval for a subject's own curve, whose random effects are unknown too.")
  }
  stats::predict(fit_with_draws(object), ..., level = level)
}

# The fit itself, or that of some draws. propagate() then works from their `tables`, in place of the curvature.
fit_with_draws <- function(x) {
  if (!inherits(x, "trajmix_draws")) {
    return(x)
  }
  x$fit$parameters$draws <- list(tables = x$tables, shares = x$shares, is_posterior = is_posterior(x))
  x$fit
}

# As propagate(), with the values of all the `draws`, which vary fastest.
propagate_draws <- function(parameters, f) {
  values <- do.call(rbind, lapply(parameters$draws$tables, function(table) c(f(table))))
  estimate <- f(parameters$table)
  if (parameters$draws$is_posterior) estimate[] <- column_medians(values)
  spread <- column_spreads(values)
  list(estimate = estimate, spread = spread, std.error = spread, is_saturated = FALSE, draws = c(values))
}

column_spreads <- function(values) {
  deviations <- values - rep(colMeans(values), each = nrow(values))
  unname(sqrt(colSums(deviations^2) / if (nrow(values) > 1) nrow(values) - 1 else NA))
}

column_medians <- function(values) {
  c(column_quantiles(values, 0.5))
}

# The limits of the estimates in some `places` of what propagate() has `found`: from its draws, with a band for each
# of any `curves`, and `otherwise` those given.
found_limits <- function(found, places, level, otherwise, curves = NULL) {
  if (is.null(found$draws)) {
    return(otherwise)
  }
  values <- matrix(found$draws, ncol = length(found$estimate))[, places, drop = FALSE]
  c(quantile_limits(values, level), if (!is.null(curves)) quantile_band(values, curves, level))
}

# A function of the table, or its mean over any draws.
mean_over_draws <- function(parameters, f) {
  tables <- if (is.null(parameters$draws)) list(parameters$table) else parameters$draws$tables
  Reduce(function(total, table) total + f(table), tables, 0) / length(tables)
}

interval_adjective <- function(fit) {
  if (isTRUE(fit$parameters$draws$is_posterior)) "credible" else "confidence"
}
