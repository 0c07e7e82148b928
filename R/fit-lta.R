#' Fit a latent transition analysis
#'
#' At each wave a subject has one of `ng` unobserved statuses, which the items measure as in
#' [fit_lca()]. The status moves from wave to wave as a Markov chain. The model is also known as a
#' latent or hidden Markov model.
#'
#' @details
#' # Waves
#' The waves are the distinct values of `time` with any answers, and every subject's chain starts at the
#' first. A wave that is absent for a subject, or a row of `NA`, is integrated over. Each interval has its
#' own transition matrix, unless `stationary = TRUE`. That needs equal steps: where the gaps are multiples
#' of the shortest, as with months 0, 3, 6 and 12, it is the step, and otherwise it is an error.
#'
#' With `continuous = TRUE` visits may come at any times. There is a rate for each move, and a subject's
#' chain starts at their own first measurement. Covariates, `time` among them, are constant from one row
#' to the next; a row with neither answers nor covariates changes nothing.
#'
#' # Transitions
#' From each origin, the destination follows a multinomial logit against staying. In continuous time,
#' the log of each rate is linear in the covariates. Unless `stationary`, effects differ by interval; for
#' one effect beside free intervals, write `stationary = TRUE, transition = ~ factor(time) + x`. A
#' covariate that is missing at a wave takes the subject's last known value, or else the first, and the
#' summary counts how often. In continuous time with covariates at the destination, it takes the next.
#'
#' A shared effect belongs to a destination. In discrete time it is a contrast with the reference status,
#' so the log odds ratio of a move is the destination's effect less the origin's. Statuses that no allowed
#' moves link to the reference are contrasted with the first among them. Terms in `time` and `group` alone
#' are never shared.
#'
#' # Numbering
#' Statuses are numbered by decreasing prevalence at the first wave. Those that `observed`, `forbidden`,
#' `absorbing` or `dropout` treat differently keep their places, and the search tries which takes which. Where
#' items are not invariant, the statuses of each wave and group are matched to those with the nearest item
#' parameters, provided that this leaves the likelihood as it is. The statuses of a `start` keep their places.
#'
#' # Death
#' Add an item that says at each wave whether the subject is dead, and leave the other items of the dead missing.
#' With two living statuses, write `ng = 3, observed = list(dead = c(yes = 3)), absorbing = 3`. Make it the last
#' status: nobody starts there, so log odds against it are infinite. In continuous time, such a row says that death
#' came at some time since the row before.
#'
#' Parameters that describe nobody, such as the moves from a status that is still empty, are `NA` in tables and
#' absent from plots. [coef()] and [predict()] keep their arbitrary values.
#'
#' # Mixtures of chains, and a random intercept
#' With `mover_types` above 1, or with `stayers`, subjects are of several unobserved types that share the
#' statuses and differ in their transitions. Each first status has its own shares of the types, except an
#' absorbing one, whose subjects count as stayers. Chains are numbered by decreasing share.
#'
#' With `random_intercept`, a standard normal trait that never changes adds to the log odds of every
#' item, times the item's loading, for each step up its categories (Muthen and Asparouhov 2022). The items
#' must be binary or ordinal. The trait's sign makes the sum of the loadings positive, in each group that has
#' its own. It is integrated on an even grid of 21 nodes. If twice as many change the log-likelihood by 0.001,
#' the search is repeated on a finer grid, up to 321 nodes.
#'
#' # Limits
#' Subjects times waves may be 50 million, and the transitions may have 5,000 parameters. The longest series
#' may need 2 GB for each thread: some 190,000 waves of three statuses, and fewer with types or a random
#' intercept.
#'
#' @inheritSection fit_lca Items
#' @inheritSection fit_lca Observed classes
#' @inheritSection fit_lcmm Standard errors
#' @inheritParams fit_lca
#' @inheritParams fit_lcmm
#' @param data Data frame with one row for each subject and wave.
#' @param subject String: the column of subject ids.
#' @param time String: the column of waves, or of visit times.
#' @param ng Whole number of statuses, up to 20.
#' @param classmb One-sided formula: subject-level covariates of the first status.
#' @param transition One-sided formula: covariates of the transitions, which may vary by wave.
#' @param effects String: each `"origin"` has its own effects on a destination, or they are `"shared"`.
#' @param covariates_at String: a transition uses the covariates of the wave that is its `"origin"`, or of
#'   its `"destination"`.
#' @param invariant Logical: are the item parameters the same at every wave?
#' @param stationary Logical: are the transitions the same in every interval?
#' @param continuous Logical: do statuses change in continuous time?
#' @param forbidden Logical matrix, `ng` by `ng`: the moves, from row to column, that never happen.
#' @param absorbing Whole numbers: the statuses that nobody leaves.
#' @param group String: a column of observed groups, each with its own first statuses and transitions.
#' @param group_invariant Logical: do the groups share their item parameters?
#' @param mover_types Whole number of types of subjects who move, up to 5.
#' @param stayers Logical: is there a further type who never move?
#' @param random_intercept Logical: do the items share a stable trait?
#' @param nodes Whole number of nodes for the random intercept, to fix its grid. Too few give a warning.
#' @param dropout The result of [dropout_model()], without `lags`: a chance of leaving the study after a
#'   wave, which depends on the status there.
#' @return A list of class `trajmix_lta` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @seealso [prevalence()] and [transition_probs()] for the sample, and [class_probs()], [status_path()] and
#'   [forecast_status()] for single subjects.
#' @references Muthen B, Asparouhov T (2022). Latent transition analysis with random intercepts (RI-LTA).
#'   *Psychological Methods* 27, 1-16.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' summary(fit_lta(c("ascites", "hepato", "spiders"), pbc, "id", "year", ng = 2, continuous = TRUE))
#' @export
fit_lta <- function(items, data, subject, time, ng = 1, ..., classmb = ~1, transition = ~1, family = "categorical",
                    invariant = TRUE, stationary = FALSE, continuous = FALSE, effects = c("origin", "shared"),
                    covariates_at = c("origin", "destination"), forbidden = NULL, absorbing = NULL, observed = NULL,
                    residual = c("equal", "class"), group = NULL, group_invariant = TRUE, mover_types = 1,
                    stayers = FALSE, random_intercept = FALSE, nodes = NULL, dropout = NULL, weights = NULL,
                    freq = NULL, cluster = NULL, prior = NULL, start = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  settings <- c(check_settings(subject, time, weights, cluster, prior), list(
    ng = check_class_count(ng, allowed_statuses), freq = check_column_name(freq, "freq"),
    group = check_column_name(group, "group")
  ))
  flags <- list(
    invariant = invariant, stationary = stationary, continuous = continuous, group_invariant = group_invariant,
    stayers = stayers, random_intercept = random_intercept
  )
  arguments <- c(list(items = check_items(items)), settings, Map(check_flag, flags, names(flags)), list(
    classmb = check_formula(classmb, "classmb", sides = 1),
    transition = check_formula(transition, "transition", sides = 1),
    family = item_families(family, items), effects = check_choice(effects), covariates_at = check_choice(covariates_at),
    forbidden = forbidden, absorbing = absorbing, residual = check_choice(residual),
    observed = check_observed(observed, items, family, ng),
    mover_types = check_count(mover_types, "mover_types", most = 5),
    nodes = if (!is.null(nodes)) check_count(nodes, "nodes", least = 3, most = max(grid_sizes)), dropout = dropout
  ))
  check_chain_arguments(arguments)
  fit_with <- function(count) {
    model <- c(settings, lta_parts(arguments, data, if (!is.null(count)) normal_nodes(count)))
    fit_model(model, data, start, check_control(control))
  }
  fit <- if (random_intercept) fit_on_grid(fit_with, arguments$nodes) else fit_with(NULL)
  with_recipe(with_path_caution(fit), "fit_lta", match.call(), arguments)
}

allowed_statuses <- 1:20

# The core gives each wave a likelihood of at least 1e-150 times that of its best status. Where that
# takes effect, a subject's posteriors no longer sum to 1.
with_path_caution <- function(fit) {
  lost <- fit$subjects$first[which(rowSums(fit$subjects$posterior) < 0.999)]
  found <- if (length(lost) > 0) {
    caution(
      "impossible_path", "The answers of ", naming("subject", fit$data[[fit$model$subject]][lost]), " need a move ",
      "that the model rules out, so the likelihood is not exact. Correct them, or allow the move."
    )
  }
  raise_cautions(found)
  fit$cautions <- c(fit$cautions, found)
  fit
}

lta_parts <- function(arguments, data, nodes) {
  chain <- new_chain(arguments, data, nodes)
  by <- c(if (!arguments$group_invariant) arguments$group, if (!arguments$invariant) arguments$time)
  blocks <- item_blocks(arguments, data, arguments$time, by, nodes)
  list(
    title = "Latent transition analysis", class = "trajmix_lta", allowed_ng = allowed_statuses,
    structure = new_mixture(with_factors(arguments$classmb, arguments$group), data),
    blocks = c(with_dropout(blocks, arguments$dropout, data, arguments$ng), list(chain))
  )
}

check_chain_arguments <- function(arguments) {
  problems <- c(
    "`invariant = FALSE` needs waves, and so `continuous = FALSE`." = arguments$continuous & !arguments$invariant,
    "`group_invariant = FALSE` needs a `group`." = !arguments$group_invariant & is.null(arguments$group),
    "`nodes` needs `random_intercept = TRUE`." = !is.null(arguments$nodes) & !arguments$random_intercept,
    "A random intercept needs all items to be binary or ordinal, with the default `family`." =
      arguments$random_intercept & length(arguments$family) > 0,
    "Dropout depends on the status here, so `lags` must be 0, or -1 for a status that nobody drops out of." =
      is.list(arguments$dropout) && any(arguments$dropout$lags > 0)
  )
  if (any(problems)) abort("argument", names(which(problems))[1])
}

# NULL if every move is allowed.
forbidden_moves <- function(forbidden, absorbing, ng) {
  if (is.null(forbidden)) forbidden <- matrix(FALSE, ng, ng)
  is_square <- is.logical(forbidden) && identical(dim(forbidden), c(ng, ng))
  if (!is_square || any(is.na(forbidden), diag(forbidden))) {
    abort_argument("forbidden", paste("a logical matrix,", ng, "by", ng, "with FALSE on its diagonal"), forbidden)
  }
  if (length(absorbing) > 0 && !all(is.numeric(absorbing), absorbing %in% seq_len(ng))) {
    abort_argument("absorbing", paste("statuses from 1 to", ng), absorbing)
  }
  forbidden <- unname(forbidden) | row(forbidden) %in% absorbing & row(forbidden) != col(forbidden)
  if (any(forbidden)) forbidden
}
