# Classes that an answer to one item, the marker, reveals. Held cells of the table make that answer certain
# there and impossible elsewhere. Each item's `observed` has the classes that it `marks`, named by category,
# and those that are `silent` on it: none of their members answered, so they have no parameters for it.

check_observed <- function(observed, items, family, ng) {
  if (is.null(observed)) {
    return(NULL)
  }
  classes <- if (is.list(observed) && length(observed) == 1 && !is.null(names(observed))) observed[[1]]
  if (!is_class_by_answer(classes)) {
    abort_argument("observed", "one item with a class for each answer, as in `list(dead = c(yes = 3))`", observed)
  }
  if (!names(observed) %in% setdiff(items, names(item_families(family, items)))) {
    abort("argument", "`observed` names `", names(observed), "`, which must be among `items`, and categorical.")
  }
  if (!all(classes %in% seq_len(ng)) || length(classes) >= ng) {
    abort("argument", "`observed` must have numbers from 1 to `ng`, which is ", ng, ", and leave at least one out.")
  }
  observed
}

is_class_by_answer <- function(classes) {
  is.numeric(classes) && length(classes) > 0 && !anyDuplicated(classes) &&
    length(setdiff(names(classes), c("", NA))) == length(classes)
}

observed_classes <- function(model) {
  unlist(lapply(unname(model$blocks), function(block) block$observed$marks))
}

# The `observed` of a block or of the arguments, when the classes are `kept` in other places.
moved_observed <- function(observed, kept) {
  lapply(observed, function(classes) stats::setNames(match(classes, kept), names(classes)))
}

resized_observed <- function(observed, kept) {
  if (!all(unlist(observed) %in% kept)) {
    abort("not_identified", "There are too few classes to keep those that are `observed` beside one other.")
  }
  moved_observed(observed, kept)
}

# For a model whose categories are frozen.
freeze_observed <- function(model, frame) {
  marker <- Position(function(block) !is.null(block$observed$marks), model$blocks)
  if (is.na(marker)) {
    return(model)
  }
  block <- model$blocks[[marker]] <- with_marks_last(model$blocks[[marker]])
  marks <- block$observed$marks
  units <- frame$visits[[marker]]
  answers <- block$family$categories[category_codes(block$family, units$data[[block$name]], block$name)]
  for (i in setdiff(seq_along(outcome_blocks(model)), marker)) {
    own <- frame$visits[[i]]
    rows <- own$rows[intersect(measured_units(own), which(frame$weights[own$subject] > 0))]
    given <- answers[match(rows, units$rows)]
    silent <- marks[!names(marks) %in% given]
    if (length(silent) > 0 && anyNA(given)) {
      abort(
        "observed", "`", block$name, "` is missing in ", naming("row", sort(rows[is.na(given)])), ", where `",
        model$blocks[[i]]$name, "` has an answer. Nobody with ", show_values(names(silent)[1]), " has one, so ",
        "fill in `", block$name, "` there."
      )
    }
    model$blocks[[i]]$observed <- list(silent = unname(silent))
  }
  model
}

# Logits are against the first category, which the other classes must therefore be able to give.
with_marks_last <- function(block) {
  categories <- block$family$categories
  answers <- names(block$observed$marks)
  found <- match(answers, categories)
  found[is.na(found)] <- match(answers[is.na(found)], as.character(block$family$levels))
  if (anyNA(found) || anyDuplicated(found) || length(found) == length(categories)) {
    abort(
      "observed", "`observed` must name some, but not all, of the answers to `", block$name, "`: ",
      a_few(categories, most = 12), ". It names ", a_few(answers), "."
    )
  }
  names(block$observed$marks) <- categories[found]
  fields <- c("levels", "categories")
  block$family[fields] <- lapply(block$family[fields], `[`, order(seq_along(categories) %in% found))
  block
}

#' @export
part_rows.trajmix_indicator <- function(part) {
  rows <- NextMethod()
  if (length(unlist(part$observed)) == 0) {
    return(rows)
  }
  if (is.null(rows$cells)) rows$cells <- sharing_cells(rows$sharing, part$ng)
  rows$cells[rows$sharing == "class", unlist(part$observed)] <- 0
  if (is.null(part$observed$marks)) rows else with_marks_held(rows, part)
}

with_marks_held <- function(rows, block) {
  marks <- block$observed$marks
  categories <- block$family$categories
  is_loading <- rows$sharing == "common"
  class <- marks[match(rep_len(c(categories[-1], if (any(is_loading)) NA), length(is_loading)), names(marks))]
  # With one answer left, the trait has nothing to act on.
  is_unused <- is_loading & length(categories) == length(marks) + 1
  rows$guess <- array(rows$guess, dim(rows$cells))
  rows$guess[is_unused, ] <- 0
  rows$guess[!is.na(class), ] <- never
  rows$guess[cbind(which(!is.na(class)), class[!is.na(class)])] <- -never
  rows$cells[!is.na(class) | is_unused, ] <- 0
  rows
}

#' @export
parameter_groups.trajmix_indicator <- function(part, table, reference) {
  groups <- NextMethod()
  if (length(unlist(part$observed)) == 0) {
    return(groups)
  }
  is_held <- part_rows(part)$cells == 0
  marked <- outer(names(part$observed$marks), part$sets, paste0)
  lapply(Filter(length, groups), function(group) {
    is_known <- all(is_held) | group$labels$class %in% unlist(part$observed) | group$labels$term %in% marked
    if (!all(is_known)) partial_group(group, !is_known, is_held)
  })
}

# A parameter_group() with only the values that are `kept`, which leaves the cells that `is_held` marks alone.
partial_group <- function(group, kept, is_held) {
  part_of <- function(whole) if (!is.null(whole)) function(table) whole(table)[kept]
  assign <- function(table, values) {
    all <- replace(matrix(group$value(table), group$terms), kept, values)
    ifelse(is_held, table, group$assign(table, all))
  }
  list(
    labels = lapply(group$labels, `[`, kept), terms = 1L, value = part_of(group$value),
    assign = if (!is.null(group$assign)) assign, gauge = part_of(group$gauge)
  )
}

# Simulated `values` of an outcome, without those drawn in a `class` that gives none.
without_silent <- function(block, values, class) {
  is_silent <- class %in% block$observed$silent
  if (any(is_silent)) repeat_rows(values, replace(seq_along(class), is_silent, NA)) else values
}

describe_marks <- function(model) {
  block <- Find(function(block) !is.null(block$observed$marks), model$blocks)
  marks <- block$observed$marks
  labels <- if (is.null(model$labels)) marks else model$labels[marks]
  noun <- tolower(word_for(model, "class"))
  if (!is.null(block)) paste(noun, labels, "is", block$name, "=", names(marks), collapse = "; ")
}

has_silent_class <- function(model) {
  any(vapply(model$blocks, function(block) length(block$observed$silent) > 0, NA))
}
