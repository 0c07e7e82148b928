#' How much a contrast depends on the data and the model
#'
#' Refits the model under several changes, and estimates the same contrast each time: the same classes,
#' times and covariate profile. Classes are aligned as in [bootstrap_fit()], by their members, even if a refit gives
#' a group another's `order`.
#'
#' @details
#' | Analysis | Refits |
#' |---|---|
#' | `"truncation"` | Without what came after each time in `truncate`. Events are censored there if there is a `clock` |
#' | `"subsample"` | Random halves of the subjects, or of the clusters |
#' | `"thinning"` | Each subject's first visit, and a random half of the others |
#' | `"shape"` | With a natural spline of time added to each class's mean, or the fits in `shape_fits` |
#' | `"influence"` | Without each of the `top` subjects who move the contrast most |
#'
#' Half samples differ from the whole by about one standard error by chance alone. After a truncation, later
#' contrasts are extrapolations, and `NA` where nothing determines them.
#'
#' Every subject's influence is first approximated from their scores, by one Newton step. It is the largest
#' change over the contrast's rows, in standard errors, that leaving them out would make.
#'
#' @inheritSection test_classes Replicates
#' @param fit A fit from trajmix that has trajectories.
#' @param ... The contrast: `times`, `newdata`, `type` and the other arguments of [contrast_classes()] that define it.
#' @param analyses Character vector: which to run.
#' @param truncate Vector of times. By default those by which 90% and 75% of the measurements were made.
#' @param subsamples Whole number of subsamples, and of thinned data sets.
#' @param shape_fits Named list of other fits with the same outcome and number of classes.
#' @param top Whole number of influential subjects to confirm by refitting.
#' @param control The result of [trajmix_control()]. By default that of `fit`.
#' @return A list of class `trajmix_sensitivity`, with `print()`, `plot()` and `tidy()` methods.
#' \describe{
#'   \item{`estimates`}{The contrast's rows for each `analysis` and `variant`: the `estimate`, that of the
#'     `main` fit, and the `shift` between them in the main fit's standard errors (of the log, for a ratio).}
#'   \item{`refits`}{For each variant, the `largest_shift`, the least `overlap` of a class with its match,
#'     and why it `failed`, if it did.}
#'   \item{`influence`}{For the `top` subjects, the `one_step` shift, and the shift of the `refit` in that row.}
#' }
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year)
#' sensitivity <- contrast_sensitivity(fit, times = c(2, 8), subsamples = 3)
#' sensitivity
#' tidy(sensitivity, "refits")
#' plot(sensitivity)
#' @export
contrast_sensitivity <- function(fit, ..., analyses = c("truncation", "subsample", "thinning", "shape", "influence"),
                                 truncate = NULL, subsamples = 10, shape_fits = NULL, top = 5, control = fit$control) {
  check_has_data(fit)
  check_some_of(analyses, "analyses", eval(formals()$analyses))
  check_converged(fit)
  unknown <- setdiff(...names(), c("", NA, names(formals(contrast_plan))))
  if (length(unknown) > 0) abort_unknown(unknown, contrast_classes)
  plan <- contrast_plan(fit, ...)
  frame <- with_matrices(plan$frame, fit$model)
  main <- stats::setNames(estimand_errors(fit, plan$estimand)[c("estimate", "error")], c("estimate", "std.error"))
  influence <- if ("influence" %in% analyses) {
    one_step_influence(fit, frame, plan$estimand, main, check_count(top, "top"))
  }
  numbered <- function(analysis) {
    lapply(seq_len(check_count(subsamples, "subsamples")), new_variant, analysis = analysis)
  }
  variants <- c(
    if ("truncation" %in% analyses) truncation_variants(plan$view, frame, truncate),
    unlist(lapply(intersect(random_analyses, analyses), numbered), recursive = FALSE),
    if ("shape" %in% analyses) shape_variants(fit, shape_fits),
    Map(new_variant, influence$label, "influence", influence$subject)
  )
  results <- run_replicates(length(variants), variant_task(fit, frame, plan$estimand, variants), check_control(control))
  sensitivity_result(plan, main, unname(variants), results, influence)
}

new_variant <- function(label, analysis, value = NULL) {
  list(label = as.character(label), analysis = analysis, value = value)
}

# As propagate(), on the scale of the estimand's link. `places` has the cells of the table in the fit's order.
linked_contrast <- function(fit, estimand, parameters, places = NULL, ...) {
  contrast <- estimand_function(fit, estimand)
  aligned <- function(table) if (is.null(places)) table else array(table[c(places)], dim(table))
  propagate(parameters, function(table) links[[estimand$link]]$to(contrast(aligned(table))), ...)
}

one_step_influence <- function(fit, frame, estimand, main, top) {
  parameters <- replace(fit$parameters, "root", fit$parameters["information_root"])
  loadings <- linked_contrast(fit, estimand, parameters, keep_loadings = TRUE)$loadings / main$std.error
  scores <- frame$weights * free_scores(fit, frame) %*% parameters$root
  shift <- row <- numeric(nrow(scores))
  for (j in evenly_spaced(which(is.finite(rowSums(loadings))), 60)) {
    here <- -drop(scores %*% loadings[j, ])
    row[abs(here) > abs(shift)] <- j
    shift <- ifelse(row == j, here, shift)
  }
  subject <- utils::head(order(-abs(shift)), min(top, sum(row > 0)))
  ids <- take_rows(fitted_ids(fit), frame$first[subject])
  label <- sprintf("without %s", show_values(ids[[1]]))
  list(subject = subject, ids = ids, label = label, row = row[subject], shift = shift[subject])
}

# Gives a variant's contrast on the scale of the link, and the least `overlap` of its classes.
variant_task <- function(fit, frame, estimand, variants) {
  # A refit may give the orders to other groups. A contrast follows the members, whatever their curve's order.
  original <- of_one_kind(original_solution(fit, frame))
  force(list(estimand, variants))
  function(i, control) {
    variant <- variants[[i]]
    if (variant$analysis == "shape") {
      refit <- aligned_shape(fit, variant$value, estimand$outcome, control)
      found <- linked_contrast(refit$fit, estimand, refit$fit$parameters)
    } else {
      refit <- refit_variant(fit, changed_frame(fit$model, frame, variant), original, variant$analysis, control)
      found <- linked_contrast(fit, estimand, refit$parameters, refit$places)
    }
    list(estimate = replace(found$estimate, is.na(found$std.error), NA), overlap = min(refit$overlap))
  }
}

# Without one subject the maximum is close by, and what is wanted is its exact place.
refit_variant <- function(fit, frame, original, analysis, control) {
  spec <- engine_spec(fit$model, frame)
  parameters <- original$parameters
  if (analysis != "influence") {
    parameters$table <- refit_table(fit$model, spec, frame$subjects, parameters, "full", control)$table
  }
  held <- hold_redundant(fit$model, parameters)
  control$threads <- thread_count(control, length(spec$weights) < 5000)
  end <- with_engine(spec, control, function(engine) engine_finish(engine$pointer, held, control))
  if (end$fate != "converged") abort("failed", "The refit ended as \"", end$fate, "\".")
  parameters <- finished_parameters(end, held$index)
  # The refit classifies everyone from what it was given, and so does the fit.
  posterior <- with_engine(spec, control, function(engine) {
    lapply(list(parameters, original$parameters), function(one) subject_results(engine, one, "posterior")$posterior)
  })
  original$posterior <- posterior[[2]]
  c(align_table(posterior[[1]], dim(parameters$table), original), list(parameters = parameters))
}

sensitivity_result <- function(plan, main, variants, results, influence) {
  size <- length(main$estimate)
  failed <- has_failed(results)
  gather <- function(name, size) {
    vapply(seq_along(results), function(i) if (failed[i]) rep(NA_real_, size) else results[[i]][[name]], numeric(size))
  }
  estimates <- matrix(gather("estimate", size), size)
  shift <- (estimates - main$estimate) / replace(main$std.error, main$std.error == 0, NA)
  labels <- list(analysis = vapply(variants, `[[`, "", "analysis"), variant = vapply(variants, `[[`, "", "label"))
  from_link <- links[[plan$estimand$link]]$from
  result <- list(
    estimates = as_frame(c(
      lapply(labels, rep, each = size), take_rows(plan$estimand$rows, c(row(shift))),
      list(estimate = from_link(c(estimates)), main = from_link(main$estimate[row(shift)]), shift = c(shift))
    )),
    refits = as_frame(c(labels, list(
      largest_shift = apply(shift, 2, function(own) own[which.max(abs(own))][1]), overlap = gather("overlap", 1),
      failed = replace(rep(NA_character_, length(failed)), failed, vapply(results[failed], conditionMessage, ""))
    ))),
    influence = if (!is.null(influence)) {
      refit <- shift[cbind(influence$row, which(labels$analysis == "influence"))]
      shifts <- list(one_step = influence$shift, refit = refit)
      beside(influence$ids, c(take_rows(plan$estimand$rows, influence$row), shifts))
    },
    main = main, estimand = plan$estimand,
    has_unclocked_event = any(vapply(cause_blocks(plan$view), function(block) is.null(block$clock), NA)),
    wording = contrast_wording(plan$view, plan$estimand, plan$profile),
    view = strip_data(if (is_event_contrast(plan$estimand$type)) event_view(plan$view) else plan$view)
  )
  structure(result, class = "trajmix_sensitivity")
}
