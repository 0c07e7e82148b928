# Sums and other summaries over units, such as visits, that are in order of subject.

is_last_row <- function(subject) {
  c(differs_from_last(subject)[-1], TRUE)
}

subject_sums <- function(values, offsets) {
  diff(c(0, cumsum(values))[offsets + 1])
}

sums_by <- function(values, group, groups) {
  replace(numeric(groups), sort(unique(group)), rowsum(values, group))
}

# A value of each subject's last record, or with `rev`, of the first.
of_subjects <- function(values, records, subjects, direction = identity) {
  replace(rep(NA_real_, subjects), direction(records$subject), direction(values))
}

# NA for a subject who has none.
latest_times <- function(times, subject, subjects) {
  by_time <- order(times, na.last = NA)
  of_subjects(times[by_time], list(subject = subject[by_time]), subjects)
}

take_units <- function(units, chosen, subjects = max(units$subject)) {
  taken <- lapply(units[setdiff(names(units), c("offsets", "data"))], `[`, chosen)
  c(taken, list(offsets = subject_offsets(taken$subject, subjects)))
}

# As take_units(), with their `data` and as many subjects as before.
kept_units <- function(units, is_kept) {
  kept <- which(is_kept)
  c(take_units(units, kept, length(units$offsets) - 1), list(data = take_rows(units$data, kept)))
}

subject_offsets <- function(subject, subjects) {
  c(0L, cumsum(tabulate(subject, subjects)))
}

# Down each column, within subjects. Visit by visit, because a grand total would cost digits.
running_sums <- function(values, subject) {
  for (at in split(seq_along(subject), sequence(tabulate(subject)))[-1]) {
    values[at, ] <- values[at, ] + values[at - 1L, ]
  }
  values
}
