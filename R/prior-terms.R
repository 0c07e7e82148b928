# Priors as the core takes them: see PriorTerm in src/core/prior.h. Every density is that of the cells, with the
# log of its size in place of each cell that `is_logged`, so the Jacobians are all here. None changes along
# a redundant direction of the table, and so none depends on which cells are held.

term_kinds <- c("normal", "power", "dirichlet", "half_normal", "lognormal")

# `weights` has a column for each of the `cells`, which are numbered within the part's rows of the table.
# A term that `is_for_sampler` is a Jacobian that no penalty has, such as that of holding a redundant cell.
prior_term <- function(kind, cells, weights, offsets = 0, is_logged = FALSE, shape = 0, spread = 1,
                       is_for_sampler = FALSE) {
  weights <- matrix(as.double(weights), ncol = length(cells))
  list(
    kind = match(kind, term_kinds), cells = c(cells), weights = weights,
    offsets = cbind(rep_len(as.double(offsets), nrow(weights))), is_logged = rep_len(is_logged, length(cells)),
    shape = shape, spread = spread, is_for_sampler = is_for_sampler
  )
}

# One group of a part's parameters, by its `name` in default_priors(). `terms_of(distribution)` gives a list of
# prior_term(). One standardised unit is `unit` in those of the data, or NA if that differs by term. `labels`
# are the terms that a user may name.
prior_group <- function(name, terms_of, unit = 1, labels = NULL) {
  list(name = name, make = terms_of, unit = unit, labels = labels)
}

# For a group whose cells have no fixed relation to the units that are reported.
standardised_only <- function(group) {
  make <- group$make
  group$make <- function(distribution) {
    if (!distribution$standardised) {
      abort("prior", "With a link, the prior for `", group$name, "` needs `standardised = TRUE`.")
    }
    make(distribution)
  }
  replace(group, "unit", NA)
}

# The group, with a unit in which the terms count some of the part's cells: see PriorUnit in the core. Each of so
# many free parameters that it counts and that are `unlogged` has its inverse for a Jacobian.
with_unit <- function(group, unit, unlogged) {
  power <- unit$power * unlogged
  jacobian <- if (unit$is_exponential) {
    prior_term("power", unit$cells, -power, is_for_sampler = TRUE)
  } else {
    weights <- rbind(0, diag(length(unit$cells)))
    prior_term("lognormal", unit$cells, weights, shape = -2 * power, spread = Inf, is_for_sampler = TRUE)
  }
  make <- group$make
  group$make <- function(distribution) c(make(distribution), list(jacobian))
  c(group, list(arbitrary_unit = unit))
}

cell_numbers <- function(index) {
  array(seq_along(index), dim(index))
}

# One cell for each free parameter in some rows.
distinct_cells <- function(index, rows) {
  cells <- which(row(index) %in% rows & index > 0)
  cells[!duplicated(index[cells])]
}

# A column for each of some logits: it less their mean, scaled to vary as the difference of any two does.
logit_contrasts <- function(count) {
  sqrt(2) * (diag(count) - 1 / count)
}

check_no_direction <- function(is_neutral, name, neutral) {
  if (!all(is_neutral)) {
    abort("prior", "`", name, "` compares any two classes, in either order, so its prior needs ", neutral, ".")
  }
}

# For a positive quantity whose log is the first of the forms, plus that of the length of any others. A `power`
# of it multiplies the density.
scale_term <- function(distribution, unit, cells, weights, is_logged, power = 0) {
  is_half_normal <- distribution$name == "half_normal"
  typical <- if (is_half_normal) distribution$scale else distribution$median
  offsets <- c(log(if (distribution$standardised) 1 else unit) - log(typical), numeric(NROW(weights) - 1))
  spread <- if (is_half_normal) 1 else distribution$sd
  prior_term(distribution$name, cells, weights, offsets, is_logged, power + is_half_normal, spread)
}

# Parameters that are `unit` times a `power` of a cell's size or, unless that `is_logged`, of its exponential.
positive_priors <- function(name, cells, unit = 1, power = 1, is_logged = TRUE) {
  prior_group(name, unit = unit, function(distribution) {
    lapply(cells, scale_term, distribution = distribution, unit = unit, weights = power, is_logged = is_logged)
  })
}

# For each of some sets of logits, which are `power` times the cells, or their logs. With `has_zero`, a further
# category has the logit 0.
probability_priors <- function(name, sets, has_zero = FALSE, power = 1, is_logged = FALSE) {
  prior_group(name, function(distribution) {
    lapply(Filter(length, sets), function(cells) {
      weights <- rbind(if (has_zero) 0, diag(power, length(cells)))
      prior_term("dirichlet", cells, weights, is_logged = is_logged, shape = distribution$concentration)
    })
  })
}

# Independent cells, each counted from its `origin`.
normal_priors <- function(name, cells, origins = 0) {
  prior_group(name, function(distribution) {
    sd <- distribution$sd
    Map(function(cell, origin) {
      prior_term("normal", cell, 1 / sd, -(origin + distribution$mean) / sd)
    }, cells, rep_len(origins, length(cells)))
  })
}

# The prior is for the `chosen` columns of a basis, whose `cells` are a vector. Or they are a matrix with a column
# for each of some logits, which only their contrasts determine.
coefficient_set <- function(chosen, cells) {
  if (length(chosen) > 0 && length(cells) > 0) list(chosen = chosen, cells = cells)
}

# `basis` may be a predictor, with a `centre` and `scale`. `sets` are made by coefficient_set().
coefficient_priors <- function(name, basis, sets) {
  sets <- Filter(Negate(is.null), sets)
  labels <- basis$names[unique(unlist(lapply(sets, `[[`, "chosen")))]
  prior_group(name, unit = NA, labels = labels, function(distribution) {
    lapply(sets, function(set) {
      if (is.matrix(set$cells)) check_no_direction(distribution$mean == 0, name, "a mean of 0")
      forms <- coefficient_forms(distribution, name, basis, set$chosen)
      mix <- if (is.matrix(set$cells)) logit_contrasts(ncol(set$cells)) else 1
      prior_term("normal", set$cells, mix %x% forms$weights, forms$offsets)
    })
  })
}

# Standard normal forms of one class's cells. Terms that the user does not name keep the default, given those named.
coefficient_forms <- function(distribution, name, basis, chosen) {
  own <- diag(length(basis$kept))[chosen, , drop = FALSE]
  if (distribution$standardised) {
    return(list(weights = own / distribution$sd, offsets = -distribution$mean / distribution$sd))
  }
  place <- if (is.null(names(distribution$sd))) 1 + 0 * chosen else match(basis$names[chosen], names(distribution$sd))
  named <- chosen[!is.na(place)]
  sd <- distribution$sd[place[!is.na(place)]]
  transform <- basis$transform[basis$kept[named], , drop = FALSE]
  centre <- if (is.null(basis$centre)) 0 else drop(transform %*% basis$centre)
  others <- orthogonal_complement(t(transform[, chosen, drop = FALSE]))
  list(
    weights = rbind(transform * c(basis$scale, 1)[1] / sd, crossprod(others, own) / default_priors()[[name]]$sd),
    offsets = c((centre - distribution$mean[place[!is.na(place)]]) / sd, numeric(ncol(others)))
  )
}

orthogonal_complement <- function(columns) {
  whole <- if (ncol(columns) == 0) diag(nrow(columns)) else qr.Q(qr(columns, LAPACK = TRUE), complete = TRUE)
  whole[, seq_len(nrow(columns)) > ncol(columns), drop = FALSE]
}

# For the `shown` columns of a predictor in some `rows`: each class's own coefficients, and then the common ones.
predictor_priors <- function(name, predictor, rows, index, shown = TRUE) {
  cells <- cell_numbers(index)[rows, , drop = FALSE]
  is_free <- index[rows, , drop = FALSE] > 0 & shown
  is_specific <- seq_along(rows) <= predictor$specific
  own <- lapply(seq_len(ncol(index)), function(k) coefficient_set(which(is_free[, k] & is_specific), cells[, k]))
  coefficient_priors(name, predictor, c(own, list(coefficient_set(which(is_free[, 1] & !is_specific), cells[, 1]))))
}

# Standard deviations and correlations of random effects (Barnard, McCulloch and Meng 2000), whose covariance is
# that of a triangle of `cells`, times the square of the geometric mean of the `multipliers`. `triangles` has
# those cells for each covariance. `basis` and `unit` take the effects to the scale of the data.
covariance_priors <- function(basis, unit, triangles, multipliers, is_diagonal) {
  effects <- length(basis$kept)
  entries <- triangle_cells(effects)
  is_used <- entries[, 1] == entries[, 2] | !is_diagonal
  entries <- entries[is_used, , drop = FALSE]
  triangles <- lapply(triangles, `[`, is_used)
  for_each <- function(terms_of) {
    function(distribution, spread = distribution) {
      transform <- if (spread$standardised) diag(effects) else unit * basis$transform[basis$kept, , drop = FALSE]
      shape <- list(entries = entries, transform = transform, multipliers = multipliers)
      unlist(lapply(triangles, terms_of, distribution, shape), recursive = FALSE)
    }
  }
  list(
    prior_group("random", for_each(deviation_terms), NA),
    if (nrow(entries) > effects) {
      rows <- unlist(lapply(triangles, function(cells) unname(split(cells, entries[, 1]))[-1]), recursive = FALSE)
      c(prior_group("correlation", for_each(correlation_terms)), list(follows = "random", triangle_rows = rows))
    }
  )
}

# For a scale_term() of the standard deviation of one effect: its cells, which are logged, and its weights.
deviation_forms <- function(effect, cells, shape) {
  columns <- seq_len(nrow(shape$transform))
  root <- t(outer(shape$entries[, 2], columns, `==`) * shape$transform[effect, shape$entries[, 1]])
  count <- length(shape$multipliers)
  list(
    cells = c(shape$multipliers, cells), is_logged = seq_len(count + length(cells)) <= count,
    weights = rbind(rep(c(1 / count, 0), c(count, length(cells))), cbind(matrix(0, nrow(root), count), root))
  )
}

deviation_terms <- function(cells, distribution, shape) {
  diagonal <- cells[shape$entries[, 1] == shape$entries[, 2]]
  terms <- lapply(seq_along(diagonal), function(effect) {
    forms <- deviation_forms(effect, cells, shape)
    scale_term(distribution, 1, forms$cells, forms$weights, forms$is_logged)
  })
  # The density is that of the logs of the diagonal, which this term says.
  c(terms, list(prior_term("power", diagonal, 0 * diagonal, is_logged = TRUE)))
}

# The triangle L has det(R) = prod(L_ii / sd_i)^2. A penalty is the density of the log standard deviations and, with
# two effects, of atanh(R); that of L itself is as high at a variance of zero. The sampler needs the rest of the
# Jacobian from those to L with its diagonal logged, which for q effects is the product of L_ii^(q - i) / sd_i^(q - 1).
correlation_terms <- function(cells, distribution, shape) {
  diagonal <- cells[shape$entries[, 1] == shape$entries[, 2]]
  effects <- seq_along(diagonal)
  product <- function(of_diagonal, of_deviations, further, ...) {
    of_multipliers <- rep((sum(of_diagonal) + further) / length(shape$multipliers), length(shape$multipliers))
    c(lapply(effects, function(effect) {
      forms <- deviation_forms(effect, cells, shape)
      prior_term("lognormal", forms$cells, forms$weights, 0, forms$is_logged, of_deviations, Inf, ...)
    }), list(prior_term("power", c(diagonal, shape$multipliers), c(of_diagonal, of_multipliers), 0, TRUE, ...)))
  }
  power <- 2 * distribution$concentration
  c(
    product(power + 0 * effects, -power, 0),
    # The multipliers scale the cells off the diagonal too.
    product(max(effects) - effects, 1 - max(effects), length(cells) - max(effects), is_for_sampler = TRUE)
  )
}

# For cells of which only ratios matter, to some `power`; or only differences, unless they are logged.
ratio_priors <- function(name, cells, power = 1, is_logged = FALSE) {
  prior_group(name, function(distribution) {
    if (is_logged) check_no_direction(distribution$median == 1, name, "a median of 1")
    if (!is_logged) check_no_direction(distribution$mean == 0, name, "a mean of 0")
    list(prior_term("normal", cells, power * logit_contrasts(length(cells)) / distribution$sd, is_logged = is_logged))
  })
}
