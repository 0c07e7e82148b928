# A linear predictor: conditioned columns, which of them each class has, and the coefficients that
# are reported from them. Cells of the table are coefficients less `centre`, over `scale`.

# A logit or log this low makes a probability or mean zero to all purposes. What it rules out must be
# less likely than anything in another class, where a count far from its mean can cost thousands.
never <- -1e6

# Column j is `is_specific` to classes or common. With `orders`, class k has only the columns whose
# `degrees` (by term; 0 if not named) are at most orders[k], and with -1 it is fixed at `never`.
new_predictor <- function(x, counts, is_specific = TRUE, degrees = NULL, orders = NULL) {
  is_specific <- rep_len(is_specific, ncol(x))
  degree <- c(degrees, 0)[match(attr(x, "sources"), names(degrees), length(degrees) + 1)]
  basis <- orthogonal_basis(x, counts, order(!is_specific, degree))
  if (any(degree[!seq_along(degree) %in% basis$kept] > 0)) basis <- without_aliased_covariates(x, counts, degree)
  c(basis, list(
    specific = sum(is_specific[basis$kept]), centre = numeric(length(basis$kept)), origin = 0, scale = 1,
    degree = unname(degree[basis$kept]), orders = orders
  ))
}

# A covariate such as age, where time is age less a constant, gives way to the powers of time.
without_aliased_covariates <- function(x, counts, degree) {
  powers_first <- orthogonal_basis(x, counts, order(attr(x, "assign") > 0, degree == 0))
  lost <- degree > 0 & !seq_along(degree) %in% powers_first$kept
  if (any(lost)) {
    abort(
      "order", "These data cannot determine ", ticked(colnames(x)[lost]), ". Lower the order, which must be below ",
      "the number of distinct values; or, for large ones such as calendar years, subtract an origin."
    )
  }
  basis <- orthogonal_basis(x, counts, intersect(order(degree), powers_first$kept))
  replace(basis, "aliased", list(powers_first$aliased))
}

# Makes cells of zero stand for the constant `origin`, if the columns can give one.
with_origin <- function(predictor, x, counts, origin, scale = 1) {
  constant <- drop(colMeans(counted_rows(x, counts)) %*% predictor$transform) * (predictor$degree == 0)
  predictor$scale <- scale
  if (abs(sum(constant^2) - 1) < 1e-8) predictor[c("origin", "centre")] <- list(origin, origin * constant)
  predictor
}

# A logical matrix: which columns each class has.
predictor_columns <- function(predictor, ng) {
  outer(predictor$degree, if (is.null(predictor$orders)) rep(Inf, ng) else predictor$orders, `<=`)
}

# As for part_rows().
predictor_rows <- function(predictor, ng) {
  sharing <- ifelse(seq_along(predictor$kept) <= predictor$specific, "class", "common")
  has <- predictor_columns(predictor, ng)
  list(sharing = sharing, guess = never * (!has & row(has) == 1), cells = sharing_cells(sharing, ng) * has)
}

# Rows for further parameters, held in the classes that are not `active`.
extra_rows <- function(guess, sharing, active) {
  sharing <- rep_len(sharing, length(guess))
  list(
    sharing = sharing, guess = matrix(guess, length(guess), length(active)),
    cells = sharing_cells(sharing, length(active)) * outer(sharing != "class", active, `|`)
  )
}

stack_rows <- function(pieces) {
  stacked <- function(name) do.call(rbind, lapply(pieces, `[[`, name))
  list(sharing = unlist(lapply(pieces, `[[`, "sharing")), guess = stacked("guess"), cells = stacked("cells"))
}

offset_of <- function(x) {
  if (is.null(attr(x, "offset"))) 0 else attr(x, "offset")
}

# Model matrices `x` with each of their joint rows once, and the `source` of every row among those.
distinct_designs <- function(x) {
  joint <- do.call(cbind, c(x, lapply(x, attr, "offset")))
  first <- first_alike(list(joint), nrow(joint))
  is_kept <- first == seq_along(first)
  list(x = lapply(x, rows_with_offset, is_kept), source = cumsum(is_kept)[first])
}

# A function of the predictor's cells, with a column for each class, that gives its values.
predictor_function <- function(predictor, x) {
  offset <- offset_of(x)
  x <- x %*% predictor$transform
  function(cells) offset + x %*% (predictor$centre + predictor$scale * cells)
}

original_coefficients <- function(predictor, cells) {
  to_original(predictor, predictor$centre + predictor$scale * cells)
}

conditioned_cells <- function(predictor, coefficients) {
  (to_conditioned(predictor, coefficients) - predictor$centre) / predictor$scale
}

# Groups for the coefficients that are `shown`, from the predictor's `rows` of a block's table.
# The common ones come last, and `...` goes to parameter_group().
predictor_groups <- function(predictor, rows, ng, part, prefix = "", shown = TRUE, ...) {
  has <- predictor_columns(predictor, ng)
  is_specific <- seq_along(rows) <= predictor$specific
  group <- function(chosen, classes, columns) {
    chosen <- which(chosen & shown)
    chosen <- chosen[order(predictor$kept[chosen])]
    coefficients <- function(table) original_coefficients(predictor, table[rows, columns, drop = FALSE])
    parameter_group(
      part, sprintf("%s%s", prefix, predictor$names[chosen]), classes,
      source = predictor$sources[chosen], ...,
      value = function(table) coefficients(table)[chosen, seq_along(classes)],
      assign = function(table, values) {
        all <- coefficients(table)
        all[chosen, ] <- values
        table[rows, columns] <- conditioned_cells(predictor, all) * has[, columns]
        table
      }
    )
  }
  classes <- seq_len(ng)
  own <- if (all(has)) {
    list(group(is_specific, classes * (ng > 1), classes))
  } else {
    lapply(classes, function(k) group(has[, k], k, k))
  }
  c(own, list(group(!is_specific, 0L, classes)))
}

# Adds the powers of `variable`, up to `order`, to the front of a one-sided formula. Returns that
# `formula`, and the `degrees` of the terms that it did not have already.
with_powers <- function(formula, variable, order) {
  powers <- lapply(seq_len(max(0, order)), function(degree) {
    if (degree == 1) as.symbol(variable) else call("I", call("^", as.symbol(variable), as.double(degree)))
  })
  degrees <- stats::setNames(seq_along(powers), vapply(powers, deparse1, "", backtick = TRUE))
  is_new <- !names(degrees) %in% labels(stats::terms(formula))
  if (any(is_new)) {
    others <- if (!identical(formula[[2]], 1)) list(formula[[2]])
    formula[[2]] <- Reduce(add_terms, c(powers[is_new], others))
  }
  list(formula = formula, degrees = degrees[is_new])
}

# Without the brackets that `left + (a + b)` would print with.
add_terms <- function(left, right) {
  is_sum <- is.call(right) && length(right) == 3 && deparse1(right[[1]]) %in% c("+", "-")
  if (is_sum) as.call(list(right[[1]], add_terms(left, right[[2]]), right[[3]])) else call("+", left, right)
}

check_has_intercept <- function(formula, name) {
  if (attr(stats::terms(formula), "intercept") == 0) abort("formula", "`", name, "` must keep its intercept.")
}

# One order for all classes, or one for each.
check_orders <- function(orders, name, most, ng = NULL) {
  if (!is.numeric(orders) || length(orders) == 0 || !all(orders %in% -1:most)) {
    abort_argument(name, paste("whole numbers from -1 to", most), orders)
  }
  if (!is.null(ng) && !length(orders) %in% c(1, ng)) {
    abort_argument(name, paste0("one number, or one for each class (`ng` is ", ng, ")"), orders)
  }
  as.integer(if (is.null(ng)) orders else rep_len(orders, ng))
}
