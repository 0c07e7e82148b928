# Markers of which some are ordinal, so that the random effects are integrated by quadrature. There every error has
# a standard deviation of 1: a marker's `residual` cell is the strength with which it follows the process, and its
# link counts in its own errors.

with_thresholds <- function(blocks, nodes, data) {
  block <- blocks[[1]]
  if (block$cor != "none" || block$residual != "equal") {
    abort("argument", "With `link = \"thresholds\"`, markers can have no `cor` and no `residual` by class.")
  }
  if (!has_terms(block$designs$random$terms)) {
    abort("argument", "With `link = \"thresholds\"`, markers need a random effect.")
  }
  blocks[[1]]$quadrature <- list(nodes = nodes, is_chosen = !is.null(nodes))
  lapply(blocks, function(block) {
    block$value_labels <- value_labels(block$designs$response, data)
    structure(block, class = c("trajmix_thresholds", class(block)))
  })
}

#' @export
check_values.trajmix_thresholds <- function(part, values) {
  check_values.trajmix_independent(part, values)
  check_covariates(part$designs$random, values)
}

#' @export
outcome_values.trajmix_thresholds <- function(part, data, rows) {
  outcome_values.trajmix_independent(part, data, rows)
}

#' @export
rough_latent.trajmix_thresholds <- function(block, matrices) {
  if (is_link(block$family)) {
    return(NextMethod())
  }
  family_guess(block$family, matrices, 0)$origin + c(scale(matrices$code))
}

#' @export
rescale_link.trajmix_ordinal <- function(family, cells, factor) {
  cells + log(factor)
}

#' @export
part_rows.trajmix_thresholds <- function(part) {
  all <- NextMethod()
  strengths <- mixed_rows(part)$residual
  all$guess[strengths, ] <- 1
  replace(all, "of_covariance", list(setdiff(all$of_covariance, strengths)))
}

#' @export
unit_row.trajmix_thresholds <- function(block, table) {
  strengths <- mixed_rows(block)$residual
  strengths[which.max(abs(table[strengths, 1]))]
}

#' @export
as_process_table.trajmix_thresholds <- function(block, table) {
  rows <- mixed_rows(block)
  strengths <- table[rows$residual, 1]
  table[rows$fixed, ] <- table[rows$fixed, ] * process_direction(strengths)
  table[rows$residual, ] <- 1 / abs(strengths)
  rescale_links(block, table, 1 / abs(strengths))
}

# The likelihood is the same if the process and all the strengths change sign.
process_direction <- function(strengths) {
  sign(strengths[which.max(abs(strengths))])
}

check_directions <- function(block, table) {
  strengths <- table[mixed_rows(block)$residual, 1]
  is_opposed <- sign(strengths) != sign(strengths[1])
  if (inherits(block, "trajmix_thresholds") && any(is_opposed)) {
    if (mean(is_opposed) > 0.5) is_opposed <- !is_opposed
    abort("opposed_markers", opposed_advice(block$latent$names[is_opposed]))
  }
}

#' @export
marker_mean.trajmix_thresholds <- function(block, mean, variance, error, link) {
  extras <- rescale_link(block$family, link, 1 / error)
  family_average(block$family, list(mean / error), variance / error^2, extras, 1, block$category)
}

# A marker has no linear predictor but its loading on the process. Rows and columns count from 0.
#' @export
part_spec.trajmix_thresholds <- function(part, matrices, units) {
  measured <- which(!is.na(matrices$y))
  x <- conditioned_marker(part, matrices)
  rows <- marker_rows(part)
  offsets <- subject_offsets(units$subject[measured], length(units$offsets) - 1)
  response <- list(
    family = part$family$name, offsets = offsets, x = cbind(x$x, x$z)[measured, , drop = FALSE],
    data = if (length(measured) == 0) matrix(0, 0, 1) else matrices$read$data + 0,
    first = 0L, sizes = 0L, extras = length(rows$link), offset = NULL, origin = 0,
    first_row = ncol(x$x) + sum(part$latent$sizes[seq_len(part$latent$place - 1)]),
    loadings = list(list(strength = rows$residual - 1L, first = 0L, fixed = ncol(x$x)))
  )
  spec <- list(
    kind = "integrated", markers = part$latent$size, responses = list(response), effects = ncol(x$z),
    scaled = length(part$random$kept), effects_row = rows$cholesky[1] - 1L, width = max(mixed_rows(part)$residual),
    log_jacobian = c(matrices$read$constant, 0)[1] * diff(offsets)
  )
  if (is_follower(part)) spec else with_rule(spec, part$quadrature$nodes)
}

conditioned_marker <- function(block, matrices) {
  list(x = matrices$x %*% block$fixed$transform, z = with_own_intercepts(block, matrices$z %*% block$random$transform))
}

join_markers <- function(specs) {
  replace(specs[[1]], "responses", list(lapply(specs, function(spec) spec$responses[[1]])))
}

#' @export
process_smoother.trajmix_thresholds <- function(part, number, matrices, visits) {
  x <- conditioned_marker(part, matrices)
  at_visits <- effects_smoother(number, x$z, visits$subject)
  rows <- mixed_rows(part)
  function(engine, parameters, cells, with_densities, outcome_at) {
    direction <- process_direction(cells[rows$residual, 1])
    means <- x$x %*% cells[rows$fixed, , drop = FALSE]
    shifted <- function(shift, k) outcome_at(direction * (shift + means[, k]), k)
    # A measured continuous marker leaves the effects all but normal. Answers at a floor do not.
    state <- if (is_link(part$family)) {
      through_mean(at_visits(engine, parameters), shifted)
    } else {
      node_state(engine, parameters, number, list(x$z), visits$subject, function(k) function(by) shifted(by[[1]], k))
    }
    replace(state, "effects", list(direction * state$effects))
  }
}

#' @export
link_rows.trajmix_thresholds <- function(part) {
  if (is_link(part$family)) NextMethod()
}

#' @export
describe_part.trajmix_thresholds <- function(part) {
  c(NextMethod(), Integration = describe_rule(part$quadrature$nodes))
}
