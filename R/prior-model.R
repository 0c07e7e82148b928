# The prior of a whole model, and its use as a penalty.

# Each prior_group() that has free parameters, with its `outcome`, its `distribution`, and `terms` whose cells
# are those of the whole table.
model_priors <- function(model) {
  parameters <- initial_parameters(model)
  numbers <- cell_numbers(parameters$index)
  defaults <- default_priors()
  by_part <- Map(function(part, rows) {
    own <- function(table) table[rows, class_columns(part), drop = FALSE]
    choose <- function(name) chosen_distribution(model$prior[[name]], part$name, defaults[[name]])
    groups <- lapply(Filter(length, part_priors(part, own(parameters$index))), with_prior_terms, choose)
    rest <- remaining_priors(part, groups, own(parameters$index), own(parameters$table))
    places <- own(numbers)
    lapply(c(groups, list(with_prior_terms(rest, choose))), function(group) {
      group$terms <- lapply(group$terms, function(term) replace(term, "cells", list(places[term$cells])))
      group$triangle_rows <- lapply(group$triangle_rows, function(cells) places[cells])
      if (!is.null(group$arbitrary_unit)) {
        fields <- c("cells", "counted")
        group$arbitrary_unit[fields] <- lapply(group$arbitrary_unit[fields], function(cells) places[cells])
      }
      c(group, list(outcome = c(part$name, NA_character_)[1]))
    })
  }, model_parts(model), table_rows(model))
  Filter(function(group) length(group$terms) > 0, unlist(unname(by_part), recursive = FALSE))
}

chosen_distribution <- function(choice, outcome, default) {
  if (is_by_outcome(choice)) choice <- if (isTRUE(outcome %in% names(choice))) choice[[outcome]]
  if (is.null(choice)) default else choice
}

# A group that `follows` another, as correlations do standard deviations, is in that one's units.
with_prior_terms <- function(group, choose) {
  group$distribution <- choose(group$name)
  if (is.null(group$labels) && !is.null(names(group$distribution$sd))) {
    abort("prior", "`", group$name, "` has no terms to name. Give its prior one `mean` and one `sd`.")
  }
  group$terms <- do.call(group$make, c(list(group$distribution), lapply(group$follows, choose)))
  group
}

term_cells <- function(terms) {
  unlist(lapply(terms, `[[`, "cells"))
}

prior_terms <- function(groups) {
  unlist(lapply(groups, `[[`, "terms"), recursive = FALSE, use.names = FALSE)
}

# The signs of a covariance's cells are arbitrary, so their priors are about 0.
remaining_priors <- function(part, groups, index, guesses) {
  cells <- distinct_cells(index, seq_len(nrow(index)))
  cells <- cells[!index[cells] %in% index[term_cells(prior_terms(groups))]]
  normal_priors("other", cells, guesses[cells] * !row(index)[cells] %in% part_rows(part)$of_covariance)
}

# Those that are about more than redundant cells, such as the share of the only class.
shown_priors <- function(model) {
  is_free <- hold_redundant(model, initial_parameters(model))$index > 0
  Filter(function(group) any(is_free[term_cells(group$terms)]), model_priors(model))
}

# A misspelt term or outcome must not pass for a default. Models with one class lack some groups.
prior_cautions <- function(model) {
  groups <- if (length(model$prior) > 0) shown_priors(model)
  present <- vapply(groups, `[[`, "", "name")
  for (name in intersect(names(model$prior), present)) {
    check_prior_names(name, model$prior[[name]], groups[present == name])
  }
  unused <- setdiff(names(model$prior), present)
  if (length(unused) > 0 && model$ng > 1) {
    known <- ticked(unique(present), Inf)
    caution("unused_prior", "The prior for ", ticked(unused), " is not used: this model has ", known, ".")
  }
}

check_prior_names <- function(name, choice, groups) {
  check <- function(given, known, noun) {
    if (!all(given %in% known)) {
      abort(
        "prior", "The prior for `", name, "` names the ", noun, " ", ticked(setdiff(given, known)),
        ", but the model has ", if (length(known) > 0) ticked(known, 20) else "none", " there."
      )
    }
  }
  gather <- function(of) unique(unlist(lapply(groups, of)))
  if (is_by_outcome(choice)) check(names(choice), setdiff(gather(function(group) group$outcome), NA), "outcome")
  check(gather(function(group) names(group$distribution$sd)), gather(function(group) group$labels), "term")
}

#' @rdname trajmix_prior
#' @export
priors_used <- function(x) {
  fit <- if (inherits(x, "trajmix_draws")) x$fit else x
  check_fit(fit, "x")
  if (!is_penalised(fit)) abort("argument", "This fit is by maximum likelihood, and has no prior.")
  groups <- shown_priors(fit$model)
  table <- as_frame(list(
    group = vapply(groups, `[[`, "", "name"), outcome = vapply(groups, `[[`, "", "outcome"),
    prior = vapply(groups, describe_group_prior, ""), units = vapply(groups, describe_prior_units, "")
  ))
  key <- do.call(paste, table[-2])
  table$outcome <- stats::ave(table$outcome, key, FUN = function(same) {
    a_few(setdiff(same, c(NA, "transition", "dropout")), identity, most = 3)
  })
  table <- table[!duplicated(key), names(table) != "outcome" | names_outcomes(fit)]
  note <- "Standardised priors are per standard deviation of covariates and outcomes: see ?trajmix_prior."
  new_result(as_frame(as.list(table)), "trajmix_priors_used", "Priors", if (any(startsWith(table$units, "stand"))) note)
}

describe_group_prior <- function(group) {
  named <- names(group$distribution$sd)
  has_others <- length(named) > 0 && !all(group$labels %in% named)
  paste0(describe_distribution(group$distribution), if (has_others) ", others by default")
}

describe_prior_units <- function(group) {
  if (identical(group$unit, 1)) {
    return("")
  }
  if (!group$distribution$standardised) {
    return("of the data")
  }
  paste0("standardised", if (!is.na(group$unit)) paste0(": 1 is ", significant(group$unit, 3)))
}

is_penalised <- function(fit) {
  !is.null(fit$model$prior)
}

describe_penalty <- function(fit) {
  if (is_penalised(fit)) "posterior mode, under `priors_used()`; the log-likelihood is that at the mode"
}

describe_estimator <- function(fit) {
  if (!is_penalised(fit)) {
    return("The estimator is maximum likelihood.")
  }
  priors <- priors_used(fit)
  units <- ifelse(priors$units == "", "", paste0(" (", priors$units, ")"))
  listed <- paste(unique(paste0(priors$group, ", ", priors$prior, units)), collapse = "; ")
  paste0("The estimator is the posterior mode, under these priors: ", listed, ".")
}

check_not_penalised <- function(fit, remedy) {
  if (is_penalised(fit)) {
    abort(
      "not_comparable", "A fit with a `prior` is not at the maximum of the likelihood, so a likelihood ratio has no ",
      "known distribution. ", remedy
    )
  }
}

# The `parameters` with the model's `prior`, if it has one: its `terms` and arbitrary `units`, and the
# numbers by which these know the table's `cells`, which may change places.
with_prior <- function(model, parameters, is_sampled = FALSE) {
  if (!is.null(model$prior)) {
    groups <- model_priors(model)
    parameters$prior <- list(
      terms = Filter(function(term) is_sampled || !term$is_for_sampler, prior_terms(groups)),
      units = Filter(length, lapply(groups, `[[`, "arbitrary_unit")), cells = cell_numbers(parameters$table),
      triangle_rows = unlist(lapply(groups, `[[`, "triangle_rows"), recursive = FALSE)
    )
  }
  parameters
}

log_prior <- function(parameters, table) {
  if (is.null(parameters$prior)) 0 else engine_prior(replace(parameters, "table", list(table)))$log_density
}

# What the search maximised, by which two fits of one model are ranked.
search_height <- function(fit) {
  fit$loglik + log_prior(search_parameters(fit$model), fit$parameters$table)
}

# Rows whose cross-product is the prior's curvature along the `root`, as if it were further subjects. Where the prior
# alone holds an estimate off a boundary, the real subjects' scores hardly vary, and their sandwich is near zero.
prior_scores <- function(model, parameters) {
  if (is.null(model$prior) || ncol(parameters$root) == 0) {
    return(NULL)
  }
  penalised <- with_prior(model, parameters[c("table", "index")])
  gradient <- function(table) engine_prior(replace(penalised, "table", list(table)))$gradient
  slopes <- propagate(parameters, gradient, keep_loadings = TRUE)$loadings
  spectrum <- eigen(-crossprod(parameters$root, slopes), symmetric = TRUE)
  sqrt(pmax(spectrum$values, 0)) * t(spectrum$vectors)
}

# At a posterior mode the subjects' scores balance the prior's. With a share of that each, they sum to zero.
with_prior_share <- function(scores, weights) {
  sweep(scores, 2, drop(crossprod(scores, weights)) / sum(weights))
}

# A variance at zero has no prior density to climb from.
off_boundaries <- function(table, parameters) {
  logged <- unlist(lapply(parameters$prior$terms, function(term) term$cells[term$is_logged]))
  replace(table, which(parameters$prior$cells %in% logged & parameters$index > 0 & abs(table) < 1e-3), 0.05)
}
