#' Goodness of fit of a latent class or transition analysis
#'
#' Compares the fit with the saturated model, in which each pattern of answers has its own probability in each
#' group. All items must have categories.
#'
#' @details
#' With missing answers the saturated model is fitted by maximum likelihood too, so the tests need only that
#' answers are missing at random. If `r` is the ratio of a subject's probabilities under the two models, G-squared
#' sums `2 log(r)` over subjects and Pearson's statistic sums `r - 1`. For complete answers these are the usual
#' formulas. The degrees of freedom count only what was observed: items that nobody answered together add none
#' for their association. The missing answers may have up to 2 million completions in all.
#'
#' There is no p-value where the chi-squared distribution does not apply: with covariates besides the `group`
#' (patterns are then pooled over them), with weights or clusters, and where the table has more cells than
#' subjects. [bivariate_residuals()] works in all these cases. A note warns where over a fifth of the cells have fewer
#' than 5 subjects with complete answers. G-squared can then reject a true model twice as often as it should, and
#' Pearson's statistic is the better guide.
#'
#' In a latent transition analysis a pattern is the answers at all waves, so the table is soon sparse. There is no one
#' table to test in continuous time, with covariates besides the `group`, or with a model of dropout.
#'
#' @param fit A fit from [fit_lca()] or [fit_lta()].
#' @return A data frame with a row for each `test`: its `statistic`, `df` and `p.value`. It prints with notes on
#'   how far to trust them.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' goodness_of_fit(fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2))
#' @export
goodness_of_fit <- function(fit) {
  frame <- items_frame(fit)
  sizes <- category_counts(fit$model)
  if (any(sizes == 0)) {
    abort(
      "argument", "These tests need items with categories, unlike ", ticked(names(sizes)[sizes == 0]),
      ". Use `bivariate_residuals()`."
    )
  }
  expected_of <- pattern_function(fit, frame)
  # A subject's waves go side by side.
  answers <- matrix(t(answer_codes(fit$model, frame)), length(frame$ids), byrow = TRUE)
  is_asked <- colSums(!is.na(answers)) > 0
  sizes <- rep_len(sizes, ncol(answers))[is_asked]
  answers <- answers[, is_asked, drop = FALSE]
  counted <- which(frame$weights > 0)
  tables <- lapply(split(counted, group_numbers(fit$model, frame)[counted]), pattern_table, answers, frame$weights)
  completions <- sum(unlist(lapply(tables, function(table) completion_counts(table$answers, sizes))))
  if (anyNA(answers)) check_completions(completions, sizes)
  ratios <- unlist(lapply(tables, function(table) log(saturated_probabilities(table, sizes)) - expected_of(table)))
  counts <- unlist(lapply(tables, `[[`, "counts"))
  statistic <- pmax(c(2 * sum(counts * ratios), sum(counts * expm1(ratios))), 0)
  cells <- sum(vapply(tables, function(table) observable_cells(unique(!is.na(table$answers)), sizes), 0))
  df <- cells - length(tables) - nrow(fit$vcov)
  obstacles <- test_obstacles(fit, cells, df)
  if (has_covariates(fit$model) || has_silent_class(fit$model)) df <- NA_real_
  p <- if (length(obstacles) == 0) stats::pchisq(statistic, df, lower.tail = FALSE) else NA_real_
  new_result(
    data.frame(test = c("G-squared", "Pearson"), statistic = statistic, df = df, p.value = p), "trajmix_goodness",
    title = "Goodness of fit to the table of answers",
    notes = c(
      table_note(fit, length(counts), cells, anyNA(answers)),
      if (length(obstacles) == 0) sparseness_note(tables, cells) else obstacles[1]
    )
  )
}

items_frame <- function(fit) {
  check_fit(fit)
  if (!has_items(fit$model)) abort_model(fit, c("fit_lca", "fit_lta"), feature = "items")
  fit_frame(fit)
}

# 0 for an item without categories.
category_counts <- function(model) {
  vapply(outcome_blocks(model), function(block) length(block$family$categories), 0L)
}

has_covariates <- function(model) {
  length(setdiff(part_columns(model$structure), model$group)) > 0
}

group_numbers <- function(model, frame) {
  group <- if (is.null(model$group)) rep(1L, length(frame$ids)) else frame$subjects[[model$group]]
  match(group, unique(group))
}

# A row for each of the classed_units() and a column for each item, with categories counted from 1.
answer_codes <- function(model, frame) {
  unanswered <- rep(NA_real_, length(classed_units(model, frame)$subject))
  do.call(cbind, lapply(seq_along(outcome_blocks(model)), function(number) {
    matrices <- frame$matrices[[number + 1]]
    codes <- if (is.null(matrices$code)) matrices$y else matrices$code + 1
    replace(unanswered, class_units(model, frame, number), codes)
  }))
}

# The distinct `answers` of some `subjects`, their `counts`, and the `first` subject who gave each.
pattern_table <- function(subjects, answers, weights) {
  own <- answers[subjects, , drop = FALSE]
  key <- do.call(paste, unname(asplit(own, 2)))
  counts <- c(rowsum(weights[subjects], key, reorder = FALSE))
  is_new <- !duplicated(key)
  list(subjects = subjects, answers = own[is_new, , drop = FALSE], counts = counts, first = subjects[is_new])
}

# A function that gives the model's log probability of each pattern in the table of one group.
pattern_function <- function(fit, frame) UseMethod("pattern_function", last_block(fit$model))

#' @export
pattern_function.trajmix_chain <- function(fit, frame) {
  model <- fit$model
  chain <- chain_block(fit)
  reasons <- c(
    "in continuous time each subject has their own visits" = chain$continuous,
    "covariates give each subject their own probabilities" =
      has_covariates(model) || !all(part_columns(chain) %in% c(model$group, model$time)),
    "under a model of dropout the answers are not missing at random" = !is.na(dropout_number(model))
  )
  if (any(reasons)) {
    abort(
      "argument", "There is no one table of answers to test, because ", names(which(reasons))[1],
      ". Use `bivariate_residuals()`."
    )
  }
  loglik <- fit_results(fit, frame, "loglik")$loglik
  function(table) loglik[table$first]
}

#' @export
pattern_function.default <- function(fit, frame) {
  prior <- prior_function(fit, frame$subjects, frame$first)(fit$parameters$table)
  views <- outcome_views(fit)
  function(table) {
    shares <- colSums(prior[table$subjects, , drop = FALSE] * frame$weights[table$subjects]) / sum(table$counts)
    joint <- matrix(shares, length(table$counts), length(shares), byrow = TRUE)
    scale <- 0
    for (j in which(colSums(!is.na(table$answers)) > 0)) {
      by_category <- do.call(rbind, category_means(views[[j]], take_rows(frame$subjects, table$subjects[1])))
      known <- which(!is.na(table$answers[, j]))
      joint[known, ] <- joint[known, ] * by_category[table$answers[known, j], ]
      scale <- scale + log(rowSums(joint))
      joint <- joint / rowSums(joint)
    }
    scale
  }
}

# For each category of the item in focus, or else for its mean: a row for each of `data`, by class.
category_means <- function(fit, data) {
  block <- focused_block(fit)
  cells <- focused_cells(fit)(fit$parameters$table)
  lapply(seq_len(max(1, length(block$family$categories))), function(category) {
    block$category <- if (!is.null(block$family$categories)) category
    mean_function(block, data, seq_len(nrow(data)))(cells)
  })
}

# The reasons for which the statistics have no chi-squared distribution.
test_obstacles <- function(fit, cells, df) {
  reasons <- c(
    "the fit is not at a proper maximum" = !is_converged(fit),
    "a posterior mode is not the maximum of the likelihood" = is_penalised(fit),
    "the table is pooled over the covariates" = has_covariates(fit$model),
    "the model is not identified" = "not_identified" %in% names(fit_cautions(fit)),
    "an observed class leaves some patterns impossible" = has_silent_class(fit$model),
    "the model leaves no degrees of freedom" = df <= 0,
    "weights and clusters change the distribution of the statistics" = fit$robust,
    "the table is too sparse; see `bivariate_residuals()`" = cells > fit$sample$subjects
  )
  sprintf("There is no p-value, because %s.", names(which(reasons)))
}

table_note <- function(fit, patterns, cells, has_missing) {
  paste0(
    counted(fit$sample$subjects, "subject"), " gave ", counted(patterns, "pattern"),
    if (has_missing) " (some incomplete)", ", in a table of ", format(cells, digits = 3, big.mark = ","), " cells."
  )
}

# Cochran's rule. The mean count is no guide, since distinct classes put most subjects in a few cells.
sparseness_note <- function(tables, cells) {
  filled <- vapply(tables, function(table) {
    is_complete <- stats::complete.cases(table$answers)
    sum(table$counts[is_complete | !any(is_complete)] >= least_expected)
  }, 0)
  if (sum(filled) < 0.8 * cells) {
    paste0(
      "It is sparse: ", cells - sum(filled), " cells have fewer than ", least_expected, " subjects. So the ",
      "chi-squared distribution is a poor guide, above all for G-squared."
    )
  }
}
