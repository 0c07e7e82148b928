#' Item probabilities and means by class
#'
#' The profile of each class or status over the items, as [summary()] tables it and [plot()] draws it. With a
#' random intercept, probabilities are averaged over it.
#'
#' @param fit A fit from [fit_lca()] or [fit_lta()], or its [bootstrap_fit()], [sample_posterior()] or
#'   [pool_fits()].
#' @param ... Not used: later arguments need their full names.
#' @param level Number: the confidence level.
#' @param by_category Logical: give every category of binary items and of numbered ordinal ones too? By
#'   default they have one row, for the "yes" or the mean.
#' @return A data frame with the group and wave (where items differ by them), `item`, `category` (`NA` for a
#'   mean), `class`, `estimate`, `std.error`, `conf.low`, `conf.high`, and whether the estimate is at a
#'   `boundary`, where it has no interval. It is `NA` where nobody in the class answered the item.
#' @examples
#' entry <- subset(survival::pbcseq, day == 0)
#' set.seed(1)
#' item_profiles(fit_lca(c("ascites", "hepato", "spiders", "edema"), entry, ng = 2))
#' @export
item_profiles <- function(fit, ..., by_category = FALSE, level = 0.95) {
  check_no_dots(...)
  profiles <- profile_table(answering_fit(fit), level, check_flag(by_category, "by_category"))
  beside(profiles$sets, profiles$values)
}

has_items <- function(model) {
  isTRUE(model$blocks[[1]]$is_item)
}

# The `values` of item_profiles() and, apart from them, the user's columns that tell their `sets`.
profile_table <- function(fit, level, by_category = FALSE) {
  check_fit(fit)
  if (!has_items(fit$model)) abort_model(fit, c("fit_lca", "fit_lta"), feature = "items")
  pieces <- lapply(listed_items(fit$model), function(block) {
    categories <- shown_categories(block, by_category)
    cells <- expand.grid(class = seq_len(block$ng), set = seq_len(nrow(block$set_values)), category = categories)
    bounds <- if (anyNA(categories)) block$bounds else c(0, 1)
    values_of <- function(fit, level) item_profile(fit, block$name, cells, bounds, level)
    list(sets = lapply(block$set_values, `[`, cells$set), values = pooled_table(fit, level, values_of, bounds))
  })
  values <- as_frame(stack_columns(lapply(pieces, `[[`, "values")))
  values$class <- class_column(fit, values$class)
  sets <- stack_columns(lapply(pieces, `[[`, "sets"))
  list(sets = dated_sets(fit, sets, nrow(values)), values = values)
}

# `cells` has the `class`, `set` and `category` of each value.
item_profile <- function(fit, name, cells, bounds, level) {
  block <- fit$model$blocks[[name]]
  rows <- block_rows(fit$model, match(name, names(fit$model$blocks)))
  parameters <- fit$parameters
  curves <- lapply(unique(cells$category), function(category) {
    block$category <- if (!is.na(category)) category
    mean_function(block, block$set_values, seq_len(nrow(block$set_values)))
  })
  values_at <- function(table) unlist(lapply(curves, function(curve) t(curve(table[rows, , drop = FALSE]))))
  found <- mark_bounds(propagate(parameters, values_at, rows), bounds)
  found <- blank_estimates(found, is.na(values_at(blanked_table(parameters))) | cells$class %in% block$observed$silent)
  normal <- bounded_limits(found$estimate, found$std.error, bounds, level)
  as_frame(c(
    list(item = rep(block$name, nrow(cells)), category = as.character(block$family$categories)[cells$category]),
    cells["class"], found[c("estimate", "std.error")],
    lapply(found_limits(found, TRUE, level, normal), replace, is.na(found$estimate), NA), found["boundary"]
  ))
}

# By number, or NA for the mean.
shown_categories <- function(block, by_category) {
  numbers <- seq_along(block$family$categories)
  if (length(numbers) > 0 && (by_category || !block$family$has_mean)) {
    return(numbers)
  }
  if (length(numbers) == 2) 2L else NA_integer_
}

# Estimates that have run to one of their `bounds` are put on it.
mark_bounds <- function(found, bounds) {
  edge <- ifelse(found$estimate - bounds[1] <= bounds[2] - found$estimate, bounds[1], bounds[2])
  distance <- abs(found$estimate - edge)
  found$boundary <- distance < 1e-7 | distance <= 0.01 * found$spread | found$is_saturated & distance < 1e-3
  found$estimate[found$boundary] <- edge[found$boundary]
  found$std.error[found$boundary] <- NA
  found
}

# Text for each row, as in "sex = f, wave = 2".
set_titles <- function(sets) {
  do.call(paste, c(unname(Map(paste, names(sets), "=", sets)), sep = ", "))
}

#' @export
part_sections.trajmix_indicator <- function(part, fit, level) {
  profiles <- profile_table(fit, level)
  values <- profiles$values
  labels <- c(list(Item = values$item, Answer = values$category), profiles$sets)
  section <- function(title, chosen, labels, ...) {
    grid_section(title, lapply(labels, `[`, chosen), values[chosen, ], is_brief = TRUE, ...)
  }
  is_mean <- is.na(values$category)
  estimates <- tidy(fit, conf.level = level)
  is_extra_zero <- estimates$part == "inflation" & estimates$term == "probability"
  spreads <- estimates[estimates$part %in% c("residual", "dispersion") | is_extra_zero, ]
  terms <- sub("^probability$", "probability of an extra zero", sub("^var\\(.*", "variance", spreads$term))
  list(
    probabilities = section("Item-response probabilities", !is_mean, labels, parts = "item", places = 2),
    fixed = section("Item means", is_mean, labels[-2], parts = "fixed"),
    variances = grid_section("Item spreads", list(Item = spreads$outcome, Term = terms), spreads),
    inflation = NULL
  )
}

#' @export
describe_part.trajmix_indicator <- function(part) {
  NULL
}

# Lines for the head of a summary, in which items of one kind are named together.
describe_items <- function(model) {
  if (!has_items(model)) {
    return(NULL)
  }
  kinds <- vapply(listed_items(model), item_kind, "")
  by_kind <- split(names(kinds), in_first_order(kinds))
  lists <- vapply(by_kind, a_few, "", show = identity, most = 12)
  by <- model$blocks[[1]]$by
  c(
    Items = paste0(lists, " (", names(lists), ")", collapse = "; "),
    Observed = describe_marks(model),
    Measurement = if (length(c(by, model$group)) > 0) {
      if (length(by) > 0) paste("differs by", paste(by, collapse = " and ")) else paste("invariant over", model$group)
    }
  )
}

item_kind <- function(block) {
  categories <- block$family$categories
  if (length(categories) == 2) {
    return(paste0("binary, yes = ", show_values(categories[2])))
  }
  if (inherits(block, "trajmix_item")) {
    return(counted(length(categories), "category", "categories"))
  }
  title <- c(block$family$title, "normal")[1]
  paste0(title, if (block$residual == "class" && block$ng > 1) ", a spread for each class")
}

# A row for each group that has its own parameters, as new data.
shared_sets <- function(fit, outcome) {
  sets <- lapply(outcome_views(fit, outcome), function(view) focused_block(view)$set_values)
  if (length(unique(sets)) > 1) {
    abort("argument", "Some groups did not answer all items. Choose an `outcome`, or use `item_profiles()`.")
  }
  dated_sets(fit, sets[[1]], nrow(sets[[1]]))
}

dated_sets <- function(fit, sets, rows) {
  as_frame(Map(function(column, name) with_dates(fit, column, name), sets, names(sets)), rows)
}
