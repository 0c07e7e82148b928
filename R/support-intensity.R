# How often the subjects of each class are measured, and what that depends on.

# `cause` has each subject's cause of event, or 0, if the model has an event.
intensity_table <- function(view, visits, cause) {
  groups <- list(class = factor(rep("all", length(visits$time))), `previous outcome` = outcome_groups(view, visits))
  if (!is.null(cause)) groups$`event status` <- status_groups(view, cause[visits$subject])
  goes_on <- c(!differs_from_last(visits$subject)[-1], FALSE)
  values <- cbind(1, goes_on, goes_on * c(diff(visits$time), 0))
  pieces <- lapply(seq_len(view$model$ng), function(k) {
    weighted <- class_weights(visits, k) * values
    unname(Map(function(by, group) intensity_rows(view, k, by, rowsum(weighted, group)), names(groups), groups))
  })
  as_frame(stack_columns(unlist(pieces, recursive = FALSE)))
}

# `sums` has a row for each group: its measurements, intervals, and their length.
intensity_rows <- function(view, k, by, sums) {
  ratio <- function(above, below) unname(ifelse(below > 0, above / below, NA_real_))
  list(
    class = class_column(view, rep(k, nrow(sums))), by = rep(by, nrow(sums)), group = rownames(sums),
    measurements = unname(sums[, 1]), intervals = unname(sums[, 2]), rate = ratio(sums[, 2], sums[, 3]),
    last = 1 - ratio(sums[, 2], sums[, 1])
  )
}

# Each measurement's category or third. Tied values stay together, so there may be fewer than three.
outcome_groups <- function(view, visits) {
  block <- focused_block(view)
  categories <- block$family$categories
  if (!is.null(categories)) {
    return(factor(read_response(block, visits$data, visits$rows)$code + 1, seq_along(categories), categories))
  }
  values <- plotted_values(view, visits)
  cuts <- setdiff(stats::quantile(values, 1:2 / 3, type = 1, names = FALSE), max(values))
  if (length(cuts) == 0) cuts <- max(values[values < max(values)], min(values))
  shown <- knot_labels(cuts)
  middle <- if (length(cuts) > 1) paste(shown, collapse = " to ")
  labels <- c(paste("up to", shown[1]), middle, paste("over", shown[length(shown)]))
  factor(findInterval(values, cuts, left.open = TRUE) + 1, seq_along(labels), labels)
}

status_groups <- function(fit, cause) {
  names <- cause_blocks(fit)[[1]]$coding$names
  factor(cause, c(0, seq_along(names)), c("censored", if (length(names) > 1) names else "event"))
}
