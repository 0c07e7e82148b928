# Freezes a formula, so that it gives the same values for any rows in any R process.

check_formula <- function(formula, name, sides) {
  if (is.character(formula) && length(formula) == 1) {
    formula <- tryCatch(stats::as.formula(formula, globalenv()), error = function(error) formula)
  }
  if (!inherits(formula, "formula") || length(formula) != sides + 1) {
    wanted <- c("a one-sided formula, such as `~ time`", "a formula such as `y ~ time`")[sides]
    abort_argument(name, wanted, formula)
  }
  if (is.null(environment(formula))) environment(formula) <- globalenv()
  check_terms(formula[[sides + 1]], name)
  if (sides == 1 && !is.null(attr(stats::terms(formula), "offset"))) {
    abort("formula", "`", name, "` cannot have an `offset()`.")
  }
  formula
}

# R would read each of these without complaint, as something that was not meant.
check_terms <- function(term, name) {
  if (identical(term, quote(.))) abort("formula", "Name the terms of `", name, "` in place of `.`.")
  if (!is.call(term)) {
    return(invisible())
  }
  operator <- deparse1(term[[1]])
  if (operator %in% c("|", "||")) {
    abort(
      "formula", "`", name, "` has a `|`. Give the random effects as in `random = ~ time`, and the ",
      "grouping column as `subject`."
    )
  }
  if (operator == "^" && is.symbol(term[[2]])) {
    abort("formula", "`", name, "` has `", deparse1(term), "`. Write `I(", deparse1(term), ")`.")
  }
  if (operator %in% c("+", "-", "*", ":", "/", "(", "^")) lapply(term[-1], check_terms, name)
}

function_name <- function(call) {
  sub(".*::", "", deparse1(call[[1]]))
}

calendar_functions <- c(
  "as.Date", "as.POSIXct", "as.POSIXlt", "difftime", "format", "months", "quarters", "weekdays", "year", "month"
)

# Formulas see dates as days from the origin, so `visit > as.Date("2020-03-01")` would be silently wrong.
check_date_terms <- function(term, dates, columns, scope) {
  if (!is.call(term) || length(columns_in(term, dates)) == 0) {
    return(invisible())
  }
  arguments <- as.list(term)[-1]
  has_date <- any(vapply(arguments, deparse1, "", backtick = FALSE) %in% dates)
  is_calendar_value <- function(argument) {
    value <- if (length(columns_in(argument, columns)) == 0) evaluate_term(argument, NULL, scope)
    is_date(value) || is.character(value)
  }
  if (has_date && (function_name(term) %in% calendar_functions || any(vapply(arguments, is_calendar_value, NA)))) {
    abort(
      "formula", "In a formula, dates such as ", ticked(columns_in(term, dates)), " are numbers of days. ",
      "Compute `", deparse1(term), "` as a column of the data."
    )
  }
  lapply(arguments, check_date_terms, dates, columns, scope)
}

numeric_functions <- c(
  "(", "+", "-", "*", "/", "^", "<", "<=", ">", ">=", "I", "offset", "log", "log2", "log10", "log1p", "sqrt", "exp",
  "abs", "pmin", "pmax", "cut", "scale", "poly", "ns", "bs"
)

category_functions <- c("factor", "as.factor", "ordered", "as.ordered", "relevel")

# The names that a term takes as they are or through one of some `functions`, and not through one that may recode them.
unconverted_names <- function(term, functions, is_unconverted = TRUE) {
  if (!is.call(term)) {
    return(if (is.symbol(term) && is_unconverted) as.character(term))
  }
  unlist(lapply(as.list(term)[-1], unconverted_names, functions, function_name(term) %in% functions))
}

variables_of <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

# As model.frame() names them.
variable_names <- function(variables) {
  vapply(variables, function(variable) deparse1(variable, backtick = !is.symbol(variable)), "")
}

# An intercept counts.
has_terms <- function(terms) {
  attr(terms, "intercept") + length(labels(terms)) > 0
}

one_sided <- function(right, environment = baseenv()) {
  stats::as.formula(call("~", right), environment)
}

# The data columns in an expression. Other names must be constants that the formula can see.
columns_in <- function(expression, present) {
  if (is.symbol(expression)) {
    return(intersect(as.character(expression), present))
  }
  if (!is.call(expression) || deparse1(expression[[1]]) %in% c("::", ":::", "$", "@")) {
    return(character())
  }
  unique(unlist(lapply(as.list(expression)[-1], columns_in, present), use.names = FALSE))
}

formula_columns <- function(formula, data) {
  columns <- lapply(variables_of(stats::terms(formula)), function(variable) {
    found <- columns_in(variable, names(data))
    if (length(found) == 0 && "$" %in% called_names(variable)) {
      abort("column", "Write the columns of `data` without `$` in a formula: it has `", deparse1(variable), "`.")
    }
    others <- if (length(found) > 0) free_names(variable, found) else deparse1(variable)
    is_constant <- vapply(others, function(name) {
      value <- get0(name, environment(formula))
      length(found) > 0 && !is.null(value) && (is.list(value) || NROW(value) != nrow(data))
    }, NA)
    if (!all(is_constant)) abort_absent(absent_names(others[!is_constant]), names(data), "data")
    found
  })
  as.character(unique(unlist(columns)))
}

free_names <- function(expression, columns) {
  setdiff(columns_in(expression, all.vars(expression)), columns)
}

# From `log(dose)`, the name that was not found is `dose`.
absent_names <- function(texts) {
  unlist(lapply(texts, function(text) {
    expression <- tryCatch(str2lang(text), error = function(error) as.symbol(text))
    c(free_names(expression, NULL), text)[1]
  }))
}

evaluate_term <- function(expression, data, scope) {
  # An error in reading the data is not the term's.
  force(data)
  tryCatch(suppressWarnings(eval(expression, data, scope)), error = function(error) {
    abort("formula", "Could not compute `", deparse1(expression), "`: ", conditionMessage(error))
  })
}

# Puts values in place of constants and of summaries such as `mean(age)`, and stores the knots,
# centres and scales that functions such as `ns()` took from the data.
freeze_call <- function(expression, data, scope, is_inner = FALSE) {
  if (needs_no_freezing(expression, names(data))) {
    return(expression)
  }
  value <- evaluate_term(expression, data, scope)
  check_offset(expression, value)
  if (is.function(value) || is.language(value)) {
    return(expression)
  }
  if (length(columns_in(expression, names(data))) == 0 || NROW(value) != nrow(data)) {
    return(value)
  }
  for (i in seq_along(expression)[-1]) {
    expression[i] <- list(freeze_call(expression[[i]], data, scope, is_inner = TRUE))
  }
  stats::makepredictcall(value, freeze_levels(with_vector_argument(expression, data, scope), data, scope, is_inner))
}

# Once frozen, `poly()` would take the one column that `scale()` gives for a set of variables.
with_vector_argument <- function(call, data, scope) {
  if (function_name(call) == "poly") {
    call <- match.call(stats::poly, call)
    if (identical(ncol(evaluate_term(call$x, data, scope)), 1L)) call$x <- bquote(as.vector(.(call$x)))
  }
  call
}

check_offset <- function(term, value) {
  if (is.call(term) && function_name(term) == "offset" && is_text(value)) {
    abort("not_numeric", "`", deparse1(term), "` must be numeric, but holds ", a_few(distinct_text(value)), ".")
  }
}

# A value, a column, or an empty argument as in `x[, 1]`.
needs_no_freezing <- function(expression, columns) {
  !is.language(expression) || is.symbol(expression) && as.character(expression) %in% c("", columns)
}

# `relevel(factor(arm), "b")` and `factor(sex, labels = )` need all the levels, whichever rows they get.
freeze_levels <- function(call, data, scope, is_inner) {
  if (!function_name(call) %in% c("factor", "as.factor")) {
    return(call)
  }
  frozen <- match.call(factor, call)
  if (!is.null(frozen$levels) || !is_inner && is.null(frozen$labels)) {
    return(call)
  }
  frozen[[1]] <- quote(base::factor)
  unlabelled <- evaluate_term(frozen[names(frozen) != "labels"], data, scope)
  frozen$levels <- levels(unlabelled)
  frozen
}

# FALSE for terms such as `rank(x)` or `cut(x, 3)`, whose value in one row depends on the others.
is_rowwise <- function(expression, value, data, scope) {
  # Most rows may share one value, so the extremes are tried too.
  extremes <- if (!is.matrix(value)) extreme_rows(value)
  rows <- unique(c(round(c(0.3, 0.6, 1) * (nrow(data) - 1)) + 1, extremes))
  plain <- function(x) if (is_text(x)) as.character(x) else as.vector(x)
  all(vapply(rows, function(row) {
    alone <- tryCatch(evaluate_term(expression, take_rows(data, row), scope), error = identity)
    together <- if (is.matrix(value)) value[row, ] else value[row]
    # Some functions, such as relevel(), fail on one row without depending on the others.
    inherits(alone, "error") || isTRUE(all.equal(plain(alone), plain(together)))
  }, NA))
}

extreme_rows <- function(value) {
  if (is.character(value) || anyNA(unclass(value))) {
    return(order(value, method = "radix")[c(1, length(value))])
  }
  c(which.min(value), which.max(value))
}

without_environment <- function(formula) {
  environment(formula) <- NULL
  formula
}
