# Warnings about the fitted hazards.

# A Weibull hazard cannot fall faster than 1 / t. Where the data's does, the shape runs below this.
least_shape <- 0.01

# The classes that have no events of a block's cause.
eventless_classes <- function(fit, block) {
  which(fit$classes$events[, block$cause] < 0.5 & block$sharing != "common")
}

# Calls `check(fit, block, estimates)` for each cause, with the estimates that events inform.
for_hazards <- function(fit, check) {
  cautions <- unlist(lapply(unname(Filter(is_event, fit$model$blocks)), function(block) {
    is_informed <- fit$estimates$outcome %in% block$name & !fit$estimates$class %in% eventless_classes(fit, block)
    check(fit, block, fit$estimates[is_informed, ])
  }))
  cautions[!duplicated(cautions)]
}

of_cause <- function(block) {
  if (block$shows_name) paste(" of", block$name)
}

event_cautions <- function(fit, block, estimates) {
  empty <- eventless_classes(fit, block)
  separated <- estimates$part == "hazard" & estimates$boundary & estimates$source != "class"
  c(
    if (length(empty) > 0) {
      caution(
        "no_events", "There are no events", of_cause(block), " in class ", toString(class_labels(fit)[empty]),
        ", so the hazard there is at zero and has no interval."
      )
    },
    if (any(separated)) {
      caution(
        "separation", "Some values of a covariate have no events, so these log hazard ratios run to infinity and ",
        "have no standard error: ", ticked(estimates$name[separated]), "."
      )
    }
  )
}

# It explains whatever else is wrong with the solution, and so takes the place of those warnings.
weibull_caution <- function(fit, block, estimates) {
  shapes <- estimates$estimate[estimates$part == "baseline" & estimates$term == "shape"]
  if (length(shapes) > 0 && has_spike(fit, block, shapes)) {
    caution(
      "degenerate", "The fit did not converge: the best starts ran to an unbounded likelihood. A Weibull shape does ",
      "so when a class has all its events at one time. Use `baseline = \"proportional\"`, another `hazard`, or ",
      "fewer classes."
    )
  } else if (any(shapes < least_shape)) {
    caution(
      "weibull", "The hazard", of_cause(block), " falls faster than a Weibull can, and its shape runs to zero. Do not ",
      "report these estimates: use `hazard = \"piecewise\"` or `\"splines\"`."
    )
  }
}

# The search prefers even an empty class to a spike, which then shows only among the starts.
has_spike <- function(fit, block, shapes) {
  if (fit$convergence$fate == "degenerate variance") {
    return(any(shapes > min(1e5, pmax(shapes, 1) / sqrt(fit$control$min_variance_ratio))))
  }
  lost <- fit$starts$fate == "degenerate variance" & fit$starts$logLik > fit$loglik
  block$sharing == "class" && !is_converged(fit) && any(lost)
}

# A clock in other units, or from another origin, would let later measurements into dynamic predictions.
#' @export
part_cautions.trajmix_event <- function(part, matrices, units, ids) {
  is_last <- !duplicated(units$subject, fromLast = TRUE)
  last_visit <- stats::na.omit(units$last_visit[is_last])
  if (part$cause > 1 || length(last_visit) == 0) {
    return(NULL)
  }
  is_early <- max(last_visit) < max(part$time_range[1] * 0.75, stats::median(units$stop[is_last]) / 10)
  if (is_early || stats::median(last_visit) > 2 * part$time_range[2]) {
    caution(
      "clock", "By the clock `", part$clock, "` the last visit is at ", signif(max(last_visit), 5), ", while ",
      "follow-up runs from ", paste(signif(part$time_range, 5), collapse = " to "), ". Dynamic predictions are ",
      "wrong unless `clock` has the unit and origin of the event times."
    )
  }
}
