#' Fit a range of numbers of classes
#'
#' Refits a model with each number of classes, and if you like with several variance structures. The
#' result tables the fits, says which is preferred and why, and keeps them all.
#'
#' @details
#' # The search
#' Each count gets the whole default search, and further starts that split each class of the count below.
#' Its log-likelihood is never lower than that count's, unless the lower one is spurious (see
#' [trajmix_control()]). Where the data hold no further class, the fit is marked as not `distinct` and
#' cannot be preferred. The warnings of the single fits are in the table and are not raised.
#'
#' # Arguments with a value for each class
#' Fewer classes lose those with the lowest `order` and `lags`, and further classes get the highest. A class
#' with a -1, an observed one and an absorbing status stay, beside at least one other. A rule of `forbidden` about
#' the length of a move, such as no going back, is extended. For anything else give the argument as a function,
#' as in `order = function(ng) c(0, rep(2, ng - 1))`. The log-likelihood can fall if such a model does not
#' contain the one below.
#'
#' # Variance structures
#' The letters are the scenarios in [fit_lcmm()]. They apply to each Gaussian outcome, that of a group-based
#' model included. The models A to G of Lennon et al. (2018) are the scenarios A, C, E, G, J, K and L.
#'
#' Groups may only slice up a continuum. So a group-based model without `structures` is set beside one-class mixed
#' models, with a random intercept, slope and square as far as its order goes. One of these may be preferred. The
#' random effects are those of the Gaussian outcomes. Where there is none, they are integrated by quadrature and
#' stop at the slope or, with a nominal outcome, at the intercept.
#'
#' @inheritSection compare_models The table
#' @inheritParams compare_models
#' @param fit A fit from trajmix, with any number of classes.
#' @param ng Whole numbers of classes. For [fit_dual()], a list of two vectors or one vector for both outcomes,
#'   by default `2:4`; every combination is fitted.
#' @param ... Named arguments of the fitting function, to change in all the fits.
#' @param structures Character vector of letters from A to L. Or a named list of lists of arguments, such as
#'   `list(equal = list(), free = list(covariance = "free"))`.
#' @param control The result of [trajmix_control()]. By default that of `fit`.
#' @inherit compare_models return
#' @references Lennon H, Kelly S, Sperrin M, Buchan I, Cross AJ, Leitzmann M, Cook MB, Renehan AG (2018).
#'   Framework to construct and interpret latent class trajectory modelling. *BMJ Open* 8, e020683.
#' @seealso [pick_fit()], [plot.trajmix_comparison()], [cross_validate()], [class_adequacy()].
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", random = ~year)
#' models <- enumerate_classes(fit, ng = 1:3, structures = c("G", "H"))
#' models
#' pick_fit(models, ng = 2, structure = "H")
#' @export
enumerate_classes <- function(fit, ng = 1:6, ..., structures = NULL,
                              criterion = c("BIC", "AIC", "SABIC", "CAIC", "ICL"), control = NULL) {
  check_has_data(fit)
  criterion <- check_choice(criterion)
  counts <- check_class_counts(if (missing(ng) && !is.null(fit$model$other)) 2:4 else ng, fit)
  job <- list(fit = fit, control = refit_control(control, fit), caller = parent.frame())
  recipe <- changed_recipe(open_recipe(fit, job$caller), check_changes(list(...)), fit)
  variants <- if (is.null(structures)) list(list()) else lapply(check_structures(structures), check_changes)
  references <- if (is.null(structures)) mixed_references(recipe, fit)
  job$bar <- if (shows_progress(job$control)) {
    cli::cli_progress_bar("Fitting models", total = length(variants) * length(counts) + length(references))
  }
  entries <- c(
    Map(function(changes, name) {
      fit_series(changed_recipe(recipe, changes, fit), counts, name, job, length(changes) + ...length() == 0)
    }, variants, if (is.null(structures)) NA_character_ else names(variants)),
    Map(fit_series, references, list(list(1L)), as.character(names(references)), list(job), FALSE)
  )
  entries <- unlist(unname(entries), recursive = FALSE)
  new_comparison(entries, criterion, references = names(references))
}

# A list with the counts of each model, in an order in which each follows those below it.
check_class_counts <- function(ng, fit) {
  variables <- length(model_variables(fit$model))
  ranges <- if (variables > 1 && is.list(ng)) ng else rep(list(ng), variables)
  allowed <- if (is.null(fit$model$allowed_ng)) seq_len(most_classes) else fit$model$allowed_ng
  is_valid <- vapply(ranges, function(x) is.numeric(x) && length(x) > 0 && all(x %in% allowed), NA)
  if (length(ranges) != variables || !all(is_valid)) {
    wanted <- paste("whole numbers from", min(allowed), "to", max(allowed))
    abort_argument("ng", paste0(wanted, if (variables > 1) ", or a list of two such vectors"), ng)
  }
  grid <- expand.grid(lapply(ranges, function(x) sort(unique(as.integer(x)))))
  lapply(seq_len(nrow(grid)), function(i) unlist(grid[i, ], use.names = FALSE))
}

check_changes <- function(changes) {
  if (length(setdiff(names(changes), "")) < length(changes)) check_no_dots(NULL)
  refused <- intersect(names(changes), c("ng", "start", "control", "data", "event_data"))
  if (length(refused) > 0) {
    abort("argument", ticked(refused), " cannot be among the changes to the model. Use `update()` on the fit first.")
  }
  changes
}

# Recipes for the one-class mixed models that a group-based model should beat.
mixed_references <- function(recipe, fit) {
  outcomes <- recipe_outcomes(recipe)
  chosen <- varied_outcomes(outcomes)
  if (length(chosen) == 0 || !all(vapply(outcomes, is_group_based, NA)) || !is.null(fit$model$other)) {
    return(list())
  }
  recipe <- resized_recipe(recipe, 1L, fit$model$ng)
  orders <- Map(function(outcome, block) {
    max(if (is.null(outcome$order)) block$powers$orders else outcome$order, has_own_curve(outcome, block, fit))
  }, recipe_outcomes(recipe)[chosen], leading_blocks(fit$model)[chosen])
  degrees <- c(`random intercept` = 0, `random slope` = 1, `random square` = 2)
  most <- min(max(unlist(orders)), vapply(outcomes[chosen], highest_random_degree, 0))
  lapply(degrees[degrees <= most], function(degree) changed_recipe(recipe, list(random = degree), fit))
}

# The cost of quadrature multiplies with each random effect, and each logit of a nominal outcome has its own.
highest_random_degree <- function(outcome) {
  if (is_gaussian(outcome)) 2 else if (outcome$family$name == "nominal") 0 else 1
}

# Whether a group-based outcome has a function of time in its formula.
has_own_curve <- function(outcome, block, fit) {
  default_order(outcome$formula, block$time, fit$data) == 0
}

# An entry for each of the `counts`: see new_comparison(). If the recipe `is_own`, `job$fit` is a start too.
fit_series <- function(recipe, counts, structure, job, is_own) {
  entries <- list()
  for (count in counts) {
    parents <- nearest_below(Filter(function(entry) is_real_likelihood(entry$fit), entries), count)
    own <- if (is_own && identical(count, class_counts(job$fit$model))) list(job$fit)
    fit <- tryCatch(
      fit_above(resized_recipe(recipe, count, class_counts(job$fit$model)), lapply(parents, `[[`, "fit"), own, job),
      trajmix_error_not_identified = identity, trajmix_error_too_many_classes = identity,
      trajmix_error_failed = identity
    )
    entries <- c(entries, list(list(
      model = toString(c(stats::na.omit(structure), count_label(count, job$fit))), structure = structure,
      count = count, fit = fit,
      versus = unlist(lapply(utils::tail(nearest_below(entries, count), 1), `[[`, "model"))
    )))
    if (!is.null(job$bar)) cli::cli_progress_update(id = job$bar)
  }
  entries
}

count_label <- function(count, fit) {
  paste0(paste(count, collapse = " by "), " ", tolower(class_noun(fit)), if (count[1] > 1) "es")
}

# Next to a pole, a likelihood is no standard for larger models.
is_real_likelihood <- function(fit) {
  inherits(fit, "trajmix_fit") && !fit$convergence$fate %in% c("small class", "degenerate variance")
}

# For each class variable, the last entry that differs from `count` in that one alone.
nearest_below <- function(entries, count) {
  unlist(recursive = FALSE, lapply(rev(seq_along(count)), function(variable) {
    utils::tail(Filter(function(entry) all(entry$count[-variable] == count[-variable]), entries), 1)
  }))
}

fit_above <- function(recipe, parents, own, job) {
  refit <- function(start) fit_recipe(recipe, job$fit, start, job$control, job$caller)
  fit <- refit(if (length(c(parents, own)) > 0) split_starts(c(parents, own)))
  for (parent in parents) fit <- no_lower_than(parent, fit, refit)
  fit
}

# The search prefers any maximum with distinct classes, even one below the likelihood of fewer classes.
# A posterior mode may well be, since its prior lets no class be empty.
no_lower_than <- function(parent, fit, refit) {
  padded <- if (!is_penalised(fit) && fit$loglik < parent$loglik - 1e-6) refit(padded_start(parent))
  if (isTRUE(padded$loglik > fit$loglik)) with_earlier_starts(padded, fit) else fit
}

with_earlier_starts <- function(fit, earlier) {
  earlier$starts$best <- earlier$starts$fate == fit$convergence$fate & earlier$starts$logLik > fit$loglik - 0.01
  fit$starts <- rbind(earlier$starts, fit$starts)
  fit$starts$start <- seq_len(nrow(fit$starts))
  replace(fit, c("searched", "control"), list(TRUE, earlier$control))
}
