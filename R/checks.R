# What is wrong with a model or its data, before it is fitted.

check_classes_differ <- function(model) {
  differing <- Filter(function(block) "class" %in% part_rows(block)$sharing, model$blocks)
  is_idle <- function(variable) variable$ng > 1 && !variable$step %in% vapply(differing, `[[`, 0, "step")
  if (any(vapply(model_variables(model), is_idle, NA))) {
    abort("formula", "Nothing in this model differs between classes. List some terms in `mixture`.")
  }
}

# The search keeps several matrices with a row and a column for each.
most_parameters <- 10000

check_parameter_count <- function(model) {
  count <- max(initial_parameters(model)$index)
  if (count > most_parameters) {
    abort(
      "limit", "The model has about ", counted(count, "parameter"), ", whose covariance alone would need ",
      significant(8 * count^2 / 2^30, 2), " GB; the limit is ", counted(most_parameters, "parameter"),
      ". Use fewer classes, categories or terms."
    )
  }
}

# Covariance parameters are identified only if the subjects' scores for them are linearly
# independent. That depends on the visits, so one class at a rough guess will do.
check_identified <- function(engine, model, spec, parameters, control) {
  if (has_items(model)) {
    return(invisible())
  }
  parameters <- permute_classes(hold_one_scale(model, parameters), which.max(colSums(parameters$index > 0)))
  parameters$index <- renumber(parameters$index)
  of_spread <- setdiff(parameters$index[covariance_rows(model), ], 0L)
  counts <- spec$weights > 0
  dependent <- function(engine) {
    scores <- subject_results(engine, parameters, "scores")$scores
    sum(diag(design_factor(scores[counts, of_spread, drop = FALSE], 1e-9)) == 0)
  }
  if (length(of_spread) < 2 || sum(counts) < 3 * length(of_spread) || dependent(engine) == 0) {
    return(invisible())
  }
  # Outcomes with few distinct patterns could have caused it too; simulated ones cannot.
  simulated <- engine_simulate(engine$pointer, parameters, 1L, 1L, 1L)$values
  for (i in which(vapply(spec$blocks, `[[`, "", "kind") == "mixed")) spec$blocks[[i]]$y <- simulated[[i]]
  surplus <- with_engine(spec, control, dependent)
  if (surplus > 0) {
    abort(
      "not_identified", "The model has ", counted(surplus, "covariance parameter"), " more than ",
      "these visits can identify. Use fewer random effects, or a simpler `residual` or `cor`."
    )
  }
}

# The scale of a proportional covariance is redundant in a class on its own.
hold_one_scale <- function(model, parameters) {
  is_redundant <- rowSums(hold_redundant(model, parameters)$index == 0 & parameters$index > 0) > 0
  parameters$index[is_redundant, ] <- 0L
  parameters
}

covariance_rows <- function(model) {
  marked_rows(model, "of_covariance")
}

data_cautions <- function(model, frame) {
  units <- part_units(frame)
  labels <- Map(function(part, units) units$data[part_columns(part)], model_parts(model), units)
  cautions <- c(
    unlist(unname(Map(part_cautions, model_parts(model), frame$matrices, units, list(frame$ids)))),
    unlist(lapply(unname(labels), twin_label_cautions))
  )
  cautions[!duplicated(cautions)]
}
