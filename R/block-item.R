# The block for one categorical item. It has a question for each of its `sets`, the waves or groups with
# their own probabilities. A question's rows of the table are a logit against the first category for
# each other, and then any loading.

new_item_block <- function(formula, data, time, by, nodes) {
  response <- response_design(formula, data)
  columns <- one_sided(Reduce(add_terms, lapply(by, as.symbol), 1))
  block <- list(
    designs = list(response = response, fixed = new_design(columns, data)), time = time, nodes = nodes,
    value_labels = value_labels(response, data), bounds = c(0, 1)
  )
  structure(block, class = c("trajmix_item", "trajmix_outcome"))
}

#' @export
check_values.trajmix_item <- function(part, values) {
  check_no_missing_marks(values[[part$name]], part$name)
}

set_names <- function(block, data) {
  if (is.null(block$by)) {
    return("")
  }
  keys <- lapply(block$by, function(name) {
    distinct <- unique(data[[name]])
    shown <- if (is.double(distinct)) signif(distinct, 10) else distinct
    sprintf(", %s = %s", name, as.character(shown))[match(data[[name]], distinct)]
  })
  do.call(paste0, keys)
}

set_numbers <- function(block, data) {
  names <- set_names(block, data)
  set <- match(names, block$sets)
  if (anyNA(set)) abort("new_level", "The fit has no parameters for `", block$name, "`", names[is.na(set)][1], ".")
  set
}

#' @export
freeze_part.trajmix_item <- function(part, units, counts) {
  values <- units$data[[part$name]]
  found <- find_categories(values, list(label = part$name, value_labels = part$value_labels))
  if (is.double(values) && length(found$levels) > 12 && !all(is_whole(found$levels))) {
    abort("range", "The item `", part$name, "` looks continuous. Say so with `family`, or make it a factor.")
  }
  check_no_missing_codes(found$levels, values, units$rows, part$name)
  is_binary <- length(found$levels) == 2
  if (is_binary) found <- lapply(found, `[`, yes_last(found$categories))
  has_choice <- length(found$levels) > length(part$observed$marks) + 1
  if (!is.null(part$nodes) && has_choice) check_has_order(values, found, part$name)
  part$family <- c(found, list(
    name = if (is_binary) "bernoulli" else "categorical", title = "categorical", has_mean = is_binary,
    nests = c("ordinal_logit", "ordinal_probit")
  ))
  part
}

#' @export
part_matrices.trajmix_item <- function(part, units) {
  measured <- measured_units(units)
  data <- take_rows(units$data[c(part$name, part$by)], measured)
  code <- category_codes(part$family, data[[part$name]], part$name) - 1L
  set <- set_numbers(part, data)
  list(
    y = replace(rep(NA_real_, length(units$rows)), measured, code), code = code, set = set, is_mass = TRUE,
    read = list(key = category_keys(part$family$levels)[code + 1L])
  )
}

#' @export
outcome_values.trajmix_item <- function(part, data, rows) {
  as.double(category_codes(part$family, data[[part$name]], part$name) == c(part$category, 2)[1])
}

#' @export
condition_part.trajmix_item <- function(part, matrices, units, counts) {
  totals <- tabulate(counted_rows(matrices$code, counts) + 1L, length(part$family$levels)) + 0.5
  part$guess <- c(log(totals[-1] / totals[1]), if (!is.null(part$nodes)) 0.5)
  part
}

#' @export
part_spec.trajmix_item <- function(part, matrices, units) {
  categories <- length(part$family$levels)
  list(
    kind = "item", unit = units$subject[measured_units(units)], cell = (matrices$set - 1L) * categories + matrices$code,
    categories = rep(categories, length(part$sets)), nodes = as.double(part$nodes$values)
  )
}

#' @export
part_rows.trajmix_item <- function(part) {
  sharing <- rep(c(rep("class", length(part$family$levels) - 1), if (!is.null(part$nodes)) "common"), length(part$sets))
  rows <- seq_along(sharing)
  list(guess = part$guess, sharing = sharing, in_mean = rows, of_answers = rows, loadings = which(sharing == "common"))
}

# A row for each category and a column for each class, from one question's cells.
category_probabilities <- function(block, cells, node = 0) {
  steps <- seq_along(block$family$levels)[-1] - 1
  logits <- cells[steps, , drop = FALSE]
  if (node != 0) logits <- logits + outer(steps, node * cells[nrow(cells), ])
  odds <- exp(rbind(0, pmin(logits, 700)))
  odds / rep(colSums(odds), each = nrow(odds))
}

question_rows <- function(block, set) {
  (set - 1) * length(block$guess) + seq_along(block$guess)
}

#' @export
parameter_groups.trajmix_item <- function(part, table, reference) {
  unlist(lapply(seq_along(part$sets), question_groups, part), recursive = FALSE)
}

question_groups <- function(set, block) {
  rows <- question_rows(block, set)
  classes <- seq_len(block$ng) * (block$ng > 1)
  probabilities <- function(chosen, assign = NULL) {
    parameter_group(
      "item", paste0(block$family$categories[chosen], block$sets[set]), classes,
      link = "logit", may_saturate = TRUE, assign = assign,
      value = function(table) category_probabilities(block, table[rows, , drop = FALSE])[chosen, ]
    )
  }
  list(
    if (!block$family$has_mean) probabilities(1),
    probabilities(-1, function(table, values) {
      table[rows[seq_len(nrow(values))], ] <- t(probability_logits(t(values), block$name))
      table
    }),
    parameter_group(
      "loading", if (!is.null(block$nodes)) paste0("loading", block$sets[set]), 0L,
      source = "loading", value = function(table) table[rows[length(rows)], 1],
      assign = function(table, values) replace(table, row(table) == rows[length(rows)], values)
    )
  )
}

# The logits of the probabilities in each row, against what they leave. Zeros stay within reach.
probability_logits <- function(probabilities, label) {
  rest <- 1 - rowSums(probabilities)
  if (any(probabilities < 0) || any(rest < -1e-6)) {
    abort("start", "In `start`, the probabilities of `", label, "` must not be negative, or sum to more than 1.")
  }
  log(pmax(probabilities, 1e-13) / pmax(rest, 1e-13))
}

# Averaged over any random intercept.
#' @export
mean_function.trajmix_item <- function(part, data, rows) {
  set <- rep_len(set_numbers(part, data), nrow(data))
  nodes <- if (is.null(part$nodes)) list(values = 0, weights = 1) else part$nodes
  function(parameters) {
    by_set <- lapply(seq_along(part$sets), function(number) {
      cells <- as.matrix(parameters)[question_rows(part, number), , drop = FALSE]
      at_node <- function(node, weight) weight * category_probabilities(part, cells, node)
      at_nodes <- Map(at_node, nodes$values, nodes$weights)
      Reduce(`+`, at_nodes)[c(part$category, 2)[1], ]
    })
    do.call(rbind, by_set)[set, , drop = FALSE]
  }
}

#' @export
to_outcome_scale.trajmix_item <- function(part, matrices, values) {
  category_values(part$family, values + 1)
}
