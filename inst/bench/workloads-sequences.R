# Distances between weekly sequences of care. See workloads-mixed.R for the fields. In place of a log-likelihood,
# these have a `value` that must match: the sum of all the distances.

care_states <- c("home", "gp", "specialist", "emergency", "hospital")

# Three types of patient use care to their own degree. In 60% of weeks the state simply goes on.
care_data <- function(subjects, seed, weeks = 52) {
  set.seed(seed)
  limits <- rbind(c(90, 97, 98, 99), c(55, 80, 90, 95), c(25, 40, 55, 70)) / 100
  type <- sample(3, subjects, replace = TRUE, prob = c(6, 3, 1))
  fresh <- function() care_states[1 + rowSums(limits[type, ] < stats::runif(subjects))]
  states <- matrix(fresh(), subjects, weeks)
  for (week in seq_len(weeks)[-1]) {
    stays <- stats::runif(subjects) < 0.6
    states[, week] <- replace(fresh(), stays, states[stays, week - 1])
  }
  structure(states, type = type)
}

traminer_sum <- function(states, ...) {
  suppressMessages(sum(TraMineR::seqdist(TraMineR::seqdef(states), ..., full.matrix = FALSE)))
}

distance_workload <- function(ours, peer, best, target) {
  list(
    data = function() care_data(4000, 1), value = sum, best = best, target = target, package = "TraMineR",
    ours = function(data, control) do.call(trajmix::sequence_distances, c(list(data), ours, list(control = control))),
    peer = function(data) do.call(traminer_sum, c(list(data), peer))
  )
}

workloads$om <- distance_workload(
  list("om", costs = "transition", indel = 1), list("OM", sm = "TRATE", indel = 1),
  best = 271377544.817, target = 6
)
workloads$lcs <- distance_workload(list("lcs"), list("LCS"), best = 295584190, target = 50)

# Other shapes of data and other methods, on one thread.
studies$`sequence-shapes` <- function() {
  ragged <- function(states) replace(states, col(states) > sample(ncol(states), nrow(states), TRUE), NA)
  shapes <- list(
    `200 x 365` = function() care_data(200, 3, 365),
    `4,000 x 8, many repeats` = function() care_data(4000, 4, 8),
    `1,000 x 1 to 100` = function() ragged(care_data(1000, 5, 100))
  )
  methods <- list(
    om = list(list("om", costs = "transition"), list("OM", sm = "TRATE")), lcs = list(list("lcs"), list("LCS")),
    hamming = list(list("hamming"), list("HAM")), dhd = list(list("dhd"), list("DHD"))
  )
  clock <- c("user.self", "sys.self")
  tabulate_rows(names(shapes), function(shape) {
    data <- shapes[[shape]]()
    do.call(rbind, lapply(names(methods)[if (anyNA(data)) 1:2 else 1:4], function(method) {
      workload <- distance_workload(methods[[method]][[1]], methods[[method]][[2]], NA, NA)
      ours <- timed(function(seed) workload$ours(data, threads(1)), repeats = 3, clock)
      peer <- if (installed("TraMineR")) timed(function(seed) workload$peer(data), repeats = 1, clock)
      data.frame(
        shape, method, seconds = ours$seconds, peer_seconds = c(peer$seconds, NA)[1],
        agrees = abs(c(unlist(peer$results), NA)[1] / sum(ours$results[[1]]) - 1) < 1e-9
      )
    }))
  })
}

# Run it alone, for the peak memory. The last column is the share whose type is the commonest in their cluster, of 3.
studies$`many-sequences` <- function() {
  data <- care_data(2e5, 1)
  cluster <- function(data, method) {
    trajmix::cluster_sequences(data, method = method, costs = "transition", control = threads(1))
  }
  tabulate_rows(c("ward", "kmedoids"), function(method) {
    run <- timed(function(seed) cluster(data, method), repeats = 1, c("user.self", "sys.self"))
    peak <- peak_gigabytes()
    class <- trajmix::class_probs(trajmix::pick_clusters(run$results[[1]], 3))$class
    found <- sum(apply(table(class, attr(data, "type")), 1, max)) / length(class)
    data.frame(method, seconds = run$seconds, peak_GB = peak, with_their_type = round(found, 3))
  })
}
