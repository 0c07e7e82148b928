#' How two class variables are linked
#'
#' The probabilities of the combinations of classes in a dual trajectory model, and of each outcome's
#' classes given the other's. With membership covariates they are averaged over the subjects.
#'
#' @param fit A fit of [fit_dual()], or its [bootstrap_fit()], [sample_posterior()] or [pool_fits()].
#' @param ... Not used: later arguments need their full names.
#' @param level Number: the confidence level. Intervals are built on the logit scale, which makes
#'   them very wide for a combination that is nearly empty.
#' @return A data frame with a row for each `table` (`"joint"`, `"second given first"` or
#'   `"first given second"`) and each combination of the `first` and `second` outcome's classes: its
#'   `estimate`, `std.error`, `conf.low`, `conf.high`, and whether it is at a `boundary`.
#' @inherit fit_dual examples
#' @export
class_links <- function(fit, ..., level = 0.95) {
  check_no_dots(...)
  fit <- answering_fit(fit)
  check_fit(fit)
  if (is.null(fit$model$other)) abort_model(fit, "fit_dual")
  pooled_table(fit, level, links_table)
}

# As propagate(), for a function `f` of the shares of the table's columns.
propagate_shares <- function(fit, f) {
  structure <- fit$model$structure
  if (!is.null(fit$parameters$draws)) {
    return(propagate(with_drawn_values(fit$parameters, structure$shares, fit$parameters$draws$shares), f))
  }
  rows <- table_rows(fit$model)[[1]]
  fitted <- fit$parameters$table[rows, , drop = FALSE]
  propagate(fit$parameters, function(table) f(shares_near(structure, fitted, table[rows, , drop = FALSE])), rows)
}

links_table <- function(fit, level) {
  found <- propagate_shares(fit, function(shares) {
    joint <- matrix(shares, fit$model$ng)
    c(joint, proportions(joint, 1), proportions(joint, 2))
  })
  # Less than a thousandth of a subject.
  is_empty <- matrix(fit$model$structure$shares * fit$sample$subjects < 1e-3, fit$model$ng)
  boundary <- c(is_empty, is_empty | rowSums(!is_empty) == 1, t(t(is_empty) | colSums(!is_empty) == 1))
  estimate <- ifelse(boundary, round(found$estimate), found$estimate)
  error <- replace(found$std.error, boundary, NA)
  as_frame(c(
    list(
      table = rep(c("joint", "second given first", "first given second"), each = length(is_empty)),
      first = class_column(fit, rep(row(is_empty), 3)),
      second = class_column(swap_variables(fit), rep(col(is_empty), 3)),
      estimate = estimate, std.error = error
    ),
    found_limits(found, TRUE, level, wald_limits(estimate, error, "logit", level)), list(boundary = boundary)
  ))
}
