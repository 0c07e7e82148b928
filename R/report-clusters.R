#' Write a methods report for a cluster or sequence analysis
#'
#' Drafts a methods paragraph, and a supplement with the data, distance and algorithm, the numbers of clusters
#' tried, and tables and figures of the clusters. What only you can know is marked `[AUTHOR: ...]` until you give
#' it in `answers`. The files are as for [report_grolts()], and likewise have no subject's id.
#'
#' @inheritParams report_grolts
#' @param x The result of [cluster_subjects()] or [cluster_sequences()].
#' @param answers Named list of strings, by item, such as `list("2" = "Visits were missed because ...")`.
#' @param stability The result of [cluster_stability()] for `x`.
#' @return A list of class `trajmix_report`, as from [report_grolts()].
#' @examples
#' set.seed(1)
#' chicks <- cluster_subjects("weight", ChickWeight, subject = "Chick", time = "Time")
#' report_clusters(chicks, answers = list("2" = "Five chicks died."), figures = FALSE)
#' @export
report_clusters <- function(x, file = NULL, ..., answers = list(), stability = NULL,
                            title = "Supplement: the cluster analysis", figures = TRUE, overwrite = FALSE) {
  check_no_dots(...)
  check_clusters(x)
  check_report_files(file, check_flag(overwrite, "overwrite"))
  if (!is_string(title)) abort_argument("title", "one string", title)
  is_own <- inherits(stability, "trajmix_stability") && identical(stability$sizes, cluster_sizes(x))
  if (!is.null(stability) && !is_own) {
    abort("argument", "`stability` must be the result of `cluster_stability()` for these clusters, in this order.")
  }
  x <- without_named_subjects(x)
  study <- list(x = x, overview = summary(x), stability = stability, figures = check_flag(figures, "figures"))
  items <- cluster_items()
  report <- new_report(study, check_answers(answers, names(items)), title, items, cluster_report_head)
  write_report(report, file, overwrite)
}

cluster_items <- function() {
  list(
    "1" = list("Data, distance and algorithm", item_cluster_method),
    "2" = list("Missing data", item_cluster_gaps),
    "3" = list("The number of clusters", item_cluster_count),
    "4" = list("The clusters", item_cluster_profiles),
    "5" = list("Separation and stability", item_cluster_separation),
    "6" = list("Software and syntax", item_cluster_syntax)
  )
}

cluster_report_head <- function(study, checklist, answers) {
  x <- study$x
  own <- function(item, ask) if (is.null(answers[[item]])) c(author = ask) else answers[[item]]
  c(
    paragraph(paste0(x$title, "."), author = open_items_request(checklist)),
    warning_pieces(cluster_cautions(x)), heading_piece("Methods paragraph (draft)"),
    paragraph(
      cluster_method_sentences(x), own("1", "Why this distance suits the question (item 1)."),
      cluster_gap_sentences(x),
      if (has_cluster_gaps(x)) own("2", "Why values were missing (item 2).") else answers[["2"]],
      cluster_count_sentence(x), own("3", "Other reasons for this number (item 3)."),
      cluster_quality_sentences(x), stability_sentence(study), answers[["5"]],
      "Any later analysis took these assignments as given.", paste0("We used ", software_names(), ".")
    )
  )
}

has_cluster_gaps <- function(x) {
  nrow(x$left_out) > 0 || "Missing" %in% names(x$lines)
}

cluster_method_sentences <- function(x) {
  lines <- cluster_lines(x)
  said <- function(lead, name) if (name %in% names(lines)) paste0(lead, lines[[name]], ".")
  others <- lines[setdiff(names(x$lines), c("Compared", "Distance", "Missing"))]
  c(
    paste0(
      "We clustered ", counted(nobs(x), "subject"), sprintf(" (weighted by %s)", x$model$weights),
      if ("Compared" %in% names(lines)) paste(" on", lines[["Compared"]]), "."
    ),
    sprintf("%s: %s.", names(others), others), said("The distance was ", "Distance"),
    said("The method was ", "Method"), said("For reasons of memory, ", "Sample")
  )
}

cluster_gap_sentences <- function(x) {
  subjects <- x$left_out[x$left_out$unit == "subject", ]
  c(
    if (nrow(subjects) > 0) paste0("We left out ", in_words(describe_left_out(subjects)), "."),
    if ("Missing" %in% names(x$lines)) paste0(sub("^(.)", "\\U\\1", x$lines[["Missing"]], perl = TRUE), ".")
  )
}

cluster_count_sentence <- function(x) {
  tried <- solution_table(x)$k
  if (length(tried) == 1) {
    how <- if (is.null(x$solution$setting)) "We set the number of clusters to " else "The number of clusters found was "
    return(paste0(how, tried, "."))
  }
  range <- if (length(tried) > 2 && all(diff(tried) == 1)) paste(tried[1], "to", max(tried)) else in_words(tried)
  preferred <- tried[preferred_solution(x)]
  paste0(
    "We compared solutions with ", range, " clusters, and took ", x$model$ng,
    if (preferred == x$model$ng) paste0(" (", choice_rule(x), ")"),
    if (preferred != x$model$ng) paste0(", rather than ", preferred, " (", choice_rule(x, preferred), ")"), "."
  )
}

cluster_quality_sentences <- function(x) {
  quality <- x$solution$quality
  c(
    if (x$model$ng > 1) {
      paste0(
        "The mean silhouette width was ", decimals(quality$silhouette, 2), ", and the clusters explained ",
        percent(quality$explained), "% of the discrepancy."
      )
    },
    if (noise_count(x) > 0) {
      paste0(counted(noise_count(x), "subject"), " (", percent(quality$noise), "%) fell in no cluster, as noise.")
    }
  )
}

stability_sentence <- function(study) {
  stability <- study$stability
  if (!is.null(stability)) {
    paste0(
      "Over ", stability$replicates, " bootstrap samples, the mean adjusted Rand index with these clusters was ",
      decimals(stability$k$adjusted_rand[stability$k$k == study$x$model$ng], 2), ", and the least stable had a mean ",
      "Jaccard similarity of ", decimals(min(stability$clusters$jaccard), 2), "."
    )
  }
}

table_pieces <- function(tables) {
  unlist(lapply(Filter(Negate(is.null), tables), function(table) do.call(table_piece, table)), recursive = FALSE)
}

item_cluster_method <- function(study) {
  grolts_answer(
    fields_piece(study$overview$lines),
    ask = "Say why these values, this distance and this method suit the question, and which others you tried."
  )
}

item_cluster_gaps <- function(study) {
  x <- study$x
  if (!has_cluster_gaps(x)) {
    return(grolts_answer(paragraph("No value was missing, and no subject was left out.")))
  }
  others <- x$left_out[x$left_out$unit != "subject", ]
  grolts_answer(
    paragraph(
      cluster_gap_sentences(x), if (nrow(others) > 0) paste0("Not used: ", in_words(describe_left_out(others)), ".")
    ),
    ask = "Say why values were missing, and whether treating them otherwise changes the clusters."
  )
}

item_cluster_count <- function(study) {
  table <- k_table(study$overview$k, study$overview$rule)
  grolts_answer(
    paragraph(cluster_count_sentence(study$x)), table_pieces(list(table)),
    if (!is.null(table)) figure_piece(study, "Quality against the number of clusters", plot_cluster_counts(study$x)),
    ask = "Give any other reasons for this number, such as the clusters' meaning or size."
  )
}

# The titles of the plots that describe the clusters, named by `type`.
cluster_figures <- function(x) {
  UseMethod("cluster_figures")
}

item_cluster_profiles <- function(study) {
  sizes <- sizes_table(study$overview)
  sizes$columns$Medoid <- NULL
  titles <- cluster_figures(study$x)
  figure_answer(
    study, table_pieces(c(list(sizes), study$overview$profiles)),
    do.call(c, lapply(names(titles), function(type) figure_piece(study, titles[[type]], plot(study$x, type))))
  )
}

item_cluster_separation <- function(study) {
  x <- study$x
  if (x$model$ng < 2) {
    return(not_applicable("there is one cluster."))
  }
  grolts_answer(
    paragraph(cluster_quality_sentences(x), separation_note(x), stability_sentence(study)),
    figure_piece(study, "Silhouette widths", plot_silhouettes(x)),
    if (!is.null(x$tree)) figure_piece(study, "The tree", plot_tree(x)),
    if (!is.null(study$stability)) printed_pieces(study$stability)[-1],
    ask = if (is.null(study$stability)) "Say how stable the clusters are, or give cluster_stability() as stability."
  )
}

item_cluster_syntax <- function(study) {
  x <- study$x
  call <- x[["call"]]
  code <- if (!is.null(call)) {
    # Code that selects rows may list ids.
    if (!is.null(call$data) && !is.symbol(call$data)) call$data <- quote(data)
    call$control <- control_call(list(control = x$control, seed = x$control$seed))
    is_picked <- solution_table(x)$k[preferred_solution(x)] != x$model$ng
    picked <- if (is_picked) paste0("clusters <- pick_clusters(clusters, ", x$model$ng, ")")
    code_piece(c("library(trajmix)", call_lines(call, "clusters <- "), picked), "r")
  }
  is_relabelled <- !is.null(x$model$labels) || is.unsorted(-signif(cluster_shares(x), 10))
  grolts_answer(
    paragraph(
      paste0("The results come from ", software_names(), "."),
      if (is_relabelled) "The clusters were named or renumbered afterwards, with relabel_classes()."
    ),
    code,
    ask = "Say where readers can get the whole script, with the preparation of the data, and the data themselves."
  )
}
