# Bias and coverage of class_predictors() and distal_outcome(), at an entropy near 0.6.
#   Rscript inst/studies/stepwise.R [data sets] [methods besides the defaults, such as modal ml bch two_step]
library(trajmix)

subjects <- 1000
items <- paste0("u", 1:5)
chances <- c(0.265, 0.735)
truth <- c(predictor = 1, continuous = 1, binary = 1)
defaults <- c(predictor = "two_step", continuous = "bch", binary = "two_step")

draw <- function() {
  x <- rnorm(subjects)
  second <- rbinom(subjects, 1, plogis(-0.5 + x))
  answers <- matrix(rbinom(5 * subjects, 1, chances[second + 1]), subjects, dimnames = list(NULL, items))
  data.frame(answers, x = x, z = rnorm(subjects, second), yes = rbinom(subjects, 1, plogis(second - 1)))
}

# The log odds ratio of membership, the difference of means, and the log odds ratio of the outcome.
estimate <- function(target, method, fit, data) {
  row <- switch(target,
    predictor = tidy(class_predictors(fit, ~x, data, method))[2, ],
    continuous = tidy(distal_outcome(fit, z ~ 1, data, method = method), "contrasts"),
    binary = tidy(distal_outcome(fit, yes ~ 1, data, method = method), "contrasts")[2, ]
  )
  c(if (target == "binary") log(row$estimate) else row$estimate, row$std.error)
}

arguments <- commandArgs(trailingOnly = TRUE)
sets <- as.integer(c(arguments, 2000)[1])
others <- if (length(arguments) > 1) arguments[-1] else "modal"
cases <- unique(data.frame(target = names(truth), method = c(unname(defaults), rep(others, each = 3))))

set.seed(1)
results <- replicate(sets, {
  data <- draw()
  # A start at the truth keeps the classes' numbers.
  fit <- fit_lca(items, data, ng = 2, start = c(-0.4, rep(chances, 5)))
  found <- suppressWarnings(mapply(estimate, cases$target, cases$method, MoreArgs = list(fit, data)))
  rbind(found, glance(fit)$entropy)
})

errors <- results[1, , ] - truth[cases$target]
cat(sprintf("%d data sets of %d subjects; mean entropy %.3f\n", sets, subjects, mean(results[3, , ])))
print(digits = 3, row.names = FALSE, cbind(
  cases,
  bias = rowMeans(errors), sd = apply(errors, 1, sd), mean_se = rowMeans(results[2, , ]),
  coverage = 100 * rowMeans(abs(errors) < qnorm(0.975) * results[2, , ])
))
