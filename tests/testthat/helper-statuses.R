# Panels of latent statuses, and their results from a sum over all paths in plain R.

status_items <- paste0("y", 1:4)

# Three statuses that differ in how many items they endorse. `x` varies by wave, and makes moves likelier.
status_panel <- function(n = 250, waves = 3, stayers = 0, loading = 0, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(id = rep(seq_len(n), each = waves), wave = 2L * seq_len(waves))
  data$x <- stats::rbinom(n * waves, 1, 0.5)
  data[c("sex", "age")] <- list(c("f", "m")[1 + data$id %% 2], round(stats::rnorm(n), 1)[data$id])
  moves <- (stats::runif(n) > stayers)[data$id] & stats::runif(n * waves) < 0.3 + 0.3 * c(0, data$x[-n * waves])
  status <- sample(3, n * waves, TRUE, c(0.45, 0.33, 0.22))
  status <- status[cummax(seq_along(status) * (moves | data$wave == 2))]
  logits <- 2.2 * rbind(c(-1, -1, -1, -1), c(1, 1, -1, -1), c(1, 1, 1, 1))[status, ]
  logits <- logits + loading * stats::rnorm(n)[data$id]
  data[status_items] <- as.data.frame(1L * (logits + stats::rlogis(length(logits)) > 0))
  data$status <- status
  data
}

fit_statuses <- function(data, ..., time = "wave", ng = 3) {
  fit_lta(status_items, data, "id", time, ng, control = seeded(starts = 4), ...)
}

# A stationary model from values named as in coef(), with `classmb = ~age` and `transition = ~x`.
chain_by_hand <- function(values, ng = 3, continuous = FALSE, nodes = list(values = 0, weights = 1)) {
  value <- function(...) unname(replace(values[sprintf(...)], is.na(values[sprintf(...)]), 0))
  softmax <- function(logits) exp(logits) / sum(exp(logits))
  statuses <- seq_len(ng)
  effects <- function(term) t(sapply(statuses, function(a) value("to%d:%s, from %d", statuses, term, a)))
  slopes <- lapply(c("(Intercept)", "x"), effects)
  logits <- function(x) slopes[[1]] + x * slopes[[2]]
  membership <- lapply(c("(Intercept)", "age"), function(term) value("membership%d:%s", statuses, term))
  rates <- function(x) exp(logits(x)) - diag(rowSums(exp(logits(x))))
  list(
    ng = ng, nodes = nodes, rates = rates, stays = value("class%d:stayers", statuses),
    first = function(age) softmax(membership[[1]] + age * membership[[2]]),
    move = function(x, gap) if (continuous) plain_exponential(rates(x) * gap) else t(apply(logits(x), 1, softmax)),
    yes = function(item, node) {
      stats::plogis(outer(stats::qlogis(value("%s:class%d:1", item, statuses)), node * value("%s:loading", item), `+`))
    }
  )
}

plain_exponential <- function(rates) {
  spectrum <- eigen(rates)
  Re(spectrum$vectors %*% diag(exp(spectrum$values)) %*% solve(spectrum$vectors))
}

# For one subject's `rows`: every path, type and node, with its `prior` and `posterior` probability.
all_paths <- function(chain, rows, time = rows$wave) {
  waves <- nrow(rows)
  components <- list(stays = c(FALSE, TRUE), node = seq_along(chain$nodes$values))
  grid <- expand.grid(c(rep(list(seq_len(chain$ng)), waves), components))
  path <- unname(as.matrix(grid[seq_len(waves)]))
  stays <- chain$stays[path[, 1]]
  prior <- chain$first(rows$age[1])[path[, 1]] * ifelse(grid$stays, stays, 1 - stays) * chain$nodes$weights[grid$node]
  for (t in seq_len(waves)[-1]) {
    moves <- chain$move(rows$x[t - 1], time[t] - time[t - 1])[path[, t - 1:0]]
    prior <- prior * ifelse(grid$stays, path[, t - 1] == path[, t], moves)
  }
  yes <- function(item, t) chain$yes(item, chain$nodes$values)[cbind(path[, t], grid$node)]
  joint <- prior
  for (item in status_items) {
    for (t in which(!is.na(rows[[item]]))) joint <- joint * stats::dbinom(rows[[item]][t], 1, yes(item, t))
  }
  list(path = path, stays = grid$stays, node = grid$node, prior = prior, posterior = joint / sum(joint), yes = yes)
}

# A row for each wave and a column for each status.
wave_margins <- function(paths, weight = paths$posterior) {
  unname(t(apply(paths$path, 2, function(status) tapply(weight, status, sum))))
}

# The standard errors of a function of the coefficients.
errors_by_hand <- function(fit, f) {
  known <- which(!is.na(diag(vcov(fit))))
  slopes <- sapply(known, function(j) {
    step <- replace(0 * coef(fit), j, 1e-6)
    (f(coef(fit) + step) - f(coef(fit) - step)) / 2e-6
  })
  sqrt(rowSums((slopes %*% vcov(fit)[known, known]) * slopes))
}

probability_columns <- function(table) {
  unname(as.matrix(table[grepl("^[.]?prob", names(table))]))
}
