# Other forms in which sequences arrive: matrices, TraMineR's objects, and lists of channels.

is_sequences <- function(x) {
  inherits(x, "trajmix_sequences")
}

as_sequences <- function(x, name = "x") {
  if (is_sequences(x)) {
    return(x)
  }
  if (inherits(x, "stslist")) {
    return(stslist_sequences(x))
  }
  if (all(is.matrix(x), is.atomic(x), length(x) > 0)) {
    return(matrix_sequences(x, name))
  }
  if (all(is.list(x), !is.object(x), length(x) > 0)) {
    return(joined_channels(lapply(x, as_sequences, name), name))
  }
  abort_argument(name, "the result of `state_sequences()`, a matrix of states, an `stslist` or a list of channels", x)
}

usual_missing_rules <- c(start = "state", middle = "state", end = "drop")

matrix_sequences <- function(x, name) {
  check_sequence_size(nrow(x), ncol(x))
  if (nrow(x) >= 10 && ncol(x) > 1 && !anyDuplicated(x[, 1]) && mean(x[, 1] %in% x[, -1]) < 0.5) {
    abort("id", "The first column of `", name, "` looks like ids. Make it the row names, or use `state_sequences()`.")
  }
  recipe <- list(missing = usual_missing_rules)
  coded <- code_channels(stats::setNames(list(as.vector(x)), name), recipe, c(row(x)))
  recipe$states <- list(state = coded$recipe$states[[1]])
  codes <- list(state = matrix(coded$codes[[1]], nrow(x)))
  row_sequences(codes, rownames(x), recipe)
}

# Where rows have no `names`, an `id` in other data could be meant to match their numbers, and so must agree with them.
row_sequences <- function(codes, names, recipe, weights = NULL) {
  ids <- row_ids(names, nrow(codes[[1]]))
  x <- new_sequences(codes, ids, recipe, position_axis(ncol(codes[[1]])))
  x$numbered_rows <- if (is.null(names)) as_frame(list(id = ids[[1]]))
  with_sequence_sampling(x, list(weights = weights))
}

row_ids <- function(names, count) {
  if (anyDuplicated(names) || anyNA(names)) {
    abort("id", "Row names serve as ids, but are missing or repeated: ", a_few(unique(names[duplicated(names)])), ".")
  }
  as_frame(if (is.null(names)) list(row = seq_len(count)) else list(id = names))
}

# Its missing states were settled when it was made: one mark stands for those kept, and another follows the end.
stslist_sequences <- function(x) {
  states <- state_text(attr(x, "alphabet"))
  marks <- c(attr(x, "void"), states, attr(x, "nr"))
  codes <- matrix(match(unlist(lapply(unclass(x), as.character), use.names = FALSE), marks) - 1L, nrow(x))
  if (anyNA(codes) || any(codes[, -1] > 0 & codes[, -ncol(codes)] == 0)) {
    abort("argument", "This `stslist` has states outside its alphabet, or after a void. Make it again with `seqdef()`.")
  }
  check_sequence_size(nrow(codes), ncol(codes))
  # seqdef() numbers the rows unless it is given ids.
  names <- attr(x, "row.names")
  if (all(names == seq_along(names)) || all(names == sprintf("[%d]", seq_along(names)))) names <- NULL
  name <- if (!is.null(attr(x, "weights"))) "weights"
  recipe <- list(states = list(state = states), missing = usual_missing_rules, weights = name)
  row_sequences(list(state = codes), names, recipe, attr(x, "weights"))
}

# A channel that ends before another is missing from there on.
joined_channels <- function(parts, name) {
  parts <- with_same_subjects(parts, paste0("channels of `", name, "`"))
  if (any(vapply(parts, function(part) length(part$codes) > 1 || length(part$codes[[1]]) > 1, NA))) {
    abort("argument", "Each element of `", name, "` must be one channel. Join channels before `pool_sequences()`.")
  }
  given <- if (is.null(names(parts))) character(length(parts)) else names(parts)
  names(parts) <- make.unique(ifelse(given == "", paste0("channel", seq_along(parts)), given))
  periods <- vapply(parts, function(part) length(part$axis$values), 0L)
  codes <- lapply(parts, function(part) widened_codes(part$codes[[1]][[1]], max(periods)))
  states <- lapply(parts, function(part) part$recipe$states[[1]])
  is_running <- Reduce(`|`, lapply(codes, `>`, 0L))
  x <- parts[[1]]
  lengthened <- function(codes, states) replace(codes, is_running & codes == 0L, length(states) + 1L)
  x$codes <- list(Map(lengthened, codes, states))
  x$recipe <- list(states = states, missing = x$recipe$missing, weights = x$recipe$weights, cluster = x$recipe$cluster)
  x$changed <- Reduce(`+`, lapply(parts, `[[`, "changed"))
  ends <- Filter(Negate(is.null), lapply(unname(parts), `[[`, "ends"))
  x$ends <- if (length(ends) > 0) do.call(pmax, ends)
  x$axis <- parts[[which.max(periods)]]$axis
  x
}

widened_codes <- function(codes, periods) {
  if (ncol(codes) == periods) codes else cbind(codes, matrix(0L, nrow(codes), periods - ncol(codes)))
}

# Several sets of sequences of the same subjects, in the order of the first.
with_same_subjects <- function(parts, role) {
  ids <- id_labels(parts[[1]]$ids)
  if (length(unique(vapply(parts, function(part) is.null(part$numbered_rows), NA))) > 1) {
    abort("id", "Some ", role, " have ids and some have none. Give all a `subject`, or row names.")
  }
  lapply(parts, function(part) {
    own <- id_labels(part$ids)
    unmatched <- c(setdiff(ids, own), setdiff(own, ids))
    if (length(unmatched) > 0) {
      abort("id", "The ", role, " must have the same subjects, but not all have ", naming("subject", unmatched), ".")
    }
    take_sequences(part, match(ids, own))
  })
}

# With the same channels as `states`, and numbered as it numbers them.
recoded_sequences <- function(x, states, name) {
  own <- x$recipe$states
  if (length(own) == 1 && length(states) == 1) names(own) <- names(states)
  if (!setequal(names(own), names(states))) {
    abort("column", "`", name, "` has the channels ", ticked(names(own)), ", but needs ", ticked(names(states)), ".")
  }
  x$codes <- lapply(x$codes, function(channels) {
    Map(function(codes, from, to) {
      recoded <- c(0L, match(from, to), length(to) + 1L)[codes + 1L]
      if (anyNA(recoded)) state_codes(from[codes[is.na(recoded)]], name, to, row(codes)[is.na(recoded)])
      matrix(recoded, nrow(codes))
    }, stats::setNames(channels, names(own))[names(states)], own[names(states)], states)
  })
  x$recipe$states <- states
  x
}
