# Kinds of input on which a function `warns` or `stops`, with that cause and a message that `says` what is wrong.

# The `chosen` subjects make a class that no other is near.
set_apart <- function(chosen) {
  setting(
    y = . + 20 * visit * chosen(person), count = . + 8 * visit^3 * chosen(person),
    x = as.numeric(chosen(person)) + person / 1000,
    u = as.numeric(chosen(person) != ((person + visit) %% 12 == match(name, paste0("u.", 1:4))))
  )
}
in_half <- set_apart(function(person) person > 35)

warned_inputs <- list(
  `a repeated time` = input(
    "classes time", data = function(data) data[c(seq_len(nrow(data)), 26), ], warns = "repeated_time",
    says = "`time` is repeated within subject 7"
  ),
  separation = input("x models !exit", data = in_half, warns = "separation", says = "run to infinity"),
  `a class of three subjects` = input(
    "models", data = set_apart(function(person) person <= 3), call = writing(x = 1, group = 1),
    warns = c("small_class", "not_distinct"), says = "(Fewer than 5|too few) subjects"
  ),
  `a class without events` = input(
    "models exit", data = function(data) setting(status = . * (person <= 35))(in_half(data)), call = writing(x = 1),
    warns = "no_events", says = "[Cc]lass 2"
  ),
  `a class's effect that one subject informs` = input(
    "models y dose", data = in_half, call = writing(time = . + I(person == 1), dose = . + I(person == 1), x = 1),
    warns = "not_identified", says = "person == 1"
  ),
  `an outcome piled at a ceiling` = input(
    "learns normal", data = setting(y = pmin(., stats::quantile(., 0.8))), warns = "piled", says = "`y` .* ceiling"
  ),
  `labels that differ in case or spaces` = input(
    "learns group|state", warns = "twin_labels", says = "differ only in case",
    data = setting(group = ifelse(person > 30, sub("a", "A ", .), .), state = ifelse(person > 30, sub("h", "H", .), .))
  ),
  `answers that differ in case` = input(
    "classes u !y", data = setting(u = c("no", "yes", "Yes")[1 + . * (1 + person %% 2)]), warns = "twin_labels",
    says = "`u.1` differ only in case"
  ),
  `no convergence` = input(
    "models", settings = list(k = 3, quick = seeded(starts = 2, max_iterations = 1)),
    warns = "not_converged", says = "did not converge"
  )
)

refusal <- function(needs, data, stops, says, ...) {
  input(needs, data = data, stops = stops, says = says, ...)
}
at_row <- "rows? (7|13|25)\\b"

refused_inputs <- list(
  `no rows` = refusal("", keeping(FALSE), "no_data", "no rows"),
  `a list` = refusal("", as.list, "argument", "must be .*, not a"),
  `a missing id` = refusal("id", setting(id = replace(., at, NA)), "id", paste0("`id` is missing in ", at_row)),
  `a blank id` = refusal("id", setting(id = replace(., at, "")), "id", paste0("`id` is missing in ", at_row)),
  `an id with a stray space` = refusal("id", setting(id = replace(., at, "8 ")), "id", "`id` differ only in"),
  `ids that have lost digits` = refusal("id", setting(id = 1e17 + .), "id", "`id` are too long"),
  `a row of totals` = refusal("id", setting(id = replace(., at, "Total")), "id", paste0("\"Total\" in ", at_row)),
  `a constant outcome` = refusal(
    "learns y|count|u", setting(y = 1, count = 1, u = 1), "constant_outcome", "`(y|score|count|u.1)`"
  ),
  `a decimal comma in the outcome` = refusal(
    "y|count", setting(y = replace(., at, "1,5"), count = replace(., at, "1,5")), "not_numeric",
    paste0("`(y|count)`.*\"1,5\", in ", at_row)
  ),
  `decimal commas throughout` = refusal("y", setting(y = chartr(".", ",", .)), "not_numeric", "`y`.*dec ="),
  `a factor as the outcome` = refusal(
    "y|count", setting(y = factor(replace(., at, ".")), count = factor(replace(., at, "."))), "not_numeric",
    paste0("`(y|count)`.*\"[.]\", in ", at_row)
  ),
  `a dot in a covariate` = refusal(
    "dose|x", setting(dose = replace(., at, "."), x = replace(., person == 7, ".")), "not_numeric",
    paste0("`(dose|x)`.*\"[.]\", in ", at_row)
  ),
  `a dot among labels` = refusal(
    "group", setting(group = replace(., person == 7, ".")), c("not_numeric", "new_level"), "`group`.*\"[.]\""
  ),
  `a dot among answers` = refusal(
    "u|state", setting(u = replace(., at, "."), state = replace(., at, ".")),
    c("not_numeric", "missing_code", "new_level"), "`(u.1|state)`.*\"[.]\""
  ),
  `dates as text` = refusal(
    "time|wave", setting(time = paste0("2020-01-0", visit), wave = paste0("2020-01-0", visit)), "not_numeric",
    "`(time|wave)`.*as.Date"
  ),
  `an outcome too large to square` = refusal("y", setting(y = . * 1e200), "limit", "`(y|score)`.*unit"),
  `an outcome too small to square` = refusal("learns y", setting(y = . / 1e200), "limit", "`(y|score)`.*unit"),
  `a covariate too large to square` = refusal(
    "dose|x", setting(dose = . * 1e200, x = . * 1e200), "limit", "`(dose|x)`.*unit"
  ),
  `the log of zero` = refusal(
    "learns y formula", setting(y = replace(., at, 0)), "infinite", paste0("`log.y.` .*", at_row),
    call = writing(y = log(.))
  ),
  `a negative count` = refusal(
    "count", setting(count = replace(., at, -9)), "range", paste0("`count`.*", at_row)
  ),
  `a code for a missing answer` = refusal(
    "u", setting(u = replace(., at, 9)), c("range", "missing_code", "new_level"), "`u.1`.*9"
  ),
  `a membership covariate that varies` = refusal(
    "id visits x", setting(x = replace(., then, 0)), "varies_within_subject", "`x`.*subject 7"
  ),
  `a weight that varies` = refusal(
    "visits w", setting(w = replace(., then, 9)), "varies_within_subject", "`w`.*subject 7"
  ),
  `an event time that varies` = refusal(
    "visits exit", setting(exit = replace(., then, 9)), "varies_within_subject", "`exit`.*subject 7"
  ),
  `a negative weight` = refusal(
    "w", setting(w = replace(., person == 7, -1)), "weights", "`w` is negative for subject 7"
  ),
  `weights that are all zero` = refusal("w", setting(w = 0), "weights", "`w` is zero"),
  `an event time of zero` = refusal(
    "exit", setting(exit = replace(., person == 7, 0)), "event_time", "`exit`.*subject 7"
  ),
  `an event that is not after entry` = refusal(
    "learns exit", identity, "event_time", "not after .* subject 7",
    call = function(call) str2lang(sub("Surv(exit", "Surv(exit * (person == 7), exit", deparse1(call), fixed = TRUE))
  ),
  `events as 1 and 2, unexplained` = refusal(
    "learns status", setting(status = . + 1), "status", "`status`.*`censored =`"
  ),
  `events as text, unexplained` = refusal(
    "learns status", setting(status = yes_no[. + 1]), "status", "`status`.*`censored =`"
  ),
  `more classes than subjects` = refusal(
    "classes", keeping(person <= 6), "too_many_classes", "only [0-9] ", settings = list(k = 7)
  ),
  `a repeated wave` = refusal(
    "wave u", function(data) data[c(seq_len(nrow(data)), 26), ], "repeated_wave", "subject 7"
  ),
  `Brownian motion at negative times` = refusal(
    "mixed", setting(time = . - 1), "negative_time", "`time` is negative in rows 1, 5",
    arguments = list(cor = "brownian")
  ),
  `variances by occasion at irregular times` = refusal(
    "mixed", setting(time = . + dose), "irregular_times", "`time`", arguments = list(residual = "time")
  ),
  `more covariances than the visits identify` = refusal(
    "mixed", keeping(visit <= 2), "not_identified", "1 covariance parameter", arguments = list(random = ~time)
  ),
  `a level that the fit never saw` = refusal(
    "predicts group|state", setting(group = replace(., person == 7, "z"), state = replace(., at, "z")), "new_level",
    "`(group|state)` has .*\"z\""
  ),
  `a comparison of fits to different rows` = refusal(
    "models", identity, "not_comparable", "different rows",
    call = function(call) bquote(AIC(.(call), .(writing(data = .[-1, ])(call))))
  )
)

# These are tried on each column in turn.
refusals_of <- function(role) {
  name <- names(study_visits)[role_of(names(study_visits)) == role][1]
  with_column <- function(change) function(data) replace(data, name, list(change(data)))
  kinds <- list(
    `no column` = refusal(
      paste(role, if (role %in% outcome_roles) "learns"), function(data) data[role_of(names(data)) != role], "column",
      paste0("`", name, "`")
    ),
    `a list as` = refusal(
      role, with_column(function(data) as.list(data[[name]])), "column", paste0("`", name, "` must")
    ),
    `two columns` = refusal(role, function(data) cbind(data, data[name]), "column", paste0("named `", name)),
    `Inf in` = if (is.numeric(study_visits[[name]])) {
      infinite <- with_column(function(data) replace(data[[name]], data$person == 7, Inf))
      refusal(role, infinite, "infinite", paste0("`(", name, "|score)` is infinite in ", at_row))
    }
  )
  Filter(Negate(is.null), stats::setNames(kinds, paste0(names(kinds), " `", name, "`")))
}

input_kinds <- c(
  same_inputs, reported_inputs, warned_inputs, refused_inputs,
  do.call(c, lapply(names(odd_names), refusals_of))
)
