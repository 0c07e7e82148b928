# Numbers, times and lists as text.

# Beyond 1e15 a double has no decimals to show.
decimals <- function(value, digits) {
  is_huge <- is.finite(value) & abs(value) >= 1e15
  replace(formatC(value, format = "f", digits = digits), is_huge, sprintf("%.3e", as.double(value[is_huge])))
}

percent <- function(value) {
  decimals(100 * value, 1)
}

# Whole digits are never rounded away, and very large or small numbers get an exponent.
significant <- function(values, digits) {
  size <- floor(log10(abs(signif(values, digits))))
  places <- pmax(0, digits - 1 - ifelse(is.finite(size), size, digits))
  text <- ifelse(
    is.finite(size) & (size < -4 | size > 8),
    sprintf("%.*e", digits - 1L, values), sprintf("%.*f", as.integer(places), values)
  )
  ifelse(is.na(values), "", text)
}

p_value_text <- function(p) {
  ifelse(is.na(p), "", ifelse(p < 0.001, "<0.001", sprintf("%.3f", p)))
}

interval_title <- function(level) {
  paste0(100 * level, "% CI")
}

interval_text <- function(table, format) {
  ifelse(is.na(table$conf.low), "", paste(format(table$conf.low), "to", format(table$conf.high)))
}

blank_decimals <- function(values, digits) {
  ifelse(is.na(values), "", decimals(values, digits))
}

whole <- function(values) {
  formatC(values, format = "d", big.mark = ",")
}

# Small weights keep enough digits to be told from none.
weight_text <- function(weights) {
  ifelse(weights >= 99.95 | weights == 0, decimals(weights, 0), ifelse(
    weights >= 0.995, decimals(weights, 1), ifelse(weights >= 0.005, decimals(weights, 2), "<0.01")
  ))
}

time_text <- function(times) {
  if (is_date(times)) format(times) else trimws(formatC(times, digits = 4, format = "fg"))
}

span_text <- function(from, to) {
  ifelse(is.na(from), "none", paste(time_text(from), "to", time_text(to)))
}

# A label is shown only on the first of its rows.
once <- function(labels) {
  labels <- as.character(labels)
  ifelse(differs_from_last(match(labels, labels)), labels, "")
}

# With as many digits as tell the knots apart.
knot_labels <- function(knots) {
  digits <- Find(function(digits) !anyDuplicated(signif(knots, digits)), 4:15, nomatch = 15)
  trimws(formatC(signif(knots, digits), digits, format = "fg"))
}

in_words <- function(values, joint = "and") {
  last <- length(values)
  if (last < 2) values else paste(toString(values[-last]), joint, values[last])
}

capitalised <- function(text) {
  sub("^(.)", "\\U\\1", text, perl = TRUE)
}

wrapped <- function(texts, width) {
  vapply(strwrap(texts, width, simplify = FALSE), paste, "", collapse = "\n")
}
