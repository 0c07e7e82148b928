# Subjects' own curves, given their measurements.

predict_subjects <- function(views, newdata, history, given) {
  groups <- if (shares_posterior(views[[1]])) list(views) else lapply(views, list)
  unlist(lapply(groups, own_curves, newdata, history, given), recursive = FALSE)
}

# Given the class, an item without a random intercept is independent of the subject's other answers.
shares_posterior <- function(fit) {
  has_items(fit$model) && all(vapply(outcome_blocks(fit$model), function(block) is.null(block$nodes), NA))
}

# For `views` that have one frame and one posterior.
own_curves <- function(views, newdata, history, given) {
  views <- lapply(views, restrict_fit, given, is_new = !is.null(history) || has_outcomes(views[[1]]$model, newdata))
  fit <- views[[1]]
  if (!is.null(newdata)) take_columns(newdata, mean_columns(focused_block(fit)), "newdata")
  if (!is.null(newdata) && has_chain(fit)) check_on_waves(fit, newdata)
  frame <- curve_frame(fit, newdata, history)
  shown <- if (is.null(newdata)) fit$data else newdata
  units <- lapply(views, function(view) class_units(fit$model, frame, view$model$focus))
  with_class_curves(views, frame, function(at, sources) {
    curves <- propagate_each(fit$parameters, one_sided = TRUE, function(table) {
      state <- at(table)
      Map(mix_classes, state$means, list(state$posterior), sources, units)
    })
    state <- at(fit$parameters$table)
    Map(function(view, curve, mean, source, unit) {
      squares <- state$variance + (mean[source, , drop = FALSE] - curve$estimate)^2
      list(
        estimate = curve$estimate, bounds = mean_bounds(view), by_class = FALSE, mixes_classes = TRUE, shown = shown,
        std.error = sqrt(curve$std.error^2 + mix_classes(squares, state$posterior, unit = unit)),
        number = match(seq_len(nrow(shown)), frame$visits[[view$model$focus]]$rows)
      )
    }, views, curves, state$means, sources, units)
  })
}

# As with_smoother(), with a list of the `means` of the views. The `action` is also given their rows for each visit.
with_class_curves <- function(views, frame, action) {
  fit <- views[[1]]
  visits <- lapply(views, function(view) frame$visits[[view$model$focus]])
  if (!shares_posterior(fit)) {
    return(with_smoother(fit, frame, function(at) {
      action(sources = list(seq_along(visits[[1]]$rows)), function(table) {
        state <- at(table)
        c(state, list(means = list(state$mean)))
      })
    }))
  }
  means <- Map(distinct_means, views, visits)
  with_posterior(fit, frame, function(posterior_at) {
    action(sources = lapply(means, `[[`, "source"), function(table) {
      list(means = lapply(means, function(mean) mean$at(table)), variance = 0, posterior = posterior_at(table))
    })
  })
}

# A frame whose first rows are those of `newdata`, unmeasured, followed by the history. They are one
# and the same where `newdata` is its own history.
curve_frame <- function(fit, newdata, history) {
  model <- fit$model
  if (is.null(newdata) && is.null(history)) {
    return(fit_frame(fit))
  }
  if (is.null(newdata)) abort("argument", "With `history`, give the rows to predict as `newdata`.")
  model <- without_sampling(model)
  if (is.null(history) && has_outcomes(model, newdata)) {
    data <- plain_frame(model, new_history(model, newdata))
  } else {
    if (is.null(history)) check_has_data(fit)
    past <- plain_frame(model, new_history(model, if (is.null(history)) fitted_rows(fit) else history, "history"))
    data <- with_history(fit, newdata, past)
  }
  frame <- with_classed_visits(model, read_frame(model, data, fitting = FALSE, keep_unmeasured = TRUE))
  # An error in a value must name its row of `newdata` or `history`, and not that of the two together.
  as_given <- frame
  for (i in seq_along(frame$visits)) as_given$visits[[i]]$rows <- data[[ncol(data)]][frame$visits[[i]]$rows]
  replace(frame, "matrices", with_matrices(as_given, model)["matrices"])
}

# The plain rows of `newdata`, and below them those of the `past`.
with_history <- function(fit, newdata, past, ...) UseMethod("with_history", last_block(fit$model))

# `newdata` may also give values of the `further` columns.
#' @export
with_history.default <- function(fit, newdata, past, further = NULL, ...) {
  model <- without_sampling(fit$model)
  needed <- c(model$subject, mean_columns(focused_block(fit)))
  optional <- intersect(c(subject_level_columns(model), further), names(newdata))
  wanted <- new_columns(model, newdata, union(needed, optional), model_designs(model))
  stack_history(plain_frame(model, wanted), past, model$subject)
}

# The last column numbers the rows.
plain_frame <- function(model, data) {
  key <- subject_keys(data[[model$subject]], model$subject)
  data <- plain_columns(data[setdiff(names(data), model$subject)], model$codes)
  check_no_orphans(key, data, model$subject)
  data[[model$subject]] <- key
  data[[utils::tail(make.unique(c(model_columns(model), "row")), 1)]] <- seq_along(key)
  data
}

stack_history <- function(wanted, past, subject) {
  ids <- comparable_ids(wanted[[subject]], past[[subject]])
  wanted[[subject]] <- ids[[1]]
  past[[subject]] <- ids[[2]]
  unknown <- setdiff(wanted[[subject]], c(past[[subject]], NA))
  if (length(unknown) > 0) {
    abort(
      "id", "There are no measurements of ", naming("subject", unknown), ". Give them as `history`, ",
      "or put the outcome in `newdata`."
    )
  }
  past <- take_rows(past, which(past[[subject]] %in% wanted[[subject]]))
  as_frame(Map(function(column, name) {
    first <- if (name %in% names(wanted)) wanted[[name]] else rep(NA, nrow(wanted))
    if (is_text(column)) factor_stack(first, column) else c(first, column)
  }, past, names(past)))
}

factor_stack <- function(first, second) {
  stacked <- c(as.character(first), as.character(second))
  if (is.factor(second)) factor(stacked, union(levels(second), stacked)) else stacked
}
