# Which of a period's records gives it its state.

# A matrix of codes by subject and period, from one channel's `records`.
period_states <- function(records, channel, recipe, clock, follow_up, ids) {
  states <- recipe$states[[channel]]
  fill <- match(recipe$fill[[channel]], states)
  claims <- period_claims(records, recipe, clock, length(ids))
  if (recipe$rule == "longest") {
    is_timed <- !is.null(recipe$stop)
    claims <- if (is_timed) lasting_claims(claims, fill, recipe, clock, follow_up) else counted_claims(claims)
  }
  # Of the states that `priority` does not list, `fill` comes last.
  rank <- match(states, recipe$priority[[channel]])
  rank[is.na(rank)] <- length(states) + 1L + which(is.na(rank)) %in% fill
  merit <- switch(recipe$rule,
    priority = numeric(length(claims$cell)),
    longest = -claims$time,
    first = claims$from,
    last = -claims$to
  )
  merit[claims$code %in% match(recipe$absorbing[[channel]], states)] <- -Inf
  best <- best_claims(claims, merit, rank)
  if (length(best$tied) > 0) {
    abort(
      "several_states", "`", channel, "` has more than one of ", a_few(states[sort(best$rivals)], most = 12),
      " in a period, for ", naming("subject", ids[sort(unique(claims$subject[best$tied]))]),
      ". List the states in `priority`, starting with the one to keep.",
      if (recipe$grain[["stop"]]) " If each spell starts at the `stop` of the last, say `stop_included = FALSE`."
    )
  }
  replace(matrix(NA_integer_, length(ids), recipe$periods), claims$cell[best$winners], claims$code[best$winners])
}

# The claims that are the `winners` of their cells, by the least `merit` and then the least `rank` of their states;
# those `tied` with a winner of another state; and the states that are such `rivals`.
best_claims <- function(claims, merit, rank) {
  rank <- rank[claims$code]
  sorted <- order(claims$cell, merit, rank, method = "radix")
  leads <- differs_from_last(claims$cell[sorted])
  others <- sorted[!leads]
  winner <- sorted[leads][cumsum(leads)[!leads]]
  is_tied <- merit[others] == merit[winner] & rank[others] == rank[winner] & claims$code[others] != claims$code[winner]
  rivals <- unique(claims$code[c(others[is_tied], winner[is_tied])])
  list(winners = sorted[leads], tied = others[is_tied], rivals = rivals)
}

# A row for each period that a record touches: its `cell` in the matrix, `code`, and the times `from` and `to` in it.
period_claims <- function(records, recipe, clock, subjects) {
  spans <- pmin(records$last, recipe$periods) - records$first + 1
  record <- rep(seq_along(spans), spans)
  claims <- list(subject = records$subject[record], period = sequence(spans, records$first))
  claims$code <- records$code[record]
  claims$cell <- claims$subject + subjects * (claims$period - 1L)
  if (recipe$rule != "priority") {
    claims$from <- pmax(records$from[record], clock$start(claims$period, claims$subject))
    claims$to <- pmin(records$to[record], clock$start(claims$period + 1, claims$subject))
  }
  as_frame(claims)
}

# One claim for each state in each cell, and the `group` that each claim went into.
merged_claims <- function(claims, is_by_state = TRUE) {
  code <- claims$code * is_by_state
  sorted <- order(claims$cell, code, claims$from, method = "radix")
  claims <- take_rows(claims, sorted)
  leads <- differs_from_last(claims$cell) | differs_from_last(code[sorted])
  list(sorted = claims, group = cumsum(leads), merged = take_rows(claims, which(leads)))
}

counted_claims <- function(claims) {
  found <- merged_claims(claims)
  c(found$merged, list(time = tabulate(found$group, nrow(found$merged))))
}

# With the `time` that each state takes. What no spell covers is the `fill` state's.
lasting_claims <- function(claims, fill, recipe, clock, follow_up) {
  # Whole ticks add up exactly, so that equal times tie. They are seconds, where times are days.
  rate <- 86400 * 10^max(0, ceiling(-log10(recipe$step))) / 10^max(0, floor(log10(recipe$step)) - 2)
  ticks <- function(time, claims) round((time - clock$start(claims$period, claims$subject)) * rate)
  claims[c("from", "to")] <- lapply(claims[c("from", "to")], ticks, claims)
  own <- covered_times(claims, is_by_state = TRUE)
  if (length(fill) == 0) {
    return(own)
  }
  rest <- covered_times(claims, is_by_state = FALSE)
  end <- ticks(pmin(clock$start(rest$period + 1, rest$subject), follow_up$to[rest$subject]), rest)
  is_fill <- own$code == fill
  recorded <- own$time[is_fill][match(rest$cell, own$cell[is_fill])]
  followed <- end - pmax(0, ticks(follow_up$from[rest$subject], rest))
  rest$time <- followed - rest$time + replace(recorded, is.na(recorded), 0)
  rest$code[] <- fill
  Map(c, take_rows(own, which(!is_fill)), rest)
}

# Time that several spells cover counts once.
covered_times <- function(claims, is_by_state) {
  found <- merged_claims(claims, is_by_state)
  # Moving each group past the last lets one running maximum serve them all.
  shift <- found$group * max(0, claims$to)
  to <- found$sorted$to + shift
  added <- pmax(0, to - pmax(found$sorted$from + shift, c(0, cummax(to))[seq_along(to)]))
  found$merged$time <- c(rowsum(added, found$group, reorder = FALSE))
  found$merged
}
