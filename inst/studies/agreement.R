# One-class fits against lme4::glmer() with 25 nodes, and against lcmm's links on its `paquid` data.
#   Rscript inst/studies/agreement.R
library(trajmix)

# `theirs` has the peer's `loglik`, and its `estimates` and their `errors` for some of our coefficients.
agreement <- function(model, fit, theirs) {
  errors <- sqrt(diag(vcov(fit)))[names(theirs$estimates)]
  data.frame(
    model = model, ours = as.numeric(logLik(fit)), theirs = theirs$loglik,
    shift_in_se = signif(max(abs(coef(fit)[names(errors)] - theirs$estimates) / errors), 2),
    error_gap = signif(max(abs(theirs$errors / errors - 1)), 2)
  )
}

set.seed(1)
cohort <- data.frame(id = rep(1:500, each = 6), time = runif(3000, 0, 2))
cohort$x <- rnorm(500)[cohort$id]
eta <- -0.5 + 0.6 * cohort$time + 0.5 * cohort$x + rnorm(500)[cohort$id]
outcomes <- list(binomial = rbinom(3000, 1, plogis(1.5 * eta)), poisson = rpois(3000, exp(eta)))

against_glmer <- function(family) {
  cohort$y <- outcomes[[family]]
  peer <- lme4::glmer(y ~ time + x + (1 | id), cohort, family, nAGQ = 25)
  # With several nodes, glmer() subtracts the log-likelihood of the saturated model, which for 0 and 1 is zero.
  saturated <- if (family == "poisson") sum(dpois(cohort$y, cohort$y, log = TRUE)) else 0
  agreement(family, fit_lcmm(y ~ time + x, cohort, "id", family = family), list(
    loglik = as.numeric(logLik(peer)) + saturated, estimates = lme4::fixef(peer),
    errors = sqrt(diag(as.matrix(vcov(peer))))
  ))
}

paquid <- transform(lcmm::paquid, age65 = (age - 65) / 10)

against_lcmm <- function(link) {
  fixed <- if (link == "thresholds") HIER ~ age65 * male else CESD ~ age65 * male
  random <- if (link == "thresholds") ~1 else ~age65
  peer <- do.call(lcmm::lcmm, list(
    fixed,
    random = random, subject = "ID", link = link, data = paquid, computeDiscrete = FALSE
  ))
  agreement(link, fit_lcmm(fixed, paquid, "ID", random = random, link = link), list(
    loglik = peer$loglik, estimates = peer$best[1:3], errors = sqrt(diag(lcmm::VarCov(peer)))[1:3]
  ))
}

links <- c("linear", "beta", "5-equi-splines", "5-quant-splines", "thresholds")
rows <- c(lapply(names(outcomes), against_glmer), lapply(links, against_lcmm))
print(do.call(rbind, rows), digits = 9, row.names = FALSE)
