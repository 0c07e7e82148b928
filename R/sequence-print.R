# Sequences in words and as text.

#' @export
as.matrix.trajmix_sequences <- function(x, ...) {
  check_customary_dots(...)
  first <- x$codes[[1]]
  channels <- Map(function(codes, labels) c(NA, labels)[codes + 1], first, state_labels(x))
  states <- replace(do.call(paste, c(unname(channels), sep = "+")), first[[1]] == 0, NA)
  matrix(states, nrow(x$ids), dimnames = list(id_labels(x$ids), as.character(x$axis$values)))
}

#' @export
tidy.trajmix_sequences <- function(x, ...) {
  check_customary_dots(...)
  states <- t(as.matrix(x))
  kept <- !is.na(states)
  periods <- as_frame(list(period = row(states)[kept], state = states[kept]))
  beside(lapply(x$ids, `[`, col(states)[kept]), periods)
}

# As in "home 3 > gp 1 > home 12".
spell_texts <- function(x, subjects, width) {
  texts <- apply(as.matrix(take_sequences(x, subjects)), 1, function(states) {
    spells <- rle(states[!is.na(states)])
    paste(spells$values, spells$lengths, collapse = " > ")
  })
  unname(ifelse(nchar(texts) > width, paste(sub(" >[^>]*$", " >", substr(texts, 1, width - 4)), "..."), texts))
}

sequence_lines <- function(x) {
  lengths <- unique(range(sequence_lengths(x)))
  c(
    Periods = paste0(paste(lengths, collapse = " to "), sprintf(", each of %s", describe_unit(x$recipe))),
    States = by_channel_text(lapply(x$recipe$states, a_few, show = identity, most = 12)),
    Rules = by_channel_text(lapply(stats::setNames(nm = names(x$recipe$states)), describe_state_rules, x$recipe)),
    Missing = describe_missing_states(x), Imputations = if (length(x$codes) > 1) as.character(length(x$codes))
  )
}

by_channel_text <- function(texts) {
  given <- unlist(texts)
  if (length(given) > 0) paste0(if (length(texts) > 1) paste0(names(given), ": "), given, collapse = "; ")
}

describe_state_rules <- function(channel, recipe) {
  priority <- recipe$priority[[channel]]
  rule <- setdiff(recipe$rule, "priority")
  kept <- c(sprintf("the %s state", rule), if (length(priority) > 0) paste(priority, collapse = " before "))
  rules <- c(
    if (length(kept) > 0) paste("a period takes", paste(kept, collapse = ", then ")),
    sprintf("no record means %s", recipe$fill[[channel]]), sprintf("%s lasts to the end", recipe$absorbing[[channel]])
  )
  if (length(rules) > 0) toString(rules)
}

describe_missing_states <- function(x) {
  first <- x$codes[[1]]
  kept <- rowSums(Reduce(`|`, Map(`>`, first, lengths(x$recipe$states))))
  said <- function(counts, what) {
    if (any(counts > 0)) paste(what, counted(sum(counts), "period"), "of", counted(sum(counts > 0), "subject"))
  }
  short <- sum(sequence_lengths(x) + x$changed[, "dropped"] < length(x$axis$values))
  parts <- c(
    said(kept, "missing is a state of its own in"), said(x$changed[, "carried"], "the last state was carried into"),
    said(x$changed[, "dropped"], "closing gaps removed"),
    if (short > 0) paste(counted(short, "sequence"), "ended early")
  )
  if (length(parts) > 0) paste(parts, collapse = "; ")
}

#' @export
print.trajmix_sequences <- function(x, ...) {
  check_customary_dots(...)
  empty <- sum(!has_states(x))
  cat("State sequences\n\n")
  print_labelled(c(
    Subjects = paste0(
      formatC(nrow(x$ids), big.mark = ","), sprintf(", weighted by %s", x$recipe$weights), ", with ",
      counted(max(sequence_ranks(x$codes)), "distinct sequence"), if (empty > 0) paste("; no state at all for", empty)
    ),
    `Left out` = if (nrow(x$left_out) > 0) paste(describe_left_out(x$left_out), collapse = "; "), sequence_lines(x)
  ))
  shown <- seq_len(min(6, nrow(x$ids)))
  columns <- list(Subject = id_labels(take_rows(x$ids, shown)), `States and their periods` = spell_texts(x, shown, 65))
  print_table("First subjects", columns, left = 2)
  invisible(x)
}
