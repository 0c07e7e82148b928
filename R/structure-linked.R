# Two linked class variables: a mixture over their combinations, the first varying fastest. Its rows
# of the table are a constant for each combination, then each variable's covariates.

new_linked <- function(formulas, sizes, data) {
  for (name in names(formulas)) check_has_intercept(formulas[[name]], name)
  part <- list(designs = lapply(formulas, new_design, data), sizes = sizes)
  structure(part, class = c("trajmix_linked", "trajmix_mixture"))
}

# Each variable's class in each column of the table.
linked_values <- function(part) {
  list(rep(seq_len(part$sizes[1]), part$sizes[2]), rep(seq_len(part$sizes[2]), each = part$sizes[1]))
}

# For each row, the variable whose covariate it is, or 0 for the constant.
linked_owners <- function(part) {
  rep(0:2, c(1, lengths(lapply(part$bases, `[[`, "kept")) - 1))
}

#' @export
part_matrices.trajmix_linked <- function(part, units) {
  lapply(part$designs, design_matrix, units$data, units$rows)
}

#' @export
condition_part.trajmix_linked <- function(part, matrices, units, counts) {
  part$bases <- unname(lapply(matrices, orthogonal_basis, counts))
  part$aliased <- unlist(lapply(part$bases, `[[`, "aliased"))
  part
}

#' @export
part_spec.trajmix_linked <- function(part, matrices, units) {
  covariates <- Map(function(x, basis) x %*% basis$transform[, -1, drop = FALSE], matrices, part$bases)
  list(design = cbind(1, covariates[[1]], covariates[[2]]))
}

#' @export
part_rows.trajmix_linked <- function(part) {
  owners <- linked_owners(part)
  cells <- do.call(rbind, c(list(seq_len(prod(part$sizes))), linked_values(part))[owners + 1])
  list(guess = 0, sharing = rep("class", length(owners)), cells = cells)
}

#' @export
redundant_cells.trajmix_linked <- function(part, table) {
  cells <- part_rows(part)$cells
  cells == cells[, which.max(table[1, ])]
}

#' @export
describe_part.trajmix_linked <- function(part) {
  formulas <- vapply(part$designs, function(design) deparse1(design$terms[[2]]), "")
  shown <- paste0(part$outcomes[1:2], " ~ ", formulas)[formulas != "1"]
  if (length(shown) > 0) c(Membership = paste(shown, collapse = "; "))
}

# The pattern of parameter_group() for the names of variable m's parameters.
linked_name <- function(part, m, kind) {
  paste0(gsub("%", "%%", part$outcomes[m]), ":", kind, "%s:%s")
}

# The log odds of each combination on the scale of the data: its `constant`, as a matrix, and the
# `effects` on each variable, with a column for each of its classes.
linked_logits <- function(part, table) {
  owners <- linked_owners(part)
  original <- lapply(1:2, function(m) to_original(part$bases[[m]], rbind(0, table[owners == m, , drop = FALSE])))
  list(
    constant = matrix(table[1, ] + original[[1]][1, ] + original[[2]][1, ], part$sizes[1]),
    effects = Map(function(all, values) all[-1, !duplicated(values), drop = FALSE], original, linked_values(part))
  )
}

linked_table <- function(part, logits) {
  cells <- Map(function(basis, effects, values) {
    to_conditioned(basis, rbind(0, effects))[, values, drop = FALSE]
  }, part$bases, logits$effects, linked_values(part))
  constant <- c(logits$constant) + cells[[1]][1, ] + cells[[2]][1, ]
  rbind(constant, cells[[1]][-1, , drop = FALSE], cells[[2]][-1, , drop = FALSE], deparse.level = 0)
}

#' @export
parameter_groups.trajmix_linked <- function(part, table, reference) {
  by_variable <- lapply(1:2, function(m) {
    shares <- parameter_group(
      "share", "share", seq_len(part$sizes[m]),
      link = "logit", name = linked_name(part, m, "class"),
      value = function(changed) rowsum(shares_near(part, table, changed), linked_values(part)[[m]])
    )
    lapply(list(linked_membership(part, m, reference), shares), c, list(outcome = part$outcomes[m]))
  })
  c(by_variable[[1]], by_variable[[2]], list(c(linked_association(part, reference), outcome = part$outcomes[2])))
}

# Among those in the other variable's reference class.
linked_membership <- function(part, m, reference) {
  facing <- if (m == 1) identity else t
  own <- reference[m]
  log_odds <- function(logits) rbind(facing(logits$constant)[, reference[3 - m]], logits$effects[[m]])
  parameter_group(
    "membership", part$bases[[m]]$names, seq_len(part$sizes[m])[-own],
    name = linked_name(part, m, "membership"), source = part$bases[[m]]$sources,
    may_saturate = part$bases[[m]]$sources == "(Intercept)",
    value = function(table) {
      all <- log_odds(linked_logits(part, table))
      all[, -own, drop = FALSE] - all[, own]
    },
    assign = function(table, values) {
      logits <- linked_logits(part, table)
      all <- 0 * log_odds(logits)
      all[, -own] <- values
      logits$constant <- facing(facing(logits$constant) + all[1, ] - log_odds(logits)[1, ])
      logits$effects[[m]] <- all[-1, , drop = FALSE]
      linked_table(part, logits)
    }
  )
}

linked_association <- function(part, reference) {
  additive <- function(constant) {
    outer(constant[, reference[2]], constant[reference[1], ], `+`) - constant[reference[1], reference[2]]
  }
  parameter_group(
    "association", paste0(part$outcomes[1], " class ", seq_len(part$sizes[1])[-reference[1]]),
    seq_len(part$sizes[2])[-reference[2]],
    name = linked_name(part, 2, "membership"), source = part$outcomes[1], may_saturate = TRUE,
    value = function(table) {
      constant <- linked_logits(part, table)$constant
      (constant - additive(constant))[-reference[1], -reference[2]]
    },
    assign = function(table, values) {
      logits <- linked_logits(part, table)
      logits$constant <- additive(logits$constant)
      logits$constant[-reference[1], -reference[2]] <- logits$constant[-reference[1], -reference[2]] + values
      linked_table(part, logits)
    }
  )
}
