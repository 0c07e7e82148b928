# Reading plots, and their numbers computed by hand.

expect_draws <- function(plot) {
  withr::local_pdf(NULL)
  withr::local_options(lifecycle_verbosity = "warning")
  testthat::expect_silent(print(plot))
}

# The data given to the first layer that has `column`.
layer_with <- function(plot, column) {
  Find(function(data) column %in% names(data), lapply(plot$layers, function(layer) layer$data))
}

caption_of <- function(plot) {
  gsub("\n", " ", plot$labels$caption)
}

# By class and then time.
means_by_hand <- function(fit, data, values, weights = 1) {
  probabilities <- class_probs(fit)[match(data$id, class_probs(fit)$id), -(1:2), drop = FALSE]
  values <- matrix(values, nrow(data), ncol(probabilities))
  unname(unlist(lapply(seq_along(probabilities), function(k) {
    weight <- probabilities[[k]] * weights
    tapply(weight * values[, k], data$time, sum) / tapply(weight, data$time, sum)
  })))
}

# Two classes, one flat and low and one rising, with outcomes of many families. `second` follows other classes.
plot_data <- function(n = 150, visits = 6) {
  withr::local_seed(3)
  data <- data.frame(id = rep(seq_len(n), each = visits), time = seq_len(visits) - 1)
  size <- nrow(data)
  data$rises <- data$id %% 3 == 0
  eta <- ifelse(data$rises, 0.6 * data$time, -1.5)
  data$x <- stats::rbinom(size, 1, 0.4)
  data$exposure <- stats::runif(size, 0.2, 3)
  data$trials <- sample(0:6, size, replace = TRUE)
  data$normal <- eta + stats::rnorm(size)
  data$binary <- ifelse(stats::runif(size) < stats::plogis(eta + data$x), "yes", "no")
  data$count <- stats::rpois(size, data$exposure * exp(eta / 2))
  data$hits <- stats::rbinom(size, data$trials, stats::plogis(eta))
  data$grade <- cut(eta + stats::rlogis(size), c(-Inf, -1, 1, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  data$share <- stats::plogis(eta / 2 + stats::rnorm(size, sd = 0.5))
  data$second <- 3 * (data$id %% 2) + stats::rnorm(size)
  data$date <- as.Date("2015-01-01") + 365 * data$time
  data
}

fit_plot_data <- function(formula, family, data = plot_data(), order = 1, ...) {
  fit_gbtm(formula, data, "id", "time", 2, order = order, family = family, control = seeded(starts = 4), ...)
}
