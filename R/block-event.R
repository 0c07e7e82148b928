# The block for one cause of an event. Its rows of the table are those of the linear predictor, and
# then those of the baseline. All causes read the same spells.

# The designs that a hazard depends on: its covariates, and perhaps those of the marker's curve.
hazard_roles <- c("covariates", "marker")

hazard_designs <- function(block) {
  block$designs[intersect(hazard_roles, names(block$designs))]
}

is_event <- function(block) {
  inherits(block, "trajmix_event")
}

#' @export
check_values.trajmix_event <- function(part, values) {
  if (length(part$designs) > 0) check_covariates(part$designs$covariates, values)
  for (design in part$designs[intersect(c("entry", "exit", "right"), names(part$designs))]) {
    check_numeric_response(design, values, "The event time")
  }
}

# Without a clock or an entry time, a history says nothing about the event.
#' @export
restrict_block.trajmix_event <- function(part, given) {
  is_read <- given == "history" && (!is.null(part$clock) || isTRUE(part$has_entry))
  needs_entry <- part$start_stop || is.null(part$clock)
  kept <- if (is_read) c(hazard_roles, if (needs_entry) "entry")
  part$designs <- part$designs[intersect(names(part$designs), kept)]
  part$subject_level <- intersect(part$subject_level, c(part_columns(part), part$joined))
  part$given <- given
  if (!is_read) part$clock <- NULL
  part
}

#' @export
freeze_part.trajmix_event <- function(part, units, counts) {
  part$designs[names(hazard_designs(part))] <- lapply(hazard_designs(part), freeze_design, units$data, counts)
  part
}

#' @export
part_matrices.trajmix_event <- function(part, units) {
  if (length(units$rows) == 0) {
    return(list(y = numeric()))
  }
  ending <- units$ending * (units$cause == part$cause)
  list(
    x = design_matrix(part$designs$covariates, units$data, units$rows), y = ending, is_mass = FALSE,
    code = (units$stop - units$start) * (1 + ending) + units$entry
  )
}

#' @export
condition_part.trajmix_event <- function(part, matrices, units, counts) {
  spells <- lapply(c(units[c("subject", "start", "stop", "entry")], list(ending = matrices$y)), counted_rows, counts)
  if (!any(spells$ending > 0)) abort("no_events", "No subject who can be used has the outcome `", part$name, "`.")
  part$baseline <- new_baseline(part, spells)
  x <- matrices$x
  is_specific <- attr(x, "assign") %in% c(part$specific_terms, if (part$sharing != "common") 0)
  origin <- part$baseline$origin - if (part$hazard == "weibull") log(mean(exp(offset_of(x)))) else 0
  part$predictor <- with_origin(new_predictor(x, counts, is_specific), x, counts, origin)
  if (!1 %in% part$predictor$kept) abort("formula", "With a common baseline, `mixture()` cannot hold a constant.")
  part$aliased <- part$predictor$aliased
  part$profile <- baseline_profile(part, counted_rows(x, counts))
  part$has_entry <- any(spells$entry > 0)
  part$counts <- list(
    events = tabulate(units$cause[counts], length(part$coding$causes)), subjects = length(unique(spells$subject)),
    late = sum(units$late[counts]), no_visits = sum(units$no_visits[counts]),
    intervals = sum(spells$ending == endings[["within"]])
  )
  part$time_range <- c(min(spells$entry[differs_from_last(spells$subject)]), max(spells$stop))
  part
}

rows_with_offset <- function(x, rows) {
  structure(x[rows, , drop = FALSE], offset = attr(x, "offset")[rows])
}

#' @export
part_spec.trajmix_event <- function(part, matrices, units) {
  is_weibull <- part$hazard == "weibull"
  spec_of <- function(chosen, ending, start, stop) {
    is_read <- length(chosen) > 0
    independent_spec(
      if (is_weibull) "weibull" else "basis_hazard", if (is_read) baseline_data(part$baseline, ending, start, stop),
      list(x = part$predictor), list(x = if (is_read) rows_with_offset(matrices$x, chosen)),
      length(part$baseline$extras), units$subject[chosen], length(units$offsets) - 1
    )
  }
  spec <- spec_of(seq_along(units$rows), matrices$y, units$start, units$stop)
  if (is_weibull) {
    spec$log_jacobian <- -log(part$baseline$unit) * subject_sums(matrices$y == endings[["event"]], spec$offsets)
  }
  late <- which(units$entry > 0)
  if (length(late) > 0) spec$entry <- spec_of(late, 0, numeric(length(late)), units$entry[late])
  spec
}

#' @export
describe_part.trajmix_event <- function(part) {
  shared <- if (part$cause == 1) c(Event = describe_events(part), `Follow-up` = describe_follow_up(part))
  c(shared, Baseline = describe_baseline(part))
}

describe_follow_up <- function(block) {
  span <- paste(signif(block$time_range, 5), collapse = " to ")
  paste0(span, if (!is.null(block$clock)) paste(", on the scale of", block$clock))
}

describe_events <- function(block) {
  counts <- block$counts
  events <- if (block$shows_name) paste(counts$events, "of", block$coding$names) else counted(counts$events, "event")
  paste0(
    block$written, "; ", toString(events), if (counts$intervals > 0) paste0(" (", counts$intervals, " in intervals)"),
    ", ", counts$subjects - sum(counts$events), " censored", if (block$has_entry) "; delayed entry",
    if (counts$no_visits > 0) paste0("; ", counted(counts$no_visits, "subject"), " without measurements, kept"),
    if (counts$late > 0) paste0("; ", counted(counts$late, "measurement"), " after the event, kept")
  )
}

describe_baseline <- function(block) {
  form <- c(weibull = "Weibull", piecewise = "piecewise constant", splines = "M-splines")[[block$hazard]]
  if (block$hazard != "weibull") form <- paste(form, "with knots at", toString(knot_labels(block$baseline$knots)))
  sharing <- c(
    class = "one for each class", proportional = "proportional between classes", common = "the same in all classes"
  )
  moved <- block$profile[block$profile != 0 & block$predictor$kept != 1]
  paste0(
    if (block$shows_name) paste0(block$name, ": "), form, if (block$ng > 1) paste(";", sharing[[block$sharing]]),
    if (length(moved) > 0) paste("; reported at", toString(paste(names(moved), "=", signif(moved, 7))))
  )
}

# A function of the block's cells that gives, in each class, the hazard that passes in each of some
# spells, whose covariates are the rows of `x`.
passed_hazard <- function(block, x, start, stop) {
  rows <- event_rows(block)
  eta <- predictor_function(block$predictor, x)
  by_start <- baseline_function(block$baseline, start)
  by_stop <- baseline_function(block$baseline, stop)
  function(cells) {
    extras <- cells[rows$extras, , drop = FALSE]
    exp(eta(cells[rows$predictor, , drop = FALSE])) * (by_stop(extras) - by_start(extras))
  }
}

#' @export
log_survival.trajmix_event <- function(part, own, visits) {
  spells <- own$units
  sizes <- diff(spells$offsets)[visits$subject]
  result <- matrix(0, length(sizes), ncol(own$cells))
  if (sum(sizes) == 0) {
    return(result)
  }
  visit <- rep(seq_along(sizes), sizes)
  spell <- sequence(sizes, spells$offsets[visits$subject] + 1L)
  clock <- if (is.null(part$clock)) Inf else visits$data[[part$clock]][visit]
  if (anyNA(clock)) {
    rows <- sort(unique(visits$rows[visit[is.na(clock)]]))
    abort("event_time", "The clock `", part$clock, "` is missing in ", naming("row", rows), ".")
  }
  x <- rows_with_offset(own$matrices$x, spell)
  stop <- pmax(pmin(spells$stop[spell], clock), spells$start[spell])
  result[sizes > 0, ] <- -rowsum(passed_hazard(part, x, spells$start[spell], stop)(own$cells), visit)
  result
}

# For a frame, whether each subject has each cause.
event_indicators <- function(model, frame) {
  number <- Position(is_event, model$blocks)
  if (is.na(number)) {
    return(NULL)
  }
  spells <- frame$visits[[number]]
  names <- model$blocks[[number]]$coding$names
  events <- outer(subject_sums(spells$cause, spells$offsets), seq_along(names), `==`)
  colnames(events) <- if (length(names) == 1) "Events" else names
  list(events = events)
}
