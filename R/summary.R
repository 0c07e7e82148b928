#' Summarise a fit
#'
#' `print()` shows the model, the sample, the search, the classes and any item profiles. `summary()`
#' adds the estimates, as a paper would table them.
#'
#' @param object,x A fit from trajmix, or its summary.
#' @param level Number: the confidence level.
#' @param digits Whole number of significant digits.
#' @param ... Not used.
#' @return `summary()` gives a list with the `model`'s description, the `statistics` of [glance()], a
#'   data frame of the `classes`, the `estimates` of [tidy()], the `sections` to print, and `notes`.
#'   Group-based models add `proc_traj`, the two BICs of that program.
#' @examples
#' summary(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2))
#' @export
summary.trajmix_fit <- function(object, level = 0.95, ...) {
  check_no_dots(...)
  check_fit(object, "object")
  estimates <- tidy(object, conf.level = level)
  views <- class_variables(object)
  sections <- fit_sections(object, level)
  summary <- list(
    title = paste(object$model$title, "with", count_label(class_counts(object$model), object)),
    model = c(
      describe_model(object), describe_data(object),
      Estimates = describe_penalty(object), Search = describe_search(object)
    ),
    statistics = glance(object), proc_traj = proc_traj_criteria(object), level = level,
    classes = if (object$model$ng > 1) class_rows(views, estimates, level),
    entropy = vapply(views, function(view) view$classes$entropy, 0),
    noun = class_noun(object), by_wave = has_chain(object),
    links = if (length(views) > 1) class_links(object, level = level),
    estimates = estimates, reference = vapply(views, function(view) class_labels(view)[view$model$reference], ""),
    sections = sections, notes = fit_notes(object, unlist(lapply(sections, `[[`, "marks")))
  )
  structure(summary, class = "trajmix_summary")
}

class_rows <- function(views, estimates, level) {
  shares <- estimates[estimates$part == "share", ]
  of_subjects <- stack_columns(lapply(views, function(view) view$classes[c("assigned", "mean_posterior")]))
  classes <- views[[1]]$classes
  entrants <- if (!is.null(classes$entrant_error)) {
    limits <- wald_limits(classes$share, classes$entrant_error, "logit", level)
    list(entrant_share = classes$share, entrant_low = limits$conf.low, entrant_high = limits$conf.high)
  }
  as_frame(c(
    if (length(views) > 1) shares["outcome"], list(class = shares$class, share = shares$estimate),
    shares[c("conf.low", "conf.high")], entrants, of_subjects,
    if (!is.null(classes$events)) list(events = classes$events)
  ))
}

proc_traj_criteria <- function(fit) {
  sizes <- unlist(fit$sample[c("measurements", "subjects")])
  if (isTRUE(fit$model$is_proc_traj)) fit$loglik - nrow(fit$vcov) / 2 * log(sizes)
}

describe_model <- function(fit) {
  model <- fit$model
  units <- unlist(lapply(stats::setNames(nm = names(model$codes$kinds)), column_unit, model$codes))
  times <- unlist(lapply(outcome_blocks(model), `[[`, "time"))
  spans <- vapply(unique(times), function(time) {
    span <- paste(signif(range(fit$sample$time_range[times == time]), 5), collapse = " to ")
    paste0(time, ", ", span, if (time %in% names(units)) paste0(" ", units[[time]]))
  }, "")
  others <- setdiff(names(units), c(times, model$subject))
  c(
    describe_items(model), unlist(lapply(unname(model$blocks), describe_block)), describe_part(model$structure),
    Time = if (length(spans) > 0) paste(spans, collapse = "; "),
    Units = if (length(others) > 0) paste(others, "in", units[others], collapse = "; ")
  )
}

# Among several outcomes, each one's details are indented below it.
describe_block <- function(block) {
  lines <- describe_part(block)
  is_detail <- isTRUE(block$shows_name) & (seq_along(lines) > 1 | names(lines) == "Baseline")
  names(lines)[is_detail] <- sprintf("  %s", names(lines)[is_detail])
  lines
}

describe_data <- function(fit) {
  sample <- fit$sample
  design <- c(
    if (!is.null(fit$model$weights)) paste("weighted by", fit$model$weights),
    if (!is.null(sample$clusters)) paste(sample$clusters, "clusters of", fit$model$cluster)
  )
  c(
    Data = paste0(
      counted(sample$subjects, "subject"), ", ",
      counted(sample$measurements, word_for(fit$model, "value")),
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
  if (isTRUE(fit$converted)) {
    return(paste(status, "at lcmm's estimates, with no search for a higher maximum"))
  }
  if (!fit$searched) {
    return(paste0(status, " from ", counted(nrow(fit$starts), "supplied start"), ", with no search"))
  }
  paste0(status, "; ", sum(fit$starts$best), " of ", counted(nrow(fit$starts), "start"), " reached the best value")
}

# Another program may report one of these, so a reader who compares likelihoods needs to know of them.
set_aside_note <- function(fit) {
  starts <- fit$starts
  is_spurious <- starts$fate %in% c("small class", "degenerate variance")
  higher <- which(is_spurious & starts$logLik > fit$loglik + 0.01)
  if (is_converged(fit) && length(higher) > 0) {
    paste0(
      "Set aside as spurious, though of higher likelihood: ", counted(length(higher), "start"), " (",
      toString(sort(unique(starts$fate[higher]))), "). See `starts()` and `?trajmix_control`."
    )
  }
}

# Boundary estimates of the `marked` parts show in their own tables.
fit_notes <- function(fit, marked = NULL) {
  aliased <- aliased_terms(fit$model)
  boundary <- fit$estimates$name[fit$estimates$boundary & !fit$estimates$idle & !fit$estimates$part %in% marked]
  c(
    if (length(aliased) > 0) paste0("Dropped as aliased with other terms: ", ticked(aliased, Inf), "."),
    if (length(boundary) > 0) paste0("At a boundary of the parameter space: ", ticked(boundary), "."),
    set_aside_note(fit),
    sprintf("Warning: %s", fit_cautions(fit))
  )
}
