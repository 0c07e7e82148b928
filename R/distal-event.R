# A survival outcome by class, from a landmark on.

# As read_distal_values().
read_distal_event <- function(classes, data, settings) {
  if (!is.null(settings$family) || settings$repeated) {
    abort("argument", "A survival outcome has no `family`, and cannot be `repeated`.")
  }
  hazard_formulas(settings$formula, "formula")
  event <- c(settings[c("hazard", "baseline", "knots", "censored")], list(
    survival = settings$formula, start_stop = FALSE, entry = NULL, clock = NULL, after_event = "keep"
  ))
  landmark <- check_landmark_time(classes, settings$landmark)
  blocks <- event_blocks(event, data, NULL, list())
  if (is.character(landmark)) blocks[[1]]$subject_level <- c(blocks[[1]]$subject_level, landmark)
  related <- read_distal(classes, blocks, data, repeated = FALSE)
  table <- related$table
  reading <- read_follow_up(related$model$blocks[[1]], table, list())
  start <- if (is.character(landmark)) landmark_column(landmark, related) else rep(landmark, length(table$ids))
  reading$lacking[is.na(start)] <- paste0("no value of `", landmark, "`")
  unit <- distal_units(classes, related$subject, settings$wave, NULL)
  reading <- from_landmark(reading, start, table$ids, !is.na(unit))
  is_used <- !is.na(unit) & is.na(reading$lacking)
  window <- if (settings$same_clock) checked_window(classes, unit[is_used], start[is_used]) else unchecked_window
  list(
    method = c(settings$method, "two_step")[1], related = related, reading = reading, unit = unit,
    reason = reading$lacking,
    lines = c(Outcome = deparse1(settings$formula), Landmark = paste0(format(landmark), window))
  )
}

check_landmark_time <- function(classes, landmark) {
  model <- class_source(classes)$model
  if (is.null(landmark) && isTRUE(model$is_timeless)) {
    return(0)
  }
  if (is.null(landmark)) {
    abort(
      "landmark", "A survival outcome needs a `landmark`: the time at which the measurements that formed the ",
      "classes end. Without one, those who lived to be measured would have immortal time."
    )
  }
  is_name <- is.character(landmark) && length(landmark) == 1
  if (!is_name && !(is_number(landmark) && landmark >= 0)) {
    abort_argument("landmark", "one number of at least 0, or the name of a column", landmark)
  }
  landmark
}

landmark_column <- function(name, related) {
  values <- related$table$subjects[[name]]
  check_numeric(values, name, "The landmark")
  if (related$model$codes$kinds[[name]] == "dates" || any(values < 0, na.rm = TRUE)) {
    abort("landmark", "The landmark `", name, "` must hold numbers of at least 0, on the scale of the event times.")
  }
  values
}

# The spells with their times counted from each subject's `start`. Those not known to be at risk then are `lacking`.
from_landmark <- function(reading, start, ids, is_fitted) {
  spells <- reading$marks
  own <- start[reading$subject]
  late <- unique(reading$subject[which(spells$entry > own & is_fitted[reading$subject])])
  if (length(late) > 0) {
    abort(
      "landmark", "Follow-up begins after the landmark for ", naming("subject", ids[late]),
      ". Move the landmark, or give each subject their own in a column."
    )
  }
  kept <- which(spells$stop > own & (spells$ending != endings[["within"]] | spells$start >= own))
  is_gone <- is.na(reading$lacking) & !seq_along(ids) %in% reading$subject[kept]
  reading$lacking[is_gone] <- "not at risk at the landmark"
  spells[c("start", "stop")] <- list(pmax(spells$start - own, 0), spells$stop - own)
  spells[c("entry", "no_visits")] <- list(numeric(length(own)))
  reading[c("rows", "subject")] <- lapply(reading[c("rows", "subject")], `[`, kept)
  replace(reading, "marks", list(lapply(spells, `[`, kept)))
}

unchecked_window <- "; not checked against the times of the measurements"

# Nothing that formed the class of one of the `units` may come after its `landmark`.
# Gives words for the printout, since only the user can tell whether the two clocks are one.
checked_window <- function(classes, units, landmark) {
  model <- class_source(classes)$model
  if (is.null(classes$fit) && is.null(classes$clusters$subjects$ends)) {
    return(if (!isTRUE(model$is_timeless)) unchecked_window)
  }
  other_clock <- " If the event times have another origin or unit, say `same_clock = FALSE`."
  if (any(model$codes$kinds[time_columns(model)] == "dates")) {
    abort("landmark", "The fit's times are dates, which cannot be compared with the landmark.", other_clock)
  }
  ends <- c(classes$units$time, classes$clusters$subjects$ends[classes$kept])
  if (is.null(ends)) ends <- window_ends(model, classes$frame)
  late <- which(ends[units] > landmark * (1 + 1e-9))
  if (length(late) > 0) {
    abort(
      "landmark", "The classes were formed from data up to time ", signif(max(ends[units[late]]), 6), model$ends_unit,
      ", after the landmark, for ", naming("subject", classes$ids[[1]][classes$units$subject[units[late]]]),
      ". Fit them to the measurements up to the landmark, or move it.", other_clock
    )
  }
  if (!all(is.na(ends[units]))) {
    last <- paste0(time_text(max(ends[units], na.rm = TRUE)), model$ends_unit)
    paste0("; the measurements end at ", last, ", taken to be in the unit of the event times and from their origin")
  }
}

# For each subject, the time of the last measurement or of the end of a joint model's follow-up.
window_ends <- function(model, frame) {
  Reduce(function(a, b) pmax(a, b, na.rm = TRUE), Map(function(block, visits) {
    is_timed <- is_outcome(block) && !is.null(block$time)
    times <- if (is_timed) visits$data[[block$time]] else if (is_event(block)) visits$stop
    if (is.null(times)) NA_real_ else of_subjects(times, visits, length(frame$ids))
  }, model$blocks, frame$visits))
}

# As outcome_quantities(): the risk of each cause by each time.
event_quantities <- function(fit, population, settings) {
  blocks <- fit$model$blocks
  times <- risk_times(settings$times, population$follow_up)
  curves <- class_event_curves(fit, "incidence", population["x"], 0, times)
  causes <- seq_along(blocks)
  levels <- Map(function(block, rows) {
    mean_predictor(block$predictor, rows[event_rows(block)$predictor], population)
  }, blocks, cause_rows(fit))
  list(
    name = "risk", bounds = c(0, 1), is_tested = rep(times == max(times), length(causes)),
    labels = c(cause_column(fit, rep(causes, each = length(times))), list(time = rep(times, length(causes)))),
    means = function(table) {
      by_class <- lapply(seq_len(fit$model$ng), function(k) unlist(lapply(curves(table, k), `%*%`, population$share)))
      do.call(cbind, by_class)
    },
    ratio = if (settings$baseline == "proportional") {
      list(name = "hazard ratio", labels = cause_column(fit, causes), levels = levels)
    },
    lines = c(
      Events = describe_events(replace(blocks[[1]], "written", "after the landmark")),
      Baseline = paste(vapply(blocks, describe_baseline, ""), collapse = "; ")
    )
  )
}

risk_times <- function(times, follow_up) {
  if (is.null(times)) {
    most <- stats::quantile(follow_up, 0.95, names = FALSE)
    times <- pretty(c(0, most), 4)
    return(times[times > 0 & times <= most])
  }
  if (!is.numeric(times) || length(times) == 0 || !isTRUE(all(times > 0 & times <= max(follow_up)))) {
    wanted <- paste("times since the landmark, above 0 and up to", signif(max(follow_up), 6), "where follow-up ends")
    abort_argument("times", wanted, times)
  }
  sort(unique(as.double(times)))
}
