# Sequences from wide data, and the sampling design of any.

wide_channels <- function(state, present) {
  series <- series_list(state, "state", present, single_name = "state")
  for (one in series) check_distinct_waves(one$columns, one$label)
  if (length(unique(lapply(series, function(one) c(length(one$columns), one$waves)))) > 1) {
    abort("argument", "The channels of `state` must have columns for the same periods. Write `NA` for an absent one.")
  }
  if (length(series[[1]]$columns) == 1) {
    abort("argument", "`state` names one column. Give `time` for long data, or a column for each period for wide data.")
  }
  lapply(series, function(one) structure(one$columns, waves = one$waves))
}

read_wide_states <- function(data, recipe) {
  columns <- lapply(recipe$columns, utils::head, c(recipe$periods, most_periods + 1)[1])
  periods <- length(columns[[1]])
  check_sequence_size(nrow(data), periods)
  names <- c(recipe$subject, recipe$weights, recipe$cluster, stats::na.omit(unlist(columns)))
  values <- take_columns(data, unique(names))
  rows <- wide_subject_rows(values, recipe$subject)
  values <- copy_labelled_rows(values, rows)
  ids <- if (is.null(recipe$subject)) row_ids(NULL, length(rows)) else values[recipe$subject]
  coded <- code_channels(lapply(columns, stacked_states, values), recipe, rep(rows, periods))
  waves <- attr(recipe$columns[[1]], "waves")[seq_len(periods)]
  is_numbered <- length(waves) > 1 && isTRUE(all(diff(waves) > 0))
  list(
    recipe = coded$recipe, codes = lapply(coded$codes, matrix, length(rows)), ids = ids, is_followed = TRUE,
    axis = if (is_numbered) list(values = waves, title = "Period") else position_axis(periods),
    numbered_rows = if (is.null(recipe$subject)) values,
    sampling = sampling_columns(values, recipe)
  )
}

# Unless haven is loaded, subsetting a labelled column forgets its labels.
copy_labelled_rows <- function(values, rows) {
  as_frame(lapply(values, function(column) {
    if (inherits(column, "haven_labelled")) `attributes<-`(unclass(column)[rows], attributes(column)) else column[rows]
  }), length(rows))
}

wide_subject_rows <- function(values, subject) {
  if (is.null(subject)) {
    return(seq_len(nrow(values)))
  }
  has_value <- Reduce(`|`, lapply(values, function(column) !is.na(plain_values(column))))
  marks <- as_frame(list(has_value = ifelse(has_value, 1, NA)))
  groups <- group_rows(subject_keys(values[[subject]], subject), marks, NULL, subject)
  repeated <- groups$rows[duplicated(groups$subject)]
  if (length(repeated) > 0) {
    abort(
      "repeated_subject", "Wide data have one row for each subject, but there are several for ",
      naming("subject", unique(values[[subject]][repeated])), ". For long data, give `time`."
    )
  }
  sort(groups$rows)
}

# One column after another. Factors are matched by name, and give their order if they agree on it.
stacked_states <- function(columns, values) {
  plain <- lapply(columns, function(name) if (is.na(name)) rep(NA, nrow(values)) else labelled_states(values[[name]]))
  orders <- lapply(Filter(is.factor, plain), levels)
  if (length(orders) == 0) {
    return(unlist(plain, use.names = FALSE))
  }
  text <- unlist(lapply(plain, state_text), use.names = FALSE)
  factor(text, unique(c(orders[[which.max(lengths(orders))]], sort(unique(text), method = "radix"))))
}

sampling_columns <- function(columns, recipe) {
  c(plain_columns(columns[recipe$weights], NULL), Map(subject_keys, columns[recipe$cluster], recipe$cluster))
}

# The `columns` that `recipe` names as weight and cluster have one value for each subject of `x`. Those who lack one
# are left out.
with_sequence_sampling <- function(x, columns) {
  recipe <- x$recipe
  if (!is.null(recipe$weights)) check_numeric(columns[[recipe$weights]], recipe$weights, "The weight")
  reason <- rep(NA_character_, nrow(x$ids))
  for (name in c(recipe$cluster, recipe$weights)) {
    infinite <- x$ids[[1]][is.infinite(columns[[name]])]
    if (length(infinite) > 0) abort("weights", "`", name, "` is infinite for ", naming("subject", infinite), ".")
    reason[is.na(columns[[name]])] <- paste0("no value of `", name, "`")
  }
  kept <- which(is.na(reason))
  if (length(kept) < length(reason)) {
    lost <- unused_records(x$ids, which(!is.na(reason)), "subject", reason[!is.na(reason)])
    if (length(kept) == 0) abort("no_data", "No subject can be used: ", toString(describe_left_out(lost)), ".")
    x$left_out <- rbind(lost, take_rows(x$left_out, which(!x$left_out[[1]] %in% lost[[1]])))
    x <- take_sequences(x, kept)
  }
  design <- sampling_design(recipe, list(ids = x$ids[[1]], subjects = lapply(columns, `[`, kept)))
  x[c("weights", "cluster")] <- list(if (!is.null(recipe$weights)) design$weights, design$cluster)
  x
}
