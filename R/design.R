# A design is a formula on its way to a model matrix: declared, then frozen on the rows in use.

new_design <- function(formula, data) {
  columns <- formula_columns(formula, data)
  dates <- Filter(function(name) is_date(data[[name]]), columns)
  check_date_terms(formula[[2]], dates, names(data), environment(formula))
  list(
    terms = without_environment(stats::terms(formula)),
    columns = columns,
    scope = formula_scope(formula, columns)
  )
}

# The left side as a design of its own, since predictions do without it.
response_design <- function(formula, data, expression = formula[[2]]) {
  response <- one_sided(call("I", expression), environment(formula))
  c(new_design(response, data), label = deparse1(expression))
}

# A formula may deal with missing values itself, as in `ifelse(is.na(x), 0, x)`.
has_missing <- function(design, data) {
  missing <- logical(nrow(data))
  for (variable in variables_of(design$terms)) {
    columns <- data[columns_in(variable, design$columns)]
    if (!anyNA(columns)) next
    incomplete <- !stats::complete.cases(columns)
    value <- tryCatch(
      evaluate_term(variable, data, unpack_scope(design$scope, globalenv())),
      error = function(error) rep(NA, nrow(data))
    )
    missing <- missing | incomplete & !stats::complete.cases(value)
  }
  missing
}

check_covariates <- function(design, data) {
  lapply(variables_of(design$terms), check_not_level_numbers, data)
  as_given <- function(functions) {
    intersect(unlist(lapply(variables_of(design$terms), unconverted_names, functions)), design$columns)
  }
  for (name in as_given(numeric_functions)) check_not_spoilt_numbers(data[[name]], name)
  for (name in as_given(category_functions)) check_no_missing_marks(data[[name]], name, is_covariate = TRUE)
}

# Knots and centres come from the rows that count, and levels from all that will be evaluated.
freeze_design <- function(design, data, counts) {
  scope <- unpack_scope(design$scope, globalenv())
  training <- if (all(counts)) data[design$columns] else take_rows(data[design$columns], which(counts))
  variables <- lapply(variables_of(design$terms), freeze_call, training, scope)
  attr(design$terms, "predvars") <- as.call(c(quote(list), variables))
  computed <- unlist(lapply(Filter(is.call, variables), columns_in, design$columns))
  design$label_types <- lapply(Filter(is_text, data[unique(computed)]), `[`, 0)
  values <- design_values(design, data)
  for (name in names(Filter(is.double, values))) check_not_minute(values[[name]], c(design$label, name)[1])
  rowwise <- vapply(seq_along(variables), function(i) {
    is.symbol(variables[[i]]) || is_rowwise(variables[[i]], values[[i]], data, scope)
  }, NA)
  design$not_rowwise <- names(values)[!rowwise]
  categories <- lapply(Filter(function(x) is_text(x) || is.logical(x), values), as_categories)
  design$levels <- lapply(categories, levels)
  design$contrasts <- lapply(Filter(function(x) nlevels(x) > 1, categories), stats::contrasts)
  design
}

as_categories <- function(values) {
  if (is.factor(values) && all(tabulate(values, nlevels(values)) > 0)) values else factor(values)
}

design_values <- function(design, data) {
  scope <- unpack_scope(design$scope)
  for (name in names(design$label_types)) data[[name]] <- as_label_type(data[[name]], name, design$label_types[[name]])
  values <- lapply(as.list(attr(design$terms, "predvars"))[-1], evaluate_term, data, scope)
  names(values) <- variable_names(variables_of(design$terms))
  for (name in names(values)[vapply(values, NROW, 0) != nrow(data)]) {
    abort("formula", "`", name, "` does not give one value for each row of the data.")
  }
  as_frame(values, nrow(data))
}

# Terms such as `as.numeric(stage)` and `relevel(stage, "II")` must see the levels that they were fitted with.
as_label_type <- function(values, name, type) {
  if (!is.factor(type)) {
    return(as.character(values))
  }
  `attributes<-`(level_codes(values, name, levels(type)), attributes(type))
}

# `rows` are the numbers by which the user knows the rows of `data`, none of which lacks a value.
design_matrix <- function(design, data, rows) {
  values <- design_values(design, data)
  for (name in names(values)) {
    check_defined(values[[name]], name, rows)
    if (name %in% names(design$levels)) values[[name]] <- as_levels(values[[name]], name, design)
  }
  attr(values, "terms") <- design$terms
  contrasts <- if (length(design$contrasts) > 0) design$contrasts
  x <- stats::model.matrix(design$terms, values, contrasts)
  dimnames(x) <- list(NULL, colnames(x))
  attr(x, "sources") <- c("(Intercept)", labels(design$terms))[attr(x, "assign") + 1]
  attr(x, "offset") <- as.vector(stats::model.offset(values))
  x
}

response_values <- function(design, data, rows) {
  values <- design_values(design, data)[[1]]
  check_defined(values, design$label, rows)
  class(values) <- setdiff(oldClass(values), "AsIs")
  values
}

# The same before the design is frozen, missing values and all.
raw_values <- function(design, data) {
  values <- evaluate_term(variables_of(design$terms)[[1]][[2]], data, unpack_scope(design$scope, globalenv()))
  if (NROW(values) != nrow(data)) abort("formula", "`", design$label, "` does not give one value for each row.")
  values
}

check_defined <- function(values, name, rows) {
  if (!anyNA(values) && (!is.double(values) || magnitude(values) <= most_magnitude)) {
    return(invisible())
  }
  rows_where <- function(is_wrong) naming("row", sort(rows[rowSums(as.matrix(is_wrong)) > 0]))
  undefined <- is.na(values) | is.infinite(values)
  if (any(undefined)) {
    abort(
      "infinite", "`", name, "` is infinite or undefined in ", rows_where(undefined),
      ". Change the formula, or make the values there `NA`."
    )
  }
  abort(
    "limit", "`", name, "` is beyond ", most_magnitude, " in ", rows_where(abs(values) > most_magnitude),
    ", too large to compute with. Take a larger unit or, if that marks a missing value, make it `NA`."
  )
}

# The variance of a variance is a fourth power, and a double ends near 1e308.
most_magnitude <- 1e50

magnitude <- function(values) {
  max(0, values, -min(0, values, na.rm = TRUE), na.rm = TRUE)
}

# Asked only of a whole sample, since any one value may be near zero.
check_not_minute <- function(values, name) {
  largest <- magnitude(values)
  if (largest > 0 && largest < 1 / most_magnitude) {
    abort("limit", "`", name, "` is at most ", signif(largest, 2), ", too small to compute with. Take a smaller unit.")
  }
}

level_codes <- function(values, name, levels) {
  codes <- if (is.factor(values)) match(levels(values), levels)[values] else match(values, levels)
  unknown <- if (anyNA(codes)) distinct_text(values[is.na(codes)])
  if (length(unknown) > 0) {
    abort(
      "new_level", "`", name, "` has ", naming("level", unknown),
      ", which the fit never saw. It knows ", a_few(levels, most = 12), "."
    )
  }
  codes
}

as_levels <- function(values, name, design) {
  levels <- design$levels[[name]]
  codes <- level_codes(values, name, levels)
  # A factor of one level has no contrasts. As a constant, it is named among the aliased terms.
  if (length(levels) == 1) as.double(codes) else structure(codes, levels = levels, class = "factor")
}

check_rowwise <- function(designs) {
  terms <- unlist(lapply(designs, `[[`, "not_rowwise"))
  if (length(terms) > 0) {
    abort(
      "formula", ticked(unique(terms)), " depends on all the rows, so it would mean something else ",
      "in new data. Compute it as a column of the data, and fit again."
    )
  }
}
