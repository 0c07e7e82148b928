# The stages that every model goes through, from its declaration to its fit.

# Raise this, and migrate older fits in check_fit(), whenever a saved fit would no longer open.
fit_format <- 1L

# `model` has the `structure`, the `blocks`, `ng`, the names of the special columns, its `title` and
# the `class` of its fit. `event_data` has further rows about the subjects, which are no visits.
fit_model <- function(model, data, start, control, event_data = NULL) {
  given <- model_data(model, with_row_numbers(model, data), event_data)
  rows <- with_event_rows(given$data, given$event_data, model$subject)
  model <- settle_model(model, rows)
  frame <- read_frame(model, rows, visit_rows = nrow(data))
  check_sample(model, frame)
  model <- freeze_model(model, frame)
  frame <- with_matrices(frame, model)
  model <- condition_model(model, frame)
  check_classes_differ(model)
  settled <- settle_control(control, max(class_counts(model)), replaces_search(start), length(frame$ids))
  sample <- describe_sample(model, frame, rows)
  cautions <- c(data_cautions(model, frame), prior_cautions(model))
  spec <- engine_spec(model, frame)
  check_parameter_count(model)
  events <- event_indicators(model, frame)
  # The matrices of a million subjects are worth freeing before the search.
  frame$units <- classed_units(model, frame)
  frame[c("matrices", "visits")] <- NULL
  fit <- fit_spec(model, spec, c(frame, events), settled, function(engine) {
    run_starts(engine, model, spec, start, settled)
  })
  cautions <- c(cautions, fit$cautions)
  fit <- c(fit, given, list(
    format = fit_format, left_out = frame$left_out, sample = sample, control = control,
    seed = settled$seed, searched = settled$starts > 0, evaluated_only = control$max_iterations == 0
  ))
  fit <- report_fit(structure(fit, class = c(model$class, "trajmix_fit")))
  fit$cautions <- c(cautions, identification_caution(fit))
  raise_cautions(fit_cautions(fit))
  fit
}

# `search(engine)` gives the runs. They go on under finer quadrature if the best of them needs it.
fit_spec <- function(model, spec, frame, control, search) {
  with_engine(spec, control, function(engine) {
    with_search_engine(engine, spec, control, function(searched) {
      runs <- search(searched)
      accurate <- accurate_rules(model, spec, runs$tables[[order(runs$rank, -runs$loglik)[1]]], control)
      if (!identical(rule_counts(accurate$spec), rule_counts(spec))) {
        refine <- function(engine) refine_runs(engine, search_parameters(model), runs, control)
        return(fit_spec(accurate$model, accurate$spec, frame, control, refine))
      }
      maximum <- finish_best(searched, model, spec, frame$subjects, runs, control)
      c(assemble_fit(engine, model, frame, spec, maximum), list(cautions = accurate$caution))
    })
  })
}

# The names of the special columns and the prior, which every fitting function takes.
check_settings <- function(subject, time, weights, cluster, prior, needs_time = TRUE) {
  list(
    subject = check_column_name(subject, "subject", optional = FALSE),
    time = check_column_name(time, "time", optional = !needs_time),
    weights = check_column_name(weights, "weights"), cluster = check_column_name(cluster, "cluster"),
    prior = check_prior(prior)
  )
}

# A model that takes fewer lists its `allowed_ng`.
most_classes <- 50

check_class_count <- function(ng, allowed = seq_len(most_classes)) {
  check_count(ng, "ng", least = min(allowed), most = max(allowed))
}

# Fills in what a declaration may leave out.
settle_model <- function(model, data) {
  if (is.null(model$time) && !isTRUE(model$is_timeless)) model$time <- find_time(model, data)
  model$codes <- c(column_codes(data, model$time), list(unbounded = unlist(lapply(model$blocks, `[[`, "unbounded"))))
  model[c("step", "labels", "reference", "focus")] <- list(1L, NULL, 1L, 1L)
  model$structure[c("ng", "step")] <- list(table_columns(model), 1L)
  names(model$blocks) <- make.unique(vapply(model$blocks, function(b) c(b$name, b$designs$response$label)[1], ""))
  model$blocks <- Map(function(block, name) {
    defaults <- list(time = model$time, ng = model$ng, step = 1L)
    defaults$shows_name <- is_outcome(block) && length(outcome_blocks(model)) > 1
    lacking <- names(defaults)[vapply(names(defaults), function(field) is.null(block[[field]]), NA)]
    block[c(lacking, "name")] <- c(defaults[lacking], name)
    block
  }, model$blocks, names(model$blocks))
  model$structure$outcomes <- names(model$blocks)
  name_markers(model)
}

find_time <- function(model, data) {
  blocks <- outcome_blocks(model)
  outcomes <- unlist(lapply(blocks, function(block) block$designs$response$columns))
  candidates <- setdiff(unlist(lapply(blocks, part_columns)), c(outcomes, model$subject))
  values <- plain_columns(data[c(candidates, outcomes)], column_codes(data, NULL))
  guess_time(values, candidates, subject_keys(data[[model$subject]], model$subject), model$subject)
}

check_sample <- function(model, frame) {
  subjects <- sum(frame$counts)
  ng <- max(class_counts(model))
  if (ng > subjects) {
    abort("too_many_classes", "`ng` is ", ng, ", but there are only ", counted(subjects, "subject"), ".")
  }
  is_counted <- frame$weights > 0
  for (name in names(Filter(function(visits) !any(is_counted[visits$subject]), frame$visits))) {
    abort("no_data", why_unused(model$blocks[[name]], frame$left_out))
  }
  if (!is.null(frame$cluster) && cluster_count(frame) < 2) {
    abort("cluster", "The cluster `", model$cluster, "` has only one value. Leave out `cluster`.")
  }
}

freeze_model <- function(model, frame) {
  is_counted <- frame$weights > 0
  model <- with_parts(model, Map(function(part, units) {
    freeze_part(part, units, is_counted[units$subject])
  }, model_parts(model), c(list(with_every_subject(model, frame)), frame$visits)))
  freeze_observed(freeze_processes(model, frame), frame)
}

condition_model <- function(model, frame) {
  is_counted <- frame$weights > 0
  model <- with_parts(model, Map(function(part, matrices, units) {
    condition_part(part, matrices, units, is_counted[units$subject])
  }, model_parts(model), frame$matrices, part_units(frame)))
  model <- condition_processes(model, frame)
  replace(model, "blocks", list(lapply(model$blocks, join_part, model$blocks)))
}

report_fit <- function(fit) {
  fit$model <- settle_units(fit$model, fit$parameters)
  fit[c("estimates", "vcov")] <- report_parameters(fit$model, fit$parameters)
  fit
}

# Only aggregates, which strip_data() keeps. Fits with one `fingerprint` have the same observations,
# and those with the same `masses` give probabilities, not densities, to as many of them.
describe_sample <- function(model, frame, rows) {
  outcomes <- seq_along(outcome_blocks(model))
  counts <- lapply(frame$visits, function(visits) frame$counts[visits$subject])
  fingerprint <- Map(function(matrices, visits) {
    y <- Find(Negate(is.null), list(matrices$read$key, matrices$code, matrices$y))
    outcome_fingerprint(rep_len(y, length(visits$rows)), visits$offsets, frame$weights, frame$counts)
  }, frame$matrices[-1], frame$visits)
  list(
    subjects = as.integer(sum(frame$counts)),
    measurements = sum(vapply(counts[outcomes], sum, 0)),
    unweighted = frame$uncounted, clusters = if (!is.null(frame$cluster)) cluster_count(frame),
    left_out = describe_losses(model, frame$left_out, rows),
    time_range = Map(function(block, visits) {
      if (!is.null(block$time)) range(visits$data[[block$time]])
    }, outcome_blocks(model), frame$visits[outcomes]),
    fingerprint = do.call(cbind, unname(fingerprint)[comparison_order(model, model$blocks)]),
    masses = sum(unlist(Map(function(matrices, count) sum(matrices$is_mass * count), frame$matrices[-1], counts)))
  )
}
