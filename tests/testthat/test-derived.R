# What the tools give for draws and pools, against each table's or each fit's own results.

cohort <- grid_cohort()
cases <- lapply(grid_fits[c("lcmm", "link", "dual", "joint", "lta_continuous", "lta_varying")], grid_case, cohort)
pools <- lapply(cases[1:5], function(case) derived_case(case, grid_derivations$pooled)$fit)

# The fit, as if it had ended at each of the draws.
fits_at <- function(draws) {
  lapply(draws$tables, function(table) {
    draws$fit$parameters$table <- table
    draws$fit
  })
}

expect_quantiles <- function(table, values) {
  limits <- apply(values, 1, quantile, c(0.25, 0.75), type = 6, names = FALSE)
  expect_equal(rbind(table$conf.low, table$conf.high), limits, tolerance = 1e-6)
}

# By mice, on the scale of a `link`.
expect_pooled <- function(pool, tool, link = "logit") {
  skip_if_not_installed("mice")
  link <- make.link(link)
  tables <- lapply(pool$fits, tool)
  found <- tool(pool)
  rows <- which(found$conf.high > found$conf.low)
  expect_gt(length(rows), 0)
  for (i in rows) {
    of <- function(column) vapply(tables, function(table) link$linkfun(table[[column]][i]), 0)
    errors <- (of("conf.high") - of("conf.low")) / (2 * qnorm(0.975))
    peer <- mice::pool.scalar(of("estimate"), errors^2, n = nobs(pool), k = length(coef(pool)))
    expected <- link$linkinv(peer$qbar + c(0, -1, 1) * qt(0.975, peer$df) * sqrt(peer$t))
    expect_equal(c(found$estimate[i], found$conf.low[i], found$conf.high[i]), expected, tolerance = 1e-4)
  }
}

test_that("a chain's results from draws are the quantiles of those at each draw", {
  posterior <- derived_case(cases$lta_continuous, grid_derivations$posterior)$fit
  fits <- fits_at(posterior)
  forecast <- function(fit, ...) forecast_status(fit, cases$lta_continuous$data[1:3, ], ...)
  movers <- function(fit, ...) transition_probs(fit, by = character(), ...)
  for (tool in list(prevalence, movers, sojourn_times, type_shares, forecast)) {
    values <- sapply(fits, function(fit) tool(fit)$estimate)
    expect_quantiles(tool(posterior, level = 0.5), values)
    expect_equal(tool(posterior)$estimate, apply(values, 1, median), tolerance = 1e-6)
  }
  expect_equal(prevalence(strip_data(posterior)), prevalence(posterior))
  by_visit <- lapply(fits, class_probs, by_visit = TRUE)
  for (column in c("prob1", "type_prob1")) {
    expect_equal(class_probs(posterior, by_visit = TRUE)[[column]], rowMeans(sapply(by_visit, `[[`, column)))
  }
})

test_that("dynamic and population risks from draws are the quantiles of those at each draw", {
  posterior <- derived_case(cases$joint, grid_derivations$posterior)$fit
  risks <- function(fit, ...) dynamic_risk(fit, cohort[1:12, ], 1:2, 1:2, ...)
  expect_quantiles(risks(posterior, level = 0.5), sapply(fits_at(posterior), function(fit) risks(fit)$estimate))
  overall <- function(fit, ...) predict(fit, cohort[1, ], "survival", times = c(1, 4), population = TRUE, ...)
  expect_quantiles(overall(posterior, level = 0.5), sapply(fits_at(posterior), function(fit) overall(fit)$estimate))
})

test_that("links between classes from replicates are the quantiles of their shares", {
  boot <- bootstrap_fit(cases$dual$fit, 8)
  values <- sapply(fits_at(boot), function(fit) {
    joint <- matrix(prior_function(fit, data.frame(id = 1), 1)(fit$parameters$table), 2)
    c(joint, joint / rowSums(joint), t(t(joint) / colSums(joint)))
  })
  expect_quantiles(class_links(boot, level = 0.5), values)
  expect_equal(class_links(boot)$estimate, class_links(cases$dual$fit)$estimate)
})

test_that("pooled tables follow Rubin's rules", {
  for (tool in list(prevalence, transition_probs, type_shares, item_profiles)) expect_pooled(pools$lta_continuous, tool)
  expect_pooled(pools$lta_continuous, sojourn_times, "log")
  expect_pooled(pools$dual, class_links)
  expect_pooled(pools$joint, function(fit) dynamic_risk(fit, cohort[1:8, ], 2, 1:2))
  expect_pooled(pools$link, function(fit) link_values(fit, c(12, 20)), "identity")
  expect_pooled(pools$link, function(fit) predict(fit, data.frame(time = c(0, 4)), "latent"), "identity")
})

test_that("pooled contrasts follow Rubin's rules, and their band excludes zero where their test rejects", {
  expect_pooled(pools$link, function(fit) tidy(contrast_classes(fit, c(0, 2))), "identity")
  expect_pooled(pools$joint, function(fit) tidy(contrast_classes(fit, c(1, 3), type = "hazard_ratio")), "log")
  contrast <- function(...) contrast_classes(pools$joint, 1:4, type = "risk_difference", ...)
  band <- tidy(contrast(level = 1 - contrast()$tests$p.value))
  expect_equal(min(abs(c(band$band.low, band$band.high))), 0, tolerance = 1e-4)
  expect_null(contrast()$view[["pool"]])
  crossing <- contrast_classes(pools$lcmm, -2:2)$crossings$time
  expect_equal(tidy(contrast_classes(pools$lcmm, crossing))$estimate, 0, tolerance = 1e-6)
})

test_that("a pool's plot of an event draws its pooled predictions", {
  drawn <- plot(pools$joint, "survival")$data[c(10, 30), ]
  expected <- predict(pools$joint, cohort[1, ], "survival", times = drawn$time)
  expect_equal(drawn$estimate, expected$estimate[expected$class == 1], tolerance = 1e-6)
})

test_that("pooled class probabilities are the mean over the imputations", {
  tables <- lapply(pools$dual$fits, class_probs)
  pooled <- class_probs(pools$dual)
  expect_equal(pooled$second_prob2, (tables[[1]]$second_prob2 + tables[[2]]$second_prob2) / 2)
  expect_identical(pooled$class, 1L + (pooled$prob2 > 0.5))
})

test_that("a pooled test of one parameter is its t test, and of several is Wald's without missing information", {
  table <- tidy(pools$lcmm)
  expect_equal(anova(pools$lcmm)["x", "F"], table$statistic[table$term == "x"]^2)
  expect_equal(anova(pools$lcmm)["x", "Df.res"], table$df[table$term == "x"])
  fit <- cases$lcmm$fit
  twice <- anova(pool_fits(list(fit, fit)))
  expect_equal(twice$F * twice$Df, anova(fit)$Chisq)
})

test_that("emmeans agrees with the predictions of pools and draws, and with a chain's item profiles", {
  skip_if_not_installed("emmeans")
  at <- list(time = 2, x = 1)
  grid <- function(fit, ...) as.data.frame(suppressMessages(emmeans::emmeans(fit, "class", at = at, ...)))
  for (mode in c("link", "mean")) {
    expected <- predict(pools$lcmm, as.data.frame(at))[c("estimate", "df", "conf.low", "conf.high")]
    expect_equal(grid(pools$lcmm, mode = mode)[c(2, 4:6)], expected, tolerance = 1e-6, ignore_attr = TRUE)
    boot <- bootstrap_fit(cases$lcmm$fit, 4)
    values <- sapply(fits_at(boot), function(fit) predict(fit, as.data.frame(at))$estimate)
    expect_equal(grid(boot, mode = mode)$SE, apply(values, 1, sd))
  }
  posterior <- derived_case(cases$lcmm, grid_derivations$posterior)$fit
  expect_equal(grid(posterior)$emmean, predict(posterior, as.data.frame(at))$estimate)
  chain <- cases$lta_varying$fit
  profiles <- subset(item_profiles(chain), item == "b2")
  means <- as.data.frame(emmeans::emmeans(chain, c("class", "time"), outcome = "b2"))
  expect_equal(means$emmean[!profiles$boundary], profiles$estimate[!profiles$boundary])
  expect_equal(means$SE[!profiles$boundary], profiles$std.error[!profiles$boundary], tolerance = 1e-5)
})

test_that("relabelled draws and pools are those of the relabelled fits", {
  changes <- list(
    lcmm = function(x) relabel_classes(x, 2:1, c("a", "b"), reference = "b"),
    dual = function(x) relabel_classes(x, 2:1, classes_of = 2), lta_continuous = function(x) relabel_classes(x, 2:1)
  )
  for (model in names(changes)) {
    change <- changes[[model]]
    expect_equal(tidy(change(pools[[model]])), tidy(pool_fits(lapply(pools[[model]]$fits, change))))
    posterior <- derived_case(cases[[model]], grid_derivations$posterior)$fit
    expect_equal(as.matrix(change(posterior)), t(sapply(lapply(fits_at(posterior), change), coef)))
    expect_equal(change(posterior)$diagnostics$name, colnames(shown_draws(change(posterior))))
  }
  boot <- function(fit) bootstrap_fit(fit, 3)
  both <- list(changes$dual(boot(cases$dual$fit)), boot(changes$dual(cases$dual$fit)))
  expect_equal(tidy(both[[1]]), tidy(both[[2]]), tolerance = 1e-3)
  expect_equal(both[[1]][c("stability", "overlap")], both[[2]][c("stability", "overlap")], tolerance = 1e-3)
})

test_that("a posterior simulates each data set at one of its draws", {
  posterior <- derived_case(cases$lcmm, grid_derivations$posterior)$fit
  drawn <- simulate(posterior, 3, seed = 4)
  fits <- fits_at(posterior)[attr(drawn, "draws")]
  expect_length(unique(attr(drawn, "draws")), 3)
  for (i in 1:3) expect_identical(drawn[[i]], simulate(fits[[i]], 3, seed = 4)[[i]])
})

test_that("the flows of a pool or a posterior are the means of its members'", {
  shares <- function(fit) plot(fit, "flows", times = 0:2)$data$share
  pool <- pools$lta_continuous
  expect_equal(shares(pool), rowMeans(sapply(pool$fits, shares)))
  posterior <- derived_case(cases$lta_continuous, grid_derivations$posterior)$fit
  posterior[c("tables", "shares")] <- lapply(posterior[c("tables", "shares")], `[`, 1:3)
  expect_equal(shares(posterior), rowMeans(sapply(lapply(fits_at(posterior), replace, "flows", list(NULL)), shares)))
})

test_that("the dropout curves of draws and pools follow from those of their members", {
  curves <- function(fit, ...) subset(dropout_panel(answering_fit(fit), ...)$curves, time %in% 1:2)
  case <- grid_case(grid_fits$lcmm_dropout, cohort)
  pool <- derived_case(case, grid_derivations$pooled)$fit
  expect_pooled(pool, function(fit) curves(fit, 0.95))
  expect_false(anyNA(dropout_panel(answering_fit(pool), 0.95)$curves))
  boot <- bootstrap_fit(case$fit, 4)
  # Subjects keep their weights in the classes, as they do for the fit's own band.
  rows <- block_rows(case$fit$model, dropout_number(case$fit$model))
  own <- dropout_records(case$fit)
  values <- sapply(boot$tables, function(table) {
    own$fit$parameters$table[rows, ] <- table[rows, ]
    subset(class_retention(own$fit, 1, own$trials, own$weights[, 1], own$times, 0.5)$curves, time %in% 1:2)$estimate
  })
  expect_quantiles(subset(curves(boot, 0.5), as.integer(class) == 1), values)
})

test_that("a pooled band has the critical value of a simulated largest t", {
  pool <- pools$lcmm
  times <- c(0, 1, 2, 4)
  found <- tidy(contrast_classes(pool, times))
  table <- tidy(pool)[pool$fits[[1]]$estimates$free, ]
  own <- table$part == "fixed" & !is.na(table$class)
  weights <- outer(times, table$term[own] == "time", `^`) %*% diag(2 * table$class[own] - 3)
  spread <- weights %*% t(chol(vcov(pool)[own, own]))
  expect_equal(found$std.error, sqrt(rowSums(spread^2)), tolerance = 1e-6)
  withr::local_seed(1)
  df <- mean(found$df)
  t <- abs(matrix(rnorm(4e5), ncol = 4) %*% t(spread / found$std.error)) / sqrt(rchisq(1e5, df) / df)
  critical <- (found$band.high - found$estimate) / found$std.error
  expect_equal(mean(colSums(t(t) > critical) == 0), 0.95, tolerance = 0.003)
})

test_that("a population from a fit with `freq` is that from the rows repeated", {
  case <- grid_case(grid_fits$freq, cohort)
  rows <- case$data[rep(seq_len(nrow(case$data)), case$data$w), paste0("b", 1:4)]
  repeated <- fit_lca(names(rows), cbind(rows, id = seq_len(nrow(rows))), 2, subject = "id", control = grid_control())
  both <- lapply(list(case$fit, repeated), specify_population)
  expect_equal(both[[1]]$truth$estimates$estimate, both[[2]]$truth$estimates$estimate, tolerance = 1e-4)
  expect_equal(draw_sample(both[[1]], 50, seed = 1), draw_sample(both[[2]], 50, seed = 1), ignore_attr = TRUE)
})
