# Runs replicates under the user's future plan. By default that is one after another, each on threads.

# Calls `task(i, control)` for each replicate. Each has a random stream and a seed of its own, which
# `control` fixes whatever the plan. Warnings are dropped, and a replicate that fails gives its error.
run_replicates <- function(count, task, control) {
  seed <- settled_seed(control$seed)
  is_shown <- shows_progress(control) && interactive()
  seeds <- with_own_seed(seed, sample.int(.Machine$integer.max, count))
  progressr::with_progress(enable = is_shown, handlers = progressr::handler_cli(), {
    one <- replicate_function(task, seeds, replace(control, "progress", FALSE), progressr::progressor(count))
    future.apply::future_lapply(seq_len(count), one, future.seed = NULL, future.globals = FALSE)
  })
}

# future's own streams would leave a new R process with another kind of generator.
with_own_seed <- function(seed, code) {
  withr::with_seed(seed, code, "Mersenne-Twister", "Inversion", "Rejection")
}

# Made apart, so that it takes nothing else along to a worker.
replicate_function <- function(task, seeds, control, advance) {
  force(list(task, seeds, control, advance))
  function(i) {
    result <- with_own_seed(seeds[i], {
      control$seed <- draw_seed()
      tryCatch(suppressWarnings(task(i, control)), error = identity)
    })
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
