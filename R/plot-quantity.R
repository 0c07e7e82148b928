# What a view of an outcome puts on the y axis.

has_trials <- function(view) {
  identical(focused_block(view)$family$name, "binomial")
}

is_count <- function(view) {
  inherits(focused_block(view)$family, "trajmix_counts")
}

is_probability <- function(view) {
  block <- focused_block(view)
  !is.null(block$category) || inherits(block$family, "trajmix_binomial")
}

is_discrete <- function(view) {
  is_count(view) || is_probability(view) || !is.null(focused_block(view)$family$categories)
}

outcome_label <- function(view) {
  focused_block(view)$designs$response$label
}

# Of `cbind(yes, no)`, the "yes".
success_label <- function(view) {
  response <- str2lang(outcome_label(view))
  deparse1(if (is.call(response) && identical(response[[1]], quote(cbind))) response[[2]] else response)
}

# The category whose probability is drawn, or NULL.
drawn_category <- function(view) {
  block <- focused_block(view)
  if (is_probability(view)) block$family$categories[c(block$category, 2)[1]]
}

# As in "mean y" and "probability that y is 1".
mean_phrase <- function(view) {
  category <- drawn_category(view)
  if (has_trials(view)) {
    return(paste("probability of", success_label(view), "per trial"))
  }
  if (!is.null(category)) {
    return(paste("probability that", outcome_label(view), "is", category))
  }
  paste(if (is_count(view)) "mean count of" else "mean", outcome_label(view))
}

# One measurement whose mean that is.
value_phrase <- function(view) {
  category <- drawn_category(view)
  if (has_trials(view)) {
    return(paste(success_label(view), "per trial"))
  }
  paste(c(outcome_label(view), if (!is.null(category)) c("=", category)), collapse = " ")
}

# With the name that the user gave to the outcome, if any.
outcome_title <- function(view, ...) {
  name <- focused_block(view)$name
  paste0(if (name != outcome_label(view)) paste0(name, ": "), ...)
}

mean_title <- function(view) {
  outcome_title(view, capitalised(mean_phrase(view)))
}
