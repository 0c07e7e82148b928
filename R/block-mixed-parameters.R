# The parameters of the mixed block: its rows of the table, and what is reported from them.
# The order of the rows is that of MixedShape in the core.

mixed_rows <- function(block) {
  effects <- length(block$random$kept)
  sizes <- c(
    fixed = length(block$fixed$kept), cholesky = effects * (effects + 1) / 2, scale = 1,
    process = 1, decay = 1, residual = max(1, length(block$occasions))
  )
  Map(function(end, size) end - size + seq_len(size), cumsum(sizes), sizes)
}

# Positions in a matrix of the entries of its lower triangle, row by row.
triangle_cells <- function(side) {
  cbind(rep(seq_len(side), seq_len(side)), sequence(seq_len(side)))
}

#' @export
part_rows.trajmix_mixed <- function(part) {
  rows <- mixed_rows(part)
  effects <- length(part$random$kept)
  cells <- triangle_cells(effects)
  on_diagonal <- cells[, 1] == cells[, 2]
  own_if <- function(condition, otherwise = "common") ifelse(condition, "class", otherwise)
  has_process <- part$cor != "none"
  list(
    # Unequal values, because equal ones are a saddle point of some models.
    guess = c(
      0 * rows$fixed, on_diagonal * 0.7 / cells[, 1], 1, 0.4 * has_process, 0.6,
      rep(if (effects > 0) 0.5 else 0.9, length(rows$residual))
    ),
    in_mean = rows$fixed,
    sharing = c(
      own_if(rows$fixed <= part$specific),
      ifelse(on_diagonal | !part$diagonal, own_if(part$covariance == "free"), "held"),
      own_if(part$covariance == "proportional", "held"),
      if (has_process) "common" else "held",
      own_if(part$cor == "class_ar1", if (part$cor == "ar1") "common" else "held"),
      rep(own_if(part$residual %in% c("class", "class_time")), length(rows$residual))
    )
  )
}

#' @export
redundant_cells.trajmix_mixed <- function(part, table) {
  scale <- mixed_rows(part)$scale
  row(table) == scale & col(table) == which.max(abs(table[scale, ]))
}

#' @export
parameter_groups.trajmix_mixed <- function(part, table, reference) {
  # Class 0 stands for all of them.
  classes_if <- function(differs) if (differs && ncol(table) > 1) seq_len(ncol(table)) else 0L
  rows <- mixed_rows(part)
  occasions <- if (by_occasion(part)) paste0(", ", part$time, " = ", signif(part$occasions, 10))
  c(
    fixed_groups(part, rows$fixed, classes_if(TRUE)),
    covariance_groups(part, table, classes_if(part$covariance != "equal"), reference),
    process_groups(part, rows, classes_if(part$cor == "class_ar1")),
    list(square_group(
      "residual", paste0("var(residual", occasions, ")"),
      classes_if(part$residual %in% c("class", "class_time")), rows$residual, part$scale^2
    ))
  )
}

fixed_groups <- function(block, rows, classes) {
  coefficients <- function(table) {
    to_original(block$fixed, block$centre + block$scale * table[rows, , drop = FALSE])
  }
  group <- function(chosen, classes) {
    parameter_group(
      "fixed", block$fixed$names[chosen], classes,
      source = block$fixed$sources[chosen],
      value = function(table) coefficients(table)[chosen, pmax(classes, 1)],
      assign = function(table, values) {
        all <- coefficients(table)
        all[chosen, ] <- values
        table[rows, ] <- (to_conditioned(block$fixed, all) - block$centre) / block$scale
        table
      }
    )
  }
  own <- seq_along(rows) <= block$specific
  list(group(own, classes), group(!own, 0L))
}

# Parameters that are `unit` times the square of their cells.
square_group <- function(part, terms, classes, rows, unit, ...) {
  parameter_group(
    part, terms, classes,
    link = "log", ...,
    value = function(table) unit * table[rows, pmax(classes, 1)]^2,
    assign = function(table, values) {
      table[rows, ] <- sqrt(values / unit)
      table
    }
  )
}

process_groups <- function(block, rows, classes) {
  if (block$cor == "none") {
    return(list())
  }
  if (block$cor == "brownian") {
    return(list(square_group("process", "var(brownian)", 0L, rows$process, block$scale^2 / block$gap)))
  }
  correlation <- paste0("cor(ar1, lag ", signif(block$gap, 3), ")")
  list(
    square_group("process", "var(ar1)", 0L, rows$process, block$scale^2),
    square_group(
      "process", "decay(ar1)", classes, rows$decay, 1 / block$gap,
      needs = list(c("var(ar1)", correlation))
    ),
    parameter_group(
      "process", correlation, classes,
      link = "logit", needs = list("var(ar1)"),
      value = function(table) exp(-table[rows$decay, pmax(classes, 1)]^2 * signif(block$gap, 3) / block$gap)
    )
  )
}
