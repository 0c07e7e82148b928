# The stages that every model goes through, from its declaration to its fit.

# Raise this, and migrate older fits in check_fit(), whenever a saved fit would no longer open.
fit_format <- 1L

# `model` has the `structure`, the `blocks`, `ng`, and the names of the special columns.
fit_model <- function(model, data, start, control) {
  data <- take_columns(data, model_columns(model))
  model <- settle_time(model, data)
  frame <- read_frame(model, data)
  check_sample(model, frame)
  model <- freeze_model(model, frame)
  frame <- with_matrices(frame, model)
  model <- condition_model(model, frame)
  check_classes_differ(model)
  settled <- settle_control(control, model$ng, !is.null(start), length(frame$ids))
  sample <- describe_sample(model, frame)
  cautions <- data_cautions(model, frame)
  spec <- engine_spec(model, frame)
  # The matrices of a million subjects are worth freeing before the search.
  frame[c("matrices", "visits")] <- NULL
  fit <- with_engine(spec, settled, function(engine) {
    check_identified(engine, model, spec, settled)
    assemble_fit(engine, model, frame, spec, find_maximum(engine, model, start, settled))
  })
  fit <- c(fit, list(
    format = fit_format, data = data, left_out = frame$left_out, sample = sample, control = control,
    seed = settled$seed, searched = settled$starts > 0, evaluated_only = control$max_iterations == 0
  ))
  fit <- report_fit(structure(fit, class = "trajmix_fit"))
  fit$cautions <- cautions
  raise_cautions(fit_cautions(fit))
  fit
}

settle_time <- function(model, data) {
  if (is.null(model$time)) {
    outcomes <- unlist(lapply(model$blocks, function(block) block$designs$response$columns))
    candidates <- setdiff(unlist(lapply(model$blocks, part_columns)), c(outcomes, model$subject))
    values <- plain_columns(data[c(candidates, outcomes)], column_codes(data, NULL))
    key <- subject_keys(data[[model$subject]], model$subject)
    model$time <- guess_time(values, candidates, key, model$subject)
  }
  model$codes <- column_codes(data, model$time)
  model$reference <- 1L
  model$blocks <- lapply(model$blocks, function(block) {
    block[c("time", "ng")] <- model[c("time", "ng")]
    block
  })
  model
}

check_sample <- function(model, frame) {
  subjects <- sum(frame$weights > 0)
  if (model$ng > subjects) {
    abort("too_many_classes", "`ng` is ", model$ng, ", but there are only ", counted(subjects, "subject"), ".")
  }
  if (!is.null(frame$cluster) && cluster_count(frame) < 2) {
    abort("cluster", "The cluster `", model$cluster, "` has only one value.")
  }
}

freeze_model <- function(model, frame) {
  with_parts(model, Map(function(part, units) {
    part$designs <- lapply(part$designs, freeze_design, units$data, frame$weights[units$subject] > 0)
    part
  }, model_parts(model), part_units(frame)))
}

condition_model <- function(model, frame) {
  with_parts(model, Map(function(part, matrices, units) {
    condition_part(part, matrices, units, frame$weights[units$subject] > 0)
  }, model_parts(model), frame$matrices, part_units(frame)))
}

# `maximum` comes from find_maximum().
assemble_fit <- function(engine, model, frame, spec, maximum) {
  parameters <- maximum[c("table", "index", "root", "undetermined")]
  robust <- !is.null(model$weights) || !is.null(model$cluster)
  found <- subject_results(engine, parameters, c("posterior", "prior", if (robust) "scores"))
  parameters$information_root <- parameters$root
  if (robust) parameters <- with_sandwich(parameters, found$scores, frame)
  model$structure <- with_shares(model$structure, spec$structure$design, found$prior, frame$weights)
  maximum$starts$logLik <- maximum$starts$logLik + log_jacobian(spec)
  appearance <- order(frame$first)
  fit <- list(
    model = model, parameters = parameters, robust = robust,
    loglik = maximum$loglik + log_jacobian(spec), starts = maximum$starts,
    convergence = maximum[c("converged", "fate", "promised_gain", "upward")],
    subjects = list(
      first = frame$first[appearance], weights = frame$weights[appearance],
      posterior = found$posterior[appearance, , drop = FALSE]
    ),
    classes = class_summary(found$posterior, frame$weights)
  )
  # A supplied start keeps its numbering, even if the search reached the same maximum otherwise.
  keeps_places <- maximum$starts$kind[maximum$start] == "supplied"
  if (keeps_places) fit else permute_fit(fit, order(-model$structure$shares))
}

class_summary <- function(posterior, weights) {
  assigned <- max.col(posterior, "first")
  highest <- posterior[cbind(seq_along(assigned), assigned)]
  by_class <- function(values) vapply(seq_len(ncol(posterior)), function(k) sum(values[assigned == k]), 0)
  # 0 log 0 is NaN, and counts as 0.
  uncertainty <- -sum(weights * posterior * log(posterior), na.rm = TRUE)
  list(
    assigned = by_class(weights > 0), expected = drop(crossprod(posterior, weights > 0)),
    mean_posterior = by_class(weights * highest) / by_class(weights),
    entropy = if (ncol(posterior) > 1) 1 - uncertainty / (sum(weights) * log(ncol(posterior))) else NA_real_
  )
}

report_fit <- function(fit) {
  fit[c("estimates", "vcov")] <- report_parameters(fit$model, fit$parameters)
  fit
}

# Only aggregates, which strip_data() keeps.
describe_sample <- function(model, frame) {
  counts <- lapply(frame$visits, function(visits) frame$weights[visits$subject] > 0)
  visits <- frame$visits[[1]]
  fingerprint <- Map(function(matrices, visits) {
    weighted <- matrices$y * frame$weights[visits$subject]
    c(sum(weighted), sum(weighted * matrices$y), sum(weighted^2), sum(diff(visits$offsets)^2 * frame$weights))
  }, frame$matrices[-1], frame$visits)
  list(
    subjects = sum(frame$weights > 0), measurements = sum(vapply(counts, sum, 0)),
    unweighted = sum(frame$weights == 0), clusters = if (!is.null(frame$cluster)) cluster_count(frame),
    left_out = describe_left_out(frame$left_out), time_range = range(visits$data[[model$time]]),
    fingerprint = unlist(fingerprint, use.names = FALSE)
  )
}
