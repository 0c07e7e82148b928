#' Is a model identified?
#'
#' A model is locally identified if no other estimates nearby fit equally well. Counting degrees of freedom is not
#' enough: four binary items and three classes leave one, and are not identified. A fit warns of that by itself.
#'
#' @details
#' For [fit_lca()] the `rank` is that of the Jacobian of the pattern probabilities. It is taken at arbitrary parameter
#' values, where it is as high as the model allows, with the fit's groups, covariates and ways of leaving items
#' unanswered. The rows of the Jacobian are those of some thousand patterns drawn from the model, so the cost does
#' not grow with the size of the table.
#'
#' A model of full rank can still fail at its estimates, as when two classes are alike. That shows in the
#' curvature of the likelihood, and is counted as `undetermined`.
#'
#' For other models the `rank` is that of this curvature, the observed information, so it speaks only of these data
#' at these estimates. An estimate at a boundary may lower it without harm, but may also hide a ridge that ends there.
#' So where only such estimates lower it, `identified` is `NA`. With a `prior`, the curvature includes the prior's.
#'
#' @param fit A fit from trajmix.
#' @return A data frame of one row: the number of `parameters`, the `rank`, the number of estimates at a
#'   `boundary`, the number of others that are `undetermined`, and whether the fit is `identified`.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' identification(fit_lca(c("ascites", "hepato", "spiders"), entry, ng = 2))
#' @export
identification <- function(fit) {
  check_has_data(fit)
  found <- model_rank(fit)
  free <- fit$estimates[fit$estimates$free, ]
  table <- data.frame(
    parameters = nrow(free), rank = found$rank, boundary = sum(free$boundary),
    undetermined = sum(!free$boundary & !free$idle & is.na(free$std.error))
  )
  table$identified <- is.null(found$fault) && table$undetermined == 0
  fault <- c(found$fault, if (!table$identified) "These data do not determine all the estimates. Simplify the model.")
  if (table$identified && table$rank < table$parameters) table$identified <- NA
  new_result(table, "trajmix_identification", "Identification", unname(c(utils::head(fault, 1), found$notes)))
}

# The `rank`, any `fault` that it shows, and `notes` on how far it can be trusted.
model_rank <- function(fit) UseMethod("model_rank")

#' @export
model_rank.trajmix_lca <- function(fit) {
  rank <- jacobian_rank(fit, fit_frame(fit))
  list(rank = rank, fault = if (rank < nrow(fit$vcov)) rank_caution(rank, nrow(fit$vcov)))
}

#' @export
model_rank.default <- function(fit) {
  list(rank = ncol(fit$parameters$information_root), notes = c(
    "The rank is that of the information at the estimates.",
    if (any(fit$estimates$boundary)) "Estimates at a boundary may lower it, and it then cannot show identification.",
    if (is_penalised(fit)) "It includes the prior, which may determine what the data do not.",
    if (!is_converged(fit)) "The fit is not at a proper maximum, so it is only a rough guide."
  ))
}

rank_caution <- function(rank, parameters) {
  caution(
    "not_identified", "The model is not identified: it has ", counted(parameters, "parameter"), ", but these items ",
    "can determine only ", rank, ", so other estimates fit equally well. Fit fewer classes, or add items."
  )
}

# The curvature at the estimates can hide a ridge that ends at a boundary, so small models have their rank taken.
identification_caution <- function(fit) {
  sizes <- category_counts(fit$model)
  is_checked <- inherits(fit, "trajmix_lca") && !fit$evaluated_only && all(sizes > 0)
  if (!is_checked || is.null(observed_classes(fit$model)) && has_kruskal_split(sizes, fit$model$ng)) {
    return(NULL)
  }
  model_rank(fit)$fault
}

# Enough for identification (Allman, Matias and Rhodes 2009): three sets of items whose numbers of patterns,
# each counted up to `ng`, sum to 2 ng + 2.
has_kruskal_split <- function(sizes, ng) {
  patterns <- c(1, 1, 1)
  for (size in sort(sizes, decreasing = TRUE)) patterns[which.min(patterns)] <- min(patterns) * size
  ng == 1 || sum(pmin(patterns, ng)) >= 2 * ng + 2
}

# A subject's scores are the row of the Jacobian for their pattern, over its probability.
jacobian_rank <- function(fit, frame) {
  rows <- frame$first[typical_subjects(fit, frame)]
  fit$model <- without_sampling(fit$model)
  fit$subjects <- NULL
  fit$data <- copy_rows(fit$data, rows)
  fit$data[[fit$model$subject]] <- seq_along(rows)
  fit$parameters$table <- arbitrary_table(fit$model, fit$parameters$index)
  fit$data[names(fit$model$blocks)] <- stats::simulate(fit, seed = 1)$sim_1
  scores <- free_scores(fit, fit_frame(fit))
  values <- svd(sweep(scores, 2, pmax(sqrt(colSums(scores^2)), 1e-300), "/"), 0, 0)$d
  sum(values > 1e-9 * values[1])
}

# Far from any boundary, and with no relation between its cells.
arbitrary_table <- function(model, index) {
  table <- initial_parameters(model)$table
  table[row(table) %in% marked_rows(model, "of_answers") & index > 0] <- 0
  reach <- replace(rep(1.5, nrow(table)), c(table_rows(model)[[1]], covariance_rows(model)), 0.2)
  table + reach * sin(index^2)
}

# Subjects, each many times over, who have between them every covariate, and in each group every item and
# the fullest ways of answering.
typical_subjects <- function(fit, frame) {
  answered <- !is.na(answer_codes(fit$model, frame))
  fullest <- setdiff(order(-rowSums(answered)), which(frame$weights == 0))
  design <- part_spec(fit$model$structure, frame$matrices[[1]])$design[fullest, , drop = FALSE]
  spanning <- fullest[qr(t(design), LAPACK = TRUE)$pivot[seq_len(ncol(design))]]
  groups <- split(fullest, group_numbers(fit$model, frame)[fullest])
  unlist(lapply(groups, function(own) {
    ways <- own[!duplicated(answered[own, , drop = FALSE])]
    by_item <- ways[apply(answered[ways, , drop = FALSE], 2, which.max)]
    chosen <- unique(c(utils::head(ways, 50), by_item, intersect(spanning, own), evenly_spaced(own, 20)))
    rep_len(chosen, max(30 * length(chosen), 10 * nrow(fit$vcov) %/% length(groups)))
  }), use.names = FALSE)
}
