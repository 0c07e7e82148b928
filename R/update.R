# A fit keeps its arguments as plain values, so that it can be refitted anywhere.
with_recipe <- function(fit, fitter, call, arguments) {
  arguments$time <- fit$model$time
  is_formula <- vapply(arguments, inherits, NA, "formula")
  scopes <- lapply(arguments[is_formula], formula_scope, names(fit$data))
  arguments[is_formula] <- lapply(arguments[is_formula], without_environment)
  fit$recipe <- list(fitter = fitter, arguments = arguments, scopes = scopes)
  # Under do.call() the call holds the values themselves, the whole data frame among them.
  written <- intersect(names(call), c(names(arguments), "data"))
  shown <- arguments[setdiff(written, "data")]
  shown$data <- if (is.language(call$data)) call$data else quote(data)
  fit$call <- as.call(c(as.symbol(fitter), shown[intersect(written, names(shown))]))
  fit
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
  arguments <- object$recipe$arguments
  if (!missing(formula)) changes[[names(arguments)[1]]] <- formula
  for (name in names(object$recipe$scopes)) {
    environment(arguments[[name]]) <- unpack_scope(object$recipe$scopes[[name]], caller)
  }
  changes <- expand_dots(changes, arguments)
  arguments$control <- object$control
  arguments[names(changes)] <- changes
  if (is.null(arguments$data)) arguments$data <- data_for_update(object, arguments, caller)
  fit <- do.call(object$recipe$fitter, arguments)
  kept <- intersect(names(fit$call)[-1], c(names(object$call), names(changes)))
  fit$call <- fit$call[c(1, match(kept, names(fit$call)))]
  written <- match.call(expand.dots = TRUE)$data
  if (is.null(written) || is.language(written)) fit$call$data <- c(written, object$call$data)[[1]]
  fit
}

# Puts the old formula in place of `.`. Left out, `mixture` stood for all the fixed effects.
expand_dots <- function(changes, arguments) {
  if (is.null(arguments$mixture)) arguments$mixture <- arguments[[1]][-2]
  for (name in intersect(names(changes), names(Filter(is.language, arguments)))) {
    if (inherits(changes[[name]], "formula") && "." %in% all.vars(changes[[name]])) {
      changes[[name]] <- stats::update(arguments[[name]], changes[[name]])
    }
  }
  changes
}

data_for_update <- function(fit, arguments, caller) {
  check_has_data(fit)
  formulas <- Filter(function(argument) inherits(argument, "formula"), arguments)
  named <- c(unlist(lapply(formulas, all.vars)), unlist(arguments[c("subject", "time", "weights", "cluster")]))
  others <- setdiff(named, c(names(fit$data), unlist(lapply(fit$recipe$scopes, names))))
  if (length(others) == 0) {
    return(fit$data)
  }
  original <- tryCatch(eval(fit$call$data, caller), error = function(error) NULL)
  is_same <- is.data.frame(original) && all(names(fit$data) %in% names(original)) &&
    identical(take_columns(original, names(fit$data)), fit$data)
  if (is_same) {
    return(original)
  }
  if (!all(vapply(others, exists, NA, caller))) {
    abort("column", "The fit keeps only the columns that it used. Pass `data` to add ", ticked(others), ".")
  }
  fit$data
}

#' @export
formula.trajmix_fit <- function(x, ...) {
  formula <- x$recipe$arguments[[1]]
  environment(formula) <- unpack_scope(x$recipe$scopes[[1]], parent.frame())
  formula
}
