# lcmm's fits of several markers: multlcmm(), and mpjlcmm(), which joins other fits.
#
# The layout of a multlcmm() has `markers`: the `links`, the columns that are `contrasted`, and whether each marker
# `has_intercept`. In its slots, `cause` numbers the marker. That of an mpjlcmm() has a layout for each of its
# `processes`, with the membership model and the causes in every one.

multlcmm_markers <- function(fit) {
  is_spline <- fit$linktype == 2
  knots <- replace(rep(2, length(is_spline)), is_spline, fit$nbnodes)
  list(links = lcmm_links(fit, knots), contrasted = fit$idcontr0 == 1, has_intercept = fit$N[6] > 0)
}

# One for each outcome, which has so many `knots`. NULL for an outcome without a link.
lcmm_links <- function(fit, knots) {
  lapply(seq_along(knots), function(i) {
    if (fit$linktype[i] >= 0) {
      kind <- names(link_conversions)[fit$linktype[i] + 1]
      new_lcmm_link(kind, fit$linknodes[seq_len(knots[i]), i], rep_len(fit$epsY, i)[i], fit[["nbmod"]][i])
    }
  })
}

mpjlcmm_layout <- function(fit) {
  events <- list(hazard = fit[c("typrisq", "hazardtype", "hazardnodes", "nz")], idspecif = fit$idspecif)
  head <- list(
    ng = fit$ng, columns = fit$Names$Xnsnames, membership = fit$idprob == 1, tied = fit$idcom == 1,
    causes = if (fit$nbevt > 0) lcmm_causes(events), log_scale = fit$logspecif == 1
  )
  # Seven counts for each process come before those of the links.
  counts <- matrix(utils::tail(utils::head(fit$Nprm, -sum(fit$ny)), 7 * fit$K), fit$K)
  links <- lcmm_links(fit, pmax(fit$nbzitr, 2))
  processes <- Map(function(k, columns, outcomes) {
    none <- logical(length(head$columns))
    widened <- function(flags) c(flags, logical(length(columns)))
    layout <- replace(head, c("membership", "tied"), lapply(head[c("membership", "tied")], widened))
    layout$causes <- lapply(head$causes, function(cause) replace(cause, "effects", list(widened(cause$effects))))
    layout$columns <- c(head$columns, fit$Names$Xnames[columns])
    contrasted <- c(none, fit$idcontr[columns] == 1)
    markers <- list(links = links[outcomes], contrasted = contrasted, has_intercept = counts[k, 7] > 0)
    c(layout, list(
      fixed = c(none, fit$idg[columns]), random = c(none, fit$idea[columns] == 1), diagonal = fit$idiag[k] == 1,
      proportional = counts[k, 4] > 0, cor = c("none", "brownian", "ar1")[counts[k, 5] + 1], size = fit$npmK[k],
      link = if (fit$contrainte[k] == 1) links[[outcomes]], markers = if (fit$contrainte[k] == 2) markers,
      is_link_early = FALSE
    ))
  }, seq_len(fit$K), consecutive(fit$nv), consecutive(fit$ny))
  c(head, list(processes = processes))
}

# What follows the fixed effects in the vector of a multlcmm(). `random` has the slots of the covariance.
marker_slots <- function(layout, random) {
  markers <- layout$markers
  places <- seq_along(markers$links)
  each <- function(part, term, places, ...) lapply(places, function(place) new_slots(part, term, cause = place, ...))
  contrasts <- lapply(term_keys(layout$columns)[markers$contrasted], each, part = "contrast", utils::head(places, -1))
  random[[1]]$held[1] <- TRUE
  c(
    unlist(contrasts, recursive = FALSE), random,
    if (layout$cor == "ar1") list(new_slots("process", "decay(ar1)")),
    if (layout$cor != "none") list(new_slots("process", paste0("var(", layout$cor, ")"), power = 2)),
    each("residual", "var(residual)", places, power = 2),
    if (markers$has_intercept) each("marker's", "var(Intercept)", places, power = 2),
    Map(function(link, place) replace(link_slots(link), "cause", place), markers$links, places)
  )
}

# Our slots, `own`, in the terms of marker_slots(). `outcomes` says whose each is.
with_marker_places <- function(own, outcomes, block) {
  place <- match(outcomes, block$latent$names)
  is_own <- !is.na(place) & (own$part %in% c("residual", "link", "threshold") | block$latent$size > 1)
  own$cause[is_own] <- place[is_own]
  own$part[is_own & own$part == "random"] <- "marker's"
  found <- read_contrasts(own$term, block)
  is_contrast <- own$part == "fixed" & !is.na(found$place)
  own[is_contrast, c("part", "term", "cause")] <- list(
    rep("contrast", sum(is_contrast)), term_keys(found$column[is_contrast]), found$place[is_contrast]
  )
  own
}

# As from_lcmm_origin(). The first marker's origin is that of the process, and the others count from it.
from_marker_origins <- function(slots, links, blocks) {
  for (place in seq_along(links)) {
    own <- slots$part == "link" & slots$cause == place
    slots$value[own] <- link_conversions[[links[[place]]$kind]]$from(slots$value[own], blocks[[place]]$family)
  }
  origins <- which(slots$part == "link" & slots$term == "0")
  moved <- c(which(is_intercept_slot(slots)), origins)
  slots$value[moved] <- slots$value[moved] - slots$value[origins[1]]
  slots[-c(origins[1], which(slots$held & slots$part == "random")), ]
}

# The model, made to count as multlcmm() does even where it has one marker.
in_lcmm_unit <- function(model, links) {
  markers <- outcome_blocks(model)
  if (length(markers) != length(links) || !identical(markers[[1]]$latent$size, length(links))) {
    abort("lcmm", "The lcmm fit has ", counted(length(links), "marker"), " of one process. Give this model the same.")
  }
  Map(check_same_link, links, lapply(markers, `[[`, "family"))
  for_processes(model, function(blocks, numbers) lapply(blocks, with_latent, list(in_errors = FALSE)))
}

# Each process is converted as a model of its own, with the membership model and the events.
table_from_processes <- function(best, layouts, model, table) {
  outcomes <- seq_along(outcome_blocks(model))
  numbers <- split(outcomes, leader_numbers(model)[outcomes])
  if (length(numbers) != length(layouts)) {
    abort("lcmm", "The lcmm fit joins ", counted(length(layouts), "model"), ". Give this one an outcome for each.")
  }
  sizes <- vapply(layouts, `[[`, 0, "size")
  places <- consecutive(c(length(best) - sum(sizes), sizes))
  for (k in seq_along(layouts)) {
    kept <- c(numbers[[k]], seq_along(model$blocks)[-outcomes])
    rows <- unlist(table_rows(model)[c(1, kept + 1)])
    alone <- replace(model, "blocks", list(model$blocks[kept]))
    own <- best[c(places[[1]], places[[k + 1]])]
    table[rows, ] <- table_from_lcmm(own, layouts[[k]], alone, table[rows, , drop = FALSE])
  }
  table
}

# lcmm's formula `A + B ~ ...` as ours, and the code of its links.
as_markers <- function(fixed) {
  markers <- lapply(summands(fixed[[2]]), str2lang)
  if (length(markers) > 1) fixed[[2]] <- as.call(c(quote(markers), markers))
  fixed
}

layout_link_code <- function(layout) {
  codes <- lapply(c(layout$markers$links, Filter(length, list(layout[["link"]]))), link_code)
  if (length(codes) > 1) as.call(c(quote(list), codes)) else if (length(codes) == 1) codes[[1]]
}

# The arguments of fit_multi() or, where there are events, the same ones of fit_joint().
lcmm_process_arguments <- function(fit, layout, time, caller) {
  own <- Map(function(call, layout) {
    lcmm_marker_arguments(replace(fit, "call", list(call)), layout, if (layout$cor == "none") time, caller)
  }, fit$longicall, layout$processes)
  time <- c(time, unlist(lapply(own, `[[`, "time")))[1]
  outcomes <- lapply(own, function(own) do.call(lcmm_outcome, own[!names(own) %in% c("subject", "ng", "classmb")]))
  shared <- list(subject = fit$Names$ID, time = time, ng = fit$ng, classmb = lcmm_membership(fit, layout, caller))
  c(stats::setNames(list(outcomes), if (fit$nbevt > 0) "fixed" else "outcomes"), Filter(length, shared))
}

# Which of the `rows` lcmm used, or left out only because they lack outcomes. It lists those that it left out of
# each marker of a multlcmm(), and only the subjects of an mpjlcmm().
used_by_markers <- function(fit, data, rows) {
  if (inherits(fit, "mpjlcmm")) {
    return(take_columns(data, fit$Names$ID)[[1]][rows] %in% fit$pprob[[1]])
  }
  is_lost <- Map(function(values, omitted) {
    seq_along(rows) %in% omitted & !is.na(values[rows])
  }, take_columns(data, fit$Ynames), c(fit$na.action, vector("list", length(fit$Ynames)))[seq_along(fit$Ynames)])
  !Reduce(`|`, is_lost)
}
