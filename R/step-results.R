# What the results of class_predictors() and distal_outcome() share.

step_methods <- c(
  two_step = "two-step", ml = "three-step, maximum likelihood", bch = "three-step, BCH weights",
  modal = "NAIVE: the most probable class is taken as observed, which biases effects and shortens intervals"
)

group_noun <- function(classes) {
  if (classes$noun == "Cluster") "cluster" else "class"
}

step_method_text <- function(classes, method) {
  if (classes$noun == "Cluster") given_clusters_note else step_methods[[method]]
}

# `found` has the last step as a `fit`, its `sample` and its `evidence`. Raises the cautions. The `results` have
# `for_pooling`: the `links` of their coefficients, what is `tested`, and any `bounds` of their means.
step_result <- function(classes, found, settings, results, lines, cautions, class) {
  sample <- found$sample
  evidence <- found$evidence
  aliased <- aliased_terms(found$fit$model)
  lines <- c(
    lines,
    Method = paste0(step_method_text(classes, settings$method), sprintf("; entropy %.2f", evidence$entropy)),
    Subjects = whole(sample$subjects),
    `Left out` = if (length(sample$described) > 0) paste(sample$described, collapse = "; "),
    Aliased = if (length(aliased) > 0) toString(aliased), Errors = describe_step_errors(classes, settings$method)
  )
  cautions <- c(step_cautions(classes, found$fit, settings$method), sample$cautions, evidence$cautions, cautions)
  raise_cautions(cautions)
  sizes <- list(subjects = sample$subjects, clusters = if (!is.null(classes$cluster)) cluster_count(classes))
  results$for_pooling$step <- c(found$fit[c("estimates", "vcov")], list(sample = sizes))
  results$for_pooling$learnt <- design_facts(c(found$fit$model$frozen, model_designs(found$fit$model)))
  structure(class = c(class, "trajmix_stepwise"), c(results, settings[c("method", "level")], list(
    subjects = sample$subjects, left_out = sample$left_out, entropy = evidence$entropy, errors = evidence$errors,
    converged = found$fit$converged, cautions = cautions, lines = lines
  ), classes[c("model", "noun", "names", "colours")]))
}

describe_step_errors <- function(classes, method) {
  paste0(
    "sandwich", if (!is.null(classes$cluster)) paste(" over", counted(cluster_count(classes), "cluster")),
    if (!is.null(class_source(classes)$model$weights)) ", with sampling weights",
    if (method != "modal") if (classes$is_known) "; the fit is taken as known" else "; include the fit's uncertainty"
  )
}

step_cautions <- function(classes, fit, method) {
  first <- classes$fit
  is_unsound <- !is.null(first) && !first$evaluated_only &&
    (!is_converged(first) || "not_identified" %in% names(estimate_cautions(first)))
  c(
    if (is_unsound) {
      caution("first_step", "The fit did not converge, or is not identified. Do not report what is built on it.")
    },
    if (!fit$converged) {
      caution(
        "not_converged", "The estimates did not converge. Do not report them.",
        if (method == "bch") " Negative BCH weights cause this where a class is rare: use `method = \"two_step\"`."
      )
    },
    if (!is.null(classes$cluster)) cluster_caution(c(fit, list(sample = list(clusters = cluster_count(classes)))))
  )
}

# From rows of a fit's `estimates`, with the columns of tidy().
coefficient_table <- function(classes, estimates, level) {
  statistic <- ifelse(is.na(estimates$source), NA_real_, estimates$estimate / estimates$std.error)
  as_frame(c(
    list(part = estimates$part, class = class_column(classes, estimates$class)),
    estimates[c("term", "estimate", "std.error")],
    list(statistic = statistic, p.value = 2 * stats::pnorm(-abs(statistic))),
    wald_limits(estimates$estimate, estimates$std.error, estimates$link, level), estimates["boundary"]
  ))
}

test_table <- function(labels, statistic, df) {
  p <- stats::pchisq(statistic, df, lower.tail = FALSE)
  as_frame(c(labels, list(statistic = statistic, df = df, p.value = p)), length(df))
}

print_step_head <- function(title, x) {
  cat(title, "\n\n", sep = "")
  print_labelled(x$lines)
}

print_tests <- function(title, tests) {
  if (nrow(tests) > 0) {
    statistic <- if (is.null(tests$df.residual)) {
      list(`Chi-squared` = decimals(tests$statistic, 2), df = format(tests$df))
    } else {
      list(F = decimals(tests$statistic, 2), df = paste0(tests$df, ", ", decimals(tests$df.residual, 1)))
    }
    columns <- c(list(Term = tests$term), statistic, list(p = p_value_text(tests$p.value)))
    print_table(title, Filter(Negate(is.null), columns), left = sum(names(tests) == "term"))
  }
}

# The layers of a plot of estimates and intervals by class.
step_plot_layers <- function(x, sentence, legend) {
  colours <- class_colours(max(x$colours))[x$colours]
  sentences <- c(
    if (!x$converged) "The estimates did NOT CONVERGE.", sentence,
    paste0("Lines are ", 100 * x$level, "% confidence intervals. Method: ", step_method_text(x, x$method), ".")
  )
  list(
    ggplot2::scale_colour_manual(NULL, values = stats::setNames(colours, x$names), guide = legend),
    ggplot2::labs(caption = wrapped(paste(sentences, collapse = " "), caption_width)), plot_theme()
  )
}

named_classes <- function(x, class) {
  factor(x$names[as.integer(class)], x$names)
}

#' Results of `class_predictors()`
#'
#' @param x The result of [class_predictors()].
#' @param exponentiate Logical: give odds ratios (rate ratios for moves in continuous time) in place of their
#'   logs? `std.error` stays that of the logs.
#' @param digits Whole number of significant digits.
#' @param ... Not used.
#' @return `tidy()` has a row for each coefficient, with the columns of [tidy.trajmix_fit()]. The `class` of a move
#'   is its destination. `plot()` gives a ggplot of the odds ratios.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' result <- class_predictors(
#'   fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2), ~ age + sex, entry
#' )
#' tidy(result, exponentiate = TRUE)
#' plot(result)
#' @export
tidy.trajmix_predictors <- function(x, exponentiate = FALSE, ...) {
  check_customary_dots(...)
  table <- x$estimates
  is_log <- check_flag(exponentiate, "exponentiate") & table$part %in% c("membership", "move")
  for (name in c("estimate", "conf.low", "conf.high")) table[[name]][is_log] <- exp(table[[name]][is_log])
  table
}

# The ratios, with a `title` for each part.
predictor_ratios <- function(x) {
  table <- tidy(x, exponentiate = TRUE)
  table <- table[table$part %in% c("membership", "move") & !startsWith(table$term, "(Intercept)"), ]
  reference <- paste(tolower(x$noun), class_labels(x)[x$model$reference])
  against <- ifelse(grepl(", from [0-9]", table$term), "staying", reference)
  moves <- if (x$has_rates) "Rates of moves into each status" else paste("Moves into each status, against", against)
  first <- paste0(if (x$noun == "Status") "First status" else "Membership", ", against ", reference)
  table$title <- ifelse(table$part == "move", moves, first)
  table[names(table) != "std.error"]
}

#' @rdname tidy.trajmix_predictors
#' @export
print.trajmix_predictors <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  print_step_head(paste("Predictors of", group_noun(x), "membership"), x)
  table <- predictor_ratios(x)
  for (title in unique(table$title)) {
    own <- table[table$title == title, ]
    headings <- c(x$noun, if (startsWith(title, "Rates")) "Rate ratio" else "Odds ratio")
    print_estimates(title, own[order(own$class), ], x$level, check_count(digits, "digits", most = 15), headings)
  }
  print_tests(paste("Wald tests that a term has no effect on any", group_noun(x)), x$tests)
  print_notes(x$cautions)
  invisible(x)
}

#' @rdname tidy.trajmix_predictors
#' @export
plot.trajmix_predictors <- function(x, ...) {
  check_no_dots(...)
  table <- predictor_ratios(x)
  is_drawn <- !is.na(table$conf.low)
  if (!any(is_drawn)) abort("argument", "There is no odds ratio with an interval to plot.")
  table <- table[is_drawn, ]
  table$term <- factor(table$term, rev(unique(table$term)))
  table$class <- named_classes(x, table$class)
  ggplot2::ggplot(table, ggplot2::aes(.data$estimate, .data$term, colour = .data$class)) +
    ggplot2::geom_vline(xintercept = 1, colour = "grey50") +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high, group = -as.integer(.data$class)),
      position = ggplot2::position_dodge(0.5), size = 0.3
    ) +
    ggplot2::facet_wrap("title", ncol = 1, scales = "free_y") +
    ggplot2::scale_x_log10() +
    ggplot2::labs(x = if (any(startsWith(table$title, "Rates"))) "Odds or rate ratio" else "Odds ratio", y = NULL) +
    step_plot_layers(x, if (!all(is_drawn)) "Ratios without an interval are not drawn.", "legend")
}
