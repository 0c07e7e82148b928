#' Results pooled over imputations
#'
#' Estimates, predictions and plots by Rubin's rules. Predictions are made from each fit and then pooled, on a
#' scale that keeps them within their range. `anova()` gives the D1 test of each term, whose denominator degrees of
#' freedom are reduced for the size of the sample as in Barnard and Rubin's rule. [trajmix_tools] lists the other
#' functions that take a pool.
#'
#' @param x,object The result of [pool_fits()].
#' @param level,conf.level Number: the confidence level.
#' @inheritParams tidy.trajmix_fit
#' @param parm Character or numeric vector: the parameters wanted; by default all.
#' @param digits Whole number of significant digits.
#' @param newdata Data frame, as for the fit's own method.
#' @param type String. For `predict()`, any of the fit's types but `"subject"`. For `plot()`, `"trajectories"`
#'   draws the pooled class curves over those of each imputation, and `"estimates"`, the default where there is
#'   no time, does so for the parameters. `"profiles"`, `"link"`, `"links"`, `"prevalence"`, `"transitions"`,
#'   `"flows"` and `"dropout"` are the fit's plots of pooled results, and the types of an event's curves draw those
#'   alone.
#' @inheritParams predict.trajmix_fit
#' @param ... For `predict()` and `plot()`, further arguments of the fit's method, such as `times`. Otherwise not used.
#' @return As for a fit. `tidy()` and `predict()` add the degrees of freedom, `df`, and the fraction of missing
#'   information, `fmi`. Aim for at least 100 times the largest `fmi` in imputations.
#' @inherit pool_fits examples
#' @export
tidy.trajmix_pool <- function(x, conf.int = TRUE, conf.level = 0.95, exponentiate = FALSE, ...) {
  check_customary_dots(...)
  fit <- x$fits[[1]]
  fit$estimates <- pooled_estimates(x, conf.level)
  table <- tidy(fit, conf.int, exponentiate = exponentiate)
  shown <- fit$estimates[!fit$estimates$hidden, ]
  table$p.value <- 2 * stats::pt(-abs(table$statistic), shown$df)
  for (name in intersect(c("conf.low", "conf.high"), names(table))) {
    table[[name]] <- ifelse(exponentiate & is_log_ratio(shown), exp(shown[[name]]), shown[[name]])
  }
  beside(table, shown[c("df", "fmi")])
}

#' @rdname tidy.trajmix_pool
#' @export
coef.trajmix_pool <- function(object, ...) {
  check_customary_dots(...)
  estimates <- pooled_estimates(object)
  stats::setNames(estimates$estimate, estimates$name)[estimates$free]
}

#' @rdname tidy.trajmix_pool
#' @export
vcov.trajmix_pool <- function(object, ...) {
  check_customary_dots(...)
  pooled <- pooled_estimates(object)
  link <- links[pooled$link[pooled$free]]
  on_links <- function(values, what) unlist(Map(function(value, scale) scale[[what]](value), values, link))
  values <- lapply(object$fits, function(fit) fit$estimates$estimate[fit$estimates$free])
  within <- Map(function(fit, values) fit$vcov * tcrossprod(on_links(values, "slope")), object$fits, values)
  between <- stats::cov(do.call(rbind, lapply(values, on_links, "to")))
  m <- length(values)
  (Reduce(`+`, within) / m + (1 + 1 / m) * between) / tcrossprod(on_links(pooled$estimate[pooled$free], "slope"))
}

#' @rdname tidy.trajmix_pool
#' @export
confint.trajmix_pool <- function(object, parm, level = 0.95, ...) {
  check_no_dots(...)
  limits <- stats::confint(object$fits[[1]], parm, level)
  estimates <- pooled_estimates(object, level)
  limits[] <- unlist(estimates[match(rownames(limits), estimates$name), c("conf.low", "conf.high")])
  limits
}

#' @rdname tidy.trajmix_pool
#' @export
print.trajmix_pool <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  check_count(digits, "digits", most = 15)
  fit <- x$fits[[1]]
  table <- tidy(x, exponentiate = TRUE)
  subjects <- unique(range(vapply(x$fits, stats::nobs, 0)))
  writeLines(c(
    paste0(fit$model$title, ", pooled over ", length(x$fits), " imputations"), "",
    paste(paste(subjects, collapse = " to "), "subjects"),
    if (ncol(x$overlap) > 1) paste("Least overlap of a class with that of the first fit:", decimals(min(x$overlap), 2))
  ))
  number <- function(values) significant(values, digits)
  titles <- pooled_titles(fit, table)
  for (title in unique(titles)) {
    own <- table[titles == title, ]
    own <- own[order(is.na(own$class), own$class), ]
    columns <- c(without_repeats(list(Class = ifelse(is.na(own$class), "all", as.character(own$class)))), list(
      Term = own$term, Estimate = number(own$estimate),
      `95% CI` = ifelse(own$boundary, "at boundary", interval_text(own, number)), p = p_value_text(own$p.value),
      `Missing information, %` = ifelse(is.na(own$fmi), "", percent(own$fmi))
    ))
    print_table(title, Filter(function(column) any(nzchar(column)), columns), left = 2)
  }
  print_notes(sprintf("Warning: %s", x$cautions))
  invisible(x)
}

# For each row of tidy(), the title of its table.
pooled_titles <- function(fit, table, as_ratios = TRUE) {
  titles <- capitalised(table$part)
  for (section in standard_sections()) titles[table$part %in% section$parts] <- sub(" [(].*| ratios", "", section$title)
  is_named <- which(table$outcome != table$part)
  titles[is_named] <- paste0(titles[is_named], ": ", table$outcome[is_named])
  is_ratio <- as_ratios & table$part %in% ratio_parts
  against <- if (is.null(fit$model$other)) paste(", against class", class_labels(fit)[fit$model$reference]) else ""
  paste0(
    titles, ifelse(is_ratio, ifelse(table$part == "hazard", " (hazard ratios)", " (odds and odds ratios)"), ""),
    ifelse(table$part == "inflation", " (log odds)", ""),
    ifelse(table$part == "membership", against, "")
  )
}

#' @rdname tidy.trajmix_pool
#' @export
predict.trajmix_pool <- function(object, newdata = NULL, type = "mean", level = 0.95, ..., outcome = NULL,
                                 by_category = FALSE) {
  if (identical(type, "subject")) {
    abort("argument", "A subject's own curve is no parameter, so Rubin's rules do not hold. Use each of `$fits`.")
  }
  fit <- answering_fit(object)
  choices <- list(outcome = outcome, by_category = by_category)[c(!is.null(outcome), !isFALSE(by_category))]
  pooled_table(fit, level, bounds = prediction_bounds(fit, type, outcome, by_category), function(fit, level) {
    do.call(stats::predict, c(list(fit, newdata, type, level = level, ...), choices))
  })
}

prediction_bounds <- function(fit, type, outcome, by_category) {
  if (type %in% c("mean", "population")) {
    return(lapply(curve_views(fit, outcome, by_category), mean_bounds))
  }
  c(event_curve_bounds, list(latent = c(-Inf, Inf), prior = c(0, 1), posterior = c(0, 1)))[[type]]
}

#' @rdname tidy.trajmix_pool
#' @export
summary.trajmix_pool <- function(object, ...) {
  check_no_dots(...)
  object
}

#' @rdname tidy.trajmix_pool
#' @export
plot.trajmix_pool <- function(x, type = NULL, ...) {
  fit <- answering_fit(x)
  own <- c(if (!has_items(fit$model)) list(trajectories = plot_pooled_curves), list(estimates = plot_pooled_estimates))
  type <- check_interval_plot(x, if (is.null(type)) names(own)[1] else type, names(own))
  if (type %in% names(event_curve_bounds)) {
    return(plot_pooled_event(fit, type, ...))
  }
  if (type %in% names(own)) own[[type]](x, ...) else autoplot.trajmix_fit(fit, type, ...)
}

plot_pooled_event <- function(fit, type, ..., at = NULL, from = NULL, level = 0.95) {
  check_no_dots(...)
  check_at_names(at)
  frame <- if (!is.null(fit$data)) own_frame(fit)
  draw_curve_panels(event_panels(fit, type, frame, at, starting_time(fit, from), NULL, check_fraction(level, "level")))
}

plot_pooled_curves <- function(x, ..., outcome = NULL, by_category = FALSE, at = NULL, times = NULL, level = 0.95) {
  check_no_dots(...)
  check_fraction(level, "level")
  views <- lapply(with_pooled_shares(x), curve_views, outcome, check_flag(by_category, "by_category"))
  check_curve_request(views[[1]], at, times)
  panels <- outcome_panels(views[[1]], panels_of = function(own, visits) {
    plan <- curve_plan(own[[1]], visits, at, times)
    lapply(own, function(view) {
      same <- lapply(views, `[[`, match(view_name(view), vapply(views[[1]], view_name, "")))
      pooled_panel(same, plan, complete_df(x), level)
    })
  })
  each <- ggplot2::aes(y = .data$estimate, colour = .data$class, group = interaction(.data$class, .data$imputation))
  draw_curve_panels(panels) +
    ggplot2::geom_line(each, stack_panels(panels, "each"), linewidth = 0.2, alpha = 0.6, show.legend = FALSE)
}

# The fits, of which the first gives the legend its shares.
with_pooled_shares <- function(pool) {
  fits <- pool$fits
  for (name in c("classes", "other_classes")[seq_along(class_variables(fits[[1]]))]) {
    fits[[1]][[name]]$share <- rowMeans(by_imputation(lapply(fits, `[[`, name), "share"))
  }
  fits
}

# `views` are those of one curve in each fit.
pooled_panel <- function(views, plan, complete_df, level) {
  view <- views[[1]]
  tables <- lapply(views, planned_curves, plan, probe_level)
  pooled <- pool_intervals(tables, mean_bounds(view), complete_df, level)
  curves <- replace(tables[[1]], names(pooled), pooled)
  each <- cbind(do.call(rbind, tables), imputation = rep(seq_along(tables), each = nrow(curves)))
  sentences <- c(
    paste0("Thick lines: pooled class means with ", 100 * level, "% pointwise confidence bands."),
    "Thin lines: each imputation.", describe_missing_band(curves), describe_plan(view, plan)
  )
  new_panel(view, mean_title(view), sentences, curves = curves, each = each, corners = zero_corner(view, curves))
}

plot_pooled_estimates <- function(pool, ..., level = 0.95) {
  check_no_dots(...)
  fit <- pool$fits[[1]]
  table <- tidy(pool, conf.level = level)
  titles <- pooled_titles(fit, table, as_ratios = FALSE)
  labels <- paste0(table$term, ifelse(is.na(table$class), "", paste(", class", table$class)))
  table$part <- in_first_order(titles)
  table$row <- factor(seq_along(labels), rev(seq_along(labels)))
  values <- by_imputation(lapply(pool$fits, tidy), "estimate")
  each <- cbind(table[c("part", "row")], estimate = c(values), row.names = NULL)
  ggplot2::ggplot(table, ggplot2::aes(.data$estimate, .data$row)) +
    ggplot2::scale_y_discrete(labels = function(rows) labels[as.integer(rows)]) +
    ggplot2::geom_point(data = each, shape = 124, size = 3, colour = "grey55") +
    ggplot2::geom_linerange(ggplot2::aes(xmin = .data$conf.low, xmax = .data$conf.high), na.rm = TRUE) +
    ggplot2::geom_point() +
    ggplot2::facet_wrap("part", scales = "free", ncol = 2, labeller = ggplot2::label_wrap_gen(28)) +
    sparse_x_axis() +
    plot_finish(fit, "Estimate", NULL, c(
      paste0("Points: pooled estimates with ", 100 * level, "% confidence intervals. Ticks: each imputation."),
      if (any(tidy(fit)$part %in% ratio_parts)) "Odds and hazard ratios are on the log scale."
    ))
}
