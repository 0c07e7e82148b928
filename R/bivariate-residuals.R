#' Local dependence between items
#'
#' A latent class analysis assumes that items are independent within a class. This checks each pair of items,
#' among the subjects who answered both.
#'
#' @details
#' The bivariate residual, `bvr`, is Pearson's statistic for the pair's table of observed and expected counts,
#' over `(rows - 1) (columns - 1)`. It is given for items with categories, and has no known distribution: values
#' well below 3.84 can be significant.
#'
#' The test is a score test that the products of the two items' residuals within classes have a mean of zero.
#' It allows for the estimated parameters, covariates, groups, weights, clusters and answers missing at random.
#' With rare answers, or only a few hundred subjects, it rejects too often. With clusters it needs many more of
#' them than degrees of freedom. There is no test for a pair whose table the model must fit exactly.
#'
#' In a latent transition analysis a pair is two items at the same wave. Tables and residuals are summed over the waves,
#' given the status and any random intercept, and the test allows for a subject's several waves. It does not look for
#' dependence between waves.
#'
#' @param fit A fit from [fit_lca()] or [fit_lta()].
#' @param x The result of `bivariate_residuals()`.
#' @param max_pairs Whole number: the most pairs to print.
#' @param ... Not used.
#' @return A data frame with a row for each pair, the most significant first: `item1`, `item2`, the `subjects`,
#'   `bvr`, the `correlation` of the residuals within classes (for items that are binary or have a mean), and the
#'   test's `statistic`, `df`, `p.value`, and `adj.p.value` for the number of pairs by Holm's method. `plot()`
#'   draws the pairs as a grid.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' pairs <- bivariate_residuals(fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2))
#' pairs
#' plot(pairs)
#' @export
bivariate_residuals <- function(fit) {
  frame <- items_frame(fit)
  names <- names(listed_items(fit$model))
  if (length(names) < 2) abort("argument", "Bivariate residuals need at least two items.")
  states <- trait_states(fit, frame)
  answers <- answer_codes(fit$model, frame)
  items <- lapply(match(names, names(fit$model$blocks)), item_residuals, states, frame, answers)
  basis <- score_basis(free_scores(fit, frame) %*% fit$parameters$information_root, frame$weights)
  frame$units <- classed_units(fit$model, frame)
  frame$leverage <- rowSums(basis^2) * frame$weights / pmax(frame$counts, 1)
  pairs <- utils::combn(length(names), 2)
  rows <- apply(pairs, 2, function(pair) pair_dependence(items[[pair[1]]], items[[pair[2]]], basis, frame))
  table <- data.frame(item1 = names[pairs[1, ]], item2 = names[pairs[2, ]], t(rows))
  table[c("subjects", "df")] <- lapply(table[c("subjects", "df")], as.integer)
  log_p <- stats::pchisq(table$statistic, table$df, lower.tail = FALSE, log.p = TRUE)
  table$p.value <- exp(log_p)
  table$adj.p.value <- stats::p.adjust(table$p.value, "holm")
  table <- take_rows(table, order(log_p))
  notes <- paste0(
    sum(table$adj.p.value < 0.05, na.rm = TRUE), " of ", counted(nrow(table), "pair"),
    " depend on each other within ", tolower(class_noun(fit)), "es, at an adjusted level of 5%."
  )
  structure(new_result(table, "trajmix_bivariate", "Local dependence between items", notes), items = names)
}

# Matrices with a row for each unit, which is 0 where the answer to item `number` is missing. `observed` has a column
# for each category, or one of values. `expected` and `residuals` are like it for each class of the `states`, times the
# root of the class's posterior probability, so that their products are averages over classes.
item_residuals <- function(number, states, frame, answers) {
  answers <- answers[, number]
  posterior <- states$posterior
  known <- class_units(states$fits[[1]]$model, frame, number)
  by_node <- lapply(states$fits, function(fit) category_means(focus_on(fit, number), frame$visits[[number]]$data))
  means <- do.call(Map, c(list(cbind), by_node))
  padded <- function(values) replace(numeric(length(answers)), known, values)
  values <- if (length(means) == 1) list(answers[known]) else lapply(seq_along(means), `==`, answers[known])
  observed <- do.call(cbind, lapply(values, padded))
  expected <- lapply(seq_len(ncol(posterior)), function(k) {
    sqrt(posterior[, k]) * do.call(cbind, lapply(means, function(mean) padded(mean[, k])))
  })
  # The first category follows from the others.
  columns <- if (length(means) == 1) 1 else -1
  residuals <- lapply(seq_along(expected), function(k) {
    (sqrt(posterior[, k]) * observed - expected[[k]])[, columns, drop = FALSE]
  })
  list(is_known = !is.na(answers), observed = observed, expected = expected, residuals = residuals)
}

# Columns that span the scores, and are orthonormal under the weights.
score_basis <- function(scores, weights) {
  if (ncol(scores) == 0) {
    return(scores)
  }
  spectrum <- eigen(crossprod(scores * sqrt(weights)), symmetric = TRUE)
  kept <- spectrum$values > 1e-10 * spectrum$values[1]
  scores %*% sweep(spectrum$vectors[, kept, drop = FALSE], 2, sqrt(spectrum$values[kept]), "/")
}

pair_dependence <- function(first, second, basis, frame) {
  both <- first$is_known & second$is_known
  subject <- frame$units$subject
  weights <- frame$weights[subject] * both
  over_classes <- function(of, ...) Reduce(`+`, Map(of, ...))
  cells <- expand.grid(seq_len(ncol(first$residuals[[1]])), seq_len(ncol(second$residuals[[1]])))
  product <- function(a, b) a[, cells[[1]], drop = FALSE] * b[, cells[[2]], drop = FALSE]
  products <- over_classes(product, first$residuals, second$residuals)
  spread <- function(item) sqrt(sum(weights * over_classes(function(r) r^2, item$residuals)))
  observed <- crossprod(first$observed * weights, second$observed)
  expected <- over_classes(function(a, b) crossprod(a * weights, b), first$expected, second$expected)
  has_table <- min(dim(observed)) > 1 && sum(weights) > 0
  c(
    subjects = sum(frame$counts[unique(subject[both])]),
    bvr = if (has_table) sum(((observed - expected)^2 / expected)[expected > 0]) / nrow(cells) else NA,
    correlation = if (nrow(cells) == 1) sum(weights * products) / (spread(first) * spread(second)) else NA,
    score_test(rowsum(products, subject), basis, frame)
  )
}

# That the `values` of the subjects have a mean of zero, once the part that the scores explain is taken out.
score_test <- function(values, basis, frame) {
  size <- sqrt(colSums(frame$weights * values^2))
  values <- sweep(values[, size > 0, drop = FALSE], 2, size[size > 0], "/")
  left <- values - basis %*% crossprod(basis, values * frame$weights)
  # Rare patterns pull the fit towards themselves, so their residuals understate the variance.
  deleted <- left / pmax(1 - frame$leverage, 0.1)
  spectrum <- if (any(size > 0)) eigen(crossprod(independent_scores(deleted, frame)), symmetric = TRUE)
  kept <- spectrum$values > 1e-7
  if (!any(kept)) {
    return(c(statistic = NA, df = 0))
  }
  totals <- crossprod(spectrum$vectors[, kept, drop = FALSE], colSums(left * frame$weights))
  c(statistic = sum(totals^2 / spectrum$values[kept]), df = sum(kept))
}

#' @rdname bivariate_residuals
#' @export
print.trajmix_bivariate <- function(x, max_pairs = 15, ...) {
  hidden <- nrow(x) - check_count(max_pairs, "max_pairs")
  notes <- c(if (hidden > 0) paste0("And ", counted(hidden, "pair"), " more."), attr(x, "notes"))
  print(new_result(utils::head(tidy(x), max_pairs), NULL, attr(x, "title"), notes), ...)
  invisible(x)
}

#' @rdname bivariate_residuals
#' @export
plot.trajmix_bivariate <- function(x, ...) {
  check_no_dots(...)
  items <- attr(x, "items")
  pairs <- tidy(x)
  pairs[c("item1", "item2")] <- list(factor(pairs$item1, items), factor(pairs$item2, rev(items)))
  levels <- c("p of 0.05 or more", "p below 0.05", "adjusted p below 0.05")
  pairs$evidence <- factor(levels[1 + (pairs$p.value < 0.05) + (pairs$adj.p.value < 0.05)], levels)
  has_numbers <- length(items) <= 12
  fills <- stats::setNames(c("grey93", "#F8DDB0", "#E88B45"), levels)
  ggplot2::ggplot(pairs, ggplot2::aes(.data$item1, .data$item2)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$evidence), colour = "white") +
    layer_of(
      if (has_numbers) pairs[pairs$df > 0, ], ggplot2::geom_text,
      ggplot2::aes(label = decimals(.data$statistic / .data$df, 1)),
      size = 3
    ) +
    ggplot2::scale_fill_manual("Local dependence", values = fills, limits = levels, na.value = "white") +
    ggplot2::guides(x = ggplot2::guide_axis(angle = if (has_numbers) 45 else 90)) +
    ggplot2::labs(x = NULL, y = NULL, caption = if (has_numbers) "Numbers: score statistic per degree of freedom.") +
    plot_theme() +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}
