# One step of a stepwise analysis: a likelihood in which what earlier steps found is held fixed.
#
# A step has `parameters`, and `scores` for each subject of the fit that include what the earlier steps
# pass on, so that their sandwich carries the uncertainty of all. The fit's prior is passed on likewise,
# as the rows `of_prior` that with_sandwich() takes. An earlier step also `gives(table)` a named list of the values
# that later ones use.

# `problem_of(values)` makes the step's problem: a `spec` without weights, whose first blocks have the
# held `cells`; and, for each of its cases, the `subject` of the fit and a `multiplier` of their weight. Those blocks
# may be left to given_blocks(). Only the `multiplier`, `cells`, `logs` and `entry` may depend on the values.
# `evidence` has fixed `values`, and the earlier `steps`.
fit_step <- function(classes, parameters, problem_of, evidence) {
  values <- evidence_values(evidence)
  problem <- problem_of(values)
  earlier <- evidence$steps[!classes$is_known]
  found <- with_problem(classes, problem, parameters, function(engine, whole, own_rows) {
    # The fit's own control may be that of a mere evaluation.
    end <- engine_finish(engine$pointer, whole, trajmix_control(threads = engine$threads))
    if (!is.finite(end$loglik)) abort("failed", "The likelihood could not be computed. Try another `method`.")
    whole$table <- end$table
    end$table <- end$table[own_rows, , drop = FALSE]
    scores <- subject_results(engine, whole, "scores")$scores
    change_of <- gradient_changes(classes, problem, engine, whole, own_rows, scores)
    slopes <- lapply(earlier, function(step) {
      change <- function(table) change_of(problem_of(utils::modifyList(values, step$gives(table))))
      propagate(step$parameters, change, keep_loadings = TRUE, one_sided = TRUE)$loadings
    })
    c(end, list(scores = scores, slopes = slopes))
  })
  parameters <- finished_parameters(found, parameters$index)
  scores <- matrix(0, length(classes$weights), ncol(found$scores))
  scores[sort(unique(problem$subject)), ] <- rowsum(found$scores * problem$multiplier, problem$subject)
  of_prior <- NULL
  for (i in seq_along(earlier)) {
    step <- earlier[[i]]
    slopes <- found$slopes[[i]]
    scores <- scores + step$scores %*% tcrossprod(step$parameters$root, slopes)
    if (!is.null(step$of_prior)) {
      of_prior <- tcrossprod(step$of_prior, slopes) %*% found$root + if (is.null(of_prior)) 0 else of_prior
    }
  }
  converged <- found$converged && found$fate != "degenerate variance"
  list(parameters = parameters, scores = scores, of_prior = of_prior, converged = converged)
}

evidence_values <- function(evidence) {
  given <- lapply(unname(evidence$steps), function(step) step$gives(step$parameters$table))
  c(evidence$values, unlist(given, recursive = FALSE))
}

# Calls `action(engine, parameters, own_rows)`, with the held cells put in below the structure's rows.
with_problem <- function(classes, problem, parameters, action) {
  spec <- c(problem$spec, list(weights = classes$weights[problem$subject] * problem$multiplier))
  spec$blocks <- c(given_blocks(problem), spec$blocks)
  own <- seq_len(nrow(parameters$table))
  order <- append(own, length(own) + seq_len(nrow(problem$cells)), ncol(spec$structure$design))
  whole <- list(
    table = rbind(parameters$table, problem$cells)[order, , drop = FALSE],
    index = rbind(parameters$index, array(0L, dim(problem$cells)))[order, , drop = FALSE]
  )
  with_engine(spec, classes$control, function(engine) action(engine, whole, match(own, order)))
}

# Of a problem's `logs` or else certain `class`, and any `entry`. A block that selects shares the cells before it.
given_blocks <- function(problem) {
  logs <- if (is.null(problem$class)) problem$logs else certain_logs(problem$class, ncol(problem$cells))
  if (!is.null(problem$entry)) {
    return(list(given_block(logs + problem$entry), given_block(problem$entry, TRUE)))
  }
  if (!is.null(logs)) list(given_block(logs))
}

# A block whose log density in each class is given, up to a constant for each row of `logs`. The core
# takes it as one success, with log odds that held cells of the identity pick out by class.
given_block <- function(logs, selects = FALSE) {
  logs <- pmax(logs - row_maxima(logs), never) - log(2)
  list(
    kind = "independent", family = "bernoulli", offsets = 0:nrow(logs), data = matrix(1, nrow(logs)),
    x = logs - log1p(-exp(logs)), first = 0L, sizes = ncol(logs), extras = 0L, offset = NULL, origin = 0,
    margin = c(1L, 0L), selects = selects
  )
}

# The `logs` of a class that is certain. Where it is NA they say nothing.
certain_logs <- function(class, ng) {
  logs <- never * outer(class, seq_len(ng), `!=`)
  replace(logs, is.na(logs), 0)
}

# The cases of a mixture over some `units`. Weights for each class need a copy of the unit in each.
unit_copies <- function(units, ng, method) {
  rep(units, if (method == "bch") ng else 1)
}

# A problem for those copies. `spec` has their structure and any blocks with free parameters. The `values`
# are by unit and class: `logs` of the evidence or else `weights`, and any log chance of `entry`.
mixture_problem <- function(classes, spec, copies, values) {
  ng <- classes$model$ng
  class <- if (!is.null(values$weights)) rep(seq_len(ng), each = length(copies) / ng)
  list(
    spec = spec, cells = diag(ng), subject = classes$units$subject[copies], class = class,
    logs = if (is.null(class)) values$logs[copies, , drop = FALSE],
    entry = if (!is.null(values$entry)) values$entry[copies, , drop = FALSE],
    multiplier = if (is.null(class)) 1 else values$weights[copies + nrow(values$weights) * (class - 1)]
  )
}

# A model whose structure is a logit on the columns of `x`, and then on those `kept` from the fit that add
# anything to them. It holds its conditioned `design`, and any that was `frozen` for `x`.
membership_model <- function(classes, x, counts, kept = NULL, blocks = list()) {
  all <- cbind(x, kept)
  colnames(all) <- make.unique(colnames(all))
  attr(all, "sources") <- c(attr(x, "sources"), attr(kept, "sources"))
  part <- structure(list(designs = list(), ng = classes$model$ng, step = 1L), class = "trajmix_mixture")
  part <- condition_part(part, list(x = all), NULL, counts)
  part$aliased <- intersect(part$aliased, colnames(x))
  part$inherited <- unique(part$basis$sources[part$basis$kept > ncol(x)])
  design <- all %*% part$basis$transform
  c(classes$model, list(structure = part, blocks = blocks, design = design, frozen = attr(x, "frozen")))
}

step_start <- function(classes, model) {
  parameters <- initial_parameters(model)
  parameters$table[1, ] <- log(pmax(classes$shares, 1e-6))
  parameters
}

# The last step as much of a fit as the reports of parameters need. `weights` are those of the design's rows.
as_step_fit <- function(classes, model, step, weights) {
  model$structure <- with_shares(model$structure, model$design, step$parameters$table, weights)
  parameters <- with_sandwich(step$parameters, step$scores, classes, step$of_prior)
  report_fit(list(model = model, parameters = parameters, converged = step$converged))
}
