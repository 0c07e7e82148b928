penalised_classes <- function() {
  data <- withr::with_seed(1, {
    class <- rbinom(150, 1, 0.4)
    data.frame(matrix(rbinom(600, 1, c(0.15, 0.8)[class + 1]), 150), x = rnorm(150) + class, id = 1:150)
  })
  prior <- trajmix_prior(item = prior_dirichlet(8))
  list(data = data, fit = fit_lca(paste0("X", 1:4), data, ng = 2, subject = "id", prior = prior, control = seeded()))
}

test_that("the sandwich package gives a posterior mode the errors that vcov() does", {
  skip_if_not_installed("sandwich")
  fit <- penalised_classes()$fit
  expect_equal(unname(colSums(sandwich::estfun(fit))), numeric(length(coef(fit))))
  expect_equal(sandwich::sandwich(fit), vcov(fit, "sandwich"), tolerance = 1e-6)
})

test_that("a later step inherits the errors of a posterior mode", {
  made <- penalised_classes()
  # With no covariate, the second step finds the log odds of the classes given the items' probabilities.
  answers <- as.matrix(made$data[1:4])
  scores <- function(odds, items) {
    chances <- matrix(items, 4, byrow = TRUE)
    logs <- answers %*% log(chances) + (1 - answers) %*% log(1 - chances)
    plogis(odds + logs[, 2] - logs[, 1]) - plogis(odds)
  }
  items <- coef(made$fit)[-1]
  solved <- function(items) uniroot(function(odds) sum(scores(odds, items)), c(-3, 3), tol = 1e-12)$root
  odds <- solved(items)
  slopes <- vapply(seq_along(items), function(j) (solved(items + 1e-6 * (seq_along(items) == j)) - odds) / 1e-6, 0)
  own <- scores(odds, items) / sum(scores(odds, items) - scores(odds + 1e-6, items)) * 1e-6
  passed <- scale(subject_scores(made$fit), scale = FALSE) %*% vcov(made$fit, "information")[, -1]
  variance <- sum(own^2) + 2 * sum(own * passed %*% slopes) + slopes %*% vcov(made$fit, "sandwich")[-1, -1] %*% slopes
  found <- tidy(class_predictors(made$fit, ~1, made$data, method = "two_step"))
  expect_equal(found$std.error[1], sqrt(drop(variance)), tolerance = 1e-3)
})

test_that("a link has its own priors outside a latent process too", {
  data <- growth_data()
  prior <- trajmix_prior(link_shape = prior_lognormal(3, 0.001))
  fit <- fit_gbtm(y ~ 1, data, "id", "time", ng = 1, order = 1, family = beta_link(), prior = prior, control = seeded())
  expect_equal(unname(coef(fit)[c("link:shape1", "link:shape2")]), c(3, 3), tolerance = 0.01)
  expect_setequal(priors_used(fit)$group, c("fixed", "link_shape", "link_size"))
})
