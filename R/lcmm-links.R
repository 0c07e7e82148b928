# The arithmetic between lcmm's links and ours.
#
# A `link` describes one of lcmm's: its `kind`, its `knots` (for all but splines, the ends of the range), the
# `margin` of a beta link, and its `size`, the number of its parameters. lcmm fixes an intercept at 0 and
# estimates an `origin`: the latent value that is 0 here.

# For each kind, `from` takes lcmm's parameters to the origin and then our parameters, and `to` is its inverse.
link_conversions <- list(
  linear = list(
    from = function(b, family) c(family$ends[1] - b[1], 1) / abs(b[2]),
    to = function(x, family) c(family$ends[1] - x[1] / x[2], 1 / x[2])
  ),
  beta = list(
    from = function(b, family) {
      shapes <- stats::plogis(c(b[1], -b[1])) / exp(b[2])
      c(c(stats::plogis(-b[1]) - b[3], 1 / sum(1 / shapes)) / abs(b[4]), shapes)
    },
    to = function(x, family) {
      c(log(x[3] / x[4]), -log(x[3] + x[4]), c(x[2] / x[3] - x[1], 1) / (x[2] * sum(1 / x[3:4])))
    }
  ),
  splines = list(
    from = function(b, family) c(b[1], b[-1]^2),
    to = function(x, family) c(x[1], sqrt(x[-1]))
  ),
  thresholds = list(
    from = function(b, family) c(b[1], cumsum(b[-1]^2)),
    to = function(x, family) c(x[1], sqrt(diff(c(0, x[-1]))))
  )
)

new_lcmm_link <- function(kind, knots, margin, levels) {
  size <- c(linear = 2, beta = 4, splines = length(knots) + 2, thresholds = levels - 1)[[kind]]
  list(kind = kind, knots = as.double(knots), margin = if (kind == "beta") margin, size = size)
}

# The link of an lcmm fit, or NULL. `ide` marks the levels, after the first, that somebody has.
lcmm_link <- function(fit) {
  if (!is.null(fit$linktype) && fit$linktype != -1) {
    new_lcmm_link(names(link_conversions)[fit$linktype + 1], fit$linknodes, fit$epsY, sum(fit$ide) + 1)
  }
}

# The same for one of our learnt families, or NULL if it is none of lcmm's links.
family_as_lcmm_link <- function(family) {
  kinds <- c(linear = "linear_link", beta = "beta_link", splines = "spline_link")
  kind <- names(kinds)[paste0("trajmix_", kinds) %in% class(family)]
  if (identical(family$name, "ordinal_probit")) kind <- "thresholds"
  if (length(kind) > 0) {
    new_lcmm_link(kind, if (kind == "splines") family$knots else family$bounds, family$margin, length(family$levels))
  }
}

# The code of our argument `link` for it.
link_code <- function(link) {
  switch(link$kind,
    splines = call("spline_link", link$knots),
    beta = call("beta_link", link$margin, link$knots),
    link$kind
  )
}

# The arguments that give it in lcmm.
link_for_lcmm <- function(link) {
  inner <- link$knots[-c(1, length(link$knots))]
  switch(link$kind,
    splines = list(link = paste0(length(link$knots), "-manual-splines"), intnodes = inner, range = range(link$knots)),
    beta = list(link = "beta", epsY = link$margin, range = link$knots),
    list(link = link$kind)
  )
}

# The first holds the origin, once converted.
link_slots <- function(link) {
  if (!is.null(link)) new_slots("link", as.character(seq_len(link$size) - 1))
}

check_same_link <- function(link, family) {
  if (is.null(link) && is.null(family)) {
    return(invisible())
  }
  own <- family_as_lcmm_link(family)
  if (is.null(link) || is.null(own) || !isTRUE(all.equal(link_code(link), link_code(own)))) {
    has <- if (is.null(link)) "a normal outcome" else paste0("`link = ", deparse1(link_code(link)), "`")
    abort("lcmm", "The lcmm fit has ", has, ". Give this model the same.")
  }
}

is_intercept_slot <- function(slots) {
  slots$part == "fixed" & slots$term == "(Intercept)"
}

# lcmm's slots, with our parameters for the link and with every intercept counted from the origin.
from_lcmm_origin <- function(slots, link, family) {
  own <- slots$part == "link"
  slots$value[own] <- link_conversions[[link$kind]]$from(slots$value[own], family)
  intercepts <- is_intercept_slot(slots)
  slots$value[intercepts] <- slots$value[intercepts] - slots$value[own][1]
  slots[-which(own)[1], ]
}

# The inverse, for our slots: the first intercept becomes 0.
to_lcmm_origin <- function(slots, link, family) {
  intercepts <- is_intercept_slot(slots)
  origin <- -slots$value[intercepts][1]
  slots$value[intercepts] <- slots$value[intercepts] + origin
  own <- slots$part == "link"
  values <- link_conversions[[link$kind]]$to(c(origin, slots$value[own]), family)
  rbind(slots[!own, ], cbind(link_slots(link), value = values)[names(slots)])
}
