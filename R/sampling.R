# How much each subject counts.

# `weights` are the product of `freq` and sampling weights that have a mean of 1. `counts` are the
# numbers of subjects that the rows stand for: their `freq`, or 0 for the `uncounted` of weight zero.
sampling_design <- function(model, frame) {
  freq <- read_weights(model$freq, frame, "The frequency")
  if (!all(is_whole(freq))) {
    abort("weights", "The frequency `", model$freq, "` is not whole. For sampling weights, use `weights`.")
  }
  if (sum(freq) > .Machine$integer.max) {
    abort("limit", "`", model$freq, "` counts ", format(sum(freq)), " subjects; the limit is 2.1 billion.")
  }
  weights <- freq * read_weights(model$weights, frame, "The weight")
  if (all(weights == 0)) abort("weights", "The weight ", ticked(c(model$weights, model$freq)), " is zero for everyone.")
  counts <- freq * (weights > 0)
  list(
    weights = weights * (sum(counts) / sum(weights)), counts = counts, uncounted = sum(freq - counts),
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

# The fit as if each row of its data had been written out `freq` times, for drawing from it. A row that
# has no frequency is kept once.
with_freq_expanded <- function(fit) {
  if (is.null(fit$model$freq)) {
    return(fit)
  }
  key <- subject_keys(fit$data[[fit$model$subject]], fit$model$subject)
  freq <- plain_values(fit$data[[fit$model$freq]])
  known <- which(freq >= 0)
  copies <- round(freq[known][match(key, key[known])])
  copies[is.na(copies)] <- 1
  rows <- rep(seq_along(key), copies)
  fit$data <- copy_rows(fit$data, rows)
  fit$data[[fit$model$subject]] <- ifelse(is.na(key), NA, match(key, key))[rows] * max(copies) + sequence(copies)
  fit$subjects <- list(first = which(rows %in% fit$subjects$first), rows = rows)
  fit$model["freq"] <- list(NULL)
  fit
}

# Unless haven is loaded, subsetting a labelled column forgets which of its values are missing.
copy_rows <- function(data, rows) {
  is_labelled <- vapply(data, inherits, NA, "haven_labelled")
  data[is_labelled] <- lapply(data[is_labelled], plain_values)
  take_rows(data, rows)
}

# Knots and centres depend on how many subjects have each value, so the terms that have them see every one.
with_every_subject <- function(model, frame) {
  units <- part_units(frame)[[1]]
  learns_from_data <- function(design) {
    terms <- freeze_design(design, units$data, frame$weights > 0)$terms
    !identical(attr(terms, "predvars"), attr(terms, "variables"))
  }
  if (is.null(model$freq) || !any(vapply(model$structure$designs, learns_from_data, NA))) {
    return(units)
  }
  subject <- rep(units$subject, pmax(frame$counts, 1))
  list(data = take_rows(units$data, subject), rows = units$rows[subject], subject = subject)
}
