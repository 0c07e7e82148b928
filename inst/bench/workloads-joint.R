# Joint latent class models.

joint_shares <- c(50, 30, 20)
joint_weibull <- rbind(shape = c(1.2, 1.5, 2), scale = c(9, 5, 3))
joint_effect <- 0.4

# Three of the growth classes, with Weibull events whose hazard `x` raises. Visits end with follow-up.
joint_data <- function(subjects, seed, visits = 8) {
  data <- growth_data(subjects, seed, joint_shares, visits, irregular = TRUE)
  data$time <- pmax(data$time, 0)
  first <- data[!duplicated(data$id), ]
  x <- stats::rbinom(subjects, 1, 0.5)
  own <- joint_weibull[, first$truth]
  event <- stats::rweibull(subjects, own["shape", ], own["scale", ] / exp(joint_effect * x / own["shape", ]))
  end <- stats::runif(subjects, 2, 4)
  follow_up <- data.frame(x, exit = pmax(pmin(event, end), first$time + 0.001), status = as.integer(event <= end))
  data[names(follow_up)] <- lapply(follow_up, `[`, data$id)
  data[data$time <= data$exit, ]
}

fit_events <- function(data, control, ...) {
  trajmix::fit_joint(y ~ time + I(time^2), data, "id", "time", 3,
    random = ~time, survival = Surv(exit, status) ~ x, control = control, ...
  )
}

# In the order of coef(). The model has no random curvature, so the variances are only near the truth.
joint_truth <- function() {
  c(growth_truth(joint_shares)[1:11], growth_covariance[c(1, 5, 2)], 0.5, joint_effect, joint_weibull)
}

lcmm_joint <- function(data, start = NULL) {
  library(survival)
  library(lcmm)
  model <- list(
    y ~ time + I(time^2),
    random = ~time, subject = "id", survival = Surv(exit, status) ~ x, data = data, verbose = FALSE
  )
  if (is.null(start)) start <- do.call("Jointlcmm", model)
  do.call("Jointlcmm", c(model, list(mixture = ~ time + I(time^2), ng = 3, B = start)))$loglik
}

workloads$joint <- list(
  data = function() joint_data(1000, 1), ours = fit_events, best = -9423.705, target = 500,
  package = "lcmm", peer = lcmm_joint
)

workloads$`joint-long` <- list(
  data = function() joint_data(2000, 1, 100), ours = fit_events, best = -153074.412, target = NA, package = "lcmm",
  peer = function(data) {
    lcmm_joint(data, c(
      log(joint_shares[-3] / joint_shares[3]), sqrt(rbind(1 / joint_weibull["scale", ], joint_weibull["shape", ])),
      joint_effect, growth_curves[1:3, ], growth_covariance[c(1, 2, 5)], sqrt(0.5)
    ))
  }
)
