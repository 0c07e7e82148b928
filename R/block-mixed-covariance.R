# Random effects in any block: their basis, their `cholesky` and `scale` rows, and what is reported of them.

with_random_basis <- function(block, z, counts, most) {
  block$random <- orthogonal_basis(z, counts, scale_only = block$diagonal)
  block$aliased <- unique(c(block$fixed$aliased, block$random$aliased))
  effects <- length(block$random$kept)
  if (effects + own_intercepts(block) > most) {
    of_markers <- if (own_intercepts(block) > 0) paste0(", and the markers have ", own_intercepts(block))
    abort("limit", "`random` has ", effects, " effects", of_markers, "; the limit is ", most, ".")
  }
  if (effects == 0 && block$covariance != "equal") {
    abort(
      "argument", "`covariance = \"", block$covariance, "\"` needs random effects. For residual ",
      "variances that differ between classes, write `residual = \"class\"`."
    )
  }
  block
}

# Two models, made to report and assign the covariances of the first one's conditioned effects. Those of calendar years
# and their squares would have no digits left for the way back.
with_common_effects <- function(from, to) {
  for (name in intersect(names(from$blocks), names(to$blocks))) {
    old <- from$blocks[[name]]$random
    new <- to$blocks[[name]]$random
    if (length(old$kept) == 0 || !identical(old$names, new$names)) next
    to$blocks[[name]]$random$factor <- to_conditioned(new, old$transform[old$kept, , drop = FALSE])
    from$blocks[[name]]$random$transform[old$kept, ] <- diag(length(old$kept))
  }
  list(from = from, to = to)
}

# As for part_rows().
covariance_cells <- function(block) {
  cells <- triangle_cells(length(block$random$kept) + own_intercepts(block))
  on_diagonal <- cells[, 1] == cells[, 2]
  is_shared <- cells[, 1] <= length(block$random$kept)
  if_free <- ifelse(is_shared & block$covariance == "free", "class", "common")
  sharing <- c(
    ifelse(on_diagonal | is_shared & !block$diagonal, if_free, "held"),
    if (block$covariance == "proportional") "class" else "held"
  )
  # Unequal values, because equal ones are a saddle point of some models.
  extra_rows(c(on_diagonal * 0.7 / cells[, 1], 1), sharing, rep(TRUE, block$ng))
}

is_largest_scale <- function(table, scale) {
  row(table) == scale & col(table) == which.max(abs(table[scale, ]))
}

# A function of one class's cells and their `rows`: the variance that the effects give each row of `z`.
effects_variance <- function(block, z) {
  if (!block$averages) {
    return(function(cells, rows) 0)
  }
  z <- block$scale * z %*% block$random$transform
  function(cells, rows) rowSums((z %*% covariance_root(block, cbind(cells), 1, rows))^2)
}

describe_effects <- function(block) {
  covariance <- c(
    equal = "the same covariance in all classes", proportional = "proportional between classes",
    free = "a covariance for each class"
  )[block$covariance]
  paste(c(
    if (length(block$random$names) > 0) toString(block$random$names) else "none",
    if (block$diagonal && length(block$random$kept) > 1) "uncorrelated",
    if (block$ng > 1 && length(block$random$kept) > 0) covariance
  ), collapse = "; ")
}

# A square root of the covariance in class k, for the conditioned effects.
covariance_root <- function(block, table, k, rows = mixed_rows(block)) {
  effects <- length(block$random$kept)
  root <- matrix(0, effects, effects)
  root[triangle_cells(effects)] <- table[rows$cholesky, k] * table[rows$scale, k]
  root
}

covariance_groups <- function(block, table, reference, rows) {
  effects <- block$random$names
  if (length(effects) == 0) {
    return(list())
  }
  classes <- if (block$covariance != "equal" && ncol(table) > 1) seq_len(ncol(table)) else 0L
  entries <- covariance_entries(effects, block$diagonal)
  is_proportional <- block$covariance == "proportional" && length(classes) > 1
  anchor <- if (is_proportional) ratio_anchor(table[rows$scale, ], reference)
  covariance <- function(table, k) {
    tcrossprod(block$scale * to_original(block$random, covariance_root(block, table, k, rows)))
  }
  group <- function(terms, classes, summarise, ...) {
    parameter_group("random", terms, classes, ..., value = function(table) {
      unlist(lapply(pmax(classes, 1), function(k) summarise(covariance(table, k))))
    })
  }
  entry_group <- function(classes, ...) {
    group(
      entries$terms, classes, function(matrix) matrix[entries$cells], ...,
      link = ifelse(entries$pair, "identity", "log"), needs = entries$needs
    )
  }
  free <- if (is_proportional) anchor else classes
  pairs <- entries$cells[entries$pair, , drop = FALSE]
  list(
    entry_group(free, assign = function(table, values) {
      table[rows$cholesky, ] <- apply(values, 2, conditioned_root, block, entries$cells)
      table[rows$scale, ] <- 1
      table
    }),
    if (is_proportional) ratio_group(rows$scale, classes, anchor),
    entry_group(setdiff(classes, free)),
    group(
      sub("^cov", "cor", entries$terms[entries$pair]), if (is_proportional) anchor else classes,
      function(matrix) matrix[pairs] / sqrt(diag(matrix)[pairs[, 1]] * diag(matrix)[pairs[, 2]]),
      link = "atanh", needs = entries$needs[entries$pair]
    ),
    singularity_group(block, free, rows)
  )
}

singularity_term <- "smallest eigenvalue of the covariance"

# Variances, then covariances.
covariance_entries <- function(effects, diagonal) {
  cells <- triangle_cells(length(effects))
  cells <- cells[order(cells[, 1] != cells[, 2]), , drop = FALSE]
  if (diagonal) cells <- cells[seq_along(effects), , drop = FALSE]
  pair <- cells[, 1] != cells[, 2]
  effects <- sub("(^|:)[(]Intercept[)]$", "\\1Intercept", effects)
  variances <- paste0("var(", effects, ")")
  covariances <- paste0("cov(", effects[cells[, 2]], ", ", effects[cells[, 1]], ")")
  needs <- lapply(seq_along(pair), function(i) if (pair[i]) variances[cells[i, ]])
  # In a singular covariance the last effect has no variance of its own. The information takes that as
  # known, and would give its entries standard errors that are far too small.
  singular <- if (sum(pair) == 1) sub("^cov", "cor", covariances[pair]) else singularity_term
  is_last <- cells[, 1] == length(effects) & any(pair)
  needs[is_last] <- lapply(needs[is_last], c, singular)
  list(cells = cells, pair = pair, terms = ifelse(pair, covariances, variances[cells[, 1]]), needs = needs)
}

# Ratios are to the reference class, unless that has no variance to speak of.
ratio_anchor <- function(scales, reference) {
  if (abs(scales[reference]) > 1e-3 * max(abs(scales))) reference else which.max(abs(scales))
}

ratio_group <- function(row, classes, anchor) {
  parameter_group(
    "random", "variance ratio", classes[-anchor],
    link = "log",
    value = function(table) (table[row, -anchor] / table[row, anchor])^2,
    assign = function(table, values) {
      table[row, ] <- append(sqrt(values), 1, anchor - 1)
      table
    }
  )
}

# With three or more effects a covariance can be singular although no correlation is 1 or -1.
singularity_group <- function(block, classes, rows) {
  if (length(block$random$kept) < 3 || block$diagonal) {
    return(NULL)
  }
  parameter_group(
    "random", singularity_term, classes,
    link = "log", hidden = TRUE,
    value = function(table) {
      least <- function(k) min(La.svd(covariance_root(block, table, k, rows), 0, 0)$d)^2
      vapply(pmax(classes, 1), least, 0)
    }
  )
}

# The table's triangle for a covariance on the original scale, which may be singular.
conditioned_root <- function(values, block, cells) {
  effects <- length(block$random$kept)
  covariance <- matrix(0, effects, effects)
  covariance[cells] <- covariance[cells[, 2:1, drop = FALSE]] <- values / block$scale^2
  spectrum <- eigen(block$random$factor %*% covariance %*% t(block$random$factor), symmetric = TRUE)
  # coef() rounds a variance to zero at its boundary, but not its covariances.
  rounding <- if (any(diag(covariance) == 0)) 1e-4 else 0
  if (min(spectrum$values) < -1e-4 * max(spectrum$values) - rounding) {
    abort("start", "The covariance of the random effects in `start` implies a correlation beyond 1.")
  }
  root <- sqrt(pmax(spectrum$values, 0)) * t(spectrum$vectors)
  t(design_factor(root, alias_tolerance))[triangle_cells(effects)]
}
