# The two simulation studies of Lennon, Sperrin and Renehan (2017).
#   Rscript inst/studies/lennon.R STUDY CHECKPOINT [replicates] [workers]
# STUDY is 1 or 2, and CHECKPOINT a folder: a run that is stopped goes on from there. With 0 replicates, those that
# have finished are summarised. The summary goes to inst/studies/lennon-STUDY.rds.
library(trajmix)

# The talk gives the curves and the residual variance. The times and the covariance of the random effects are ours.
quadratic <- specify_model(fit_lcmm, y ~ time + I(time^2), ng = 5, random = ~ time + I(time^2))
scenario_j <- function(shares) {
  specify_population(quadratic, shares = shares, visits = 0:3, parameters = list(
    fixed = rbind(c(20, 2, 0), c(22, 3, 0), c(26, 10, -2), c(26, 0, 1), c(26, 6, -1)),
    random = rbind(c(1, 0.1, -0.01), c(0.1, 0.25, -0.02), c(-0.01, -0.02, 0.02)),
    residual = 0.5
  ))
}
shares <- list(
  `20/20/20/20/20` = rep(20, 5), `40/30/20/9/1` = c(40, 30, 20, 9, 1), `60/20/15/4/1` = c(60, 20, 15, 4, 1)
)

# Equal shares, and class k at the one-class estimates plus k - 3 standard errors.
single_start <- function(data) {
  one <- fit_lcmm(y ~ time + I(time^2), data, "id", "time", random = ~ time + I(time^2),
    control = trajmix_control(starts = 1, threads = 1)
  )
  estimates <- coef(one)
  curves <- estimates[1:3] + outer(sqrt(diag(vcov(one)))[1:3], -2:2)
  unname(c(numeric(4), curves, estimates[-(1:3)]))
}

studies <- list(
  function(replicates = 1000, ...) {
    models <- list(search = quadratic, `single start` = specify_model(quadratic, start = single_start))
    populations <- lapply(shares, scenario_j)
    simulate_study(populations, c(100, 1000, 10000), models, replicates, labels = c("matched", "size"), ...)
  },
  function(replicates = 100, ...) {
    simulate_study(lapply(shares[3], scenario_j), 10000, replicates = replicates, structures = LETTERS[1:12], ...)
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
number <- as.integer(arguments[1])
settings <- list(checkpoint = arguments[2], control = trajmix_control(seed = 2017, threads = 1))
if (length(arguments) > 2) settings$replicates <- as.integer(arguments[3])
if (length(arguments) > 3) future::plan("multisession", workers = as.integer(arguments[4]))
study <- if (identical(settings$replicates, 0L)) read_study(arguments[2]) else do.call(studies[[number]], settings)
study$replicates <- NULL
study$parameters[] <- lapply(study$parameters, function(column) if (is.double(column)) signif(column, 4) else column)
saveRDS(study, sprintf("inst/studies/lennon-%d.rds", number), compress = "xz")
print(study)
