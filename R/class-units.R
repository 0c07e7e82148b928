# What has a class: by default each subject, and in a chain each of a subject's waves.

# The `subject` of each such unit, whether it `is_measured`, and any `time`.
classed_units <- function(model, frame) UseMethod("classed_units", last_block(model))

#' @export
classed_units.default <- function(model, frame) {
  list(subject = seq_along(frame$ids), is_measured = rep(TRUE, length(frame$ids)))
}

# For each visit of block `number`, the number of its unit.
class_units <- function(model, frame, number) UseMethod("class_units", last_block(model))

#' @export
class_units.default <- function(model, frame, number) {
  frame$visits[[number]]$subject
}

# The frame without the visits that belong to no unit.
with_classed_visits <- function(model, frame) UseMethod("with_classed_visits", last_block(model))

#' @export
with_classed_visits.default <- function(model, frame) {
  frame
}

# A unit that was not measured counts for nothing.
unit_weights <- function(model, frame) {
  units <- classed_units(model, frame)
  frame$weights[units$subject] * units$is_measured
}
