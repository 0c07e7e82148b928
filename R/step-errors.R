# The classification error of three-step methods: the chance of each assigned class in each true one.
#
# Units are assigned by their own data alone, with the overall shares as the prior. Were membership
# covariates used too, nearly everyone with extreme values would be assigned alike, and no correction
# could recover their classes. The error is a logit on those covariates, within each true class.

# A weight this large means that the errors can hardly be undone.
most_bch_weight <- 20

# The step gives `logs` for "ml" and `weights` for "bch". It also has the `mean` matrix of errors.
error_step <- function(classes, first, assigned, used, method) {
  ng <- classes$model$ng
  check_assignable(classes, assigned[used])
  counts <- !is.na(assigned) & classes$weights[classes$units$subject] > 0
  x <- membership_model(classes, classes$covariates, counts, classes$waves)$design
  sample <- error_sample(classes, first, x, which(!is.na(assigned)), unique(used))
  units <- sample$units
  copies <- rep(units, ng)
  spec <- list(
    structure = list(design = kronecker(diag(ng), x[units, , drop = FALSE])),
    blocks = list(given_block(certain_logs(assigned[copies], ng)))
  )
  subject <- classes$units$subject[copies]
  problem_of <- function(values) {
    list(spec = spec, cells = diag(ng), subject = subject, multiplier = c(sample$posterior(values)))
  }
  weighted <- sample$posterior(evidence_values(sample)) * classes$weights[classes$units$subject[units]]
  mean <- proportions(crossprod(weighted, diag(ng)[assigned[units], ]), 1)
  dimnames(mean) <- list(class = class_labels(classes), assigned = class_labels(classes))
  step <- fit_step(classes, error_start(mean, ncol(x)), problem_of, sample)
  step$gives <- error_evidence(x, assigned, method)
  c(step, list(mean = mean, cautions = weight_caution(step$gives(step$parameters$table)$weights[used, ])))
}

# A function of the table. Units with the same covariates and assigned class share the work.
error_evidence <- function(x, assigned, method) {
  distinct <- distinct_designs(list(x, cbind(replace(assigned, is.na(assigned), 0))))
  x <- distinct$x[[1]]
  assigned <- assigned[!duplicated(distinct$source)]
  function(table) {
    rows <- consecutive(rep(ncol(x), ncol(table)))
    errors <- lapply(rows, function(own) prior_probabilities(x, table[own, , drop = FALSE]))
    of_units <- function(values_of) values_of(errors, assigned)[distinct$source, , drop = FALSE]
    if (method == "bch") list(weights = of_units(bch_weights)) else list(logs = of_units(error_logs))
  }
}

check_assignable <- function(classes, assigned) {
  empty <- setdiff(seq_len(classes$model$ng), assigned)
  if (length(empty) > 0) {
    abort(
      "poor_separation", "Nobody is assigned to class ", toString(class_labels(classes)[empty]), ", so its errors ",
      "cannot be undone. Use `method = \"two_step\"`, or fewer classes."
    )
  }
}

# The `units` from which the errors are estimated, their `posterior(values)`, and the `steps` behind it.
# Subjects who drop out of a trajectory are classified worse than those who stay to give a later value. So
# there only those who are `used` serve, with class shares of their own.
error_sample <- function(classes, first, x, measured, used) {
  if (has_items(classes$fit$model) || length(used) == length(measured)) {
    return(list(units = measured, steps = list(first), posterior = function(values) values$posterior[measured, ]))
  }
  x <- x[used, , drop = FALSE]
  cells <- matrix(seq_len(ncol(x) * classes$model$ng), ncol(x))
  start <- list(table = 0 * cells, index = renumber(cells * (col(cells) > 1)))
  problem_of <- function(values) mixture_problem(classes, list(structure = list(design = x)), used, values)
  shares <- fit_step(classes, start, problem_of, list(steps = list(first)))
  shares$gives <- function(table) list(log_prior = x %*% table)
  list(units = used, steps = list(first, shares), posterior = function(values) {
    normalise_logs(values$log_prior + (values$logs + if (is.null(values$entry)) 0 else values$entry)[used, ])
  })
}

# The table has so many `columns` of the design for each true class in turn, with its own class held.
error_start <- function(mean, columns) {
  class <- rep(seq_len(nrow(mean)), each = columns)
  logs <- log(pmax(unname(mean), 1e-12))
  table <- (logs - diag(logs))[class, ] * differs_from_last(class)
  list(table = table, index = renumber(array(seq_along(table), dim(table)) * (col(table) != class)))
}

# In both, `errors` has a matrix for each true class, by unit and assigned class.
error_logs <- function(errors, assigned) {
  cells <- cbind(seq_along(assigned), assigned)
  logs <- do.call(cbind, lapply(errors, function(error) pmax(log(error[cells]), never)))
  replace(logs, is.na(logs), 0)
}

# The assigned class's row of the inverse of each unit's errors, by elimination in all units at once.
bch_weights <- function(errors, assigned) {
  classes <- seq_along(errors)
  equations <- lapply(classes, function(s) c(lapply(errors, function(error) error[, s]), list(assigned == s)))
  for (k in classes) {
    later <- -seq_len(k)
    equations[[k]][later] <- lapply(equations[[k]][later], `/`, equations[[k]][[k]])
    for (s in classes[-k]) {
      factor <- equations[[s]][[k]]
      equations[[s]][later] <- Map(function(own, row) own - factor * row, equations[[s]][later], equations[[k]][later])
    }
  }
  do.call(cbind, lapply(equations, `[[`, length(classes) + 1))
}

weight_caution <- function(weights) {
  largest <- max(0, abs(c(0, weights)), na.rm = TRUE)
  if (largest > most_bch_weight) {
    caution(
      "large_weights", "The classes are so often confused that BCH weights reach ", signif(largest, 2),
      ", and the estimates are unstable. Use `method = \"two_step\"`."
    )
  }
}
