# The size of the bootstrap test: how often it rejects two true classes in favour of three, at 5%.
#   Rscript inst/studies/class-test.R [data sets]
library(trajmix)

growth_fit <- function() {
  class <- rbinom(150, 1, 0.4)
  data <- expand.grid(time = 0:3, id = 1:150)
  data$y <- (3 * class + rnorm(150))[data$id] + class[data$id] * data$time + rnorm(600)
  function(ng) fit_lcmm(y ~ time, data, "id", "time", ng)
}

lca_fit <- function() {
  class <- rbinom(300, 1, 0.4)
  data <- as.data.frame(matrix(rbinom(1500, 1, 0.2 + 0.6 * class), 300))
  function(ng) fit_lca(names(data), data, ng)
}

# With 19 replicates the test rejects only if none reaches the observed statistic, so it can stop at the first.
rejects <- function(fit_with) {
  fits <- suppressWarnings(lapply(2:3, fit_with))
  for (replicates in c(2, 5, 12)) {
    if (test_classes(fits[[2]], smaller = fits[[1]], replicates = replicates)$p.value > 1 / (1 + replicates)) {
      return(FALSE)
    }
  }
  TRUE
}

sets <- as.integer(c(commandArgs(trailingOnly = TRUE), 500)[1])
for (name in c("growth_fit", "lca_fit")) {
  set.seed(1)
  rejected <- replicate(sets, tryCatch(rejects(get(name)()), trajmix_error = function(error) NA))
  cat(name, "rejected", sum(rejected, na.rm = TRUE), "of", sets, "and could not test", sum(is.na(rejected)), "\n")
}
