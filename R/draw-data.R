# Whole data sets drawn from a fit, for its own subjects and covariates. They hold plain values, with
# outcomes on the scale of the model in columns of their own, and so need a model made by drawn_model().

# Names that no column of the model has.
drawn_columns <- function(model, names) {
  taken <- model_columns(model)
  stats::setNames(make.unique(c(taken, paste0(".", names)))[-seq_along(taken)], names)
}

# For each outcome, the one or two columns that hold it.
outcome_columns <- function(model) {
  Map(function(block, i) {
    parts <- if (identical(block$family$name, "binomial")) c("yes", "no") else "y"
    if (inherits(block, "trajmix_item")) block$name else unname(drawn_columns(model, paste0(parts, i)))
  }, outcome_blocks(model), seq_along(outcome_blocks(model)))
}

follow_up_columns <- function(model) {
  drawn_columns(model, c("entry", "exit", "right", "status", "censored"))
}

column_design <- function(columns, label = columns) {
  symbols <- lapply(columns, as.symbol)
  value <- if (length(columns) == 1) symbols[[1]] else as.call(c(quote(cbind), symbols))
  terms <- without_environment(stats::terms(stats::as.formula(call("~", call("I", value)))))
  list(terms = structure(terms, predvars = attr(terms, "variables")), columns = columns, scope = list(), label = label)
}

# A fitted model, made to read the data of a `plan`.
drawn_model <- function(model, plan) {
  model$blocks <- Map(drawn_block, model$blocks, seq_along(model$blocks), list(plan))
  without_sampling(model)
}

drawn_block <- function(part, number, plan) UseMethod("drawn_block")

#' @export
drawn_block.default <- function(part, number, plan) {
  part
}

#' @export
drawn_block.trajmix_outcome <- function(part, number, plan) {
  part$designs$response <- column_design(plan$outcomes[[number]], part$designs$response$label)
  part
}

# What draw_data() needs: the fitted `visits`, with subjects numbered as in the frame, the columns of the
# `outcomes` and of follow-up, and how `follow_up` ended.
draw_plan <- function(fit) {
  frame <- own_frame(fit)
  plan <- visit_plan(fit, frame)
  if (any(vapply(fit$model$blocks, is_event, NA))) {
    return(plan_events(plan, fit, frame))
  }
  number <- dropout_number(fit$model)
  if (is.na(number)) plan else plan_dropout(plan, fit$model$blocks[[number]])
}

# The same, without `follow_up`.
visit_plan <- function(fit, frame = own_frame(fit)) {
  model <- fit$model
  table <- read_table(model, fitted_rows(fit), nrow(fit$data))
  visits <- table$values
  number <- match(table$groups$first, frame$first)[table$groups$subject]
  visits[[model$subject]] <- replace(rep(NA, nrow(visits)), table$groups$rows, number)
  plan <- list(outcomes = outcome_columns(model), columns = follow_up_columns(model), subject = model$subject)
  for (i in seq_along(plan$outcomes)) {
    own <- frame$visits[[i]]
    block <- model$blocks[[i]]
    values <- if (inherits(block, "trajmix_item")) {
      own$data[[block$name]]
    } else {
      response_values(block$designs$response, own$data, own$rows)
    }
    visits <- with_outcome(visits, plan$outcomes[[i]], own$rows, values)
  }
  rows <- table$groups$rows[table$groups$rows <= nrow(fit$data) & !is.na(visits[[model$subject]][table$groups$rows])]
  plan$visits <- with_copies(take_rows(visits, rows), model$subject, frame$counts)
  replace(plan, "model", list(drawn_model(model, plan)))
}

with_outcome <- function(visits, columns, rows, values) {
  values <- repeat_rows(values, match(seq_len(nrow(visits)), rows))
  visits[columns] <- if (is.matrix(values)) list(values[, 1], values[, 2]) else list(values)
  visits
}

# Each subject as many times as it `counts`.
with_copies <- function(visits, subject, counts) {
  copies <- counts[visits[[subject]]]
  visits <- take_rows(visits, rep(seq_along(copies), copies))
  visits[[subject]] <- (cumsum(counts) - counts)[visits[[subject]]] + sequence(copies)
  take_rows(visits, order(visits[[subject]]))
}

# The frame of drawn `data`, which has the `visits` and any `spells`.
drawn_frame <- function(model, data) {
  rows <- with_event_rows(data$visits, data$spells, model$subject)
  with_matrices(read_frame(model, rows, fitting = FALSE, visit_rows = nrow(data$visits)), model)
}

# Uses R's random numbers too, where follow-up has to be drawn.
draw_data <- function(plan, fit, control) {
  fit$model <- plan$model
  data <- if (is.null(plan$follow_up)) plan["visits"] else planned_follow_up(plan)
  simulate_on <- function(frame) {
    spec <- engine_spec(fit$model, frame)
    with_engine(spec, control, function(engine) block_draws(engine, spec, fit$parameters, control$seed, 1L))
  }
  frame <- drawn_frame(fit$model, data)
  drawn <- simulate_on(frame)
  for (i in seq_along(plan$outcomes)) {
    values <- to_outcome_scale(fit$model$blocks[[i]], frame$matrices[[i + 1]], drawn$values[[i]])
    values <- without_silent(fit$model$blocks[[i]], values, drawn$class[class_units(fit$model, frame, i)] + 1)
    data$visits <- with_outcome(data$visits, plan$outcomes[[i]], frame$visits[[i]]$rows, values)
  }
  if (!is.null(data$spells)) {
    return(cut_at_events(plan, data, drawn_events(fit, frame, drawn, data$end)))
  }
  if (is.null(plan$follow_up)) {
    return(data)
  }
  # Dropout may depend on the new outcomes. The same seed gives the same classes again.
  frame <- drawn_frame(fit$model, data)
  number <- dropout_number(fit$model)
  cut_at_dropout(plan, data, frame$visits[[number]], simulate_on(frame)$values[[number]])
}
