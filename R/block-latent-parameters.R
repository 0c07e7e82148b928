# The parameters of a latent process and its markers. The cells of the links follow the fixed effects. The search
# leaves the unit of the process free, which keeps the classes alike and the steps well scaled.

# As mixed_rows(), with only one marker's `link`, `residual` and variance among the `intercepts`.
marker_rows <- function(block, place = block$latent$place) {
  rows <- mixed_rows(block)
  effect <- length(block$random$kept) + place
  rows$link <- rows$link[consecutive(block$latent$sizes)[[place]]]
  rows$residual <- rows$residual[place]
  if (block$latent$has_intercepts) rows$intercepts <- c(rows$cholesky, rows$intercepts)[effect * (effect + 1) / 2]
  rows
}

#' @export
part_rows.trajmix_latent <- function(part) {
  all <- NextMethod()
  all$guess[mixed_rows(part)$fixed, ] <- part$first_guess
  replace(all, "in_mean", list(seq_along(all$sharing)))
}

#' @export
redundant_cells.trajmix_latent <- function(part, table) {
  is_largest_scale(table, mixed_rows(part)$scale) | row(table) == unit_row(part, table)
}

# A row whose cell can fix the unit of the process.
unit_row <- function(block, table) UseMethod("unit_row")

#' @export
unit_row.trajmix_latent <- function(block, table) {
  # The link of a marker that hardly follows the process may be without bounds.
  place <- which.min(abs(table[mixed_rows(block)$residual, 1]))
  link <- marker_rows(block, place)$link
  if (block$latent$families[[place]]$name == "beta_link") link[1] else link[which.max(abs(table[link, 1]))]
}

# The block's rows of the table, with errors and links in the same unit as the process. It is its own inverse.
as_process_table <- function(block, table) UseMethod("as_process_table")

#' @export
as_process_table.trajmix_latent <- function(block, table) {
  table
}

# Multiplies each marker's link by its one of the `factors`.
rescale_links <- function(block, table, factors) {
  rows <- length(block$fixed$kept) + seq_along(block$extras)
  table[rows, ] <- unlist(Map(function(family, own, factor) {
    rescale_link(family, table[rows[own], 1], factor)
  }, block$latent$families, consecutive(block$latent$sizes), factors))
  table
}

# What is reported counts in standard deviations of the first random effect, as in lcmm::multlcmm(), or else
# of the first marker's error, as in lcmm::lcmm().
counts_in_errors <- function(block) {
  block$latent$in_errors || length(block$random$kept) == 0
}

# That unit in the `reference` class of a process table.
latent_unit <- function(block, table, reference, rows = mixed_rows(block)) {
  if (counts_in_errors(block)) {
    return(abs(table[rows$residual[1], reference]))
  }
  sqrt(sum(to_original(block$random, covariance_root(block, table, reference, rows))[1, ]^2))
}

# Those of a process table that are in proportion to its unit.
linear_rows <- function(rows) {
  unlist(rows[c("fixed", "cholesky", "intercepts", "process", "residual")], use.names = FALSE)
}

in_latent_unit <- function(block, table, reference, rows = mixed_rows(block)) {
  table <- as_process_table(block, table)
  unit <- latent_unit(block, table, reference, rows)
  table[linear_rows(rows), ] <- table[linear_rows(rows), ] / unit
  rescale_links(block, table, 1 / unit)
}

# A random effect is no unit if its spread is below this share of a typical error, or below two standard errors.
least_unit <- 0.02

# The model with the units that suit its `parameters`.
settle_units <- function(model, parameters) {
  for_processes(model, function(blocks, numbers) {
    block <- with_latent(blocks[[1]], list(in_errors = length(blocks) == 1))
    if (counts_in_errors(block)) {
      return(blocks)
    }
    rows <- block_rows(model, numbers[1])
    check_directions(block, parameters$table[rows, , drop = FALSE])
    spread <- propagate(parameters, function(table) {
      cells <- as_process_table(block, table[rows, , drop = FALSE])
      error <- stats::median(abs(cells[mixed_rows(block)$residual, model$reference]))
      latent_unit(block, cells, model$reference) * abs(block$random$factor[1, 1]) / error
    }, rows)
    is_small <- spread$estimate < max(least_unit, 2 * spread$std.error, na.rm = TRUE)
    lapply(blocks, with_latent, list(in_errors = is_small))
  })
}

# The model with the units of some coefficients, whose `names` lack the variance that is 1.
adopt_units <- function(model, names) {
  for_processes(model, function(blocks, numbers) {
    errors <- paste0(names(blocks)[1], ":", c("", paste0("class", model$reference, ":")), "var(residual)")
    is_open <- length(blocks) > 1 && !is.null(names)
    if (is_open) lapply(blocks, with_latent, list(in_errors = !any(errors %in% names))) else blocks
  })
}

#' @export
effects_unit.trajmix_latent <- function(block, cells, reference) {
  1 / latent_unit(block, as_process_table(block, cells), reference)
}

#' @export
parameter_groups.trajmix_latent <- function(part, table, reference) {
  rows <- mixed_rows(part)
  classes_if <- function(differs) if (differs && part$ng > 1) seq_len(part$ng) else 0L
  random <- covariance_groups(part, table, reference, rows)
  markers <- lapply(seq_len(part$latent$size), marker_groups, part, classes_if(part$residual == "class"))
  if (counts_in_errors(part)) {
    markers[[1]]["residual"] <- list(without_unit(markers[[1]]$residual, reference))
  } else {
    random[1] <- list(without_unit(random[[1]], reference))
  }
  serial <- process_groups(part, rows, classes_if(part$cor == "class_ar1"))
  shared <- c(latent_mean_groups(part, rows$fixed), random, serial)
  groups <- Map(function(groups, outcome) {
    lapply(unname(Filter(length, groups)), c, list(outcome = outcome))
  }, c(list(shared), markers), c(process_name(part), part$latent$names))
  lapply(unlist(groups, recursive = FALSE), reported_in_unit, part, reference, rows)
}

# From a `group` of a process table that is in the reported unit already.
reported_in_unit <- function(group, block, reference, rows) {
  plain <- group
  group$value <- function(table) plain$value(in_latent_unit(block, table, reference, rows))
  if (!is.null(plain$assign)) {
    group$assign <- function(table, values) {
      as_process_table(block, plain$assign(as_process_table(block, table), values))
    }
  }
  group
}

# A group of variances less the one that is 1: its first term in the `reference` class. Even with no others, it
# assigns that one.
without_unit <- function(group, reference) {
  unit <- match(TRUE, group$labels$class %in% c(0, reference), nomatch = 1L)
  whole <- group
  group$labels <- lapply(group$labels, `[`, -unit)
  group$terms <- 1
  group$value <- function(table) whole$value(table)[-unit]
  group$assign <- function(table, values) whole$assign(table, matrix(append(values, 1, unit - 1), whole$terms))
  group
}

# The effects on the process, and the contrasts. Those of the last marker follow from the others.
latent_mean_groups <- function(block, rows) {
  fixed <- block$fixed
  is_origin <- is.na(fixed$sources)
  found <- read_contrasts(fixed$names, block)
  own <- which(!is.na(found$place))
  columns <- found$column[own]
  last <- parameter_group(
    "fixed", contrast_names(unique(columns), block$latent$names[block$latent$size]), 0L,
    source = fixed$sources[own][!duplicated(columns)],
    value = function(table) -c(rowsum(original_coefficients(fixed, table[rows, 1])[own], columns, reorder = FALSE))
  )
  c(predictor_groups(fixed, rows, block$ng, "fixed", shown = !is_origin), list(last))
}

# For each of the `terms` that is a contrast, its `column` of the design and the `place` of its marker; or else NA.
read_contrasts <- function(terms, block) {
  all <- outer(block$fixed$names, block$latent$names, contrast_names)
  at <- match(terms, all)
  list(column = block$fixed$names[row(all)[at]], place = col(all)[at])
}

marker_groups <- function(place, block, classes) {
  rows <- marker_rows(block, place)
  family <- block$latent$families[[place]]
  is_origin <- block$fixed$names %in% origin_names(block$latent)[place - 1]
  origin <- predictor_groups(
    replace(block$fixed, "names", list(rep("origin", length(is_origin)))), rows$fixed, block$ng,
    if (is_link(family)) "link" else "threshold",
    shown = is_origin, tag = if (is_link(family)) "link:" else ""
  )
  c(
    list(
      intercept = if (block$latent$has_intercepts) square_group("random", "var(Intercept)", 0L, rows$intercepts, 1),
      residual = square_group("residual", "var(residual)", classes, rows$residual, 1)
    ),
    origin, family_groups(family, rows$link, 0L, 1)
  )
}
