#' Remove the data from a fit
#'
#' Gives a fit that can be shared where the data cannot. It still prints, summarises and predicts for
#' new data. It keeps what the formulas need: the names of factor levels, spline knots, the range of
#' time and the origin of dates.
#'
#' Clusters by k-means keep their centres, sizes and measures of quality, and still assign new subjects. Their summary
#' has no profiles. Other methods define a cluster by some of its subjects, and are refused, as is a cluster of one.
#'
#' @param fit A fit from trajmix, its [bootstrap_fit()], [sample_posterior()] or [pool_fits()], or
#'   [clusters][trajmix_clusters].
#' @return The fit, without ids, measurements, posterior probabilities or any other subject-level value.
#' @examples
#' fit <- strip_data(fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2))
#' predict(fit, data.frame(age = 10))
#' @export
strip_data <- function(fit) {
  if (is_clusters(fit)) {
    return(strip_clusters(fit))
  }
  if (is_pool(fit)) {
    return(replace(fit, "fits", list(lapply(fit$fits, strip_data))))
  }
  if (inherits(fit, "trajmix_draws")) {
    return(replace(fit, "fit", list(strip_data(fit$fit))))
  }
  check_fit(fit)
  fit <- with_flows(fit)
  fit$pool <- NULL
  fit[c("data", "event_data", "subjects", "left_out")] <- list(NULL)
  for (name in intersect(c("data", "event_data"), names(fit$call))) fit$call[[name]] <- as.symbol(name)
  without_named_subjects(fit)
}

# What to say in place of each caution that names subjects.
anonymous_cautions <- c(
  repeated_time = "Some subjects have more than one row at the same time.",
  impossible_path = "Some subjects' answers need a move that the model rules out, so the likelihood is not exact."
)

without_named_subjects <- function(fit) {
  causes <- names(fit$cautions)
  names_subjects <- causes %in% names(anonymous_cautions)
  fit$cautions[names_subjects] <- anonymous_cautions[causes[names_subjects]]
  fit
}

check_has_data <- function(fit) {
  check_fit(fit)
  if (is.null(fit$data)) refuse_stripped()
}

refuse_stripped <- function() {
  abort("stripped", "This needs the data, which `strip_data()` removed from the fit. Use the fit as it was before.")
}
