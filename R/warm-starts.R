# Starts that one fit gives to another of the same data.

# `tables(model, spec)` makes them once the new model is conditioned. They are listed under their `kind`,
# and run alone or `with_search`.
warm_start <- function(kind, tables, with_search) {
  structure(list(kind = kind, tables = tables, with_search = with_search), class = "trajmix_warm_start")
}

is_warm_start <- function(start) {
  inherits(start, "trajmix_warm_start")
}

replaces_search <- function(start) {
  !is.null(start) && !(is_warm_start(start) && start$with_search)
}

# Splits each class of the `parents` in turn. One that has all the classes already is a start as it is.
split_starts <- function(parents) {
  warm_start("from an earlier fit", with_search = TRUE, function(model, spec) {
    unlist(recursive = FALSE, lapply(parents, function(parent) {
      growth <- class_growth(parent, model)
      lapply(if (any(growth$is_added)) seq_len(growth$before) else 1L, split_table, growth, parent, model, spec)
    }))
  })
}

# The parent with empty classes added, which has the parent's likelihood.
padded_start <- function(parent) {
  warm_start("from an earlier fit", with_search = FALSE, function(model, spec) {
    growth <- class_growth(parent, model)
    table <- inherited_table(parent, model, growth, 1L)
    list(with_log_odds(table, model, spec, -30 * growth$is_added[growth$class]))
  })
}

# Which class `variable` grows, from how many classes `before`, each column's `class` of it, and which of
# these `is_added`. They go where the parent's classes keep their constraints best.
class_growth <- function(parent, model) {
  variable <- which.max(class_counts(model) - class_counts(parent$model))
  own <- model_variables(model)[[variable]]
  before <- class_counts(parent$model)[variable]
  options <- lapply(before:0, function(after) {
    list(
      variable = variable, before = before, step = own$step, class = class_values(own, table_columns(model)),
      is_added = append(logical(before), rep(TRUE, own$ng - before), after)
    )
  })
  before_cells <- cell_constraints(parent$model)
  cells <- cell_constraints(model)
  changes <- vapply(options, function(growth) {
    sum(inherited_cells(before_cells, parent, model, growth, NA) != cells, na.rm = TRUE)
  }, 0)
  options[[which.min(changes)]]
}

# 1 where a cell is free, -1 where it rules something out, and 0 where it is otherwise held.
cell_constraints <- function(model) {
  parameters <- initial_parameters(model)
  (parameters$index > 0) - (parameters$table == never)
}

# A matrix like the parent's table, in the shape of the model's. Added classes copy the class `copied`.
inherited_cells <- function(cells, parent, model, growth, copied) {
  sources <- lapply(c(class_counts(model), 1L)[1:2], seq_len)
  sources[[growth$variable]] <- replace(cumsum(!growth$is_added), growth$is_added, copied)
  columns <- c(outer(sources[[1]], parent$model$ng * (sources[[2]] - 1L), `+`))
  rows <- Map(function(part, old, rows) {
    rows[inherited_rows(part, old, sources[[1]])]
  }, model_parts(model), model_parts(parent$model), table_rows(parent$model))
  cells[unlist(rows), columns, drop = FALSE]
}

# What the parent lacks, or either holds fixed, starts from the usual guess.
inherited_table <- function(parent, model, growth, copied) {
  known <- replace(recentred_table(parent, model), initial_parameters(parent$model)$index == 0, NA)
  table <- inherited_cells(known, parent, model, growth, copied)
  usual <- initial_parameters(model)
  ifelse(is.na(table) | usual$index == 0, usual$table, table)
}

# A Gaussian outcome is centred on the terms that every class has, so a class of lower order moves all cells.
recentred_table <- function(parent, model) {
  recentred <- parent$model
  recentred$blocks <- Map(function(old, new) {
    is_alike <- inherits(old, "trajmix_mixed") && length(old$fixed$centre) == length(new$fixed$centre)
    if (is_alike) old$fixed[c("centre", "scale")] <- new$fixed[c("centre", "scale")]
    if (is_alike) old$scale <- new$scale
    old
  }, recentred$blocks, model$blocks)
  table <- parent$parameters$table
  if (identical(recentred, parent$model)) table else table_from_fit(parent, recentred, table)
}

# The class `copied` shares its subjects with the added ones, and they are moved apart.
split_table <- function(copied, growth, parent, model, spec) {
  table <- inherited_table(parent, model, growth, copied)
  if (!any(growth$is_added)) {
    return(table)
  }
  twins <- sort(c(which(growth$is_added), which(!growth$is_added)[copied]))
  side <- replace(numeric(length(growth$is_added)), twins, seq(-1, 1, length.out = length(twins)))[growth$class]
  is_free <- initial_parameters(model)$index > 0
  for (i in seq_along(model$blocks)) {
    if (model$blocks[[i]]$step != growth$step) next
    rows <- part_rows(model$blocks[[i]])
    moved <- table_rows(model)[[i + 1]][intersect(rows$in_mean, which(rows$sharing == "class"))]
    # Mostly in level, and a little in each other respect.
    table[moved, ] <- table[moved, ] + outer(0.2 / seq_along(moved), side) * is_free[moved, ]
  }
  with_log_odds(table, model, spec, -log(length(twins)) * growth$class %in% twins)
}

# Adds a `change` for each column to the log odds of being in its class and, in a chain, of moving there.
with_log_odds <- function(table, model, spec, change) {
  rows <- table_rows(model)[[1]]
  constant <- colMeans(counted_rows(spec$structure$design, spec$weights > 0))
  table[rows, ] <- table[rows, ] + outer(constant, change)
  moves <- marked_rows(model, "of_moves")
  table[moves, ] <- table[moves, ] + rep(change, each = length(moves))
  table
}
