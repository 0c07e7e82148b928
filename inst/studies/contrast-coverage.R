# Coverage of the intervals and bands of contrast_classes(), for a difference in means and a hazard ratio.
#
#   Rscript inst/studies/contrast-coverage.R [data sets, by default 2000]
#
# Each data set has 300 subjects in two overlapping classes (60% and 40%), with a quadratic mean, a random
# intercept and a Weibull hazard of their own. Visits are at times 0 to 5 and end with follow-up. The joint
# model is started at the truth, which fixes the classes' numbers. An interval that is missing counts as a miss.

library(trajmix)

means <- cbind(c(0, 0.3, 0), c(1.5, 0.8, -0.1))
shapes <- c(1.2, 1.6)
scales <- c(8, 4.5)
truth <- c(
  `membership2:(Intercept)` = log(0.4 / 0.6),
  stats::setNames(c(means), paste0("class", rep(1:2, each = 3), ":", c("(Intercept)", "time", "I(time^2)"))),
  `var(Intercept)` = 0.25, `var(residual)` = 0.49,
  stats::setNames(c(rbind(shapes, scales)), paste0("class", rep(1:2, each = 2), ":baseline:", c("shape", "scale")))
)

true_mean <- function(time, class) {
  rowSums(outer(time, 0:2, `^`) * t(means)[rep_len(class, length(time)), ])
}

true_hazard <- function(time, class) {
  shapes[class] / scales[class] * (time / scales[class])^(shapes[class] - 1)
}

draw_cohort <- function(n = 300) {
  class <- 1 + stats::rbinom(n, 1, 0.4)
  event <- stats::rweibull(n, shapes[class], scales[class])
  exit <- pmin(event, stats::runif(n, 4, 8))
  id <- rep(seq_len(n), each = 6)
  data <- data.frame(id = id, time = 0:5, exit = exit[id], dead = (event == exit)[id])
  data$y <- true_mean(data$time, class[id]) + stats::rnorm(n, sd = 0.5)[id] + stats::rnorm(6 * n, sd = 0.7)
  data[data$time < data$exit, ]
}

times <- seq(0.25, 5, by = 0.25)
targets <- list(
  mean = true_mean(times, 2) - true_mean(times, 1), hazard_ratio = true_hazard(times, 2) / true_hazard(times, 1)
)

one_data_set <- function(seed) {
  set.seed(seed)
  fit <- fit_joint(y ~ time + I(time^2), draw_cohort(), "id", "time",
    ng = 2, survival = Surv(exit, dead) ~ 1, start = truth, control = trajmix_control(threads = 1, progress = FALSE)
  )
  covers <- Map(function(type, target) {
    found <- tidy(contrast_classes(fit, times, type = type))
    inside <- function(low, high) (low <= target & target <= high) %in% TRUE
    c(band = all(inside(found$band.low, found$band.high)), inside(found$conf.low, found$conf.high))
  }, names(targets), targets)
  c(covers, glance(fit)[c("converged", "entropy")])
}

count <- as.integer(c(commandArgs(TRUE), 2000)[1])
results <- lapply(seq_len(count), one_data_set)
average <- function(name) colMeans(do.call(rbind, lapply(results, `[[`, name)))
cat(sprintf("%d data sets, %.1f%% converged, entropy %.2f\n", count, 100 * average("converged"), average("entropy")))
print(do.call(rbind, lapply(names(targets), function(type) {
  percent <- 100 * average(type)
  pointwise <- percent[-1]
  data.frame(type, pointwise = mean(pointwise), lowest = min(pointwise), highest = max(pointwise), band = percent[[1]])
})), digits = 4, row.names = FALSE)
