# The expected flows of a cohort between statuses, of which prevalences, transition probabilities and the
# shares of types are all ratios. Flows are kept with their slopes, so that the ratios need no data.

# Rates are read from the matrix over this share of a typical gap.
instant <- 1e-12

# A list of the `cells` (`from`, `to`, `type`, `group` and `interval` of the `grid`), the `estimate` of each,
# and its `slopes` in the free parameters that are `used`, or its `draws`. Interval 0 has the first statuses, on the
# diagonal. For `sojourns`, the flows out of a status are multiplied by the mean length of a stay in it.
cohort_flows <- function(fit, grid, profile = list(), sojourns = FALSE) {
  kept <- Find(function(flows) identical(flows$grid, grid) && flows$sojourns == sojourns, fit$flows)
  draws <- fit$parameters$draws$tables
  if (!is.null(kept) && length(profile) == 0 && is.null(draws)) {
    return(kept)
  }
  block <- chain_block(fit)
  cohort <- new_cohort(fit, profile, grid)
  rows <- table_rows(fit$model)[c(1, chain_number(fit$model) + 1)]
  used <- if (!isTRUE(fit$skips_errors)) setdiff(fit$parameters$index[unlist(rows), ], 0L)
  found <- with_interval_matrices(fit, cohort, function(matrices_of) {
    flows_of <- flow_function(block, cohort, length(grid) - 1)
    flows_at <- function(table) {
      cells <- table[rows[[2]], , drop = FALSE]
      matrices <- matrices_of(cells)
      if (sojourns) matrices <- mean_stays(block, matrices, grid[2])
      first <- prior_probabilities(cohort$design, table[rows[[1]], , drop = FALSE])
      flows_of(first, type_priors(block, cells), matrices)
    }
    if (is.null(draws)) {
      return(with_slopes(fit$parameters, used, flows_at))
    }
    list(estimate = flows_at(fit$parameters$table), draws = lapply(draws, flows_at))
  })
  cells <- expand.grid(
    group = seq_len(max(cohort$group)), from = seq_len(block$ng), to = seq_len(block$ng),
    type = seq_len(chain_types(block)), interval = seq_along(grid) - 1L, KEEP.OUT.ATTRS = FALSE
  )
  c(found, list(cells = cells, grid = grid, groups = cohort$groups, sojourns = sojourns))
}

# Slopes cost two passes over the subjects for each parameter, which is wasted where no interval is shown.
without_errors <- function(fit) {
  fit$skips_errors <- TRUE
  fit
}

with_slopes <- function(parameters, used, f) {
  step <- 1e-4
  estimate <- f(parameters$table)
  slopes <- vapply(used, function(j) {
    change <- replace(numeric(nrow(parameters$root)), j, step)
    (f(moved_table(parameters, change)) - f(moved_table(parameters, -change))) / (2 * step)
  }, estimate)
  list(estimate = estimate, slopes = matrix(slopes, length(estimate)), used = used)
}

# A function of the subjects' `first` statuses, the `types` given those, and the intervals' `matrices`.
flow_function <- function(block, cohort, intervals) {
  ng <- block$ng
  cells <- matrix_cells(ng, chain_types(block))
  origin <- cells$from + ng * (cells$type - 1L)
  arriving <- diag(ng * chain_types(block))[cells$to + ng * (cells$type - 1L), , drop = FALSE]
  subjects <- length(cohort$weights)
  membership <- diag(max(cohort$group))[cohort$group, , drop = FALSE] * cohort$weights
  function(first, types, matrices) {
    # A status that nobody has at first still has its transitions.
    present <- pmax(first[, row(types), drop = FALSE] * rep(types, each = subjects), 1e-100)
    totals <- vector("list", intervals + 1)
    totals[[1]] <- crossprod(membership, present)[, origin] * rep(cells$from == cells$to, each = ncol(membership))
    for (interval in seq_len(intervals)) {
      flows <- present[, origin, drop = FALSE] * matrices[seq.int(interval, nrow(matrices), intervals), , drop = FALSE]
      totals[[interval + 1]] <- crossprod(membership, flows)
      present <- flows %*% arriving
    }
    unlist(totals)
  }
}

# From the matrices over a very short `gap`, ones with the mean stays on their diagonals.
mean_stays <- function(block, matrices, gap) {
  cells <- matrix_cells(block$ng, chain_types(block))
  home <- paste(cells$from, cells$type)
  leaving <- matrices %*% (outer(home, home, `==`) & cells$from != cells$to)
  gap / pmax(leaving, 1e-100) * rep(cells$from == cells$to, each = nrow(matrices))
}

# The sums of the flows in the cells `above`, for each combination of the columns `of` and `given`, over
# those in the cells `below` for each of `given`. Returns those columns and what propagate() does.
flow_ratios <- function(fit, flows, of, given, above, below = above) {
  key <- function(columns) row_ranks(cbind(0L, as.matrix(flows$cells[columns])))
  numerator <- key(c(given, of))[above]
  denominator <- key(given)
  first <- which(above)[match(sort(unique(numerator)), numerator)]
  linear <- do.call(cbind, c(list(flows$estimate, flows$slopes), flows$draws))
  top <- rowsum(linear[above, , drop = FALSE], numerator)
  bottom <- rowsum(linear[below, , drop = FALSE], denominator[below])
  bottom <- bottom[match(denominator[first], sort(unique(denominator[below]))), , drop = FALSE]
  c(list(cells = take_rows(flows$cells[c(given, of)], first)), propagate_ratios(fit, flows, top, bottom))
}

# `top` and `bottom` have a column for the estimate, and then one for each slope or draw.
propagate_ratios <- function(fit, flows, top, bottom) {
  ratio <- unname(top[, 1] / bottom[, 1])
  if (!is.null(flows$draws)) {
    return(propagate(with_drawn_values(fit$parameters, ratio, asplit(unname(top / bottom), 2)[-1]), identity))
  }
  slopes <- unname((top - ratio * bottom) / bottom[, 1])[, -1, drop = FALSE]
  places <- match(flows$used, fit$parameters$index)
  propagate(fit$parameters, function(table) ratio + drop(slopes %*% (table - fit$parameters$table)[places]))
}

# The flows that a summary shows, which a fit then keeps in place of its data.
with_flows <- function(fit) {
  if (!has_chain(fit) || !is.null(fit$flows)) {
    return(fit)
  }
  block <- chain_block(fit)
  fit$flows <- c(
    list(cohort_flows(fit, default_grid(fit))),
    if (block$continuous) {
      list(cohort_flows(fit, c(0, default_gap(block))), cohort_flows(fit, instant_grid(block), sojourns = TRUE))
    }
  )
  fit
}

permute_flows <- function(flows, order) {
  flows$cells[c("from", "to")] <- lapply(flows$cells[c("from", "to")], match, order)
  flows
}

# The waves, or round times up to the follow-up that a tenth of the subjects pass.
default_grid <- function(fit) {
  if (!chain_block(fit)$continuous) {
    return(chain_block(fit)$waves)
  }
  if (!is.null(fit$flows)) {
    return(fit$flows[[1]]$grid)
  }
  units <- chain_units(fit, own_frame(fit))
  spans <- elapsed_times(units)[last_measured(units)]
  longest <- if (any(spans > 0)) stats::quantile(spans[spans > 0], 0.9) else default_gap(chain_block(fit))
  grid <- as.double(pretty(c(0, longest)))
  grid[grid <= longest * (1 + 1e-9)]
}

default_gap <- function(block) {
  signif(block$gap, 1)
}

instant_grid <- function(block) {
  c(0, instant * block$gap)
}
