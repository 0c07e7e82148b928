# Visits with the same covariates share one prediction.

# The `data` and `rows` of the visits that differ in what the `designs` read, and the `source` of each visit among them.
distinct_visits <- function(visits, designs) {
  twin <- first_twins(visits$data[design_columns(designs)])
  is_first <- twin == seq_along(twin)
  # An error must still name every row. An item's design only lists columns, and is never frozen.
  for (design in if (!all(is_first)) Filter(function(design) !is.null(attr(design$terms, "predvars")), designs)) {
    values <- design_values(design, visits$data)
    for (name in names(values)) check_defined(values[[name]], name, visits$rows)
  }
  list(data = take_rows(visits$data, which(is_first)), rows = visits$rows[is_first], source = cumsum(is_first)[twin])
}

# Each row of `values` is averaged with that of the `probabilities`, unless `source` and `unit` pair their rows.
mix_classes <- function(values, probabilities, source = seq_len(nrow(values)), unit = seq_len(nrow(probabilities))) {
  mix_rows(values, probabilities, source, unit)
}

# The mean of the outcome in focus at the distinct `visits`: their means `at(table)`, and each visit's `source`.
distinct_means <- function(fit, visits) {
  block <- focused_block(fit)
  distinct <- distinct_visits(visits, mean_designs(block))
  mean_of <- visit_means(block, distinct)
  cells <- focused_cells(fit)
  list(at = function(table) mean_of(cells(table)), source = distinct$source)
}
