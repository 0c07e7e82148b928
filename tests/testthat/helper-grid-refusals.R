# The cells of the grid that refuse, and why. All others must work. `?trajmix_tools` says the same to users.

tools_like <- function(...) {
  grep(paste0("^(", paste(c(...), collapse = "|"), ")"), names(grid_tools), value = TRUE)
}

# The error's message matches `reason`, for these `tools` and `models`.
grid_rule <- function(reason, tools, models) {
  list(reason = reason, tools = tools, models = models)
}

grid_refusals <- function() {
  all <- c(names(grid_fits), "converted")
  but <- function(...) setdiff(all, c(...))
  tables <- c("lca", "profiles", "freq")
  chains <- grep("^lta", all, value = TRUE)
  items <- c(tables, chains)
  joint <- c("joint", "competing", "associated")
  groups <- c("gbtm", "binary", "zip", "nominal", "gbtm_dropout", "dual")
  of_events <- tools_like("contrast_classes: (hazard|risk|rmst)")
  of_curves <- tools_like("contrast_", "assess_credibility")
  of_chains <- c("prevalence", "transition_probs", "sojourn_times", "type_shares", "status_path", "forecast_status")
  of_classes <- tools_like("class_(adequacy|characteristics|predictors)", "cross_classes", "distal", "test_classes")
  list(
    grid_rule("about an event", c(
      paste0(rep(c("predict: ", "plot: "), each = 4), event_types), "plot: events", "dynamic_risk", "risk_accuracy",
      "test_hazards", "test_independence", "test_association"
    ), but(joint)),
    grid_rule("needs an event", of_events, but(joint)),
    grid_rule("no association", "test_association", c("joint", "competing")),
    grid_rule("nothing to test", c("test_association", "test_hazards"), "associated"),
    grid_rule("not assume conditional independence", "test_independence", "associated"),
    grid_rule("already formed the classes", "distal_outcome", c("joint", "associated")),
    grid_rule("about two class variables", c("class_links", "plot: links"), but("dual")),
    grid_rule("Either outcome", tools_like("test_classes"), "dual"),
    grid_rule("about statuses", c(of_chains, tools_like("plot: (prevalence|transitions|flows)")), but(chains)),
    grid_rule("waves hide the moves", "sojourn_times", setdiff(chains, "lta_continuous")),
    grid_rule("one chain", "type_shares", setdiff(chains, "lta_continuous")),
    grid_rule("about items", tools_like("item_profiles", "plot: profiles", "goodness_of_fit", "bivariate"), but(items)),
    grid_rule("no one table of answers", "goodness_of_fit", c("lta_covariates", "lta_continuous")),
    grid_rule("items with categories", "goodness_of_fit", "profiles"),
    grid_rule("curves over time", c(of_curves, "class_support", tools_like("plot: (traj|indiv|resid)")), items),
    grid_rule("repeated visits", "class_probs: by visit", tables),
    grid_rule("about dropout", "plot: dropout", but(grep("_dropout$", all, value = TRUE), "lta_continuous")),
    grid_rule("link", c("link_values", "plot: link"), but("link", "thresholds", "markers", "multi", "multi_dropout")),
    grid_rule("no one linear predictor", "predict: latent", "nominal"),
    grid_rule("not fixed effects", "fixef", setdiff(items, "profiles")),
    grid_rule("no random effects", "ranef", setdiff(c(groups, items), "lta_intercept")),
    grid_rule("`order` for each group", "select_shapes", but(groups, "multi", "multi_dropout")),
    grid_rule("one class|two or more", c(of_curves, of_classes), "one_class"),
    grid_rule("no prior", "priors_used", but("mode")),
    grid_rule("not at the maximum", "test_classes: vlmr", "mode"),
    grid_rule("the search reaches", "test_classes", "converted"),
    grid_rule("sampling weights", c("test_classes", "sample_posterior"), "weighted"),
    grid_rule("lack", "to_lcmm", but(
      "lcmm", "one_class", "serial", "link", "thresholds", "gbtm", "joint", "competing", "mode", "converted"
    )),
    grid_rule("`sample_posterior", c("subject_loglik", "predictive_check"), all),
    grid_rule("`cluster_subjects", c("report_clusters", "cluster_stability"), all)
  )
}

# For each kind of object that is no plain fit: the tools that it `takes` if its fit does, those that it takes
# `besides`, and its `reason` for refusing the rest.
grid_kinds <- function() {
  of_estimates <- c(
    "print", "summary", "tidy", "coef", "vcov", "confint", "nobs", "formula", "fixef", "emmeans", "plot",
    setdiff(tools_like("predict(:|$)"), "predict: subject"), tools_like("class_probs", "contrast_classes"),
    tools_like("plot: (trajectories|profiles|link|prevalence|transitions)"), "strip_data", "link_values", "class_links",
    "item_profiles", "prevalence", "transition_probs", "sojourn_times", "type_shares", "forecast_status",
    "dynamic_risk", "relabel_classes", paste("plot:", c(event_types, "flows", "dropout"))
  )
  of_clusters <- c(
    "print", "summary", "tidy", "glance", "nobs", "predict", "plot", "class_probs", "class_probs: new", "left_out",
    "relabel_classes", "class_characteristics", "cross_classes", "class_predictors", "distal_outcome", "update",
    "report_clusters", "cluster_stability"
  )
  no_model <- "[Cc]lusters|must be one of|`sample_posterior"
  list(
    relabelled = list(takes = names(grid_tools)),
    stripped = list(reason = "`strip_data\\(\\)` removed", takes = c(
      setdiff(of_estimates, c("emmeans", "class_probs", "class_probs: by visit", "plot: dropout")), "glance", "logLik",
      "AIC", "BIC", "anova", "predict: subject", "plot: starts", "starts", "compare_models",
      "priors_used", "risk_accuracy", "specify_population"
    )),
    pooled = list(reason = "each imputation|Rubin", takes = c(
      of_estimates, "anova", "class_characteristics", "class_predictors", "distal_outcome"
    )),
    bootstrap = list(reason = "[Dd]raws", takes = of_estimates),
    posterior = list(
      reason = "[Dd]raws", takes = c(of_estimates, "simulate"),
      besides = c("priors_used", "subject_loglik", "predictive_check")
    ),
    subject_clusters = list(
      reason = no_model, besides = c(of_clusters, "augment", "strip_data", "plot: trajectories", "plot: individuals")
    ),
    stripped_clusters = list(reason = paste0(no_model, "|`strip_data\\(\\)` removed"), besides = c(
      "print", "summary", "tidy", "glance", "nobs", "predict", "class_probs: new", "relabel_classes", "strip_data"
    )),
    sequence_clusters = list(reason = paste0(no_model, "|`data` must"), besides = of_clusters)
  )
}

# The reasons for which a `tool` may refuse a `model`, or the `kind` of object made from it. With none, it must work.
expected_reasons <- function(tool, model, kind, refusals) {
  if (tool %in% kind$besides) {
    return(NULL)
  }
  of_model <- Filter(function(rule) tool %in% rule$tools && model %in% rule$models, refusals)
  c(vapply(of_model, `[[`, "", "reason"), if (!tool %in% kind$takes) kind$reason)
}
