#' Take a fit out of a comparison
#'
#' @param x The result of [enumerate_classes()] or [compare_models()].
#' @param ng Whole number of classes, or two for [fit_dual()].
#' @param structure String: the name of a variance structure.
#' @param ... Not used: later arguments need their full names.
#' @param model String or whole number: the name or row of a model in the table.
#' @return The preferred fit among those that match, with its warnings raised. With `ng` alone, the mixed models
#'   beside a group-based model do not match.
#' @examples
#' models <- enumerate_classes(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject"), ng = 1:2)
#' pick_fit(models)
#' pick_fit(models, ng = 2)
#' @export
pick_fit <- function(x, ng = NULL, structure = NULL, ..., model = NULL) {
  check_no_dots(...)
  check_result(x, "x", "trajmix_comparison", c("enumerate_classes", "compare_models"))
  table <- x$table
  is_match <- rep(TRUE, nrow(table))
  if (!is.null(ng)) is_match <- vapply(x$fits, describe_ng, "") == paste(ng, collapse = " by ")
  if (!is.null(ng) && is.null(structure)) is_match <- is_match & !table$structure %in% x$references
  if (!is.null(structure)) is_match <- is_match & table$structure %in% structure
  if (!is.null(model)) is_match <- is_match & (if (is.numeric(model)) seq_along(is_match) else table$model) %in% model
  row <- if (sum(is_match) == 1) which(is_match) else intersect(best_rows(table, x$criterion), which(is_match))[1]
  if (is.na(row)) {
    problem <- if (any(is_match)) "None of these fits converged to distinct classes" else "There is no such fit"
    abort("argument", problem, ". Choose a `model` among ", a_few(table$model, most = 20), ".")
  }
  raise_cautions(fit_cautions(x$fits[[row]]))
  x$fits[[row]]
}

#' @export
tidy.trajmix_comparison <- function(x, ...) {
  check_customary_dots(...)
  x$table
}

#' @export
print.trajmix_comparison <- function(x, ...) {
  check_customary_dots(...)
  table <- x$table
  writeLines(paste(counted(nrow(table), "model"), "of", counted(stats::nobs(x$fits[[1]]), "subject")))
  models <- list(Model = marked_models(table$model, table$preferred, is_eligible(table)))
  print_table("Fit (smaller criteria are better)", left = 1, c(
    models, list(logLik = decimals(table$logLik, 2), df = as.character(table$df)),
    lapply(table[criterion_names], decimals, 1)
  ))
  print_table("Change in BIC, classes and search", left = 1, c(models, list(
    Change = blank_decimals(table$BIC_change, 1), Evidence = ifelse(is.na(table$evidence), "", table$evidence),
    Entropy = blank_decimals(table$entropy, 2),
    Smallest = ifelse(table$ng > 1, paste0(percent(table$smallest), "%"), ""),
    APP = blank_decimals(table$lowest_posterior, 2), Starts = paste0(table$replicated, "/", table$starts)
  )))
  print_notes("APP: the lowest average posterior probability. Starts: how many of all reached the best value.")
  causes <- vapply(x$fits, function(fit) toString(unique(gsub("_", " ", names(fit_cautions(fit))))), "")
  warned <- split(table$model, factor(causes, setdiff(causes, "")))
  if (length(warned) > 0) {
    print_notes(c(
      "Warnings, which tidy() has in full (x: cannot be preferred):",
      paste0("- ", names(warned), ": ", vapply(warned, paste, "", collapse = "; "))
    ))
  }
  print_notes(sprintf("Not fitted: %s. %s", names(x$failures), x$failures))
  print_notes(describe_modes(table$model, vapply(x$fits, is_penalised, NA)))
  print_notes(x$reasons)
  invisible(x)
}

describe_modes <- function(models, is_mode) {
  if (all(is_mode)) {
    "These are posterior modes. The criteria use the log-likelihood there, which is below its maximum."
  } else if (any(is_mode)) {
    paste0(
      "At a posterior mode, below the maximum of the likelihood: ", toString(models[is_mode]), ". The criteria ",
      "therefore favour the others. Give all the same `prior`, or use `cross_validate()`."
    )
  }
}

marked_models <- function(models, preferred, eligible) {
  paste0(ifelse(preferred, "* ", ifelse(eligible, "  ", "x ")), models)
}
