# The processor time of every export and method on one thread, beside that of the fit.
# `width` runs every case of width-cases.R, and `width-growth` and so on run one.

width_sizes <- c(small = 300, large = 20000)

# The seconds and the `value` of one run of a call, or NULL if it is refused or needs a package that is not installed.
run_call <- function(call, scope) {
  set.seed(1)
  before <- proc.time()
  tryCatch(trajmix_error = function(error) NULL, packageNotFoundError = function(error) NULL, {
    utils::capture.output(value <- suppressMessages(suppressWarnings(eval(call, scope))))
    list(seconds = sum((proc.time() - before)[1:2]), value = value)
  })
}

# A full collection of R's garbage takes tenths of a second, and falls on any call. So the fit runs twice, as does a
# tool that misses its target, and the lesser time counts.
time_call <- function(call, scope) {
  run <- run_call(call, scope)
  if (is.null(run) || kind_of(call) != "tool" || run$seconds <= get0("fit_seconds", scope, ifnotfound = 0)) {
    return(run)
  }
  replace(run, "seconds", min(run$seconds, run_call(call, scope)$seconds))
}

kind_of <- function(call) {
  switch(deparse1(call[[1]]), draw = "plot", refits = "refit", other_program = "other", "tool")
}

# The registered methods of other packages' generics: their `generic` and `class`, and the `caller`.
public_methods <- function() {
  methods <- parseNamespaceFile("trajmix", dirname(find.package("trajmix")))$S3methods
  is_public <- !is.na(methods[, 4]) | vapply(methods[, 1], exists, NA)
  methods <- methods[is_public & vapply(methods[, 4], function(name) is.na(name) || installed(name), NA), ]
  caller <- ifelse(is.na(methods[, 4]), paste0("`", methods[, 1], "`"), paste0(methods[, 4], "::", methods[, 1]))
  data.frame(generic = methods[, 1], class = methods[, 2], caller)
}

# These are reached through another call: plot(), emmeans() and those in width-calls.R.
indirect_generics <- c("autoplot", "emm_basis", "recover_data", "update")

# A call of each of the `methods` on the object that is called `name`.
method_calls <- function(methods, name) {
  methods <- methods[!duplicated(methods$generic) & !methods$generic %in% indirect_generics, ]
  lapply(sprintf(c("%s(%s)", "draw(%s(%s))")[1 + (methods$generic == "plot")], methods$caller, name), str2lang)
}

# Times the calls in turn, and the methods of each result. `seen` has the `methods`, which are `timed` once
# at each size unless they are a fit's.
time_calls <- function(calls, scope, seen) {
  do.call(rbind, Map(function(call, name) {
    if (!all(intersect(all.vars(call), names(calls)) %in% ls(scope))) {
      return(NULL)
    }
    run <- time_call(call, scope)
    if (is.null(run)) {
      return(NULL)
    }
    if (nzchar(name)) scope[[name]] <- run$value
    if (name == "fit") scope$fit_seconds <- max(run$seconds, 0.2)
    count <- if (identical(call[[1]], quote(refits))) call[[2]] else 1
    rbind(timing_row(call, run$seconds / count), time_methods(run$value, name == "fit", scope, seen))
  }, calls, methods::allNames(calls)))
}

time_methods <- function(value, is_fit, scope, seen) {
  own <- seen$methods$class %in% class(value) & (is_fit | !seen$timed)
  seen$timed <- seen$timed | own
  name <- if (is_fit) "fit" else class(value)[1]
  do.call(rbind, lapply(method_calls(seen$methods[own, ], name), function(call) {
    run <- time_call(call, list2env(stats::setNames(list(value), name), parent = scope))
    if (!is.null(run)) rbind(timing_row(call, run$seconds), time_methods(run$value, FALSE, scope, seen))
  }))
}

timing_row <- function(call, seconds) {
  kind <- kind_of(call)
  data.frame(call = deparse1(if (kind == "tool") call else call[[length(call)]]), kind, seconds)
}

time_case <- function(case, size, seen) {
  subjects <- c(case[[size]], width_sizes[[size]])[1]
  data <- case$data(subjects)
  scope <- list2env(list(data = data, first = data[!duplicated(data$id), ], one = threads(1), folder = tempfile()))
  calls <- c(fit = case$fit, if (is.null(case$calls)) model_calls else case$calls, case$also[[size]])
  rows <- time_calls(calls, scope, seen)
  if (is.null(scope$fit)) stop("The fit was refused: ", deparse1(case$fit), call. = FALSE)
  rows$kind[1] <- "fit"
  cbind(subjects, rows, fits = round(rows$seconds / rows$seconds[1], 2))[rows$kind != "other", ]
}

# A row for each call, and the `methods` with whether each was `timed`.
sweep_width <- function(names) {
  seen <- list2env(list(methods = public_methods()))
  # The first plot loads ggplot2 and the fonts.
  draw(plot(fit_growth(growth_data(50, 1), threads(1), 1)))
  by_size <- lapply(names(width_sizes), function(size) {
    seen$timed <- logical(nrow(seen$methods))
    rows <- lapply(names, function(name) cbind(size, case = name, time_case(width_cases()[[name]], size, seen)))
    list(rows = do.call(rbind, rows), timed = seen$timed)
  })
  list(
    rows = do.call(rbind, lapply(by_size, `[[`, "rows")), methods = seen$methods,
    timed = Reduce(`|`, lapply(by_size, `[[`, "timed"))
  )
}

show_worst <- function(title, rows, by, most = 25) {
  rows <- utils::head(rows[order(-rows[[by]]), c("case", "subjects", "call", "seconds", "fits")], most)
  rows$call <- format(strtrim(rows$call, 70))
  cat("\n", title, "\n", sep = "")
  print(rows, row.names = FALSE, digits = 3)
}

show_untimed <- function(found) {
  called <- unlist(lapply(found$rows$call, function(call) all.names(str2lang(call))))
  methods <- with(found$methods, paste0(generic, ".", class))
  untimed <- c(setdiff(getNamespaceExports("trajmix"), called), methods[!found$timed])
  cat("\nNot timed: ", if (length(untimed) == 0) "nothing" else toString(sort(untimed)), ".\n", sep = "")
}

report_width <- function(names) {
  options(width = 200)
  found <- sweep_width(names)
  large <- split(found$rows[found$rows$size == "large", ], ~kind)
  cat(nrow(found$rows), "calls were timed. `fits` is the time as a multiple of the fit's.\n")
  show_worst("The fits", found$rows[found$rows$kind == "fit", ], "subjects", Inf)
  for (name in names) show_worst(paste("Slowest tools:", name), large$tool[large$tool$case == name, ], "fits", 8)
  if (!is.null(large$refit)) show_worst("For each refit", large$refit, "fits", 10)
  show_worst("Slowest plots", found$rows[found$rows$kind == "plot", ], "seconds", 10)
  show_worst("Slowest on small data", found$rows[found$rows$size == "small", ], "seconds", 10)
  if (identical(names, names(width_cases()))) show_untimed(found)
  invisible(found)
}

studies$width <- function() report_width(names(width_cases()))

studies[paste0("width-", names(width_cases()))] <- lapply(names(width_cases()), function(name) {
  function() report_width(name)
})
