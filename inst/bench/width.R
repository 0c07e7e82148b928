# The time of every function that users call on a fit, beside that of the fit.

draw <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

fit_methods <- c(
  alist(
    summary(fit), tidy(fit), glance(fit), confint(fit), vcov(fit, "sandwich"), anova(fit), subject_scores(fit),
    class_probs(fit), class_probs(fit, data), fitted(fit), residuals(fit), ranef(fit), augment(fit), simulate(fit),
    relabel_classes(fit, reference = 2), strip_data(fit), left_out(fit), starts(fit), class_adequacy(fit),
    contrast_classes(fit), class_support(fit), class_characteristics(fit, "z", data), class_predictors(fit, ~z, data),
    distal_outcome(fit, z ~ 1, data), report_grolts(fit)
  ),
  lapply(c("mean", "population", "subject", "prior", "posterior"), function(type) bquote(predict(fit, data, .(type)))),
  lapply(c("trajectories", "individuals", "posterior", "residuals", "starts"), function(type) {
    bquote(draw(plot(fit, type = .(type))))
  })
)

studies$width <- function() {
  columns <- lapply(c(`300` = 300, `50,000` = 5e4), function(subjects) {
    data <- growth_data(subjects, 7, c(45, 30, 15, 10), visits = 7, irregular = TRUE)
    data$x <- (data$id %% 10 + data$truth) / 10
    data$z <- (data$id %% 7 + data$truth) / 7
    run <- timed(function(seed) fit_growth(data, threads(1), 4, classmb = ~x), repeats = 1)
    scope <- list(fit = run$results[[1]], data = data)
    c(run$seconds, vapply(fit_methods, function(call) timed(function(seed) eval(call, scope), 3)$seconds, 0))
  })
  print(data.frame(call = c("fit_lcmm()", vapply(fit_methods, deparse1, "")), columns, check.names = FALSE))
}
