# Times as the user's column holds them, and as the model counts them.

# The model counts dates in days from an origin; readers want the dates back.
with_dates <- function(fit, values, column = focused_block(fit)$time) {
  codes <- fit$model$codes
  if (codes$kinds[[column]] != "dates") {
    return(values)
  }
  codes$origin + values * if (inherits(codes$origin, "POSIXct")) 86400 else 1
}

time_title <- function(fit) {
  unit <- fit$model$codes$units[[focused_block(fit)$time]]
  paste0(focused_block(fit)$time, if (!is.null(unit)) paste0(" (", unit, ")"))
}

# The reverse of with_dates().
plain_times <- function(view, times) {
  as.double(plain_column(times, focused_block(view)$time, view$model$codes))
}

# Plain times as the user's column held them.
as_given_times <- function(fit, times) {
  unit <- fit$model$codes$units[[fit$model$time]]
  if (is.null(unit)) with_dates(fit, times, fit$model$time) else as.difftime(times, units = unit)
}

# Of lengths of time; NULL for plain numbers.
time_unit <- function(fit, column = fit$model$time) {
  if (fit$model$codes$kinds[[column]] == "dates") "days" else fit$model$codes$units[[column]]
}

# As in "per day" and "per unit of age".
time_unit_name <- function(view) {
  time <- focused_block(view)$time
  unit <- time_unit(view, time)
  if (is.null(unit)) paste("unit of", time) else sub("s$", "", unit)
}
