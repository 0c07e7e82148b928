# Data and a slow likelihood for markers of one latent process.

# Classes of 60% and 40%. `a` is linear in the process, `b` skewed, `c` bounded and `g` a grade; each has gaps, and
# the first three have random intercepts of their own.
marker_data <- function(n = 100, seed = 1, visits = 4, own_sd = 0.6) {
  withr::local_seed(seed)
  id <- rep(seq_len(n), each = visits)
  truth <- 1 + (runif(n) < 0.4)[id]
  x <- rnorm(n)[id]
  time <- rep(seq_len(visits) - 1, n) + runif(n * visits, 0, 0.5)
  process <- c(0, 2)[truth] + c(-0.5, 1)[truth] * time + 0.5 * x + rnorm(n)[id] + rnorm(n, sd = 0.3)[id] * time
  seen <- function(contrast, error, own = own_sd) {
    process + contrast * x + rnorm(n, sd = own)[id] + rnorm(n * visits, sd = error)
  }
  data <- data.frame(
    id, time, x, truth,
    a = 10 + 2 * seen(0.3, 0.5), b = exp(seen(-0.3, 0.8) / 4), c = 30 * plogis(seen(0, 1) / 3),
    g = findInterval(seen(0, 1.2, own = 0), c(-1, 1, 3)), exit = 4 + rexp(n)[id] * c(3, 1)[truth]
  )
  data <- with_gaps(data, c("a", "b", "c", "g"), seed = seed)
  data$a[data$id == 2] <- NA
  data
}

# Each link's `value` and `slope` at `y`, from its definition. Splines are integrated numerically.
slow_link <- function(values, family, y) {
  width <- diff(family$ends)
  x <- (y - family$ends[1]) / width
  if (inherits(family, "trajmix_linear_link")) {
    return(list(value = values[["link:slope"]] * x * width, slope = rep(values[["link:slope"]], length(y))))
  }
  if (inherits(family, "trajmix_beta_link")) {
    shapes <- unname(values[c("link:shape1", "link:shape2")])
    beta <- function(f) values[["link:scale"]] * sum(1 / shapes) * f(x, shapes[1], shapes[2])
    return(list(value = beta(pbeta) - values[["link:scale"]] / shapes[1], slope = beta(dbeta) / width))
  }
  rises <- values[startsWith(names(values), "link:rise")]
  knots <- c(rep(family$knots[1], 3), family$knots, rep(family$ends[2], 3))
  curve <- function(derivs) drop(splines::splineDesign(knots, y, 4, derivs) %*% cumsum(c(0, rises)))
  list(value = curve(0), slope = curve(1))
}

# A row for each measurement: `low` and `high` bound the process with all that is added to it, and are the same
# for a continuous marker.
slow_markers <- function(values, fit, data) {
  names <- names(outcome_blocks(fit$model))
  contrasts <- values[startsWith(names(values), "latent:contrast(x")]
  contrasts <- if (length(contrasts) == 0) numeric(length(names)) else c(contrasts, -sum(contrasts))
  do.call(rbind, Map(function(name, contrast) {
    own <- parameters_of(values, name)
    rows <- data[!is.na(data[[name]]), ]
    family <- fit$model$blocks[[name]]$family
    link <- if (is_link(family)) slow_link(own, family, rows[[name]])
    cuts <- c(-Inf, 0, own[startsWith(names(own), "threshold")], Inf)
    shift <- sum(own[endsWith(names(own), "origin")]) - contrast * rows$x
    data.frame(
      rows[c("id", "time", "x")],
      marker = name, slope = if (is.null(link)) NA else link$slope,
      low = shift + if (is.null(link)) unname(cuts[rows[[name]] + 1]) else link$value,
      high = shift + if (is.null(link)) unname(cuts[rows[[name]] + 2]) else link$value
    )
  }, names, contrasts))
}

# In class `k`, for the measurements `rows` of one subject: the `mean`, the covariance `between` subjects, and the
# variances of the `errors`. The one variance that has no parameter is the unit.
slow_moments <- function(values, k, rows) {
  latent <- parameters_of(values, "latent")
  get <- function(term, otherwise = 0, class = k) coefficient(latent, class, term, otherwise)
  own <- function(term, otherwise) {
    vapply(rows$marker, function(name) coefficient(parameters_of(values, name), k, term, otherwise), 0)
  }
  owner <- if (any(endsWith(names(latent), "variance ratio"))) 1 else k
  pair <- get("cov(Intercept, time)", class = owner)
  effects <- matrix(c(get("var(Intercept)", 1, owner), pair, pair, get("var(time)", class = owner)), 2)
  z <- cbind(1, rows$time)
  serial <- get("var(ar1)") * exp(-get("decay(ar1)") * abs(outer(rows$time, rows$time, `-`))) +
    get("var(brownian)") * outer(rows$time, rows$time, pmin)
  list(
    mean = get("(Intercept)") + get("time") * rows$time + get("x") * rows$x, errors = own("var(residual)", 1),
    between = get("variance ratio", 1) * z %*% effects %*% t(z) + serial +
      own("var(Intercept)", 0) * outer(rows$marker, rows$marker, `==`)
  )
}

# With thresholds, there is a random intercept alone, and a fine grid integrates it.
slow_marker_density <- function(rows, moments) {
  if (!anyNA(rows$slope)) {
    root <- chol(moments$between + diag(moments$errors, nrow(rows)))
    return(prod(rows$slope * dnorm(backsolve(root, rows$low - moments$mean, transpose = TRUE)) / diag(root)))
  }
  grid <- seq(-7, 7, by = 0.1)
  centre <- outer(moments$mean, grid * sqrt(moments$between[1]), `+`)
  sd <- sqrt(moments$errors)
  each <- pnorm(rows$high, centre, sd) - pnorm(rows$low, centre, sd)
  is_dense <- !is.na(rows$slope)
  each[is_dense, ] <- (rows$slope * dnorm(rows$low, centre, sd))[is_dense, ]
  0.1 * sum(exp(colSums(log(each))) * dnorm(grid))
}

# Prior times density, for each subject and class.
slow_marker_joint <- function(values, fit, data) {
  odds <- exp(c(0, values[startsWith(names(values), "membership")]))
  rows <- slow_markers(values, fit, data)
  subjects <- unname(split(rows, rows$id))
  vapply(seq_along(odds), function(k) {
    odds[k] / sum(odds) * vapply(subjects, function(own) slow_marker_density(own, slow_moments(values, k, own)), 0)
  }, numeric(length(subjects)))
}
