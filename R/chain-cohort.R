# The subjects over whom a chain is averaged, as their covariates would take them along a grid of times.
# In continuous time the grid counts from each subject's first measurement.

chain_covariates <- function(fit) {
  block <- chain_block(fit)
  setdiff(union(part_columns(fit$model$structure), part_columns(block)), if (!block$continuous) block$time)
}

# A cohort has one subject for each distinct design: their `weights`, their `group` among the `groups`,
# and the `design` of their first status. Each of their `steps` lies in an `interval` of the grid.
# Everyone has the plain covariate values in `profile`.
new_cohort <- function(fit, profile, grid) {
  block <- chain_block(fit)
  frame <- averaged_frame(fit, profile)
  units <- chain_units(fit, frame)
  for (name in names(profile)) {
    frame$subjects[[name]] <- rep(profile[[name]], length(frame$ids))
    units[[paste0("value:", name)]] <- rep(profile[[name]], length(units$time))
  }
  subjects <- part_units(frame)[[1]]
  grouping <- setdiff(fit$model$group, names(profile))
  group <- if (length(grouping) > 0) frame$subjects[[grouping]] else integer(length(frame$ids))
  groups <- sort(unique(group[frame$weights > 0]), method = "radix")
  merge_alike(list(
    weights = frame$weights, group = match(group, groups), groups = if (length(grouping) > 0) groups,
    design = part_spec(fit$model$structure, part_matrices(fit$model$structure, subjects), subjects)$design,
    steps = if (block$continuous) timed_steps(block, units, grid) else wave_steps(block, units, grid)
  ))
}

# Where the profile leaves nothing open, one subject stands for all.
averaged_frame <- function(fit, profile) {
  if (length(profile) > 0) check_rowwise(model_designs(fit$model))
  open <- setdiff(chain_covariates(fit), names(profile))
  if (length(open) > 0 && is.null(fit$data)) {
    abort("stripped", "`strip_data()` removed the data, so give a value of ", ticked(open, Inf), " in `at`.")
  }
  if (length(open) > 0) {
    return(own_frame(fit))
  }
  time <- if (chain_block(fit)$continuous) 0 else chain_block(fit)$waves
  ones <- rep(1L, length(time))
  units <- list(rows = ones, subject = ones, time = time, offsets = c(0L, length(time)))
  visits <- replace(vector("list", length(fit$model$blocks)), chain_number(fit$model), list(units))
  list(ids = 1L, first = 1L, subjects = as_frame(list(), 1L), weights = 1, visits = visits)
}

# The conditioned design of the transition into each unit but a subject's first.
step_design <- function(block, units) {
  part_spec(block, part_matrices(block, units), units)$x[!differs_from_last(units$subject), , drop = FALSE]
}

wave_steps <- function(block, units, grid) {
  waves <- extended_waves(block, grid)
  waves <- waves[waves <= max(grid)]
  units <- with_waves(block, units, waves)
  units <- take_units(units, which(sequence(tabulate(units$subject)) <= length(waves)))
  subject <- units$subject[!differs_from_last(units$subject)]
  interval <- rep_len(findInterval(waves[-length(waves)], grid), length(subject))
  list(subject = subject, interval = interval, x = step_design(block, units))
}

# Rates change where a subject's covariates do, and after the last visit they hold.
timed_steps <- function(block, units, grid) {
  elapsed <- elapsed_times(units)
  x <- step_design(block, take_units(units, sort(c(seq_along(elapsed), units$offsets[-1]))))
  changes <- which((differs_from_last(units$subject) | differs_from_last(row_ranks(x))) & elapsed < max(grid))
  subjects <- max(units$subject)
  subject <- c(units$subject[changes], rep(seq_len(subjects), each = length(grid) - 1))
  start <- c(elapsed[changes], rep(grid[-length(grid)], subjects))
  sorted <- order(subject, start)
  source <- cummax(c(changes, integer(length(subject) - length(changes)))[sorted])
  subject <- subject[sorted]
  start <- start[sorted]
  end <- ifelse(duplicated(subject, fromLast = TRUE), c(start[-1], 0), max(grid))
  steps <- list(
    subject = subject, interval = findInterval(start, grid), x = x[source, , drop = FALSE],
    gap = (end - start) / block$gap
  )
  lapply(steps, repeat_rows, which(end > start))
}

merge_alike <- function(cohort) {
  steps <- cohort$steps
  position <- sequence(tabulate(steps$subject))
  courses <- matrix(0L, length(cohort$weights), max(position))
  courses[cbind(steps$subject, position)] <- row_ranks(cbind(steps$x, steps$gap))
  design <- row_ranks(cbind(match(cohort$group, cohort$group), cohort$design, courses))
  weights <- c(rowsum(cohort$weights, design))[design]
  kept <- which(!duplicated(design) & weights > 0)
  steps <- lapply(steps, repeat_rows, which(steps$subject %in% kept))
  steps$subject <- match(steps$subject, kept)
  list(
    weights = weights[kept], group = cohort$group[kept], groups = cohort$groups,
    design = cohort$design[kept, , drop = FALSE], steps = steps
  )
}

# Calls `action` with a function of the chain's rows of the table. That gives a row for each subject and
# interval, with each type's matrix laid out column by column.
with_interval_matrices <- function(fit, cohort, action) {
  block <- chain_block(fit)
  steps <- cohort$steps
  subjects <- length(cohort$weights)
  into <- seq_along(steps$subject) + steps$subject
  source <- replace(rep(1L, length(into) + subjects), into, seq_along(into))
  units <- list(rows = source, time = source, offsets = subject_offsets(c(seq_len(subjects), steps$subject), subjects))
  chain <- part_spec(block, list(), units)
  chain[c("x", "gap")] <- list(steps$x[source, , drop = FALSE], steps$gap[source])
  spec <- list(structure = list(design = matrix(1, subjects)), blocks = list(), weights = cohort$weights, chain = chain)
  stretch <- cumsum(differs_from_last(steps$subject) | differs_from_last(steps$interval))
  positions <- unit_positions(stretch)
  with_engine(spec, fit$control, function(engine) {
    action(function(cells) {
      table <- rbind(0, cells)
      found <- subject_results(engine, list(table = table, index = array(0L, dim(table))), "transitions")$transitions
      joined <- found[into[positions[[1]]], , drop = FALSE]
      for (at in positions[-1]) {
        later <- found[into[at], , drop = FALSE]
        joined[stretch[at], ] <- matrix_products(joined[stretch[at], , drop = FALSE], later, block$ng)
      }
      joined
    })
  })
}

# For each column of laid-out matrices, its origin `from`, its destination `to` and its `type`.
matrix_cells <- function(ng, types) {
  expand.grid(from = seq_len(ng), to = seq_len(ng), type = seq_len(types), KEEP.OUT.ATTRS = FALSE)
}

matrix_column <- function(from, to, type, ng) {
  from + ng * (to - 1L + ng * (type - 1L))
}

# Row by row and type by type.
matrix_products <- function(left, right, ng) {
  cells <- matrix_cells(ng, ncol(left) / ng^2)
  Reduce(`+`, lapply(seq_len(ng), function(via) {
    left[, matrix_column(cells$from, via, cells$type, ng)] * right[, matrix_column(via, cells$to, cells$type, ng)]
  }))
}
