#' Intervals from replicates
#'
#' Each method gives the fit's own estimates, with intervals that are quantiles over the replicates.
#' [contrast_classes()] takes replicates too.
#'
#' @param x,object The result of [bootstrap_fit()].
#' @param level,conf.level Number: the confidence level.
#' @param parm Character or numeric vector: the parameters wanted; by default all.
#' @param ... For `predict()`, the arguments of the fit's method, such as `newdata` and `type`. For `tidy()`,
#'   `exponentiate`.
#' @return As for the fit. In `tidy()`, `std.error` is the standard deviation over the replicates, and there
#'   are no Wald tests. `predict()` adds `band.low` and `band.high`, within which that share of the
#'   replicates lies at all the rows of a class at once. `as.matrix()` has the [coef()] of each replicate.
#'   `summary()` is the table of `tidy()`, printed with the counts of the replicates.
#' @inherit bootstrap_fit examples
#' @export
tidy.trajmix_draws <- function(x, conf.level = 0.95, ...) {
  is_shown <- !x$fit$estimates$hidden
  table <- tidy(x$fit, ...)
  values <- estimate_draws(x)[, is_shown, drop = FALSE]
  table$std.error <- replace(apply(values, 2, stats::sd), is.na(table$estimate), NA)
  is_ratio <- table$estimate != x$fit$estimates$estimate[is_shown]
  limits <- lapply(quantile_limits(values, conf.level), function(limit) ifelse(is_ratio, exp(limit), limit))
  table[names(limits)] <- limits
  table[setdiff(names(table), c("statistic", "p.value"))]
}

# A row for each replicate, and a column for each of the fit's estimates.
estimate_draws <- function(draws) {
  fit <- draws$fit
  groups <- model_groups(fit$model, fit$parameters$table)
  values <- do.call(rbind, lapply(draws$tables, group_values, groups = groups))
  # A group has shares only near the fitted table.
  shares <- lapply(variable_models(fit), by_class, do.call(rbind, draws$shares))
  values[, fit$estimates$part == "share"] <- do.call(cbind, shares)
  colnames(values) <- fit$estimates$name
  values
}

quantile_limits <- function(values, level) {
  tails <- (1 + c(-1, 1) * check_fraction(level, "level")) / 2
  limits <- apply(values, 2, stats::quantile, tails, type = 6, na.rm = TRUE, names = FALSE)
  list(conf.low = unname(limits[1, ]), conf.high = unname(limits[2, ]))
}

# The narrowest band of pointwise quantiles that holds a share `level` of the replicates whole, for the
# columns of each `group`.
quantile_band <- function(values, group, level) {
  low <- high <- rep(NA_real_, ncol(values))
  is_known <- !is.na(colSums(values))
  for (columns in split(which(is_known), group[is_known])) {
    own <- values[, columns, drop = FALSE]
    depths <- pmin(apply(own, 2, rank, ties.method = "max"), apply(-own, 2, rank, ties.method = "max"))
    depth <- sort(apply(matrix(depths, nrow(own)), 1, min))[max(1, floor((1 - level) * (nrow(own) + 1) + 1e-9))]
    sorted <- matrix(apply(own, 2, sort), nrow(own))
    low[columns] <- sorted[depth, ]
    high[columns] <- sorted[nrow(own) + 1 - depth, ]
  }
  limits <- quantile_limits(values, level)
  list(band.low = pmin(low, limits$conf.low), band.high = pmax(high, limits$conf.high))
}

#' @rdname tidy.trajmix_draws
#' @export
as.matrix.trajmix_draws <- function(x, ...) {
  estimate_draws(x)[, x$fit$estimates$free, drop = FALSE]
}

#' @rdname tidy.trajmix_draws
#' @export
coef.trajmix_draws <- function(object, ...) {
  stats::coef(object$fit, ...)
}

#' @rdname tidy.trajmix_draws
#' @export
vcov.trajmix_draws <- function(object, ...) {
  stats::cov(as.matrix(object))
}

#' @rdname tidy.trajmix_draws
#' @export
confint.trajmix_draws <- function(object, parm, level = 0.95, ...) {
  limits <- stats::confint(object$fit, parm, level)
  limits[] <- unlist(quantile_limits(as.matrix(object)[, rownames(limits), drop = FALSE], level))
  limits
}

#' @rdname tidy.trajmix_draws
#' @export
predict.trajmix_draws <- function(object, ..., level = 0.95) {
  table <- stats::predict(object$fit, ..., level = level)
  if ("subject" %in% list(...)[vapply(list(...), is.character, NA)]) {
    abort("argument", "Replicates give no interval for a subject's own curve, whose random effects are unknown too.")
  }
  values <- do.call(rbind, Map(function(table, shares) {
    stats::predict(fit_at(object$fit, table, shares), ...)$estimate
  }, object$tables, object$shares))
  curves <- table[intersect(c("outcome", "category", "cause", "class"), names(table))]
  table[c("conf.low", "conf.high")] <- quantile_limits(values, level)
  beside(table, quantile_band(values, do.call(paste, c(list(character(nrow(table))), curves)), level))
}

# The fit at other parameters, which it takes as certain.
fit_at <- function(fit, table, shares) {
  fit$parameters$table <- table
  fit$model$structure$shares <- shares
  directions <- c("root", "information_root", "undetermined", "saturated")
  fit$parameters[directions] <- list(fit$parameters$root[, 0, drop = FALSE])
  fit
}
