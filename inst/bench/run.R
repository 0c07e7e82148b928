# Rscript run.R [--no-peers] [name ...]
# A name is a workload, or one of the studies: reliability, threads, scaling, million, interrupts,
# width, width-growth and its other cases, clusters, workflow, sequence-shapes, many-sequences, posterior.
# With none, all workloads run. A peer that is not installed, or that fails, is skipped.
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
workloads <- list()
studies <- list()
for (file in setdiff(dir(here, "[.]R$"), "run.R")) source(file.path(here, file))
library(trajmix)

installed <- function(packages) {
  all(vapply(packages, requireNamespace, NA, quietly = TRUE))
}

# Both sides have one thread, so they are compared on processor time, which other jobs disturb less.
run_workload <- function(name, with_peer) {
  clock <- c("user.self", "sys.self")
  workload <- workloads[[name]]
  data <- workload$data()
  workload$ours(data, threads(1))
  ours <- timed(function(seed) workload$ours(data, threads(1)), repeats = 7, clock)
  is_fit <- is.null(workload$value)
  lowest <- min(vapply(ours$results, if (is_fit) loglik else workload$value, 0))
  at_best <- lowest > workload$best - 0.01 && (is_fit || lowest < workload$best + 0.01)
  peer <- list(seconds = NA, results = list(NA))
  if (with_peer && installed(workload$package)) try(peer <- timed(function(seed) workload$peer(data), 1, clock))
  data.frame(
    workload = name, seconds = ours$seconds, value = round(lowest, 3), at_best = at_best,
    peer = workload$package, peer_seconds = round(peer$seconds, 2), peer_value = round(peer$results[[1]], 3),
    ratio = signif(peer$seconds / ours$seconds, 2), target = workload$target
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
chosen <- setdiff(arguments, "--no-peers")
if (length(chosen) == 0) chosen <- names(workloads)
unknown <- setdiff(chosen, c(names(workloads), names(studies)))
if (length(unknown) > 0) stop("Choose among: ", toString(c(names(workloads), names(studies))), call. = FALSE)

runnable <- Filter(function(name) installed(workloads[[name]]$needs), intersect(chosen, names(workloads)))
if (length(runnable) > 0) tabulate_rows(runnable, function(name) run_workload(name, !"--no-peers" %in% arguments))
for (name in intersect(chosen, names(studies))) studies[[name]]()
