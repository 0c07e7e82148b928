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
    abort("formula", "`", name, "` cannot have an offset.")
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

variables_of <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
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
  tryCatch(suppressWarnings(eval(expression, data, scope)), error = function(error) {
    abort("formula", "Could not compute `", deparse1(expression), "`: ", conditionMessage(error))
  })
}

# Puts values in place of constants and of summaries such as `mean(age)`, and stores the knots,
# centres and scales that functions such as `ns()` took from the data.
freeze_call <- function(expression, data, scope) {
  if (!is.language(expression) || identical(expression, alist(, )[[1]])) {
    return(expression)
  }
  uses_data <- length(columns_in(expression, names(data))) > 0
  if (uses_data && is.symbol(expression)) {
    return(expression)
  }
  value <- evaluate_term(expression, data, scope)
  if (is.function(value) || is.language(value)) {
    return(expression)
  }
  if (!uses_data || NROW(value) != nrow(data)) {
    return(value)
  }
  for (i in seq_along(expression)[-1]) {
    expression[i] <- list(freeze_call(expression[[i]], data, scope))
  }
  stats::makepredictcall(value, expression)
}

# FALSE for terms such as `rank(x)` or `cut(x, 3)`, whose value in one row depends on the others.
is_rowwise <- function(expression, value, data, scope) {
  rows <- unique(round(c(0.3, 0.6, 1) * (nrow(data) - 1)) + 1)
  plain <- function(x) if (is_text(x)) as.character(x) else as.vector(x)
  all(vapply(rows, function(row) {
    alone <- tryCatch(evaluate_term(expression, take_rows(data, row), scope), error = identity)
    together <- if (is.matrix(value)) value[row, ] else value[row]
    # Some functions, such as relevel(), fail on one row without depending on the others.
    inherits(alone, "error") || isTRUE(all.equal(plain(alone), plain(together)))
  }, NA))
}

without_environment <- function(formula) {
  environment(formula) <- NULL
  formula
}
