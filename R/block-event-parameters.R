# The parameters of an event block. The weights of a basis carry the hazard's level themselves, so the
# predictor's constant is then held at zero, or, between proportional classes, in one of them.

event_rows <- function(block) {
  rows <- consecutive(c(predictor = length(block$predictor$kept), extras = length(block$baseline$extras)))
  c(rows, list(constant = match(1, block$predictor$kept)))
}

#' @export
part_rows.trajmix_event <- function(part) {
  predictor <- predictor_rows(part$predictor, part$ng)
  if (part$hazard != "weibull" && part$sharing != "proportional") {
    constant <- event_rows(part)$constant
    predictor$sharing[constant] <- "held"
    predictor$cells[constant, ] <- 0
  }
  sharing <- if (part$sharing == "class") "class" else "common"
  stack_rows(list(predictor, extra_rows(part$baseline$extras, sharing, rep(TRUE, part$ng))))
}

#' @export
redundant_cells.trajmix_event <- function(part, table) {
  constant <- event_rows(part)$constant
  is_redundant <- part$hazard != "weibull" && part$sharing == "proportional"
  is_redundant & row(table) == constant & col(table) == which.max(table[constant, ])
}

# The log hazard ratio that each class has with covariates of zero.
hazard_levels <- function(block, table) {
  rows <- event_rows(block)
  original_coefficients(block$predictor, table[rows$predictor, , drop = FALSE])[rows$constant, ]
}

with_hazard_levels <- function(block, table, levels) {
  rows <- event_rows(block)
  coefficients <- original_coefficients(block$predictor, table[rows$predictor, , drop = FALSE])
  coefficients[rows$constant, ] <- levels
  table[rows$predictor, ] <- conditioned_cells(block$predictor, coefficients)
  table
}

#' @export
parameter_groups.trajmix_event <- function(part, table, reference) {
  rows <- event_rows(part)
  others <- seq_len(part$ng)[-reference]
  between <- parameter_group(
    "hazard", "class", if (part$sharing == "proportional") others,
    tag = "hazard:", source = "class", may_saturate = TRUE,
    value = function(table) hazard_levels(part, table)[others] - hazard_levels(part, table)[reference],
    assign = function(table, values) with_hazard_levels(part, table, replace(numeric(part$ng), others, values))
  )
  effects <- predictor_groups(
    part$predictor, rows$predictor, part$ng, "hazard",
    shown = rows$predictor != rows$constant, tag = "hazard:", may_saturate = TRUE
  )
  is_own <- part$sharing == "class" && part$ng > 1
  group <- if (part$hazard == "weibull") weibull_group else basis_group
  c(effects, list(between, group(part, if (is_own) seq_len(part$ng) else 0L, if (is_own) seq_len(part$ng) else reference)))
}

# The baseline is that of the classes in `columns`. Any others keep their ratios to it.
weibull_group <- function(block, classes, columns) {
  shape_row <- event_rows(block)$extras
  unit <- block$baseline$unit
  parameter_group(
    "baseline", c("shape", "scale"), classes,
    link = "log", tag = "baseline:", may_saturate = TRUE,
    value = function(table) {
      shape <- exp(-table[shape_row, columns])
      rbind(shape, unit * exp(-hazard_levels(block, table)[columns] / shape))
    },
    assign = function(table, values) {
      table[shape_row, ] <- -log(values[1, ])
      levels <- hazard_levels(block, table)
      with_hazard_levels(block, table, levels - levels[columns] - values[1, ] * log(values[2, ] / unit))
    }
  )
}

basis_group <- function(block, classes, columns) {
  rows <- event_rows(block)
  unit <- function(table) rep(block$baseline$rate * exp(hazard_levels(block, table)[columns]), each = length(rows$extras))
  parameter_group(
    "baseline", baseline_terms(block$baseline), classes,
    link = "log", tag = "baseline:", may_saturate = TRUE,
    value = function(table) unit(table) * table[rows$extras, columns]^2,
    assign = function(table, values) {
      excess <- table[rows$constant, columns] / block$predictor$factor[rows$constant, rows$constant]
      table <- with_hazard_levels(block, table, hazard_levels(block, table) - excess)
      table[rows$extras, ] <- sqrt(values / unit(table))
      table
    }
  )
}
