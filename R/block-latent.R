# The block for a marker of a latent Gaussian process, which it gives once it has passed through its link.
# `latent` has the marker's `place` among the `size` that share the process: see markers.R.

lone_marker <- list(place = 1L, size = 1L, has_intercepts = FALSE, contrasted = numeric(), in_errors = TRUE)

new_latent_block <- function(shape, family, outcome, data, latent = lone_marker) {
  block <- new_mixed_block(shape, outcome$random, outcome[variance_settings], data)
  if (by_occasion(block) || !is.null(attr(block$designs$fixed$terms, "offset"))) {
    abort("argument", "A link estimates the outcome's unit, so it can have no offset and no variances by occasion.")
  }
  check_has_intercept(block$designs$fixed$terms, "fixed")
  # The mean depends on the variance, which with Brownian motion depends on the time.
  if (block$cor == "brownian") {
    time <- as.symbol(check_column_name(block$time, "time", optional = FALSE))
    block$designs$time <- new_design(one_sided(time), data)
  }
  block[c("family", "averages", "latent")] <- list(family, TRUE, latent)
  structure(block, class = c("trajmix_latent", class(block)))
}

# The other designs wait for freeze_processes().
#' @export
freeze_part.trajmix_latent <- function(part, units, counts) {
  part$designs$response <- freeze_design(part$designs$response, units$data, counts)
  with_learnt_family(part, units)
}

# Knots and levels come from the visits of all the markers.
freeze_processes <- function(model, frame) {
  for_processes(model, function(blocks, numbers) {
    visits <- merged_visits(frame$visits[numbers], blocks[[1]]$time)
    designs <- lapply(covariate_designs(blocks[[1]]), freeze_design, visits$data, frame$weights[visits$subject] > 0)
    lapply(blocks, function(block) replace(block, "designs", list(c(block$designs["response"], designs))))
  })
}

#' @export
part_matrices.trajmix_latent <- function(part, units) {
  matrices <- NextMethod()
  if (length(units$rows) > 0) matrices$x <- with_marker_columns(part, matrices$x)
  measured <- which(!is.na(matrices$y))
  if (length(measured) > 0) {
    read <- read_response(part, take_rows(units$data, measured), units$rows[measured])
    matrices[c("read", "code", "is_mass")] <- list(read, read$code, read$is_mass)
  }
  matrices
}

# Adds what tells the markers apart: the origin of each after the first, and contrasts that sum to zero.
with_marker_columns <- function(block, x) {
  latent <- block$latent
  if (latent$size == 1) {
    return(x)
  }
  others <- seq_len(latent$size - 1)
  contrasted <- which(attr(x, "assign") %in% latent$contrasted)
  origins <- matrix(-(others + 1 == latent$place), nrow(x), length(others), byrow = TRUE)
  contrasts <- kronecker(x[, contrasted, drop = FALSE], t(stats::contr.sum(latent$size)[latent$place, ]))
  added <- cbind(origins, contrasts)
  terms <- rep(contrasted, each = length(others))
  colnames(added) <- c(origin_names(latent), contrast_names(colnames(x)[terms], latent$names[others]))
  structure(
    cbind(x, added),
    assign = c(attr(x, "assign"), rep(-1L, ncol(added))),
    sources = c(attr(x, "sources"), rep(NA, length(others)), sprintf("contrast(%s)", attr(x, "sources")[terms]))
  )
}

# The number of random intercepts that belong to single markers. They follow the effects of the process.
own_intercepts <- function(block) {
  if (isTRUE(block$latent$has_intercepts)) block$latent$size else 0L
}

origin_names <- function(latent) {
  sprintf("origin(%s)", latent$names[-1])
}

contrast_names <- function(columns, markers) {
  sprintf("contrast(%s, %s)", columns, markers)
}

# The names of the markers are known once the model has settled those of its blocks.
name_markers <- function(model) {
  for_processes(model, function(blocks, numbers) lapply(blocks, with_latent, list(names = names(blocks))))
}

with_latent <- function(block, fields) {
  block$latent[names(fields)] <- fields
  block
}

#' @export
mean_function.trajmix_latent <- function(part, data, rows) {
  x <- lapply(mean_designs(part), design_matrix, data, rows)
  x$fixed <- with_marker_columns(part, x$fixed)
  distinct <- distinct_designs(x)
  mean_of <- predictor_function(part$fixed, distinct$x$fixed)
  of_effects <- effects_variance(part, distinct$x$random)
  own <- marker_rows(part)
  # The variance of a process over the square of its cell.
  growth <- if (is.null(x$time)) part$cor != "none" else pmax(distinct$x$time[, 2], 0) / part$gap
  in_class <- function(cells) {
    cells <- drop(as_process_table(part, cbind(cells)))
    between <- of_effects(cells, own) + part$averages * (growth * cells[own$process]^2 + sum(cells[own$intercepts]^2))
    marker_mean(part, drop(mean_of(cells[own$fixed])), between, cells[own$residual], cells[own$link])
  }
  by_column(in_class, distinct$source)
}

# The mean of a marker with an `error` and a `link`, where the process has this `mean` and `variance`.
marker_mean <- function(block, mean, variance, error, link) UseMethod("marker_mean")

#' @export
marker_mean.trajmix_latent <- function(block, mean, variance, error, link) {
  link_mean(block$family, mean, variance + error^2, link)
}

# The `effects` are those of the process, and `intercepts` the marker's own.
#' @export
block_smoother.trajmix_latent <- function(part, number, matrices, visits) {
  latent_of <- process_smoother(part, number, matrices, visits)
  own <- marker_rows(part)
  shared <- length(part$random$kept)
  function(engine, parameters, cells, with_densities) {
    process <- as_process_table(part, cells)
    outcome_at <- function(latent, k) marker_mean(part, latent, 0, process[own$residual, k], process[own$link, k])
    state <- latent_of(engine, parameters, cells, with_densities, outcome_at)
    effect <- rep(seq_len(shared + own_intercepts(part)), ncol(cells))
    if (part$latent$has_intercepts) {
      state$intercepts <- state$effects[, effect == shared + part$latent$place, drop = FALSE]
    }
    replace(state, "effects", list(state$effects[, effect <= shared, drop = FALSE]))
  }
}

# As block_smoother(), with a last argument `outcome_at(latent, column)`, the mean at a value of the process.
process_smoother <- function(part, number, matrices, visits) UseMethod("process_smoother")

#' @export
process_smoother.trajmix_latent <- function(part, number, matrices, visits) {
  smooth <- mixed_smoother(part, number)
  function(engine, parameters, cells, with_densities, outcome_at) {
    state <- smooth(engine, parameters, with_densities)
    by_visit <- c("mean", "variance", if (with_densities) "log_density")
    places <- engine$blocks[[number]]$places[[part$latent$place]]
    through_mean(replace(state, by_visit, lapply(state[by_visit], repeat_rows, places)), outcome_at)
  }
}

#' @export
link_rows.trajmix_latent <- function(part) {
  marker_rows(part)$link
}

#' @export
to_outcome_scale.trajmix_latent <- function(part, matrices, values) {
  family_draws(part$family, values, matrices$read, 1)
}

#' @export
describe_part.trajmix_latent <- function(part) {
  latent <- part$latent
  part$fixed$names <- part$fixed$names[part$fixed$sources %in% c("(Intercept)", labels(part$designs$fixed$terms))]
  lines <- describe_part.trajmix_mixed(part)
  links <- vapply(latent$families, function(family) sub(" link", "", family$title), "")
  if (latent$size == 1) {
    return(append(lines, c(Link = links), length(describe_trajectory(part))))
  }
  errors <- paste0("a variance for each marker", if (part$residual == "class") " and class")
  lines[["Residuals"]] <- sub("^[^;]*", errors, lines[["Residuals"]])
  markers <- paste0(latent$names, ": ", links, if (latent$has_intercepts) "; own random intercept")
  unit <- if (counts_in_errors(part)) paste("the error of", latent$names[1]) else paste("random", part$random$names[1])
  c(
    Process = paste(latent$name, "~", deparse1(part$designs$fixed$terms[[2]])), lines[-1],
    stats::setNames(markers, rep("Marker", latent$size)), Unit = paste("the standard deviation of", unit)
  )
}
