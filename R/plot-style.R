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

class_factor <- function(fit, numbers) {
  structure(as.integer(numbers), levels = class_labels(fit), class = "factor")
}

class_titles <- function(fit) {
  if (is.null(fit$model$labels)) paste("Class", class_labels(fit)) else class_labels(fit)
}

class_titles_with_shares <- function(fit) {
  sprintf("%s (%.1f%%)", class_titles(fit), 100 * class_shares(fit))
}

# Colour, fill and line type. With `legend`, they make one legend of classes and shares.
class_scales <- function(fit, legend = FALSE) {
  scale <- function(aesthetic, values) {
    ggplot2::scale_discrete_manual(
      aesthetic,
      values = values, name = "Class (share)", limits = class_labels(fit),
      labels = class_titles_with_shares(fit),
      guide = if (legend) ggplot2::guide_legend(order = 1) else "none"
    )
  }
  colours <- class_colours(fit$model$ng)
  lines <- c("solid", "42", "12", "4212")[hue_rounds(fit$model$ng) %% 4 + 1]
  list(scale("colour", colours), scale("fill", colours), scale("linetype", lines))
}

class_panels <- function(fit, titles) {
  labels <- class_labels(fit)
  labeller <- ggplot2::as_labeller(function(class) titles[match(class, labels)])
  list(
    ggplot2::facet_wrap("class", labeller = labeller, drop = FALSE),
    ggplot2::guides(x = ggplot2::guide_axis(check.overlap = TRUE))
  )
}

# Panels that treat an assigned class as observed say so.
assigned_panels <- function(fit, details = "") {
  titles <- paste0(class_titles(fit), "\n", counted(fit$classes$assigned, "subject"), details)
  list(class_panels(fit, titles), ggplot2::labs(subtitle = "Subjects by most probable class"))
}

plot_theme <- function() {
  ggplot2::theme_bw(base_size = 11) + ggplot2::theme(
    panel.grid.minor = ggplot2::element_blank(),
    panel.grid.major = ggplot2::element_line(colour = "grey93", linewidth = 0.3),
    panel.border = ggplot2::element_rect(colour = "grey60", fill = NA),
    panel.spacing = ggplot2::unit(10, "pt"),
    axis.ticks = ggplot2::element_line(colour = "grey60"),
    strip.background = ggplot2::element_blank(),
    legend.title = ggplot2::element_text(size = ggplot2::rel(0.9)),
    plot.caption = ggplot2::element_text(hjust = 0, size = ggplot2::rel(0.75), colour = "grey30"),
    plot.caption.position = "plot"
  )
}

# The theme, the axis titles, and a caption made of `sentences`.
plot_finish <- function(fit, x, y, sentences) {
  if (!fit$evaluated_only && !is_converged(fit)) {
    sentences <- c("The fit did NOT CONVERGE.", sentences)
  }
  caption <- paste(strwrap(paste(sentences, collapse = " "), caption_width), collapse = "\n")
  list(ggplot2::labs(x = x, y = y, caption = caption), plot_theme())
}

outcome_title <- function(fit) {
  focused_block(fit)$designs$response$label
}

time_title <- function(fit) {
  unit <- fit$model$codes$units[[focused_block(fit)$time]]
  paste0(focused_block(fit)$time, if (!is.null(unit)) paste0(" (", unit, ")"))
}

# The model counts dates in days from an origin; readers want the dates back.
with_dates <- function(fit, values, column = focused_block(fit)$time) {
  codes <- fit$model$codes
  if (codes$kinds[[column]] != "dates") {
    return(values)
  }
  codes$origin + values * if (inherits(codes$origin, "POSIXct")) 86400 else 1
}

# At most `most` of the values, at even steps. A sample that leaves R's random numbers alone.
evenly_spaced <- function(values, most) {
  if (length(values) <= most) values else values[round(seq(1, length(values), length.out = most))]
}
