#' Distances between state sequences
#'
#' @details
#' # Methods
#' | `method` | Distance | Sensitive to |
#' |---|---|---|
#' | `"om"` | Optimal matching: the cheapest substitutions, insertions and deletions | Time in each state, and order |
#' | `"lcs"` | The periods of both that lie outside their longest common subsequence | The same, with no costs to set |
#' | `"hamming"` | The substitutions, period by period | Timing |
#' | `"dhd"` | Dynamic Hamming: the same, with costs from the transitions into and out of each period | Timing |
#' | `"nms"` | The Euclidean distance between the counts of every subsequence | Order |
#'
#' The two Hamming distances need equal lengths. `"nms"` takes up to 500 periods; its counts double with each, so for
#' more than a dozen or so, normalise it.
#'
#' # Costs
#' `"constant"` costs are 2, or 1 for `"hamming"`. With `"transition"`, exchanging states a and b costs 2 less the
#' rates of moving from a to b and from b to a, which follow any weights. For `"dhd"` it costs 4 less those rates
#' into and out of the period. A matrix of your own can say that an emergency visit is more like a hospital stay than
#' a week at home is.
#'
#' With several channels, a period's costs are the weighted sums of theirs, and `"lcs"` is optimal matching with
#' constant costs. For `"nms"`, periods match if all channels do.
#'
#' # Normalisation
#' For a distance d between sequences of lengths p and q, let i be the largest `indel`, and m the distance that
#' they would have if every substitution had the largest cost.
#'
#' | `normalise` | Gives |
#' |---|---|
#' | `"maxlength"` | d / (i max(p, q)) |
#' | `"gmean"` | 1 - (m - d) / (2 i sqrt(p q)); for `"nms"`, 1 less the cosine of the counts |
#' | `"maxdist"` | d / m |
#' | `"yujian_bo"` | 2 d / (i (p + q) + d), which keeps the triangle inequality |
#'
#' For Hamming distances i is the largest substitution cost, and half of it in `"yujian_bo"`. All of this follows the
#' conventions of TraMineR's `seqdist()`.
#'
#' # Size
#' The result takes 4 n (n - 1) bytes for n subjects, and three times that while imputations are pooled. More than
#' 4 GB (32,768 subjects) is refused at once; `options(trajmix.distance_gb = )` changes the limit.
#' [cluster_sequences()] needs no such matrix.
#'
#' @param x The result of [state_sequences()] or [pool_sequences()]; a matrix with a row for each subject and a column
#'   for each period; an `stslist` from TraMineR; or a list with one of those for each channel. In a matrix, `NA` after
#'   the last state ends the sequence, and any other is a missing state. Row names are ids; without them, later
#'   analyses need data with the same rows in the same order.
#' @param method String: see "Methods".
#' @param ... Not used: later arguments need their full names.
#' @param costs Substitution costs: `"constant"`, `"transition"`, one number, or a symmetric matrix with the states as
#'   its row and column names. For `"dhd"`, `"transition"` or an array with such a matrix for each period. `NULL` means
#'   `"constant"`, but `"transition"` for `"dhd"`. This and the next two may be lists, by channel.
#' @param indel The cost of an insertion or deletion: one number, or a vector named by state. `NULL` means half the
#'   largest of `costs`.
#' @param missing_cost Number: the cost of exchanging the missing state for another. `NULL` means the largest that
#'   `costs` allows, or its row `"(missing)"` if it has one.
#' @param normalise String: see "Normalisation".
#' @param channel_weights Numeric vector with a positive weight for each channel. `NULL` means 1 for all.
#' @param control The result of [trajmix_control()], of which `threads` and `vector_kernels` are used.
#' @return A `dist`, with the subjects in the order of `x`.
#' @examples
#' weeks <- rbind(
#'   ann = c("home", "gp", "hospital", "hospital", "home"),
#'   bob = c("home", "home", "gp", "hospital", "hospital"),
#'   cat = c("home", "home", "home", NA, NA)
#' )
#' sequence_distances(weeks)
#' sequence_distances(weeks, costs = "transition", normalise = "maxlength")
#' sequence_distances(weeks[1:2, ], "hamming")
#' @export
sequence_distances <- function(x, method = c("om", "lcs", "hamming", "dhd", "nms"), ..., costs = NULL, indel = NULL,
                               missing_cost = NULL, normalise = c("none", "maxlength", "gmean", "maxdist", "yujian_bo"),
                               channel_weights = NULL, control = trajmix_control()) {
  check_no_dots(...)
  method <- check_choice(method)
  normalise <- check_choice(normalise)
  check_control(control)
  remedy <- "`cluster_sequences()` needs no such matrix: it clusters samples and assigns the rest."
  if (is.matrix(x) || inherits(x, "stslist")) check_distance_memory(nrow(x), remedy)
  x <- as_sequences(x)
  check_distance_memory(nrow(x$ids), remedy, copies = pooling_copies(x))
  settings <- list(costs = costs, indel = indel, missing_cost = missing_cost, channel_weights = channel_weights)
  measure <- sequence_measure(x, method, normalise, settings)
  ruler <- sequence_ruler(x$codes, measure, control)
  ruler$among(seq_len(nrow(x$ids)), list(Labels = id_labels(x$ids), Diag = FALSE, Upper = FALSE, method = method))
}

# The running total, the next imputation's distances, and the last total until it is collected.
pooling_copies <- function(x) {
  if (length(x$codes) > 1) 3 else 1
}

# The `among` and `between` of new_space(), for the rows of `codes`. Both are means over the imputations.
sequence_ruler <- function(codes, measure, control) {
  symbols <- sequence_symbols(codes, measure)
  core <- list(
    comparison = sequence_comparisons[[measure$method]], scaling = sequence_scalings[[measure$normalise]],
    substitution = symbols$substitution, indel = symbols$indel, period_costs = measure$period_costs
  )
  threads <- thread_count(control, length(symbols$codes[[1]]) < 5000)
  is_baseline <- control$vector_kernels == "baseline"
  pooled <- function(distances) {
    total <- distances(symbols$codes[[1]])
    for (codes in symbols$codes[-1]) total <- total + distances(codes)
    if (length(symbols$codes) > 1) total / length(symbols$codes) else total
  }
  among <- function(rows, more = NULL) {
    values <- pooled(function(codes) engine_distances_within(codes[rows, , drop = FALSE], core, threads, is_baseline))
    attributes(values) <- c(list(Size = length(rows)), more, list(class = "dist"))
    values
  }
  between <- function(from, to) {
    pooled(function(codes) {
      engine_distances_between(codes[from, , drop = FALSE], codes[to, , drop = FALSE], core, threads, is_baseline)
    })
  }
  list(among = among, between = between)
}

# Numbers the subjects so that those who agree in every channel and imputation share a number, whatever their order.
sequence_ranks <- function(codes) {
  ranks <- lapply(unlist(codes, recursive = FALSE), engine_sequence_ranks)
  if (length(ranks) == 1) ranks[[1]] else engine_sequence_ranks(do.call(cbind, ranks))
}
