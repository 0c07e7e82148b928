# Relates the classes of each fit in a pool to other variables, and combines the results by Rubin's rules.

# The result of `analyse(fit, data)` for each imputation. Each kind of warning is given once.
each_imputation <- function(pool, data, analyse) {
  data <- imputed_data(data, length(pool$fits))
  check_imputation_order(pool$fits, data)
  seen <- character()
  withCallingHandlers(Map(analyse, pool$fits, data), trajmix_warning = function(warning) {
    if (class(warning)[1] %in% seen) invokeRestart("muffleWarning")
    seen <<- c(seen, class(warning)[1])
  })
}

imputed_data <- function(data, count) {
  if (missing(data)) check_data_frame(data, "data")
  if (inherits(data, "mids")) data <- mice::complete(data, "all")
  if (is.data.frame(data)) {
    if (length(unique(data[[".imp"]])) > 1) {
      abort("argument", "`data` stacks several imputations. Give a list of them, as from `split(data, data$.imp)`.")
    }
    data <- rep(list(data), count)
  }
  if (!is.list(data) || length(data) != count) {
    abort_argument("data", paste("a data frame, or a list or `mids` object of", count, "imputations"), data)
  }
  for (i in seq_len(count)) check_data_frame(data[[i]], paste0("data[[", i, "]]"))
  unname(unclass(data))
}

# A column that the fits have too can show that an imputation was given to another's fit, which would weaken effects.
check_imputation_order <- function(fits, data) {
  subject <- fits[[1]]$model$subject
  fitted <- lapply(fits, `[[`, "data")
  shared <- Reduce(intersect, lapply(c(fitted, data), names))
  ids <- unique(fitted[[1]][[subject]])
  for (name in if (subject %in% shared) setdiff(shared, subject)) {
    values_of <- function(rows) as.vector(rows[[name]][match(ids, rows[[subject]])])
    given <- lapply(data, values_of)
    own <- lapply(fitted, values_of)
    sources <- lapply(given, function(values) which(vapply(own, identical, NA, values)))
    wrong <- which(lengths(sources) > 0 & !mapply(`%in%`, seq_along(sources), sources))
    if (length(wrong) > 0 && length(unique(given)) > 1) {
      abort(
        "argument", "`data[[", wrong[1], "]]` has the values of `", name, "` that fit ", sources[[wrong[1]]][1],
        " used. Give the imputations in the order of the fits."
      )
    }
  }
}

# `tables` are of one result in each imputation, and must agree in their `labels`.
check_same_labels <- function(tables, labels) {
  rows <- lapply(tables, function(table) as.list(table)[intersect(labels, names(table))])
  if (!all(vapply(rows, identical, NA, rows[[1]]))) {
    abort(
      "not_comparable", "The imputations give results for different terms, categories or times. Merge a level that ",
      "some of them lack, impute a variable in all or in none, and give any `times` and `family`."
    )
  }
}

distinct_cautions <- function(pool, results) {
  cautions <- c(pool$cautions, unlist(lapply(results, `[[`, "cautions")))
  cautions[!duplicated(names(cautions))]
}

# `analyse(fit, data, settings)` gives a result of class_predictors() or distal_outcome() for one fit.
stepwise <- function(fit, data, settings, analyse) {
  if (is_pool(fit)) {
    probing <- replace(settings, "level", probe_level)
    results <- each_imputation(fit, data, function(fit, data) analyse(fit, data, probing))
    result <- pooled_steps(fit, results, settings$level)
  } else {
    check_data_frame(data, "data")
    result <- analyse(fit, data, settings)
  }
  result$for_pooling <- NULL
  result
}

pooled_steps <- function(pool, results, level) {
  kept <- lapply(results, `[[`, "for_pooling")
  for (i in seq_along(kept)[-1]) check_same_learnt(kept[[1]]$learnt, kept[[i]]$learnt, paste("Imputations 1 and", i))
  steps <- list(fits = lapply(kept, `[[`, "step"))
  result <- results[[1]]
  tables <- function(name) {
    found <- lapply(results, `[[`, name)
    check_same_labels(found, c("part", "measure", "class", "versus", "term", "cause", "category", "time"))
    found
  }
  df <- complete_df(steps)
  coefficients <- intersect(c("estimates", "effects"), names(result))
  result[[coefficients]] <- pooled_coefficients(tables(coefficients), kept[[1]]$links, df, level)
  if (inherits(result, "trajmix_distal")) {
    means <- pool_intervals(tables("means"), kept[[1]]$bounds, df, level)
    result$means[names(means)] <- means
    result$contrasts <- pooled_pair_contrasts(tables("contrasts"), df, level)
    result$tests <- pooled_overall_test(lapply(kept, `[[`, "tested"), df)
  } else {
    result$vcov <- vcov.trajmix_pool(steps)
    result$tests <- beside(result$tests["term"], pooled_tests(lapply(kept, `[[`, "tested"), df))
  }
  for (name in c("subjects", "entropy", "errors")) result[name] <- list(imputation_mean(results, name))
  result[c("level", "converged", "cautions", "lines", "left_out")] <- list(
    level, all(vapply(results, `[[`, NA, "converged")), distinct_cautions(pool, results), pooled_lines(results),
    unique(do.call(rbind, lapply(results, `[[`, "left_out")))
  )
  result
}

pooled_lines <- function(results) {
  lines <- results[[1]]$lines
  is_same <- Reduce(`&`, lapply(results, function(result) (result$lines[names(lines)] == lines) %in% TRUE))
  lines[!is_same] <- paste(lines[!is_same], "(in the first imputation)")
  c(lines, Pooled = paste("over", length(results), "imputations, by Rubin's rules"))
}

# `tables` are from coefficient_table().
pooled_coefficients <- function(tables, link, complete_df, level) {
  table <- tables[[1]]
  found <- pooled_columns(tables, link, complete_df, level)
  table[names(found)] <- found
  table$statistic <- replace(table$estimate / table$std.error, is.na(table$statistic), NA)
  table$p.value <- 2 * stats::pt(-abs(table$statistic), table$df)
  table$boundary <- rowSums(by_imputation(tables, "boundary")) > 0
  table
}

# A ratio's error is that of its log.
pooled_pair_contrasts <- function(tables, complete_df, level) {
  table <- tables[[1]]
  is_ratio <- table$measure != "difference"
  estimates <- by_imputation(tables, "estimate")
  estimates[is_ratio, ] <- log(estimates[is_ratio, ])
  found <- rubin_rules(estimates, by_imputation(tables, "std.error"), complete_df, level)
  table[names(found)] <- found
  table$p.value <- 2 * stats::pt(-abs(table$estimate / table$std.error), table$df)
  for (name in c("estimate", "conf.low", "conf.high")) table[[name]][is_ratio] <- exp(table[[name]][is_ratio])
  table
}

# Each imputation has a list of what is `tested`, as pooled_wald_test() takes it.
pooled_tests <- function(tested, complete_df) {
  tests <- vapply(seq_along(tested[[1]]), function(i) {
    pooled_wald_test(lapply(tested, `[[`, i), complete_df)
  }, numeric(4))
  list(statistic = tests[1, ], df = tests[2, ], df.residual = tests[3, ], p.value = tests[4, ])
}

# As overall_test(): of the first measure that every imputation could estimate.
pooled_overall_test <- function(tested, complete_df) {
  tests <- beside(list(measure = names(tested[[1]])), pooled_tests(tested, complete_df))
  take_rows(tests, c(which(!is.na(tests$statistic)), nrow(tests))[1])
}

# `found` has, for each imputation, what described_classes() gives.
pooled_characteristics <- function(pool, found, level) {
  pooled <- found[[1]]
  pooled$tables <- lapply(seq_along(pooled$tables), function(i) {
    pooled_variable(lapply(found, function(own) own$tables[[i]]), level)
  })
  pooled$sizes <- imputation_mean(found, "sizes")
  pooled["cautions"] <- list(distinct_cautions(pool, found))
  pooled["left_out"] <- list(unique(unlist(lapply(found, `[[`, "left_out"))))
  pooled$settings$imputations <- length(found)
  pooled
}

# `tables` are from variable_table(). A count of missing values is a plain mean.
pooled_variable <- function(tables, level) {
  check_same_labels(tables, c("category", "measure", "class"))
  table <- tables[[1]]
  tested <- lapply(tables, attr, "tested")
  df <- imputation_mean(tables, "df")
  # A proportion of 0 or 1 has no interval.
  tables <- lapply(tables, function(own) replace(own, "std.error", replace(own$std.error, is.na(own$conf.low), NA)))
  found <- pooled_columns(tables, ifelse(is.na(table$link), "identity", table$link), df, level)
  table[names(found)] <- found
  table$subjects <- imputation_mean(tables, "subjects")
  table$sd <- sqrt(rowMeans(by_imputation(tables, "sd")^2))
  table$p.value <- if (all(lengths(tested) > 0)) pooled_wald_test(tested, df[1])[4] else NA_real_
  table
}
