# Who is in a population's samples, when they are seen, and what goes unrecorded.

check_design <- function(design, is_timeless) {
  demand <- function(name, wanted, test) {
    value <- design[[name]]
    if (!is.function(value) && !isTRUE(test(value))) abort_argument(name, paste0(wanted, ", or a function"), value)
  }
  if (is_timeless && length(c(design$visits, design$follow_up)) > 0) {
    abort("argument", "This model has one row a subject, and so no `visits` or `follow_up`.")
  }
  if (!is_timeless) demand("visits", "increasing times", are_increasing)
  demand("covariates", "a data frame", function(x) is.null(x) | is.data.frame(x) & NROW(x) > 0)
  demand("follow_up", "one time", function(x) is.null(x) | is_number(x))
  for (name in c("missed", "attrition", "missing")) demand(name, "one probability below 1", is_chance)
  demand("alter", "NULL", is.null)
  check_jitter(design$jitter, design$visits)
  lapply(design, pack_function)
}

are_increasing <- function(times) {
  is.numeric(times) && length(times) > 0 && all(is.finite(times), diff(times) > 0)
}

is_chance <- function(value) {
  is_number(value) && value >= 0 && value < 1
}

check_jitter <- function(jitter, visits) {
  gap <- if (is.numeric(visits)) min(diff(visits), Inf) else 0
  if (!is_number(jitter) || jitter < 0 || jitter > gap / 2) {
    abort_argument("jitter", "one number from 0 to half the shortest gap between numeric `visits`", jitter)
  }
}

# With `in_turn`, every row of a data frame of covariates is used before any is used again.
draw_subjects <- function(design, subject, n, in_turn = FALSE) {
  pool <- design$covariates
  covariates <- if (is.function(pool)) {
    pool(n)
  } else if (!is.null(pool)) {
    copy_rows(pool, if (in_turn) rep_len(seq_len(nrow(pool)), n) else sample.int(nrow(pool), n, replace = TRUE))
  }
  if (!is.null(pool) && !(is.data.frame(covariates) && nrow(covariates) == n)) {
    abort("design", "`covariates` must return a data frame with a row for each of the `n` subjects.")
  }
  as_frame(c(stats::setNames(list(seq_len(n)), subject), as.list(covariates)[names(covariates) != subject]), n)
}

# A row for each planned visit, in order, with the subject's columns.
draw_visits <- function(design, subjects, roles) {
  if (is.null(design$visits)) {
    return(subjects)
  }
  visits <- if (is.function(design$visits)) own_visits(design, subjects, roles) else scheduled(design, subjects, roles)
  others <- copy_rows(subjects[setdiff(names(subjects), names(visits))], visits[[roles$subject]])
  as_frame(c(visits, others))[union(roles$subject, c(names(visits), names(others)))]
}

scheduled <- function(design, subjects, roles) {
  time <- rep(design$visits, nrow(subjects))
  if (design$jitter > 0) time <- time + (time > time[1]) * stats::runif(length(time), -design$jitter, design$jitter)
  stats::setNames(list(rep(seq_len(nrow(subjects)), each = length(design$visits)), time), c(roles$subject, roles$time))
}

own_visits <- function(design, subjects, roles) {
  visits <- design$visits(subjects)
  columns <- c(roles$subject, roles$time)
  is_valid <- is.data.frame(visits) && all(columns %in% names(visits)) && !anyNA(visits[columns]) &&
    setequal(visits[[roles$subject]], seq_len(nrow(subjects))) && is.numeric(visits[[roles$subject]])
  if (!is_valid) {
    abort(
      "design", "`visits` must return a data frame with ", ticked(columns), " in every row, and a row or more for ",
      "each subject that it is given."
    )
  }
  as.list(copy_rows(visits, order(visits[[roles$subject]], visits[[roles$time]])))
}

# For each subject, when follow-up ends on the clock.
follow_up_ends <- function(design, subjects, data, roles) {
  if (is.null(design$follow_up)) {
    return(if (!is.null(roles$event)) data[[roles$clock]][is_last_row(data[[roles$subject]])])
  }
  end <- if (is.function(design$follow_up)) design$follow_up(subjects) else rep(design$follow_up, nrow(subjects))
  first <- data[[roles$clock]][!duplicated(data[[roles$subject]])]
  if (!is.numeric(end) || length(end) != nrow(subjects) || !all(is.finite(end) & end >= first)) {
    abort("design", "`follow_up` must give each subject a finite time, no earlier than their first visit.")
  }
  end
}

# The visits of `n` subjects if nothing cut them short, as `data`, and the `end` of each one's follow-up.
planned_sample <- function(design, roles, n, in_turn = FALSE) {
  subjects <- draw_subjects(design, roles$subject, n, in_turn)
  data <- draw_visits(design, subjects, roles)
  take_columns(data, as.character(roles$clock), "the design")
  end <- follow_up_ends(design, subjects, data, roles)
  if (!is.null(end)) data <- take_rows(data, which(data[[roles$clock]] <= end[data[[roles$subject]]]))
  list(data = data, end = end)
}

# For each row, whether something with the chance that `design[[name]]` gives happens.
happens <- function(design, name, data) {
  chance <- if (is.function(design[[name]])) design[[name]](data) else design[[name]]
  if (!is.numeric(chance) || !length(chance) %in% c(1, nrow(data)) || !isTRUE(all(chance >= 0 & chance <= 1))) {
    abort("design", "`", name, "` must return a probability for each row of the data that it is given.")
  }
  if (all(chance == 0)) logical(nrow(data)) else stats::runif(nrow(data)) < chance
}

# Whether an earlier row of the same subject `is_marked`.
follows_any <- function(is_marked, subject) {
  before <- cumsum(is_marked) - is_marked
  is_first <- differs_from_last(subject)
  before > before[is_first][cumsum(is_first)]
}

# Every chance is computed from the complete data. A row stays if it is a subject's first, or is a spell.
with_values_lost <- function(data, design, roles) {
  subject <- data[[roles$subject]]
  has_left <- follows_any(happens(design, "attrition", data), subject)
  is_absent <- has_left | happens(design, "missed", data) & !differs_from_last(subject)
  lost <- lapply(roles$outcomes, function(outcome) which(is_absent | happens(design, "missing", data)))
  for (name in names(Filter(length, lost))) data[[name]][lost[[name]]] <- NA
  if (roles$has_spells) data else take_rows(data, which(!is_absent))
}
