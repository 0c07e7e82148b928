# Classes of pooled fits related to other variables, against mice and plain R on each imputation's own results.

imputations <- lapply(1:4, function(i) {
  data <- withr::with_seed(1, {
    data <- data.frame(id = 1:240, class = rep(1:3, 80), x = stats::rnorm(240), time = stats::rexp(240))
    data[paste0("y", 1:3)] <- lapply(1:3, function(j) stats::rnorm(240, 2 * data$class))
    transform(data, x = x + class / 3, later = stats::rnorm(240, class / 3), yes = stats::rbinom(240, 1, class / 4))
  })
  withr::local_seed(i)
  for (name in c("y1", "x", "later", "yes")) data[[name]][1:60] <- sample(data[[name]], 60)
  data
})
fits <- lapply(imputations, function(data) {
  fit_lca(paste0("y", 1:3), data, 3, family = gaussian(), subject = "id", control = seeded(starts = 3))
})
pool <- pool_fits(fits)

# `tables` have errors on the scale of the `link`, unless they are `natural`.
expect_rubin <- function(found, tables, df, link = "identity", natural = TRUE) {
  skip_if_not_installed("mice")
  link <- make.link(link)
  expect_gt(nrow(found), 0)
  for (i in seq_len(nrow(found))) {
    of <- function(column) vapply(tables, function(table) table[[column]][i], 0)
    estimates <- link$linkfun(of("estimate"))
    errors <- of("std.error") / if (natural) link$mu.eta(estimates) else 1
    peer <- mice::pool.scalar(estimates, errors^2, n = rep_len(df, nrow(found))[i] + 1)
    expected <- link$linkinv(peer$qbar + c(0, -1, 1) * qt(0.975, peer$df) * sqrt(peer$t))
    expect_equal(c(found$estimate[i], found$conf.low[i], found$conf.high[i]), expected, tolerance = 1e-5)
    expect_equal(found$fmi[i], peer$fmi, tolerance = 1e-3)
  }
}

# Li, Raghunathan and Rubin's statistic and degrees of freedom, for more than four of those between imputations.
plain_d1 <- function(estimates, covariances) {
  m <- length(estimates)
  k <- length(estimates[[1]])
  centre <- Reduce(`+`, estimates) / m
  precision <- solve(Reduce(`+`, covariances) / m)
  r <- (1 + 1 / m) * sum(vapply(estimates, function(q) c((q - centre) %*% precision %*% (q - centre)), 0)) / (m - 1) / k
  t <- k * (m - 1)
  list(f = c(centre %*% precision %*% centre) / k / (1 + r), df = 4 + (t - 4) * (1 + (1 - 2 / t) / r)^2, r = r)
}

test_that("predictors are pooled, and their terms tested by D1", {
  each <- Map(class_predictors, pool$fits, list(~x), imputations)
  found <- class_predictors(pool, ~x, imputations)
  is_odds <- found$estimates$part == "membership"
  expect_rubin(tidy(found)[is_odds, ], lapply(each, function(own) tidy(own)[is_odds, ]), 236)
  expect_equal(unname(sqrt(diag(found$vcov))), found$estimates$std.error[is_odds])
  of_x <- found$estimates$term[is_odds] == "x"
  estimates <- lapply(each, function(own) tidy(own)$estimate[is_odds][of_x])
  peer <- plain_d1(estimates, lapply(each, function(own) own$vcov[of_x, of_x]))
  df <- 1 / (1 / peer$df + 1 / (236 * 237 / 239 / (1 + peer$r)))
  expect_equal(unlist(found$tests[-1]), c(peer$f, 2, df, pf(peer$f, 2, df, lower.tail = FALSE)), ignore_attr = TRUE)
  expect_identical(nrow(class_predictors(pool, ~1, imputations[[1]], "modal")$tests), 0L)
  expect_output(print(found), "over 4 imputations.*Term +F +df")
})

test_that("anova() of a pool is D1 for a term of several parameters", {
  own <- pool_fits(Map(function(fit, data) update(fit, data = data, classmb = ~x), fits, imputations))
  names <- grep("x", names(coef(own)), value = TRUE)
  expect_length(names, 2)
  estimates <- lapply(own$fits, function(fit) coef(fit)[names])
  peer <- plain_d1(estimates, lapply(own$fits, function(fit) vcov(fit)[names, names]))
  expect_equal(anova(own)$F, peer$f)
  own$fits <- lapply(own$fits, utils::modifyList, list(sample = list(subjects = 1e12)))
  expect_equal(anova(own)$Df.res, peer$df, tolerance = 1e-6)
})

test_that("a distal outcome's risks, contrasts and effects are pooled", {
  each <- Map(distal_outcome, pool$fits, list(yes ~ x), imputations)
  found <- distal_outcome(pool, yes ~ x, imputations)
  df <- 240 - 8
  expect_rubin(found$means, lapply(each, `[[`, "means"), df, "logit")
  expect_rubin(found$effects, lapply(each, `[[`, "effects"), df)
  of <- function(result, measure) result$contrasts[result$contrasts$measure == measure, ]
  expect_rubin(of(found, "difference"), lapply(each, of, "difference"), df)
  ratios <- lapply(each, of, "odds ratio")
  expect_rubin(of(found, "odds ratio"), ratios, df, "log", natural = FALSE)
  # The errors of the three pairs give the covariance of the two against the first class.
  covariances <- lapply(ratios, function(own) {
    v <- own$std.error^2
    matrix(c(v[1], rep((v[1] + v[2] - v[3]) / 2, 2), v[2]), 2)
  })
  expect_equal(found$tests$statistic, plain_d1(lapply(ratios, function(own) log(own$estimate[1:2])), covariances)$f)
})

test_that("characteristics are pooled", {
  each <- Map(function(fit, data) tidy(class_characteristics(fit, ~ x + yes, data)), pool$fits, imputations)
  found <- tidy(class_characteristics(pool, ~ x + yes, imputations))
  weights <- lapply(pool$fits, function(fit) cbind(1, as.matrix(class_probs(fit)[paste0("prob", 1:3)])))
  df <- rowMeans(sapply(weights, function(w) colSums(w)^2 / colSums(w^2) - 1))
  for (measure in c("mean", "proportion")) {
    rows <- found$measure == measure
    tables <- lapply(each, function(table) table[rows, ])
    own_df <- df[match(found$class[rows], c(NA, 1:3))]
    expect_rubin(found[rows, ], tables, own_df, if (measure == "mean") "identity" else "logit")
  }
  expect_equal(found$subjects, rowMeans(sapply(each, `[[`, "subjects")))
})

test_that("identical imputations give the one fit's estimates, errors and statistics", {
  both <- function(tool) lapply(list(pool_fits(fits[c(1, 1)]), fits[[1]]), tool)
  data <- imputations[[1]]
  values <- c("estimate", "std.error")
  for (found in list(
    both(function(fit) class_predictors(fit, ~x, data, "ml", reference = 2)),
    both(function(fit) distal_outcome(fit, later ~ 1, data)),
    both(function(fit) distal_outcome(fit, Surv(time, yes) ~ x, data, times = 1, hazard = "weibull"))
  )) {
    for (name in intersect(c("estimates", "means", "contrasts", "effects"), names(found[[2]]))) {
      expect_equal(found[[1]][[name]][values], found[[2]][[name]][values])
    }
    expect_equal(found[[1]]$tests$statistic * found[[1]]$tests$df, found[[2]]$tests$statistic)
  }
  found <- both(function(fit) tidy(class_characteristics(fit, ~ y1 + I(y2 > 4))))
  expect_equal(found[[1]][c(values, "sd")], found[[2]][c(values, "sd")])
  p <- both(function(fit) tidy(class_characteristics(fit, ~time, data))$p.value[1])
  expect_equal(2 * qf(p[[1]], 2, 239 * 240 / 242, lower.tail = FALSE), qchisq(p[[2]], 2, lower.tail = FALSE))
})

test_that("the data of a pool are checked, and may come from mice", {
  expect_error(class_predictors(pool, ~x, imputations[1:3]), "4 imputations", class = "trajmix_error")
  expect_error(class_predictors(pool, ~x), "`data` is missing")
  disordered <- lapply(imputations[c(1, 3, 2, 4)], function(data) data[240:1, ])
  expect_refused(class_characteristics(pool, ~x, disordered), "argument", "`y1` that fit 3 used")
  expect_error(class_predictors(pool, ~ scale(x), imputations), "different knots, centres")
  expect_error(distal_outcome(pool, yes ~ scale(x), imputations), "different knots, centres")
  stacked <- do.call(rbind, Map(cbind, .imp = 1:4, imputations))
  expect_error(distal_outcome(pool, later ~ 1, stacked, repeated = TRUE), "stacks several")
  gaps <- replace(imputations, 1, list(transform(imputations[[1]], x = replace(x, 1, NA))))
  expect_error(class_characteristics(pool, ~x, gaps), "in all or in none")
  skip_if_not_installed("mice")
  mids <- mice::mice(gaps[[1]][c("id", "x", "later")], 4, maxit = 1, printFlag = FALSE, seed = 1)
  expect_equal(class_predictors(pool, ~x, mids), class_predictors(pool, ~x, lapply(1:4, mice::complete, data = mids)))
})
