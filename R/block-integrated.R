# The block for an outcome of any family with random effects in its first linear predictor. Its rows of
# the table are those of independent measurements, and then those of the covariance.

most_integrated_effects <- 6

new_integrated_block <- function(shape, family, random, variances, nodes, data, ng) {
  if (variances$cor != "none") {
    abort("argument", "Serial correlation needs `family = gaussian()` or a continuous `link`.")
  }
  block <- new_independent_block(shape, family, variances$residual, data, ng)
  random <- new_design(random, data)
  if (!has_terms(random$terms)) {
    return(block)
  }
  block$designs$random <- random
  block[c("covariance", "diagonal", "averages")] <- c(variances[c("covariance", "diagonal")], TRUE)
  block$quadrature <- list(nodes = nodes, is_chosen = !is.null(nodes))
  structure(block, class = c(if (family$name == "nominal") "trajmix_logits", "trajmix_integrated", class(block)))
}

#' @export
check_values.trajmix_integrated <- function(part, values) {
  NextMethod()
  check_covariates(part$designs$random, values)
}

#' @export
condition_part.trajmix_integrated <- function(part, matrices, units, counts) {
  part <- with_random_basis(NextMethod(), matrices$x$random, counts, most_integrated_effects)
  if (!is.null(part$family$prefixes)) part$random <- basis_for_logits(part$random, part$family$prefixes)
  part$scale <- part$fixed$scale
  part$quadrature <- settle_quadrature(part$quadrature, length(part$random$kept))
  part
}

integrated_rows <- function(block) {
  rows <- independent_rows(block)
  effects <- length(block$random$kept)
  c(rows, lapply(consecutive(c(cholesky = effects * (effects + 1) / 2, scale = 1)), `+`, length(unlist(rows))))
}

#' @export
part_rows.trajmix_integrated <- function(part) {
  all <- stack_rows(list(NextMethod(), covariance_cells(part)))
  rows <- integrated_rows(part)
  c(all, list(in_mean = seq_along(all$sharing), of_covariance = c(rows$cholesky, rows$scale)))
}

#' @export
redundant_cells.trajmix_integrated <- function(part, table) {
  is_largest_scale(table, integrated_rows(part)$scale)
}

#' @export
parameter_groups.trajmix_integrated <- function(part, table, reference) {
  c(NextMethod(), covariance_groups(part, table, reference, integrated_rows(part)))
}

# For each predictor that has random effects, the conditioned columns of their design `z`, which may be NULL.
effect_columns <- function(block, z) {
  transform <- block$random$transform
  predictors <- max(1, length(block$family$prefixes))
  size <- nrow(transform) / predictors
  if (is.null(z)) z <- matrix(0, 0, size)
  lapply(consecutive(rep(size, predictors)), function(rows) z %*% transform[rows, , drop = FALSE])
}

# The outcome is the first of the `responses`. Rows and columns count from 0.
#' @export
part_spec.trajmix_integrated <- function(part, matrices, units) {
  own <- NextMethod()
  z <- effect_columns(part, if (nrow(own$x) > 0) matrices$x$random)
  effects <- length(part$random$kept)
  own$loadings <- lapply(seq_along(z) - 1L, function(p) {
    list(predictor = p, strength = -1L, first = ncol(own$x) + p * effects, fixed = 0L)
  })
  own[c("x", "first_row")] <- list(do.call(cbind, c(list(own$x), z)), 0L)
  rows <- integrated_rows(part)
  with_rule(list(
    kind = "integrated", responses = list(own), effects = effects, scaled = effects,
    effects_row = rows$cholesky[1] - 1L, width = rows$scale, log_jacobian = own$log_jacobian
  ), part$quadrature$nodes)
}

#' @export
mean_function.trajmix_integrated <- function(part, data, rows) {
  distinct <- distinct_designs(lapply(mean_designs(part), design_matrix, data, rows))
  etas_of <- eta_function(part, distinct$x)
  of_effects <- effects_variance(part, distinct$x$random)
  own <- integrated_rows(part)
  by_column(function(cells) {
    family_average(part$family, etas_of(cells), of_effects(cells, own), cells[own$extras], part$scale, part$category)
  }, distinct$source)
}

# Means are over the nodes themselves, since the posterior of a subject who has only zeros is far from normal.
#' @export
block_smoother.trajmix_integrated <- function(part, number, matrices, visits) {
  own <- outcome_at_visits(part, visits)
  function(engine, parameters, cells, with_densities) {
    node_state(engine, parameters, number, own$z, visits$subject, function(k) own$given(cells[, k]))
  }
}

# The result of a smoother, by node_moments(). `outcome_in(column)` gives its `outcome_at`.
node_state <- function(engine, parameters, number, z, subject, outcome_in) {
  state <- engine_effects(engine$pointer, parameters, number, TRUE, engine$threads)
  columns <- seq_len(ncol(parameters$table))
  found <- Map(function(k, posterior) {
    node_moments(posterior, z, subject, outcome_in(k))
  }, columns, class_posteriors(state, length(columns)))
  c(state["effects"], do.call(Map, c(cbind, found)))
}

# The columns `z` of each predictor's random effects. And, `given` a class's cells, the mean outcome as a function
# of what those effects add to the predictors.
outcome_at_visits <- function(block, visits) {
  x <- if (length(visits$rows) > 0) lapply(covariate_designs(block), design_matrix, visits$data, visits$rows)
  z <- lapply(effect_columns(block, x$random), `*`, block$scale)
  etas_of <- if (is.null(x)) function(cells) lapply(z, rowSums) else eta_function(block, x)
  extras <- integrated_rows(block)$extras
  list(z = z, given = function(cells) {
    eta <- etas_of(cells)
    function(shifts) {
      moved <- replace(eta, seq_along(shifts), Map(`+`, eta[seq_along(shifts)], shifts))
      family_mean(block$family, moved, cells[extras], block$scale, block$category)
    }
  })
}

# The `mean` and `variance` of the outcome at each visit, over the `posterior` of its `subject`.
node_moments <- function(posterior, z, subject, outcome_at) {
  size <- ncol(posterior$weights)
  at_node <- function(node) {
    effects <- posterior$nodes[subject, node + size * (seq_len(ncol(z[[1]])) - 1), drop = FALSE]
    outcome_at(lapply(z, function(z) rowSums(z * effects)))
  }
  at_mode <- at_node(1)
  sums <- Reduce(function(sums, node) {
    excess <- at_node(node) - at_mode
    sums + posterior$weights[subject, node] * cbind(excess, excess^2, deparse.level = 0)
  }, seq_len(size)[-1], matrix(0, length(subject), 2))
  list(mean = at_mode + sums[, 1], variance = pmax(sums[, 2] - sums[, 1]^2, 0))
}

# What engine_effects() `found`, as a list by class.
class_posteriors <- function(found, classes) {
  lapply(seq_len(classes), function(k) {
    lapply(found, function(all) all[, consecutive(rep(ncol(all) / classes, classes))[[k]], drop = FALSE])
  })
}

# A function that gives the conditional `effects`, and the `mean` and `variance` of their sum with each row of `z`.
effects_smoother <- function(number, z, subject) {
  columns <- seq_len(ncol(z))
  pairs <- z[, rep(columns, ncol(z)), drop = FALSE] * z[, rep(columns, each = ncol(z)), drop = FALSE]
  function(engine, parameters) {
    state <- engine_effects(engine$pointer, parameters, number, FALSE, engine$threads)
    by_visit <- function(values, weights) {
      sums <- kronecker(diag(ncol(parameters$table)), rep(1, ncol(weights)))
      (values[subject, , drop = FALSE] * c(weights)) %*% sums
    }
    c(state, list(mean = by_visit(state$effects, z), variance = pmax(by_visit(state$covariance, pairs), 0)))
  }
}

#' @export
describe_part.trajmix_integrated <- function(part) {
  c(NextMethod(), `Random effects` = describe_effects(part), Integration = describe_rule(part$quadrature$nodes))
}

describe_rule <- function(nodes) {
  if (nodes == 1) "Laplace's approximation" else paste("adaptive quadrature with", nodes, "nodes for each effect")
}
