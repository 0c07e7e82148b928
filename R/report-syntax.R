# Item 16 of the report: calls that fit the models again.

item_syntax <- function(study) {
  fit <- study$fit
  final <- shown_call(fit)
  final$control <- control_call(fit)
  others <- other_calls(study$fits[names(study$fits) != study$final])
  grolts_answer(
    code_piece(c("library(trajmix)", "", "# The reported model", call_lines(final, "fit <- "), others), "r"),
    paragraph(
      if (any(fit$starts$kind %in% c("supplied", "from an earlier fit"))) {
        "The reported fit also had starts from other fits or given values, so check that its log-likelihood returns."
      },
      if (isTRUE(fit$converted)) "This call is a translation of the one to lcmm.",
      if (!is.null(fit$model$labels)) "The classes were named afterwards, with relabel_classes()."
    ),
    ask = "Say where readers can get the whole script, with the preparation of the data, and the data themselves."
  )
}

# Models that differ only in their number of classes share a call.
other_calls <- function(fits) {
  calls <- lapply(fits, function(fit) replace(shown_call(fit), "ng", list(quote(ng))))
  unlist(lapply(unique(calls), function(call) {
    own <- fits[vapply(calls, identical, NA, call)]
    counts <- deparse1(unname(lapply(own, function(fit) shown_call(fit)$ng)))
    c("", "# Also tried", paste0("lapply(", counts, ", function(ng) {"), paste0("  ", call_lines(call)), "})")
  }))
}

# Code that selects rows may list ids, so the data appear by name only.
shown_call <- function(fit) {
  call <- fit$call
  for (name in intersect(c("data", "event_data"), names(call))) {
    if (!is.symbol(call[[name]])) call[[name]] <- as.symbol(name)
  }
  call$ng <- as.double(class_counts(fit$model))
  call[c(1, 1 + order(match(names(call)[-1], names(formals(fit$recipe$fitter)))))]
}

control_call <- function(fit) {
  settings <- unclass(fit$control)
  settings <- settings[!mapply(identical, settings, trajmix_control()[names(settings)])]
  settings[c("threads", "progress")] <- NULL
  settings$seed <- fit$seed
  as.call(c(quote(trajmix_control), settings))
}

call_lines <- function(call, before = "") {
  code <- lapply(as.list(call)[-1], deparse, width.cutoff = 55, control = c("keepNA", "niceNames", "showAttributes"))
  arguments <- paste(names(code), "=", vapply(code, function(lines) paste(trimws(lines), collapse = "\n    "), ""))
  c(paste0(before, call[[1]], "("), paste0("  ", arguments, c(rep(",", length(arguments) - 1), "")), ")")
}
