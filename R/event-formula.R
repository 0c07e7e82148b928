# Reads `Surv(...) ~ ...` without calling Surv(), which would recode the status.

# The expressions for the `entry`, `exit`, `right` end of an interval and `status`, where there are any.
survival_parts <- function(response, entry) {
  usage <- " Write `Surv(exit, status)`, `Surv(entry, exit, status)` or `Surv(left, right, type = \"interval2\")`."
  signature <- function(time, time2, event, type) NULL
  call <- if (is.call(response) && function_name(response) == "Surv") {
    tryCatch(as.list(match.call(signature, response)), error = function(error) NULL)
  }
  given <- unname(call[intersect(c("time", "time2", "event"), names(call))])
  is_interval <- identical(call[["type"]], "interval2")
  is_known <- is.null(call[["type"]]) || is.character(call$type) && call$type %in% c("right", "counting", "mstate")
  if (is.null(call[["time"]]) || (if (is_interval) length(given) != 2 else !is_known)) {
    abort("formula", "The left side of `survival` is `", deparse1(response), "`.", usage)
  }
  roles <- if (is_interval) c("exit", "right") else list("exit", c("exit", "status"), c("entry", "exit", "status"))[[length(given)]]
  if (!is.null(entry) && "entry" %in% roles) abort("argument", "`survival` has an entry time already.")
  c(stats::setNames(given, roles), if (!is.null(entry)) list(entry = as.symbol(entry)))
}

unsupported_terms <- c(
  cause = "Every cause has its own effects: write the covariate alone.",
  strata = "Use the variable as a covariate, or fit the strata apart.",
  cluster = "Use the argument `cluster`.", frailty = "The classes take the place of a frailty.",
  tt = "Use spells, with `start_stop = TRUE`.", mixture = "Put whole terms inside it, as in `mixture(x + x:z)`."
)

# The one-sided formulas of `all` the covariates, and of the class-`specific` ones.
hazard_formulas <- function(survival) {
  specific <- quote(-1)
  unwrap <- function(term) {
    if (!is.call(term)) {
      return(term)
    }
    if (function_name(term) == "mixture" && length(term) == 2) {
      specific <<- call("+", specific, term[[2]])
      return(term[[2]])
    }
    if (function_name(term) == "+") term[-1] <- lapply(term[-1], unwrap)
    term
  }
  all <- survival[-2]
  all[[2]] <- unwrap(all[[2]])
  for (name in intersect(sub("^cause[0-9]+$", "cause", called_names(all[[2]])), names(unsupported_terms))) {
    abort("formula", "`survival` cannot use `", name, "()` in this way. ", unsupported_terms[[name]])
  }
  check_terms(all[[2]], "survival")
  check_has_intercept(all, "survival")
  list(all = all, specific = stats::as.formula(call("~", specific), environment(survival)))
}

# The values of the status that are `causes`, their `names`, and those that mean `censored`.
status_coding <- function(design, data, censored) {
  if (is.null(design)) {
    return(list(causes = 1, names = "event"))
  }
  columns <- take_columns(data, design$columns)
  for (name in names(columns)) check_no_missing_marks(columns[[name]], name)
  values <- raw_values(design, plain_columns(columns, column_codes(columns, NULL)))
  levels <- sort(unique(if (is.factor(values)) values else as.vector(values)), method = "radix")
  if (is.factor(levels)) levels <- as.character(levels)
  labels <- value_labels(design, data)
  censored <- if (is.null(censored)) default_censored(levels, design$label) else check_censored(censored, levels, labels)
  causes <- levels[!levels %in% censored]
  if (length(causes) == 0) abort("no_events", "`", design$label, "` has no events.")
  if (length(causes) > 10) abort("status", "`", design$label, "` has ", length(causes), " causes. Is it the status?")
  names <- if (is.character(causes)) causes else paste("cause", causes)
  names[causes %in% labels] <- names(labels)[match(causes, labels, 0)]
  list(causes = causes, censored = censored, names = if (length(causes) == 1) "event" else names)
}

default_censored <- function(levels, label) {
  is_plain <- is.numeric(levels) && all(levels >= 0 & is_whole(levels)) && (0 %in% levels || all(levels == 1))
  if (!is.logical(levels) && !is_plain) {
    abort(
      "status", "The status `", label, "` has ", naming("value", levels), ", and it is not clear which means no event. ",
      "Name it with `censored =`, or write `censored = NA` if all are causes."
    )
  }
  0
}

check_censored <- function(censored, levels, labels) {
  if (is.factor(censored)) censored <- as.character(censored)
  if (is.character(censored) && all(censored %in% names(labels))) censored <- unname(labels[censored])
  if (!is.atomic(censored) || length(censored) == 0 || !all(censored %in% c(levels, NA, if (!is.character(levels)) 0))) {
    abort_argument("censored", paste("among the values of the status,", a_few(levels, most = 8)), censored)
  }
  censored[!is.na(censored)]
}

# 0 for no event, and otherwise the number of the cause.
cause_numbers <- function(coding, values, label) {
  if (is.factor(values)) values <- as.character(values)
  number <- ifelse(values %in% coding$censored, 0L, match(values, coding$causes))
  unknown <- unique(values[is.na(number) & !is.na(values)])
  if (length(unknown) > 0) abort("new_level", "The status `", label, "` has ", naming("value", unknown), ", which the fit never saw.")
  number
}
