# Data with events, and a slow likelihood for them, from the help page and the names of coef().

# growth_data() with Weibull event times, whose hazard `x` raises by 0.5 on the log scale. `status` has
# two causes, `dead` is either, and visits end with follow-up. `entry` is before `exit`, and selects no one.
cohort_data <- function(n = 120, seed = 1, shapes = c(1.2, 2), scales = c(7, 3.5), shares = c(0.6, 0.4)) {
  data <- growth_data(n, seed, shares)
  withr::local_seed(seed + 1)
  first <- data[!duplicated(data$id), ]
  shape <- shapes[first$truth]
  event <- stats::rweibull(n, shape, scales[first$truth] * exp(-0.5 * first$x / shape))
  exit <- pmin(event, stats::runif(n, 4, 8))
  own <- data.frame(
    exit = exit, dead = event == exit, status = (event == exit) * sample(2, n, TRUE),
    entry = exit * stats::runif(n, 0, 0.6) * (stats::runif(n) < 0.7), z = stats::rbinom(n, 1, 0.5)
  )
  data <- cbind(data, own[data$id, ])
  `rownames<-`(data[data$time < data$exit, ], NULL)
}

one_row_each <- function(data) {
  data[!duplicated(data$id), ]
}

fit_cohort <- function(data = cohort_data(), survival = Surv(exit, dead) ~ x, ..., fixed = y ~ time, ng = 2,
                       control = seeded(starts = 6)) {
  fit_joint(fixed, data, "id", "time", ng, survival = survival, control = control, ...)
}

# The model at arbitrary parameters, away from any maximum and any boundary.
evaluate_cohort <- function(...) {
  evaluate <- function(start, control) suppressWarnings(fit_cohort(..., start = start, control = control))
  values <- coef(evaluate(NULL, seeded(starts = 1, max_iterations = 1)))
  withr::local_seed(1)
  ranges <- list(
    `^membership|hazard:` = c(-0.7, 0.7), `var[(]|shape` = c(0.7, 1.6), `cov[(]` = c(-0.1, 0.1), scale = c(3, 8),
    `rate[(]|weight` = c(0.05, 0.3)
  )
  for (pattern in names(ranges)) {
    chosen <- grepl(pattern, names(values))
    values[chosen] <- stats::runif(sum(chosen), ranges[[pattern]][1], ranges[[pattern]][2])
  }
  fit <- evaluate(values, seeded(max_iterations = 0))
  expect_equal(coef(fit), values, tolerance = 1e-8)
  fit
}

# The parameters of one of several outcomes or causes, named as if it were the only one.
values_of <- function(values, name) {
  own <- values[startsWith(names(values), paste0(name, ":"))]
  stats::setNames(own, substring(names(own), nchar(name) + 2))
}

# The baseline's `rate` and `cumulative` hazard in class k, as functions of times.
dense_baseline <- function(values, k, hazard, knots) {
  value <- function(terms) vapply(paste0("baseline:", terms), coefficient, 0, values = values, k = k)
  if (hazard == "weibull") {
    cumulative <- function(t) -pweibull(t, value("shape"), value("scale"), lower.tail = FALSE, log.p = TRUE)
    rate <- function(t) dweibull(t, value("shape"), value("scale")) * exp(cumulative(t))
    return(list(rate = rate, cumulative = cumulative))
  }
  low <- knots[-length(knots)]
  high <- knots[-1]
  rate <- if (hazard == "piecewise") {
    function(t) value(paste0("rate(", low, " to ", high, ")"))[cut(t, knots, include.lowest = TRUE)]
  } else {
    basis <- function(t) splines::bs(t, knots = low[-1], Boundary.knots = range(knots), intercept = TRUE)
    function(t) drop(basis(t) %*% value(paste0("weight", seq_len(length(knots) + 2))))
  }
  # Gauss's rule with two points is exact for a cubic.
  piece <- function(t, low, high) {
    half <- (pmin(pmax(t, low), high) - low) / 2
    half * (rate(low + half * (1 - sqrt(1 / 3))) + rate(low + half * (1 + sqrt(1 / 3))))
  }
  list(rate = rate, cumulative = function(t) Reduce(`+`, Map(piece, list(t), low, high)))
}

# The hazard's `rate` and `cumulative` in class k, as functions of a time for each row of `data`.
dense_hazard <- function(values, k, data, covariates = ~x, hazard = "weibull", knots = NULL) {
  frame <- model.frame(covariates, data)
  x <- model.matrix(covariates, frame)[, -1, drop = FALSE]
  effects <- vapply(sprintf("hazard:%s", colnames(x)), coefficient, 0, values = values, k = k)
  offset <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
  ratio <- exp(drop(x %*% effects) + coefficient(values, k, "hazard:class", 0) + offset)
  lapply(dense_baseline(values, k, hazard, knots), function(f) function(t) unname(ratio * f(t)))
}

# A row for each subject and a column for each class.
by_classes <- function(ng, of_class) {
  do.call(cbind, lapply(seq_len(ng), of_class))
}

# The probability of no event by the `times`, times the hazard then for those who have `ended`.
dense_event <- function(values, ng, subjects, times, ended = FALSE, ...) {
  by_classes(ng, function(k) {
    hazard <- dense_hazard(values, k, subjects, ...)
    exp(-hazard$cumulative(times)) * if (any(ended)) hazard$rate(times)^ended else 1
  })
}

# `joint` is prior times likelihood, and `entered` is prior times the probability of living to enter.
expect_joint_likelihood <- function(fit, joint, entered = matrix(1), weights = 1) {
  expect_equal(loglik(fit), sum(weights * log(rowSums(joint) / rowSums(entered))), tolerance = 1e-10)
  expect_equal(unname(as.matrix(class_probs(fit)[-(1:2)])), unname(joint / rowSums(joint)), tolerance = 1e-8)
  if (identical(weights, 1)) with_own_engine(fit, function(engine) expect_right_derivatives(fit, engine))
}
