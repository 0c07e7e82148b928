#' Predictions with intervals
#'
#' Outcomes are predicted on the scale of the formula's left side as written: for `log(y) ~ ...`, the
#' mean of `log(y)`. [families] says what each family's mean is. Intervals are pointwise, by the delta
#' method, stay within the outcome's range, and carry the uncertainty of class membership. For curves
#' along a path of a time-varying covariate, put the path in `newdata`.
#'
#' In [fit_lta()] the class is the status at a row's wave, and `"posterior"` gives every wave of each subject.
#' `"prior"` and `"population"` need the time and the covariates of the transitions too. They follow each
#' subject's rows; without the subject column, a row's covariates hold at all waves.
#'
#' @param object A fit from trajmix.
#' @param newdata Data frame; rows with a missing covariate give `NA`. By default the fitted data, with
#'   `NA` for the rows that the fit left out. The means of a fit of [fit_lca()] need none: they come once, or
#'   once for each group where groups differ.
#' @param type String:
#' \describe{
#'   \item{`"mean"`}{The mean outcome in each class, for each row.}
#'   \item{`"population"`}{The mean outcome over classes, for each row. It needs the membership
#'     covariates too.}
#'   \item{`"subject"`}{A subject's own curve at each row, given that subject's measurements in
#'     `history`: fixed effects, random effects and any process, averaged over classes. The interval
#'     is a normal one for that curve without measurement error, cut to the outcome's range. It covers the
#'     uncertainty of the class, the random effects and the parameters.}
#'   \item{`"latent"`}{The mean of the latent process in each class, for each row: see [link_values()]. Without a
#'     link it is the linear predictor, such as the log odds of a binary outcome or item, for a subject whose
#'     random effects are zero.}
#'   \item{`"prior"`}{The probability of each class from the membership covariates, for each row.}
#'   \item{`"posterior"`}{The probability of each class for each subject, as in [class_probs()].}
#' }
#' @param level Number: the confidence level.
#' @param history Data frame of the measurements on which `type = "subject"` conditions. By default
#'   `newdata` if it has the outcome, and otherwise the fitted data.
#' @param ... Not used: later arguments need their full names.
#' @param outcome Number or name of one of several outcomes. By default all, one after another; for
#'   `"prior"` and `"posterior"`, which differ by outcome only in [fit_dual()], the first.
#' @param by_category Logical: give the probability of each category of a binary or ordinal outcome?
#'   An outcome that has no mean always gets these.
#' @param random_effects String: with a link, or random effects in a family other than `gaussian()`, a class's mean is
#'   `"averaged"` over its subjects, or is that of one whose random effects and process are `"zero"`. The
#'   column `random_effects` says which. For `type = "subject"` it says `"own"`: the curve is averaged over what the
#'   subject's measurements leave unknown of them. Plots and contrasts show averaged means.
#' @inheritParams class_probs
#' @return A data frame: the columns of `newdata` (for `"posterior"`, its subjects), `outcome`, `category`,
#'   `random_effects` and `class` where they apply, `estimate`, `conf.low` and `conf.high`. A column of yours with one
#'   of those names gets the suffix `_data`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year, classmb = ~age)
#' predict(fit, data.frame(year = c(0, 5)))
#' predict(fit, data.frame(year = c(0, 5), age = 50), type = "population")
#' predict(fit, data.frame(id = 2, year = 8:10), type = "subject")
#' predict(fit, data.frame(age = c(40, 60)), type = "prior")
#' @export
predict.trajmix_fit <- function(object, newdata = NULL,
                                type = c("mean", "population", "subject", "latent", "prior", "posterior"),
                                level = 0.95, history = NULL, ..., outcome = NULL, by_category = FALSE, given = NULL,
                                random_effects = c("averaged", "zero")) {
  if (any(vapply(names(event_curve_bounds), identical, NA, type))) abort_model(object, "fit_joint", "object")
  check_no_dots(...)
  check_fit(object, "object")
  type <- check_choice(type)
  check_fraction(level, "level")
  check_conditioning(type, history, given)
  if (is.null(newdata) && type == "mean" && isTRUE(object$model$is_timeless)) newdata <- shared_sets(object, outcome)
  if (is.null(newdata)) check_has_data(object)
  if (type %in% c("subject", "posterior")) note_absent_outcomes(object, if (is.null(history)) newdata else history)
  views <- if (type %in% c("prior", "posterior")) {
    list(focus_on(object, if (is.null(outcome)) 1 else outcome))
  } else if (type == "latent") {
    latent_views(object, outcome, by_category)
  } else {
    curve_views(object, outcome, check_flag(by_category, "by_category"))
  }
  views <- with_effects_taken(views, type, check_choice(random_effects))
  found <- switch(type,
    posterior = lapply(views, predict_posterior, newdata, given),
    subject = predict_subjects(views, newdata, history, given),
    predict_rows(views, newdata, type)
  )
  prediction_table(views, found, level)
}

# Where a mean is not linear in the random effects, a column says how they were taken.
with_effects_taken <- function(views, type, random_effects) {
  is_mean <- type %in% c("mean", "population")
  if (!is_mean && random_effects != "averaged") {
    abort("argument", "`random_effects` is for `type = \"mean\"` and `\"population\"`.")
  }
  matters <- vapply(views, function(view) isTRUE(focused_block(view)$averages), NA)
  if (!any(matters) || !is_mean && type != "subject") {
    return(views)
  }
  Map(function(view, matters) {
    if (matters) view$model$blocks[[view$model$focus]]$averages <- random_effects == "averaged"
    view$tags$random_effects <- if (is_mean) random_effects else "own"
    view
  }, views, matters)
}

check_conditioning <- function(type, history, given) {
  if (!is.null(history) && type != "subject") abort("argument", "`history` is for `type = \"subject\"`.")
  if (!is.null(given) && !type %in% c("subject", "posterior")) {
    abort("argument", "`given` is for `type = \"subject\"` and `type = \"posterior\"`.")
  }
}

predict_rows <- function(views, newdata, type) UseMethod("predict_rows", last_block(views[[1]]$model))

#' @export
predict_rows.default <- function(views, newdata, type) {
  lapply(views, predict_distinct_rows, newdata, type)
}

predict_distinct_rows <- function(fit, newdata, type) {
  block <- focused_block(fit)
  designs <- switch(type,
    mean = mean_designs(block),
    latent = block$designs[names(block$designs) == "fixed"],
    population = c(mean_designs(block), fit$model$structure$designs),
    prior = fit$model$structure$designs
  )
  rows <- prediction_rows(fit, newdata, designs)
  predictor <- list(
    mean = predict_means, latent = predict_latent, population = predict_population, prior = predict_prior
  )[[type]]
  shown <- if (is.null(newdata)) fit$data else newdata
  distinct <- distinct_visits(rows, designs)
  number <- replace(rep(NA_integer_, nrow(shown)), rows$rows, distinct$source)
  c(predictor(fit, distinct$data, distinct$rows), list(shown = shown, number = number))
}

mean_designs <- function(block) {
  block$designs[setdiff(names(block$designs), c("response", if (!isTRUE(block$averages)) c("random", "time")))]
}

# The range of what is predicted.
mean_bounds <- function(fit) {
  block <- focused_block(fit)
  if (is.null(block$category)) block$bounds else c(0, 1)
}

# The rows that have all that `designs` need, and their plain `data`.
prediction_rows <- function(fit, newdata, designs) {
  columns <- design_columns(designs)
  if (is.null(newdata)) {
    visits <- own_frame(fit)$visits[[fit$model$focus]]
    return(visits[c("data", "rows")])
  }
  values <- plain_columns(new_columns(fit$model, newdata, columns, designs), fit$model$codes)
  values <- fill_subject_values(fit$model, values, newdata[[fit$model$subject]])
  rows <- which(!Reduce(`|`, lapply(designs, has_missing, values)))
  if (length(rows) == 0) abort("no_data", "No row of `newdata` has a value for all of ", ticked(columns), ".")
  list(data = take_rows(values, rows), rows = rows)
}

# As in fitting, a membership covariate may be typed on one row of each subject.
fill_subject_values <- function(model, values, id) {
  incomplete <- intersect(part_columns(model$structure), names(Filter(anyNA, values)))
  if (length(incomplete) == 0 || is.null(id)) {
    return(values)
  }
  key <- subject_keys(id, model$subject)
  groups <- list(rows = which(!is.na(key)), first = which(!is.na(key) & !duplicated(key)))
  groups$subject <- match(key[groups$rows], key[groups$first])
  for (name in incomplete) {
    found <- subject_values(values[[name]], groups)
    if (length(found$varying) == 0) values[[name]][groups$rows] <- found$values[groups$subject]
  }
  values
}

# For each view, `found` has the `estimate` and `std.error` of each usable unit, in a column for each
# class if it is `by_class`, and their `bounds`. `number` says which unit each row of `shown` is.
prediction_table <- function(views, found, level) {
  pieces <- Map(function(view, found) {
    classes <- if (found$by_class) view$model$ng else 1
    size <- length(found$number)
    units <- length(found$estimate) %/% classes
    places <- found$number + rep(units * (seq_len(classes) - 1L), each = size)
    limits <- if (isTRUE(found$mixes_classes)) cut_limits else bounded_limits
    normal <- limits(c(found$estimate), c(found$std.error), found$bounds, level)
    listed <- which(rep(tabulate(found$number, units) > 0, classes))
    limits <- found_limits(found, listed, level, lapply(normal, `[`, listed), (listed - 1L) %/% units)
    c(
      lapply(view$tags, rep, size * classes),
      if (found$by_class) list(class = rep(class_column(view, seq_len(classes)), each = size)),
      list(estimate = as.vector(found$estimate)[places]),
      lapply(limits, `[`, replace(rep(NA_integer_, units * classes), listed, seq_along(listed))[places])
    )
  }, views, found)
  ours <- stack_columns(pieces)
  beside(lapply(found[[1]]$shown, repeat_rows, rep_len(seq_along(found[[1]]$number), length(ours$estimate))), ours)
}

predict_means <- function(fit, data, rows) {
  mean_of <- mean_function(focused_block(fit), data, rows)
  own_rows <- focused_rows(fit)
  by_class <- lapply(class_columns(fit$model), function(k) {
    found <- propagate(fit$parameters, function(table) mean_of(table[own_rows, k]), mean_rows(fit), k)
    found$std.error[has_run_to_bound(fit, k, found$estimate)] <- NA
    found
  })
  gather <- function(name) unlist(lapply(by_class, `[[`, name))
  list(
    estimate = gather("estimate"), std.error = gather("std.error"), draws = gather("draws"),
    bounds = mean_bounds(fit), by_class = TRUE
  )
}

# Rounding hides the slope of a mean at the end of its range, so propagate() would call it certain.
has_run_to_bound <- function(fit, class, means) {
  estimates <- fit$estimates
  is_own <- estimates$class %in% c(0, class) & estimates$outcome %in% c(focused_block(fit)$name, NA)
  is_at <- function(bound) is.finite(bound) & abs(means - bound) <= 1e-8 * abs(bound)
  bounds <- mean_bounds(fit)
  any(is_own & estimates$part == "fixed" & estimates$boundary) & (is_at(bounds[1]) | is_at(bounds[2]))
}

# The rows of the table on which the mean outcome depends.
mean_rows <- function(fit) {
  focused_rows(fit)[part_rows(focused_block(fit))$in_mean]
}

# A function of the table that gives the prior probability of each of its columns.
prior_function <- function(fit, data, rows) {
  structure <- fit$model$structure
  units <- list(data = data, rows = rows)
  design <- part_spec(structure, part_matrices(structure, units), units)$design
  own_rows <- table_rows(fit$model)[[1]]
  function(table) prior_probabilities(design, table[own_rows, , drop = FALSE])
}

predict_prior <- function(fit, data, rows) {
  prior_of <- prior_function(fit, data, rows)
  found <- propagate(fit$parameters, function(table) by_class(fit$model, prior_of(table)), table_rows(fit$model)[[1]])
  c(found, list(bounds = c(0, 1), by_class = TRUE))
}

predict_population <- function(fit, data, rows) {
  visits <- list(data = data, rows = rows)
  means <- distinct_means(fit, visits)
  profiles <- distinct_visits(visits, fit$model$structure$designs)
  prior_of <- prior_function(fit, profiles$data, profiles$rows)
  population <- function(table) {
    mix_classes(means$at(table), by_class(fit$model, prior_of(table)), means$source, profiles$source)
  }
  found <- propagate(fit$parameters, population, c(table_rows(fit$model)[[1]], mean_rows(fit)))
  c(found, list(bounds = mean_bounds(fit), by_class = FALSE))
}

predict_posterior <- function(fit, newdata, given) {
  fit <- restrict_fit(fit, given, is_new = !is.null(newdata))
  frame <- fit_frame(fit, newdata)
  listed <- listed_units(fit, frame, newdata)
  found <- with_posterior(fit, frame, function(at) {
    propagate(fit$parameters, function(table) by_class(fit$model, at(table)))
  })
  c(found, list(bounds = c(0, 1), by_class = TRUE, shown = listed$subjects, number = listed$number))
}
