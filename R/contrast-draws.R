# A contrast's errors, limits and tests from replicates of the fit, or from posterior draws.

# `found` has the fit's own estimates and errors, on the scale of the link. A row that the fit does not
# determine gets no interval from its replicates either.
replicated_contrast <- function(draws, estimand, found, level) {
  link <- links[[estimand$link]]
  contrast <- estimand_function(draws$fit, estimand)
  values <- do.call(rbind, lapply(draws$tables, function(table) link$to(contrast(table))))
  if (is_posterior(draws)) {
    return(posterior_contrast(values, estimand, level))
  }
  limits <- lapply(quantile_limits(values, level), replace, is.na(found$error), NA)
  # A class without events in a few replicates would take a standard deviation anywhere.
  z <- stats::qnorm((1 + level) / 2)
  found$error <- (limits$conf.high - limits$conf.low) / (2 * z)
  tests <- do.call(rbind, lapply(estimand_curves(estimand), replicated_test, found, values, level))
  estimates <- contrast_limits(found, estimand, rep(tests$critical, each = length(estimand$times)), z)
  estimates[names(limits)] <- lapply(limits, link$from)
  estimates$band.low <- pmin(estimates$band.low, estimates$conf.low)
  estimates$band.high <- pmax(estimates$band.high, estimates$conf.high)
  list(estimates = estimates, tests = tests)
}

# `values` are on the scale of the link, where 0 is no difference. A posterior may be far from symmetric.
posterior_contrast <- function(values, estimand, level) {
  from <- links[[estimand$link]]$from
  curves <- estimand_curves(estimand)
  curve <- rep(seq_along(curves), lengths(curves))[order(unlist(curves))]
  estimates <- c(
    list(estimate = from(column_medians(values)), std.error = column_spreads(from(values))),
    lapply(c(quantile_limits(values, level), quantile_band(values, curve, level)), from),
    list(above = unname(colMeans(values > 0)))
  )
  list(estimates = estimates, tests = do.call(rbind, lapply(curves, posterior_signs, values)))
}

# The probabilities that a contrast is above, or below, no difference in all the `rows` where the model lets it differ.
posterior_signs <- function(rows, values) {
  signs <- sign(values[, rows, drop = FALSE])
  signs <- signs[, which(colSums(signs != 0) > 0), drop = FALSE]
  share <- function(side) if (ncol(signs) > 0) mean(rowSums(signs != side) == 0) else NA_real_
  data.frame(above = share(1), below = share(-1))
}

replicated_test <- function(rows, found, values, level) {
  rows <- rows[which(found$error[rows] > 0)]
  if (length(rows) == 0) {
    return(data.frame(statistic = NA_real_, p.value = NA_real_, critical = NA_real_))
  }
  distances <- abs(t(values[, rows, drop = FALSE]) - found$estimate[rows]) / found$error[rows]
  largest <- row_maxima(t(replace(distances, is.na(distances), Inf)))
  statistic <- max(abs(found$estimate[rows]) / found$error[rows])
  data.frame(
    statistic = statistic, p.value = (1 + sum(largest >= statistic)) / (1 + length(largest)),
    critical = stats::quantile(largest, level, type = 6, names = FALSE)
  )
}
