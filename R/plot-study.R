# One measure of a simulation study: a point with Monte Carlo limits for each row of one of its tables.

# Its `table` and `column`, what a row is `of`, its `title`, and the `ideal` value if it has one.
plotted_measure <- function(type, level) {
  measure <- function(table, of, title, ideal = NULL, column = type, is_rate = FALSE) {
    list(table = table, of = of, title = title, ideal = ideal, column = column, is_rate = is_rate)
  }
  switch(type,
    std_bias = measure("parameters", "name", "Bias over the standard deviation of the estimates", 0),
    bias = measure("parameters", "name", "Bias", 0),
    median_bias = measure("parameters", "name", "Median error", 0),
    rmse = measure("parameters", "name", "Root mean squared error", 0),
    se_ratio = measure("parameters", "name", "Mean standard error over the standard deviation of the estimates", 1),
    coverage = measure("parameters", "name", paste0("Coverage of ", 100 * level, "% intervals"), level, is_rate = TRUE),
    power = measure("parameters", "name", "Power against zero", is_rate = TRUE),
    found = measure("classes", "class", "Samples in which the class is found", is_rate = TRUE),
    shares = measure("classes", "class", "Mean estimated share (bars mark the truth)", NULL, "estimate", TRUE),
    converged = measure("fits", "model", "Fits that converged", is_rate = TRUE),
    accuracy = measure("fits", "model", "Assigned to their true class", is_rate = TRUE),
    BIC = measure("fits", "model", "Mean BIC"),
    choices = measure("choices", "model", "Samples in which the model is chosen", column = "chosen", is_rate = TRUE)
  )
}

# What the `columns` that vary say of each row.
varying_text <- function(table, columns) {
  columns <- Filter(function(column) length(unique(column)) > 1, table[intersect(columns, names(table))])
  if (!is.null(columns$labels)) columns$labels <- c(matched = "matched", size = "ordered by size")[columns$labels]
  in_first_order(if (length(columns) == 0) character(nrow(table)) else do.call(paste, c(unname(columns), sep = ", ")))
}

plot_study_measure <- function(table, measure) {
  rows <- table[[measure$of]]
  of_outcome <- if (!is.null(table$variable)) paste(" of outcome", table$variable)
  if (measure$of == "class") rows <- paste0("Class ", rows, of_outcome)
  table$arm <- varying_text(table, setdiff(c("model", "labels", "criterion"), measure$of))
  table$place <- -match(rows, unique(rows)) - 0.7 * ((as.integer(table$arm) - 0.5) / nlevels(table$arm) - 0.5)
  table$size <- factor(table$n, sort(unique(table$n)), paste("n =", prettyNum(sort(unique(table$n)), big.mark = ",")))
  table$population <- in_first_order(table$population)
  ggplot2::ggplot(table, ggplot2::aes(.data$value, .data$place, colour = .data$arm)) +
    ggplot2::scale_y_continuous(breaks = -seq_along(unique(rows)), labels = unique(rows), expand = c(0, 0.5)) +
    measure_layers(measure, levels(table$arm)) +
    ggplot2::facet_grid(
      if (nlevels(table$population) > 1) ggplot2::vars(.data$population), ggplot2::vars(.data$size),
      scales = if (measure$is_rate) "fixed" else "free_x"
    ) +
    sparse_x_axis() + plot_labels(measure$title, NULL, "Lines span two Monte Carlo errors on either side.") +
    ggplot2::theme(legend.position = if (nlevels(table$arm) > 1) "bottom" else "none")
}

measure_layers <- function(measure, arms) {
  bounds <- if (measure$is_rate) 0:1 else c(-Inf, Inf)
  legend <- ggplot2::guide_legend(ncol = max(1, 70 %/% (max(nchar(arms)) + 6)), byrow = TRUE)
  limits <- ggplot2::aes(
    xmin = pmax(.data$value - 2 * .data$error, bounds[1]), xmax = pmin(.data$value + 2 * .data$error, bounds[2])
  )
  list(
    if (!is.null(measure$ideal)) ggplot2::geom_vline(xintercept = measure$ideal, colour = "grey40", linewidth = 0.3),
    if (measure$column == "estimate") {
      ggplot2::geom_point(ggplot2::aes(.data$share), shape = "|", size = 5, colour = "grey30")
    },
    ggplot2::geom_linerange(limits, na.rm = TRUE),
    ggplot2::geom_point(size = 1.3),
    ggplot2::scale_colour_manual(NULL, values = class_colours(length(arms)), guide = legend),
    if (measure$is_rate) ggplot2::scale_x_continuous(labels = percent_labels)
  )
}
