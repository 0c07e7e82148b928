#' Convert a fit of lcmm
#'
#' Turns a fit of lcmm's `hlme()`, `lcmm()`, `multlcmm()`, `Jointlcmm()` or `mpjlcmm()` into a trajmix fit at the
#' same estimates, with the same class numbers. Nothing is refitted, and lcmm need not be installed. The conversion
#' is refused unless it gives lcmm's log-likelihood. An lcmm fit can also be the `start` of [fit_lcmm()],
#' [fit_multi()] and [fit_joint()].
#'
#' @details
#' # How close the log-likelihood is
#' | Model | Agreement required | Why no closer |
#' |---|---|---|
#' | No link, or a linear or spline one | 1e-6 | |
#' | A beta link, or thresholds without random effects | 1e-6 a measurement | lcmm's distribution functions |
#' | Thresholds with random effects | 2%, and the same counts | lcmm's quadrature is not adaptive |
#'
#' In the last case a message gives both values, and lcmm's maximum may not be that of the exact likelihood.
#' lcmm 2.2.2 also holds \eqn{\pi} in single precision, which lowers its log-likelihood by 1.4e-8 for each
#' measurement. The check allows for that. With classes and several models, one with a `contrast()`, its
#' `mpjlcmm()` disagrees with its own `multlcmm()`, so such a fit is refused. Where a `multlcmm()` is one of several
#' models, its class probabilities may also disagree with its own likelihood, and so with ours.
#'
#' # What converts
#' `fixed`, `mixture`, `random`, `classmb`, `idiag`, `nwg`, `cor` and `subset`; `contrast()` and `randomY`;
#' every `link`, with its knots, `range` and `epsY`; every `hazard`, `hazardtype` and set of knots, with or
#' without `logscale`; delayed entry; and competing risks whose covariates are all inside `cause()`. `prior`,
#' `pprior`, `posfix`, `TimeDepVar`, `classmb = ~ -1`, and hazard effects that causes share or that only some have,
#' give an error that names them.
#'
#' The fit has the rows that lcmm used. Class 1 is the reference, where lcmm has the last: see
#' [relabel_classes()]. Standard errors are computed afresh from the observed information. With a link, the
#' intercepts are lcmm's less a constant: see [spline_link()]. The markers of `multlcmm()` become `markers()`:
#' see [fit_lcmm()], also for their unit. Each model that `mpjlcmm()` joins becomes an [lcmm_outcome()].
#'
#' # Convergence
#' lcmm's own verdict is not used. The fit has converged if the likelihood curves upwards in no direction, a
#' Newton step would move no estimate by a tenth of its standard error (a gain of 0.005 in log-likelihood),
#' and the classes pass the rules of [trajmix_control()]. That makes it a local maximum. `update(fit)` runs
#' the whole search for a higher one, and `update(fit, start = fit)` only finishes this one.
#'
#' @param fit A fit of class `hlme`, `lcmm`, `multlcmm`, `Jointlcmm` or `mpjlcmm`.
#' @param data Data frame: the one that lcmm was given, row for row. It may be left out if the fit was made
#'   with `returndata = TRUE`.
#' @param time String: the column of visit times. By default that of lcmm's `cor` or `var.time`, or else the
#'   only covariate that varies within subjects.
#' @param ... Not used: later arguments need their full names.
#' @param clock String: as in [fit_joint()], for dynamic predictions.
#' @return A fit, as from [fit_lcmm()], [fit_multi()] or [fit_joint()].
#' @seealso [to_lcmm()], and `vignette("lcmm")`.
#' @examples
#' pbc <- transform(
#'   subset(survival::pbcseq, id <= 61), year = day / 365.25, y = log(bili), age = age / 10
#' )
#' # A stored fit of these data by hlme(), with two classes.
#' old <- dget(system.file("extdata", "hlme.txt", package = "trajmix"))
#' summary(from_lcmm(old, pbc))
#' @export
from_lcmm <- function(fit, data = fit$data, time = NULL, ..., clock = NULL) {
  check_no_dots(...)
  if (!is_lcmm_fit(fit)) abort_argument("fit", paste("a fit of lcmm's", ticked(paste0(lcmm_fitters, "()"))), fit)
  check_data_frame(data, "data")
  caller <- parent.frame()
  layout <- lcmm_layout(fit)
  check_same_freedom(fit, layout)
  read_arguments <- if (is.null(layout$processes)) lcmm_marker_arguments else lcmm_process_arguments
  arguments <- read_arguments(fit, layout, check_column_name(time, "time"), caller)
  used <- lcmm_rows(fit, data, arguments, caller)
  is_joint <- length(layout$causes) > 0
  if (is_joint) arguments <- c(arguments, lcmm_event_arguments(fit, layout, used, caller), clock = clock)
  if (!is_joint && !is.null(clock)) abort("argument", "`clock` is for a fit with an event.")
  control <- trajmix_control(seed = 1, max_iterations = 0, tolerance = converted_tolerance)
  fitter <- if (is_joint) "fit_joint" else if (is.null(layout$processes)) "fit_lcmm" else "fit_multi"
  converted <- do.call(fitter, c(arguments, list(data = used, start = fit, control = control)))
  check_same_likelihood(converted, fit)
  if (!is.null(arguments$link)) converted$call$link <- layout_link_code(layout)
  if (is_plain_code(substitute(data)) && !missing(data)) converted$call$data <- substitute(data)
  as_converted(converted, nrow(data) - nrow(used))
}

# What a Newton step of a tenth of a standard error gains. lcmm's default criteria stop within about this.
converted_tolerance <- 0.005

lcmm_fitters <- c("hlme", "lcmm", "multlcmm", "Jointlcmm", "mpjlcmm")

is_lcmm_fit <- function(fit) {
  inherits(fit, lcmm_fitters)
}

# See R/lcmm-vector.R. Only the numbers of the fit are read, and not its call.
lcmm_layout <- function(fit) {
  is_joint <- inherits(fit, "Jointlcmm")
  is_multiple <- inherits(fit, "multlcmm")
  check_lcmm_options(fit)
  if (inherits(fit, "mpjlcmm")) {
    return(mpjlcmm_layout(fit))
  }
  flags <- function(name) fit[[paste0(name, if (!is_joint) "0")]]
  counts <- fit$N[list(hlme = 4:5, lcmm = c(4, 6), multlcmm = c(5, 7), Jointlcmm = 6:7)[[class(fit)[1]]]]
  c(
    list(
      ng = fit$ng, columns = if (is_joint) fit$Names$Xnames else fit$Xnames, membership = flags("idprob") == 1,
      fixed = flags("idg"), random = flags("idea") == 1, diagonal = fit$idiag == 1, proportional = counts[1] > 0,
      cor = c("none", "brownian", "ar1")[counts[2] + 1], link = if (!is_multiple) lcmm_link(fit),
      markers = if (is_multiple) multlcmm_markers(fit), is_link_early = !is_joint
    ),
    if (is_joint) list(causes = lcmm_causes(fit), tied = fit$idcom == 1, log_scale = fit$logspecif == 1)
  )
}

lcmm_causes <- function(fit) {
  types <- fit$hazard[[1]]
  effects <- matrix(fit$idspecif, ncol = length(types))
  sharing <- c(Specific = "class", PH = "proportional", Common = "common")[fit$hazard[[2]]]
  lapply(seq_along(types), function(i) {
    list(
      hazard = c("piecewise", "weibull", "splines")[types[i]], sharing = sharing[[i]], effects = effects[, i],
      knots = if (types[i] != 2) fit$hazard[[3]][seq_len(fit$hazard[[4]][i]), i]
    )
  })
}

# Options that change what the parameters mean, so that they are no start either.
check_lcmm_options <- function(fit) {
  if (!all(is.finite(c(fit$best, fit$loglik))) || fit$loglik <= -1e9) {
    abort("lcmm", "The lcmm fit failed: it has no estimates with a likelihood.")
  }
  if (any(fit$idtdv == 1)) {
    abort("lcmm", "The lcmm fit has a `TimeDepVar`. Use `fit_joint()` with spells and `start_stop = TRUE`.")
  }
  if (fit$ng > 1 && fit$N[1] == 0) {
    abort("lcmm", "The lcmm fit has `classmb = ~ -1`, but trajmix always estimates the shares of the classes.")
  }
}

# Options that constrain a model which trajmix fits without the constraint.
check_same_freedom <- function(fit, layout) {
  remedy <- " To fit the model without that, give the lcmm fit as `start` to `fit_lcmm()` or `fit_joint()`."
  given <- names(Filter(Negate(is.null), as.list(fit$call)))
  # lcmm leaves fixed parameters out of its AIC.
  has_fixed <- abs(fit$AIC / 2 + fit$loglik - length(fit$best)) > 0.5
  for (name in c(intersect(c("prior", "pprior"), given), if (has_fixed) "posfix")) {
    abort("lcmm", "The lcmm fit has `", name, "`, which trajmix lacks.", remedy)
  }
  if (length(layout$causes) > 1) {
    effects <- do.call(cbind, lapply(layout$causes, `[[`, "effects"))
    constrained <- layout$columns[layout$tied | rowSums(effects != effects[, 1]) > 0]
    if (length(constrained) > 0) {
      abort(
        "lcmm", "In trajmix every cause has its own effect of each covariate, as with lcmm's `cause()`. In the lcmm ",
        "fit, the causes share the effect of ", ticked(constrained), " or only some have it.", remedy
      )
    }
  }
}

# lcmm keeps its formulas only as they were written in the call.
lcmm_formula <- function(fit, name, default, caller) {
  written <- fit$call[[name]]
  formula <- if (is.null(written)) default else tryCatch(eval(written, caller), error = function(error) NULL)
  if (!inherits(formula, "formula")) {
    abort("lcmm", "The lcmm fit has `", name, " = ", deparse1(written), "`, which is no formula here. Define it again.")
  }
  formula
}

lcmm_time <- function(fit, layout, time) {
  of_process <- if (layout$cor != "none") as.character(fit$call[["cor"]][[2]])
  if (!is.null(time) && !is.null(of_process) && time != of_process) {
    abort_argument("time", paste0("\"", of_process, "\", the time of lcmm's `cor`"), time)
  }
  c(time, of_process, fit$var.time)[1]
}

lcmm_membership <- function(fit, layout, caller) {
  classmb <- lcmm_formula(fit, "classmb", ~1, caller)
  # All but Jointlcmm() put the intercept back.
  lacks_intercept <- attr(stats::terms(classmb), "intercept") == 0
  if (lacks_intercept && is.null(layout$causes)) classmb <- stats::update(classmb, ~ . + 1)
  if (fit$ng > 1) classmb
}

lcmm_marker_arguments <- function(fit, layout, time, caller) {
  fixed <- lcmm_formula(fit, "fixed", NULL, caller)
  Filter(Negate(is.null), list(
    fixed = if (is.null(layout$markers)) fixed else as_markers(fixed), subject = names(fit$pprob)[1],
    time = lcmm_time(fit, layout, time), ng = fit$ng,
    mixture = if (fit$ng > 1) lcmm_formula(fit, "mixture", NULL, caller),
    random = lcmm_formula(fit, "random", ~ -1, caller), classmb = lcmm_membership(fit, layout, caller),
    covariance = if (layout$proportional) "proportional", diagonal = if (layout$diagonal) TRUE,
    cor = if (layout$cor != "none") layout$cor, link = eval(layout_link_code(layout)),
    marker_intercepts = if (isTRUE(layout$markers$has_intercept)) TRUE
  ))
}

lcmm_event_arguments <- function(fit, layout, data, caller) {
  survival <- lcmm_formula(fit, "survival", NULL, caller)
  survival[[3]] <- without_cause_calls(survival[[3]])
  exit <- take_columns(data, rev(fit$Names$Tnames)[2])[[1]]
  knots <- lapply(layout$causes, function(cause) {
    if (cause$hazard == "piecewise") untied_knots(cause$knots, exit, -1) else cause$knots
  })
  c(
    list(survival = survival, hazard = vapply(layout$causes, `[[`, "", "hazard")),
    list(baseline = vapply(layout$causes, `[[`, "", "sharing")),
    if (any(lengths(knots) > 0)) list(knots = if (length(knots) == 1) knots[[1]] else knots)
  )
}

without_cause_calls <- function(term) {
  if (!is.call(term)) {
    return(term)
  }
  if (grepl("^cause[0-9]*$", function_name(term))) {
    return(without_cause_calls(term[[2]]))
  }
  if (function_name(term) %in% c("+", "mixture")) term[-1] <- lapply(term[-1], without_cause_calls)
  term
}

# Without the rows that lcmm left out and we might use. Visits without an outcome stay, for left_out() to list.
lcmm_rows <- function(fit, data, arguments, caller) {
  rows <- seq_len(nrow(data))
  if (!is.null(fit$call[["subset"]])) rows <- rows[evaluate_term(fit$call[["subset"]], data, caller)]
  is_used <- if (inherits(fit, c("multlcmm", "mpjlcmm"))) {
    used_by_markers(fit, data, rows)
  } else {
    columns <- take_columns(data, c(arguments$subject, all.vars(arguments$fixed[[2]])))
    is_harmless <- is.na(columns[[2]]) & (!inherits(fit, "Jointlcmm") | columns[[1]] %in% fit$pprob[[1]])
    !seq_along(rows) %in% fit$na.action | is_harmless[rows]
  }
  rows <- rows[!is.na(rows) & is_used]
  if (length(rows) == nrow(data)) data else as.data.frame(data)[rows, , drop = FALSE]
}

# How far lcmm's log-likelihood may be from the exact one. It approximates the beta and normal distribution
# functions, and with thresholds its quadrature is not adaptive.
lcmm_accuracy <- function(converted) {
  size <- abs(converted$loglik)
  if (has_quadrature(converted)) {
    return(0.02 * size)
  }
  families <- unlist(lapply(converted$model$blocks, function(block) block$family$name))
  is_approximate <- any(families %in% c("beta_link", "ordinal_probit"))
  max(1e-6, 1e-12 * size, is_approximate * 1e-6 * converted$sample$measurements)
}

has_quadrature <- function(fit) {
  any(vapply(fit$model$blocks, function(block) !is.null(block$quadrature), NA))
}

contrast_advice <- function(fit) {
  if (inherits(fit, "mpjlcmm") && fit$ng > 1 && fit$K > 1 && any(fit$idcontr == 1)) {
    " With classes and several models, `mpjlcmm()` misreads `contrast()`: refit with this fit as `start`."
  }
}

check_same_likelihood <- function(converted, fit) {
  gap <- min(abs(c(lcmm_loglik(converted), converted$loglik) - fit$loglik))
  ours <- c(converted$sample$subjects, converted$sample$measurements)
  theirs <- c(fit$ns, switch(class(fit)[1], lcmm = fit$N[5], multlcmm = fit$N[9], nrow(fit$pred)))
  shown <- function(loglik, sizes) {
    paste0(decimals(loglik, 6), " (", counted(sizes[1], "subject"), ", ", counted(sizes[2], "visit"), ")")
  }
  both <- paste0(
    "At lcmm's estimates the log-likelihood is ", shown(converted$loglik, ours), ", but lcmm has ",
    shown(fit$loglik, theirs), ". "
  )
  if (gap > lcmm_accuracy(converted) || has_quadrature(converted) && any(ours != theirs)) {
    abort(
      "lcmm", both, "`data` must be what lcmm was given, row for row. In `classmb` and ",
      "`survival`, terms such as `scale(x)` must be columns, since lcmm computes them over visits, not subjects.",
      contrast_advice(fit)
    )
  }
  if (has_quadrature(converted) && gap > quadrature_tolerance) {
    inform("lcmm", both, "If `data` is what lcmm was given, the difference is the error of lcmm's quadrature.")
  }
}

# From here on it is a fit like any other, and is refitted under the usual settings.
as_converted <- function(fit, rows_left_out) {
  fit[c("control", "evaluated_only", "converted")] <- list(trajmix_control(), FALSE, TRUE)
  fit$convergence$tolerance <- converted_tolerance
  if (rows_left_out > 0) {
    fit$sample$left_out <- c(fit$sample$left_out, paste(counted(rows_left_out, "row"), "that lcmm did not use"))
  }
  cautions <- fit_cautions(fit)
  raise_cautions(cautions[!cautions %in% fit$cautions])
  fit
}
