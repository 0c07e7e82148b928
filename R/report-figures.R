# Item 14 of the report: its figures.

# The image is drawn at once, since a plot keeps its data. `plot` is not evaluated if no figures are wanted.
figure_piece <- function(study, title, plot) {
  if (!study$figures) {
    return(NULL)
  }
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path))
  rows <- max(ggplot2::ggplot_build(plot)$layout$layout$ROW)
  ggplot2::ggsave(path, plot, width = 7, height = min(9, 2.9 + 1.5 * rows), dpi = 200)
  list(new_piece("figure", title = title, png = readBin(path, "raw", file.size(path))))
}

is_figure_piece <- function(piece) {
  inherits(piece, "trajmix_figure_piece")
}

number_figures <- function(pieces) {
  places <- which(vapply(pieces, is_figure_piece, NA))
  for (i in seq_along(places)) {
    pieces[[places[i]]][c("number", "title")] <- list(i, paste0("Figure S", i, ". ", pieces[[places[i]]]$title))
  }
  pieces
}

figure_answer <- function(study, ...) {
  grolts_answer(..., ask = if (!study$figures) "The figures were left out. Supply this one, or say why not.")
}

# Those of the plots in `titles` that the fit has.
fit_figures <- function(study, titles) {
  plots <- fit_plots(study$fit)
  do.call(c, lapply(intersect(names(titles), names(plots)), function(type) {
    settings <- if ("level" %in% names(formals(plots[[type]]))) list(level = study$summary$level)
    figure_piece(study, titles[[type]], do.call(function(...) plot(study$fit, type, ...), as.list(settings)))
  }))
}

item_final_figures <- function(study) {
  titles <- c(
    trajectories = "Mean trajectory of each class", profiles = "Item profiles",
    prevalence = "Prevalence of each status", transitions = "Transition probabilities",
    links = "Links between the two sets of classes", dropout = "Dropout by class",
    survival = "Mean trajectories and survival", incidence = "Mean trajectories and cumulative incidence"
  )
  # The first plot of a joint model has the trajectories too.
  of_event <- intersect(names(fit_plots(study$fit))[1], c("survival", "incidence"))
  unwanted <- c(
    setdiff(c("survival", "incidence"), of_event), if (length(of_event) > 0) "trajectories",
    if (study$fit$model$ng == 1) c("prevalence", "transitions")
  )
  figure_answer(study, fit_figures(study, titles[!names(titles) %in% unwanted]))
}

item_model_figures <- function(study) {
  if (is.null(study$models)) {
    return(grolts_answer(ask = "Supply a figure of every model, or give the result of enumerate_classes() as models."))
  }
  outcomes <- if (has_items(study$fit$model)) "" else names(study$outcomes)
  titles <- ifelse(nzchar(outcomes), paste("Mean trajectories of", outcomes), "Item profiles")
  figure_answer(study, do.call(c, lapply(seq_along(outcomes), function(i) {
    figure_piece(study, paste(titles[i], "in every model"), plot(study$models, "curves", outcome = i))
  })))
}

item_individual_figures <- function(study) {
  if (is_timeless_study(study)) {
    return(not_applicable("subjects have no trajectories, since the items were measured once."))
  }
  if (has_chain(study$fit) && study$fit$model$ng == 1) {
    return(not_applicable("with one status, nobody moves."))
  }
  titles <- c(individuals = "Observed trajectories, by most probable class", flows = "Expected moves between statuses")
  figure_answer(study, fit_figures(study, titles))
}
