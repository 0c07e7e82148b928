# Where an event or dropout cut follow-up short, drawn data need the visits that would have come. These
# are borrowed from a subject who was followed for longer, and then cut again by the new draw.

# `follow_up` has, for each subject, the `origin` from which the `clock` column counts their follow-up, its
# `length`, and whether it `is_cut`.
plan_events <- function(plan, fit, frame) {
  block <- Find(is_event, fit$model$blocks)
  if (is.null(block$clock)) {
    abort(
      "clock", "New data from a joint model must stop their visits at the new event. Refit with `clock`, the ",
      "column that has each visit's time on the scale of the event."
    )
  }
  spells <- event_spells(fit, frame)
  observed <- follow_up_of(fit, frame)
  observed$exit <- spells$stop[spells$offsets[-1]]
  is_interval <- !is.null(block$designs$right)
  kept <- if (is_interval) spells$offsets[-1] else seq_along(spells$subject)
  entry <- observed$entry[spells$subject]
  columns <- unique(c(design_columns(hazard_designs(block)), subject_level_columns(plan$model)))
  plan$spells <- take_rows(spells$data[columns], kept)
  plan$spells[c(plan$subject, plan$columns[c("entry", "exit", "right", "status")])] <- list(
    spells$subject[kept], if (is_interval) entry[kept] else pmax(spells$start, entry), spells$stop[kept], NA_real_, 0L
  )
  # Where many measurements follow the event, it does not end them.
  stops_visits <- block$counts$late <= sum(block$counts$events) / 2
  plan$follow_up <- list(
    clock = block$clock, origin = observed$entry, length = observed$exit - observed$entry,
    is_cut = observed$cause > 0 & stops_visits, stops_visits = stops_visits, is_interval = is_interval,
    observed = observed, last_time = hazard_span(fit)[2]
  )
  with_visit_rules(plan)
}

plan_dropout <- function(plan, block) {
  censored <- plan$columns[["censored"]]
  plan$visits[[censored]] <- if (is.null(block$admin_censored)) FALSE else plan$visits[[block$admin_censored]]
  frame <- drawn_frame(plan$model, plan["visits"])
  trials <- frame$visits[[dropout_number(plan$model)]]
  measured <- take_rows(plan$visits, which(rowSums(!is.na(plan$visits[unlist(plan$outcomes)])) > 0))
  plan$follow_up <- list(
    clock = block$time, origin = numeric(length(frame$ids)),
    length = of_subjects(measured[[block$time]], list(subject = measured[[plan$subject]]), length(frame$ids)),
    is_cut = seq_along(frame$ids) %in% trials$subject[trials$is_last]
  )
  plan$visits[[censored]] <- TRUE
  with_visit_rules(plan)
}

follow_up_axis <- function(plan, visits) {
  visits[[plan$follow_up$clock]] - plan$follow_up$origin[visits[[plan$subject]]]
}

# The `slopes` on the clock of the columns that move evenly with it, such as age, or 0 for those that are
# constant within subjects. A borrowed visit keeps the lender's values of the others.
with_visit_rules <- function(plan) {
  axis <- follow_up_axis(plan, plan$visits)
  plan$visits <- take_rows(plan$visits, which(!is.na(axis)))
  axis <- axis[!is.na(axis)]
  subject <- plan$visits[[plan$subject]]
  first <- match(subject, subject)
  step <- axis - axis[first]
  slopes <- vapply(plan$visits[setdiff(names(plan$visits), unlist(plan$outcomes))], function(column) {
    if (all(column == column[first], na.rm = TRUE)) {
      return(if (anyNA(column)) NA else 0)
    }
    change <- if (is.numeric(column)) column - column[first] else NA
    slope <- sum(change * step) / sum(step^2)
    # Ages may have been rounded.
    if (isTRUE(sum((change - slope * step)^2) < 0.02 * sum(change^2))) slope else NA
  }, 0)
  replace(plan, "slopes", list(slopes[!is.na(slopes)]))
}

# The `visits` and `spells` of uncut follow-up, and the `end` of each subject's.
planned_follow_up <- function(plan) {
  follow_up <- plan$follow_up
  subjects <- length(follow_up$length)
  if (is.null(plan$spells)) {
    lender <- draw_longer(follow_up$length, !follow_up$is_cut, follow_up$length)
    return(list(visits = with_borrowed_visits(plan, lender, rep(Inf, subjects))))
  }
  end <- censoring_draws(follow_up$observed, rep(1, subjects))(stats::runif(subjects))
  end <- pmin(end, follow_up$last_time)
  lender <- draw_longer(follow_up$length, TRUE, (end - follow_up$origin) * (1 - 1e-9))
  list(visits = with_borrowed_visits(plan, lender, end - follow_up$origin), spells = plan$spells, end = end)
}

# For each length that is to be `exceeded`, one of the `eligible` subjects who did, or else the longest followed.
draw_longer <- function(length, eligible, exceeded) {
  candidates <- which(rep_len(eligible, length(length)) | length == max(length))
  candidates <- candidates[order(length[candidates])]
  shorter <- pmin(findInterval(exceeded, length[candidates]), length(candidates) - 1)
  candidates[shorter + ceiling(stats::runif(length(exceeded)) * (length(candidates) - shorter))]
}

with_borrowed_visits <- function(plan, lender, until) {
  visits <- plan$visits
  subject <- visits[[plan$subject]]
  axis <- follow_up_axis(plan, visits)
  offsets <- subject_offsets(subject, length(lender))
  sizes <- diff(offsets)[lender] * (plan$follow_up$is_cut & diff(offsets) > 0)
  taker <- rep(seq_along(lender), sizes)
  source <- sequence(sizes, offsets[lender] + 1L)
  is_later <- axis[source] > plan$follow_up$length[taker] & axis[source] <= until[taker]
  first <- offsets[taker[is_later]] + 1L
  own <- which(!plan$follow_up$is_cut[subject] | axis <= plan$follow_up$length[subject] * (1 + 1e-9 * sign(axis)))
  planned <- take_rows(visits, c(own, source[is_later]))
  added <- length(own) + seq_along(first)
  for (name in names(plan$slopes)) {
    value <- visits[[name]][first]
    change <- plan$slopes[[name]] * (axis[source[is_later]] - axis[first])
    planned[[name]][added] <- if (plan$slopes[[name]] == 0) value else value + change
  }
  # The clock itself is copied exactly, so that shared times stay shared.
  planned[[plan$follow_up$clock]][added] <- axis[source[is_later]] + plan$follow_up$origin[taker[is_later]]
  planned
}

# `events` come from drawn_events().
cut_at_events <- function(plan, data, events) {
  names <- plan$columns
  clock <- data$visits[[plan$follow_up$clock]]
  subject <- data$visits[[plan$subject]]
  spells <- data$spells
  spells <- take_rows(spells, which(spells[[names[["entry"]]]] < events$exit[spells[[plan$subject]]]))
  last <- which(!duplicated(spells[[plan$subject]], fromLast = TRUE))
  spells[last, names[c("exit", "status")]] <- list(events$exit, events$status)
  if (plan$follow_up$is_interval) {
    spells[names[c("exit", "right")]] <- inspected(events, clock, subject, plan$follow_up$origin)
  }
  is_kept <- !plan$follow_up$stops_visits | events$status[subject] == 0 | clock <= events$exit[subject]
  list(visits = take_rows(data$visits, which(is_kept)), spells = spells)
}

# An event is seen between two visits. One after the last visit is seen at its own time.
inspected <- function(events, clock, subject, entry) {
  nearest <- function(is_chosen, direction) {
    chosen <- which(is_chosen)[order(clock[is_chosen])]
    of_subjects(clock[chosen], list(subject = subject[chosen]), length(entry), direction)
  }
  left <- pmax(nearest(clock < events$exit[subject], identity), entry, na.rm = TRUE)
  right <- nearest(clock >= events$exit[subject], rev)
  is_between <- events$status > 0 & !is.na(right)
  list(ifelse(is_between, left, events$exit), ifelse(is_between, right, ifelse(events$status > 0, events$exit, NA)))
}

cut_at_dropout <- function(plan, data, trials, leaves) {
  clock <- plan$follow_up$clock
  subject <- data$visits[[plan$subject]]
  left <- which(leaves == 1)
  last <- of_subjects(trials$data[[clock]][left], list(subject = trials$subject[left]), max(subject), rev)[subject]
  data$visits[[plan$columns[["censored"]]]] <- is.na(last)
  list(visits = take_rows(data$visits, which(is.na(last) | data$visits[[clock]] <= last)))
}

# Drawn events are always in start-stop form.
#' @export
drawn_block.trajmix_event <- function(part, number, plan) {
  roles <- c("entry", "exit", if (is.null(part$designs$right)) "status" else "right")
  part$designs <- c(lapply(plan$columns[roles], column_design), hazard_designs(part))
  part$coding[c("causes", "censored")] <- list(seq_along(part$coding$causes), 0)
  part[c("start_stop", "after_event", "clock", "subject_level")] <- list(TRUE, "keep", NULL, NULL)
  part
}

#' @export
drawn_block.trajmix_dropout <- function(part, number, plan) {
  part$subject_level <- c(setdiff(part$subject_level, part$admin_censored), plan$columns[["censored"]])
  part$admin_censored <- plan$columns[["censored"]]
  part
}
