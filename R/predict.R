#' Predictions with intervals
#'
#' Outcomes are predicted on the scale of the formula's left side as written: for `log(y) ~ ...`, the
#' mean of `log(y)`. Intervals are pointwise, by the delta method, and carry the uncertainty of class
#' membership.
#'
#' @param object A fit from trajmix.
#' @param newdata Data frame; rows with a missing covariate give `NA`. By default the fitted data, with
#'   `NA` for the rows that the fit left out.
#' @param type String:
#' \describe{
#'   \item{`"mean"`}{The mean outcome in each class, for each row.}
#'   \item{`"population"`}{The mean outcome over classes, for each row. It needs the membership
#'     covariates too.}
#'   \item{`"subject"`}{A subject's own curve at each row, given that subject's measurements in
#'     `history`: fixed effects, random effects and any process, averaged over classes. The interval
#'     is a normal one for that curve without measurement error, and covers the uncertainty of the
#'     class, the random effects and the parameters.}
#'   \item{`"prior"`}{The probability of each class from the membership covariates, for each row.}
#'   \item{`"posterior"`}{The probability of each class for each subject, as in [class_probs()].}
#' }
#' @param level Number: the confidence level.
#' @param history Data frame of the measurements on which `type = "subject"` conditions. By default
#'   `newdata` if it has the outcome, and otherwise the fitted data.
#' @param ... Not used.
#' @return A data frame: the columns of `newdata` (for `"posterior"`, its subjects), `class` where the
#'   type has one, `estimate`, `conf.low` and `conf.high`. A column of yours with one of those names
#'   gets the suffix `_data`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year, classmb = ~age)
#' predict(fit, data.frame(year = c(0, 5)))
#' predict(fit, data.frame(year = c(0, 5), age = 50), type = "population")
#' predict(fit, data.frame(id = 2, year = 8:10), type = "subject")
#' predict(fit, data.frame(age = c(40, 60)), type = "prior")
#' @export
predict.trajmix_fit <- function(object, newdata = NULL,
                                type = c("mean", "population", "subject", "prior", "posterior"),
                                level = 0.95, history = NULL, ...) {
  check_no_dots(...)
  check_fit(object, "object")
  type <- check_choice(type)
  check_fraction(level, "level")
  if (!is.null(history) && type != "subject") abort("argument", "`history` is for `type = \"subject\"`.")
  if (type == "posterior") {
    return(predict_posterior(object, newdata, level))
  }
  if (type == "subject") {
    return(predict_subjects(object, newdata, history, level))
  }
  if (is.null(newdata)) check_has_data(object)
  block <- object$model$blocks[[1]]
  designs <- c(
    if (type != "prior") block$designs[setdiff(names(block$designs), c("response", "random"))],
    if (type != "mean") object$model$structure$designs
  )
  rows <- prediction_rows(object, newdata, designs)
  predictor <- list(mean = predict_means, population = predict_population, prior = predict_prior)[[type]]
  found <- predictor(object, rows$data, rows$rows)
  shown <- if (is.null(newdata)) object$data else newdata
  prediction_table(object, shown, match(seq_len(nrow(shown)), rows$rows), found, level)
}

# The rows that have all that `designs` need, and their plain `data`.
prediction_rows <- function(fit, newdata, designs) {
  columns <- design_columns(designs)
  if (is.null(newdata)) {
    visits <- read_frame(fit$model, fit$data)$visits[[1]]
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

# `found` has the `estimate` and `std.error` of each usable unit, in a column for each class if it is
# `by_class`, and their `link`. `number` says which unit each row of `shown` is.
prediction_table <- function(fit, shown, number, found, level) {
  classes <- if (found$by_class) fit$model$ng else 1
  spread <- function(values) c(matrix(values, ncol = classes)[number, ])
  estimate <- spread(found$estimate)
  repeated <- rep(seq_along(number), classes)
  theirs <- lapply(shown, function(x) if (length(dim(x)) == 2) x[repeated, , drop = FALSE] else x[repeated])
  beside(theirs, c(
    if (found$by_class) list(class = class_column(fit, rep(seq_len(classes), each = length(number)))),
    list(estimate = estimate), wald_limits(estimate, spread(found$std.error), found$link, level)
  ))
}

predict_means <- function(fit, data, rows) {
  mean_of <- mean_function(fit$model$blocks[[1]], data, rows)
  block_rows <- table_rows(fit$model)[[2]]
  by_class <- lapply(seq_len(fit$model$ng), function(k) {
    propagate(fit$parameters, function(table) mean_of(table[block_rows, k]), mean_rows(fit), k)
  })
  gather <- function(name) unlist(lapply(by_class, `[[`, name))
  list(estimate = gather("estimate"), std.error = gather("std.error"), link = "identity", by_class = TRUE)
}

# The rows of the table on which the mean outcome depends.
mean_rows <- function(fit) {
  table_rows(fit$model)[[2]][part_rows(fit$model$blocks[[1]])$in_mean]
}

prior_function <- function(fit, data, rows) {
  structure <- fit$model$structure
  units <- list(data = data, rows = rows)
  design <- part_spec(structure, part_matrices(structure, units), units)$design
  own_rows <- table_rows(fit$model)[[1]]
  # Rows with the same covariates, such as one subject's, share the work.
  is_new <- Reduce(`|`, lapply(seq_len(ncol(design)), function(j) differs_from_last(design[, j])))
  design <- design[is_new, , drop = FALSE]
  source <- cumsum(is_new)
  function(table) prior_probabilities(design, table[own_rows, , drop = FALSE])[source, , drop = FALSE]
}

predict_prior <- function(fit, data, rows) {
  prior_of <- prior_function(fit, data, rows)
  found <- propagate(fit$parameters, prior_of, table_rows(fit$model)[[1]])
  c(found, link = "logit", by_class = TRUE)
}

predict_population <- function(fit, data, rows) {
  mean_of <- mean_function(fit$model$blocks[[1]], data, rows)
  prior_of <- prior_function(fit, data, rows)
  parts <- table_rows(fit$model)
  population <- function(table) {
    mix_classes(mean_of(table[parts[[2]], , drop = FALSE]), prior_of(table))
  }
  c(propagate(fit$parameters, population, c(parts[[1]], mean_rows(fit))), link = "identity", by_class = FALSE)
}

predict_posterior <- function(fit, newdata, level) {
  frame <- fit_frame(fit, newdata)
  listed <- listed_subjects(fit, frame, newdata)
  found <- with_posterior(fit, frame, function(at) propagate(fit$parameters, at))
  prediction_table(fit, listed$subjects, listed$number, c(found, link = "logit", by_class = TRUE), level)
}

mix_classes <- function(values, probabilities) {
  drop((values * probabilities) %*% rep(1, ncol(values)))
}
