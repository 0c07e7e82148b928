#' Pool multiply imputed sequences
#'
#' Joins the sequences of several imputations, so that [sequence_distances()] gives each pair's mean distance over
#' them and [cluster_sequences()] gives each subject one cluster.
#'
#' Costs are estimated from all imputations together, so that each is measured alike. Distributions and times in
#' each state are means over the imputations. Index plots and representative sequences show the first. Later
#' analyses take the clusters as given, and so do not carry the uncertainty of the imputation.
#'
#' @param imputations List of two or more results of [state_sequences()], matrices or `stslist` objects, which have
#'   the same subjects.
#' @return A list of class `trajmix_sequences`.
#' @examples
#' states <- rbind(c("well", NA, "ill"), c("well", "well", "well"), c("ill", NA, "ill"))
#' # Random draws stand in for proper imputations.
#' imputations <- lapply(
#'   1:5, function(i) replace(states, is.na(states), sample(c("well", "ill"), 2, TRUE))
#' )
#' sequence_distances(pool_sequences(imputations))
#' @export
pool_sequences <- function(imputations) {
  if (!is.list(imputations) || is_sequences(imputations) || is.data.frame(imputations) || length(imputations) < 2) {
    abort_argument("imputations", "a list of two or more sets of sequences", imputations)
  }
  parts <- with_same_subjects(lapply(unname(imputations), as_sequences, "imputations"), "imputations")
  periods <- unique(vapply(parts, function(part) length(part$axis$values), 0L))
  if (length(periods) > 1) abort("argument", "The imputations must have the same periods, not ", a_few(periods), ".")
  states <- Map(function(own, channel) {
    unique(c(own, unlist(lapply(parts, function(part) {
      if (length(part$recipe$states) == 1) part$recipe$states[[1]] else part$recipe$states[[channel]]
    }))))
  }, parts[[1]]$recipe$states, names(parts[[1]]$recipe$states))
  parts <- lapply(parts, recoded_sequences, states, "imputations")
  x <- parts[[1]]
  x$codes <- do.call(c, lapply(parts, `[[`, "codes"))
  x
}
