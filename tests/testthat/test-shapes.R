shaped <- withr::with_seed(1, {
  data <- expand.grid(time = 2000:2005, id = 1:150)
  year <- data$time - 2002.5
  curves <- cbind(0, 4 + 0.6 * year, 8 + 0.4 * year^2)
  transform(data, y = curves[cbind(seq_along(year), cut(id, c(0, 70, 120, 150)))] + rnorm(900))
})
fit_shaped <- function(order) fit_gbtm(y ~ 1, shaped, "id", "time", 3, order = order, control = seeded())

test_that("both methods find the orders, and BIC the best of all", {
  orders <- unique(t(apply(expand.grid(0:2, 0:2, 0:2), 1, sort)))
  lowest <- min(apply(orders, 1, function(order) BIC(fit_shaped(order))))
  for (method in c("BIC", "backward")) {
    shapes <- select_shapes(fit_shaped(1), method)
    expect_identical(shapes$orders, list(y = 0:2))
    expect_equal(BIC(shapes$fit), lowest)
    expect_equal(BIC(update(shapes$fit)), lowest)
    expect_output(print(shapes), "Orders of y: 0, 1, 2")
    expect_gt(nrow(ggplot2::layer_data(plot(shapes))), 0)
  }
  estimates <- tidy(fit_shaped(3))
  expect_equal(tidy(shapes)$p.value[2], max(estimates$p.value[estimates$term == "I(time^3)"]), tolerance = 1e-3)
})

test_that("orders keep within their limits, and a structural zero stays", {
  expect_identical(select_shapes(fit_shaped(2), min_order = 1, max_order = 2)$orders, list(y = c(1L, 1L, 2L)))
  counts <- transform(shaped[shaped$time < 2003, ], y = round(pmax(y, 0)) * (id > 70))
  fit <- fit_gbtm(y ~ 1, counts, "id", "time", 3, order = c(-1, 1, 1), family = poisson(), control = seeded())
  expect_identical(tidy(select_shapes(fit, "backward"))$orders[1], "-1 2 2")
  expect_error(select_shapes(fit_growth()), "group-based")
})
