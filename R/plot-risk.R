# Plots of dynamic predictions and of their accuracy.

# With fewer horizons than this, a line between them would pass for the curve of risk.
least_curve_horizons <- 5

#' @rdname dynamic_risk
#' @param x,object A result of `dynamic_risk()`.
#' @param max_subjects Whole number: the most subjects to draw, from the first on.
#' @export
plot.trajmix_risk <- function(x, ..., max_subjects = 4) {
  autoplot.trajmix_risk(x, ..., max_subjects = max_subjects)
}

#' @rdname dynamic_risk
#' @exportS3Method ggplot2::autoplot trajmix_risk
autoplot.trajmix_risk <- function(object, ..., max_subjects = 4) {
  check_no_dots(...)
  history <- attr(object, "history")
  if (is.null(history)) abort("argument", "This table has lost its measurements. Choose its rows with `[rows, ]`.")
  known <- unique(object[[1]][!is.na(object$estimate)])
  if (length(known) == 0) abort("no_data", "There is no risk to draw.")
  ids <- utils::head(known, check_count(max_subjects, "max_subjects"))
  tables <- risk_plot_tables(object, history, ids)
  caption <- c(
    paste0(
      "Risks since each landmark (dashed), with ", 100 * history$level, "% pointwise ", history$adjective, " intervals."
    ),
    "Each uses the measurements up to its landmark.",
    if (length(known) > length(ids)) paste0("The first ", length(ids), " of ", counted(length(known), "subject"), ".")
  )
  ggplot2::ggplot(tables$risks, ggplot2::aes(x = .data$time)) +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$time), tables$landmarks, linetype = "42", colour = "grey55") +
    layer_of(tables$measured, ggplot2::geom_point, ggplot2::aes(y = .data$y), size = 1.4, colour = "grey20") +
    risk_layers(tables$risks, length(unique(object$horizon)) >= least_curve_horizons) +
    ggplot2::facet_grid(
      panel ~ subject,
      scales = "free_y", switch = "y", labeller = ggplot2::labeller(panel = function(title) wrapped(title, 17))
    ) +
    result_finish(tables$risks$landmark, "Landmark", history$clock, caption)
}

# The `risks`, from zero at each landmark; the `landmarks`; and what was `measured` up to the last.
risk_plot_tables <- function(result, history, ids) {
  result <- result[result[[1]] %in% ids & !is.na(result$estimate), ]
  subject_of <- function(id) factor(match(id, ids), seq_along(ids), paste(names(result)[1], ids))
  cause <- result[["cause"]]
  cause <- if (is.null(cause)) factor("Risk") else factor(cause, levels(cause), paste("Risk of", levels(cause)))
  panels <- c(levels(history$measured$outcome), levels(cause))
  risks <- data.frame(
    subject = subject_of(result[[1]]), panel = factor(cause, panels), landmark = factor(result$landmark),
    start = result$landmark, time = result$landmark + result$horizon, c(result)[c("estimate", "conf.low", "conf.high")]
  )
  zeros <- unique(risks[c("subject", "panel", "landmark", "start")])
  zeros <- data.frame(zeros, time = zeros$start, estimate = 0, conf.low = 0, conf.high = 0)
  own <- history$measured[history$measured$id %in% ids, ]
  measured <- data.frame(subject = subject_of(own$id), panel = factor(own$outcome, panels), own[c("time", "y")])
  latest <- tapply(risks$start, risks$subject, max)[measured$subject]
  list(
    risks = rbind(zeros, risks), landmarks = unique(zeros[c("subject", "time")]),
    measured = measured[is_known_at(measured$time, latest), ]
  )
}

risk_layers <- function(risks, as_curves) {
  mapping <- ggplot2::aes(y = .data$estimate, ymin = .data$conf.low, ymax = .data$conf.high, colour = .data$landmark)
  if (!as_curves) {
    return(list(
      ggplot2::geom_blank(ggplot2::aes(y = .data$estimate)),
      ggplot2::geom_pointrange(mapping, risks[risks$time > risks$start, ], size = 0.25, na.rm = TRUE)
    ))
  }
  band <- ggplot2::aes(ymin = .data$conf.low, ymax = .data$conf.high, fill = .data$landmark)
  list(
    ggplot2::geom_ribbon(band, alpha = 0.2, na.rm = TRUE),
    ggplot2::geom_line(ggplot2::aes(y = .data$estimate, colour = .data$landmark), linewidth = 0.8)
  )
}

# Colours for ordered `groups` that are no classes, the axis title, the caption and the theme.
result_finish <- function(groups, name, x, sentences) {
  guide <- if (nlevels(groups) > 1) "legend" else "none"
  list(
    ggplot2::scale_colour_viridis_d(name = name, end = 0.75, guide = guide, aesthetics = c("colour", "fill")),
    plot_labels(x, NULL, sentences)
  )
}

#' @rdname risk_accuracy
#' @param x,object A result of `risk_accuracy()`.
#' @export
plot.trajmix_accuracy <- function(x, ...) {
  autoplot.trajmix_accuracy(x, ...)
}

#' @rdname risk_accuracy
#' @exportS3Method ggplot2::autoplot trajmix_accuracy
autoplot.trajmix_accuracy <- function(object, ...) {
  check_no_dots(...)
  table <- plain_result(object[!is.na(object$estimate), ])
  if (nrow(table) == 0) abort("no_data", "There is no estimate to draw.")
  axes <- c(Landmark = "landmark", Horizon = "horizon")
  if (length(unique(table$landmark)) == 1) axes <- rev(axes)
  table$x <- table[[axes[1]]]
  table$group <- factor(table[[axes[2]]])
  dodge <- ggplot2::position_dodge(0.3 * min(diff(sort(unique(table$x))), max(table$x, 1)))
  columns <- if (is.null(table$cause)) ggplot2::vars() else ggplot2::vars(.data$cause)
  caption <- c("Points: estimates with confidence intervals. Crosses: the reference value.", attr(object, "notes"))
  ggplot2::ggplot(table, ggplot2::aes(x = .data$x, colour = .data$group, group = .data$group)) +
    ggplot2::geom_point(ggplot2::aes(y = .data$reference), shape = 4, position = dodge, show.legend = FALSE) +
    ggplot2::geom_pointrange(
      ggplot2::aes(y = .data$estimate, ymin = .data$conf.low, ymax = .data$conf.high),
      position = dodge, size = 0.25, na.rm = TRUE
    ) +
    ggplot2::facet_grid(ggplot2::vars(.data$measure), columns, scales = "free_y", switch = "y") +
    result_finish(table$group, names(axes)[2], names(axes)[1], caption)
}
