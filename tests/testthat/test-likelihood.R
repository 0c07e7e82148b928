# The regular data fill one chunk with subjects of a single design, and leave the next one mixed.
# Those with `dose` as a covariate, and the irregular ones, share no design at all.
regular <- growth_data(n = 80, visits = 6)[-c(3, 8, 9, 14:18), ]
irregular <- growth_data(n = 70, visits = 7, irregular = TRUE)

designs <- list(
  shared = list(data = regular, fixed = y ~ time + I(time^3), mixture = ~time, classmb = ~1),
  covariates = list(data = regular, fixed = y ~ x + time + dose, mixture = ~ dose + time, classmb = ~x),
  irregular = list(data = irregular, fixed = y ~ time * group, classmb = ~ x + group)
)

for (name in names(structures)) {
  for (design_name in names(designs)) {
    structure <- structures[[name]]
    design <- designs[[design_name]]
    if (is_by_occasion(structure) && design_name == "irregular") next

    test_that(paste("structure", name, "on", design_name, "data has the dense likelihood"), {
      fit <- evaluate_structure(
        structure, design$data, design$fixed,
        ng = 3, mixture = design$mixture, classmb = design$classmb
      )
      joint <- dense_joint(coef(fit), design$data, 3, design$fixed, structure$random, design$classmb)
      expect_equal(loglik(fit), sum(log(rowSums(joint))), tolerance = 1e-10)
      expect_equal(unname(as.matrix(class_probs(fit)[-(1:2)])), joint / rowSums(joint), tolerance = 1e-8)

      check <- function(engine) expect_right_derivatives(fit, engine)
      fastest <- with_own_engine(fit, check)
      baseline <- with_own_engine(fit, check, "baseline")
      expect_identical(baseline$kernels, "baseline")
      expect_equal(baseline$loglik, fastest$loglik, tolerance = 1e-13)
    })
  }
}

test_that("a case small enough to derive by hand", {
  # Two visits with variance 1 + 1 and covariance 1: |V| = 3, and r' V^-1 r = 2 (a^2 - ab + b^2) / 3.
  data <- data.frame(id = rep(1:2, each = 2), time = c(0, 1, 0, 1), y = c(1, 2, -1, 1))
  fit <- fit_lcmm(y ~ 1, data, "id", "time", start = c(0, 1, 1), control = seeded(max_iterations = 0))
  expect_equal(loglik(fit), -2 * log(2 * pi) - log(3) - (2 + 2) / 2)
})

test_that("long series neither underflow nor overflow", {
  data <- growth_data(n = 6, visits = 600)
  fit <- evaluate_structure(structures$ar1_slope, data, ng = 1)
  class <- dense_class(coef(fit), 1, data, y ~ time, ~time)
  dense <- vapply(split(seq_len(nrow(data)), data$id), function(rows) {
    root <- chol(class$signal(rows) + diag(class$error[rows]))
    sum(dnorm(backsolve(root, data$y[rows] - class$mean[rows], transpose = TRUE), log = TRUE) - log(diag(root)))
  }, 0)
  expect_equal(loglik(fit), sum(dense), tolerance = 1e-9)
})

test_that("a selecting block divides each likelihood by its mixture over classes", {
  # With the first visit as that block, the likelihood is the one conditional on the first visit.
  data <- growth_data(n = 70)
  first <- data[data$time == 0, ]
  fit <- evaluate_structure(structures$I, data, classmb = ~x)
  spec <- engine_spec(fit$model, fit_frame(fit))
  entry <- engine_spec(fit$model, fit_frame(fit, first))$blocks[[1]]
  spec$blocks <- c(spec$blocks, list(replace(entry, "selects", TRUE)))

  dense <- function(data) dense_joint(coef(fit), data, 2, random = ~time, classmb = ~x)
  with_engine(spec, seeded(), function(engine) {
    total <- expect_right_derivatives(fit, engine)
    expect_equal(
      total$loglik + sum(spec$blocks[[1]]$log_jacobian - entry$log_jacobian),
      sum(log(rowSums(dense(data)) / rowSums(dense(first))))
    )
    among_entrants <- subject_results(engine, fit$parameters, "prior")$prior
    expect_equal(among_entrants, dense(first) / rowSums(dense(first)))
  })
})
