# What every kind of fit promises, whatever its outcomes. `data` is what `fit` was made from, with a
# seeded control, and with no subject left out. The name begins the description of each test.
test_contract <- function(name, fit, data) {
  promises <- list(
    "estimates agree with each other" = expect_consistent_estimates,
    "classes are probabilities, in decreasing size" = expect_class_probabilities,
    "its coefficients give back its likelihood" = expect_restartable,
    "relabelling changes only the labels" = expect_relabelled_alike,
    "every method gives a result for each row" = expect_results_by_row,
    "its default prior is sound" = expect_sound_prior,
    "its posterior can be sampled" = expect_sampled,
    "it is a plain list that survives saving" = expect_plain_list
  )
  for (promise in names(promises)) {
    test_that(paste(name, "-", promise), {
      promises[[promise]](fit, data)
    })
  }
}

subject_count <- function(fit, data) {
  length(unique(with_row_numbers(fit$model, data)[[fit$model$subject]]))
}

# A chain has a class at each wave or, in continuous time, at each visit. Every row of its `data` has an answer.
class_count <- function(fit, data) {
  if (!has_chain(fit)) {
    return(subject_count(fit, data))
  }
  if (chain_block(fit)$continuous) nrow(data) else subject_count(fit, data) * length(unique(data[[fit$model$time]]))
}

expect_consistent_estimates <- function(fit, data) {
  names <- names(coef(fit))
  expect_false(anyDuplicated(names) > 0)
  expect_identical(dimnames(vcov(fit)), list(names, names))
  expect_identical(rownames(confint(fit)), names)
  expect_identical(attr(logLik(fit), "df"), length(names))
  rows <- match(coef(fit), tidy(fit)$estimate)
  expect_equal(tidy(fit)$std.error[rows], unname(sqrt(diag(vcov(fit)))))
  limits <- as.matrix(tidy(fit, conf.level = 0.8)[rows, c("conf.low", "conf.high")])
  expect_equal(limits, confint(fit, level = 0.8), ignore_attr = TRUE)
  expect_equal(BIC(fit), -2 * loglik(fit) + length(names) * log(subject_count(fit, data)))
  expect_equal(AIC(fit), -2 * loglik(fit) + 2 * length(names))
  expect_identical(nobs(fit), subject_count(fit, data))
}

expect_class_probabilities <- function(fit, data) {
  ng <- fit$model$ng
  probabilities <- class_probs(fit)
  matrix <- as.matrix(probabilities[paste0("prob", seq_len(ng))])
  second <- if (!is.null(fit$model$other)) paste0("second_", c("class", paste0("prob", seq_len(fit$model$other$ng))))
  keys <- c(fit$model$subject, if (has_chain(fit)) fit$model$time)
  types <- if (has_chain(fit)) chain_types(chain_block(fit))
  of_types <- if (isTRUE(types > 1)) c("type", paste0("type_prob", seq_len(types)))
  expect_named(probabilities, c(keys, "class", paste0("prob", seq_len(ng)), second, of_types))
  expect_equal(rowSums(matrix), rep(1, class_count(fit, data)))
  expect_identical(probabilities$class, max.col(matrix, "first"))
  expect_equal(class_probs(fit, data, given = "everything"), probabilities)
  # Only classes with the same constraints can change places.
  of_blocks <- -unlist(table_rows(fit$model)[c(1, chain_number(fit$model) + 1)])
  constraints <- apply(fit$parameters$index[of_blocks, , drop = FALSE] > 0, 2, toString)
  for (shares in split(class_shares(fit), constraints[class_columns(fit$model)])) expect_false(is.unsorted(-shares))
  if (ng > 1 && !fit$robust) {
    if (has_chain(fit)) matrix <- as.matrix(merge(data[keys], probabilities)[colnames(matrix)])
    expect_equal(glance(fit)$entropy, 1 + sum(matrix * log(matrix), na.rm = TRUE) / (nrow(matrix) * log(ng)))
  }
}

expect_restartable <- function(fit, data) {
  again <- update(fit, start = coef(fit), control = seeded(max_iterations = 0))
  expect_equal(loglik(again), loglik(fit))
  expect_equal(coef(again), coef(fit), tolerance = 1e-6)
  expect_identical(coef(update(fit)), coef(fit))
}

expect_relabelled_alike <- function(fit, data) {
  order <- c(seq_len(fit$model$ng)[-1], 1L)
  moved <- relabel_classes(fit, order)
  expect_equal(loglik(update(moved, start = coef(moved), control = seeded(max_iterations = 0))), loglik(fit))
  expect_equal(vcov(update(moved, start = moved)), vcov(moved), tolerance = 1e-3)
  columns <- paste0("prob", seq_along(order))
  expect_equal(class_probs(moved)[columns], class_probs(fit)[columns[order]], ignore_attr = TRUE)
  expect_equal(class_probs(moved, data, given = "everything"), class_probs(moved))
  limits <- function(fit) matrix(predict(fit, data[1, ], outcome = 1)$conf.low, length(order))
  expect_equal(limits(moved), limits(fit)[order, , drop = FALSE])
  expect_equal(fitted(moved), fitted(fit))
  expect_equal(tidy(relabel_classes(moved, order(order))), tidy(fit))
}

expect_results_by_row <- function(fit, data) {
  for (view in outcome_views(fit)) {
    outcome <- view$model$focus
    curves <- curve_views(fit, outcome)
    fitted <- fitted(fit, outcome = outcome)
    used <- which(!is.na(cbind(fitted)[, 1]))
    expect_identical(dim(cbind(fitted)), c(nrow(data), length(curves)))
    expect_equal(c(cbind(fitted + residuals(fit, outcome = outcome))[used, ]), observed_values(curves, data, used))
    expect_equal(predict(fit, type = "subject", outcome = outcome)$estimate, c(fitted))
    rows <- if (isTRUE(fit$model$is_timeless)) data
    expect_identical(nrow(predict(fit, rows, outcome = outcome)), view$model$ng * length(fitted))
    expect_identical(dim(simulate(fit, 2, seed = 1, outcome = outcome)), c(nrow(data), 2L))
  }
  augmented <- augment(fit)
  expect_equal(unlist(augmented[startsWith(names(augmented), ".fitted")]), c(fitted(fit)), ignore_attr = TRUE)
  expect_equal(unlist(augmented[startsWith(names(augmented), ".resid")]), c(residuals(fit)), ignore_attr = TRUE)
  expect_output(print(summary(fit)), "starts reached the best value")
  expect_s3_class(plot(fit), "ggplot")
}

# The outcome as its formula has it: a number, a proportion, or an indicator of each category.
observed_values <- function(curves, data, rows) {
  unlist(lapply(curves, function(view) {
    block <- focused_block(view)
    y <- eval(variables_of(block$designs$response$terms)[[1]][[2]], data[rows, ], baseenv())
    category <- if (identical(block$family$name, "bernoulli")) 2 else block$category
    if (!is.null(category)) y <- y == block$family$levels[category]
    as.double(if (is.matrix(y)) y[, 1] / rowSums(y) else y)
  }))
}

expect_plain_list <- function(fit, data) {
  copy <- unserialize(serialize(fit, NULL, refhook = function(reference) stop("holds a reference")))
  expect_identical(copy, fit)
  expect_identical(fit$format, 1L)
  expect_identical(predict(strip_data(copy), data), predict(fit, data))
}
