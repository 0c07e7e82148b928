# Packs the functions and constants that a formula refers to as plain lists, so that a fit holds no
# environment and still works where they are not defined.

pack_scope <- function(names, environment, packing = character()) {
  names <- setdiff(names, packing)
  values <- mget(names, environment, inherits = TRUE, ifnotfound = list(NULL))
  from_base <- vapply(names, function(name) identical(values[[name]], baseenv()[[name]]), NA)
  Map(pack_value, values[!from_base], names[!from_base], MoreArgs = list(packing = packing))
}

pack_value <- function(value, name, packing) {
  if (typeof(value) != "closure") {
    return(list(value = value))
  }
  home <- environment(value)
  top <- topenv(home)
  package <- if (isNamespace(top)) unname(getNamespaceName(top)) else "base"
  if (identical(home, top) && identical(asNamespace(package)[[name]], value)) {
    return(list(package = package, name = name))
  }
  list(
    package = package,
    definition = as.list(unclass(utils::removeSource(value))),
    scope = pack_scope(codetools::findGlobals(value), home, c(packing, name))
  )
}

unpack_scope <- function(packed, parent = baseenv()) {
  scope <- new.env(parent = parent)
  for (name in names(packed)) assign(name, unpack_value(packed[[name]], name), envir = scope)
  scope
}

unpack_value <- function(packed, name) {
  if (is.null(packed$package)) {
    return(packed$value)
  }
  home <- asNamespace(packed$package)
  if (is.null(packed$definition)) {
    return(home[[packed$name]])
  }
  scope <- unpack_scope(packed$scope, home)
  assign(name, as.function(packed$definition, scope), envir = scope)
}

called_names <- function(expression) {
  if (!is.call(expression)) {
    return(character())
  }
  head <- if (is.symbol(expression[[1]])) as.character(expression[[1]])
  unique(c(head, unlist(lapply(as.list(expression)[-1], called_names), use.names = FALSE)))
}

# The scope of a formula: its functions, and those constants that are no data sets.
formula_scope <- function(formula, columns) {
  scope <- environment(formula)
  constants <- Filter(function(name) !is.data.frame(get0(name, scope)), free_names(formula, columns))
  functions <- mget(called_names(formula), scope, "function", list(NULL), inherits = TRUE)
  pack_scope(c(names(functions), constants), list2env(functions, parent = scope))
}
