# Gives the classes of one solution the numbers of the classes of another.

# The overlap of each class of `first` (rows) with each of `second`, from the probabilities of the same
# subjects: what they share over what either has. It is 1 only for the same class.
class_overlap <- function(first, second, weights) {
  # The lesser and the greater of two numbers are half their sum, less or plus half their distance.
  distances <- vapply(seq_len(ncol(second)), function(k) c(weights %*% abs(first - second[, k])), numeric(ncol(first)))
  sums <- c(weights %*% first) + rep(c(weights %*% second), each = ncol(first))
  matrix(pmax.int(sums - distances, 0) / pmax.int(sums + distances, 1e-300), ncol(first))
}

# The `order` of the second's classes that overlaps most with the first's, moving classes only among those
# of one kind; each class's `overlap` then; and whether some class has a better match than its own.
match_classes <- function(first, second, weights, kinds = rep(1, ncol(first))) {
  overlap <- class_overlap(first, second, weights)
  own <- overlap[row(overlap) == col(overlap)]
  # As in most of the thousands of posterior draws.
  if (all(overlap <= own, overlap <= own[col(overlap)])) {
    return(list(order = seq_along(own), overlap = own, is_ambiguous = FALSE))
  }
  order <- as.integer(clue::solve_LSAP(overlap + ncol(first) * outer(kinds, kinds, `==`), maximum = TRUE))
  matched <- overlap[cbind(seq_along(order), order)]
  best <- pmax(apply(overlap, 1, max), apply(overlap, 2, max)[order])
  list(order = order, overlap = matched, is_ambiguous = any(matched < best))
}

# Classes of one kind have the same constraints, and so can change places.
class_kinds <- function(model) {
  is_held <- initial_parameters(model)$index[, class_columns(model), drop = FALSE] == 0
  kinds_of <- function(part, rows) part_kinds(part, is_held[rows, , drop = FALSE])
  kinds <- do.call(paste, c(Map(kinds_of, unname(model_parts(model)), table_rows(model)), sep = ";"))
  replace(kinds, observed_classes(model), paste("observed", observed_classes(model)))
}

# The rows and columns of the table that put the classes in an `order`.
permuted_cells <- function(model, order) {
  class <- class_values(model, table_columns(model))
  list(
    rows = unlist(Map(function(part, rows) rows[permuted_rows(part, order)], model_parts(model), table_rows(model))),
    columns = seq_along(class) + model$step * (order[class] - class)
  )
}

# The model as each of its class variables sees it.
variable_models <- function(fit) {
  lapply(class_variables(fit), `[[`, "model")
}

# What refits are aligned with. Its `parameters` have the redundant cells free again, as a search wants them.
original_solution <- function(fit, frame) {
  variables <- variable_models(fit)
  list(
    variables = variables, kinds = lapply(variables, class_kinds),
    weights = unit_weights(fit$model, frame),
    posterior = with_posterior(fit, frame, function(at) at(fit$parameters$table)),
    parameters = replace(search_parameters(fit$model), "table", fit$parameters["table"])
  )
}

# Lets any class take the place of any other.
of_one_kind <- function(original) {
  original$kinds <- lapply(original$kinds, function(kinds) rep(1, length(kinds)))
  original
}

# For a refit with this `posterior` and a table of this `size`: the `places` in that table of the original's
# cells, each class's `overlap`, and whether it `is_ambiguous`.
align_table <- function(posterior, size, original) {
  places <- array(seq_len(prod(size)), size)
  matches <- Map(function(model, kinds) {
    match_classes(by_class(model, original$posterior), by_class(model, posterior), original$weights, kinds)
  }, original$variables, original$kinds)
  for (i in which(vapply(matches, function(found) is.unsorted(found$order), NA))) {
    cells <- permuted_cells(original$variables[[i]], matches[[i]]$order)
    places <- places[cells$rows, cells$columns, drop = FALSE]
  }
  list(
    places = c(places), overlap = unlist(lapply(matches, `[[`, "overlap")),
    is_ambiguous = any(vapply(matches, `[[`, NA, "is_ambiguous"))
  )
}
