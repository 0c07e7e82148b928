# Subjects' statuses wave by wave, for class_probs(), predict() and fitted().

# The subject and time columns for every unit, with subjects in order of appearance, and the `number` of each
# unit. The rows of new subjects who could not be used are listed too, under NA.
#' @export
listed_units.trajmix_chain <- function(fit, frame, newdata) {
  units <- chain_units(fit, frame)
  data <- take_columns(if (is.null(newdata)) fit$data else newdata, c(fit$model$subject, fit$model$time))
  key <- subject_keys(data[[1]], fit$model$subject)
  unusable <- which(key %in% key[unusable_subjects(frame, newdata)])
  first <- c(frame$first[units$subject], match(key[unusable], key))
  # The user's own times where there are any, since those of absent waves may differ by rounding.
  time <- data[[2]][c(units$own_row, unusable)]
  is_absent <- c(is.na(units$own_row), logical(length(unusable)))
  if (any(is_absent)) time[is_absent] <- like_column(as_given_times(fit, units$time[is.na(units$own_row)]), time)
  sorted <- order(first)
  shown <- stats::setNames(list(data[[1]][first][sorted], time[sorted]), names(data))
  list(subjects = as_frame(shown), number = replace(sorted, sorted > length(units$time), NA))
}

like_column <- function(values, column) {
  is_counted <- is.integer(column) && !is.object(column)
  if (is_counted && all(is_whole(values), na.rm = TRUE)) as.integer(round(values)) else values
}

# For each unit, the `posterior` of its status and the probability of each `type`, and the `frame`.
wave_posteriors <- function(fit, newdata, given) {
  fit <- restrict_fit(fit, given, is_new = !is.null(newdata))
  frame <- fit_frame(fit, newdata)
  found <- chain_results(fit, frame, c("posterior", "components"))
  types <- chain_types(chain_block(fit))
  of_types <- found$components %*% kronecker(diag(types), rep(1, ncol(found$components) / types))
  list(frame = frame, posterior = found$posterior, type = of_types[chain_units(fit, frame)$subject, , drop = FALSE])
}

chain_results <- function(fit, frame, wanted) {
  with_fit_engine(fit, frame, function(engine) {
    if (is.null(fit$parameters$draws)) {
      return(subject_results(engine, fit$parameters, wanted))
    }
    lapply(stats::setNames(nm = wanted), function(name) {
      at <- function(table) subject_results(engine, fit$parameters, name, table)[[name]]
      mean_over_draws(fit$parameters, at)
    })
  })
}

# The columns of class_probs() for these `numbers` of the rows of the `posterior`, and of any `type`.
posterior_table <- function(fit, found, numbers) {
  of_types <- if (NCOL(found$type) > 1) {
    type <- found$type[numbers, , drop = FALSE]
    columns <- c(list(type_column(fit, max.col(type, "first"))), matrix_columns(type))
    stats::setNames(columns, c("type", paste0("type_prob", seq_len(ncol(type)))))
  }
  c(class_table(fit, found$posterior[numbers, , drop = FALSE]), of_types)
}

#' @export
unit_probs.trajmix_chain <- function(fit, newdata, given) {
  found <- wave_posteriors(fit, newdata, given)
  listed <- listed_units(fit, found$frame, newdata)
  beside(listed$subjects, posterior_table(fit, found, listed$number))
}

#' @export
row_probs.trajmix_chain <- function(fit, newdata, shown) {
  note_absent_outcomes(fit, newdata)
  found <- wave_posteriors(fit, newdata, NULL)
  posterior_table(fit, found, match(seq_len(nrow(shown)), chain_units(fit, found$frame)$own_row))
}

#' @export
measured_posteriors.trajmix_chain <- function(fit) {
  found <- wave_posteriors(fit, NULL, NULL)
  units <- chain_units(fit, found$frame)
  list(
    posterior = found$posterior[units$is_measured, , drop = FALSE],
    weights = found$frame$weights[units$subject[units$is_measured]]
  )
}

# The "prior" of a row's status, and so the "population" mean over it, depend on the waves before.
#' @export
predict_rows.trajmix_chain <- function(views, newdata, type) {
  if (!type %in% c("prior", "population")) {
    return(NextMethod())
  }
  fit <- restrict_fit(views[[1]], "outcomes", is_new = TRUE)
  frame <- fit_frame(fit, if (!is.null(newdata)) covariate_histories(fit, newdata))
  units <- chain_units(fit, frame)
  own <- which(!is.na(units$own_row))
  if (length(own) == 0) abort("no_data", "No row of `newdata` has a value of `", fit$model$time, "`.")
  visits <- list(data = take_rows(units$data, own), rows = units$rows[own])
  rows <- c(table_rows(fit$model)[[1]], transition_rows(fit$model))
  shown <- if (is.null(newdata)) fit$data else newdata
  listed <- list(shown = shown, number = match(seq_len(nrow(shown)), units$own_row[own]))
  with_fit_engine(fit, frame, function(engine) {
    prior_of <- function(table) subject_results(engine, fit$parameters, "prior", table)$prior
    if (type == "prior") {
      found <- propagate(fit$parameters, function(table) prior_of(table)[own, ], rows)
      return(list(c(found, listed, list(bounds = c(0, 1), by_class = TRUE))))
    }
    means <- lapply(views, distinct_means, visits)
    found <- propagate_each(fit$parameters, rows = c(rows, unlist(lapply(views, mean_rows))), function(table) {
      prior <- prior_of(table)
      lapply(means, function(mean) mix_classes(mean$at(table), prior, mean$source, own))
    })
    Map(function(view, found) c(found, listed, list(bounds = mean_bounds(view), by_class = FALSE)), views, found)
  })
}

# New data that need no answers. Without ids, each row is a subject whose covariates never change.
covariate_histories <- function(fit, newdata) {
  model <- fit$model
  check_on_waves(fit, newdata)
  if (!model$subject %in% names(newdata)) {
    if (chain_block(fit)$continuous) {
      abort(
        "column", "In continuous time a chain starts at a subject's first row, so `newdata` needs `", model$subject,
        "`. For covariate profiles, use `prevalence()` with `at` and `times`."
      )
    }
    newdata[[model$subject]] <- seq_len(nrow(newdata))
  }
  for (item in setdiff(names(outcome_blocks(model)), names(newdata))) newdata[[item]] <- NA_real_
  newdata
}

# A row without answers would otherwise be passed over.
check_on_waves <- function(fit, newdata) {
  times <- take_columns(newdata, fit$model$time, "newdata")[[1]]
  if (!chain_block(fit)$continuous && !all(is.na(times))) {
    find_fitted_waves(fit, times[!is.na(times)], fit$model$time)
  }
}

# Each row that is to be predicted takes in the history's row for its wave.
#' @export
with_history.trajmix_chain <- function(fit, newdata, past, ...) {
  model <- fit$model
  data <- with_history.default(fit, newdata, past, chain_covariates(fit))
  wanted <- nrow(newdata)
  key <- first_twins(data[c(model$subject, model$time)])
  twin <- match(key[seq_len(wanted)], key[-seq_len(wanted)]) + wanted
  source <- replace(seq_len(nrow(data)), which(!is.na(twin)), twin[!is.na(twin)])
  take_rows(data, source[!seq_along(source) %in% twin])
}

# A row without answers has no status if it lies between waves, or before the chain starts.
#' @export
with_classed_visits.trajmix_chain <- function(model, frame) {
  for (number in seq_along(outcome_blocks(model))) {
    frame$visits[[number]] <- kept_units(frame$visits[[number]], !is.na(class_units(model, frame, number)))
  }
  frame
}
