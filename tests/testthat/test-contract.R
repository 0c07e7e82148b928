# What every kind of fit promises. A new model joins by adding a fit of growth_data() here.

data <- growth_data(n = 90, shares = c(5, 3, 2), visits = 6)[-c(2, 9, 10), ]
models <- list(
  `one class` = function() fit_growth(data, ng = 1),
  `mixed` = function() fit_growth(data, y ~ time + dose, ng = 3, mixture = ~time, classmb = ~x),
  `proportional` = function() fit_growth(data, covariance = "proportional", residual = "time"),
  `weighted, without random effects` = function() {
    fit_growth(transform(data, w = 1 + id %% 2), random = ~ -1, cor = "class_ar1", weights = "w")
  }
)

for (name in names(models)) {
  fit <- models[[name]]()
  ng <- glance(fit)$ng

  test_that(paste(name, "- estimates agree with each other"), {
    names <- names(coef(fit))
    expect_false(anyDuplicated(names) > 0)
    expect_identical(dimnames(vcov(fit)), list(names, names))
    expect_identical(rownames(confint(fit)), names)
    expect_identical(attr(logLik(fit), "df"), length(names))
    rows <- match(coef(fit), tidy(fit)$estimate)
    expect_equal(tidy(fit)$std.error[rows], unname(sqrt(diag(vcov(fit)))))
    limits <- as.matrix(tidy(fit, conf.level = 0.8)[rows, c("conf.low", "conf.high")])
    expect_equal(limits, confint(fit, level = 0.8), ignore_attr = TRUE)
    expect_equal(BIC(fit), -2 * loglik(fit) + length(names) * log(90))
    expect_equal(AIC(fit), -2 * loglik(fit) + 2 * length(names))
    expect_identical(nobs(fit), 90L)
  })

  test_that(paste(name, "- classes are probabilities, in decreasing size"), {
    probabilities <- class_probs(fit)
    matrix <- as.matrix(probabilities[-(1:2)])
    expect_named(probabilities, c("id", "class", paste0("prob", seq_len(ng))))
    expect_equal(rowSums(matrix), rep(1, 90))
    expect_identical(probabilities$class, max.col(matrix, "first"))
    expect_equal(class_probs(fit, data), probabilities)
    expect_false(is.unsorted(-subset(tidy(fit), part == "share")$estimate))
    if (ng > 1 && !fit$robust) {
      expect_equal(glance(fit)$entropy, 1 + sum(matrix * log(matrix), na.rm = TRUE) / (90 * log(ng)))
    }
  })

  test_that(paste(name, "- its coefficients give back its likelihood"), {
    again <- update(fit, start = coef(fit), control = seeded(max_iterations = 0))
    expect_equal(loglik(again), loglik(fit))
    expect_equal(coef(again), coef(fit), tolerance = 1e-6)
    expect_identical(coef(update(fit)), coef(fit))
  })

  test_that(paste(name, "- relabelling changes only the labels"), {
    order <- c(seq_len(ng)[-1], 1L)
    moved <- relabel_classes(fit, order)
    expect_equal(loglik(update(fit, start = coef(moved), control = seeded(max_iterations = 0))), loglik(fit))
    expect_equal(vcov(update(fit, start = moved)), vcov(moved), tolerance = 1e-3)
    expect_equal(class_probs(moved)[-(1:2)], class_probs(fit)[order + 2], ignore_attr = TRUE)
    expect_equal(class_probs(moved, data), class_probs(moved))
    expect_equal(predict(moved, data[1, ])$conf.low, predict(fit, data[1, ])$conf.low[order])
    expect_equal(fitted(moved), fitted(fit))
    expect_equal(tidy(relabel_classes(moved, order(order))), tidy(fit))
  })

  test_that(paste(name, "- every method gives a result for each row"), {
    augmented <- augment(fit)
    expect_equal(augmented$.fitted + augmented$.resid, data$y)
    expect_equal(predict(fit, type = "subject")$estimate, fitted(fit))
    expect_identical(nrow(predict(fit)), ng * nrow(data))
    expect_identical(dim(simulate(fit, 2, seed = 1)), c(nrow(data), 2L))
    expect_output(print(summary(fit)), "starts reached the best value")
    expect_s3_class(plot(fit), "ggplot")
    expect_s3_class(anova(fit), "anova")
  })

  test_that(paste(name, "- it is a plain list that survives saving"), {
    copy <- unserialize(serialize(fit, NULL, refhook = function(reference) stop("holds a reference")))
    expect_identical(copy, fit)
    expect_identical(fit$format, 1L)
    expect_identical(predict(strip_data(copy), data), predict(fit, data))
  })
}
