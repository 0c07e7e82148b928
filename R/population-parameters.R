# Turns readable parameters into the table, through the labels that the parts report.

# The model at the `parameters` and `shares`. `subjects` is a large sample, over which shares are averaged.
with_truth <- function(fit, parameters, shares, subjects) {
  model <- fit$model
  table <- initial_parameters(model)$table
  labels <- parameter_labels(model, table)
  given <- parameter_values(parameters, labels)
  by_shares <- !is.null(shares) & labels$is_constant
  given[labels$part == "share" | by_shares] <- NA
  check_all_given(labels, is.na(given) & labels$free & !by_shares)
  table <- table_from_parameters(model, table, replace(given, by_shares, 0)[labels$free])
  matrices <- part_matrices(model$structure, list(data = subjects, rows = seq_len(nrow(subjects))))
  design <- part_spec(model$structure, matrices)$design
  rows <- table_rows(model)[[1]]
  if (!is.null(shares)) {
    table[rows, ] <- with_mean_priors(table[rows, , drop = FALSE], design, check_shares(shares, model))
  }
  prior <- prior_probabilities(design, table[rows, , drop = FALSE])
  model$structure <- with_shares(model$structure, design, prior, rep(1, nrow(design)))
  labels <- parameter_labels(model, table)
  check_as_given(labels, given)
  # Rounding error goes, from what was given and from correlations and probabilities.
  is_bounded <- labels$link %in% c("logit", "atanh")
  labels$estimate <- ifelse(is.na(given), ifelse(is_bounded, round(labels$estimate, 10), labels$estimate), given)
  fit[c("model", "parameters")] <- list(model, list(table = table, index = initial_parameters(model)$index))
  replace(fit, "estimates", list(labels))
}

# All reported parameters, with their `estimate` at the table and a `short` name that lacks the class.
parameter_labels <- function(model, table) {
  groups <- model_groups(model, table)
  labels <- group_labels(groups)
  labels$short <- sub("(^|:)membership[0-9]+:", "\\1membership:", sub("(^|:)(class|to)[0-9]+:", "\\1", labels$name))
  labels$estimate <- unname(group_values(groups, table))
  labels$is_constant <- labels$part == "association" | labels$part == "membership" & labels$term == "(Intercept)"
  take_rows(as_frame(labels[names(labels) != "needs"]), which(!labels$hidden))
}

table_from_parameters <- function(model, table, values) {
  tryCatch(table_from_coefficients(model, table, values), trajmix_error_start = function(error) {
    abort("parameters", gsub("`start`", "`parameters`", conditionMessage(error), fixed = TRUE))
  })
}

# A value or NA for each label. Later entries override earlier ones.
parameter_values <- function(parameters, labels) {
  if (length(parameters) > 0 && (is.null(names(parameters)) || "" %in% names(parameters))) {
    abort_argument("parameters", "a list in which every entry has a name", parameters)
  }
  keys <- list(labels$name, labels$short, paste0(labels$outcome, ":", labels$part), labels$part, labels$outcome)
  given <- rep(NA_real_, nrow(labels))
  for (i in seq_along(parameters)) {
    name <- names(parameters)[i]
    chosen <- Find(length, lapply(keys, function(key) which(key == name & labels$part != "share")))
    if (is.null(chosen)) {
      abort(
        "parameters", "`parameters` has `", name, "`, which this model lacks. It has ",
        describe_wanted(take_rows(labels, which(labels$free))), ". Shares go in `shares`."
      )
    }
    given[chosen] <- spread_value(parameters[[i]], take_rows(labels, chosen), name)
  }
  given
}

describe_wanted <- function(labels) {
  by_part <- split(labels$short, factor(labels$part, unique(labels$part)))
  toString(paste0("`", names(by_part), "` (", vapply(by_part, function(terms) ticked(unique(terms), 12), ""), ")"))
}

check_all_given <- function(labels, is_lacking) {
  if (any(is_lacking & labels$is_constant)) abort("parameters", "Give the classes' `shares`.")
  if (any(is_lacking)) {
    abort("parameters", "`parameters` lacks values for ", describe_wanted(take_rows(labels, which(is_lacking))), ".")
  }
}

# What follows from other parameters, such as the last of some probabilities, has to agree with them.
check_as_given <- function(labels, given) {
  wrong <- which(abs(labels$estimate - given) > 1e-6 * (abs(given) + 1e-3 * max(abs(given), na.rm = TRUE)) + 1e-9)
  if (length(wrong) > 0) {
    abort(
      "parameters", "The `parameters` contradict each other: they make `", labels$name[wrong[1]], "` ",
      signif(labels$estimate[wrong[1]], 6), ", not ", signif(given[wrong[1]], 6), ". Probabilities must sum to 1."
    )
  }
}

# One entry of `parameters`, as a value or NA for each of the `labels` that its `name` chose.
spread_value <- function(value, labels, name) {
  misfit <- function(wanted) {
    shape <- if (is.matrix(value)) paste("a", nrow(value), "by", ncol(value), "matrix") else describe_value(value)
    abort("parameters", "In `parameters`, `", name, "` must be ", wanted, ", not ", shape, ".")
  }
  if (identical(class(value), "list")) {
    return(spread_by_class(value, labels, name, misfit))
  }
  if (!is.numeric(value) || length(value) == 0) misfit("numbers")
  if (is.matrix(value)) {
    return(matrix_reader(labels)(value, labels, misfit))
  }
  if (length(value) == 1 && is.null(names(value))) {
    return(ifelse(labels$free | !any(labels$free), value, NA))
  }
  class_by_term_values(value, labels, misfit)
}

matrix_reader <- function(labels) {
  if (all(labels$part == "random") && any(startsWith(labels$term, "var("))) {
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

covariance_values <- function(covariance, labels, misfit) {
  is_entry <- grepl("^(var|cov)[(]", labels$term) & (labels$free | !any(labels$free & labels$term != "variance ratio"))
  terms <- unique(labels$term[is_entry])
  effects <- sum(startsWith(terms, "var("))
  if (nrow(covariance) != effects || !isSymmetric(unname(covariance))) {
    misfit(paste("the symmetric covariance matrix of", counted(effects, "random effect")))
  }
  named <- if (!is.null(colnames(covariance))) covariance_entries(colnames(covariance), TRUE)$terms
  if (any(named != terms[seq_len(effects)])) misfit(paste("in the order of", ticked(terms[seq_len(effects)], 12)))
  is_diagonal <- length(terms) == effects
  if (is_diagonal && any(covariance[lower.tri(covariance)] != 0)) misfit("diagonal, as the model says")
  cells <- covariance_entries(character(effects), is_diagonal)$cells
  replace(covariance[cells][match(labels$term, terms)], !is_entry, NA)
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

# A cell that stands for no parameter must not suggest that it does.
check_unused_cells <- function(value, labels, row, column, misfit) {
  implied <- replace(0 * value, cbind(row, column)[!is.na(column), , drop = FALSE], NA)
  for (j in stats::na.omit(column[labels$class == 0])) implied[, j] <- value[1, j]
  if (any(value != implied, na.rm = TRUE)) {
    misfit("equal in all classes for a term that they share, and 0 or NA for a term that a class lacks")
  }
}

check_shares <- function(shares, model) {
  counts <- class_counts(model)
  is_valid <- is.numeric(shares) && length(shares) == prod(counts) && all(is.finite(shares) & shares >= 0) &&
    (length(counts) == 1 || identical(dim(shares), counts)) && min(abs(sum(shares) / c(1, 100) - 1)) < 0.011
  if (!is_valid) {
    wanted <- if (length(counts) == 1) counted(counts, "number") else paste("a", counts[1], "by", counts[2], "matrix")
    abort_argument("shares", paste(wanted, "with a sum of 1 or 100"), shares)
  }
  pmax(c(shares) / sum(shares), 1e-12)
}

# Moves the constants of the membership `cells` until the prior probabilities average to the `shares`.
with_mean_priors <- function(cells, design, shares) {
  constant <- qr.solve(design, rep(1, nrow(design)))
  for (step in seq_len(1000)) {
    change <- log(shares / colMeans(prior_probabilities(design, cells)))
    if (isTRUE(max(abs(change)) < 1e-10)) {
      return(cells)
    }
    cells <- cells + outer(constant, change)
  }
  abort("parameters", "No intercepts of `classmb` give these `shares`. It needs an intercept, and weaker effects.")
}
