#' What a fit left out
#'
#' A missing outcome, time or time-varying covariate costs only that measurement. A subject is left
#' out who has no usable measurement, or no value of a membership covariate, weight or cluster.
#'
#' @param fit A fit from trajmix.
#' @return A data frame with the subject column, the `unit` left out (`"subject"`, `"measurement"`
#'   or an empty `"row"`), its `row` number in the data (`NA` for a subject), and the `reason`.
#' @examples
#' fit <- fit_lcmm(log(chol) ~ day, survival::pbcseq, "id")
#' head(left_out(fit))
#' @export
left_out <- function(fit) {
  check_has_data(fit)
  table <- fit$left_out
  subjects <- take_rows(fit$data[fit$model$subject], table$row)
  table$row[table$unit == "subject"] <- NA
  beside(subjects, table)
}

# A subject is listed once, by its first row, and its measurements are then not.
left_out_table <- function(gaps, exclusion, groups) {
  excluded <- which(!is.na(exclusion))
  in_sample <- rep(NA, length(gaps[[1]]))
  in_sample[groups$rows] <- is.na(exclusion)[groups$subject]
  empty <- which(is.na(in_sample))
  measurements <- lapply(gaps, function(gap) which(in_sample & !is.na(gap)))
  as_frame(list(
    unit = rep(c("subject", "measurement", "row"), c(length(excluded), sum(lengths(measurements)), length(empty))),
    row = c(groups$first[excluded], unlist(measurements, use.names = FALSE), empty),
    reason = c(
      exclusion[excluded], unlist(Map(`[`, gaps, measurements), use.names = FALSE),
      rep("no values", length(empty))
    )
  ))
}

# As in "12 measurements (missing `y`)".
describe_left_out <- function(table) {
  cause <- paste(table$unit, table$reason)
  first <- which(!duplicated(cause))
  counts <- tabulate(match(cause, cause[first]), length(first))
  sprintf("%s (%s)", counted(counts, table$unit[first], paste0(table$unit[first], "s")), table$reason[first])
}
