data <- growth_data()
small <- fit_growth(data, y ~ time)
large <- fit_growth(data, y ~ time + x, mixture = ~time)

test_that("anova() gives the likelihood ratio test, in either order", {
  table <- anova(large, small)
  statistic <- 2 * (loglik(large) - loglik(small))
  expect_identical(rownames(table), c("small", "large"))
  expect_equal(table$Chisq[2], statistic)
  expect_equal(table$`Pr(>Chisq)`[2], pchisq(statistic, 1, lower.tail = FALSE))
})

test_that("with one fit it tests each term across classes", {
  table <- anova(large)
  slopes <- c("class1:time", "class2:time")
  expect_identical(table$Df, c(2L, 1L))
  wald <- drop(coef(large)[slopes] %*% solve(vcov(large)[slopes, slopes], coef(large)[slopes]))
  expect_equal(table["time", "Chisq"], wald)
})

test_that("with clusters the statistic is scaled, so that copies of subjects count once", {
  copies <- rbind(transform(data, pair = id), transform(data, pair = id, id = id + 1000))
  test <- function(data) {
    adjusted <- fit_growth(data, y ~ time + x, mixture = ~time, cluster = "pair")
    anova(fit_growth(data, cluster = "pair"), adjusted)$Chisq[2]
  }
  expect_equal(test(copies), test(transform(data, pair = id)), tolerance = 1e-4)
  expect_error(
    anova(small, update(large, data = copies[1:600, ], cluster = "pair")),
    class = "trajmix_error_not_comparable"
  )
})

test_that("fits on different rows, outcomes or numbers of classes are refused", {
  others <- list(
    fit_growth(data[-1, ]), fit_growth(data, log(y + 10) ~ time),
    fit_growth(transform(data, w = id), weights = "w")
  )
  for (other in others) {
    for (compare in list(anova, AIC, BIC)) {
      expect_error(compare(large, other), "different rows", class = "trajmix_error_not_comparable")
    }
  }
  one <- update(small, ng = 1)
  expect_error(anova(one, small), "`ng`", class = "trajmix_error_not_comparable")
  expect_error(anova(small, small), "not nested", class = "trajmix_error_not_comparable")
  expect_equal(BIC(one, small), data.frame(df = c(6, 9), BIC = c(BIC(one), BIC(small)), row.names = c("one", "small")))
})

test_that("a fit with more parameters in all, but fewer in one part, is not nested", {
  data <- growth_data()
  expect_error(
    anova(fit_growth(data, classmb = ~group), fit_growth(data, y ~ time + x + dose)),
    class = "trajmix_error_not_comparable"
  )
})
