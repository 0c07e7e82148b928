#' Methods for the emmeans package
#'
#' With these, `emmeans::emmeans()`, `emtrends()`, `joint_tests()` and their relatives work on a fit. The
#' reference grid has the factor `class` beside the covariates of the outcome's mean. Standard errors are the
#' fit's, and so carry the uncertainty of class membership.
#'
#' @details
#' A covariate of yours named `class` is `class_data` in the grid. Dates and durations are numbers, as the
#' model counts them. The columns of an offset are covariates like any other, and are set with `at`.
#'
#' emmeans averages over classes equally unless told `weights = "proportional"`, which counts each visit by
#' its subject's class probabilities and takes those weights as known. For a population mean whose interval
#' covers the shares too, use [predict.trajmix_fit()] with `type = "population"`.
#'
#' What rests on an aliased term, or on a coefficient that has run to infinity, is shown as not estimable.
#' In [fit_lta()] the class is the status, and the grid is that of an item. From [pool_fits()], results follow Rubin's
#' rules. From [bootstrap_fit()] they have the replicates' covariance, and from [sample_posterior()] its draws.
#'
#' @param object A fit from trajmix, or its pool or draws.
#' @param data Data frame of covariates from which to make the grid. By default, the fitted visits.
#' @param outcome Number or name of one of several outcomes or items.
#' @param category One category of a binary, ordinal or nominal outcome, whose probability is wanted.
#' @param mode String. `"link"` is the linear predictor, from which `type = "response"` gives means, ratios and
#'   odds ratios; it is the default for normal, binomial, Poisson, negative binomial and beta outcomes. `"mean"`
#'   is the mean of [predict.trajmix_fit()], and is the default for the others, whose linear predictor is the
#'   mean of a latent variable or of the counts that are not extra zeros. It is also the default for a link, and
#'   for random effects in any family but `gaussian()`: there `"link"` is for a subject whose effects are zero.
#' @param trms,xlev,grid Terms, a list of levels and a data frame, which emmeans supplies.
#' @param ... Not used.
#' @return What emmeans needs. Pass `outcome`, `category` and `mode` to its functions.
#' @examplesIf requireNamespace("emmeans", quietly = TRUE)
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' fit <- fit_lcmm(log(bili) ~ year + sex, pbc, "id", ng = 2, random = ~year, mixture = ~year)
#' emmeans::emmeans(fit, pairwise ~ class | year, at = list(year = c(0, 5)))
#' emmeans::emtrends(fit, ~class, var = "year")
#' @name trajmix-emmeans
NULL

#' @rdname trajmix-emmeans
#' @method recover_data trajmix_fit
#' @exportS3Method emmeans::recover_data trajmix_fit
recover_data.trajmix_fit <- function(object, data = NULL, outcome = 1, ...) {
  # emmeans shows a string as the error, and would hide the message of a real one.
  tryCatch(grid_data(object, data, outcome), trajmix_error = conditionMessage)
}

grid_data <- function(fit, data, outcome) {
  if (is.null(data)) check_has_data(fit) else check_fit(fit)
  view <- focus_on(fit, outcome)
  block <- focused_block(view)
  designs <- mean_designs(block)
  check_rowwise(designs)
  rows <- prediction_rows(view, data, designs)
  values <- rows$data[design_columns(designs)]
  for (name in union(factor_columns(designs, values), block[["by"]])) values[[name]] <- factor(values[[name]])
  classes <- rep(seq_len(view$model$ng), each = nrow(values))
  stacked <- beside(
    lapply(values, rep, view$model$ng), list(class = factor(class_labels(view)[classes], class_labels(view)))
  )
  terms <- grid_terms(block, stats::setNames(names(stacked)[seq_along(values)], names(values)))
  # From the left side, emmeans learns of a transformation such as log(y).
  response <- if (identical(mean_link(block), "identity")) str2lang(block$designs$response$label) else quote(y)
  recovered <- emmeans::recover_data(call("fit", call("~", response, 1)), terms, NULL, data = stacked)
  recovered[["(weights)"]] <- if (is.null(data)) c(visit_class_weights(view)) else class_shares(view)[classes]
  recovered
}

visit_class_weights <- function(view) {
  frame <- fit_frame(view)
  focus <- view$model$focus
  posterior <- with_posterior(view, frame, function(at) by_class(view$model, at(view$parameters$table)))
  frame$weights[frame$visits[[focus]]$subject] * posterior[class_units(view$model, frame, focus), , drop = FALSE]
}

# Numbers that a formula makes a factor of, and that therefore have no mean.
factor_columns <- function(designs, values) {
  variables <- unlist(lapply(designs, category_variables))
  variables <- Filter(function(x) any(called_names(x) %in% c("factor", "as.factor", "ordered")), variables)
  intersect(unlist(lapply(variables, columns_in, names(values))), names(Filter(is.numeric, values)))
}

# The plain columns of each term, under their `names` in the grid, crossed with the class unless it is common.
grid_terms <- function(block, names) {
  written <- unlist(lapply(mean_designs(block), function(design) labels(design$terms)))
  fixed <- labels(block$designs$fixed$terms)
  common <- if (block$ng == 1) written else if (!is.null(block$fixed)) setdiff(fixed, fixed[block$specific_terms])
  terms <- vapply(written, function(label) {
    columns <- paste0("`", names[columns_in(str2lang(label), names(names))], "`", collapse = ":")
    paste0(if (!label %in% common) "class * ", columns)
  }, "")
  stats::terms(stats::reformulate(unique(c("class", sprintf("`%s`", names), terms)), env = baseenv()))
}

#' @rdname trajmix-emmeans
#' @method emm_basis trajmix_fit
#' @exportS3Method emmeans::emm_basis trajmix_fit
emm_basis.trajmix_fit <- function(object, trms, xlev, grid, outcome = 1, category = NULL, mode = NULL, ...) {
  as_emm_basis(grid_basis(object, grid, outcome, category, mode))
}

grid_basis <- function(fit, grid, outcome, category, mode) {
  view <- category_view(fit, outcome, category, mode)
  mode <- check_grid_mode(mode, focused_block(view))
  link <- if (mode == "link") setdiff(mean_link(focused_block(view)), "identity")
  data <- grid_values(view, grid)
  class <- match(as.character(grid[["class"]]), class_labels(view))
  if (anyNA(class)) abort_argument("class", paste("among", a_few(class_labels(view))), unique(grid[["class"]]))
  basis <- if (mode == "link") link_basis(view, data, class) else mean_basis(view, data, class)
  basis$unknown <- cbind(basis$unknown, aliased_columns(view, data, class))
  misc <- if (length(link) > 0) list(tran = link, inv.lbl = if (is_probability(view)) "prob" else "response")
  c(basis, list(dffun = function(k, dfargs) Inf, dfargs = list(), misc = as.list(misc)))
}

check_grid_mode <- function(mode, block) {
  # Averaged over random effects, the mean is no longer the inverse link of the linear predictor.
  if (is.null(mode)) mode <- if (is.null(mean_link(block)) || isTRUE(block$averages)) "mean" else "link"
  modes <- c("mean", if (is.null(block$category) && !is.null(block$fixed)) "link")
  if (!isTRUE(mode %in% modes)) abort_argument("mode", paste(show_values(modes), collapse = " or "), mode)
  mode
}

category_view <- function(fit, outcome, category, mode) {
  family <- focused_block(focus_on(fit, outcome))$family
  number <- if (!is.null(category)) match(as.character(category), as.character(family$categories))
  needs_one <- isFALSE(family$has_mean) && !(identical(mode, "link") && is.null(family$prefixes))
  if (if (is.null(category)) needs_one else length(number) != 1 || is.na(number)) {
    wanted <- if (is.null(family$categories)) "left out" else paste("one of", a_few(family$categories, most = 12))
    abort_argument("category", wanted, category)
  }
  focus_on(fit, outcome, number)
}

# The link that takes the mean to the linear predictor, or NULL if there is none.
mean_link <- function(block) {
  links <- c(
    gaussian = "identity", bernoulli = "logit", binomial = "logit", beta = "logit",
    poisson = "log", neg_binomial = "log"
  )
  name <- c(block$family$stands_for, block$family$name, "gaussian")[1]
  if (name %in% names(links) && is.null(block$category) && !is.null(block$fixed)) links[[name]]
}

# The grid's covariates under their own names, and in their own types.
grid_values <- function(view, grid) {
  columns <- design_columns(mean_designs(focused_block(view)))
  names <- names(beside(stats::setNames(as.list(columns), columns), list(class = 1)))
  values <- Map(function(column, name) {
    is_recoded <- is.factor(grid[[name]]) && view$model$codes$kinds[[column]] != "labels"
    if (is_recoded) utils::type.convert(as.character(grid[[name]]), as.is = TRUE) else grid[[name]]
  }, columns, names[seq_along(columns)])
  as_frame(values, nrow(grid))
}

# A basis has `X`, `bhat` and `V` as in emmeans, the columns of `unknown` coefficients, and a function that gives the
# grid's `drawn` values, with a row for each of some draws. The first coefficient is a known 1, for the offset.
link_basis <- function(view, data, class) {
  block <- focused_block(view)
  x <- design_matrix(block$designs$fixed, data, seq_along(class))
  own <- view$estimates[view$estimates$part == "fixed" & view$estimates$outcome %in% process_name(block), ]
  own <- own[own$term %in% colnames(x), ]
  columns <- x[, own$term, drop = FALSE] * outer(class, own$class, function(k, of) of == 0 | of == k)
  known <- !is.na(own$std.error)
  covariance <- matrix(0, sum(known) + 1, sum(known) + 1)
  covariance[-1, -1] <- view$vcov[own$name[known], own$name[known]]
  design <- cbind(offset_of(x), columns[, known, drop = FALSE])
  list(
    X = design, bhat = c(1, own$estimate[known]), V = covariance,
    drawn = function(draws) tcrossprod(cbind(1, estimate_draws(draws)[, own$name[known], drop = FALSE]), design),
    unknown = cbind(columns[, !known, drop = FALSE], outer(class, which(block$fixed$orders < 0), `==`))
  )
}

# The delta method as a linear model: each mean is its estimate, plus its loadings on standard normal errors.
mean_basis <- function(view, data, class) {
  mean_of <- mean_function(focused_block(view), data, seq_along(class))
  cells <- focused_cells(view)
  means <- function(table) mean_of(cells(table))[cbind(seq_along(class), class)]
  found <- propagate(view$parameters, means, mean_rows(view), keep_loadings = TRUE)
  errors <- ncol(found$loadings)
  list(
    X = cbind(found$estimate, found$loadings), bhat = c(1, numeric(errors)), V = diag(c(0, rep(1, errors))),
    drawn = function(draws) do.call(rbind, lapply(draws$tables, means)),
    unknown = outer(seq_along(class), which(is.na(found$std.error)), `==`)
  )
}

# For each aliased column, how far the grid departs from the relation that it has to the others in the data.
aliased_columns <- function(view, data, class) {
  block <- focused_block(view)
  if (length(block$fixed$aliased) == 0) {
    return(NULL)
  }
  frame <- own_frame(view)
  visits <- frame$visits[[view$model$focus]]
  counts <- frame$weights[visits$subject] > 0
  fitted <- counted_rows(design_matrix(block$designs$fixed, visits$data, visits$rows), counts)
  x <- design_matrix(block$designs$fixed, data, seq_along(class))
  relation <- block$fixed$transform %*% crossprod(fitted %*% block$fixed$transform, fitted) / nrow(fitted)
  do.call(cbind, lapply(match(block$fixed$aliased, colnames(x)), function(j) {
    gap <- drop(x[, j] - x %*% relation[, j]) / max(abs(x[, j]), abs(fitted[, j]), 1e-300)
    gap[abs(gap) < 1e-6] <- 0
    if (attr(x, "assign")[j] %in% block$specific_terms) gap * outer(class, unique(class), `==`) else gap
  }))
}

# emmeans judges estimability against the length of a whole row, so the `unknown` columns are made as large.
as_emm_basis <- function(basis) {
  size <- ncol(basis$unknown)
  basis$nbasis <- if (size == 0) matrix(NA) else rbind(matrix(0, length(basis$bhat), size), diag(size))
  basis$X <- unname(cbind(basis$X, basis$unknown * max(1, abs(basis$X))))
  basis$bhat <- c(basis$bhat, rep(NA, size))
  basis[setdiff(names(basis), c("unknown", "drawn"))]
}

#' @exportS3Method emmeans::recover_data trajmix_derived
recover_data.trajmix_derived <- function(object, ...) {
  recover_data.trajmix_fit(answering_fit(object), ...)
}

#' @exportS3Method emmeans::emm_basis trajmix_draws
emm_basis.trajmix_draws <- function(object, trms, xlev, grid, outcome = 1, category = NULL, mode = NULL, ...) {
  basis <- grid_basis(object$fit, grid, outcome, category, mode)
  values <- unname(basis$drawn(object))
  basis[c("X", "bhat", "V")] <- list(diag(nrow(grid)), c(basis$X %*% basis$bhat), stats::cov(values))
  if (is_posterior(object)) basis[c("bhat", "post.beta")] <- list(colMeans(values), values)
  as_emm_basis(basis)
}

# As in mean_basis(), with errors for the variance within each imputation, and then for that between them.
#' @exportS3Method emmeans::emm_basis trajmix_pool
emm_basis.trajmix_pool <- function(object, trms, xlev, grid, outcome = 1, category = NULL, mode = NULL, ...) {
  bases <- lapply(object$fits, grid_basis, grid, outcome, category, mode)
  estimates <- lapply(bases, function(basis) c(basis$X %*% basis$bhat))
  loadings <- pooled_loadings(estimates, lapply(bases, function(basis) basis$X %*% spectral_root(basis$V)))
  x <- cbind(Reduce(`+`, estimates) / length(bases), loadings$within, loadings$between)
  df <- function(k) {
    pooled_df(sum(utils::tail(k, length(bases))^2) / max(sum(k[-1]^2), 1e-300), length(bases), complete_df(object))
  }
  as_emm_basis(list(
    X = x, bhat = c(1, numeric(ncol(x) - 1)), V = diag(c(0, rep(1, ncol(x) - 1))), misc = bases[[1]]$misc,
    unknown = do.call(cbind, lapply(bases, `[[`, "unknown")),
    dffun = function(k, dfargs) dfargs$df(k), dfargs = list(df = df)
  ))
}

# From the correlations, since coefficients may be on very different scales.
spectral_root <- function(covariance) {
  spreads <- sqrt(diag(covariance))
  spectrum <- eigen(covariance / tcrossprod(spreads + (spreads == 0)), symmetric = TRUE)
  spreads * spectrum$vectors * rep(sqrt(pmax(spectrum$values, 0)), each = length(spreads))
}
