# What the items of a report draw on: the models that were tried, and the sample by wave.

most_report_waves <- 20

# `fits` has every model by name, and `final` is the name of the reported one.
study_models <- function(fit, models, tests, shapes, bootstrap) {
  check_result(models, "models", "trajmix_comparison", c("enumerate_classes", "compare_models"), optional = TRUE)
  check_result(shapes, "shapes", "trajmix_shapes", "select_shapes", optional = TRUE)
  check_result(bootstrap, "bootstrap", "trajmix_bootstrap", "bootstrap_fit", optional = TRUE)
  check_comparable(c(list(fit), models$fits, if (!is.null(shapes)) list(shapes$fit)))
  if (!is.null(bootstrap) && !is_same_solution(bootstrap$fit, fit)) {
    abort("argument", "`bootstrap` is of another model than `fit`.")
  }
  fits <- as.list(models$fits)
  final <- c(names(Filter(function(other) is_same_solution(other, fit), fits)), "Reported model")[1]
  fits[[final]] <- fit
  # Its classes may have been renumbered since.
  if (final %in% names(models$fits)) models$fits[[final]] <- fit
  list(
    fit = fit, models = models, fits = fits, final = final, shapes = shapes, bootstrap = bootstrap,
    tests = check_class_tests(tests, fits)
  )
}

is_same_solution <- function(one, other) {
  describe_ng(one) == describe_ng(other) && nrow(one$vcov) == nrow(other$vcov) && abs(one$loglik - other$loglik) < 1e-3
}

check_class_tests <- function(tests, fits) {
  if (is.object(tests)) tests <- list(tests)
  for (test in tests) {
    check_result(test, "tests", "trajmix_class_test", "test_classes", optional = TRUE)
    if (!any(abs(outer(test$logLik, vapply(fits, `[[`, 0, "loglik"), "-")) < 0.01)) {
      abort("argument", "One of the `tests` is of neither `fit` nor any of the `models`.")
    }
  }
  tests
}

check_further_names <- function(fit, wave, attrition) {
  if (!is.null(attrition) && (!is.character(attrition) || anyNA(attrition))) {
    abort_argument("attrition_columns", "names of columns", attrition)
  }
  if (!is.null(wave) && isTRUE(fit$model$is_timeless)) {
    abort("argument", "This model has no time, and so no `planned_wave`.")
  }
  wanted <- unique(c(wave, attrition))
  if (any(wanted %in% c(fit$model$subject, fit$model$cluster))) {
    abort(
      "argument",
      "The report shows no ids, so `planned_wave` and `attrition_columns` cannot name the subject or the cluster."
    )
  }
  wanted
}

# The columns named as `planned_wave` and `attrition_columns`, in the rows of the fit's data.
further_columns <- function(fit, data, wave, attrition, caller) {
  wanted <- check_further_names(fit, wave, attrition)
  if (!is.null(data)) {
    check_data_frame(data, "data")
    fit$call$data <- data
  }
  source <- if (is.null(data) && all(wanted %in% names(fit$data))) fit$data else original_frame("data", fit, caller)
  if (is.null(source)) abort("column", "Give as `data` the data frame that was fitted, with its rows unchanged.")
  if (!all(wanted %in% names(source))) abort("column", "`data` has no ", ticked(setdiff(wanted, names(source))), ".")
  lapply(stats::setNames(nm = wanted), function(name) {
    if (is_date(source[[name]])) in_days(source[[name]]) else plain_values(source[[name]])
  })
}

# The `outcomes` have each measurement's `rows`, `subject` and `values`, and the `schedules` those of
# each time column. `counts` says how many subjects each one stands for.
study_sample <- function(fit, columns, wave) {
  frame <- own_frame(fit)
  views <- outcome_views(fit)[names(listed_items(fit$model))]
  outcomes <- lapply(views, measured_outcome, frame)
  times <- vapply(outcomes, function(outcome) c(outcome$time_column, "")[1], "")
  schedules <- lapply(split(outcomes, in_first_order(times)), new_schedule, wave, columns)
  list(frame = frame, counts = frame$counts, outcomes = outcomes, schedules = unname(schedules))
}

# A categorical outcome's values are a factor.
measured_outcome <- function(view, frame) {
  block <- focused_block(view)
  visits <- frame$visits[[view$model$focus]]
  kept <- measured_units(visits)
  kept <- kept[frame$counts[visits$subject[kept]] > 0]
  visits <- list(data = take_rows(visits$data, kept), rows = visits$rows[kept], subject = visits$subject[kept])
  categories <- as.character(block$family$categories)
  values <- if (length(categories) == 0) {
    plotted_values(view, visits)
  } else {
    codes <- lapply(seq_along(categories), function(k) k * plotted_values(focus_on(view, view$model$focus, k), visits))
    factor(Reduce(`+`, codes), seq_along(categories), categories)
  }
  list(
    rows = visits$rows, subject = visits$subject, values = values, time_column = block$time,
    time = if (is.null(block$time)) numeric(length(kept)) else as.double(visits$data[[block$time]])
  )
}

# The visits at which any of the `outcomes` was measured, by subject and time. Each has the `number` of its wave,
# and a `wave` that may pool several.
new_schedule <- function(outcomes, wave, columns) {
  visits <- as_frame(stack_columns(lapply(outcomes, `[`, c("rows", "subject", "time"))))
  visits <- take_rows(visits, which(!duplicated(visits$rows)))
  visits <- take_rows(visits, order(visits$subject, visits$time))
  waves <- if (is.null(wave)) found_waves(visits) else given_waves(columns[[wave]][visits$rows], wave, visits)
  pool <- ceiling(seq_along(waves$labels) / ceiling(length(waves$labels) / most_report_waves))
  labels <- vapply(split(waves$labels, pool), function(x) paste(unique(x[c(1, length(x))]), collapse = " to "), "")
  c(visits, waves[c("kind", "number")], list(
    column = outcomes[[1]]$time_column, outcomes = names(outcomes), waves = length(waves$labels),
    heading = switch(waves$kind, given = wave, shared = outcomes[[1]]$time_column, ordered = "Visit"),
    wave = structure(as.integer(pool[waves$number]), levels = unname(labels), class = "factor")
  ))
}

found_waves <- function(visits) {
  groups <- time_groups(visits$time, visits$subject)
  if (groups$binned) {
    number <- sequence(tabulate(visits$subject))
    return(list(kind = "ordered", number = number, labels = as.character(seq_len(max(number)))))
  }
  list(kind = "shared", number = groups$number, labels = as.character(signif(shared_times(visits), 7)))
}

given_waves <- function(values, name, visits) {
  if (!is.numeric(values) && !is.factor(values)) {
    abort("column", "The wave `", name, "` must be numbers or a factor, so that its order is known.")
  }
  lacking <- sort(visits$rows[is.na(values)])
  if (length(lacking) > 0) abort("column", "The wave `", name, "` is missing in ", naming("row", lacking), ".")
  values <- factor(values)
  list(kind = "given", number = as.integer(values), labels = levels(values))
}

# The columns that each part's formulas use, apart from outcomes and time, by their role.
covariate_roles <- function(model) {
  roles <- c(fixed = word_for(model, "fixed"), random = "random effects", transition = "transitions")
  pieces <- lapply(model_parts(model), function(part) {
    designs <- part$designs[intersect(names(part$designs), c(names(roles), "covariates"))]
    role <- c(roles, covariates = if (is_event(part)) "the hazard" else "dropout")[names(designs)]
    if (identical(part, model$structure)) {
      designs <- part$designs
      role <- rep(word_for(model, "membership"), length(designs))
    }
    columns <- lapply(designs, function(design) setdiff(design$columns, time_columns(model)))
    list(column = as.character(unlist(columns)), role = rep(unname(role), lengths(columns)))
  })
  unique(as_frame(stack_columns(pieces)))
}

# Each subject's first known value, from `values` at visits that are in order of subject and time.
first_values <- function(values, subject, subjects) {
  known <- which(!is.na(values))
  values[known[match(seq_len(subjects), subject[known])]]
}

# The same for the model's covariates.
first_covariates <- function(study) {
  names <- unique(covariate_roles(study$fit$model)$column)
  units <- part_units(study$frame)
  lapply(stats::setNames(nm = names), function(name) {
    own <- Find(function(unit) !all(is.na(unit$data[[name]])), units)
    first_values(own$data[[name]], own$subject, length(study$counts))
  })
}
