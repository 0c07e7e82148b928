#' Priors
#'
#' States the priors for [sample_posterior()], or for the `prior` argument of a fitting function, which then finds
#' the posterior mode. The defaults are proper and weakly informative. They depend neither on the units of the
#' data, nor on the order of the classes or which is the reference: every class has the same prior.
#'
#' @details
#' # The groups
#' | Group | Parameters | Default |
#' |---|---|---|
#' | `share` | Class shares, or those of the first status, at the mean covariates | `prior_dirichlet(2)` |
#' | `membership` | A covariate's log odds ratio between any two classes | `prior_normal(0, 1.5)` |
#' | `fixed` | Coefficients of an outcome, with its intercept | `prior_normal(0, 2.5)` |
#' | `random` | Standard deviations of random effects | `prior_half_normal(1.5)` |
#' | `correlation` | Their correlation matrix | `prior_lkj(2)` |
#' | `ratio` | Their variance ratio between any two classes, if proportional | `prior_lognormal(1, 1.5)` |
#' | `residual` | Residual standard deviations | `prior_lognormal(0.5, 1.5)` |
#' | `process` | The standard deviation of a serial process | `prior_half_normal(1.5)` |
#' | `decay` | The rate of decay of an AR(1) process | `prior_lognormal(0.5, 1.5)` |
#' | `dispersion` | That of a negative binomial | `prior_lognormal(0.5, 1.5)` |
#' | `precision` | That of a beta distribution | `prior_lognormal(10, 2)` |
#' | `threshold` | Gaps between an ordinal outcome's thresholds | `prior_lognormal(1, 1.5)` |
#' | `link` | The shares of a spline link's rise that its terms have | `prior_dirichlet(1)` |
#' | `link_shape` | The shapes of a beta link | `prior_lognormal(1, 1)` |
#' | `link_size` | A link's height, against the first marker's or else its first guess | `prior_lognormal(1, 1.5)` |
#' | `inflation`, `dropout` | Coefficients of extra zeros, and of dropout | `prior_normal(0, 2.5)` |
#' | `hazard` | Log hazard ratios of covariates | `prior_normal(0, 1.5)` |
#' | `association` | Those of a marker's current value, or of its random effects | `prior_normal(0, 1.5)` |
#' | `class_hazard` | That between any two classes, for proportional pieces or splines | `prior_normal(0, 2.5)` |
#' | `baseline` | A baseline hazard, or each piece of it, over the crude rate | `prior_lognormal(1, 2)` |
#' | `shape` | A Weibull shape | `prior_lognormal(1, 1)` |
#' | `item` | An item's probabilities in a class | `prior_dirichlet(1)` |
#' | `loading` | An item's loading on a random intercept | `prior_normal(0, 1.5)` |
#' | `transition` | The moves from a status, at the mean covariates | `prior_dirichlet(1)` |
#' | `rate` | The same in continuous time | `prior_lognormal(0.15, 2)` |
#' | `move` | A covariate's log odds ratio between any two moves, or its log rate ratio | `prior_normal(0, 1.5)` |
#' | `type` | The types of mover or stayer in a first status | `prior_dirichlet(2)` |
#' | `other` | Any other parameter, as the search counts it, about its first guess | `prior_normal(0, 2.5)` |
#'
#' A group takes distributions like its default, except that half-normal and lognormal ones can replace each other.
#' With a proportional covariance, `random` is about the geometric mean of the classes. In [fit_dual()], `share` is
#' about the combinations of classes.
#'
#' # Units
#' All defaults are *standardised*. A design's columns are made uncorrelated with a mean square of 1, so an effect
#' is one per standard deviation, and an intercept is the value at the means. A normal outcome is counted from the
#' least-squares fit to all subjects, in units of the residuals' standard deviation. Other outcomes are counted
#' from their overall mean, on the scale of the link. Time is counted in typical gaps between visits.
#'
#' Your own distributions are in the units of the data, as [tidy()] reports the parameters, unless you write
#' `standardised = TRUE`. They then owe nothing to the outcomes. `baseline` and `other` must be standardised, and so
#' must the priors of a latent process behind a link, whose unit is about the standard deviation of that process.
#'
#' # The posterior mode
#' With a `prior`, a fitting function maximises the log-likelihood plus the log prior density, and standard errors
#' come from the curvature of that sum: `vignette("methods")` says on which scales. No estimate is then infinite or at
#' a boundary: `prior_dirichlet(a)` adds `a` subjects to each category.
#'
#' [logLik()] is the plain log-likelihood at the mode, and so a little below its maximum. `AIC()` and `BIC()` use
#' it, and count every parameter in full. Likelihood ratios have no chi-squared distribution, so `anova()` of two
#' such fits, [test_hazards()] and the analytic methods of [test_classes()] refuse them, and [goodness_of_fit()] gives
#' no p-value. The bootstrap test and [bootstrap_fit()] refit with the prior. In [starts()], `logLik` includes the log
#' prior, less that of the fit.
#'
#' @param ... Distributions, named by group. Where a model has several outcomes or causes, a list of distributions
#'   that is named by them gives each its own.
#' @param mean,sd Numbers. In `prior_normal()` they may be named by term, and other terms then keep their default.
#'   In `prior_lognormal()`, `sd` is that of the logarithm.
#' @param scale,median Positive numbers.
#' @param concentration Positive number. With 1 all probabilities or correlation matrices are equally likely, and
#'   larger values favour equal probabilities, or correlations near 0.
#' @param standardised Logical: see "Units".
#' @param x A fit with a prior, or the result of [sample_posterior()].
#' @return `trajmix_prior()` gives a list of class `trajmix_prior`, and the distributions are for its arguments.
#'   `priors_used()` gives a data frame of the groups that a model has, with their priors.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)[1:60, ]
#' set.seed(1)
#' fit <- fit_lca(c("ascites", "hepato", "spiders"), entry, ng = 2, prior = trajmix_prior())
#' priors_used(fit)
#'
#' trajmix_prior(fixed = prior_normal(c(age = 0.5), sd = 0.3), residual = prior_half_normal(3))
#' trajmix_prior(
#'   share = prior_dirichlet(4), correlation = prior_lkj(1), random = prior_lognormal(2, sd = 1)
#' )
#' @export
trajmix_prior <- function(...) {
  given <- list(...)
  defaults <- default_priors()
  if (length(given) != length(intersect(names(given), names(defaults)))) {
    abort("argument", "Name each prior once, by one of the groups ", ticked(names(defaults), Inf), ".")
  }
  for (group in names(given)) {
    choices <- if (is_by_outcome(given[[group]])) given[[group]] else given[group]
    for (choice in choices) check_distribution(choice, group, defaults[[group]])
  }
  structure(given, class = "trajmix_prior")
}

default_priors <- function() {
  normal <- function(sd) new_distribution("normal", list(mean = 0, sd = sd), TRUE)
  lognormal <- function(median, sd) prior_lognormal(median, sd, standardised = TRUE)
  spread <- prior_half_normal(1.5, standardised = TRUE)
  list(
    share = prior_dirichlet(2), membership = normal(1.5), fixed = normal(2.5), random = spread,
    correlation = prior_lkj(2), ratio = lognormal(1, 1.5), residual = lognormal(0.5, 1.5), process = spread,
    decay = lognormal(0.5, 1.5), dispersion = lognormal(0.5, 1.5), precision = lognormal(10, 2),
    threshold = lognormal(1, 1.5), inflation = normal(2.5), dropout = normal(2.5), hazard = normal(1.5),
    association = normal(1.5), class_hazard = normal(2.5), baseline = lognormal(1, 2), shape = lognormal(1, 1),
    item = prior_dirichlet(1), loading = normal(1.5), transition = prior_dirichlet(1), rate = lognormal(0.15, 2),
    move = normal(1.5), type = prior_dirichlet(2), link = prior_dirichlet(1), link_shape = lognormal(1, 1),
    link_size = lognormal(1, 1.5), other = normal(2.5)
  )
}

is_by_outcome <- function(choice) {
  is.list(choice) && !is.object(choice) && length(choice) > 0 && length(setdiff(names(choice), "")) == length(choice)
}

check_distribution <- function(choice, group, default) {
  positive <- c("half_normal", "lognormal")
  allowed <- if (default$name %in% positive && group != "ratio") positive else default$name
  if (!inherits(choice, "trajmix_distribution") || !choice$name %in% allowed) {
    abort("argument", "`", group, "` must be made by ", either_function(paste0("prior_", allowed)), ".")
  }
  if (group %in% c("baseline", "other") && !choice$standardised) {
    abort("argument", "The prior for `", group, "` has no units of the data. Give it `standardised = TRUE`.")
  }
}

check_prior <- function(prior) {
  if (!inherits(prior, "trajmix_prior") && !is.null(prior)) {
    abort_argument("prior", "the result of `trajmix_prior()`", prior)
  }
  prior
}

new_distribution <- function(name, values, standardised = FALSE) {
  distribution <- c(values, list(name = name, standardised = check_flag(standardised, "standardised")))
  structure(distribution, class = "trajmix_distribution")
}

#' @rdname trajmix_prior
#' @export
prior_normal <- function(mean = 0, sd, standardised = FALSE) {
  if (missing(sd)) abort("argument", "Give the prior's `sd`.")
  check_by_term(mean, "mean", "one number", -Inf)
  check_by_term(sd, "sd", "one positive number", 0)
  terms <- union(names(mean), names(sd))
  for_terms <- function(values) if (is.null(names(values))) rep(values, max(1, length(terms))) else values[terms]
  values <- lapply(list(mean = mean, sd = sd), function(values) stats::setNames(for_terms(values), terms))
  if (anyNA(unlist(values))) abort("argument", "`mean` and `sd` must name the same terms.")
  if (length(terms) > 0 && isTRUE(standardised)) {
    abort("argument", "A prior by term is in the units of the data. Leave out `standardised`.")
  }
  new_distribution("normal", values, standardised)
}

check_by_term <- function(values, name, wanted, least) {
  has_shape <- length(values) == if (is.null(names(values))) 1 else length(setdiff(names(values), ""))
  if (!is.numeric(values) || !has_shape || !all(is.finite(values) & values > least)) {
    abort_argument(name, paste0(wanted, ", or several that are named by term"), values)
  }
}

#' @rdname trajmix_prior
#' @export
prior_half_normal <- function(scale, standardised = FALSE) {
  new_distribution("half_normal", list(scale = check_positive(scale, "scale")), standardised)
}

#' @rdname trajmix_prior
#' @export
prior_lognormal <- function(median, sd, standardised = FALSE) {
  values <- list(median = check_positive(median, "median"), sd = check_positive(sd, "sd"))
  new_distribution("lognormal", values, standardised)
}

#' @rdname trajmix_prior
#' @export
prior_dirichlet <- function(concentration) {
  new_distribution("dirichlet", list(concentration = check_positive(concentration, "concentration")))
}

#' @rdname trajmix_prior
#' @export
prior_lkj <- function(concentration) {
  new_distribution("lkj", list(concentration = check_positive(concentration, "concentration")))
}

describe_distribution <- function(distribution) {
  values <- lapply(distribution[setdiff(names(distribution), c("name", "standardised"))], signif, 4)
  name <- switch(distribution$name,
    half_normal = "half-normal",
    dirichlet = "Dirichlet",
    lkj = "LKJ",
    distribution$name
  )
  text <- paste0(name, "(", do.call(paste, c(unname(values), sep = ", ")), ")")
  terms <- names(values[[1]])
  toString(if (is.null(terms)) text else paste(terms, "~", text))
}

#' @export
print.trajmix_distribution <- function(x, ...) {
  check_customary_dots(...)
  writeLines(paste0(describe_distribution(x), if (x$standardised) ", standardised"))
  invisible(x)
}

#' @export
print.trajmix_prior <- function(x, ...) {
  check_customary_dots(...)
  writeLines(if (length(x) == 0) "Default priors" else "Default priors, except:")
  for (group in names(x)) {
    choices <- if (is_by_outcome(x[[group]])) x[[group]] else list(x[[group]])
    for (i in seq_along(choices)) {
      cat("  ", paste(c(group, names(choices)[i]), collapse = " of "), ": ", sep = "")
      print(choices[[i]])
    }
  }
  invisible(x)
}
