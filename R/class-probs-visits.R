# Class probabilities as they stood after each visit.

class_probs_by_visit <- function(fit, newdata, given) {
  if (identical(given, "everything")) abort("argument", "With `by_visit`, `given` cannot be \"everything\".")
  if (isTRUE(fit$model$is_timeless)) abort("argument", "`by_visit` is for models of repeated visits.")
  fit <- restrict_fit(fit, given, is_new = TRUE)
  frame <- fit_frame(fit, newdata)
  shown <- take_columns(if (is.null(newdata)) fit$data else newdata, c(fit$model$subject, fit$model$blocks[[1]]$time))
  key <- subject_keys(shown[[1]], fit$model$subject)
  found <- mean_visit_posteriors(fit, frame)
  rows <- sort(c(found$rows, which(key %in% key[unusable_subjects(frame, newdata)])))
  beside(take_rows(shown, rows), posterior_table(fit, found, match(rows, found$rows)))
}

# visit_posteriors(), averaged over any draws.
mean_visit_posteriors <- function(fit, frame) {
  draws <- fit$parameters$draws$tables
  fit$parameters$draws <- NULL
  found <- visit_posteriors(fit, frame)
  averaged <- setdiff(names(Filter(length, found)), "rows")
  for (i in seq_along(draws)) {
    fit$parameters$table <- draws[[i]]
    drawn <- visit_posteriors(fit, frame)
    found[averaged] <- Map(function(mean, new) mean + (new - mean) / i, found[averaged], drawn[averaged])
  }
  found
}

# Returns the `rows` of the data that hold a measurement, by subject and time, and the `posterior` of each.
visit_posteriors <- function(fit, frame) UseMethod("visit_posteriors", last_block(fit$model))

#' @export
visit_posteriors.default <- function(fit, frame) {
  model <- fit$model
  outcomes <- seq_along(outcome_blocks(model))
  if (length(unique(lapply(model$blocks[outcomes], `[[`, "time"))) > 1) {
    abort("argument", "`by_visit` needs outcomes that share one column of times.")
  }
  visits <- merged_visits(frame$visits[outcomes], model$blocks[[1]]$time)
  table <- fit$parameters$table
  densities <- function(number) {
    all <- matrix(0, length(visits$rows), ncol(table))
    all[match(frame$visits[[number]]$rows, visits$rows), ] <- unit_densities(fit, frame, number)
    all
  }
  joint <- running_sums(Reduce(`+`, lapply(outcomes, densities)), visits$subject)
  for (number in seq_along(model$blocks)[-outcomes]) {
    own <- list(
      units = frame$visits[[number]], matrices = frame$matrices[[number + 1]],
      cells = table[table_rows(model)[[number + 1]], , drop = FALSE], densities = function() densities(number)
    )
    joint <- joint + log_survival(model$blocks[[number]], own, visits)
  }
  prior <- prior_function(fit, frame$subjects, frame$first)(table)
  # Rows of one time, which may hold different outcomes, are one visit.
  visit <- cumsum(differs_from_last(visits$subject) | differs_from_last(visits$data[[model$blocks[[1]]$time]]))
  joint <- joint[cumsum(tabulate(visit))[visit], , drop = FALSE]
  list(rows = visits$rows, posterior = normalise_logs(joint + log(prior)[visits$subject, , drop = FALSE]))
}

# The marker and the event are one integral, so the frame is cut at each subject's first visit, then at their
# second, and so on.
#' @export
visit_posteriors.trajmix_associated <- function(fit, frame) {
  visits <- frame$visits[[1]]
  is_new <- differs_from_last(visits$subject) | differs_from_last(visits$data[[fit$model$blocks[[1]]$time]])
  place <- running_sums(cbind(is_new + 0), visits$subject)[, 1]
  clock <- if (is.null(cause_blocks(fit)[[1]]$clock)) rep(Inf, length(place)) else visit_clocks(fit, visits)
  posterior <- matrix(0, length(place), fit$model$ng)
  for (last in unique(place)) {
    now <- which(place == last)
    until <- replace(numeric(length(frame$ids)), visits$subject[now], clock[now])
    cut <- frame
    cut$visits[-1] <- lapply(frame$visits[-1], function(spells) {
      spells$stop <- pmin(spells$stop, until[spells$subject])
      kept_units(spells, spells$stop > spells$start)
    })
    cut$visits[[1]] <- kept_units(visits, place <= last & visits$subject %in% visits$subject[now])
    found <- with_posterior(fit, with_matrices(cut, fit$model), function(at) at(fit$parameters$table))
    posterior[now, ] <- found[visits$subject[now], ]
  }
  list(rows = visits$rows, posterior = posterior)
}

merged_visits <- function(visits, time) {
  if (length(visits) == 1) {
    return(visits[[1]])
  }
  gather <- function(of) unlist(lapply(visits, of), use.names = FALSE)
  rows <- gather(function(own) own$rows)
  subject <- gather(function(own) own$subject)
  kept <- order(subject, if (is.null(time)) rows else gather(function(own) own$data[[time]]))
  kept <- kept[!duplicated(rows[kept])]
  list(rows = rows[kept], subject = subject[kept], data = take_rows(do.call(rbind, lapply(visits, `[[`, "data")), kept))
}

# The log density of each unit of a block given the earlier ones, in each column of the table.
unit_densities <- function(fit, frame, number) UseMethod("unit_densities", fit$model$blocks[[number]])

#' @export
unit_densities.trajmix_mixed <- function(fit, frame, number) {
  with_smoother(focus_on(fit, number), frame, function(at) at(fit$parameters$table, TRUE))$log_density
}

#' @export
unit_densities.trajmix_integrated <- function(fit, frame, number) {
  leaders <- leader_numbers(fit$model)
  prefix_densities(fit, frame, which(leaders == leaders[number]))[[number - leaders[number] + 1]]
}

#' @export
unit_densities.trajmix_thresholds <- unit_densities.trajmix_integrated

#' @export
unit_densities.default <- function(fit, frame, number) {
  spec <- part_spec(fit$model$blocks[[number]], frame$matrices[[number + 1]], frame$visits[[number]])
  units <- nrow(spec$x)
  if (units == 0) {
    return(0)
  }
  # Independent units may as well be subjects.
  cells <- fit$parameters$table[block_rows(fit$model, number), , drop = FALSE]
  densities_alone(replace(spec, "offsets", list(0:units)), cells, units, fit$control)
}

# Under quadrature, each unit's density is the ratio of those of the subject's units up to it and before it. The
# blocks `numbers` share their random effects, and the result has a matrix for each.
prefix_densities <- function(fit, frame, numbers) {
  visits <- unname(frame$visits[numbers])
  blocks <- unname(fit$model$blocks[numbers])
  spec <- merge_markers(Map(part_spec, blocks, frame$matrices[numbers + 1], visits))[[1]]
  subject <- unlist(lapply(visits, `[[`, "subject"))
  time <- unlist(lapply(visits, function(own) own$data[[blocks[[1]]$time]]))
  rank <- sequence(tabulate(subject))[order(order(subject, time))]
  places <- consecutive(vapply(visits, function(own) length(own$rows), 0L))
  cells <- fit$parameters$table[block_rows(fit$model, numbers[1]), , drop = FALSE]
  densities <- matrix(0, length(subject), ncol(cells))
  so_far <- matrix(0, length(frame$ids), ncol(densities))
  for (size in seq_len(max(0, rank))) {
    last <- which(rank == size)
    renumbered <- match(subject, sort(subject[last])) * (rank <= size)
    prefixes <- Map(response_part, spec$responses, lapply(places, repeat_rows, column = renumbered), length(last))
    found <- densities_alone(replace(spec, "responses", list(prefixes)), cells, length(last), fit$control)
    found <- found[renumbered[last], , drop = FALSE]
    densities[last, ] <- ifelse(found > -Inf, found - so_far[subject[last], ], -Inf)
    so_far[subject[last], ] <- found
  }
  lapply(places, repeat_rows, column = densities)
}

# A response with only the units that are given a `subject`, among so many `subjects`.
response_part <- function(response, subject, subjects) {
  units <- which(subject > 0)
  kept <- lapply(Filter(length, response[c("x", "data", "offset")]), repeat_rows, units)
  replace(response, c(names(kept), "offsets"), c(kept, list(subject_offsets(subject[units], subjects))))
}
