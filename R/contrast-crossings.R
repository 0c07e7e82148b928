# The times at which two classes' curves cross. A fine grid finds them, whatever times were asked for, and a
# finer one around each places it.

crossing_table <- function(fit, plan, view, support) {
  estimand <- plan$estimand
  found <- if (length(estimand$times) > 1) find_crossings(fit, plan)
  curve <- rep(seq_along(found), lengths(found))
  time <- with_dates(view, as.double(unlist(found)))
  rows <- as_frame(c(lapply(curve_keys(estimand), `[`, curve), list(time = time)))
  rows$supported <- is_pair_supported(view, support, rows)
  rows
}

# For each curve, its crossings. There are none where the data do not determine the contrast, as between two
# hazards that are both zero but for rounding error.
find_crossings <- function(fit, plan) {
  grid <- plan$grid(range(plan$times))
  coarse <- plan$estimand_at(grid)
  of_fit <- function(fit) links[[coarse$link]]$to(estimand_function(fit, coarse)(fit$parameters$table))
  values <- rowMeans(do.call(cbind, lapply(member_fits(fit), of_fit)))
  steps <- unique(do.call(rbind, lapply(estimand_curves(coarse), function(rows) sign_changes(values[rows]))))
  if (nrow(steps) == 0) {
    return(NULL)
  }
  grid <- sort(unique(unlist(lapply(seq_len(nrow(steps)), function(i) plan$grid(grid[steps[i, ]])))))
  fine <- plan$estimand_at(grid)
  found <- estimand_errors(fit, fine)
  values <- replace(found$estimate, is.na(found$error), NA)
  lapply(estimand_curves(fine), function(rows) zero_times(grid, values[rows]))
}

# A row for each change of sign, with the places before and after it. Zeros between them are passed over.
sign_changes <- function(values) {
  places <- which(is.na(values) | values != 0)
  changes <- which(diff(sign(values[places])) != 0)
  cbind(places[changes], places[changes + 1])
}

zero_times <- function(times, values) {
  steps <- sign_changes(values)
  before <- steps[, 1]
  after <- steps[, 2]
  times[before] + (times[after] - times[before]) * values[before] / (values[before] - values[after])
}
