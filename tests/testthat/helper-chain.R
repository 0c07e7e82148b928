# Markov chains in plain R: data, and the likelihood as a sum over all paths.

# Three statuses, measured by binary `y1` to `y4`, ordinal `o`, normal `z` and count `n`. `x` varies by wave
# and pushes subjects out of their status; `v` and the group `g` do not vary. `moves` is the transition matrix
# at x = 0, and the trait enters the binary items times `loading`.
chain_data <- function(n = 60, waves = 3, seed = 1, moves = 0.1 + diag(0.7, 3), first = c(0.5, 0.3, 0.2),
                       effect = 0, loading = 0, stayers = 0) {
  withr::local_seed(seed)
  data <- data.frame(id = rep(seq_len(n), each = waves), time = rep(seq_len(waves), n), x = stats::rnorm(n * waves))
  data[c("v", "g")] <- list(stats::rnorm(n)[data$id], rep_len(c("a", "b"), n)[data$id])
  status <- matrix(sample.int(3, n, TRUE, first), waves, n, byrow = TRUE)
  is_mover <- stats::runif(n) >= stayers
  for (wave in seq_len(waves)[-1]) {
    from <- status[wave - 1, ]
    odds <- moves[from, , drop = FALSE] * exp(effect * data$x[data$time == wave - 1] * outer(from, 1:3, `!=`))
    drawn <- 1 + rowSums(stats::runif(n) * rowSums(odds) > cbind(odds[, 1], odds[, 1] + odds[, 2]))
    status[wave, ] <- ifelse(is_mover, drawn, from)
  }
  data$truth <- c(status)
  trait <- loading * stats::rnorm(n)[data$id]
  for (j in 1:4) {
    chance <- stats::plogis(stats::qlogis(chain_items[j, data$truth]) + trait)
    data[[paste0("y", j)]] <- stats::rbinom(nrow(data), 1, chance)
  }
  data$o <- stats::rbinom(nrow(data), 2, c(0.2, 0.5, 0.8)[data$truth])
  data$z <- stats::rnorm(nrow(data), 2 * data$truth)
  data$n <- stats::rpois(nrow(data), data$truth^2)
  data
}

chain_items <- rbind(c(0.1, 0.9, 0.9), c(0.1, 0.85, 0.85), c(0.15, 0.15, 0.9), c(0.1, 0.1, 0.85))

fit_chain <- function(data, ..., items = paste0("y", 1:4), ng = 3, time = "time", control = seeded()) {
  fit_lta(items, data, "id", time, ng, ..., control = control)
}

# The model at arbitrary values, away from any maximum or boundary.
chain_somewhere <- function(data, ..., kernels = "fastest") {
  rough <- suppressWarnings(fit_chain(data, ..., control = seeded(starts = 1, max_iterations = 1)))
  free <- rough$estimates[rough$estimates$free, ]
  draw <- withr::with_seed(2, stats::runif(nrow(free)))
  values <- ifelse(free$link == "identity", 2 * draw - 1, ifelse(free$link == "log", 0.2 + draw, 0.05 + 0.25 * draw))
  start <- stats::setNames(values, free$name)
  fit <- fit_chain(data, ..., start = start, control = seeded(max_iterations = 0, vector_kernels = kernels))
  expect_equal(coef(fit), start)
  fit
}

# By uniformisation, which shares nothing with scaling and squaring.
rate_exponential <- function(rates) {
  speed <- max(-diag(rates), 1e-9)
  jump <- diag(nrow(rates)) + rates / speed
  power <- diag(nrow(rates))
  total <- 0
  for (count in 0:stats::qpois(1e-15, speed, lower.tail = FALSE)) {
    total <- total + stats::dpois(count, speed) * power
    power <- power %*% jump
  }
  total
}

# Reads coefficients by name, as a user would from the help. `used()` names those that were read.
coefficient_reader <- function(values) {
  used <- character()
  list(used = function() unique(used), get = function(names, otherwise = 0) {
    used <<- c(used, intersect(names, names(values)))
    unname(ifelse(names %in% names(values), values[names], otherwise))
  })
}

# The columns of any formula in the tests, for one row.
plain_terms <- function(row) {
  c(
    `(Intercept)` = 1, x = row$x, v = row$v, `factor(g)b` = row$g == "b", `factor(time)2` = row$time == 2,
    time = row$time
  )
}

plain_transitions <- function(get, a, from_row, to_row, type) {
  terms <- plain_terms(if (a$covariates_at == "origin") from_row else to_row)
  place <- paste0(
    "", if (!a$stationary && !a$continuous) paste0(", time ", from_row$time, " to ", to_row$time),
    if (a$mover_types > 1) paste0(", chain ", type)
  )
  shared <- vapply(seq_len(a$ng), function(to) sum(terms * get(paste0("to", to, ":", names(terms), place))), 0)
  matrix <- t(vapply(seq_len(a$ng), function(from) {
    plain <- get(paste0("to", seq_len(a$ng), ":from ", from, place))
    if (any(plain > 0)) {
      return(replace(plain, from, !a$continuous) - sum(plain) * (seq_len(a$ng) == from))
    }
    logs <- shared + vapply(seq_len(a$ng), function(to) {
      absent <- c(if (to == from) 0 else -Inf, rep(0, length(terms) - 1))
      own <- get(paste0("to", to, ":", names(terms), ", from ", from, place), absent)
      sum(terms * own)
    }, 0)
    if (a$continuous) replace(exp(logs), from, -sum(exp(logs[-from]))) else exp(logs) / sum(exp(logs))
  }, numeric(a$ng)))
  if (a$continuous) rate_exponential(matrix * (to_row$time - from_row$time)) else matrix
}

# The density of one row's answers, with a row for each value of the trait and a column for each status.
plain_densities <- function(get, a, row, trait) {
  by <- c(if (!a$group_invariant) "g", if (!a$invariant) "time")
  set <- paste0(sprintf(", %s = %s", by, unlist(row[by])), collapse = "")
  terms <- c("(Intercept)", sprintf("factor(%s)%s", by, unlist(row[by])))
  density <- matrix(1, length(trait), a$ng)
  for (item in a$items[!is.na(row[a$items])]) {
    for (k in seq_len(a$ng)) {
      own <- function(names) get(paste0(item, ":class", k, ":", names))
      density[, k] <- density[, k] * if (item == "z") {
        stats::dnorm(row$z, sum(own(terms)), sqrt(own("var(residual)") + get("z:var(residual)")))
      } else if (item == "n") {
        stats::dpois(row$n, exp(sum(own(terms))))
      } else {
        later <- own(paste0(1:2, set))
        odds <- exp(outer(trait * get(paste0(item, ":loading", set)), 0:2)) %*% diag(c(1 - sum(later), later))
        odds[, row[[item]] + 1] / rowSums(odds)
      }
    }
  }
  density
}

# One subject's log-likelihood and posteriors. `rows` has every wave of the chain.
plain_subject <- function(rows, get, a, end) {
  trait <- if (a$random_intercept) seq(-8, 8, by = 0.1) else 0
  waves <- seq_len(nrow(rows))
  paths <- as.matrix(expand.grid(rep(list(seq_len(a$ng)), length(waves))))
  terms <- plain_terms(rows[1, ])
  first <- vapply(seq_len(a$ng), function(k) exp(sum(terms * get(paste0("membership", k, ":", names(terms))))), 0)
  others <- c(sprintf("chain %d", seq_len(a$mover_types)[-1]), if (a$stayers) "stayers")
  shares <- vapply(seq_len(a$ng), function(k) {
    later <- if (length(others) > 0) get(paste0("class", k, ":", others))
    c(1 - sum(later), later)
  }, numeric(1 + length(others)))
  prior <- 0
  for (type in seq_len(1 + length(others))) {
    chance <- (first / sum(first) * matrix(shares, ncol = a$ng)[type, ])[paths[, 1]]
    for (w in waves[-1]) {
      moves <- if (type > a$mover_types) diag(a$ng) else plain_transitions(get, a, rows[w - 1, ], rows[w, ], type)
      chance <- chance * moves[paths[, c(w - 1, w)]]
    }
    prior <- prior + chance
  }
  given <- Reduce(`*`, lapply(waves, function(w) plain_densities(get, a, rows[w, ], trait)[, paths[, w], drop = FALSE]))
  joint <- prior * colSums(given * stats::dnorm(trait)) / sum(stats::dnorm(trait))
  measured <- which(rowSums(!is.na(rows[a$items])) > 0)
  for (w in measured[!is.null(a$dropout) & rows$time[measured] < end]) {
    leaving <- stats::plogis(get(paste0("class", seq_len(a$ng), ":dropout:(Intercept)"), -Inf))[paths[, w]]
    joint <- joint * if (w == max(measured)) leaving else 1 - leaving
  }
  posterior <- t(apply(paths, 2, function(status) tapply(joint, status, sum))) / sum(joint)
  list(loglik = log(sum(joint)), posterior = posterior)
}

# `data` has a row for every wave of each subject, with all covariates.
plain_chain <- function(values, arguments, data) {
  reader <- coefficient_reader(values)
  subjects <- lapply(split(data, data$id), plain_subject, reader$get, arguments, max(data$time))
  list(
    loglik = unname(vapply(subjects, `[[`, 0, "loglik")), used = reader$used(),
    posterior = unname(do.call(rbind, lapply(subjects, `[[`, "posterior")))
  )
}

expect_plain_chain <- function(fit, data) {
  plain <- plain_chain(coef(fit), fit$recipe$arguments, data)
  expect_setequal(plain$used, names(coef(fit)))
  expect_equal(loglik(fit), sum(plain$loglik), tolerance = 1e-8)
  with_engine(engine_spec(fit$model, fit_frame(fit)), fit$control, function(engine) {
    found <- subject_results(engine, fit$parameters, c("posterior", "scores"))
    expect_equal(found$posterior, plain$posterior, tolerance = 1e-7)
    expect_identical(ncol(found$scores), length(coef(fit)))
    expect_right_derivatives(fit, engine)
  })
}
