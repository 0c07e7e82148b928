#' Cross-tabulate two classifications
#'
#' Counts the subjects in each pair of classes of two results, and measures how far the two agree. Either may be a
#' model, clusters, or classes from elsewhere. They need not have as many classes.
#'
#' @details
#' The adjusted Rand index is the share of pairs of subjects that both put together or both keep apart, rescaled
#' so that 1 is the same grouping and 0 is what chance gives. It does not depend on how classes are numbered.
#' The `agreement` is the share of subjects in matching classes, when classes are matched one to one to make it
#' highest.
#'
#' A model's subjects are taken in their most probable class. Subjects are matched by id, and those in only one
#' result are counted in the printout. Counts follow `freq`, and ignore sampling weights. Subjects whom a
#' clustering calls noise have their own row or column. They are left out of `adjusted_rand`, and are one more
#' class in `with_noise`.
#'
#' @param first,second A fit from trajmix; the result of [cluster_subjects()] or [cluster_sequences()]; or a data
#'   frame with ids in its first column and a column `class`.
#' @param ... Not used: later arguments need their full names.
#' @param classes_of One or two numbers or names: for a fit of [fit_dual()], the outcome whose classes are meant.
#' @param wave One or two numbers: for a fit of [fit_lta()], the time whose statuses are meant. By default the last.
#'   Subjects who were not measured then are left out.
#' @return A list of class `trajmix_cross`, with the `table` and the measures. `tidy()` has a row for each cell,
#'   with its `subjects` and its `share` of the first class. `glance()` gives `nobs`, `adjusted_rand`, `with_noise`
#'   and `agreement`. `plot()` draws the table.
#' @examples
#' set.seed(1)
#' clusters <- cluster_subjects("weight", ChickWeight, 3, subject = "Chick", time = "Time")
#' groups <- fit_gbtm(weight ~ 1, ChickWeight, "Chick", "Time", ng = 3)
#' cross_classes(clusters, groups)
#' @export
cross_classes <- function(first, second, ..., classes_of = 1, wave = NULL) {
  check_no_dots(...)
  for (name in names(Filter(function(value) length(value) > 2, list(classes_of = classes_of, wave = wave)))) {
    abort_argument(name, "one value, or one for each result", get(name))
  }
  check_cross_choices(list(first, second), !missing(classes_of), !is.null(wave))
  written <- vapply(list(substitute(first), substitute(second)), function(code) {
    if (is.symbol(code)) as.character(code) else ""
  }, "")
  if (!all(nzchar(written)) || anyDuplicated(written)) written <- c("first", "second")
  sides <- list(
    assigned_classes(first, "first", classes_of[[1]], wave[1]),
    assigned_classes(second, "second", classes_of[[length(classes_of)]], wave[length(wave)])
  )
  place <- matched_subjects(sides)
  shared <- which(!is.na(place))
  counts <- pmin(sides[[1]]$counts[shared], sides[[2]]$counts[place[shared]])
  if (sum(counts) < 2) abort("no_data", "The two results have fewer than two subjects in common.")
  table <- tapply(counts, list(sides[[1]]$class[shared], sides[[2]]$class[place[shared]]), sum, default = 0)
  names(dimnames(table)) <- written
  classified <- table[seq_len(sides[[1]]$ng), seq_len(sides[[2]]$ng), drop = FALSE]
  structure(class = "trajmix_cross", list(
    table = as.table(table), adjusted_rand = adjusted_rand(classified), agreement = matched_share(classified),
    with_noise = if (length(table) > length(classified)) adjusted_rand(table) else NA_real_,
    classified = sum(classified), titles = vapply(sides, `[[`, "", "title"),
    unmatched = vapply(sides, function(side) sum(side$counts), 0) - sum(counts)
  ))
}

check_cross_choices <- function(results, has_outcome, has_wave) {
  fits <- Filter(function(x) inherits(x, "trajmix_fit"), results)
  if (has_wave && !any(vapply(fits, has_chain, NA))) abort("argument", "`wave` is for a fit from `fit_lta()`.")
  if (has_outcome && all(vapply(fits, function(fit) is.null(fit$model$other), NA))) {
    abort("argument", "`classes_of` is for a fit from `fit_dual()`.")
  }
}

# Which of its several classes a subject of a dual or transition model is taken in.
crossed_variable <- function(classes, units, classes_of) {
  fit <- classes$fit
  if (!is.null(fit$model$other)) {
    return(paste(" of outcome", classes_of))
  }
  times <- unique(classes$units$time[units[!is.na(units)]])
  if (length(times) > 1) {
    return(" at each subject's last visit")
  }
  if (length(times) == 1) paste(" at", fit$model$time, time_text(with_dates(fit, times, fit$model$time)))
}

# The `ids`, `counts` and `class` (a factor, whose levels after the first `ng` are noise) of the subjects of any
# result; its `title`; and, if its ids are only row numbers, its `rows`.
assigned_classes <- function(x, name, classes_of, wave) {
  if (is.data.frame(x)) {
    return(listed_classes(x, name))
  }
  if (is_clusters(x)) {
    check_clusters(x, name)
    side <- list(ids = x$subjects$ids, counts = x$subjects$counts, title = x$title, ng = x$model$ng)
    assigned <- replace(subject_clusters(x), is.na(subject_clusters(x)), side$ng + 1)
    labels <- c(class_names(x), if (any(assigned > side$ng)) noise_label)
  } else {
    if (!is_fit_or_derived(x)) abort_argument(name, "a fit, clusters, or a data frame of ids and classes", x)
    check_fit(x)
    classes <- fitted_classes(x, if (is.null(x$model$other)) 1 else classes_of, TRUE)
    units <- distal_units(classes, seq_along(classes$weights), if (has_chain(x)) wave, NULL)
    assigned <- classes$units$assigned[units]
    side <- list(ids = classes$ids, counts = classes$counts * !is.na(assigned), ng = classes$model$ng)
    side$title <- paste0(
      x$model$title, ", by most probable ", tolower(classes$noun), crossed_variable(classes, units, classes_of)
    )
    labels <- classes$names
  }
  class <- structure(as.integer(assigned), levels = make.unique(labels), class = "factor")
  c(side, list(class = class, rows = if (isTRUE(x$model$numbers_rows)) x$data))
}

listed_classes <- function(data, name) {
  columns <- take_columns(data, c(names(data)[1], "class"), name)
  if (names(data)[1] == "class") abort("column", "The first column of `", name, "` must hold the ids.")
  values <- list(class = plain_values(columns$class))
  groups <- group_rows(subject_keys(columns[[1]], names(data)[1]), as_frame(values), NULL, names(data)[1])
  ids <- take_rows(columns[1], groups$first)
  class <- factor(subject_columns(values, "class", groups, ids[[1]])$class)
  list(ids = ids, counts = 1 * !is.na(class), class = class, ng = nlevels(class), title = "Given classes")
}

# For each subject of the first, its place in the second.
matched_subjects <- function(sides) {
  remedy <- " Give both a `subject` (for a matrix, row names)."
  rows <- lapply(sides, `[[`, "rows")
  names <- vapply(sides, function(side) names(side$ids), "")
  if (!is.null(rows[[1]]) && !is.null(rows[[2]])) {
    shared <- setdiff(intersect(names(rows[[1]]), names(rows[[2]])), names)
    if (nrow(rows[[1]]) != nrow(rows[[2]]) || !identical(rows[[1]][shared], rows[[2]][shared])) {
      abort("id", "Neither result has ids, and their data differ.", remedy)
    }
  } else if (sum(lengths(rows)) > 0 && names[1] != names[2]) {
    abort("id", "One result has ids and the other has none, so subjects cannot be matched.", remedy)
  }
  ids <- lapply(sides, function(side) stats::setNames(side$ids, names[1]))
  check_shared_ids(ids[[1]], ids[[2]], names[1], c("`first`", "`second`"))
  keys <- comparable_ids(subject_keys(ids[[1]][[1]], names[1]), subject_keys(ids[[2]][[1]], names[2]))
  match(keys[[1]], keys[[2]])
}

# Hubert and Arabie's index, from a table of counts. It is undefined where there is nothing to agree on.
adjusted_rand <- function(table) {
  pairs <- function(counts) sum(choose(counts, 2))
  margins <- c(pairs(rowSums(table)), pairs(colSums(table)))
  expected <- prod(margins) / pairs(sum(table))
  index <- (pairs(table) - expected) / (mean(margins) - expected)
  if (is.finite(index)) index else NA_real_
}

matched_share <- function(table) {
  if (nrow(table) > ncol(table)) table <- t(table)
  sum(table[cbind(seq_len(nrow(table)), clue::solve_LSAP(table, maximum = TRUE))]) / sum(table)
}

#' @export
print.trajmix_cross <- function(x, ...) {
  check_customary_dots(...)
  names <- names(dimnames(x$table))
  is_partial <- x$unmatched > 0
  cat("Two classifications of ", counted(sum(x$table), "subject"), "\n\n", sep = "")
  print_labelled(c(
    stats::setNames(paste0(names, " (", x$titles, ")"), c("Rows", "Columns")),
    `Left out` = if (any(is_partial)) toString(paste(whole(x$unmatched), "only in", names)[is_partial]),
    `Adjusted Rand index` = paste0(trimws(decimals(x$adjusted_rand, 3)), if (!is.na(x$with_noise)) {
      sprintf(" among the %s who are not noise; %.3f with noise as a class", whole(x$classified), x$with_noise)
    }),
    Agreement = paste0(percent(x$agreement), "%, with classes matched one to one")
  ))
  table <- stats::addmargins(x$table)
  columns <- c(list(c(rownames(x$table), "All")), lapply(seq_len(ncol(table)), function(j) whole(table[, j])))
  print_table("Subjects", stats::setNames(columns, c("", colnames(x$table), "All")), left = 1)
  invisible(x)
}

#' @export
tidy.trajmix_cross <- function(x, ...) {
  check_customary_dots(...)
  table <- stats::setNames(as.data.frame(x$table), c("first", "second", "subjects"))
  cbind(table, share = c(proportions(x$table, 1)))
}

#' @export
glance.trajmix_cross <- function(x, ...) {
  check_no_dots(...)
  as_frame(c(list(nobs = sum(x$table)), x[c("adjusted_rand", "with_noise", "agreement")]))
}

#' @export
plot.trajmix_cross <- function(x, ...) {
  check_no_dots(...)
  table <- tidy(x)
  table$share[is.na(table$share)] <- 0
  names <- names(dimnames(x$table))
  sentence <- paste0("Numbers of subjects. Adjusted Rand index ", decimals(x$adjusted_rand, 2), ".")
  ggplot2::ggplot(table, ggplot2::aes(.data$second, .data$first)) +
    ggplot2::geom_tile(ggplot2::aes(fill = 100 * .data$share), colour = "white") +
    ggplot2::geom_text(ggplot2::aes(label = .data$subjects, colour = .data$share > 0.6), size = 3.5) +
    ggplot2::scale_fill_gradient("Of the row, %", low = "grey96", high = class_hues[1], limits = c(0, 100)) +
    ggplot2::scale_colour_manual(values = c(`FALSE` = "black", `TRUE` = "white"), guide = "none") +
    ggplot2::scale_y_discrete(limits = rev) + plot_labels(names[2], names[1], sentence) +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}
