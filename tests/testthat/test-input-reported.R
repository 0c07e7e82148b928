# Input that is used as far as possible, with a report or a warning.

for (column in c("y", "time", "dose")) {
  test_that(paste("a missing", column, "costs only its measurement"), {
    data <- clean
    data[c(2, 9), column] <- c(NA, NaN)
    fit <- fit_input(data, y ~ time + dose)
    expect_same_fit(fit, fit_input(clean[-c(2, 9), ], y ~ time + dose))
    reason <- paste0("missing `", column, "`")
    expect_equal(left_out(fit), data.frame(id = c(1, 3), unit = "measurement", row = c(2, 9), reason = reason))
    expect_match(printed(fit), paste0("2 measurements (", reason, ")"), fixed = TRUE)
    expect_identical(which(is.na(residuals(fit))), c(2L, 9L))
    expect_identical(which(is.na(simulate(fit)$sim_1)), c(2L, 9L))
    expect_identical(which(is.na(augment(fit)$.fitted)), c(2L, 9L))
  })
}

reasons <- c(y = "no usable measurement", x = "no value of `x`", w = "no value of `w`", site = "no value of `site`")
for (column in names(reasons)) {
  test_that(paste("a subject without any", column, "is listed"), {
    data <- altered(id = paste0("s", id), w = 1 + id %% 2, site = id %% 30)
    data[data$id == "s4", column] <- NA
    fit_to <- function(data) fit_input(data, classmb = ~x, weights = "w", cluster = "site")
    fit <- fit_to(data)
    expect_same_fit(fit, fit_to(data[data$id != "s4", ]))
    expect_equal(left_out(fit), data.frame(id = "s4", unit = "subject", row = NA_integer_, reason = reasons[[column]]))
    expect_match(printed(fit), paste0("1 subject (", reasons[[column]], ")"), fixed = TRUE)
    expect_identical(which(is.na(augment(fit)$.class)), 13:16)
  })
}

test_that("a covariate that only subjects with one visit have is not taken as typed once", {
  data <- altered(x = replace(x, id <= 30, NA))[clean$id <= 30 | clean$time == clean$id %% 4, ]
  expect_equal(nobs(fit_input(data, y ~ time + x, ng = 1, random = ~ -1)), 30)
})

test_that("labels that differ only by a full stop are pointed out", {
  data <- altered(group = replace(group, 1:8, "a."))
  expect_warning(fit_input(data, y ~ time + group), "\"a\", \"a[.]\"", class = "trajmix_warning_twin_labels")
})

test_that("empty rows are skipped", {
  fit <- fit_input(clean[c(1:8, NA, 9:240, NA), ])
  expect_same_fit(fit, fit_input())
  expect_identical(left_out(fit)$row, c(9L, 242L))
  expect_identical(which(is.na(augment(fit)$.class)), c(9L, 242L))
})

test_that("a missing value in a column that the model does not use costs nothing", {
  expect_same_fit(fit_input(altered(dose = NA)), fit_input())
})

test_that("a subject of weight zero is classified but not counted", {
  fit <- fit_input(altered(w = as.numeric(id > 5)), weights = "w")
  without <- fit_input(clean[clean$id > 5, ])
  expect_equal(logLik(fit), logLik(without))
  expect_equal(class_probs(fit), class_probs(without, clean), tolerance = 1e-4)
})

test_that("aliased terms are named and dropped", {
  data <- altered(months = 12 * time, twice = 2 * x, sex = "f")
  fit <- fit_input(data, y ~ time + months + sex, classmb = ~ x + twice)
  expect_same_fit(fit, fit_input(classmb = ~x))
  for (name in c("`months`", "`sex`", "`twice`")) expect_match(printed(fit), name, fixed = TRUE)
})

warned <- list(
  repeated_time = list(quote(fit_input(clean[c(1:240, 6, 30), ])), "`time` is repeated within subjects 2, 8"),
  separation = list(quote(fit_input(altered(sign = truth), classmb = ~sign)), "sign"),
  small_class = list(quote(fit_input(altered(y = y + 100 * time * (id <= 2)))), "class 2"),
  piled = list(quote(fit_input(altered(y = pmin(y, quantile(y, 0.8))))), "20% .* `y` .* ceiling"),
  twin_labels = list(quote(fit_input(altered(group = replace(group, 1:8, "A ")), y ~ time + group)), "`group`.*\"A \""),
  not_identified = list(quote(fit_input(altered(early = id == 1), y ~ time + early)), "early"),
  not_converged = list(quote(fit_input(random = ~time, ng = 3, control = seeded(max_iterations = 1))), "not converge"),
  few_clusters = list(quote(fit_input(altered(site = id %% 3), cluster = "site")), "3 clusters")
)
for (cause in names(warned)) {
  test_that(paste("the fit warns, and says so when printed:", cause), {
    expect_warning(fit <- eval(warned[[cause]][[1]]), warned[[cause]][[2]], class = paste0("trajmix_warning_", cause))
    expect_match(printed(fit), warned[[cause]][[2]])
  })
}

test_that("a short search warns exactly when one start alone reached the best value", {
  alone <- vapply(1:6, function(seed) {
    data <- growth_data(100, seed, shares = rep(1, 8), visits = 4, irregular = TRUE)
    warned <- FALSE
    fit <- suppressWarnings(withCallingHandlers(
      fit_input(data, ng = 5, control = seeded(starts = 1)),
      trajmix_warning_not_replicated = function(warning) warned <<- TRUE
    ))
    expect_identical(warned, sum(starts(fit)$best) == 1)
    expect_identical(grepl("Only one of [0-9]+ starts", printed(fit)), warned)
    warned
  }, NA)
  expect_true(any(alone))
})
