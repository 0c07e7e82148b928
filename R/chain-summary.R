# What print() and summary() show of a chain.

most_printed_waves <- 12

#' @export
part_sections.trajmix_chain <- function(part, fit, level) {
  estimates <- tidy(fit, conf.level = level)
  loadings <- estimates[estimates$part == "loading", ]
  items <- list(Item = paste0(loadings$outcome, sub("^loading", "", loadings$term)))
  c(
    list(loadings = grid_section("Loadings on the random intercept, in log odds", items, loadings)),
    if (part$ng > 1) status_sections(with_flows(fit), estimates, level)
  )
}

status_sections <- function(fit, estimates, level) {
  part <- chain_block(fit)
  ratio <- if (part$continuous) "Rate ratio" else "Odds ratio"
  rates <- estimates[estimates$part == "rate", ]
  types <- estimates[estimates$part == "type", ]
  list(
    prevalence = prevalence_section(fit, level),
    types = if (chain_types(part) > 1) type_section(fit, level),
    first_types = grid_section("Types, given the first status", list(Type = types$term), types, "type", 3),
    transitions = transition_section(fit, level),
    rates = grid_section(
      paste0("Rates from row to column, per unit of time (", length_unit(fit), ")"),
      list(From = sub("^from ", "", rates$term)), rates, "rate"
    ),
    sojourns = if (part$continuous) sojourn_section(fit, level),
    membership = estimate_section("First status", "membership", ratio = "Odds ratio"),
    moves = estimate_section(move_title(fit), "move", ratio = ratio, heading = "To")
  )
}

prevalence_section <- function(fit, level) {
  grid <- default_grid(fit)
  is_cut <- length(grid) > most_printed_waves
  times <- if (is_cut) as_given_times(fit, evenly_spaced(grid, most_printed_waves))
  table <- prevalence(fit, times = if (!chain_block(fit)$continuous) times, level = level)
  title <- paste0(
    "Prevalence", if (chain_block(fit)$continuous) ", by time since the first measurement",
    if (is_cut) paste(", at", most_printed_waves, "of the", length(grid), "waves")
  )
  grid_section(title, columns_before(table, "class"), table, places = 3, is_brief = TRUE)
}

type_section <- function(fit, level) {
  table <- type_shares(fit, level = level)
  labels <- c(columns_before(table, "type"), list(` ` = rep("Share", nrow(table))))
  table$class <- table$type
  grid_section("Types", labels, table, places = 3, is_brief = TRUE)
}

transition_section <- function(fit, level) {
  block <- chain_block(fit)
  table <- moving_transitions(fit, level = level)
  labels <- columns_before(table, "from")
  if (!is.null(table$start)) {
    labels$start <- paste(format(table$start, trim = TRUE), "to", format(table$end, trim = TRUE))
    names(labels)[names(labels) == "start"] <- fit$model$time
  }
  title <- paste0(
    "Transition probabilities, from row to column",
    if (block$continuous) paste0(", over ", table$gap[1], " (", length_unit(fit), ")"),
    if (!is.null(describe_averaging(fit, NULL))) ", averaged over subjects"
  )
  labels <- c(labels[!names(labels) %in% c("end", "gap")], list(From = class_names(fit)[as.integer(table$from)]))
  table$class <- table$to
  grid_section(title, labels, table, "transition", places = 3, is_brief = TRUE)
}

sojourn_section <- function(fit, level) {
  table <- sojourn_times(fit, level = level)
  labels <- c(columns_before(table, "class"), list(` ` = rep("Mean", nrow(table))))
  grid_section(paste0("Length of a stay (", length_unit(fit), ")"), labels, table)
}

move_title <- function(fit) {
  block <- chain_block(fit)
  if (block$continuous) {
    return("Effects on the rates of moves")
  }
  reference <- class_names(fit)[fit$model$reference]
  shared <- if (block$own < length(block$basis$kept)) paste0("; shared effects are against ", reference)
  paste0("Effects on moves, against staying", shared)
}

# The terms of the reported `estimates`, with the names of the statuses for the numbers of origins.
named_origins <- function(fit, estimates) {
  terms <- estimates$term
  rows <- which(estimates$part %in% c("transition", "rate", "move"))
  if (!is.null(fit$model$labels)) {
    found <- regexpr("(?<=^from |, from )[0-9]+(?=,|$)", terms[rows], perl = TRUE)
    regmatches(terms[rows], found) <- fit$model$labels[as.integer(regmatches(terms[rows], found))]
  }
  terms
}
