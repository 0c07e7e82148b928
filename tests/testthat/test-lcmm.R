# Conversions from and to lcmm.

# `born` is far from zero, so baselines are reported at its median.
cohort <- transform(
  pbc[pbc$id <= 61, ],
  exit = futime / 365.25, y = log(bili), dead = as.numeric(status == 2), born = 1980 - age, age = age / 10
)
cohort$entry <- pmin(cohort$exit / 3, cohort$id %% 3 / 2)
cohort$log_platelet <- log(cohort$platelet)
cohort$grade <- c(0, 1, 3)[2 * cohort$edema + 1]

stored_fit <- function(name) {
  folder <- if (name == "hlme") system.file("extdata", package = "trajmix") else test_path("lcmm")
  dget(file.path(folder, paste0(name, ".txt")))
}

quietly <- function(code) {
  suppressWarnings(code, classes = "trajmix_warning")
}

# lcmm's own constant for a normal density, whose pi is 3.14159274.
as_in_lcmm <- function(fit) {
  loglik(fit) - glance(fit)$measurements / 2 * log(3.1415927410125732 / pi)
}

test_that("a stored hlme fit converts with its likelihood, numbers and class probabilities", {
  old <- stored_fit("hlme")
  fit <- from_lcmm(old, cohort)
  expect_lt(abs(as_in_lcmm(fit) - old$loglik), 1e-6)
  expect_equal(class_probs(fit)$prob1, old$pprob$prob1, tolerance = 1e-6)
  expect_equal(coef(fit)[["class2:year"]], old$best[["year class2"]])
  expect_equal(coef(fit)[["membership2:age"]], -old$best[["age class1"]])
  expect_equal(coef(fit)[["class2:variance ratio"]], old$best[["varprop class 1"]]^-2)
  expect_equal(unname(to_lcmm(fit)$B), unname(old$best), tolerance = 1e-8)
  expect_true(glance(fit)$converged)
  expect_output(print(fit), "converged at lcmm's estimates")
  expect_identical(fit$call$data, quote(cohort))
})

test_that("a converted fit is refitted, resampled and predicted from like any other", {
  old <- stored_fit("hlme")
  fit <- from_lcmm(old, cohort)
  finished <- update(fit, start = fit)
  expect_equal(coef(finished), coef(fit), tolerance = 1e-3)
  expect_equal(coef(update(fit, start = old)), coef(finished), tolerance = 1e-5)
  expect_gt(nrow(starts(update(fit, control = seeded()))), 1)
  expect_false(anyNA(predict(fit, data.frame(year = 0:1, sex = "f"))$conf.low))
  expect_s3_class(quietly(bootstrap_fit(fit, 2, control = seeded())), "trajmix_bootstrap")
})

test_that("a stored Jointlcmm fit converts, and says that it stopped short of a maximum", {
  old <- stored_fit("joint")
  expect_warning(fit <- from_lcmm(old, cohort, clock = "year"), "tolerance of 0.005|upwards")
  expect_lt(abs(as_in_lcmm(fit) - old$loglik), 1e-6)
  expect_equal(class_probs(fit)$prob1, old$pprob$probYT1, tolerance = 1e-6)
  expect_false(glance(fit)$converged)
  expect_output(print(fit), "NOT CONVERGED at lcmm's estimates")
})

test_that("stored fits with links convert with their likelihood, class probabilities and predictions", {
  for (link in c("splines", "beta", "thresholds")) {
    old <- stored_fit(link)
    fit <- suppressMessages(quietly(from_lcmm(old, cohort)))
    is_exact <- link != "thresholds"
    expect_lt(abs(loglik(fit) - old$loglik), if (is_exact) 1e-4 else 0.01)
    expect_lt(max(abs(class_probs(fit)$prob1 - old$pprob$prob1)), if (is_exact) 1e-5 else 1e-3)
    expect_equal(predict(fit, data.frame(year = c(0, 4)))$estimate, c(old$predicted), tolerance = 2e-3)
    expect_equal(unname(to_lcmm(fit)$B), unname(old$best), tolerance = 1e-8)
    expect_error(from_lcmm(old, cohort[-5, ]), "must be what lcmm was given")
    # lcmm's origin is the first intercept.
    origin <- coef(fit)[["class1:(Intercept)"]]
    theirs <- if (is_exact) old$estimlink[, 2] else old$best[[6]] + c(0, old$best[[7]]^2)
    expect_equal(link_values(fit, old$estimlink[, 1])$estimate - origin, theirs, tolerance = 1e-6)
    slopes <- old$best[3:4]
    latent <- predict(fit, data.frame(year = 4), type = "latent")$estimate
    expect_equal(latent - origin, unname(c(0, old$best[2]) + 4 * slopes))
  }
})

test_that("an lcmm fit starts only a model with its link", {
  start_from <- function(old, ...) {
    quietly(fit_lcmm(albumin ~ year, cohort, "id", "year",
      ng = 2, covariance = "proportional", cor = "brownian", start = old, control = seeded(max_iterations = 0), ...
    ))
  }
  old <- stored_fit("splines")
  expect_lt(abs(as_in_lcmm(start_from(old, link = "4-quant-splines")) - old$loglik), 1e-6)
  expect_error(start_from(old, link = "4-equi-splines"), "`link = spline_link[(]c[(]", class = "trajmix_error_lcmm")
  expect_error(start_from(old), "`link = spline_link")
  expect_error(start_from(stored_fit("hlme"), link = "linear"), "a normal outcome")
})

test_that("other data and other models are refused", {
  old <- stored_fit("hlme")
  expect_error(from_lcmm(old, transform(cohort, y = y + 1e-3 * (id == 1))), "must be what lcmm was given")
  expect_error(from_lcmm(old, cohort[-5, ]), class = "trajmix_error_lcmm")
  expect_error(from_lcmm(old), "`data` must be a data frame")
  expect_error(from_lcmm(lm(y ~ year, cohort), cohort), "`hlme[(][)]`, `lcmm")
  expect_error(fit_lcmm(y ~ year, cohort, "id", ng = 2, start = old), "alone has")
  expect_error(from_lcmm(replace(old, "AIC", old$AIC - 2), cohort), "`posfix`")
  old$call$prior <- "known"
  expect_error(from_lcmm(old, cohort), "`prior`")
  old$call[c("prior", "fixed")] <- list(NULL, quote(forgotten))
  expect_error(from_lcmm(old, cohort), "`fixed = forgotten`")
  joint <- stored_fit("joint")
  expect_error(from_lcmm(replace(joint, "idtdv", 1), cohort), "`TimeDepVar`")
  free <- fit_growth(covariance = "free", residual = "class")
  expect_error(to_lcmm(free), "\"free\"`; several residual variances", class = "trajmix_error_lcmm")
  evaluated <- function(...) quietly(fit_lcmm(data = cohort, subject = "id", control = seeded(starts = 1), ...))
  expect_error(to_lcmm(evaluated(y ~ year, ng = 2, link = "linear", residual = "class")), "several residual")
  expect_error(to_lcmm(evaluated(grade ~ year, family = ordinal_logit())), "nor a link")
})

# Our maximum has the same likelihood in lcmm, and comes back as it was.
expect_round_trip <- function(fit) {
  handed <- to_lcmm(fit)
  theirs <- with(handed, eval(call))
  expect_lt(abs(theirs$loglik - as_in_lcmm(fit)), 1e-6)
  expect_lt(abs(theirs$loglik - handed$logLik), 1e-6)
  back <- quietly(from_lcmm(theirs, handed$data, time = "year"))
  expect_equal(class_probs(back)[-2], class_probs(fit)[-2], tolerance = 1e-6, ignore_attr = TRUE)
}

test_that("mixed models keep their likelihood in lcmm", {
  skip_if_not_installed("lcmm")
  ours <- function(...) {
    quietly(fit_lcmm(data = cohort, subject = "id", time = "year", control = seeded(starts = 2), ...))
  }
  expect_round_trip(ours(log(bili) ~ splines::ns(year, 2) + offset(age)))
  expect_round_trip(ours(y ~ year, ng = 2, random = ~year, diagonal = TRUE, cor = "ar1"))
  expect_round_trip(ours(y ~ year, ng = 2, mixture = ~ -1 + year, cor = "ar1", link = "linear"))
  expect_round_trip(ours(albumin ~ year + sex, ng = 2, link = spline_link(c(1, 3, 4, 7))))
  expect_round_trip(ours(y ~ 0 + sex + year, ng = 2, mixture = ~ -1 + year, random = ~ -1, cor = "brownian"))
  expect_round_trip(relabel_classes(reference = 2, ours(
    y ~ year * sex + age,
    ng = 3, mixture = ~year, random = ~ I(year^2 / 10) + year, classmb = ~ scale(age), covariance = "proportional"
  )))
})

test_that("joint models keep their likelihood in lcmm", {
  skip_if_not_installed("lcmm")
  ours <- function(...) quietly(fit_joint(y ~ year, cohort, "id", "year", control = seeded(starts = 1), ...))
  for (hazard in c("weibull", "piecewise", "splines")) {
    for (baseline in c("class", "proportional", "common")) {
      survival <- Surv(entry, exit, dead) ~ mixture(trt) + born
      expect_round_trip(ours(ng = 2, survival = survival, hazard = hazard, baseline = baseline))
    }
  }
  expect_round_trip(ours(
    ng = 2, survival = Surv(exit, status) ~ age + mixture(trt), hazard = c("weibull", "piecewise"),
    baseline = c("proportional", "class")
  ))
  expect_round_trip(ours(survival = Surv(exit, status) ~ 1, hazard = "splines", knots = c(0, 5, 15)))
  expect_round_trip(ours(ng = 2, survival = Surv(exit, dead) ~ age, cor = "brownian", link = "3-equi-splines"))
  expect_error(to_lcmm(ours(survival = Surv(exit, status) ~ 1, hazard = "splines")), "the same knots")
})

test_that("lcmm's own calls convert, with the rows that it used", {
  skip_if_not_installed("lcmm")
  gaps <- transform(cohort, y = replace(y, id == 2 | seq_along(y) == 40, NA), age = replace(age, 60, NA))
  fixed <- y ~ sex * year
  old <- lcmm::hlme(fixed, random = ~ year + age, subject = "id", data = gaps, subset = id > 1, maxiter = 2)
  expect_equal(glance(quietly(from_lcmm(old, gaps)))$measurements, nrow(old$pred))
  for (hazard in c("Weibull", "3-quant-piecewise", "3-equi-splines")) {
    size <- c(W = 2, p = 2, s = 5)[[substr(sub(".*-", "", hazard), 1, 1)]]
    old <- lcmm::Jointlcmm(y ~ year,
      mixture = ~1, random = ~1, classmb = ~age, subject = "id", ng = 2, data = gaps, hazard = hazard, maxiter = 0,
      survival = Surv(exit, dead) ~ mixture(born), hazardtype = "PH", logscale = TRUE,
      B = c(0.2, -0.1, -seq_len(size) / 4, 0.5, -0.001, -0.0012, 0, 2, 0.1, 0.5, -0.4)
    )
    expect_lt(abs(as_in_lcmm(quietly(from_lcmm(old, gaps))) - old$loglik), 1e-6)
  }
})

test_that("effects that causes share are named, and still make a start", {
  skip_if_not_installed("lcmm")
  expect_start <- function(old, survival, named) {
    expect_error(from_lcmm(old, cohort), named, class = "trajmix_error_lcmm")
    fit <- fit_joint(y ~ year, cohort, "id", survival = survival, start = old, control = seeded(max_iterations = 0))
    expect_lt(abs(as_in_lcmm(fit) - old$loglik), 1e-6)
  }
  b <- c(0.2, 1, 0.3, 1.1, 0.2, 0.5, 0.1, 1, 0.5)
  shared <- lcmm::Jointlcmm(y ~ year,
    random = ~1, subject = "id", survival = Surv(exit, status) ~ age, data = cohort, B = b, maxiter = 0
  )
  expect_start(shared, Surv(exit, status) ~ age, "`age`")
  first_only <- lcmm::Jointlcmm(y ~ year,
    random = ~1, subject = "id", survival = Surv(exit, status) ~ cause1(trt), data = cohort, B = b, maxiter = 0
  )
  expect_start(first_only, Surv(exit, status) ~ trt, "`trt`")
})

test_that("stored multlcmm and mpjlcmm fits convert with their likelihood, probabilities and predictions", {
  for (name in c("multlcmm", "mpjlcmm", "mpjlcmm-event")) {
    old <- stored_fit(name)
    fit <- quietly(from_lcmm(old, cohort))
    expect_lt(abs(as_in_lcmm(fit) - old$loglik), 1e-5)
    # Where markers stand beside another process, lcmm's probabilities disagree with those of its separate fits.
    if (name != "mpjlcmm-event") expect_equal(class_probs(fit)$prob1, old$pprob[[2]], tolerance = 1e-6)
    for (marker in c("y", "ast", "protime")) {
      means <- predict(fit, data.frame(year = c(0, 4), age = 5), outcome = marker)$estimate
      theirs <- unlist(old$predicted[old$predicted$Yname == marker, -1], use.names = FALSE)
      expect_equal(means, theirs, tolerance = 0.01)
    }
    expect_equal(loglik(quietly(update(fit, start = old, control = seeded(max_iterations = 0)))), loglik(fit))
  }
  expect_named(fit$model$blocks[1:5], c("log_platelet", "albumin", "y", "ast", "protime"))
  one <- seeded(max_iterations = 0)
  expect_error(fit_lcmm(y ~ year, cohort, "id", start = old, control = one), "joins 3 models")
  expect_error(fit_lcmm(y ~ year, cohort, "id", start = stored_fit("multlcmm"), control = one), "3 markers")
})
