# The calls of the width sweep. They see `data`, its `first` row for each subject, the `fit`, a control with `one`
# thread, and the result of each earlier call that has a name. A call that a model refuses does not apply to it.

draw <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

# One `call` for each of the `values`, which stand in for its `.x`.
for_each <- function(call, values) {
  call <- substitute(call)
  lapply(values, function(value) do.call(substitute, list(call, list(.x = value))))
}

related_calls <- c(
  alist(class_characteristics(fit, ~ z + sex, first), cross_classes(fit, fit), class_predictors(fit, ~ z + sex, first)),
  alist(distal_outcome(fit, z ~ 1, first), distal_outcome(fit, Surv(later, died) ~ sex, first, landmark = 4))
)

model_calls <- c(
  alist(
    vcov(fit, "sandwich"), subject_scores(fit), class_probs(fit), class_probs(fit, data), left_out(fit), starts(fit),
    class_probs(fit, by_visit = TRUE), relabel_classes(fit, reference = 2), strip_data(fit), class_adequacy(fit),
    contrast_classes(fit), class_support(fit), class_links(fit), link_values(fit), item_profiles(fit),
    bivariate_residuals(fit), goodness_of_fit(fit), identification(fit), prevalence(fit), transition_probs(fit),
    sojourn_times(fit), type_shares(fit), status_path(fit), forecast_status(fit), test_hazards(fit),
    test_association(fit), test_independence(fit), dynamic_risk(fit, landmark = 1, horizon = 1),
    risk_accuracy(fit, landmark = 1, horizon = 1), simulate(fit, type = "event"), compare_models(a = fit, b = fit),
    pool_fits(list(fit, fit)), to_lcmm(fit), report_grolts(fit, figures = FALSE),
    class_characteristics(fit, ~ z + sex, first, "bch", intervals = TRUE), class_predictors(fit, ~z, first, "ml"),
    distal_outcome(fit, z ~ 1, first, method = "two_step"), distal_outcome(fit, z ~ 1, first, wave = 4)
  ),
  related_calls,
  for_each(predict(fit, data, .x), c("mean", "population", "subject", "latent", "prior", "posterior")),
  for_each(predict(fit, first, .x, times = 1:3), c("survival", "hazard")),
  for_each(draw(plot(fit, .x)), c(
    "trajectories", "profiles", "individuals", "posterior", "residuals", "link", "starts", "links", "dropout",
    "survival", "hazard", "events", "prevalence", "transitions", "flows"
  ))
)

# `refits(count, call)` marks a call that fits so many models, and is judged by the time of each.
refits <- function(count, call) call

# Marks a call that only makes the input of another.
other_program <- identity

refit_calls <- alist(
  refits(1, update(fit)), refits(4, bootstrap_fit(fit, 4)), refits(2, test_classes(fit, "lmr")),
  refits(3, test_classes(fit, replicates = 1)),
  models = refits(2, enumerate_classes(fit, 1:2)), pick_fit(models), refits(2, cross_validate(fit, 2)),
  refits(4, contrast_sensitivity(fit, analyses = c("subsample", "influence"), subsamples = 2, top = 2))
)

# These cost many fits.
costly_calls <- alist(
  refits(10, select_shapes(fit_gbtm(y ~ 1, data, "id", "time", 2, control = one), max_order = 2)),
  refits(8, assess_credibility(fit, replicates = 4, analyses = "subsample", subsamples = 4)),
  draws = refits(20, sample_posterior(fit, chains = 2, iterations = 50, warmup = 100)),
  refits(20, predictive_check(draws, replicates = 20)), refits(20, subject_loglik(draws)), priors_used(draws)
)

cluster_calls <- c(
  alist(pick_clusters(fit, 3), refits(2, cluster_stability(fit, 2)), predict(fit, data)),
  quote(report_clusters(fit, figures = FALSE)),
  related_calls,
  for_each(draw(plot(fit, .x)), c("k", "individuals", "profiles", "map", "silhouette", "tree", "index", "time"))
)

sequence_calls <- alist(
  care = state_sequences(data, "id", "state", "from", "to"), pool_sequences(list(care, care)),
  sequence_distances(utils::head(as.matrix(care), 2000), control = one), representative_sequences(fit)
)

tool_calls <- alist(
  population = specify_population(
    specify_model(fit_lcmm, y ~ time, ng = 2),
    parameters = list(fixed = rbind(c(10, 0), c(12, 1)), random = 1, residual = 1), shares = c(0.7, 0.3), visits = 0:4
  ),
  draw_sample(population, nrow(data)),
  refits(2, simulate_study(population, nrow(data), replicates = 2, checkpoint = folder, control = one)),
  read_study(folder),
  refits(20, find_sample_size(population, "class2:time", range = c(50, 100), replicates = 5, control = one)),
  long = from_wide(data, "y", "age", subject = "id"), some = other_program(utils::head(long, 12000)),
  old = other_program(lcmm::hlme(y ~ time, subject = "id", data = some, verbose = FALSE)), from_lcmm(old, some),
  beta_link(), linear_link(), beta_response(), censored_normal(0), neg_binomial(), nominal_logit(), ordinal_logit(),
  ordinal_probit(), zi_neg_binomial(), prior_dirichlet(1), prior_half_normal(1), prior_lkj(1), prior_lognormal(1, 1),
  zi_poisson(), lcmm_outcome(y ~ time), gbtm_outcome(y ~ 1), specify_model(fit_lcmm, y ~ time), prior_normal(0, 1),
  trajmix_prior(), trajmix_control()
)
