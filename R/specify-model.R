#' A model without data
#'
#' Holds the arguments of a fitting function, for [specify_population()] to draw from or [simulate_study()] to fit.
#'
#' @param fitter A fitting function, such as `fit_lcmm`. Or a fit, a population or another result of
#'   `specify_model()`, whose arguments `...` then changes.
#' @param ... Arguments of the fitting function, other than the data and `control`. All but the first need their
#'   full names. `subject` is `"id"` and `time` is `"time"` unless you give them.
#' @param start A function of the data that returns a `start` for the fitting function, to study what happens without
#'   the search. By default each fit runs the whole search.
#' @return A list of class `trajmix_model`.
#' @examples
#' growth <- specify_model(fit_lcmm, y ~ time, ng = 2, random = ~time)
#' specify_model(growth, random = ~1)
#' @export
specify_model <- function(fitter, ..., start = NULL) {
  model <- if (is.function(fitter)) blank_model(fitter) else as_model(fitter, "fitter", parent.frame())
  changes <- list(...)
  first <- names(formals(model$fitter))[1]
  names(changes) <- c(names(changes), character(length(changes)))[seq_along(changes)]
  if (identical(names(changes)[1], "")) names(changes)[1] <- first
  if ("" %in% names(changes)) check_no_dots(NULL)
  refused <- intersect(names(changes), c("data", "event_data", "control"))
  if (length(refused) > 0) abort("argument", "A model without data takes no ", ticked(refused), ".")
  if (first %in% names(model$arguments)) changes <- expand_dots(changes, model$arguments)
  model$arguments[names(changes)] <- changes
  if (is.null(model$arguments[[first]])) abort("argument", "`", model$fitter, "()` needs `", first, "`.")
  model$arguments <- model$arguments[union(first, names(model$arguments))]
  if (!is.null(start) && !is.function(start)) abort_argument("start", "a function of the data", start)
  if (!missing(start)) model["start"] <- list(start)
  model
}

blank_model <- function(fitter) {
  fitters <- grep("^fit_", getNamespaceExports(topenv()), value = TRUE)
  name <- Find(function(name) identical(topenv()[[name]], fitter), fitters)
  if (is.null(name)) abort_argument("fitter", paste("one of", ticked(sort(fitters), most = Inf)), fitter)
  columns <- list(subject = "id", time = "time")
  new_model(list(fitter = name, arguments = columns[names(columns) %in% names(formals(fitter))]))
}

new_model <- function(recipe) {
  structure(recipe, class = "trajmix_model")
}

as_model <- function(x, name, caller) {
  if (inherits(x, "trajmix_population")) {
    return(new_model(open_recipe(x$truth, caller)))
  }
  if (is_fit_or_derived(x)) {
    check_fit(x)
    x <- new_model(open_recipe(x, caller))
    if (is.null(x$arguments$subject)) x$arguments$subject <- "id"
    # Drawn data have a row for each subject, and no counts of identical ones.
    x$arguments$freq <- NULL
  }
  if (!inherits(x, "trajmix_model")) abort_argument(name, "the result of `specify_model()`, or a fit", x)
  x
}

#' @export
print.trajmix_model <- function(x, ...) {
  check_customary_dots(...)
  writeLines(strwrap(model_text(x), exdent = 2))
  invisible(x)
}

# The call, without the arguments that are at their defaults.
model_text <- function(model) {
  shown <- vapply(Filter(length, model$arguments), argument_text, "")
  defaults <- vapply(formals(model$fitter), deparse1, "")
  defaults <- sub("^c[(]([^,]+),.*", "\\1", defaults)[names(shown)]
  shown <- shown[is.na(defaults) | shown != defaults]
  paste0(model$fitter, "(", toString(paste(names(shown), "=", shown)), ")")
}

argument_text <- function(value) {
  if (inherits(value, "trajmix_family")) {
    return(if (value$name == "gaussian") "gaussian()" else paste0("<", value$title, ">"))
  }
  if (is.list(value) || is.function(value) || is.matrix(value)) "..." else deparse1(value, control = NULL)
}

fit_planned <- function(model, data, start, control) {
  arguments <- c(model$arguments, list(data = data, start = start, control = control))
  suppressWarnings(do.call(model$fitter, arguments), classes = "trajmix_warning")
}

# The model, checked against `data` and frozen on them, at parameters that mean nothing.
unfitted <- function(model, data) {
  guess <- warm_start("supplied", function(model, spec) list(initial_parameters(model)$table), with_search = FALSE)
  fit_planned(model, data, guess, trajmix_control(seed = 1, max_iterations = 0, progress = FALSE))
}

# A function with all that it refers to, as a plain list that can be compared and sent to a worker.
pack_function <- function(value) {
  if (is.function(value)) structure(pack_value(value, ".packed", character()), class = "trajmix_packed") else value
}

unpack_function <- function(value) {
  if (inherits(value, "trajmix_packed")) unpack_value(value, ".packed") else value
}
