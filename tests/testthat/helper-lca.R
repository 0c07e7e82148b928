# Three classes that differ on five binary items `b1` to `b5`, a nominal `colour`, an ordinal `grade`, two
# normal items and a count. `x` and `sex` predict the class; `b5` differs between the sexes by `bias`.
lca_data <- function(n = 500, seed = 1, missing = 0, bias = 0) {
  withr::local_seed(seed)
  data <- data.frame(x = stats::rnorm(n), sex = sample(c("f", "m"), n, replace = TRUE))
  logits <- cbind(0, -0.4 + 0.7 * data$x, -1.2 + 0.8 * (data$sex == "m"))
  class <- data$truth <- max.col(logits - log(-log(stats::runif(3 * n))), "first")
  for (j in 1:5) {
    logit <- stats::qlogis(lca_probabilities[j, class]) + bias * (j == 5) * (data$sex == "m")
    data[[paste0("b", j)]] <- stats::rbinom(n, 1, stats::plogis(logit))
  }
  data$colour <- c("red", "green", "blue")[ifelse(stats::runif(n) < 0.6, class, sample.int(3, n, replace = TRUE))]
  data$grade <- cut(class + stats::rlogis(n), c(-Inf, 1.5, 2.5, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  data$height <- stats::rnorm(n, c(160, 170, 180)[class], 6)
  data$score <- stats::rnorm(n, c(0, 2, -1)[class], c(1, 0.6, 1.4)[class])
  data$count <- stats::rpois(n, c(1, 4, 2)[class])
  for (item in names(data)[-(1:3)]) data[[item]][stats::runif(n) < missing] <- NA
  data
}

lca_probabilities <- cbind(c(0.1, 0.15, 0.1, 0.2, 0.15), c(0.9, 0.85, 0.8, 0.9, 0.8), c(0.85, 0.9, 0.15, 0.1, 0.5))
binary_items <- paste0("b", 1:5)

fit_items <- function(data = lca_data(), items = binary_items, ng = 2, ..., control = seeded(starts = 6)) {
  fit_lca(items, data, ng, ..., control = control)
}

# The distinct rows, with their number as `n`.
counted_patterns <- function(data) {
  key <- do.call(paste, data)
  cbind(data[!duplicated(key), , drop = FALSE], n = tabulate(match(key, unique(key))))
}

# A matrix of each subject's prior probability times their likelihood in each class, from reported values alone.
lca_joint <- function(fit, data) {
  profiles <- item_profiles(fit, by_category = !is.null(fit$model$blocks$b1))
  estimates <- tidy(fit)
  prior <- matrix(predict(fit, data, type = "prior")$estimate, nrow(data))
  prior * vapply(seq_len(ncol(prior)), function(k) {
    densities <- lapply(split(profiles[profiles$class == k, ], profiles$item[profiles$class == k]), function(own) {
      y <- data[[own$item[1]]]
      set <- function(table) if ("sex" %in% names(own)) table$sex else rep("", nrow(table))
      value <- own$estimate[match(paste(set(data), if (anyNA(own$category)) NA else y), paste(set(own), own$category))]
      variance <- estimates[estimates$outcome %in% own$item & estimates$part == "residual", ]
      if (nrow(variance) > 0) value <- stats::dnorm(y, value, sqrt(variance$estimate[variance$class %in% c(k, NA)]))
      if (own$item[1] == "count") value <- stats::dpois(y, value)
      replace(value, is.na(y), 1)
    })
    Reduce(`*`, densities)
  }, numeric(nrow(data)))
}
