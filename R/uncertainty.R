# Standard errors and intervals for any function of the parameter table, by the delta method.
# The covariance of the free parameters is `root %*% t(root)`; the data say nothing about the
# directions in `undetermined`. Those that are also `saturated` would be so even if classes were
# known, as when a probability has run to 0.

# `rows` and `classes` may name the only cells that `f` reads, which saves evaluations. Differences
# that are `one_sided` save half, and leave errors good to about five digits.
propagate <- function(parameters, f, rows = TRUE, classes = TRUE, keep_loadings = FALSE, one_sided = FALSE) {
  if (!is.null(parameters$draws)) {
    return(propagate_draws(parameters, f))
  }
  used <- setdiff(parameters$index[rows, classes], 0L)
  at <- function(change) f(moved_table(parameters, replace(numeric(nrow(parameters$root)), used, change)))
  estimate <- f(parameters$table)
  slope <- function(direction) {
    step <- 1e-3 / max(1, abs(direction))
    (at(step * direction) - at(-step * direction)) / (2 * step)
  }
  forward <- function(direction) {
    step <- 2e-5 / max(1, abs(direction))
    (at(step * direction) - estimate) / step
  }
  directions <- parameters$root[used, , drop = FALSE]
  known <- sum_slopes(directions, if (one_sided) forward else slope, length(estimate), keep_loadings)
  spread <- sqrt(known$squares)
  along <- function(directions) {
    if (ncol(directions) == 0) {
      return(0)
    }
    sqrt(sum_slopes(directions[used, , drop = FALSE], slope, length(estimate), FALSE)$squares)
  }
  # There is no end to a saturated direction, so any real slope along one outweighs the spread.
  is_saturated <- 1e3 * along(parameters$saturated) > spread
  list(
    estimate = estimate, spread = spread, loadings = known$slopes, is_saturated = is_saturated,
    std.error = replace(spread, is_saturated | 3 * along(parameters$undetermined) > spread, NA)
  )
}

# As propagate(), for an `f` that gives a list of vectors: the `estimate`, `std.error` and any `draws` of each.
propagate_each <- function(parameters, f, ...) {
  found <- propagate(parameters, function(table) unlist(f(table), use.names = FALSE), ...)
  draws <- if (!is.null(found$draws)) matrix(found$draws, ncol = length(found$estimate))
  lapply(consecutive(lengths(f(parameters$table), use.names = FALSE)), function(own) {
    list(estimate = found$estimate[own], std.error = found$std.error[own], draws = c(draws[, own]))
  })
}

# `information` is what there would be if classes were known, in units of about one observation.
saturated_directions <- function(undetermined, information) {
  if (ncol(undetermined) == 0 || !all(is.finite(information))) {
    return(undetermined[, 0, drop = FALSE])
  }
  basis <- qr.Q(qr(undetermined))
  spectrum <- eigen(crossprod(basis, information %*% basis), symmetric = TRUE)
  basis %*% spectrum$vectors[, spectrum$values < 0.01, drop = FALSE]
}

sum_slopes <- function(directions, slope, size, keep) {
  basis <- if (ncol(directions) > nrow(directions)) span_of_rows(directions)
  if (!is.null(basis)) directions <- directions %*% basis
  squares <- numeric(size)
  slopes <- if (keep) matrix(0, size, ncol(directions))
  for (j in seq_len(ncol(directions))) {
    along <- slope(directions[, j])
    squares <- squares + along^2
    if (keep) slopes[, j] <- along
  }
  list(squares = squares, slopes = if (keep && !is.null(basis)) tcrossprod(slopes, basis) else slopes)
}

span_of_rows <- function(x) {
  if (nrow(x) == 0) t(x) else qr.Q(qr(t(x), LAPACK = TRUE))
}

links <- list(
  identity = list(to = identity, from = identity, slope = function(x) 1),
  log = list(to = log, from = exp, slope = function(x) 1 / x),
  logit = list(to = stats::qlogis, from = stats::plogis, slope = function(x) 1 / (x * (1 - x))),
  atanh = list(to = atanh, from = tanh, slope = function(x) 1 / (1 - x^2))
)

# A list of `conf.low` and `conf.high`, symmetric on the scale of each estimate's link.
wald_limits <- function(estimate, error, link, level) {
  z <- stats::qnorm((1 + check_fraction(level, "level")) / 2)
  low <- high <- rep(NA_real_, length(estimate))
  for (name in unique(link)) {
    i <- which(link == name & !is.na(error))
    scale <- links[[name]]
    centre <- scale$to(estimate[i])
    half <- z * error[i] * scale$slope(estimate[i])
    half[is.infinite(centre)] <- 0
    low[i] <- scale$from(centre - half)
    high[i] <- scale$from(centre + half)
  }
  list(conf.low = low, conf.high = high)
}

# The `link` that keeps values within `bounds`, once they are `scaled` by an `origin` and a `unit`.
bounded_scale <- function(bounds) {
  is_finite <- is.finite(bounds)
  origin <- c(bounds[is_finite], 0)[1]
  unit <- if (all(is_finite)) diff(bounds) else if (is_finite[2]) -1 else 1
  list(
    link = c("identity", "log", "logit")[1 + sum(is_finite)], origin = origin, unit = unit,
    # Rounding error may take a value past its bound.
    scaled = function(values) (pmin(pmax(values, bounds[1]), bounds[2]) - origin) / unit
  )
}

# As wald_limits(), for estimates that lie within `bounds`.
bounded_limits <- function(estimate, error, bounds, level) {
  scale <- bounded_scale(bounds)
  limits <- wald_limits(scale$scaled(estimate), error / abs(scale$unit), scale$link, level)
  limits <- lapply(limits, function(limit) scale$origin + scale$unit * limit)
  stats::setNames(if (scale$unit < 0) rev(limits) else limits, names(limits))
}

# Normal limits, cut off at the `bounds`. They suit a spread that is mostly that between classes,
# which a log or logit would carry far beyond all of them.
cut_limits <- function(estimate, error, bounds, level) {
  lapply(wald_limits(estimate, error, "identity", level), function(limit) pmin(pmax(limit, bounds[1]), bounds[2]))
}

# Replaces the root by that of the sandwich estimator. `scaling` is the mean eigenvalue of the
# sandwich over the inverse information, by which likelihood ratios are corrected. `of_prior` is from prior_scores().
with_sandwich <- function(parameters, scores, frame, of_prior = NULL) {
  if (!is.null(of_prior)) scores <- with_prior_share(scores, frame$weights)
  whitened <- independent_scores(scores %*% parameters$root, frame)
  factor <- if (is.null(frame$cluster)) 1 else cluster_count(frame) / (cluster_count(frame) - 1)
  meat <- design_factor(rbind(whitened * sqrt(factor), of_prior), 0)
  parameters$root <- parameters$root %*% t(meat)
  parameters$scaling <- sum(meat^2) / max(ncol(meat), 1)
  parameters
}

# Weighted scores of what was sampled independently, subjects or clusters, taking the subjects in an `order`.
independent_scores <- function(scores, frame, order = seq_len(nrow(scores))) {
  scores <- (scores * frame$weights)[order, , drop = FALSE]
  cluster <- frame$cluster[order]
  if (is.null(cluster)) {
    return(scores / sqrt(pmax(frame$counts[order], 1)))
  }
  rowsum(scores, match(cluster, cluster), reorder = FALSE)
}

cluster_count <- function(frame) {
  length(unique(frame$cluster[frame$weights > 0]))
}
