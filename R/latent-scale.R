# The latent process and the link as they are reported. Both are made from the reported parameters, which
# settle their unit and origin.

# The name under which the coefficients of a block's mean are reported.
process_name <- function(block) {
  c(block$latent[["name"]], block$name)[1]
}

# The `labels` of the parameters of some `parts` and one `outcome`, and their `values` as a function of the table.
reported_parameters <- function(fit, parts, outcome) {
  groups <- Filter(function(group) {
    group$labels$part[1] %in% parts && group$labels$outcome[1] %in% outcome
  }, model_groups(fit$model, fit$parameters$table))
  list(labels = if (length(groups) > 0) group_labels(groups), values = function(table) group_values(groups, table))
}

# As curve_views(), with one view for each process.
latent_views <- function(fit, outcome, by_category) {
  if (!isFALSE(by_category)) abort("argument", "`by_category` is not for `type = \"latent\"`.")
  views <- outcome_views(fit, outcome)
  for (block in lapply(views, focused_block)) {
    if (is.null(block$fixed) && !block$family$has_mean || !is.null(block$family$prefixes)) {
      abort("argument", "`", block$name, "` has no one linear predictor, so it has no `type = \"latent\"`.")
    }
  }
  lapply(views[!duplicated(lapply(views, function(view) process_name(focused_block(view))))], function(view) {
    replace(view, "tags", list(if (has_several_outcomes(fit)) list(outcome = process_name(focused_block(view)))))
  })
}

predict_latent <- function(fit, data, rows) UseMethod("predict_latent", focused_block(fit))

# The log odds of a binary item, where any random intercept is zero. An observed class has none.
#' @export
predict_latent.trajmix_item <- function(fit, data, rows) {
  block <- focused_block(fit)
  sets <- rep_len(set_numbers(block, data), nrow(data))
  own <- focused_rows(fit)[vapply(seq_along(block$sets), function(set) question_rows(block, set)[1], 0)[sets]]
  is_held <- fit$parameters$index[own, , drop = FALSE] == 0
  found <- propagate(fit$parameters, function(table) c(replace(table[own, , drop = FALSE], is_held, NA)), own)
  c(found, list(bounds = c(-Inf, Inf), by_class = TRUE))
}

#' @export
predict_latent.default <- function(fit, data, rows) {
  block <- focused_block(fit)
  x <- design_matrix(block$designs$fixed, data, rows)
  fixed <- reported_parameters(fit, "fixed", process_name(block))
  terms <- which(fixed$labels$term %in% colnames(x))
  applies <- outer(fixed$labels$class[terms], seq_len(block$ng), function(of, k) of == 0 | of == k)
  # A class that is always at the lowest value has no curve.
  offset <- outer(rep_len(offset_of(x), nrow(x)), ifelse(active_classes(block), 0, NA), `+`)
  x <- x[, fixed$labels$term[terms], drop = FALSE]
  latent <- function(table) c(offset + x %*% (applies * fixed$values(table)[terms]))
  c(propagate(fit$parameters, latent, focused_rows(fit)), list(bounds = c(-Inf, Inf), by_class = TRUE))
}

has_link <- function(block) {
  is_link(block$family) || inherits(block$family, "trajmix_ordinal")
}

#' The estimated link
#'
#' The value of the latent process that each value of an outcome stands for, in the unit and from the origin of
#' the fit's coefficients: see [spline_link()]. `plot(fit, type = "link")` draws it.
#'
#' @param fit A fit with a link, or with an ordinal outcome; or its [bootstrap_fit()] or [sample_posterior()].
#' @param values Numeric vector: values of the outcome. By default, a grid over its range. For an ordinal outcome
#'   the result always has the threshold at which each category after the first begins.
#' @param ... Not used: later arguments need their full names.
#' @param outcome Number or name of one of several outcomes. By default, all that have a link.
#' @param level Number: the confidence level of the pointwise intervals.
#' @return A data frame with `outcome`, `value` (for an ordinal outcome, the category's number), `category` if
#'   there are any, `estimate`, `conf.low` and `conf.high`.
#' @seealso [predict.trajmix_fit()], whose `type = "latent"` gives the classes' curves on this scale.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(bili ~ year, pbc, "id", link = "5-quant-splines")
#' link_values(fit, c(1, 2, 10))
#' plot(fit, type = "link")
#' @export
link_values <- function(fit, values = NULL, ..., outcome = NULL, level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_fit(fit)
  if (!is.null(values) && (!is.numeric(values) || length(values) == 0 || !all(is.finite(values)))) {
    abort_argument("values", "finite numbers", values)
  }
  table <- as_frame(stack_columns(unname(lapply(link_views(fit, outcome), function(view) {
    table_of <- function(fit, level) as_frame(link_table(focus_on(fit, view$model$focus), values, level))
    pooled_table(fit, level, table_of, c(-Inf, Inf))
  }))))
  table[names(table) != "category" | !all(is.na(table$category))]
}

link_views <- function(fit, outcome) {
  views <- Filter(function(view) has_link(focused_block(view)), outcome_views(fit, outcome))
  if (length(views) == 0) abort("argument", "No link is estimated here. See `?spline_link`.")
  views
}

link_table <- function(view, values, level) {
  block <- focused_block(view)
  family <- block$family
  values <- if (is_link(family)) link_grid(block, values) else seq_along(family$categories)[-1]
  own <- reported_parameters(view, c("link", "threshold"), block$name)
  is_origin <- own$labels$term == "origin"
  shape_of <- if (is_link(family)) reported_link(family, values) else function(thresholds) c(0, thresholds)
  found <- propagate(view$parameters, rows = focused_rows(view), function(table) {
    reported <- as.double(own$values(table))
    sum(reported[is_origin]) + shape_of(reported[!is_origin])
  })
  categories <- if (is_link(family)) NA else family$categories[values]
  normal <- wald_limits(found$estimate, found$std.error, rep("identity", length(values)), level)
  c(
    list(outcome = rep(block$name, length(values)), value = as.double(values)),
    list(category = rep_len(as.character(categories), length(values)), estimate = found$estimate),
    found_limits(found, seq_along(values), level, normal)
  )
}

# Finer where the measurements are.
link_grid <- function(block, values) {
  breaks <- block$family$breaks
  if (is.null(values)) {
    return(stats::approx(breaks, n = 6 * length(breaks) - 5)$y)
  }
  if (any(values < block$bounds[1] | values > block$bounds[2])) {
    abort_argument("values", paste("within the range of the link,", paste(block$bounds, collapse = " to ")), values)
  }
  values
}

# H(y) as a function of the link's reported parameters.
reported_link <- function(family, y) {
  rows <- seq_along(link_guess(family, family$breaks))
  groups <- family_groups(family, rows, 0L, 1)
  places <- consecutive(vapply(groups, `[[`, 0L, "terms"))
  link_of <- link_function(family, y)
  function(reported) {
    assign <- function(cells, i) groups[[i]]$assign(cells, reported[places[[i]]])
    link_of(drop(Reduce(assign, seq_along(groups), cbind(0 * rows))))
  }
}
