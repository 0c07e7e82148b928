#' Describe one outcome of several
#'
#' The outcomes of [fit_multi()], [fit_dual()] and [fit_joint()]. `gbtm_outcome()` is the outcome of
#' [fit_gbtm()], and `lcmm_outcome()` that of [fit_lcmm()].
#'
#' @inheritParams fit_gbtm
#' @inheritParams fit_lcmm
#' @param residual String: as in [fit_gbtm()] or [fit_lcmm()].
#' @param time String: the column of this outcome's times, if it is not the model's `time`.
#' @return A list of class `trajmix_outcome_model`.
#' @examples
#' gbtm_outcome(hepato ~ 1, order = c(1, 2), family = binomial())
#' lcmm_outcome(log(bili) ~ year, random = ~year)
#' @export
gbtm_outcome <- function(formula, ..., order = NULL, family = gaussian(),
                         residual = c("equal", "class", "time", "class_time"), time = NULL) {
  check_no_dots(...)
  outcome <- list(
    formula = check_formula(formula, "formula", sides = 2),
    order = if (!is.null(order)) check_orders(order, "order", most = 5), family = as_family(family),
    residual = check_choice(residual), time = check_column_name(time, "time")
  )
  check_has_intercept(outcome$formula, "formula")
  structure(outcome, class = c("trajmix_gbtm_outcome", "trajmix_outcome_model"))
}

#' @rdname gbtm_outcome
#' @export
lcmm_outcome <- function(fixed, ..., mixture = NULL, random = ~1, family = gaussian(), link = NULL,
                         covariance = c("equal", "proportional", "free"), diagonal = FALSE,
                         residual = c("equal", "class", "time", "class_time"),
                         cor = c("none", "ar1", "class_ar1", "brownian"), marker_intercepts = FALSE,
                         nodes = NULL, time = NULL) {
  check_no_dots(...)
  family <- as_family(family)
  if (!is.null(link) && family$name != "gaussian") abort("argument", "Give either `family` or `link`.")
  outcome <- list(
    fixed = check_formula(fixed, "fixed", sides = 2),
    mixture = if (!is.null(mixture)) check_formula(mixture, "mixture", sides = 1),
    random = check_formula(random, "random", sides = 1), family = family, link = link,
    nodes = if (!is.null(nodes)) check_count(nodes, "nodes", most = max(node_plan$most)),
    covariance = check_choice(covariance), diagonal = check_flag(diagonal, "diagonal"),
    residual = check_choice(residual), cor = check_choice(cor),
    marker_intercepts = check_flag(marker_intercepts, "marker_intercepts"), time = check_column_name(time, "time")
  )
  check_markers(outcome)
  if (has_markers(outcome)) {
    outcome$link <- marker_links(link, family, length(marker_expressions(outcome$fixed)))
    outcome$family <- as_family("gaussian")
  } else if (!is.null(link)) {
    outcome$link <- as_link(link)
  }
  structure(outcome, class = c("trajmix_lcmm_outcome", "trajmix_outcome_model"))
}

# The arguments that made an outcome, as those of a fitting function.
outcome_arguments <- function(outcome) {
  unclass(outcome)[names(outcome) != "time"]
}

variance_settings <- c("covariance", "diagonal", "residual", "cor")

# The block for an outcome. `time` is the model's, and may be NULL.
outcome_block <- function(outcome, data, time, ng) UseMethod("outcome_block")

#' @export
outcome_block.trajmix_lcmm_outcome <- function(outcome, data, time, ng) {
  shape <- trajectory_shape(outcome$fixed, data, c(outcome$time, time)[1], outcome$mixture)
  variances <- outcome[variance_settings]
  family <- outcome_family(outcome)
  block <- if (family$name == "gaussian") {
    new_mixed_block(shape, outcome$random, variances, data)
  } else if (is_link(family)) {
    new_latent_block(shape, family, outcome, data)
  } else {
    new_integrated_block(shape, family, outcome$random, variances, outcome$nodes, data, ng)
  }
  check_needs_nodes(block, outcome$nodes)
  block
}

check_needs_nodes <- function(block, nodes) {
  if (!is.null(nodes) && is.null(block$quadrature)) {
    abort("argument", "This model needs no quadrature, so leave out `nodes`.")
  }
}

outcome_family <- function(outcome) {
  if (is.null(outcome$link)) outcome$family else outcome$link
}

#' @export
outcome_block.trajmix_gbtm_outcome <- function(outcome, data, time, ng) {
  time <- check_column_name(c(outcome$time, time)[1], "time", optional = FALSE)
  take_columns(data, time)
  order <- if (is.null(outcome$order)) default_order(outcome$formula, time, data) else outcome$order
  orders <- check_orders(order, "order", most = 5, ng)
  if (any(orders < 0) && (!has_floor(outcome$family) || all(orders < 0))) {
    abort(
      "order", "An `order` of -1 makes a class that is always at zero, or at the lowest value. It needs a family ",
      "that has such a value, and another class beside it."
    )
  }
  shape <- trajectory_shape(outcome$formula, data, time, orders = orders)
  if (outcome$family$name != "gaussian") {
    return(new_independent_block(shape, outcome$family, outcome$residual, data, ng))
  }
  variances <- list(covariance = "equal", diagonal = FALSE, residual = outcome$residual, cor = "none")
  new_mixed_block(shape, ~ -1, variances, data)
}

# A formula with its own function of time, such as a spline, gets no polynomial unasked.
default_order <- function(formula, time, data) {
  of_time <- vapply(labels(stats::terms(formula)), function(label) {
    identical(columns_in(str2lang(label), names(data)), time)
  }, NA)
  if (any(of_time)) 0L else 2L
}

check_outcomes <- function(outcomes, name, count = NULL) {
  if (inherits(outcomes, "trajmix_outcome_model")) outcomes <- list(outcomes)
  is_outcome <- is.list(outcomes) && all(vapply(outcomes, inherits, NA, "trajmix_outcome_model"))
  if (!is_outcome || length(outcomes) == 0 || !is.null(count) && length(outcomes) != count) {
    wanted <- c("a list of", count, "results of `gbtm_outcome()` or `lcmm_outcome()`")
    abort_argument(name, paste(wanted, collapse = " "), outcomes)
  }
  outcomes
}

# `ng` has a number for each outcome, or one for all. A name in the list names the outcome, or the latent
# process of its markers.
blocks_of <- function(outcomes, data, time, ng) {
  names <- if (is.null(names(outcomes))) character(length(outcomes)) else names(outcomes)
  unnamed <- which(vapply(outcomes, has_markers, NA) & !nzchar(names))
  names[unnamed] <- paste0("latent", if (length(unnamed) > 1) unnamed)
  blocks <- Map(function(outcome, ng, name) {
    if (has_markers(outcome)) {
      return(marker_blocks(outcome, data, time, name))
    }
    block <- outcome_block(outcome, data, time, ng)
    if (nzchar(name)) block$name <- name
    list(block)
  }, outcomes, ng, names)
  unlist(unname(blocks), recursive = FALSE)
}

# Rows are ordered by the model's time, which the first outcome's can stand in for.
first_time <- function(settings, outcomes) {
  times <- unlist(lapply(outcomes, `[[`, "time"), use.names = FALSE)
  if (is.null(settings$time) && !length(times) %in% c(0, length(outcomes))) {
    abort("time", "Only some of the outcomes name their `time`. Give the others one, or give the model one.")
  }
  c(settings$time, times)[1]
}

# Proc Traj's criteria are shown only for the models that it has.
are_group_based <- function(outcomes) {
  all(vapply(outcomes, inherits, NA, "trajmix_gbtm_outcome"))
}

#' @export
print.trajmix_outcome_model <- function(x, ...) {
  check_customary_dots(...)
  shape <- if (is.null(x$random)) {
    if (!is.null(x$order)) paste("order", toString(x$order))
  } else {
    paste("random", deparse1(x$random))
  }
  titles <- vapply(if (has_markers(x)) x$link else list(outcome_family(x)), `[[`, "", "title")
  facts <- c(deparse1(x[[1]]), toString(titles), shape, if (!is.null(x$time)) paste("times in", x$time))
  writeLines(paste("Outcome:", paste(facts, collapse = "; ")))
  invisible(x)
}
