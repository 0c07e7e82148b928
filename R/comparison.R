#' Compare fits of the same data
#'
#' Tables any fits side by side, and says which is preferred and why. Fits of different rows, outcomes or
#' weights are refused.
#'
#' @section The table:
#' Smaller is better in `AIC`, `BIC`, the sample-size-adjusted `SABIC`, the consistent `CAIC`, and `ICL`, which adds
#' to BIC a penalty for uncertain classes. Their sample size is the number of subjects, and `df` counts the
#' parameters. `vignette("methods")` gives the formulas.
#'
#' `BIC_change` is from the model `versus`: the count below, or in `compare_models()` the fit before. Its
#' `evidence` is weak up to 2, positive up to 6, strong up to 10 and then very strong, for or against the model.
#'
#' `entropy` is the relative one, `smallest` the share of the smallest class, and `lowest_posterior` the lowest
#' of the classes' average posterior probabilities. `replicated` counts the `starts` that reached the best value.
#' In a transition analysis, the first three are over all measured waves.
#' The `preferred` model has the lowest `criterion` among those that `converged` to `distinct` classes.
#' `warnings` has the text of a fit's warnings. With weights or clusters the criteria rest on a
#' pseudo-likelihood, and [cross_validate()] is the better guide.
#'
#' @param ... Fits from trajmix, or one list of them. Their names label the rows.
#' @param criterion String: the column that decides.
#' @return A list of class `trajmix_comparison`, with `print()`, [plot()][plot.trajmix_comparison()] and `tidy()`
#'   methods. It has the `table`, the `fits` and the `preferred` one by `model` name, the `criterion`, the
#'   `reasons` for the choice, and the messages of any `failures`: models that the data could not identify.
#' @seealso [enumerate_classes()], [pick_fit()].
#' @examples
#' line <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' compare_models(line, by_sex = update(line, . ~ . * Sex), two_classes = update(line, ng = 2))
#' @export
compare_models <- function(..., criterion = c("BIC", "AIC", "SABIC", "CAIC", "ICL")) {
  criterion <- check_choice(criterion)
  fits <- list(...)
  labels <- argument_labels(substitute(list(...)))
  if (length(fits) == 1 && is.list(fits[[1]]) && !is.object(fits[[1]])) {
    fits <- fits[[1]]
    labels <- paste("Model", seq_along(fits))
  }
  if (length(fits) == 0) abort("argument", "Give the fits to compare.")
  for (fit in fits) check_fit(fit, "...")
  labels <- make.unique(if (is.null(names(fits))) labels else ifelse(nzchar(names(fits)), names(fits), labels))
  entries <- lapply(seq_along(fits), function(i) {
    list(model = labels[i], structure = NA_character_, fit = fits[[i]], versus = labels[i - 1])
  })
  new_comparison(entries, criterion)
}

criterion_names <- c("AIC", "BIC", "SABIC", "CAIC", "ICL")

# An entry has the name of its `model` and `structure`, its `fit` or an error, and the model that it is set
# `versus`. `references` names the structures that are one-class mixed models beside groups.
new_comparison <- function(entries, criterion, references = NULL) {
  names(entries) <- vapply(entries, `[[`, "", "model")
  fits <- lapply(entries, `[[`, "fit")
  failures <- vapply(fits[has_failed(fits)], conditionMessage, "")
  fits <- successes(fits)
  check_comparable(fits)
  table <- as_frame(stack_columns(lapply(entries[names(fits)], comparison_row)))
  table$BIC_change <- table$BIC - table$BIC[match(table$versus, table$model)]
  table$evidence <- ifelse(
    is.na(table$BIC_change), NA, paste(evidence_label(table$BIC_change), ifelse(table$BIC_change < 0, "for", "against"))
  )
  table$preferred <- seq_along(fits) %in% best_rows(table, criterion)[1]
  if (all(is.na(table$second_ng))) table$second_ng <- NULL
  comparison <- list(
    table = table, fits = fits, preferred = table$model[table$preferred], criterion = criterion,
    references = references, failures = failures
  )
  structure(c(comparison, list(reasons = choice_reasons(comparison))), class = "trajmix_comparison")
}

comparison_row <- function(entry) {
  fit <- entry$fit
  facts <- glance(fit)
  variables <- lapply(class_variables(fit), `[[`, "classes")
  averages <- unlist(lapply(variables, `[[`, "mean_posterior"))
  c(
    entry[c("model", "structure")], list(ng = facts$ng, second_ng = c(fit$model$other$ng, NA_integer_)[1]),
    information_criteria(fit),
    list(
      versus = c(entry$versus, NA_character_)[1], BIC_change = NA_real_, evidence = NA_character_,
      entropy = min(vapply(variables, `[[`, 0, "entropy")), smallest = facts$smallest,
      lowest_posterior = if (facts$ng > 1) min(averages, na.rm = TRUE) else NA_real_,
      converged = is_converged(fit) || lacks_a_class(fit), distinct = !lacks_a_class(fit)
    ),
    facts[c("starts", "replicated")], list(preferred = FALSE, warnings = paste(fit_cautions(fit), collapse = " "))
  )
}

information_criteria <- function(fit) {
  variables <- lapply(class_variables(fit), `[[`, "classes")
  uncertainty <- vapply(variables, function(x) (1 - x$entropy) * sum(x$expected) * log(length(x$share)), 0)
  df <- nrow(fit$vcov)
  bic <- stats::BIC(fit)
  list(
    logLik = fit$loglik, df = df, AIC = stats::AIC(fit), BIC = bic,
    SABIC = -2 * fit$loglik + df * log((fit$sample$subjects + 2) / 24), CAIC = bic + df,
    ICL = bic + 2 * sum(uncertainty, na.rm = TRUE)
  )
}

lacks_a_class <- function(fit) {
  fit$convergence$fate %in% c("duplicate class", "empty class", "small class")
}

# Kass and Raftery's scale, for a difference in BIC.
evidence_label <- function(difference) {
  c("weak", "positive", "strong", "very strong")[findInterval(abs(difference), c(2, 6, 10), left.open = TRUE) + 1]
}

is_eligible <- function(table) {
  table$converged & table$distinct
}

# The rows that may be preferred, from the best on.
best_rows <- function(table, criterion) {
  rows <- which(is_eligible(table))
  rows[order(table[[criterion]][rows], table$df[rows])]
}

choice_reasons <- function(comparison) {
  table <- comparison$table
  criterion <- comparison$criterion
  rows <- best_rows(table, criterion)
  if (length(rows) == 0) {
    return("No model is preferred: none converged to distinct classes.")
  }
  lead <- diff(table[[criterion]][rows[1:2]])
  why <- if (length(rows) == 1) {
    "It is the only model here that converged to distinct classes."
  } else {
    paste0(
      "Its ", criterion, " is the lowest, by ", decimals(lead, 1), " from \"", table$model[rows[2]], "\"",
      if (criterion == "BIC") paste0(" (", evidence_label(lead), " evidence)"), "."
    )
  }
  c(
    paste0("Preferred: ", comparison$preferred, ". ", why), count_reason(table, rows, comparison$references),
    reference_reason(table, rows, comparison$references, criterion), dissent_reason(table, criterion),
    classification_reasons(table[rows[1], ])
  )
}

count_reason <- function(table, rows, references) {
  best <- table[rows[1], ]
  own <- table[table$structure %in% best$structure, intersect(c("ng", "second_ng"), names(table)), drop = FALSE]
  is_at_end <- mapply(function(tried, ng) isTRUE(ng == max(tried) && ng > min(tried)), own, best[names(own)])
  if (best$ng == 1 && any(table$ng > 1) && !best$structure %in% references) {
    "By this criterion the data give no reason for more than one class."
  } else if (any(is_at_end)) {
    paste(
      "That is the most classes tried, so more may fit better. A criterion that keeps falling often means that the",
      "model within classes is too simple."
    )
  }
}

reference_reason <- function(table, rows, references, criterion) {
  is_mixed <- table$structure[rows] %in% references
  if (all(is_mixed) || !any(is_mixed)) {
    return(NULL)
  }
  groups <- rows[!is_mixed][1]
  gap <- table[[criterion]][groups] - table[[criterion]][rows[is_mixed][1]]
  paste0(
    "The best group-based model, with ", table$model[groups], ", is ", decimals(abs(gap), 1), " ", criterion,
    " points ", if (gap > 0) "worse" else "better", " than a mixed model with one class.",
    if (gap > 0) " Its groups may summarise continuous variation, and are no evidence of distinct kinds of subject."
  )
}

dissent_reason <- function(table, criterion) {
  choices <- vapply(criterion_names, function(name) table$model[best_rows(table, name)[1]], "")
  others <- choices[choices != choices[[criterion]]]
  by_model <- vapply(split(names(others), in_first_order(others)), toString, "")
  if (length(others) > 0) {
    paste0("Other criteria choose ", paste0("\"", names(by_model), "\" (", by_model, ")", collapse = " or "), ".")
  }
}

classification_reasons <- function(best) {
  c(
    if (best$smallest < adequacy_thresholds[["share"]]) {
      paste0("Its smallest class holds only ", percent(best$smallest), "% of the sample.")
    },
    if (isTRUE(best$lowest_posterior < adequacy_thresholds[["posterior"]])) {
      paste0("One class has an average posterior probability of only ", decimals(best$lowest_posterior, 2), ".")
    }
  )
}
