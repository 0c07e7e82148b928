# Every kind of input in helper-input-kinds.R and helper-input-refusals.R, given to every function in
# helper-input-functions.R that it applies to.

test_that("every function takes the clean data without a warning", {
  for (name in names(input_functions)) {
    expect(length(c(run_clean(name)$warnings, run_clean(name)$error)) == 0, paste(name, "warns or stops"))
  }
})

test_inputs(input_kinds)

test_that("saved fits predict in a new R process, without their data", {
  skip_if_not(file.exists(system.file("Meta", package = "trajmix")), "trajmix is not installed")
  local <- input_runner(same_inputs$`formulas made inside a function`)
  jobs <- lapply(predicting_functions, function(entry) {
    fit <- local(entry$fit)$value
    list(call = entry$call, data = entry$data, fit = if (inherits(fit, "trajmix_fit")) strip_data(fit) else fit)
  })
  file <- withr::local_tempfile(fileext = ".rds")
  saveRDS(jobs, file)
  script <- "library(trajmix); f <- commandArgs(TRUE); saveRDS(lapply(readRDS(f), function(x) eval(x$call, x)), f)"
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), shQuote(c("-e", script, file))), 0L)
  expect_equal(readRDS(file), lapply(jobs, function(job) eval(job$call, job)))
})
