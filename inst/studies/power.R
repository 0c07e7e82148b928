# The power calculation of vignette("simulation"). From the top of the checkout:
#   Rscript inst/studies/power.R
library(trajmix)

## ---- population
cohort <- specify_population(
  specify_model(fit_lcmm, y ~ time, ng = 2, random = ~time, classmb = ~smoker),
  parameters = list(
    fixed = rbind(stable = c(50, 0), declining = c(46, -2.5)),
    random = diag(c(9, 0.25)), residual = 4,
    "membership:smoker" = log(2)
  ),
  shares = c(0.8, 0.2), visits = 0:4, attrition = 0.1,
  covariates = function(n) data.frame(smoker = rbinom(n, 1, 0.3))
)

## ---- size
size <- find_sample_size(cohort, "membership2:smoker", classes = 2, range = c(150, 2000),
  replicates = 500, control = trajmix_control(seed = 1)
)

## ---- classes
classes <- simulate_study(cohort, n = size$n, replicates = 200, ng = 1:3, structures = c("E", "G"),
  control = trajmix_control(seed = 1)
)

## ---- store
size$studies <- NULL
classes[c("replicates", "parameters", "classes")] <- NULL
saveRDS(list(size = size, classes = classes), "inst/studies/power.rds", compress = "xz")
