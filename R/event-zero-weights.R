# The weights of a baseline hazard are squares of cells. At zero a square has no slope, so the delta method would take
# that weight as known, and make the intervals of the curves too narrow. For the curves it is set free again.

# A cell below this is at zero, and is lifted to it. The curves then move by a millionth of the crude rate.
lifted_cell <- 1e-3

# What with_free_weights() needs: the `numbers` of the free parameters that are weights at zero, and the `loadings`
# that they add to the root. NULL if there are none.
zero_weights <- function(engine, model, parameters) {
  numbers <- Filter(function(number) !is.null(model$blocks[[number]]$baseline$knots), event_numbers(model))
  rows <- unlist(lapply(numbers, function(i) table_rows(model)[[i + 1]][event_rows(model$blocks[[i]])$extras]))
  cells <- distinct_cells(parameters$index, rows)
  numbers <- parameters$index[cells[abs(parameters$table[cells]) < lifted_cell]]
  if (length(numbers) == 0) {
    return(NULL)
  }
  lifted <- rep(lifted_cell, length(numbers))
  # In those weights themselves, and in the other cells.
  gradient <- function(values) {
    at <- list(table = with_cells(parameters, numbers, values), index = parameters$index)
    slopes <- c(engine_evaluate(engine$pointer, at, engine$threads)$gradient)
    replace(slopes, numbers, slopes[numbers] / (2 * values))
  }
  at_zero <- gradient(lifted)
  step <- 1e-4
  information <- vapply(seq_along(numbers), function(j) {
    (at_zero - gradient(replace(lifted, j, sqrt(lifted_cell^2 + step)))) / step
  }, at_zero)
  shared <- crossprod(parameters$root[-numbers, , drop = FALSE], information[-numbers, , drop = FALSE])
  loadings <- -parameters$root %*% shared
  loadings[numbers, ] <- diag(1 / (2 * lifted_cell), length(numbers))
  own <- information[numbers, , drop = FALSE] - crossprod(shared)
  if (all(is.finite(own))) list(numbers = numbers, loadings = loadings %*% weight_root(own, at_zero[numbers]))
}

# A root of the covariance of weights at zero, from their `information` given the rest. A likelihood that falls from
# zero with some `slopes` holds them further, as an exponential density would.
weight_root <- function(information, slopes) {
  spectrum <- eigen((information + t(information)) / 2, symmetric = TRUE)
  concave <- spectrum$vectors %*% (pmax(spectrum$values, 0) * t(spectrum$vectors))
  spectrum <- eigen(concave + diag(slopes^2, length(slopes)), symmetric = TRUE)
  is_known <- spectrum$values > 1e-6
  t(t(spectrum$vectors[, is_known, drop = FALSE]) / sqrt(spectrum$values[is_known]))
}

with_cells <- function(parameters, numbers, values) {
  place <- match(parameters$index, numbers)
  replace(parameters$table, !is.na(place), values[place[!is.na(place)]])
}

# The fit, for the delta method on its event curves alone.
with_free_weights <- function(fit) {
  zero <- fit$parameters$zero_weights
  if (!is.null(zero) && is.null(fit$parameters$draws)) {
    fit$parameters$table <- with_cells(fit$parameters, zero$numbers, rep(lifted_cell, length(zero$numbers)))
    fit$parameters$root[zero$numbers, ] <- 0
    fit$parameters$root <- cbind(fit$parameters$root, zero$loadings)
    fit$parameters$zero_weights <- NULL
  }
  fit
}
