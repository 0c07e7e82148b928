#' Pool fits to multiply imputed data
#'
#' Gives each fit's classes the numbers of the first fit's, and combines the estimates by Rubin's rules.
#'
#' @details
#' # Aligning the classes
#' Classes are matched by the overlap of their subjects, as in [bootstrap_fit()], and renumbered by algebra.
#' The first fit gives the numbers, the names and the reference class. A fit in which some class overlaps more
#' with another than with its match gives a warning: it has probably found other classes, which an average
#' would blur. Giving the first fit as `start` to the others keeps them to one solution.
#'
#' # Rubin's rules
#' Each estimate is pooled on the scale of its interval, so shares need not sum to exactly 1. Tests and intervals use
#' the t distribution: `vignette("methods")` has the formulas. An estimate that lacks a standard error in any fit, as at
#' a boundary, is a plain mean and has none.
#'
#' # What is refused
#' Fits of different models, fits that did not converge, and terms that mean something else in each fit.
#' `scale(x)`, `poly(x, 2)`, `ns(x, df = 3)` and a hazard's default knots all depend on the data, so where those
#' were imputed, give the centres and knots as numbers. A column that you centred yourself cannot be checked.
#'
#' Missed visits need no imputation, since the likelihood allows for them. Impute covariates, from a model
#' that includes the outcomes: one that ignores the classes pulls their effects towards each other.
#'
#' @param fits List of two or more fits of one model, with their data, or a `mira` object from mice.
#' @return A list of class `trajmix_pool`, with the aligned `fits` and, in `overlap`, a row for each with its
#'   classes' overlap with the first's. [tidy.trajmix_pool()] lists its methods.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' # Random draws stand in for proper imputations.
#' fits <- lapply(1:3, function(i) {
#'   pbc$chol[is.na(pbc$chol)] <- sample(na.omit(pbc$chol), sum(is.na(pbc$chol)))
#'   fit_lcmm(
#'     log(bili) ~ year + log(chol), pbc, "id", "year", ng = 2, random = ~year, mixture = ~year
#'   )
#' })
#' pooled <- pool_fits(fits)
#' summary(pooled)
#' anova(pooled)
#' tidy(pooled)
#' cbind(estimate = coef(pooled), std.error = sqrt(diag(vcov(pooled))), confint(pooled))
#' plot(pooled)
#' predict(pooled, data.frame(year = c(0, 5), chol = 300))
#' @export
pool_fits <- function(fits) {
  fits <- imputed_fits(fits)
  for (i in seq_along(fits)[-1]) check_same_model(fits[[1]], fits[[i]], i)
  failed <- which(!vapply(fits, is_converged, NA))
  if (length(failed) > 0) {
    abort("not_converged", "Not converged, or without distinct classes: ", naming("fit", failed), ". Refit first.")
  }
  aligned <- Map(aligned_fit, fits, seq_along(fits), MoreArgs = list(first = fits[[1]]))
  pool <- list(
    fits = lapply(aligned, `[[`, "fit"), overlap = do.call(rbind, lapply(aligned, `[[`, "overlap")),
    cautions = alignment_caution(which(vapply(aligned, `[[`, NA, "is_ambiguous")))
  )
  raise_cautions(pool$cautions)
  structure(pool, class = c("trajmix_pool", "trajmix_derived"))
}

imputed_fits <- function(fits) {
  if (inherits(fits, "mira")) fits <- fits$analyses
  if (!is.list(fits) || inherits(fits, "trajmix_fit") || is.data.frame(fits) || length(fits) < 2) {
    abort_argument("fits", "a list of two or more fits, or a `mira` object", fits)
  }
  fits <- unname(unclass(fits))
  for (i in seq_along(fits)) check_fit(fits[[i]], paste0("fits[[", i, "]]"))
  lapply(fits, check_has_data)
  fits
}

alignment_caution <- function(ambiguous) {
  if (length(ambiguous) > 0) {
    caution(
      "ambiguous_classes", "The classes of ", naming("fit", ambiguous), " do not match those of the first one to one, ",
      "so the pooled estimates mix different classes. Refit with the first as `start`, or with fewer classes."
    )
  }
}

check_same_model <- function(first, fit, number) {
  declared <- differing_facts(declared_facts(first$model), declared_facts(fit$model))
  if (length(declared) > 0) {
    abort("not_comparable", "Fits 1 and ", number, " are of different models: they differ in ", toString(declared), ".")
  }
  check_same_learnt(learnt_facts(first$model), learnt_facts(fit$model), paste("Fits 1 and", number))
}

differing_facts <- function(first, second) {
  is_same <- function(name) isTRUE(all.equal(first[[name]], second[[name]], tolerance = 1e-10))
  Filter(Negate(is_same), union(names(first), names(second)))
}

check_same_learnt <- function(first, second, who) {
  learnt <- differing_facts(first, second)
  if (length(learnt) > 0) {
    abort(
      "not_comparable", who, " took different knots, centres or levels from their data, for ",
      toString(learnt), ", so their parameters do not mean the same. Give these as fixed values, such as ",
      "`I((x - 50) / 10)`, `ns(x, knots = , Boundary.knots = )`, a vector of `knots`, or a link's `range`."
    )
  }
}

declared_facts <- function(model) {
  of_blocks <- function(...) lapply(model$blocks, function(block) unname(unclass(block)[c(...)]))
  list(
    kind = model$class, `the number of classes` = class_counts(model),
    formulas = lapply(model_designs(model), function(design) deparse1(design$terms[[2]])),
    `class-specific terms` = of_blocks("specific_terms"),
    family = lapply(model$blocks, function(b) if (is_link(b$family)) class(b$family) else b$family$title),
    `variances or hazards` = of_blocks("covariance", "diagonal", "residual", "cor", "hazard", "sharing"),
    `the subject, time, weights or clusters` = unname(model[c("subject", "time", "weights", "cluster")])
  )
}

# What a model took from its data, under names for a message.
learnt_facts <- function(model) {
  c(design_facts(model_designs(model)), list(
    `the hazard` = lapply(model$blocks, function(block) block$baseline$knots),
    `the link` = lapply(model$blocks, function(block) if (is_link(block$family)) fixed_link(block$family)),
    `the outcome's categories` = lapply(model$blocks, function(block) block$family$categories),
    `the origin or unit of time` = model$codes[c("origin", "units")]
  ))
}

design_facts <- function(designs) {
  of_designs <- lapply(designs, function(design) {
    variables <- variables_of(design$terms)
    frozen <- as.list(attr(design$terms, "predvars"))[-1]
    labels <- variable_names(variables)
    facts <- lapply(seq_along(frozen), function(i) {
      list(deparse1(frozen[[i]], control = "digits17"), design$levels[[labels[i]]], design$contrasts[[labels[i]]])
    })
    stats::setNames(facts, sprintf("`%s`", labels[seq_along(frozen)]))
  })
  facts <- unlist(of_designs, recursive = FALSE)
  if (length(facts) > 0) split(unname(facts), names(facts))
}

# The `fit` with the classes, names and references of the `first`.
aligned_fit <- function(fit, number, first) {
  memberships <- shared_memberships(first, fit, number)
  variables <- variable_models(first)
  matches <- lapply(seq_along(variables), function(i) {
    prefix <- c("prob", "second_prob")[i]
    both <- lapply(memberships$tables, function(table) as.matrix(table[paste0(prefix, seq_len(variables[[i]]$ng))]))
    match_classes(both[[1]], both[[2]], memberships$weights, class_kinds(variables[[i]]))
  })
  for (i in seq_along(variables)) {
    if (is.unsorted(matches[[i]]$order)) fit <- permute_fit(fit, matches[[i]]$order)
    fit$model[c("labels", "reference")] <- variables[[i]][c("labels", "reference")]
    if (length(variables) > 1) fit <- swap_variables(fit)
  }
  # Where a baseline is reported is a choice, which the median of an imputed covariate must not make.
  for (i in which(vapply(fit$model$blocks, is_event, NA))) {
    profile <- first$model$blocks[[i]]$profile
    if (identical(names(profile), names(fit$model$blocks[[i]]$profile))) fit$model$blocks[[i]]$profile <- profile
    fit$model$blocks[[i]] <- reported_like(fit$model$blocks[[i]], first$model$blocks[[i]])
  }
  fit <- report_fit(fit)
  check_same_parameters(first, fit, number)
  list(
    fit = fit, overlap = unlist(lapply(matches, `[[`, "overlap")),
    is_ambiguous = any(vapply(matches, `[[`, NA, "is_ambiguous"))
  )
}

# The `tables` of class_probs() for the subjects, or waves, that both fits have, and their `weights`.
shared_memberships <- function(first, fit, number) {
  tables <- lapply(list(first, fit), class_probs)
  ids <- lapply(tables, function(table) subject_keys(table[[1]], first$model$subject))
  ids <- comparable_ids(ids[[1]], ids[[2]])
  key_of <- function(id, table) do.call(paste, c(list(match(id, ids[[1]])), unname(columns_before(table, "class")[-1])))
  keys <- Map(key_of, ids, tables)
  rows <- match(keys[[1]], keys[[2]])
  shared <- which(!is.na(rows))
  if (length(shared) < max(lengths(keys)) / 2) {
    abort("not_comparable", "Fits 1 and ", number, " share under half of their subjects. Check the ids.")
  }
  fitted <- subject_keys(fitted_ids(first)[[1]], first$model$subject)[first$subjects$first]
  weights <- first$subjects$weights[match(subject_keys(tables[[1]][[1]], first$model$subject), fitted)]
  list(tables = Map(take_rows, tables, list(shared, rows[shared])), weights = weights[shared])
}

check_same_parameters <- function(first, fit, number) {
  names <- list(first$estimates$name, fit$estimates$name)
  if (!identical(names[[1]], names[[2]]) || !identical(first$estimates$free, fit$estimates$free)) {
    odd <- c(setdiff(names[[1]], names[[2]]), setdiff(names[[2]], names[[1]]))
    abort(
      "not_comparable", "Fits 1 and ", number, " have different parameters",
      if (length(odd) > 0) paste0(": only one has ", ticked(odd)), "."
    )
  }
}

# The degrees of freedom that there would be with nothing missing.
complete_df <- function(pool) {
  min(vapply(pool$fits, function(fit) {
    max(1, if (is.null(fit$sample$clusters)) fit$sample$subjects - nrow(fit$vcov) else fit$sample$clusters - 1)
  }, 0))
}

# Rubin's rules for matrices of `estimates` and their `errors`, with a row for each quantity and a column
# for each imputation.
rubin_rules <- function(estimates, errors, complete_df, level) {
  m <- ncol(estimates)
  estimate <- rowMeans(estimates)
  between <- (1 + 1 / m) * rowSums((estimates - estimate)^2) / (m - 1)
  total <- rowMeans(errors^2) + between
  share <- ifelse(total > 0, between / total, 0)
  df <- pooled_df(share, m, complete_df)
  half <- stats::qt((1 + check_fraction(level, "level")) / 2, pmax(df, 1e-3)) * sqrt(total)
  list(
    estimate = estimate, std.error = sqrt(total), df = df, conf.low = estimate - half, conf.high = estimate + half,
    fmi = share + (1 - share) * 2 / (df + 3)
  )
}

# Barnard and Rubin's degrees of freedom, where a `share` of the variance is between the `m` imputations.
pooled_df <- function(share, m, complete_df) {
  1 / (share^2 / (m - 1) + (complete_df + 3) / ((complete_df + 1) * complete_df * (1 - share)))
}

# rubin_rules() on the scale of each row's `link`, from and to the natural scale.
pool_on_links <- function(estimates, errors, link, complete_df, level) {
  link <- rep_len(link, nrow(estimates))
  complete_df <- rep_len(complete_df, nrow(estimates))
  pooled <- rubin_rules(estimates, NA * errors, complete_df, level)
  for (name in unique(link)) {
    scale <- links[[name]]
    i <- which(link == name & !is.na(rowSums(errors)))
    i <- i[is.finite(rowSums(matrix(scale$to(estimates[i, ]), length(i))))]
    if (length(i) == 0) next
    own <- estimates[i, , drop = FALSE]
    found <- rubin_rules(scale$to(own), errors[i, , drop = FALSE] * scale$slope(own), complete_df[i], level)
    for (column in c("estimate", "conf.low", "conf.high")) found[[column]] <- scale$from(found[[column]])
    found$std.error <- found$std.error / scale$slope(found$estimate)
    for (column in names(found)) pooled[[column]][i] <- found[[column]]
  }
  pooled
}

# A matrix with a column for each of the `tables`.
by_imputation <- function(tables, column) {
  do.call(cbind, lapply(tables, `[[`, column))
}

imputation_mean <- function(results, name) {
  if (!is.null(results[[1]][[name]])) Reduce(`+`, lapply(results, `[[`, name)) / length(results)
}

pooled_columns <- function(tables, link, complete_df, level) {
  pool_on_links(by_imputation(tables, "estimate"), by_imputation(tables, "std.error"), link, complete_df, level)
}

# All the rows of a fit's `estimates`, pooled.
pooled_estimates <- function(pool, level = 0.95) {
  tables <- lapply(pool$fits, `[[`, "estimates")
  estimates <- tables[[1]]
  found <- pooled_columns(tables, estimates$link, complete_df(pool), level)
  estimates[names(found)] <- found
  estimates$boundary <- rowSums(by_imputation(tables, "boundary")) > 0
  estimates
}
