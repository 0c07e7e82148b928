# Several markers of one latent process, as they are declared. Each is an outcome block of its own, and they stand
# side by side. The first, the leader, has all their rows of the table; its followers have none.

# The left side of a formula, as a list with an expression for each marker.
marker_expressions <- function(fixed) {
  left <- fixed[[2]]
  if (is_call_to(left, "markers")) as.list(left)[-1] else list(left)
}

has_markers <- function(outcome) {
  is_call_to(outcome$fixed[[2]], "markers")
}

is_call_to <- function(expression, names) {
  is.call(expression) && deparse1(expression[[1]]) %in% names
}

check_markers <- function(outcome) {
  left <- outcome$fixed[[2]]
  labels <- vapply(marker_expressions(outcome$fixed), deparse1, "")
  if (has_markers(outcome)) {
    if (length(setdiff(labels, "")) < max(2, length(labels))) {
      abort("formula", "`markers()` needs two or more different outcomes, but is `", deparse1(left), "`.")
    }
  } else if (is_call_to(left, "+") && (!is.null(outcome$link) || is_link(outcome$family))) {
    abort(
      "formula", "`", deparse1(left), "` could mean two things. Write `markers(", toString(summands(left)),
      ")` for markers of one latent process, or `I(", deparse1(left), ")` for their sum."
    )
  } else if (!isFALSE(outcome$marker_intercepts) || length(contrasted_terms(outcome$fixed[[3]])) > 0) {
    abort("argument", "`marker_intercepts` and `contrast()` are for several markers, as in `markers(A, B) ~ time`.")
  }
}

summands <- function(sum) {
  if (is_call_to(sum, "+")) unlist(lapply(as.list(sum)[-1], summands)) else deparse1(sum)
}

# A list with a link for each marker.
marker_links <- function(link, family, count) {
  if (is.null(link)) link <- if (family$name == "gaussian") "linear" else family
  links <- if (is.object(link) || is.function(link)) list(link) else as.list(link)
  if (!length(links) %in% c(1, count) || !is.null(names(links))) {
    abort_argument("link", paste("one link, or", count, "without names in the order of the markers"), link)
  }
  lapply(rep_len(links, count), function(link) {
    if (inherits(link, "trajmix_family") && !is_link(link) && link$name != "ordinal_probit") {
      abort("argument", "A marker needs a continuous link or `\"thresholds\"`, but got the family ", link$title, ".")
    }
    as_link(link)
  })
}

# What stands inside each `contrast()` among the terms.
contrasted_terms <- function(terms) {
  if (is_call_to(terms, c("+", "-"))) {
    return(do.call(c, lapply(as.list(terms)[if (is_call_to(terms, "+")) -1 else 2], contrasted_terms)))
  }
  if (is_call_to(terms, "contrast") && length(terms) == 2) list(terms[[2]])
}

# A contrast brings the mean effect with it.
without_contrasts <- function(formula) {
  plain <- function(terms) {
    if (is_call_to(terms, "contrast") && length(terms) == 2) {
      return(terms[[2]])
    }
    for (i in if (is_call_to(terms, "+")) seq_along(terms)[-1] else if (is_call_to(terms, "-")) 2) {
      terms[[i]] <- plain(terms[[i]])
    }
    terms
  }
  formula[[length(formula)]] <- plain(formula[[length(formula)]])
  if ("contrast" %in% called_names(formula[[length(formula)]])) {
    abort("formula", "`contrast()` must be a term of its own with one argument, as in `time + contrast(time * sex)`.")
  }
  check_formula(formula, "fixed", sides = length(formula) - 1)
}

# The blocks of an outcome with markers(), whose latent process has a `name`.
marker_blocks <- function(outcome, data, time, name) {
  markers <- marker_expressions(outcome$fixed)
  fixed <- without_contrasts(outcome$fixed)
  mixture <- if (!is.null(outcome$mixture)) without_contrasts(outcome$mixture)
  contrasted <- stats::as.formula(call("~", Reduce(add_terms, contrasted_terms(outcome$fixed[[3]]), 1)))
  latent <- list(
    name = name, size = length(markers), has_intercepts = outcome$marker_intercepts, in_errors = FALSE,
    contrasted = setdiff(specific_terms(stats::terms(fixed[-2]), contrasted), 0)
  )
  blocks <- lapply(seq_along(markers), function(place) {
    fixed[[2]] <- markers[[place]]
    shape <- trajectory_shape(fixed, data, c(outcome$time, time)[1], mixture)
    if (isTRUE(nzchar(names(markers)[place]))) shape$name <- names(markers)[place]
    new_latent_block(shape, outcome$link[[place]], outcome, data, c(latent, place = place))
  })
  if (!all(vapply(outcome$link, is_link, NA))) blocks <- with_thresholds(blocks, outcome$nodes, data)
  check_needs_nodes(blocks[[1]], outcome$nodes)
  with_followers(blocks)
}

with_followers <- function(blocks) {
  for (i in seq_along(blocks)[-1]) class(blocks[[i]]) <- union("trajmix_follower", class(blocks[[i]]))
  blocks
}

is_follower <- function(block) {
  inherits(block, "trajmix_follower")
}

# One block for each outcome as it was declared, and then the others.
leading_blocks <- function(model) {
  Filter(Negate(is_follower), model$blocks)
}

# For each block, the number of the one that has its rows of the table.
leader_numbers <- function(model) {
  cummax(seq_along(model$blocks) * !vapply(model$blocks, is_follower, NA, USE.NAMES = FALSE))
}

# The core's number for the outcome that is block `number`.
core_number <- function(model, number) {
  length(unique(leader_numbers(model)[seq_len(number)]))
}

# The rows of the table that block `number` reads.
block_rows <- function(model, number) {
  table_rows(model)[[leader_numbers(model)[number] + 1]]
}

# Replaces the blocks of each latent process by `change(blocks, their numbers)`.
for_processes <- function(model, change) {
  for (numbers in split(seq_along(model$blocks), leader_numbers(model))) {
    if (!is.null(model$blocks[[numbers[1]]]$latent)) model$blocks[numbers] <- change(model$blocks[numbers], numbers)
  }
  model
}

#' @export
part_rows.trajmix_follower <- function(part) {
  c(extra_rows(numeric(), "held", logical(part$ng)), NextMethod()["in_mean"])
}

#' @export
redundant_cells.trajmix_follower <- function(part, table) {
  array(FALSE, dim(table))
}

#' @export
permuted_rows.trajmix_follower <- function(part, order) {
  integer()
}

#' @export
parameter_groups.trajmix_follower <- function(part, table, reference) {
  list()
}

#' @export
part_priors.trajmix_follower <- function(part, index) {
  list()
}

#' @export
describe_part.trajmix_follower <- function(part) {
  character()
}
