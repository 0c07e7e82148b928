# Runs one function on one kind of input, and says what is wrong with the result.

# A kind of input. It `needs` roles or traits of a function, as in "y|count visits !exit", and changes the `data`,
# the `call`, the `settings` or, where a function learns, its `arguments`. If it `refits`, predictions come
# from fits to the changed data. `newdata` changes those further, for results by row or subject.
input <- function(needs, ..., data = identity, call = identity, settings = NULL, arguments = NULL, refits = TRUE) {
  list(needs = needs, data = data, call = call, settings = settings, arguments = arguments, refits = refits, ...)
}

applies_to <- function(kind, entry) {
  all(vapply(strsplit(strsplit(kind$needs, " ")[[1]], "|", fixed = TRUE), function(choices) {
    any(sub("!", "", choices) %in% entry$has != startsWith(choices, "!"))
  }, NA))
}

role_of <- function(name) {
  sub("[.][0-9]$", "", name)
}

# A change of the data. Each argument gives the new values of the columns with that role, from the old ones as `.`.
# It may use `at`, for subject 7's first row, and `then`, for their second.
setting <- function(...) {
  changes <- as.list(substitute(list(...)))[-1]
  scope <- parent.frame()
  function(data) {
    old <- c(data, list(at = data$person == 7 & data$visit == 1, then = data$person == 7 & data$visit == 2))
    for (name in names(data)[role_of(names(data)) %in% names(changes)]) {
      data[[name]] <- eval(changes[[role_of(name)]], c(old, list(. = old[[name]], name = name)), scope)
    }
    data
  }
}

keeping <- function(condition) {
  condition <- substitute(condition)
  function(data) data[eval(condition, data), ]
}

rewrite_call <- function(call, change) {
  if (!is.call(call)) {
    return(change(call))
  }
  change(as.call(c(call[[1]], lapply(as.list(call)[-1], rewrite_call, change))))
}

# A change of the call. Each argument is what formulas have in place of the columns with that role, which are `.`.
writing <- function(...) {
  changes <- as.list(substitute(list(...)))[-1]
  function(call) {
    rewrite_call(call, function(part) {
      new <- if (is.symbol(part)) changes[[role_of(as.character(part))]]
      if (is.null(new)) part else do.call(substitute, list(new, list(. = part)))
    })
  }
}

# The `value` or `error` of a call, its `warnings`, and the `data` that it was given.
run_input <- function(entry, kind, fit) {
  data <- kind$data(entry$data)
  if (!is.null(kind$newdata) && any(c("rows", "subjects") %in% entry$has)) data <- kind$newdata(data, entry)
  call <- kind$call(entry$call)
  if ("learns" %in% entry$has) call[names(kind$arguments)] <- kind$arguments
  scope <- c(list(data = data, fit = fit), replace(call_settings, names(kind$settings), kind$settings))
  run <- list(data = data, warnings = list())
  note <- function(warning) {
    run$warnings[[class(warning)[1]]] <<- paste(run$warnings[[class(warning)[1]]], conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  found <- tryCatch(list(value = withCallingHandlers(eval(call, scope), warning = note)), error = function(error) {
    list(error = error)
  })
  c(run, found)
}

# A function that runs any entry on one kind of input, once.
input_runner <- function(kind) {
  runs <- list()
  run <- function(name) {
    entry <- input_functions[[name]]
    if (is.null(runs[[name]])) {
      is_refitted <- !is.null(entry$fit) && kind$refits &&
        applies_to(kind, list(has = c(input_functions[[entry$fit]]$has, "predicts", "rows")))
      fit <- if (!is.null(entry$fit)) (if (is_refitted) run else run_clean)(entry$fit)$value
      runs[[name]] <<- run_input(entry, kind, fit)
    }
    runs[[name]]
  }
  run
}
run_clean <- input_runner(input(""))

# The `person` whom each line of a table is about. It is NA if the id did not come back as it was given.
persons_in <- function(table, data) {
  given <- data[[names(table)[1]]]
  found <- match(unclass(table[[1]]), unclass(given))
  is_unchanged <- identical(class(table[[1]]), class(given)) || inherits(given, "haven_labelled")
  data$person[if (is_unchanged) found else NA * found]
}

# A result's numbers that no coding or unit of a covariate changes. Those about subjects are `keyed`, and in order.
numbers_of <- function(run) {
  value <- run$value
  if (inherits(value, c("trajmix_fit", "trajmix_clusters"))) {
    return(numbers_of(list(value = class_probs(value), data = run$data)))
  }
  if (inherits(value, "dist")) {
    rank <- order(stats::na.omit(unique(run$data$person)))
    return(list(values = unname(as.matrix(value)[rank, rank])))
  }
  switch(class(value)[1],
    trajmix_predictors = list(values = cbind(value$tests$statistic)),
    trajmix_characteristics = list(values = cbind(sort(tidy(value)$n), tidy(value)$p.value)),
    trajmix_distal = ,
    trajmix_accuracy = list(values = as.matrix(tidy(value)[c("estimate", "std.error")])),
    keyed_numbers(value, run$data)
  )
}

keyed_numbers <- function(table, data) {
  key <- if (is.null(table[["person"]])) persons_in(table, data) else table$person + table$visit / 10
  values <- as.matrix(table[grepl("^[a-z_]*prob|estimate|conf[.]|[.]fitted", names(table))])
  list(key = sort(key), values = unname(values[order(key, na.last = NA), , drop = FALSE]))
}

text_of <- function(value) {
  printed(if (inherits(value, "trajmix_fit")) summary(value) else value)
}

# Each of these returns what is wrong, in words, or NULL.

unless <- function(is_right, ...) {
  if (!isTRUE(is_right)) paste(c(...), collapse = " ")
}

number_faults <- function(run, reference, kind, entry) {
  found <- numbers_of(run)
  wanted <- numbers_of(reference)
  if ("outcome" %in% entry$has) found$values <- found$values / c(kind$unit, 1)[1]
  if (!is.null(kind$newdata) && !is.null(wanted$key)) wanted$values <- wanted$values[wanted$key %in% found$key, ]
  extra <- if ("predicts" %in% entry$has) which(!found$key %in% wanted$key)
  unanswered <- found$values[extra, ]
  if (length(extra) > 0) found$values <- found$values[-extra, ]
  is_same <- length(found$values) == length(wanted$values) && all(is.na(c(found$values)) == is.na(c(wanted$values)))
  gap <- if (is_same) max(abs(c(found$values) - c(wanted$values)), na.rm = TRUE) else Inf
  c(
    unless(gap < 1e-3, "differs by", gap),
    unless(!isTRUE(kind$is_unanswered) || all(is.na(unanswered)), "answers without the value")
  )
}

likelihood_faults <- function(run, reference, kind) {
  both <- lapply(list(run, reference), function(run) logLik(run$value))
  c(
    unless(attr(both[[1]], "df") == attr(both[[2]], "df"), "has other degrees of freedom"),
    unless(!is.null(kind$unit) || abs(both[[1]] - both[[2]]) < 1e-5, "has another likelihood")
  )
}

# Nobody is dropped from a prediction, or from a fit without being listed.
coverage_faults <- function(run, kind, entry) {
  data <- run$data
  if (any(c("rows", "subjects") %in% entry$has)) {
    wanted <- if ("rows" %in% entry$has) data$person + data$visit / 10 else data$person
    return(unless(setequal(numbers_of(run)$key, stats::na.omit(wanted)), "does not answer for everyone"))
  }
  if ("learns" %in% entry$has && !"keeps" %in% entry$has) {
    lost <- left_out(run$value)
    lost <- lost[lost$unit != "row", ]
    c(
      unless(identical(sub("record", "measurement", utils::head(lost$unit, 1)), as.character(kind$loses)) &&
               all(persons_in(lost, data) == 7), "lists", lost$unit, lost$reason),
      unless(is.null(kind$loses) || grepl("Left out", printed(run$value)), "does not print what it left out")
    )
  }
}

result_faults <- function(run, reference, kind, entry) {
  if (!is.null(run$error)) {
    return(paste("stops:", conditionMessage(run$error)))
  }
  notices <- c(names(reference$warnings), if (!is.null(kind$loses)) paste0("trajmix_warning_", notices_of_loss))
  c(
    unless(all(names(run$warnings) %in% notices), "warns:", unlist(run$warnings)),
    number_faults(run, reference, kind, entry), coverage_faults(run, kind, entry),
    if ("models" %in% entry$has) likelihood_faults(run, reference, kind),
    if (!is.null(kind$says) && applies_to(list(needs = c(kind$said_by, "classes")[1]), entry)) {
      unless(grepl(kind$says, text_of(run$value)), "does not say", kind$says)
    }
  )
}
notices_of_loss <- c("unassigned", "unused_records", "left_out")

warning_faults <- function(run, kind) {
  if (!is.null(run$error)) {
    return(paste("stops:", conditionMessage(run$error)))
  }
  message <- unlist(run$warnings[paste0("trajmix_warning_", kind$warns)])
  c(
    unless(grepl(kind$says, c(message, "")[1]), "gives no such warning, but:", unlist(run$warnings)),
    unless(inherits(run$value, "dist") || grepl(kind$says, printed(run$value)), "does not print the warning")
  )
}

error_faults <- function(run, kind) {
  if (is.null(run$error)) {
    return("is not refused")
  }
  message <- conditionMessage(run$error)
  is_right <- inherits(run$error, paste0("trajmix_error_", kind$stops)) && grepl(kind$says, message)
  unless(is_right, "stops with", class(run$error)[1], message)
}

# The faults of each function that a kind of input applies to.
input_faults <- function(kind, among) {
  run <- input_runner(if (is.null(kind$stops)) kind else replace(kind, "refits", FALSE))
  like <- if (is.null(kind$like)) run_clean else kind$like
  names <- Filter(function(name) applies_to(kind, input_functions[[name]]), among)
  lapply(stats::setNames(nm = names), function(name) {
    if (!is.null(kind$stops)) {
      return(error_faults(run(name), kind))
    }
    if (!is.null(kind$warns)) {
      return(warning_faults(run(name), kind))
    }
    result_faults(run(name), if (isTRUE(kind$is_new)) run(name) else like(name), kind, input_functions[[name]])
  })
}

test_inputs <- function(kinds, among = names(input_functions)) {
  for (name in names(kinds)) {
    test_that(paste("input:", name), {
      for (package in kinds[[name]]$packages) skip_if_not_installed(package)
      faults <- input_faults(kinds[[name]], among)
      found <- unlist(faults)
      expect_gt(length(faults), 0)
      expect(length(found) == 0, paste0(names(found), ": ", found, collapse = "\n"))
    })
  }
}
