# Refusals beyond those of test-input.R. A case is the call, the error's cause and its message.

test_refusals <- function(...) {
  cases <- as.list(substitute(list(...)))[-1]
  caller <- parent.frame()
  for (i in seq(1, length(cases), by = 3)) {
    test_that(paste(deparse1(cases[[i]]), "is refused"), {
      expect_refused(eval(cases[[i]], caller), cases[[i + 1]], cases[[i + 2]])
    })
  }
}

# Ids and columns.
test_refusals(
  fit_input(altered(id = paste0(replace(rep("\u00e9", length(id)), 3, "e\u0301"), id))), "id", "Unicode form",
  fit_input(fixed = y ~ time + offset(group)), "not_numeric", "`offset.group.` must be numeric",
  fit_input(altered(x = factor(id %% 3)), y ~ time + offset(x)), "not_numeric", "`offset.x.` must be numeric",
  fit_input(fixed = y ~ time + log(age)), "column", "no column `age`",
  fit_input(fixed = clean$y ~ time), "column", "clean",
  fit_input(altered(time = structure(time, class = "Period"))), "column", "`time` must hold one",
  fit_input(altered(y = NA)), "no_data", "60 subjects.*no values in `y`",
  fit_input(as.matrix(clean)), "argument", "`data` must be a data frame"
)

# Values.
test_refusals(
  fit_input(altered(y = replace(y, 5, 0))[240:1, ], log(y) ~ time), "infinite", "`log.y.` .* row 236",
  fit_input(altered(y = 2 * time)), "constant_outcome", "`y` is an exact function",
  fit_input(altered(y = factor(round(y)))), "not_numeric", "`y`.*as.numeric",
  fit_input(altered(y = factor(round(y))), as.numeric(y) ~ time), "not_numeric", "`y` is a factor",
  fit_input(altered(wave = factor(time^2)), y ~ as.numeric(wave)), "not_numeric", "`wave` is a factor",
  fit_input(altered(dose = replace(dose, 4, ".")), y ~ time + I(dose > 0.5)), "not_numeric", "`dose`.*row 4",
  fit_input(altered(dose = replace(dose, 4, ".")), y ~ time + log(dose)), "not_numeric", "`dose`.*row 4",
  fit_input(altered(x = ifelse(time == 0, x, NA)), y ~ time + x), "typed_once", "`x`",
  fit_input(altered(site = 1), cluster = "site"), "cluster", "`site`"
)

# Models that the data cannot bear.
test_refusals(
  fit_input(clean[clean$time == 0, ], y ~ 1), "not_identified", "1 covariance parameter",
  fit_input(random = ~ poly(dose, 12)), "limit", "13 effects",
  fit_input(fixed = y ~ time + dose, time = NULL), "time", "`time`, `dose`"
)

# Formulas and arguments.
dated <- altered(time = as.Date("2020-01-01") + 30 * time)
test_refusals(
  fit_input(fixed = y ~ time + (1 | id)), "formula", "random = ~ time",
  fit_input(fixed = y ~ time + time^2), "formula", "I.time.2.",
  fit_input(fixed = y ~ .), "formula", "Name the terms",
  fit_input(random = ~.), "formula", "Name the terms",
  fit_input(mixture = ~dose), "formula", "`dose`, which `fixed` lacks",
  fit_input(mixture = ~ -1), "formula", "Nothing",
  fit_input(dated, y ~ time + I(time > as.Date("2020-02-15"))), "formula", "`time`.*days",
  fit_input(dated, y ~ time + I(time > "2020-02-15")), "formula", "`time`.*days",
  fit_input(dated, y ~ time + format(time, "%m")), "formula", "`time`.*days",
  fit_input(fixed = ~time), "argument", "`fixed`",
  fit_lcmm(y ~ time, clean, id), "argument", "`subject`.*in quotes",
  fit_input(ng = 1:3), "argument", "`ng`.*1, 2, 3",
  fit_input(nwg = TRUE), "argument", "proportional",
  fit_input(covariance = "prop"), "argument", "`covariance`"
)

# New data and other fits.
fit <- fit_input(fixed = y ~ time + group, classmb = ~x)
test_refusals(
  predict(fit, data.frame(id = 99, time = 1, group = "a"), type = "subject"), "id", "subject 99",
  predict(fit, clean, type = "class"), "argument", "`type`",
  predict(fit, clean[1:4, ], "subject", history = altered(id = replace(id, 2, NA))), "id", "`id` is missing in row 2",
  predict(fit_input(dated), data.frame(time = 30)), "column", "`time` held dates",
  predict(fit_input(dated), data.frame(time = "2020-01-01")), "column", "`time` held dates.*as.Date",
  predict(fit_input(fixed = y ~ time + rank(dose)), clean), "formula", "`rank.dose.` depends on all the rows",
  predict(fit_input(fixed = y ~ time + I(dose == ave(dose, id, FUN = max))), clean), "formula", "all the rows",
  augment(fit, clean[240:1, ]), "argument", "row for row"
)
