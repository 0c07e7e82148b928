data <- cohort_data()
subjects <- one_row_each(data)
visits <- data[c("id", "time", "y")]

models <- list(
  `joint` = function() fit_cohort(data, classmb = ~z, clock = "time"),
  `joint, with causes and delayed entry` = function() {
    fit_cohort(data, Surv(entry, exit, status) ~ x,
      hazard = c("piecewise", "weibull"), knots = 3, baseline = "proportional"
    )
  },
  `joint, with groups` = function() {
    fit_cohort(data, Surv(exit, dead) ~ mixture(x), fixed = gbtm_outcome(y ~ x, order = 1), baseline = "common")
  }
)

for (name in names(models)) test_contract(name, models[[name]](), data)

event_part <- function(fit) {
  table <- tidy(fit)
  table[table$part %in% c("hazard", "baseline"), ]
}

event_loglik <- function(fit) {
  loglik(fit) - loglik(fit_lcmm(y ~ time, data, "id"))
}

test_that("one Weibull class is survreg(), with exact times or intervals", {
  data$left <- ifelse(data$dead, ifelse(data$exit < 1, NA, floor(data$exit)), data$exit)
  data$right <- ifelse(data$dead, ceiling(data$exit), NA)
  formulas <- c(survival::Surv(exit, dead) ~ x + z, survival::Surv(left, right, type = "interval2") ~ x + z)
  for (formula in formulas) {
    peer <- survival::survreg(formula, one_row_each(data))
    fit <- fit_cohort(data, formula, ng = 1)
    convert <- function(p) c(-p[2:3] / exp(p[4]), exp(-p[4]), exp(p[1]))
    estimates <- unname(c(coef(peer), log(peer$scale)))
    slopes <- numeric_jacobian(convert, estimates)
    expect_equal(event_loglik(fit), peer$loglik[2], tolerance = 1e-8)
    expect_equal(event_part(fit)$estimate, convert(estimates), tolerance = 1e-5)
    expect_equal(event_part(fit)$std.error, sqrt(diag(slopes %*% vcov(peer) %*% t(slopes))), tolerance = 1e-5)
  }
})

test_that("one piecewise class is a Poisson regression on the time at risk", {
  pieces <- survival::survSplit(
    data = subjects, cut = c(2, 4), start = "entry", end = "exit", event = "dead", episode = "piece"
  )
  peer <- glm(dead ~ 0 + x + factor(piece) + offset(log(exit - entry)), poisson(), pieces, epsilon = 1e-12)
  fit <- fit_cohort(data, Surv(entry, exit, dead) ~ x, ng = 1, hazard = "piecewise", knots = c(0, 2, 4, 8))
  expect_equal(event_loglik(fit), loglik(peer) - sum(pieces$dead * peer$offset), tolerance = 1e-8)
  limits <- as.matrix(event_part(fit)[c("conf.low", "conf.high")])
  expect_equal(rbind(limits[1, ], log(limits[-1, ])), confint.default(peer), tolerance = 1e-5, ignore_attr = TRUE)
})

test_that("maxima have the likelihood that lcmm gives them", {
  # lcmm 2.2.2: Jointlcmm() with maxiter = 0, at the estimates of these fits.
  data <- cohort_data(300)
  knots <- c(0, 2.5, max(data$exit))
  reached <- function(...) loglik(fit_cohort(data, ..., random = ~time))
  found <- c(
    reached(Surv(entry, exit, status) ~ x),
    reached(Surv(entry, exit, status) ~ x, hazard = "piecewise", baseline = "proportional", knots = knots),
    reached(Surv(entry, exit, dead) ~ x, hazard = "splines", knots = knots),
    reached(hazard = "splines", baseline = "common", knots = knots)
  )
  expect_lt(max(abs(found - c(-2500.73711, -2511.41866, -2361.69145, -2438.81473))), 1e-4)
})

test_that("simulated parameters are recovered, with the shares at the origin and among entrants", {
  cohort <- cohort_data(n = 4000, seed = 3)
  cohort$entry <- withr::with_seed(1, runif(4000, 0, 4))[cohort$id]
  entrants <- cohort[cohort$entry < cohort$exit, ]
  fit <- fit_cohort(entrants, Surv(entry, exit, dead) ~ x,
    fixed = y ~ time + x, mixture = ~time, random = ~time, classmb = ~x
  )
  truth <- c(
    `membership2:(Intercept)` = log(0.4 / 0.6), `membership2:x` = 0.4, `class1:time` = -1.5, `class2:time` = 1.5,
    `hazard:x` = 0.5, `class1:baseline:shape` = 1.2, `class2:baseline:shape` = 2, `class1:baseline:scale` = 7,
    `class2:baseline:scale` = 3.5
  )
  expect_lt(max(abs(coef(fit)[names(truth)] - truth) / sqrt(diag(vcov(fit)))[names(truth)]), 3)

  classes <- summary(fit)$classes
  own <- one_row_each(entrants)
  at_origin <- mean(plogis(log(0.6 / 0.4) - 0.4 * own$x))
  expect_true(classes$conf.low[1] < at_origin && at_origin < classes$conf.high[1])
  expect_equal(classes$entrant_share[1], mean(own$truth == 1), tolerance = 0.01)
  expect_gt(classes$entrant_low[1], at_origin)
  expect_equal(colSums(classes$events), c(Events = sum(own$dead)))

  fit <- update(fit, classmb = ~1, survival = . ~ 1, data = entrants[abs(entrants$x) < 0.5, ])
  classes <- summary(fit)$classes
  expect_true(classes$conf.low[1] < 0.6 && 0.6 < classes$conf.high[1])
})

test_that("another reference class changes the ratio and the baseline, not the hazards", {
  for (hazard in c("weibull", "piecewise")) {
    fit <- fit_cohort(data, hazard = hazard, baseline = "proportional", knots = if (hazard != "weibull") c(0, 3, 8))
    moved <- relabel_classes(fit, reference = 2)
    expect_equal(coef(moved)[["class1:hazard:class"]], -coef(fit)[["class2:hazard:class"]])
    event <- function(fit) dense_event(coef(fit), 2, subjects, subjects$exit, TRUE, ~x, hazard, c(0, 3, 8))
    expect_equal(event(moved), event(fit))
    expect_equal(loglik(update(moved, start = moved, control = seeded(max_iterations = 0))), loglik(fit))
  }
})

test_that("update() and anova() reach the event's formula", {
  fit <- fit_cohort(data)
  larger <- update(fit, survival = . ~ . + mixture(z))
  expect_identical(coef(larger), coef(fit_cohort(data, Surv(exit, dead) ~ x + mixture(z))))
  expect_equal(anova(fit, larger)$Df, c(NA, 2))
  expect_equal(anova(larger)[c("hazard: x", "hazard: z"), "Df"], 1:2)
  expect_equal(anova(update(fit, baseline = "common"), fit)$Df, c(NA, 2))
  expect_match(printed(larger), "Surv(exit, dead) ~ x + mixture(z)", fixed = TRUE)
  expect_identical(nrow(AIC(fit, update(fit, hazard = "splines"))), 2L)
  for (survival in c(Surv(exit, status) ~ x, Surv(entry, exit, dead) ~ x, Surv(2 * exit, dead) ~ x)) {
    expect_refused(BIC(fit, update(fit, survival = survival)), "not_comparable", "cannot be compared")
  }
  expect_refused(BIC(fit, fit_growth(data)), "not_comparable", "events")
})

test_that("every method works with event data apart, and with subjects who have no measurement", {
  measured <- visits[visits$id > 5, ]
  events <- subjects[c("id", "exit", "dead", "x", "z")]
  fit <- fit_joint(y ~ time + x, measured, "id", "time", 2,
    survival = Surv(exit, dead) ~ x, event_data = events, clock = "time", control = seeded()
  )
  data$y[data$id <= 5] <- NA
  whole <- fit_cohort(data, fixed = y ~ time + x, clock = "time")
  kept <- data$id > 5
  by_id <- function(table) `rownames<-`(table[order(table$id), ], NULL)
  expect_same <- function(method) expect_equal(method(fit), method(whole), tolerance = 1e-4)
  expect_same(coef)
  expect_same(function(fit) by_id(class_probs(fit)))
  expect_same(function(fit) by_id(class_probs(fit, given = "history")))
  expect_same(function(fit) by_id(class_probs(fit, given = "outcomes")))
  expect_same(function(fit) by_id(ranef(fit)))
  expect_same(function(fit) class_probs(fit, by_visit = TRUE))
  expect_same(function(fit) class_probs(strip_data(fit), data[c("id", "time", "y", "x")]))
  expect_same(function(fit) predict(fit, data.frame(id = c(1, 7), time = 6, x = subjects$x[c(1, 7)]), type = "subject"))
  expect_same(function(fit) augment(fit, newdata = data[kept, c("id", "time", "y", "x")]))
  expect_equal(predict(fit, type = "subject")$estimate, fitted(whole)[kept], tolerance = 1e-4)
  expect_equal(augment(fit)$.prob1, augment(whole)$.prob1[kept], tolerance = 1e-4)
  expect_identical(dim(simulate(fit, seed = 1)), c(nrow(measured), 1L))
  expect_s3_class(plot(fit, type = "trajectories"), "ggplot")

  saved <- withr::local_tempfile()
  saveRDS(fit, saved)
  expect_identical(coef(update(readRDS(saved))), coef(fit))
  expect_true("hazard:z" %in% names(coef(update(fit, survival = . ~ . + z))))
  stripped <- serialize(strip_data(fit), NULL, xdr = FALSE)
  expect_length(grepRaw(writeBin(subjects$exit[9], raw()), stripped, fixed = TRUE), 0)
})

test_that("a class without events is at a boundary, and the others keep their standard errors", {
  data <- cohort_data(scales = c(4, 1e9))
  warned <- "no events in class 2"
  for (hazard in c("weibull", "piecewise", "splines")) {
    knots <- if (hazard != "weibull") c(0, 8)
    alone <- event_part(fit_cohort(data[data$truth == 1, ], ng = 1, hazard = hazard, knots = knots))
    for (baseline in c("class", "proportional")) {
      expect_warning(fit <- fit_cohort(data, hazard = hazard, baseline = baseline, knots = knots), warned)
      table <- event_part(fit)
      empty <- table$class %in% 2
      expect_true(all(table$boundary[empty]))
      expect_equal(table$estimate[!empty], alone$estimate, tolerance = 1e-3)
      expect_equal(table$std.error[!empty], alone$std.error, tolerance = 1e-3)
      expect_lt(max(dense_hazard(coef(fit), 2, subjects, ~x, hazard, knots)$cumulative(4)), 1e-4)
      expect_warning(again <- update(fit, start = coef(fit)), warned)
      expect_equal(loglik(again), loglik(fit))
    }
  }
})

test_that("the free shape of a class without events does not spoil the search", {
  data <- cohort_data(200, scales = c(1e9, 4))
  expect_warning(fit <- fit_cohort(data, Surv(exit, dead) ~ mixture(x) + z), class = "trajmix_warning_no_events")
  expect_gt(mean(starts(fit)$best), 0.5)
  expect_warning(fit <- update(fit, baseline = "proportional"), class = "trajmix_warning_no_events")
  expect_identical(tail(event_part(fit)$boundary, 2), c(FALSE, TRUE))
})

test_that("a Weibull shape that runs to zero or to infinity is explained", {
  pbc$exit <- pbc$age + pbc$futime / 365.25
  for (ng in 1:2) {
    expect_warning(
      fit <- fit_joint(log(bili) ~ year, pbc, "id",
        ng = ng, random = ~year, survival = Surv(age, exit, status) ~ 1, control = seeded()
      ),
      "cause 1 falls faster",
      class = "trajmix_warning_weibull"
    )
    expect_identical(event_part(fit)$boundary, event_part(fit)$outcome == "cause 1")
  }
  data <- cohort_data(200, scales = c(4, 1e9))
  data$dead[data$exit == max(data$exit[data$truth == 2])] <- TRUE
  expect_warning(fit <- fit_cohort(data), "all its events at one time", class = "trajmix_warning_degenerate")
  expect_false(glance(fit)$converged)
  expect_true(glance(update(fit, baseline = "proportional"))$converged)
})

test_that("a covariate's level without events is named", {
  data$dead[data$z == 1] <- FALSE
  expect_warning(fit <- fit_cohort(data, Surv(exit, dead) ~ x + z), "`hazard:z`", class = "trajmix_warning_separation")
  expect_identical(is.na(event_part(fit)$std.error), event_part(fit)$term == "z")
})

test_that("a higher maximum with too small a class for its own Weibull shape is mentioned", {
  data <- transform(pbc, y = log(bili) + 30 * (id %in% c(1, 3, 4, 6)))
  joint <- function(...) {
    fit_joint(y ~ year, data, "id", ng = 2, survival = Surv(futime, status == 2) ~ 1, ..., control = seeded())
  }
  expect_match(printed(joint()), "Set aside as spurious, though of higher likelihood: [0-9]+ starts? .*small class")
  expect_warning(shared <- joint(baseline = "proportional"), "Fewer than 5 subjects")
  expect_no_match(printed(shared), "Set aside")
  expect_error(joint(hazardtype = "PH"), "write `baseline =")
  expect_error(joint(order = 2), "gbtm_outcome")
})
