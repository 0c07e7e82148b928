#' Renumber or name the classes
#'
#' Gives the same fit with its classes in another order, under names, or with another reference for
#' the membership model. Nothing is refitted.
#'
#' @param fit A fit from trajmix, its [bootstrap_fit()], [sample_posterior()] or [pool_fits()], or
#'   [clusters][trajmix_clusters].
#' @param order Vector of the present classes, by number or name, in their new order: `c(2, 1)` makes
#'   class 2 the first.
#' @param names Character vector: a name for each class, in the new order. `class` columns are then
#'   factors; the names of parameters and of `prob` columns keep the numbers.
#' @param reference Number or name, in the new order, of the reference class. By default the first
#'   after a change of `order`, and otherwise unchanged.
#' @inheritParams class_predictors
#' @return An object of the same kind as `fit`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' relabel_classes(fit, order = 2:1, names = c("Rising", "Stable"), reference = "Stable")
#' @export
relabel_classes <- function(fit, order = NULL, names = NULL, reference = NULL, classes_of = 1) {
  if (is_clusters(fit)) {
    return(relabelled(fit, order, names, reference, permute_clusters))
  }
  relabel <- function(fit) {
    check_fit(fit)
    report_fit(focus_on(relabelled(focus_on(fit, classes_of), order, names, reference, permute_fit), 1))
  }
  if (inherits(fit, "trajmix_derived")) relabel_derived(fit, relabel, order, classes_of) else relabel(fit)
}

relabelled <- function(fit, order, names, reference, permute) {
  ng <- fit$model$ng
  if (!is.null(order)) {
    numbers <- class_numbers(fit, order)
    if (length(numbers) != ng || !setequal(numbers, seq_len(ng))) {
      abort_argument("order", paste("each of the", ng, "classes once"), order)
    }
    fit <- permute(fit, numbers)
  }
  if (!is.null(names)) fit$model$labels <- check_class_names(names, ng)
  if (!is.null(reference)) {
    fit$model$reference <- class_numbers(fit, reference)
    if (length(reference) != 1 || anyNA(fit$model$reference)) {
      abort_argument("reference", "the number or name of one class", reference)
    }
  }
  fit
}

against_first_classes <- function(fit) {
  report_fit(for_variables(fit, function(view) permute_fit(view, seq_len(view$model$ng))))
}

check_class_names <- function(names, ng) {
  if (!is.character(names) || length(names) != ng || anyNA(names) || anyDuplicated(names)) {
    abort_argument("names", paste(ng, "different strings"), names)
  }
  unname(names)
}

permute_fit <- function(fit, order) {
  model <- fit$model
  cells <- permuted_cells(model, order)
  columns <- cells$columns
  for (name in c("table", "index")) fit$parameters[[name]] <- fit$parameters[[name]][cells$rows, columns, drop = FALSE]
  model$structure <- permute_shares(model$structure, columns)
  is_moved <- vapply(model$blocks, function(block) block$step == model$step, NA)
  model$blocks[is_moved] <- permute_orders(model$blocks[is_moved], order)
  model[c("labels", "reference")] <- list(model$labels[order], 1L)
  fit$model <- model
  if (!is.null(fit$recipe)) fit$recipe <- permute_recipe(fit$recipe, order, which(is_moved), is.null(model$other))
  listed <- setdiff(names(Filter(Negate(is.null), fit$classes)), "entropy")
  fit$classes[listed] <- lapply(fit$classes[listed], repeat_rows, order)
  if (!is.null(fit$subjects)) fit$subjects$posterior <- fit$subjects$posterior[, columns, drop = FALSE]
  if (!is.null(fit$flows)) fit$flows <- lapply(fit$flows, permute_flows, order)
  fit
}

# Blocks and arguments hold what differs by class under these names alone.
permute_orders <- function(settings, order, ng = length(order)) {
  names <- if (is.null(names(settings))) character(length(settings)) else names(settings)
  is_by_class <- names %in% c("order", "orders", "lags") & lengths(settings) == ng & vapply(settings, is.numeric, NA)
  is_by_move <- names == "forbidden" & vapply(settings, is.matrix, NA)
  is_observed <- names == "observed" & lengths(settings) > 0 & !vapply(settings, is.object, NA)
  is_nested <- vapply(settings, is.list, NA) & !is_observed & !names %in% c("designs", "response")
  for (i in which(is_by_class)) settings[[i]] <- settings[[i]][order]
  for (i in which(is_by_move)) settings[[i]] <- settings[[i]][order, order, drop = FALSE]
  for (i in which(names == "absorbing" & lengths(settings) > 0)) settings[[i]] <- sort(match(settings[[i]], order))
  for (i in which(is_observed)) settings[[i]] <- moved_observed(settings[[i]], order)
  for (i in which(is_nested)) settings[[i]] <- permute_orders(settings[[i]], order, ng)
  settings
}

permute_recipe <- function(recipe, order, blocks, is_only_variable) {
  if (is_only_variable) {
    recipe$arguments <- permute_orders(recipe$arguments, order)
  } else {
    recipe$arguments$outcomes[blocks[1]] <- permute_orders(recipe$arguments$outcomes[blocks[1]], order)
    if (blocks[1] == 1) recipe$arguments["dropout"] <- permute_orders(recipe$arguments["dropout"], order)
  }
  recipe
}
