# Runs the search, and takes its best solution to convergence.

# If the best solution turns out to be no proper maximum, so many are tried in all.
most_finishes <- 4

run_starts <- function(engine, model, spec, start, control) {
  parameters <- search_parameters(model)
  supplied <- if (is_warm_start(start)) start$tables(model, spec) else start_tables(start, model, parameters$table)
  runs <- search_model(engine, model, spec, parameters, supplied, control)
  if (is_warm_start(start)) runs$kind[seq_along(supplied)] <- start$kind
  runs
}

finish_best <- function(engine, model, spec, subjects, runs, control) {
  parameters <- search_parameters(model)
  best <- NULL
  tried <- rep(FALSE, length(runs$loglik))
  for (attempt in seq_len(most_finishes)) {
    i <- order(tried, runs$rank, -runs$loglik)[1]
    if (tried[i] || !is_worth_finishing(runs$rank[i], best)) break
    # A user's start keeps its class numbers, even if another ended a hair higher.
    i <- c(which(same_maximum(runs, runs$loglik[i], runs$fate[i]) & runs$kind == "supplied" & !tried), i)[1]
    parameters$table <- runs$tables[[i]]
    if (control$max_iterations > 0) {
      parameters$table <- settle_labels(engine, model, spec, subjects, parameters, runs$kind[i] == "supplied")
    }
    held <- hold_redundant(model, parameters)
    end <- c(engine_finish(engine$pointer, held, control), list(index = held$index, start = i))
    same <- same_maximum(runs, runs$loglik[i], runs$fate[i])
    tried <- tried | same | seq_along(tried) == i
    runs <- record_finish(runs, i, same, end)
    if (is_better_finish(end, best)) best <- end
  }
  if (best$fate == "failed") {
    abort("failed", "The likelihood could not be computed at any start. Check `start`, if you gave one.")
  }
  best$starts <- starts_table(runs, best)
  penalty <- log_prior(parameters, best$table)
  best$loglik <- best$loglik - penalty
  best$starts$logLik <- best$starts$logLik - penalty
  best
}

# With a prior, what the search calls a log-likelihood includes its log density.
search_parameters <- function(model) {
  with_prior(model, initial_parameters(model))
}

search_model <- function(engine, model, spec, parameters, supplied, control) {
  if (gains_from_fewer_nodes(spec, control)) {
    return(search_with_fewer_nodes(engine, model, spec, parameters, supplied, control))
  }
  simpler <- Find(Negate(is.null), lapply(model_parts(model), simpler_search))
  if (is.null(simpler)) {
    return(search_one_variable(engine, model, spec, parameters, supplied, control))
  }
  starts <- if (control$starts > 0) simpler$tables(engine, model, spec, parameters, control)
  runs <- search_with_progress(engine, parameters, c(supplied, starts), control, is_nearby = TRUE)
  runs$kind[length(supplied) + seq_along(starts)] <- simpler$kind
  runs
}

# The core adds classes from the first on, so those with most parameters are put first.
search_one_variable <- function(engine, model, spec, parameters, supplied, control) {
  check_identified(engine, model, spec, parameters, control)
  places <- order(-colSums(parameters$index > 0))
  # Only columns are moved here, so classes that have rows of their own keep their places.
  if (is.unsorted(permuted_rows(last_block(model), places))) places <- sort(places)
  move <- function(tables, columns) lapply(tables, function(table) table[, columns, drop = FALSE])
  runs <- search_with_progress(engine, permute_classes(parameters, places), move(supplied, places), control)
  runs$tables <- move(runs$tables, order(places))
  runs
}

# Those of the best few distinct maxima, from which the search of a larger model starts.
best_tables <- function(runs) {
  runs$tables[best_runs(runs, 3)]
}

best_runs <- function(runs, count) {
  best <- order(runs$rank, -runs$loglik)
  best <- best[runs$rank[best] == runs$rank[best[1]]]
  is_distinct <- c(TRUE, -diff(runs$loglik[best]) > runs$same_maximum)
  utils::head(best[which(is_distinct)], count)
}

# Rank 0 is a proper maximum, and a higher rank is a worse fate.
is_worth_finishing <- function(rank, best) {
  is.null(best) || best$rank != 0 && rank <= best$rank
}

is_better_finish <- function(end, best) {
  is.null(best) || end$rank < best$rank || end$rank == best$rank && end$loglik > best$loglik
}

same_maximum <- function(runs, loglik, fate) {
  runs$fate == fate & runs$loglik >= loglik - runs$same_maximum & runs$loglik <= loglik + runs$same_maximum
}

# Starts that ended where the finished one did share its verdict.
record_finish <- function(runs, i, same, end) {
  runs$fate[c(i, which(same))] <- end$fate
  runs$loglik[i] <- end$loglik
  runs$iterations[i] <- runs$iterations[i] + end$iterations
  runs
}

starts_table <- function(runs, best) {
  as_frame(list(
    start = seq_along(runs$kind), kind = runs$kind, iterations = runs$iterations,
    logLik = runs$loglik, fate = runs$fate, best = same_maximum(runs, best$loglik, best$fate)
  ))
}

search_with_progress <- function(engine, parameters, supplied, control, is_nearby = FALSE) {
  report <- progress_reporter(control, "Searching {cli::pb_bar} start {cli::pb_current} of at least {cli::pb_total}")
  if (control$max_iterations > 0) supplied <- lapply(supplied, off_boundaries, parameters)
  engine_search(engine$pointer, parameters, supplied, c(control, is_nearby = is_nearby), report)
}

#' The starts of the search
#'
#' @param fit A fit from trajmix.
#' @return A data frame with a row for each start:
#' \describe{
#'   \item{`kind`}{How it was made: see [trajmix_control()] and [enumerate_classes()].}
#'   \item{`iterations`, `logLik`}{How far it ran, and where it ended.}
#'   \item{`fate`}{`"converged"`; `"dropped"`, once it could not catch up; `"not converged"`, within
#'     the iteration limit; `"duplicate class"`, `"empty class"`, `"small class"` or
#'     `"degenerate variance"`, which lose however high their likelihood; or `"failed"`.}
#'   \item{`best`}{Whether it came within 0.01 of the solution that the fit reports.}
#' }
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' head(starts(fit))
#' @export
starts <- function(fit) {
  check_fit(fit)
  fit$starts
}
