# The block for an outcome of any family, whose measurements are independent within a class.

# `shape` comes from trajectory_shape().
new_independent_block <- function(shape, family, residual, data, ng) {
  if (!residual %in% c("equal", if (family$dispersion) "class")) {
    abort("argument", "`residual = \"", residual, "\"` does not apply to this family (", family$title, ").")
  }
  if (inherits(family, "trajmix_ordinal")) check_has_intercept(shape$designs$fixed$terms, "fixed")
  if (inherits(family, "trajmix_nominal") && !is.null(attr(shape$designs$fixed$terms, "offset"))) {
    abort("formula", "A nominal outcome cannot have an `offset()`.")
  }
  labels <- value_labels(shape$designs$response, data)
  block <- c(shape, list(family = family, residual = residual, value_labels = labels))
  if (!is.null(family$inflation)) block <- with_inflation(block, data, ng)
  structure(block, class = c("trajmix_independent", "trajmix_outcome"))
}

# A class that is always at zero has no use for extra zeros of its own.
with_inflation <- function(block, data, ng) {
  orders <- check_orders(block$family$inflation$order, "order", most = 5, ng)
  if (block$family$inflation$by_class) orders[!active_classes(block, ng)] <- -1L
  if (max(orders) > 0) check_column_name(block$time, "time", optional = FALSE)
  powers <- with_powers(one_sided(1), block$time, orders)
  block$designs$inflation <- new_design(powers$formula, data)
  block$inflation_powers <- list(degrees = powers$degrees, orders = orders)
  block
}

active_classes <- function(block, ng = block$ng) {
  if (is.null(block$powers$orders)) rep(TRUE, ng) else block$powers$orders >= 0
}

#' @export
check_values.trajmix_independent <- function(part, values) {
  if (!isTRUE(part$family$reads_labels)) check_numeric_response(part$designs$response, values)
  for (name in part$designs$response$columns) check_no_missing_marks(values[[name]], name)
  check_covariates(part$designs$fixed, values)
}

#' @export
freeze_part.trajmix_independent <- function(part, units, counts) {
  with_learnt_family(NextMethod(), units)
}

with_learnt_family <- function(block, units) {
  response <- block$designs$response
  values <- response_values(response, units$data, units$rows)
  block$family <- learn_family(block$family, values, list(label = response$label, value_labels = block$value_labels))
  block$bounds <- block$family$bounds
  block
}

read_response <- function(block, data, rows) {
  response <- block$designs$response
  read_family(block$family, response_values(response, data, rows), response$label, rows)
}

# `y` has all visits. The rest are of the `measured` ones alone, since the core never sees the others.
#' @export
part_matrices.trajmix_independent <- function(part, units) {
  measured <- measured_units(units)
  data <- take_rows(units$data, measured)
  rows <- units$rows[measured]
  y <- rep(NA_real_, length(units$rows))
  if (length(rows) == 0) {
    return(list(y = y, subject = integer()))
  }
  read <- read_response(part, data, rows)
  y[measured] <- read$y
  c(
    list(y = y, read = read, subject = units$subject[measured], code = read$code, is_mass = read$is_mass),
    list(x = lapply(covariate_designs(part), design_matrix, data, rows))
  )
}

#' @export
outcome_values.trajmix_independent <- function(part, data, rows) {
  read <- read_response(part, data, rows)
  if (is.null(part$category)) read$y else as.double(read$code == part$category - 1)
}

#' @export
condition_part.trajmix_independent <- function(part, matrices, units, counts) {
  x <- matrices$x$fixed
  read <- lapply(matrices$read, function(value) if (NROW(value) == nrow(x)) counted_rows(value, counts) else value)
  check_not_constant(stats::na.omit(read$y), part$designs$response$label)
  guess <- family_guess(part$family, read, counted_rows(rep_len(offset_of(x), nrow(x)), counts))
  part$fixed <- with_origin(trajectory_predictor(part, x, counts), x, counts, guess$origin, guess$scale)
  part$extras <- as.double(guess$extras)
  if (!is.null(part$inflation_powers)) {
    powers <- part$inflation_powers
    by_class <- part$family$inflation$by_class
    part$inflation <- new_predictor(matrices$x$inflation, counts, by_class, powers$degrees, powers$orders)
  }
  part$aliased <- part$fixed$aliased
  part
}

#' @export
part_cautions.trajmix_independent <- function(part, matrices, units, ids) {
  c(repeated_time_caution(part, units, ids), family_cautions(part$family, matrices$read, part$designs$response$label))
}

#' @export
mean_function.trajmix_independent <- function(part, data, rows) {
  distinct <- distinct_designs(lapply(covariate_designs(part), design_matrix, data, rows))
  etas_of <- eta_function(part, distinct$x)
  extras <- independent_rows(part)$extras
  by_column(function(cells) {
    means <- family_mean(part$family, etas_of(cells), cells[extras], part$fixed$scale, part$category)
    # A class that is always at zero.
    means * (abs(means) > 1e-100)
  }, distinct$source)
}

# A function of one class's cells that gives each linear predictor, from the model matrices `x`.
eta_function <- function(block, x) {
  predictors <- block_predictors(block)
  etas <- Map(predictor_function, predictors, x[names(predictors)])
  own <- independent_rows(block)[seq_along(etas)]
  function(cells) Map(function(of, rows) drop(of(cells[rows])), etas, own)
}

# Applies `in_class` to each column of some cells. It gives a value for each distinct row: see distinct_designs().
by_column <- function(in_class, source) {
  function(parameters) {
    means <- matrix(apply(as.matrix(parameters), 2, in_class), ncol = NCOL(parameters))
    if (nrow(means) < length(source)) means[source, , drop = FALSE] else means
  }
}

#' @export
link_rows.trajmix_independent <- function(part) {
  if (is_link(part$family)) independent_rows(part)$extras
}

#' @export
to_outcome_scale.trajmix_independent <- function(part, matrices, values) {
  family_draws(part$family, values, matrices$read, part$fixed$scale)
}

#' @export
describe_part.trajmix_independent <- function(part) {
  orders <- part$inflation$orders
  c(
    describe_trajectory(part),
    Family = paste0(part$family$title, if (part$residual == "class" && part$ng > 1) "; a spread for each class"),
    `Extra zeros` = if (!is.null(orders)) {
      paste0(
        "order ", describe_orders(if (length(unique(orders)) > 1) orders else orders[1], "none"),
        if (part$ng > 1 && part$inflation$specific == 0) ", shared by the classes"
      )
    }
  )
}
