# What the core's smoothed probabilities do not give: filtered ones, and the likeliest path.

# Partial paths, beyond a hundred for each subject.
most_spare_paths <- 1e6

#' Subjects' paths and forecasts in a latent transition analysis
#'
#' `status_path()` gives each subject's most probable sequence of statuses (the Viterbi path). Unlike the
#' sequence of most probable statuses in [class_probs()], it never makes a forbidden move. Types and any random
#' intercept are summed over. `forecast_status()` gives the probabilities of the statuses after each subject's
#' last measurement.
#'
#' @details
#' A `stationary` or `continuous` chain forecasts any distance. Any other has no transitions after its last
#' wave, and a forecast past that is an error. Covariates hold their last values, unless `newdata` has later
#' rows with covariates and no answers.
#'
#' @param fit A fit from [fit_lta()].
#' @inheritParams class_probs
#' @param horizon Numbers of waves after the last measurement or, in continuous time, lengths of time.
#' @param level Number: the confidence level.
#' @return `status_path()` has the rows of [class_probs()]: the subject and time columns, the status as `class`,
#'   and the posterior probability of the subject's whole path, `path_prob`.
#'
#'   `forecast_status()` has a row for each subject, time and `class`, with the `estimate` of its probability.
#'   `conf.low` and `conf.high` carry the uncertainty of the parameters. A new subject without answers gets `NA`.
#' @seealso [prevalence()] for the whole sample.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lta(c("ascites", "hepato", "spiders"), pbc, "id", "year", ng = 2, continuous = TRUE)
#' head(status_path(fit))
#' forecast_status(fit, subset(pbc, id == 7), horizon = c(1, 5))
#' @export
status_path <- function(fit, newdata = NULL, ..., given = NULL) {
  check_no_dots(...)
  check_chain_fit(fit)
  note_absent_outcomes(fit, newdata)
  fit <- restrict_fit(fit, given, is_new = !is.null(newdata))
  frame <- fit_frame(fit, newdata)
  terms <- chain_terms(fit, frame)
  best <- likeliest_paths(terms)
  listed <- listed_units(fit, frame, newdata)
  probability <- pmin(exp(best$score - terms$loglik), 1)[terms$subject]
  by_unit <- list(class = class_column(fit, best$status), path_prob = probability)
  beside(listed$subjects, lapply(by_unit, `[`, listed$number))
}

# The terms of the likelihood, as logs. A component is a type and a node. `move(unit, from, to)` is the term of
# each transition into a unit, or of a first status, and `answers(unit, to)` that of the data there. Both have
# a column for each component.
chain_terms <- function(fit, frame) {
  block <- chain_block(fit)
  ng <- block$ng
  found <- chain_results(fit, frame, c("loglik", "prior", "log_density", "transitions"))
  subject <- chain_units(fit, frame)$subject
  weights <- if (is.null(block$nodes)) 1 else block$nodes$weights
  components <- expand.grid(node = seq_along(weights), type = seq_len(chain_types(block)))
  cells <- matrix_cells(ng, chain_types(block))
  first <- which(differs_from_last(subject))
  types <- type_priors(block, chain_cells(fit, fit$parameters$table))[cbind(cells$to, cells$type)]
  found$transitions[first, ] <- found$prior[first, cells$to] * rep(types, each = length(first))
  moves <- log(found$transitions)
  pick <- function(values, unit, column, shifts) {
    matrix(values[unit + nrow(values) * (column - 1 + rep(shifts, each = length(unit)))], length(unit))
  }
  list(
    ng = ng, subject = subject, positions = unit_positions(subject), loglik = c(found$loglik), type = components$type,
    log_weights = log(weights[components$node]),
    move = function(unit, from, to) pick(moves, unit, from + ng * (to - 1), ng^2 * (components$type - 1)),
    answers = function(unit, to) pick(found$log_density, unit, to, ng * (components$node - 1))
  )
}

# For each status, the log probability of it and of the data so far, by subject and component. The first statuses are
# moves from status 1.
forward_start <- function(terms) {
  lapply(seq_len(terms$ng), function(k) outer(rep(log(k == 1), length(terms$loglik)), terms$log_weights, `+`))
}

# The same at each `unit`, from that at the units before.
forward_step <- function(terms, so_far, unit) {
  statuses <- seq_len(terms$ng)
  subject <- terms$subject[unit]
  lapply(statuses, function(to) {
    ways <- lapply(statuses, function(from) so_far[[from]][subject, , drop = FALSE] + terms$move(unit, from, to))
    Reduce(add_logs, ways) + terms$answers(unit, to)
  })
}

# With the probability of each `type` too. A dropout trial that was survived counts from the next wave on.
#' @export
visit_posteriors.trajmix_chain <- function(fit, frame) {
  terms <- chain_terms(fit, frame)
  statuses <- seq_len(terms$ng)
  survived <- matrix(0, length(terms$subject), terms$ng)
  number <- dropout_number(fit$model)
  if (!is.na(number)) survived[class_units(fit$model, frame, number), ] <- unit_densities(fit, frame, number)
  status <- survived
  type <- matrix(0, length(terms$subject), max(terms$type))
  so_far <- forward_start(terms)
  for (unit in terms$positions) {
    now <- forward_step(terms, so_far, unit)
    for (k in statuses) so_far[[k]][terms$subject[unit], ] <- now[[k]]
    seen <- lapply(statuses, function(k) now[[k]] - survived[unit, k])
    status[unit, ] <- unlist(lapply(seen, sum_logs))
    by_component <- Reduce(add_logs, seen)
    for (j in seq_len(ncol(type))) type[unit, j] <- sum_logs(by_component[, terms$type == j, drop = FALSE])
  }
  measured <- which(chain_units(fit, frame)$is_measured)
  found <- lapply(list(posterior = status, type = type), function(logs) normalise_logs(logs[measured, , drop = FALSE]))
  c(found, list(rows = chain_units(fit, frame)$own_row[measured]))
}

# A sum over components has no recursion for its maximum. But no path can beat each component's own best way on,
# so that bounds a search: a greedy pass finds a path, and a second follows all that could beat it. With one
# component the first pass is Viterbi's, and the second ends at once.
likeliest_paths <- function(terms) {
  ahead <- best_ways_on(terms)
  greedy <- search_paths(terms, ahead, best_of_each)
  better <- search_paths(terms, ahead, function(subject, bound) which(bound > greedy$score[subject] + 1e-8))
  Map(function(first, second) ifelse(is.na(second), first, second), greedy, better)
}

# For each status, by unit and component, the largest log probability of the later waves along any path.
best_ways_on <- function(terms) {
  statuses <- seq_len(terms$ng)
  ahead <- rep(list(matrix(0, length(terms$subject), length(terms$type))), terms$ng)
  for (unit in rev(terms$positions[-1])) {
    later <- lapply(statuses, function(to) terms$answers(unit, to) + ahead[[to]][unit, , drop = FALSE])
    for (from in statuses) {
      ways <- lapply(statuses, function(to) terms$move(unit, from, to) + later[[to]])
      ahead[[from]][unit - 1L, ] <- do.call(pmax, ways)
    }
  }
  do.call(rbind, ahead)
}

best_of_each <- function(subject, bound) {
  sorted <- order(subject, -bound)
  sorted[!duplicated(subject[sorted])]
}

# Extends the partial paths that `keep` chooses by their bounds. Returns the `status` of each unit and the
# `score` of each subject on the best whole path, or NA where none was kept.
search_paths <- function(terms, ahead, keep) {
  goes_on <- duplicated(terms$subject, fromLast = TRUE)
  unit <- terms$positions[[1]]
  score <- outer(0 * unit, terms$log_weights, `+`)
  paths <- list(unit = unit, status = rep(1L, length(unit)), place = unit, score = score)
  stages <- vector("list", length(terms$positions))
  for (position in seq_along(stages)) {
    check_path_count(length(paths$unit), length(terms$loglik))
    old <- lapply(paths, repeat_rows, rep(seq_along(paths$unit), terms$ng))
    to <- rep(seq_len(terms$ng), each = length(paths$unit))
    score <- old$score + terms$move(old$unit, old$status, to) + terms$answers(old$unit, to)
    bound <- sum_logs(score + ahead[old$unit + length(goes_on) * (to - 1L), , drop = FALSE])
    kept <- keep(terms$subject[old$unit], bound)
    stages[[position]] <- list(unit = old$unit[kept], status = to[kept], parent = old$place[kept], bound = bound[kept])
    place <- which(goes_on[old$unit[kept]])
    if (length(place) == 0) break
    kept <- kept[place]
    paths <- list(unit = old$unit[kept] + 1L, status = to[kept], place = place, score = score[kept, , drop = FALSE])
  }
  trace_paths(terms, stages[seq_len(position)], goes_on)
}

check_path_count <- function(paths, subjects) {
  if (paths > most_spare_paths + 100 * subjects) {
    abort("limit", "Too many paths are about equally likely to find the best. Use `class_probs()`.")
  }
}

trace_paths <- function(terms, stages, goes_on) {
  best <- list(status = rep(NA_integer_, length(goes_on)), score = rep(NA_real_, length(terms$loglik)))
  chosen <- integer()
  for (stage in rev(stages)) {
    ends <- which(!goes_on[stage$unit])
    ends <- ends[best_of_each(stage$unit[ends], stage$bound[ends])]
    best$score[terms$subject[stage$unit[ends]]] <- stage$bound[ends]
    chosen <- c(chosen, ends)
    best$status[stage$unit[chosen]] <- stage$status[chosen]
    chosen <- stage$parent[chosen]
  }
  best
}
