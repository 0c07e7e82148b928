# Runs replicates under the user's future plan. By default that is one after another, each on threads.

# Calls `task(i, control)` for each replicate. Each has a random stream and a seed of its own, which
# `control` fixes whatever the plan. Warnings are dropped, and a replicate that fails gives its error.
run_replicates <- function(count, task, control) {
  seed <- if (is.null(control$seed)) draw_seed() else control$seed
  is_shown <- shows_progress(control) && interactive()
  progressr::with_progress(enable = is_shown, handlers = progressr::handler_cli(), {
    one <- replicate_function(task, replace(control, "progress", FALSE), progressr::progressor(count))
    future.apply::future_lapply(seq_len(count), one, future.seed = seed, future.globals = FALSE)
  })
}

# Made apart, so that it takes nothing else along to a worker.
replicate_function <- function(task, control, advance) {
  force(list(task, control, advance))
  function(i) {
    control$seed <- draw_seed()
    result <- tryCatch(suppressWarnings(task(i, control)), error = identity)
    advance()
    result
  }
}

has_failed <- function(results) {
  vapply(results, inherits, NA, "error")
}

# The results that are no errors. If there are none, the first error is raised.
successes <- function(results) {
  if (all(has_failed(results))) stop(results[[1]])
  results[!has_failed(results)]
}
