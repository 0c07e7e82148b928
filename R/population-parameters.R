# Turns readable parameters into the table, through the labels that the parts report.

# The model at the `parameters` and `shares`. `subjects` is a large sample, over which shares are averaged.
with_truth <- function(fit, parameters, shares, subjects) {
  model <- with_given_units(fit$model, names(parameters))
  table <- initial_parameters(model)$table
  labels <- parameter_labels(model, table)
  given <- parameter_values(parameters, with_written_terms(labels, model))
  by_shares <- !is.null(shares) & labels$is_constant
  given[labels$part == "share" | by_shares] <- NA
  check_all_given(labels, is.na(given) & labels$free & !by_shares)
  table <- table_from_parameters(model, table, replace(given, by_shares, 0)[labels$free])
  matrices <- part_matrices(model$structure, list(data = subjects, rows = seq_len(nrow(subjects))))
  design <- part_spec(model$structure, matrices)$design
  rows <- table_rows(model)[[1]]
  if (!is.null(shares)) {
    table[rows, ] <- with_mean_priors(table[rows, , drop = FALSE], design, check_shares(shares, model))
  }
  model$structure <- with_shares(model$structure, design, table, rep(1, nrow(design)))
  labels <- parameter_labels(model, table)
  check_as_given(labels, given)
  # Rounding error goes, from what was given and from correlations and probabilities.
  is_bounded <- labels$link %in% c("logit", "atanh")
  labels$estimate <- ifelse(is.na(given), ifelse(is_bounded, round(labels$estimate, 10), labels$estimate), given)
  fit[c("model", "parameters")] <- list(model, list(table = table, index = initial_parameters(model)$index))
  replace(fit, "estimates", list(labels))
}

# All reported parameters, with their `estimate` at the table and a `short` name that lacks the class.
parameter_labels <- function(model, table) {
  groups <- model_groups(model, table)
  labels <- group_labels(groups)
  labels$short <- sub("(^|:)membership[0-9]+:", "\\1membership:", sub("(^|:)(class|to)[0-9]+:", "\\1", labels$name))
  labels$estimate <- unname(group_values(groups, table))
  labels$is_constant <- labels$part == "association" | labels$part == "membership" & labels$term == "(Intercept)"
  take_rows(as_frame(labels[names(labels) != "needs"]), which(!labels$hidden))
}

# Markers count in their first random effect, unless the `names` have its variance, as those of a fit may.
with_given_units <- function(model, names) {
  for_processes(model, function(blocks, numbers) {
    block <- blocks[[1]]
    prefixes <- paste0(process_name(block), ":", c("", paste0("class", model$reference, ":")))
    is_given <- any(paste0(prefixes, unit_variance(block)) %in% names) && !"residual" %in% names
    lapply(blocks, with_latent, list(in_errors = length(blocks) == 1 || is_given))
  })
}

unit_variance <- function(block) {
  if (length(block$random$names) > 0) covariance_entries(block$random$names, TRUE)$terms[1]
}

# Adds each term's `place` in its formula; the variance that is its process's `unit`; and whether it is the variance of
# a marker's own intercept.
with_written_terms <- function(labels, model) {
  labels[c("place", "unit", "is_own")] <- list(NA_integer_, NA_character_, FALSE)
  for (block in model$blocks) {
    predictor <- if (is_event(block)) block$predictor else block$fixed
    is_random <- labels$part == "random"
    of_process <- labels$outcome %in% process_name(block)
    terms <- if (is_event(block)) labels$part == "hazard" else labels$part == "fixed" & of_process
    if (!is.null(predictor)) {
      labels$place[terms] <- written_places(labels$term[terms], predictor, block$family$prefixes)
    }
    if (!is.null(block$latent) && !counts_in_errors(block)) labels$unit[is_random & of_process] <- unit_variance(block)
    if (own_intercepts(block) > 0) labels$is_own[is_random & labels$outcome %in% block$name] <- TRUE
  }
  labels
}

table_from_parameters <- function(model, table, values) {
  tryCatch(table_from_coefficients(model, table, values), trajmix_error_start = function(error) {
    abort("parameters", gsub("`start`", "`parameters`", conditionMessage(error), fixed = TRUE))
  })
}

# A value or NA for each label. Later entries override earlier ones.
parameter_values <- function(parameters, labels) {
  if (length(parameters) > 0 && (is.null(names(parameters)) || "" %in% names(parameters))) {
    abort_argument("parameters", "a list in which every entry has a name", parameters)
  }
  keys <- list(labels$name, labels$short, paste0(labels$outcome, ":", labels$part), labels$part, labels$outcome)
  given <- rep(NA_real_, nrow(labels))
  for (i in seq_along(parameters)) {
    name <- names(parameters)[i]
    chosen <- Find(length, lapply(keys, function(key) which(key == name & labels$part != "share")))
    if (is.null(chosen)) {
      abort(
        "parameters", "`parameters` has `", name, "`, which this model lacks. It has ",
        describe_wanted(take_rows(labels, which(labels$free))), ". Shares go in `shares`."
      )
    }
    given[chosen] <- spread_value(parameters[[i]], take_rows(labels, chosen), name)
  }
  given
}

describe_wanted <- function(labels) {
  by_part <- split(labels$short, in_first_order(labels$part))
  toString(paste0("`", names(by_part), "` (", vapply(by_part, function(terms) ticked(unique(terms), 12), ""), ")"))
}

check_all_given <- function(labels, is_lacking) {
  if (any(is_lacking & labels$is_constant)) abort("parameters", "Give the classes' `shares`.")
  if (any(is_lacking)) {
    abort("parameters", "`parameters` lacks values for ", describe_wanted(take_rows(labels, which(is_lacking))), ".")
  }
}

# What follows from other parameters, such as the last of some probabilities, has to agree with them.
check_as_given <- function(labels, given) {
  wrong <- which(abs(labels$estimate - given) > 1e-6 * (abs(given) + 1e-3 * max(abs(given), na.rm = TRUE)) + 1e-9)
  if (length(wrong) > 0) {
    abort(
      "parameters", "The `parameters` contradict each other: they make `", labels$name[wrong[1]], "` ",
      signif(labels$estimate[wrong[1]], 6), ", not ", signif(given[wrong[1]], 6), ". Probabilities must sum to 1."
    )
  }
}

check_shares <- function(shares, model) {
  counts <- class_counts(model)
  is_valid <- is.numeric(shares) && length(shares) == prod(counts) && all(is.finite(shares) & shares >= 0) &&
    (length(counts) == 1 || identical(dim(shares), counts)) && min(abs(sum(shares) / c(1, 100) - 1)) < 0.011
  if (!is_valid) {
    wanted <- if (length(counts) == 1) counted(counts, "number") else paste("a", counts[1], "by", counts[2], "matrix")
    abort_argument("shares", paste(wanted, "with a sum of 1 or 100"), shares)
  }
  check_class_order(shares, "shares")
  pmax(c(shares) / sum(shares), 1e-12)
}

# Moves the constants of the membership `cells` until the prior probabilities average to the `shares`.
with_mean_priors <- function(cells, design, shares) {
  constant <- qr.solve(design, rep(1, nrow(design)))
  for (step in seq_len(1000)) {
    change <- log(shares / colMeans(prior_probabilities(design, cells)))
    if (isTRUE(max(abs(change)) < 1e-10)) {
      return(cells)
    }
    cells <- cells + outer(constant, change)
  }
  abort("parameters", "No intercepts of `classmb` give these `shares`. It needs an intercept, and weaker effects.")
}

# The log odds of a nominal outcome repeat the formula's terms, under each of their `prefixes`.
written_places <- function(terms, predictor, prefixes) {
  if (is.null(prefixes)) prefixes <- ""
  places <- outer(predictor$kept, nrow(predictor$transform) * seq_along(prefixes), `+`)
  places[match(terms, paste0(rep(prefixes, each = length(predictor$names)), predictor$names))]
}
