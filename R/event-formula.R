# Reads `Surv(...) ~ ...` without calling Surv(), which would recode the status.

# The expressions for the `entry`, `exit`, `right` end of an interval and `status`, where there are any.
survival_parts <- function(response, entry) {
  usage <- " Write `Surv(exit, status)`, `Surv(entry, exit, status)` or `Surv(left, right, type = \"interval2\")`."
  call <- surv_arguments(response)
  given <- unname(call[intersect(c("time", "time2", "event"), names(call))])
  is_interval <- identical(call[["type"]], "interval2")
  is_known <- is.null(call[["type"]]) || is.character(call$type) && call$type %in% c("right", "counting", "mstate")
  if (is.null(call[["time"]]) || (if (is_interval) length(given) != 2 else !is_known)) {
    abort("formula", "The left side of `survival` is `", deparse1(response), "`.", usage)
  }
  by_count <- list("exit", c("exit", "status"), c("entry", "exit", "status"))
  roles <- if (is_interval) c("exit", "right") else by_count[[length(given)]]
  if (!is.null(entry) && "entry" %in% roles) abort("argument", "`survival` has an entry time already.")
  c(stats::setNames(given, roles), if (!is.null(entry)) list(entry = as.symbol(entry)))
}

# By their full names, or NULL if this is no call of Surv() that can be read.
surv_arguments <- function(response) {
  signature <- function(time, time2, event, type) NULL
  if (is.call(response) && function_name(response) == "Surv") {
    tryCatch(as.list(match.call(signature, response)), error = function(error) NULL)
  }
}

unsupported_terms <- c(
  cause = "Every cause has its own effects: write the covariate alone.",
  strata = "Use the variable as a covariate, or fit the strata apart.",
  cluster = "Use the argument `cluster`.", frailty = "The classes take the place of a frailty.",
  tt = "Use spells, with `start_stop = TRUE`.", mixture = "Put whole terms inside it, as in `mixture(x + x:z)`."
)

# The one-sided formulas of `all` the covariates, and of the class-`specific` ones.
hazard_formulas <- function(survival, argument = "survival") {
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
    abort("formula", "`", argument, "` cannot use `", name, "()` in this way. ", unsupported_terms[[name]])
  }
  check_terms(all[[2]], argument)
  check_has_intercept(all, argument)
  list(all = all, specific = one_sided(specific, environment(survival)))
}
