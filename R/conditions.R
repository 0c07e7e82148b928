# Classed errors, warnings and messages. They are pasted, so users' text is never interpreted.
# Each is whole sentences, with arguments, columns and code in backticks, and strings in double quotes.

abort <- function(cause, ...) {
  classes <- c(paste0("trajmix_error_", cause), "trajmix_error")
  stop(errorCondition(paste0(...), class = classes))
}

# A fit keeps its cautions, so that they are printed with it long after the warning was raised.
caution <- function(cause, ...) {
  stats::setNames(paste0(...), cause)
}

raise_cautions <- function(cautions) {
  for (i in seq_along(cautions)) {
    classes <- c(paste0("trajmix_warning_", names(cautions)[i]), "trajmix_warning")
    warning(warningCondition(cautions[[i]], class = classes))
  }
}

inform <- function(cause, ...) {
  classes <- c(paste0("trajmix_message_", cause), "trajmix_message", "message", "condition")
  message(structure(list(message = paste0(..., "\n"), call = NULL), class = classes))
}

# Whole numbers are shown in full, since they may be ids.
show_values <- function(values) {
  if (is.character(values) || is.factor(values)) {
    return(encodeString(as.character(values), quote = "\""))
  }
  vapply(seq_along(values), function(i) format(values[i], digits = 16, scientific = 20), "")
}

a_few <- function(values, show = show_values, most = 5) {
  shown <- toString(show(utils::head(values, most)))
  if (length(values) > most) paste(shown, "and", length(values) - most, "more") else shown
}

ticked <- function(names, most = 8) {
  a_few(names, function(x) paste0("`", x, "`"), most)
}

either_function <- function(names) {
  paste0("`", names, "()`", collapse = " or ")
}

counted <- function(count, noun, plural = paste0(noun, "s")) {
  paste(whole(count), ifelse(count == 1, noun, plural))
}

# As in "rows 3, 8".
naming <- function(noun, values) {
  paste0(noun, if (length(values) > 1) "s", " ", a_few(values))
}

describe_value <- function(value) {
  if (is.atomic(value) && length(value) %in% 1:5 && !is.object(value)) {
    return(a_few(value))
  }
  if (inherits(value, "trajmix_fit") && is_string(value$recipe$fitter)) {
    return(paste("a fit from", either_function(value$recipe$fitter)))
  }
  if (is.null(value)) "NULL" else describe_kind(value)
}

describe_kind <- function(value) {
  if (is.object(value) || is.function(value) || is.language(value)) {
    return(paste("an object of class", show_values(class(value)[1])))
  }
  kind <- if (is.list(value)) "list" else if (is.matrix(value)) "matrix" else paste(mode(value), "vector")
  paste("a", kind, "of length", length(value))
}
