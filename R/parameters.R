# Parameters as they are reported, and the way back from them to the table.

# Every term in every class, where class 0 means all. `value(table)` computes them from the part's
# rows of the table. A group with `assign(table, values)`, its inverse, belongs to coef(); others
# are derived. Intervals are built on the `link` scale. `needs` lists, for each term, other terms
# whose being at a boundary puts it there too. A `hidden` one is shown only when at a boundary.
# One that `may_saturate` is at a boundary when it runs off to infinity. A `tag` keeps names apart.
# Where that is hard to see from the values, `gauge(table)` gives others that run off when they do.
# Regression coefficients, which alone are tested against zero, name their `source` in the formula.
parameter_group <- function(part, terms, classes, value, assign = NULL, link = "identity",
                            source = NA_character_, needs = list(NULL), hidden = FALSE,
                            may_saturate = FALSE, name = "class%s:%s", tag = "", gauge = NULL) {
  size <- length(terms) * length(classes)
  if (size == 0) {
    return(NULL)
  }
  class <- rep(classes, each = length(terms))
  term <- rep(terms, length(classes))
  labels <- list(
    part = part, class = class, term = term,
    name = ifelse(class == 0, paste0(tag, term), sprintf(name, class, paste0(tag, term))), link = link, source = source,
    free = !is.null(assign), hidden = hidden, may_saturate = may_saturate, needs = needs
  )
  list(labels = lapply(labels, rep_len, size), terms = length(terms), value = value, assign = assign, gauge = gauge)
}

# Parameters that are `unit` times the square of their cells.
square_group <- function(part, terms, classes, rows, unit, ...) {
  parameter_group(
    part, terms, classes,
    link = "log", ...,
    value = function(table) unit * table[rows, pmax(classes, 1)]^2,
    assign = function(table, values) {
      table[rows, if (all(classes == 0)) TRUE else classes] <- sqrt(values / unit)
      table
    }
  )
}

# Groups that depend on no other rows of their part than `reads`: see propagate_groups().
with_reads <- function(groups, reads) {
  lapply(Filter(length, groups), c, list(reads = reads))
}

# Each group also gets its `rows` and `columns` of the table, the `values` of its class variable, and
# the `outcome` or event that it belongs to.
model_groups <- function(model, table) {
  by_part <- Map(function(part, rows) {
    columns <- class_columns(part)
    is_own <- function(variable) variable$step == part$step || part$ng == table_columns(model)
    reference <- unlist(lapply(Filter(is_own, model_variables(model)), `[[`, "reference"))
    groups <- parameter_groups(part, table[rows, columns, drop = FALSE], reference)
    lapply(Filter(Negate(is.null), groups), function(group) {
      outcome <- c(group$outcome, part$name, NA_character_)[1]
      group$labels$outcome <- rep_len(outcome, length(group$labels$term))
      if (isTRUE(part$shows_name)) group$labels$name <- sprintf("%s:%s", outcome, group$labels$name)
      c(group, list(rows = rows, columns = columns, values = class_values(part, ncol(table))))
    })
  }, model_parts(model), table_rows(model))
  unlist(by_part, recursive = FALSE, use.names = FALSE)
}

group_labels <- function(groups) {
  fields <- stats::setNames(nm = names(groups[[1]]$labels))
  labels <- lapply(fields, function(field) do.call(c, lapply(groups, function(g) g$labels[[field]])))
  labels$name <- make.unique(labels$name)
  labels
}

group_values <- function(groups, table, what = "value") {
  unlist(lapply(groups, function(group) group[[what]](table[group$rows, group$columns, drop = FALSE])))
}

# A data frame of all reported parameters, and the covariance of the free ones.
report_parameters <- function(model, parameters) {
  groups <- model_groups(model, parameters$table)
  report <- group_labels(groups)
  delta <- with_gauges(propagate_groups(parameters, groups), groups, parameters)
  edge <- replace(nearest_edge(delta$estimate, report$link), delta$is_gauged, NA)
  is_certain <- report$may_saturate & report$link == "logit" & abs(delta$estimate - edge) < 1e-7
  # At a zero variance every subject's score is zero, and so is the sandwich.
  is_sandwich <- !identical(parameters$root, parameters$information_root)
  by_information <- replace(parameters, "root", parameters["information_root"])
  spread <- if (is_sandwich) propagate_groups(by_information, groups)$spread else delta$spread
  at_edge <- (abs(delta$estimate - edge) <= 0.01 * spread | is_certain) %in% TRUE
  report$boundary <- at_edge | inherits_boundary(report, at_edge) | has_run_off(report, delta)
  # Only rounding error is removed: a variance far below its standard error stays as it is.
  is_exact <- at_edge & (abs(delta$estimate - edge) <= 1e-3 * spread | is_certain)
  report$estimate <- ifelse(is_exact, edge, delta$estimate)
  report$std.error <- ifelse(report$boundary, NA_real_, delta$std.error)
  loadings <- delta$loadings[report$free, , drop = FALSE]
  loadings[is.na(report$std.error[report$free]), ] <- NA
  rownames(loadings) <- report$name[report$free]
  report[c("needs", "may_saturate")] <- NULL
  report$idle <- logical(length(report$name))
  if (length(parameters$idle) > 0) report$idle <- is.na(group_values(groups, blanked_table(parameters)))
  list(table = as_frame(report), vcov = tcrossprod(loadings))
}

# Part by part, since each depends on few of the parameters. A large part may divide its rows further, by
# saying in their order which ones each group `reads`. `...` goes to group_values().
propagate_groups <- function(parameters, groups, ...) {
  by_part <- lapply(split(groups, vapply(groups, function(group) group$rows[c(group$reads, 1)[1]], 0)), function(own) {
    rows <- own[[1]]$rows
    reads <- if (is.null(own[[1]]$reads)) TRUE else own[[1]]$reads
    local <- replace(parameters, c("table", "index"), lapply(parameters[c("table", "index")], repeat_rows, rows))
    own <- lapply(own, replace, "rows", TRUE)
    propagate(local, function(table) group_values(own, table, ...), reads, keep_loadings = TRUE)
  })
  do.call(Map, c(function(...) if (is.matrix(..1)) rbind(...) else c(...), unname(by_part)))
}

with_gauges <- function(delta, groups, parameters) {
  has_gauge <- !vapply(groups, function(group) is.null(group$gauge), NA)
  gauged <- delta$is_gauged <- rep(has_gauge, vapply(groups, function(group) length(group$labels$term), 0L))
  if (any(gauged)) {
    gauges <- propagate_groups(parameters, groups[has_gauge], "gauge")
    delta$std.error[gauged] <- replace(delta$spread[gauged], is.na(gauges$std.error), NA)
    delta$is_saturated[gauged] <- gauges$is_saturated | is.infinite(gauges$estimate)
  }
  delta
}

nearest_edge <- function(estimate, link) {
  edges <- cbind(identity = NA, log = 0, logit = round(estimate), atanh = sign(estimate))
  edges[cbind(seq_along(link), match(link, colnames(edges)))]
}

inherits_boundary <- function(report, at_edge) {
  vapply(seq_along(at_edge), function(i) {
    length(report$needs[[i]]) > 0 && any(
      at_edge & report$term %in% report$needs[[i]] & report$class %in% c(0, report$class[i]) &
        report$outcome %in% report$outcome[i]
    )
  }, NA)
}

# Once a class's curve has run to a limit, its other parameters may have nothing left to describe.
has_run_off <- function(report, delta) {
  unknown <- report$may_saturate & is.na(delta$std.error)
  home <- paste(report$outcome, report$class)
  unknown & home %in% home[unknown & delta$is_saturated]
}

# The table for values named as in coef().
table_from_coefficients <- function(model, table, values) {
  model <- adopt_units(model, names(values))
  groups <- Filter(function(group) !is.null(group$assign), model_groups(model, table))
  labels <- group_labels(groups)
  values <- match_coefficients(values, labels)
  owner <- rep(seq_along(groups), vapply(groups, function(group) length(group$labels$term), 0L))
  for (i in seq_along(groups)) {
    rows <- groups[[i]]$rows
    given <- matrix(values[owner == i], groups[[i]]$terms)
    table[rows, ] <- groups[[i]]$assign(table[rows, groups[[i]]$columns, drop = FALSE], given)[, groups[[i]]$values]
  }
  table
}

match_coefficients <- function(values, labels) {
  wanted <- labels$name
  is_named <- !is.null(names(values))
  if (length(values) != length(wanted) || is_named && !setequal(names(values), wanted)) {
    abort(
      "start", "`start` must hold this model's ", length(wanted), " parameters, as `coef()` gives ",
      "them: ", ticked(wanted, most = 60), ". Leave it out to let the search make its own starts."
    )
  }
  values <- if (is_named) values[wanted] else values
  has_overflowed <- values %in% Inf & labels$term == "scale" & labels$part == "baseline"
  invalid <- !is.finite(values) & !has_overflowed | labels$link == "log" & values < 0
  if (any(invalid)) {
    abort("start", "In `start`, ", ticked(wanted[invalid]), " must be finite, and not a negative variance.")
  }
  unname(values)
}

start_tables <- function(start, model, table) {
  if (!is.null(start) && (!is.list(start) || is.object(start))) start <- list(start)
  lapply(start, function(one) {
    if (is_lcmm_fit(one)) {
      return(table_from_lcmm(one$best, lcmm_layout(one), model, table))
    }
    if (inherits(one, "trajmix_fit")) {
      return(table_from_fit(against_first_classes(one), model, table))
    }
    if (!is.numeric(one)) abort_argument("start", "a fit, a numeric vector or a list of these", one)
    table_from_coefficients(model, table, one)
  })
}

# The fit's own covariances say to which class its variance ratios are: see ratio_anchor().
table_from_fit <- function(fit, model, table) {
  rows <- covariance_rows(model)
  if (identical(dim(table), dim(fit$parameters$table))) table[rows, ] <- fit$parameters$table[rows, ]
  models <- with_common_effects(fit$model, model)
  table_from_coefficients(models$to, table, free_values(models$from, fit$parameters$table))
}

# As coef(), with nothing rounded to its boundary.
free_values <- function(model, table) {
  groups <- Filter(function(group) !is.null(group$assign), model_groups(model, table))
  stats::setNames(group_values(groups, table), group_labels(groups)$name)
}
