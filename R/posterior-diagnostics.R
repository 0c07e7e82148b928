# Whether the chains have mixed: rank-normalised split R-hat and effective sample sizes (Vehtari et al. 2021).

most_rhat <- 1.01
least_effective_size <- 400
most_ambiguous <- 0.05

# `values` has a column for each parameter, with one chain's draws after another's.
chain_diagnostics <- function(values, chains) {
  by_parameter <- apply(values, 2, function(draws) {
    if (anyNA(draws) || all(draws == draws[1])) {
      return(rep(NA_real_, 3))
    }
    halves <- function(x) half_chains(matrix(x, ncol = chains))
    scores <- normal_scores(halves(draws))
    limits <- stats::quantile(draws, c(0.05, 0.5, 0.95), names = FALSE)
    c(
      max(split_rhat(scores), split_rhat(normal_scores(halves(abs(draws - limits[2]))))), effective_size(scores),
      min(effective_size(halves(draws <= limits[1])), effective_size(halves(draws <= limits[3])))
    )
  })
  by_parameter <- unname(by_parameter)
  as_frame(list(
    name = colnames(values), rhat = by_parameter[1, ], ess_bulk = by_parameter[2, ], ess_tail = by_parameter[3, ]
  ))
}

half_chains <- function(draws) {
  half <- seq_len(nrow(draws) %/% 2)
  cbind(draws[half, , drop = FALSE], draws[nrow(draws) - length(half) + half, , drop = FALSE])
}

normal_scores <- function(draws) {
  array(stats::qnorm((rank(draws) - 3 / 8) / (length(draws) + 1 / 4)), dim(draws))
}

centred_columns <- function(draws) {
  draws - rep(colMeans(draws), each = nrow(draws))
}

split_rhat <- function(draws) {
  size <- nrow(draws)
  within <- mean(colSums(centred_columns(draws)^2)) / (size - 1)
  sqrt((size - 1) / size + stats::var(colMeans(draws)) / within)
}

# Autocorrelations are summed in pairs, for as long as those are positive, and none above the last (Geyer 1992).
effective_size <- function(draws) {
  size <- nrow(draws)
  padded <- rbind(centred_columns(draws), matrix(0, stats::nextn(2 * size) - size, ncol(draws)))
  power <- rowMeans(Mod(stats::mvfft(padded))^2)
  covariances <- Re(stats::fft(power, inverse = TRUE))[seq_len(size)] / length(power) / size
  total <- covariances[1] + stats::var(colMeans(draws))
  if (total == 0) {
    return(NA_real_)
  }
  correlations <- c(1, 1 - (covariances[1] * size / (size - 1) - covariances[-1]) / total)
  pairs <- colSums(matrix(correlations[seq_len(size - size %% 2)], 2))
  kept <- sum(cumprod(pairs > 0))
  time <- 2 * sum(cummin(pairs[seq_len(kept)])) - 1 + max(correlations[2 * kept + 1], 0, na.rm = TRUE)
  length(draws) / max(time, 1 / log10(length(draws)))
}

sampler_cautions <- function(posterior) {
  iterations <- posterior$iterations
  diagnostics <- posterior$diagnostics
  draws <- format(nrow(iterations), big.mark = ",")
  unmixed <- diagnostics$name[which(diagnostics$rhat > most_rhat)]
  is_scarce <- pmin(diagnostics$ess_bulk, diagnostics$ess_tail, na.rm = TRUE) < least_effective_size
  c(
    if (any(iterations$divergent)) {
      caution(
        "divergent", sum(iterations$divergent), " of ", draws, " transitions diverged, so part of the posterior may ",
        "have been missed. Raise `acceptance` towards 1, or use tighter priors or fewer classes."
      )
    },
    if (length(unmixed) > 0) {
      caution(
        "not_mixed", "The chains disagree: R-hat is up to ", decimals(max(diagnostics$rhat, na.rm = TRUE), 3),
        ", against a limit of ", most_rhat, ", for ", ticked(unmixed, 4), ". Run more `iterations`, and look at ",
        "`plot(type = \"trace\")`."
      )
    },
    if (any(is_scarce, na.rm = TRUE)) {
      caution(
        "few_draws", "The effective sample size is as low as ", decimals(least_size(diagnostics), 0), ", where ",
        least_effective_size, " is wanted, for ", ticked(diagnostics$name[which(is_scarce)], 4),
        ". Run more `iterations`."
      )
    },
    if (mean(iterations$ambiguous) > most_ambiguous) {
      caution(
        "ambiguous_classes", "In ", percent(mean(iterations$ambiguous)), "% of the draws a class is unlike its ",
        "match in the fit. The data do not pin the classes down, so their intervals are wide and depend on the prior."
      )
    }
  )
}

least_size <- function(diagnostics) {
  min(diagnostics$ess_bulk, diagnostics$ess_tail, Inf, na.rm = TRUE)
}

describe_sampler <- function(posterior) {
  settings <- posterior$settings
  iterations <- posterior$iterations
  longest <- sum(iterations$depth >= settings$max_depth)
  c(
    Draws = paste0(
      counted(settings$chains, "chain"), " of ", counted(settings$iterations, "draw"), ", after a warm-up of ",
      settings$warmup, if (settings$thin > 1) paste("; one kept in", settings$thin)
    ),
    Mixing = paste0(
      "R-hat up to ", decimals(max(posterior$diagnostics$rhat, 1, na.rm = TRUE), 3), "; effective size from ",
      decimals(least_size(posterior$diagnostics), 0), "; ", counted(sum(iterations$divergent), "divergence"),
      if (longest > 0) paste0("; ", longest, " cut short by `max_depth`")
    ),
    Labels = if (posterior$fit$model$ng > 1) {
      paste0(
        "switched in ", percent(mean(iterations$switched)), "% of iterations; ", percent(mean(iterations$relabelled)),
        "% of draws relabelled, ", percent(mean(iterations$ambiguous)), "% ambiguous"
      )
    }
  )
}
