# A beta or spline link is bounded, so its likelihood is a density that sums to less than 1. Draws put the rest at
# the ends of the range, which the likelihood then fits by bending the link. No other place within the range does
# better. So data are drawn at other parameters: those whose draws, when refitted, give the stated ones.

# The refits are to so many copies of each subject, within a most for all.
calibration_copies <- 100
calibration_subjects <- 10000
most_calibration_steps <- 40
# What may be left of the bias without a warning, in standard errors of a sample like the fit's.
most_link_bias <- 2

# The fit, with a table that is for drawing alone.
calibrated_for_draws <- function(fit) {
  links <- Filter(function(link) all(is.finite(link$family$bounds)), model_links(fit$model))
  if (length(links) == 0) {
    return(fit)
  }
  stated <- linked_parameters(fit$model, fit$parameters$table, links)
  found <- unbiased_change(refit_function(fit, stated), max(stated$index))
  fit$parameters$table <- moved_table(stated, found$change)
  if (found$bias > most_link_bias) {
    raise_cautions(caution(
      "link_range", "So much of the latent process lies beyond the range of its link that fits to the draws will ",
      "be biased, by about ", signif(found$bias, 1), " standard errors. Try a spline link with other knots, ",
      "`link = \"thresholds\"` or `censored_normal()`."
    ))
  }
  fit
}

# The `table`, free only in the blocks of some `links`. Where a link's cell would fix the unit of a process, the error's
# does, so that a change of the link moves little else.
linked_parameters <- function(model, table, links) {
  index <- initial_parameters(model)$index
  rows <- unlist(lapply(links, function(link) block_rows(model, link$number)))
  is_free <- hold_redundant(model, list(table = table, index = index))$index > 0 & row(index) %in% rows
  for (link in Filter(function(link) !all(is_free[link$rows, ]), links)) {
    error <- block_rows(model, link$number)[marker_rows(model$blocks[[link$number]])$residual]
    is_free <- (is_free | row(index) %in% link$rows) & index != index[error, 1]
  }
  list(table = table, index = renumber(index * is_free))
}

# A function that draws data after a `change` to the `stated` parameters, always with the same random numbers and at
# the fit's own visits, and refits them. It gives the estimates' `excess` over the stated ones, the subjects' `scores`
# at those, and the likelihood `ratio` of the two, which is also put as a `bias` in the fit's standard errors.
refit_function <- function(fit, stated) {
  plan <- visit_plan(fit)
  subjects <- max(plan$visits[[plan$subject]])
  copies <- max(1, min(calibration_copies, calibration_subjects %/% subjects))
  plan$visits <- with_copies(plan$visits, plan$subject, rep(copies, subjects))
  is_kept <- !vapply(plan$model$blocks, function(block) is_event(block) || inherits(block, "trajmix_dropout"), NA)
  stated <- lapply(stated, repeat_rows, unlist(table_rows(plan$model)[c(TRUE, is_kept)]))
  plan$model$blocks <- plan$model$blocks[is_kept]
  cells <- match(seq_len(max(stated$index)), stated$index)
  control <- trajmix_control(threads = fit$control$threads, seed = 1, max_iterations = 30)
  function(change) {
    moved <- list(parameters = replace(stated, "table", list(moved_table(stated, change))))
    spec <- engine_spec(plan$model, drawn_frame(plan$model, draw_data(plan, moved, control)))
    with_engine(spec, control, function(engine) {
      end <- engine_finish(engine$pointer, stated, replace(control, "threads", engine$threads))
      ratio <- max(2 * (end$loglik - engine_evaluate(engine$pointer, stated, engine$threads)$loglik), 0)
      list(
        change = change, excess = (end$table - stated$table)[cells], ratio = ratio, bias = sqrt(ratio / copies),
        scores = subject_results(engine, stated, "scores")$scores
      )
    })
  }
}

# The result of `refit(change)` that has the least bias. There is no change if chance explains that.
unbiased_change <- function(refit, size) {
  first <- refit(numeric(size))
  if (!isTRUE(first$ratio > stats::qchisq(0.999, size))) {
    return(replace(first, "bias", 0))
  }
  # The excess is nearly linear in the change. But the log of a shape that has run to zero stays there, and then only
  # the scores show the way. Their ridge holds what has none.
  if (min(first$excess) > -4) {
    return(secant_steps(refit, first, function(point) expm1(point$excess), diag(size)))
  }
  root <- backsolve(chol(crossprod(first$scores) + diag(1e-3 * nrow(first$scores), size)), diag(size))
  secant_steps(refit, first, function(point) drop(colSums(point$scores) %*% root), root)
}

# Steps along the columns of a `root` towards a zero of `residual(point)`, whose slopes start as the identity and are
# learnt on the way (Broyden 1965). That way is a curved valley, so steps are short, and may lose ground.
# Where there is no zero, a small gain is not worth leaving the `first` point for.
secant_steps <- function(refit, first, residual, root) {
  best <- last <- first
  slopes <- diag(ncol(root))
  for (i in seq_len(most_calibration_steps)) {
    step <- -drop(solve(crossprod(slopes) + diag(1e-4, ncol(root)), crossprod(slopes, residual(last)), tol = 0))
    step <- step / max(1, 4 * abs(root %*% step))
    point <- refit(last$change + drop(root %*% step))
    if (!isTRUE(point$bias < 4 * first$bias) || !all(is.finite(residual(point)))) break
    if (point$ratio < best$ratio) best <- point
    if (best$ratio < ncol(root)) break
    slopes <- slopes + tcrossprod(residual(point) - residual(last) - slopes %*% step, step) / sum(step^2)
    last <- point
  }
  if (best$bias < first$bias / 2) best else first
}
