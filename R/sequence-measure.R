# A measure: a method with its costs, which are fixed once so that later sequences are measured alike.

# In the order of the core's Comparison and Scaling.
sequence_comparisons <- c(om = 0L, lcs = 0L, hamming = 1L, dhd = 1L, nms = 2L)
sequence_scalings <- c(none = 0L, maxlength = 1L, gmean = 2L, maxdist = 3L, yujian_bo = 4L)

sequence_methods <- c(
  om = "optimal matching", lcs = "longest common subsequence", hamming = "Hamming", dhd = "dynamic Hamming",
  nms = "number of matching subsequences"
)

method_settings <- list(
  om = c("costs", "indel", "missing_cost", "channel_weights"), lcs = "channel_weights",
  hamming = c("costs", "missing_cost", "channel_weights"), dhd = c("costs", "missing_cost", "channel_weights")
)

# `settings` has the user's `costs`, `indel`, `missing_cost` and `channel_weights`.
sequence_measure <- function(x, method, normalise, settings) {
  unused <- setdiff(names(Filter(Negate(is.null), settings)), method_settings[[method]])
  if (length(unused) > 0) abort("argument", "The distance \"", method, "\" does not use ", ticked(unused), ".")
  if (method == "nms" && !normalise %in% c("none", "gmean")) {
    abort_argument("normalise", "\"none\" or \"gmean\" for the distance \"nms\"", normalise)
  }
  names <- stats::setNames(nm = names(x$recipe$states))
  if (is.numeric(settings$channel_weights)) settings$channel_weights <- as.list(settings$channel_weights)
  settings <- Map(by_channel, settings, names(settings), list(unname(names)))
  channels <- lapply(names, function(name) channel_costs(x, name, method, lapply(settings, `[[`, name)))
  measure <- list(method = method, normalise = normalise, channels = channels)
  check_sequence_lengths(x, measure)
  measure$period_costs <- period_costs(measure, sequence_symbols(x$codes, measure))
  measure
}

# Counts of matching subsequences reach 4 to the power of the length.
longest_counted_sequence <- 500

check_sequence_lengths <- function(x, measure, expected = NULL) {
  lengths <- unlist(lapply(x$codes, function(channels) rowSums(channels[[1]] > 0L)))
  if (measure$method == "nms" && max(lengths) > longest_counted_sequence) {
    abort(
      "limit", "Subsequences can be counted for up to ", longest_counted_sequence, " periods, not ", max(lengths),
      ". Take a longer `unit`, or another method."
    )
  }
  if (is.null(expected)) expected <- max(lengths)
  if (sequence_comparisons[[measure$method]] == 1L && any(lengths != expected)) {
    abort(
      "unequal_lengths", "Hamming distances need equal lengths, but there are not ", counted(expected, "period"),
      " for ", naming("subject", unique(rep(x$ids[[1]], length(x$codes))[lengths != expected])),
      ". Keep the missing periods, as with `missing_end = \"state\"` in `state_sequences()`, or use \"om\"."
    )
  }
}

check_cost_cells <- function(cells) {
  if (cells > 5e7) {
    abort(
      "limit", "The tables of costs would need ", significant(8 * cells / 2^30, 2), " GB; the limit is 0.4 GB. Merge ",
      "rare states, or use fewer channels or periods."
    )
  }
}

# Each combination of the channels' states that occurs is one symbol. Returns a matrix of them for each imputation,
# as `codes`, and their `substitution` and `indel` costs: the weighted sums over channels.
sequence_symbols <- function(codes, measure) {
  channels <- measure$channels
  if (length(channels) == 1) {
    symbols <- lapply(codes, `[[`, 1)
    members <- list(seq_len(max(channels[[1]]$used, vapply(symbols, max, 0L))))
  } else {
    found <- combined_states(codes)
    symbols <- found$symbols
    members <- found$members
  }
  count <- length(members[[1]])
  # The core keeps 32 costs for each symbol and period.
  check_cost_cells(max(count^2 * dim(channels[[1]]$substitution)[3], 32 * count * ncol(symbols[[1]])))
  total <- function(cost) {
    Reduce(`+`, Map(function(channel, own) channel$weight * cost(channel, own), channels, members))
  }
  list(
    codes = symbols, indel = total(function(channel, own) channel$indel[own]),
    substitution = total(function(channel, own) channel$substitution[own, own, , drop = FALSE])
  )
}

combined_states <- function(codes) {
  cells <- lapply(seq_along(codes[[1]]), function(channel) unlist(lapply(codes, `[[`, channel)))
  symbol <- Reduce(function(symbol, own) {
    key <- symbol * (max(own) + 1) + own
    match(key, sort(unique(c(0, key)))) - 1L
  }, cells)
  first <- match(seq_len(max(symbol)), symbol)
  size <- length(codes[[1]][[1]])
  imputation <- function(i) matrix(symbol[(i - 1) * size + seq_len(size)], nrow(codes[[1]][[1]]))
  list(symbols = lapply(seq_along(codes), imputation), members = lapply(cells, `[`, first))
}

# The core's PeriodCosts.
period_costs <- function(measure, symbols) {
  largest <- max(symbols$substitution)
  if (sequence_comparisons[[measure$method]] == 1L) {
    return(c(largest, largest, largest / 2))
  }
  indel <- max(symbols$indel)
  c(indel, min(largest, 2 * indel), indel)
}

describe_measure <- function(measure, imputations) {
  costs <- vapply(measure$channels, function(channel) {
    indel <- unique(signif(range(channel$indel[seq_len(channel$used)]), 3))
    paste0(
      "substitution costs ", channel$source,
      if (measure$method == "om") paste(" and an indel cost of", paste(indel, collapse = " to "))
    )
  }, "")
  weights <- vapply(measure$channels, `[[`, 0, "weight")
  if (length(unique(costs)) > 1) costs <- paste0(costs, " for ", names(costs))
  paste0(
    sequence_methods[[measure$method]],
    if ("costs" %in% method_settings[[measure$method]]) paste0(", with ", paste(unique(costs), collapse = "; ")),
    if (any(weights != 1)) paste0("; channels have weights ", toString(signif(weights, 3))),
    if (measure$normalise != "none") paste0("; normalised by \"", measure$normalise, "\""),
    if (imputations > 1) paste("; mean over", imputations, "imputations")
  )
}
