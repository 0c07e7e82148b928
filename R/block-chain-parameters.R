# What is reported of a chain: probabilities or rates where transitions have no covariates, and
# otherwise log odds against staying, or log rates. A parameter's class is its destination.

#' @export
parameter_groups.trajmix_chain <- function(part, table, reference) {
  if (part$ng == 1) {
    return(list())
  }
  rows <- chain_rows(part)
  matrices <- split(which(rows$set > 0), list(rows$set[rows$set > 0], rows$type[rows$set > 0]))
  c(type_groups(part), unlist(lapply(unname(matrices), function(own) {
    waves <- if (!part$stationary) signif(part$waves[rows$set[own[1]] + 0:1], 10)
    place <- paste0("", if (!part$stationary) paste0(", ", part$time, " ", waves[1], " to ", waves[2]))
    if (part$movers > 1) place <- paste0(place, ", ", type_names(part)[rows$type[own[1]]])
    shared <- own[rows$origin[own] == 0]
    c(
      if (length(shared) > 0) with_reads(list(shared_group(part, own, place, reference)), own),
      unlist(lapply(seq_len(part$ng), function(origin) {
        from <- own[rows$origin[own] == origin]
        with_reads(origin_groups(part, from, shared, origin, place), if (length(shared) > 0) own else from)
      }), recursive = FALSE)
    )
  }), recursive = FALSE))
}

# Coefficients on the scale of the data, with a column for each destination.
transition_coefficients <- function(block, table, rows) {
  coefficients <- to_original(block$basis, table[rows, , drop = FALSE])
  if (block$continuous) coefficients[1, ] <- coefficients[1, ] - log(block$gap)
  coefficients
}

transition_cells <- function(block, coefficients) {
  if (block$continuous) coefficients[1, ] <- coefficients[1, ] + log(block$gap)
  to_conditioned(block$basis, coefficients)
}

origin_groups <- function(block, own, shared, origin, place) {
  to <- setdiff(which(allowed_moves(block)[origin, ]), origin)
  from <- paste0("from ", origin, place)
  group <- function(...) parameter_group(..., name = "to%s:%s", may_saturate = TRUE)
  if (length(to) == 0) {
    return(list())
  }
  # The origin's terms less those of staying, which has none in continuous time.
  value <- function(table) {
    all <- transition_coefficients(block, table, c(own, shared))[seq_along(own), , drop = FALSE]
    all[, to, drop = FALSE] - if (block$continuous) 0 else all[, origin]
  }
  assign <- function(table, values) {
    all <- transition_coefficients(block, table, c(own, shared))
    all[seq_along(own), origin] <- 0
    all[seq_along(own), to] <- values
    changed <- c(to, if (!block$continuous) origin)
    table[own, changed] <- transition_cells(block, all)[seq_along(own), changed]
    table
  }
  if (length(block$basis$kept) > 1) {
    terms <- paste0(block$basis$names[seq_along(own)], ", ", from)
    return(list(group("move", terms, to, value, assign, source = block$basis$sources[seq_along(own)])))
  }
  if (block$continuous) {
    rates <- function(table) exp(value(table))
    assign_rates <- function(table, values) assign(table, log(pmax(values, 1e-100)))
    return(list(group("rate", from, to, rates, assign_rates, "log")))
  }
  probabilities <- function(table) normalise_logs(table[own, , drop = FALSE])
  assign_probabilities <- function(table, values) assign(table, probability_logits(values, "transition"))
  list(
    group("transition", from, origin, function(table) probabilities(table)[origin], link = "logit"),
    group("transition", from, to, function(table) probabilities(table)[to], assign_probabilities, "logit")
  )
}

# Effects on each destination that all origins share: on the rates into it, or against the reference.
# Statuses that no moves link to the reference are compared with the first among them.
shared_group <- function(block, rows, place, reference) {
  columns <- seq_along(block$basis$kept)[-seq_len(block$own)]
  shared <- utils::tail(rows, length(columns))
  against <- linked_statuses(block)
  against[against == against[reference]] <- reference
  to <- which(if (block$continuous) colSums(allowed_moves(block)) > 0 else against != seq_len(block$ng))
  transform <- block$basis$transform[block$basis$kept[columns], columns, drop = FALSE]
  parameter_group(
    "move", paste0(block$basis$names[columns], place), to,
    name = "to%s:%s", source = block$basis$sources[columns], may_saturate = TRUE,
    value = function(table) {
      transform %*% (table[shared, to, drop = FALSE] - if (block$continuous) 0 else table[shared, against[to]])
    },
    assign = function(table, values) {
      table[shared, ] <- 0
      table[shared, to] <- block$basis$factor[columns, columns, drop = FALSE] %*% values
      table
    }
  )
}

# The probability of each type given the first status, unless nobody leaves that.
type_groups <- function(block) {
  types <- seq_len(chain_types(block))
  statuses <- which(can_leave(block))
  group <- function(chosen, assign = NULL) {
    parameter_group(
      "type", type_names(block)[chosen], statuses,
      link = "logit", may_saturate = TRUE, assign = assign,
      value = function(table) t(normalise_logs(t(table[types, statuses, drop = FALSE])))[chosen, ]
    )
  }
  if (length(types) > 1) {
    list(group(1), group(-1, function(table, values) {
      table[types, statuses] <- rbind(0, t(probability_logits(t(values), "type")))
      table
    }))
  }
}
