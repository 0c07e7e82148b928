# Rscript sequence-distances.R [--all]
# Compares every distance with TraMineR's, on its mvad and biofam data: as they come, and with missing states and
# unequal lengths. Differences are relative where a distance is above 1. Fails if any is above 1e-9.
# The main methods run on every subject. The whole grid of costs, normalisations and channels runs on the first 60 of
# mvad and 200 of biofam or, with --all, on every subject, which takes TraMineR many minutes.
library(trajmix)
suppressPackageStartupMessages(library(TraMineR))
data(mvad, biofam, package = "TraMineR")
options(width = 200)

quietly <- function(value) suppressWarnings(suppressMessages(value))
norms <- c(none = "none", maxlength = "maxlength", gmean = "gmean", maxdist = "maxdist", yujian_bo = "YujianBo")

# A third start late, a third end early, and 3% of the other periods are missing.
with_holes <- function(states) {
  cut <- function() sample(ncol(states) %/% 3, nrow(states), TRUE) * (stats::runif(nrow(states)) < 1 / 3)
  is_lost <- col(states) <= cut() | col(states) > ncol(states) - cut() | stats::runif(length(states)) < 0.03
  replace(states, is_lost, NA)
}

# Distances between points, so that they keep the triangle inequality.
own_costs <- function(sequences, digits) {
  states <- c(alphabet(sequences), if (any(sequences == "*")) "*")
  places <- matrix(round(stats::runif(3 * length(states)), digits), ncol = 3, dimnames = list(states, NULL))
  as.matrix(stats::dist(places, "manhattan"))
}

# Each case has our arguments and TraMineR's.
cases_for <- function(sequences) {
  real <- own_costs(sequences, 15)
  tenths <- own_costs(sequences, 1) + 0.1 * (real > 0)
  indel <- stats::setNames(stats::runif(nrow(real), 0.9, 1.4) * max(real) / 1.8, rownames(real))
  cases <- list(
    `om, constant` = list(list("om"), list("OM", sm = "CONSTANT")),
    `om, transition` = list(list("om", costs = "transition"), list("OM", sm = "TRATE")),
    `om, own costs` = list(list("om", costs = tenths, indel = 1.5), list("OM", sm = tenths, indel = 1.5)),
    `om, indel by state` = list(list("om", costs = real, indel = indel), list("OM", sm = real, indel = unname(indel))),
    lcs = list(list("lcs"), list("LCS")), nms = list(list("nms"), list("NMS")),
    hamming = list(list("hamming"), list("HAM")),
    `hamming, own costs` = list(list("hamming", costs = real), list("HAM", sm = real)),
    dhd = list(list("dhd"), list("DHD"))
  )
  if (length(unique(seqlength(sequences))) > 1) cases[1:6] else cases
}

difference <- function(ours, theirs) {
  max(abs(c(ours) - c(theirs)) / pmax(1, c(theirs)))
}

compare_one <- function(name, sequences, only = NULL) {
  cases <- cases_for(sequences)
  if (!is.null(only)) cases <- cases[only]
  do.call(rbind, Map(function(case, label) {
    chosen <- if (label == "nms" || !is.null(only)) "none" else names(norms)
    gaps <- vapply(chosen, function(normalise) {
      settings <- list(norm = norms[[normalise]], with.missing = any(sequences == "*"), full.matrix = FALSE)
      theirs <- quietly(do.call(seqdist, c(list(sequences), case[[2]], settings)))
      difference(do.call(sequence_distances, c(list(sequences), case[[1]], normalise = normalise)), theirs)
    }, 0)
    data.frame(data = name, case = label, worst = names(which.max(gaps)), difference = max(gaps))
  }, cases, names(cases)))
}

# The two halves of the periods serve as two channels.
compare_channels <- function(name, states) {
  halves <- split(seq_len(ncol(states)), rep(1:2, each = ncol(states) / 2))
  channels <- lapply(unname(halves), function(half) quietly(seqdef(states[, half], right = NA)))
  methods <- c(om = "OM", lcs = "LCS", hamming = "HAM", dhd = "DHD")
  gaps <- vapply(names(methods), function(method) {
    is_costed <- method != "lcs"
    largest <- if (method == "dhd") 4 else 2
    theirs <- quietly(seqMD(
      channels, methods[[method]],
      sm = if (is_costed) list("TRATE", "TRATE"), cweight = c(1, 2), cval = largest, miss.cost = largest,
      what = "diss", full.matrix = FALSE
    ))
    difference(sequence_distances(channels, method, costs = if (is_costed) "transition", channel_weights = 1:2), theirs)
  }, 0)
  data.frame(data = name, case = paste(names(methods), "two channels", sep = ", "), worst = "none", difference = gaps)
}

# A matrix goes through our own handling of missing states.
compare_matrix <- function(name, states) {
  theirs <- quietly(seqdist(seqdef(states), "OM", sm = "TRATE", with.missing = TRUE, full.matrix = FALSE))
  gap <- difference(sequence_distances(states, costs = "transition"), theirs)
  data.frame(data = name, case = "om, from a matrix", worst = "none", difference = gap)
}

compare_grid <- function(name, states, weights) {
  holed <- with_holes(states)
  rbind(
    compare_one(paste(name, "weighted"), quietly(seqdef(states, weights = weights))),
    compare_one(paste(name, "with missing states"), quietly(seqdef(holed, right = NA))),
    compare_one(paste(name, "with both"), quietly(seqdef(holed))),
    compare_matrix(paste(name, "with both"), holed),
    compare_channels(name, states), compare_channels(paste(name, "with missing states"), holed)
  )
}

compare_data <- function(name, states, weights, few) {
  holed <- with_holes(states)
  rows <- seq_len(if ("--all" %in% commandArgs()) nrow(states) else few)
  rbind(
    compare_one(paste(name, "weighted"), quietly(seqdef(states, weights = weights)), "om, transition"),
    compare_one(paste(name, "with missing states"), quietly(seqdef(holed, right = NA)), c("hamming", "dhd")),
    compare_one(paste(name, "with both"), quietly(seqdef(holed)), c("om, transition", "lcs")),
    compare_grid(paste0(name, " (", length(rows), ")"), states[rows, ], weights[rows])
  )
}

set.seed(1)
results <- rbind(
  compare_data("mvad", as.matrix(mvad[17:86]), mvad$weight, 60),
  compare_data("biofam", as.matrix(biofam[10:25]), biofam$wp00tbgs, 200)
)
print(results, row.names = FALSE, digits = 2)
cat("Largest difference:", format(max(results$difference), digits = 2), "\n")
quit(status = max(results$difference) > 1e-9)
