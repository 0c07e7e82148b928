# Reads the variables that are related to the classes, and matches them to the subjects of the fit.

# `parts` has the `structure` and `blocks` whose columns are read, and any `if_varying`. A record
# is a subject or, if `repeated`, a row. Returns the `model`, its `table` as from read_table(), the `ids` of
# the rows, and the fit's `subject` for each record, or NA.
read_related <- function(classes, parts, data, repeated = FALSE) {
  model <- c(classes$model, parts, list(is_timeless = TRUE))
  for (i in seq_along(model$blocks)) model$blocks[[i]]$time <- NULL
  columns <- take_columns(data, model_columns(model))
  ids <- related_ids(classes, data)
  keys <- comparable_ids(subject_keys(classes$ids[[1]], names(ids)), subject_keys(ids[[1]], names(ids)))
  is_by_row <- repeated || isTRUE(class_source(classes)$model$numbers_rows)
  model$subject <- if (is_by_row) utils::tail(make.unique(c(names(columns), "row")), 1) else names(ids)
  columns[[model$subject]] <- if (is_by_row) seq_len(nrow(data)) else ids[[1]]
  model <- settle_model(model, columns)
  table <- read_table(replace(model, "is_timeless", FALSE), columns, nrow(data))
  if (repeated) group_rows(keys[[2]], table$values, NULL, names(ids))
  list(model = model, table = table, ids = ids, subject = match(keys[[2]], keys[[1]])[table$groups$first])
}

related_ids <- function(classes, data) {
  name <- names(classes$ids)
  if (isTRUE(class_source(classes)$model$numbers_rows)) {
    check_same_answers(class_source(classes), data)
    return(as_frame(stats::setNames(list(seq_len(nrow(data))), name)))
  }
  ids <- take_columns(data, name)
  check_shared_ids(classes$ids, ids, name, c("the fit", "`data`"))
  ids
}

# Without ids, only the items can show that a row is the one that was fitted.
check_same_answers <- function(fit, data) {
  refuse <- function(...) {
    abort(
      "id", "The fit has no ids, so `data` must be its data, row for row. But ", ..., ". Fit with `subject` ",
      if (is_clusters(fit)) "(for a matrix, row names) ", "to match other data by id."
    )
  }
  items <- if (is_clusters(fit)) fit$model$columns else names(outcome_blocks(fit$model))
  if (nrow(data) != nrow(fit$data)) refuse("it has ", counted(nrow(data), "row"), ", not ", nrow(fit$data))
  if (!all(items %in% names(data))) refuse("it lacks the items ", ticked(setdiff(items, names(data))))
  kept <- if (is_clusters(fit)) setdiff(names(fit$data), fit$model$subject)
  for (name in intersect(c(items, kept, unlist(fit$model[c("group", "weights", "freq", "cluster")])), names(data))) {
    texts <- lapply(list(fit$data, data), function(x) as.character(plain_values(take_columns(x, name)[[1]])))
    differs <- which(xor(is.na(texts[[1]]), is.na(texts[[2]])) | texts[[1]] != texts[[2]])
    if (length(differs) > 0) refuse("`", name, "` differs in ", naming("row", differs))
  }
}

# For each record, why the designs cannot use it, or NA.
lacking_values <- function(designs, related) {
  sub("^missing", "no value of", visit_gaps(designs, related$table$subjects))
}

# `reason` says why each record cannot be used, or is NA. Returns the `records` that can, in the fit's order of
# subjects; the number of `subjects`; the table of what is `left_out`, which is `described` in words; and `cautions`.
related_sample <- function(classes, related, reason, repeated = FALSE) {
  subject <- related$subject
  first <- related$table$groups$first
  lost <- which(!is.na(subject) & !is.na(reason))
  ids <- related$ids[[1]]
  others <- first[is.na(subject) & !is.na(ids[first])]
  others <- others[!duplicated(ids[others])]
  own <- c(subject[lost], setdiff(seq_along(classes$weights), subject))
  absent <- length(own) - length(lost)
  table <- list(
    unit = rep(c(if (repeated) "measurement" else "subject", "subject"), c(length(lost), absent + length(others))),
    row = c(if (repeated) first[lost] else NA[lost > 0], rep(NA_integer_, absent + length(others))),
    reason = c(reason[lost], rep("no row in `data`", absent), outsider_reasons(classes, ids[others]))
  )
  described <- describe_left_out(as_frame(table), c(pmax(classes$counts[own], 1), rep(1, length(others))))
  records <- which(!is.na(subject) & is.na(reason))
  subjects <- sum(classes$counts[unique(subject[records])])
  if (subjects == 0) abort("no_data", "No subject can be used: ", toString(described), ".")
  listed <- stats::setNames(list(stack_ids(classes$ids[[1]][own], ids[others], names(related$ids))), names(related$ids))
  list(
    records = records[order(subject[records])], subjects = subjects, left_out = beside(listed, table),
    described = described, cautions = twin_label_cautions(related$table$values)
  )
}

outsider_reasons <- function(classes, ids) {
  if (length(classes$noise) == 0) {
    return(rep(if (is.null(classes$clusters)) "not in the fit" else "not clustered", length(ids)))
  }
  keys <- comparable_ids(subject_keys(ids, names(classes$ids)), subject_keys(classes$noise, names(classes$ids)))
  c("not clustered", "noise, in no cluster")[1 + keys[[1]] %in% keys[[2]]]
}

# The corrections assume that the related variables say nothing about the fit's data once the class is known.
# An `outcome` cannot be a membership covariate either.
check_not_formative <- function(classes, related, outcome = NULL) {
  model <- class_source(classes)$model
  has_fit <- !is.null(classes$fit)
  formative <- if (has_fit) formative_values(model, classes$frame) else cluster_formative(classes)
  refuse <- function(name, ...) {
    abort(
      "formed_classes", "`", name, "` ", ..., "already formed the classes, so relating it to them would count it ",
      "twice. ", if (has_fit) "The fit itself" else "`summary()`", " gives that relation. A different variable needs ",
      "a name of its own."
    )
  }
  values <- related$table$values[setdiff(unlist(lapply(model_parts(related$model), part_columns)), model$time)]
  for (name in intersect(names(values), names(formative))) refuse(name)
  for (name in intersect(outcome, if (has_fit) part_columns(model$structure))) {
    refuse(name, "is a membership covariate that ")
  }
  subject <- related$subject[related$table$groups$subject]
  for (name in names(values)) {
    own <- subject_summaries(values[[name]][related$table$groups$rows], subject, length(classes$weights))[, "mean"]
    twin <- formative_twin(formative, own)
    if (!is.na(twin)) refuse(name, "has the values of `", names(formative)[twin], "`, which ")
  }
}

formative_twin <- function(formative, values) {
  Position(function(summaries) any(apply(summaries, 2, is_same_variable, values)), formative)
}

# For each column that the fit's outcomes and events are read from, its summaries by subject.
formative_values <- function(model, frame) {
  unlist(unname(Map(function(block, visits) {
    columns <- design_columns(block$designs[intersect(c("response", "exit", "right", "status"), names(block$designs))])
    values <- as.list(visits$data[setdiff(columns, c(design_columns(block$designs["entry"]), model$time))])
    if (is_event(block)) values[[block$written]] <- visits$cause == block$cause
    lapply(values, subject_summaries, visits$subject, length(frame$ids))
  }, model$blocks, frame$visits)), recursive = FALSE)
}

# Each subject's first, last and mean value.
subject_summaries <- function(values, subject, subjects) {
  known <- which(!is.na(values) & !is.na(subject))
  values <- as.double(if (is_text(values)) factor(values) else values)[known]
  records <- list(subject = subject[known])
  sizes <- tabulate(records$subject, subjects)
  cbind(
    first = of_subjects(values, records, subjects, rev), last = of_subjects(values, records, subjects),
    mean = replace(rep(NA, subjects), sizes > 0, rowsum(values, records$subject)) / sizes
  )
}

# In any unit or coding. A few values could agree by chance.
is_same_variable <- function(a, b) {
  known <- is.finite(a + b)
  centred <- lapply(list(a[known], b[known]), function(x) x - mean(x))
  sum(known) >= 20 && sum(centred[[1]] * centred[[2]])^2 > (1 - 1e-9) * sum(centred[[1]]^2) * sum(centred[[2]]^2)
}
