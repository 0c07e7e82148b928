# Ordered and unordered categories.

#' @rdname families
#' @export
ordinal_logit <- function() {
  new_family(c("ordinal", "categories"), "ordinal_logit", "ordinal, logit link", has_floor = TRUE, reads_labels = TRUE)
}

#' @rdname families
#' @export
ordinal_probit <- function() {
  utils::modifyList(ordinal_logit(), list(name = "ordinal_probit", title = "ordinal, probit link"))
}

#' @rdname families
#' @export
nominal_logit <- function() {
  new_family(c("nominal", "categories"), "nominal", "nominal", reads_labels = TRUE)
}

#' @export
learn_family.trajmix_ordinal <- function(family, values, outcome) {
  found <- find_categories(values, outcome)
  check_has_order(values, found, outcome$label)
  utils::modifyList(family, c(found, list(
    has_mean = is.numeric(values), bounds = if (is.numeric(values)) range(found$levels) else c(0, 1),
    title = paste0(family$title, "; ", paste(found$categories, collapse = " < "))
  )))
}

#' @export
learn_family.trajmix_nominal <- function(family, values, outcome) {
  found <- find_categories(values, outcome)
  utils::modifyList(family, c(found, list(
    has_mean = FALSE, bounds = c(0, 1), prefixes = paste0(found$categories[-1], ":"),
    title = paste0(family$title, "; log odds against ", show_values(found$categories[1]))
  )))
}

#' @export
read_family.trajmix_categories <- function(family, values, label, rows) {
  code <- category_codes(family, values, label) - 1
  list(
    y = if (family$has_mean) as.double(values) else code, code = code, key = category_keys(family$levels)[code + 1],
    data = cbind(code), constant = 0, is_mass = TRUE
  )
}

#' @export
family_draws.trajmix_categories <- function(family, values, read, scale) {
  category_values(family, values + 1)
}

#' @export
family_guess.trajmix_nominal <- function(family, read, offset) {
  list(origin = 0, scale = 1)
}

#' @export
family_mean.trajmix_nominal <- function(family, eta, extras, scale, category) {
  eta <- c(list(0), eta)
  1 / Reduce(`+`, lapply(eta, function(other) exp(other - eta[[category]])))
}

#' @export
family_guess.trajmix_ordinal <- function(family, read, offset) {
  counts <- tabulate(read$code + 1, length(family$levels)) + 0.5
  quantile <- if (family$name == "ordinal_logit") stats::qlogis else stats::qnorm
  cuts <- quantile(cumsum(counts)[-length(counts)] / sum(counts))
  list(origin = -cuts[1] - mean(offset), scale = 1, extras = log(diff(cuts)))
}

#' @export
family_mean.trajmix_ordinal <- function(family, eta, extras, scale, category) {
  cuts <- c(-Inf, 0, cumsum(exp(extras)), Inf)
  probability <- if (family$name == "ordinal_logit") stats::plogis else stats::pnorm
  at_least <- function(number) probability(eta[[1]] - cuts[number])
  if (!is.null(category)) {
    return(at_least(category) - at_least(category + 1))
  }
  if (!family$has_mean) {
    return(NA * eta[[1]])
  }
  steps <- diff(family$levels)
  Reduce(function(sum, m) sum + steps[m] * at_least(m + 1), seq_along(steps), family$levels[1])
}

#' @export
family_average.trajmix_ordinal <- function(family, eta, variance, extras, scale, category) {
  if (family$name == "ordinal_logit") {
    return(NextMethod())
  }
  values <- if (is.null(category)) family$levels else as.double(seq_along(family$levels) == category)
  changes <- diff(values) != 0
  values[1] + passed_steps(eta[[1]], 1 + variance, c(0, cumsum(exp(extras)))[changes], diff(values)[changes])
}

#' @export
family_groups.trajmix_ordinal <- function(family, rows, classes, scale) {
  inner <- seq_along(rows) + 1
  list(parameter_group(
    "threshold", sprintf("threshold(%s|%s)", family$categories[inner], family$categories[inner + 1]), 0L,
    link = "log", may_saturate = TRUE,
    value = function(table) cumsum(exp(table[rows, 1])),
    assign = function(table, values) {
      if (is.unsorted(c(0, values), strictly = TRUE)) abort("start", "In `start`, thresholds must rise from above 0.")
      table[rows, ] <- log(diff(c(0, values)))
      table
    }
  ))
}
