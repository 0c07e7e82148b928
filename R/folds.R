# The folds of a cross-validation.

# For each member, that is each subject who counts or that a row's `freq` stands for: their `ids`, `first` row,
# `weight`, the `unit` that is held out with them, and its `fold`, or NA if it never is.
fold_plan <- function(fits, folds, control) {
  clusters <- unique(lapply(fits, function(fit) fit$model$cluster))
  if (length(clusters) > 1) abort("not_comparable", "These fits differ in their clusters.")
  frame <- own_frame(fits[[1]])
  subject <- rep(seq_along(frame$ids), frame$counts)
  unit <- if (is.null(frame$cluster)) seq_along(subject) else frame$cluster[subject]
  plan <- list(
    ids = frame$ids[subject], first = frame$first[subject], weight = (frame$weights / frame$counts)[subject],
    unit = match(unit, unique(unit)), folds = folds, cluster = clusters[[1]]
  )
  holders <- unique(unlist(lapply(fits, rare_holders, plan), recursive = FALSE))
  is_scored <- !seq_len(max(plan$unit)) %in% unlist(holders[lengths(holders) == 1])
  if (sum(is_scored) < folds) {
    units <- counted(sum(is_scored), if (is.null(frame$cluster)) "subject" else "cluster")
    abort("argument", "`folds` is ", folds, ", but only ", units, " can be held out.")
  }
  fold <- rep(NA_integer_, length(is_scored))
  fold[is_scored] <- rep_len(seq_len(folds), sum(is_scored))[shuffled(sum(is_scored), control)]
  c(plan, list(fold = spread_holders(fold, holders, folds)[plan$unit]))
}

# From a stream of its own, which the seed of `control` fixes.
shuffled <- function(size, control) {
  force(size)
  run_replicates(1, function(i, control) sample.int(size), replace(control, "progress", FALSE))[[1]]
}

# The place of each member in a fit's frame.
plan_subjects <- function(plan, frame) {
  places <- match(as.character(plan$ids), as.character(frame$ids))
  if (anyNA(places)) abort("not_comparable", "These fits differ in the ids of their subjects.")
  places
}

# For each level or category so rare that one fold could hold it all, the units that have it.
rare_holders <- function(fit, plan) {
  frame <- fit_frame(fit)
  units <- split(plan$unit, factor(plan_subjects(plan, frame), seq_along(frame$ids)))
  kinds <- unlist(Map(discrete_values, model_parts(fit$model), frame$matrices, part_units(frame)), recursive = FALSE)
  holders <- lapply(unlist(kinds, recursive = FALSE), function(subjects) {
    sort(unique(unlist(units[unique(subjects)], use.names = FALSE)))
  })
  unname(holders[lengths(holders) > 0 & lengths(holders) <= ceiling(max(plan$unit) / plan$folds) + 1])
}

# For each discrete term or outcome of a part, a list with the subjects who have each of its values.
discrete_values <- function(part, matrices, units) {
  subject <- if (is.null(matrices$into)) units$subject else units$subject[matrices$into]
  designs <- Filter(function(x) !is.null(attr(x, "sources")), c(matrices, if (is.list(matrices$x)) matrices$x))
  terms <- unlist(recursive = FALSE, lapply(designs, function(x) {
    lapply(split(seq_len(ncol(x)), attr(x, "sources")), function(columns) {
      pattern <- colSums(t(x[, columns, drop = FALSE]) * sqrt(seq_along(columns) + pi))
      # A factor has one more level than it has columns; a continuous term has many more values.
      if (length(unique(pattern)) <= length(columns) + 1) pattern
    })
  }))
  outcome <- if (!is.null(part$family$levels)) paste(matrices$code, matrices$set)
  if (!is_outcome(part) && length(matrices$y) == length(subject)) outcome <- matrices$y > 0
  lapply(Filter(length, c(terms, list(outcome))), function(values) split(subject, match(values, unique(values))))
}

# Where one fold has all the holders of a value, one of them moves to the next. If that does not settle, as
# two folds may not, one of them is always trained on.
spread_holders <- function(fold, holders, folds) {
  is_confined <- function(units) !anyNA(fold[units]) && all(fold[units] == fold[units[1]])
  for (round in 1:10) {
    for (units in Filter(is_confined, holders)) {
      moved <- units[round %% length(units) + 1]
      if (is_confined(units)) fold[moved] <- if (round < 10) fold[moved] %% folds + 1L else NA
    }
  }
  fold
}
