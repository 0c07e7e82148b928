# The block for a Gaussian outcome with random effects: its data, as the core wants them.

most_random_effects <- 12
# Fewer measurements than this at some time mean that the times are not occasions.
least_per_occasion <- 5

new_mixed_block <- function(fixed, mixture, random, variances, data) {
  designs <- list(
    response = response_design(fixed, data),
    fixed = new_design(fixed[-2], data),
    random = new_design(random, data)
  )
  block <- list(designs = designs, specific_terms = specific_terms(designs$fixed$terms, mixture))
  structure(c(block, variances), class = "trajmix_mixed")
}

# The numbers of the terms of `fixed` that `mixture` lists; 0 is the intercept.
specific_terms <- function(fixed, mixture) {
  variable_sets <- function(terms) {
    factors <- attr(terms, "factors")
    lapply(labels(terms), function(term) sort(rownames(factors)[factors[, term] > 0]))
  }
  if (is.null(mixture)) {
    return(c(0, seq_along(labels(fixed))))
  }
  mixture <- stats::terms(mixture)
  found <- match(variable_sets(mixture), variable_sets(fixed))
  if (anyNA(found)) {
    abort(
      "formula", "`mixture` has ", ticked(labels(mixture)[is.na(found)]), ", which `fixed` lacks. ",
      "`mixture` lists the terms of `fixed` that differ between classes."
    )
  }
  c(if (attr(mixture, "intercept") == 1) 0, found)
}

by_occasion <- function(block) {
  block$residual %in% c("time", "class_time")
}

#' @export
check_values.trajmix_mixed <- function(part, values) {
  response <- part$designs$response
  plain <- variables_of(response$terms)[[1]]
  converts <- any(called_names(plain) %in% c("as.numeric", "as.integer", "ifelse", "==", "%in%"))
  check_not_level_numbers(plain, values)
  if (!converts) for (name in response$columns) check_numeric(values[[name]], name, "The outcome")
  for (design in part$designs[c("fixed", "random")]) check_covariates(design, values)
}

# Rows marked `unmeasured` are only to be predicted.
#' @export
part_matrices.trajmix_mixed <- function(part, units) {
  designs <- part$designs
  x <- design_matrix(designs$fixed, units$data, units$rows)
  same_design <- identical(designs$fixed$terms, designs$random$terms)
  y <- rep(NA_real_, nrow(x))
  measured <- if (is.null(units$unmeasured)) seq_along(y) else which(!units$unmeasured)
  y[measured] <- response_values(designs$response, take_rows(units$data, measured), units$rows[measured])
  list(
    y = y, x = x, z = if (same_design) x else design_matrix(designs$random, units$data, units$rows),
    offset = if (is.null(attr(x, "offset"))) 0 else attr(x, "offset"),
    time = as.double(units$data[[part$time]])
  )
}

#' @export
condition_part.trajmix_mixed <- function(part, matrices, units, counts) {
  is_specific <- attr(matrices$x, "assign") %in% part$specific_terms
  part$fixed <- orthogonal_basis(matrices$x, counts, order(!is_specific))
  part$specific <- sum(is_specific[part$fixed$kept])
  part$random <- orthogonal_basis(matrices$z, counts, scale_only = part$diagonal)
  part$aliased <- unique(c(part$fixed$aliased, part$random$aliased))
  check_random_effects(part)
  part <- scale_outcome(part, matrices, counts)
  if (part$cor != "none") part$gap <- typical_gap(matrices$time, units$subject)
  if (by_occasion(part)) part$occasions <- find_occasions(counted_rows(matrices$time, counts), part)
  part
}

check_random_effects <- function(block) {
  effects <- length(block$random$kept)
  if (effects > most_random_effects) {
    abort("limit", "`random` has ", effects, " effects; the limit is ", most_random_effects, ".")
  }
  if (effects == 0 && block$covariance != "equal") {
    abort(
      "argument", "`covariance = \"", block$covariance, "\"` needs random effects. For residual ",
      "variances that differ between classes, write `residual = \"class\"`."
    )
  }
}

# The core sees the residuals of a least-squares fit, over their root mean square.
scale_outcome <- function(block, matrices, counts) {
  y <- counted_rows(matrices$y - matrices$offset, counts)
  label <- block$designs$response$label
  if (diff(range(counted_rows(matrices$y, counts))) == 0) {
    abort("constant_outcome", "The outcome `", label, "` has the same value in every row used.")
  }
  conditioned <- counted_rows(matrices$x, counts) %*% block$fixed$transform
  block$centre <- drop(crossprod(conditioned, y)) / length(y)
  block$scale <- sqrt(mean((y - conditioned %*% block$centre)^2))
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
  repeated <- which(!differs_from_last(matrices$time) & !differs_from_last(units$subject))
  at_ends <- c(floor = mean(matrices$y == min(matrices$y)), ceiling = mean(matrices$y == max(matrices$y)))
  c(
    if (length(repeated) > 0) {
      caution(
        "repeated_time", "`", part$time, "` is repeated within ",
        naming("subject", ids[unique(units$subject[repeated])]), ". Each row was taken as a ",
        "measurement of its own; remove any that are duplicates."
      )
    },
    if (max(at_ends) >= 0.1 && max(at_ends) * length(matrices$y) >= 10) {
      caution(
        "piled", round(100 * max(at_ends)), "% of the values of `", part$designs$response$label,
        "` are at its ", names(which.max(at_ends)), ". A Gaussian mixture may make classes of that."
      )
    }
  )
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
    kind = "mixed", selects = FALSE, smooths = !is.null(units$unmeasured), offsets = units$offsets,
    y = (matrices$y - matrices$offset - drop(x %*% part$centre)) / part$scale,
    x = x, z = matrices$z %*% part$random$transform,
    time = if (part$cor != "none") matrices$time / part$gap,
    occasion = if (by_occasion(part)) occasion_numbers(part, matrices),
    occasions = max(1L, length(part$occasions)), specific = part$specific,
    process = sub("class_", "", part$cor), shared = !"class" %in% sharing[seq_along(sharing) > ncol(x)],
    log_jacobian = -log(part$scale) * diff(units$offsets)
  )
}

#' @export
mean_function.trajmix_mixed <- function(part, data, rows) {
  x <- design_matrix(part$designs$fixed, data, rows)
  offset <- if (is.null(attr(x, "offset"))) 0 else attr(x, "offset")
  x <- x %*% part$fixed$transform
  function(parameters) {
    offset + x %*% (part$centre + part$scale * as.matrix(parameters)[seq_len(ncol(x)), , drop = FALSE])
  }
}

#' @export
to_outcome_scale.trajmix_mixed <- function(part, matrices, values) {
  matrices$offset + drop(matrices$x %*% (part$fixed$transform %*% part$centre)) + part$scale * values
}

#' @export
describe_part.trajmix_mixed <- function(part) {
  listed <- function(terms) if (length(terms) > 0) toString(terms) else "none"
  terms <- part$fixed$names
  covariance <- c(
    equal = "the same covariance in all classes", proportional = "proportional between classes",
    free = "a covariance for each class"
  )[part$covariance]
  residual <- c(
    equal = "one variance", class = "a variance for each class", time = "a variance for each occasion",
    class_time = "a variance for each class and occasion"
  )[part$residual]
  process <- c(
    ar1 = "AR(1) process", class_ar1 = "AR(1) process with a correlation for each class",
    brownian = "Brownian motion"
  )[setdiff(part$cor, "none")]
  c(
    Outcome = paste(part$designs$response$label, "~", deparse1(part$designs$fixed$terms[[2]])),
    `Common terms` = if (part$ng > 1 && part$specific < length(terms)) {
      listed(terms[seq_along(terms) > part$specific])
    },
    `Random effects` = paste(c(
      listed(part$random$names), if (part$diagonal && length(part$random$kept) > 1) "uncorrelated",
      if (part$ng > 1 && length(part$random$kept) > 0) covariance
    ), collapse = "; "),
    Residuals = paste(c(residual, process), collapse = "; ")
  )
}
