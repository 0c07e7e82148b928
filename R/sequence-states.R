# The states of a channel, and what becomes of periods that have none.

most_states <- 500

# The recipe with the states of each channel, and the `codes` of `values`: a list with a column for each channel.
# `rows` are those of the data from which the values came.
code_channels <- function(values, recipe, rows = seq_along(values[[1]])) {
  channels <- stats::setNames(nm = names(values))
  values <- lapply(values, labelled_states)
  if (!isTRUE(recipe$is_frozen)) {
    for (name in c("states", "priority", "fill", "absorbing")) {
      recipe[[name]] <- lapply(recipe[[name]], check_state_names, name)
    }
    recipe$states <- lapply(channels, function(name) channel_states(values[[name]], name, recipe, rows))
  }
  codes <- lapply(channels, function(name) state_codes(values[[name]], name, recipe$states[[name]], rows))
  list(recipe = recipe, codes = codes)
}

# Plain values, or a factor where the values have labels.
labelled_states <- function(column) {
  labels <- attr(column, "labels", exact = TRUE)
  values <- plain_values(column)
  if (is.null(names(labels))) {
    return(values)
  }
  levels <- sort(unique(values))
  named <- names(labels)[match(levels, unclass(labels))]
  factor(values, levels, make.unique(ifelse(is.na(named), levels, named)))
}

check_state_names <- function(value, name) {
  if (is.null(value)) {
    return(NULL)
  }
  if (!is.atomic(value) || any(anyNA(value), anyDuplicated(value) > 0, name == "fill" & length(value) != 1)) {
    abort_argument(name, if (name == "fill") "one state" else "states, each given once", value)
  }
  state_text(value)
}

# 100000 has one name, whether it is an integer or a double.
state_text <- function(values) {
  enc2utf8(as.character(if (is.numeric(values)) as.double(values) else values))
}

channel_states <- function(values, name, recipe, rows) {
  fill <- recipe$fill[[name]]
  states <- recipe$states[[name]]
  if (is.null(states)) {
    states <- found_states(values, name, rows)
    states <- c(setdiff(fill, states), states)
    if (is.character(values)) {
      rank <- match(states, rev(recipe$priority[[name]]), nomatch = 0)
      states <- states[order(!states %in% fill, states %in% recipe$absorbing[[name]], rank)]
    }
  }
  if (length(states) == 0) abort("no_data", "`", name, "` has no state in any row.")
  if (length(states) > most_states) {
    abort("limit", "`", name, "` has ", counted(length(states), "value"), "; the limit is ", most_states, " states.")
  }
  for (argument in c("priority", "fill", "absorbing")) {
    unknown <- setdiff(recipe[[argument]][[name]], c(states, levels(values)))
    if (length(unknown) > 0) {
      abort(
        "argument", "`", argument, "` has ", a_few(unknown), ", but the states of `", name, "` are ",
        a_few(states, most = 12), ". If it is a state that nobody reached, list it in `states`."
      )
    }
  }
  states
}

found_states <- function(values, name, rows) {
  found <- sort(unique(values), method = "radix")
  if (is.character(found) && all(is_r_number(found))) found <- found[order(as.double(found))]
  text <- state_text(found)
  marks <- text[is_missing_mark(text) & !matches("none|missing|[-+]+", text) | text == missing_label]
  if (is.numeric(found)) marks <- text[found %in% -c(9, 99, 999) | found %in% c(99, 999) & length(found) < 50]
  if (length(marks) > 0) {
    abort(
      "missing_code", "`", name, "` has ", a_few(marks), ", in ",
      naming("row", sort(unique(rows[values %in% found[text %in% marks]]))),
      ". If that marks a missing state, make it `NA`. If it is a state, list all in `states` of `state_sequences()`."
    )
  }
  text
}

state_codes <- function(values, name, states, rows) {
  distinct <- unique(values)
  codes <- match(state_text(distinct), states)
  unknown <- distinct[is.na(codes) & !is.na(distinct)]
  if (length(unknown) > 0) {
    abort(
      "new_level", "`", name, "` has ", naming("state", unknown), ", in ",
      naming("row", sort(unique(rows[values %in% unknown]))), ". The known states are ", a_few(states, most = 12), "."
    )
  }
  codes[if (is.factor(values)) match(as.integer(values), as.integer(distinct)) else match(values, distinct)]
}

absorb_states <- function(codes, absorbing, ids) {
  is_overruled <- logical(nrow(codes))
  for (period in if (length(absorbing) > 0) seq_len(ncol(codes))[-1]) {
    held <- which(codes[, period - 1] %in% absorbing)
    is_overruled[held[which(codes[held, period] != codes[held, period - 1])]] <- TRUE
    codes[held, period] <- codes[held, period - 1]
  }
  list(codes = codes, caution = if (any(is_overruled)) {
    caution(
      "after_absorbing", "Other states are recorded after an absorbing one, and were replaced by it, for ",
      naming("subject", ids[is_overruled]), "."
    )
  })
}

# A period is dropped only if no channel has a state in it, so that channels stay in step. `changed` counts each
# subject's states that were `carried`, and periods `dropped` before the end.
settle_missing_states <- function(codes, state_counts, rules) {
  if (!any(vapply(codes, anyNA, NA))) {
    return(list(codes = codes, is_shifted = FALSE, changed = cbind(carried = integer(nrow(codes[[1]])), dropped = 0L)))
  }
  unknown <- function(codes) Reduce(`+`, lapply(codes, function(channel) rowSums(is.na(channel))))
  before <- unknown(codes)
  if ("carry" %in% rules) codes <- lapply(codes, carry_states, which(rules == "carry"))
  zone <- missing_zones(Reduce(`&`, lapply(codes, is.na)))
  is_dropped <- array(c(FALSE, rules == "drop")[zone + 1L], dim(zone))
  changed <- cbind(carried = before - unknown(codes), dropped = rowSums(is_dropped & zone < 3L))
  is_shifted <- any(changed[, "dropped"] > 0)
  codes <- Map(function(codes, count) {
    codes[is.na(codes)] <- count + 1L
    if (is_shifted) close_up_states(codes, !is_dropped) else replace(codes, is_dropped, 0L)
  }, codes, state_counts)
  list(codes = codes, is_shifted = is_shifted, changed = changed)
}

# 0 for a period with a state; otherwise 1 at the start, 2 in the middle, and 3 at the end or if all are missing.
missing_zones <- function(is_missing) {
  zone <- 2L * is_missing
  periods <- seq_len(ncol(zone))
  for (edge in c(1L, 3L)) {
    open <- seq_len(nrow(zone))
    for (period in if (edge == 1L) periods else rev(periods)) {
      open <- open[is_missing[open, period]]
      zone[open, period] <- edge
    }
  }
  zone
}

carry_states <- function(codes, zones) {
  zone <- missing_zones(is.na(codes))
  last <- codes[, 1]
  for (period in seq_len(ncol(codes))[-1]) {
    last[zone[, period] == 0L] <- codes[zone[, period] == 0L, period]
    carried <- zone[, period] %in% zones
    codes[carried, period] <- last[carried]
  }
  codes
}

close_up_states <- function(codes, is_kept) {
  lengths <- rowSums(is_kept)
  closed <- array(0L, dim(codes))
  closed[cbind(rep(seq_along(lengths), lengths), sequence(lengths))] <- t(codes)[t(is_kept)]
  closed
}
