# The kernels take four columns and four visits at a time, and tally the observations that recur.

long_counts <- function(irregular) {
  set.seed(4)
  visits <- sample(19, 150, replace = TRUE)
  data <- data.frame(id = rep(seq_along(visits), visits), time = sequence(visits) / 10)
  # Half of the rows recur in any case, so that one subject has both kinds.
  data$x <- stats::rbinom(nrow(data), 1, 0.5) * if (irregular) stats::rnorm(nrow(data)) else 1
  data$exposure <- sample(2, nrow(data), replace = TRUE)
  data$y <- stats::rpois(nrow(data), data$exposure * exp(sin(2 * data$time) + 0.3 * data$x))
  data
}

test_that("one class is glm(), for any number of columns and visits", {
  for (irregular in c(FALSE, TRUE)) {
    data <- long_counts(irregular)
    for (order in 2:5) {
      peer <- stats::glm(y ~ poly(time, order, raw = TRUE) + x + offset(log(exposure)), stats::poisson(), data)
      for (kernels in c("fastest", "baseline")) {
        fit <- fit_gbtm(y ~ x + offset(log(exposure)), data, "id", "time",
          order = order, family = stats::poisson(), control = trajmix_control(vector_kernels = kernels)
        )
        expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-9)
        expect_equal(unname(vcov(fit)), unname(vcov(peer)), tolerance = 1e-3)
        expect_equal(predict(fit, data)$estimate, unname(fitted(peer)), tolerance = 1e-5)
        # With the right information, the steps are Newton's.
        expect_lt(starts(fit)$iterations[1], 12)
      }
    }
  }
})

test_that("a censored normal is survreg()'s, whether its observations are summed, tallied or single", {
  skip_if_not_installed("survival")
  for (irregular in c(FALSE, TRUE)) {
    data <- long_counts(irregular)
    latent <- stats::rnorm(nrow(data), 2 * sin(2 * data$time) + data$x + data$exposure)
    # Rounded values recur, and so are tallied.
    data$y <- pmin(pmax(ifelse(data$id %% 3 == 0, round(latent), latent), 0), 4)
    limits <- with(data, survival::Surv(replace(y, y == 0, NA), replace(y, y == 4, NA), type = "interval2"))
    for (order in c(1, 4)) {
      peer <- survival::survreg(limits ~ poly(time, order, raw = TRUE) + x + offset(exposure), data, dist = "gaussian")
      for (kernels in c("fastest", "baseline")) {
        fit <- fit_gbtm(y ~ x + offset(exposure), data, "id", "time",
          order = order, family = censored_normal(0, 4), control = trajmix_control(vector_kernels = kernels)
        )
        means <- seq_along(coef(peer))
        expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-9)
        expect_equal(unname(vcov(fit)[means, means]), unname(vcov(peer)[means, means]), tolerance = 1e-3)
        expect_lt(starts(fit)$iterations[1], 12)
      }
    }
  }
})
