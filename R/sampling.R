# How much each subject counts.

# `weights` are the product of `freq` and sampling weights that have a mean of 1. `counts` are the
# numbers of subjects that the rows stand for: their `freq`, or 0 at weight zero.
sampling_design <- function(model, frame) {
  freq <- read_weights(model$freq, frame, "The frequency")
  if (!all(is_whole(freq))) {
    abort("weights", "`freq` counts subjects, but `", model$freq, "` is not whole. For sampling weights, use `weights`.")
  }
  weights <- freq * read_weights(model$weights, frame, "The weight")
  if (all(weights == 0)) abort("weights", "The weight ", ticked(c(model$weights, model$freq)), " is zero for everyone.")
  counts <- freq * (weights > 0)
  list(
    weights = weights * (sum(counts) / sum(weights)), counts = counts,
    cluster = if (!is.null(model$cluster)) frame$subjects[[model$cluster]]
  )
}

read_weights <- function(name, frame, role) {
  values <- if (is.null(name)) rep(1, length(frame$ids)) else as.double(frame$subjects[[name]])
  if (any(values < 0)) {
    abort("weights", role, " `", name, "` is negative for ", naming("subject", frame$ids[values < 0]), ".")
  }
  values
}

# New subjects are only classified.
without_sampling <- function(model) {
  model[c("weights", "freq", "cluster")] <- list(NULL)
  model
}
