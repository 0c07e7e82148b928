#' Plot a comparison of models
#'
#' @param x,object The result of [enumerate_classes()] or [compare_models()].
#' @param type String: `"criteria"` against the number of classes; the `"curves"` of every solution, or its
#'   item profiles; or the `"flows"` of subjects between their most probable classes as classes are added. In
#'   a transition analysis these are the statuses at the first wave.
#' @param ... For `plot()`, the arguments below, by their full names.
#' @param outcome Number or name of one of several outcomes, for `"curves"` and the `"flows"` of [fit_dual()].
#' @param structures Character vector: the variance structures to show. By default all.
#' @return A ggplot object.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' models <- enumerate_classes(fit_gbtm(log(bili) ~ 1, pbc, "id", "year", order = 1), ng = 1:4)
#' plot(models)
#' plot(models, "curves")
#' plot(models, "flows")
#' @export
plot.trajmix_comparison <- function(x, type = c("criteria", "curves", "flows"), ...) {
  autoplot.trajmix_comparison(x, type, ...)
}

#' @rdname plot.trajmix_comparison
#' @exportS3Method ggplot2::autoplot trajmix_comparison
autoplot.trajmix_comparison <- function(object, type = c("criteria", "curves", "flows"), ..., outcome = 1,
                                        structures = NULL) {
  check_no_dots(...)
  type <- check_choice(type)
  check_some_of(structures, "structures", unique(stats::na.omit(object$table$structure)), optional = TRUE)
  shown <- is.null(structures) | object$table$structure %in% structures
  object[c("table", "fits")] <- list(object$table[shown, ], object$fits[shown])
  switch(type,
    criteria = plot_criteria(object),
    curves = plot_solutions(object, outcome),
    flows = plot_model_flows(object, outcome)
  )
}

# Where each model goes: along its number of classes within a `series`, or under its name if two would clash.
# Of two class variables, the first is on the axis unless it `is_second`.
model_places <- function(table, is_second = FALSE) {
  outcomes <- paste(c("first", "second"), "outcome")
  if (is_second) {
    table[c("ng", "second_ng")] <- table[c("second_ng", "ng")]
    outcomes <- rev(outcomes)
  }
  parts <- list(table$structure, if (!is.null(table$second_ng)) paste0(outcomes[2], ": ", table$second_ng, " classes"))
  series <- vapply(seq_len(nrow(table)), function(i) toString(stats::na.omit(unlist(lapply(parts, `[`, i)))), "")
  by_name <- anyDuplicated(paste(series, table$ng)) > 0
  list(
    x = if (by_name) factor(table$model, table$model) else factor(table$ng, seq(min(table$ng), max(table$ng))),
    series = in_first_order(series), by_name = by_name,
    title = if (!by_name) paste0("Number of classes", if (!is.null(table$second_ng)) paste(" of the", outcomes[1]))
  )
}

# Points for `values`, which have a `place` among the `places`, a `value` and whether they `count`.
draw_models <- function(values, places) {
  values[c("x", "series")] <- lapply(places[c("x", "series")], `[`, values$place)
  line <- paste(values$series, values$criterion)
  is_joined <- !places$by_name & line %in% line[duplicated(line)]
  ggplot2::ggplot(values, ggplot2::aes(.data$x, .data$value, colour = .data$series, group = .data$series)) +
    layer_of(values[is_joined, ], ggplot2::geom_line, NULL, linewidth = 0.5) +
    ggplot2::geom_point(ggplot2::aes(shape = ifelse(.data$counts, 16, 4)), size = 2) +
    layer_of(values[values$is_best, ], ggplot2::geom_point, NULL, shape = 1, size = 4.5, colour = "grey10") +
    ggplot2::scale_shape_identity() +
    ggplot2::scale_x_discrete(drop = FALSE, guide = ggplot2::guide_axis(angle = if (places$by_name) 35 else 0)) +
    ggplot2::scale_colour_manual(
      NULL, values = class_colours(nlevels(places$series)), limits = levels(places$series),
      labels = sub("^$", "groups", levels(places$series)), guide = if (nlevels(places$series) > 1) "legend" else "none"
    )
}

plot_criteria <- function(comparison) {
  table <- comparison$table
  shown <- c(criterion_names, if (any(table$ng > 1)) "entropy")
  values <- do.call(rbind, lapply(shown, function(name) {
    data.frame(
      criterion = factor(name, shown, sub("entropy", "Entropy", shown)), place = seq_len(nrow(table)),
      value = table[[name]], counts = is_eligible(table),
      is_best = name != "entropy" & seq_len(nrow(table)) %in% best_rows(table, name)[1]
    )
  }))
  places <- model_places(table)
  mixed <- values[values$counts & table$structure[values$place] %in% comparison$references & !is.na(values$value), ]
  mixed <- mixed[mixed$value == stats::ave(mixed$value, mixed$criterion, FUN = function(x) min(x, Inf)), ]
  sentences <- c(
    "Rings: the lowest value of each criterion.", if (NROW(mixed) > 0) "Dashed lines: the best one-class mixed model.",
    if (!all(values$counts)) "Crosses: fits that did not converge to distinct classes."
  )
  level <- ggplot2::aes(yintercept = .data$value)
  draw_models(values[!is.na(values$value), ], places) +
    layer_of(mixed, ggplot2::geom_hline, level, linetype = "dashed", colour = "grey40", linewidth = 0.3) +
    ggplot2::facet_wrap("criterion", scales = "free_y") + plot_labels(places$title, NULL, sentences)
}

plot_solutions <- function(comparison, outcome) {
  table <- comparison$table
  # Of the mixed models beside groups, the best is enough.
  is_mixed <- table$structure %in% comparison$references
  shown <- sort(c(which(!is_mixed), utils::head(intersect(best_rows(table, comparison$criterion), which(is_mixed)), 1)))
  views <- lapply(comparison$fits[shown], focus_on, outcome)
  marked <- trimws(marked_models(table$model, table$preferred, is_eligible(table)))[shown]
  # A narrow panel clips both ends of a long title, and with them its mark.
  if (max(nchar(marked)) > 18) marked <- sub("(.*), ", "\\1,\n", marked)
  titles <- paste0(marked, "\n", vapply(views, function(view) {
    if (view$model$ng > 1) wrapped(paste0(toString(decimals(100 * class_shares(view), 0)), "%"), 32) else ""
  }, ""))
  pieces <- lapply(views, solution_lines)
  lines <- do.call(rbind, Map(function(piece, title) cbind(piece$lines, model = factor(title, titles)), pieces, titles))
  lines$class <- factor(lines$class)
  sentences <- c(
    "Titles give the shares, from class 1 on.", if (any(table$preferred)) "*: preferred.",
    if (any(startsWith(titles, "x "))) "x: did not converge to distinct classes.", pieces[[1]]$note
  )
  series <- table(model_places(table[shown, ])$series)
  ggplot2::ggplot(lines, ggplot2::aes(.data$x, .data$estimate, colour = .data$class)) +
    pieces[[1]]$layers +
    ggplot2::facet_wrap("model", ncol = if (length(series) > 1 && min(series) > 1) max(series)) +
    ggplot2::scale_colour_manual("Class", values = class_colours(nlevels(lines$class))) +
    plot_labels(pieces[[1]]$x, pieces[[1]]$y, sentences)
}

# Both give the `lines` of one fit, the `layers` that draw them, the axis titles and a `note`.
solution_lines <- function(view) UseMethod("solution_lines", focused_block(view))

#' @export
solution_lines.default <- function(view) {
  views <- curve_views(view, view$model$focus)
  plan <- curve_plan(view, plotted_visits(view), NULL, NULL)
  lines <- do.call(rbind, lapply(views, function(one) {
    curves <- class_curves(one, plan)
    data.frame(
      x = with_dates(one, curves$time), estimate = curves$estimate, class = as.integer(curves$class),
      category = toString(one$tags$category)
    )
  }))
  has_categories <- length(views) > 1
  list(
    lines = lines, x = time_title(view), note = describe_plan(view, plan),
    y = if (has_categories) paste("Probability of", outcome_label(view)) else mean_title(view),
    layers = list(
      ggplot2::geom_line(if (has_categories) ggplot2::aes(linetype = .data$category), linewidth = 0.7), sparse_x_axis()
    )
  )
}

#' @export
solution_lines.trajmix_indicator <- function(fit) {
  values <- profile_table(fit, 0.95)$values
  values <- values[!is.na(values$estimate), ]
  labels <- ifelse(is.na(values$category), values$item, paste(values$item, "=", values$category))
  cells <- list(class = as.integer(values$class), x = in_first_order(labels))
  lines <- stats::aggregate(values["estimate"], cells, mean)
  list(
    lines = lines, x = NULL, y = if (anyNA(values$category)) "Mean or probability" else "Probability",
    note = if (nrow(lines) < nrow(values)) "Values are averaged over the waves or groups.",
    layers = list(
      ggplot2::geom_line(ggplot2::aes(group = .data$class), linewidth = 0.5), ggplot2::geom_point(size = 1.3),
      ggplot2::guides(x = ggplot2::guide_axis(angle = 45))
    )
  )
}
