# Takes a model and its frame to the core, and back.

# For each part, the subjects or visits that it describes.
part_units <- function(frame) {
  subjects <- list(data = frame$subjects, rows = frame$first, subject = seq_along(frame$ids))
  c(list(subjects), frame$visits)
}

with_parts <- function(model, parts) {
  model$structure <- parts[[1]]
  model$blocks <- parts[-1]
  model
}

# The frame, with the model matrices of each part. Dropout may depend on the first outcome.
with_matrices <- function(frame, model) {
  parts <- model_parts(model)
  units <- part_units(frame)
  frame$matrices <- Map(part_matrices, parts[1:2], units[1:2])
  has_mean <- !isFALSE(parts[[2]]$family$has_mean)
  outcome <- list(y = frame$matrices[[2]]$y, offsets = units[[2]]$offsets, has_mean = has_mean)
  for (i in seq_along(parts)[-(1:2)]) {
    frame$matrices[[i]] <- part_matrices(parts[[i]], c(units[[i]], list(outcome = outcome)))
  }
  frame
}

engine_spec <- function(model, frame) {
  joined_spec(model, frame, Map(part_spec, model_parts(model), frame$matrices, part_units(frame)))
}

# The core's model, from the `specs` of the parts.
joined_spec <- function(model, frame, specs) UseMethod("joined_spec", last_block(model))

# A block's spec may hold that of its `entry`, which selects the sample and follows it in the core.
#' @export
joined_spec.default <- function(model, frame, specs) {
  blocks <- Map(function(spec, block) {
    margin <- list(margin = c(block$step, if (block$ng < table_columns(model)) block$ng else 0L))
    c(list(c(spec, margin, selects = FALSE)), if (!is.null(spec$entry)) list(c(spec$entry, margin, selects = TRUE)))
  }, specs[-1], model$blocks[seq_along(specs[-1])])
  blocks <- merge_responses(merge_markers(unlist(unname(blocks), recursive = FALSE)))
  blocks <- merge_items(blocks, length(classed_units(model, frame)$subject))
  list(structure = specs[[1]], blocks = blocks, weights = frame$weights, links = model_links(model))
}

# For each block that has a link: its `number`, its `family`, and the link's `rows` of the table.
model_links <- function(model) {
  lapply(which(vapply(model$blocks, function(block) is_link(block$family), NA)), function(number) {
    block <- model$blocks[[number]]
    list(number = number, family = block$family, rows = block_rows(model, number)[link_rows(block)])
  })
}

# Calls `action(engine)`. The engine lives only for that call, so no fit holds a pointer.
with_engine <- function(spec, control, action) {
  threads <- thread_count(control, length(spec$weights) < 5000)
  withCallingHandlers(`std::bad_alloc` = abort_memory, `std::system_error` = abort_memory, {
    pointer <- engine_build(spec, control$vector_kernels == "baseline", threads)
    on.exit(engine_release(pointer))
    action(list(pointer = pointer, threads = threads, weights = spec$weights, blocks = spec$blocks))
  })
}

# The system refuses the core an allocation, or a thread.
abort_memory <- function(error) {
  abort("memory", "There is not enough memory for this model. Free some, or use fewer `threads`, classes or subjects.")
}

# Calls `action` with an engine that has the same likelihood as this one, and perhaps fewer subjects.
with_search_engine <- function(engine, spec, control, action) {
  collapsed <- collapsed_spec(spec)
  if (length(collapsed$weights) == length(spec$weights)) action(engine) else with_engine(collapsed, control, action)
}

# The core's draws, with `values` for each of the model's blocks.
block_draws <- function(engine, spec, parameters, seed, replicate) {
  drawn <- engine_simulate(engine$pointer, parameters, seed, replicate, engine$threads)
  if (!is.null(spec$complete_draws)) drawn <- spec$complete_draws(drawn, spec, parameters, seed, replicate)
  values <- Map(split_responses, drawn$values, Filter(function(block) !block$selects, spec$blocks))
  drawn$values <- unmerge_items(unlist(values, recursive = FALSE), spec)
  for (link in spec$links) {
    cells <- parameters$table[link$rows, 1]
    drawn$values[[link$number]] <- link_inverse(link$family, drawn$values[[link$number]], cells)
  }
  drawn
}

# The draws of one of the core's blocks, for each response that it has. Their random effects come last.
split_responses <- function(values, block) {
  if (!is.null(block$places)) {
    return(lapply(block$places, function(own) values[own]))
  }
  if (is.null(block$responses)) {
    return(list(values))
  }
  lapply(consecutive(vapply(block$responses, function(response) nrow(response$x), 0L)), function(own) values[own])
}

subject_results <- function(engine, parameters, wanted, table = parameters$table) {
  engine_subjects(engine$pointer, list(table = table, index = parameters$index), wanted, engine$threads)
}

# It includes the log density of any prior that the parameters have.
log_likelihood <- function(engine, parameters, table = parameters$table) {
  engine_evaluate(engine$pointer, replace(parameters, "table", list(table)), engine$threads)$loglik
}

with_fit_engine <- function(fit, frame, action) {
  with_engine(engine_spec(fit$model, frame), fit$control, action)
}

# At the estimates.
fit_results <- function(fit, frame, wanted) {
  with_fit_engine(fit, frame, function(engine) subject_results(engine, fit$parameters, wanted))
}

# The parameters at the `end` of engine_finish(), with what propagate() needs.
finished_parameters <- function(end, index) {
  c(end[c("table", "root", "undetermined")], list(
    index = index, information_root = end$root,
    saturated = saturated_directions(end$undetermined, end$information_if_known)
  ))
}

# The log density of each of the `subjects` of one block's `spec`, in each column of its `cells`.
densities_alone <- function(spec, cells, subjects, control) {
  spec[c("selects", "margin")] <- list(FALSE, c(1L, 0L))
  alone <- list(structure = list(design = matrix(1, subjects)), blocks = list(spec), weights = rep(1, subjects))
  table <- rbind(0, cells)
  with_engine(alone, control, function(engine) {
    subject_results(engine, list(table = table, index = array(0L, dim(table))), "log_density")$log_density
  })
}

# What scaling the outcomes took from the log-likelihood.
log_jacobian <- function(spec) {
  sum(vapply(spec$blocks, function(block) sum(block$log_jacobian * spec$weights), 0))
}
