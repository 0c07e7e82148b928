#' Plot a fit
#'
#' Draws the classes' trajectories, or one of four checks of the fit. A class has the same colour in
#' every plot, and the caption says what was drawn. Name the classes with [relabel_classes()].
#'
#' @details
#' # The covariate profile
#' Curves are class means, on the scale of the formula's left side, at one profile of the covariates
#' and offsets in `fixed`. The caption states it. Unless `at` says otherwise:
#'
#' | Covariate | Value |
#' |---|---|
#' | A function of time, such as a column `time2` | Its value at each time |
#' | One that moves with time, such as current age | Its average course within subjects |
#' | A category that moves with time, such as the wave | Its commonest value at each time |
#' | Any other number | Its mean over subjects |
#' | Any other category | Its commonest value |
#'
#' Where the model defines the mean only at the observed times, as with `factor(time)`, straight
#' lines join them.
#'
#' # Observed means
#' Each measurement counts in each class by its subject's posterior probability, times any sampling
#' weight. Means are taken at each time if subjects share their times, and otherwise in bins of
#' equal width. A mean that rests on less than the weight of half a measurement is left out (in
#' `"residuals"`, of three).
#'
#' So that points and curves can be compared, each measurement is first moved to the profile, by the
#' difference that its own covariates make to the class mean. Without covariates this changes
#' nothing. If subjects with high or low values drop out early, the late points of a correct mixed
#' model still leave its curves, since the curves describe everyone who started. The default
#' `"residuals"` plot allows for that.
#'
#' # Without the data
#' After [strip_data()], `"trajectories"` draws the curves alone and needs every covariate in `at`.
#' `"starts"` works as before, and the other types are errors.
#'
#' @param x,object A fit from trajmix.
#' @param type String:
#' \describe{
#'   \item{`"trajectories"`}{Class means with pointwise confidence bands, over observed means.}
#'   \item{`"individuals"`}{Subjects' measurements, unadjusted, in a panel for their most probable
#'     class, under that class's mean.}
#'   \item{`"posterior"`}{The probabilities with which subjects belong to their most probable
#'     class. Well-separated classes have nearly all of them close to 1.}
#'   \item{`"residuals"`}{Each class's residuals against time, with their posterior-weighted mean
#'     and spread. A mean that leaves zero suggests another shape of curve, and a changing spread
#'     another `residual` or `random` in the model.}
#'   \item{`"starts"`}{Where each of the [starts()] ended, relative to the reported solution.}
#' }
#' @param ... For `plot()`, the arguments below, by their full names. One that the `type` does not
#'   use is an error.
#' @param at Named list or one-row data frame of covariate values for the curves. In a list, a
#'   function of time gives a covariate's course, as in `list(time2 = function(time) time^2)`.
#' @param times Vector of times at which to draw the curves, of the same kind as the time column.
#'   Measurements outside their range are not shown. By default, a class's curve spans the times
#'   at which that class has measurements, counted by their posterior probabilities.
#' @param level Number: the confidence level of the bands of `"trajectories"`.
#' @param adjust Logical: move the observed means of `"trajectories"` to the profile?
#' @param bins Whole number of time bins for `"trajectories"` and `"residuals"`. By default, none
#'   for regular visits, and otherwise 4 to 15, by the size of the data.
#' @param subjects Whole number: the most subjects in a panel of `"individuals"`. They are taken at
#'   even steps through the class, without random numbers.
#' @param residual String: the `type` of [residuals.trajmix_fit()] that `"residuals"` shows.
#' @return A ggplot object. Print it to draw it, add to it with `+`, or save it with
#'   [ggplot2::ggsave()]. Its `data` holds the numbers behind the main layer.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year + sex, pbc, "id", ng = 2, mixture = ~year, random = ~year)
#' plot(fit)
#' plot(fit, at = list(sex = "m"), times = 0:10) + ggplot2::labs(x = "Years since entry")
#' plot(fit, type = "individuals")
#' plot(fit, type = "residuals")
#' @export
plot.trajmix_fit <- function(x, type = "trajectories", ...) {
  check_fit(x, "x")
  autoplot.trajmix_fit(x, type, ...)
}

#' @rdname plot.trajmix_fit
#' @exportS3Method ggplot2::autoplot trajmix_fit
autoplot.trajmix_fit <- function(object,
                                 type = c(
                                   "trajectories", "individuals", "posterior", "residuals", "starts"
                                 ),
                                 ..., at = NULL, times = NULL, level = 0.95, adjust = TRUE,
                                 bins = NULL, subjects = 50, residual = c("subject", "marginal")) {
  check_no_dots(...)
  check_fit(object, "object")
  type <- check_choice(type)
  residual <- check_choice(residual)
  settings <- list(
    at = at, times = times, level = check_fraction(level, "level"),
    adjust = check_flag(adjust, "adjust"),
    bins = if (!is.null(bins)) check_count(bins, "bins", most = 1000),
    subjects = check_count(subjects, "subjects"), residual = residual
  )
  draw <- switch(type,
    trajectories = plot_trajectories,
    individuals = plot_individuals,
    posterior = plot_posterior,
    residuals = plot_residuals,
    starts = plot_starts
  )
  used <- names(formals(draw))[-1]
  unused <- setdiff(intersect(names(match.call()), names(settings)), used)
  if (length(unused) > 0) {
    abort("argument", "`type = \"", type, "\"` does not use ", ticked(unused), ".")
  }
  do.call(function(...) draw(object, ...), settings[used], quote = TRUE)
}

# ggplot2 supplies this pronoun when it draws. Importing it would load ggplot2 with the package.
utils::globalVariables(".data")
