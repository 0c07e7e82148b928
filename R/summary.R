#' Summarise a fit
#'
#' `print()` shows the model, the sample, the search and the classes. `summary()` adds the estimates,
#' as a paper would table them.
#'
#' @param object,x A fit from trajmix, or its summary.
#' @param level Number: the confidence level.
#' @param digits Whole number of significant digits.
#' @param ... Not used.
#' @return `summary()` gives a list with the `model`'s description, the `statistics` of [glance()], a
#'   data frame of the `classes`, the `estimates` of [tidy()], and `notes`.
#' @examples
#' summary(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2))
#' @export
summary.trajmix_fit <- function(object, level = 0.95, ...) {
  check_fit(object, "object")
  estimates <- tidy(object, conf.level = level)
  shares <- estimates[estimates$part == "share", ]
  summary <- list(
    title = paste(object$model$title, "with", counted(object$model$ng, "class", "classes")),
    model = c(describe_model(object), describe_data(object), Search = describe_search(object)),
    statistics = glance(object), level = level,
    classes = if (nrow(shares) > 0) {
      as_frame(c(
        list(class = shares$class, share = shares$estimate), shares[c("conf.low", "conf.high")],
        object$classes[c("assigned", "mean_posterior")]
      ))
    },
    estimates = estimates, reference = class_labels(object)[object$model$reference],
    has_covariates = length(part_columns(object$model$structure)) > 0, notes = fit_notes(object)
  )
  structure(summary, class = "trajmix_summary")
}

describe_model <- function(fit) {
  model <- fit$model
  units <- unlist(lapply(stats::setNames(nm = names(model$codes$kinds)), column_unit, model$codes))
  units <- units[setdiff(names(units), model$subject)]
  range <- paste(signif(fit$sample$time_range, 5), collapse = " to ")
  others <- setdiff(names(units), model$time)
  c(
    unlist(lapply(unname(c(model$blocks, list(model$structure))), describe_part)),
    Time = paste0(model$time, ", ", range, if (model$time %in% names(units)) paste0(" ", units[[model$time]])),
    Units = if (length(others) > 0) paste(others, "in", units[others], collapse = "; ")
  )
}

describe_data <- function(fit) {
  sample <- fit$sample
  design <- c(
    if (!is.null(fit$model$weights)) paste("weighted by", fit$model$weights),
    if (!is.null(sample$clusters)) paste(sample$clusters, "clusters of", fit$model$cluster)
  )
  c(
    Data = paste0(
      counted(sample$subjects, "subject"), ", ", counted(sample$measurements, "measurement"),
      if (sample$unweighted > 0) paste0("; ", sample$unweighted, " more of weight zero, only classified")
    ),
    `Left out` = if (length(sample$left_out) > 0) paste(sample$left_out, collapse = "; "),
    Sampling = if (fit$robust) paste0(toString(design), "; sandwich standard errors")
  )
}

describe_search <- function(fit) {
  if (fit$evaluated_only) {
    return("none; evaluated at the given parameters, not fitted")
  }
  status <- if (is_converged(fit)) "converged" else "NOT CONVERGED"
  if (!fit$searched) {
    return(paste0(status, " from ", counted(nrow(fit$starts), "supplied start"), ", with no search"))
  }
  paste0(status, "; ", sum(fit$starts$best), " of ", counted(nrow(fit$starts), "start"), " reached the best value")
}

fit_notes <- function(fit) {
  aliased <- unique(unlist(lapply(model_parts(fit$model), `[[`, "aliased")))
  boundary <- fit$estimates$name[fit$estimates$boundary]
  c(
    if (length(aliased) > 0) paste0("Dropped as aliased with other terms: ", ticked(aliased, Inf), "."),
    if (length(boundary) > 0) paste0("At a boundary of the parameter space: ", ticked(boundary), "."),
    sprintf("Warning: %s", fit_cautions(fit))
  )
}
