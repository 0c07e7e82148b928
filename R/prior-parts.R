# The priors of each kind of part.

# A list of prior_group(). `index` is the part's rows of the table's index, with a column for each of its classes.
# Parameters that no term reaches get the prior `other`, which suits any but those with a redundant direction.
part_priors <- function(part, index) UseMethod("part_priors")

#' @export
part_priors.default <- function(part, index) {
  list()
}

#' @export
part_priors.trajmix_mixture <- function(part, index) {
  cells <- cell_numbers(index)
  has_constant <- identical(part$basis$sources[1], "(Intercept)")
  effects <- setdiff(seq_len(nrow(cells)), if (has_constant) 1)
  list(
    probability_priors("share", if (has_constant) list(cells[1, ])),
    coefficient_priors("membership", part$basis, list(coefficient_set(effects, cells)))
  )
}

#' @export
part_priors.trajmix_linked <- function(part, index) {
  cells <- cell_numbers(index)
  effects <- Map(function(basis, values, variable) {
    own <- cells[linked_owners(part) %in% c(0, variable), !duplicated(values), drop = FALSE]
    coefficient_priors("membership", basis, list(coefficient_set(seq_len(nrow(own))[-1], own)))
  }, part$bases, linked_values(part), 1:2)
  c(list(probability_priors("share", list(cells[1, ]))), effects)
}

#' @export
part_priors.trajmix_mixed <- function(part, index) {
  rows <- mixed_rows(part)
  process_unit <- part$scale / if (part$cor == "brownian") sqrt(part$gap) else 1
  c(
    list(predictor_priors("fixed", part$fixed, rows$fixed, index)), effects_priors(part, rows, index),
    list(
      positive_priors("process", distinct_cells(index, rows$process), process_unit),
      positive_priors("decay", distinct_cells(index, rows$decay), 1 / part$gap, power = 2),
      positive_priors("residual", distinct_cells(index, rows$residual), part$scale)
    )
  )
}

# For the `cholesky` and `scale` rows of any block with random effects.
effects_priors <- function(block, rows, index) {
  cells <- cell_numbers(index)
  is_proportional <- block$covariance == "proportional"
  triangles <- lapply(if (block$covariance == "free") seq_len(block$ng) else 1, function(k) cells[rows$cholesky, k])
  multipliers <- cells[rows$scale, if (is_proportional) TRUE else 1]
  c(
    if (length(rows$cholesky) > 0) covariance_priors(block$random, block$scale, triangles, multipliers, block$diagonal),
    if (is_proportional) list(ratio_priors("ratio", multipliers, power = 2, is_logged = TRUE))
  )
}

#' @export
part_priors.trajmix_integrated <- function(part, index) {
  c(NextMethod(), effects_priors(part, integrated_rows(part), index))
}

#' @export
part_priors.trajmix_independent <- function(part, index) {
  rows <- independent_rows(part)
  predictors <- block_predictors(part)
  extras <- distinct_cells(index, rows$extras)
  c(
    unname(Map(predictor_priors, names(predictors), predictors, rows[seq_along(predictors)], list(index))),
    list(family_priors(part$family, extras, part$fixed$scale)),
    if (is_link(part$family)) list(size_priors(list(link_size(described_link(part$family, extras, part$extras)))))
  )
}

# A prior_group() for the `cells` of a family's extras, as family_groups() reads them.
family_priors <- function(family, cells, scale) UseMethod("family_priors")

#' @export
family_priors.default <- function(family, cells, scale) {
  NULL
}

#' @export
family_priors.trajmix_censored <- function(family, cells, scale) {
  positive_priors("residual", cells, scale, is_logged = FALSE)
}

#' @export
family_priors.trajmix_counts <- function(family, cells, scale) {
  positive_priors("dispersion", cells, power = 2)
}

#' @export
family_priors.trajmix_beta <- function(family, cells, scale) {
  positive_priors("precision", cells, power = -2, is_logged = FALSE)
}

# Of its shape alone.
#' @export
family_priors.trajmix_link <- function(family, cells, scale) {
  probability_priors("link", list(cells), power = 2, is_logged = TRUE)
}

#' @export
family_priors.trajmix_beta_link <- function(family, cells, scale) {
  positive_priors("link_shape", cells[-1], is_logged = FALSE)
}

#' @export
family_priors.trajmix_ordinal <- function(family, cells, scale) {
  positive_priors("threshold", cells, is_logged = FALSE)
}

#' @export
part_priors.trajmix_dropout <- function(part, index) {
  list(predictor_priors("dropout", part$predictor, seq_len(nrow(index)), index))
}

#' @export
part_priors.trajmix_event <- function(part, index) {
  rows <- event_rows(part)
  effects <- predictor_priors("hazard", part$predictor, rows$predictor, index, rows$predictor != rows$constant)
  levels <- distinct_cells(index, rows$constant)
  extras <- distinct_cells(index, rows$extras)
  if (part$hazard == "weibull") {
    shapes <- positive_priors("shape", extras, power = -1, is_logged = FALSE)
    return(list(effects, positive_priors("baseline", levels, NA, is_logged = FALSE), shapes))
  }
  # Where classes have levels, the baseline is their geometric mean.
  baseline <- prior_group("baseline", unit = NA, function(distribution) {
    weights <- cbind(2, matrix(1 / length(levels), 1, length(levels)))
    lapply(extras, function(cell) scale_term(distribution, NA, c(cell, levels), weights, seq_along(weights) == 1))
  })
  list(effects, if (length(levels) > 0) ratio_priors("class_hazard", levels), baseline)
}

#' @export
part_priors.trajmix_associated <- function(part, index) {
  own <- part$association
  basis <- list(
    kept = seq_len(own$size), names = association_terms(own), transform = per_strength(own),
    specific = own$size * own$by_class
  )
  c(NextMethod(), list(predictor_priors("association", basis, event_rows(part)$association, index)))
}

#' @export
part_priors.trajmix_item <- function(part, index) {
  is_loading <- part_rows(part)$sharing == "common"
  logits <- which(index > 0 & !is_loading)
  question <- (row(index)[logits] - 1) %/% length(part$guess)
  list(
    probability_priors("item", unname(split(logits, paste(question, col(index)[logits]))), has_zero = TRUE),
    normal_priors("loading", distinct_cells(index, which(is_loading)))
  )
}

#' @export
part_priors.trajmix_chain <- function(part, index) {
  rows <- chain_rows(part)
  cells <- cell_numbers(index)
  free_in <- function(rows, columns) cells[rows, columns][index[rows, columns] > 0]
  constants <- lapply(which(rows$column == 1), free_in, TRUE)
  matrices <- unname(split(which(rows$set > 0), paste(rows$type, rows$set)[rows$set > 0]))
  list(
    probability_priors("type", lapply(seq_len(part$ng), free_in, rows = rows$set == 0)),
    if (part$continuous) positive_priors("rate", unlist(constants), 1 / part$gap, is_logged = FALSE),
    if (!part$continuous) probability_priors("transition", constants),
    coefficient_priors("move", part$basis, unlist(lapply(matrices, move_sets, part, rows$origin, cells), FALSE))
  )
}

# The coefficient_set() of each origin of one matrix, in these `rows`, and those that the origins share. Log odds
# are contrasts between destinations, and log rates stand alone.
move_sets <- function(rows, block, origins, cells) {
  allowed <- allowed_moves(block)
  shared <- rows[origins[rows] == 0]
  sets_of <- function(chosen, origin, to) {
    own <- cells[c(rows[origins[rows] == origin], shared), to, drop = FALSE]
    if (!block$continuous) {
      return(list(coefficient_set(chosen, own)))
    }
    lapply(seq_len(ncol(own)), function(j) coefficient_set(chosen, own[, j]))
  }
  statuses <- seq_len(block$ng)
  linked <- if (block$continuous) list(colSums(allowed) > 0) else unname(split(statuses, linked_statuses(block)))
  unlist(recursive = FALSE, c(
    lapply(statuses, function(origin) sets_of(seq_len(block$own)[-1], origin, allowed[origin, ])),
    lapply(linked, sets_of, chosen = block$own + seq_along(shared), origin = 1)
  ))
}
