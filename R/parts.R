# What the R side asks of each part of a model: of its structure, and of each of its blocks.
# A part is a classed list, whose `designs` hold its formulas.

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

# Stops if a column cannot be what the part needs. `values` has all rows, in the order given.
check_values <- function(part, values) UseMethod("check_values")

# The part's model matrices for some `units`: a list with their `data` and the user's `rows`.
part_matrices <- function(part, units) UseMethod("part_matrices")

# Returns the part with its bases and scales set, from the matrices of the units that `counts` marks.
condition_part <- function(part, matrices, units, counts) UseMethod("condition_part")

# Warnings about the data, made by caution().
part_cautions <- function(part, matrices, units, ids) UseMethod("part_cautions")

# The list from which the core builds the part.
part_spec <- function(part, matrices, units) UseMethod("part_spec")

# Its rows of the parameter table: a list with a rough `guess` for each, and its `sharing`, which is
# "class", "common" or "held". A block also numbers the rows that are `in_mean`.
part_rows <- function(part) UseMethod("part_rows")

# A logical matrix like its `table`: cells that only fix an arbitrary origin or scale, such as the
# logits of one class. The search leaves them free, and the last steps hold them.
redundant_cells <- function(part, table) UseMethod("redundant_cells")

# What it reports: a list made by parameter_group().
parameter_groups <- function(part, table, reference) UseMethod("parameter_groups")

# Lines for the head of a summary.
describe_part <- function(part) UseMethod("describe_part")

# For blocks: a function(parameters) of its rows of the table, which gives the mean outcome in each
# row of `data`, for each column of `parameters`.
mean_function <- function(part, data, rows) UseMethod("mean_function")

# For blocks: values from the core, on the outcome's own scale.
to_outcome_scale <- function(part, matrices, values) UseMethod("to_outcome_scale")
