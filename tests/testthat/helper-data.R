# Data for tests. Each generator leaves R's random numbers as it found them.

pbc <- transform(survival::pbcseq, year = day / 365.25)

# Well-separated linear classes with a random intercept and slope. `x` is a subject's covariate,
# which raises the outcome and the odds of the later classes; `dose` varies by visit.
growth_data <- function(n = 120, seed = 1, shares = c(0.6, 0.4), visits = 5, irregular = FALSE) {
  withr::local_seed(seed)
  x <- stats::rnorm(n)
  class <- vapply(x, function(value) {
    sample.int(length(shares), 1, prob = shares * exp(0.4 * value * seq_along(shares)))
  }, 0L)
  id <- rep(seq_len(n), each = visits)
  data <- data.frame(
    id = id, time = rep(seq_len(visits) - 1, n), x = x[id], dose = stats::runif(n * visits),
    group = sample(c("a", "b", "c"), n, replace = TRUE)[id], truth = class[id]
  )
  if (irregular) {
    data$time <- data$time + stats::runif(nrow(data), 0, 0.8)
    data <- data[!duplicated(data$id) | stats::runif(nrow(data)) > 0.25, ]
    rownames(data) <- NULL
  }
  intercept <- 10 + 3 * class + stats::rnorm(n)
  slope <- 1.5 * (-1)^class + stats::rnorm(n, sd = 0.4)
  data$y <- intercept[data$id] + slope[data$id] * data$time + 0.5 * data$x + data$dose +
    stats::rnorm(nrow(data), sd = 0.7)
  data
}

seeded <- function(...) {
  trajmix_control(seed = 1, progress = FALSE, ...)
}

# The two-class model of growth_data(), with any argument replaced.
fit_growth <- function(data = growth_data(), fixed = y ~ time, ..., ng = 2, random = ~time,
                       subject = "id", time = "time", control = seeded()) {
  fit_lcmm(fixed, data, subject, time, ng, random = random, control = control, ...)
}

loglik <- function(fit) {
  as.numeric(logLik(fit))
}
