#' Choose the polynomial order of each group
#'
#' Searches the orders of a group-based model, for the number of groups that it has.
#'
#' @details
#' `"BIC"` starts from the orders of `fit`. It tries every other order for each group in turn, keeps the best,
#' and goes round until nothing changes. `"backward"` starts with `max_order` in every group. It then drops, one
#' at a time, the highest term with the largest Wald p-value above `alpha`. A term at a boundary has no Wald
#' test, and is judged by the likelihood ratio.
#'
#' Each step starts from the fit before it, so groups keep their numbers along the path. The last model gets the
#' whole search. If that finds a better maximum, the steps go on from there. In the end, groups with the same orders
#' are numbered by size. A group of order -1 stays as it is.
#'
#' The standard errors and p-values of the chosen fit take no account of the choice.
#'
#' @inheritParams enumerate_classes
#' @param fit A fit of [fit_gbtm()], or any fit with a [gbtm_outcome()].
#' @param method String: `"BIC"` or `"backward"`.
#' @param ... Not used: later arguments need their full names.
#' @param min_order,max_order Whole numbers from 0 to 5. Orders stay below the number of distinct times.
#' @param alpha Number: the significance level of `"backward"`.
#' @param outcome Number or name of one of several outcomes. By default all that are group-based.
#' @return A list of class `trajmix_shapes`, with `print()`, `plot()` and `tidy()` methods. It has the chosen
#'   `fit`, its `orders` by outcome, the `method`, and the `path`, which `tidy()` gives. That has a row for every
#'   model tried: the `step` that it belongs to, the `change`, the `orders`, `logLik`, `df`, `BIC`, the `p.value` of
#'   a dropped term, and whether it `converged` and was `accepted`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' shapes <- select_shapes(fit_gbtm(log(bili) ~ 1, pbc, "id", "year", ng = 3))
#' shapes
#' shapes$fit
#' @export
select_shapes <- function(fit, method = c("BIC", "backward"), ..., min_order = 0, max_order = 3, alpha = 0.05,
                          outcome = NULL, control = NULL) {
  check_no_dots(...)
  check_has_data(fit)
  method <- check_choice(method)
  max_order <- check_count(max_order, "max_order", least = 0, most = 5)
  min_order <- check_count(min_order, "min_order", least = 0, most = max_order)
  job <- list(control = refit_control(control, fit), caller = parent.frame(), alpha = check_fraction(alpha, "alpha"))
  job$allowed <- allowed_orders(fit, outcome, min_order, max_order, job$caller)
  if (lacks_a_class(fit)) abort("not_converged", "`fit` has no distinct classes. Choose their number first.")
  orders <- shape_orders(fit, job)
  first <- Map(function(own, allowed) {
    ifelse(own < 0, own, if (method == "backward") max(allowed) else pmin(pmax(own, min(allowed)), max(allowed)))
  }, orders, job$allowed)
  state <- with_step(list(), reshaped_fit(fit, first, job, with_search = !identical(first, orders)), "start", job)
  repeat {
    state <- if (method == "BIC") shapes_by_bic(state, job) else shapes_backward(state, job)
    searched <- reshaped_fit(state$fit, shape_orders(state$fit, job), job, with_search = TRUE)
    gain <- search_height(searched) - search_height(state$fit)
    if (!is_converged(searched) || is_converged(state$fit) && gain < 0.01) break
    state <- with_step(state, searched, "a better maximum", job)
  }
  chosen <- if (gain > -0.01) searched else state$fit
  chosen <- report_fit(for_variables(chosen, order_by_size))
  raise_cautions(fit_cautions(chosen))
  shapes <- list(fit = chosen, orders = shape_orders(chosen, job), method = method, path = state$path)
  structure(shapes, class = "trajmix_shapes")
}

# The orders to try, by the name of the outcome.
allowed_orders <- function(fit, outcome, least, most, caller) {
  outcomes <- recipe_outcomes(open_recipe(fit, caller))
  blocks <- fit$model$blocks
  chosen <- Filter(function(i) {
    is_group_based(outcomes[[i]]) && !has_own_curve(outcomes[[i]], blocks[[i]], fit)
  }, intersect(seq_along(outcomes), if (is.null(outcome)) seq_along(outcomes) else outcome_number(fit, outcome)))
  if (length(chosen) == 0) {
    abort(
      "argument", "Only a group-based outcome whose formula has no term in time has an `order` for each group. ",
      "Compare other shapes with `update()` and `compare_models()`."
    )
  }
  frame <- own_frame(fit)
  lapply(stats::setNames(chosen, names(blocks)[chosen]), function(i) {
    visits <- frame$visits[[i]]
    times <- visits$data[[blocks[[i]]$time]][frame$weights[visits$subject] > 0]
    unique(pmin(least:most, length(unique(signif(times, 12))) - 1L))
  })
}

shape_orders <- function(fit, job) {
  lapply(fit$model$blocks[names(job$allowed)], function(block) block$powers$orders)
}

# The fit with other `orders`, started from the nearest curves that they allow.
reshaped_fit <- function(fit, orders, job, with_search = FALSE) {
  recipe <- open_recipe(fit, job$caller)
  outcomes <- recipe_outcomes(recipe)
  fit <- against_first_classes(fit)
  table <- fit$parameters$table
  for (name in names(orders)) {
    number <- outcome_number(fit, name)
    outcomes[[number]]$order <- orders[[name]]
    table <- without_higher_terms(table, fit$model, number, orders[[name]])
  }
  start <- warm_start("supplied", with_search = with_search, function(model, spec) {
    guess <- initial_parameters(model)$table
    labels <- group_labels(model_groups(model, guess))
    models <- with_common_effects(fit$model, model)
    values <- unname(free_values(models$from, table)[labels$name[labels$free]])
    list(table_from_coefficients(models$to, guess, replace(values, is.na(values), 0)))
  })
  fit_recipe(with_recipe_outcomes(recipe, outcomes), fit, start, job$control, job$caller)
}

# The conditioned powers are orthogonal, so a curve without the higher ones is its least-squares projection.
without_higher_terms <- function(table, model, number, orders) {
  block <- model$blocks[[number]]
  orders <- orders[class_values(block, ncol(table))]
  is_dropped <- outer(block$fixed$degree, orders, function(degree, order) degree > order & order >= 0)
  for (own in consecutive(rep(nrow(is_dropped), max(1, length(block$family$prefixes))))) {
    rows <- table_rows(model)[[number + 1]][own]
    table[rows, ] <- ifelse(is_dropped, -block$fixed$centre / block$fixed$scale, table[rows, ])
  }
  table
}

# A `state` has the present `fit` and the `path` to it. This adds a model that was tried.
with_step <- function(state, fit, change, job, accepted = TRUE, p.value = NA_real_) {
  row <- data.frame(
    step = sum(state$path$accepted), change = change, orders = orders_text(shape_orders(fit, job)),
    glance(fit)[c("logLik", "df", "BIC")], p.value = p.value, converged = is_converged(fit), accepted = accepted
  )
  list(fit = if (accepted) fit else state$fit, path = rbind(state$path, row))
}

orders_text <- function(orders) {
  paste(vapply(orders, paste, "", collapse = " "), collapse = "; ")
}

# The `outcome`, `class` and `order` of each curve.
shaped_groups <- function(orders) {
  groups <- data.frame(
    outcome = rep(names(orders), lengths(orders)), class = sequence(lengths(orders)), order = unlist(orders)
  )
  lapply(which(groups$order >= 0), function(i) as.list(groups[i, ]))
}

with_order <- function(orders, group, order) {
  orders[[group$outcome]][group$class] <- order
  orders
}

describe_reshaping <- function(group, order, job) {
  outcome <- if (length(job$allowed) > 1) paste0(group$outcome, ", ")
  paste0(outcome, "group ", group$class, ": ", group$order, " to ", order)
}

shapes_by_bic <- function(state, job) {
  seen <- orders_text(shape_orders(state$fit, job))
  repeat {
    steps <- sum(state$path$accepted)
    for (group in shaped_groups(shape_orders(state$fit, job))) {
      options <- lapply(job$allowed[[group$outcome]], with_order, orders = shape_orders(state$fit, job), group = group)
      options <- options[!vapply(options, orders_text, "") %in% seen]
      seen <- c(seen, vapply(options, orders_text, ""))
      state <- with_best_option(state, options, group, job)
    }
    if (sum(state$path$accepted) == steps) {
      return(state)
    }
  }
}

with_best_option <- function(state, options, group, job) {
  fits <- c(list(state$fit), lapply(options, reshaped_fit, fit = state$fit, job = job))
  best <- which.min(vapply(fits, function(fit) if (is_converged(fit)) stats::BIC(fit) else Inf, 0)) - 1
  for (i in order(seq_along(options) == best)) {
    change <- describe_reshaping(group, options[[i]][[group$outcome]][group$class], job)
    state <- with_step(state, fits[[i + 1]], change, job, accepted = i == best)
  }
  state
}

shapes_backward <- function(state, job) {
  repeat {
    orders <- shape_orders(state$fit, job)
    groups <- Filter(function(group) group$order > min(job$allowed[[group$outcome]]), shaped_groups(orders))
    lowered <- function(group) reshaped_fit(state$fit, with_order(orders, group, group$order - 1L), job)
    p <- vapply(groups, highest_term_p, 0, state$fit, lowered)
    steps <- sum(state$path$accepted)
    for (i in intersect(order(-p), which(p > job$alpha))) {
      fit <- lowered(groups[[i]])
      change <- describe_reshaping(groups[[i]], groups[[i]]$order - 1, job)
      state <- with_step(state, fit, change, job, accepted = is_converged(fit) || !is_converged(state$fit), p[i])
      if (sum(state$path$accepted) > steps) break
    }
    if (sum(state$path$accepted) == steps) {
      return(state)
    }
  }
}

# A nominal outcome has the term once for each category after the first.
highest_term_p <- function(group, fit, lowered) {
  term <- names(fit$model$blocks[[group$outcome]]$powers$degrees)[group$order]
  fixed <- fit$estimates[fit$estimates$part == "fixed", ]
  own <- fixed[fixed$outcome %in% group$outcome & fixed$class %in% c(0, group$class) & fixed$source %in% term, ]
  statistic <- wald_statistic(own, fit)
  if (is.na(statistic)) statistic <- 2 * (fit$loglik - lowered(group)$loglik)
  stats::pchisq(statistic, nrow(own), lower.tail = FALSE)
}
