# Reads one entry of a population's `parameters`. What could be read in two ways is refused.

# One entry of `parameters`, as a value or NA for each of the `labels` that its `name` chose.
spread_value <- function(value, labels, name) {
  misfit <- function(wanted) {
    shape <- if (is.matrix(value)) paste("a", nrow(value), "by", ncol(value), "matrix") else describe_value(value)
    abort("parameters", "In `parameters`, `", name, "` must be ", wanted, ", not ", shape, ".")
  }
  check_class_order(value, name)
  if (identical(class(value), "list")) {
    return(spread_by_class(value, labels, name, misfit))
  }
  if (!is.numeric(value) || length(value) == 0) misfit("numbers")
  spread_numbers(value, labels, misfit)
}

spread_numbers <- function(value, labels, misfit) {
  if (is.null(names(value)) && !is.matrix(value) && has_unlike_variances(labels)) {
    if (length(value) > 1) misfit("a covariance matrix, or numbers named by term")
    value <- matrix(value)
  }
  if (is.matrix(value)) {
    return(matrix_reader(labels)(value, labels, misfit))
  }
  if (length(value) == 1 && is.null(names(value))) {
    return(ifelse(labels$free | !any(labels$free), value, NA))
  }
  class_by_term_values(value, labels, misfit)
}

# Classes go by position, so names that number them must agree with it.
check_class_order <- function(value, name) {
  for (names in Filter(length, c(list(names(value)), dimnames(value)))) {
    if (!all(grepl("^(class|status) ?[0-9]+$", names, ignore.case = TRUE))) next
    numbers <- as.integer(gsub("[^0-9]", "", names))
    if (any(diff(numbers) != 1) || length(numbers) == 1) {
      abort("parameters", "Give `", name, "` for every class in order, not for ", ticked(names), ".")
    }
  }
}

# Whether variances stand beside covariances, ratios or those of another kind, so that bare numbers could be any.
has_unlike_variances <- function(labels) {
  kinds <- paste(sub("[(].*", "", labels$term), labels$is_own)[labels$free]
  all(labels$part == "random") && length(unique(kinds)) > 1
}

matrix_reader <- function(labels) {
  if (all(labels$part == "random") && any(startsWith(labels$term, "var(") | !is.na(labels$unit))) {
    return(covariance_values)
  }
  if (all(labels$part %in% c("transition", "rate"))) move_values else class_by_term_values
}

spread_by_class <- function(values, labels, name, misfit) {
  classes <- unique(labels$class)
  if (length(values) != length(classes)) misfit(paste("a list of", length(classes), "entries, one for each class"))
  given <- rep(NA_real_, nrow(labels))
  for (i in seq_along(classes)) {
    own <- which(labels$class == classes[i])
    given[own] <- spread_value(values[[i]], take_rows(labels, own), name)
  }
  given
}

# The matrix is that of each outcome or process. Markers' own intercepts are no part of it.
covariance_values <- function(covariance, labels, misfit) {
  given <- rep(NA_real_, nrow(labels))
  owners <- which(!labels$is_own | all(labels$is_own))
  for (own in split(owners, paste(labels$outcome[owners]))) {
    given[own] <- one_covariance(covariance, take_rows(labels, own), misfit)
  }
  given
}

one_covariance <- function(covariance, labels, misfit) {
  is_entry <- grepl("^(var|cov)[(]", labels$term) & (labels$free | !any(labels$free & labels$term != "variance ratio"))
  unit <- setdiff(labels$unit, NA)
  terms <- union(unit, labels$term[is_entry])
  variances <- terms[startsWith(terms, "var(")]
  effects <- length(variances)
  if (nrow(covariance) != effects || !isSymmetric(unname(covariance))) {
    misfit(paste("the symmetric covariance matrix of", counted(effects, "random effect")))
  }
  named <- if (!is.null(colnames(covariance))) covariance_entries(colnames(covariance), TRUE)$terms
  if (any(named != variances)) misfit(paste("in the order of", ticked(variances, 12)))
  has_unit <- length(unit) > 0 && !all(labels$class %in% labels$class[labels$term == unit])
  if (has_unit && !isTRUE(covariance[1] == 1)) misfit(paste("a matrix whose", ticked(unit), "is 1, the markers' unit"))
  is_diagonal <- length(terms) == effects
  if (is_diagonal && any(covariance[lower.tri(covariance)] != 0)) misfit("diagonal, as the model says")
  cells <- covariance_entries(character(effects), is_diagonal)$cells
  replace(covariance[cells][match(labels$term, union(variances, terms))], !is_entry, NA)
}

# Rows are origins and columns destinations, for every interval alike.
move_values <- function(moves, labels, misfit) {
  cells <- cbind(as.integer(sub("^from ([0-9]+).*", "\\1", labels$term)), labels$class)
  if (nrow(moves) != ncol(moves) || nrow(moves) < max(cells)) misfit("a square matrix with a row for each status")
  if (any(replace(moves, cells, 0)[row(moves) != col(moves)] != 0, na.rm = TRUE)) misfit("0 for every forbidden move")
  moves[cells]
}

# A matrix has a row for each class and a column for each term. A vector is its one column, or its every row.
class_by_term_values <- function(value, labels, misfit) {
  options <- list(unique(labels$short[labels$free]), unique(labels$short))
  classes <- setdiff(labels$class, 0)
  is_column <- length(Find(length, options)) == 1 && length(classes) > 1
  if (!is.matrix(value)) value <- if (is_column) cbind(c(value)) else t(value)
  wanted <- paste0(
    "a value for each of ", ticked(Find(length, options), 12),
    if (length(classes) > 1) paste(", for all classes or in a row for each of", length(classes))
  )
  if (is.null(colnames(value))) {
    if (!is_in_written_order(labels)) {
      misfit(paste("named by", ticked(options[[1]], 12), "(`coef()` and the formula order them differently)"))
    }
    column <- match(labels$short, Find(function(terms) length(terms) == ncol(value), options))
  } else {
    keys <- list(labels$short, labels$term, labels$outcome, sub("^membership:", "", labels$short))
    key <- Find(function(key) all(colnames(value) %in% key), keys)
    column <- match(key, colnames(value))
  }
  if (all(is.na(column)) || !nrow(value) %in% c(1, length(classes), max(labels$class))) misfit(wanted)
  row <- if (nrow(value) == length(classes)) match(labels$class, sort(classes)) else labels$class
  row <- ifelse(labels$class == 0 | nrow(value) == 1, 1L, row)
  given <- value[cbind(row, column)]
  check_unused_cells(value, labels, row, column, misfit)
  given
}

# `coef()` has the terms that differ by class first, wherever the formula has them.
is_in_written_order <- function(labels) {
  first <- take_rows(labels, which(!duplicated(labels$short)))
  !any(vapply(split(first$place, paste(first$outcome)), is.unsorted, NA, na.rm = TRUE))
}

# A cell that stands for no parameter must not suggest that it does.
check_unused_cells <- function(value, labels, row, column, misfit) {
  implied <- replace(0 * value, cbind(row, column)[!is.na(column), , drop = FALSE], NA)
  for (j in stats::na.omit(column[labels$class == 0])) implied[, j] <- value[1, j]
  if (any(value != implied, na.rm = TRUE)) {
    misfit("equal in all classes for a term that they share, and 0 or NA for a term that a class lacks")
  }
}
