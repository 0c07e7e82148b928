# What classes are called in results and plots.

class_numbers <- function(fit, classes) {
  match(classes, if (is.numeric(classes)) seq_len(fit$model$ng) else class_labels(fit))
}

class_labels <- function(fit) {
  if (is.null(fit$model$labels)) as.character(seq_len(fit$model$ng)) else fit$model$labels
}

class_noun <- function(fit) {
  c(fit$model$noun, word_for(fit$model, "class"))[1]
}

# Class numbers as they appear in results. 0, for all classes, becomes NA.
class_column <- function(fit, numbers) {
  numbers <- replace(as.integer(numbers), numbers == 0, NA)
  labels <- fit$model$labels
  if (is.null(labels)) numbers else structure(numbers, levels = labels, class = "factor")
}

# Where there are two class variables, the name of the outcome that has these classes.
class_owner <- function(fit) {
  if (!is.null(fit$model$other)) paste0(focused_block(fit)$name, ": ")
}

class_levels <- function(fit) {
  paste0(class_owner(fit), class_labels(fit))
}

class_factor <- function(fit, numbers) {
  structure(as.integer(numbers), levels = class_levels(fit), class = "factor")
}

class_names <- function(fit) {
  if (is.null(fit$model$labels)) paste(class_noun(fit), class_labels(fit)) else class_labels(fit)
}

class_titles <- function(fit) {
  paste0(class_owner(fit), class_names(fit))
}
