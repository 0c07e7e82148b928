#' @details
#' Start with `vignette("trajmix")`. `vignette("methods")` has the likelihoods and conventions.
#' [trajmix_tools] says which functions take which models.
#'
#' # Functions by task
#'
#' | Task | Functions |
#' |---|---|
#' | Reshape data | [from_wide()], [state_sequences()] |
#' | Fit trajectories | [fit_lcmm()], [fit_gbtm()]; with a time to event, [fit_joint()] |
#' | Fit several outcomes | [fit_multi()], [fit_dual()], [gbtm_outcome()], [lcmm_outcome()] |
#' | Fit classes or statuses of items | [fit_lca()], [fit_lta()] |
#' | State parts of a model | [families], [spline_link()], [dropout_model()], [trajmix_prior()] |
#' | Check the data and the search | [left_out()], [starts()], [trajmix_control()] |
#' | Read a fit | [summary()][summary.trajmix_fit], [plot()][plot.trajmix_fit], [tidy()][tidy.trajmix_fit] |
#' | Classify and predict | [class_probs()], [predict()][predict.trajmix_fit], [relabel_classes()] |
#' | Choose the classes | [enumerate_classes()], [pick_fit()], [test_classes()], [cross_validate()] |
#' | Compare other models | [compare_models()], [select_shapes()], [anova()][anova.trajmix_fit] |
#' | Check a fit | [class_adequacy()], [goodness_of_fit()], [bivariate_residuals()], [identification()] |
#' | Compare the classes' curves | [contrast_classes()], [class_support()], [assess_credibility()] |
#' | Test how robust that is | [contrast_sensitivity()], [bootstrap_fit()] |
#' | Relate classes to other variables | [class_characteristics()], [class_predictors()], [distal_outcome()] |
#' | Relate classifications | [class_links()], [cross_classes()] |
#' | Predict and test an event | [dynamic_risk()], [risk_accuracy()], [test_independence()], [test_hazards()] |
#' | Describe items and statuses | [item_profiles()], [prevalence()], [transition_probs()], [status_path()] |
#' | Sample the posterior | [sample_posterior()], [predictive_check()] |
#' | Pool imputations | [pool_fits()], [pool_sequences()] |
#' | Cluster without a model | [cluster_subjects()], [cluster_sequences()], [cluster_stability()] |
#' | Plan a study | [specify_population()], [simulate_study()], [find_sample_size()] |
#' | Report and share | [report_grolts()], [report_clusters()], [strip_data()], [trajmix_knitr] |
#' | Work with other packages | [from_lcmm()], [to_lcmm()], [emmeans][trajmix-emmeans], [sandwich][trajmix-sandwich] |
#'
#' # Names
#'
#' | Name | Meaning |
#' |---|---|
#' | `subject`, `time` | The columns of ids and of visit times |
#' | `ng`, `k` | The number of latent classes; the number of clusters |
#' | `class`, `versus` | In a result, the class, group, status or cluster; the one that it is compared with |
#' | `data`, `newdata` | Data of the fitted subjects; other subjects or covariate profiles |
#' | `outcome`, `classes_of` | Which of several outcomes to show; whose classes to use, in [fit_dual()] |
#' | `level` | The confidence level; in `tidy()`, `conf.level` |
#' | `replicates` | The number of bootstrap or simulated samples; in `simulate()`, `nsim` |
#' | `table` | Which of a result's data frames `tidy()` gives |
#'
#' Arguments after `...` need their full names, and an unknown one is an error. Errors have the classes `trajmix_error`
#' and `trajmix_error_<cause>`, and warnings likewise `trajmix_warning`, so that [tryCatch()] can tell them apart.
#'
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25)
#' set.seed(1)
#' fit <- fit_lcmm(log(bili) ~ year, pbc, subject = "id", ng = 2, random = ~year)
#' fit
#' plot(fit)
#' @useDynLib trajmix, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom stats gaussian
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme ranef
#' @export
nlme::ranef
