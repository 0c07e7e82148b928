# The block for one cause of an event. Its rows of the table are those of the linear predictor, and
# then those of the baseline. All causes read the same spells.

# `event` has the arguments of fit_joint() about the event, and `outcomes` the other blocks.
event_blocks <- function(event, data, event_data, outcomes) {
  declared <- with_event_columns(data, event_data)
  formulas <- hazard_formulas(event$survival)
  designs <- lapply(survival_parts(event$survival[[2]], event$entry), function(expression) {
    response_design(event$survival, declared, expression)
  })
  check_event_design(designs, event, declared)
  in_event_data <- all(designs$status$columns %in% names(event_data))
  coding <- status_coding(designs$status, if (in_event_data) event_data else data, event$censored)
  designs$covariates <- new_design(formulas$all, declared)
  of_spells <- if (event$start_stop) intersect(design_columns(designs), names(if (is.null(event_data)) data else event_data))
  joined <- setdiff(unlist(lapply(outcomes, function(block) design_columns(covariate_designs(block)))), names(data))
  shared <- c(event[c("start_stop", "clock", "after_event")], list(
    designs = designs, coding = coding, given = "everything", unbounded = designs$right$columns, joined = joined,
    subject_level = union(setdiff(design_columns(designs), of_spells), joined), shows_name = length(coding$causes) > 1,
    specific_terms = specific_terms(designs$covariates$terms, formulas$specific)
  ))
  causes <- length(coding$causes)
  knots <- lapply(if (is.list(event$knots)) event$knots else list(event$knots), function(x) if (!is.null(x)) check_knots(x))
  hazard <- for_causes(event$hazard, "hazard", causes, c("weibull", names(spline_orders)))
  if (all(hazard == "weibull") && !is.null(event$knots)) abort("argument", "A Weibull hazard has no `knots`.")
  Map(
    function(...) structure(c(shared, list(...)), class = "trajmix_event"),
    cause = seq_len(causes), name = coding$names, hazard = hazard, knots = for_causes(knots, "knots", causes),
    sharing = for_causes(event$baseline, "baseline", causes, c("class", "proportional", "common"))
  )
}

for_causes <- function(values, name, causes, choices = NULL) {
  if (!is.null(choices) && (!is.character(values) || !all(values %in% choices))) {
    abort_argument(name, paste("one of", a_few(choices)), values)
  }
  if (!length(values) %in% c(1, causes)) abort_argument(name, paste("one value, or one for each of", counted(causes, "cause")), values)
  rep_len(values, causes)
}

check_event_design <- function(designs, event, data) {
  for (design in designs[names(designs) != "status"]) {
    if (design$label %in% names(data) && is_date(data[[design$label]])) {
      abort(
        "event_time", "`", design$label, "` holds dates, but a hazard needs the time since each subject's own origin. ",
        "Subtract that origin, such as the date of enrolment or of birth."
      )
    }
  }
  if (event$start_stop && (is.null(designs$entry) || is.null(designs$status))) {
    abort("argument", "`start_stop = TRUE` needs `Surv(start, stop, status)`.")
  }
  if (!is.null(event$censored) && is.null(designs$status)) abort("argument", "`censored` needs a status in `Surv()`.")
  if (event$after_event == "drop" && is.null(event$clock)) abort("argument", "`after_event = \"drop\"` needs `clock`.")
  if (!is.null(event$clock) && is_date(take_columns(data, event$clock)[[1]])) {
    abort("event_time", "The `clock` holds dates. It must be on the scale of the event times.")
  }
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
  part$designs <- part$designs[intersect(names(part$designs), if (is_read) c("covariates", if (needs_entry) "entry"))]
  part$subject_level <- intersect(part$subject_level, c(part_columns(part), part$joined))
  part$given <- given
  if (!is_read) part$clock <- NULL
  part
}

#' @export
freeze_part.trajmix_event <- function(part, units, counts) {
  part$designs$covariates <- freeze_design(part$designs$covariates, units$data, counts)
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
  part$has_entry <- any(spells$entry > 0)
  part$counts <- list(
    events = tabulate(units$cause[counts], length(part$coding$causes)), subjects = length(unique(spells$subject)),
    late = sum(units$late[counts]), intervals = sum(spells$ending == endings[["within"]])
  )
  part$time_range <- c(min(spells$entry[differs_from_last(spells$subject)]), max(spells$stop))
  part
}

#' @export
part_spec.trajmix_event <- function(part, matrices, units) {
  is_weibull <- part$hazard == "weibull"
  spec_of <- function(chosen, ending, start, stop) {
    x <- if (length(chosen) > 0) structure(matrices$x[chosen, , drop = FALSE], offset = attr(matrices$x, "offset")[chosen])
    independent_spec(
      if (is_weibull) "weibull" else "basis_hazard", if (length(chosen) > 0) baseline_data(part$baseline, ending, start, stop),
      list(x = part$predictor), list(x = x), length(part$baseline$extras), units$subject[chosen], length(units$offsets) - 1
    )
  }
  spec <- spec_of(seq_along(units$rows), matrices$y, units$start, units$stop)
  if (is_weibull) spec$log_jacobian <- -log(part$baseline$unit) * subject_sums(matrices$y == endings[["event"]], spec$offsets)
  late <- which(units$entry > 0)
  if (length(late) > 0) spec$entry <- spec_of(late, 0, numeric(length(late)), units$entry[late])
  spec
}

#' @export
describe_part.trajmix_event <- function(part) {
  counts <- part$counts
  labels <- vapply(part$designs[names(part$designs) != "covariates"], `[[`, "", "label")
  events <- if (part$shows_name) paste(counts$events, "of", part$coding$names) else counted(counts$events, "event")
  form <- c(weibull = "Weibull", piecewise = "piecewise constant", splines = "M-splines")[[part$hazard]]
  if (part$hazard != "weibull") form <- paste(form, "with knots at", toString(signif(part$baseline$knots, 3)))
  sharing <- c(class = "one for each class", proportional = "proportional between classes", common = "the same in all classes")
  c(
    Event = if (part$cause == 1) {
      paste0(
        "Surv(", toString(labels), ") ~ ", deparse1(part$designs$covariates$terms[[2]]), "; ", toString(events),
        if (counts$intervals > 0) paste0(" (", counts$intervals, " in intervals)"), ", ",
        counts$subjects - sum(counts$events), " censored", if (part$has_entry) "; delayed entry",
        if (counts$late > 0) paste0("; ", counted(counts$late, "measurement"), " after the event, kept")
      )
    },
    Baseline = paste0(if (part$shows_name) paste0(part$name, ": "), form, if (part$ng > 1) paste(";", sharing[[part$sharing]]))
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
  if (anyNA(clock)) abort("event_time", "The clock `", part$clock, "` is missing in ", naming("row", sort(unique(visits$rows[visit[is.na(clock)]]))), ".")
  x <- structure(own$matrices$x[spell, , drop = FALSE], offset = attr(own$matrices$x, "offset")[spell])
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

event_caution <- function(fit) {
  blocks <- Filter(is_event, fit$model$blocks)
  unlist(lapply(unname(blocks), function(block) {
    empty <- which(fit$classes$events[, block$cause] < 0.5)
    if (length(empty) > 0 && block$sharing != "common") {
      caution(
        "no_events", "Class ", toString(class_labels(fit)[empty]), " has no events", if (block$shows_name) paste(" of", block$name),
        ", so its hazard is at zero and has no interval."
      )
    }
  }))
}

# A Weibull hazard cannot fall faster than 1 / t. Where the data's does, the shape runs to zero.
weibull_caution <- function(fit) {
  shapes <- fit$estimates[fit$estimates$part == "baseline" & fit$estimates$term == "shape", ]
  if (any(shapes$estimate < 0.01)) {
    caution(
      "weibull", "The hazard of ", toString(unique(shapes$outcome[shapes$estimate < 0.01])), " falls faster than a ",
      "Weibull can, and its shape runs to zero. Use `hazard = \"piecewise\"` or `\"splines\"`."
    )
  }
}
