record_files <- function(folder) {
  list.files(folder, "-[0-9]+-[0-9]+[.]rds$", full.names = TRUE)
}

test_that("a checkpoint is resumed and extended, and survives damaged and stray files", {
  folder <- withr::local_tempdir()
  population <- two_lines()
  run <- function(count, ...) simulate_study(population, 40, replicates = count, control = seeded_control(), ...)
  first <- run(3, checkpoint = folder)
  expect_identical(read_study(folder), first)
  files <- record_files(folder)
  kept <- file.mtime(files[1])
  file.copy(files[1], file.path(folder, "0123456789ab-1-4.rds"))
  writeBin(readBin(files[2], "raw", 100), files[2])
  writeLines("half", file.path(folder, "1-left.partial"))
  expect_equal(read_study(folder)$fits$replicates, 2)
  expect_identical(without_seconds(run(4, checkpoint = folder)), without_seconds(run(4)))
  expect_identical(file.mtime(files[1]), kept)
})

test_that("the checkpoint of another study is refused", {
  folder <- withr::local_tempdir()
  chance <- 0.1
  make <- function() two_lines(missed = function(data) chance)
  run <- function(population = make(), n = 40, ..., control = seeded_control()) {
    simulate_study(population, n, replicates = 2, ..., checkpoint = folder, control = control)
  }
  first <- run()
  expect_identical(run(control = trajmix_control(seed = 1, threads = 2)), first)
  refused <- function(code, text) expect_error(code, text, class = "trajmix_error_checkpoint")
  refused(run(n = 41), "`n`")
  refused(run(ng = 1:2), "the models")
  refused(run(control = seeded_control(2)), "seed = 1")
  refused(run(control = seeded_control(starts = 3)), "`control`")
  refused(run(update(make(), parameters = list(residual = 0.5 + 1e-12))), "`populations`")
  chance <- 0.2
  refused(run(), "`populations`")
  unlink(file.path(folder, "study.rds"))
  refused(run(), "holds other files")
  refused(read_study(folder), "no study")
})

test_that("a study on a cluster that is killed goes on to the results of one machine", {
  skip_if_not_installed("future")
  skip_on_cran()
  folder <- withr::local_tempdir()
  # Once six replicates are saved, a worker kills both workers in the middle of its own, while a file says so.
  orders <- withr::local_tempfile()
  population <- two_lines(alter = function(data) {
    if (file.exists(orders) && length(list.files(folder, "[.]rds$")) > 6) {
      workers <- as.integer(readLines(orders))
      for (worker in workers[order(workers == Sys.getpid())]) tools::pskill(worker, tools::SIGKILL)
    }
    data
  })
  run <- function(...) simulate_study(population, c(30, 50), replicates = 10, control = seeded_control(), ...)
  on_cluster <- function(is_killed) {
    cluster <- parallelly::makeClusterPSOCK(2)
    withr::defer(for (node in cluster) try(close(node$con), silent = TRUE))
    previous <- future::plan(future::cluster, workers = cluster)
    withr::defer(future::plan(previous))
    workers <- vapply(cluster, function(node) node$session_info$process$pid, 0L)
    if (is_killed) writeLines(as.character(workers), orders)
    withr::defer(unlink(orders))
    run(checkpoint = folder)
  }
  expect_error(on_cluster(is_killed = TRUE), class = "FutureError")
  saved <- file.mtime(record_files(folder))
  files <- record_files(folder)
  expect_true(length(files) %in% 6:19)
  expect_identical(without_seconds(on_cluster(is_killed = FALSE)), without_seconds(run()))
  expect_identical(file.mtime(files), saved)
})
