# The arithmetic between lcmm's vector of parameters and ours.
#
# A `layout` describes an lcmm model: `ng`; the `columns` of its joint design matrix, and which are in
# `membership`, `random` and `fixed` (1 if common, 2 if by class); `diagonal`, `proportional` and `cor`;
# any `link` (see R/lcmm-links.R), and whether that `is_link_early`, before the process; any `markers` or
# `processes` (see R/lcmm-markers.R); and its `causes`, each with a `hazard`, `sharing`, `knots` and `effects`
# (coded like `fixed`, and `tied` where all causes share them), on the `log_scale` or not.

# What each place of lcmm's vector holds, and the slots that it leaves out because they are `held` at 0 or 1.
# Ours is its `power`, except in a baseline or link.
lcmm_slots <- function(layout) {
  others <- seq_len(layout$ng - 1)
  terms <- term_keys(layout$columns)
  by_term <- function(part, term, code, cause = 0) {
    new_slots(part, term[code > 0], if (code == 2 && layout$ng > 1) seq_len(layout$ng) else 0, cause)
  }
  effects <- lapply(seq_along(terms), function(j) {
    lapply(if (isTRUE(layout$tied[j])) 1 else seq_along(layout$causes), function(cause) {
      by_term("hazard", terms[j], layout$causes[[cause]]$effects[j], cause)
    })
  })
  slots <- do.call(rbind, c(
    lapply(terms[layout$membership], new_slots, part = "membership", classes = others),
    Map(baseline_slots, layout$causes, seq_along(layout$causes), layout$ng), unlist(effects, recursive = FALSE),
    unname(Map(by_term, "fixed", terms, layout$fixed)), variance_slots(layout, terms[layout$random])
  ))
  if (!is.null(layout$link) || !is.null(layout$markers)) slots$held[which(is_intercept_slot(slots))[1]] <- TRUE
  slots
}

new_slots <- function(part, terms, classes = 0, cause = 0, power = 1) {
  size <- length(terms) * length(classes)
  columns <- list(part = part, cause = cause, class = rep(classes, each = length(terms)), term = terms, power = power)
  as_frame(lapply(c(columns, held = FALSE), rep_len, size), size)
}

baseline_slots <- function(cause, number, ng) {
  size <- if (cause$hazard == "weibull") 2 else length(cause$knots) + spline_orders[[cause$hazard]] - 2
  classes <- if (cause$sharing == "class" && ng > 1) seq_len(ng) else 0
  rbind(
    new_slots("baseline", as.character(seq_len(size)), classes, number),
    if (cause$sharing == "proportional") new_slots("between", "class", seq_len(ng - 1), number)
  )
}

variance_slots <- function(layout, effects) {
  cells <- triangle_cells(length(effects))
  if (layout$diagonal) cells <- cells[cells[, 1] == cells[, 2], , drop = FALSE]
  random <- list(
    new_slots("random", pair_keys(effects, cells), if (layout$proportional) layout$ng else 0),
    if (layout$proportional) new_slots("random", "variance ratio", seq_len(layout$ng - 1), power = 2)
  )
  if (!is.null(layout$markers)) {
    return(marker_slots(layout, random))
  }
  error <- if (is.null(layout$link)) new_slots("residual", "var(residual)", power = 2) else link_slots(layout$link)
  is_early <- !is.null(layout$link) && layout$is_link_early
  c(random, list(
    if (is_early) error,
    if (layout$cor == "ar1") new_slots("process", "decay(ar1)"),
    if (layout$cor != "none") new_slots("process", paste0("var(", layout$cor, ")"), power = 2),
    if (!is_early) error
  ))
}

# The order of an interaction's factors depends on the formula that it came from.
term_keys <- function(terms) {
  factors <- strsplit(replace(terms, terms == "intercept", "(Intercept)"), ":", fixed = TRUE)
  vapply(factors, function(names) paste(sort(names, method = "radix"), collapse = ":"), "")
}

pair_keys <- function(effects, cells) {
  pairs <- lapply(seq_len(nrow(cells)), function(i) sort(unique(effects[cells[i, ]]), method = "radix"))
  vapply(pairs, paste, "", collapse = " with ")
}

slot_keys <- function(slots) {
  is_hazard <- grepl("^(baseline|between|hazard)", slots$part)
  paste0(
    slots$part, " ", slots$term, ifelse(slots$class > 0, paste(" in class", slots$class), ""),
    ifelse(slots$cause > 1, paste(" for", ifelse(is_hazard, "cause", "marker"), slots$cause), "")
  )
}

# lcmm's reference, for membership, variances and hazards alike.
against_last_class <- function(model) {
  replace(model, "reference", model$ng)
}

# Our free parameters as slots, with their `value` at the `table`. `rename(terms, part)` gives lcmm's columns.
model_slots <- function(model, table, rename = function(terms, part) terms) {
  groups <- Filter(function(group) !is.null(group$assign), model_groups(against_last_class(model), table))
  labels <- group_labels(groups)
  own <- as_frame(c(labels[c("part", "class", "term")], list(value = group_values(groups, table))))
  own$cause <- match(labels$outcome, names(Filter(is_event, model$blocks)), nomatch = 0)
  own$part[own$part == "hazard" & own$term == "class" & labels$source == "class"] <- "between"
  leader <- model$blocks[[1]]
  if (isFALSE(leader$latent$in_errors)) own <- with_marker_places(own, labels$outcome, leader)
  for (part in c("membership", "fixed", "hazard")) {
    own$term[own$part == part] <- term_keys(rename(own$term[own$part == part], part))
  }
  own$part[own$part == "threshold"] <- "link"
  by_place <- own$part %in% c("baseline", "link")
  # A later marker's origin is number 0.
  places <- stats::ave(as.integer(own$term != "origin"), own$part, own$cause, own$class, FUN = cumsum)
  own$term[by_place] <- places[by_place]
  effects <- leader$random$names
  if (length(effects) > 0) {
    entries <- covariance_entries(effects, FALSE)
    entry <- replace(match(own$term, entries$terms), own$part != "random", NA)
    own$term[!is.na(entry)] <- pair_keys(term_keys(rename(effects, "random")), entries$cells)[stats::na.omit(entry)]
  }
  own
}

# The table of a conditioned `model` at lcmm's vector `best`.
table_from_lcmm <- function(best, layout, model, table) {
  if (!is.null(layout$processes)) {
    return(table_from_processes(best, layout$processes, model, table))
  }
  family <- model$blocks[[1]]$family
  if (is.null(layout$markers)) check_same_link(layout$link, family)
  if (!is.null(layout$markers)) model <- in_lcmm_unit(model, layout$markers$links)
  theirs <- lcmm_slots(layout)
  is_free <- !theirs$held
  if (sum(is_free) != length(best)) {
    abort("lcmm", "The lcmm fit has ", length(best), " parameters, where its model should have ", sum(is_free), ".")
  }
  theirs$value <- replace(numeric(nrow(theirs)), is_free, best)^theirs$power
  if (!is.null(layout$link)) theirs <- from_lcmm_origin(theirs, layout$link, family)
  if (!is.null(layout$markers)) theirs <- from_marker_origins(theirs, layout$markers$links, model$blocks)
  theirs <- with_every_effect(theirs, layout)
  ours <- model_slots(model, table)
  blocks <- Filter(is_event, model$blocks)
  check_same_hazards(layout$causes, blocks)
  check_same_slots(theirs, ours)
  for (cause in seq_along(blocks)) {
    own <- theirs$part == "baseline" & theirs$cause == cause
    theirs$value[own] <- baseline_from_lcmm(theirs$value[own], blocks[[cause]], layout$log_scale)
    theirs <- at_profile(theirs, cause, blocks[[cause]])
  }
  if (any(theirs$value[theirs$term == "decay(ar1)"] < 0)) {
    abort("lcmm", "The lcmm fit's AR parameter is negative, so its correlations exceed 1. Fit it without `cor`.")
  }
  table_from_coefficients(against_last_class(model), table, theirs$value[match(slot_keys(ours), slot_keys(theirs))])
}

# Each of our causes has every effect: a copy of one that is tied, and zero for one that it lacks.
with_every_effect <- function(theirs, layout) {
  effects <- theirs[theirs$part == "hazard", ]
  is_tied <- effects$term %in% term_keys(layout$columns)[layout$tied]
  for (cause in seq_along(layout$causes)) {
    lacking <- !effects$term %in% effects$term[effects$cause == cause] & !duplicated(effects[c("term", "class")])
    added <- replace(effects, c("cause", "value"), list(rep(cause, nrow(effects)), effects$value * is_tied))
    theirs <- rbind(theirs, added[lacking, ])
  }
  theirs
}

check_same_slots <- function(theirs, ours) {
  keys <- list(`The lcmm fit` = slot_keys(theirs), `This model` = slot_keys(ours))
  surplus <- Filter(length, Map(setdiff, keys, rev(keys)))
  if (length(surplus) > 0) {
    abort(
      "lcmm", "The lcmm fit is of another model, or of other data. ",
      paste0(names(surplus), " alone has ", vapply(surplus, ticked, "", most = 4), ".", collapse = " ")
    )
  }
}

check_same_hazards <- function(causes, blocks) {
  for (i in seq_len(min(length(causes), length(blocks)))) {
    knots <- causes[[i]]$knots
    if (causes[[i]]$hazard != blocks[[i]]$hazard || !isTRUE(all.equal(knots, blocks[[i]]$baseline$knots))) {
      abort(
        "lcmm", "For cause ", i, " the lcmm fit has `hazard = \"", causes[[i]]$hazard, "\"`",
        if (!is.null(knots)) paste0(" and `knots = ", deparse1(knots), "`"), ". Give this model the same."
      )
    }
  }
}

# lcmm's M-splines have an area of 1, and its pieces a height of 1.
basis_areas <- function(baseline) {
  if (baseline$order == 1) 1 else spline_areas(baseline)
}

# lcmm's Weibull cumulative hazard is (a t)^b, with the roots of a and b; on the log scale it is a t^b.
baseline_from_lcmm <- function(values, block, log_scale) {
  positive <- if (log_scale) exp(values) else values^2
  if (block$hazard != "weibull") {
    return(positive / basis_areas(block$baseline))
  }
  pairs <- matrix(positive, 2)
  c(rbind(pairs[2, ], if (log_scale) exp(-values[c(TRUE, FALSE)] / pairs[2, ]) else 1 / pairs[1, ]))
}

baseline_to_lcmm <- function(values, block) {
  if (block$hazard != "weibull") {
    return(sqrt(values * basis_areas(block$baseline)))
  }
  pairs <- matrix(values, 2)
  c(sqrt(rbind(1 / pairs[2, ], pairs[1, ])))
}

# Moves a cause's baseline from covariates of zero to those at which its block reports it.
at_profile <- function(slots, cause, block) {
  of <- function(part) which(slots$part == part & slots$cause == cause)
  effects <- slots[of("hazard"), ]
  terms <- block$profile[match(effects$term, term_keys(names(block$profile)))] * effects$value
  shift <- vapply(seq_len(block$ng), function(k) sum(terms[effects$class %in% c(0, k)]), 0)
  slots$value[of("between")] <- slots$value[of("between")] + shift[slots$class[of("between")]] - shift[block$ng]
  own <- of("baseline")
  logs <- shift[replace(slots$class[own], slots$class[own] == 0, block$ng)]
  if (block$hazard == "weibull") logs <- c(rbind(0, -(logs / slots$value[own])[c(TRUE, FALSE)]))
  slots$value[own] <- exp(log(slots$value[own]) + logs)
  slots
}

# lcmm's vector for `ours`, from model_slots(). The hazards' covariates are centred at their profile.
vector_for_lcmm <- function(ours, layout, model) {
  theirs <- lcmm_slots(layout)
  theirs <- theirs[!theirs$held, ]
  blocks <- Filter(is_event, model$blocks)
  if (!is.null(layout$link)) ours <- to_lcmm_origin(ours, layout$link, model$blocks[[1]]$family)
  values <- ours$value[match(slot_keys(theirs), slot_keys(ours))]^(1 / theirs$power)
  for (cause in seq_along(blocks)) {
    own <- theirs$part == "baseline" & theirs$cause == cause
    values[own] <- baseline_to_lcmm(values[own], blocks[[cause]])
  }
  # lcmm takes a Cholesky factor, which a singular covariance does not have.
  is_variance <- theirs$part == "random" & theirs$term %in% term_keys(layout$columns)
  values[is_variance] <- values[is_variance] * (1 + 1e-12) + 1e-100
  stats::setNames(values, slot_names(theirs))
}

# Names that say what lcmm's values are.
slot_names <- function(slots) {
  is_entry <- slots$part == "random" & slots$power == 1
  kind <- ifelse(grepl(" with ", slots$term, fixed = TRUE), "covariance of", "variance of")
  slots$term[is_entry] <- paste(kind, slots$term)[is_entry]
  slots$term[slots$power == 2] <- sub("^var(iance)?", "sd", slots$term[slots$power == 2])
  slots$term[slots$part == "baseline"] <- paste("root of parameter", slots$term[slots$part == "baseline"])
  slots$term[slots$part == "link"] <- paste("parameter", seq_len(sum(slots$part == "link")))
  slots$part <- paste0(sub("between", "hazard", slots$part), ":")
  slot_keys(slots)
}

# The log-likelihood as lcmm computes it, with pi rounded to single precision.
lcmm_loglik <- function(fit) {
  fit$loglik - (fit$sample$measurements - fit$sample$masses) / 2 * log(round(pi * 2^22) / 2^22 / pi)
}

# The `knots` that put each of the `times` in the same piece in lcmm (`direction` 1) or here (-1) as in the
# other: a piece includes its lower end there, and its upper end here.
untied_knots <- function(knots, times, direction) {
  is_tied <- knots %in% times & !seq_along(knots) %in% c(1, length(knots))
  knots * (1 + direction * 1e-12 * is_tied)
}
