# A contrast's errors, limits and tests, pooled over imputations.

# As estimand_errors(), by Rubin's rules, with the degrees of freedom `df` and the missing information `fmi`.
pooled_errors <- function(pool, estimand) {
  each <- lapply(pool$fits, estimand_errors, estimand)
  # Only the limits, which are not used, depend on the level.
  pooled <- rubin_rules(by_imputation(each, "estimate"), by_imputation(each, "error"), complete_df(pool), 0.95)
  loadings <- pooled_loadings(lapply(each, `[[`, "estimate"), lapply(each, `[[`, "loadings"))
  c(pooled[c("estimate", "df", "fmi")], list(error = pooled$std.error, loadings = do.call(cbind, loadings)))
}

# Each time has its own t distribution, so the band and the test are those of the normal scores of the t statistics.
pooled_contrast <- function(estimand, found, level) {
  score <- -stats::qnorm(stats::pt(-abs(found$estimate / found$error), found$df, log.p = TRUE), log.p = TRUE)
  scored <- replace(found, "estimate", list(score * found$error))
  tests <- do.call(rbind, lapply(estimand_curves(estimand), global_test, found = scored, level = level))
  as_t <- function(z) -stats::qt(stats::pnorm(-z), found$df)
  critical <- as_t(rep(tests$critical, each = length(estimand$times)))
  estimates <- contrast_limits(found, estimand, critical, as_t(stats::qnorm((1 + level) / 2)))
  list(estimates = c(estimates, found[c("df", "fmi")]), tests = tests)
}
