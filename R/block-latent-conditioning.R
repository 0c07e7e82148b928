# Conditions the markers of a latent process together, and checks that they agree in direction.

# The bases wait for condition_processes().
#' @export
condition_part.trajmix_latent <- function(part, matrices, units, counts) {
  read <- lapply(matrices$read[intersect(c("y", "code"), names(matrices$read))], counted_rows, counts)
  check_not_constant(read$y, part$designs$response$label)
  replace(part, "extras", list(as.double(family_guess(part$family, read, 0)$extras)))
}

# All markers get the same bases, the `families` and `sizes` of each one's link, and the `extras` of all.
condition_processes <- function(model, frame) {
  for_processes(model, function(blocks, numbers) {
    matrices <- frame$matrices[numbers + 1]
    subjects <- lapply(unname(frame$visits[numbers]), `[[`, "subject")
    values <- Map(rough_latent, blocks, matrices)
    extras <- lapply(unname(blocks), `[[`, "extras")
    leader <- with_process_bases(blocks[[1]], matrices, unlist(subjects), frame$weights, unlist(unname(values)))
    leader[c("extras", "scale")] <- list(unlist(extras), 1)
    leader$latent$opposed <- opposed_markers(values, subjects, frame$weights > 0)
    shared <- intersect(c("fixed", "random", "aliased", "gap", "first_guess", "extras", "scale"), names(leader))
    blocks <- c(list(leader), lapply(blocks[-1], replace, shared, leader[shared]))
    lapply(blocks, with_latent, list(families = lapply(unname(blocks), `[[`, "family"), sizes = lengths(extras)))
  })
}

# `subject` and the rough `values` of the process are those of all the markers' measurements in turn.
with_process_bases <- function(block, matrices, subject, weights, values) {
  counts <- weights[subject] > 0
  stacked <- function(name) {
    first <- attributes(matrices[[1]][[name]])
    structure(do.call(rbind, lapply(matrices, `[[`, name)), assign = first$assign, sources = first$sources)
  }
  x <- stacked("x")
  block$fixed <- trajectory_predictor(block, x, counts)
  most <- if (is.null(block$quadrature)) most_random_effects else most_integrated_effects
  block <- with_random_basis(block, stacked("z"), counts, most)
  if (!is.null(block$quadrature)) {
    block$quadrature <- settle_quadrature(block$quadrature, length(block$random$kept) + own_intercepts(block))
  }
  time <- unlist(lapply(matrices, `[[`, "time"))
  if (block$cor != "none") block$gap <- typical_gap(time[order(subject, time)], sort(subject))
  conditioned <- counted_rows(x, counts) %*% block$fixed$transform
  block$first_guess <- drop(crossprod(conditioned, counted_rows(values, counts))) / sum(counts)
  block
}

# Roughly the process at each measurement, in standard deviations.
rough_latent <- function(block, matrices) UseMethod("rough_latent")

#' @export
rough_latent.trajmix_latent <- function(block, matrices) {
  link_function(block$family, matrices$y)(block$extras)
}

# Those whose subjects' means clearly fall as the others' rise. Of two, the second.
opposed_markers <- function(values, subjects, counts) {
  means <- do.call(cbind, Map(function(value, subject) {
    offsets <- subject_offsets(subject, length(counts))
    counts * subject_sums(value - mean(value), offsets) / pmax(diff(offsets), 1)
  }, values, subjects))
  products <- means * (rowSums(means) - means)
  is_opposed <- colSums(products) < -3 * sqrt(colSums(products^2))
  names(values)[is_opposed & (seq_along(values) > 1 | !all(is_opposed))]
}

#' @export
part_cautions.trajmix_latent <- function(part, matrices, units, ids) {
  c(
    repeated_time_caution(part, units, ids),
    if (length(part$latent$opposed) > 0) caution("opposed_markers", opposed_advice(part$latent$opposed))
  )
}

opposed_advice <- function(names) {
  paste0(
    "Every marker must rise with the latent process, but the others rise as ", ticked(names), " falls. ",
    "Reverse it, as in `markers(A, -B)`, or leave it out."
  )
}
