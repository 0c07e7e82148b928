# Group-based trajectory models, with four quadratic groups. See workloads-mixed.R for the fields.

fit_groups <- function(data, control, family, ng = 4, ...) {
  trajmix::fit_gbtm(y ~ 1, data, "id", "time", ng, family = family, control = control, ...)
}

flexmix_logit <- function(data) {
  fit <- flexmix::flexmix(cbind(y, 1 - y) ~ time + I(time^2) | id,
    data = data, k = 4, model = flexmix::FLXMRglm(family = "binomial"),
    control = list(tolerance = 1e-9, iter.max = 1000, minprior = 0)
  )
  fit@logLik
}

# trajeR takes a row for each subject. Missed visits go last, with no outcome.
trajer_peer <- function(...) {
  function(data) {
    cells <- cbind(data$id, sequence(tabulate(data$id)))
    widen <- function(values, missed) replace(array(missed, apply(cells, 2, max)), cells, values)
    utils::capture.output(fit <- trajeR::trajeR(widen(data$y, NA), widen(data$time, 0), degre = rep(2, 4), ...))
    fit$Likelihood
  }
}

# Adds a workload and its twin with irregular times, in which no row of the design repeats.
add_group_workloads <- function(name, subjects, visits, family, best, target, package, peer) {
  workload <- function(irregular) {
    list(
      data = function() group_data(subjects, 1, name, visits, irregular),
      ours = function(data, control) fit_groups(data, control, family()),
      best = best[1 + irregular], target = if (irregular) target / 5 else target, package = package, peer = peer
    )
  }
  workloads[paste0(name, c("", "-irregular"))] <<- lapply(c(FALSE, TRUE), workload)
}

add_group_workloads("logit", 3160, 26, stats::binomial,
  best = c(-33622.497, -28946.912), target = 150, package = "flexmix", peer = flexmix_logit
)

# The targets against trajeR are for its version 0.11.1. Version 1.0 is many times faster.
add_group_workloads("cnorm", 2000, 10, function() trajmix::censored_normal(0, 10),
  best = c(-38942.023, -33930.517), target = 500, package = "trajeR",
  peer = trajer_peer(Model = "CNORM", ssigma = TRUE, ymin = 0, ymax = 10)
)

add_group_workloads("zip", 2000, 10, function() trajmix::zi_poisson(),
  best = c(-24691.342, -21539.842), target = 2000, package = "trajeR",
  peer = trajer_peer(Model = "ZIP", degre.nu = rep(0, 4))
)
