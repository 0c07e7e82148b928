# Item 3b of the report: who has incomplete data, and how they differ from the rest.

most_report_categories <- 12

# Whether each subject `is_incomplete`, and the `rule` in words.
incomplete_subjects <- function(study) {
  subjects <- length(study$counts)
  if (is_timeless_study(study)) {
    answered <- tabulate(unlist(lapply(study$outcomes, `[[`, "subject")), subjects)
    return(list(is_incomplete = answered < length(study$outcomes), rule = "lack an answer to some item"))
  }
  schedule <- study$schedules[[1]]
  if (schedule$kind != "ordered") {
    stayed <- schedule$subject[schedule$number == schedule$waves]
    rule <- paste0("were not measured at the last wave", if (length(study$schedules) > 1) paste(" of", schedule$column))
    return(list(is_incomplete = !seq_len(subjects) %in% stayed, rule = rule))
  }
  span <- first_values(rev(schedule$time), rev(schedule$subject), subjects) -
    first_values(schedule$time, schedule$subject, subjects)
  span[is.na(span)] <- 0
  median <- counted_moments(span, study$counts)[["median"]]
  rule <- paste0("were followed for less than the median span of ", schedule$column, " (", signif(median, 3), ")")
  list(is_incomplete = span < median, rule = rule)
}

item_attrition <- function(study) {
  found <- incomplete_subjects(study)
  incomplete <- sum(study$counts[found$is_incomplete])
  total <- sum(study$counts)
  rows <- if (incomplete > 0 && incomplete < total) attrition_rows(study, found$is_incomplete)
  how_many <- sprintf(
    "Of the %s in the model, %s (%s%%) are incomplete: they %s.", counted(total, "subject"), whole(incomplete),
    percent(incomplete / total), found$rule
  )
  grolts_answer(
    paragraph(if (incomplete == 0) paste0("No subjects in the model ", found$rule, ".") else how_many),
    if (!is.null(rows)) attrition_table(rows, is_timeless_study(study)),
    ask = c(
      if (!is.null(rows)) "Say how far this is by design, and name any other variables that are related to it.",
      "Describe anyone who was lost before these data were assembled."
    )
  )
}

attrition_rows <- function(study, is_incomplete) {
  subjects <- length(study$counts)
  schedule <- study$schedules[[1]]
  at_first_visit <- function(values) first_values(values, schedule$subject, subjects)
  further <- lapply(study$attrition, function(column) {
    first <- at_first_visit(column[schedule$rows])
    replace(first, is.na(first), column[study$frame$first][is.na(first)])
  })
  variables <- c(
    lapply(study$outcomes, function(outcome) first_values(outcome$values, outcome$subject, subjects)),
    if (!is.null(schedule$column)) stats::setNames(list(at_first_visit(schedule$time)), schedule$column),
    first_covariates(study), further
  )
  for (name in names(Filter(Negate(is_tabulable), further))) {
    abort("column", "`", name, "` has too many categories. Pool them into ", most_report_categories, " or fewer.")
  }
  variables <- Filter(is_tabulable, variables[!duplicated(names(variables))])
  do.call(rbind, unname(Map(compare_groups, variables, names(variables), list(is_incomplete), list(study$counts))))
}

# Labels that are many, or that no two subjects share, could be ids.
is_tabulable <- function(values) {
  labels <- values[!is.na(values)]
  is.numeric(values) || length(unique(labels)) <= most_report_categories && anyDuplicated(labels) > 0
}

# A row for a number, or for each category. NULL if the values do not vary, or a group has none.
compare_groups <- function(values, name, is_incomplete, counts) {
  known <- which(!is.na(values) & counts > 0)
  if (length(unique(values[known])) < 2 || length(unique(is_incomplete[known])) < 2) {
    return(NULL)
  }
  values <- values[known]
  is_number <- is.numeric(values) && !all(values %in% 0:1)
  levels <- if (!is_number) levels(factor(values))
  if (length(levels) == 2) levels <- levels[2]
  columns <- if (is_number) list(values) else lapply(levels, function(level) as.double(values == level))
  rows <- do.call(rbind, lapply(columns, group_difference, is_incomplete[known], counts[known]))
  data.frame(variable = if (is_number) name else paste(name, "=", levels), is_number = is_number, rows)
}

group_difference <- function(values, is_incomplete, counts) {
  all <- counted_moments(values, counts)
  complete <- counted_moments(values[!is_incomplete], counts[!is_incomplete])
  incomplete <- counted_moments(values[is_incomplete], counts[is_incomplete])
  gap <- incomplete[["mean"]] - complete[["mean"]]
  between <- gap^2 * complete[["n"]] * incomplete[["n"]] / all[["n"]]
  within <- max(0, all[["variance"]] * (all[["n"]] - 1) - between) / (all[["n"]] - 2)
  c(
    n = all[["n"]], complete = complete[c("mean", "variance")], incomplete = incomplete[c("mean", "variance")],
    difference = gap / sqrt(within), p.value = stats::pchisq(between / all[["variance"]], 1, lower.tail = FALSE)
  )
}

attrition_table <- function(rows, is_timeless) {
  cells <- function(group) {
    mean <- rows[[paste0(group, ".mean")]]
    spread <- sqrt(rows[[paste0(group, ".variance")]])
    numbers <- paste0(significant(mean, 3), ifelse(is.na(spread), "", paste0(" (", significant(spread, 3), ")")))
    ifelse(rows$is_number, numbers, paste0(percent(mean), "%"))
  }
  related <- rows$variable[rows$p.value < 0.05]
  c(
    table_piece(paste0(if (is_timeless) "Values" else "Each subject's first value", ": mean (SD) or share"), list(
      Variable = rows$variable, Subjects = whole(rows$n), Complete = cells("complete"),
      Incomplete = cells("incomplete"), `Difference, SD` = blank_decimals(rows$difference, 2),
      p = p_value_text(rows$p.value)
    )),
    paragraph(
      if (length(related) > 0) paste0("The groups differ at p < 0.05 in ", toString(related), "."),
      if (length(related) == 0) "The groups differ in none of these at p < 0.05.",
      "Each variable has its own score test, without adjustment, sampling weights or clusters."
    )
  )
}
