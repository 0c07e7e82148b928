# Data and slow computations for what follows a joint fit.

# A cohort that follows the joint model exactly. `age` is the event's scale, and visits are a unit of `time`
# apart from entry on. `event` and `cause` are what happens without censoring. The random intercept acts
# on the first cause by `frailty`, and the second cause is the same in both classes.
risk_data <- function(n = 200, seed = 1, delayed = FALSE, frailty = 0) {
  withr::local_seed(seed)
  size <- 2 * n
  own <- data.frame(id = seq_len(size), truth = 1 + rbinom(size, 1, 0.4), x = rnorm(size), level = rnorm(size))
  shape <- c(1.2, 1.8)[own$truth]
  first <- rweibull(size, shape, c(9, 4)[own$truth] * exp(-(0.5 * own$x + frailty * own$level) / shape))
  own$event <- pmin(first, rweibull(size, 1, 12))
  own$cause <- 2 - (own$event == first)
  own$entry <- delayed * runif(size, 0, 3)
  own$exit <- pmin(own$event, own$entry + runif(size, 1, 9))
  own$status <- own$cause * (own$exit == own$event)
  own$w <- runif(size, 0.5, 2)
  own$slope <- c(-0.5, 0.7)[own$truth] + rnorm(size, sd = 0.4)
  data <- own[rep(head(which(own$exit > own$entry), n), each = 5), ]
  data$time <- rep_len(0:4, nrow(data))
  data$age <- data$entry + data$time
  data$y <- 3 * data$truth + data$level + data$slope * data$time + rnorm(nrow(data), sd = 0.7)
  `rownames<-`(data[data$age < data$exit, ], NULL)
}

fit_risk <- function(data = risk_data(), survival = Surv(exit, status) ~ x, ..., clock = "age") {
  fit_cohort(data, survival, random = ~time, clock = clock, ...)
}

# For the subject in one `row` of data, the hazard of each cause in class k, as dense_hazard() gives it.
dense_causes <- function(values, k, row, ...) {
  causes <- if (any(startsWith(names(values), "cause"))) lapply(paste("cause", 1:2), values_of, values = values)
  lapply(if (is.null(causes)) list(values) else causes, dense_hazard, k, row, ...)
}

dense_survival <- function(hazards, times) {
  exp(-Reduce(`+`, lapply(hazards, function(hazard) hazard$cumulative(times))))
}

# In the log of time, where a Weibull hazard has no pole, and between any `breaks`.
integrate_times <- function(f, from, to, breaks = NULL) {
  ends <- log(c(max(from, 1e-100), breaks[breaks > from & breaks < to], to))
  sum(vapply(seq_along(ends)[-1], function(i) {
    integrate(function(v) exp(v) * f(exp(v)), ends[i - 1], ends[i], rel.tol = 1e-10)$value
  }, 0))
}

dense_incidence <- function(hazards, cause, from, to, breaks = NULL) {
  density <- function(t) hazards[[cause]]$rate(t) * dense_survival(hazards, t)
  integrate_times(density, from, to, breaks) / dense_survival(hazards, from)
}

# Prior times the density of the `visits` of one subject up to the landmark. A twin keeps results matrices.
dense_history <- function(values, visits, landmark, classmb = ~1) {
  twins <- rbind(visits, transform(visits, id = 0))
  known <- twins[twins$age <= landmark, ]
  if (nrow(known) == 0) {
    return(dense_prior(values, twins, classmb, 2)[1, ])
  }
  dense_joint(values, known, 2, random = ~time, classmb = classmb)[1, ]
}

dense_risk <- function(values, visits, landmark, horizon, cause, classmb = ~1) {
  hazards <- lapply(1:2, dense_causes, values = values, row = visits[1, ])
  weights <- dense_history(values, visits, landmark, classmb) * vapply(hazards, dense_survival, 0, landmark)
  sum(weights * vapply(hazards, dense_incidence, 0, cause, landmark, landmark + horizon)) / sum(weights)
}

# A `result` must have the estimates that `f` gives for coef(), and their limits by the delta method.
expect_delta_method <- function(result, fit, f, link = "logit") {
  estimate <- unname(f(coef(fit)))
  slopes <- numeric_jacobian(f, coef(fit), 1e-4)
  link <- make.link(link)
  half <- qnorm(0.975) * sqrt(rowSums(unname(slopes %*% vcov(fit) * slopes))) / link$mu.eta(link$linkfun(estimate))
  expect_equal(result$estimate, estimate, tolerance = 1e-6)
  expect_equal(result$conf.low, link$linkinv(link$linkfun(estimate) - half), tolerance = 1e-4)
  expect_equal(result$conf.high, link$linkinv(link$linkfun(estimate) + half), tolerance = 1e-4)
}

# Two spells for those who are followed past age 2, when `x` rises by 1.
two_spells <- function(data) {
  subjects <- one_row_each(data)
  later <- subjects[subjects$exit > 2, ]
  rbind(
    with(subjects, data.frame(id, start = 0, stop = pmin(exit, 2), status = status * (exit <= 2), x)),
    with(later, data.frame(id, start = 2, stop = exit, status, x = x + 1))
  )
}

fit_spells <- function(data = risk_data()) {
  visits <- data[c("id", "time", "age", "y")]
  fit_risk(visits, Surv(start, stop, status) ~ x, start_stop = TRUE, event_data = two_spells(data))
}
