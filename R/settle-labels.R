# Settles what the likelihood leaves open in a table: which class is which in each wave or group with
# its own item parameters, the sign of a random intercept, and the order of the types of movers.

# `subjects` has the subject-level values. The classes of a start that `is_supplied` keep their places.
# The `sets` are only made if they are needed.
settle_labels <- function(engine, model, spec, subjects, parameters, is_supplied,
                          sets = item_sets(model, spec, subjects)) {
  has_sets <- !is.null(model$blocks[[1]]$by)
  chain <- last_block(model)
  if (all(has_sets, model$ng > 1, !is_supplied)) {
    # Stationary transitions let a whole group be relabelled, but not one of its waves.
    for (batch in unique(list(sets$group, seq_along(sets$group)))) {
      parameters <- align_sets(engine, model, spec, parameters, sets, batch)
    }
  }
  if (!is.null(chain$nodes)) parameters$table <- with_positive_loadings(parameters$table, sets)
  if (isTRUE(chain$movers > 1) && !is_supplied) parameters$table <- order_movers(engine, model, parameters)
  parameters$table
}

# The combinations of wave and group with their own item parameters: the set `of_unit`, each set's
# `group`, and for each set and item its `rows` of the table.
item_sets <- function(model, spec, subjects) {
  by <- model$blocks[[1]]$by
  waves <- if (is.null(spec$chain)) rep(1L, nrow(subjects)) else diff(spec$chain$offsets)
  data <- as_frame(lapply(stats::setNames(nm = by), function(name) {
    is_group <- identical(name, model$group)
    if (is_group) rep(subjects[[name]], waves) else last_block(model)$waves[sequence(waves)]
  }), sum(waves))
  keys <- rep_len(set_names(model$blocks[[1]], data), nrow(data))
  sorted <- if (is.null(by)) 1L else order_rows(data)
  examples <- sorted[!duplicated(keys[sorted])]
  blocks <- outcome_blocks(model)
  rows <- table_rows(model)[1 + seq_along(blocks)]
  group <- if (isTRUE(model$group %in% by)) data[[model$group]][examples] else rep(1L, length(examples))
  list(
    of_unit = match(keys, keys[examples]), group = match(group, unique(group)),
    items = lapply(keys[examples], function(key) Map(asked_cells, blocks, rows, key))
  )
}

# NULL if the item was not asked in this set.
asked_cells <- function(block, rows, key) {
  is_inside <- set_names(block, block$set_values) == key
  if (any(is_inside)) set_cells(block, rows, is_inside)
}

# The item's `rows` for the one set that `is_inside`. A categorical item has rows for each set. Any other has a
# design `x` with a row for each.
set_cells <- function(block, rows, is_inside) UseMethod("set_cells")

#' @export
set_cells.trajmix_item <- function(block, rows, is_inside) {
  list(block = block, rows = rows[question_rows(block, which(is_inside))])
}

#' @export
set_cells.default <- function(block, rows, is_inside) {
  x <- design_matrix(block$designs$fixed, block$set_values, seq_along(is_inside)) %*% block$fixed$transform
  list(rows = rows[seq_len(ncol(x))], x = x, is_inside = is_inside)
}

# For each item, a column for each class: its probabilities, or its predictor squeezed to their range.
set_profiles <- function(items, table) {
  lapply(items, function(item) {
    cells <- table[item$rows, , drop = FALSE]
    if (!is.null(item$block)) {
      category_probabilities(item$block, cells)
    } else if (!is.null(item)) {
      predictor <- item$x[item$is_inside, ] %*% cells
      stats::plogis(predictor - stats::median(predictor))
    }
  })
}

# The cost of matching each class of some sets, in rows, with each of `others`, by squared distance.
profile_distances <- function(items, others, table) {
  total <- matrix(0, ncol(table), ncol(table))
  for (one in lapply(items, set_profiles, table)) {
    for (other in lapply(others, set_profiles, table)) {
      shared <- lengths(one) > 0 & lengths(other) > 0
      # Squared lengths would add the same to every assignment.
      if (any(shared)) total <- total - crossprod(do.call(rbind, one[shared]), do.call(rbind, other[shared]))
    }
  }
  total - min(total)
}

# Matches each batch of sets to the first and the latest sets before it. A relabelling that changes the
# likelihood is another fit, and is left undone.
align_sets <- function(engine, model, spec, parameters, sets, batch) {
  before <- log_likelihood(engine, parameters)
  for (number in seq_len(max(batch))[-1]) {
    chosen <- which(batch == number)
    earlier <- union(1L, utils::tail(which(batch < number), 5))
    order <- c(clue::solve_LSAP(profile_distances(sets$items[earlier], sets$items[chosen], parameters$table)))
    if (!is.unsorted(order)) next
    moved <- relabel_sets(model, spec, parameters$table, sets, chosen, order)
    moved[parameters$index == 0] <- parameters$table[parameters$index == 0]
    change <- log_likelihood(engine, parameters, moved) - before
    if (isTRUE(abs(change) < 1e-6 + 1e-10 * abs(before))) parameters$table <- moved
  }
  parameters
}

# The table in which the `chosen` sets have their classes in another `order`, as far as it can say so.
relabel_sets <- function(model, spec, table, sets, chosen, order) {
  for (item in Filter(Negate(is.null), unlist(sets$items[chosen], recursive = FALSE))) {
    cells <- table[item$rows, , drop = FALSE]
    table[item$rows, ] <- if (is.null(item$x)) cells[, order] else reorder_inside(cells, item$x, item$is_inside, order)
  }
  is_inside <- sets$of_unit %in% chosen
  first_units <- if (is.null(spec$chain)) TRUE else utils::head(spec$chain$offsets, -1) + 1L
  rows <- table_rows(model)[[1]]
  table[rows, ] <- reorder_inside(table[rows, , drop = FALSE], spec$structure$design, is_inside[first_units], order)
  if (!is.null(spec$chain)) {
    rows <- transition_rows(model)
    block <- last_block(model)
    table[rows, ] <- relabel_transitions(block, spec$chain, table[rows, , drop = FALSE], is_inside, order)
  }
  table
}

# Coefficients of `x` that predict as the `inner` ones in the rows inside, and as `cells` in the others.
# Several sets of coefficients may be stacked.
splice_inside <- function(cells, inner, x, is_inside) {
  restriction <- qr.coef(qr(x), x * is_inside)
  cells + (diag(nrow(cells) / ncol(x)) %x% replace(restriction, is.na(restriction), 0)) %*% (inner - cells)
}

reorder_inside <- function(cells, x, is_inside, order) {
  splice_inside(cells, cells[, order, drop = FALSE], x, is_inside)
}

# Destinations change in the moves into a unit that `is_inside`, and origins in those out of one.
relabel_transitions <- function(block, spec, table, is_inside, order) {
  rows <- chain_rows(block)
  wave <- sequence(diff(spec$offsets))
  for (set in seq_len(chain_sets(block))) {
    into <- which(if (block$stationary) wave > 1 else wave == set + 1)
    if (!any(is_inside[c(into, into - 1)])) next
    own <- which(rows$set == set)
    for (part in split(own, rows$origin[own] > 0)) {
      x <- spec$x[into, unique(rows$column[part]), drop = FALSE]
      table[part, ] <- reorder_inside(table[part, , drop = FALSE], x, is_inside[into], order)
      inner <- table[permuted_rows(block, order)[part], , drop = FALSE]
      table[part, ] <- splice_inside(table[part, , drop = FALSE], inner, x, is_inside[into - 1])
    }
  }
  table
}

# A group with its own loadings has its own sign.
with_positive_loadings <- function(table, sets) {
  for (items in split(sets$items, sets$group)) {
    rows <- unlist(lapply(unlist(items, recursive = FALSE), function(item) utils::tail(item$rows, 1)))
    if (sum(table[rows, 1]) < 0) table[rows, ] <- -table[rows, ]
  }
  table
}

# By decreasing share. The engine may have collapsed equal subjects, and then has weights of its own.
order_movers <- function(engine, model, parameters) {
  block <- last_block(model)
  components <- crossprod(engine$weights, subject_results(engine, parameters, "components")$components)
  shares <- colSums(matrix(components, ncol = chain_types(block)))[seq_len(block$movers)]
  type <- chain_rows(block)$type
  rows <- transition_rows(model)
  of_types <- function(types) unlist(lapply(types, function(one) rows[type == one]))
  parameters$table[of_types(seq_along(shares)), ] <- parameters$table[of_types(order(-shares)), ]
  parameters$table
}
