# Data and plain-R estimating equations for the stepwise analyses.

step_items <- paste0("u", 1:5)

# Two classes that `x` predicts, five binary items, and an outcome of each kind.
step_data <- function(n = 400, seed = 1, contrast = 0.6) {
  withr::local_seed(seed)
  x <- rnorm(n)
  second <- rbinom(n, 1, plogis(-0.5 + x))
  items <- matrix(rbinom(5 * n, 1, 0.5 + contrast * (second - 0.5)), n, dimnames = list(NULL, step_items))
  time <- rexp(n, 0.1 * exp(second + 0.3 * x))
  data.frame(
    id = sample(n) + 100, items, x = x, sex = sample(c("f", "m"), n, TRUE), site = rep_len(1:40, n),
    w = runif(n, 0.5, 2), z = rnorm(n, second + 0.5 * x), yes = rbinom(n, 1, plogis(-1 + 1.5 * second)),
    count = rpois(n, exp(0.7 * second)), kind = c("a", "b", "c")[1 + rbinom(n, 2, 0.3 + 0.3 * second)],
    exit = pmin(time, 12), dead = time < 12
  )
}

step_fit <- function(data, ...) {
  fit_lca(step_items, data, 2, ..., control = trajmix_control(starts = 4, seed = 1))
}

step_growth <- function(n = 300, seed = 2) {
  subjects <- step_data(n, seed)
  withr::local_seed(seed)
  second <- rbinom(n, 1, plogis(-0.5 + subjects$x))
  time <- rexp(n, 0.05 * exp(1.5 * second))
  subjects[c("z", "exit", "dead")] <- list(rnorm(n, second), pmin(time, 12), time < 12)
  data <- merge(subjects, data.frame(time = 0:3))
  own <- match(data$id, subjects$id)
  data$y <- second[own] * (0.5 + 0.5 * data$time) + rnorm(n, sd = 0.4)[own] + rnorm(4 * n, sd = 0.8)
  data
}

step_waves <- function(n = 300, seed = 3, waves = 3) {
  withr::local_seed(seed)
  x <- rnorm(n)
  status <- rbinom(n, 1, plogis(-0.5 + x))
  do.call(rbind, lapply(seq_len(waves), function(wave) {
    items <- matrix(rbinom(5 * n, 1, 0.2 + 0.6 * status), n, dimnames = list(NULL, step_items))
    data <- data.frame(id = seq_len(n), wave = wave, items, x = x, stress = rnorm(n), z = rnorm(n, status))
    status <<- rbinom(n, 1, plogis(-1 + 2 * status + 0.7 * data$stress))
    data
  }))
}

slopes_of <- function(f, at, step = 1e-4) {
  sapply(seq_along(at), function(j) (f(replace(at, j, at[j] + step)) - f(replace(at, j, at[j] - step))) / (2 * step))
}

# The root of stacked estimating `equations(theta)`, which have a row for each subject, and its sandwich.
solve_stacked <- function(equations, theta, weights = 1, cluster = NULL) {
  total <- function(theta) colSums(equations(theta) * weights)
  for (i in 1:60) {
    # The slopes are costly, so they serve for several steps.
    if (i %% 8 == 1) bread <- solve(slopes_of(total, theta))
    change <- drop(bread %*% total(theta))
    theta <- theta - change / max(1, abs(change))
    if (max(abs(change)) < 1e-6) break
  }
  stopifnot(max(abs(change)) < 1e-6)
  bread <- solve(slopes_of(total, theta))
  scores <- equations(theta) * weights
  if (!is.null(cluster)) scores <- rowsum(scores, cluster) * sqrt(1 + 1 / (length(unique(cluster)) - 1))
  list(estimate = theta, vcov = bread %*% crossprod(scores) %*% t(bread))
}

# The items' likelihood in each class, from five logits for each.
item_likelihoods <- function(data, logits) {
  answers <- if (is.matrix(data)) data else as.matrix(data[step_items])
  chances <- matrix(plogis(logits), 5)
  exp(answers %*% log(chances) + (1 - answers) %*% log(1 - chances))
}

item_logits <- function(fit) {
  items <- tidy(fit)[tidy(fit)$part == "item", ]
  qlogis(items$estimate[order(items$class)])
}

two_shares <- function(logit) {
  cbind(plogis(-logit), plogis(logit))
}

# All steps of a `method` at once. `density(beta)` is the last step's, by subject and class. The result has
# the estimates and covariance of `beta`. `x` is the design of the fit's membership.
plain_steps <- function(fit, data, method, density, beta, x = matrix(1, nrow(data)), ...) {
  membership <- unname(coef(fit)[seq_len(ncol(x))])
  parts <- consecutive(c(items = 10, shares = ncol(x), errors = 2 * ncol(x), last = length(beta)))
  answers <- as.matrix(data[step_items])
  theta <- c(item_logits(fit), membership, rbind(c(-2, 2), matrix(0, ncol(x) - 1, 2)), beta)
  prior <- if (method == "modal") two_shares(drop(x %*% membership)) else rep(fit$classes$share, each = nrow(x))
  is_second <- max.col(item_likelihoods(data, theta[1:10]) * prior, "first") == 2
  equations <- function(theta) {
    likelihoods <- item_likelihoods(answers, theta[1:10])
    prior <- two_shares(drop(x %*% theta[parts$shares]))
    posterior <- likelihoods * prior / rowSums(likelihoods * prior)
    residuals <- cbind(answers, answers) - rep(plogis(theta[1:10]), each = nrow(x))
    first <- cbind(posterior[, rep(1:2, each = 5)] * residuals, (posterior - prior)[, 2] * x)
    to_second <- plogis(x %*% matrix(theta[parts$errors], ncol(x)))
    misses <- posterior * (is_second - to_second)
    bch <- (is_second - to_second[, 1]) / (to_second[, 2] - to_second[, 1])
    last <- function(beta) {
      switch(method,
        two_step = log(rowSums(density(beta) * likelihoods)),
        ml = log(rowSums(density(beta) * (is_second * to_second + (1 - is_second) * (1 - to_second)))),
        bch = rowSums(log(density(beta)) * cbind(1 - bch, bch)),
        modal = rowSums(log(density(beta)) * cbind(!is_second, is_second))
      )
    }
    cbind(first, misses[, 1] * x, misses[, 2] * x, slopes_of(last, theta[parts$last]))
  }
  found <- solve_stacked(equations, theta, ...)
  list(estimate = found$estimate[parts$last], vcov = found$vcov[parts$last, parts$last])
}

# That a table has the estimates and standard errors of some linear `contrasts` of a plain solution.
expect_plain <- function(table, plain, contrasts = diag(length(plain$estimate)), link = identity) {
  expect_equal(link(table$estimate), drop(contrasts %*% plain$estimate), tolerance = 1e-4)
  expect_equal(table$std.error, sqrt(diag(contrasts %*% plain$vcov %*% t(contrasts))), tolerance = 1e-3)
}
