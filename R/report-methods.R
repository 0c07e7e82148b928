# The draft of a paper's methods paragraph. It states only what the fits show.

methods_paragraph <- function(study, checklist, answers) {
  fit <- study$fit
  # The author's answer to an item, or a mark while that is open.
  own <- function(item, ask) {
    if (is.na(checklist$question[checklist$item == item])) answers[[item]] else c(author = ask)
  }
  paragraph(
    sample_sentence(study), own("1", "Unit and zero of time (item 1)."), model_sentences(study),
    covariate_sentence(fit), missing_data_handling, missingness_assumption(fit),
    own("3a", "Why that is plausible (item 3a)."),
    if (length(study$fits) > 1) c(model_count_sentence(study), standing_sentence(study)), test_sentences(study$tests),
    own("10", paste0(if (is.null(study$models)) "How" else "Other reasons why", " this model was chosen (item 10).")),
    if (!has_given_estimates(fit)) search_sentence(fit), own("9", "The search behind the estimates (item 9)."),
    error_method(fit), classification_sentence(fit), paste0("We used ", software_names(), "."),
    own("5", "The software that estimated the model (item 5).")
  )
}

sample_sentence <- function(study) {
  fit <- study$fit
  title <- sub("analysis", "model", study$summary$title)
  outcomes <- names(study$outcomes)
  times <- unlist(lapply(study$schedules, `[[`, "column"))
  paste0(
    if (fit$evaluated_only) "We evaluated a " else "We fitted a ", tolower(substr(title, 1, 1)), substring(title, 2),
    " to ", if (length(outcomes) > 8) counted(length(outcomes), "item") else in_words(outcomes),
    if (length(times) > 0) paste(" over", in_words(times)), ", in ", counted(fit$sample$subjects, "subject"), " with ",
    counted(fit$sample$measurements, word_for(fit$model, "value")), "."
  )
}

model_sentences <- function(study) {
  fit <- study$fit
  lines <- study$summary$model
  line <- function(name) lines[trimws(names(lines)) == name]
  said <- function(lead, text) if (length(text) > 0 && !anyNA(text)) paste0(lead, paste(text, collapse = "; "), ".")
  c(
    said(word_for(fit$model, "shape"), fit_choice(fit, "shape")),
    said(paste0("Within a ", tolower(class_noun(fit)), ", the model had "), fit_choice(fit, "within")),
    said("It had ", fit_choice(fit, "between")), integration_sentence(fit),
    said("Measurement was ", sub("^differs", "allowed to differ", line("Measurement"))),
    said("The event had proportional hazards within a class, with this baseline: ", line("Baseline"))
  )
}

covariate_sentence <- function(fit) {
  roles <- covariate_roles(fit$model)
  if (nrow(roles) > 0) {
    uses <- vapply(split(roles$column, in_first_order(roles$role)), in_words, "")
    paste0("Covariates entered the model itself: ", paste(uses, "for", names(uses), collapse = "; "), ".")
  }
}

test_sentences <- function(tests) {
  vapply(unname(tests), function(test) {
    p <- p_value_text(test$p.value)
    title <- sub("^(Bootstrap|Adjusted)", "\\L\\1", class_test_title(test), perl = TRUE)
    paste0("The ", title, " gave p ", if (startsWith(p, "<")) sub("<", "< ", p) else paste("=", p), ".")
  }, "")
}

classification_sentence <- function(fit) {
  if (fit$model$ng > 1) {
    classes <- lapply(variable_views(fit), `[[`, "classes")
    paste0(
      "Relative entropy was ", in_words(decimals(vapply(classes, `[[`, 0, "entropy"), 2)),
      ", and the lowest average posterior probability was ",
      decimals(min(unlist(lapply(classes, `[[`, "mean_posterior")), na.rm = TRUE), 2), "."
    )
  }
}
