# What results call things, where that depends on the model. A block's own words take the place of the usual ones.

usual_words <- list(
  class = "Class", unit = "subject", units = "Subjects", value = "measurement", fixed = "the trajectories",
  membership = "class membership", shape = "Mean trajectories followed ", legend_share = "share",
  shares = "Shares", share = "Estimated share"
)

# NULL for a note that the model does not need.
word_for <- function(model, name) {
  c(part_words(last_block(model)), part_words(Find(is.list, model$blocks)), usual_words)[[name]]
}

part_words <- function(part) UseMethod("part_words")

#' @export
part_words.default <- function(part) {
  list()
}

#' @export
part_words.trajmix_indicator <- function(part) {
  list(value = "answer", fixed = "item parameters")
}

#' @export
part_words.trajmix_chain <- function(part) {
  list(
    class = "Status", unit = "wave", units = "Measured waves", membership = "the first status",
    shape = "Statuses followed a Markov chain: ", legend_share = "share at first",
    shares = "Shares at the first wave", share = "Share at the first wave",
    units_note = "Each measured wave of a subject counts once.",
    subjects_note = "Classes are the statuses at the first wave."
  )
}

#' @export
part_words.trajmix_associated <- function(part) {
  list(
    further_latent = "the random effects",
    event_note = "They average over the random effects of those who are event-free.",
    observed_note = "Lines are for whole classes, and points for those whom no event has removed."
  )
}
