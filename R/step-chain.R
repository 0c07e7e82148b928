# Stepwise analyses of a latent transition analysis.

# An assigned status is all but certain, so that a forbidden move between two does not end the analysis.
least_wave_log <- -70

# As predict_membership(). All subjects stay in the problem, and those left out have no weight.
predict_chain <- function(classes, parts, data, settings) {
  chain <- declared_chain(classes$fit, data, settings)
  related <- read_related(classes, parts, data)
  check_not_formative(classes, related)
  waves <- related_waves(classes, chain, data, is_new = !is.null(settings$transition))
  reason <- lacking_values(parts$structure$designs, related)
  sample <- related_sample(classes, related, ifelse(is.na(reason), waves$lacking[related$subject], reason))
  used <- related$subject[sample$records]
  is_used <- seq_along(classes$weights) %in% used
  counts <- is_used & classes$weights > 0
  records <- replace(rep(sample$records[1], length(is_used)), used, sample$records)
  x <- related_matrix(parts$structure$designs$membership, related, records, counts)
  moves <- conditioned_chain(classes, chain, waves$units, counts, is_new = !is.null(settings$transition))
  first_waves <- which(differs_from_last(classes$units$subject))
  model <- membership_model(classes, x, counts, rows_with_sources(classes$direct, first_waves), list(moves$block))
  spec <- list(structure = list(design = model$design), chain = moves$spec)
  measured <- which(classes$units$is_measured & is_used[classes$units$subject])
  with_evidence(classes, settings$method, measured, function(evidence) {
    if (settings$method == "two_step") evidence$steps[[1]]$gives <- function(table) list(table = table)
    make <- switch(settings$method, two_step = held_items_problem, bch = wave_pairs_problem, given_waves_problem)
    step <- fit_step(classes, chain_start(classes, model), make(classes, spec, is_used), evidence)
    fit <- as_step_fit(classes, model, step, classes$weights * is_used)
    list(fit = fit, sample = sample, evidence = evidence, lines = describe_part(moves$block)["Transitions"])
  })
}

# The fit's chain, with any new `transition`.
declared_chain <- function(fit, data, settings) {
  chain <- last_block(fit$model)
  if (!is.null(chain$nodes) && settings$method %in% c("ml", "bch")) {
    abort("argument", "A random intercept links the errors of a subject's waves. Use `method = \"two_step\"`.")
  }
  if (chain_types(chain) > 1 && settings$method == "bch") {
    abort("argument", "Pairs of waves cannot tell types of subjects apart. Use `method = \"two_step\"` or `\"ml\"`.")
  }
  if (is.null(settings$transition)) {
    return(chain)
  }
  changes <- list(transition = check_formula(settings$transition, "transition", sides = 1), effects = settings$effects)
  declared <- with_event_columns(data, fit$data[c(fit$model$time, fit$model$group)])
  fields <- c("designs", "own_terms")
  replace(chain, fields, new_chain(replace(fit$recipe$arguments, names(changes), changes), declared, NULL)[fields])
}

# The fit's waves as the chain's `units`, with any new covariates; and what each subject is `lacking`.
related_waves <- function(classes, chain, data, is_new) {
  model <- classes$fit$model
  units <- classes$frame$visits[[chain_number(model)]]
  lacking <- rep(NA_character_, length(classes$weights))
  names <- if (is_new) setdiff(part_columns(chain), c(model$time, model$group))
  if (is.null(units[[paste0("value:", model$time)]])) units[[paste0("value:", model$time)]] <- units$time
  if (is_new) units$is_carried[] <- FALSE
  if (length(names) == 0) {
    return(list(units = units, lacking = lacking))
  }
  chain$designs$transition$columns <- names
  related <- read_related(classes, list(structure = new_mixture(~1, data), blocks = list(chain)), data)
  check_not_formative(classes, related)
  for (name in names) {
    found <- covariate_by_wave(classes, related, data, name)
    lacking[units$subject[is.na(found$values)]] <- paste0("no value of `", name, "`")
    units[[paste0("value:", name)]] <- replace(found$values, is.na(found$values), stats::na.omit(found$values)[1])
    units$is_carried <- units$is_carried | found$is_carried
  }
  list(units = units, lacking = lacking)
}

# A column's `values` at each wave, and whether each `is_carried` from another.
covariate_by_wave <- function(classes, related, data, name) {
  table <- related$table
  units <- classes$units
  once <- subject_values(table$values[[name]], table$groups)
  if (length(once$varying) == 0) {
    return(list(values = once$values[match(units$subject, related$subject)], is_carried = FALSE))
  }
  rows <- table$groups$rows
  unit <- wave_numbers(classes, related$subject[table$groups$subject], related_times(classes, data)[rows])
  if (anyDuplicated(unit, NA)) {
    repeated <- classes$ids[[1]][unique(units$subject[unit[duplicated(unit, NA)]])]
    abort("repeated_wave", "`data` has more than one row for a wave of ", naming("subject", repeated), ".")
  }
  own_row <- rows[match(seq_along(units$subject), unit)]
  source <- carried_rows(!is.na(table$values[[name]]), own_row, units$subject)
  list(values = table$values[[name]][source], is_carried = !(source == own_row) %in% TRUE)
}

related_times <- function(classes, data) {
  model <- classes$fit$model
  times <- take_columns(data, model$time)
  check_column_kinds(times, model$codes)
  plain_columns(times, model$codes)[[1]]
}

# The units of some subjects at some times, or NA.
wave_numbers <- function(classes, subject, time) {
  distinct <- unique(signif(classes$units$time, 10))
  key <- function(subject, time) as.double(subject) * length(distinct) + match(signif(time, 10), distinct)
  match(key(subject, time), key(classes$units$subject, classes$units$time))
}

# The unit whose class an outcome of each `subject` goes with, or NA: at the `wave`, or at its own `time`.
distal_units <- function(classes, subject, wave, time) {
  units <- classes$units
  if (is.null(units$time)) {
    if (!is.null(wave)) abort("argument", "`wave` is for a fit from `fit_lta()`.")
    return(subject)
  }
  model <- classes$fit$model
  if (!is.null(wave)) {
    time <- if (length(wave) == 1 && is.atomic(wave) && !is_text(wave)) plain_column(wave, model$time, model$codes)
    if (all(is.na(wave_numbers(classes, units$subject, c(time, NA)[1])))) {
      abort_argument("wave", paste("one of the fit's times,", a_few(sort(unique(units$time)), most = 8)), wave)
    }
  }
  if (is.null(time)) {
    measured <- lapply(units, `[`, units$is_measured)
    last <- of_subjects(measured$time, measured, nrow(classes$ids))
    time <- if (last_block(model)$continuous) last[subject] else max(last, na.rm = TRUE)
  }
  unit <- wave_numbers(classes, subject, time)
  replace(unit, !units$is_measured[unit] %in% TRUE, NA)
}

conditioned_chain <- function(classes, chain, units, counts, is_new) {
  if (!is_new) {
    return(list(block = chain, spec = classes$spec$chain))
  }
  chain <- freeze_part(chain, units, counts[units$subject])
  matrices <- part_matrices(chain, units)
  chain <- condition_part(chain, matrices, units, counts[units$subject])
  list(block = chain, spec = part_spec(chain, matrices, units))
}

# The fit's own transitions at the mean of the covariates.
chain_start <- function(classes, model) {
  fitted <- classes$fit$model
  number <- chain_number(fitted)
  keys <- lapply(list(model$blocks[[1]], fitted$blocks[[number]]), function(block) {
    rows <- chain_rows(block)
    replace(do.call(paste, rows), rows$column > 1, NA)
  })
  source <- table_rows(fitted)[[number + 1]][match(keys[[1]], keys[[2]], incomparables = NA)]
  parameters <- step_start(classes, model)
  rows <- table_rows(model)[[2]][!is.na(source)]
  # A probability that had run to zero could never come back.
  cells <- classes$fit$parameters$table[source[!is.na(source)], , drop = FALSE]
  lowest <- if (model$blocks[[1]]$continuous) -8 else apply(cells, 1, max) - 8
  is_logit <- chain_rows(model$blocks[[1]])$set[!is.na(source)] > 0 & parameters$index[rows, , drop = FALSE] > 0
  parameters$table[rows, ] <- ifelse(is_logit, pmax(cells, lowest), cells)
  hold_redundant(model, parameters)
}

# Each of these three gives the `problem_of()` that fit_step() takes.
held_items_problem <- function(classes, spec, is_used) {
  rows <- unlist(utils::head(table_rows(classes$fit$model)[-1], -1))
  spec$blocks <- classes$spec$blocks
  function(values) {
    list(spec = spec, cells = values$table[rows, , drop = FALSE], subject = seq_along(is_used), multiplier = is_used)
  }
}

given_waves_problem <- function(classes, spec, is_used) {
  spec$chain$log_node_weights <- 0
  function(values) {
    logs <- pmax(values$logs, least_wave_log)
    list(spec = spec, logs = logs, cells = diag(ncol(logs)), subject = seq_along(is_used), multiplier = is_used)
  }
}

# A copy of the subject's chain for each pair of statuses at each pair of successive measured waves.
wave_pairs_problem <- function(classes, spec, is_used) {
  ng <- classes$model$ng
  pairs <- status_pairs(classes, is_used)
  subject <- classes$units$subject[pairs$to]
  before <- spec$chain$offsets[subject]
  sizes <- pairs$to - before
  if (sum(as.double(sizes)) > most_waves / ng) {
    abort("limit", "BCH weights would need ", counted(sum(as.double(sizes)), "row"), ". Use `method = \"two_step\"`.")
  }
  waves <- sequence(sizes, before + 1L)
  ends <- cumsum(sizes)
  status <- replace(rep(NA, length(waves)), c(ends - (pairs$to - pairs$from), ends), c(pairs$origin, pairs$destination))
  spec$structure$design <- spec$structure$design[subject, , drop = FALSE]
  spec$chain[c("offsets", "x", "gap")] <- list(c(0L, ends), spec$chain$x[waves, , drop = FALSE], spec$chain$gap[waves])
  spec$blocks <- list(given_block(pmax(certain_logs(status, ng), least_wave_log)))
  function(values) {
    earlier <- ifelse(pairs$from == pairs$to, 1, values$weights[cbind(pairs$from, pairs$origin)])
    later <- values$weights[cbind(pairs$to, pairs$destination)]
    list(spec = spec, cells = diag(ng), subject = subject, multiplier = earlier * later)
  }
}

# The units `from` and `to`, and every `origin` and `destination` that they could have. A subject who was
# measured once has that unit as both.
status_pairs <- function(classes, is_used) {
  ng <- classes$model$ng
  measured <- which(classes$units$is_measured & is_used[classes$units$subject])
  is_first <- differs_from_last(classes$units$subject[measured])
  to <- which(!is_first | c(is_first[-1], TRUE))
  grid <- expand.grid(origin = seq_len(ng), destination = seq_len(ng), pair = seq_along(to))
  pairs <- c(grid[1:2], list(from = measured[to - !is_first[to]][grid$pair], to = measured[to][grid$pair]))
  chain <- last_block(classes$fit$model)
  allowed <- allowed_moves(chain) | diag(ng)
  within <- Reduce(`%*%`, rep(list(allowed), ng), diag(ng), accumulate = TRUE)
  moves <- pmin((pairs$to - pairs$from) * if (chain$continuous) ng else 1, ng)
  lapply(pairs, `[`, simplify2array(within)[cbind(pairs$origin, pairs$destination, moves + 1)] > 0)
}
