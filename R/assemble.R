# Makes a fit of the maximum that the search found.

# `maximum` comes from finish_best().
assemble_fit <- function(engine, model, frame, spec, maximum) {
  parameters <- finished_parameters(maximum, maximum$index)
  if (has_items(model) && maximum$converged) parameters$idle <- idle_parameters(engine, parameters, model)
  robust <- !is.null(model$weights) || !is.null(model$cluster)
  selects <- any(vapply(spec$blocks, `[[`, NA, "selects"))
  found <- subject_results(engine, parameters, c("posterior", if (robust) "scores"))
  if (maximum$converged) parameters$zero_weights <- zero_weights(engine, model, parameters)
  if (robust) parameters <- with_sandwich(parameters, found$scores, frame, prior_scores(model, parameters))
  model$structure <- with_shares(model$structure, spec$structure$design, parameters$table, frame$weights)
  units <- frame$units
  for (name in c("weights", "counts")) units[[name]] <- frame[[name]][units$subject] * units$is_measured
  units$events <- frame$events
  first_units <- which(differs_from_last(units$subject))
  maximum$starts$logLik <- maximum$starts$logLik + log_jacobian(spec)
  appearance <- order(frame$first)
  fit <- list(
    model = model, parameters = parameters, robust = robust,
    loglik = maximum$loglik + log_jacobian(spec), starts = maximum$starts,
    convergence = maximum[c("converged", "fate", "promised_gain", "upward")],
    subjects = list(
      first = frame$first[appearance], weights = frame$weights[appearance],
      posterior = found$posterior[first_units[appearance], , drop = FALSE]
    ),
    classes = class_summary(model, model, found$posterior, units),
    other_classes = if (!is.null(model$other)) class_summary(model$other, model, found$posterior, units)
  )
  if (selects) fit$classes[c("share", "entrant_error")] <- entrant_shares(engine, parameters, frame$weights)
  # A supplied start keeps its numbering, even if the search reached the same maximum otherwise.
  if (maximum$starts$kind[maximum$start] == "supplied") fit else for_variables(fit, order_by_size)
}

# With delayed entry, the classes' shares among those who lived to enter, and their standard errors.
entrant_shares <- function(engine, parameters, weights) {
  propagate(parameters, function(table) {
    prior <- subject_results(engine, parameters, "prior", table)$prior
    drop(crossprod(prior, weights)) / sum(weights)
  })[c("estimate", "std.error")]
}

# Applies `change` to the fit's view of each class variable.
for_variables <- function(fit, change) {
  fit <- change(fit)
  if (is.null(fit$model$other)) fit else swap_variables(change(swap_variables(fit)))
}

# Classes change places only with those that have the same constraints.
order_by_size <- function(fit) {
  kind <- class_kinds(fit$model)
  share <- class_shares(fit)
  permute_fit(fit, stats::ave(seq_along(share), kind, FUN = function(places) places[order(-share[places])]))
}

# For each status, at most how many subjects are expected to be in it at some wave.
subjects_ever_in <- function(posterior, units) {
  counts <- rowsum(units$counts, units$subject) / pmax(rowsum(1 * units$is_measured, units$subject), 1)
  drop(crossprod(pmin(rowsum(posterior * units$is_measured, units$subject), 1), counts))
}

class_summary <- function(variable, model, posterior, units) {
  posterior <- by_class(variable, posterior)
  weights <- units$weights
  assigned <- max.col(posterior, "first")
  highest <- posterior[cbind(seq_along(assigned), assigned)]
  by_assigned <- structure(assigned, levels = as.character(seq_len(ncol(posterior))), class = "factor")
  totals <- function(values) vapply(split(values, by_assigned), sum, 0, USE.NAMES = FALSE)
  # 0 log 0 is NaN, and counts as 0.
  uncertainty <- -sum(weights * posterior * log(posterior), na.rm = TRUE)
  list(
    share = drop(by_class(variable, t(model$structure$shares))),
    assigned = totals(units$counts), expected = drop(crossprod(posterior, units$counts)),
    of_waves = if (!is.null(units$time)) drop(crossprod(posterior, weights)) / sum(weights),
    ever = if (!is.null(units$time)) subjects_ever_in(posterior, units),
    mean_posterior = totals(weights * highest) / totals(weights),
    events = if (!is.null(units$events)) crossprod(posterior, units$events * units$counts),
    entropy = if (ncol(posterior) > 1) 1 - uncertainty / (sum(weights) * log(ncol(posterior))) else NA_real_
  )
}
