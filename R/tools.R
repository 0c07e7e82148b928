#' Which tool answers for which model
#'
#' Every method and workflow function takes a fit of any model, except as this page says. A refusal is an error of
#' class `trajmix_error` that gives the reason.
#'
#' @details
#' # Tools that need a feature of the model
#' | Feature | Who has it | Functions | Types of plot |
#' |---|---|---|---|
#' | Curves over time | All but LCA and LTA | [contrast_classes()], [class_support()] | trajectories, individuals |
#' | | | [contrast_sensitivity()], [assess_credibility()] | residuals |
#' | An `order` by group | Group-based outcomes | [select_shapes()] | |
#' | Random effects | Mixed outcomes; LTA with `random_intercept` | `ranef()` | |
#' | A link or thresholds | A `link`; ordinal families | [link_values()] | link |
#' | One linear predictor | All but nominal outcomes and items of over two categories | `predict(type = "latent")` | |
#' | A model of dropout | A [dropout_model()] | | dropout |
#' | Two class variables | [fit_dual()] | [class_links()] | links |
#' | An event | [fit_joint()] | [dynamic_risk()], [risk_accuracy()], [test_hazards()] | survival, incidence, events |
#' | | | [test_independence()], [test_association()] | hazard, cumulative_hazard |
#' | Items | [fit_lca()], [fit_lta()] | [item_profiles()], [bivariate_residuals()] | profiles |
#' | One table of answers | LCA; LTA at waves, without covariates or dropout | [goodness_of_fit()] | |
#' | Repeated visits | All but [fit_lca()] | `class_probs(by_visit = TRUE)` | |
#' | Statuses that change | [fit_lta()] | [prevalence()], [transition_probs()] | prevalence, transitions |
#' | | | [status_path()], [forecast_status()] | flows |
#' | Moves at any time | LTA with `continuous` | [sojourn_times()] | |
#' | Several chains | LTA with `stayers` or `mover_types` | [type_shares()] | |
#' | A counterpart in lcmm | See the function | [to_lcmm()] | |
#'
#' # Refusals that depend on the fit
#' | Fit | Refuses | Because |
#' |---|---|---|
#' | One class | Whatever compares classes or judges a classification | There is nothing to compare |
#' | Weights or clusters | [sample_posterior()], bootstrap [test_classes()] | The likelihood ignores the sampling |
#' | A `prior` | Likelihood ratios against a known distribution | A posterior mode is not the maximum |
#' | [fit_dual()] | [test_classes()] without `smaller` | Either outcome could lose a class |
#' | An `association` | [test_independence()] | The model does not assume it |
#' | Any | [distal_outcome()] of a variable that formed the classes | It would count twice |
#' | After [strip_data()] | Refits, and results about the fitted subjects | The data are gone |
#'
#' # Draws and pools
#' The results of [bootstrap_fit()], [sample_posterior()] and [pool_fits()] give other intervals for a model's
#' estimates. So they go wherever the fit gives estimates with intervals:
#'
#' - `summary()`, `tidy()`, `coef()`, `fixef()`, `vcov()`, `confint()`, `predict()` and [emmeans][trajmix-emmeans];
#' - [contrast_classes()], [link_values()], [class_links()], [item_profiles()] and [dynamic_risk()];
#' - [prevalence()], [transition_probs()], [sojourn_times()], [type_shares()] and [forecast_status()];
#' - the plots trajectories, profiles, link, links, prevalence, transitions, flows and dropout;
#' - the plots of an event's curves.
#'
#' [class_probs()] averages over them, and [relabel_classes()] and [strip_data()] take them too. A pool has `anova()`,
#' [class_characteristics()], [class_predictors()] and [distal_outcome()]. A posterior sample has `simulate()`,
#' [predictive_check()], [subject_loglik()] and [priors_used()].
#'
#' The other tools are about one fit and its data: give them the `$fit` of draws, or each of the `$fits` of a pool. So
#' is a subject's own curve, whose interval covers random effects as well as parameters.
#'
#' # Clusters
#' The results of [cluster_subjects()] and [cluster_sequences()] have no likelihood or parameters, but assign subjects.
#' They have the [methods of clusters][trajmix_clusters], `predict()`, `plot()`, [class_probs()], [left_out()],
#' [relabel_classes()], [cross_classes()], [class_characteristics()], [class_predictors()] and [distal_outcome()]. In
#' place of [bootstrap_fit()] and [report_grolts()] they have [cluster_stability()] and [report_clusters()].
#' [strip_data()] takes those of k-means, whose centres are averages. The others are defined by some of their subjects.
#'
#' @name trajmix_tools
NULL
