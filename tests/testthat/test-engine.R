long_search <- function(threads) {
  trajmix_control(starts = 1e6, threads = threads, seed = 1, progress = FALSE)
}

test_that("an interrupt ends a threaded search and leaves R usable", {
  skip_on_os("windows")
  data <- growth_data(n = 3000)
  system2("sh", c("-c", shQuote(paste("sleep 1; kill -INT", Sys.getpid()))), wait = FALSE)
  outcome <- tryCatch(fit_growth(data, control = long_search(2)), interrupt = function(condition) "interrupted")
  expect_identical(outcome, "interrupted")
  expect_true(glance(fit_growth())$converged)
})

test_that("a long search shows a progress bar", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  control <- replace(long_search(2), "progress", TRUE)
  shown <- tryCatch(fit_growth(growth_data(n = 3000), control = control), message = conditionMessage)
  expect_match(shown, "Searching.*start [0-9]+ of at least")
})

test_that("a forked child can use threads after its parent has", {
  skip_on_os("windows")
  threaded <- function(i) loglik(fit_growth(control = seeded(threads = 2)))
  expected <- threaded()
  expect_identical(parallel::mclapply(1:2, threaded, mc.cores = 2), list(expected, expected))
})
