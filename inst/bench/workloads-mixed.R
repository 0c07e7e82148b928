# Latent class mixed models. A workload has its `data`, `ours(data, control)`, the `best` known
# log-likelihood, a `target` ratio, and a peer: its `package` and `peer(data)`, a log-likelihood.

fit_growth <- function(data, control, ng = 5, ...) {
  trajmix::fit_lcmm(y ~ time + I(time^2), data, "id", "time", ng, random = ~ time + I(time^2), control = control, ...)
}

# In the order of coef().
growth_truth <- function(shares = growth_shares) {
  c(log(shares[-1] / shares[1]), t(growth_curves[seq_along(shares), ]), growth_covariance[c(1, 5, 9, 2, 3, 6)], 0.5)
}

# gridsearch() edits the call that it is given, so the arguments are put in as values.
lcmm_grid <- function(data, ng, mixture, ..., fitter = "hlme") {
  library(lcmm)
  one <- do.call(fitter, list(..., data = data, verbose = FALSE))
  model <- as.call(list(as.symbol(fitter), ..., mixture = mixture, ng = ng, data = data, verbose = FALSE))
  eval(call("gridsearch", model, rep = 30, maxiter = 15, minit = one))$loglik
}

lcmm_from_truth <- function(data, shares = growth_shares) {
  ng <- length(shares)
  covariance <- growth_covariance[upper.tri(growth_covariance, diag = TRUE)]
  lcmm::hlme(y ~ time + I(time^2),
    mixture = ~ time + I(time^2), random = ~ time + I(time^2), subject = "id", ng = ng, data = data,
    B = c(log(shares[-ng] / shares[ng]), growth_curves[seq_len(ng), ], covariance, sqrt(0.5)), verbose = FALSE
  )$loglik
}

workloads$growth <- list(
  data = function() growth_data(1000, 1), ours = fit_growth, best = -7163.326, target = 2000, package = "lcmm",
  peer = function(data) {
    quadratic <- ~ time + I(time^2)
    lcmm_grid(data, 5, quadratic, fixed = y ~ time + I(time^2), random = quadratic, subject = "id")
  }
)

workloads$`growth-large` <- list(
  data = function() growth_data(10000, 1), ours = fit_growth, best = -71549.059, target = 150,
  package = "lcmm", peer = lcmm_from_truth
)

workloads$`growth-irregular` <- list(
  data = function() growth_data(10000, 1, irregular = TRUE), ours = fit_growth, best = -65103.961, target = 75,
  package = "lcmm", peer = lcmm_from_truth
)

workloads$`growth-long` <- list(
  data = function() growth_data(2000, 1, c(50, 30, 20), 65, TRUE),
  ours = function(data, control) fit_growth(data, control, ng = 3), best = -129226.362, target = 1500,
  package = "lcmm", peer = function(data) lcmm_from_truth(data, c(50, 30, 20))
)

workloads$paquid <- list(
  needs = "lcmm", data = function() transform(lcmm::paquid, t = (lcmm::paquid$age - 65) / 10),
  ours = function(data, control) {
    trajmix::fit_lcmm(IST ~ t + I(t^2) + CEP, data, "ID", "t", 3,
      mixture = ~ t + I(t^2), random = ~t, control = control
    )
  },
  best = -5964.446, target = 600, package = "lcmm",
  peer = function(data) {
    lcmm_grid(data, 3, ~ t + I(t^2), fixed = IST ~ t + I(t^2) + CEP, random = ~t, subject = "ID")
  }
)
