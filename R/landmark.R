# What is known of each subject at a landmark time, as a frame of its own.

check_landmarks <- function(fit, landmark) {
  check_joint_fit(fit)
  if (is.null(cause_blocks(fit)[[1]]$clock)) {
    abort(
      "clock", "A dynamic prediction needs each visit's time on the scale of the event. Name that column as ",
      "`clock` in `fit_joint()`: it is `", fit$model$time, "` if that shares the event's origin and unit."
    )
  }
  # Terms that depend on all rows would bring in the later ones.
  check_rowwise(model_designs(fit$model))
  unique(check_start_times(fit, landmark, "landmark"))
}

check_horizons <- function(horizon) {
  if (!is.numeric(horizon) || length(horizon) == 0 || !all(is.finite(horizon) & horizon > 0)) {
    abort_argument("horizon", "lengths of time above 0", horizon)
  }
  sort(unique(as.double(horizon)))
}

# The fit, made to read the covariates of the event but nothing of how or when follow-up ended.
blinded_fit <- function(fit) {
  fit <- restrict_fit(fit, "history", is_new = TRUE)
  fit$model$blocks <- lapply(fit$model$blocks, function(block) {
    if (is_event(block)) structure(block, class = c("trajmix_blinded", class(block))) else block
  })
  fit
}

# A subject's last spell never stops, unless it is followed by one that lacks a value.
#' @export
read_follow_up.trajmix_blinded <- function(part, table, outcomes) {
  read <- event_records(part, table)
  records <- read$records
  check_records(part, records, table$ids)
  until <- rep(Inf, length(table$ids))
  entry <- 0
  if (part$start_stop) {
    check_one_spell_at_a_time(records, table$ids)
    lost <- rev(read$lost$rows)
    starts <- raw_values(part$designs$entry, take_rows(table$values, lost))
    until[table$groups$subject[match(lost, table$groups$rows)]] <- starts
    entry <- of_subjects(records$entry, records, length(until), rev)
  }
  spells <- spells_until(records, until)
  none <- numeric(length(spells$rows))
  entry <- rep_len(entry, length(until))[spells$subject] * differs_from_last(spells$subject)
  marks <- c(spells[c("start", "stop")], list(cause = none, ending = none, entry = entry))
  list(rows = spells$rows, subject = spells$subject, marks = marks, informs = TRUE, lacking = read$lacking)
}

check_one_spell_at_a_time <- function(records, ids) {
  is_repeated <- !differs_from_last(records$subject) & !differs_from_last(records$entry)
  if (any(is_repeated)) {
    abort(
      "event_time", "Spells with different covariates start at the same time for ",
      naming("subject", ids[unique(records$subject[is_repeated])]), ". Correct the data."
    )
  }
}

# The `frame`, without matrices, of the fitted subjects or of new ones, and the `ids` of its rows.
# `sampling` names the new data's `weights` and `cluster`.
cohort_frame <- function(fit, newdata, event_data, sampling = list(weights = NULL, cluster = NULL)) {
  if (is.null(newdata)) {
    if (!is.null(event_data)) abort("argument", "`event_data` is for the subjects of `newdata`.")
    return(list(frame = own_frame(fit), ids = fitted_ids(fit)))
  }
  check_data_frame(newdata, "newdata")
  model <- fit$model
  model[names(sampling)] <- sampling
  rows <- newdata
  if (!is.null(event_data)) {
    given <- model_data(model, newdata, event_data)
    rows <- with_event_rows(given$data, given$event_data, model$subject)
  }
  note_absent_outcomes(fit, rows)
  rows <- new_history(model, rows)
  list(frame = read_frame(model, rows, fitting = FALSE, visit_rows = nrow(newdata)), ids = rows[model$subject])
}

# For each subject of a frame: the `entry`, the `exit` until which they are known to be event-free, the
# `cause` of any event, and whether that came in an interval after `exit`.
follow_up_of <- function(fit, frame) {
  spells <- event_spells(fit, frame)
  first <- spells$offsets[-length(spells$offsets)] + 1L
  last <- spells$offsets[-1]
  in_interval <- spells$ending[last] == endings[["within"]]
  list(
    entry = spells$entry[first], exit = ifelse(in_interval, spells$start[last], spells$stop[last]),
    cause = spells$cause[last], in_interval = in_interval
  )
}

check_exact_times <- function(follow_up, what) {
  if (any(follow_up$in_interval)) {
    abort("event_time", what, " need exact event times, but some events are known only to an interval.")
  }
}

is_at_risk <- function(follow_up, time) {
  follow_up$entry <= time & (follow_up$exit > time | follow_up$in_interval & follow_up$exit == time)
}

# The frame of the `chosen` subjects, cut at the landmark, with its matrices. `current` has their
# spells that were under way then.
landmark_frame <- function(fit, frame, chosen, landmark) {
  number <- replace(integer(length(frame$ids)), chosen, seq_along(chosen))
  keep <- function(units, is_kept) {
    cut <- kept_units(units, is_kept & number[units$subject] > 0)
    cut$subject <- number[cut$subject]
    replace(cut, "offsets", list(subject_offsets(cut$subject, length(chosen))))
  }
  spells <- event_spells(fit, frame)
  past <- keep(spells, spells$start < landmark)
  past$stop <- pmin(past$stop, landmark)
  past[c("cause", "ending", "entry")] <- list(numeric(length(past$rows)))
  cut <- list(
    ids = frame$ids[chosen], first = frame$first[chosen], subjects = take_rows(frame$subjects, chosen),
    weights = rep(1, length(chosen)), current = keep(spells, spells$start <= landmark & spells$stop > landmark),
    visits = Map(function(block, visits) {
      if (is_event(block)) past else keep(visits, is_known_at(visit_clocks(fit, visits), landmark))
    }, fit$model$blocks, frame$visits)
  )
  with_matrices(cut, fit$model)
}

# A visit at the landmark counts, even if rounding error puts it later.
is_known_at <- function(clock, landmark) {
  clock <= landmark * (1 + 1e-9)
}

visit_clocks <- function(fit, visits) {
  name <- cause_blocks(fit)[[1]]$clock
  clock <- visits$data[[name]]
  if (anyNA(clock)) {
    abort("event_time", "The clock `", name, "` is missing in ", naming("row", sort(visits$rows[is.na(clock)])), ".")
  }
  clock
}

# For the subjects of a landmark_frame(): the `estimate` of each risk and, given a `level`, its `std.error` and the
# limits from any draws, as arrays by horizon, subject and cause.
landmark_risks <- function(fit, frame, landmark, horizon, level = NULL) {
  with_errors <- !is.null(level)
  if (with_errors) fit <- with_free_weights(fit)
  profiles <- event_profiles(fit, frame$current$data, frame$current$rows)
  found <- with_risks(fit, frame, profiles, landmark, landmark + horizon, with_errors, function(risks) {
    if (!with_errors) {
      return(list(estimate = risks(fit$parameters$table)))
    }
    found <- propagate(fit$parameters, risks, one_sided = TRUE)
    c(found[c("estimate", "std.error")], found_limits(found, TRUE, level, NULL))
  })
  shape <- c(length(horizon), length(frame$ids), length(cause_blocks(fit)))
  lapply(found, function(values) replace(array(values, shape), is_past_knots(fit, landmark + horizon), NA))
}

# Calls `action` with the risks as a function of the table.
with_risks <- function(fit, frame, profiles, landmark, times, with_errors, action) {
  UseMethod("with_risks", last_block(fit$model))
}

#' @export
with_risks.default <- function(fit, frame, profiles, landmark, times, with_errors, action) {
  curves <- class_event_curves(fit, "incidence", profiles, landmark, times)
  if (with_errors) curves <- linearised(fit, curves)
  with_posterior(fit, frame, function(posterior_at) {
    action(function(table) unlist(mix_curves(posterior_at(table), function(k) curves(table, k))))
  })
}
