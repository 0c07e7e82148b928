# Rubin's rules for what the tools compute from each of the fits in a pool.

is_pool <- function(x) {
  inherits(x, "trajmix_pool")
}

# The fits that an answering_fit() stands for.
member_fits <- function(fit) {
  if (is.null(fit[["pool"]])) list(fit) else fit$pool$fits
}

# An interval of one standard error on either side, from which that error can be read.
probe_level <- 2 * stats::pnorm(1) - 1

# `table_of(fit, level)` gives estimates within `bounds`, and limits that are symmetric on their bounded_scale().
# Where the rows fall into equal parts with different bounds, those are a list.
pooled_table <- function(fit, level, table_of, bounds = c(0, 1)) {
  if (is.null(fit[["pool"]])) {
    return(table_of(fit, level))
  }
  tables <- lapply(member_fits(fit), table_of, probe_level)
  table <- tables[[1]]
  values <- intersect(c("estimate", "std.error", "conf.low", "conf.high"), names(table))
  check_same_rows(tables, c(values, "boundary"))
  if (!is.list(bounds)) bounds <- list(bounds)
  pooled <- stack_columns(Map(function(rows, bounds) {
    pool_intervals(lapply(tables, take_rows, rows), bounds, complete_df(fit$pool), level)
  }, consecutive(rep(nrow(table) / length(bounds), length(bounds))), bounds))
  table[values] <- pooled[values]
  if ("std.error" %in% values) table$boundary <- rowSums(by_imputation(tables, "boundary")) > 0
  wider <- beside(table, pooled[c("df", "fmi")])
  attributes(wider) <- utils::modifyList(attributes(table), attributes(wider))
  wider
}

check_same_rows <- function(tables, values) {
  rows <- lapply(tables, function(table) table[setdiff(names(table), values)])
  if (!all(vapply(rows, identical, NA, rows[[1]]))) {
    abort(
      "argument", "The fits' own data differ between imputations, so say where to estimate: give `newdata`, and any ",
      "`times`, `from` or `values`."
    )
  }
}

# Pools `tables` of estimates within `bounds`, whose limits are at the probe level.
pool_intervals <- function(tables, bounds, complete_df, level) {
  scale <- bounded_scale(bounds)
  link <- links[[scale$link]]
  scaled <- function(column) scale$scaled(by_imputation(tables, column))
  estimates <- scaled("estimate")
  errors <- abs(link$to(scaled("conf.high")) - link$to(scaled("conf.low"))) / 2 / link$slope(estimates)
  pooled <- pool_on_links(estimates, replace(errors, !is.finite(errors), NA), scale$link, complete_df, level)
  # As survival is at its start.
  is_certain <- which(rowSums(cbind(scaled("conf.low"), scaled("conf.high")) != estimates[, 1]) == 0)
  for (name in c("conf.low", "conf.high")) pooled[[name]][is_certain] <- estimates[is_certain, 1]
  ends <- lapply(pooled[c("estimate", "conf.low", "conf.high")], function(x) scale$origin + scale$unit * x)
  if (scale$unit < 0) ends[2:3] <- ends[3:2]
  c(ends, list(std.error = abs(scale$unit) * pooled$std.error), pooled[c("df", "fmi")])
}

# For vectors of `estimates` with their `loadings`, one from each imputation: loadings for the mean, which give
# the variance `within` imputations and that `between` them.
pooled_loadings <- function(estimates, loadings) {
  m <- length(estimates)
  estimates <- do.call(cbind, estimates)
  list(
    within = do.call(cbind, loadings) / sqrt(m),
    between = (estimates - rowMeans(estimates)) * sqrt((1 + 1 / m) / (m - 1))
  )
}

# The mean of some `tables` of class_probs(), whose most probable classes are found again.
mean_memberships <- function(tables) {
  table <- tables[[1]]
  prefixes <- c(class = "prob", second_class = "second_prob", type = "type_prob")
  columns <- Filter(length, lapply(prefixes, function(prefix) grep(paste0("^", prefix, "[0-9]+$"), names(table))))
  check_same_rows(tables, c(names(columns), names(table)[unlist(columns)]))
  for (name in names(columns)) {
    own <- columns[[name]]
    table[own] <- Reduce(`+`, lapply(tables, `[`, own)) / length(tables)
    best <- max.col(table[own], "first")
    table[[name]][] <- if (is.factor(table[[name]])) levels(table[[name]])[best] else best
  }
  table
}

#' @rdname tidy.trajmix_pool
#' @export
anova.trajmix_pool <- function(object, ...) {
  if (length(list(...)) > 0) {
    abort("not_comparable", "A pool has no one likelihood to compare. Test a term with `anova()` of the larger alone.")
  }
  columns <- c(F = 0, Df = 0, Df.res = 0, `Pr(>F)` = 0)
  tests <- vapply(tested_terms(object$fits[[1]]), function(term) {
    pooled_wald_test(lapply(object$fits, tested_parameters, term$name), complete_df(object))
  }, columns)
  heading <- "Pooled Wald tests (D1) that a term has no effect in any class\n"
  structure(as.data.frame(t(tests)), heading = heading, class = c("anova", "data.frame"))
}

tested_parameters <- function(fit, names) {
  estimate <- fit$estimates$estimate[match(names, fit$estimates$name)]
  list(estimate = estimate, covariance = fit$vcov[names, names, drop = FALSE])
}

# That some quantities are all zero: the statistic, its two degrees of freedom, and p. `tested` has their `estimate`
# and `covariance` in each imputation, and `complete` data would have so many degrees of freedom.
pooled_wald_test <- function(tested, complete) {
  m <- length(tested)
  values <- t(by_imputation(tested, "estimate"))
  k <- ncol(values)
  within <- imputation_mean(tested, "covariance")
  values <- t(t(values) / sqrt(diag(within)))
  within <- within / tcrossprod(sqrt(diag(within)))
  if (anyNA(c(values, within)) || rcond(within) < 1e-12) {
    return(c(NA, k, NA, NA))
  }
  increase <- (1 + 1 / m) * sum(diag(solve(within, stats::cov(values)))) / k
  statistic <- sum(colMeans(values) * solve(within, colMeans(values))) / (k * (1 + increase))
  t <- k * (m - 1)
  df <- if (t > 4) 4 + (t - 4) * (1 + (1 - 2 / t) / increase)^2 else t * (1 + 1 / k) * (1 + 1 / increase)^2 / 2
  # As in Barnard and Rubin's rule, there are fewer than complete data would give.
  df <- 1 / (1 / df + (1 + increase) * (complete + 3) / (complete * (complete + 1)))
  c(statistic, k, df, stats::pf(statistic, k, df, lower.tail = FALSE))
}
