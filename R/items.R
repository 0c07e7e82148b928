# The items of a latent class or transition analysis. Each is an outcome with a block of its own, and
# the core takes the categorical ones together.

check_items <- function(items) {
  if (inherits(items, "formula")) {
    abort("argument", "For `cbind(a, b) ~ x`, write `items = c(\"a\", \"b\")` and `classmb = ~x`.")
  }
  if (!is.character(items) || length(items) == 0 || anyNA(items) || anyDuplicated(items)) {
    abort_argument("items", "the names of different columns of `data`, in quotes", items)
  }
  unname(items)
}

# The families of the items that are not categorical, by name.
item_families <- function(family, items) {
  is_one <- !is.list(family) && is.null(names(family)) || inherits(family, c("family", "trajmix_family"))
  families <- if (is_one) stats::setNames(rep(list(family), length(items)), items) else as.list(family)
  if (length(families) > 0 && (is.null(names(families)) || !all(names(families) %in% items))) {
    abort_argument("family", "one family, or a list of families named by item", setdiff(names(families), items))
  }
  if (anyDuplicated(names(families))) abort_argument("family", "a list that names each item once", names(families))
  families <- lapply(Filter(function(one) !identical(one, "categorical"), families), as_family)
  Filter(function(one) one$name != "nominal", families)
}

check_item_roles <- function(arguments) {
  others <- unlist(arguments[c("subject", "time", "group", "weights", "freq", "cluster")])
  twice <- intersect(arguments$items, c(others, all.vars(arguments$classmb)))
  if (length(twice) > 0) {
    abort("argument", "An item can have no other role in the model. Take ", ticked(twice), " out of `items`.")
  }
}

factor_terms <- function(columns) {
  lapply(columns, function(name) call("factor", as.symbol(name)))
}

# Adds columns to a one-sided formula as factors, unless it has them already.
with_factors <- function(formula, columns) {
  own <- if (!identical(formula[[2]], 1) || length(columns) == 0) formula[[2]]
  formula[[2]] <- Reduce(add_terms, c(factor_terms(setdiff(columns, all.vars(formula))), own))
  formula
}

# Item parameters differ between the combinations of the columns in `by`. `nodes` has the quadrature of
# a random intercept.
item_blocks <- function(arguments, data, time, by, nodes = NULL) {
  take_columns(data, c(arguments$items, by))
  check_item_roles(arguments)
  is_categorical <- !arguments$items %in% names(arguments$family)
  if (arguments$residual == "class" && !any(vapply(arguments$family, `[[`, NA, "dispersion"))) {
    abort("argument", "`residual = \"class\"` is for items with a variance. Give their `family`.")
  }
  sets <- if (length(by) == 0) 1 else Reduce(function(a, b) call("*", a, b), factor_terms(by))
  lapply(arguments$items[order(is_categorical)], function(item) {
    formula <- stats::as.formula(call("~", as.symbol(item), sets), baseenv())
    family <- arguments$family[[item]]
    block <- if (is.null(family)) {
      new_item_block(formula, data, time, by, nodes)
    } else {
      residual <- if (family$dispersion) arguments$residual else "equal"
      outcome <- lcmm_outcome(formula, random = ~ -1, family = family, residual = residual)
      outcome_block(outcome, data, time, arguments$ng)
    }
    place <- match(item, arguments$items)
    block[c("name", "by", "is_item", "shows_name", "place")] <- list(item, by, TRUE, TRUE, place)
    if (item %in% names(arguments$observed)) block$observed <- list(marks = arguments$observed[[item]])
    structure(block, class = c("trajmix_indicator", class(block)))
  })
}

# The blocks of the items, or of other outcomes, in the user's order.
listed_items <- function(model) {
  blocks <- outcome_blocks(model)
  blocks[order(vapply(blocks, function(block) c(block[["place"]], 0L)[1], 0L))]
}

# An item of any family keeps the `set_values`: a row for each group and wave with its own parameters.
#' @export
freeze_part.trajmix_indicator <- function(part, units, counts) {
  part <- NextMethod()
  part$set_values <- if (is.null(part$by)) as_frame(list(), 1L) else distinct_rows(units$data[part$by])
  part$sets <- set_names(part, part$set_values)
  part
}

#' @export
why_unused.trajmix_indicator <- function(part, left_out) {
  paste0("Nobody who can be used has answered `", part$name, "`. Take it out of `items`.")
}

# With all missing answers together, and each of the `rows` counted by its `freq`.
#' @export
describe_losses.trajmix_indicator <- function(model, table, rows) {
  is_answer <- table$unit == "measurement" & table$reason %in% paste0("missing `", names(model$blocks), "`")
  table$unit[is_answer] <- "answer"
  table$reason[is_answer] <- "missing"
  counts <- if (is.null(model$freq)) rep(1, nrow(table)) else plain_values(rows[[model$freq]])[table$row]
  describe_left_out(table, replace(counts, is.na(counts), 1))
}
