# Which outcome and class variable a fit's methods speak of. Most are written for one outcome, and
# reach the others through views of the fit.

# A model with two class variables has a column of the table for each combination. `ng`, `step`,
# `labels` and `reference` describe one of the variables, and `other` has those of the other. A
# part's `ng` and `step` say which variable it depends on.
variable_fields <- c("ng", "step", "labels", "reference")

table_columns <- function(model) {
  as.integer(model$ng * max(1L, model$other$ng))
}

# Each has the `variable_fields`.
model_variables <- function(model) {
  Filter(length, list(model, model$other))
}

# The class of a model or part in each column of the table.
class_values <- function(variable, columns) {
  (seq_len(columns) - 1L) %/% variable$step %% variable$ng + 1L
}

# A column of the table for each class.
class_columns <- function(variable) {
  1L + variable$step * (seq_len(variable$ng) - 1L)
}

# Probabilities by column of the table, as probabilities by class.
by_class <- function(variable, probabilities) {
  if (ncol(probabilities) == variable$ng) {
    return(probabilities)
  }
  probabilities %*% diag(variable$ng)[class_values(variable, ncol(probabilities)), , drop = FALSE]
}

swap_variables <- function(fit) {
  own <- fit$model[variable_fields]
  fit$model[variable_fields] <- fit$model$other
  fit$model$other <- own
  fit[c("classes", "other_classes")] <- fit[c("other_classes", "classes")]
  fit
}

# The fit as each of its class variables sees it.
class_variables <- function(fit) {
  c(list(fit), if (!is.null(fit$model$other)) list(swap_variables(fit)))
}

outcome_number <- function(fit, outcome) {
  names <- names(outcome_blocks(fit$model))
  number <- match(outcome, if (is.numeric(outcome)) seq_along(names) else names)
  if (length(number) != 1 || is.na(number)) {
    abort_argument("outcome", paste("the number or name of one of the outcomes", a_few(names, most = Inf)), outcome)
  }
  number
}

# The fit with one outcome in focus, or the probability of one `category` of it, by number.
focus_on <- function(fit, outcome, category = NULL) {
  number <- outcome_number(fit, outcome)
  block <- fit$model$blocks[[number]]
  if (block$step != fit$model$step) fit <- swap_variables(fit)
  fit$model$focus <- number
  fit$model$blocks[[number]]$category <- category
  fit
}

focused_block <- function(fit) {
  fit$model$blocks[[fit$model$focus]]
}

focused_rows <- function(fit) {
  block_rows(fit$model, fit$model$focus)
}

# A function of the table that gives the focused block's rows, with a column for each class.
focused_cells <- function(fit) {
  rows <- focused_rows(fit)
  columns <- class_columns(fit$model)
  function(table) table[rows, columns, drop = FALSE]
}

has_several_outcomes <- function(fit) {
  length(outcome_blocks(fit$model)) > 1
}

# A view for the chosen outcome, or for each, by name.
outcome_views <- function(fit, outcome = NULL) {
  chosen <- if (is.null(outcome)) seq_along(outcome_blocks(fit$model)) else outcome_number(fit, outcome)
  stats::setNames(lapply(chosen, focus_on, fit = fit), names(fit$model$blocks)[chosen])
}

# The same, with a view for each category of an outcome that has no mean, or of all that have
# categories. Each has the `tags` that tell it from the others.
curve_views <- function(fit, outcome = NULL, by_category = FALSE) {
  views <- outcome_views(fit, outcome)
  families <- lapply(views, function(view) focused_block(view)$family)
  splits <- vapply(families, function(family) !is.null(family$categories) && (by_category || !family$has_mean), NA)
  if (by_category && !any(splits)) abort("argument", "`by_category` is for binary, ordinal and nominal outcomes.")
  unlist(lapply(seq_along(views), function(i) {
    categories <- as.character(families[[i]]$categories)
    lapply(if (splits[i]) seq_along(categories) else NA_integer_, function(category) {
      view <- focus_on(views[[i]], views[[i]]$model$focus, if (splits[i]) category)
      view$tags <- c(
        if (has_several_outcomes(fit)) list(outcome = names(views)[i]),
        if (any(splits)) list(category = categories[category])
      )
      view
    })
  }), recursive = FALSE)
}

# Among the subjects who entered the sample.
class_shares <- function(fit) {
  fit$classes$share
}

fitted_posterior <- function(fit) {
  by_class(fit$model, fit$subjects$posterior)
}

# The same, in the order of a `frame` of the fit's own data.
frame_posterior <- function(fit, frame) {
  fitted_posterior(fit)[match(frame$first, fit$subjects$first), , drop = FALSE]
}

view_name <- function(view) {
  paste(stats::na.omit(unlist(view$tags)), collapse = ":")
}

# Whether a table of estimates must say which outcome or event each belongs to.
names_outcomes <- function(fit) {
  any(vapply(fit$model$blocks, function(block) isTRUE(block$shows_name), NA))
}

class_counts <- function(model) {
  c(model$ng, model$other$ng)
}
