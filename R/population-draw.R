#' Draw a sample from a population
#'
#' @param population The result of [specify_population()].
#' @param n Whole number of subjects.
#' @param seed Whole number. `NULL` draws one from R's generator; otherwise that is left untouched.
#' @return A data frame that the population's model can be fitted to. It also has each row's `true_class` and, with
#'   two class variables, `true_second_class`.
#' @inherit specify_population examples
#' @export
draw_sample <- function(population, n, seed = NULL) {
  check_population(population, "population")
  n <- check_count(n, "n")
  seed <- settled_seed(seed)
  with_own_seed(seed, draw_population(population, n, population$truth$control))
}

true_columns <- c("true_class", "true_second_class")

check_population <- function(population, name) {
  check_result(population, name, "trajmix_population", "specify_population")
}

# Uses R's random numbers.
draw_population <- function(population, n, control) {
  truth <- population$truth
  roles <- population$roles
  design <- lapply(population$design, unpack_function)
  seed <- draw_seed()
  simulate_on <- function(data) {
    frame <- drawn_frame(truth$model, list(visits = data))
    check_nobody_lost(frame)
    spec <- engine_spec(truth$model, frame)
    drawn <- with_engine(spec, control, function(engine) block_draws(engine, spec, truth$parameters, seed, 1L))
    c(drawn, list(frame = frame))
  }
  planned <- planned_sample(design, roles, n)
  data <- with_stand_ins(planned, roles)
  drawn <- simulate_on(data)
  data <- with_drawn_outcomes(data, truth$model, roles, drawn)
  if (!is.null(roles$event)) data <- until_events(data, truth, roles, drawn, planned$end)
  # Dropout may depend on the new outcomes. The same seed gives the same classes again.
  if (!is.na(dropout_number(truth$model))) data <- until_dropout(data, truth$model, simulate_on(data))
  data <- with_values_lost(data, design, roles)
  if (is.null(design$alter)) data else altered_sample(data, design$alter, roles)
}

check_nobody_lost <- function(frame) {
  if (any(frame$left_out$unit == "subject")) {
    abort(
      "design", "The design has subjects who cannot be drawn: ", toString(describe_left_out(frame$left_out)),
      ". Give complete covariates, and take values away with `alter`."
    )
  }
}

with_drawn_outcomes <- function(data, model, roles, drawn) {
  frame <- drawn$frame
  column <- rep(NA_integer_, nrow(data))
  for (i in seq_along(outcome_blocks(model))) {
    block <- model$blocks[[i]]
    rows <- frame$visits[[i]]$rows
    role <- roles$outcomes[[block$designs$response$columns[1]]]
    values <- to_outcome_scale(block, frame$matrices[[i + 1]], drawn$values[[i]])
    data <- with_outcome(data, role$column, rows, recorded(values, role))
    column[rows] <- drawn$class[class_units(model, frame, i)] + 1L
  }
  variables <- model_variables(model)
  data[true_columns[seq_along(variables)]] <- lapply(variables, function(variable) {
    class_values(variable, table_columns(model))[column]
  })
  data
}

until_events <- function(data, truth, roles, drawn, end) {
  events <- drawn_events(truth, drawn$frame, drawn, end[drawn$frame$ids])
  events <- lapply(events, `[`, order(drawn$frame$ids))
  subject <- data[[roles$subject]]
  clock <- data[[roles$clock]]
  coding <- Find(is_event, truth$model$blocks)$coding
  is_before <- if (roles$has_spells) clock < events$exit[subject] else clock <= events$exit[subject]
  # Someone whose event precedes every visit keeps a row for it.
  for (name in names(roles$outcomes)) data[[name]][!is_before] <- NA
  data <- take_rows(data, which(is_before | differs_from_last(subject)))
  data <- with_event_values(data, roles, events, c(coding$censored[1], coding$causes))
  if (!is.null(roles$event$right)) {
    entry <- if (is.null(roles$event$entry)) 0 * end else data[[roles$event$entry]][!duplicated(data[[roles$subject]])]
    ends <- lapply(inspected(events, clock, subject, entry), `[`, data[[roles$subject]])
    data[unlist(roles$event[c("exit", "right")])] <- ends
  }
  data
}

until_dropout <- function(data, model, drawn) {
  number <- dropout_number(model)
  trials <- drawn$frame$visits[[number]]
  if (any(trials$is_last)) {
    abort(
      "design", "Every subject's last planned visit must reach the `end` of `dropout_model()`, or be `admin_censored`."
    )
  }
  leaves <- replace(logical(nrow(data)), trials$rows, drawn$values[[number]] == 1)
  subject <- data[[model$subject]]
  for (name in model$blocks[[number]]$admin_censored) data[[name]][subject %in% subject[leaves]] <- FALSE
  take_rows(data, which(!follows_any(leaves, subject)))
}

altered_sample <- function(data, alter, roles) {
  kept <- c(roles$subject, intersect(true_columns, names(data)))
  data <- alter(data)
  if (!is.data.frame(data) || !all(kept %in% names(data))) {
    abort("design", "`alter` must return a data frame that still has ", ticked(kept), ".")
  }
  data
}
