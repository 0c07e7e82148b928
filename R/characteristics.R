#' A table of characteristics by class
#'
#' Describes subject-level variables in each class: the mean and standard deviation of a number, and the count
#' and percentage at each level of a factor, text, logical or 0/1 variable, with missing values and a test.
#'
#' @details
#' # Methods
#' | `method` | Each subject counts | Suits |
#' |---|---|---|
#' | `"posterior"` | In every class, by its probability | Description, and variables that are in the model |
#' | `"bch"` | By weights that undo the errors of classification | Variables outside the model |
#' | `"modal"` | In its most probable class only | Comparison with papers that do so |
#'
#' For a variable outside the model, `"posterior"` and `"modal"` understate the differences between classes,
#' the more so the lower the entropy. `"bch"` does not, but is less precise, and may give a percentage below 0.
#' [class_predictors()] and [distal_outcome()] give adjusted effects.
#'
#' # Intervals and tests
#' Standard errors are sandwich errors that follow the fit's `weights` and `cluster`. They include the
#' uncertainty of the fitted model, except with `"modal"`. Intervals use the t distribution on each class's
#' effective size, and for percentages the logit scale, except with `"bch"`. The p-value is of a score test that the
#' mean, or the distribution over levels, is the same in all classes. There is none where a class would expect
#' fewer than 5 subjects at some level.
#'
#' Percentages are of the subjects who have a value. A fitted subject without a row in `data` counts as missing.
#'
#' # Latent transition analysis
#' The columns are the statuses at one `wave`. Subjects who were not measured there are left out, and counted in a note.
#'
#' @inheritSection class_predictors Imputations
#' @param fit A fit from trajmix with two or more classes, or a [pool][pool_fits] of such fits. Or
#'   [clusters][trajmix_clusters], whose assignments are taken as given. Variables that formed them get no test.
#' @param variables One-sided formula such as `~ age + factor(stage)`, or a character vector of columns.
#' @param data Data frame with the fit's subject column, in one or more rows for each subject. Without ids, the
#'   fitted data, row for row. By default, the columns that the fit keeps.
#' @param method String: see "Methods".
#' @param ... Not used: later arguments need their full names.
#' @param intervals Logical: show confidence intervals, in place of standard deviations and counts?
#' @param wave Number: a value of the time column, for a fit of [fit_lta()]. By default the first status, as in
#'   [class_predictors()]: that of the first wave, or in continuous time of each subject's first visit.
#' @inheritParams class_predictors
#' @param level Number: the confidence level.
#' @return A data frame of text, of class `trajmix_characteristics`, for `print()` and `knitr::kable()`. Left to
#'   print in R Markdown, it comes with its title and notes. `tidy()` gives the numbers: `variable`, `category`,
#'   `measure` (`"mean"`, `"proportion"` or `"missing"`), `class` (`NA` for everyone), the weighted count of `subjects`,
#'   `estimate`, `sd`, `std.error`, `conf.low`, `conf.high`, and the variable's `p.value`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' baseline <- pbc[pbc$day == 0, ]
#' class_characteristics(fit, ~ age + sex + chol + hepato, baseline)
#' class_characteristics(fit, ~ age + sex, baseline, "bch", intervals = TRUE)
#' @export
class_characteristics <- function(fit, variables, data = NULL, method = c("posterior", "bch", "modal"), ...,
                                  intervals = FALSE, wave = NULL, classes_of = 1, level = 0.95) {
  check_no_dots(...)
  if (is_clusters(fit)) method <- cluster_step_method(if (!missing(method)) check_choice(method))
  settings <- list(method = check_choice(method), intervals = check_flag(intervals, "intervals"))
  settings$level <- check_fraction(level, "level")
  describe <- function(fit, data) described_classes(fit, variables, data, wave, classes_of, settings)
  if (!is_pool(fit)) {
    return(do.call(characteristics_table, describe(fit, data)))
  }
  if (is.null(data)) data <- lapply(imputed_fits(fit$fits), fitted_rows)
  do.call(characteristics_table, pooled_characteristics(fit, each_imputation(fit, data, describe), level))
}

# The arguments of characteristics_table().
described_classes <- function(fit, variables, data, wave, classes_of, settings) {
  classes <- fitted_classes(fit, classes_of, FALSE)
  classes$unit <- described_units(classes, wave)
  if (is.null(data)) data <- if (is_clusters(fit)) fit[["data"]] else fitted_rows(fit)
  check_data_frame(data, "data")
  parts <- list(structure = new_mixture(characteristics_formula(variables), data), blocks = list())
  related <- read_related(classes, parts, data)
  if (settings$method == "bch") check_not_formative(classes, related)
  is_absent <- is.na(classes$unit[related$subject])
  sample <- related_sample(classes, related, ifelse(is_absent, "no measurement at the wave", NA_character_))
  related$subject[is_absent] <- NA
  values <- characteristic_values(parts$structure$designs$membership, related, data, length(classes$weights))
  # The errors of classification depend on who has a value.
  patterns <- vapply(values, function(x) toString(which(is.na(x) & settings$method == "bch")), "")
  groups <- split(seq_along(values), match(patterns, patterns))
  found <- lapply(groups, function(chosen) describe_by_class(classes, values[chosen], settings))
  tables <- unlist(lapply(unname(found), `[[`, "tables"), recursive = FALSE)[order(unlist(groups))]
  if (is_clusters(fit)) {
    settings$formed <- names(values)[formed_clusters(classes, parts$structure$designs$membership, values)]
    for (i in which(names(values) %in% settings$formed)) tables[[i]]$p.value <- NA_real_
  }
  cautions <- unlist(lapply(unname(found), `[[`, "cautions"))
  cautions <- c(sample$cautions, cautions[!duplicated(names(cautions))])
  raise_cautions(cautions)
  list(
    classes = classes, tables = tables, sizes = found[[1]]$sizes, settings = settings, left_out = sample$described,
    cautions = cautions
  )
}

# For each subject, the unit whose class is described, or NA.
described_units <- function(classes, wave) {
  first <- which(differs_from_last(classes$units$subject))
  distal_units(classes, seq_along(classes$weights), wave, classes$units$time[first])
}

characteristics_formula <- function(variables) {
  if (is.character(variables) && length(variables) > 0 && !anyNA(variables) && !any(startsWith(variables, "~"))) {
    variables <- one_sided(Reduce(add_terms, lapply(variables, as.symbol)))
  }
  formula <- check_formula(variables, "variables", sides = 1)
  if (length(labels(stats::terms(formula))) == 0) abort("formula", "`variables` names no variable.")
  formula
}

# For each variable, a number or a factor with a value for each of the fit's `subjects`.
characteristic_values <- function(design, related, data, subjects) {
  records <- match(seq_len(subjects), related$subject)
  columns <- take_rows(related$table$subjects, records)
  for (name in names(Filter(is_date, take_columns(data, design$columns)))) {
    abort("column", "`", name, "` holds dates. Make a column of years, or of days since some origin.")
  }
  variables <- variables_of(design$terms)
  names(variables) <- variable_names(variables)
  Map(function(variable, name) {
    values <- evaluate_term(variable, columns, unpack_scope(design$scope, globalenv()))
    if (NCOL(values) != 1 || NROW(values) != subjects) abort("formula", "`", name, "` must give one value a subject.")
    values <- replace(if (is.factor(values)) values else as.vector(values), is.na(records), NA)
    known <- which(stats::complete.cases(columns[columns_in(variable, design$columns)]) & !is.factor(values))
    check_defined(values[known], name, related$table$groups$first[records[known]])
    if (all(is.na(values))) abort("no_data", "`", name, "` has no value for any subject of the fit.")
    as_characteristic(values, attr(data[[name]], "labels", exact = TRUE), name)
  }, variables, names(variables))
}

most_levels <- 50

as_characteristic <- function(values, labels, name) {
  if (all(values %in% c(labels, NA))) values <- factor(values, labels, names(labels))
  if (is.numeric(values) && !all(values %in% c(0, 1, NA))) {
    return(values)
  }
  values <- factor(values)
  if (nlevels(values) > most_levels) {
    abort("limit", "`", name, "` has ", nlevels(values), " different labels; the limit is ", most_levels, ".")
  }
  values
}

# A table for each of the `values`, the `sizes` of the classes, and any `cautions`.
describe_by_class <- function(classes, values, settings) {
  columns <- lapply(values, function(x) if (is.factor(x)) diag(nlevels(x))[as.integer(x), , drop = FALSE] else cbind(x))
  with_class_weights(classes, settings$method, which(!is.na(values[[1]])), function(weighting) {
    weights <- weighting$at()
    means <- function(weights) unlist(lapply(columns, class_weighted_means, weights * classes$weights))
    passed <- passed_influence(classes, weighting, means)
    places <- consecutive(vapply(columns, ncol, 0L) * ncol(weights))
    tables <- Map(function(name, x, y, place) {
      variable_table(classes, name, x, y, weights, passed[, place, drop = FALSE], settings)
    }, names(values), values, columns, places)
    list(tables = unname(tables), sizes = colSums(weights * classes$weights), cautions = weighting$cautions)
  })
}

# Calls `action` with a list: the weights by subject and class `at` a table of the `step` that estimated them.
with_class_weights <- function(classes, method, used, action) {
  by_subject <- function(weights) replace(weights[classes$unit, , drop = FALSE], is.na(classes$unit), 0)
  weighting <- function(step, name) {
    list(step = step, at = function(table = step$parameters$table) by_subject(step$gives(table)[[name]]))
  }
  switch(method,
    modal = action(list(at = function() by_subject(diag(classes$model$ng)[classes$units$assigned, , drop = FALSE]))),
    bch = with_evidence(classes, "bch", classes$unit[used], function(evidence) {
      action(c(weighting(evidence$steps[[1]], "weights"), evidence["cautions"]))
    }),
    with_engine(classes$spec, classes$control, function(engine) {
      action(weighting(first_step(classes, engine), "posterior"))
    })
  )
}

# By class, and then by column of `y`.
class_weighted_means <- function(y, weights) {
  known <- !is.na(y[, 1])
  weights <- weights[known, , drop = FALSE]
  crossprod(weights, y[known, , drop = FALSE]) / colSums(weights)
}

# What each subject adds to the `statistics` of the weights, by way of the model that gave the weights. Any further
# rows are those of its prior.
passed_influence <- function(classes, weighting, statistics) {
  step <- weighting$step
  if (is.null(step)) {
    return(matrix(0, length(classes$weights), length(statistics(weighting$at()))))
  }
  of_table <- function(table) statistics(weighting$at(table))
  slopes <- propagate(step$parameters, of_table, keep_loadings = TRUE, one_sided = TRUE)$loadings
  rbind(step$scores %*% step$parameters$root, step$of_prior) %*% t(slopes)
}

# The covariance of the means of `y` in each class, from deviations about the `centres`.
means_covariance <- function(classes, y, weights, passed, centres) {
  weights <- weights * !is.na(y[, 1])
  shares <- sweep(weights, 2, colSums(weights * classes$weights), `/`)
  own <- lapply(seq_len(ncol(y)), function(j) shares * outer(replace(y[, j], is.na(y[, j]), 0), centres[, j], `-`))
  clusters <- if (!is.null(classes$cluster)) cluster_count(classes)
  is_subject <- seq_len(nrow(passed)) <= nrow(y)
  scores <- independent_scores(do.call(cbind, own) + passed[is_subject, , drop = FALSE], classes)
  crossprod(scores) * c(clusters / (clusters - 1), 1)[1] + crossprod(passed[!is_subject, , drop = FALSE])
}

# The rows of tidy() for the variable `x`, whose columns are `y`. Class 0 is everyone. For pooling, they have
# the `link` and `df` of their intervals, and what was `tested`.
variable_table <- function(classes, name, x, y, weights, passed, settings) {
  is_described <- !is.na(classes$unit)
  rows <- rbind(
    mean_table(classes, x, y, matrix(1, nrow(y)), array(0, dim(y)), 0, settings),
    mean_table(classes, x, y, weights, passed, seq_len(ncol(weights)), settings)
  )
  if (anyNA(x[is_described])) {
    counted <- cbind(is_described, weights, deparse.level = 0) * classes$weights
    missing <- colSums(counted[is.na(x), , drop = FALSE])
    added <- list(measure = "missing", class = seq_along(missing) - 1, subjects = missing)
    added$estimate <- missing / colSums(counted)
    rows[nrow(rows) + seq_along(missing), names(added)] <- added
  }
  tested <- class_differences(classes, x, y, weights, passed)
  structure(cbind(variable = name, rows, p.value = equality_test(tested)), tested = tested)
}

mean_table <- function(classes, x, y, weights, passed, class, settings) {
  counted <- weights * classes$weights * !is.na(x)
  totals <- colSums(counted)
  means <- class_weighted_means(y, counted)
  size <- totals^2 / colSums(counted^2 / pmax(classes$counts, 1))
  df <- if (is.null(classes$cluster)) size - 1 else pmin(size, cluster_count(classes)) - 1
  df[!df > 1e-6] <- NA
  inflation <- if (is.null(classes$cluster)) size / df else df / df
  error <- sqrt(diag(means_covariance(classes, y, weights, passed, means)) * inflation)
  variance <- if (is.factor(x)) NA_real_ else colSums(counted * outer(x, c(means), `-`)^2, na.rm = TRUE) / totals
  tail <- (1 + settings$level) / 2
  widened <- replace(error * stats::qt(tail, df) / stats::qnorm(tail), is.factor(x) & error == 0, NA)
  link <- if (is.factor(x) && (settings$method != "bch" || class[1] == 0)) "logit" else "identity"
  data.frame(
    category = if (is.factor(x)) rep(levels(x), each = length(class)) else NA_character_,
    measure = if (is.factor(x)) "proportion" else "mean", class = class,
    subjects = if (is.factor(x)) c(means * totals) else totals, estimate = c(means),
    sd = sqrt(ifelse(variance >= 0 & !is.na(df), variance * size / (size - 1), NA_real_)), std.error = error,
    wald_limits(if (link == "logit") pmin(c(means), 1) else c(means), widened, link, settings$level),
    link = link, df = df, row.names = NULL
  )
}

# The usual rule for a chi-squared test. Below it, a sandwich misses the variance of a level that a class lacks.
least_expected <- 5

# Their `estimate`, and its `covariance` if the classes are alike. NULL if they cannot be tested.
class_differences <- function(classes, x, y, weights, passed) {
  ng <- ncol(weights)
  overall <- class_weighted_means(y, cbind(classes$weights))
  totals <- colSums(weights * classes$weights * !is.na(x))
  if (length(unique(stats::na.omit(x))) < 2 || min(totals) * (if (is.factor(x)) min(overall) else 1) < least_expected) {
    return(NULL)
  }
  covariance <- means_covariance(classes, y, weights, passed, overall[rep(1, ng), , drop = FALSE])
  contrasts <- kronecker(diag(ncol(y))[seq_len(ncol(y) - is.factor(x)), , drop = FALSE], diff(diag(ng)))
  differences <- contrasts %*% c(class_weighted_means(y, weights * classes$weights))
  list(estimate = c(differences), covariance = contrasts %*% covariance %*% t(contrasts))
}

equality_test <- function(tested) {
  if (is.null(tested)) {
    return(NA_real_)
  }
  solved <- qr.coef(qr(tested$covariance), tested$estimate)
  stats::pchisq(sum(tested$estimate * solved), length(solved), lower.tail = FALSE)
}
