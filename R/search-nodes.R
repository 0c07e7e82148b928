# The search of a model with quadrature, whose cost is in proportion to the nodes.

# A chain's search has a third of the nodes, if that leaves this many.
least_coarse_nodes <- 7
# A coarse quadrature may rank maxima wrongly, so this many go on to the full one.
refined_maxima <- 6

search_count <- function(block) {
  c(block$search_count, node_plan$search[block$effects])[1]
}

gains_from_fewer_nodes <- function(spec, control) {
  has_many <- vapply(spec$blocks, function(block) isTRUE(block$count > search_count(block)), NA)
  control$starts > 0 && !isTRUE(spec$is_coarse) && (any(has_many) || coarse_nodes(spec) >= least_coarse_nodes)
}

coarse_nodes <- function(spec) {
  length(spec$chain$log_node_weights) %/% 3
}

coarse_spec <- function(spec) {
  spec <- with_rules(spec, function(block) min(block$count, search_count(block)))
  spec$is_coarse <- TRUE
  if (!is.null(spec$chain)) {
    nodes <- normal_nodes(coarse_nodes(spec))
    spec$chain$log_node_weights <- log(nodes$weights)
  }
  spec$blocks <- lapply(spec$blocks, function(block) {
    # Nodes that stand a little off the mode leave errors far below the search's own tolerance.
    if (!is.null(block$rule)) block$rule$tolerance <- if (block$count == 1) 1e-5 else 2e-3
    if (block$kind == "items") replace(block, "nodes", list(nodes$values)) else block
  })
  spec
}

# Supplied starts meet only the full quadrature, and every log-likelihood in the result is from that.
search_with_fewer_nodes <- function(engine, model, spec, parameters, supplied, control) {
  coarse <- coarse_spec(spec)
  runs <- with_engine(collapsed_spec(coarse), control, function(engine) {
    search_model(engine, model, coarse, parameters, list(), control)
  })
  runs <- refine_runs(engine, parameters, runs, control)
  fields <- setdiff(names(runs), "same_maximum")
  replace(runs, fields, Map(c, climb_from(engine, parameters, supplied, control)[fields], runs[fields]))
}

climb_from <- function(engine, parameters, tables, control) {
  search_with_progress(engine, parameters, tables, replace(control, "starts", 0L))
}

# Starts that ended at one of the best maxima share its further climb. The others are dropped there.
refine_runs <- function(engine, parameters, runs, control) {
  loglik <- vapply(runs$tables, function(table) log_likelihood(engine, parameters, table), 0)
  leaders <- union(best_runs(replace(runs, "loglik", list(loglik)), 1), best_runs(runs, refined_maxima))
  refined <- climb_from(engine, parameters, runs$tables[leaders], control)
  leader <- rep(NA_integer_, length(runs$loglik))
  for (j in rev(seq_along(leaders))) leader[same_maximum(runs, runs$loglik[leaders[j]], runs$fate[leaders[j]])] <- j
  follows <- !is.na(leader)
  runs$loglik[!follows] <- loglik[!follows]
  runs$rank[!follows] <- pmax(runs$rank[!follows], max(refined$rank) + 1L)
  runs$fate[!follows & runs$fate == "converged"] <- "dropped"
  runs$iterations[follows] <- runs$iterations[follows] + refined$iterations[leader[follows]]
  for (field in c("fate", "rank", "loglik", "tables")) runs[[field]][follows] <- refined[[field]][leader[follows]]
  runs
}
