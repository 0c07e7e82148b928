# Checks of arguments, with errors that name the argument, what arrived and what is wanted.

abort_argument <- function(name, wanted, value) {
  abort("argument", "`", name, "` must be ", wanted, ", not ", describe_value(value), ".")
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && is.finite(value)
}

is_string <- function(value) {
  is.character(value) && length(value) == 1 && !is.na(value) && nzchar(trimws(value))
}

check_count <- function(value, name, least = 1, most = .Machine$integer.max) {
  if (!is_number(value) || value != round(value) || value < least || value > most) {
    range <- if (most < .Machine$integer.max) c("from", least, "to", most) else c("of at least", least)
    abort_argument(name, paste(c("one whole number", range), collapse = " "), value)
  }
  as.integer(value)
}

check_fraction <- function(value, name) {
  if (!is_number(value) || value <= 0 || value >= 1) {
    abort_argument(name, "one number between 0 and 1", value)
  }
  value
}

check_positive <- function(value, name) {
  if (!is_number(value) || value <= 0) abort_argument(name, "one positive number", value)
  unname(value)
}

check_flag <- function(value, name) {
  if (!isTRUE(value) && !isFALSE(value)) abort_argument(name, "TRUE or FALSE", value)
  value
}

# Like match.arg(), without partial matching.
check_choice <- function(value) {
  name <- deparse(substitute(value))
  choices <- eval(formals(sys.function(sys.parent()))[[name]])
  if (identical(value, choices)) {
    return(choices[1])
  }
  check_one_of(value, name, choices)
}

check_one_of <- function(value, name, choices, optional = FALSE) {
  is_valid <- if (is.null(value)) optional else is_string(value) && value %in% choices
  if (!is_valid) abort_argument(name, paste("one of", a_few(choices, most = 40)), value)
  value
}

check_some_of <- function(values, name, choices, optional = FALSE) {
  is_text <- is.character(values) && length(values) > 0
  is_valid <- if (is.null(values)) optional else is_text && all(values %in% choices)
  if (!is_valid) {
    unknown <- if (is_text) setdiff(values, choices) else values
    abort_argument(name, paste("one or more of", a_few(choices, most = 40)), unknown)
  }
  unique(values)
}

# `makers` are the functions that give a result of that `class`.
check_result <- function(value, name, class, makers, optional = FALSE) {
  is_valid <- if (is.null(value)) optional else inherits(value, class)
  if (!is_valid) abort_argument(name, paste("the result of", either_function(makers)), value)
}

# An unquoted name is the usual slip, and would otherwise end in "object not found".
check_column_name <- function(value, name, optional = TRUE) {
  wanted <- "the name of a column of `data`, in quotes"
  value <- tryCatch(value, error = function(error) {
    abort("argument", "`", name, "` must be ", wanted, ": ", conditionMessage(error), ".")
  })
  is_name <- is.character(value) && length(value) == 1 && !is.na(value)
  if (!is_name && !(optional && is.null(value))) abort_argument(name, wanted, value)
  value
}

check_data_frame <- function(value, name) {
  if (missing(value)) abort("argument", "`", name, "` is missing. Give the data frame that has the columns named.")
  if (!is.data.frame(value)) abort_argument(name, "a data frame", value)
  if (nrow(value) == 0) abort("no_data", "`", name, "` has no rows.")
}

check_fit <- function(fit, name = "fit") {
  if (inherits(fit, "trajmix_derived")) refuse_derived(fit)
  if (!inherits(fit, "trajmix_fit")) abort_argument(name, "a fit from trajmix", fit)
  if (fit$format > fit_format) {
    abort("format", "This fit was saved by a later version of trajmix. Update the package.")
  }
}

# What only the fits of each function have.
model_features <- c(
  fit_dual = "two class variables", fit_joint = "an event", fit_lca = "one set of items for each subject",
  fit_lta = "statuses that change over time"
)

abort_model <- function(fit, fitters, name = "fit", feature = model_features[fitters]) {
  abort(
    "argument", "This is about ", feature, ", which this model lacks. `", name, "` must be a fit from ",
    either_function(fitters), ", not ", describe_value(fit), "."
  )
}

check_several_classes <- function(fit) {
  if (fit$model$ng > 1) {
    return(invisible())
  }
  if (is_clusters(fit)) {
    abort("argument", "There is only one cluster, and this needs two or more. Take more with `pick_clusters()`.")
  }
  abort("argument", "`fit` has only one class, and this needs two or more. Refit with a larger `ng`.")
}

peer_arguments <- c(
  nwg = "For lcmm's `nwg = TRUE`, write `covariance = \"proportional\"`.",
  idiag = "For lcmm's `idiag = TRUE`, write `diagonal = TRUE`.",
  B = "For lcmm's `B`, use `start`, or leave it out: the search makes its own starts.",
  maxiter = "For lcmm's `maxiter`, write `control = trajmix_control(max_iterations = )`.",
  nproc = "For lcmm's `nproc`, write `control = trajmix_control(threads = )`.",
  var.time = "For lcmm's `var.time`, use `time`.",
  hazardtype = "For lcmm's `hazardtype`, write `baseline = \"class\"`, `\"proportional\"` or `\"common\"`.",
  hazardnodes = "For lcmm's `hazardnodes`, use `knots`, and include both ends.",
  TimeDepVar = "For lcmm's `TimeDepVar`, split follow-up into spells and write `start_stop = TRUE`.",
  nclass = "For poLCA's `nclass`, use `ng`.",
  nrep = "For poLCA's `nrep`, write nothing: the search makes as many starts as it needs.",
  probs.start = "For poLCA's `probs.start`, use `start`. To reorder classes, use `relabel_classes()`.",
  na.rm = "Missing values need no argument: each costs only itself."
)

check_no_dots <- function(...) {
  if (...length() > 0) abort_unknown(names(substitute(list(...))), sys.function(sys.parent()))
}

# What R and other packages hand to the methods of any model. Ignoring these changes no number.
customary_arguments <- c(
  "digits", "quote", "right", "na.print", "print.gap", "max", "width", "useSource", "complete", "use.fallback", "REML",
  "conf.int", "effects", "parametric", "rownames.force"
)

# For methods that other packages call, such as print(), coef() and tidy().
check_customary_dots <- function(...) {
  given <- names(substitute(list(...)))[-1]
  if (sum(given %in% customary_arguments) < ...length()) {
    abort_unknown(setdiff(given, customary_arguments), sys.function(sys.parent()))
  }
}

# `taker` is the function that was `given` these names.
abort_unknown <- function(given, taker) {
  given <- setdiff(given, c("", NA))
  if (length(given) == 0) abort("argument", "Too many unnamed arguments: give each its full name.")
  known <- setdiff(names(formals(taker)), "...")
  near <- known[utils::adist(given[1], known) <= nchar(known) %/% 4 | startsWith(known, given[1])]
  hints <- peer_arguments[intersect(given, names(peer_arguments))]
  if (length(hints) == 0 && length(near) > 0) hints <- paste0("Did you mean `", near[1], "`?")
  if (length(hints) == 0) hints <- "Arguments are matched by their full names."
  abort("argument", "Unknown argument ", ticked(given), ". ", paste(hints, collapse = " "))
}
