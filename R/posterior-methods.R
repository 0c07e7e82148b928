#' Results of a posterior sample
#'
#' Estimates are posterior medians, so shares need not sum to exactly 1, and intervals are equal-tailed.
#' [tidy.trajmix_draws()] has `tidy()`, `coef()`, `confint()` and `predict()`. [class_probs()], [item_profiles()]
#' and [contrast_classes()] take a posterior sample in place of a fit.
#'
#' @details
#' With the package posterior, `as_draws()` and so `as_draws_df()` and its relatives give every parameter of
#' [tidy()], named as in [coef()]. With the package loo, `loo()` estimates how well the model predicts a subject who
#' was left out, and `loo_compare()` compares models of the same subjects, also with different numbers of classes.
#'
#' @param x,object The result of [sample_posterior()].
#' @param level Number: the probability within each interval.
#' @param ... For `summary()`, `exponentiate`. For `plot()`, the arguments of [plot.trajmix_fit()]. For `loo()`,
#'   those of its method for matrices.
#' @param type String: `"trace"`, `"density"`, or one of the fit's plots of class curves or item profiles, which
#'   then has credible intervals. By default the first of those.
#' @param parameters Character vector: the names of the parameters for a trace or density. By default the nine with
#'   the smallest effective sample sizes.
#' @return `summary()` gives the table of `tidy()`, and prints it with the priors and diagnostics. `plot()` gives a
#'   ggplot. `subject_loglik()` gives a matrix with a row for each draw and a column for each subject, in order of
#'   appearance: the log-likelihood, with classes and random effects summed out.
#' @examples
#' set.seed(1)
#' fit <- fit_lcmm(distance ~ age, nlme::Orthodont, "Subject")
#' posterior <- sample_posterior(fit, chains = 2, iterations = 500)
#' summary(posterior)
#' plot(posterior, "trace")
#' dim(subject_loglik(posterior))
#' if (requireNamespace("loo", quietly = TRUE)) loo::loo(posterior)
#' if (requireNamespace("posterior", quietly = TRUE)) head(posterior::as_draws_df(posterior))
#' @export
summary.trajmix_posterior <- function(object, level = 0.95, ...) {
  table <- tidy(object, conf.level = level, ...)
  notes <- c(
    paste0("Estimates are posterior medians, with standard deviations and ", 100 * level, "% credible intervals."),
    sprintf("Warning: %s", object$cautions)
  )
  result <- new_result(table, "trajmix_posterior_summary", posterior_title(object), notes)
  structure(result, overview = posterior_overview(object), priors = priors_used(object))
}

posterior_title <- function(posterior) {
  fit <- posterior$fit
  paste0(fit$model$title, " with ", count_label(class_counts(fit$model), fit), ": posterior sample")
}

posterior_overview <- function(posterior) {
  c(describe_model(posterior$fit), describe_data(posterior$fit), describe_sampler(posterior))
}

print_posterior_head <- function(title, overview, priors) {
  writeLines(c(title, ""))
  print_labelled(overview)
  print_table("Priors (see ?trajmix_prior)", as.list(priors), left = ncol(priors))
}

#' @export
print.trajmix_posterior <- function(x, ...) {
  check_customary_dots(...)
  print_posterior_head(posterior_title(x), posterior_overview(x), priors_used(x))
  shares <- tidy(x)
  shares <- shares[shares$part == "share", ]
  if (nrow(shares) > 0) {
    classes <- do.call(paste, all_classes(x$fit))
    columns <- list(classes, percent(shares$estimate), interval_text(shares, percent))
    names(columns) <- c(class_noun(x$fit), "Median", "95% CrI")
    print_table(paste0(word_for(x$fit$model, "shares"), ", %"), columns, left = 1)
  }
  print_notes(sprintf("Warning: %s", x$cautions))
  invisible(x)
}

#' @export
print.trajmix_posterior_summary <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  print_posterior_head(attr(x, "title"), attr(x, "overview"), attr(x, "priors"))
  number <- function(values) significant(values, digits)
  labels <- lapply(tidy(x)[seq_len(match("term", names(x)))], function(column) ifelse(is.na(column), "", paste(column)))
  print_table("Parameters", left = length(labels), c(labels, list(
    median = number(x$estimate), sd = number(x$std.error), interval = interval_text(x, number),
    `R-hat` = decimals(x$rhat, 2), ESS = decimals(pmin(x$ess_bulk, x$ess_tail), 0)
  )))
  print_notes(attr(x, "notes"))
  invisible(x)
}

#' @export
tidy.trajmix_posterior <- function(x, ...) {
  table <- NextMethod()
  beside(table[names(table) != "boundary"], x$diagnostics[-1])
}

#' @rdname summary.trajmix_posterior
#' @exportS3Method posterior::as_draws
as_draws.trajmix_posterior <- function(x, ...) {
  check_no_dots(...)
  values <- shown_draws(x)
  size <- c(x$settings$iterations, x$settings$chains, ncol(values))
  posterior::as_draws_array(array(values, size, list(NULL, NULL, colnames(values))))
}

check_posterior <- function(x) {
  check_result(x, "x", "trajmix_posterior", "sample_posterior")
  check_has_data(x$fit)
}

#' @rdname summary.trajmix_posterior
#' @export
subject_loglik <- function(x) {
  check_posterior(x)
  frame <- fit_frame(x$fit)
  spec <- engine_spec(x$fit$model, frame)
  appearance <- order(frame$first)
  subjects <- rep(appearance, frame$counts[appearance])
  bytes <- 8 * length(x$tables) * as.double(length(subjects))
  if (bytes > most_draws_memory) {
    abort("limit", "These would need ", signif(bytes / 2^30, 2), " GB. Sample fewer `iterations`.")
  }
  values <- with_engine(spec, x$fit$control, function(engine) {
    lapply(x$tables, function(table) subject_results(engine, x$fit$parameters, "loglik", table)$loglik[subjects])
  })
  t(do.call(cbind, values) + subject_constants(spec)[subjects])
}

#' @rdname summary.trajmix_posterior
#' @exportS3Method loo::loo
loo.trajmix_posterior <- function(x, ...) {
  loglik <- subject_loglik(x)
  # Efficiencies do not depend on the scale of a likelihood, which could otherwise underflow.
  efficiency <- loo::relative_eff(exp(t(t(loglik) - row_maxima(t(loglik)))), chain_id = x$iterations$chain)
  loo::loo(loglik, r_eff = efficiency, ...)
}
