# Takes categorical items to the core as one block, in which equal patterns of answers collapse to counts.

# A table of the core has an entry for each category of each question.
most_item_categories <- 8000

most_collapsed_waves <- 20

# One spec for the consecutive specs of kind "item", whose answers are of `unit`s out of so many.
merge_items <- function(specs, units) {
  is_item <- vapply(specs, function(spec) spec$kind == "item", NA)
  if (!any(is_item)) {
    return(specs)
  }
  items <- specs[is_item]
  categories <- lapply(items, `[[`, "categories")
  sizes <- vapply(categories, sum, 0L)
  if (sum(sizes) > most_item_categories) {
    abort(
      "limit", "The items have ", sum(sizes), " categories over all waves and groups; the limit is ",
      most_item_categories, "."
    )
  }
  answers <- matrix(-1L, units, length(items))
  for (j in seq_along(items)) answers[items[[j]]$unit, j] <- items[[j]]$cell + sum(sizes[seq_len(j - 1)])
  merged <- list(kind = "items", answers = answers, categories = unlist(categories, use.names = FALSE))
  append(specs[!is_item], list(c(merged, items[[1]][c("nodes", "margin", "selects")])), which.max(is_item) - 1)
}

# The core's simulated values, with those of its items split back by block.
unmerge_items <- function(values, spec) {
  place <- Position(function(block) block$kind == "items", spec$blocks)
  if (is.na(place)) {
    return(values)
  }
  answers <- spec$blocks[[place]]$answers
  drawn <- matrix(values[[place]], nrow(answers))
  append(values[-place], lapply(seq_len(ncol(answers)), function(j) drawn[answers[, j] >= 0, j]), place - 1)
}

# The spec with one subject for each pattern of answers and covariates, unless that saves little.
collapsed_spec <- function(spec) {
  answers <- spec$blocks[[1]]$answers
  waves <- if (is.null(spec$chain)) 1L else unique(diff(spec$chain$offsets))
  if (!may_collapse(spec, waves)) {
    return(spec)
  }
  values <- Filter(length, list(answers, spec$chain$x, spec$chain$gap, spec$structure$design))
  first <- first_alike(values, length(spec$weights))
  kept <- which(first == seq_along(first))
  if (length(kept) > 0.9 * length(first)) {
    return(spec)
  }
  spec$weights <- c(rowsum(spec$weights, first, reorder = FALSE))
  spec$structure$design <- spec$structure$design[kept, , drop = FALSE]
  units <- rep((kept - 1L) * waves, each = waves) + seq_len(waves)
  spec$blocks[[1]]$answers <- answers[units, , drop = FALSE]
  if (!is.null(spec$chain)) {
    spec$chain[c("offsets", "x", "gap")] <- list(
      spec$chain$offsets[seq_len(length(kept) + 1)], spec$chain$x[units, , drop = FALSE], spec$chain$gap[units]
    )
  }
  spec
}

# It takes categorical items alone, and as many `waves` for everyone. Long series hardly ever repeat.
may_collapse <- function(spec, waves) {
  length(spec$blocks) == 1 && spec$blocks[[1]]$kind == "items" && length(waves) == 1 && waves <= most_collapsed_waves
}
