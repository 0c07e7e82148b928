# relabel_classes() for pools and draws. Their classes are already aligned, so all move alike.

# `relabel(fit)` relabels one fit, in which it gives the classes of the outcome `classes_of` an `order`.
relabel_derived <- function(x, relabel, order, classes_of) {
  before <- if (is_pool(x)) x$fits[[1]] else x$fit
  if (is_pool(x)) x$fits <- lapply(x$fits, relabel) else x$fit <- relabel(x$fit)
  view <- focus_on(before, classes_of)
  order <- if (is.null(order)) seq_len(view$model$ng) else class_numbers(view, order)
  # The classes of a second variable are listed after those of the first.
  skipped <- if (view$model$step == before$model$step) 0 else before$model$ng
  listed <- replace(seq_len(sum(class_counts(before$model))), skipped + seq_along(order), skipped + order)
  if (!is.null(x$overlap)) x$overlap <- x$overlap[, listed, drop = FALSE]
  if (is_pool(x)) {
    return(x)
  }
  cells <- permuted_cells(view$model, order)
  x$tables <- lapply(x$tables, function(table) table[cells$rows, cells$columns, drop = FALSE])
  x$shares <- lapply(x$shares, `[`, cells$columns)
  if (is_posterior(x)) {
    return(with_diagnostics(x))
  }
  x$stability <- beside(all_classes(x$fit), take_rows(x$stability[c("stability", "dissolved")], listed))
  x
}
