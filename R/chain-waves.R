# The waves of a chain: one unit for each subject and wave, whether or not the data have a row for it.

# Subjects times waves.
most_waves <- 5e7

# The marks are each unit's `time`, its `own_row` in the data or NA, whether it `is_measured`, and the
# covariates there.
#' @export
read_follow_up.trajmix_chain <- function(part, table, outcomes) {
  timed <- !is.na(table$values[[part$time]][table$groups$rows])
  visits <- list(rows = table$groups$rows[timed], subject = table$groups$subject[timed])
  visits$time <- as.double(table$values[[part$time]][visits$rows])
  answered <- answered_waves(Filter(function(x) x$informs, outcomes), table)$rows
  visits$is_measured <- replace(logical(nrow(table$values)), answered, TRUE)[visits$rows]
  if (is.null(part$waves) && !is.null(part$freq)) visits$count <- table$subjects[[part$freq]][visits$subject]
  subjects <- length(table$ids)
  units <- if (part$continuous) visit_units(visits, subjects) else wave_units(part, visits, subjects)
  check_no_repeated_wave(part, visits, units$place, table$ids)
  placed <- which(!is.na(units$place))
  own_visit <- replace(rep(NA_integer_, length(units$time)), units$place[placed], placed)
  units[c("own_row", "is_measured")] <- list(visits$rows[own_visit], visits$is_measured[own_visit] %in% TRUE)
  covariates <- wave_covariates(part, table, visits, units)
  list(
    rows = ifelse(is.na(units$own_row), table$groups$first[units$subject], units$own_row), subject = units$subject,
    marks = c(units[c("time", "own_row", "is_measured")], covariates$marks), informs = FALSE,
    lacking = covariates$lacking
  )
}

# The `marks` of each covariate's value, and of whether one that varies `is_carried` from another row.
wave_covariates <- function(block, table, visits, units) {
  marks <- list(is_carried = logical(length(units$time)))
  lacking <- rep(NA_character_, length(table$ids))
  names <- setdiff(part_columns(block), block$time)
  # Rows that are no wave, such as one for enrolment, may still hold covariates.
  others <- lapply(visits[c("subject", "time", "rows")], `[`, is.na(units$place))
  all <- Map(c, units[c("subject", "time", "own_row")], others)
  sorted <- if (length(others$rows) == 0) seq_along(all$time) else order(all$subject, all$time)
  # In continuous time an empty row must change nothing, so it takes after the interval that it lies in.
  if (block$continuous && block$covariates_at == "destination") sorted <- rev(sorted)
  source_of <- function(is_known) {
    replace(sorted, sorted, carried_rows(is_known, all$own_row[sorted], all$subject[sorted]))[seq_along(units$time)]
  }
  is_filled <- replace(logical(nrow(table$values)), visits$rows, visits$is_measured)
  for (name in names) {
    column <- table$values[[name]]
    is_filled <- is_filled | !is.na(column)
    source <- source_of(!is.na(column))
    lacking[units$subject[is.na(source)]] <- paste0("no value of `", name, "`")
    marks[[paste0("value:", name)]] <- column[source]
    varies <- length(subject_values(column, table$groups)$varying) > 0
    if (varies) marks$is_carried <- marks$is_carried | !(source == units$own_row) %in% TRUE
  }
  if (block$time %in% part_columns(block)) {
    time <- if (block$continuous) table$values[[block$time]][source_of(is_filled)] else units$time
    marks[[paste0("value:", block$time)]] <- ifelse(is.na(time), units$time, time)
  }
  list(marks = marks, lacking = lacking)
}

# Both give the units' `subject` and `time`, and each visit's `place` among them, or NA.
wave_units <- function(block, visits, subjects) {
  waves <- if (is.null(block$waves)) find_waves(block, visits) else extended_waves(block, visits$time)
  if (as.double(subjects) * length(waves) > most_waves) {
    abort(
      "limit", counted(subjects, "subject"), " by ", counted(length(waves), "wave"), " is past the limit of ",
      counted(most_waves, "row"), ". Use `continuous = TRUE`."
    )
  }
  wave <- findInterval(visits$time, (waves[-1] + waves[-length(waves)]) / 2) + 1L
  is_off <- abs(visits$time - waves[wave]) > 1e-6 * min(diff(waves))
  if (any(is_off & visits$is_measured)) {
    abort(
      "irregular_times", "The fit has no wave at `", block$time, "` = ",
      a_few(unique(visits$time[is_off & visits$is_measured])), ". Its waves are ", a_few(waves, most = 12), "."
    )
  }
  list(
    subject = rep(seq_len(subjects), each = length(waves)), time = rep(waves, subjects),
    place = replace((visits$subject - 1L) * length(waves) + wave, is_off, NA)
  )
}

# A subject without any time gets one unit, for the first status.
visit_units <- function(visits, subjects) {
  has_begun <- running_sums(cbind(visits$is_measured), visits$subject)[, 1] > 0
  kept <- which(has_begun | !visits$subject %in% visits$subject[has_begun])
  subject <- c(visits$subject[kept], setdiff(seq_len(subjects), visits$subject))
  sorted <- order(subject)
  list(
    subject = subject[sorted], time = visits$time[kept][sorted],
    place = replace(rep(NA_integer_, length(visits$rows)), kept, order(sorted)[seq_along(kept)])
  )
}

find_waves <- function(block, visits) {
  distinct <- sort(unique(visits$time[visits$is_measured]))
  waves <- distinct[c(TRUE, diff(distinct) > 1e-9 * diff(range(distinct, 0)))[seq_along(distinct)]]
  if (length(waves) < 2) {
    abort("time", "`", block$time, "` must have two or more waves with answers. For one, use `fit_lca()`.")
  }
  remedy <- " Give the planned wave as `time`, or use `continuous = TRUE`."
  if (!block$stationary) {
    count <- if (is.null(visits$count)) 1 else pmax(visits$count, 1, na.rm = TRUE)
    sparse <- rowsum(count * visits$is_measured, pmax(findInterval(visits$time, waves), 1))[, 1] < least_per_occasion
    if (any(sparse)) {
      abort(
        "irregular_times", "Each interval has its own transitions, but ", sum(sparse), " of the ", length(waves),
        " values of `", block$time, "` have fewer than ", least_per_occasion, " subjects: ",
        a_few(signif(waves[sparse], 6)), ".", remedy
      )
    }
    return(waves)
  }
  steps <- (waves - waves[1]) / min(diff(waves))
  most_visits <- max(tabulate(visits$subject[visits$is_measured]))
  if (any(abs(steps - round(steps)) > 1e-6 * pmax(steps, 1)) || max(steps) > 10 * most_visits) {
    abort(
      "irregular_times", "Stationary transitions need equal steps, but the gaps in `", block$time, "` are ",
      a_few(unique(signif(diff(waves), 6))), ".", remedy
    )
  }
  seq(waves[1], waves[length(waves)], length.out = round(max(steps)) + 1)
}

# A stationary chain can go on to later waves, unless each has its own level of a factor.
extended_waves <- function(block, time) {
  waves <- block$waves
  step <- (waves[length(waves)] - waves[1]) / (length(waves) - 1)
  goes_on <- block$stationary && !deparse1(factor_terms(block$time)[[1]]) %in% names(block$designs$transition$levels)
  further <- if (goes_on) max(0, round((time - waves[length(waves)]) / step)) else 0
  c(waves, waves[length(waves)] + step * seq_len(min(further, most_waves)))
}

check_no_repeated_wave <- function(block, visits, place, ids) {
  is_later <- differs_from_last(visits$time) & differs_from_last(place) %in% c(TRUE, NA)
  is_repeated <- !differs_from_last(visits$subject) & !is_later
  if (any(is_repeated)) {
    abort(
      "repeated_wave", "`", block$time, "` is repeated within ",
      naming("subject", ids[unique(visits$subject[is_repeated])]), ". Keep one row for each subject and wave."
    )
  }
}

# For each unit, the row of the subject's last known value up to then, or else of the first.
carried_rows <- function(is_known, own_row, subject) {
  known <- which(is_known[own_row])
  last <- findInterval(seq_along(subject), known)
  before <- c(NA, known)[last + 1]
  source <- ifelse((subject[before] == subject) %in% TRUE, before, known[last + 1])
  own_row[ifelse(subject[source] == subject, source, NA)]
}

# The transitions: the units that they go `into`, and the `data` and `rows` of their covariates.
transition_units <- function(block, units) {
  into <- which(!differs_from_last(units$subject))
  source <- into - (block$covariates_at == "origin")
  columns <- lapply(stats::setNames(nm = part_columns(block)), function(name) units[[paste0("value:", name)]][source])
  list(into = into, source = source, data = as_frame(columns, length(into)), rows = units$rows[source])
}

chain_number <- function(model) {
  Position(function(block) inherits(block, "trajmix_chain"), model$blocks, nomatch = 0L)
}

#' @export
classed_units.trajmix_chain <- function(model, frame) {
  frame$visits[[chain_number(model)]][c("subject", "time", "is_measured")]
}

#' @export
class_units.trajmix_chain <- function(model, frame, number) {
  own_row <- frame$visits[[chain_number(model)]]$own_row
  present <- which(!is.na(own_row))
  replace(integer(), own_row[present], present)[frame$visits[[number]]$rows]
}

# To the other blocks, each wave is a subject.
#' @export
joined_spec.trajmix_chain <- function(model, frame, specs) {
  waves <- length(classed_units(model, frame)$subject)
  others <- specs[-c(1, length(specs))]
  by_wave <- Map(function(spec, number) {
    unit <- class_units(model, frame, number)
    if (spec$kind != "mixed") unit <- unit[measured_units(frame$visits[[number]])]
    spec[c("unit", "offsets")] <- list(unit, if (spec$kind != "item") subject_offsets(unit, waves))
    spec
  }, others, seq_along(others))
  c(joined_spec.default(model, frame, c(specs[1], by_wave)), list(chain = specs[[length(specs)]]))
}

# The visits at which any of the `outcomes` was measured.
answered_waves <- function(outcomes, table) {
  is_measured <- logical(nrow(table$values))
  for (outcome in outcomes) is_measured[outcome$rows[measured_units(c(outcome["rows"], outcome$marks))]] <- TRUE
  kept <- which(is_measured[table$groups$rows])
  list(rows = table$groups$rows[kept], subject = table$groups$subject[kept])
}
