#' Sample the posterior of a fit
#'
#' Bayesian estimation of the model of any fit. It suits small samples and small classes, where Wald intervals
#' are too narrow, or missing at a boundary.
#'
#' @details
#' # The sampler
#' The No-U-Turn sampler runs on the model's likelihood with classes and random effects summed out. Chains start
#' scattered around the posterior mode that is nearest to `fit`, with a dense mass matrix from the curvature there,
#' which the warm-up adapts. They run on threads, and the draws depend on the seed alone.
#'
#' Chains seldom cross to a distant mode. If [starts()] shows a rival maximum nearly as high, refit with it as
#' `start`, and sample that too.
#'
#' # Labels
#' All classes have the same prior, so a chain may exchange them. Each draw classifies the subjects, and its classes
#' are matched to those of `fit` as in [bootstrap_fit()]. The result says in what share of draws that changed the
#' order, and how often the order switched within a chain. A draw is *ambiguous* if some class resembles another
#' more than its match, as when it has emptied. Such draws are kept, and an empty class's parameters follow the prior.
#'
#' # Warnings
#' There is a warning for any divergent transition; for a rank-normalised split R-hat above 1.01, or a bulk or tail
#' effective sample size below 400, in any parameter (Vehtari et al. 2021); and where over 5% of draws are ambiguous.
#'
#' # Weights and clusters
#' These are refused. They make the likelihood a pseudo-likelihood, whose curvature is not the precision of the
#' estimates, so credible intervals would be too narrow. Use [bootstrap_fit()], or a fit with a `prior`.
#' Frequencies (`freq`) are counts of subjects, and are allowed.
#'
#' @param fit A fit from trajmix. It need not have converged.
#' @param prior The result of [trajmix_prior()]. By default that of `fit`, or else the default priors.
#' @param chains,iterations Whole numbers: of chains, and of the draws that each keeps.
#' @param ... Not used: later arguments need their full names.
#' @param warmup Whole number of further iterations, at the start of each chain, that tune the sampler.
#' @param thin Whole number of iterations for each draw that is kept.
#' @param acceptance Number: the acceptance rate that tuning aims for. Nearer 1, steps are shorter and diverge less.
#' @param max_depth Whole number: an iteration takes at most `2^max_depth` steps.
#' @param control The result of [trajmix_control()], for its `seed`, `threads` and `progress`.
#' @return A list of class `trajmix_posterior` and `trajmix_draws`. It has the `fit` at the posterior mode, a data
#'   frame of `diagnostics` for each parameter, and one of the `iterations` with each draw's `chain`, the sampler's
#'   statistics, and whether it was `relabelled`, `switched` or `ambiguous`. See [summary.trajmix_posterior()] and
#'   [tidy.trajmix_draws()] for its methods, and [predictive_check()].
#' @references Hoffman MD, Gelman A (2014). The No-U-Turn sampler. *Journal of Machine Learning Research* 15, 1593-1623.
#'
#'   Vehtari A, Gelman A, Simpson D, Carpenter B, Buerkner PC (2021). Rank-normalization, folding, and localization.
#'   *Bayesian Analysis* 16, 667-718.
#' @examples
#' pbc <- transform(subset(survival::pbcseq, id <= 80), year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2)
#' posterior <- sample_posterior(fit, chains = 2, iterations = 500)
#' summary(posterior)
#' predict(posterior, data.frame(year = c(0, 5)))
#' @export
sample_posterior <- function(fit, prior = NULL, chains = 4, iterations = 1000, ..., warmup = 500, thin = 1,
                             acceptance = 0.9, max_depth = 10, control = fit$control) {
  check_no_dots(...)
  check_has_data(fit)
  check_has_likelihood(fit)
  settings <- list(
    chains = check_count(chains, "chains", most = 1000), iterations = check_count(iterations, "iterations", least = 10),
    warmup = check_count(warmup, "warmup", least = 10, most = 1e6), thin = check_count(thin, "thin", most = 1e4),
    acceptance = check_fraction(acceptance, "acceptance"), max_depth = check_count(max_depth, "max_depth", most = 15),
    seed = settled_seed(check_control(control)$seed)
  )
  check_draws_fit(settings, fit)
  prior <- Find(Negate(is.null), list(check_prior(prior), fit$model$prior, trajmix_prior()))
  mode <- posterior_mode(fit, prior, replace(control, "seed", settings$seed), parent.frame())
  frame <- fit_frame(mode)
  spec <- engine_spec(mode$model, frame)
  drawn <- run_chains(mode, spec, settings, control)
  aligned <- aligned_draws(drawn$tables, original_solution(fit, frame), mode, spec, frame$subjects)
  posterior <- c(list(fit = mode, settings = settings), aligned[c("tables", "shares")])
  posterior$iterations <- beside(drawn$iterations, label_changes(aligned, drawn$iterations$chain))
  posterior <- with_diagnostics(posterior)
  raise_cautions(posterior$cautions)
  structure(posterior, class = c("trajmix_posterior", "trajmix_draws", "trajmix_derived"))
}

# Adds what follows from the tables: the `values` of the estimates, their `diagnostics` and the `cautions`.
with_diagnostics <- function(posterior) {
  posterior$values <- estimate_draws(posterior[c("fit", "tables", "shares")])
  posterior$diagnostics <- chain_diagnostics(shown_draws(posterior), posterior$settings$chains)
  of_fit <- posterior$fit$cautions
  posterior$cautions <- c(of_fit[names(of_fit) == "unused_prior"], sampler_cautions(posterior))
  posterior
}

is_posterior <- function(x) {
  inherits(x, "trajmix_posterior")
}

check_has_likelihood <- function(fit) {
  if (fit$robust) {
    abort(
      "pseudo_likelihood", "`fit` has ", if (is.null(fit$model$weights)) "clusters" else "sampling weights",
      ". Its likelihood treats the subjects as a simple random sample, so credible intervals from it would be too ",
      "narrow. Use `bootstrap_fit()` or, if estimates run to a boundary, refit with `prior = trajmix_prior()`."
    )
  }
}

# In bytes.
most_draws_memory <- 2^32

check_draws_fit <- function(settings, fit) {
  draws <- as.double(settings$chains) * settings$iterations
  bytes <- 8 * draws * (2 * length(fit$parameters$table) + 2 * nrow(fit$estimates) + 100)
  if (bytes > most_draws_memory) {
    abort(
      "limit", format(draws, big.mark = ","), " draws of this model would need ", signif(bytes / 2^30, 2),
      " GB; the limit is ", most_draws_memory / 2^30, " GB. Keep fewer `iterations`, with a larger `thin`."
    )
  }
}

# The fit at the mode that is reached from its own estimates, with its own labels.
posterior_mode <- function(fit, prior, control, caller) {
  recipe <- open_recipe(fit, caller)
  recipe$arguments$prior <- prior
  control$max_iterations <- trajmix_control()$max_iterations
  start <- warm_start("supplied", function(model, spec) list(fit$parameters$table), with_search = FALSE)
  mode <- fit_recipe(recipe, fit, start, control, caller)
  named <- c("labels", "reference")
  mode$model[named] <- fit$model[named]
  if (!is.null(fit$model$other)) mode$model$other[named] <- fit$model$other[named]
  report_fit(mode)
}

# With the whole prior, and the `polar_rows`: see TriangleRow in the core.
sampler_parameters <- function(mode) {
  parameters <- with_prior(mode$model, mode$parameters[c("table", "index")], is_sampled = TRUE)
  parameters$polar_rows <- lapply(parameters$prior$triangle_rows, function(cells) parameters$index[cells] - 1L)
  parameters
}

# The `tables` that the core draws, and a data frame of its `iterations`.
run_chains <- function(mode, spec, settings, control) {
  parameters <- sampler_parameters(mode)
  covariance <- tcrossprod(cbind(mode$parameters$root, mode$parameters$undetermined))
  total <- settings$chains * (settings$warmup + as.double(settings$iterations) * settings$thin)
  report <- progress_reporter(control, "Sampling {cli::pb_bar} {cli::pb_percent}")
  settings$threads <- thread_count(control, FALSE)
  drawn <- with_engine(collapsed_spec(spec), control, function(engine) {
    engine_sample(engine$pointer, parameters, covariance, settings, function(done) report(done, total))
  })
  is_free <- parameters$index > 0
  free <- parameters$index[is_free]
  drawn$divergent <- drawn$divergent > 0
  list(
    tables = lapply(seq_len(ncol(drawn$theta)), function(i) replace(parameters$table, is_free, drawn$theta[free, i])),
    iterations = as_frame(c(list(chain = rep(seq_len(settings$chains), each = settings$iterations)), drawn[-1]))
  )
}

# The `tables` with the classes of the `original` solution, their `shares`, the `order` that each needed as a number,
# and whether it `is_ambiguous`.
aligned_draws <- function(tables, original, mode, spec, subjects) {
  size <- dim(tables[[1]])
  delayedAssign("sets", item_sets(mode$model, spec, subjects))
  results <- with_engine(spec, mode$control, function(engine) {
    lapply(tables, function(table) {
      parameters <- list(table = table, index = original$parameters$index)
      parameters$table <- settle_labels(engine, mode$model, spec, subjects, parameters, FALSE, sets)
      aligned <- align_table(subject_results(engine, parameters, "posterior")$posterior, size, original)
      c(aligned, list(table = array(parameters$table[aligned$places], size)))
    })
  })
  places <- lapply(results, `[[`, "places")
  orders <- unique(c(list(seq_len(prod(size))), places))
  tables <- lapply(results, `[[`, "table")
  list(
    tables = tables, shares = lapply(tables, share_function(spec)),
    order = vapply(places, function(own) Position(function(one) identical(one, own), orders), 0L),
    is_ambiguous = vapply(results, `[[`, NA, "is_ambiguous")
  )
}

label_changes <- function(aligned, chain) {
  list(
    relabelled = aligned$order > 1, switched = differs_from_last(aligned$order) & !differs_from_last(chain),
    ambiguous = aligned$is_ambiguous
  )
}
