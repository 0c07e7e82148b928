#' Write a supplement that answers the GRoLTS checklist
#'
#' Answers the 16 items of the Guidelines for Reporting on Latent Trajectory Studies from a fit and the models
#' that it was chosen among, and drafts a methods paragraph. What only you can know is marked `[AUTHOR: ...]`
#' until you give it in `answers`.
#'
#' @details
#' # Output
#' | For | Do this |
#' |---|---|
#' | One HTML file, figures included | `file = "supplement.html"` |
#' | Markdown, with figures in `supplement_files/` | `file = "supplement.md"` |
#' | Word, PDF or a part of your own document | Leave the report alone in a chunk: see [trajmix_knitr] |
#'
#' Files need no pandoc. The report has no subject's id, and its syntax shows the data only by name. Figure 14c
#' draws some subjects' measurements, and tables have minima, maxima and small counts: check these against any
#' rules of disclosure.
#'
#' # Waves and attrition
#' Without `planned_wave`, the waves are the times that subjects share or, if times are irregular, each subject's first,
#' second and later visits. Beyond 20, neighbouring waves are pooled.
#'
#' Item 3b compares two groups of the subjects in the fit:
#'
#' | Design | Incomplete means |
#' |---|---|
#' | Shared times, or a `planned_wave` | Not measured at the last wave |
#' | Irregular times | Followed for less than the median time |
#' | [fit_lca()] | Some item is missing |
#'
#' It compares each subject's first value of the outcomes, of the covariates and of the `attrition_columns` columns, one
#' at a time. The difference is in pooled standard deviations, and the p-value is that of the score test
#' \eqn{(n - 1) r^2}. The tables of items 2 to 4 count `freq`, but ignore sampling weights and clusters.
#'
#' # Models without trajectories
#' For [fit_lca()] and [fit_lta()] the figures are item profiles, with prevalences, transitions and flows over
#' waves. Items that have no meaning for a model are marked as not applicable.
#'
#' @param fit A fit from trajmix, with its data: the model to report.
#' @param models The result of [enumerate_classes()] or [compare_models()]: the models that were tried.
#' @param file Character vector of paths that end in `.html` or `.md`. By default nothing is written.
#' @param ... Not used: later arguments need their full names.
#' @param answers Named list of strings, by item, such as `list("3a" = "Visits were missed because ...")`.
#'   Each is plain text, and takes the place of that item's mark, in the methods paragraph too.
#' @param tests The result of [test_classes()], or a list of them.
#' @param shapes The result of [select_shapes()].
#' @param bootstrap The result of [bootstrap_fit()] for `fit`.
#' @param planned_wave String: a numeric column or factor that has each row's planned wave.
#' @param attrition_columns Character vector: further columns to compare in item 3b.
#' @param data The data frame that was fitted, for columns that the model does not use. By default the one
#'   named in the fit's call.
#' @param title String: the title of a file.
#' @param figures Logical: draw the figures?
#' @param level Number: the confidence level.
#' @param overwrite Logical: replace files that exist?
#' @return A list of class `trajmix_report`, invisibly if a `file` is written. It holds text and images, and no
#'   data. `print()` lists what is left to answer, and `tidy()` gives each `item` with its `topic`, `status` and any
#'   `question`.
#' @references van de Schoot R, Sijbrandij M, Winter SD, Depaoli S, Vermunt JK (2017). The GRoLTS-Checklist:
#'   Guidelines for Reporting on Latent Trajectory Studies. *Structural Equation Modeling* 24, 451-467.
#' @examples
#' set.seed(1)
#' models <- enumerate_classes(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject"), ng = 1:2)
#' report <- report_grolts(pick_fit(models, ng = 2), models, tempfile(fileext = ".html"),
#'   answers = list("1" = "Time is age in years.")
#' )
#' report
#' @export
report_grolts <- function(fit, models = NULL, file = NULL, ..., answers = list(), tests = NULL, shapes = NULL,
                          bootstrap = NULL, planned_wave = NULL, attrition_columns = NULL, data = NULL,
                          title = "Supplement: the GRoLTS checklist", figures = TRUE, level = 0.95,
                          overwrite = FALSE) {
  check_no_dots(...)
  if (inherits(fit, "trajmix_comparison")) abort("argument", "Give one fit first, as in `pick_fit(models), models`.")
  if (is_clusters(fit)) abort("argument", "The GRoLTS checklist is for models. For clusters, use `report_clusters()`.")
  check_has_data(fit)
  check_report_files(file, check_flag(overwrite, "overwrite"))
  if (!is_string(title)) abort_argument("title", "one string", title)
  answers <- check_answers(answers)
  wave <- check_column_name(planned_wave, "planned_wave")
  columns <- further_columns(fit, data, wave, attrition_columns, parent.frame())
  study <- c(
    study_models(without_named_subjects(fit), models, tests, shapes, bootstrap), study_sample(fit, columns, wave),
    list(attrition = columns[attrition_columns], figures = check_flag(figures, "figures"))
  )
  study$summary <- summary(study$fit, level = check_fraction(level, "level"))
  report <- new_report(study, answers, title)
  write_report(report, file, overwrite)
}

# Each item's topic, and the function of the study that answers it with a grolts_answer().
grolts_items <- function() {
  list(
    "1" = list("Metric of time", item_time_metric),
    "2" = list("Time within waves", item_time_in_waves),
    "3a" = list("Missing data: the mechanism", item_mechanism),
    "3b" = list("Missing data: what is related to attrition", item_attrition),
    "3c" = list("Missing data: how they were handled", item_handling),
    "4" = list("Distribution of the observed variables", item_distribution),
    "5" = list("Software", item_software),
    "6a" = list("Heterogeneity within classes", item_within),
    "6b" = list("Variances between classes", item_between),
    "7" = list("Shapes of the trajectories", item_shapes),
    "8" = list("Covariates", item_covariates),
    "9" = list("Starts and iterations", item_starts),
    "10" = list("Tools of model selection", item_selection),
    "11" = list("Number of models fitted", item_model_count),
    "12" = list("Class sizes in each model", item_class_sizes),
    "13" = list("Entropy and classification", item_entropy),
    "14a" = list("Figure of the final solution", item_final_figures),
    "14b" = list("Figure of every model", item_model_figures),
    "14c" = list("Figure of individuals by class", item_individual_figures),
    "15" = list("The final solution in numbers", item_estimates),
    "16" = list("Syntax", item_syntax)
  )
}

# `...` are lists of pieces, and `ask` is what only the author can add.
grolts_answer <- function(..., ask = NULL) {
  list(pieces = c(...), ask = if (length(ask) > 0) paste(ask, collapse = " "), applies = TRUE)
}

not_applicable <- function(why) {
  list(pieces = paragraph("Not applicable:", why), applies = FALSE)
}

check_answers <- function(answers, items = names(grolts_items())) {
  if (!is.vector(c(answers, character())) || !all(vapply(answers, is_string, NA))) {
    abort_argument("answers", "a named list with one string for each item", answers)
  }
  if (length(intersect(names(answers), items)) < length(answers)) {
    abort("argument", "Name each of the `answers` by a different item: ", a_few(items, most = Inf), ".")
  }
  as.list(answers)
}

new_report <- function(study, answers, title, items = grolts_items(), head = report_head) {
  found <- lapply(items, function(item) item[[2]](study))
  questions <- vapply(found, function(answer) c(answer$ask, NA_character_)[1], "")
  questions[names(answers)] <- NA
  status <- ifelse(vapply(found, `[[`, NA, "applies") | names(items) %in% names(answers), "reported", "not applicable")
  status[!is.na(questions)] <- "for the author"
  topics <- vapply(items, `[[`, "", 1)
  checklist <- data.frame(item = names(items), topic = topics, status, question = questions, row.names = NULL)
  sections <- Map(function(item, topic, answer, question) {
    c(
      heading_piece(paste0("Item ", item, ". ", topic)), answer$pieces, paragraph(answers[[item]]),
      if (!is.na(question)) paragraph(author = question)
    )
  }, checklist$item, checklist$topic, found, questions)
  pieces <- c(head(study, checklist, answers), unlist(unname(sections), recursive = FALSE))
  structure(list(title = title, checklist = checklist, pieces = number_figures(pieces)), class = "trajmix_report")
}

open_items_request <- function(checklist) {
  open <- sum(!is.na(checklist$question))
  if (open > 0) paste0("Answer the ", counted(open, "item"), " marked like this before submitting.")
}

warning_pieces <- function(cautions) {
  unlist(lapply(unname(cautions), function(text) paragraph(strong = "Warning:", text)), FALSE)
}

report_head <- function(study, checklist, answers) {
  c(
    paragraph(
      paste0(study$summary$title, "."), "The items are those of the Guidelines for Reporting on Latent Trajectory",
      "Studies (GRoLTS; van de Schoot et al., 2017, Structural Equation Modeling 24, 451-467).",
      author = open_items_request(checklist)
    ),
    warning_pieces(fit_cautions(study$fit)),
    heading_piece("Methods paragraph (draft)"), methods_paragraph(study, checklist, answers),
    heading_piece("Checklist"),
    table_piece(NULL, list(Item = checklist$item, Topic = checklist$topic, Status = checklist$status), left = 3)
  )
}

#' @export
tidy.trajmix_report <- function(x, ...) {
  check_customary_dots(...)
  x$checklist
}

#' @export
print.trajmix_report <- function(x, ...) {
  check_customary_dots(...)
  open <- x$checklist[!is.na(x$checklist$question), ]
  writeLines(c(x$title, "", paste(nrow(open), "of", nrow(x$checklist), "items and sub-items need your `answers`.")))
  if (nrow(open) > 0) print_labelled(stats::setNames(open$question, open$item))
  print_notes("To read the report, give `file = \"supplement.html\"`, or put it in a chunk of an R Markdown document.")
  invisible(x)
}
