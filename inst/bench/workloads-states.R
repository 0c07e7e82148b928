# Latent class and latent transition analyses of binary items. See workloads-mixed.R for the fields.

# An item follows one of the three bits of the status, which is drawn afresh at 30% of the later waves.
state_data <- function(subjects, seed, states, items, waves) {
  set.seed(seed)
  path <- matrix(sample(states, subjects, replace = TRUE, prob = rev(seq_len(states))), waves, subjects, byrow = TRUE)
  for (wave in seq_len(waves - 1)) {
    moves <- stats::runif(subjects) >= 0.7
    path[wave + 1, ] <- replace(path[wave, ], moves, sample(states, subjects, replace = TRUE)[moves])
  }
  data <- data.frame(id = c(col(path)), time = c(row(path)), truth = c(path))
  for (item in seq_len(items)) {
    bit <- data$truth %/% 2^((item - 1) %% 3) %% 2
    data[[paste0("y", item)]] <- 1L + (stats::runif(nrow(data)) < c(0.2, 0.8)[bit + 1])
  }
  data
}

item_names <- function(data) {
  grep("^y", names(data), value = TRUE)
}

polca_peer <- function(data) {
  formula <- stats::as.formula(paste0("cbind(", toString(item_names(data)), ") ~ 1"))
  poLCAParallel::poLCA(formula, data, nclass = 5, nrep = 10, n.thread = 1, verbose = FALSE)$llik
}

class_workload <- function(items, best, target) {
  list(
    data = function() state_data(20000, 1, 5, items, 1),
    ours = function(data, control) trajmix::fit_lca(item_names(data), data, 5, control = control),
    best = best, target = target, package = "poLCAParallel", peer = polca_peer
  )
}

workloads$lca <- class_workload(12, best = -142439.553, target = 20)
workloads$`lca-wide` <- class_workload(40, best = -429672.429, target = 10)

workloads$lta <- list(
  data = function() state_data(5000, 1, 4, 8, 4),
  ours = function(data, control) trajmix::fit_lta(item_names(data), data, "id", "time", 4, control = control),
  best = -93276.825, target = 4, package = "LMest",
  # LMest counts categories from 0.
  peer = function(data) {
    answers <- cbind(data[c("id", "time")], data[item_names(data)] - 1L)
    utils::capture.output(fit <- LMest::lmest(index = c("id", "time"), data = answers, k = 4))
    fit$lk
  }
)
