#' What a fit left out
#'
#' A missing outcome, time or time-varying covariate costs only that measurement. A subject is left
#' out who has no usable measurement, or no value of a membership covariate, weight or cluster.
#'
#' @param fit A fit from trajmix, [clusters][trajmix_clusters], or the result of [class_predictors()],
#'   [distal_outcome()] or [state_sequences()].
#' @return A data frame with the subject column, the `unit` left out (`"subject"`, `"measurement"`,
#'   a visit's `"dropout record"`, a `"spell"` or an empty `"row"`), its `row` number in the data or the
#'   `event_data` (`NA` for a subject), and the `reason`.
#' @examples
#' fit <- fit_lcmm(log(chol) ~ day, survival::pbcseq, "id")
#' head(left_out(fit))
#' @export
left_out <- function(fit) {
  if (is_clusters(fit)) check_clusters(fit, "fit")
  if (inherits(fit, c("trajmix_stepwise", "trajmix_clusters", "trajmix_sequences"))) {
    return(fit$left_out)
  }
  check_has_data(fit)
  table <- fit$left_out
  subjects <- take_rows(fitted_ids(fit), table$row)
  table$row[table$unit == "subject"] <- NA
  table$row <- table$row - nrow(fit$data) * (table$row > nrow(fit$data))
  beside(subjects, table)
}

# A subject is listed once, by its first row, and its measurements are then not.
left_out_table <- function(readings, exclusion, table) {
  groups <- table$groups
  excluded <- which(!is.na(exclusion))
  in_sample <- rep(NA, nrow(table$values))
  in_sample[groups$rows] <- is.na(exclusion)[groups$subject]
  entries <- function(unit, rows, reason) {
    list(unit = rep(unit, length(rows)), row = rows, reason = rep_len(reason, length(rows)))
  }
  lost <- lapply(unname(Filter(Negate(is.null), lapply(readings, `[[`, "lost"))), function(lost) {
    listed <- which(in_sample[lost$rows])
    entries(lost$unit, lost$rows[listed], lost$reason[listed])
  })
  as_frame(do.call(Map, c(
    list(c, entries("subject", groups$first[excluded], exclusion[excluded])), lost,
    list(entries("row", which(is.na(in_sample)), "no values"))
  )))
}

# As in "12 measurements (missing `y`)".
describe_left_out <- function(table, counts = rep(1, nrow(table))) {
  cause <- paste(table$unit, table$reason)
  first <- which(!duplicated(cause))
  counts <- c(rowsum(counts, cause, reorder = FALSE))
  sprintf("%s (%s)", counted(counts, table$unit[first], paste0(table$unit[first], "s")), table$reason[first])
}

# The same for a model's own `rows` of data.
describe_losses <- function(model, table, rows) UseMethod("describe_losses", model$blocks[[1]])

#' @export
describe_losses.default <- function(model, table, rows) {
  describe_left_out(table)
}
