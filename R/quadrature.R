# The rules that integrate random effects, and how many nodes they need.

node_counts <- c(1L, 3L, 5L, 7L, 9L, 11L, 15L, 21L, 31L, 45L, 65L, 101L, 151L)

# Nodes for each effect, by the number of effects: in the search, at first, at least for what follows a landmark,
# and at most.
node_plan <- list(
  search = c(3L, 3L, 1L, 1L, 1L, 1L), first = c(11L, 7L, 5L, 3L, 3L, 3L), landmark = c(21L, 11L, 7L, 5L, 3L, 3L),
  most = c(101L, 45L, 21L, 9L, 5L, 5L)
)

# A mean over the random effects of block `number` needs nodes, even if Laplace's approximation made the fit.
with_least_nodes <- function(model, number, plan) {
  number <- leader_numbers(model)[number]
  block <- model$blocks[[number]]
  if (!is.null(block$quadrature)) {
    least <- node_plan[[plan]][length(block$random$kept) + own_intercepts(block)]
    model$blocks[[number]]$quadrature$nodes <- max(block$quadrature$nodes, least)
  }
  model
}

# What the next finer rule may change the log-likelihood by, for each 2,000 subjects.
quadrature_tolerance <- 0.005

settle_quadrature <- function(quadrature, effects) {
  if (!quadrature$is_chosen) quadrature$nodes <- node_plan$first[effects]
  if (quadrature$nodes > node_plan$most[effects]) {
    abort(
      "limit", "`nodes` can be at most ", node_plan$most[effects], " with ", counted(effects, "random effect"), ": ",
      quadrature$nodes, " would need a grid of ", counted(quadrature$nodes^effects, "point"), " for each subject."
    )
  }
  quadrature
}

# A product of Gauss-Hermite rules with so many nodes along each axis: a row of `nodes` for each of the `log_weights`.
product_rule <- function(counts) {
  lines <- lapply(counts, statmod::gauss.quad.prob, "normal")
  cells <- arrayInd(seq_len(prod(counts)), counts)
  of_lines <- function(name) do.call(cbind, lapply(seq_along(lines), function(j) lines[[j]][[name]][cells[, j]]))
  list(nodes = of_lines("nodes"), log_weights = rowSums(log(of_lines("weights"))))
}

# Without the corners that count for nothing. See Rule in the core.
hermite_rule <- function(count, effects) {
  rule <- product_rule(rep(count, effects))
  nodes <- t(replace(rule$nodes, abs(rule$nodes) < 1e-8, 0))
  log_weights <- rule$log_weights
  squares <- colSums(nodes^2)
  kept <- squares > 0 & (log_weights > log(1e-9) | squares <= max(nodes)^2) & log_weights > -Inf
  list(
    central_weight = sum(exp(log_weights[squares == 0])), nodes = c(nodes[, kept]),
    weights = exp(log_weights + squares / 2)[kept], tolerance = 1e-7
  )
}

# A response that has a rule of its own, over time, gives its observations `at_count`.
with_rule <- function(spec, count) {
  spec$responses <- lapply(spec$responses, function(response) {
    own <- if (!is.null(response$at_count)) response$at_count(count)
    replace(response, names(own), own)
  })
  replace(spec, c("count", "rule"), list(count, hermite_rule(count, spec$effects)))
}

# Changes the count of nodes in each of the core's blocks that has a rule to `count(block)`.
with_rules <- function(spec, count) {
  spec$blocks <- lapply(spec$blocks, function(block) if (is.null(block$rule)) block else with_rule(block, count(block)))
  spec
}

rule_counts <- function(spec) {
  vapply(Filter(function(block) !is.null(block$rule) && !block$selects, spec$blocks), `[[`, 0L, "count")
}

# The `model` and `spec` with rules that are accurate at a `table`, as far as they are ours to
# choose, and a `caution` if too much error is left.
accurate_rules <- function(model, spec, table, control) {
  numbers <- which(!vapply(model$blocks, function(block) is.null(block$quadrature), NA))
  result <- list(model = model, spec = spec)
  if (length(numbers) == 0) {
    return(result)
  }
  parameters <- replace(search_parameters(model), "table", list(table))
  value <- function(spec) with_engine(spec, control, function(engine) log_likelihood(engine, parameters))
  is_chosen <- any(vapply(model$blocks[numbers], function(block) block$quadrature$is_chosen, NA))
  coarse <- value(spec)
  repeat {
    finer <- with_rules(result$spec, function(block) node_counts[node_counts > block$count][1])
    fine <- value(finer)
    error <- abs(fine - coarse)
    if (!isTRUE(error > quadrature_tolerance * max(1, sum(spec$weights) / 2000))) break
    is_too_fine <- vapply(finer$blocks, function(block) isTRUE(block$count > node_plan$most[block$effects]), NA)
    if (is_chosen || any(is_too_fine)) {
      result$caution <- quadrature_caution(error, is_chosen)
      break
    }
    result$spec <- finer
    coarse <- fine
  }
  counts <- rule_counts(result$spec)
  for (i in seq_along(numbers)) result$model$blocks[[numbers[i]]]$quadrature$nodes <- counts[[i]]
  result
}

quadrature_caution <- function(error, is_chosen) {
  caution(
    "quadrature", "The random effects are not integrated accurately: more nodes would change the log-likelihood by ",
    signif(error, 2), ". ", if (is_chosen) "Leave out `nodes`." else "Use fewer random effects."
  )
}
