# Each value tells its subject (hundreds) and wave, and the columns are in alphabetical order.
numbered <- function(stem, waves, add = 0) {
  columns <- stats::setNames(lapply(waves, function(wave) 100 * 1:3 + wave + add), paste0(stem, waves))
  as_frame(columns[sort(names(columns))])
}
wide <- cbind(ID = c("c", "a", "b"), age = c(30, 40, 50), numbered("Y", 1:12), numbered("T", 1:12, 0.5))

# The long form of a variable whose waves are the arguments.
joined <- function(...) {
  waves <- list(...)
  from_wide(as_frame(stats::setNames(waves, paste0("Y", seq_along(waves)))), "Y", seq_along(waves))$y
}

test_that("stems, ranges and vectors all agree with reshape()", {
  y <- paste0("Y", 1:12)
  t <- paste0("T", 1:12)
  expected <- stats::reshape(wide, list(t, y), c("time", "y"), "wave", "ID", direction = "long")
  expected <- expected[order(match(expected$ID, wide$ID)), c("ID", "wave", "time", "y", "age")]
  expected <- as_frame(lapply(expected, unname))
  expect_identical(from_wide(wide, "Y", "T", subject = "ID"), expected)
  expect_identical(from_wide(wide, "Y1-Y12", "T1 - T12", subject = "ID"), expected)
  expect_identical(from_wide(wide, y, t, subject = "ID"), expected)
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  expect_identical(from_wide(tibble::as_tibble(wide), y, "T", subject = "ID"), expected)
  expect_identical(from_wide(data.table::as.data.table(wide), "Y", t, subject = "ID"), expected)
})

test_that("wide data give the same fit as the long data that they came from", {
  data <- clean[-c(2, 9), c("id", "time", "x", "dose", "y")]
  spread <- stats::reshape(data, v.names = c("y", "dose"), direction = "wide")
  long <- from_wide(spread, "y.", 0:3, list(dose = "dose."))
  expect_named(long, c("id", "wave", "time", "y", "dose", "x"))
  expect_same_fit(fit_input(long, y ~ time + dose, classmb = ~x), fit_input(data, y ~ time + dose, classmb = ~x))
})

test_that("stems are taken literally, and ranges keep their zeros", {
  for (stem in c("_", "X_", "a.(b ", "", "sf36_")) {
    data <- numbered(stem, c(0, 6, 12))
    expect_identical(from_wide(data, stem, 1:3)$y[1:4], c(100, 106, 112, 200))
  }
  expect_identical(from_wide(data.frame(Y09 = 1, Y10 = 2), "Y09-Y10", 1:2)$y, c(1, 2))
  expect_identical(from_wide(numbered("sf36_", 9:10), "sf36_9-sf36_10", 1:2)$y[1:2], c(109, 110))
})

test_that("outcomes may skip waves", {
  data <- cbind(numbered("Y", 1:3), numbered("Z", c(1, 3)))
  long <- from_wide(data, list("Y", z = "Z"), c(0, 6, 12))
  expect_named(long, c("id", "wave", "time", "Y", "z"))
  expect_identical(long$z[1:4], c(101, NA, 103, 201))
  expect_identical(from_wide(data, list(Y = "Y", z = c("Z1", NA, "Z3")), c(0, 6, 12)), long)
})

test_that("outcomes may have their own times and covariates", {
  data <- cbind(wide, numbered("Z", c(2, 5)), a = 1:3, b = 4:6)
  long <- from_wide(data, list(y = "Y", z = "Z"), list(z = c(10, 20), y = "T"), list(x = c("a", "b")))
  expect_identical(long$time_y, long$y + 0.5)
  measured <- long[!is.na(long$z), ]
  expect_identical(measured$z, 100 * measured$id + c(2, 5))
  expect_identical(measured$time_z, rep(c(10, 20), 3))
  expect_identical(measured$x, c(1L, 4L, 2L, 5L, 3L, 6L))
})

test_that("waves that do not match are refused", {
  expect_refused(from_wide(wide, "Y", 1:11), "waves", "`time` has 11 waves; `outcome` has 12")
  expect_refused(from_wide(wide[names(wide) != "T3"], "Y", "T"), "waves", "1, 2, 4")
  expect_refused(from_wide(wide[names(wide) != "Y3"], "Y", "T"), "waves", "1, 2, 4")
  expect_refused(from_wide(cbind(wide, numbered("X", 0:11)), "Y", "T", "X"), "waves", "`X` has 12 waves .0, 1")
  expect_refused(from_wide(wide, list(y = "Y", z = "T1-T6"), 1:12), "waves", "`outcome.z` has 6")
  expect_refused(from_wide(wide, "Y", list(y = 1:12), list(x = "T1-T6")), "waves", "`covariates.x` has 6")
  expect_refused(from_wide(wide, sort(paste0("Y", 1:12)), 1:12), "waves", "alphabetical")
})

test_that("unclear arguments are refused", {
  expect_refused(from_wide(wide, "Y"), "argument", "`time`")
  expect_refused(from_wide(wide, no_such_object, 1:12), "argument", "in quotes")
  expect_refused(from_wide(wide, "y", "T"), "column", "`y`, which `data` lacks")
  expect_refused(from_wide(wide, "Y1-Y13", 1:13), "column", "`Y13`")
  expect_refused(from_wide(wide, "Y1", 1:3), "column", "ambiguous")
  expect_refused(from_wide(cbind(wide, Y01 = 1), "Y", "T"), "column", "ambiguous")
  expect_refused(from_wide(cbind(wide, Y2 = 1), "Y", "T"), "column", "more than one column named `Y2`")
  expect_refused(from_wide(wide, c("Y1", "Y1"), 1:2), "argument", "\"Y1\" more than once")
  expect_refused(from_wide(wide, "Y1-Y2", c(1, NA)), "argument", "one time for each wave")
  expect_refused(from_wide(wide, "Y", 1:12, "T1-T12"), "argument", "Name each variable")
  expect_refused(from_wide(wide, "Y", list(z = "T")), "argument", "each outcome: `y`")
  expect_refused(from_wide(wide, list(time = "Y"), "T"), "argument", "two columns named `time`")
})

test_that("ids are kept exactly, and must be present and distinct", {
  with_ids <- function(id) from_wide(cbind(wide, id = id), "Y", "T")$id
  expect_identical(with_ids(1e15 + 3:1), rep(1e15 + 3:1, each = 12))
  expect_refused(with_ids(c(7, 8, 7)), "repeated_subject", "`id` is 7 in rows 1, 3")
  expect_refused(with_ids(c("a", "", "b")), "id", "missing in row 2")
})

test_that("other columns are never lost", {
  data <- cbind(wide, time = 7:9)
  data$scores <- matrix(1:6, 3)
  expect_warning(long <- from_wide(data, "Y", "T"), "`time` to `time_data`", class = "trajmix_warning_renamed")
  expect_identical(long$time_data, rep(7:9, each = 12))
  expect_identical(long$scores[13, ], c(2L, 5L))
  long <- from_wide(cbind(wide, age = 1), "Y", "T")
  expect_identical(unlist(long[1, names(long) == "age"], use.names = FALSE), c(30, 1))
})

test_that("numbers spoilt to text are refused, by column, row and value", {
  expect_refused(joined(1:2, c("3", ".")), "not_numeric", "`Y2`.*\"[.]\", in row 2")
  expect_refused(joined(1:2, factor(c("3", "."))), "not_numeric", "`Y2`.*\"[.]\", in row 2")
  expect_refused(joined(c(".", "1"), c("3", ".")), "not_numeric", "`Y1`.*\"[.]\", in row 1")
  expect_refused(joined(c("1", "2"), c(".", ".")), "not_numeric", "`Y2`.*\"[.]\", in row 1")
  expect_refused(from_wide(data.frame(Y1 = 1, T1 = "2020-01-01"), "Y", "T"), "not_numeric", "`T1`.*as.Date")
})

test_that("empty waves take the kind of the others", {
  day <- as.Date("2020-03-01")
  expect_identical(joined(NA, day, ""), day + c(NA, 0, NA))
  expect_identical(joined(NA, factor("a")), factor(c(NA, "a")))
  expect_identical(joined(" ", 2.5), c(NA, 2.5))
  expect_identical(joined(NA, NA), c(NA_real_, NA))
})

test_that("dates and durations keep their meaning", {
  noon <- as.POSIXct("2020-03-01 12:00", "Asia/Tokyo")
  expect_identical(joined(noon, noon + 60), noon + c(0, 60))
  expect_identical(joined(.difftime(1, "days"), .difftime(1, "weeks")), .difftime(c(1, 7), "days"))
  days <- as.Date("2020-03-01") + 0:11
  expect_identical(from_wide(wide, "Y", days)$time, rep(days, 3))
  expect_refused(joined(days[1], 5), "column", "`Y1` holds dates and `Y2` holds numbers")
  expect_refused(joined(days[1], noon), "column", "date-times")
})

test_that("factors are joined by label", {
  expect_identical(joined(factor(c("b", "c")), factor(c("a", "c")), c("d", "")), factor(c("b", "a", "d", "c", "c", NA)))
  grades <- c("low", "mid", "high")
  expect_identical(joined(ordered("high", grades[-2]), ordered("mid", grades)), ordered(c("high", "mid"), grades))
  expect_refused(joined(ordered("low", grades), ordered("low", rev(grades))), "column", "levels disagree")
})

test_that("each labelled column has its own missing values", {
  skip_if_not_installed("haven")
  first <- haven::labelled_spss(c(9, 99), c(refused = 9), na_values = 9)
  second <- haven::labelled_spss(c(9, 99), c(refused = 99), na_range = c(90, Inf))
  expect_identical(expect_silent(joined(first, second)), c(NA, 9, 99, NA))
  data <- as_frame(list(Y1 = 1:2, risk = first))
  expect_identical(from_wide(data, "Y", 0)$risk, c(NA, 99))
  expect_warning(
    joined(haven::labelled(1, c(yes = 1)), haven::labelled(2, c(yes = 2))), "\"yes\"",
    class = "trajmix_warning_recoded"
  )
})
