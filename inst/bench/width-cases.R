# The models and other inputs of the width sweep. A case has its `data(subjects)`, the call that makes its `fit`, and
# any `calls` of its own, which replace those of a model. It may have another `large` size, and calls to `also`
# make at each size.

# Adds to each subject a covariate `x`, an outcome `z`, and an event that follows at `later`.
with_related <- function(data) {
  class <- data$truth[!duplicated(data$id)]
  size <- length(class)
  related <- list(
    x = stats::rnorm(size, class / 4), z = stats::rnorm(size, class / 2), later = 4 + stats::rexp(size, class / 8),
    died = stats::rbinom(size, 1, 0.7), sex = sample(c("f", "m"), size, replace = TRUE)
  )
  data[setdiff(names(related), names(data))] <- lapply(related[setdiff(names(related), names(data))], `[`, data$id)
  data
}

width_growth <- function(subjects) {
  with_related(growth_data(subjects, 23, c(45, 30, 15, 10), visits = 7, irregular = TRUE))
}

# A binary `y` and a `count`, with a subject's own level in both. Some leave before the last visit.
width_groups <- function(subjects) {
  data <- group_data(subjects, 29, "logit", visits = 9)
  curve <- rowSums(group_curves[data$truth, ] * powers(data$time)) + stats::rnorm(subjects, sd = 0.7)[data$id]
  data$y <- group_outcomes$logit(curve)
  data$count <- stats::rpois(nrow(data), exp(0.5 + 0.5 * curve))
  with_related(data[data$time <= stats::runif(subjects, 0.5, 6)[data$id], ])
}

width_joint <- function(subjects) with_related(joint_data(subjects, 31, visits = 6))

two_outcomes <- function() {
  list(gbtm_outcome(y ~ 1, order = 1, family = stats::binomial()), gbtm_outcome(count ~ 1, family = stats::poisson()))
}

# Weekly care as a row for each spell.
width_spells <- function(subjects) {
  states <- t(care_data(subjects, 41, weeks = 40))
  starts <- which(row(states) == 1 | states != c("", states[-length(states)]))
  from <- row(states)[starts]
  to <- from + diff(c(starts, length(states) + 1)) - 1
  truth <- attr(states, "type")[col(states)[starts]]
  with_related(data.frame(id = col(states)[starts], state = states[starts], from, to, truth))
}

width_wide <- function(subjects) {
  data <- growth_data(subjects, 43, c(60, 40), visits = 6)
  wide <- data.frame(seq_len(subjects), t(matrix(data$y, 6)), t(matrix(data$time, 6)))
  stats::setNames(wide, c("id", paste0("y", 1:6), paste0("age", 1:6)))
}

width_cases <- function() {
  on_small <- list(small = refit_calls)
  marginal <- quote(emmeans::emmeans(fit, ~class))
  on_both <- list(small = c(refit_calls, costly_calls, marginal), large = c(refit_calls, marginal))
  list(
    growth = list(data = width_growth, also = on_both, fit = quote(
      fit_lcmm(y ~ time + I(time^2), data, "id", "time", 4, random = ~time, classmb = ~x, control = one)
    )),
    link = list(data = width_growth, large = 10000, also = on_small, fit = quote(
      fit_lcmm(exp(y / 10) ~ time, data, "id", "time", 3, link = spline_link(4, "quantiles"), control = one)
    )),
    quadrature = list(data = width_groups, large = 3000, also = on_small, fit = quote(
      fit_lcmm(count ~ time + x, data, "id", "time", 2, mixture = ~time, family = stats::poisson(), control = one)
    )),
    dropout = list(data = width_groups, also = on_small, fit = quote(
      fit_gbtm(y ~ 1, data, "id", "time", 3, family = stats::binomial(), dropout = dropout_model(1), control = one)
    )),
    multi = list(data = width_groups, fit = quote(fit_multi(two_outcomes(), data, "id", "time", 3, control = one))),
    dual = list(data = width_groups, fit = quote(fit_dual(two_outcomes(), data, "id", "time", 2:3, control = one))),
    joint = list(data = width_joint, also = on_small, fit = quote(fit_joint(
      y ~ time + I(time^2), data, "id", "time", 3,
      random = ~time, survival = Surv(exit, status) ~ x, clock = "time", control = one
    ))),
    association = list(data = width_joint, large = 2000, fit = quote(fit_joint(y ~ time, data, "id", "time", 2,
      survival = Surv(exit, status) ~ x, clock = "time", association = "value", association_by_class = TRUE,
      control = one
    ))),
    lca = list(
      data = function(subjects) with_related(state_data(subjects, 37, 4, 10, 1)), also = on_small,
      fit = quote(fit_lca(item_names(data), data, 4, subject = "id", classmb = ~x, control = one))
    ),
    lta = list(
      data = function(subjects) with_related(state_data(subjects, 39, 3, 6, 4)), also = on_small,
      fit = quote(fit_lta(item_names(data), data, "id", "time", 3, control = one))
    ),
    continuous = list(
      data = function(subjects) with_related(state_data(subjects, 40, 2, 3, 5)), large = 10000,
      fit = quote(fit_lta(item_names(data), data, "id", "time", 2, continuous = TRUE, stayers = TRUE, control = one))
    ),
    clusters = list(
      data = function(subjects) with_related(growth_data(subjects, 47, c(45, 30, 15, 10), visits = 7)),
      fit = quote(cluster_subjects("y", data, subject = "id", time = "time", control = one)), calls = cluster_calls
    ),
    sequences = list(
      data = width_spells, calls = c(sequence_calls, cluster_calls),
      fit = quote(cluster_sequences(state_sequences(data, "id", "state", "from", "to"), control = one))
    ),
    tools = list(data = width_wide, calls = tool_calls, fit = quote(
      fit_lcmm(y ~ time, from_wide(data, "y", "age", subject = "id"), "id", ng = 2, control = one)
    ))
  )
}
