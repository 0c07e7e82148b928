# The transitions of a Markov chain, as the last of a model's blocks. The structure gives the first
# status. Its rows of the table are those of ChainShape in the core, and columns are destinations.

# The curvature of the likelihood has the square of the first. The second is in bytes, for each thread.
most_transition_parameters <- 5000
most_chain_memory <- 2^31

# `nodes` is the grid of any random intercept.
new_chain <- function(arguments, data, nodes) {
  check_has_intercept(arguments$transition, "transition")
  design <- new_design(with_factors(arguments$transition, arguments$group), data)
  is_own <- arguments$effects == "origin" | vapply(labels(design$terms), function(label) {
    all(all.vars(str2lang(label)) %in% c(arguments$group, arguments$time))
  }, NA)
  moves <- arguments$ng > 1
  block <- c(arguments[c("continuous", "covariates_at", "freq")], list(
    forbidden = forbidden_moves(arguments$forbidden, arguments$absorbing, arguments$ng),
    name = "transition", designs = list(transition = design), own_terms = c(0, which(is_own)),
    stationary = arguments$stationary || arguments$continuous, movers = if (moves) arguments$mover_types else 1L,
    stayers = arguments$stayers && moves, nodes = nodes
  ))
  structure(block, class = "trajmix_chain")
}

#' @export
check_values.trajmix_chain <- function(part, values) {
  check_covariates(part$designs$transition, values)
}

#' @export
restrict_block.trajmix_chain <- function(part, given) {
  part
}

#' @export
freeze_part.trajmix_chain <- function(part, units, counts) {
  moves <- transition_units(part, units)
  if (length(moves$into) == 0) abort("time", "No subject has two visits. For one, use `fit_lca()`.")
  part$designs$transition <- freeze_design(part$designs$transition, moves$data, counts[moves$into])
  if (part$continuous) {
    part$gap <- typical_gap(units$time, units$subject)
  } else {
    part$waves <- units$time[units$subject == 1]
  }
  part$longest <- max(diff(units$offsets))
  is_ahead <- rev(running_sums(cbind(rev(units$is_measured)), max(units$subject) + 1L - rev(units$subject))) > 0
  part$carried <- sum(units$is_carried[moves$source] & is_ahead[moves$into])
  check_covariates_present(part, units, moves$source)
  part
}

# Carrying a covariate to a wave where nobody has it would shift all of it by one wave.
check_covariates_present <- function(block, units, source) {
  is_carried <- !block$continuous && any(units$is_carried)
  is_absent <- if (is_carried) tapply(units$is_carried[source], units$time[source], all)
  if (isTRUE(is_absent[if (block$covariates_at == "origin") 1 else length(is_absent)])) {
    abort(
      "column", "A covariate of `transition` has no values at `", block$time, "` = ", names(which(is_absent))[1],
      ". Say with `covariates_at` whether a transition's covariates are in the row of its origin or its destination."
    )
  }
}

#' @export
part_matrices.trajmix_chain <- function(part, units) {
  moves <- transition_units(part, units)
  x <- if (length(moves$into) > 0) design_matrix(part$designs$transition, moves$data, moves$rows)
  if (!is.null(attr(x, "offset"))) abort("formula", "`transition` cannot have an `offset()`.")
  list(x = x, into = moves$into, y = 0)
}

#' @export
condition_part.trajmix_chain <- function(part, matrices, units, counts) {
  x <- matrices$x
  if (!part$stationary && part$time %in% part_columns(part)) {
    abort(
      "formula", "Each interval has its own transitions already. With `", part$time, "` in `transition`, use ",
      "`stationary = TRUE`."
    )
  }
  is_own <- attr(x, "assign") %in% part$own_terms
  part$basis <- orthogonal_basis(x, counts[matrices$into], order(!is_own))
  part$own <- sum(is_own[part$basis$kept])
  part$aliased <- part$basis$aliased
  check_chain_size(part)
  part
}

check_chain_size <- function(block) {
  rows <- block$ng * block$own + length(block$basis$kept) - block$own
  parameters <- block$movers * chain_sets(block) * rows * (block$ng - 1)
  if (parameters > most_transition_parameters) {
    abort(
      "limit", "The transitions have ", counted(parameters, "parameter"), "; the limit is ",
      most_transition_parameters, ". Use `stationary = TRUE`, or fewer statuses or covariates."
    )
  }
  # The core keeps these numbers at each wave, for 64 subjects at a time.
  nodes <- max(1, length(block$nodes$values))
  numbers <- block$movers * block$ng^2 + nodes * (2 * block$ng + chain_types(block) * (2 * block$ng + 1))
  bytes <- 8 * 64 * numbers * block$longest
  if (bytes > most_chain_memory) {
    abort(
      "limit", "A series of ", counted(block$longest, "wave"), " would need ", signif(bytes / 2^30, 2), " GB for each ",
      "thread", if (nodes > 1) paste(" with", nodes, "nodes"), "; the limit is ", most_chain_memory / 2^30,
      " GB. Use shorter series or a smaller model."
    )
  }
}

chain_sets <- function(block) {
  if (block$stationary) 1L else length(block$waves) - 1L
}

chain_types <- function(block) {
  block$movers + block$stayers
}

#' @export
part_spec.trajmix_chain <- function(part, matrices, units) {
  x <- matrix(0, length(units$rows), length(part$basis$kept))
  if (length(matrices$into) > 0) x[matrices$into, ] <- matrices$x %*% part$basis$transform
  gap <- replace(numeric(nrow(x)), matrices$into, units$time[matrices$into] - units$time[matrices$into - 1])
  list(
    kind = "chain", offsets = units$offsets, x = x, gap = if (part$continuous) gap / part$gap, own = part$own,
    statuses = part$ng, movers = part$movers, types = chain_types(part), sets = chain_sets(part),
    log_node_weights = if (is.null(part$nodes)) 0 else log(part$nodes$weights)
  )
}

# For each row of the table: its `type`, its `set` (0 for the logit of a type), its `origin` (0 if
# origins share it) and its `column` of the design.
chain_rows <- function(block) {
  shared <- seq_along(block$basis$kept)[-seq_len(block$own)]
  origin <- c(rep(seq_len(block$ng), each = block$own), 0L * shared)
  sets <- block$movers * chain_sets(block)
  of_types <- seq_len(chain_types(block))[chain_types(block) > 1]
  list(
    type = c(of_types, rep(seq_len(block$movers), each = length(origin) * chain_sets(block))),
    set = c(0L * of_types, rep(seq_len(chain_sets(block)), each = length(origin), times = block$movers)),
    origin = c(0L * of_types, rep(origin, sets)),
    column = c(0L * of_types, rep(c(rep(seq_len(block$own), block$ng), shared), sets))
  )
}

# A logical matrix of the moves that have parameters. Staying has none in continuous time.
allowed_moves <- function(block) {
  allowed <- if (is.null(block$forbidden)) matrix(TRUE, block$ng, block$ng) else !block$forbidden
  allowed & !(block$continuous & row(allowed) == col(allowed))
}

can_leave <- function(block) {
  rowSums(allowed_moves(block) & !diag(block$ng)) > 0
}

# For each status, the first of those that moves in either direction link it to. Shared effects are
# contrasts within such a set.
linked_statuses <- function(block) {
  linked <- allowed_moves(block) | t(allowed_moves(block)) | diag(block$ng)
  for (step in seq_len(block$ng)) linked <- linked %*% linked > 0
  max.col(linked, "first")
}

# For each status, the first with which it can change places without changing the allowed moves.
#' @export
part_kinds.trajmix_chain <- function(part, is_held) {
  allowed <- allowed_moves(part)
  statuses <- seq_len(part$ng)
  vapply(statuses, function(k) {
    Position(function(l) {
      order <- replace(statuses, c(k, l), c(l, k))
      all(allowed[order, order] == allowed)
    }, statuses)
  }, 0L)
}

# Types cannot be told apart in a first status that nobody leaves. Its subjects count as stayers, if any do.
#' @export
part_rows.trajmix_chain <- function(part) {
  rows <- chain_rows(part)
  allowed <- allowed_moves(part)
  is_free <- rbind(colSums(allowed) > 0, allowed)[rows$origin + 1, , drop = FALSE]
  is_free[rows$set == 0, ] <- rep(can_leave(part), each = sum(rows$set == 0))
  is_constant <- rows$column == 1 | rows$set == 0 & part$stayers & rows$type <= part$movers
  list(
    sharing = rep("class", nrow(is_free)), cells = col(is_free) * is_free, of_moves = which(rows$column == 1),
    guess = is_constant * ifelse(is_free, -2 * (rows$origin != col(is_free) & rows$set > 0), never)
  )
}

# Each logit is held at its likeliest outcome.
#' @export
redundant_cells.trajmix_chain <- function(part, table) {
  rows <- chain_rows(part)
  redundant <- array(FALSE, dim(table))
  of_types <- which(rows$set == 0)
  if (length(of_types) > 0) redundant[cbind(max.col(t(table[of_types, ]), "first"), seq_len(ncol(table)))] <- TRUE
  if (part$continuous) {
    return(redundant)
  }
  moves <- which(rows$origin > 0)
  first <- match(paste(rows$type, rows$set, rows$origin), paste(rows$type, rows$set, rows$origin))
  redundant[cbind(moves, max.col(table, "first")[first[moves]])] <- TRUE
  redundant[rows$set > 0 & rows$origin == 0, unique(linked_statuses(part))] <- TRUE
  redundant
}

# The origins move with the destinations.
#' @export
permuted_rows.trajmix_chain <- function(part, order) {
  rows <- chain_rows(part)
  seq_along(rows$origin) + part$own * (c(0L, order)[rows$origin + 1] - rows$origin)
}

#' @export
inherited_rows.trajmix_chain <- function(part, old, sources) {
  rows <- chain_rows(part)
  rows$origin <- c(0L, sources)[rows$origin + 1]
  match(do.call(paste, rows), do.call(paste, chain_rows(old)))
}

#' @export
describe_part.trajmix_chain <- function(part) {
  forbidden <- which(t(if (is.null(part$forbidden)) FALSE else part$forbidden), arr.ind = TRUE)
  covariates <- part$designs$transition
  c(
    Transitions = paste(c(
      if (part$continuous) "in continuous time" else counted(length(part$waves), "wave"),
      if (!part$stationary) "a matrix for each interval",
      if (part$stationary && !part$continuous) paste("one model for every step of", signif(diff(part$waves)[1], 6)),
      if (length(covariates$columns) > 0) {
        paste0("depend on ", deparse1(covariates$terms[[2]]), ", at the ", part$covariates_at)
      },
      if (part$carried > 0) paste(counted(part$carried, "missing covariate value"), "carried from another wave"),
      if (nrow(forbidden) > 0) paste("never", toString(paste(forbidden[, 2], "to", forbidden[, 1])))
    ), collapse = "; "),
    Types = if (chain_types(part) > 1) toString(type_names(part)),
    Trait = if (!is.null(part$nodes)) paste("a random intercept, integrated at", length(part$nodes$values), "nodes")
  )
}

type_names <- function(block) {
  c(if (block$movers > 1) paste("chain", seq_len(block$movers)) else "movers", if (block$stayers) "stayers")
}
