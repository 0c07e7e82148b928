# The categories of an outcome or item, however they were coded.

most_categories <- 50

# The `levels` that occur, in order and in the type of `values`, and the `categories` that name them.
find_categories <- function(values, outcome) {
  if (NCOL(values) != 1) abort("not_numeric", "`", outcome$label, "` must be one value in each row.")
  levels <- sort(unique(if (is.factor(values)) droplevels(values) else values), method = "radix")
  if (is_text(levels) && !is.ordered(levels) && all(is_r_number(levels))) {
    levels <- levels[order(as.double(as.character(levels)))]
  }
  if (length(levels) < 2) check_not_constant(0, outcome$label)
  if (length(levels) > most_categories) {
    abort(
      "limit", "`", outcome$label, "` has ", counted(length(levels), "value"), "; the limit is ", most_categories,
      " categories. If it is continuous or a count, say so with `family`."
    )
  }
  categories <- as.character(levels)
  labelled <- match(levels, outcome$value_labels)
  categories[!is.na(labelled)] <- names(outcome$value_labels)[labelled[!is.na(labelled)]]
  list(levels = levels, categories = make.unique(categories))
}

# The value labels of a response that is one labelled column.
value_labels <- function(design, data) {
  labels <- if (is.symbol(variables_of(design$terms)[[1]][[2]])) attr(data[[design$columns]], "labels", exact = TRUE)
  if (!is.null(names(labels))) c(unclass(labels))
}

# The order of two categories that puts the "yes" second.
yes_last <- function(categories) {
  says <- matches("y|yes|t|true|present|positive|pos|ja|oui|si", categories) -
    matches("n|no|f|false|absent|negative|neg|none|never|nein|non|(no|not|non)[ -].*", categories)
  if (setequal(tolower(categories), c("f", "m"))) 1:2 else order(says)
}

# Text has no order, and neither has a factor that was only left in that of the alphabet.
check_has_order <- function(values, found, label) {
  names <- as.character(found$levels)
  is_alphabetical <- !is.unsorted(names) || identical(names, sort(names, method = "radix"))
  if (all(is_text(values), !is.ordered(values), is_alphabetical, length(names) > 2, !all(is_r_number(names)))) {
    abort(
      "not_ordered", "The order of the categories of `", label, "` is not known: ", a_few(names, most = 8),
      ". Give it with `ordered(", label, ", levels = )`."
    )
  }
}

category_codes <- function(family, values, label) {
  levels <- family$levels
  if (is.logical(levels) && is.numeric(values)) levels <- as.integer(levels)
  level_codes(values, label, if (is.factor(levels)) as.character(levels) else levels)
}

category_values <- function(family, codes) {
  family$levels[codes]
}

# Numbers for the levels that do not depend on their order, and are those of a count with the same
# values, or of a binary outcome.
category_keys <- function(levels) {
  names <- as.character(levels)
  if (length(names) == 2) {
    return(yes_last(names) - 1)
  }
  if (all(is_r_number(names))) as.double(names) else match(names, sort(names, method = "radix"))
}
