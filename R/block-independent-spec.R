# Takes independent observations to the core.

#' @export
part_spec.trajmix_independent <- function(part, matrices, units) {
  subjects <- length(units$offsets) - 1
  data <- matrices$read$data
  scale <- part$fixed$scale
  if (scale != 1 && !is.null(data)) data[, 1] <- data[, 1] / scale
  spec <- independent_spec(
    part$family$name, data, block_predictors(part), matrices$x, length(part$extras), matrices$subject, subjects
  )
  constant <- matrices$read$constant - log(scale) * (1 - matrices$read$is_mass)
  c(spec, list(log_jacobian = subject_sums(rep_len(constant, NROW(data)), spec$offsets)))
}

# What the core needs for independent observations of any kind. `x` has a matrix for each name among
# the `predictors`. With no observations, it and `data` may be NULL.
independent_spec <- function(family, data, predictors, x, extras, subject, subjects) {
  distinct <- predictors[!duplicated(names(predictors))]
  sizes <- lengths(lapply(distinct, `[[`, "kept"))
  columns <- Map(function(predictor, name) {
    if (length(subject) == 0) predictor$transform[0, , drop = FALSE] else x[[name]] %*% predictor$transform
  }, distinct, names(distinct))
  main <- predictors[[1]]
  offset <- attr(x[[names(predictors)[1]]], "offset")
  list(
    kind = "independent", family = family, offsets = subject_offsets(subject, subjects),
    data = if (length(subject) == 0) matrix(0, 0, 1) else data + 0,
    x = if (length(columns) == 1) columns[[1]] else do.call(cbind, columns),
    first = unname(cumsum(sizes) - sizes)[match(names(predictors), names(distinct))],
    sizes = unname(sizes[names(predictors)]), extras = extras,
    offset = if (!is.null(offset)) offset / main$scale, origin = main$origin / main$scale
  )
}
