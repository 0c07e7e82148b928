#' Hand a fit to lcmm
#'
#' Gives a fit's estimates as lcmm's `B` vector, with the call of its `hlme()`, `lcmm()` or `Jointlcmm()` and
#' the data that it goes with, so that anyone can confirm the maximum there. The classes keep their numbers.
#'
#' @details
#' The call has `maxiter = 0`, and so evaluates the log-likelihood. [from_lcmm()] says how close that is to the
#' fit's. With a higher `maxiter`, lcmm tests for convergence and gives its standard errors.
#'
#' lcmm wants numeric ids and a plain outcome, and computes terms such as `scale(x)` over other rows. So
#' `data` has the visits that the fit used, with a numeric column for the outcome (less any offset) and for
#' each column of the model matrices. Ids that are not numbers are replaced by their order. A covariate at
#' whose median a baseline hazard is reported is centred there.
#'
#' What lcmm cannot fit gives an error that names it, such as another family, free covariances, weights, or
#' subjects who have an event time but no measurement. Several markers or outcomes are not converted either, though
#' `multlcmm()` and `mpjlcmm()` fit some such models, and [from_lcmm()] reads those fits.
#'
#' @param fit A fit of [fit_lcmm()], [fit_gbtm()] or [fit_joint()], with one outcome that is normal or has a link.
#' @return A list of class `trajmix_to_lcmm`, with `B`, `data`, a `call` that refers to them by those names,
#'   and the `logLik` to expect. `with(x, eval(call))` runs it.
#' @seealso [from_lcmm()], and `vignette("lcmm")`.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, "id", ng = 2, random = ~year, classmb = ~sex)
#' to_lcmm(fit)
#' @export
to_lcmm <- function(fit) {
  check_has_data(fit)
  check_lcmm_can_fit(fit)
  frame <- fit_frame(fit)
  columns <- columns_for_lcmm(fit$model, frame)
  layout <- layout_for_lcmm(fit$model, frame, columns$names)
  ours <- model_slots(fit$model, fit$parameters$table, function(terms, part) unname(columns$names[[part]][terms]))
  if (layout$proportional && any(ours$term == "variance ratio" & ours$class == layout$ng)) {
    abort("lcmm", "lcmm scales variances by those of the last class, which are zero. Use `relabel_classes()` first.")
  }
  result <- list(
    B = vector_for_lcmm(ours, layout, fit$model), data = columns$data,
    call = call_for_lcmm(layout, columns$names), logLik = lcmm_loglik(fit)
  )
  structure(result, class = "trajmix_to_lcmm")
}

check_lcmm_can_fit <- function(fit) {
  blocks <- fit$model$blocks
  marker <- blocks[[1]]
  events <- Filter(is_event, blocks)
  link <- family_as_lcmm_link(marker$family)
  any_event <- function(test) any(vapply(events, test, NA))
  lacking <- c(
    "items" = has_items(fit$model),
    "an `association`" = is_associated(fit$model),
    "a family that is neither `gaussian()` nor a link" = !is.null(marker$family) && is.null(link) &&
      is.null(marker$family$stands_for),
    "thresholds with an event or an offset" = identical(link$kind, "thresholds") &&
      (length(events) > 0 || !is.null(attr(marker$designs$fixed$terms, "offset"))),
    "a spline link without interior knots" = identical(link$kind, "splines") && length(link$knots) == 2,
    "a model of dropout" = !is.na(dropout_number(fit$model)),
    "two class variables" = !is.null(fit$model$other),
    "several markers or outcomes (lcmm has `multlcmm()` and `mpjlcmm()`, which only `from_lcmm()` converts)" =
      has_several_outcomes(fit) && !has_items(fit$model) && is.null(fit$model$other),
    "`weights`" = !is.null(fit$model$weights),
    "`covariance = \"free\"`" = identical(marker$covariance, "free") && fit$model$ng > 1,
    "several residual variances" = sum(fit$estimates$part == "residual" & fit$estimates$free) > is.null(link),
    "`cor = \"class_ar1\"`" = identical(marker$cor, "class_ar1") && fit$model$ng > 1,
    "an `order` that differs between classes" = length(unique(marker$fixed$orders)) > 1,
    "`start_stop = TRUE`" = any_event(function(block) block$start_stop),
    "events known only to an interval" = any_event(function(block) block$counts$intervals > 0),
    "subjects without measurements" = any_event(function(block) block$counts$no_visits > 0),
    "an offset in a hazard" = any_event(function(block) !is.null(attr(block$designs$covariates$terms, "offset"))),
    "a hazard without interior knots" = any_event(function(block) length(block$baseline$knots) == 2),
    "`classmb` without an intercept" = !"(Intercept)" %in% fit$model$structure$basis$names
  )
  if (any(lacking)) {
    listed <- paste(names(which(lacking)), collapse = "; ")
    abort("lcmm", "This fit has what `hlme()`, `lcmm()` and `Jointlcmm()` lack: ", listed, ".")
  }
}

# The `data` for lcmm and, for each role or part of the model, the `names` there of its columns.
columns_for_lcmm <- function(model, frame) {
  marker <- model$blocks[[1]]
  matrices <- frame$matrices
  visits <- frame$visits[[1]]
  design <- function(name) design_matrix(marker$designs[[name]], visits$data, visits$rows)
  read <- matrices[[2]]$read
  outcome <- if (is.null(read$code)) matrices[[2]]$y - matrices[[2]]$offset else read$code
  subject <- visits$subject
  pick <- function(x, basis, rows = TRUE) as.list(as.data.frame(x[rows, sort(basis$kept), drop = FALSE]))
  ids <- if (is.numeric(frame$ids) && !is.object(frame$ids)) frame$ids else seq_along(frame$ids)
  sets <- list(
    subject = stats::setNames(list(ids[subject]), model$subject),
    time = as.list(visits$data[marker$time]),
    outcome = stats::setNames(list(outcome), marker$designs$response$label),
    fixed = pick(design("fixed"), marker$fixed),
    random = if (!is.null(marker$random)) pick(design("random"), marker$random),
    membership = if (model$ng > 1) pick(matrices[[1]]$x, model$structure$basis, subject)
  )
  if (length(model$blocks) > 1) {
    event <- model$blocks[[2]]
    spells <- frame$visits[[2]]
    times <- list(entry = spells$entry, exit = spells$stop, status = spells$cause)
    sets$event <- lapply(times[c(event$has_entry, TRUE, TRUE)], `[`, subject)
    centre <- event$profile[order(event$predictor$kept)] * (sort(event$predictor$kept) > 1)
    sets$hazard <- Map(`-`, pick(matrices[[3]]$x, event$predictor, subject), centre)
  }
  with_plain_names(sets)
}

# A column that several sets have, with the same values, comes once.
with_plain_names <- function(sets) {
  data <- list()
  name_of <- function(values, label) {
    if (label == "(Intercept)") {
      return("intercept")
    }
    # lcmm deletes these words wherever they stand in `survival`.
    name <- gsub("(cause|mixture)", "\\U\\1", gsub("^_|_$", "", gsub("[^[:alnum:].]+", "_", label)), perl = TRUE)
    name <- make.names(name)
    while (name == "intercept" || !is.null(data[[name]]) && any(data[[name]] != values)) name <- paste0(name, "_2")
    data[[name]] <<- as.double(values)
    name
  }
  names <- lapply(sets, function(set) vapply(names(set), function(label) name_of(set[[label]], label), ""))
  list(data = as_frame(data), names = names)
}

# lcmm orders its columns by the first formula that has each.
layout_for_lcmm <- function(model, frame, names) {
  marker <- model$blocks[[1]]
  events <- unname(Filter(is_event, model$blocks))
  specific <- function(predictor, names) if (model$ng > 1) names[predictor$names[seq_len(predictor$specific)]]
  effects <- setdiff(names$hazard, "intercept")
  by_class <- if (length(events) > 0) setdiff(specific(events[[1]]$predictor, names$hazard), "intercept")
  effects <- effects[order(effects %in% by_class, decreasing = length(events) > 1)]
  columns <- unique(c(if (length(events) > 0) "intercept", names$fixed, names$random, names$membership, effects))
  causes <- lapply(events, function(block) {
    knots <- block$baseline$knots
    list(
      hazard = block$hazard, sharing = if (model$ng > 1) block$sharing else "class",
      knots = if (block$hazard == "piecewise") untied_knots(knots, frame$visits[[2]]$stop, 1) else knots,
      effects = (columns %in% effects) + (columns %in% by_class)
    )
  })
  list(
    ng = model$ng, columns = columns, membership = columns %in% names$membership, random = columns %in% names$random,
    fixed = (columns %in% names$fixed) + (columns %in% specific(marker$fixed, names$fixed)),
    diagonal = isTRUE(marker$diagonal), proportional = identical(marker$covariance, "proportional") && model$ng > 1,
    cor = sub("class_", "", c(marker[["cor"]], "none")[1]), link = family_as_lcmm_link(marker$family), causes = causes,
    is_link_early = length(events) == 0
  )
}

call_for_lcmm <- function(layout, names) {
  formula <- function(chosen, left = NULL) {
    columns <- layout$columns[chosen]
    terms <- c(if (!"intercept" %in% columns) "-1", setdiff(columns, "intercept"))
    str2lang(paste(left, "~", if (length(terms) > 0) paste(terms, collapse = " + ") else "1"))
  }
  arguments <- c(
    list(fixed = formula(layout$fixed > 0, names$outcome), random = formula(layout$random)),
    if (layout$ng > 1) list(mixture = formula(layout$fixed == 2), classmb = formula(layout$membership)),
    list(subject = unname(names$subject), ng = as.double(layout$ng)),
    list(idiag = TRUE, nwg = TRUE)[c(layout$diagonal, layout$proportional)],
    if (layout$cor != "none") list(cor = call(if (layout$cor == "ar1") "AR" else "BM", as.symbol(names$time))),
    if (!is.null(layout$link)) link_for_lcmm(layout$link),
    if (length(layout$causes) > 0) c(survival = survival_for_lcmm(layout, names), hazards_for_lcmm(layout$causes)),
    list(data = quote(data), B = quote(B), maxiter = 0)
  )
  fitter <- if (length(layout$causes) > 0) "Jointlcmm" else if (is.null(layout$link)) "hlme" else "lcmm"
  as.call(c(str2lang(paste0("lcmm::", fitter)), arguments))
}

survival_for_lcmm <- function(layout, names) {
  effects <- layout$causes[[1]]$effects
  terms <- sprintf(c("%s", "mixture(%s)")[effects[effects > 0]], layout$columns[effects > 0])
  if (length(layout$causes) > 1) terms <- sprintf("cause(%s)", terms)
  str2lang(paste0("Surv(", toString(names$event), ") ~ ", if (length(terms) > 0) paste(terms, collapse = " + ") else 1))
}

hazards_for_lcmm <- function(causes) {
  field <- function(name) lapply(causes, `[[`, name)
  knots <- field("knots")
  hazard <- ifelse(lengths(knots) == 0, "Weibull", paste0(lengths(knots), "-manual-", field("hazard")))
  if (length(unique(knots)) == 1 && length(unique(hazard)) == 1) {
    hazard <- hazard[1]
    knots <- knots[1]
  }
  if (sum(endsWith(hazard, "splines")) > 1) {
    abort("lcmm", "lcmm needs the same knots for all causes with splines. Refit with one vector of `knots`.")
  }
  types <- c(class = "Specific", proportional = "PH", common = "Common")[unlist(field("sharing"))]
  knots <- Filter(length, knots)
  Filter(length, list(
    hazard = hazard, hazardtype = unname(types), hazardnodes = unlist(lapply(knots, function(x) x[-c(1, length(x))])),
    hazardrange = unlist(lapply(knots, range))
  ))
}

#' @export
print.trajmix_to_lcmm <- function(x, ...) {
  check_customary_dots(...)
  writeLines(paste0("With this list's `data` and `B`, lcmm gives a log-likelihood of ", decimals(x$logLik, 6), " for"))
  code <- deparse(x$call, 70)
  show_pieces(code_piece(code, "r"), writeLines(c("", paste0("  ", code), "")))
  writeLines("Run it as `with(x, eval(call))`.")
  print_table("B", list(Parameter = names(x$B), Value = significant(x$B, 7)), left = 1)
  invisible(x)
}
