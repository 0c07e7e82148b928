# The block for a Gaussian outcome with random effects: its data, as the core wants them.

most_random_effects <- 12
# Fewer measurements than this at some time mean that the times are not occasions.
least_per_occasion <- 5

# `shape` comes from trajectory_shape().
new_mixed_block <- function(shape, random, variances, data) {
  shape$designs$random <- new_design(random, data)
  structure(c(shape, variances, list(bounds = c(-Inf, Inf))), class = c("trajmix_mixed", "trajmix_outcome"))
}

by_occasion <- function(block) {
  block$residual %in% c("time", "class_time")
}

#' @export
check_values.trajmix_mixed <- function(part, values) {
  check_numeric_response(part$designs$response, values)
  for (design in part$designs[c("fixed", "random")]) check_covariates(design, values)
}

# Rows marked `unmeasured` are only to be predicted.
#' @export
part_matrices.trajmix_mixed <- function(part, units) {
  if (length(units$rows) == 0) {
    none <- function(basis) matrix(0, 0, nrow(basis$transform))
    return(list(y = numeric(), x = none(part$fixed), z = none(part$random), offset = 0, time = numeric()))
  }
  designs <- part$designs
  x <- design_matrix(designs$fixed, units$data, units$rows)
  same_design <- identical(designs$fixed$terms, designs$random$terms)
  y <- rep(NA_real_, nrow(x))
  measured <- measured_units(units)
  y[measured] <- outcome_values(part, take_rows(units$data, measured), units$rows[measured])
  list(
    y = y, x = x, z = if (same_design) x else design_matrix(designs$random, units$data, units$rows),
    offset = offset_of(x), time = as.double(unlist(units$data[part$time], use.names = FALSE))
  )
}

#' @export
outcome_values.trajmix_mixed <- function(part, data, rows) {
  numeric_response(response_values(part$designs$response, data, rows), part$designs$response$label)
}

#' @export
condition_part.trajmix_mixed <- function(part, matrices, units, counts) {
  part$fixed <- trajectory_predictor(part, matrices$x, counts)
  part <- with_random_basis(part, matrices$z, counts, most_random_effects)
  part <- scale_outcome(part, matrices, counts)
  if (part$cor != "none") part$gap <- typical_gap(matrices$time, units$subject)
  if (by_occasion(part)) part$occasions <- find_occasions(counted_rows(matrices$time, counts), part)
  part
}

# The core sees the residuals of a least-squares fit, over their root mean square.
scale_outcome <- function(block, matrices, counts) {
  y <- counted_rows(matrices$y - matrices$offset, counts)
  label <- block$designs$response$label
  check_not_constant(counted_rows(matrices$y, counts), label)
  conditioned <- counted_rows(matrices$x, counts) %*% block$fixed$transform
  in_every_class <- rowSums(!predictor_columns(block$fixed, block$ng)) == 0
  block$fixed$centre <- in_every_class * drop(crossprod(conditioned, y)) / length(y)
  block$scale <- block$fixed$scale <- sqrt(mean((y - conditioned %*% block$fixed$centre)^2))
  if (block$scale <= 1e-13 * max(abs(range(y)))) {
    abort("constant_outcome", "The outcome `", label, "` is an exact function of the covariates.")
  }
  block
}

typical_gap <- function(time, subject) {
  gaps <- diff(time)[diff(subject) == 0]
  if (any(gaps > 0)) stats::median(gaps[gaps > 0]) else 1
}

# Times that differ by rounding error are one occasion.
find_occasions <- function(time, block) {
  distinct <- sort(unique(time))
  occasions <- distinct[c(TRUE, diff(distinct) > 1e-9 * diff(range(distinct)))]
  sparse <- tabulate(findInterval(time, occasions)) < least_per_occasion
  if (any(sparse)) {
    abort(
      "irregular_times", "Variances by occasion need times that subjects share, but ", sum(sparse),
      " of the ", length(occasions), " values of `", block$time, "` have fewer than ",
      least_per_occasion, " measurements: ", a_few(signif(occasions[sparse], 6)),
      ". Give the planned wave as `time`, or choose another `residual`."
    )
  }
  occasions
}

# Counted from 0. A visit that is only predicted needs no residual variance, and so no occasion.
occasion_numbers <- function(block, matrices) {
  occasions <- block$occasions
  number <- findInterval(matrices$time, (occasions[-1] + occasions[-length(occasions)]) / 2)
  unknown <- !is.na(matrices$y) &
    abs(matrices$time - occasions[number + 1]) > 1e-6 * max(diff(range(occasions)), 1e-6)
  if (any(unknown)) {
    abort(
      "irregular_times", "The fit has no residual variance for `", block$time, "` = ",
      a_few(unique(matrices$time[unknown])), ". Its occasions are ", a_few(occasions, most = 12), "."
    )
  }
  number
}

#' @export
part_cautions.trajmix_mixed <- function(part, matrices, units, ids) {
  advice <- "A Gaussian mixture may make classes of that; `censored_normal()` does not."
  c(repeated_time_caution(part, units, ids), piled_caution(matrices$y, part$designs$response$label, advice))
}

#' @export
part_spec.trajmix_mixed <- function(part, matrices, units) {
  if (part$cor == "brownian" && any(matrices$time < 0)) {
    abort(
      "negative_time", "Brownian motion starts at time 0, but `", part$time, "` is negative in ",
      naming("row", sort(units$rows[matrices$time < 0])), ". Move its origin."
    )
  }
  x <- matrices$x %*% part$fixed$transform
  sharing <- part_rows(part)$sharing
  list(
    kind = "mixed", smooths = !is.null(units$unmeasured), offsets = units$offsets,
    y = (matrices$y - matrices$offset - drop(x %*% part$fixed$centre)) / part$scale,
    x = x, z = matrices$z %*% part$random$transform,
    time = if (part$cor != "none") matrices$time / part$gap,
    occasion = if (by_occasion(part)) occasion_numbers(part, matrices),
    occasions = max(1L, length(part$occasions)), specific = part$fixed$specific,
    process = sub("class_", "", part$cor), shared = !"class" %in% sharing[seq_along(sharing) > ncol(x)],
    scaled = length(part$random$kept), linked = 0L, log_jacobian = -log(part$scale) * diff(units$offsets)
  )
}

#' @export
mean_function.trajmix_mixed <- function(part, data, rows) {
  values <- predictor_function(part$fixed, design_matrix(part$designs$fixed, data, rows))
  function(parameters) values(as.matrix(parameters)[seq_along(part$fixed$kept), , drop = FALSE])
}

#' @export
to_outcome_scale.trajmix_mixed <- function(part, matrices, values) {
  matrices$offset + drop(matrices$x %*% (part$fixed$transform %*% part$fixed$centre)) + part$scale * values
}

#' @export
describe_part.trajmix_mixed <- function(part) {
  residual <- c(
    equal = "one variance", class = "a variance for each class", time = "a variance for each occasion",
    class_time = "a variance for each class and occasion"
  )[part$residual]
  process <- c(
    ar1 = "AR(1) process", class_ar1 = "AR(1) process with a correlation for each class",
    brownian = "Brownian motion"
  )[setdiff(part$cor, "none")]
  c(
    describe_trajectory(part),
    `Random effects` = describe_effects(part),
    Residuals = paste(c(residual, process), collapse = "; ")
  )
}
