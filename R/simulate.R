#' Simulate outcomes from a fit
#'
#' Draws a new class, new random effects and new errors for each fitted subject, at the estimates and
#' at that subject's own visit times and covariates. For beta and spline links, see [spline_link()].
#'
#' Given a posterior sample, each data set is drawn at the parameters of one of its draws, taken at random, as in
#' [predictive_check()]. The data sets then vary by the uncertainty of the parameters too.
#'
#' @param object A fit from trajmix, or the result of [sample_posterior()].
#' @param nsim Whole number of data sets.
#' @param seed Whole number. `NULL` draws one from R's generator; otherwise that is left untouched.
#' @param ... Not used: later arguments need their full names.
#' @param outcome Number or name of one of several outcomes. By default all.
#' @return A data frame with columns `sim_1`, `sim_2`, ... and a row for each row of the data, `NA`
#'   where that was left out. Values are on the scale of the formula's left side as written, and in its
#'   coding. With several outcomes, each column is itself a data frame with a column for each. Attribute
#'   `"classes"` holds the classes drawn, in the same layout, and `"seed"` the seed. With `freq`, a row of
#'   the data has a row for each of its subjects, and attribute `"rows"` says which row of the data each is. For a
#'   posterior sample, `"draws"` has the number of each data set's draw.
#' @examples
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject", ng = 2)
#' head(simulate(fit, nsim = 3, seed = 1))
#' @importFrom stats simulate
#' @export
simulate.trajmix_fit <- function(object, nsim = 1, seed = NULL, ..., outcome = NULL) {
  check_no_dots(...)
  check_has_data(object)
  nsim <- check_count(nsim, "nsim")
  object <- calibrated_for_draws(object)
  simulated_outcomes(object, rep(list(object$parameters$table), nsim), settled_seed(seed), outcome)
}

#' @rdname simulate.trajmix_fit
#' @export
simulate.trajmix_posterior <- function(object, nsim = 1, seed = NULL, ..., outcome = NULL) {
  check_no_dots(...)
  check_has_data(object$fit)
  nsim <- check_count(nsim, "nsim")
  seed <- settled_seed(seed)
  count <- length(object$tables)
  draws <- withr::with_seed(seed, sample.int(count, nsim, replace = nsim > count))
  structure(simulated_outcomes(object$fit, object$tables[draws], seed, outcome), draws = draws)
}

# A data set at each of the `tables`.
simulated_outcomes <- function(object, tables, seed, outcome) {
  object <- with_freq_expanded(object)
  views <- outcome_views(object, outcome)
  frame <- fit_frame(object)
  spec <- engine_spec(object$model, frame)
  draws <- with_engine(spec, object$control, function(engine) {
    lapply(stats::setNames(seq_along(tables), paste0("sim_", seq_along(tables))), function(i) {
      parameters <- replace(object$parameters, "table", tables[i])
      lapply(views, drawn_outcome, frame, block_draws(engine, spec, parameters, seed, i))
    })
  })
  gather <- function(name) {
    as_frame(lapply(draws, function(draw) {
      if (length(draw) == 1) draw[[1]][[name]] else as_frame(lapply(draw, `[[`, name), nrow(object$data))
    }), nrow(object$data))
  }
  structure(gather("values"), classes = gather("class"), seed = seed, rows = object$subjects$rows)
}

# The `values` and `class` of the outcome in focus, for each row of the data.
drawn_outcome <- function(fit, frame, drawn) {
  focus <- fit$model$focus
  visits <- frame$visits[[focus]]
  number <- match(seq_len(nrow(fit$data)), visits$rows)
  values <- to_outcome_scale(focused_block(fit), frame$matrices[[focus + 1]], drawn$values[[focus]])
  unit <- class_units(fit$model, frame, focus)[number]
  class <- class_values(fit$model, table_columns(fit$model))[drawn$class[unit] + 1]
  values <- without_silent(focused_block(fit), repeat_rows(values, number), class)
  list(values = values, class = class_column(fit, class))
}
