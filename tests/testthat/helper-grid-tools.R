# The columns of the grid in test-grid.R. Each is evaluated beside a case: see grid_case().

# One call for each of the `types`, named as in "plot: flows".
for_types <- function(call, types) {
  calls <- lapply(types, function(type) replace(call, "type", type))
  stats::setNames(calls, paste0(deparse(call[[1]]), ": ", types))
}

event_types <- c("survival", "incidence", "hazard", "cumulative_hazard")

grid_methods <- c(
  alist(
    print = print(fit), summary = summary(fit), tidy = tidy(fit), glance = glance(fit), coef = coef(fit),
    vcov = vcov(fit), confint = confint(fit), logLik = logLik(fit), AIC = AIC(fit), BIC = BIC(fit), nobs = nobs(fit),
    formula = formula(fit), anova = anova(fit), fixef = fixef(fit), ranef = ranef(fit), fitted = fitted(fit),
    residuals = residuals(fit), augment = augment(fit), simulate = simulate(fit, seed = 1),
    estfun = sandwich::estfun(fit), bread = sandwich::bread(fit),
    emmeans = as.data.frame(emmeans::emmeans(fit, "class", category = grid_category(origin))),
    predict = predict(fit, data[data$id < 4, ])
  ),
  for_types(quote(predict(fit, data[data$id < 4, ])), c("population", "subject", "latent", "prior", "posterior")),
  for_types(quote(predict(fit, data[1, ], times = c(1, 3))), event_types)
)

grid_plots <- c(alist(plot = ggplot2::autoplot(fit)), for_types(quote(plot(fit)), c(
  "trajectories", "individuals", "residuals", "profiles", "posterior", "starts", "link", "links", "dropout",
  event_types, "events", "prevalence", "transitions", "flows"
)))

grid_summaries <- c(
  alist(
    class_probs = class_probs(fit), `class_probs: new` = class_probs(fit, data[data$id < 4, ]),
    `class_probs: by visit` = class_probs(fit, by_visit = TRUE), starts = starts(fit), left_out = left_out(fit),
    subject_scores = subject_scores(fit), priors_used = priors_used(fit), identification = identification(fit),
    relabel_classes = relabel_classes(fit, reference = 1), strip_data = strip_data(fit), to_lcmm = to_lcmm(fit),
    compare_models = compare_models(fit), class_adequacy = class_adequacy(fit), class_support = class_support(fit),
    link_values = link_values(fit), class_links = class_links(fit), item_profiles = item_profiles(fit),
    goodness_of_fit = goodness_of_fit(fit), bivariate_residuals = bivariate_residuals(fit),
    prevalence = prevalence(fit), transition_probs = transition_probs(fit), sojourn_times = sojourn_times(fit),
    type_shares = type_shares(fit), status_path = status_path(fit),
    forecast_status = forecast_status(fit, data[data$id < 4 & data$time < 2, ]),
    dynamic_risk = dynamic_risk(fit, data[data$id < 9, ], 2, 2),
    risk_accuracy = risk_accuracy(fit, data, 2, 2), test_hazards = test_hazards(fit),
    test_independence = test_independence(fit), test_association = test_association(fit),
    class_characteristics = class_characteristics(fit, "dose_0", one_row_each(transform(data, dose_0 = dose))),
    cross_classes = cross_classes(fit, origin), subject_loglik = subject_loglik(fit)
  ),
  for_types(
    quote(contrast_classes(fit, c(1, 3))),
    c("mean", "slope", "average", "change", "hazard_ratio", "risk_difference", "rmst")
  )
)

# These fit further models.
grid_refits <- alist(
  update = update(fit, control = grid_control()), enumerate_classes = enumerate_classes(fit, 2),
  `test_classes: vlmr` = test_classes(fit, "vlmr"), test_classes = test_classes(fit, replicates = 2),
  select_shapes = select_shapes(fit, max_order = 1), cross_validate = cross_validate(fit, 2),
  bootstrap_fit = bootstrap_fit(fit, 2), pool_fits = pool_fits(list(fit, fit)),
  sample_posterior = sample_posterior(fit, chains = 1, iterations = 10, warmup = 20, max_depth = 3),
  predictive_check = predictive_check(fit, replicates = 4),
  class_predictors = class_predictors(fit, ~site, data),
  distal_outcome = distal_outcome(fit, dead ~ 1, data),
  contrast_sensitivity = contrast_sensitivity(fit, times = 2, subsamples = 2, top = 1),
  assess_credibility = assess_credibility(fit, 2, replicates = 2, analyses = "influence", top = 1),
  report_grolts = report_grolts(fit, figures = FALSE), report_clusters = report_clusters(fit, figures = FALSE),
  cluster_stability = cluster_stability(fit, 2),
  specify_population = draw_sample(grid_population(fit, origin, data), 30, seed = 1)
)

grid_tools <- c(grid_methods, grid_plots, grid_summaries, grid_refits)

grid_population <- function(fit, origin, data) {
  specify_population(fit,
    visits = if (!inherits(origin, "trajmix_lca")) 0:max(data$time), follow_up = if (inherits(fit, "trajmix_joint")) 6,
    covariates = one_row_each(data)[intersect(names(data), c("x", "z", "w", "site", "entry", "age", "sex"))]
  )
}

# emmeans needs a category of an outcome that has no mean.
grid_category <- function(fit) {
  family <- fit$model$blocks[[1]]$family
  if (isFALSE(family$has_mean)) family$categories[1]
}

# The result of a tool, printed or built as a user would have it, or its error.
grid_cell <- function(case, call) {
  tryCatch(error = identity, suppressMessages(suppressWarnings({
    utils::capture.output(result <- eval(call, case))
    if (inherits(result, "ggplot")) ggplot2::ggplot_build(result) else utils::capture.output(print(result))
    result
  })))
}
