# Takes the markers of a latent process to the core, where they are one block.

#' @export
part_spec.trajmix_latent <- function(part, matrices, units) {
  spec <- NextMethod()
  latent <- part$latent
  data <- matrix(0, length(spec$y), ncol(link_data(part$family, part$family$ends[1])))
  data[!is.na(spec$y), ] <- matrices$read$data
  utils::modifyList(spec, list(
    kind = "linked", markers = latent$size, z = with_own_intercepts(part, spec$z), link_data = data,
    link = list(is_beta = part$family$name == "beta_link", size = latent$sizes[latent$place]),
    visit_times = matrices$time, log_jacobian = -log(diff(part$family$ends)) * diff(units$offsets)
  ))
}

with_own_intercepts <- function(block, z) {
  cbind(z, outer(rep(1, nrow(z)), seq_len(own_intercepts(block)) == block$latent$place))
}

# Each leader's spec says how many `markers` there are, and takes in those that follow it.
merge_markers <- function(specs) {
  first <- Position(function(spec) !is.null(spec[["markers"]]), specs)
  if (is.na(first)) {
    return(specs)
  }
  own <- first - 1 + seq_len(specs[[first]]$markers)
  merged <- if (specs[[first]]$kind == "linked") stack_markers(specs[own]) else join_markers(specs[own])
  merged$log_jacobian <- Reduce(`+`, lapply(specs[own], `[[`, "log_jacobian"))
  merged$markers <- NULL
  c(specs[seq_len(first - 1)], list(merged), merge_markers(specs[-seq_len(max(own))]))
}

# One series for each subject, in order of time, whose occasions are the markers. Their `places` say where the
# visits of each have gone.
stack_markers <- function(specs) {
  gather <- function(name) unlist(lapply(specs, `[[`, name), use.names = FALSE)
  counts <- lengths(lapply(specs, `[[`, "y"))
  subject <- unlist(lapply(specs, function(spec) rep(seq_along(spec$offsets[-1]), diff(spec$offsets))))
  times <- gather("visit_times")
  order <- if (length(times) > 0) order(subject, times) else order(subject)
  stacked <- function(matrices) do.call(rbind, matrices)[order, , drop = FALSE]
  padded <- function(x, width) cbind(x, matrix(0, nrow(x), width - ncol(x)))
  links <- lapply(specs, `[[`, "link")
  data <- lapply(specs, `[[`, "link_data")
  linked <- sum(vapply(links, `[[`, 0L, "size"))
  x <- stacked(lapply(specs, `[[`, "x"))
  merged <- list(
    offsets = Reduce(`+`, lapply(specs, `[[`, "offsets")), y = gather("y")[order], x = padded(x, ncol(x) + linked),
    z = stacked(lapply(specs, `[[`, "z")), time = gather("time")[order], occasions = length(specs),
    occasion = rep(seq_along(specs) - 1L, counts)[order], linked = linked, links = links,
    link_data = stacked(lapply(data, padded, max(vapply(data, ncol, 0L)))),
    places = lapply(consecutive(counts), function(own) order(order)[own])
  )
  replace(specs[[1]], names(merged), merged)
}
