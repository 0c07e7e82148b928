# Changes of basis that leave a model as it is and make its parameters of order 1.

# Calendar years cubed keep only 1e-10 of their length once lower powers are removed, so the
# tolerance of lm() would take them for aliased.
alias_tolerance <- 1e-12

# Orthogonalises the columns in the given order, so that each leading set keeps its span. Returns
# the names of those `kept` and `aliased`, and the `transform` of `x` to a mean square of 1.
orthogonal_basis <- function(x, counts, order = seq_len(ncol(x)), scale_only = FALSE) {
  sources <- attr(x, "sources")
  x <- counted_rows(x, counts)
  factor <- design_factor(if (is.unsorted(order)) x[, order, drop = FALSE] else x, alias_tolerance)
  independent <- diag(factor) > 0
  factor <- factor[independent, independent, drop = FALSE] / sqrt(nrow(x))
  if (scale_only) factor <- diag(sqrt(colSums(factor^2)), ncol(factor))
  kept <- order[independent]
  transform <- matrix(0, ncol(x), length(kept))
  if (length(kept) > 0) transform[kept, ] <- backsolve(factor, diag(length(kept)))
  list(
    kept = kept, names = as.character(colnames(x)[kept]), sources = sources[kept],
    aliased = colnames(x)[order[!independent]], transform = transform, factor = factor
  )
}

# Coefficients of the conditioned columns, as coefficients of the kept original ones.
to_original <- function(basis, coefficients) {
  basis$transform[basis$kept, , drop = FALSE] %*% coefficients
}

to_conditioned <- function(basis, coefficients) {
  basis$factor %*% coefficients
}

counted_rows <- function(x, counts) {
  if (all(counts)) x else if (is.matrix(x)) x[counts, , drop = FALSE] else x[counts]
}
