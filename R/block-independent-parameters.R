# The parameters of a block of independent measurements. Its rows of the table are those of each linear
# predictor, and then the family's extras.

# A nominal outcome has `fixed` once for each category after the first.
block_predictors <- function(block) {
  curves <- rep(list(fixed = block$fixed), max(1, length(block$family$prefixes)))
  c(curves, if (!is.null(block$inflation)) list(inflation = block$inflation))
}

independent_rows <- function(block) {
  consecutive(c(lengths(lapply(block_predictors(block), `[[`, "kept")), extras = length(block$extras)))
}

#' @export
part_rows.trajmix_independent <- function(part) {
  pieces <- lapply(unname(block_predictors(part)), predictor_rows, part$ng)
  if (!is.null(part$inflation)) pieces[[2]]$guess[1, pieces[[2]]$cells[1, ] > 0] <- -1.5
  extras <- extra_rows(part$extras, if (part$residual == "class") "class" else "common", active_classes(part))
  rows <- stack_rows(c(pieces, list(extras)))
  c(rows, list(in_mean = seq_along(rows$sharing)))
}

#' @export
parameter_groups.trajmix_independent <- function(part, table, reference) {
  rows <- independent_rows(part)
  prefixes <- if (is.null(part$family$prefixes)) "" else part$family$prefixes
  curves <- Map(function(own, prefix) {
    predictor_groups(part$fixed, own, part$ng, "fixed", prefix, may_saturate = TRUE)
  }, rows[names(rows) == "fixed"], prefixes)
  classes <- if (part$residual == "class" && part$ng > 1) which(active_classes(part)) else 0L
  c(
    unlist(unname(curves), recursive = FALSE),
    if (!is.null(part$inflation)) logit_groups(part$inflation, rows$inflation, part$ng, "inflation", "zero:"),
    family_groups(part$family, rows$extras, classes, part$fixed$scale)
  )
}

# The coefficients of a logit and, in the classes where it is a constant, its probability.
logit_groups <- function(predictor, rows, ng, part, tag) {
  has <- predictor_columns(predictor, ng)
  classes <- which(colSums(has) == 1)
  if (length(classes) > 0 && (ng == 1 || predictor$specific == 0)) classes <- 0L
  probability <- parameter_group(
    part, "probability", classes,
    link = "logit", tag = tag, may_saturate = TRUE,
    value = function(table) {
      stats::plogis(original_coefficients(predictor, table[rows, pmax(classes, 1), drop = FALSE])[1, ])
    }
  )
  c(predictor_groups(predictor, rows, ng, part, tag = tag, may_saturate = TRUE), list(probability))
}
