#' Fit a latent class linear mixed model
#'
#' Fits a growth mixture: subjects belong to one of `ng` unobserved classes, each with its own mean
#' trajectory, and vary around it. The call searches for the best maximum of the likelihood by
#' itself, so it needs no starting values and no grid search.
#'
#' @details
#' # The model
#' Within a class, the outcome is the sum of the fixed effects, normal random effects, any Gaussian process (`cor`)
#' and independent normal errors. Class membership is a multinomial logit. Classes are numbered by decreasing size,
#' and class 1 is the reference. The AR(1) process is stationary in continuous time, and is reported as `var(ar1)` and
#' `decay(ar1)`, a rate per unit of time. `vignette("methods")` gives the likelihood and each covariance.
#'
#' The options combine freely. The scenarios of Lennon, Sperrin and Renehan (2017) are:
#'
#' | Scenario | `random` | Other arguments |
#' |---|---|---|
#' | A | `~ -1` | |
#' | B | `~ -1` | `cor = "ar1"` |
#' | C | `~ -1` | `residual = "class"` |
#' | D | `~ -1` | `cor = "class_ar1"` |
#' | E, F | `~ 1` | `covariance = "equal"`, `"free"` |
#' | G, H, I | `~ time` | `covariance = "equal"`, `"proportional"`, `"free"` |
#' | J, K, L | `~ time + I(time^2)` | `covariance = "equal"`, `"proportional"`, `"free"` |
#'
#' # Outcomes that are not Gaussian
#' With a continuous `link`, an estimated function of the outcome follows the model above. With another
#' `family`, the linear predictor has the fixed effects and up to six random effects, and no process. The
#' coefficients are those of a subject with given random effects. With `nominal_logit()`, the log odds of each
#' category have their own.
#'
#' Adaptive Gauss-Hermite quadrature integrates them out. The search uses three nodes for each effect, or
#' with three or more effects Laplace's approximation. Its best solutions are then refitted with as many as the
#' accuracy in `vignette("methods")` needs.
#'
#' # Several markers of one process
#' With `markers(A, B, log(C))` on the left of `fixed`, each marker measures the same latent process through a link of
#' its own, as in `lcmm::multlcmm()`. The process has the fixed and random effects and any `cor`. Each marker adds:
#'
#' | Part | How to ask for it | Reported as |
#' |---|---|---|
#' | A link | `link`: one for all or one for each; by default `"linear"` | As in [spline_link()] |
#' | An origin | Always; the first is 0 | `origin` |
#' | An error | Always | Each marker's `var(residual)` |
#' | Contrasts, which sum to 0 | `contrast(sex)`, which includes the mean effect | `contrast(sex, A)` |
#' | A random intercept | `marker_intercepts = TRUE` | Each marker's `var(Intercept)` |
#'
#' The unit is lcmm's: the first random effect has a standard deviation of 1 (in the reference class, if they
#' differ). Without random effects, or where that one is within two standard errors of zero, the first marker's
#' error takes its place. The summary says which. [anova()] tests each contrast over all markers.
#'
#' Each marker is an outcome to the methods, as in [fit_multi()], and a row may lack some of them. Name them as in
#' `markers(verbal = A, visual = B)`. All must rise with the process: write `-B` for one that falls.
#' With a `"thresholds"` link among them, the random effects and markers' intercepts are integrated by quadrature,
#' up to six in all, and there is no `cor`. [fit_dual()] and an `association` take no `markers()`.
#'
#' # Data
#' Rows may come in any order, and visits may be unequal, irregular or missing (at random).
#' [left_out()] lists what could not be used. Blank text and SPSS's user-defined missing values are
#' missing. A membership covariate, weight or cluster may be typed on one row of each subject.
#' Aliased terms are named and dropped. A value beyond 1e50 in size is an error, and so is a variable
#' whose values are all below 1e-50 in size, unless all are zero: take another unit.
#'
#' Dates and date-times count in days from the earliest `time`, and a `difftime` in its own unit.
#' The unit and origin of time change the coefficients but not the fit, except that the origin is
#' part of the model with `diagonal = TRUE`, with Brownian motion, and with a `mixture` or `random`
#' that lacks its lower-order terms. Formulas see dates as those numbers of days, so a term such as
#' `visit > as.Date("2020-03-01")` must be computed as a column first.
#'
#' # Standard errors
#' They come from the observed information, or with `weights` or `cluster` from the sandwich: see
#' `vignette("methods")`. An estimate at a boundary, such as a zero variance, is marked and has none; the other
#' estimates keep theirs. If the covariance of the random effects is singular, the variance and covariances of the
#' last effect are at that boundary.
#'
#' @param fixed Two-sided formula: the outcome and all fixed effects. It may have an `offset()`, or
#'   `markers()` and `contrast()` for several markers of one latent process.
#' @param data Data frame with one row for each visit.
#' @param subject String: the column of subject ids.
#' @param time String: the column of visit times. May be left out where only one covariate of the
#'   model varies within subjects.
#' @param ng Whole number of classes, up to 50.
#' @param ... Not used: later arguments need their full names.
#' @param mixture One-sided formula: the terms of `fixed` that differ between classes. By default,
#'   all. The intercept is among them unless the formula has `-1`.
#' @param random One-sided formula for up to 12 random effects; `~ -1` for none.
#' @param classmb One-sided formula: subject-level covariates of class membership.
#' @param family Family object, function or name: see [families].
#' @param link String or link, in place of `family`: `"linear"`, `"beta"`, `"splines"` or `"thresholds"`. See
#'   [spline_link()]. With `markers()`, a vector or list may give one for each.
#' @param covariance String: the covariance of the random effects is `"equal"` in all classes,
#'   `"proportional"` between them, or `"free"`.
#' @param diagonal Logical: are the random effects uncorrelated?
#' @param residual String: the error variance is `"equal"` throughout, or differs by `"class"`, by
#'   occasion (`"time"`) or by both (`"class_time"`). Occasions are the distinct values of `time`,
#'   and each needs five measurements.
#' @param cor String: the process beside the independent error. `"class_ar1"` gives each class its
#'   own correlation and keeps one process variance.
#' @param marker_intercepts Logical: has each of the `markers()` a random intercept of its own? Their variances
#'   are the same in all classes.
#' @param nodes Whole number of quadrature nodes for each random effect; 1 is Laplace's approximation. By
#'   default, as many as accuracy needs.
#' @param dropout The result of [dropout_model()], for dropout that is not at random.
#' @param weights String: a column of subjects' sampling weights, which are rescaled to sum to the
#'   number of subjects. A subject of weight zero is classified but not counted.
#' @param cluster String: a column of clusters of subjects, such as clinics.
#' @param prior `NULL` for maximum likelihood, or the result of [trajmix_prior()] for the posterior mode.
#' @param start A fit of the same model, a numeric vector like its [coef()], or a list of these.
#'   Only these starts are run, unless `control` asks for more, and their classes keep their
#'   numbers. With `control = trajmix_control(max_iterations = 0)` the model is evaluated there.
#' @param control The result of [trajmix_control()].
#' @return A list of class `trajmix_lcmm` and `trajmix_fit`. It holds the columns that the model
#'   uses, and can be saved with [saveRDS()].
#' @seealso [summary.trajmix_fit()], [plot.trajmix_fit()], [predict.trajmix_fit()], [class_probs()],
#'   [tidy.trajmix_fit()], [coef.trajmix_fit()], [fitted.trajmix_fit()], [anova.trajmix_fit()],
#'   [simulate.trajmix_fit()], [update.trajmix_fit()], [starts()], [relabel_classes()],
#'   [strip_data()], and `vignette("methods")` for the likelihood.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, subject = "id", ng = 2, random = ~year, classmb = ~age)
#' summary(fit)
#' head(class_probs(fit))
#' predict(fit, data.frame(year = c(0, 5)))
#'
#' summary(fit_lcmm(markers(log(bili), -albumin, log(ast)) ~ year + contrast(sex), pbc, "id",
#'   random = ~year, link = c("splines", "beta", "linear"), marker_intercepts = TRUE
#' ))
#' @export
fit_lcmm <- function(fixed, data, subject, time = NULL, ng = 1, ..., mixture = NULL, random = ~1,
                     classmb = ~1, family = gaussian(), link = NULL,
                     covariance = c("equal", "proportional", "free"), diagonal = FALSE,
                     residual = c("equal", "class", "time", "class_time"),
                     cor = c("none", "ar1", "class_ar1", "brownian"),
                     marker_intercepts = FALSE, nodes = NULL, dropout = NULL, weights = NULL, cluster = NULL,
                     prior = NULL, start = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  outcome <- lcmm_outcome(fixed,
    mixture = mixture, random = random, family = family, link = link, covariance = covariance, diagonal = diagonal,
    residual = residual, cor = cor, marker_intercepts = marker_intercepts, nodes = nodes
  )
  settings <- c(check_settings(subject, time, weights, cluster, prior, needs_time = FALSE), ng = check_class_count(ng))
  classmb <- check_formula(classmb, "classmb", sides = 1)
  blocks <- blocks_of(list(outcome), data, settings$time, settings$ng)
  model <- c(settings, list(
    title = mixed_title(outcome), class = "trajmix_lcmm", structure = new_mixture(classmb, data),
    blocks = with_dropout(blocks, dropout, data, settings$ng)
  ))
  fit <- fit_model(model, data, start, check_control(control))
  arguments <- c(outcome_arguments(outcome), settings, list(classmb = classmb, dropout = dropout))
  with_recipe(fit, "fit_lcmm", match.call(), arguments)
}

mixed_title <- function(outcome) {
  kind <- if (!is.null(outcome$link) || is_link(outcome$family)) {
    "mixed model of a latent process"
  } else {
    paste0(if (outcome$family$name != "gaussian") "generalised ", "linear mixed model")
  }
  paste("Latent class", kind)
}
