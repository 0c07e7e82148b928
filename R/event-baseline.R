# Baseline hazards. A Weibull counts time in a `unit` near the event times. The others are sums of
# B-splines on `knots`, of `order` 1 or 4, each weighted by the square of a cell and by a crude `rate`.

spline_orders <- c(piecewise = 1L, splines = 4L)

# `spells` are those that count, with their `ending` for this cause.
new_baseline <- function(block, spells) {
  ended <- spells$ending > 0
  times <- ifelse(spells$ending == endings[["within"]], (spells$start + spells$stop) / 2, spells$stop)[ended]
  at_risk <- function(cumulative) sum(cumulative(spells$stop) - cumulative(pmax(spells$start, spells$entry)))
  if (block$hazard == "weibull") {
    unit <- exp(mean(log(times)))
    shape <- min(max(1 / stats::sd(log(times)), 0.5, na.rm = TRUE), 10)
    return(list(unit = unit, origin = log(sum(ended) / at_risk(function(t) (t / unit)^shape)), extras = -log(shape)))
  }
  order <- spline_orders[[block$hazard]]
  span <- c(min(spells$entry[differs_from_last(spells$subject)]), max(spells$stop))
  knots <- place_knots(if (is.null(block$knots)) c(5, 3)[1 + (order > 1)] else block$knots, times, span)
  extras <- rep(1, length(knots) + order - 2)
  list(knots = knots, order = order, rate = sum(ended) / at_risk(identity), origin = 0, extras = extras)
}

place_knots <- function(knots, times, span) {
  if (length(knots) == 1) {
    inner <- stats::quantile(times, seq_len(knots - 2) / (knots - 1), names = FALSE)
    return(unique(c(span[1], inner, span[2])))
  }
  if (knots[1] > span[1] || knots[length(knots)] < span[2]) {
    abort(
      "argument", "`knots` must include both ends, and cover the follow-up from ", signif(span[1], 6), " to ",
      signif(span[2], 6), "."
    )
  }
  knots
}

# Each function's value at the `times`. A piece includes its upper end, and the last value goes on.
basis_rates <- function(baseline, times) {
  knots <- baseline$knots
  if (baseline$order == 1) {
    piece <- findInterval(times, knots, left.open = TRUE, all.inside = TRUE)
    return(baseline$rate * (times >= knots[1]) * diag(length(knots) - 1)[piece, , drop = FALSE])
  }
  baseline$rate * (times >= knots[1]) * b_splines(knots, baseline$order, times)
}

# The integral of a B-spline is a sum of those of the next order.
basis_integrals <- function(baseline, times) {
  knots <- baseline$knots
  order <- baseline$order
  size <- length(baseline$extras)
  sums <- outer(seq_len(size + 1), seq_len(size), `>`) * rep(spline_areas(baseline), each = size + 1)
  integrals <- b_splines(knots, order + 1L, times) %*% sums
  integrals[, size] <- integrals[, size] + pmax(times - knots[length(knots)], 0)
  baseline$rate * integrals
}

spline_areas <- function(baseline) {
  diff(padded_knots(baseline$knots, baseline$order), lag = baseline$order) / baseline$order
}

padded_knots <- function(knots, order) {
  c(rep(knots[1], order - 1), knots, rep(knots[length(knots)], order - 1))
}

b_splines <- function(knots, order, times) {
  splines::splineDesign(padded_knots(knots, order), pmin(pmax(times, knots[1]), knots[length(knots)]), order)
}

# What the core's family reads of each spell.
baseline_data <- function(baseline, ending, start, stop) {
  if (is.null(baseline$knots)) {
    return(cbind(ending, log(stop / baseline$unit), log(ifelse(start > 0, start / baseline$unit, 1)), start > 0))
  }
  exposure <- pmax(basis_integrals(baseline, stop) - basis_integrals(baseline, start), 0)
  cbind(ending, exposure, basis_rates(baseline, stop))
}

# A function of the baseline's cells, with a column for each class, that gives the `cumulative` baseline
# hazard, or else its rate, at the `times`.
baseline_function <- function(baseline, times, cumulative = TRUE) {
  if (!is.null(baseline$knots)) {
    basis <- if (cumulative) basis_integrals(baseline, times) else basis_rates(baseline, times)
    return(function(cells) basis %*% cells^2)
  }
  times <- times / baseline$unit
  function(cells) {
    shape <- exp(-c(cells))
    if (cumulative) {
      return(outer(times, shape, `^`))
    }
    outer(times, shape - 1, `^`) * rep(shape / baseline$unit, each = length(times))
  }
}

baseline_terms <- function(baseline) {
  if (baseline$order > 1) {
    return(paste0("weight", seq_along(baseline$extras)))
  }
  knots <- knot_labels(baseline$knots)
  paste0("rate(", knots[-length(knots)], " to ", knots[-1], ")")
}
