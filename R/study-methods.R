#' Results of a simulation study
#'
#' `print()` gives the main measures, `tidy()` any of the tables that [simulate_study()] describes, and `plot()` one
#' measure with bars of two Monte Carlo errors.
#'
#' @param x,object The result of [simulate_study()] or [read_study()].
#' @param table String: which table.
#' @param type String: the measure to plot. The first seven are of parameters; `"found"` and `"shares"` of classes;
#'   `"converged"`, `"accuracy"` and `"BIC"` of fits; and `"choices"` is how often each criterion chose each model.
#' @param parameters Character vector: the names or parts, such as `"fixed"`, of the parameters to plot. By default all.
#' @param models,labels,n Vectors: the models, labellings and sample sizes to plot. By default all.
#' @param ... Not used by `print()` and `tidy()`. `plot()` passes them on to `autoplot()`.
#' @return `tidy()` gives a data frame, and `plot()` a ggplot object.
#' @inherit simulate_study examples
#' @name trajmix_study
NULL

#' @rdname trajmix_study
#' @export
tidy.trajmix_study <- function(x, table = c("parameters", "classes", "fits", "class_counts", "choices"), ...) {
  check_customary_dots(...)
  study_table(x, check_choice(table))
}

absent_tables <- c(
  parameters = "No fit of this study converged with parameters to score.",
  class_counts = "This needs a study with several values of `ng`.",
  choices = "This needs a study of several models whose likelihoods can be compared."
)

study_table <- function(study, name) {
  if (is.null(study[[name]])) abort("argument", absent_tables[[name]])
  study[[name]]
}

#' @rdname trajmix_study
#' @export
print.trajmix_study <- function(x, ...) {
  check_customary_dots(...)
  fits <- x$fits
  replicates <- paste(unique(range(fits$replicates)), collapse = " to ")
  print_measures(paste0("Simulation study of ", replicates, " replicates (Monte Carlo errors in brackets)"), fits, list(
    `Converged %` = measure_text(fits, "converged", 100, 1), `Accuracy %` = measure_text(fits, "accuracy", 100, 1),
    `Mean BIC` = measure_text(fits, "BIC", 1, 1)
  ), is_first = TRUE)
  if (nrow(fits) == 1) print_one_arm(x) else if (!is.null(x$parameters)) print_worst_parameters(x$parameters)
  counts <- x$class_counts
  if (!is.null(counts)) {
    by_criterion <- lapply(split(counts, factor(counts$criterion, criterion_names)), measure_text, "correct", 100, 1)
    print_measures("Choice of the true number of classes, %", counts[counts$criterion == "BIC", ], by_criterion)
  }
  print_notes(study_notes(x))
  invisible(x)
}

# With so many decimal `digits`, or else two significant ones.
measure_text <- function(table, name, unit = 1, digits = NULL) {
  text <- function(column) {
    if (is.null(digits)) significant(table[[column]], 2) else decimals(unit * table[[column]], digits)
  }
  error <- paste0(name, "_mcse")
  brackets <- ifelse(is.na(table[[error]]), "", paste0(" (", text(error), ")"))
  ifelse(is.na(table[[name]]), "", paste0(text(name), brackets))
}

# Before the `columns` come those that tell the rows of the `table` apart.
print_measures <- function(title, table, columns, is_first = FALSE) {
  keys <- table[intersect(c(arm_columns, "series", "variable"), names(table))]
  keys <- lapply(keys[names(keys) == "n" & is_first | lengths(lapply(keys, unique)) > 1], as.character)
  print_table(title, c(keys, columns), length(keys) + any(names(columns) == "Parameter"), is_first)
}

print_one_arm <- function(study) {
  classes <- study$classes
  print_measures("Classes, %", classes, list(
    Class = as.character(classes$class), Share = percent(classes$share),
    Estimate = measure_text(classes, "estimate", 100, 1), Absent = measure_text(classes, "absent", 100, 1),
    Found = measure_text(classes, "found", 100, 1), Sensitivity = measure_text(classes, "sensitivity", 100, 1)
  ))
  table <- study$parameters
  if (!is.null(table)) {
    print_measures("Parameters", table, list(
      Parameter = table$name, Truth = significant(table$truth, 3), Bias = measure_text(table, "bias"),
      RMSE = measure_text(table, "rmse"), `Coverage %` = measure_text(table, "coverage", 100, 1),
      `Power %` = measure_text(table, "power", 100, 1)
    ))
  }
}

print_worst_parameters <- function(table) {
  table <- take_rows(table, which(!is.na(table$std_bias)))
  if (nrow(table) > 0) {
    worst <- summarise_by(table, arm_columns, function(rows) {
      coverage <- percent(stats::quantile(rows$coverage, 0:1, na.rm = TRUE))
      chosen <- take_rows(rows[c("name", "std_bias", "std_bias_mcse")], which.max(abs(rows$std_bias)))
      c(chosen, coverage = paste(coverage, collapse = " to "))
    })
    print_measures("The largest standardised bias, and the range of coverage", worst, list(
      Parameter = worst$name, Bias = measure_text(worst, "std_bias", 1, 2), `Coverage %` = worst$coverage
    ))
  }
}

study_notes <- function(study) {
  fits <- study$fits
  errors <- sum(fits$errors[fits$labels == fits$labels[1]])
  c(
    if (errors > 0) paste0(counted(errors, "fit"), " ended in an error. The first said: ", study$first_error),
    if (any(study$classes$absent > 0)) {
      paste0(
        "A class had no member in up to ", percent(max(study$classes$absent)), "% of a design's samples. ",
        "Its parameters are scored in the others."
      )
    },
    if (any(fits$converged < 1)) "Fits that did not converge count against power, and not towards bias or coverage."
  )
}

#' @rdname trajmix_study
#' @export
plot.trajmix_study <- function(x, ...) {
  autoplot.trajmix_study(x, ...)
}

#' @rdname trajmix_study
#' @exportS3Method ggplot2::autoplot trajmix_study
autoplot.trajmix_study <- function(object, type = c(
                                     "std_bias", "bias", "median_bias", "rmse", "se_ratio", "coverage", "power",
                                     "found", "shares", "converged", "accuracy", "BIC", "choices"
                                   ), ..., parameters = NULL, models = NULL, labels = NULL, n = NULL) {
  check_no_dots(...)
  measure <- plotted_measure(check_choice(type), object$level)
  table <- study_table(object, measure$table)
  table <- chosen_rows(table, c("name", "part"), parameters, "parameters")
  table <- chosen_rows(chosen_rows(table, "model", models, "models"), "labels", labels, "labels")
  table <- chosen_rows(table, "n", n, "n")
  table[c("value", "error")] <- table[paste0(measure$column, c("", "_mcse"))]
  table <- table[!is.na(table$value), ]
  if (nrow(table) == 0) abort("argument", "None of these rows has a value of `", measure$column, "` to plot.")
  plot_study_measure(table, measure)
}

chosen_rows <- function(table, columns, wanted, argument) {
  if (is.null(wanted)) {
    return(table)
  }
  values <- table[intersect(columns, names(table))]
  if (length(values) == 0) abort("argument", "`", argument, "` does not apply to this plot.")
  known <- unique(unlist(values))
  if (!all(wanted %in% known)) abort_argument(argument, paste("among", a_few(known, most = 40)), setdiff(wanted, known))
  table[Reduce(`|`, lapply(values, `%in%`, wanted)), ]
}
