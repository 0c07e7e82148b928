# Checks the arguments of fit_joint() about the event, and declares a block for each cause.

# `event` has those arguments, and `outcomes` the other blocks.
event_blocks <- function(event, data, event_data, outcomes) {
  shared <- shared_by_causes(event, data, event_data, outcomes)
  causes <- length(shared$coding$causes)
  hazard <- for_causes(event$hazard, "hazard", causes, c("weibull", names(spline_orders)))
  if (all(hazard == "weibull") && !is.null(event$knots)) abort("argument", "A Weibull hazard has no `knots`.")
  knots <- lapply(if (is.list(event$knots)) event$knots else list(event$knots), check_knots)
  Map(
    function(...) structure(c(shared, list(...)), class = "trajmix_event"),
    cause = seq_len(causes), name = shared$coding$names, hazard = hazard, knots = for_causes(knots, "knots", causes),
    sharing = for_causes(event$baseline, "baseline", causes, c("class", "proportional", "common"))
  )
}

shared_by_causes <- function(event, data, event_data, outcomes) {
  declared <- with_event_columns(data, event_data)
  formulas <- hazard_formulas(event$survival)
  designs <- lapply(survival_parts(event$survival[[2]], event$entry), function(expression) {
    response_design(event$survival, declared, expression)
  })
  check_event_options(designs, event)
  check_event_scale(designs[names(designs) != "status"], take_columns(declared, as.character(event$clock)), declared)
  in_event_data <- all(designs$status$columns %in% names(event_data))
  coding <- status_coding(designs$status, if (in_event_data) event_data else data, event$censored)
  designs$covariates <- new_design(formulas$all, declared)
  of_spells <- if (event$start_stop) names(if (is.null(event_data)) data else event_data)
  joined <- setdiff(unlist(lapply(outcomes, function(block) design_columns(covariate_designs(block)))), names(data))
  c(event[c("start_stop", "clock", "after_event")], list(
    designs = designs, coding = coding, given = "everything", unbounded = designs$right$columns, joined = joined,
    subject_level = union(setdiff(design_columns(designs), of_spells), joined), shows_name = length(coding$causes) > 1,
    specific_terms = specific_terms(designs$covariates$terms, formulas$specific), written = deparse1(event$survival)
  ))
}

for_causes <- function(values, name, causes, choices = NULL) {
  if (!is.null(choices)) check_some_of(values, name, choices)
  if (!length(values) %in% c(1, causes)) {
    abort_argument(name, paste("one value, or one for each of", counted(causes, "cause")), values)
  }
  rep_len(values, causes)
}

check_knots <- function(knots) {
  if (length(knots) <= 1) {
    return(if (!is.null(knots)) check_count(knots, "knots", least = 2, most = 42))
  }
  are_times <- is.numeric(knots) && all(is.finite(knots) & knots >= 0)
  if (!are_times || length(knots) > 42 || is.unsorted(knots, strictly = TRUE)) {
    abort_argument("knots", "a count, or up to 42 increasing times", knots)
  }
  as.double(knots)
}

check_event_options <- function(designs, event) {
  if (event$start_stop && (is.null(designs$entry) || is.null(designs$status))) {
    abort("argument", "`start_stop = TRUE` needs `Surv(start, stop, status)`.")
  }
  if (!is.null(event$censored) && is.null(designs$status)) abort("argument", "`censored` needs a status in `Surv()`.")
  if (event$after_event == "drop" && is.null(event$clock)) abort("argument", "`after_event = \"drop\"` needs `clock`.")
}

# The `designs` of the times, and the `clock` column if there is one, must all count in one unit.
check_event_scale <- function(designs, clock, data) {
  for (design in designs) {
    if (design$label %in% names(data) && is_date(data[[design$label]])) {
      abort(
        "event_time", "`", design$label, "` holds dates, but a hazard needs the time since each subject's own origin. ",
        "Subtract that origin, such as the date of enrolment or of birth."
      )
    }
  }
  if (any(vapply(clock, is_date, NA))) {
    abort("event_time", "The `clock` holds dates. It must be on the scale of the event times.")
  }
  columns <- take_columns(data, c(design_columns(designs), names(clock)))
  units <- c(unlist(column_codes(columns, NULL)$units), vapply(Filter(is_date, columns), function(x) "days", ""))
  if (length(unique(units)) > 1) {
    abort(
      "event_time", "The event's times differ in unit: ", toString(paste0("`", names(units), "` counts ", units)),
      ". Convert them with `as.numeric(x, units = \"days\")`."
    )
  }
}
