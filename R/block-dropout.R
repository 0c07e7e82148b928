#' Dropout that is not at random
#'
#' Adds to [fit_gbtm()], [fit_lcmm()], [fit_multi()], [fit_dual()] or [fit_lta()] a logistic model of leaving the study,
#' with coefficients for each class. Who left, and when, then says something about the class, and the classes' shares
#' are those at the start of the study (Haviland, Jones and Nagin 2011).
#'
#' @details
#' Each measurement before the `end` of follow-up is a trial of whether it is the subject's last. A
#' missed visit that is followed by another measurement is missing at random, and is no trial. `lag1`
#' is the outcome at the trial's own visit, the last before the possible dropout. `lag2` is the
#' measurement before that or, at a subject's first visit, the same one. Covariates are taken at the
#' trial's visit too. A structural-zero group (`order = -1`) gets no lags.
#'
#' With several outcomes or markers, a visit is a row that has any of them. The lags are the latest measurements of the
#' first outcome, so put first the one that drives dropout. A trial before its first measurement has no lags, and
#' [left_out()] lists it. In [fit_dual()], dropout depends on the class of the first outcome.
#'
#' A fit with dropout has a likelihood for more data, so it cannot be compared with one without.
#' [simulate()] keeps each subject's visits, and draws no dropout.
#'
#' @param lags Whole numbers from -1 to 2, for all classes or for each: dropout is constant (0), or
#'   depends on the last one or two responses. With -1 nobody in the class drops out.
#' @param covariates One-sided formula of further terms, which may vary by visit and include time.
#' @param ... Not used: later arguments need their full names.
#' @param end Number or date: a measurement at this time or later completes follow-up. Or a string: a
#'   column with such a time for each subject. By default the last time of all, which needs times that
#'   subjects share.
#' @param admin_censored String: a logical or 0/1 column that marks the subjects whose early end is no
#'   dropout, such as those who were recruited late.
#' @param by_class Logical: has each class its own coefficients?
#' @return A list of class `trajmix_dropout_model`.
#' @references Haviland AM, Jones BL, Nagin DS (2011). Group-based trajectory modeling extended to
#'   account for nonrandom participant attrition. *Sociological Methods & Research* 40, 367-390.
#' @examples
#' pbc <- transform(survival::pbcseq, year = day / 365.25, closed = status == 0)
#' leaving <- dropout_model(lags = 1, end = 14, admin_censored = "closed")
#' set.seed(1)
#' summary(fit_gbtm(log(bili) ~ 1, pbc, "id", "year", ng = 2, order = 1, dropout = leaving))
#' @export
dropout_model <- function(lags = 0, covariates = ~1, ..., end = NULL, admin_censored = NULL, by_class = TRUE) {
  check_no_dots(...)
  model <- list(
    lags = check_orders(lags, "lags", most = 2), covariates = check_formula(covariates, "covariates", sides = 1),
    end = if (!is.null(end)) check_end(end), admin_censored = check_column_name(admin_censored, "admin_censored"),
    by_class = check_flag(by_class, "by_class")
  )
  check_has_intercept(model$covariates, "covariates")
  if (all(model$lags < 0) || !by_class && length(unique(lags)) > 1) {
    abort("argument", "`lags` must allow dropout in some class and, with `by_class = FALSE`, be one number.")
  }
  structure(model, class = "trajmix_dropout_model")
}

check_end <- function(end) {
  if (!is.atomic(end) || length(end) != 1 || is.na(end) || is.factor(end)) {
    abort_argument("end", "one time, or the name of a column", end)
  }
  end
}

# The list of a model's blocks.
with_dropout <- function(outcomes, dropout, data, ng) {
  if (is.null(dropout)) {
    return(outcomes)
  }
  check_result(dropout, "dropout", "trajmix_dropout_model", "dropout_model")
  lags <- check_orders(dropout$lags, "lags", most = 2, ng)
  if (length(outcomes) > 1) check_shared_visits(outcomes)
  # The responses of a class that is always at the floor can explain nothing.
  if (dropout$by_class) lags <- ifelse(active_classes(outcomes[[1]], ng), lags, pmin(lags, 0L))
  block <- c(dropout[c("end", "admin_censored", "by_class")], list(
    name = "dropout", lags = lags, given = "everything",
    designs = list(covariates = new_design(dropout$covariates, data)),
    subject_level = c(dropout$admin_censored, if (is.character(dropout$end)) dropout$end)
  ))
  c(outcomes, list(structure(block, class = "trajmix_dropout")))
}

# NA if the model has none. Its name is no guide, since an outcome may have it too.
dropout_number <- function(model) {
  Position(function(block) inherits(block, "trajmix_dropout"), model$blocks)
}

check_shared_visits <- function(outcomes) {
  if (length(unique(unlist(lapply(outcomes, `[[`, "time")))) > 1) {
    abort("time", "Dropout follows a subject's last visit, so the outcomes must share one column of times.")
  }
}

#' @export
check_values.trajmix_dropout <- function(part, values) {
  for (design in part$designs) check_covariates(design, values)
  for (name in part$subject_level) check_numeric(values[[name]], name, "For dropout, the column")
  if (!is.null(part$admin_censored) && !all(values[[part$admin_censored]] %in% c(0, 1, NA))) {
    abort("column", "`admin_censored` names `", part$admin_censored, "`, which must be logical or 0/1.")
  }
}

#' @export
restrict_block.trajmix_dropout <- function(part, given) {
  part[c("given", "admin_censored", "subject_level")] <- list(given, NULL, if (is.character(part$end)) part$end)
  if (given == "outcomes") part[c("designs", "subject_level")] <- list(list(), NULL)
  part
}

# The marks are those of lag_positions(), whether each trial `is_last`, and the `end` of follow-up.
#' @export
read_follow_up.trajmix_dropout <- function(part, table, outcomes) {
  lacking <- rep(NA_character_, length(table$ids))
  if (part$given == "outcomes") {
    return(list(rows = integer(), subject = integer(), informs = FALSE, lacking = lacking))
  }
  visits <- if (length(outcomes) == 1) outcomes[[1]] else answered_waves(outcomes, table)
  measured <- measured_units(c(visits["rows"], visits$marks))
  rows <- visits$rows[measured]
  subject <- visits$subject[measured]
  time <- table$values[[part$time]][rows]
  marks <- c(lag_positions(outcomes[[1]], rows, subject), list(
    is_last = !duplicated(subject, fromLast = TRUE) & time >= last_seen(part, table, outcomes)[subject],
    end = follow_up_end(part, table, time, subject)
  ))
  is_censored <- if (is.null(part$admin_censored)) FALSE else table$values[[part$admin_censored]][rows] == 1
  is_trial <- time < marks$end - 1e-12 * abs(marks$end) & !(marks$is_last & is_censored)
  if (part$given == "history") is_trial <- is_trial & duplicated(subject, fromLast = TRUE)
  for (name in part$subject_level) lacking[is.na(table$subjects[[name]])] <- paste0("no value of `", name, "`")
  gap <- visit_gaps(part$designs, table$values)[rows]
  gap[is.na(marks$position) & max(part$lags) > 0] <- paste0("no `", names(outcomes)[1], "` yet")
  used <- which(is_trial & is.na(gap))
  lost <- which(is_trial & !is.na(gap))
  list(
    rows = rows[used], subject = subject[used], marks = lapply(marks, `[`, used), informs = FALSE, lacking = lacking,
    lost = list(unit = "dropout record", rows = rows[lost], reason = gap[lost])
  )
}

# For each of the `rows`, the `position` of the `outcome`'s latest measurement among the `subject`'s visits of it, and
# that of the `previous` one. They are NA before the first.
lag_positions <- function(outcome, rows, subject) {
  measured <- measured_units(c(outcome["rows"], outcome$marks))
  position <- sequence(tabulate(outcome$subject))[measured]
  owner <- outcome$subject[measured]
  previous <- position[seq_along(position) - !differs_from_last(owner)]
  latest <- cummax(match(rows, outcome$rows[measured], 0L))
  latest[c(0L, owner)[latest + 1] != subject] <- NA
  list(position = position[latest], previous = previous[latest])
}

# The time of each subject's last outcome. One that is unusable for want of a covariate still shows
# that the subject had not left.
last_seen <- function(block, table, outcomes) {
  rows <- table$groups$rows
  time <- table$values[[block$time]][rows]
  lacks_all <- Reduce(`&`, lapply(outcomes, function(outcome) has_missing(outcome$response, table$values)))
  seen <- which(!lacks_all[rows] & !is.na(time))
  replace(rep(-Inf, length(table$ids)), table$groups$subject[seen], time[seen])
}

follow_up_end <- function(block, table, time, subject) {
  if (is.character(block$end)) {
    return(table$subjects[[block$end]][subject])
  }
  if (!is.null(block$end)) {
    if (is.null(block$is_frozen)) check_column_kinds(stats::setNames(list(block$end), block$time), table$codes)
    return(rep(plain_column(block$end, block$time, table$codes), length(time)))
  }
  completers <- sum(time >= max(time) - 1e-9 * diff(range(time)))
  if (!are_regular(length(unique(signif(time, 12))), subject) || completers < least_per_occasion) {
    abort(
      "irregular_times", "Subjects do not share a last value of `", block$time, "`, so it is not clear who dropped ",
      "out. Say when follow-up was complete, with `end` in `dropout_model()`."
    )
  }
  rep(max(time), length(time))
}

#' @export
freeze_part.trajmix_dropout <- function(part, units, counts) {
  part <- NextMethod()
  if (!is.character(part$end)) part[c("end", "is_frozen")] <- list(units$end[1], TRUE)
  part
}

#' @export
part_matrices.trajmix_dropout <- function(part, units) {
  if (length(units$rows) == 0) {
    return(list(y = numeric()))
  }
  x <- design_matrix(part$designs$covariates, units$data, units$rows)
  first <- units$outcome$offsets[units$subject]
  lagged <- cbind(lag1 = units$outcome$y[first + units$position], lag2 = units$outcome$y[first + units$previous])
  lagged <- lagged[, seq_len(max(part$lags)), drop = FALSE]
  if (ncol(lagged) > 0 && (anyNA(lagged) || !units$outcome$has_mean)) {
    abort("argument", "`lags` needs an outcome that is a number or binary at every visit. Use `covariates`.")
  }
  sources <- c(attr(x, "sources"), colnames(lagged))
  x <- structure(cbind(x, lagged), sources = sources, assign = match(sources, sources) - 1)
  list(y = as.double(units$is_last), x = x, is_mass = TRUE)
}

#' @export
condition_part.trajmix_dropout <- function(part, matrices, units, counts) {
  rate <- mean(matrices$y[counts])
  if (rate == 0) abort("no_dropout", "Nobody drops out of these data. Leave out `dropout`, or check its `end`.")
  predictor <- new_predictor(matrices$x, counts, part$by_class, c(lag1 = 1, lag2 = 2), part$lags)
  part$predictor <- with_origin(predictor, matrices$x, counts, stats::qlogis(min(rate, 0.99)))
  part[c("aliased", "dropouts")] <- list(predictor$aliased, sum(matrices$y[counts]))
  part
}

#' @export
part_spec.trajmix_dropout <- function(part, matrices, units) {
  independent_spec(
    "bernoulli", cbind(matrices$y), list(x = part$predictor), matrices, 0L, units$subject, length(units$offsets) - 1
  )
}

#' @export
part_rows.trajmix_dropout <- function(part) {
  predictor_rows(part$predictor, part$ng)
}

#' @export
parameter_groups.trajmix_dropout <- function(part, table, reference) {
  logit_groups(part$predictor, seq_len(nrow(table)), part$ng, "dropout", "dropout:")
}

#' @export
describe_part.trajmix_dropout <- function(part) {
  terms <- setdiff(part$predictor$sources, "(Intercept)")
  c(Dropout = paste0(
    counted(part$dropouts, "subject"), " left early; ",
    if (length(terms) > 0) paste("depends on", toString(terms)) else "a constant rate",
    if (length(unique(part$lags)) > 1) paste("; lags", describe_orders(part$lags, "no dropout"))
  ))
}

# A trial that was survived counts from the next visit on.
#' @export
log_survival.trajmix_dropout <- function(part, own, visits) {
  increments <- own$densities()
  running_sums(increments, visits$subject) - increments
}
