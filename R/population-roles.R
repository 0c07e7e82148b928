# The columns that a population draws. A model is built by reading data, so until they are drawn they hold
# stand-ins: values that the outcome could have, of which only the categories and the range are kept.

# Left sides that can be undone, to record the column itself.
inverses <- list(log = exp, log1p = expm1, log2 = function(x) 2^x, log10 = function(x) 10^x, `-` = function(x) -x)

# The names of the special columns, the `outcomes` by column, and the columns of any `event` by role.
population_roles <- function(arguments, values) {
  outcomes <- lapply(declared_outcomes(arguments), outcome_role, values)
  names(outcomes) <- vapply(outcomes, `[[`, "", "column")
  event <- if (!is.null(arguments$survival)) event_roles(arguments)
  unknown <- setdiff(names(values), c(names(outcomes), event$status))
  if (!is.null(values) && (!is.list(values) || is.null(names(values)) || length(unknown) > 0)) {
    abort_argument("values", paste("a list named by", ticked(c(names(outcomes), event$status))), unknown)
  }
  list(
    subject = check_column_name(arguments$subject, "subject", optional = FALSE), time = arguments[["time"]],
    clock = c(arguments$clock, arguments[["time"]])[1], outcomes = outcomes, event = event,
    statuses = if (!is.null(event$status)) values[[event$status]], has_spells = isTRUE(arguments$start_stop)
  )
}

# The `response` and `family` of each outcome. A categorical item has the family of a binary one.
declared_outcomes <- function(arguments) {
  if (!is.null(arguments$items)) {
    families <- item_families(if (is.null(arguments$family)) "categorical" else arguments$family, arguments$items)
    return(lapply(check_items(arguments$items), function(item) {
      list(response = as.symbol(item), family = c(families[names(families) == item], list(binomial_family()))[[1]])
    }))
  }
  first <- arguments[[1]]
  outcomes <- if (is.list(first)) check_outcomes(first, names(arguments)[1]) else list(arguments)
  unlist(recursive = FALSE, lapply(unname(outcomes), function(outcome) {
    responses <- unname(marker_expressions(check_formula(outcome[[1]], names(outcome)[1], sides = 2)))
    family <- as_family(if (is.null(outcome$family)) "gaussian" else outcome$family)
    families <- if (length(responses) > 1) {
      marker_links(outcome$link, family, length(responses))
    } else {
      list(if (is.null(outcome$link)) family else as_link(outcome$link))
    }
    Map(function(response, family) list(response = response, family = family), responses, families)
  }))
}

outcome_role <- function(outcome, values) {
  response <- outcome$response
  wrapper <- if (is.call(response)) function_name(response)
  column <- if (is.call(response)) response[[2]] else response
  is_counts <- identical(wrapper, "cbind") && length(response) == 3 && deparse1(column) %in% all.vars(response[[3]])
  can_undo <- length(response) == 2 && wrapper %in% names(inverses)
  if (!is.symbol(column) || !any(is.null(wrapper), is_counts, can_undo)) {
    abort(
      "formula", "A population cannot draw `", deparse1(response), "`. Write the name of a column, its logarithm, ",
      "its negative or `cbind(yes, trials - yes)`, and make any other change with `alter`."
    )
  }
  role <- list(column = as.character(column), logarithm = if (can_undo) wrapper)
  if (is_link(outcome$family)) check_fixed_link(outcome$family, role$column)
  given <- if (is.list(values)) values[[role$column]]
  c(role, list(values = if (is.null(given)) recorded(possible_values(outcome$family, role$column), role) else given))
}

# What gives a family's parameters their meaning, and may be learnt from a sample.
family_anchors <- function(family) {
  list(family$ends, family$knots, family$categories[1])
}

check_fixed_link <- function(family, column) {
  anchors <- lapply(if (!is.null(family$ends)) 1:2, function(power) {
    values <- family$ends[1] + diff(family$ends) * (seq_len(50) / 51)^power
    family_anchors(learn_family(family, values, list(label = column)))
  })
  if (length(unique(anchors)) != 1) {
    abort(
      "argument", "The link of `", column, "` depends on the sample, so its parameters have no true values. Give its ",
      "`knots` or `range`, and a beta link's `margin`."
    )
  }
}

possible_values <- function(family, column) {
  if (inherits(family, "trajmix_categories")) {
    abort("argument", "Give the categories of `", column, "`, as in `values = list(", column, " = 1:4)`.")
  }
  bounds <- if (is_link(family)) family$ends else family$bounds
  if (isTRUE(family$reads_labels)) {
    return(0:1)
  }
  if (all(is.finite(bounds))) {
    return(bounds[1] + diff(bounds) * seq_len(49) / 50)
  }
  if (is.finite(bounds[2])) bounds[2] - 0:4 else max(bounds[1], 0) + 0:4
}

# Values of the formula's left side, as values of the column.
recorded <- function(values, role) {
  if (is.matrix(values)) values <- values[, 1]
  if (is.null(role$logarithm)) values else inverses[[role$logarithm]](values)
}

event_roles <- function(arguments) {
  parts <- survival_parts(check_formula(arguments$survival, "survival", sides = 2)[[2]], arguments$entry)
  if (!all(vapply(parts, is.symbol, NA)) || is.null(parts$status) && is.null(parts$right)) {
    abort("formula", "In a population, `Surv()` must hold names of columns, and have a status or be an interval.")
  }
  lapply(parts, as.character)
}

any_of_values <- function(values, size) {
  values[sample.int(length(values), size, replace = TRUE)]
}

# `planned` comes from planned_sample(). Everyone's follow-up runs to its end.
with_stand_ins <- function(planned, roles) {
  data <- planned$data
  for (role in roles$outcomes) data[[role$column]] <- any_of_values(role$values, nrow(data))
  if (is.null(roles$event)) {
    return(data)
  }
  subject <- data[[roles$subject]]
  if (roles$has_spells) {
    data[[roles$event$entry]] <- data[[roles$clock]]
    data[[roles$event$exit]] <- c(data[[roles$clock]][-1], NA)
    data <- take_rows(data, which(data[[roles$clock]] < planned$end[subject]))
  }
  statuses <- if (is.null(roles$statuses)) 0:1 else roles$statuses
  events <- list(exit = planned$end, status = any_of_values(seq_along(statuses) - 1L, length(planned$end)))
  with_event_values(data, roles, events, statuses)
}

# `statuses` has the value that means no event, and then those of the causes.
with_event_values <- function(data, roles, events, statuses) {
  names <- roles$event
  subject <- data[[roles$subject]]
  is_open <- roles$has_spells & !is_last_row(subject)
  data[[names$exit]] <- replace(events$exit[subject], is_open, data[[names$exit]][is_open])
  status <- events$status[subject] * !is_open
  if (!is.null(names$status)) data[[names$status]] <- statuses[status + 1]
  if (!is.null(names$right)) data[[names$right]] <- replace(data[[names$exit]], status == 0, NA)
  data
}

# The `values` of a fit's outcomes and status, where these have categories.
fitted_categories <- function(fit) {
  values <- list()
  for (block in outcome_blocks(fit$model)) {
    response <- block$designs$response
    levels <- block$family$levels
    is_reversed <- !is.null(levels) && response$label == deparse1(call("-", as.symbol(response$columns[1])))
    values[[response$columns[1]]] <- if (is_reversed) -as.numeric(levels) else levels
  }
  event <- Find(is_event, fit$model$blocks)
  if (!is.null(event$designs$status)) {
    values[[event$designs$status$columns[1]]] <- c(event$coding$censored[1], event$coding$causes)
  }
  values
}

# The fit, whose recipe has the knots and ranges that its links took from its data.
with_fixed_links <- function(fit) {
  outcomes <- recipe_outcomes(fit$recipe)
  for (link in model_links(fit$model)) {
    number <- core_number(fit$model, link$number)
    latent <- fit$model$blocks[[link$number]]$latent
    if (isTRUE(latent$size > 1)) {
      outcomes[[number]]$link[[latent$place]] <- fixed_link(link$family)
    } else {
      outcomes[[number]][[if (is.null(outcomes[[number]]$link)) "family" else "link"]] <- fixed_link(link$family)
    }
    fit$recipe <- with_recipe_outcomes(fit$recipe, outcomes)
  }
  fit
}
