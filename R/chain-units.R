# What the results of a chain share: its block, its units, and the way back to the user's times.

has_chain <- function(fit) {
  chain_number(fit$model) > 0
}

check_chain_fit <- function(fit) {
  check_fit(fit)
  if (!has_chain(fit)) abort_model(fit, "fit_lta")
}

chain_block <- function(fit) {
  last_block(fit$model)
}

transition_rows <- function(model) {
  table_rows(model)[[chain_number(model) + 1]]
}

chain_cells <- function(fit, table) {
  table[transition_rows(fit$model), , drop = FALSE]
}

chain_units <- function(fit, frame) {
  frame$visits[[chain_number(fit$model)]]
}

# A row for each first status and a column for each type, from the chain's rows of the table.
type_priors <- function(block, cells) {
  if (chain_types(block) == 1) {
    return(matrix(1, block$ng))
  }
  normalise_logs(t(cells[seq_len(chain_types(block)), , drop = FALSE]))
}

type_column <- function(fit, numbers) {
  structure(as.integer(numbers), levels = type_names(chain_block(fit)), class = "factor")
}

# Since each subject's first unit.
elapsed_times <- function(units) {
  units$time - units$time[units$offsets[units$subject] + 1]
}

last_measured <- function(units) {
  measured <- which(units$is_measured)
  measured[!duplicated(units$subject[measured], fromLast = TRUE)]
}

# Adds unmeasured units at each `subject` and `time`, none before a subject's first. They have the covariates of
# the unit before or, `from_later`, of any after. `place` says where each is, whether added or there already.
with_units <- function(units, subject, time, from_later = FALSE) {
  own <- seq_along(units$subject)
  subjects <- c(units$subject, subject)
  times <- c(units$time, time)
  sorted <- order(subjects, times)
  is_kept <- sorted %in% own | differs_from_last(times[sorted])
  kept <- sorted[is_kept]
  is_added <- !kept %in% own
  before <- cummax(replace(kept, is_added, 0L))
  units <- take_units(units, pmin(before + (is_added & from_later), units$offsets[subjects[kept] + 1]))
  units$time <- times[kept]
  units$own_row[is_added] <- NA
  units$is_measured[is_added] <- FALSE
  c(units, list(place = cumsum(is_kept)[order(sorted)][-own]))
}

# The units of subjects who share their waves, up to the last of `waves`.
with_waves <- function(block, units, waves) {
  later <- waves[-seq_len(units$offsets[2])]
  subjects <- seq_len(max(units$subject))
  units <- with_units(units, rep(subjects, each = length(later)), rep(later, length(subjects)))
  units[[paste0("value:", block$time)]] <- units$time
  units[names(units) != "place"]
}

# The `time` of every wave up to the last of `times`, and the `place` of each of those. Others are an error.
find_fitted_waves <- function(fit, times, name) {
  if (!is.atomic(times) || length(times) == 0 || is_text(times) || anyNA(times)) {
    abort_argument(name, "times of waves, without `NA`", times)
  }
  visits <- list(time = as.double(as_fitted_column(fit, times, fit$model$time)), subject = 1L, is_measured = TRUE)
  wave_units(chain_block(fit), visits, 1L)
}

# The numbers of the units that are each subject's first, second, and so on.
unit_positions <- function(subject) {
  unname(split(seq_along(subject), sequence(tabulate(subject))))
}
