#' Fit a latent class analysis
#'
#' Finds classes of subjects within which their answers to some items are independent. With continuous
#' items it is a latent profile analysis. The call searches for the best maximum by itself.
#'
#' @details
#' # Items
#' An item is categorical unless `family` says otherwise: each class has its own probability for each
#' category, which suits binary, nominal and ordinal items alike. Any coding will do (see [families] for
#' which of two values is the "yes"). A missing answer costs only itself, and a category that nobody
#' chose is dropped. A number such as 9 or -99, far from an item's others, is refused as a likely code for
#' missing: make it `NA`, or the item a factor. A probability of 0 or 1 is marked as at a boundary, and spoils no
#' other standard error. [item_profiles()] gives the probabilities and means with intervals, and [plot()] draws them.
#' [coef()] and [tidy()] list the other items before the categorical ones.
#'
#' # Observed classes
#' `observed = list(dead = c(yes = 3))` says that those who answer "yes" to the item `dead` are in class 3, and
#' those who answer otherwise are not. Name an answer as it prints, as in `c("1" = 3)` or `c("TRUE" = 3)`. Several
#' answers may each have a class. Their probabilities are fixed at 1 there and 0 elsewhere, and are no parameters.
#'
#' Where none of its known members answered another item, the class has no parameters for that item and [simulate()]
#' gives it no answers. The revealing item must then be present wherever that one is. Otherwise it may be missing,
#' and the class is inferred. `ng` counts observed classes too, and [enumerate_classes()] keeps them.
#'
#' # Groups
#' With `group`, each group has its own class shares. With `group_invariant = FALSE` it has its own item
#' probabilities or means too; [anova()] of the two fits tests measurement invariance. Groups always share
#' variances, dispersions and the spacing of an ordinal family's thresholds.
#'
#' # Checks
#' [goodness_of_fit()] tests the fit to the table of answers, and [bivariate_residuals()] finds items that
#' depend on each other within classes. A model that is not identified raises a warning: see
#' [identification()].
#'
#' @inheritSection fit_lcmm Standard errors
#' @inheritParams fit_lcmm
#' @param items Character vector: the columns of the items.
#' @param data Data frame with one row for each subject or, with `freq`, for each pattern of answers.
#' @param family One family for all items, or a list of families named by item, in which items that are
#'   left out are categorical. A family is `"categorical"`, `gaussian()`, or any of the [families].
#' @param residual String: the variance or dispersion of an item that has one is `"equal"` in all
#'   classes, or differs by `"class"`.
#' @param observed List with one element, named by a categorical item: class numbers, named by the answers that
#'   reveal them.
#' @param group String: a column of observed groups, such as sex or country.
#' @param group_invariant Logical: do the groups share their item parameters?
#' @param subject String: a column of ids. Without one, subjects go by their `row` numbers.
#' @param freq String: a column with the number of subjects that each row stands for.
#' @return A list of class `trajmix_lca` and `trajmix_fit`, with the methods that [fit_lcmm()] lists.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' summary(fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2, classmb = ~age))
#' @export
fit_lca <- function(items, data, ng = 1, ..., classmb = ~1, family = "categorical", residual = c("equal", "class"),
                    observed = NULL, group = NULL, group_invariant = TRUE, subject = NULL, weights = NULL, freq = NULL,
                    cluster = NULL, prior = NULL, start = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_data_frame(data, "data")
  arguments <- list(
    items = check_items(items), ng = check_class_count(ng), classmb = check_formula(classmb, "classmb", sides = 1),
    family = item_families(family, items), residual = check_choice(residual), group = check_column_name(group, "group"),
    group_invariant = check_flag(group_invariant, "group_invariant"), subject = check_column_name(subject, "subject"),
    weights = check_column_name(weights, "weights"), freq = check_column_name(freq, "freq"),
    cluster = check_column_name(cluster, "cluster"), observed = check_observed(observed, items, family, ng),
    prior = check_prior(prior)
  )
  if (!group_invariant && is.null(group)) abort("argument", "`group_invariant = FALSE` needs a `group`.")
  model <- c(arguments[c("ng", "group", "weights", "freq", "cluster", "prior")], list(
    title = "Latent class analysis", class = "trajmix_lca", is_timeless = TRUE, numbers_rows = is.null(subject),
    structure = new_mixture(with_factors(arguments$classmb, group), data),
    blocks = item_blocks(arguments, data, NULL, if (!group_invariant) group)
  ))
  model$subject <- if (is.null(subject)) utils::tail(make.unique(c(model_columns(model), "row")), 1) else subject
  with_recipe(fit_model(model, data, start, check_control(control)), "fit_lca", match.call(), arguments)
}
