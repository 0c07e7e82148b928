# The means, contrasts and test of a distal outcome, and how they are shown.

# What is reported by class. `means(table)` has a column for each class and a row for each of the `labels`; they
# lie within `bounds`, and those that `is_tested` make the test if there is no `ratio`. That has `levels`: for each
# of its own `labels`, a function of the table that gives the classes' linear predictors.
outcome_quantities <- function(fit, population, settings) {
  block <- fit$model$blocks[[1]]
  rows <- table_rows(fit$model)[[2]]
  family <- block$family
  by_category <- isFALSE(family$has_mean)
  means <- lapply(if (by_category) seq_along(family$categories) else list(NULL), function(category) {
    mean_function(replace(block, "category", list(category)), population$data, population$rows)
  })
  list(
    name = if (by_category || inherits(family, "trajmix_binomial")) "probability" else "mean", bounds = block$bounds,
    labels = if (by_category) list(category = factor(family$categories, family$categories)),
    is_tested = seq_along(means) > by_category, ratio = outcome_ratio(block, rows, population),
    means = function(table) {
      do.call(rbind, lapply(means, function(mean_of) population$share %*% mean_of(table[rows, , drop = FALSE])))
    },
    lines = c(Family = c(family$title, "normal")[1])
  )
}

# Extra zeros would leave a rate ratio only part of the difference between classes.
outcome_ratio <- function(block, rows, population) {
  family <- block$family
  is_logit <- isTRUE(family$name %in% c("bernoulli", "binomial", "ordinal_logit", "nominal"))
  if (is_logit || inherits(family, "trajmix_counts") && is.null(family$inflation)) {
    own <- independent_rows(block)
    list(
      name = if (is_logit) "odds ratio" else "rate ratio",
      labels = if (family$name == "nominal") list(category = factor(family$categories[-1], family$categories)),
      levels = lapply(own[names(own) == "fixed"], function(own) mean_predictor(block$fixed, rows[own], population))
    )
  }
}

mean_predictor <- function(predictor, rows, population) {
  values <- predictor_function(predictor, population$share %*% population$x)
  function(table) values(table[rows, , drop = FALSE])
}

distal_results <- function(classes, found, settings, quantities, lines) {
  fit <- found$fit
  means <- propagate(fit$parameters, function(table) c(quantities$means(table)))
  for (bound in quantities$bounds) means$estimate[means$is_saturated & abs(means$estimate - bound) < 1e-6] <- bound
  size <- length(quantities$is_tested)
  differences <- pair_contrasts(fit, quantities$means, quantities$labels, "difference", settings$level)
  ratio <- quantities$ratio
  ratios <- if (!is.null(ratio)) {
    levels <- function(table) do.call(rbind, lapply(ratio$levels, function(level) level(table)))
    pair_contrasts(fit, levels, ratio$labels, ratio$name, settings$level)
  }
  tested <- c(if (!is.null(ratio)) tested_contrasts(ratios, TRUE), tested_contrasts(differences, quantities$is_tested))
  estimates <- fit$estimates
  effects <- estimates[estimates$part %in% c("fixed", "hazard") & !estimates$source %in% c("(Intercept)", "class"), ]
  results <- list(
    means = as_frame(c(
      list(class = class_column(classes, rep(seq_len(fit$model$ng), each = size))),
      lapply(quantities$labels, rep, fit$model$ng), means[c("estimate", "std.error")],
      bounded_limits(means$estimate, means$std.error, quantities$bounds, settings$level)
    )),
    contrasts = contrast_table(list(differences$table, ratios$table), quantities$labels),
    tests = overall_test(tested),
    effects = as_frame(c(
      if (names_outcomes(fit)) list(cause = effects$outcome), coefficient_table(classes, effects, settings$level)[-1]
    )),
    quantity = quantities$name, ratio = ratio$name, outcome = deparse1(settings$formula[[2]]),
    for_pooling = list(links = effects$link, tested = tested, bounds = quantities$bounds)
  )
  cautions <- if (fit$converged) distal_caution(results)
  step_result(classes, found, settings, results, c(lines, quantities$lines), cautions, "trajmix_distal")
}

# Each later class against each earlier one, for every row of `values(table)`. Besides the `table`, gives the
# `estimate`s and `loadings` of those against the first class.
pair_contrasts <- function(fit, values, labels, measure, level) {
  pairs <- utils::combn(fit$model$ng, 2)
  found <- propagate(fit$parameters, keep_loadings = TRUE, function(table) {
    by_class <- values(table)
    c(by_class[, pairs[2, ]] - by_class[, pairs[1, ]])
  })
  pair <- rep(seq_len(ncol(pairs)), each = length(found$estimate) / ncol(pairs))
  shown <- c(found["estimate"], wald_limits(found$estimate, found$std.error, "identity", level))
  # The size of a ratio without an error says only where the search stopped.
  if (measure != "difference") shown <- lapply(shown, function(column) replace(exp(column), is.na(found$std.error), NA))
  table <- c(
    list(measure = rep(measure, length(pair)), class = class_column(fit, pairs[2, pair])),
    list(versus = class_column(fit, pairs[1, pair])), lapply(labels, rep, ncol(pairs)), shown[1], found["std.error"],
    shown[-1], list(p.value = 2 * stats::pnorm(-abs(found$estimate / found$std.error)))
  )
  first <- pairs[1, pair] == 1
  list(
    table = table, estimate = replace(found$estimate, is.na(found$std.error), NA)[first],
    loadings = found$loadings[first, , drop = FALSE]
  )
}

# A ratio lacks some of the `labels` of a difference.
contrast_table <- function(tables, labels) {
  tables <- lapply(Filter(Negate(is.null), tables), function(table) {
    lacking <- setdiff(names(labels), names(table))
    table[lacking] <- lapply(labels[lacking], `[`, rep(NA_integer_, length(table$measure)))
    as_frame(table[names(tables[[1]])])
  })
  do.call(rbind, tables)
}

# Those of some pair_contrasts() that make a test, in a list that is named by their measure.
tested_contrasts <- function(contrasts, is_tested) {
  rows <- rep_len(is_tested, length(contrasts$estimate))
  loadings <- contrasts$loadings[rows, , drop = FALSE]
  tested <- list(estimate = contrasts$estimate[rows], loadings = loadings, covariance = tcrossprod(loadings))
  stats::setNames(list(tested), contrasts$table$measure[1])
}

# A ratio that has run to zero or infinity cannot be tested, but the differences still can.
overall_test <- function(tested) {
  measure <- names(tested)[if (anyNA(tested[[1]]$estimate)) length(tested) else 1]
  loadings <- tested[[measure]]$loadings
  spread <- sqrt(rowSums(loadings^2))
  z <- tested[[measure]]$estimate / spread
  test <- if (all(is.finite(z))) chi_squared(z, t(loadings / spread)) else list(statistic = NA_real_, df = length(z))
  test_table(list(measure = measure), test$statistic, test$df)
}

distal_caution <- function(results) {
  edge <- unique(results$means$class[is.na(results$means$std.error)])
  unknown <- unique(results$effects$term[is.na(results$effects$std.error)])
  c(
    if (length(edge) > 0) {
      caution(
        "boundary", "In class ", toString(edge), " a ", results$quantity, " is at its limit, or the data do not ",
        "determine it, so it has no interval."
      )
    },
    if (length(unknown) > 0) {
      caution("separation", "These effects run to infinity, or the data do not determine them: ", ticked(unknown), ".")
    }
  )
}

#' Results of `distal_outcome()`
#'
#' @param x The result of [distal_outcome()].
#' @param table String: the table to give.
#' @param digits Whole number of significant digits.
#' @param ... Not used.
#' @return `tidy()` gives one of these data frames. Where they apply, they have a `category`, `cause` and `time`
#'   since the landmark.
#'   * `"means"`: each class's mean, probability or risk.
#'   * `"contrasts"`: the `measure` of each `class` `versus` each earlier one: the difference of those, and any odds,
#'     rate or hazard ratio. A ratio's `std.error` is that of its log. Nothing is adjusted for multiplicity. The odds
#'     of a nominal outcome are against its first category.
#'   * `"tests"`: a Wald test that all classes are alike. It is of the ratios, or else of the differences (of risks, at
#'     the last time).
#'   * `"effects"`: the coefficients of the covariates, on the scale of the linear predictor.
#'
#'   `plot()` gives a ggplot of the means.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' result <- distal_outcome(
#'   fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2), albumin ~ age, entry
#' )
#' tidy(result, "contrasts")
#' plot(result)
#' @export
tidy.trajmix_distal <- function(x, table = c("means", "contrasts", "tests", "effects"), ...) {
  check_customary_dots(...)
  x[[check_choice(table)]]
}

distal_title <- function(x) {
  titles <- c(risk = "Risk", mean = paste("Mean", x$outcome), probability = paste("Probability of", x$outcome))
  paste0(titles[[x$quantity]], if (nrow(x$effects) > 0) ", standardised")
}

#' @rdname tidy.trajmix_distal
#' @export
print.trajmix_distal <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  check_count(digits, "digits", most = 15)
  print_step_head(paste("Outcome by", group_noun(x)), x)
  groups <- if (x$noun == "Cluster") "clusters" else "classes"
  print_labelled_estimates(distal_title(x), x$means, x, digits)
  for (measure in unique(x$contrasts$measure)) {
    title <- paste0(capitalised(measure), "s between ", groups)
    print_labelled_estimates(title, x$contrasts[x$contrasts$measure == measure, -1], x, digits)
  }
  print_tests(paste0("Wald test that the ", groups, " are alike (", x$tests$measure, "s)"), x$tests)
  scale <- if (x$quantity == "risk") "hazard ratio" else x$ratio
  title <- paste0("Covariates", sprintf(" (%ss)", scale))
  print_labelled_estimates(title, if (is.null(scale)) x$effects else as_ratios(x$effects), x, digits)
  print_notes(x$cautions)
  invisible(x)
}

print_labelled_estimates <- function(title, table, x, digits) {
  if (nrow(table) == 0) {
    return(invisible())
  }
  headings <- c(
    class = x$noun, versus = "Versus", cause = "Cause", category = "Category", time = "Time", term = "Term"
  )
  labels <- Filter(function(column) !all(is.na(column)), table[intersect(names(table), names(headings))])
  labels <- lapply(labels, function(column) replace(as.character(column), is.na(column), "all"))
  number <- function(values) significant(values, digits)
  columns <- c(
    stats::setNames(without_repeats(labels), headings[names(labels)]), list(Estimate = number(table$estimate)),
    stats::setNames(list(interval_text(table, number)), interval_title(x$level)),
    if (!is.null(table$p.value)) list(p = p_value_text(table$p.value))
  )
  print_table(title, columns, left = length(labels))
}

#' @rdname tidy.trajmix_distal
#' @export
plot.trajmix_distal <- function(x, ...) {
  check_no_dots(...)
  table <- x$means
  table$class <- named_classes(x, table$class)
  by_time <- !is.null(table$time)
  table$x <- if (by_time) factor(signif(table$time, 6)) else table$class
  panel <- intersect(c("cause", "category"), names(table))
  limits <- ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high)
  dodge <- ggplot2::position_dodge(0.5)
  ggplot2::ggplot(table, ggplot2::aes(.data$x, .data$estimate, colour = .data$class)) +
    ggplot2::geom_linerange(limits, position = dodge, na.rm = TRUE) +
    ggplot2::geom_point(position = dodge, size = 2) +
    list(
      if (length(panel) > 0) ggplot2::facet_wrap(panel), if (x$quantity != "mean") ggplot2::expand_limits(y = 0),
      ggplot2::labs(x = if (by_time) "Time since the landmark", y = distal_title(x))
    ) +
    step_plot_layers(x, NULL, if (by_time) "legend" else "none")
}
