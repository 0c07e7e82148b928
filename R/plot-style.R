# What all plots share: the theme, the classes' colours and labels, and the time axis.

# Okabe and Ito's colours for colour-blind readers, with wine and grey for their yellow and black.
class_hues <- c(
  "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#777777"
)

# Characters in a line of a caption that fits a figure six inches wide.
caption_width <- 100

# How many times the hues were used up before each class.
hue_rounds <- function(ng) {
  (seq_len(ng) - 1) %/% length(class_hues)
}

# Hues return in darker shades, so a class's colour does not depend on how many there are.
class_colours <- function(ng) {
  channels <- t(grDevices::col2rgb(rep_len(class_hues, ng)))
  grDevices::rgb(channels * 0.6^hue_rounds(ng), maxColorValue = 255)
}

# One of the views for each class variable among them.
class_views <- function(views) {
  unname(views[!duplicated(lapply(views, function(view) view$model$step))])
}

share_texts <- function(fit) {
  sprintf("(%.1f%%)", 100 * if (is_clusters(fit)) cluster_shares(fit) else class_shares(fit))
}

class_titles_with_shares <- function(fit) {
  paste(class_titles(fit), share_texts(fit))
}

# A second class variable goes on where the first ends, so that no colour stands for two classes.
colour_numbers <- function(fit) {
  seq_len(fit$model$ng) + if (fit$model$step > 1) fit$model$other$ng else 0
}

# Colour, line type and `fills` for the class variables of `views`. With a `legend` from
# class_legend(), they make one legend of classes and shares.
class_scales <- function(views, legend = "none", fills = TRUE) {
  gather <- function(of) unlist(lapply(views, of))
  numbers <- gather(colour_numbers)
  title <- paste0(class_noun(views[[1]]), " (", word_for(views[[1]]$model, "legend_share"), ")")
  scale <- function(aesthetic, values) {
    ggplot2::scale_discrete_manual(
      aesthetic,
      values = values[numbers], name = title, limits = gather(class_levels),
      labels = gather(class_titles_with_shares), guide = legend
    )
  }
  colours <- class_colours(max(numbers))
  lines <- c("solid", "42", "12", "4212")[hue_rounds(max(numbers)) %% 4 + 1]
  list(scale("colour", colours), if (fills) scale("fill", colours), scale("linetype", lines))
}

class_legend <- function(is_below = FALSE) {
  ggplot2::guide_legend(order = 1, ncol = if (is_below) 3, byrow = is_below)
}

class_labeller <- function(views, titles) {
  levels <- unlist(lapply(views, class_levels))
  ggplot2::as_labeller(function(class) titles[match(class, levels)])
}

class_panels <- function(views, titles) {
  columns <- if (length(views) > 1) views[[1]]$model$ng
  list(
    ggplot2::facet_wrap("class", ncol = columns, labeller = class_labeller(views, titles), drop = FALSE),
    sparse_x_axis()
  )
}

sparse_x_axis <- function() {
  ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE))
}

assigned_titles <- function(fit) {
  paste0(class_titles(fit), "\n", counted(fit$classes$assigned, word_for(fit$model, "unit")))
}

# Panels that treat an assigned class as observed say so.
assigned_subtitle <- function(fit) {
  ggplot2::labs(subtitle = paste(word_for(fit$model, "units"), "by most probable", tolower(class_noun(fit))))
}

plot_theme <- function() {
  ggplot2::theme_bw(base_size = 11) + ggplot2::theme(
    panel.grid.minor = ggplot2::element_blank(),
    panel.grid.major = ggplot2::element_line(colour = "grey93", linewidth = 0.3),
    panel.border = ggplot2::element_rect(colour = "grey60", fill = NA),
    panel.spacing = ggplot2::unit(10, "pt"),
    axis.ticks = ggplot2::element_line(colour = "grey60"),
    strip.background = ggplot2::element_blank(),
    strip.placement = "outside",
    legend.title = ggplot2::element_text(size = ggplot2::rel(0.9)),
    plot.caption = ggplot2::element_text(hjust = 0, size = ggplot2::rel(0.75), colour = "grey30"),
    plot.caption.position = "plot"
  )
}

# The theme, the axis titles, and a caption made of `sentences`.
plot_labels <- function(x, y, sentences) {
  paragraphs <- strsplit(trimws(paste(sentences, collapse = " ")), "\n", fixed = TRUE)[[1]]
  list(ggplot2::labs(x = x, y = y, caption = paste(wrapped(paragraphs, caption_width), collapse = "\n")), plot_theme())
}

# The same, with any warning about the fit.
plot_finish <- function(fit, x, y, sentences) {
  plot_labels(x, y, c(describe_unconverged(fit), sentences))
}

describe_unconverged <- function(fit) {
  if (!is_clusters(fit) && !fit$evaluated_only && !is_converged(fit) && is.null(fit$parameters$draws)) {
    "The fit did NOT CONVERGE."
  }
}

# At most `most` of the values, at even steps. A sample that leaves R's random numbers alone.
evenly_spaced <- function(values, most) {
  if (length(values) <= most) values else values[round(seq(1, length(values), length.out = most))]
}

# Fills the unit interval evenly, in no visible order.
golden_sequence <- function(size) {
  (seq_len(size) * (sqrt(5) - 1) / 2) %% 1
}
