# From the records of replicates to measures of performance, each with its Monte Carlo error.

arm_columns <- c("population", "n", "model", "labels")

summarise_study <- function(study, records, level) {
  field <- function(name) vapply(records, `[[`, 0, name)
  records <- records[order(field("design"), field("replicate"))]
  raw <- lapply(record_tables, raw_table, records, study_designs(study))
  if (all(raw$fits$fate == "error")) abort("failed", "Every fit failed. The first said: ", raw$fits$message[1])
  fits <- summarise_by(raw$fits, arm_columns, fit_measures)
  arm_of <- function(rows) match(row_keys(rows, arm_columns), row_keys(fits, arm_columns))
  replicates_of <- function(rows) fits$replicates[arm_of(rows)]
  true_names <- unlist(lapply(study$populations, function(population) population$truth$estimates$name))
  in_order <- function(rows) if (!is.null(rows)) take_rows(rows, order(arm_of(rows), match(rows$name, true_names)))
  result <- list(
    fits = fits,
    classes = summarise_by(raw$classes, c(arm_columns, "variable", "class"), class_measures, replicates_of),
    parameters = in_order(
      summarise_by(raw$estimates, c(arm_columns, "name", "part", "class"), parameter_measures, replicates_of, level)
    ),
    class_counts = class_count_rates(raw$fits, study), choices = choice_rates(raw$fits, study),
    replicates = raw, first_error = stats::na.omit(raw$fits$message)[1], level = level, seed = study$seed,
    seconds = c(total = sum(field("seconds")), fitting = sum(field("fitting")))
  )
  if (all(result$classes$variable == 1)) result$classes$variable <- NULL
  structure(result, class = "trajmix_study")
}

raw_table <- function(name, records, designs) {
  table <- stack_entries(name, records)
  if (is.null(table)) {
    return(NULL)
  }
  sizes <- vapply(records, function(record) length(record[[name]]$model), 0L)
  each_row <- function(field) rep(vapply(records, `[[`, 0L, field), sizes)
  if (name == "estimates") table$class[table$class == 0] <- NA
  as_frame(c(lapply(designs, `[`, each_row("design")), list(replicate = each_row("replicate")), table))
}

# A row of `measure(rows, ...)` for each combination of the `columns`. Those of one arm stay together.
summarise_by <- function(table, columns, measure, ...) {
  if (is.null(table)) {
    return(NULL)
  }
  groups <- split(seq_len(nrow(table)), group_codes(table, columns))
  rows <- as_frame(stack_columns(lapply(groups, function(own) {
    rows <- take_rows(table, own)
    c(lapply(rows[columns], `[`, 1), measure(rows, ...))
  })))
  take_rows(rows, order(group_codes(rows, intersect(arm_columns, columns))))
}

with_error <- function(name, value, error) {
  pair <- as.double(c(value, error))
  stats::setNames(as.list(replace(pair, is.nan(pair), NA)), paste0(name, c("", "_mcse")))
}

mean_error <- function(values) {
  stats::sd(values) / sqrt(length(values))
}

mean_measure <- function(name, values) {
  values <- values[!is.na(values)]
  with_error(name, mean(values), mean_error(values))
}

# Its error comes from the width of the 95% interval that order statistics give.
median_measure <- function(name, values) {
  z <- stats::qnorm(0.975)
  reach <- min(z * sqrt(0.25 / length(values)), 0.5)
  points <- stats::quantile(values, 0.5 + c(0, -reach, reach), na.rm = TRUE, names = FALSE)
  with_error(name, points[1], if (length(values) > 1) (points[3] - points[2]) / (2 * z) else NA)
}

rate_measure <- function(name, count, total) {
  with_error(name, count / total, sqrt(count * (total - count) / total^3))
}

fit_measures <- function(rows) {
  converged <- take_rows(rows, which(rows$fate == "converged"))
  means <- lapply(c("accuracy", "entropy", "logLik", "BIC"), function(name) mean_measure(name, converged[[name]]))
  c(
    list(replicates = nrow(rows), errors = sum(rows$fate == "error")),
    rate_measure("converged", nrow(converged), nrow(rows)), unlist(means, recursive = FALSE)
  )
}

# A class is found if most of its members are assigned to its fitted class, and are most of that class.
class_measures <- function(rows, replicates_of) {
  replicates <- replicates_of(take_rows(rows, 1))
  present <- take_rows(rows, which(rows$members > 0))
  c(
    list(share = rows$share[1]), rate_measure("absent", nrow(rows) - nrow(present), nrow(rows)),
    rate_measure("found", sum(2 * rows$correct > pmax(rows$members, rows$assigned)), replicates),
    mean_measure("estimate", present$estimate), rmse_measure(present$estimate - present$share),
    mean_measure("sensitivity", present$correct / present$members)
  )
}

rmse_measure <- function(errors) {
  rmse <- sqrt(mean(errors^2))
  with_error("rmse", rmse, mean_error(errors^2) / (2 * rmse))
}

# Errors of ratios come from each replicate's influence on them, since a mixture's estimates are seldom normal.
parameter_measures <- function(rows, replicates_of, level) {
  # A test against zero needs no truth, so an estimate in another unit counts too.
  power <- rate_measure("power", count_rejections(rows, level), replicates_of(take_rows(rows, 1)))
  if (!all(is.na(rows$truth))) rows <- take_rows(rows, which(!is.na(rows$truth)))
  error <- rows$estimate - rows$truth
  spread <- stats::sd(rows$estimate)
  z <- (rows$estimate - mean(rows$estimate)) / spread
  std_bias <- mean(error) / spread
  has_interval <- !is.na(rows$std.error)
  limits <- wald_limits(rows$estimate, rows$std.error, rows$link, level)
  covers <- (limits$conf.low <= rows$truth & rows$truth <= limits$conf.high)[has_interval]
  c(
    list(truth = rows$truth[1], used = nrow(rows), intervals = sum(has_interval), mean = mean(rows$estimate)),
    mean_measure("bias", error), median_measure("median_bias", error),
    with_error("std_bias", std_bias, mean_error(z - std_bias * z^2 / 2)),
    rmse_measure(error), with_error("sd", spread, spread * mean_error(z^2 / 2)),
    error_ratio(take_rows(rows, which(has_interval))), rate_measure("coverage", sum(covers), length(covers)), power
  )
}

count_rejections <- function(rows, level) {
  limits <- wald_limits(rows$estimate, rows$std.error, rows$link, level)
  if (rows$is_tested[1]) sum(limits$conf.low > 0 | limits$conf.high < 0, na.rm = TRUE) else NA
}

# The mean standard error over the standard deviation of the estimates.
error_ratio <- function(rows) {
  spread <- stats::sd(rows$estimate)
  ratio <- mean(rows$std.error) / spread
  influence <- rows$std.error / spread - ratio * ((rows$estimate - mean(rows$estimate)) / spread)^2 / 2
  with_error("se_ratio", ratio, mean_error(influence))
}

# The fits once for each `criterion`, with the converged one that `is_best` in each replicate and group of `columns`.
criterion_winners <- function(fits, columns) {
  sample <- group_codes(fits, c(columns, "replicate"))
  by_criterion <- lapply(criterion_names, function(criterion) {
    value <- replace(fits[[criterion]], fits$fate != "converged", NA)
    best <- order(sample, value)
    is_best <- replace(logical(nrow(fits)), best[differs_from_last(sample[best])], TRUE) & !is.na(value)
    c(fits, list(criterion = rep(criterion, nrow(fits)), is_best = is_best))
  })
  as_frame(stack_columns(by_criterion))
}

# The fits under one labelling, with a `field` of each one's planned model.
fits_with_field <- function(fits, study, field) {
  fits <- take_rows(fits, which(fits$labels == study$labels[1]))
  planned <- as_frame(stack_columns(unlist(recursive = FALSE, Map(function(models, population, name) {
    lapply(models, function(model) c(list(population = name, model = model$name), field(model, population)))
  }, study$models, study$populations, names(study$populations)))))
  keys <- c("population", "model")
  as_frame(c(fits, take_rows(planned[-(1:2)], match(row_keys(fits, keys), row_keys(planned, keys)))))
}

# How often each criterion chooses each model among all.
choice_rates <- function(fits, study) {
  fits <- fits_with_field(fits, study, function(model, population) model["is_comparable"])
  if (length(study$models[[1]]) > 1 && all(fits$is_comparable)) {
    columns <- c("population", "n")
    summarise_by(criterion_winners(fits, columns), c(columns, "criterion", "model"), function(rows) {
      rate_measure("chosen", sum(rows$is_best), nrow(rows))
    })
  }
}

# How often each criterion chooses the true number of classes, within each series of models.
class_count_rates <- function(fits, study) {
  fits <- fits_with_field(fits, study, function(model, population) {
    true <- class_counts(population$truth$model)
    list(series = model$series, is_true = identical(model$counts, true), has_more = prod(model$counts) > prod(true))
  })
  if (all(fits$series == fits$model)) {
    return(NULL)
  }
  columns <- c("population", "n", "series")
  summarise_by(criterion_winners(fits, columns), c(columns, "criterion"), function(rows) {
    rate <- function(name, is_kind) rate_measure(name, sum(rows$is_best & is_kind), length(unique(rows$replicate)))
    c(rate("correct", rows$is_true), rate("fewer", !rows$is_true & !rows$has_more), rate("more", rows$has_more))
  })
}
