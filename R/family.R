#' Families of outcomes
#'
#' The distribution of one measurement within a class, given the class's linear predictor \eqn{\eta}.
#' R's own `gaussian()`, `binomial()` and `poisson()` serve too, with their default links.
#'
#' @details
#' | Family | Outcome | Model | What `predict()` gives |
#' |---|---|---|---|
#' | `gaussian()` | Any number | Mean \eqn{\eta} | The mean |
#' | `censored_normal()` | From `min` to `max` | A normal with mean \eqn{\eta}, cut off | The mean after cutting |
#' | `binomial()` | Two values, or `cbind(yes, no)` | Log odds \eqn{\eta} | The probability of "yes" |
#' | `poisson()` | Counts | Log mean \eqn{\eta} | The mean |
#' | `neg_binomial()` | Counts | Also a variance of mean + dispersion * mean^2 | The mean |
#' | `zi_poisson()`, `zi_neg_binomial()` | Counts | Also a logit for extra zeros | The mean, with those zeros |
#' | `ordinal_logit()`, `ordinal_probit()` | Ordered categories | See below | The mean, or probabilities |
#' | `nominal_logit()` | Categories | Log odds of each against the first | Each one's probability |
#' | `beta_response()` | Strictly between 0 and 1 | Logit of the mean \eqn{\eta}, and a precision | The mean |
#'
#' For skewed scores, [spline_link()] and its like estimate a transformation of the outcome. In [fit_lcmm()],
#' every family can have random effects in \eqn{\eta}, over which `predict()` then averages: see
#' `vignette("non-gaussian")`.
#'
#' # Censoring
#' Values at `min` or `max` are censored, also where a file rounded the limit to seven digits. Values
#' beyond them are an error, and a pile of values at an end that is no limit gets a warning.
#'
#' # Comparing families
#' `AIC()` and `BIC()` compare families that give probabilities to the same values, such as a Poisson and
#' an ordinal one. `anova()` tests a count family against one that adds a dispersion or extra zeros; its
#' p-value is conservative, since the smaller model lies at a boundary of the larger.
#'
#' # Categories
#' A binary outcome may be 0/1, 1/2, logical, text, a factor or a labelled column. The "yes" is the
#' value whose label says so ("yes", "true", "present", "positive", or not "no" and the like), and
#' otherwise the later value. The summary names it.
#'
#' An ordinal outcome is a number, or a factor whose levels were put in order. The probability of
#' lying above a threshold is `plogis(eta - threshold)` or `pnorm(eta - threshold)`. Classes share the
#' thresholds, and the first is 0. Numbers have a mean; for a factor, and with `by_category = TRUE`,
#' methods give each category's probability.
#'
#' Categories that nobody has are dropped. The limit is 50.
#'
#' @param min,max Numbers: the limits of the scale. Either may be infinite.
#' @param order Whole numbers from -1 to 5: the degree of the polynomial in time for the log odds of an
#'   extra zero, for all classes or for each. With -1 a class has no extra zeros.
#' @param by_class Logical: has each class its own curve for extra zeros?
#' @return A list of class `trajmix_family`, for the `family` argument of a fitting function.
#' @examples
#' set.seed(1)
#' fit_gbtm(y ~ 1, MASS::epil, "subject", "period", ng = 2, order = 0, family = neg_binomial())
#'
#' # The other families, each with one class.
#' seizures <- function(family) {
#'   fit_gbtm(y ~ 1, MASS::epil, "subject", "period", order = 0, family = family)
#' }
#' AIC(seizures(poisson()), seizures(zi_poisson()), seizures(zi_neg_binomial()))
#'
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' trend <- function(formula, family) {
#'   coef(fit_gbtm(formula, pbc, "id", "year", order = 1, family = family))
#' }
#' trend(pmin(albumin, 4) ~ 1, censored_normal(max = 4))
#' trend(I(albumin / 10) ~ 1, beta_response())
#' trend(stage ~ 1, ordinal_logit())
#' trend(stage ~ 1, ordinal_probit())
#' trend(stage ~ 1, nominal_logit())
#' @name families
NULL

# `name` is the core's, and `kind` names the methods. `dispersion` says whether it has one, and
# `nests` names the families that are special cases of it.
new_family <- function(kind, name, title, ..., bounds = c(-Inf, Inf), dispersion = FALSE) {
  family <- list(name = name, title = title, ..., bounds = bounds, dispersion = dispersion, has_mean = TRUE)
  structure(family, class = c(paste0("trajmix_", kind), "trajmix_family"))
}

#' @export
print.trajmix_family <- function(x, ...) {
  check_customary_dots(...)
  writeLines(paste("Family:", x$title))
  invisible(x)
}

family_makers <- function() {
  list(
    gaussian = function() new_family("gaussian", "gaussian", "normal", dispersion = TRUE),
    binomial = binomial_family, poisson = poisson_family, censored_normal = censored_normal, zi_poisson = zi_poisson,
    neg_binomial = neg_binomial, zi_neg_binomial = zi_neg_binomial, ordinal_logit = ordinal_logit,
    ordinal_probit = ordinal_probit, nominal_logit = nominal_logit, beta_response = beta_response,
    linear_link = linear_link, beta_link = beta_link, spline_link = spline_link
  )
}

# R's family objects hold environments, so only their names are kept.
as_family <- function(family) {
  if (is.function(family)) family <- family()
  if (inherits(family, "trajmix_family")) {
    return(family)
  }
  name <- if (inherits(family, "family")) family$family else family
  makers <- family_makers()
  if (!is.character(name) || length(name) != 1 || !name %in% names(makers)) {
    abort_argument("family", paste("one of", toString(paste0(names(makers), "()"))), name)
  }
  link <- c(gaussian = "identity", binomial = "logit", poisson = "log")[name]
  if (inherits(family, "family") && !identical(family$link, unname(link))) {
    abort("argument", "`family = ", name, "()` must have its default link. `ordinal_probit()` fits a probit.")
  }
  makers[[name]]()
}

# Whether a class can always have the lowest value.
has_floor <- function(family) {
  isTRUE(family$has_floor)
}

# Returns the family with what it takes from all the `values`, such as its categories. `outcome` has
# the `label` of the outcome, and the `value_labels` of a labelled column.
learn_family <- function(family, values, outcome) UseMethod("learn_family")

#' @export
learn_family.default <- function(family, values, outcome) {
  family
}

# Checks the values, which are in the user's `rows`. Returns the numbers `y` that have a mean, the
# `data` for the core, the `constant` that the core leaves out of the log density, whether each value
# `is_mass` (has a probability), a `code` that identifies it where `y` does not, and any `key` that
# identifies it better among fits of other families.
read_family <- function(family, values, label, rows) UseMethod("read_family")

# Warnings about the results of read_family().
family_cautions <- function(family, read, label) UseMethod("family_cautions")

#' @export
family_cautions.default <- function(family, read, label) {
  NULL
}

# From the results of read_family(): a rough `origin` for the linear predictor, the `scale` in which
# the core counts it, and guesses for the `extras`, the family's further parameters.
family_guess <- function(family, read, offset) UseMethod("family_guess")

# The mean, or the probability of a `category`. `eta` has a vector for each linear predictor.
family_mean <- function(family, eta, extras, scale, category) UseMethod("family_mean")

# The same, averaged over normal random effects that give the first predictor a `variance`.
family_average <- function(family, eta, variance, extras, scale, category) UseMethod("family_average")

# The trapezoid rule, whose error is below 1e-7 for a bounded mean that is as smooth as a probit's.
#' @export
family_average.default <- function(family, eta, variance, extras, scale, category) {
  sd <- sqrt(variance)
  spacing <- 1 / sqrt(1 + pmin(variance, 1e3))
  reach <- ceiling(6 / min(spacing))
  Reduce(function(sum, step) {
    moved <- replace(eta, 1, list(eta[[1]] + sd * spacing * step))
    weight <- spacing * stats::dnorm(spacing * step)
    Map(`+`, sum, list(weight * family_mean(family, moved, extras, scale, category), weight))
  }, -reach:reach, list(0, 0)) |> do.call(what = `/`)
}

# Groups that report the extras, which are in `rows` of the table.
family_groups <- function(family, rows, classes, scale) UseMethod("family_groups")

#' @export
family_groups.default <- function(family, rows, classes, scale) {
  list()
}

# Draws from the core, as the user would have recorded them.
family_draws <- function(family, values, read, scale) UseMethod("family_draws")

#' @export
family_draws.default <- function(family, values, read, scale) {
  values
}

check_in_range <- function(values, is_valid, label, rows, wanted, remedy = NULL) {
  if (!all(is_valid)) {
    abort(
      "range", "The outcome `", label, "` must be ", wanted, ", but is ", a_few(unique(values[!is_valid])), " in ",
      naming("row", sort(rows[!is_valid])), ". If these are codes for missing values, make them `NA`.", remedy
    )
  }
}

is_whole <- function(values) {
  abs(values - round(values)) < 1e-8
}

# A parameter that is `unit * exp(power * cell)`.
exponential_group <- function(part, term, classes, row, unit, power = 1, ...) {
  parameter_group(
    part, term, classes,
    link = "log", may_saturate = TRUE, ...,
    value = function(table) unit * exp(power * table[row, pmax(classes, 1)]),
    assign = function(table, values) {
      table[row, if (all(classes == 0)) TRUE else classes] <- log(values / unit) / power
      table
    }
  )
}
