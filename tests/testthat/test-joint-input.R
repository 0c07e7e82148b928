cohort <- cohort_data(n = 80)
visits <- cohort[c("id", "time", "y")]
events <- one_row_each(cohort)[c("id", "entry", "exit", "dead", "status", "x")]
plain <- fit_cohort(cohort)
causes <- fit_cohort(cohort, Surv(exit, status) ~ x)

changed <- function(...) {
  eval(substitute(altered(..., data = cohort)), parent.frame())
}

apart <- function(events, data = visits, ...) {
  fit_cohort(data, ..., event_data = events)
}

test_that("every coding of the status gives the same fit, and the counts are printed", {
  expect_same_fit(fit_cohort(cohort, survival::Surv(time = exit, event = status > 0) ~ x), plain)
  expect_same_fit(fit_cohort(changed(dead = 1 - dead), censored = 1), plain)
  living <- c("alive", "lost")
  expect_same_fit(fit_cohort(changed(dead = ifelse(dead, "died", living[1 + z])), censored = living), plain)
  expect_match(printed(plain), paste(sum(events$dead), "events,", sum(!events$dead), "censored"))
  expect_match(printed(causes), paste(sum(events$status == 1), "of cause 1,", sum(events$status == 2), "of cause 2"))

  labels <- c("none", "stroke", "death")
  data <- changed(status = factor(labels[status + 1], c("unused", rev(labels))))
  named <- fit_cohort(data, Surv(exit, status) ~ x, censored = "none")
  expect_same_fit(named, causes)
  expect_equal(coef(named)[["stroke:hazard:x"]], coef(causes)[["cause 1:hazard:x"]], tolerance = 1e-4)
  uncensored <- fit_cohort(changed(status = 1 + id %% 2), Surv(exit, status) ~ 1, censored = NA)
  expect_match(printed(uncensored), "40 of cause 1, 40 of cause 2, 0 censored")
})

test_that("an ambiguous status is refused", {
  for (coded in list(cohort$dead + 1, ifelse(cohort$dead, "yes", "no"), factor(cohort$status), cohort$dead - 1)) {
    expect_refused(fit_cohort(changed(dead = coded)), "status", "`dead`.*`censored =`")
  }
  expect_refused(fit_cohort(changed(dead = ifelse(dead, "yes", "no")), censored = "No"), "argument", "\"no\", \"yes\"")
  expect_refused(fit_cohort(changed(dead = FALSE)), "no_events", "`dead`")
  expect_refused(fit_cohort(cohort, Surv(dead, exit) ~ 1), "status", "`exit`")
  expect_refused(class_probs(causes, changed(status = 3), given = "everything"), "new_level", "`status` has value 3")
})

test_that("labelled columns keep their labels and their missing values", {
  labelled <- function(x, ...) structure(x, ..., class = c("haven_labelled_spss", "haven_labelled"))
  labels <- c(alive = 1, stroke = 2, death = 3, unknown = 9)
  data <- changed(
    status = labelled(replace(status + 1, id == 1, 9), labels = labels, na_values = 9),
    exit = labelled(replace(exit, id == 2, -99), na_values = -99)
  )
  reference <- fit_cohort(cohort[cohort$id > 2, ], Surv(exit, status) ~ x)
  fit <- fit_cohort(data, Surv(exit, status) ~ x, censored = "alive")
  expect_same_fit(fit, reference)
  expect_true(all(c("stroke:hazard:x", "death:hazard:x") %in% names(coef(fit))))
  expect_identical(left_out(fit)$reason, c("no value of `status`", "no value of `exit`"))
  own <- lapply(data[names(events)], function(x) `attributes<-`(unclass(x)[!duplicated(data$id)], attributes(x)))
  expect_same_fit(apart(as_frame(own), visits, Surv(exit, status) ~ x, censored = 1), reference)
})

test_that("impossible event times are refused, by subject", {
  expect_refused(fit_cohort(changed(dead = dead & time > 0)), "varies_within_subject", "`dead`")
  expect_refused(fit_cohort(cohort, Surv(exit, dead) ~ dose), "varies_within_subject", "`dose`.*start_stop")
  expect_refused(fit_cohort(changed(exit = sub(".", ",", exit, fixed = TRUE))), "not_numeric", "`exit`")
  delayed <- Surv(entry, exit, dead) ~ 1
  never_at_risk <- changed(entry = ifelse(id == 7, exit, entry))
  expect_refused(fit_cohort(never_at_risk, delayed), "event_time", "not after `entry` for subject 7")
  expect_refused(fit_cohort(changed(entry = -entry), delayed), "event_time", "negative")
  expect_refused(fit_cohort(cohort, Surv(exit, entry, type = "interval2") ~ 1), "event_time", "is before `exit`")
  expect_refused(fit_cohort(cohort, hazard = "splines", knots = c(0, 2, 4)), "argument", "cover the follow-up")
})

test_that("formulas that would mean something else are refused", {
  expect_refused(fit_cohort(cohort, exit ~ x), "formula", "Surv")
  expect_refused(fit_cohort(cohort, Surv(exit, dead, type = "left") ~ x), "formula", "interval2")
  expect_refused(fit_cohort(cohort, Surv(exit, status) ~ cause(x)), "formula", "own effects")
  expect_refused(fit_cohort(cohort, Surv(exit, dead) ~ strata(z)), "formula", "strata")
  expect_refused(fit_cohort(cohort, Surv(exit, dead) ~ mixture(x):z), "formula", "whole terms")
  expect_refused(fit_cohort(cohort, hazard = c("weibull", "splines")), "argument", "1 cause")
  expect_refused(fit_cohort(cohort, hazardtype = "PH"), "argument", "hazardtype")
})

test_that("the unit of event times changes only the unit of the baseline", {
  for (hazard in c("weibull", "piecewise", "splines")) {
    reference <- fit_cohort(cohort, Surv(entry, exit, dead) ~ x, hazard = hazard, baseline = "proportional")
    for (unit in c(1e6, 1e-6)) {
      fit <- update(reference, data = changed(entry = entry * unit, exit = exit * unit))
      expect_same_fit(fit, reference, sum(events$dead) * log(unit))
      power <- grepl("scale", names(coef(fit))) - grepl("rate|weight", names(coef(fit)))
      expect_equal(unname(coef(fit) / unit^power), unname(coef(reference)), tolerance = 1e-3)
      expect_equal(unname(sqrt(diag(vcov(fit))) / unit^power), unname(sqrt(diag(vcov(reference)))), tolerance = 1e-2)
    }
  }
})

test_that("durations are read in their unit, and dates only as differences", {
  data <- changed(began = as.Date("2001-01-01") + id, exit = as.difftime(exit, units = "days"))
  data$ended <- data$began + cohort$exit
  expect_same_fit(fit_cohort(data), plain)
  expect_same_fit(fit_cohort(data, Surv(ended - began, dead) ~ x), plain)
  expect_refused(fit_cohort(data, Surv(ended, dead) ~ x), "event_time", "holds dates")
  data$entry <- as.difftime(data$entry / 7, units = "weeks")
  expect_refused(fit_cohort(data, Surv(entry, exit, dead) ~ x), "event_time", "`entry` counts weeks")
})

test_that("covariates far from zero, or on any scale, leave a readable baseline", {
  middle <- quantile(events$x, 0.5, type = 1, names = FALSE)
  for (hazard in c("weibull", "piecewise")) {
    for (baseline in c("class", "proportional")) {
      centred <- changed(x = x - middle)
      reference <- fit_cohort(centred, Surv(exit, dead) ~ mixture(x), hazard = hazard, baseline = baseline)
      fit <- update(reference, data = changed(x = x + 2010 - middle))
      expect_equal(tidy(fit), tidy(reference), tolerance = 1e-4)
      expect_match(printed(fit), "reported at x = 2010")
      expect_equal(loglik(update(fit, start = coef(fit), control = seeded(max_iterations = 0))), loglik(fit))
    }
  }
  cubic <- Surv(exit, dead) ~ x + I(x^2) + I(x^3)
  fit <- fit_cohort(changed(x = 5 * x + 2010), cubic)
  expect_same_fit(fit, fit_cohort(cohort, cubic))
  expect_false(anyNA(vcov(fit)))
  aliased <- fit_cohort(changed(twice = 2 * x), Surv(exit, dead) ~ x + twice)
  expect_same_fit(aliased, plain)
  expect_match(printed(aliased), "aliased with other terms: `twice`")
})

test_that("measurements after the event are kept, and with a clock are counted or dropped", {
  data <- changed(exit = exit / 2)
  is_late <- data$dead & data$time > data$exit
  kept <- fit_cohort(data, clock = "time")
  expect_same_fit(kept, fit_cohort(data))
  expect_match(printed(kept), paste(sum(is_late), "measurements after the event, kept"))
  dropped <- update(kept, after_event = "drop")
  expect_same_fit(dropped, fit_cohort(data[!is_late, ]))
  expect_identical(left_out(dropped)$row, which(is_late))
  expect_identical(is.na(fitted(dropped)), is_late)
  expect_refused(fit_cohort(data, after_event = "drop"), "argument", "needs `clock`")
})

test_that("event data may be typed once, in any order of rows", {
  is_last <- !duplicated(cohort$id, fromLast = TRUE)
  once <- changed(exit = ifelse(is_last, exit, NA), dead = ifelse(is_last, dead, NA), x = ifelse(time == 0, x, NA))
  expect_identical(coef(fit_cohort(once[rev(seq_len(nrow(once))), ])), coef(plain))
})

test_that("event data apart are matched by the value of the id", {
  expect_identical(coef(apart(events[80:1, ])), coef(plain))
  expect_identical(coef(apart(events[c(1:80, 3), ])), coef(plain))
  kinds <- list(as.double, as.character, function(id) factor(id, 80:1))
  for (kind in kinds) {
    fit <- apart(transform(events, id = kind(id)))
    expect_same_fit(fit, plain)
    expect_identical(class_probs(fit)$id, events$id)
    fit <- apart(events, transform(visits, id = kind(id)))
    expect_same_fit(fit, plain)
    expect_identical(class_probs(fit)$id, kind(events$id))
  }
  long <- apart(transform(events, id = sprintf("%.0f", 1e15 + id)), transform(visits, id = 1e15 + id))
  expect_same_fit(long, plain)
})

test_that("subjects who are in only one data frame, or twice, are accounted for", {
  fit <- apart(events[-(1:2), ])
  expect_same_fit(fit, fit_cohort(cohort[cohort$id > 2, ]))
  expect_equal(left_out(fit)$id, 1:2)
  expect_match(printed(fit), "2 subjects")
  fit <- apart(events, visits[visits$id > 2, ])
  expect_identical(nobs(fit), 80L)
  expect_match(printed(fit), "2 subjects without measurements")
  expect_refused(apart(rbind(events, transform(events[3, ], exit = 1))), "varies_within_subject", "`exit`.*subject 3")
  expect_refused(apart(transform(events, id = replace(id, 3, NA))), "id", "row 3 of `event_data`")
  expect_refused(apart(transform(events, id = paste0("P", id))), "id", "No id")
  expect_refused(apart(transform(events, id = sprintf("%02d", id))), "id", "\"1\" of `data` is \"01\"")
  expect_refused(apart(transform(events, exit = replace(exit, 3, Inf))), "infinite", "`exit` is infinite in row 3\\.")
  expect_refused(apart(transform(events, time = exit), visits, Surv(time, dead) ~ x), "column", "Rename one")
  expect_refused(apart(events[-1]), "column", "`event_data` has no column `id`")
})

test_that("spells must join up, and end at the first that lacks a value", {
  data <- changed(to = ifelse(duplicated(id, fromLast = TRUE), time + 1, exit))
  data$ends <- data$dead & data$to == data$exit
  spells <- function(data, survival = Surv(time, to, ends) ~ x) fit_cohort(data, survival, start_stop = TRUE)
  expect_same_fit(spells(data), plain)
  long <- data$id[data$time == 3][1]
  third <- data$id == long & data$time == 2
  expect_refused(spells(data[!third, ]), "event_time", paste("gap for subject", long))
  expect_refused(spells(transform(data, ends = ends | third)), "event_time", "goes on after an event")
  fit <- spells(transform(data, x = replace(x, third, NA)))
  expect_same_fit(fit, fit_cohort(changed(exit = replace(exit, id == long, 2), dead = dead & id != long)))
  expect_identical(unique(left_out(fit)$reason), c("missing `x`", "after an incomplete spell"))
  own <- with(data, data.frame(id, from = time, to, ends, x = replace(x, third, NA)))
  separate <- apart(own, visits, Surv(from, to, ends) ~ x, start_stop = TRUE)
  expect_identical(left_out(separate), left_out(fit))
})

test_that("a clock on another scale than the event gets a warning, and the summary shows both", {
  clocked <- function(survival, clock) {
    data <- transform(pbc, exit = futime / 365.25, age_at_exit = age + futime / 365.25, age_now = age + year)
    fit_joint(log(bili) ~ year, data, "id", survival = survival, clock = clock, control = seeded())
  }
  expect_warning(clocked(Surv(futime, status) ~ 1, "year"), "`year` the last visit is at 14.105, .* from 0 to 5225")
  expect_warning(clocked(Surv(exit, status) ~ 1, "day"), "`day` the last visit")
  expect_warning(clocked(Surv(age, age_at_exit, status == 2) ~ 1, "year"), "`year` the last visit")
  expect_no_warning(clocked(Surv(age, age_at_exit, status == 2) ~ 1, "age_now"))
  lines <- capture.output(print(expect_no_warning(clocked(Surv(exit, status) ~ 1, "year"))))
  expect_match(lines, "^  Follow-up: +0 to 14.305, on the scale of year", all = FALSE)
  expect_length(grep("^  Baseline:", lines), 2)
})
