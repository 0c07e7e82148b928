test_that("wide and long data give the same sequences, in any order", {
  set.seed(1)
  x <- with_ragged_ends(random_states(12, 11))
  x[, 1] <- "a"
  x[1, ] <- "b"
  wide <- data.frame(id = 1e15 + 1:12, x)[c(1, 12:2)]
  wide$X3 <- factor(wide$X3, letters[4:1])
  long <- data.frame(id = wide$id, month = 6 * c(col(x)), state = c(replace(x, is.na(x), " ")))
  from_wide <- as.matrix(state_sequences(wide, "id", "X"))
  from_long <- as.matrix(state_sequences(long[sample(nrow(long)), ], "id", "state", "month"))
  expect_equal(unname(from_long[rownames(from_wide), ]), unname(from_wide))
  expect_equal(unname(from_wide[5, !is.na(from_wide[5, ])]), row_states(x[5, ]))
  expect_equal(colnames(from_long), as.character(6 * 1:11))
  expect_equal(rownames(from_wide)[2], "1000000000000002")
})

test_that("missing states at the start, in the middle and at the end have their own rules", {
  data <- data.frame(rbind(c(NA, "a", NA, NA, "b", NA), NA, "a"))
  rows <- function(...) state_rows(state_sequences(data, state = "X", ...))
  expect_equal(rows(), c("?a??b", "", "aaaaaa"))
  expect_equal(rows(missing_start = "drop", missing_end = "state")[1:2], c("a??b?", "??????"))
  expect_equal(rows(missing_middle = "drop")[1], "?ab")
  expect_equal(rows(missing_middle = "carry")[1], "?aaab")
  expect_equal(rows(missing_end = "carry")[1], "?a??bb")
  expect_equal(rows(fill = "h", periods = 4), c("hahh", "hhhh", "aaaa"))
})

test_that("channels stay in step", {
  data <- data.frame(id = 1, time = 1:4, care = c("a", NA, NA, "b"), work = c("x", "y", NA, NA))
  x <- state_sequences(data, "id", c("care", "work"), "time", missing_middle = "drop")
  expect_equal(state_rows(x), "a+x?+yb+?")
  x <- state_sequences(data, "id", c("care", "work"), "time", fill = list(care = "h"))
  expect_equal(state_rows(x), "a+xh+yh+?b+?")
})

test_that("dated spells give what a diary of every day gives", {
  set.seed(2)
  origins <- as.Date(c("2020-01-31", "2019-11-30", "2020-02-29", "2021-06-15", "2099-12-31"))
  exits <- origins + c(400, 100, 170, 45, 400)
  id <- rep(1:5, each = 14)
  spells <- data.frame(id, index = origins[id], exit = exits[id], state = sample(c("a", "b", "c"), 70, TRUE))
  spells$from <- spells$index + sample(-20:200, 70, TRUE)
  spells$to <- spells$from + stats::rgeom(70, 0.1)
  month_after <- function(date, months) {
    firsts <- seq(as.Date(format(date, "%Y-%m-01")), by = "month", length.out = months + 2)[months + 1:2]
    min(firsts[1] + as.integer(format(date, "%d")) - 1, firsts[2] - 1)
  }
  diary <- function(i, period, unit, rule) {
    edge <- function(n) if (unit == "week") origins[i] + 7 * n else month_after(origins[i], n)
    days <- seq(as.numeric(edge(period - 1)), as.numeric(edge(period)) - 1)
    days <- days[days <= exits[i]]
    own <- spells[spells$id == i, ]
    is_in <- outer(days, as.numeric(own$from), `>=`) & outer(days, as.numeric(own$to), `<=`)
    time <- vapply(c("c", "a", "b"), function(state) sum(rowSums(is_in[, own$state == state, drop = FALSE]) > 0), 0)
    time <- c(time, h = sum(rowSums(is_in) == 0))
    if (length(days) == 0) "" else names(which.max(if (rule == "longest") time else time > 0))
  }
  for (unit in c("week", "month")) {
    for (rule in c("priority", "longest")) {
      x <- state_sequences(spells, "id", "state", "from", "to",
        unit = unit, origin = "index", exit = "exit", periods = 8, rule = rule, priority = c("c", "a"), fill = "h"
      )
      expected <- outer(1:5, 1:8, Vectorize(function(i, period) diary(i, period, unit, rule)))
      expect_equal(state_rows(x), apply(expected, 1, paste, collapse = ""))
    }
  }
  expect_true(all(which(spells$to < spells$index | spells$from > spells$exit) %in% left_out(x)$row))
})

test_that("the ends of spells and periods are exact", {
  rows <- function(data, ...) state_rows(state_sequences(data, "id", "state", "from", ...))
  spells <- data.frame(id = 1, state = c("a", "b"), from = c(1, 3), to = c(3, 5))
  expect_equal(rows(spells, "to", stop_included = FALSE), "aabb")
  expect_equal(rows(spells, "to", rule = "last", priority = "b"), "aabbb")
  expect_equal(rows(transform(spells, from = from / 10, to = to / 10), "to", unit = 0.1), "aabb")
  expect_equal(rows(spells, unit = 5, rule = "first"), "a")
  expect_equal(rows(spells, unit = 5, rule = "last"), "b")
  expect_equal(rows(spells[c(1, 2, 2), ], unit = 5, rule = "longest"), "b")
  expect_equal(rows(transform(spells, begin = 2), origin = 0, unit = 1, entry = "begin", fill = "h"), "??hb")
  # The clocks go forward between these.
  spells$from <- as.POSIXct(c("2021-03-27 23:30", "2021-03-29 00:10"), tz = "Europe/Paris")
  expect_equal(rows(spells, unit = "day"), "a?b")
  spells$from <- as.Date(c("2021-03-31", "2021-04-01"))
  expect_equal(rows(spells, unit = "quarter"), "ab")
})

test_that("an absorbing state lasts, and a subject with no record is kept", {
  data <- data.frame(
    id = c(1, 1, 2, 3, 4, 4), state = c("a", "d", NA, "d", "d", "a"), from = c(1, 2, NA, -3, 2, 4),
    to = c(2, NA, NA, NA, NA, 4)
  )
  build <- function() state_sequences(data, "id", "state", "from", "to", origin = 1, fill = "h", absorbing = "d")
  expect_warning(x <- build(), "subject 4", class = "trajmix_warning_after_absorbing")
  expect_equal(state_rows(x), c("addd", "hhhh", "dddd", "hddd"))
  expect_output(print(x), "a 1 > d 3")
})

test_that("labelled states keep their labels and their missing values", {
  skip_if_not_installed("haven")
  code <- function(values) haven::labelled_spss(values, c(w = 1, i = 2), na_values = 9)
  wide <- data.frame(id = 1:2, s1 = code(c(1, 9)), s2 = code(c(2, 2)))
  expect_equal(state_rows(state_sequences(wide, "id", "s")), c("wi", "?i"))
})

test_that("bad records are named", {
  data <- data.frame(id = c(1, 1, 2), state = c("a", "b", "a"), from = as.Date("2020-01-01") + c(0, 2, 9))
  build <- function(data, ..., unit = "week") state_sequences(data, "id", "state", "from", ..., unit = unit)
  expect_error(build(data), "subject 1.*priority", class = "trajmix_error_several_states")
  expect_error(build(data, priority = "B"), "`priority` has \"B\"")
  expect_error(build(data, unit = NULL), "unit = \"week\"")
  expect_error(build(data, origin = 0), "one kind")
  expect_error(build(data, states = "a"), "row 2", class = "trajmix_error_new_level")
  expect_error(build(transform(data, from = format(from))), class = "trajmix_error_not_numeric")
  expect_error(build(transform(data, to = from - c(0, 1, 0)), "to"), "before `from` in row 2")
  expect_error(build(transform(data, to = from + c(0, NA, 0)), "to"), "missing in row 2")
  expect_error(build(transform(data, from = from + c(0, 0, 1e6))), class = "trajmix_error_limit")
  expect_error(build(transform(data, state = c("a", ".", "a"))), "row 2", class = "trajmix_error_missing_code")
  expect_error(build(transform(data, index = from), origin = "index"), class = "trajmix_error_varies_within_subject")
  expect_warning(build(transform(data, state = c("a", "a", "A "))), class = "trajmix_warning_twin_labels")
  expect_error(state_sequences(transform(data, other = state), "id", c("state", "other")), "several for subject 1")
})

test_that("tidy() gives the sequences in long form", {
  visits <- data.frame(who = c("b", "b", "b", "a"), week = c(1, 2, 3, 1), place = c("home", "ward", "home", "ward"))
  expect_equal(
    tidy(state_sequences(visits, "who", "place", "week")),
    data.frame(who = visits$who, period = visits$week, state = visits$place)
  )
})
