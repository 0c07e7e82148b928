# Yes or no, or so many of each, with a logit link.

binomial_family <- function() {
  new_family("binomial", "bernoulli", "binary, logit link", has_floor = TRUE, reads_labels = TRUE, bounds = c(0, 1))
}

#' @export
learn_family.trajmix_binomial <- function(family, values, outcome) {
  if (NCOL(values) == 2) {
    return(utils::modifyList(family, list(name = "binomial", title = "binomial, logit link")))
  }
  found <- find_categories(values, outcome)
  is_coded <- !is.numeric(values) || !is.null(outcome$value_labels) ||
    all(found$levels %in% 0:1) || all(found$levels %in% 1:2)
  if (length(found$levels) > 2 || !is_coded) {
    abort(
      "range", "The outcome `", outcome$label, "` must have two values, such as 0 and 1, but has ",
      a_few(found$levels, most = 8), ". Make codes for missing values `NA`. For counts of successes and failures, ",
      "write `cbind(yes, no)`."
    )
  }
  found <- lapply(found, `[`, yes_last(found$categories))
  title <- paste0(family$title, "; the probability of ", show_values(found$categories[2]))
  utils::modifyList(family, c(found, title = title))
}

#' @export
read_family.trajmix_binomial <- function(family, values, label, rows) {
  if (family$name == "bernoulli") {
    y <- category_codes(family, values, label) - 1
    return(list(y = y, code = y, data = cbind(y), constant = 0, is_mass = TRUE))
  }
  yes <- numeric_response(values[, 1], label)
  no <- numeric_response(values[, 2], label)
  for (count in list(yes, no)) check_in_range(count, count >= 0 & is_whole(count), label, rows, "two counts")
  data <- round(cbind(yes, yes + no))
  y <- replace(data[, 1] / data[, 2], data[, 2] == 0, NA)
  list(y = y, code = yes, data = data, constant = lchoose(data[, 2], data[, 1]), is_mass = TRUE)
}

#' @export
family_guess.trajmix_binomial <- function(family, read, offset) {
  list(origin = stats::qlogis(mean(read$y, na.rm = TRUE)) - mean(offset), scale = 1)
}

#' @export
family_mean.trajmix_binomial <- function(family, eta, extras, scale, category) {
  stats::plogis(eta[[1]], lower.tail = !isTRUE(category == 1))
}

#' @export
family_draws.trajmix_binomial <- function(family, values, read, scale) {
  if (family$name == "bernoulli") {
    return(category_values(family, values + 1))
  }
  cbind(yes = values, no = read$data[, 2] - values)
}
