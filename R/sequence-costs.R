# What it costs to exchange, insert or delete the states of one channel.

# The `substitution` costs, as an array with a layer for each period or one for all, and each state's `indel`.
# The missing state is the last.
channel_costs <- function(x, channel, method, settings) {
  states <- x$recipe$states[[channel]]
  codes <- lapply(x$codes, `[[`, channel)
  costs <- named_costs(settings$costs, method)
  found <- substitution_costs(costs, codes, states, sequence_weights(x), by_period = method == "dhd")
  indel <- indel_costs(settings$indel, states, max(found$table, if (is.array(costs)) found$missing))
  if (!is.null(settings$missing_cost)) found$missing <- check_cost(settings$missing_cost, "missing_cost")
  weight <- if (is.null(settings$channel_weights)) 1 else check_cost(settings$channel_weights, "channel_weights")
  list(
    substitution = with_missing_costs(found$table, found$missing), indel = indel, weight = weight,
    used = max(length(states), vapply(codes, max, 0L)),
    source = if (is.array(costs)) "as given" else if (is.numeric(costs)) paste("of", costs) else "from transition rates"
  )
}

named_costs <- function(costs, method) {
  if (is.null(costs)) costs <- if (method == "dhd") "transition" else "constant"
  if (!identical(costs, "constant")) costs else if (method == "hamming") 1 else 2
}

# The `table` for the states, and the cost of exchanging one for the `missing` state.
substitution_costs <- function(costs, codes, states, weights, by_period) {
  count <- length(states)
  if (identical(costs, "transition")) {
    return(transition_costs(codes, count, weights, by_period))
  }
  if (is_number(costs) && costs > 0 && !by_period) {
    return(list(table = array(costs * (1 - diag(count)), c(count, count, 1)), missing = costs))
  }
  given_costs(costs, states, if (by_period) ncol(codes[[1]]))
}

check_cost <- function(value, name) {
  if (!is_number(value) || value <= 0) abort_argument(name, "a positive number, or one for each channel", value)
  as.double(value)
}

# States that often follow each other are cheap to exchange. A move into the missing state counts among the moves.
transition_costs <- function(codes, states, weights, by_period) {
  periods <- ncol(codes[[1]])
  size <- states + 2L
  check_cost_cells(size^2 * if (by_period) periods else 1)
  moves_after <- function(period) {
    cells <- unlist(lapply(codes, function(codes) codes[, period] + size * codes[, period + 1] + 1L))
    totals <- rowsum(rep(weights, length(codes)), cells)
    replace(matrix(0, size, size), as.integer(rownames(totals)), totals)[1 + seq_len(states), -1, drop = FALSE]
  }
  closeness <- function(moves) {
    rates <- moves[, seq_len(states), drop = FALSE] / pmax(rowSums(moves), .Machine$double.xmin)
    rates + t(rates)
  }
  steps <- seq_len(periods - 1)
  if (periods == 1) abort("argument", "Costs from transition rates need at least two periods.")
  layers <- if (by_period) {
    # Lesnard's costs. The first and last periods have one neighbour, which counts twice.
    each <- lapply(steps, function(period) closeness(moves_after(period)))
    Map(function(before, after) 4 - (before + after), each[c(1, steps)], each[c(steps, periods - 1)])
  } else {
    list(2 - closeness(Reduce(function(total, period) total + moves_after(period), steps, 0)))
  }
  table <- array(unlist(layers) * c(1 - diag(states)), c(states, states, length(layers)))
  list(table = table, missing = if (by_period) 4 else 2)
}

# Where names give the missing state: ours, and TraMineR's.
missing_place <- function(names, states) {
  which(names %in% setdiff(c(missing_label, "*"), states))[1]
}

given_costs <- function(costs, states, periods) {
  is_shaped <- length(dim(costs)) == 2 + !is.null(periods) && (is.null(periods) || dim(costs)[3] == periods)
  if (!is.numeric(costs) || !is_shaped) {
    by_period <- paste0("\"transition\", or an array with a matrix for each of the ", periods, " periods")
    usual <- "\"constant\", \"transition\", a positive number or a matrix"
    abort_argument("costs", if (is.null(periods)) usual else by_period, costs)
  }
  absent <- states[!states %in% rownames(costs) | !states %in% colnames(costs)]
  if (length(absent) > 0) {
    abort("argument", "`costs` needs the states as its row and column names, and lacks ", a_few(absent), ".")
  }
  place <- missing_place(intersect(rownames(costs), colnames(costs)), states)
  names <- c(states, if (!is.na(place)) intersect(rownames(costs), colnames(costs))[place])
  table <- array(as.double(costs), c(dim(costs), 1)[1:3])
  table <- table[match(names, rownames(costs)), match(names, colnames(costs)), , drop = FALSE]
  mirrored <- aperm(table, c(2, 1, 3))
  is_valid <- is.finite(table) & table >= 0 & abs(table - mirrored) <= 1e-12 * table &
    (table == 0 | slice.index(table, 1) != slice.index(table, 2))
  if (!isTRUE(all(is_valid)) || all(table == 0)) {
    pair <- names[arrayInd(c(which(!is_valid | is.na(is_valid)), 1)[1], dim(table))[1:2]]
    abort(
      "argument", "`costs` must be symmetric, with 0 on the diagonal, some positive and none negative or missing. See ",
      "row ", show_values(pair[1]), ", column ", show_values(pair[2]), "."
    )
  }
  table <- (table + mirrored) / 2
  own <- seq_along(states)
  list(table = table[own, own, , drop = FALSE], missing = if (is.na(place)) max(table) else table[-own, own, ])
}

with_missing_costs <- function(table, missing) {
  own <- seq_len(nrow(table))
  whole <- array(0, dim(table) + c(1, 1, 0))
  whole[own, own, ] <- table
  whole[-own, own, ] <- whole[own, -own, ] <- missing
  whole
}

indel_costs <- function(indel, states, largest) {
  if (is.null(indel)) indel <- if (largest > 0) largest / 2 else 1
  is_by_state <- !is.null(names(indel)) || length(indel) != 1
  if (!is.numeric(indel) || !all(is.finite(indel) & indel > 0) || is_by_state && !all(states %in% names(indel))) {
    abort_argument("indel", paste("a positive number, or one named by each of", a_few(states, most = 12)), indel)
  }
  if (!is_by_state) {
    return(rep(as.double(indel), length(states) + 1))
  }
  missing <- indel[missing_place(names(indel), states)]
  as.double(c(indel[states], if (is.na(missing)) max(indel[states]) else missing))
}
