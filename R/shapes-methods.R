# Methods for the result of select_shapes().

#' @export
tidy.trajmix_shapes <- function(x, ...) {
  check_customary_dots(...)
  x$path
}

#' @export
print.trajmix_shapes <- function(x, ...) {
  check_customary_dots(...)
  path <- x$path[x$path$accepted, ]
  how <- if (x$method == "BIC") "BIC" else "backward steps"
  writeLines(paste0("Orders chosen by ", how, ", among ", counted(nrow(x$path), "model")))
  print_table("Path", left = 3, c(
    list(
      Step = as.character(path$step), Change = path$change, Orders = path$orders, logLik = decimals(path$logLik, 2),
      df = as.character(path$df), BIC = decimals(path$BIC, 1)
    ),
    if (x$method == "backward") list(p = p_value_text(path$p.value))
  ))
  failed <- sum(!x$path$converged)
  print_notes(c(
    paste0("Orders of ", names(x$orders), ": ", vapply(x$orders, toString, ""), "."), "The chosen model is in `$fit`.",
    if (failed > 0) paste(counted(failed, "model"), "did not converge to distinct groups."),
    sprintf("Warning: %s", fit_cautions(x$fit))
  ))
  invisible(x)
}

#' @export
plot.trajmix_shapes <- function(x, ...) {
  autoplot.trajmix_shapes(x, ...)
}

#' @exportS3Method ggplot2::autoplot trajmix_shapes
autoplot.trajmix_shapes <- function(object, ...) {
  check_no_dots(...)
  path <- object$path[object$path$accepted, ]
  # Models far worse than any on the path would flatten it.
  others <- object$path[!object$path$accepted & object$path$converged, ]
  is_near <- others$BIC <= max(path$BIC) + max(10, diff(range(path$BIC)) / 2)
  last <- max(path$step)
  sentences <- c(
    "Line: the steps taken.", if (nrow(others) > 0) "Grey points: other orders that were tried.",
    if (!all(is_near)) paste0("Off the scale: ", counted(sum(!is_near), "model"), ".")
  )
  ggplot2::ggplot(path, ggplot2::aes(.data$step, .data$BIC)) +
    layer_of(others[is_near, ], ggplot2::geom_point, NULL, colour = "grey65") +
    layer_of(if (last > 0) path, ggplot2::geom_line, NULL, colour = class_hues[1]) +
    ggplot2::geom_point(colour = class_hues[1], size = 2.5) +
    ggplot2::scale_x_continuous(
      breaks = 0:(last + 1), labels = c(gsub("; ", "\n", path$orders), "no gain"),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    plot_labels("Orders after each step", "BIC", sentences)
}
