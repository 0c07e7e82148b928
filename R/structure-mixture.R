# The mixture structure: one class for each subject, from a multinomial logit on covariates.

new_mixture <- function(classmb, data) {
  structure(list(designs = list(membership = new_design(classmb, data))), class = "trajmix_mixture")
}

#' @export
check_values.trajmix_mixture <- function(part, values) {
  for (design in part$designs) check_covariates(design, values)
}

#' @export
part_matrices.trajmix_mixture <- function(part, units) {
  list(x = design_matrix(part$designs$membership, units$data, units$rows))
}

#' @export
condition_part.trajmix_mixture <- function(part, matrices, units, counts) {
  part$basis <- orthogonal_basis(matrices$x, counts)
  if (length(part$basis$kept) == 0) {
    abort("formula", "`classmb` has no terms. Write `~1` for membership without covariates.")
  }
  part$aliased <- part$basis$aliased
  part
}

#' @export
part_spec.trajmix_mixture <- function(part, matrices, units) {
  list(design = matrices$x %*% part$basis$transform)
}

#' @export
part_rows.trajmix_mixture <- function(part) {
  columns <- length(part$basis$kept)
  list(guess = rep(0, columns), sharing = rep("class", columns))
}

#' @export
redundant_cells.trajmix_mixture <- function(part, table) {
  col(table) == which.max(table[1, ])
}

#' @export
describe_part.trajmix_mixture <- function(part) {
  membership <- part$designs$membership
  if (length(membership$columns) > 0) c(Membership = deparse1(membership$terms[[2]]))
}

#' @export
parameter_groups.trajmix_mixture <- function(part, table, reference) {
  classes <- seq_len(ncol(table))
  if (length(classes) == 1) {
    return(list())
  }
  # A chain may have a status, such as death, in which nobody starts.
  is_empty <- classes %in% which(part$shares < 1e-6)
  logits <- parameter_group(
    "membership", part$basis$names, classes[-reference],
    name = "membership%s:%s", source = part$basis$sources,
    may_saturate = rep(is_empty[-reference] | is_empty[reference], each = length(part$basis$kept)),
    value = function(table) to_original(part$basis, table[, -reference, drop = FALSE] - table[, reference]),
    assign = function(table, values) {
      table[, reference] <- 0
      table[, -reference] <- to_conditioned(part$basis, values)
      table
    }
  )
  shares <- parameter_group(
    "share", "share", classes,
    link = "logit", may_saturate = any(is_empty),
    value = function(changed) shares_near(part, table, changed)
  )
  list(logits, shares)
}

# The shares at a table that has `changed` a little from the fitted one.
shares_near <- function(part, table, changed) {
  part$shares + drop(matrix(part$share_slopes, ncol(table)) %*% c(t(changed - table)))
}

# The structure's rows come first in the `table`.
prior_probabilities <- function(design, table) {
  normalise_logs(design %*% table[seq_len(ncol(design)), , drop = FALSE])
}

# Shares are prior probabilities averaged over the subjects. Their derivatives, by class, class and
# column, are kept with them so that their standard errors need no data.
with_shares <- function(part, design, table, weights) {
  prior <- prior_probabilities(design, table)
  classes <- ncol(prior)
  part$shares <- drop(crossprod(prior, weights)) / sum(weights)
  slopes <- lapply(seq_len(ncol(design)), function(j) {
    weighted <- prior * (design[, j] * weights / sum(weights))
    diag(colSums(weighted), classes) - crossprod(weighted, prior)
  })
  part$share_slopes <- array(unlist(slopes), c(classes, classes, ncol(design)))
  part
}

permute_shares <- function(part, order) {
  part$shares <- part$shares[order]
  part$share_slopes <- part$share_slopes[order, order, , drop = FALSE]
  part
}
