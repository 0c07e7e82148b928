# Each family in plain R: the log `density` of a row and a `draw`, from the linear predictor `eta(prefix)`
# and the other parameters `value(name)` of one class. `truth` is what data are drawn from.

two_curves <- function(first, second, prefix = "") {
  terms <- c("(Intercept)", "time", "dose")
  stats::setNames(c(first, second), paste0("class", rep(1:2, each = 3), ":", prefix, terms))
}

family_case <- function(family, truth, density, draw, formula = y ~ dose, residual = "equal") {
  arguments <- list(formula = formula, family = family, residual = residual)
  list(arguments = arguments, truth = c(`membership2:(Intercept)` = -0.4, truth), density = density, draw = draw)
}

normal_case <- function(family, spread, min = -Inf, max = Inf) {
  sd <- function(value) if (is.na(value("sd(residual)"))) sqrt(value("var(residual)")) else value("sd(residual)")
  family_case(
    family, c(two_curves(c(1, 0.3, 1), c(6, -0.4, -1)), spread),
    density = function(data, eta, value) {
      inside <- stats::dnorm(data$y, eta(), sd(value), log = TRUE)
      above <- stats::pnorm(max, eta(), sd(value), lower.tail = FALSE, log.p = TRUE)
      ifelse(data$y == min, stats::pnorm(min, eta(), sd(value), log.p = TRUE), ifelse(data$y == max, above, inside))
    },
    draw = function(data, eta, value) pmin(pmax(stats::rnorm(nrow(data), eta(), sd(value)), min), max),
    residual = if (length(spread) > 1) "class" else "equal"
  )
}

count_case <- function(family, extras = NULL, ...) {
  size <- function(value) if (is.na(value("dispersion"))) Inf else 1 / value("dispersion")
  family_case(
    family, c(two_curves(c(0.5, 0.1, 0.4), c(2.8, -0.1, -0.3)), extras),
    density = function(data, eta, value) {
      zero <- stats::plogis(eta("zero:"))
      count <- stats::dnbinom(data$y, size(value), mu = exp(eta()), log = TRUE) + log1p(-zero)
      ifelse(data$y == 0 & zero > 0, log(zero + exp(count)), count)
    },
    draw = function(data, eta, value) {
      counts <- stats::rnbinom(nrow(data), min(size(value), 1e9), mu = exp(eta()))
      counts * (stats::rlogis(nrow(data)) > eta("zero:"))
    },
    ...
  )
}

# `chances(eta, value)` has a column for each of the `levels`.
category_case <- function(family, truth, levels, chances) {
  family_case(
    family, truth,
    density = function(data, eta, value) log(chances(eta, value)[cbind(seq_len(nrow(data)), match(data$y, levels))]),
    draw = function(data, eta, value) apply(chances(eta, value), 1, function(p) sample(levels, 1, prob = p))
  )
}

ordinal_case <- function(family, probability) {
  cuts <- c(`threshold(2|3)` = 1, `threshold(3|5)` = 2.2)
  category_case(family, c(two_curves(c(-1, 0.2, 0.5), c(3, -0.2, -0.5)), cuts), c(1, 2, 3, 5), function(eta, value) {
    at_least <- cbind(1, probability(outer(eta(), c(0, vapply(names(cuts), value, 0)), `-`)), 0)
    at_least[, 1:4] - at_least[, 2:5]
  })
}

logit_curves <- two_curves(c(-2, 0.2, 0.6), c(2.5, -0.2, -0.6))

family_cases <- list(
  normal = normal_case(gaussian(), c(`var(residual)` = 2)),
  `censored below` = normal_case(censored_normal(min = 1), c(`sd(residual)` = 1.5), min = 1),
  `censored above` = normal_case(censored_normal(max = 5), c(`sd(residual)` = 1.5), max = 5),
  `censored on both sides, by class` = normal_case(
    censored_normal(1, 5), c(`class1:sd(residual)` = 1.5, `class2:sd(residual)` = 0.8), 1, 5
  ),
  Poisson = count_case(poisson(), formula = y ~ dose + offset(log(exposure))),
  `ZIP, shared` = count_case(zi_poisson(1, by_class = FALSE), c(`zero:(Intercept)` = -1.5, `zero:time` = 0.2)),
  `ZIP, by class` = count_case(
    zi_poisson(0:1), c(`class1:zero:(Intercept)` = -1, `class2:zero:(Intercept)` = -2, `class2:zero:time` = 0.3),
    formula = y ~ dose + offset(log(exposure))
  ),
  `ZIP in one class` = count_case(zi_poisson(c(-1, 0)), c(`class2:zero:(Intercept)` = -1)),
  `negative binomial` = count_case(neg_binomial(), c(dispersion = 0.4)),
  `inflated negative binomial` = count_case(
    zi_neg_binomial(by_class = FALSE), c(`zero:(Intercept)` = -1, `class1:dispersion` = 0.5, `class2:dispersion` = 0.2),
    residual = "class"
  ),
  binary = category_case(binomial(), logit_curves, 0:1, function(eta, value) stats::plogis(cbind(-eta(), eta()))),
  binomial = family_case(
    binomial(), logit_curves,
    density = function(data, eta, value) stats::dbinom(data$y, data$trials, stats::plogis(eta()), log = TRUE),
    draw = function(data, eta, value) stats::rbinom(nrow(data), data$trials, stats::plogis(eta())),
    formula = cbind(y, trials - y) ~ dose
  ),
  `ordinal logit` = ordinal_case(ordinal_logit(), stats::plogis),
  `ordinal probit` = ordinal_case(ordinal_probit(), stats::pnorm),
  nominal = category_case(
    nominal_logit(),
    c(two_curves(c(-2, 0.2, 0.5), c(1.5, 0, -0.5), "b:"), two_curves(c(-1.5, 0, -0.5), c(1, 0.2, 0.5), "c:")),
    c("a", "b", "c"), function(eta, value) proportions(exp(cbind(0, eta("b:"), eta("c:"))), 1)
  ),
  beta = family_case(
    beta_response(), c(logit_curves / 2, precision = 6),
    density = function(data, eta, value) {
      shapes <- value("precision") * stats::plogis(cbind(eta(), -eta()))
      stats::dbeta(data$y, shapes[, 1], shapes[, 2], log = TRUE)
    },
    draw = function(data, eta, value) {
      shapes <- value("precision") * stats::plogis(cbind(eta(), -eta()))
      stats::rbeta(nrow(data), shapes[, 1], shapes[, 2])
    }
  )
)

# Calls one of a case's functions for class `k`. A predictor without coefficients is minus infinity.
in_class <- function(action, coefficients, k, data, formula) {
  value <- function(name) c(stats::na.omit(coefficients[c(paste0("class", k, ":", name), name)]), NA)[[1]]
  x <- stats::model.matrix(~ time + I(time^2) + I(time^3) + dose, data)
  offset <- if ("exposure" %in% all.vars(formula)) log(data$exposure) else 0
  action(data, value = value, eta = function(prefix = "") {
    own <- vapply(paste0(prefix, colnames(x)), value, 0)
    if (is.na(own[1])) rep(-Inf, nrow(x)) else c(x %*% replace(own, is.na(own), 0)) + offset * (prefix == "")
  })
}

class_logits <- function(coefficients) {
  c(0, unname(coefficients[startsWith(names(coefficients), "membership")]))
}

# Each subject's log-likelihood, without membership covariates. The classes in `floors` have no curve.
plain_loglik <- function(case, coefficients, data, floors = NULL) {
  formula <- case$arguments$formula
  priors <- proportions(exp(class_logits(coefficients)))
  joint <- vapply(seq_along(priors), function(k) {
    at_floor <- k %in% floors
    densities <- if (at_floor) log(data$y == min(data$y)) else in_class(case$density, coefficients, k, data, formula)
    log(priors[k]) + rowsum(densities, data$id)
  }, numeric(length(unique(data$id))))
  top <- apply(joint, 1, max)
  top + log(rowSums(exp(joint - top)))
}

# Regular data have few distinct rows, which the core tallies. In irregular ones no row repeats.
family_data <- function(case, n = 150, visits = 6, irregular = FALSE, truth = case$truth, seed = 1) {
  withr::local_seed(seed)
  rows <- n * visits
  data <- data.frame(
    id = rep(seq_len(n), each = visits), time = seq_len(visits) - 1 + irregular * stats::runif(rows, 0, 0.8),
    dose = sample(0:1, rows, TRUE), exposure = sample(1:2, rows, TRUE), trials = sample(3:4, rows, TRUE)
  )
  logits <- class_logits(truth)
  data$truth <- sample(seq_along(logits), n, TRUE, exp(logits))[data$id]
  data$y <- unsplit(lapply(split(data, data$truth), function(rows) {
    in_class(case$draw, truth, rows$truth[1], rows, case$arguments$formula)
  }), data$truth)
  data
}

# The case's model, with any argument replaced.
fit_case <- function(case, data = family_data(case), ...) {
  arguments <- c(case$arguments, list(subject = "id", time = "time", ng = 2, order = 1, control = seeded()))
  changes <- list(...)
  arguments[names(changes)] <- changes
  do.call(fit_gbtm, c(arguments, list(data = data)))
}

evaluate_case <- function(case, data, start = case$truth, ...) {
  fit_case(case, data, start = start, control = seeded(max_iterations = 0), ...)
}

# A fifth of the subjects always have one value.
with_never_users <- function(data, value = min(data$y)) {
  data$y[data$id %% 5 == 0] <- value
  data
}
