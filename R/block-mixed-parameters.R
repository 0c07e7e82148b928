# The parameters of the mixed block: its rows of the table, and what is reported from them.
# The order of the rows is that of MixedShape in the core.

mixed_rows <- function(block) {
  triangles <- choose(length(block$random$kept) + c(0, own_intercepts(block)) + 1, 2)
  sizes <- c(
    fixed = length(block$fixed$kept), link = length(block$extras), cholesky = triangles[1],
    intercepts = diff(triangles), scale = 1, process = 1, decay = 1,
    residual = max(1, length(block$occasions), block$latent$size)
  )
  consecutive(sizes)
}

# Positions in a matrix of the entries of its lower triangle, row by row.
triangle_cells <- function(side) {
  cbind(rep(seq_len(side), seq_len(side)), sequence(seq_len(side)))
}

#' @export
part_rows.trajmix_mixed <- function(part) {
  rows <- mixed_rows(part)
  own_if <- function(condition, otherwise = "common") ifelse(condition, "class", otherwise)
  has_process <- part$cor != "none"
  active <- rep(TRUE, part$ng)
  errors <- extra_rows(
    guess = c(0.4 * has_process, 0.6, rep(if (length(part$random$kept) > 0) 0.5 else 0.9, length(rows$residual))),
    sharing = c(
      if (has_process) "common" else "held",
      own_if(part$cor == "class_ar1", if (part$cor == "ar1") "common" else "held"),
      rep(own_if(part$residual %in% c("class", "class_time")), length(rows$residual))
    ),
    active
  )
  link <- extra_rows(as.double(part$extras), "common", active)
  c(
    stack_rows(list(predictor_rows(part$fixed, part$ng), link, covariance_cells(part), errors)),
    list(in_mean = rows$fixed, of_covariance = unlist(rows[-(1:2)], use.names = FALSE))
  )
}

#' @export
redundant_cells.trajmix_mixed <- function(part, table) {
  is_largest_scale(table, mixed_rows(part)$scale)
}

#' @export
parameter_groups.trajmix_mixed <- function(part, table, reference) {
  # Class 0 stands for all of them.
  classes_if <- function(differs) if (differs && ncol(table) > 1) seq_len(ncol(table)) else 0L
  rows <- mixed_rows(part)
  occasions <- if (by_occasion(part)) paste0(", ", part$time, " = ", signif(part$occasions, 10))
  residual_classes <- classes_if(part$residual %in% c("class", "class_time"))
  of_spread <- c(
    covariance_groups(part, table, reference, rows),
    process_groups(part, rows, classes_if(part$cor == "class_ar1")),
    list(
      square_group("residual", paste0("var(residual", occasions, ")"), residual_classes, rows$residual, part$scale^2),
      # Proc Traj's sigma.
      if (!is.null(part$fixed$orders)) {
        parameter_group(
          "residual", paste0("sd(residual", occasions, ")"), residual_classes,
          link = "log", value = function(table) part$scale * abs(table[rows$residual, pmax(residual_classes, 1)])
        )
      }
    )
  )
  of_mean <- predictor_groups(part$fixed, rows$fixed, part$ng, "fixed")
  c(with_reads(of_mean, rows$fixed), with_reads(of_spread, unlist(rows[-1], use.names = FALSE)))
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
