# How long an interrupt takes to return from long jobs, at several stages. It needs both cores idle.

# Each makes its input, and returns the job.
long_jobs <- list(
  `a million subjects` = function() {
    data <- growth_data(1e6, 1, irregular = TRUE)
    function() fit_growth(data, threads(2))
  },
  quadrature = function() {
    data <- group_data(2e4, 1, "logit", 10, irregular = TRUE)
    function() fit_growth(data, threads(2), 3, family = stats::binomial())
  },
  transitions = function() {
    data <- state_data(2e5, 1, 5, 12, 5)
    function() trajmix::fit_lta(item_names(data), data, "id", "time", 5, control = threads(2))
  },
  sampler = function() {
    fit <- fit_growth(growth_data(5000, 1), threads(2), 3)
    function() trajmix::sample_posterior(fit, iterations = 1e4)
  },
  `bootstrap test` = function() {
    fit <- fit_growth(growth_data(5000, 1), threads(2))
    function() trajmix::test_classes(fit)
  },
  sequences = function() {
    data <- care_data(2e5, 1)
    function() trajmix::cluster_sequences(data, costs = "transition", control = threads(2))
  },
  `k-means` = function() clustering("kmeans"), `k-medoids` = function() clustering("kmedoids"),
  DBSCAN = function() clustering("dbscan")
)

clustering <- function(method) {
  data <- growth_data(2e5, 1, visits = 8)
  function() trajmix::cluster_subjects("y", data, subject = "id", time = "time", method = method, control = threads(2))
}

# The job runs in a fork of a process that has used threads, and that fork must then fit a model as this one does.
interrupt_delay <- function(job, after, small_fit) {
  child <- parallel::mcparallel({
    returned <- tryCatch(list(job(), NA)[[2]], interrupt = function(condition) Sys.time())
    list(returned = returned, value = small_fit())
  })
  Sys.sleep(after)
  sent <- Sys.time()
  tools::pskill(child$pid, tools::SIGINT)
  result <- parallel::mccollect(child)[[1]]
  if (!is.list(result)) {
    return(NA)
  }
  stopifnot(identical(result$value, small_fit()))
  as.numeric(result$returned) - as.numeric(sent)
}

# NA is a job that had ended by then.
studies$interrupts <- function() {
  small <- growth_data(500, 1)
  small_fit <- function() loglik(fit_growth(small, threads(2, seed = 1), 3))
  small_fit()
  stages <- c(`after 0.3 s` = 0.3, `1 s` = 1, `2.5 s` = 2.5)
  tabulate_rows(names(long_jobs), function(name) {
    job <- long_jobs[[name]]()
    delays <- vapply(stages, function(after) interrupt_delay(job, after, small_fit), 0)
    data.frame(job = name, t(round(delays, 2)), check.names = FALSE)
  })
}
