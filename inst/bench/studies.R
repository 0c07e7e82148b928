# Benchmarks without a peer.

# How often the default call comes within 0.01 of the better of a start at the true values and a
# search with ten times as many starts, over 100 data sets.
reliability <- function(name, make_data, fitter, truth) {
  runs <- vapply(1001:1100, function(seed) {
    data <- make_data(seed)
    fit <- function(...) suppressWarnings(fitter(data, ...))
    default <- fit(threads(NULL))
    starts <- nrow(trajmix::starts(default))
    wide <- fit(threads(NULL, starts = 10 * starts))
    c(max(loglik(wide), loglik(fit(threads(NULL), start = truth))) - loglik(default), starts)
  }, numeric(2))
  print(data.frame(
    workload = name, of_100 = sum(runs[1, ] < 0.01), worst_gap = signif(max(runs[1, ]), 3),
    median_starts = stats::median(runs[2, ])
  ), row.names = FALSE)
}

studies$reliability <- function() {
  reliability("growth", function(seed) growth_data(1000, seed), fit_growth, growth_truth())
  reliability("growth-irregular", function(seed) growth_data(1e4, seed, irregular = TRUE), fit_growth, growth_truth())
  reliability("joint", function(seed) joint_data(1000, seed), fit_events, joint_truth())
}

studies$threads <- function() {
  large <- c("growth-large", "growth-irregular", "growth-long", "logit-irregular", "joint-long", "lca-wide", "lta")
  cases <- c(workloads[large], list(
    `growth-irregular, 100,000` = list(data = function() growth_data(1e5, 1, irregular = TRUE), ours = fit_growth)
  ))
  tabulate_rows(names(cases), function(name) {
    data <- cases[[name]]$data()
    seconds <- vapply(1:2, function(count) timed(function(seed) cases[[name]]$ours(data, threads(count)))$seconds, 0)
    data.frame(workload = name, one = seconds[1], two = seconds[2], ratio = round(seconds[1] / seconds[2], 2))
  })
}

# The cost of ten times the subjects, or the visits.
studies$scaling <- function() {
  size <- function(subjects, visits, ...) list(subjects = subjects, visits = visits, model = list(...))
  cases <- list(
    subjects = list(size(1e4, 4), size(1e5, 4)),
    visits = list(size(2000, 10), size(2000, 100)),
    `visits, AR(1)` = list(size(2000, 10, cor = "ar1"), size(2000, 100, cor = "ar1")),
    `visits, by occasion` = list(size(2000, 10, residual = "time"), size(2000, 100, residual = "time"))
  )
  tabulate_rows(names(cases), function(name) {
    seconds <- vapply(cases[[name]], function(case) {
      data <- growth_data(case$subjects, 2, c(50, 30, 20), case$visits, irregular = is.null(case$model$residual))
      fit <- function(seed) suppressWarnings(do.call(fit_growth, c(list(data, threads(1), 3), case$model)))
      timed(fit, repeats = 3)$seconds
    }, 0)
    data.frame(ten_times = name, small = seconds[1], large = seconds[2], ratio = round(seconds[2] / seconds[1], 1))
  })
}

# Run it alone, for the peak memory.
studies$million <- function() {
  data <- growth_data(1e6, 1, irregular = TRUE)
  tabulate_rows(2:1, function(count) {
    run <- timed(function(seed) loglik(fit_growth(data, threads(count))), repeats = 1)
    data.frame(threads = count, seconds = run$seconds, logLik = run$results[[1]], peak_GB = peak_gigabytes())
  })
}

# Choosing and checking the model of the `growth` workload, on one thread.
studies$workflow <- function() {
  data <- workloads$growth$data()
  fit <- fit_growth(data, threads(1))
  calls <- list(
    `the fit` = function(seed) fit_growth(data, threads(1)),
    `1 to 6 classes` = function(seed) trajmix::enumerate_classes(fit, 1:6),
    `bootstrap test, 199 replicates` = function(seed) trajmix::test_classes(fit),
    `500 bootstrap refits` = function(seed) trajmix::bootstrap_fit(fit)
  )
  tabulate_rows(names(calls), function(name) {
    data.frame(call = name, seconds = timed(calls[[name]], repeats = 1, c("user.self", "sys.self"))$seconds)
  })
}
