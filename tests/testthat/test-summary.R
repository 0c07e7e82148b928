# The number of starts may differ between processors, by rounding.
without_counts <- function(lines) sub("[0-9]+ of [0-9]+ starts", "some starts", lines)

test_that("a summary reads like a results table", {
  fit <- fit_lcmm(log(bili) ~ year + sex, pbc, "id",
    ng = 2, mixture = ~year, random = ~year, classmb = ~age, covariance = "proportional",
    control = seeded()
  )
  expect_snapshot(summary(fit), transform = without_counts)
})

test_that("printing shows what was left out and dropped", {
  fit <- fit_lcmm(log(chol) ~ year + day, pbc, "id", "year", control = seeded())
  expect_snapshot(fit, transform = without_counts)
})

test_that("numbers keep their whole digits and three significant ones", {
  expect_identical(
    significant(c(12345.6, 0.9996, -0.012345, 0, 1.234e-7, NA, Inf), 3),
    c("12346", "1.00", "-0.0123", "0", "1.23e-07", "", "Inf")
  )
})
