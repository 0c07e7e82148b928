# Averages of posterior probabilities, odds of correct classification, shares, and relative entropy.
adequacy_thresholds <- c(posterior = 0.7, odds = 5, share = 0.05, entropy = 0.8)

#' How well a fit classifies
#'
#' Sets the usual checks of a classification beside their usual thresholds. They describe how surely subjects
#' can be assigned, and do not show that the classes are real or their number right.
#'
#' @details
#' | Check | Definition | Usual threshold |
#' |---|---|---|
#' | Average posterior probability | Of a class, among those assigned to it | 0.7 |
#' | Odds of correct classification | The odds of that average over the odds of the class's share | 5 |
#' | Share | The prior probability, averaged over subjects | 5% |
#' | Mismatch | The share assigned less the estimated share | Near 0 |
#' | Relative entropy | From 0 to 1 | 0.8 |
#'
#' Averages use any sampling weights. With delayed entry, shares are among those who entered. In a transition
#' analysis each measured wave of a subject counts once.
#'
#' # Separation and envelopes
#' Lennon et al. (2018) advise both checks. They are given for each outcome that has a trajectory, as defined here,
#' and need not equal the values of other software.
#'
#' The degree of separation is \eqn{\sum_k \sum_l \pi_k \pi_l D_{kl}}, for shares \eqn{\pi}. \eqn{D_{kl}} is the
#' Mahalanobis distance between two classes' mean curves, under the covariance of the measurements in the
#' whole sample. Zero means identical curves; it has no threshold, and serves to compare fits of the same data.
#' Curves are taken at the shared visit times, up to 12, and otherwise in six bins of time with equally many
#' visits. The covariance is the normal maximum likelihood estimate, which allows for missed visits.
#'
#' A residual envelope is a class's mean curve with the local standard deviation of the residuals about it on
#' either side, weighted by posterior probability and kept within the outcome's range. For a Gaussian outcome,
#' envelopes of unequal width point to variances by class, and envelopes that widen to random slopes. Those that
#' overlap belong to classes that are hard to tell apart.
#'
#' @inheritParams fit_lcmm
#' @param fit A fit from trajmix, with two or more classes.
#' @param outcome Number or name of one of several outcomes. By default all or, for [fit_dual()], the first.
#' @return A list of class `trajmix_adequacy`:
#' \describe{
#'   \item{`classes`}{A data frame, which `tidy()` gives: each `class` with its estimated `share`, the number
#'     `assigned`, the `assigned_share`, `mismatch`, `mean_posterior` and `odds`, and whether it `passes` the
#'     three thresholds.}
#'   \item{`classification`}{A matrix: the mean posterior probability of each class (columns) among those
#'     assigned to each (rows).}
#'   \item{`entropy`, `thresholds`}{Numbers.}
#'   \item{`separation`, `distances`}{The degree of separation of each curve, and a list of the matrices
#'     \eqn{D}. They are `NA` where the covariance cannot be estimated.}
#'   \item{`envelopes`}{A data frame with the `mean`, `sd`, `low` and `high` by `panel`, `class` and `time`.}
#' }
#' @inherit enumerate_classes references
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' adequacy <- class_adequacy(fit_gbtm(log(bili) ~ 1, pbc, "id", "year", ng = 3, order = 1))
#' adequacy
#' plot(adequacy)
#' plot(adequacy, "envelopes")
#' @export
class_adequacy <- function(fit, ..., outcome = NULL) {
  check_no_dots(...)
  check_has_data(fit)
  check_several_classes(fit)
  if (is.null(outcome) && !is.null(fit$model$other)) outcome <- 1
  view <- focus_on(fit, c(outcome, 1)[1])
  panels <- if (!has_items(fit$model)) outcome_panels(curve_views(fit, outcome), envelope_panels)
  names(panels) <- if (length(panels) > 0) panel_titles(panels)
  adequacy <- c(classification_checks(view), list(
    entropy = view$classes$entropy, thresholds = adequacy_thresholds,
    separation = vapply(panels, function(panel) sum(tcrossprod(class_shares(view)) * panel$distances), 0),
    distances = lapply(panels, `[[`, "distances"),
    envelopes = if (length(panels) > 0) stack_panels(panels, "envelopes"),
    view = strip_data(view), panels = unname(panels)
  ))
  structure(adequacy, class = "trajmix_adequacy")
}

classification_checks <- function(view) {
  units <- classified_units(view)
  ng <- view$model$ng
  member <- diag(ng)[max.col(units$posterior, "first"), , drop = FALSE] * proportions(units$weights)
  classification <- crossprod(member, units$posterior) / colSums(member)
  classification[colSums(member) == 0, ] <- NA
  dimnames(classification) <- list(assigned = class_labels(view), class = class_labels(view))
  share <- drop(crossprod(units$prior, proportions(units$weights)))
  average <- pmin(unname(diag(classification)), 1)
  odds <- average / (1 - average) / (share / (1 - share))
  limits <- as.list(adequacy_thresholds)
  classes <- as_frame(list(
    class = class_column(view, seq_len(ng)), share = share, assigned = view$classes$assigned,
    assigned_share = colSums(member), mismatch = colSums(member) - share, mean_posterior = average, odds = odds,
    passes = (average >= limits$posterior & odds >= limits$odds & share >= limits$share) %in% TRUE
  ))
  list(classes = classes, classification = classification)
}

# The `prior`, `posterior` and `weights` of what has a class: each subject, or each measured wave.
classified_units <- function(view) {
  frame <- fit_frame(view)
  found <- fit_results(view, frame, c("posterior", "prior"))
  c(lapply(found, by_class, variable = view$model), list(weights = unit_weights(view$model, frame)))
}

#' @export
tidy.trajmix_adequacy <- function(x, ...) {
  check_customary_dots(...)
  x$classes
}

#' @export
print.trajmix_adequacy <- function(x, ...) {
  check_customary_dots(...)
  classes <- x$classes
  limits <- as.list(x$thresholds)
  # A column with its threshold below it.
  checked <- function(values, limit, show) {
    marks <- ifelse((values >= limit) %in% TRUE, "  ", " !")
    paste0(c(ifelse(is.na(values), "", show(values)), show(limit)), c(marks, "  "))
  }
  writeLines(paste0("Adequacy of ", class_owner(x$view), counted(nrow(classes), "class", "classes")))
  print_table("Classes (!: below the usual threshold)", left = 1, list(
    Class = c(as.character(classes$class), "Threshold"), Assigned = c(decimals(classes$assigned, 0), ""),
    `Assigned, %` = c(percent(classes$assigned_share), ""),
    `Estimated, %` = checked(classes$share, limits$share, percent), Mismatch = c(percent(classes$mismatch), ""),
    `Mean probability` = checked(classes$mean_posterior, limits$posterior, function(p) decimals(p, 2)),
    Odds = checked(classes$odds, limits$odds, function(odds) ifelse(odds > 9999, ">9999", decimals(odds, 1)))
  ))
  print_table("Mean posterior probability of each class", left = 1, c(
    list(Assigned = rownames(x$classification)), lapply(as.data.frame(x$classification), blank_decimals, 3)
  ))
  print_notes(c(
    paste0("Relative entropy: ", decimals(x$entropy, 2), " (", limits$entropy, " or more is usually called clear)."),
    sprintf(
      "Degree of separation%s: %s.", if (length(x$separation) > 1) paste0(" (", names(x$separation), ")") else "",
      ifelse(is.na(x$separation), "too few subjects to estimate", decimals(x$separation, 2))
    ),
    word_for(x$view$model, "units_note"),
    sprintf("Warning: %s", if (!x$view$evaluated_only) solution_caution(x$view))
  ))
  invisible(x)
}

#' @rdname class_adequacy
#' @param x,object The result of `class_adequacy()`.
#' @param type String: the `"checks"` against their thresholds, or the residual `"envelopes"`.
#' @export
plot.trajmix_adequacy <- function(x, type = c("checks", "envelopes"), ...) {
  autoplot.trajmix_adequacy(x, type, ...)
}

#' @rdname class_adequacy
#' @exportS3Method ggplot2::autoplot trajmix_adequacy
autoplot.trajmix_adequacy <- function(object, type = c("checks", "envelopes"), ...) {
  check_no_dots(...)
  if (check_choice(type) == "checks") {
    return(plot_checks(object))
  }
  if (length(object$panels) == 0) abort("argument", "Envelopes are for trajectories, which this model lacks.")
  draw_envelopes(object$envelopes, object$panels)
}

plot_checks <- function(adequacy) {
  view <- adequacy$view
  classes <- adequacy$classes
  titles <- c("Average posterior probability", "Odds of correct classification", "Share (%)")
  titles <- factor(titles, titles)
  most_odds <- 50
  values <- data.frame(
    class = class_factor(view, seq_len(nrow(classes))), check = rep(titles, each = nrow(classes)),
    value = c(classes$mean_posterior, pmin(classes$odds, most_odds), 100 * classes$share)
  )
  assigned <- data.frame(class = unique(values$class), check = titles[3], value = 100 * classes$assigned_share)
  limits <- data.frame(check = titles, value = adequacy$thresholds[c("posterior", "odds", "share")] * c(1, 1, 100))
  sentences <- c(
    "Dashed lines: the usual thresholds. Crosses: the shares assigned.",
    if (any(classes$odds > most_odds, na.rm = TRUE)) paste0("Odds are cut off at ", most_odds, ".")
  )
  ggplot2::ggplot(values[!is.na(values$value), ], ggplot2::aes(.data$value, .data$class)) +
    ggplot2::geom_col(ggplot2::aes(fill = .data$class), width = 0.6) +
    ggplot2::geom_point(data = assigned, shape = 4, size = 2) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$value), limits, linetype = "dashed", linewidth = 0.4) +
    ggplot2::scale_y_discrete(limits = rev(class_levels(view)), labels = rev(class_titles(view))) +
    ggplot2::facet_wrap("check", scales = "free_x") + class_scales(list(view)) +
    plot_finish(view, NULL, NULL, sentences)
}
