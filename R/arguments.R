# Checks of arguments, with errors that name the argument, what arrived and what is wanted.

abort_argument <- function(name, wanted, value) {
  abort("argument", "`", name, "` must be ", wanted, ", not ", describe_value(value), ".")
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && is.finite(value)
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
  if (!is.character(value) || length(value) != 1 || !value %in% choices) {
    abort_argument(name, paste("one of", a_few(choices, most = Inf)), value)
  }
  value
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
  if (!inherits(fit, "trajmix_fit")) abort_argument(name, "a fit from trajmix", fit)
  if (fit$format > fit_format) {
    abort("format", "This fit was saved by a later version of trajmix. Update the package.")
  }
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
  if (...length() == 0) {
    return(invisible())
  }
  given <- setdiff(names(substitute(list(...))), "")
  if (length(given) == 0) abort("argument", "Too many unnamed arguments: give each its full name.")
  hints <- peer_arguments[intersect(given, names(peer_arguments))]
  if (length(hints) == 0) hints <- "Arguments are matched by their full names."
  abort("argument", "Unknown argument ", ticked(given), ". ", paste(hints, collapse = " "))
}
