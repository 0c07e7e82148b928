# The changes to the data or the model that contrast_sensitivity() refits. A changed frame keeps every
# subject, if only at weight zero or without visits, and the model keeps its knots and scales.

truncation_variants <- function(view, frame, truncate) {
  time <- frame$visits[[view$model$focus]]$data[[focused_block(view)$time]]
  cuts <- if (is.null(truncate)) {
    usual <- stats::quantile(time, c(0.9, 0.75), type = 1, names = FALSE)
    unique(pmin(usual, max(time[time < max(time)], min(time))))
  } else {
    read_times(view, truncate, "truncate", least = 1)
  }
  if (!is.null(truncate) && any(cuts < min(time) | cuts >= max(time))) {
    span <- span_text(with_dates(view, min(time)), with_dates(view, max(time)))
    abort_argument("truncate", paste0("times within the follow-up (", span, ") and before its end"), truncate)
  }
  lapply(cuts, function(cut) {
    label <- paste("up to", format(with_dates(view, cut), digits = 3))
    new_variant(label, "truncation", list(time = focused_block(view)$time, cut = cut, outcome = view$model$focus))
  })
}

changed_frame <- function(model, frame, variant) {
  switch(variant$analysis,
    influence = replace(frame, "weights", list(replace(frame$weights, variant$value, 0))),
    subsample = replace(frame, "weights", list(frame$weights * random_half(frame))),
    thinning = thinned_frame(model, frame),
    truncation = truncated_frame(model, frame, variant$value)
  )
}

random_half <- function(frame) {
  unit <- if (is.null(frame$cluster)) seq_along(frame$weights) else frame$cluster
  counted <- unique(unit[frame$weights > 0])
  unit %in% counted[sample.int(length(counted), ceiling(length(counted) / 2))]
}

# Dropout keeps its trials, and the responses that they depend on.
thinned_frame <- function(model, frame) {
  outcomes <- seq_along(outcome_blocks(model))
  # Drawn in the frame's order, which does not depend on that of the rows.
  rows <- unique(unlist(lapply(frame$visits[outcomes], `[[`, "rows")))
  is_drawn <- stats::runif(length(rows)) < 0.5
  for (i in outcomes) {
    visits <- frame$visits[[i]]
    frame$visits[[i]] <- kept_units(visits, is_drawn[match(visits$rows, rows)] | differs_from_last(visits$subject))
    frame$matrices[[i + 1]] <- part_matrices(model$blocks[[i]], frame$visits[[i]])
  }
  frame
}

# Outcomes with another column of times are left whole.
truncated_frame <- function(model, frame, truncation) {
  visits <- frame$visits[[truncation$outcome]]
  time <- visits$data[[truncation$time]]
  for (i in seq_along(model$blocks)) {
    block <- model$blocks[[i]]
    units <- frame$visits[[i]]
    if (is_event(block)) {
      if (!is.null(block$clock)) frame$visits[[i]] <- censored_spells(units, clock_at(visits, block$clock, truncation))
    } else if (block$time == truncation$time) {
      # Whether someone left after the last kept wave would not be known.
      last <- max(time[time <= truncation$cut], -Inf)
      own <- units$data[[block$time]]
      frame$visits[[i]] <- kept_units(units, if (is_outcome(block)) own <= truncation$cut else own < last)
    }
  }
  with_matrices(frame, model)
}

# For each subject, what the clock reads at the time of the cut, going on evenly from their first visit.
clock_at <- function(visits, clock, truncation) {
  time <- visits$data[[truncation$time]]
  reading <- visits$data[[clock]]
  first <- match(visits$subject, visits$subject)
  elapsed <- time - time[first]
  advance <- reading - reading[first]
  rate <- sum(advance * elapsed, na.rm = TRUE) / sum(elapsed[!is.na(advance)]^2)
  at_cut <- of_subjects(reading + rate * (truncation$cut - time), visits, length(visits$offsets) - 1, rev)
  replace(at_cut, is.na(at_cut), stats::median(at_cut, na.rm = TRUE))
}

censored_spells <- function(spells, end) {
  end <- end[spells$subject]
  is_cut <- spells$stop > end
  is_unseen <- is_cut & spells$ending == endings[["within"]]
  spells[c("cause", "stop")] <- list(spells$cause * !is_cut, pmin(spells$stop, end))
  entry <- of_subjects(spells$entry, spells, length(spells$offsets) - 1, rev)[spells$subject]
  kept_units(spells, spells$stop > spells$start & !is_unseen & end > entry)
}

shape_variants <- function(fit, shape_fits) {
  if (is.null(shape_fits)) {
    return(list(new_variant("spline added", "shape")))
  }
  if (inherits(shape_fits, "trajmix_fit")) shape_fits <- list(other = shape_fits)
  if (!is.list(shape_fits) || length(shape_fits) == 0 || !all(vapply(shape_fits, inherits, NA, "trajmix_fit"))) {
    abort_argument("shape_fits", "a list of fits with other shapes, as from `update()`", shape_fits)
  }
  for (other in shape_fits) {
    check_has_data(other)
    check_comparable(list(fit, other))
    if (describe_ng(other) != describe_ng(fit)) {
      abort("argument", "Each of `shape_fits` must have the classes of `fit`.")
    }
  }
  labels <- paste("fit", seq_along(shape_fits))
  labels[which(nzchar(names(shape_fits)))] <- Filter(nzchar, names(shape_fits))
  Map(new_variant, make.unique(labels), "shape", shape_fits)
}

# The `other` fit or, without one, a refit with a spline, with its classes numbered as in `fit`.
aligned_shape <- function(fit, other, outcome, control) {
  if (is.null(other)) other <- with_spline(fit, outcome, control)
  if (!is_converged(other)) abort("failed", "The fit ended as \"", other$convergence$fate, "\".")
  views <- lapply(list(fit, other), focus_on, outcome)
  keys <- lapply(views, function(view) subject_keys(fitted_ids(view)[[1]][view$subjects$first], view$model$subject))
  theirs <- fitted_posterior(views[[2]])[match(keys[[1]], keys[[2]]), , drop = FALSE]
  found <- match_classes(fitted_posterior(views[[1]]), theirs, fit$subjects$weights)
  list(fit = relabel_classes(other, found$order, classes_of = outcome), overlap = found$overlap)
}

with_spline <- function(fit, outcome, control) {
  block <- fit$model$blocks[[outcome]]
  times <- length(unique(own_frame(fit)$visits[[outcome]]$data[[block$time]]))
  of_time <- sum(vapply(block$fixed$sources, function(label) identical(all.vars(str2lang(label)), block$time), NA))
  if (of_time >= times - 1) abort("failed", "The means are free at every time already.")
  spline <- bquote(splines::ns(.(as.symbol(block$time)), .(min(max(3, of_time + 1), times - 1))))
  add <- function(settings) {
    for (name in intersect(c("fixed", "formula", "mixture"), names(Filter(is.language, settings)))) {
      settings[[name]][[length(settings[[name]])]] <- call("+", settings[[name]][[length(settings[[name]])]], spline)
    }
    settings
  }
  arguments <- fit$recipe$arguments
  if (is.list(arguments[[1]])) {
    arguments[[1]][[outcome]] <- add(arguments[[1]][[outcome]])
  } else {
    arguments <- add(arguments)
  }
  fit$recipe$arguments <- arguments
  stats::update(fit, control = control)
}
