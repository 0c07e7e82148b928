# How subjects move between their most probable classes, from each model of a comparison to the next.

# In units of the distance between models, and of all the subjects.
flow_box_width <- 0.22
flow_box_gap <- 0.025

plot_model_flows <- function(comparison, outcome) {
  kept <- !comparison$table$structure %in% comparison$references
  table <- comparison$table[kept, ]
  for (fit in comparison$fits[kept]) check_has_data(fit)
  views <- lapply(comparison$fits[kept], focus_on, outcome)
  places <- model_places(table, is_second = views[[1]]$model$step > 1)
  by_series <- Filter(function(rows) length(rows) > 1, split(seq_along(views), places$series))
  if (length(by_series) == 0) abort("argument", "`type = \"flows\"` needs two or more models of one structure.")
  flows <- lapply(by_series, function(rows) {
    rows <- rows[order(places$x[rows])]
    series_flows(views[rows], as.integer(places$x[rows]))
  })
  stacked <- function(name) {
    tables <- lapply(flows, `[[`, name)
    cbind(do.call(rbind, tables), series = factor(rep(names(flows), vapply(tables, nrow, 0L)), names(flows)))
  }
  sentences <- c(
    "Boxes: subjects by most probable class, with its number. Bands: the same subjects in the next model.",
    word_for(views[[1]]$model, "subjects_note")
  )
  draw_model_flows(stacked("boxes"), stacked("bands")) +
    ggplot2::scale_x_continuous(breaks = seq_len(nlevels(places$x)), labels = levels(places$x)) +
    (if (length(flows) > 1) ggplot2::facet_wrap("series")) +
    plot_labels(places$title, NULL, sentences) + ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}

# The `boxes` of fits at the places `x`, and the `bands` between them.
series_flows <- function(views, x) {
  ids <- lapply(views, function(view) as.character(fitted_ids(view)[[1]][view$subjects$first]))
  weights <- proportions(views[[1]]$subjects$weights)
  classes <- Map(function(view, own) {
    factor(max.col(fitted_posterior(view), "first")[match(ids[[1]], own)], seq_len(view$model$ng))
  }, views, ids)
  boxes <- list(flow_boxes(tapply(weights, classes[[1]], sum, default = 0), seq_len(nlevels(classes[[1]])), x[1]))
  bands <- list()
  for (i in seq_along(views)[-1]) {
    moves <- tapply(weights, classes[c(i - 1, i)], sum, default = 0)
    # Each class goes next to where its subjects came from, so that few bands cross.
    origin <- colSums(moves * (boxes[[i - 1]]$low + boxes[[i - 1]]$high)) / colSums(moves)
    boxes[[i]] <- flow_boxes(colSums(moves), order(origin), x[i])
    bands[[i]] <- flow_bands(moves, boxes[[i - 1]], boxes[[i]])
  }
  list(boxes = do.call(rbind, boxes), bands = do.call(rbind, bands))
}

# A row for each class, stacked in the given `order` about zero.
flow_boxes <- function(sizes, order, x) {
  high <- cumsum(sizes[order] + flow_box_gap)[order(order)]
  high <- high - (max(high) + flow_box_gap) / 2
  data.frame(x = x, class = seq_along(sizes), low = c(high - sizes), high = c(high), row.names = NULL)
}

flow_bands <- function(moves, from, to) {
  cells <- which(moves > 0, arr.ind = TRUE)
  size <- moves[cells]
  # Within a box, bands lie in the order of their other ends.
  starts <- function(boxes, own, others) {
    sorted <- order(others)
    boxes$low[own] + stats::ave(size[sorted], own[sorted], FUN = cumsum)[order(sorted)] - size
  }
  left <- starts(from, cells[, 1], to$low[cells[, 2]])
  right <- starts(to, cells[, 2], from$low[cells[, 1]])
  along <- rep(seq(0, 1, length.out = 25), each = length(size))
  low <- left + (right - left) * (3 * along^2 - 2 * along^3)
  data.frame(
    x = from$x[1] + flow_box_width / 2 + along * (to$x[1] - from$x[1] - flow_box_width), low = low, high = low + size,
    class = unname(cells[, 2]), band = paste(to$x[1], seq_along(size)), row.names = NULL
  )
}

draw_model_flows <- function(boxes, bands) {
  extent <- ggplot2::aes(ymin = .data$low, ymax = .data$high, fill = factor(.data$class))
  sides <- ggplot2::aes(xmin = .data$x - flow_box_width / 2, xmax = .data$x + flow_box_width / 2)
  number <- ggplot2::aes(.data$x, (.data$low + .data$high) / 2, label = .data$class)
  ggplot2::ggplot(boxes, extent) +
    ggplot2::geom_ribbon(ggplot2::aes(x = .data$x, group = .data$band), bands, alpha = 0.35) +
    ggplot2::geom_rect(sides) +
    layer_of(boxes[boxes$high - boxes$low > 0.04, ], ggplot2::geom_text, number, colour = "white", size = 3) +
    ggplot2::scale_fill_manual("Class", values = class_colours(max(boxes$class))) +
    ggplot2::scale_y_reverse(breaks = NULL)
}
