# Items 1 to 4 of the report, but for 3b: time, missing data and the observed variables.

most_waves_abreast <- 7

no_time <- "the items were measured once."

is_timeless_study <- function(study) {
  isTRUE(study$fit$model$is_timeless)
}

item_time_metric <- function(study) {
  if (is_timeless_study(study)) {
    return(not_applicable(no_time))
  }
  spacing <- vapply(study$schedules, function(schedule) {
    shared <- shared_times(schedule)
    if (is.null(shared)) {
      paste0("Subjects have their own values of ", schedule$column, ", and the model uses them as they are.")
    } else {
      paste0("Subjects share ", counted(length(shared), "value"), " of ", schedule$column, ".")
    }
  }, "")
  grolts_answer(
    paragraph(paste0("The time variable is ", study$summary$model[["Time"]], "."), spacing),
    ask = "State the unit of time and what its zero means."
  )
}

item_time_in_waves <- function(study) {
  if (is_timeless_study(study)) {
    return(not_applicable(no_time))
  }
  kinds <- vapply(study$schedules, `[[`, "", "kind")
  grolts_answer(
    do.call(c, lapply(study$schedules, wave_time_table, study$counts)),
    if ("ordered" %in% kinds) paragraph("Visits are counted in order within each subject."),
    ask = c(
      if ("shared" %in% kinds) "If these times are the planned ones, give the mean and variance of the actual times.",
      if ("ordered" %in% kinds) "Say whether there were planned waves. If so, give their column as planned_wave."
    )
  )
}

wave_time_table <- function(schedule, counts) {
  visits <- split(seq_along(schedule$time), schedule$wave)
  moments <- vapply(visits, function(i) counted_moments(schedule$time[i], counts[schedule$subject[i]]), numeric(8))
  subjects <- vapply(visits, function(i) sum(counts[unique(schedule$subject[i])]), 0)
  table_piece(paste("Values of", schedule$column, "in each wave"), c(
    stats::setNames(list(levels(schedule$wave)), schedule$heading),
    list(Subjects = whole(subjects), `Of all, %` = percent(subjects / sum(counts))),
    lapply(c(Mean = "mean", Variance = "variance", Least = "least", Greatest = "greatest"), function(name) {
      report_numbers(moments[name, ])
    })
  ))
}

# Four digits would hide the fractions of a calendar year.
report_numbers <- function(values) {
  sizes <- abs(values[is.finite(values) & values != 0])
  places <- max(2, 2 - floor(log10(if (length(sizes) > 0) stats::median(sizes) else 1)))
  ifelse(is.finite(values), decimals(values, places), "")
}

# As if each of the `values` were written out `counts` times.
counted_moments <- function(values, counts) {
  n <- sum(counts)
  sorted <- order(values)
  at_rank <- function(rank) values[sorted][findInterval(rank - 1, cumsum(counts[sorted])) + 1]
  mean <- sum(counts * (values - values[1])) / n + values[1]
  central <- function(power) sum(counts * (values - mean)^power) / n
  c(
    n = n, mean = mean, variance = central(2) * n / (n - 1), least = at_rank(1),
    median = mean(at_rank(c(floor((n + 1) / 2), ceiling((n + 1) / 2)))), greatest = at_rank(n),
    skewness = central(3) / central(2)^1.5, kurtosis = central(4) / central(2)^2 - 3
  )
}

# What the likelihood takes for granted.
missingness_assumption <- function(fit) {
  ends <- c(if (!is.na(dropout_number(fit$model))) "dropout", if (length(cause_blocks(fit)) > 0) "the event")
  at_random <- "taken to be missing at random, given the observed outcomes and the covariates in the model."
  if (length(ends) == 0) {
    return(paste("Missing outcomes were", at_random))
  }
  latent <- c(paste("the latent", tolower(class_noun(fit))), word_for(fit$model, "further_latent"))
  paste0(
    "The end of follow-up through ", paste(ends, collapse = " and "), " was modelled together with the outcomes, and ",
    "taken to be independent of unobserved outcomes, given ", in_words(c("the observed data", latent)),
    ". Other missing outcomes were ", at_random
  )
}

item_mechanism <- function(study) {
  lines <- study$summary$model
  ends <- lines[trimws(names(lines)) %in% c("Dropout", "Event")]
  grolts_answer(
    paragraph(missingness_assumption(study$fit), "The data cannot confirm this."),
    if (length(ends) > 0) fields_piece(stats::setNames(ends, trimws(names(ends)))),
    ask = "Say why values are missing in this study, and why that assumption is plausible."
  )
}

missing_data_handling <- paste(
  "The likelihood used every available measurement of each subject (full-information maximum likelihood),",
  "and the fit imputed no outcome."
)

item_handling <- function(study) {
  left_out <- study$fit$sample$left_out
  each <- vapply(study$outcomes, function(outcome) {
    visits <- tabulate(outcome$subject, length(study$counts))
    c(sum(study$counts[visits > 0]), sum(study$counts * visits), counted_moments(visits, study$counts)[4:6])
  }, numeric(5))
  grolts_answer(
    paragraph(
      missing_data_handling,
      if (length(left_out) == 0) "No row of the data was left out." else paste0("Left out: ", toString(left_out), ".")
    ),
    table_piece("Data in the model", c(
      list(Outcome = names(study$outcomes), Subjects = whole(each[1, ])),
      if (!is_timeless_study(study)) {
        list(Measurements = whole(each[2, ]), `Per subject: median (range)` = sprintf(
          "%g (%g to %g)", each["median", ], each["least", ], each["greatest", ]
        ))
      }
    ))
  )
}

item_distribution <- function(study) {
  tables <- lapply(study$schedules, function(schedule) {
    outcomes <- lapply(study$outcomes[schedule$outcomes], function(outcome) {
      visits <- seq_along(outcome$rows)
      by_wave <- if (!is.null(schedule$column)) split(visits, schedule$wave[match(outcome$rows, schedule$rows)])
      list(values = outcome$values, counts = study$counts[outcome$subject], waves = c(by_wave, list(All = visits)))
    })
    is_categorical <- vapply(outcomes, function(outcome) is.factor(outcome$values), NA)
    c(
      if (!all(is_categorical)) moment_table(outcomes[!is_categorical], schedule$heading),
      if (any(is_categorical)) category_tables(outcomes[is_categorical], schedule$heading)
    )
  })
  assumed <- vapply(study$fit$model$blocks[names(study$outcomes)], assumed_distribution, "")
  by_family <- vapply(split(names(assumed), in_first_order(assumed)), toString, "")
  grolts_answer(
    paragraph(
      paste0("Distribution within a class: ", paste0(names(by_family), " (", by_family, ")", collapse = "; "), "."),
      if (!is.null(study$fit$model$weights)) "The tables describe the sample, without its weights."
    ),
    do.call(c, tables)
  )
}

assumed_distribution <- function(block) {
  if (is_link(block$family)) {
    return(paste("normal after a", block$family$title))
  }
  c(block$family$title, "normal")[1]
}

moment_table <- function(outcomes, heading) {
  rows <- Map(function(outcome, name) {
    waves <- Filter(length, outcome$waves)
    moments <- vapply(waves, function(i) counted_moments(outcome$values[i], outcome$counts[i]), numeric(8))
    moments["variance", ] <- sqrt(moments["variance", ])
    shown <- c(Mean = "mean", SD = "variance", Least = "least", Median = "median", Greatest = "greatest")
    numbers <- matrix(report_numbers(moments[shown, ]), length(shown))
    c(
      list(Outcome = replace(character(length(waves)), 1, name)),
      if (!is.null(heading)) stats::setNames(list(names(waves)), heading), list(N = whole(moments["n", ])),
      stats::setNames(split(numbers, row(numbers)), names(shown)),
      lapply(list(Skewness = moments["skewness", ], `Excess kurtosis` = moments["kurtosis", ]), blank_decimals, 2)
    )
  }, outcomes, names(outcomes))
  table_piece("Observed values", stack_columns(rows), left = 1 + !is.null(heading))
}

category_tables <- function(outcomes, heading) {
  columns <- stack_columns(Map(function(outcome, name) {
    categories <- levels(outcome$values)
    cells <- lapply(outcome$waves, function(i) {
      totals <- tapply(outcome$counts[i], outcome$values[i], sum, default = 0)
      if (length(i) > 0) paste0(whole(totals), " (", percent(proportions(totals)), ")") else character(length(totals))
    })
    c(list(Outcome = replace(character(length(categories)), 1, name), Category = categories), cells)
  }, outcomes, names(outcomes)))
  waves <- seq_along(columns)[-(1:2)]
  title <- paste0("Observed categories, N (%)", if (!is.null(heading)) paste0(", by ", heading))
  do.call(c, lapply(unname(split(waves, (waves - 3) %/% most_waves_abreast)), function(shown) {
    table_piece(paste0(title, if (shown[1] > 3) " (continued)"), columns[c(1:2, shown)], left = 2)
  }))
}
