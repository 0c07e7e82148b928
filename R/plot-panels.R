# Panels: the numbers behind a plot, apart from their drawing. Several are the facets of one plot.

# `view` says whose classes and time column the panel has, `title` what is on its y axis, and
# `sentences` what the caption says of it. The rest are its tables, with times as the model counts them.
new_panel <- function(view, title, sentences, ...) {
  list(view = view, title = title, sentences = sentences, ...)
}

panel_views <- function(panels) {
  lapply(panels, `[[`, "view")
}

# The function of `views` and `visits` is called for each outcome, and gives a list of its panels.
outcome_panels <- function(views, panels_of, frame = if (!is.null(views[[1]]$data)) own_frame(views[[1]])) {
  by_outcome <- split(unname(views), vapply(views, function(view) view$model$focus, 0))
  do.call(c, unname(lapply(by_outcome, function(own) panels_of(own, plotted_visits(own[[1]], frame)))))
}

view_times <- function(views) {
  unique(vapply(views, function(view) focused_block(view)$time, "", USE.NAMES = FALSE))
}

# One axis cannot have both dates and numbers, so dates then become calendar years.
mixes_dates <- function(panels) {
  views <- panel_views(panels)
  length(unique(views[[1]]$model$codes$kinds[view_times(views)] == "dates")) > 1
}

axis_times <- function(view, values, as_years) {
  values <- with_dates(view, values)
  if (as_years && is_date(values)) 1970 + in_days(values) / 365.2425 else values
}

# A panel names its time column where the axis cannot.
panel_titles <- function(panels) {
  titles <- vapply(panels, `[[`, "", "title")
  views <- panel_views(panels)
  if (length(view_times(views)) == 1) titles else paste0(titles, ", by ", vapply(views, time_title, ""))
}

# The tables called `name`, one below the other, with their `panel` and with times for the axis.
stack_panels <- function(panels, name) {
  titles <- panel_titles(panels)
  do.call(rbind, Map(function(panel, title) {
    table <- panel[[name]]
    if (NROW(table) == 0) {
      return(NULL)
    }
    times <- intersect(c("time", "until"), names(table))
    table[times] <- lapply(table[times], axis_times, view = panel$view, as_years = mixes_dates(panels))
    table$panel <- factor(rep(title, nrow(table)), titles)
    table
  }, panels, titles))
}

# What holds for all outcomes comes first, and the rest after the name of its outcome.
panel_sentences <- function(panels) {
  outcomes <- vapply(panels, function(panel) focused_block(panel$view)$name, "")
  own <- lapply(split(panels, in_first_order(outcomes)), function(same) {
    unique(unlist(lapply(same, `[[`, "sentences")))
  })
  shared <- Reduce(intersect, own)
  rest <- vapply(own, function(sentences) paste(setdiff(sentences, shared), collapse = " "), "")
  c(shared, vapply(setdiff(rest, ""), function(text) paste0("\n", toString(names(rest)[rest == text]), ": ", text), ""))
}

# The colours, axes, caption and theme. `...` goes to class_scales().
finish_panels <- function(panels, ...) {
  views <- panel_views(panels)
  x <- if (length(view_times(views)) == 1) time_title(views[[1]]) else "Time"
  y <- if (length(panels) == 1) wrapped(panels[[1]]$title, 50)
  # ggplot2's own breaks would put waves at 2.5 and 7.5.
  axis <- if (!is_date(axis_times(views[[1]], 0, mixes_dates(panels)))) ggplot2::scale_x_continuous(breaks = pretty)
  c(class_scales(class_views(views), ...), list(axis), plot_finish(views[[1]], x, y, panel_sentences(panels)))
}

side_by_side <- function(panels) {
  if (length(panels) == 1) {
    return(NULL)
  }
  columns <- grDevices::n2mfrow(length(panels))[1]
  labeller <- ggplot2::as_labeller(function(title) wrapped(title, 72 / columns))
  list(
    ggplot2::facet_wrap("panel", ncol = columns, scales = "free", labeller = labeller), sparse_x_axis(),
    ggplot2::theme(
      legend.position = "bottom", legend.box = "vertical", legend.spacing.y = ggplot2::unit(2, "pt"),
      legend.margin = ggplot2::margin()
    )
  )
}

# A row of facets for each panel, with one for each class. `titles_of` gives a view's class titles.
class_facets <- function(panels, titles_of) {
  views <- panel_views(panels)
  variables <- class_views(views)
  titles <- unlist(lapply(variables, titles_of))
  if (length(panels) == 1) {
    return(class_panels(variables, titles))
  }
  of_class <- class_labeller(variables, titles)
  facets <- if (length(variables) > 1 || length(view_times(views)) > 1) {
    # A grid would give all rows the same classes and times.
    columns <- views[[1]]$model$ng
    ggplot2::facet_wrap(c("panel", "class"), ncol = columns, scales = "free", labeller = function(labels) {
      list(paste0(of_class(labels["class"])[[1]], "\n", wrapped(as.character(labels$panel), 100 / columns)))
    })
  } else {
    labeller <- ggplot2::labeller(class = of_class, panel = function(title) wrapped(title, 17))
    ggplot2::facet_grid(panel ~ class, scales = "free_y", switch = "y", labeller = labeller)
  }
  list(facets, sparse_x_axis())
}

# Corners that give each class's facet the same ranges, since those of class_facets() may be free.
panel_corners <- function(view, time, y) {
  if (length(y) > 0) {
    as_frame(list(
      class = class_factor(view, rep(seq_len(view$model$ng), each = 2)),
      time = rep(range(time), view$model$ng), y = rep(range(y), view$model$ng)
    ))
  }
}

corner_layer <- function(panels) {
  layer_of(stack_panels(panels, "corners"), ggplot2::geom_blank, ggplot2::aes(y = .data$y))
}

# No layer for no data, which would otherwise mean the plot's own.
layer_of <- function(data, geom, mapping, ...) {
  if (NROW(data) > 0) geom(mapping, data, ...)
}
