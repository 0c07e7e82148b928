# Reads the data of cluster_subjects(): long, wide, or with one value of each variable for a subject.

# The model has the names of the special columns, the `design` of the variables and, for `wide` data, how to
# make them long.
declare_clustering <- function(variables, data, subject, time, weights, cluster) {
  model <- list(
    subject = check_column_name(subject, "subject"), weights = check_column_name(weights, "weights"),
    cluster = check_column_name(cluster, "cluster")
  )
  variables <- quoted_columns(variables, "variables")
  time <- quoted_columns(time, "time")
  model$is_timeless <- is.null(time)
  if (is_wide_time(time, names(data))) {
    return(declare_wide(model, variables, time, data))
  }
  if (!is.null(time) && is.null(subject)) abort("argument", "Long data need a `subject`: the column of ids.")
  if (is.character(variables) && !any(startsWith(variables, "~"), na.rm = TRUE)) take_columns(data, variables)
  model$design <- new_design(clustering_formula(variables), data)
  model$time <- time
  model$numbers_rows <- is.null(subject)
  if (is.null(subject)) model$subject <- utils::tail(make.unique(c(names(data), "row")), 1)
  model$columns <- model$design$columns
  model
}

quoted_columns <- function(value, name) {
  tryCatch(value, error = function(error) {
    abort("argument", "`", name, "` must name columns of `data`, in quotes: ", conditionMessage(error), ".")
  })
}

clustering_formula <- function(variables) {
  formula <- characteristics_formula(variables)
  if (any(attr(stats::terms(formula), "order") > 1)) {
    abort("formula", "`variables` cannot have interactions. For a product, write `I(a * b)`.")
  }
  stats::reformulate(labels(stats::terms(formula)), env = environment(formula))
}

is_wide_time <- function(time, present) {
  if (!is.character(time) || length(time) != 1 || is.na(time)) {
    return(!is.null(time))
  }
  !time %in% present && (!is.null(stem_series(time, present)) || length(expand_range(time)) > 1)
}

declare_wide <- function(model, variables, time, data) {
  if (inherits(variables, "formula") || is.list(time) && !is_date(time)) {
    abort("argument", "For a formula, or outcomes with their own times, make the data long with `from_wide()`.")
  }
  is_stem <- function(text) !is.na(text) && !text %in% names(data) && !is.null(stem_series(text, names(data)))
  if (is.character(variables) && all(vapply(variables, is_stem, NA))) variables <- as.list(variables)
  layout <- wide_layout(variables, time, NULL, names(data))
  outcomes <- setdiff(names(layout$series), "time")
  model$numbers_rows <- is.null(model$subject) && !"id" %in% names(data)
  model[c("subject", "time")] <- list(c(model$subject, "id")[1], "time")
  model$wide <- list(outcome = variables, time = time, waves = length(layout$waves))
  model$columns <- setdiff(unlist(lapply(layout$series, `[[`, "columns")), NA)
  model$design <- new_design(clustering_formula(outcomes), as_frame(as.list(stats::setNames(nm = outcomes))))
  model
}

# The columns that are used, as they arrived.
clustering_columns <- function(model, data, argument = "data") {
  names <- c(model$subject, if (is.null(model$wide)) model$time, model$columns, model$weights, model$cluster)
  take_columns(with_row_numbers(model, data), unique(names), argument)
}

# In the order of subjects and times: the `rows` of the long data, with their `subject`, `time`, plain `columns`
# and row in `data` (the `source`). By subject: the `ids`, `first` row, and any `weights` and `cluster`.
read_records <- function(model, data) {
  if (!is.null(model$wide)) {
    plain_columns(data[model$columns], column_codes(data[model$columns], NULL))
    data <- from_wide(data, model$wide$outcome, model$wide$time, subject = model$subject)
  }
  used <- data[unique(c(model$time, model$design$columns, model$weights))]
  if (is.null(model$codes)) model$codes <- column_codes(used, model$time)
  check_column_kinds(used, model$codes)
  values <- read_columns(model, data, model$design$columns)
  key <- subject_keys(data[[model$subject]], model$subject)
  if (model$numbers_rows && model$is_timeless) key <- order(order_rows(values))
  groups <- group_rows(key, values, model$time, model$subject)
  ids <- take_rows(data[model$subject], groups$first)
  source <- function(rows) as.integer(ceiling(rows / c(model$wide$waves, 1)[1]))
  records <- list(
    codes = model$codes, ids = ids, first = source(groups$first),
    empty = unique(source(setdiff(seq_along(key), groups$rows))),
    sampling = subject_columns(values, c(model$weights, model$cluster), groups, ids[[1]]),
    labels = lapply(data[model$design$columns], attr, "labels", exact = TRUE)
  )
  if (model$is_timeless) {
    remedy <- "To cluster trajectories, name the column of visit times as `time`."
    columns <- subject_columns(values, model$design$columns, groups, ids[[1]], remedy)
    return(c(records, list(columns = columns, subject = seq_along(groups$first), source = groups$first)))
  }
  c(records, list(
    columns = take_rows(values[model$design$columns], groups$rows), subject = groups$subject,
    time = values[[model$time]][groups$rows], source = source(groups$rows)
  ))
}

# The variables in each record. One is missing only where a column behind it is.
variable_values <- function(design, records) {
  values <- design_values(design, records$columns)
  Map(function(value, variable, name) {
    if (NCOL(value) != 1) abort("formula", "`", name, "` must give one value for each row.")
    if (!is.factor(value)) value <- as.vector(value)
    known <- which(stats::complete.cases(records$columns[columns_in(variable, design$columns)]))
    check_defined(value[known], name, records$source[known])
    value
  }, values, variables_of(design$terms), names(values))
}

# The model with its design frozen, and the `kind` and any categories of each of its `variables`.
learn_variables <- function(model, records) {
  model$codes <- records$codes
  check_covariates(model$design, records$columns)
  if (!model$is_timeless) for (name in model$design$columns) check_no_missing_marks(records$columns[[name]], name)
  model$design <- freeze_design(model$design, records$columns, rep(TRUE, length(records$subject)))
  values <- variable_values(model$design, records)
  model$variables <- Map(function(value, name) {
    learn_variable(model, value[!is.na(value)], records$source[!is.na(value)], name, records$labels[[name]])
  }, values, names(values))
  model
}

learn_variable <- function(model, values, rows, name, labels) {
  distinct <- unique(values)
  if (length(distinct) < 2) {
    abort("constant_outcome", "`", name, "` has ", c("no value", "one value")[length(distinct) + 1], ". Leave it out.")
  }
  if (is.numeric(values) && !are_codes(model, distinct)) {
    check_not_spoilt_binary(values, rows, name)
    return(list(kind = "number"))
  }
  if (length(distinct) > most_categories) {
    abort("limit", "`", name, "` has ", length(distinct), " different labels; the limit is ", most_categories, ".")
  }
  check_no_missing_marks(values, name)
  found <- find_categories(values, list(label = name, value_labels = c(unclass(labels))))
  check_no_missing_codes(found$levels, values, rows, name)
  if (length(distinct) > 2) {
    return(c(found, kind = if (is.ordered(values)) "ordinal" else "nominal"))
  }
  c(lapply(found, `[`, yes_last(found$categories)), kind = "binary")
}

# Whether these `distinct` numbers stand for categories.
are_codes <- function(model, distinct) {
  wants_labels <- isTRUE(model$distance %in% category_distances) || model$is_timeless && length(distinct) == 2
  wants_labels && length(distinct) <= most_categories && all(is_whole(distinct))
}

variable_kinds <- function(model) {
  vapply(model$variables, `[[`, "", "kind")
}

# Adds a matrix of the `values`, in which categories count from 0.
coded_records <- function(model, records) {
  values <- Map(function(value, variable, name) {
    if (variable$kind == "number") {
      return(as.double(value))
    }
    known <- which(!is.na(value))
    replace(rep(NA_real_, length(value)), known, category_codes(variable, value[known], name) - 1)
  }, variable_values(model$design, records), model$variables, names(model$variables))
  records$values <- do.call(cbind, values)
  records
}

# The settled `model`; the `subjects` who can be used, with their `values` and `visits`; and what is `left_out`.
read_clustering <- function(model, data, settings) {
  model[names(settings)] <- settings
  data <- clustering_columns(model, data)
  records <- read_records(model, data)
  model <- learn_variables(model, records)
  if (is.null(model$distance)) model$distance <- default_distance(model)
  check_distance_suits(model)
  records <- coded_records(model, records)
  model <- settle_times(settle_method(model, anyNA(records$values)), records)
  table <- subject_table(model, records)
  check_enough_values(model, ncol(table$values))
  reason <- table$reason
  for (name in names(records$sampling)) reason[is.na(records$sampling[[name]])] <- paste0("no value of `", name, "`")
  reason[is.na(reason)] <- unshared_values(table$values[is.na(reason), , drop = FALSE])
  sampling <- kept_sampling(model, records, reason)
  model$scaling <- learn_scaling(model, table$values[usable(reason), , drop = FALSE], sampling)
  reason <- ifelse(is.na(reason), undefined_distances(model, table$values), reason)
  kept <- usable(reason)
  subjects <- list(ids = take_rows(records$ids, kept), first = records$first[kept], ends = table$ends[kept])
  list(
    model = model, data = data, subjects = c(subjects, kept_sampling(model, records, reason)),
    values = table$values[kept, , drop = FALSE], filled = table$filled[kept, , drop = FALSE],
    has_gaps = anyNA(table$values), visits = kept_visits(records, kept),
    left_out = clustering_left_out(model, records, reason),
    cautions = c(twin_label_cautions(records$columns), averaged_caution(model, records))
  )
}

usable <- function(reason) {
  if (!anyNA(reason)) {
    described <- describe_left_out(as_frame(list(unit = rep("subject", length(reason)), reason = reason)))
    abort("no_data", "No subject can be used: ", toString(described), ".")
  }
  which(is.na(reason))
}

kept_sampling <- function(model, records, reason) {
  kept <- usable(reason)
  sampling_design(model, list(ids = records$ids[[1]][kept], subjects = take_rows(records$sampling, kept)))
}

kept_visits <- function(records, kept) {
  subject <- match(records$subject, kept)
  used <- which(!is.na(subject) & if (is.null(records$time)) TRUE else !is.na(records$time))
  list(subject = subject[used], time = records$time[used], values = records$values[used, , drop = FALSE])
}

clustering_left_out <- function(model, records, reason) {
  gone <- which(!is.na(reason))
  lost <- integer()
  causes <- character()
  if (!model$is_timeless) {
    gaps <- is.na(cbind(records$values, records$time)) & is.na(reason)[records$subject]
    gaps[, ncol(gaps)] <- gaps[, ncol(gaps)] & rowSums(!is.na(records$values)) > 0
    cells <- which(gaps, arr.ind = TRUE)
    lost <- cells[, 1]
    causes <- sprintf("missing `%s`", c(names(model$variables), model$time)[cells[, 2]])
  }
  empty <- rep(NA_integer_, length(records$empty))
  beside(take_rows(records$ids, c(gone, records$subject[lost], empty)), list(
    unit = rep(c("subject", "measurement", "row"), lengths(list(gone, lost, empty))),
    row = c(rep(NA_integer_, length(gone)), records$source[lost], records$empty),
    reason = c(reason[gone], causes, rep("no values", length(empty)))
  ))
}

averaged_caution <- function(model, records) {
  if (model$is_timeless) {
    return(NULL)
  }
  repeated <- lapply(seq_along(model$variables), function(j) {
    known <- which(!is.na(records$values[, j] + records$time))
    records$subject[known][!differs_from_last(records$subject[known]) & !differs_from_last(records$time[known])]
  })
  if (length(unlist(repeated)) > 0) {
    caution(
      "repeated_time", "`", model$time, "` is repeated within ",
      naming("subject", records$ids[[1]][sort(unique(unlist(repeated)))]), ". Those measurements were averaged."
    )
  }
}
