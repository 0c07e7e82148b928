# Simulation-based calibration of sample_posterior() (Talts et al. 2018). Parameters are drawn from a fixed prior, and
# data from them. If the sampler is right, a true value's rank among the posterior draws is uniform. Every quantity
# is one that does not depend on the labels.
#   Rscript inst/studies/calibration.R [data sets] [model ...]
library(trajmix)

dirichlet <- function(size, concentration) proportions(rgamma(size, concentration))
of_classes <- function(values, term) values[paste0("class", 1:2, ":", term)]

# Each has a `prior`; `draw()`, which gives true `values`, named as in the draws, and a `fit`; and the `quantities`.
models <- list()

models$growth <- list(
  prior = trajmix_prior(
    share = prior_dirichlet(4), fixed = prior_normal(0, c(`(Intercept)` = 3, time = 1)),
    random = prior_half_normal(0.7), correlation = prior_lkj(2), residual = prior_lognormal(0.7, 0.3)
  ),
  draw = function() {
    share <- dirichlet(2, 4)
    curves <- rbind(rnorm(2, 0, 3), rnorm(2, 0, 1))
    sd <- abs(rnorm(2, 0, 0.7))
    correlation <- 2 * rbeta(1, 2, 2) - 1
    residual <- rlnorm(1, log(0.7), 0.3)
    root <- sd * rbind(c(1, 0), c(correlation, sqrt(1 - correlation^2)))
    own <- curves[, sample(2, 60, TRUE, share)] + root %*% matrix(rnorm(120), 2)
    data <- expand.grid(time = 0:3, id = 1:60)
    data$y <- rnorm(240, own[1, data$id] + own[2, data$id] * data$time, residual)
    values <- c(share, t(curves), sd^2, correlation, residual^2)
    names(values) <- c(
      outer(c("class1:", "class2:"), c("share", "(Intercept)", "time"), paste0),
      "var(Intercept)", "var(time)", "cor(Intercept, time)", "var(residual)"
    )
    list(values = values, fit = fit_lcmm(y ~ time, data, "id", "time", 2, random = ~time))
  },
  quantities = function(values) {
    share <- of_classes(values, "share")
    intercept <- of_classes(values, "(Intercept)")
    slope <- of_classes(values, "time")
    c(
      `larger share` = max(share), `mean intercept` = sum(share * intercept), `mean slope` = sum(share * slope),
      `lower intercept` = min(intercept), `gap in slopes` = max(slope) - min(slope),
      values[c("var(Intercept)", "var(time)", "cor(Intercept, time)", "var(residual)")]
    )
  }
)

models$logit <- list(
  prior = trajmix_prior(
    share = prior_dirichlet(4), membership = prior_normal(0, 1),
    fixed = prior_normal(0, c(`(Intercept)` = 1.5, time = 0.5))
  ),
  draw = function() {
    # The shares are those at the mean of the covariate, which is 0.
    x <- rep(c(-1, 1), 40)
    odds <- c(qlogis(rbeta(1, 4, 4)), rnorm(1))
    curves <- rbind(rnorm(2, 0, 1.5), rnorm(2, 0, 0.5))
    second <- plogis(odds[1] + odds[2] * x)
    own <- curves[, 1 + rbinom(80, 1, second)]
    data <- transform(expand.grid(time = -3:4, id = 1:80), x = x[id])
    data$y <- rbinom(640, 1, plogis(own[1, data$id] + own[2, data$id] * data$time))
    values <- c(1 - mean(second), mean(second), t(curves), odds[2])
    names(values) <- c(outer(c("class1:", "class2:"), c("share", "(Intercept)", "time"), paste0), "membership2:x")
    fit <- fit_gbtm(y ~ 1, data, "id", "time", 2, order = 1, family = binomial(), classmb = ~x)
    list(values = values, fit = fit)
  },
  quantities = function(values) {
    share <- of_classes(values, "share")
    intercept <- of_classes(values, "(Intercept)")
    slope <- of_classes(values, "time")
    c(
      `larger share` = max(share), `risk at 0` = sum(share * plogis(intercept)),
      `risk at 4` = sum(share * plogis(intercept + 4 * slope)), `lower intercept` = min(intercept),
      `higher slope` = max(slope), `size of the log odds ratio` = abs(values[["membership2:x"]]),
      `log odds ratio times gap` = values[["membership2:x"]] * unname(diff(intercept))
    )
  }
)

items <- paste0("y", 1:5)
item_names <- outer(items, 1:2, sprintf, fmt = "%s:class%d:1")
stay_names <- sprintf("to%d:from %d", 1:2, 1:2)

models$transitions <- list(
  prior = trajmix_prior(share = prior_dirichlet(4), item = prior_dirichlet(1), transition = prior_dirichlet(2)),
  draw = function() {
    share <- dirichlet(2, 4)
    yes <- matrix(runif(10), 5)
    stay <- rbeta(2, 2, 2)
    move <- function(status, wave) ifelse(runif(80) < stay[status], status, 3 - status)
    status <- unlist(Reduce(move, 2:3, sample(2, 80, TRUE, share), accumulate = TRUE))
    data <- expand.grid(id = 1:80, wave = 1:3)
    data[items] <- as.data.frame(matrix(rbinom(1200, 1, t(yes[, status])), 240))
    values <- setNames(c(share, yes, stay), c("class1:share", "class2:share", item_names, stay_names))
    # An item that everyone answers alike cannot be fitted. Leaving out data by their own values keeps ranks uniform.
    is_usable <- all(colMeans(data[items]) %% 1 > 0)
    if (is_usable) list(values = values, fit = fit_lta(items, data, "id", "wave", 2, stationary = TRUE)) else Recall()
  },
  quantities = function(values) {
    share <- of_classes(values, "share")
    yes <- matrix(values[item_names], 5)
    stay <- values[stay_names]
    c(
      `larger share` = max(share), `item 1 at first` = sum(share * yes[1, ]), `item 2, lower` = min(yes[2, ]),
      `item 3, gap` = abs(diff(yes[3, ])), `gaps of items 4 and 5` = diff(yes[4, ]) * diff(yes[5, ]),
      `staying at first` = sum(share * stay), `staying, lower` = min(stay)
    )
  }
)

# From 0 to 99, with the share of the draws that followed a divergence.
ranks <- function(model) {
  truth <- suppressWarnings(model$draw())
  posterior <- suppressWarnings(sample_posterior(
    truth$fit, model$prior, 1, 99,
    warmup = 300, thin = 10, control = trajmix_control(threads = 1, progress = FALSE)
  ))
  drawn <- apply(unclass(posterior::as_draws_matrix(posterior)), 1, model$quantities)
  c(rowSums(drawn < model$quantities(truth$values)), divergent = mean(posterior$iterations$divergent))
}

arguments <- commandArgs(trailingOnly = TRUE)
sets <- as.integer(c(arguments, 300)[1])
for (name in if (length(arguments) > 1) arguments[-1] else names(models)) {
  set.seed(1)
  seconds <- system.time(found <- replicate(sets, ranks(models[[name]])))[["user.self"]]
  cat("\n", name, ": ", sets, " data sets in ", round(seconds), " s; ", sum(found["divergent", ] > 0), sep = "")
  cat(" had a divergence\n")
  print(digits = 3, t(apply(found[rownames(found) != "divergent", ], 1, function(rank) {
    test <- chisq.test(tabulate(rank %/% 10 + 1, 10))
    c(`chi-squared, 9 df` = unname(test$statistic), p = test$p.value, `in the middle 90%` = mean(rank %in% 5:94))
  })))
}
