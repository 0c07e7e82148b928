# Random effects for outcomes that are not Gaussian. See workloads-mixed.R for the fields.

link_workload <- function(fixed, random, link, best, target) {
  list(
    needs = "lcmm", data = function() transform(lcmm::paquid, age65 = (lcmm::paquid$age - 65) / 10),
    ours = function(data, control) {
      trajmix::fit_lcmm(fixed, data, "ID", "age65", 3,
        mixture = ~age65, random = random, link = link, control = control
      )
    },
    best = best, target = target, package = "lcmm",
    peer = function(data) {
      # By default lcmm also integrates a discrete likelihood after each start, which costs more than the start.
      lcmm_grid(data, 3, ~age65,
        fixed = fixed, random = random, link = link, subject = "ID", computeDiscrete = FALSE, fitter = "lcmm"
      )
    }
  )
}

workloads$splines <- link_workload(CESD ~ age65 * male, ~age65, "5-equi-splines", best = -6491.466, target = 300)
workloads$thresholds <- link_workload(HIER ~ age65 * male, ~1, "thresholds", best = -2055.829, target = 100)

# Irregular times and a continuous covariate, so that no two subjects are alike.
binary_data <- function(subjects, seed) {
  set.seed(seed)
  data <- schedule(subjects, 6, 2.5, irregular = TRUE)
  data$x <- stats::rnorm(subjects)[data$id]
  eta <- -1 + 0.6 * data$time + 0.5 * data$x + stats::rnorm(subjects, sd = 1.5)[data$id]
  data$y <- stats::rbinom(nrow(data), 1, stats::plogis(eta))
  data
}

# Ours is the default call in both. With 9 nodes glmer() is as accurate, and 1 is its default.
binary_workload <- function(nodes) {
  list(
    data = function() binary_data(2000, 1), best = -6353.222, target = 3, package = "lme4",
    ours = function(data, control) {
      trajmix::fit_lcmm(y ~ time + x, data, "id", family = stats::binomial(), control = control)
    },
    peer = function(data) loglik(lme4::glmer(y ~ time + x + (1 | id), data, stats::binomial(), nAGQ = nodes))
  )
}

workloads$binary <- binary_workload(9)
workloads$`binary-laplace` <- binary_workload(1)
