# What every outcome block has: a response, and a mean that follows time in each class.

# The start of an outcome block. `mixture` lists the class-specific terms; `orders` adds to `fixed`
# a polynomial in `time` for each class.
trajectory_shape <- function(fixed, data, time, mixture = NULL, orders = NULL) {
  mean <- with_powers(fixed[-2], time, orders)
  designs <- list(response = response_design(fixed, data), fixed = new_design(mean$formula, data))
  list(
    designs = designs, time = time, specific_terms = specific_terms(designs$fixed$terms, mixture),
    powers = list(degrees = mean$degrees, orders = orders)
  )
}

# The numbers of the terms of `fixed` that `mixture` lists; 0 is the intercept.
specific_terms <- function(fixed, mixture) {
  variable_sets <- function(terms) {
    factors <- attr(terms, "factors")
    lapply(labels(terms), function(term) sort(rownames(factors)[factors[, term] > 0]))
  }
  if (is.null(mixture)) {
    return(c(0, seq_along(labels(fixed))))
  }
  mixture <- stats::terms(mixture)
  found <- match(variable_sets(mixture), variable_sets(fixed))
  if (anyNA(found)) {
    abort(
      "formula", "`mixture` has ", ticked(labels(mixture)[is.na(found)]), ", which `fixed` lacks. ",
      "`mixture` lists the terms of `fixed` that differ between classes."
    )
  }
  c(if (attr(mixture, "intercept") == 1) 0, found)
}

trajectory_predictor <- function(block, x, counts) {
  new_predictor(x, counts, attr(x, "assign") %in% block$specific_terms, block$powers$degrees, block$powers$orders)
}

# The others are only to be predicted.
measured_units <- function(units) {
  if (is.null(units$unmeasured)) seq_along(units$rows) else which(!units$unmeasured)
}

check_numeric_response <- function(response, values, role = "The outcome") {
  plain <- variables_of(response$terms)[[1]]
  converts <- any(called_names(plain) %in% c("as.numeric", "as.integer", "ifelse", "==", "%in%"))
  check_not_level_numbers(plain, values)
  if (!converts) for (name in response$columns) check_numeric(values[[name]], name, role)
}

numeric_response <- function(values, label) {
  if (NCOL(values) != 1 || is_text(values)) {
    abort("not_numeric", "The outcome `", label, "` must be one number in each row.")
  }
  as.double(values)
}

check_not_constant <- function(y, label) {
  if (diff(range(y)) == 0) abort("constant_outcome", "The outcome `", label, "` has the same value in every row used.")
}

repeated_time_caution <- function(block, units, ids) {
  same_time <- if (!is.null(block$time)) which(!differs_from_last(units$data[[block$time]]))
  repeated <- same_time[units$subject[same_time] == units$subject[same_time - 1L]]
  if (length(repeated) > 0) {
    caution(
      "repeated_time", "`", block$time, "` is repeated within ",
      naming("subject", ids[unique(units$subject[repeated])]), ". Each row was taken as a ",
      "measurement of its own; remove any that are duplicates."
    )
  }
}

piled_caution <- function(y, label, advice, is_censored = FALSE) {
  exact <- if (any(is_censored)) y[!is_censored] else y
  at_ends <- c(floor = sum(exact == min(y)), ceiling = sum(exact == max(y))) / length(y)
  if (max(at_ends) >= 0.1 && max(at_ends) * length(y) >= 10) {
    caution(
      "piled", round(100 * max(at_ends)), "% of the values of `", label, "` are at its ", names(which.max(at_ends)),
      ". ", advice
    )
  }
}

describe_trajectory <- function(block) {
  label <- block$designs$response$label
  terms <- deparse1(block$designs$fixed$terms[[2]])
  fixed <- block$fixed
  common <- fixed$names[seq_along(fixed$names) > fixed$specific]
  c(
    Outcome = paste0(if (block$name != label) paste0(block$name, ": "), label, " ~ ", terms),
    Orders = if (length(unique(fixed$orders)) > 1) describe_orders(fixed$orders, "always at the floor"),
    `Common terms` = if (block$ng > 1 && length(common) > 0) toString(common)
  )
}

describe_orders <- function(orders, meaning_of_none) {
  paste0(toString(orders), if (any(orders < 0)) paste0(" (-1: ", meaning_of_none, ")"))
}

# Do visits, with one `subject` each, fall on a number of `occasions` that subjects share?
are_regular <- function(occasions, subject) {
  is_shared <- length(subject) >= 3 * occasions
  is_shared && occasions <= max(30, 1.5 * max(tabulate(subject)))
}
