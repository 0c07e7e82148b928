# A slow likelihood that shares nothing with the package: dense matrices, from the help page's
# definition of the model and the names of coef(). Every model here has the columns `id`, `time`, `y`.

# A parameter's value in class k, whether it is the class's own or common.
coefficient <- function(values, k, term, otherwise = stop("No parameter ", term)) {
  name <- intersect(c(paste0("class", k, ":", term), term), names(values))
  if (length(name) > 0) values[[name[1]]] else otherwise
}

dense_random_covariance <- function(values, k, effects) {
  effects <- sub("(Intercept)", "Intercept", effects, fixed = TRUE)
  is_proportional <- any(endsWith(names(values), "variance ratio"))
  owner <- if (is_proportional) sub("class(\\d+):.*", "\\1", grep(":var[(]I", names(values), value = TRUE)) else k
  entry <- function(i, j) {
    if (i == j) {
      return(coefficient(values, owner, paste0("var(", effects[i], ")")))
    }
    coefficient(values, owner, paste0("cov(", effects[min(i, j)], ", ", effects[max(i, j)], ")"), 0)
  }
  if (length(effects) == 0) {
    return(matrix(0, 0, 0))
  }
  coefficient(values, k, "variance ratio", 1) * outer(seq_along(effects), seq_along(effects), Vectorize(entry))
}

# For all rows of `data` in class k: the mean, the error variances, and a function that gives the
# covariance of everything else between rows of one subject.
dense_class <- function(values, k, data, fixed, random) {
  x <- model.matrix(fixed[-2], data)
  z <- model.matrix(random, data)
  g <- dense_random_covariance(values, k, colnames(z))
  process <- vapply(c("var(ar1)", "decay(ar1)", "var(brownian)"), coefficient, 0, values = values, k = k, otherwise = 0)
  times <- unique(data$time)
  by_time <- vapply(times, function(time) {
    coefficient(values, k, paste0("var(residual, time = ", time, ")"), coefficient(values, k, "var(residual)", NA))
  }, 0)
  list(
    mean = drop(x %*% vapply(colnames(x), coefficient, 0, values = values, k = k)),
    error = by_time[match(data$time, times)], z = z, g = g,
    signal = function(rows) {
      time <- data$time[rows]
      z[rows, , drop = FALSE] %*% g %*% t(z[rows, , drop = FALSE]) +
        process[1] * exp(-process[2] * abs(outer(time, time, "-"))) + process[3] * outer(time, time, pmin)
    }
  )
}

dense_prior <- function(values, data, classmb, ng) {
  w <- model.matrix(classmb, data[!duplicated(data$id), ])
  odds <- exp(vapply(seq_len(ng), function(k) {
    drop(w %*% if (k == 1) numeric(ncol(w)) else values[paste0("membership", k, ":", colnames(w))])
  }, numeric(nrow(w))))
  odds / rowSums(odds)
}

# Prior times density, for each subject in order of appearance and each class.
dense_joint <- function(values, data, ng, fixed = y ~ time, random = ~1, classmb = ~1) {
  subjects <- split(seq_len(nrow(data)), in_first_order(data$id))
  densities <- vapply(seq_len(ng), function(k) {
    class <- dense_class(values, k, data, fixed, random)
    vapply(subjects, function(rows) {
      root <- chol(class$signal(rows) + diag(class$error[rows], length(rows)))
      prod(dnorm(backsolve(root, data$y[rows] - class$mean[rows], transpose = TRUE)) / diag(root))
    }, 0)
  }, numeric(length(subjects)))
  unname(densities * dense_prior(values, data, classmb, ng))
}

dense_loglik <- function(...) {
  log(rowSums(dense_joint(...)))
}

# Central differences, with a column for each element of x.
numeric_jacobian <- function(f, x, step = 1e-5) {
  do.call(cbind, lapply(seq_along(x), function(j) {
    shift <- replace(0 * x, j, step * max(abs(x[j]), 0.01))
    c(f(x + shift) - f(x - shift)) / (2 * shift[j])
  }))
}
