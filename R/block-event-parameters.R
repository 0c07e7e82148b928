# The parameters of an event block. The weights of a basis carry the hazard's level themselves, so the
# predictor's constant is then held at zero, or, between proportional classes, in one of them.

event_rows <- function(block) {
  rows <- consecutive(c(
    predictor = length(block$predictor$kept), extras = length(block$baseline$extras),
    association = sum(block$association$size)
  ))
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

# The values of the predictor's columns at which baselines are reported: zero, unless that is as far from
# the data as it is for calendar years, where a hazard would be unreadable and might overflow.
baseline_profile <- function(block, x) {
  x <- x[, block$predictor$kept, drop = FALSE]
  is_far <- abs(colMeans(x)) > 10 * apply(x, 2, stats::sd)
  is_far[seq_len(block$predictor$specific * (block$sharing == "common"))] <- FALSE
  profile <- stats::setNames(numeric(ncol(x)), colnames(x))
  for (j in which(is_far)) profile[j] <- stats::quantile(x[, j], 0.5, type = 1)
  replace(profile, block$predictor$kept == 1, 1)
}

# The log hazard ratio that each class has at that profile.
hazard_levels <- function(block, table) {
  cells <- table[seq_along(block$profile), , drop = FALSE]
  drop(block$profile %*% original_coefficients(block$predictor, cells)) + association_levels(block, table)
}

with_hazard_levels <- function(block, table, levels) {
  rows <- event_rows(block)
  coefficients <- original_coefficients(block$predictor, table[rows$predictor, , drop = FALSE])
  coefficients[rows$constant, ] <- coefficients[rows$constant, ] + levels - hazard_levels(block, table)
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
  baseline <- if (is_own) group(part, seq_len(part$ng), seq_len(part$ng)) else group(part, 0L, reference)
  c(effects, list(between, baseline))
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
    gauge = function(table) {
      gauges <- rbind(table[shape_row, columns], hazard_levels(block, table)[columns])
      gauges[, gauges[1, ] > -log(least_shape)] <- Inf
      gauges
    },
    assign = function(table, values) {
      table[shape_row, ] <- -log(values[1, ])
      levels <- hazard_levels(block, table)
      given <- pmax(-values[1, ] * log(values[2, ] / unit), never)
      with_hazard_levels(block, table, levels - levels[columns] + given)
    }
  )
}

basis_group <- function(block, classes, columns) {
  rows <- event_rows(block)
  unit <- function(table) {
    rep(block$baseline$rate * exp(hazard_levels(block, table)[columns]), each = length(rows$extras))
  }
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
