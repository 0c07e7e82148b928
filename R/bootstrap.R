#' Bootstrap a fit
#'
#' Resamples subjects, or clusters where the fit has them, and refits the whole model to each sample. This
#' gives intervals that do not rest on a quadratic likelihood, and shows how stable each class is.
#'
#' @details
#' # The refits
#' Spline knots, centres and categories stay those of the fit, so that parameters keep their meaning. By
#' default a refit starts at the estimates and at three random perturbations of them, and goes on perturbing
#' while that improves it. `search = "full"` adds the whole search of the fit, which also finds rival
#' solutions far from it, and takes about ten times as long. Each group keeps its `order`: where that search
#' would exchange them, the default refit stands. A refit that does not converge, or has no
#' distinct classes, has failed: it is counted, and is in no interval.
#'
#' # Aligning the classes
#' Each refit classifies all the fitted subjects. Its classes are matched to the fit's by the assignment with
#' the most overlap, which runs from 0 for no common member to 1 for the same probabilities: see
#' `vignette("methods")`. A replicate is *ambiguous* if some class overlaps more with another than with its match.
#' Such replicates stay in the intervals, since leaving them out would hide the uncertainty that they show.
#'
#' A class's *stability* is its mean overlap with its match: 1 if it always has the same members. It has
#' *dissolved* in a replicate where the overlap is below 0.5 (Hennig 2007).
#'
#' @inheritSection test_classes Replicates
#' @param fit A fit from trajmix.
#' @param replicates Whole number of samples.
#' @param ... Not used: later arguments need their full names.
#' @param search String: `"nearby"` or `"full"`.
#' @param control The result of [trajmix_control()]. By default that of `fit`.
#' @return A list of class `trajmix_bootstrap` and `trajmix_draws`, with the `fit`, a data frame of the
#'   `replicates` (whether each `failed` or was `ambiguous`), and one of the `stability` of the classes.
#'   [tidy.trajmix_draws()] lists its methods. `plot()` shows each class's overlap with its replicates or, given a
#'   `type`, that plot of the fit with intervals from the replicates.
#' @references Hennig C (2007). Cluster-wise assessment of cluster stability. *Computational Statistics &
#'   Data Analysis* 52, 258-271.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' boot <- bootstrap_fit(fit, replicates = 50)
#' boot
#' tidy(boot)
#' predict(boot, data.frame(year = c(0, 5)))
#' @export
bootstrap_fit <- function(fit, replicates = 500, ..., search = c("nearby", "full"), control = fit$control) {
  check_no_dots(...)
  check_has_data(fit)
  replicates <- check_count(replicates, "replicates", least = 2)
  search <- check_choice(search)
  check_converged(fit)
  results <- run_replicates(replicates, bootstrap_task(fit, search), check_control(control))
  refits <- successes(results)
  failed <- has_failed(results)
  overlap <- do.call(rbind, lapply(refits, `[[`, "overlap"))
  boot <- list(
    fit = fit, tables = lapply(refits, `[[`, "table"), shares = lapply(refits, `[[`, "shares"), overlap = overlap,
    replicates = as_frame(list(
      replicate = seq_len(replicates), failed = failed,
      ambiguous = replace(rep(NA, replicates), !failed, vapply(refits, `[[`, NA, "is_ambiguous"))
    )),
    stability = beside(all_classes(fit), list(stability = colMeans(overlap), dissolved = colMeans(overlap < 0.5)))
  )
  if (mean(failed) > 0.1) {
    raise_cautions(caution(
      "failed_replicates", sum(failed), " of ", replicates, " refits failed, so the intervals may be too narrow. ",
      "The first: ", conditionMessage(results[[which.max(failed)]])
    ))
  }
  structure(boot, class = c("trajmix_bootstrap", "trajmix_draws", "trajmix_derived"))
}

# The `class` of each class of each variable and, where there are two, its `outcome`.
all_classes <- function(fit) {
  table <- tidy(fit, conf.int = FALSE)
  table <- table[table$part == "share", c(if (!is.null(fit$model$other)) "outcome", "class"), drop = FALSE]
  if (fit$model$ng == 1) list(class = class_column(fit, 1)) else table
}

# A sample is the same data under other weights.
bootstrap_task <- function(fit, search) {
  frame <- fit_frame(fit)
  spec <- engine_spec(fit$model, frame)
  original <- original_solution(fit, frame)
  frame <- frame[c("weights", "counts", "cluster", "subjects")]
  fit <- NULL
  function(i, control) {
    weights <- resampled_weights(frame)
    refit <- aligned_refit(original, replace(spec, "weights", list(weights)), frame$subjects, search, control)
    c(refit, list(shares = share_function(spec, weights)(refit$table)))
  }
}

aligned_refit <- function(original, spec, subjects, search, control) {
  refit <- refit_table(original$variables[[1]], spec, subjects, original$parameters, search, control)
  size <- dim(refit$table)
  aligned <- align_table(refit$posterior, size, original)
  # A solution that gives the orders to other groups is of another model, whose parameters are not the fit's.
  if (search == "full" && any(aligned$places != align_table(refit$posterior, size, of_one_kind(original))$places)) {
    return(aligned_refit(original, spec, subjects, "nearby", control))
  }
  c(aligned[c("overlap", "is_ambiguous")], list(table = array(refit$table[aligned$places], size)))
}

resampled_weights <- function(frame) {
  if (is.null(frame$cluster)) {
    return(frame$weights / pmax(frame$counts, 1) * c(stats::rmultinom(1, sum(frame$counts), frame$counts)))
  }
  cluster <- match(frame$cluster, unique(frame$cluster[frame$weights > 0]), nomatch = 1)
  frame$weights * stats::rmultinom(1, max(cluster), rep(1, max(cluster)))[cluster]
}

nearby_starts <- 3L

# The best `table` from a start at the `parameters`, and the `posterior` that it gives everyone.
refit_table <- function(model, spec, subjects, parameters, search, control) {
  control <- settle_control(control, max(class_counts(model)), FALSE, length(spec$weights))
  with_engine(spec, control, function(engine) {
    runs <- with_search_engine(engine, spec, control, function(engine) {
      if (search == "full") {
        return(search_model(engine, model, spec, search_parameters(model), list(parameters$table), control))
      }
      control$starts <- nearby_starts
      search_with_progress(engine, parameters, list(parameters$table), control, is_nearby = TRUE)
    })
    best <- order(runs$rank, -runs$loglik)[1]
    # The start at the estimates keeps their signs and scales, where those are arbitrary.
    if (same_maximum(runs, runs$loglik[best], runs$fate[best])[1]) best <- 1
    if (runs$fate[best] != "converged") abort("failed", "The refit ended as \"", runs$fate[best], "\".")
    parameters$table <- runs$tables[[best]]
    if (best != 1) parameters$table <- settle_labels(engine, model, spec, subjects, parameters, FALSE)
    c(parameters["table"], subject_results(engine, parameters, "posterior"))
  })
}

#' @export
print.trajmix_bootstrap <- function(x, ...) {
  check_customary_dots(...)
  writeLines(c(bootstrap_title(x), "", describe_replicates(x$replicates)))
  stability <- x$stability
  print_table("Stability of the classes", left = 1, list(
    Class = trimws(paste(stability$outcome, stability$class)), `Mean overlap` = decimals(stability$stability, 2),
    `Dissolved, %` = percent(stability$dissolved)
  ))
  print_notes(few_replicates_note(x))
  invisible(x)
}

bootstrap_title <- function(boot) {
  paste(boot$fit$model$title, "bootstrapped by", if (is.null(boot$fit$model$cluster)) "subject" else "cluster")
}

describe_replicates <- function(replicates) {
  paste0(
    counted(nrow(replicates), "replicate"), ": ", sum(replicates$failed), " failed, ",
    sum(replicates$ambiguous, na.rm = TRUE), " with ambiguous classes"
  )
}

few_replicates_note <- function(boot) {
  if (length(boot$tables) < 39) "With fewer than 39 replicates, 95% limits are their range, and too narrow."
}

#' @rdname tidy.trajmix_draws
#' @export
summary.trajmix_bootstrap <- function(object, level = 0.95, ...) {
  notes <- c(
    paste0(describe_replicates(object$replicates), ". Limits are ", 100 * level, "% percentile intervals."),
    few_replicates_note(object)
  )
  new_result(tidy(object, conf.level = level, ...), "trajmix_bootstrap_summary", bootstrap_title(object), notes)
}

#' @export
print.trajmix_bootstrap_summary <- function(x, digits = 3, ...) {
  check_customary_dots(...)
  columns <- lapply(x, function(column) {
    if (is.double(column)) significant(column, digits) else replace(as.character(column), is.na(column), "")
  })
  print_table(attr(x, "title"), columns, left = match("term", names(x)), is_first = TRUE)
  print_notes(attr(x, "notes"))
  invisible(x)
}

plot_overlap <- function(x) {
  views <- class_views(outcome_views(x$fit))
  levels <- unlist(lapply(views, class_levels))
  overlap <- data.frame(class = factor(levels[col(x$overlap)], levels), overlap = c(x$overlap))
  ggplot2::ggplot(overlap, ggplot2::aes(.data$overlap, fill = .data$class)) +
    ggplot2::geom_histogram(breaks = seq(0, 1, 0.02)) +
    ggplot2::geom_vline(xintercept = 0.5, linetype = "22", colour = "grey40") +
    class_scales(views) +
    class_panels(views, unlist(lapply(views, class_titles_with_shares))) +
    plot_finish(x$fit, "Overlap with the fitted class", "Replicates", c(
      "An overlap of 1 means the same members. Left of the dashed line, the class has dissolved."
    ))
}
