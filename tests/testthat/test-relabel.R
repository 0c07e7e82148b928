fit <- fit_growth(growth_data(n = 200, shares = c(5, 3, 2)), ng = 3, classmb = ~x)

test_that("another reference class gives differences of the log odds", {
  moved <- relabel_classes(fit, reference = 3)
  contrast <- c(`membership2:x` = 1, `membership3:x` = -1)
  expect_equal(coef(moved)[["membership2:x"]], sum(contrast * coef(fit)[names(contrast)]))
  variance <- drop(contrast %*% vcov(fit)[names(contrast), names(contrast)] %*% contrast)
  expect_equal(vcov(moved)["membership2:x", "membership2:x"], variance)
  expect_equal(coef(moved)[["membership1:x"]], -coef(fit)[["membership3:x"]])
  expect_identical(class_probs(moved), class_probs(fit))
  expect_equal(loglik(update(fit, start = moved)), loglik(fit))
})

test_that("names follow their classes into every result", {
  named <- relabel_classes(fit, names = c("Low", "a | <b>", "High"))
  named <- relabel_classes(named, c("High", "Low", "a | <b>"), reference = "Low")
  expect_identical(levels(class_probs(named)$class), c("High", "Low", "a | <b>"))
  expect_identical(class_probs(named)$class == "High", class_probs(fit)$class == 3)
  expect_identical(as.character(predict(named, data.frame(time = 0))$class), c("High", "Low", "a | <b>"))
  expect_output(print(summary(named)), "against class Low")
})

test_that("bad orders, names and references are refused", {
  expect_error(relabel_classes(fit, c(1, 1, 2)), "`order`", class = "trajmix_error_argument")
  expect_error(relabel_classes(fit, 1:2), "`order`", class = "trajmix_error_argument")
  expect_error(relabel_classes(fit, names = c("a", "a", "b")), "`names`", class = "trajmix_error_argument")
  expect_error(relabel_classes(fit, reference = 4), "`reference`", class = "trajmix_error_argument")
})
