# What the benchmark scripts share.

# The median time of `call(seed)` over some seeds, and its results. `clock` names the parts of system.time() to add.
timed <- function(call, repeats = 5, clock = "elapsed") {
  results <- vector("list", repeats)
  seconds <- vapply(seq_len(repeats), function(seed) {
    set.seed(seed)
    sum(system.time(results[[seed]] <<- call(seed))[clock])
  }, 0)
  list(seconds = stats::median(seconds), results = results)
}

threads <- function(count, ...) {
  trajmix::trajmix_control(threads = count, progress = FALSE, ...)
}

loglik <- function(fit) {
  as.numeric(stats::logLik(fit))
}

# Of the whole process, as Linux reports it.
peak_gigabytes <- function() {
  round(as.numeric(gsub("[^0-9]", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) * 1024e-9, 2)
}

# Prints each row as it arrives, and then the whole table.
tabulate_rows <- function(cases, row) {
  rows <- lapply(cases, function(case) {
    result <- row(case)
    message(toString(format(result, digits = 8)))
    result
  })
  options(width = 200)
  print(do.call(rbind, rows), row.names = FALSE, digits = 10)
}
