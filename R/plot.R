#' Plot a fit
#'
#' Draws the classes' trajectories, or a check of the fit. A class has the same colour in
#' every plot, and the caption says what was drawn. Name the classes with [relabel_classes()].
#'
#' @details
#' # Outcomes
#' Curves are the class means that [predict.trajmix_fit()] gives, on the outcome's own scale: see
#' [families]. Several outcomes, or the categories of an outcome that has no mean, get a panel each, with
#' its own axes. Where one outcome is timed by dates and another is not, the dates are shown as calendar
#' years. In [fit_dual()] each outcome has its own classes, so each has its own colours.
#'
#' # The covariate profile
#' Curves are drawn at one profile of the covariates and offsets, which the caption states. For a rate
#' per unit of exposure, write `at = list(exposure = 1)`. Unless `at` says otherwise:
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
#' lines join them. So they do for a class whose coefficients ran to a boundary, if subjects share their
#' times: its curve between them is arbitrary.
#'
#' # Faded curves
#' A curve and its band are faded where they are an extrapolation: before five subjects of the class have been
#' measured, and once fewer than five have a measurement still to come. Subjects count by their posterior
#' probabilities. For the curves of an event, read entry and exit for the first and last measurement.
#' [class_support()] gives these ranges and the numbers behind them.
#'
#' # Observed means
#' Each measurement counts in each class by its subject's posterior probability, times any sampling
#' weight and, for `cbind(yes, no)`, its number of trials. Means are taken at each time if subjects share
#' their times, and otherwise in bins of equal width.
#' A mean that rests on less than the weight of half a measurement is left out (in
#' `"residuals"`, of three).
#'
#' So that points and curves can be compared, each mean is moved to the profile, as far as the fitted
#' mean of its measurements moves. That is by a difference for a normal outcome, by a ratio for one with
#' one limit, such as a count, and by an odds ratio for one with two, such as a probability. So points
#' stay within the outcome's range. Without covariates nothing moves.
#'
#' If subjects with high or low values drop out early, the late points of a correct mixed model still
#' leave its curves, since the curves describe everyone who started. The default `"residuals"` plot
#' allows for that.
#'
#' # Without the data
#' After [strip_data()], `"trajectories"` draws the curves alone and needs every covariate in `at`.
#' `"profiles"`, `"link"`, `"starts"` and `"links"` work as before, and the other types are errors.
#'
#' @param x,object A fit from trajmix.
#' @param type String. The default is `"trajectories"`, except in a joint model:
#' \describe{
#'   \item{`"profiles"`}{For [fit_lca()] and [fit_lta()], in place of the three that need a curve over time: the
#'     [item_profiles()] with intervals. Binary items share a panel, as do means on a similar scale. Groups and
#'     waves with their own item parameters get their own panels.}
#'   \item{`"trajectories"`}{Class means with pointwise confidence bands, over observed means.}
#'   \item{`"individuals"`}{Subjects' measurements, unadjusted, in a panel for their most probable
#'     class, under that class's mean. For a binary, ordinal or nominal outcome, each subject is
#'     a row of boxes shaded by category.}
#'   \item{`"posterior"`}{The probabilities with which subjects belong to their most probable
#'     class. Well-separated classes have nearly all of them close to 1.}
#'   \item{`"residuals"`}{Each class's residuals against time, with their posterior-weighted mean
#'     and spread. A mean that leaves zero suggests another shape of curve, and a changing spread
#'     another `residual` or `random` in the model. For counts and categories, only the mean residuals, in
#'     a band of two standard errors around zero.}
#'   \item{`"link"`}{For outcomes that have a link or are ordinal: [link_values()], with intervals.}
#'   \item{`"starts"`}{Where each of the [starts()] ended, relative to the reported solution.}
#'   \item{`"links"`}{For [fit_dual()]: the three probability tables of [class_links()].}
#'   \item{`"dropout"`}{For a fit with a [dropout_model()]: the share of each class that is still in the
#'     study. Points are Kaplan-Meier estimates, in which subjects count by their posterior probabilities.
#'     Lines are the same with the fitted chance of leaving after each visit in place of what happened.
#'     In [fit_lta()] subjects count in the status of their latest visit, so a curve is that of someone who
#'     keeps one status.}
#'   \item{`"survival"`, `"incidence"`, `"hazard"`, `"cumulative_hazard"`}{For [fit_joint()]: the
#'     trajectories beside those curves of [predict.trajmix_joint()]. The default is `"survival"` or, with
#'     competing causes, `"incidence"`. The band of a cumulative curve is cut back to any tighter limit at
#'     a later time, and a band that rises above twice the highest curve runs off its panel.}
#'   \item{`"events"`}{For [fit_joint()]: each class's Kaplan-Meier or Aalen-Johansen curves, in which
#'     subjects count by their posterior probabilities, and the same with each subject's fitted hazard in place
#'     of what happened. Where they part, try another `hazard` or `baseline`.}
#'   \item{`"prevalence"`, `"transitions"`, `"flows"`}{For [fit_lta()]: the results of [prevalence()] with
#'     bands, those of [transition_probs()] as a heat map, and the moves between statuses as an alluvial plot.
#'     `at`, `times` and `gap` are as in those functions. These fits have no plots of curves.}
#' }
#' @param ... For `plot()`, the arguments below, by their full names. One that the `type` does not
#'   use is an error.
#' @param outcome Number or name of one of several outcomes. By default all.
#' @param by_category Logical: in `"trajectories"`, `"profiles"` and `"residuals"`, draw each category of a
#'   binary or ordinal outcome? An outcome that has no mean is always drawn so.
#' @param at Named list or data frame of covariate values for the curves. A time-varying covariate may
#'   follow a path, as with Proc Traj's `PLOTTCOV`. Give a function of time, as in
#'   `list(dose = function(time) time > 2)`, or its values beside the time column, as in
#'   `data.frame(time = 0:3, dose = c(0, 0, 1, 1))`. The curves then span those times. Between them,
#'   numbers change in a straight line and categories hold.
#' @param times Vector of times at which to draw the curves, of the same kind as the time column.
#'   Measurements outside their range are not shown. By default, a class's curve spans the times
#'   at which that class has measurements, counted by their posterior probabilities.
#' @param from Number: in the plots of an event, the time at which subjects are event-free. By default 0 or the
#'   earliest entry. `times` applies to the event only if the time column is its `clock`.
#' @param gap Numbers: the lengths of time that `"transitions"` in continuous time cross.
#' @param level Number: the confidence level of the bands and intervals.
#' @param adjust Logical: move the observed means of `"trajectories"` to the profile?
#' @param bins Whole number of time bins for `"trajectories"` and `"residuals"`. By default, none
#'   for regular visits, and otherwise 4 to 15, by the size of the data.
#' @param max_subjects Whole number: the most subjects in a panel of `"individuals"`. They are taken at
#'   even steps through the class, without random numbers.
#' @param residual_type String: the `type` of [residuals.trajmix_fit()] that `"residuals"` shows.
#' @return A ggplot object. Print it to draw it, add to it with `+`, or save it with
#'   [ggplot2::ggsave()]. Its `data` holds the numbers behind the main layer.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year + sex, pbc, "id", ng = 2, mixture = ~year, random = ~year)
#' plot(fit)
#' plot(fit, at = list(sex = "m"), times = 0:10) + ggplot2::labs(x = "Years since entry")
#' plot(fit, type = "individuals")
#' plot(fit, type = "residuals")
#'
#' set.seed(1)
#' binary <- fit_gbtm(hepato ~ albumin, pbc, "id", "year", ng = 2, order = 1, family = binomial())
#' plot(binary, at = data.frame(year = c(0, 4, 10), albumin = c(4, 4, 3)))
#' @export
plot.trajmix_fit <- function(x, type = NULL, ...) {
  check_fit(x, "x")
  autoplot.trajmix_fit(x, type, ...)
}

#' @rdname plot.trajmix_fit
#' @exportS3Method ggplot2::autoplot trajmix_fit
autoplot.trajmix_fit <- function(object, type = NULL, ..., outcome = NULL, by_category = FALSE, at = NULL,
                                 times = NULL, from = NULL, level = 0.95, adjust = TRUE, bins = NULL, max_subjects = 50,
                                 gap = NULL, residual_type = c("subject", "marginal")) {
  check_no_dots(...)
  check_fit(object, "object")
  plots <- fit_plots(object)
  if (is.null(type)) type <- names(plots)[1]
  check_plot_type(type, names(plots))
  residual_type <- check_choice(residual_type)
  settings <- list(
    outcome = outcome, by_category = check_flag(by_category, "by_category"),
    at = at, times = times, gap = gap, from = from, level = check_fraction(level, "level"),
    adjust = check_flag(adjust, "adjust"),
    bins = if (!is.null(bins)) check_count(bins, "bins", most = 1000),
    max_subjects = check_count(max_subjects, "max_subjects"), residual_type = residual_type
  )
  draw <- plots[[type]]
  used <- names(formals(draw))[-1]
  unused <- setdiff(intersect(names(match.call()), names(settings)), used)
  if (length(unused) > 0) {
    abort("argument", "`type = \"", type, "\"` does not use ", ticked(unused), ".")
  }
  do.call(function(...) draw(object, ...), settings[used], quote = TRUE)
}

# The plots that need what only some models have.
plot_needs <- list(
  `curves over time` = c("trajectories", "individuals", "residuals"), items = "profiles",
  `an estimated link or thresholds` = "link", `two class variables` = "links", dropout = "dropout",
  `an event` = c("survival", "incidence", "hazard", "cumulative_hazard", "events"),
  `statuses that change over time` = c("prevalence", "transitions", "flows")
)

check_plot_type <- function(type, types) {
  needs <- if (is_string(type) && !type %in% types) names(Filter(function(own) type %in% own, plot_needs))
  if (length(needs) > 0) {
    abort(
      "argument", "This plot is about ", needs, ", which this model lacks. `type` must be one of ",
      a_few(types, most = Inf), "."
    )
  }
  check_one_of(type, "type", types)
  type
}

# A fit has the plots of its parts. The default is the first of its event, if it has one, and otherwise
# of its first block.
fit_plots <- function(fit) {
  parts <- c(unname(c(cause_blocks(fit), Filter(Negate(is_event), fit$model$blocks))), list(fit$model$structure))
  Reduce(utils::modifyList, lapply(parts, part_plots))
}

# A list of functions, named by `type`. Each takes the fit, and those settings of autoplot() that it names.
part_plots <- function(part) UseMethod("part_plots")

#' @export
part_plots.default <- function(part) {
  list()
}

#' @export
part_plots.trajmix_outcome <- function(part) {
  plots <- list(trajectories = plot_trajectories, individuals = plot_individuals, residuals = plot_residuals)
  c(plots, if (has_link(part)) list(link = plot_link))
}

#' @export
part_plots.trajmix_dropout <- function(part) {
  list(dropout = plot_dropout)
}

#' @export
part_plots.trajmix_mixture <- function(part) {
  list(posterior = plot_posterior, starts = plot_starts)
}

#' @export
part_plots.trajmix_linked <- function(part) {
  c(list(links = plot_links), NextMethod())
}

# ggplot2 supplies this pronoun when it draws. Importing it would load ggplot2 with the package.
utils::globalVariables(".data")
