# A fit stands alone: it can be refitted, stripped and saved.

# Its formula, constant, function and data are all gone once it returns.
fit_in_function <- function(data) {
  ballast <- numeric(1e6)
  knot <- 1.5
  after <- function(time) pmax(time - knot, 0)
  formula <- log(y) ~ splines::ns(dose, 2) + time + after(time) + group
  fit_lcmm(formula, data, "id", "time", 2, mixture = ~time, classmb = ~ scale(x), control = seeded(starts = 6))
}

test_that("update() gives the fit of the changed call", {
  fit <- fit_lcmm(y ~ time, clean, "id", ng = 2, control = seeded(starts = 6))
  expect_identical(coef(update(fit)), coef(fit))
  expect_same_fit(update(fit, ng = 1), fit_input(ng = 1))
  expect_same_fit(update(fit, . ~ . + dose), fit_input(fixed = y ~ time + dose))
  expect_same_fit(update(fit, fixed = log(.) ~ .), fit_input(fixed = log(y) ~ time))
  expect_same_fit(update(fit, random = ~ . + time, classmb = ~x), fit_input(random = ~time, classmb = ~x))
  expect_same_fit(update(fit, mixture = ~ . - time), fit_input(mixture = ~1))
  expect_same_fit(update(fit, data = clean[1:200, ]), fit_input(clean[1:200, ]))
  expect_same_fit(update(update(fit, cluster = "id"), cluster = NULL), fit)
  expect_same_fit(update(update(fit, ng = 1), . ~ . + dose), fit_input(fixed = y ~ time + dose, ng = 1))
  expect_identical(deparse1(update(fit, ng = 2)$call), deparse1(fit$call))
  expect_refused(update(fit, nwg = TRUE), "argument", "proportional")
})

test_that("update() never takes data that have changed", {
  visits <- clean
  fit <- fit_lcmm(y ~ time, visits, "id", control = seeded())
  visits$y <- rev(visits$y)
  expect_identical(coef(update(fit)), coef(fit))
  expect_refused(update(fit, . ~ . + dose), "column", "Pass `data` to add `dose`")
})

test_that("a fit holds no environment and no unused column", {
  fit <- fit_in_function(altered(note = "confidential"))
  bytes <- serialize(fit, NULL)
  expect_lt(length(bytes), 1e5)
  expect_length(grepRaw("confidential", bytes), 0)
  expect_identical(coef(update(fit)), coef(fit))
})

test_that("strip_data() leaves no subject's value, and a fit that predicts", {
  data <- altered(id = factor(paste0("patient", id)), y = replace(y, 1:5, NA))[c(1:240, 9), ]
  expect_warning(fit <- do.call(fit_in_function, list(data)), class = "trajmix_warning_repeated_time")
  stripped <- strip_data(fit)
  bytes <- serialize(stripped, NULL)
  expect_length(grepRaw("patient", bytes), 0)
  for (value in data[20, c("y", "x", "dose")]) {
    expect_length(grepRaw(writeBin(value, raw(), endian = "big"), bytes, fixed = TRUE), 0)
  }
  expect_identical(tidy(stripped), tidy(fit))
  expect_identical(glance(stripped), glance(fit))
  expect_match(printed(summary(stripped)), "59 subjects")
  expect_identical(predict(stripped, data, type = "subject"), predict(fit, data, type = "subject"))
  for (method in c(predict, class_probs, fitted, ranef, augment, simulate, update, left_out)) {
    expect_refused(method(stripped), "stripped", "strip_data")
  }
  expect_same_fit(update(stripped, data = clean), fit_in_function(clean))
})

test_that("a saved fit predicts and refits in a new R process", {
  skip_if_not(file.exists(system.file("Meta", package = "trajmix")), "trajmix is not installed")
  fit <- fit_in_function(clean)
  use <- function(fit, new) {
    types <- c("mean", "population", "subject", "prior", "posterior")
    c(lapply(types, function(type) predict(strip_data(fit), new, type = type)), list(coef(update(fit, ng = 1))))
  }
  environment(use) <- globalenv()
  file <- withr::local_tempfile(fileext = ".rds")
  script <- withr::local_tempfile(fileext = ".R")
  saveRDS(list(use, fit, clean[5:8, ]), file)
  writeLines("library(trajmix); f <- commandArgs(TRUE); x <- readRDS(f); saveRDS(x[[1]](x[[2]], x[[3]]), f)", script)
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), shQuote(c(script, file))), 0L)
  expect_equal(readRDS(file), use(fit, clean[5:8, ]))
})
