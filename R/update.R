# A fit keeps its arguments as plain values, so that it can be refitted anywhere.
with_recipe <- function(fit, fitter, call, arguments) {
  arguments$time <- fit$model$time
  columns <- c(names(fit$data), names(fit$event_data))
  fit$recipe <- list(fitter = fitter, arguments = map_formulas(arguments, function(formula) {
    structure(without_environment(formula), scope = formula_scope(formula, columns))
  }))
  written <- intersect(names(call), c(names(arguments), "data", "event_data"))
  fit$call <- as.call(c(as.symbol(fitter), lapply(stats::setNames(nm = written), function(name) {
    shown_argument(name, call[[name]], arguments[[name]])
  })))
  fit
}

# Under do.call() the call holds the values themselves, the whole data frame among them.
shown_argument <- function(name, written, value) {
  if (!is.list(value) && !name %in% c("data", "event_data")) {
    return(if (inherits(value, "formula")) without_environment(value) else value)
  }
  if (is_plain_code(written)) written else as.symbol(name)
}

is_plain_code <- function(code) {
  if (is.call(code)) {
    return(is.null(attributes(code)) && all(vapply(as.list(code), is_plain_code, NA)))
  }
  is.symbol(code) || is.atomic(code) && length(code) <= 1
}

# Changes every formula among nested settings.
map_formulas <- function(settings, change) {
  if (inherits(settings, "formula")) {
    return(change(settings))
  }
  if (is.list(settings) && !is.data.frame(settings)) settings[] <- lapply(settings, map_formulas, change)
  settings
}

recipe_arguments <- function(fit, caller) {
  map_formulas(fit$recipe$arguments, function(formula) {
    environment(formula) <- unpack_scope(attr(formula, "scope"), caller)
    structure(formula, scope = NULL)
  })
}

#' Refit a model with changes
#'
#' The fit's own copy of the data is used, so this works in a new R process too. A model that needs
#' further columns takes them from the data frame named in the original call, provided that it is
#' still there and unchanged.
#'
#' @param object A fit from trajmix.
#' @param formula Formula: a change to the model's first formula, such as `. ~ . + sex`.
#' @param ... Named arguments of the fitting function. A formula may use `.` for the old one.
#' @return A new fit.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' update(fit, ng = 2)
#' update(fit, . ~ . + Sex)
#' @export
update.trajmix_fit <- function(object, formula, ...) {
  check_fit(object, "object")
  caller <- parent.frame()
  changes <- list(...)
  if (length(changes) > 0 && (is.null(names(changes)) || "" %in% names(changes))) check_no_dots(NULL)
  arguments <- recipe_arguments(object, caller)
  if (!missing(formula)) {
    if (inherits(formula, "formula") && !inherits(arguments[[1]], "formula")) {
      if (has_items(object$model)) abort("argument", "Name the formula to change, as in `classmb = ~ . + x`.")
      abort("argument", "This model has a formula for each outcome. Give a new list as `", names(arguments)[1], "`.")
    }
    changes[[names(arguments)[1]]] <- formula
  }
  changes <- expand_dots(changes, arguments)
  arguments$control <- object$control
  arguments[names(changes)] <- changes
  arguments <- c(arguments, data_for_update(object, arguments, caller))
  fit <- do.call(object$recipe$fitter, arguments)
  kept <- intersect(names(fit$call)[-1], c(names(object$call), names(changes)))
  fit$call <- fit$call[c(1, match(kept, names(fit$call)))]
  with_written_code(fit, match.call(expand.dots = TRUE), object$call)
}

# Data and settings appear in the call as the user wrote them, in the update or before it.
with_written_code <- function(fit, written, before) {
  for (name in intersect(names(fit$call), c("data", "event_data", names(Filter(is.list, fit$recipe$arguments))))) {
    code <- if (name %in% names(written)) written[[name]] else before[[name]]
    if (is.language(code) && is_plain_code(code)) fit$call[[name]] <- code
  }
  fit
}

# Puts the old formula in place of `.`. Left out, `mixture` stood for all the fixed effects.
expand_dots <- function(changes, arguments) {
  if (is.null(arguments$mixture) && inherits(arguments[[1]], "formula")) arguments$mixture <- arguments[[1]][-2]
  for (name in intersect(names(changes), names(Filter(is.language, arguments)))) {
    if (inherits(changes[[name]], "formula") && "." %in% all.vars(changes[[name]])) {
      changes[[name]] <- stats::update(arguments[[name]], changes[[name]])
    }
  }
  changes
}

# The data frames that `arguments` lack.
data_for_update <- function(fit, arguments, caller) {
  wanted <- setdiff(c("data", intersect("event_data", names(fit$call))), names(arguments))
  if (length(wanted) > 0) check_has_data(fit)
  named <- unlist(arguments[c("subject", "time", "weights", "cluster", "clock", "entry", "items", "group", "freq")])
  map_formulas(arguments, function(formula) named <<- c(named, all.vars(formula)))
  known <- c(names(fit$data), names(fit$event_data), names(arguments$data), names(arguments$event_data))
  map_formulas(fit$recipe$arguments, function(formula) known <<- c(known, names(attr(formula, "scope"))))
  settings <- c(list(arguments$dropout), arguments$outcomes, if (is.list(arguments$fixed)) arguments$fixed)
  of_settings <- lapply(Filter(is.list, settings), function(x) {
    Filter(is.character, x[c("time", "admin_censored", "end")])
  })
  others <- setdiff(c(named, unlist(of_settings)), known)
  if (length(others) == 0) {
    return(fit[wanted])
  }
  originals <- lapply(stats::setNames(nm = wanted), original_frame, fit, caller)
  is_lost <- vapply(originals, is.null, NA)
  if (any(is_lost) && !all(others %in% unlist(lapply(originals, names)) | vapply(others, exists, NA, caller))) {
    abort("column", "The fit keeps only the columns that it used. Pass `data` to add ", ticked(others), ".")
  }
  replace(originals, is_lost, fit[wanted[is_lost]])
}

# The data frame named in the call, if it is still there and unchanged.
original_frame <- function(name, fit, caller) {
  original <- tryCatch(eval(fit$call[[name]], caller), error = function(error) NULL)
  kept <- fit[[name]]
  numbered <- with_row_numbers(fit$model, original)
  is_same <- is.data.frame(original) && all(names(kept) %in% names(numbered)) &&
    identical(take_columns(numbered, names(kept)), kept)
  if (is_same) original
}

#' @export
formula.trajmix_fit <- function(x, ...) {
  check_no_dots(...)
  arguments <- recipe_arguments(x, parent.frame())
  if (has_items(x$model)) {
    items <- as.call(lapply(c("cbind", arguments$items), as.symbol))
    return(stats::as.formula(call("~", items, arguments$classmb[[2]]), environment(arguments$classmb)))
  }
  formulas <- list()
  map_formulas(arguments[[1]], function(formula) if (length(formula) == 3) formulas <<- c(formulas, formula))
  if (length(formulas) == 1) formulas[[1]] else formulas
}
