# What the R side asks of each part of a model: of its structure, and of each of its blocks.
# A part is a classed list, whose `designs` hold its formulas. The first blocks are outcomes, measured
# at visits. After them may come blocks about the end of follow-up: dropout and events.

design_columns <- function(designs) {
  as.character(unique(unlist(lapply(designs, `[[`, "columns"))))
}

part_columns <- function(part) {
  design_columns(part$designs)
}

covariate_designs <- function(block) {
  block$designs[names(block$designs) != "response"]
}

model_parts <- function(model) {
  c(list(model$structure), model$blocks)
}

aliased_terms <- function(model) {
  unique(unlist(lapply(model_parts(model), `[[`, "aliased")))
}

# A block that ties the others together comes last: a chain, or a hazard that shares the marker's random effects.
# Generics about the model as a whole dispatch on it, and their defaults are for blocks that stand apart.
last_block <- function(model) {
  Find(is.list, model$blocks, right = TRUE)
}

is_outcome <- function(block) {
  inherits(block, "trajmix_outcome")
}

outcome_blocks <- function(model) {
  Filter(is_outcome, model$blocks)
}

# Stops if a column cannot be what the part needs. `values` has all rows, in the order given.
check_values <- function(part, values) UseMethod("check_values")

# The message for a block of which no counted subject has a record.
why_unused <- function(part, left_out) UseMethod("why_unused")

#' @export
why_unused.default <- function(part, left_out) {
  paste0("There is no usable record of `", part$name, "`: ", toString(describe_left_out(left_out)), ".")
}

# Returns the part with what its formulas take from the data, such as knots and levels, fixed.
freeze_part <- function(part, units, counts) UseMethod("freeze_part")

#' @export
freeze_part.default <- function(part, units, counts) {
  part$designs <- lapply(part$designs, freeze_design, units$data, counts)
  part
}

# The part's model matrices for some `units`: a list with their `data` and the user's `rows`.
part_matrices <- function(part, units) UseMethod("part_matrices")

# Returns the part with its bases and scales set, from the matrices of the units that `counts` marks.
condition_part <- function(part, matrices, units, counts) UseMethod("condition_part")

# Returns the conditioned block with what it needs to know of the model's other conditioned `blocks`.
join_part <- function(part, blocks) UseMethod("join_part")

#' @export
join_part.default <- function(part, blocks) {
  part
}

# Warnings about the data, made by caution().
part_cautions <- function(part, matrices, units, ids) UseMethod("part_cautions")

#' @export
part_cautions.default <- function(part, matrices, units, ids) {
  NULL
}

# The list from which the core builds the part.
part_spec <- function(part, matrices, units) UseMethod("part_spec")

# Its rows of the parameter table: a list with a rough `guess` for each, and its `sharing`, which is
# "class", "common" or "held". Where classes differ in their constraints, `guess` has a column for
# each, and `cells` is a matrix like it: 0 where held, and otherwise a number that tied cells share.
# It may number rows that are `in_mean`, `of_covariance`, `of_answers` to a categorical item, the `loadings` of a
# random intercept, or the constants `of_moves` into a class: see marked_rows().
part_rows <- function(part) UseMethod("part_rows")

# A logical matrix like its `table`: cells that only fix an arbitrary origin or scale, such as the
# logits of one class. The search leaves them free, and the last steps hold them.
redundant_cells <- function(part, table) UseMethod("redundant_cells")

#' @export
redundant_cells.default <- function(part, table) {
  array(FALSE, dim(table))
}

# Which of its rows take the place of each, when the classes are put in another `order`.
permuted_rows <- function(part, order) UseMethod("permuted_rows")

#' @export
permuted_rows.default <- function(part, order) {
  TRUE
}

# A label for each class. Those with one label have the same constraints in this part, in which `is_held` marks cells.
part_kinds <- function(part, is_held) UseMethod("part_kinds")

#' @export
part_kinds.default <- function(part, is_held) {
  apply(is_held, 2, function(held) toString(which(held)))
}

# For each of its rows, that of the `old` part of a smaller model, or NA. Its classes copy those in `sources`.
inherited_rows <- function(part, old, sources) UseMethod("inherited_rows")

#' @export
inherited_rows.default <- function(part, old, sources) {
  rows <- seq_along(part_rows(part)$sharing)
  if (length(rows) == length(part_rows(old)$sharing)) rows else NA_integer_ * rows
}

# If the search is to start from the maxima of a simpler model: the `kind` of those starts, and a
# function(engine, model, spec, parameters, control) that finds their `tables`.
simpler_search <- function(part) UseMethod("simpler_search")

#' @export
simpler_search.default <- function(part) {
  NULL
}

# What it reports: a list made by parameter_group().
parameter_groups <- function(part, table, reference) UseMethod("parameter_groups")

# Lines for the head of a summary.
describe_part <- function(part) UseMethod("describe_part")

# For outcomes: a function(parameters) of its rows of the table, which gives the mean outcome in each
# row of `data`, for each column of `parameters`. With a `category` in the block, its probability.
mean_function <- function(part, data, rows) UseMethod("mean_function")

# For outcomes: the numbers whose mean that is.
outcome_values <- function(part, data, rows) UseMethod("outcome_values")

# For outcomes: simulated values from the core, as the user would have recorded them.
to_outcome_scale <- function(part, matrices, values) UseMethod("to_outcome_scale")

# Its rows that hold a link, through which the core's draws must go back.
link_rows <- function(part) UseMethod("link_rows")

#' @export
link_rows.default <- function(part) {
  NULL
}

# For the other blocks: their units, as a reading (see read_outcome()) made from the `table` of
# read_frame() and the readings of the `outcomes`.
read_follow_up <- function(part, table, outcomes) UseMethod("read_follow_up")

# For the other blocks: the block as it applies to new subjects of whom only their "outcomes" are
# `given`, or their "history" up to the last visit. Left as it is, it reads "everything".
restrict_block <- function(part, given) UseMethod("restrict_block")

# For the other blocks: for each of the `visits`, the log probability by class that follow-up lasted
# until then. `own` has the block's `units`, `matrices` and `cells`, and its `densities()` at the visits.
log_survival <- function(part, own, visits) UseMethod("log_survival")
