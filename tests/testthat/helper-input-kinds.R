# Kinds of input that must give the result of the clean data, or of the input that they are `like`. One that `is_new`
# has no such twin. A fit must list the unit that it `loses`, and print what the kind `says`; a prediction that
# `is_unanswered` must be NA. `unit` is that of the outcome.

like <- function(data = identity, ..., needs = "") input_runner(input(needs, data = data, ...))
any_outcome <- "y|count|u|state"
yes_no <- c("no", "yes")

odd_names <- c(
  id = "patient no", time = "time (y)", wave = "wave #", y = "BMI z", count = "falls/yr", u = "Q1 (a)", x = "\u00e2ge",
  dose = "dose [mg]", group = "study arm", w = "1:2", exit = "end of f-u", status = "died?", state = "l'\u00e9tat"
)
odd_name <- function(name) {
  ifelse(role_of(name) %in% names(odd_names), paste0(odd_names[role_of(name)], sub("^[a-z]+", "", name)), name)
}
# from_wide() names its own column of times.
with_odd_names <- function(call) {
  is_wide <- "from_wide" %in% all.names(call)
  rewrite_call(call, function(part) {
    if (is.symbol(part)) as.symbol(odd_name(as.character(part))) else if (!is.character(part)) part else
      ifelse(is_wide & part == "time", part, odd_name(part))
  })
}

# Each formula is made by a function that has gone, and refers to that function's own variables.
with_local_formulas <- function(call) {
  rewrite_call(call, function(part) {
    if (!is.call(part) || !identical(part[[1]], quote(`~`))) {
      return(part)
    }
    bquote((function(by = 2, scaled = function(values) values * by) {
      held <- .(writing(dose = scaled(.), x = I(. / by))(part))
      held
    })())
  })
}

as_grouped <- function(data) {
  groups <- tibble::as_tibble(list(id = unique(data$id), .rows = unname(split(seq_len(nrow(data)), data$person))))
  tibble::new_tibble(data, groups = groups, class = "grouped_df")
}

as_labelled <- function(data) {
  for (name in names(data)[-(1:3)]) {
    unused <- as.vector(-9, typeof(data[[name]]))
    data[[name]] <- haven::labelled_spss(data[[name]], c(refused = unused), na_values = unused, label = name)
  }
  data
}

# One subject, or one row where that is enough.
alone <- function(data, entry) {
  data[data$person == 7 & ("id" %in% entry$has | data$visit == 1), ]
}
backwards <- function(values) factor(values, c("z", rev(levels(factor(values)))))
reversed <- setting(group = backwards(.), u = backwards(.), state = backwards(.))

in_time <- function(change, step, says) {
  input("time|wave", data = setting(time = change(.), wave = change(.)), settings = list(step = step), says = says)
}

same_inputs <- list(
  `ids that are text, and rows in any order` = input(
    "", data = function(data) setting(id = paste0("\u00e9", .))(data[withr::with_seed(1, sample(nrow(data))), ])
  ),
  `ids that are a factor, in a data.table` = input(
    "", data = function(data) data.table::as.data.table(setting(id = factor(., 70:1))(data)), packages = "data.table"
  ),
  `ids of 16 digits, in a grouped tibble` = input(
    "", data = function(data) as_grouped(setting(id = 1e15 + .)(data)), packages = "tibble"
  ),
  `labelled columns` = input("", data = as_labelled, packages = "haven"),
  `names with spaces, brackets and accents` = input(
    "", data = function(data) stats::setNames(data, odd_name(names(data))), call = with_odd_names
  ),
  `a cubic in calendar years` = input(
    "time dose", data = setting(time = 2015 + .), call = writing(dose = . + I(time^2) + I(time^3)),
    like = like(call = writing(dose = . + I(time^2) + I(time^3)))
  ),
  dates = in_time(function(time) as.Date("2020-03-01") + 7 * time, 7, "2020-03-01"),
  `date-times` = in_time(function(time) as.POSIXct("2020-03-01 09:00", "UTC") + 86400 * time, 1, "2020-03-01"),
  durations = in_time(function(time) as.difftime(time, units = "weeks"), "week", "week"),
  `a large outcome, small covariates and time in days` = input(
    "y|dose|x|time|wave", unit = 1e6, settings = list(step = 365.25),
    data = setting(y = . * 1e6, dose = . / 1e6, x = . / 1e6, time = 365.25 * (. + 40), wave = 365.25 * (. + 40))
  ),
  `a small outcome and large covariates` = input(
    "y|dose|x", data = setting(y = . / 1e6, dose = . * 1e6, x = . * 1e6), unit = 1e-6
  ),
  `log(y) on the left` = input("y|outcome formula|outcome", data = setting(y = exp(.)), call = writing(y = log(.))),
  `an offset` = input("dose !linked", call = writing(dose = . + offset(2 * .))),
  `formulas made inside a function` = input("dose|x terms", call = with_local_formulas),
  `ns() and bs()` = input(
    "dose|x terms", call = writing(dose = splines::ns(., 1), x = splines::bs(., df = 1, degree = 1)),
    newdata = alone
  ),
  `poly() of scale()` = input(
    "dose|x terms", call = writing(dose = poly(scale(.), 2), x = poly(scale(.), 2)), newdata = alone,
    like = like(call = writing(dose = poly(., 2, raw = TRUE), x = poly(., 2, raw = TRUE)))
  ),
  `new data with reordered levels` = input(
    "predicts group|u|state", data = setting(u = factor(.)), newdata = function(data, entry) reversed(data)
  ),
  `new data on one subject` = input(
    "rows|subjects", data = setting(group = factor(.), u = factor(.), state = factor(.)),
    newdata = function(data, entry) droplevels(alone(data, entry))
  ),
  `unused levels and categories` = input(
    "group|u|state",
    data = setting(
      group = factor(., c("z", letters[1:3])), u = factor(., 0:2), state = factor(., c(levels(factor(.)), "z"))
    )
  ),
  `items as 1 and 2` = input("u", data = setting(u = . + 1), says = "\"2\"", said_by = "models"),
  `items as logicals` = input("u", data = setting(u = . == 1), says = "\"TRUE\"", said_by = "models"),
  `items as text` = input("u", data = setting(u = yes_no[. + 1]), says = "\"yes\"", said_by = "models"),
  `items as factors` = input(
    "u", data = setting(u = factor(., 1:0, c("Present", "Absent"))), says = "\"Present\"", said_by = "models"
  ),
  `events as logicals` = input("status", data = setting(status = . == 1), says = "[0-9]+ events, [0-9]+ censored"),
  `events as 1 and 2` = input("status", data = setting(status = . + 1), arguments = list(censored = 1)),
  `events as a factor` = input(
    "status", data = setting(status = factor(., 1:0, c("died", "alive"))), arguments = list(censored = "alive")
  ),
  `causes as 0, 1 and 2` = input(
    "status", data = setting(status = . * (1 + person %% 2)), says = "[0-9]+ of cause 1, [0-9]+ of cause 2",
    like = like(
      setting(status = c("none", "a", "b")[1 + . * (1 + person %% 2)]), needs = "status",
      arguments = list(censored = "none")
    )
  ),
  `an event for everyone` = input("status", data = setting(status = 1 + 0 * .), is_new = TRUE),
  `subjects with one visit` = input("visits time|wave", data = keeping(person < 50 | visit == 1), is_new = TRUE),
  `a subject's values on the first row only` = input(
    "visits x|w|exit", data = function(data) replace(data, cbind(data$visit > 1) %*% is_of_subject(data) > 0, NA)
  ),
  `empty rows` = input("", data = function(data) data[c(1:4, NA, 5:nrow(data), NA), ], refits = FALSE)
)

is_of_subject <- function(data) {
  rbind(names(data) %in% c("x", "w", "exit", "status"))
}

without_visit <- like(keeping(person != 7 | visit != 2), refits = FALSE)
without_subject <- like(keeping(person != 7), refits = FALSE)
losing_visit <- function(needs, data, ...) {
  input(paste("visits", needs), data = data, like = without_visit, loses = "measurement", refits = FALSE, ...)
}
losing_subject <- function(needs, data, ...) {
  input(paste("!keeps", needs), data = data, like = without_subject, loses = "subject", refits = FALSE, ...)
}
blanking <- function(roles, rows, value = NA) {
  rows <- substitute(rows)
  function(data) replace(data, outer(eval(rows, data), role_of(names(data)) %in% roles, `&`), value)
}
outcome_roles <- c("y", "count", "u", "state")

reported_inputs <- list(
  `a visit without its outcomes` = losing_visit(any_outcome, blanking(outcome_roles, person == 7 & visit == 2)),
  `a visit without its time` = losing_visit(
    "time|wave", setting(time = replace(., then, NA), wave = replace(., then, NA))
  ),
  `a visit without a covariate` = losing_visit("dose", setting(dose = replace(., then, NaN)), is_unanswered = TRUE),
  `SPSS's user-defined missing values` = losing_visit(
    any_outcome, function(data) as_labelled(blanking(outcome_roles, person == 7 & visit == 2, -9)(data)),
    packages = "haven"
  ),
  `one missing item` = input("u models", data = setting(u = replace(., at & name == "u.1", NA)), is_new = TRUE,
                             loses = "measurement"),
  `a subject without outcomes` = losing_subject(paste(any_outcome, "!exit"), blanking(outcome_roles, person == 7)),
  `a subject with an event and no outcome` = input(
    "y exit", data = blanking("y", person == 7), is_new = TRUE, loses = "measurement", says = "without measurements"
  ),
  `a subject without a covariate` = losing_subject("x", blanking("x", person == 7), is_unanswered = TRUE),
  `a subject without a weight` = losing_subject("w", blanking("w", person == 7)),
  `blank text for a label` = losing_subject(
    "group", setting(group = factor(ifelse(person == 7, c("", " "), .))), is_unanswered = TRUE
  ),
  `blank text for an answer` = input(
    "u|state visits", data = setting(u = replace(yes_no[. + 1], then, ""), state = replace(., then, " ")),
    like = like(setting(u = replace(., then, NA), state = replace(., then, NA))),
    loses = "measurement"
  ),
  `collinear terms` = input(
    "dose|x terms", call = writing(dose = . + I(2 * .), x = . + I(2 * .)), says = "I[(]2 [*]", said_by = "learns"
  )
)
