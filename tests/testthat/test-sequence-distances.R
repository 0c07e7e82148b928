both_kernels <- list(trajmix_control(threads = 2), trajmix_control(threads = 1, vector_kernels = "baseline"))

expect_distances <- function(expected, x, ...) {
  for (control in both_kernels) {
    expect_lt(max(abs(c(sequence_distances(x, ..., control = control)) - expected) / pmax(1, expected)), 1e-11)
  }
}

test_that("optimal matching equals a plain dynamic programme, whatever the lanes", {
  set.seed(1)
  x <- rbind(with_ragged_ends(random_states(36, 13)), NA)
  x <- x[c(1, 2, 1, 3:37, 2, 37, 20), ]
  for (digits in c(15, 1)) {
    costs <- random_costs(letters[1:4], digits)
    indel <- stats::setNames(round(stats::runif(5, 0.6, 1.3), digits), rownames(costs))
    expected <- slow_distances(x, function(a, b) slow_matching(a, b, costs, indel))
    expect_distances(expected, x, costs = costs[5:1, ], indel = rev(indel))
  }
})

test_that("long sequences that start alike are right, across words and kept strips", {
  set.seed(2)
  x <- random_states(9, 140)
  shared <- c(140, 139, 130, 70, 68, 64, 63, 5, 0)
  x[col(x) <= shared] <- x[rep(1, 9), ][col(x) <= shared]
  x[col(x) > c(140, 140, 127, 126, 140, 64, 63, 140, 62)] <- NA
  costs <- random_costs(letters[1:4])
  indel <- costs[1, ] * 0 + 1
  expect_distances(slow_distances(x, function(a, b) slow_matching(a, b, costs, indel)), x, costs = costs, indel = 1)
  expect_distances(slow_distances(x, function(a, b) slow_matching(a, b, 2 * (costs > 0), indel)), x, "lcs")
  # Sums of these would overflow 16 bits.
  large <- round(costs * 200)
  expected <- slow_distances(x, function(a, b) slow_matching(a, b, large, 201 * indel))
  expect_distances(expected, x, costs = large, indel = 201)
})

test_that("many sequences with repeats agree with R's edit distance", {
  set.seed(3)
  x <- with_ragged_ends(random_states(1100, 12, states = 3, stay = 0.4))
  texts <- apply(x, 1, function(row) paste(substr(row_states(row), 1, 1), collapse = ""))
  distinct <- unique(texts)
  edits <- function(substitution) {
    all <- utils::adist(distinct, costs = list(ins = 1, del = 1, sub = substitution))
    c(stats::as.dist(all[match(texts, distinct), match(texts, distinct)]))
  }
  expect_gt(length(distinct), 512)
  expect_distances(edits(2), x, "lcs")
  expect_distances(edits(1), x, costs = 1, indel = 1)
})

test_that("costs from transitions, and both Hamming distances, follow their definitions", {
  set.seed(4)
  x <- random_states(20, 6)
  weights <- stats::runif(20)
  closeness <- function(from) {
    level <- function(periods) factor(x[, periods], letters[1:4])
    rates <- prop.table(stats::xtabs(rep(weights, length(from)) ~ level(from) + level(from + 1)), 1)
    rates[is.nan(rates)] <- 0
    unclass(rates + t(rates))
  }
  weighted <- state_sequences(data.frame(x, weights), state = "X", weights = "weights")
  costs <- (2 - closeness(1:5)) * (1 - diag(4))
  indel <- costs[1, ] * 0 + max(costs) / 2
  expect_distances(slow_distances(x, function(a, b) slow_matching(a, b, costs, indel)), weighted, costs = "transition")
  expect_distances(slow_distances(x, function(a, b) sum(a != b)), x, "hamming")
  expect_distances(slow_distances(x, function(a, b) sum(costs[cbind(a, b)])), x, "hamming", costs = costs)
  layers <- lapply(1:6, function(t) (4 - closeness(max(t - 1, 1)) - closeness(min(t, 5))) * (1 - diag(4)))
  expected <- slow_distances(x, function(a, b) sum(mapply(function(costs, a, b) costs[a, b], layers, a, b)))
  expect_distances(expected, weighted, "dhd")
  expect_distances(expected, x, "dhd", costs = simplify2array(layers))
})

test_that("matching subsequences are those that a listing finds", {
  set.seed(5)
  x <- with_ragged_ends(random_states(20, 6, states = 3))
  listed <- function(row) {
    row <- row_states(row)
    vapply(seq_len(2^length(row)) - 1, function(i) paste(row[intToBits(i)[seq_along(row)] > 0], collapse = ""), "")
  }
  all <- apply(x, 1, listed, simplify = FALSE)
  counts <- unclass(table(rep(1:20, lengths(all)), unlist(all)))
  expect_distances(c(stats::dist(counts)), x, "nms")
  expect_distances(c(stats::as.dist(1 - stats::cov2cor(tcrossprod(counts)))), x, "nms", normalise = "gmean")
})

test_that("normalisations are as derived by hand", {
  # The distance is 1.9: a deletion and a substitution. With the largest cost throughout it would be 0.9 + 3 * 1.5.
  x <- rbind(c("a", "b", "a", "c"), c("b", "b", "c", NA))
  costs <- matrix(c(0, 1, 1.5, 1, 0, 1.2, 1.5, 1.2, 0), 3, dimnames = list(letters[1:3], letters[1:3]))
  expected <- c(
    none = 1.9, maxlength = 1.9 / 3.6, gmean = 1 - 3.5 / (1.8 * sqrt(12)), maxdist = 1.9 / 5.4, yujian_bo = 3.8 / 8.2
  )
  for (name in names(expected)) expect_distances(expected[[name]], x, costs = costs, indel = 0.9, normalise = name)
  expect_distances(c(0, 1, 1), rbind(x[2, ], x[2, ], NA), "lcs", normalise = "gmean")
  expect_distances(0.5, rbind(c("a", "b"), c("a", "c")), "hamming", normalise = "maxlength")
})

test_that("channels add their weighted costs, and are matched by subject", {
  set.seed(6)
  first <- structure(random_states(10, 8, 3), dimnames = list(1:10, NULL))
  second <- structure(random_states(10, 8, 2), dimnames = list(1:10, NULL))
  second[2, 7:8] <- NA
  costs <- list(one = random_costs(letters[1:3]), two = random_costs(letters[1:2]))
  joined <- matrix(paste(first, replace(second, is.na(second), "(missing)")), 10)
  both <- kronecker(costs$one, costs$two * 0 + 1) + 3 * kronecker(costs$one * 0 + 1, costs$two)
  dimnames(both) <- rep(list(paste(rep(rownames(costs$one), each = 3), rownames(costs$two))), 2)
  expected <- slow_distances(joined, function(a, b) slow_matching(a, b, both, both[1, ] * 0 + 1 + 3 * 0.5))
  expect_distances(
    expected, list(one = first, two = second[10:1, ]),
    costs = rev(costs), indel = list(1, 0.5), channel_weights = c(two = 3, one = 1)
  )
  expect_error(sequence_distances(list(first, second[-1, ])), class = "trajmix_error_id")
})

test_that("an stslist keeps its missing states, ends and labels", {
  marks <- c("a", "b", "*", "%")
  columns <- lapply(list(c("a", "*", "b"), c("b", "a", "b"), c("a", "%", "*")), factor, marks)
  x <- structure(columns, class = c("stslist", "data.frame"), row.names = c("p", "q", "r"), names = 1:3)
  attributes(x)[c("alphabet", "nr", "void")] <- list(c("a", "b"), "*", "%")
  distances <- sequence_distances(x, "lcs")
  expect_equal(c(distances), c(3, 4, 3))
  expect_equal(labels(distances), c("p", "q", "r"))
  expect_error(sequence_distances(as.matrix(x)), class = "trajmix_error_missing_code")
})

test_that("pooled distances are the mean over imputations", {
  set.seed(7)
  imputations <- list(random_states(8, 5, 2), random_states(8, 5, 4), random_states(8, 5, 3))
  expected <- rowMeans(vapply(imputations, function(x) c(sequence_distances(x, "lcs")), numeric(28)))
  expect_distances(expected, pool_sequences(imputations), "lcs")
  stacked <- as.matrix(sequence_distances(do.call(rbind, imputations), costs = "transition"))
  expected <- c(stats::as.dist(stacked[1:8, 1:8] + stacked[9:16, 9:16] + stacked[17:24, 17:24])) / 3
  expect_distances(expected, pool_sequences(imputations), costs = "transition")
  expect_error(pool_sequences(list(imputations[[1]], imputations[[2]][, -1])), "same periods")
})

test_that("what cannot be measured is refused", {
  x <- rbind(c("a", "b", "a"), c("b", "a", NA))
  expect_error(sequence_distances(matrix("a", 2e5, 2)), "149 GB.*cluster_sequences", class = "trajmix_error_limit")
  expect_error(sequence_distances(x, "hamming"), "subject 2", class = "trajmix_error_unequal_lengths")
  expect_error(sequence_distances(matrix(c("a", "b"), 2, 501), "nms"), class = "trajmix_error_limit")
  expect_error(sequence_distances(x, "lcs", indel = 2), "does not use `indel`")
  expect_error(sequence_distances(x, costs = 1 - diag(2)), "row and column names")
  expect_error(sequence_distances(x, costs = rbind(a = c(a = 0, b = 1), b = c(2, 0))), "symmetric")
  expect_error(sequence_distances(x, indel = c(1, 2)), "named by each")
  expect_error(sequence_distances(as.data.frame(x)), "state_sequences")
  expect_error(sequence_distances(cbind(1:12, x[rep(1, 12), ])), "looks like ids")
  expect_length(sequence_distances(x[1, , drop = FALSE]), 0)
})
