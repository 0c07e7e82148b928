# The priors of a latent process and its markers. Its unit is arbitrary, so they count in one that the first
# marker fixes.

#' @export
part_priors.trajmix_latent <- function(part, index) {
  rows <- mixed_rows(part)
  groups <- Filter(length, NextMethod())
  fixed <- distinct_cells(index, rows$fixed)
  groups[[1]] <- normal_priors("fixed", fixed, part$first_guess[row(index)[fixed]])
  groups <- c(groups, list(positive_priors("random", distinct_cells(index, rows$intercepts))))
  is_counted <- vapply(groups, `[[`, "", "name") %in% c("fixed", "random", "process", "residual")
  groups[is_counted] <- lapply(groups[is_counted], standardised_only)
  links <- lapply(seq_len(part$latent$size), link_cells_of, part, index)
  entries <- triangle_cells(length(part$random$kept))
  unlogged <- distinct_cells(index, c(rows$fixed, rows$cholesky[entries[, 1] != entries[, 2]]))
  shapes <- lapply(links, function(link) family_priors(link$family, link$cells, 1))
  shapes[[1]] <- with_unit(shapes[[1]], prior_unit(part, links[[1]], index), length(unlogged))
  c(marker_size_priors(part, groups, links, index), shapes)
}

described_link <- function(family, cells, guess) {
  list(family = family, is_beta = family$name == "beta_link", cells = cells, guess = guess)
}

# Those of a marker.
link_cells_of <- function(place, block, index) {
  rows <- marker_rows(block, place)$link
  guess <- block$extras[rows - length(block$fixed$kept)]
  described_link(block$latent$families[[place]], distinct_cells(index, rows), guess)
}

# The log of a continuous link's size, as `weights` of its `cells`: that of a beta link's height, or the mean for
# the rises. The `offset` makes it 0 at the guess.
link_size <- function(link) {
  if (link$is_beta) {
    return(list(cells = link$cells[1], weights = 1, is_logged = FALSE, offset = -link$guess[1]))
  }
  count <- length(link$cells)
  list(
    cells = link$cells, weights = rep(2 / count, count), is_logged = rep(TRUE, count), offset = -mean(log(link$guess^2))
  )
}

# For each of some `sizes`, like those of link_size(), or for its ratio to one that they are `against`.
size_priors <- function(sizes, against = NULL) {
  standardised_only(prior_group("link_size", function(distribution) {
    lapply(sizes, function(size) {
      both <- function(name, sign = 1) c(size[[name]], sign * against[[name]])
      term <- scale_term(distribution, NA, both("cells"), both("weights", -1), as.logical(both("is_logged")))
      replace(term, "offsets", list(term$offsets + sum(both("offset", -1))))
    })
  }))
}

# The `groups`, with those of how strongly each marker follows the process.
marker_size_priors <- function(block, groups, links, index) UseMethod("marker_size_priors")

#' @export
marker_size_priors.trajmix_latent <- function(block, groups, links, index) {
  sizes <- lapply(links, link_size)
  c(groups, list(size_priors(sizes[-1], sizes[[1]])))
}

#' @export
marker_size_priors.trajmix_thresholds <- function(block, groups, links, index) {
  strengths <- lapply(distinct_cells(index, mixed_rows(block)$residual), function(cell) {
    list(cells = cell, weights = 1, is_logged = TRUE, offset = 0)
  })
  continuous <- Filter(function(link) is_link(link$family), links)
  c(
    Filter(function(group) group$name != "residual", groups),
    list(size_priors(strengths[-1], strengths[[1]]), size_priors(lapply(continuous, link_size)))
  )
}

# As PriorUnit in the core, from the `first` marker's link.
prior_unit <- function(block, first, index) UseMethod("prior_unit")

# That in which the link rises as far as its guess does, under which the process has a standard deviation of 1.
#' @export
prior_unit.trajmix_latent <- function(block, first, index) {
  list(
    cells = if (first$is_beta) first$cells[1] else first$cells, is_exponential = first$is_beta, power = 1,
    factor = 1 / if (first$is_beta) exp(first$guess[1]) else sum(first$guess^2),
    counted = which(row(index) %in% linear_rows(mixed_rows(block)))
  )
}

# The first marker's error.
#' @export
prior_unit.trajmix_thresholds <- function(block, first, index) {
  rows <- mixed_rows(block)
  list(
    cells = distinct_cells(index, rows$residual[1]), is_exponential = FALSE, power = -0.5, factor = 1,
    counted = which(row(index) %in% setdiff(linear_rows(rows), rows$residual))
  )
}
