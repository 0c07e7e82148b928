# A nominal outcome with random effects. The log odds of each category have their own, and all are correlated.

basis_for_logits <- function(basis, prefixes) {
  count <- length(prefixes)
  if (count * length(basis$kept) > most_integrated_effects) {
    abort(
      "limit", "Each of ", count, " categories would have ", counted(length(basis$kept), "random effect"),
      "; the limit is ", most_integrated_effects, " in all. Merge categories, or shorten `random`."
    )
  }
  basis$kept <- c(outer(basis$kept, nrow(basis$transform) * (seq_len(count) - 1), `+`))
  basis$names <- paste0(rep(prefixes, each = length(basis$names)), basis$names)
  basis$sources <- rep(basis$sources, count)
  basis$transform <- kronecker(diag(count), basis$transform)
  basis$factor <- kronecker(diag(count), basis$factor)
  basis
}

# A category's averaged probability is the likelihood of a subject who gave that answer once.
#' @export
mean_function.trajmix_logits <- function(part, data, rows) {
  distinct <- distinct_designs(lapply(covariate_designs(part), design_matrix, data, rows))
  size <- nrow(distinct$x$fixed)
  if (!part$averages) distinct$x$random[] <- 0
  read <- list(data = cbind(rep(part$category - 1, size)), constant = 0, is_mass = TRUE)
  spec <- part_spec(part, list(x = distinct$x, read = read, subject = seq_len(size)), list(offsets = 0:size))
  function(parameters) {
    densities <- densities_alone(spec, as.matrix(parameters), size, trajmix_control(threads = 1))
    exp(densities)[distinct$source, , drop = FALSE]
  }
}

#' @export
block_smoother.trajmix_logits <- function(part, number, matrices, visits) {
  x <- if (length(visits$rows) > 0) lapply(covariate_designs(part), design_matrix, visits$data, visits$rows)
  z <- effect_columns(part, x$random)
  etas_of <- if (is.null(x)) function(cells) lapply(z, rowSums) else eta_function(part, x)
  effects <- seq_along(part$random$kept)
  function(engine, parameters, cells, with_densities) {
    state <- engine_effects(engine$pointer, parameters, number, FALSE, engine$threads)
    in_class <- function(values, k, size) values[visits$subject, (k - 1) * size + seq_len(size), drop = FALSE]
    curves <- lapply(seq_len(ncol(cells)), function(k) {
      own <- in_class(state$effects, k, length(effects))
      eta <- Map(function(eta, z) eta + rowSums(z * own), etas_of(cells[, k]), z)
      chance <- function(category) family_mean(part$family, eta, NULL, 1, category)
      category <- c(part$category, 1)[1]
      pulls <- Map(function(z, other) z * ((other == category) - chance(other)), z, seq_along(z) + 1)
      slope <- chance(category) * Reduce(`+`, pulls)
      cbind(chance(category), rowSums(column_products(slope) * in_class(state$covariance, k, length(effects)^2)))
    })
    gather <- function(j) matrix(unlist(lapply(curves, function(curve) curve[, j])), ncol = ncol(cells))
    c(state, list(mean = gather(1), variance = pmax(gather(2), 0)))
  }
}

# Of every pair of columns, in the order of the entries of a matrix.
column_products <- function(x) {
  columns <- seq_len(ncol(x))
  x[, rep(columns, ncol(x)), drop = FALSE] * x[, rep(columns, each = ncol(x)), drop = FALSE]
}
