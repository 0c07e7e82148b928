# Items 10 to 13 and 15 of the report: the choice among models, the classes and the estimates.

item_selection <- function(study) {
  models <- study$models
  ask <- "Give the reasons beyond these statistics, such as theory and the classes' meaning, for the reported model."
  if (is.null(models)) {
    return(grolts_answer(
      paragraph("No comparison of models was given to this report."), class_test_table(study$tests),
      ask = "Describe how the number of classes was chosen, or give the result of enumerate_classes() as models."
    ))
  }
  grolts_answer(
    paragraph(
      "With deviance D = -2 log-likelihood, p parameters (df) and n subjects: AIC = D + 2p; BIC = D + p log(n);",
      "SABIC = D + p log((n + 2) / 24); CAIC = D + p (log(n) + 1); and ICL is BIC plus twice the entropy of the",
      "posterior probabilities. A cross (x) marks a model that did not converge to distinct classes, and a star the",
      "lowest", models$criterion, "among the others. Change is from the model before, with Kass and Raftery's labels.",
      "APP is the lowest average posterior probability. Starts are those that reached the best value, of all.",
      if (study$fit$robust) "With weights or clusters, the criteria rest on a pseudo-likelihood."
    ),
    Filter(function(piece) inherits(piece, "trajmix_table_piece"), printed_pieces(models)), warning_table(models$fits),
    paragraph(models$reasons), paragraph(strong = standing_sentence(study)), class_test_table(study$tests),
    if (length(models$fits) > 1) figure_piece(study, "Criteria of every model", plot(models, "criteria")),
    ask = ask
  )
}

warning_table <- function(fits) {
  warnings <- vapply(fits, function(fit) paste(fit_cautions(without_named_subjects(fit)), collapse = " "), "")
  warnings <- warnings[nzchar(warnings)]
  if (length(warnings) > 0) table_piece("Warnings", list(Model = names(warnings), Warning = warnings), left = 2)
}

standing_sentence <- function(study) {
  models <- study$models
  if (!study$final %in% names(models$fits)) {
    bic <- decimals(stats::BIC(study$fit), 1)
    return(paste0("The reported model is not one of those compared; its BIC is ", bic, "."))
  }
  is_preferred <- study$final %in% models$preferred
  paste0(
    "The reported model (", study$final, ") ", if (is_preferred) "had" else "did not have", " the lowest ",
    models$criterion, " of those that converged to distinct classes",
    if (!is_preferred && length(models$preferred) > 0) paste0("; that was \"", models$preferred, "\""), "."
  )
}

class_test_table <- function(tests) {
  column <- function(of) vapply(tests, of, "")
  if (length(tests) > 0) {
    table_piece("Tests of the number of classes", list(
      Test = column(class_test_title), Statistic = column(function(test) decimals(test$statistic, 2)),
      Replicates = column(function(test) toString(length(test$statistics) + test$failed)),
      p = column(function(test) p_value_text(test$p.value))
    ))
  }
}

model_count_sentence <- function(study) {
  sizes <- vapply(study$fits, function(fit) table_columns(fit$model), 0)
  counts <- unique(vapply(study$fits[order(sizes)], describe_ng, ""))
  paste0(
    "We compared ", counted(length(study$fits), "model"), ", with ", in_words(counts, "or"), " ",
    tolower(class_noun(study$fit)), if (!identical(counts, "1")) "es", "."
  )
}

item_model_count <- function(study) {
  has_one_class <- any(vapply(study$fits, describe_ng, "") == "1")
  failures <- names(study$models$failures)
  grolts_answer(
    paragraph(
      if (length(study$fits) > 1) model_count_sentence(study) else "This report was given one model.",
      if (has_one_class) "A model with one class is included." else "No model with one class is included.",
      if (length(failures) > 0) paste0("Not fitted: ", paste(failures, collapse = "; "), "."),
      if (!is.null(study$shapes)) paste0("Item 7 lists the ", counted(nrow(study$shapes$path), "set"), " of orders.")
    ),
    ask = "Say whether you fitted any other models, and how many."
  )
}

# A view for each class variable.
variable_views <- function(fit) {
  class_views(outcome_views(fit))
}

item_class_sizes <- function(study) {
  rows <- stack_columns(Map(function(fit, name) {
    views <- variable_views(fit)
    listed <- function(of) {
      vapply(views, function(view) paste0(class_owner(view), paste(of(view), collapse = " / ")), "")
    }
    list(
      name = replace(character(length(views)), 1, name), share = listed(function(view) percent(class_shares(view))),
      assigned = listed(function(view) whole(view$classes$assigned)),
      entropy = vapply(views, function(view) blank_decimals(view$classes$entropy, 2), "")
    )
  }, study$fits, names(study$fits)))
  assigned <- paste0(word_for(study$fit$model, "units"), ", by most probable ", tolower(class_noun(study$fit)))
  headings <- c("Model", paste0(word_for(study$fit$model, "share"), ", %"), assigned, "Entropy")
  grolts_answer(
    table_piece("Sizes, from the first class on", stats::setNames(rows, headings), left = 3),
    ask = if (is.null(study$models)) "Give the class sizes of any other models that you fitted."
  )
}

item_entropy <- function(study) {
  fit <- study$fit
  if (fit$model$ng == 1) {
    return(not_applicable("the reported model has one class."))
  }
  checks <- lapply(variable_views(fit), function(view) {
    printed_pieces(class_adequacy(fit, outcome = if (!is.null(fit$model$other)) view$model$focus))
  })
  grolts_answer(
    paragraph(
      "Relative entropy runs from 0, where the data say nothing of anyone's class, to 1, where they leave no doubt.",
      "Mismatch is the assigned less the estimated share. Odds are those of correct classification, against chance."
    ),
    do.call(c, checks)
  )
}

item_estimates <- function(study) {
  grolts_answer(printed_pieces(study$summary), if (!is.null(study$bootstrap)) printed_pieces(study$bootstrap))
}
