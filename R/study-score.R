# Sets one fit beside the truth: a row of facts about the fit, a row for each true class, and one for each parameter.

score_fit <- function(fit, name, data, truth, study) {
  units <- if (!inherits(fit, "error")) true_units(fit, data, truth)
  pairings <- lapply(study$labels, function(labels) lapply(units, pair_classes, labels))
  # Two labellings often agree.
  distinct <- unique(pairings)
  scores <- lapply(distinct, score_pairings, fit, truth, study$contrasts)
  scores <- Map(function(pairing, labels) {
    lapply(Filter(length, scores[[Position(function(x) identical(x, pairing), distinct)]]), function(table) {
      c(lapply(list(model = name, labels = labels), rep, length(table[[1]])), table)
    })
  }, pairings, study$labels)
  lapply(record_tables, stack_entries, scores)
}

record_tables <- c(fits = "fits", classes = "classes", estimates = "estimates")

score_pairings <- function(pairings, fit, truth, contrasts) {
  list(
    fits = c(fit_facts(fit), accuracy = mean_accuracy(pairings)), classes = stack_entries("classes", pairings),
    estimates = if (!inherits(fit, "error") && is_converged(fit)) scored_estimates(fit, pairings, truth, contrasts)
  )
}

fit_facts <- function(fit) {
  of_likelihood <- c("logLik", criterion_names)
  if (inherits(fit, "error")) {
    blanks <- lapply(stats::setNames(nm = c(of_likelihood, "entropy", "replicated")), function(name) NA_real_)
    return(c(list(fate = "error", message = conditionMessage(fit)), blanks))
  }
  c(
    list(fate = fit$convergence$fate, message = NA_character_), information_criteria(fit)[of_likelihood],
    list(entropy = fit$classes$entropy, replicated = sum(fit$starts$best))
  )
}

# For each class variable of the fit: the `posterior` and `true` class of whatever has a class, and the `shares` of the
# fitted and true classes. The true `variable` is that of the same outcome.
true_units <- function(fit, data, truth) {
  probabilities <- class_probs(fit)
  keys <- intersect(c(fit$model$subject, fit$model$time), names(probabilities))
  rows <- match(row_keys(probabilities, keys), row_keys(with_row_numbers(fit$model, data), keys))
  models <- variable_models(fit)
  lapply(seq_along(models), function(i) {
    variable <- 1L + isTRUE(truth$model$blocks[[names(fit$model$blocks)[i]]]$step > 1)
    true <- data[[true_columns[variable]]][rows]
    known <- which(!is.na(true))
    posterior <- do.call(cbind, probabilities[paste0(c("prob", "second_prob")[i], seq_len(models[[i]]$ng))])
    list(
      variable = variable, true = true[known], posterior = posterior[known, , drop = FALSE],
      shares = model_shares(models[[i]]), true_shares = model_shares(variable_models(truth)[[variable]])
    )
  })
}

model_shares <- function(model) {
  drop(by_class(model, t(model$structure$shares)))
}

# The fitted class in each true one's place, as an `order` in which either side is padded with empty classes, and how
# well each of the true `classes` is recovered.
pair_classes <- function(units, labels) {
  ng <- length(units$true_shares)
  size <- max(ng, length(units$shares))
  order <- if (labels == "matched") {
    posterior <- cbind(units$posterior, matrix(0, length(units$true), size - ncol(units$posterior)))
    match_classes(diag(size)[units$true, , drop = FALSE], posterior, rep(1, length(units$true)))$order
  } else {
    by_size <- function(shares) order(-c(round(shares, 9), numeric(size))[seq_len(size)])
    replace(integer(size), by_size(units$true_shares), by_size(units$shares))
  }
  assigned <- match(max.col(units$posterior, "first"), order)
  list(
    order = order, variable = units$variable, is_whole = length(units$shares) == ng,
    classes = list(
      variable = rep(units$variable, ng), class = seq_len(ng), share = units$true_shares,
      estimate = c(units$shares, numeric(size))[order[seq_len(ng)]], members = tabulate(units$true, ng),
      assigned = tabulate(assigned, ng), correct = tabulate(units$true[assigned == units$true], ng)
    )
  )
}

mean_accuracy <- function(pairings) {
  mean(vapply(pairings, function(pairing) sum(pairing$classes$correct) / sum(pairing$classes$members), 0))
}

# The fit with its classes in the places of the true ones, where there are as many.
with_true_order <- function(fit, pairings) {
  moves <- vapply(pairings, function(pairing) pairing$is_whole && is.unsorted(pairing$order), NA)
  for (i in which(moves)) fit <- focus_on(permute_fit(focus_on(fit, i), pairings[[i]]$order), 1)
  if (any(moves)) report_fit(fit) else fit
}

# A class's parameters count only where it has a place among the true classes, and members in the sample.
scored_estimates <- function(fit, pairings, truth, contrasts) {
  fit <- with_true_order(fit, pairings)
  found <- fit$estimates
  variable <- 1L + (length(pairings) > 1 & found$outcome %in% names(fit$model$blocks)[2])
  is_scored <- found$class == 0
  for (i in which(vapply(pairings, `[[`, NA, "is_whole"))) {
    present <- which(pairings[[i]]$classes$members > 0)
    is_scored <- is_scored | variable == i & found$class %in% present & (found$part != "membership" | 1 %in% present)
  }
  is_rescaled <- found$outcome %in% rescaled_outcomes(fit$model, truth$model) & found$part != "item"
  found$truth <- replace(true_values(found, truth$estimates), is_rescaled, NA)
  found$is_tested <- !is.na(found$source)
  columns <- c("name", "part", "class", "link", "is_tested", "truth", "estimate", "std.error")
  kept <- take_rows(found, which(is_scored & !found$hidden & !found$idle))
  of_contrasts <- Map(scored_contrast, names(contrasts), contrasts, MoreArgs = list(kept, fit$vcov))
  stack_columns(c(list(as.list(kept[columns])), Filter(length, of_contrasts)))
}

# Those whose parameters mean something else than the true ones, as when a sample lacks the lowest category.
rescaled_outcomes <- function(model, true_model) {
  anchors <- function(block) {
    markers <- if (isTRUE(block$latent$size > 1)) {
      list(block$latent$names, if (!counts_in_errors(block)) unit_variance(block))
    }
    list(lapply(c(list(block$family), block$latent$families), family_anchors), markers)
  }
  differs <- function(block) !identical(anchors(block), anchors(true_model$blocks[[block$name]]))
  blocks <- Filter(differs, outcome_blocks(model))
  c(names(blocks), vapply(blocks, process_name, ""))
}

# What all true classes share is the truth for each fitted class.
true_values <- function(found, true) {
  key <- function(labels, class) paste(labels$outcome, labels$part, labels$term, class, sep = "\r")
  known <- key(true, true$class)
  own <- match(key(found, found$class), known)
  true$estimate[ifelse(is.na(own), match(key(found, 0), known), own)]
}

scored_contrast <- function(name, weights, found, vcov) {
  rows <- match(names(weights), found$name)
  if (anyNA(rows) || !all(names(weights) %in% rownames(vcov))) {
    return(NULL)
  }
  list(
    name = name, part = "contrast", class = 0L, link = "identity", is_tested = TRUE,
    truth = sum(weights * found$truth[rows]), estimate = sum(weights * found$estimate[rows]),
    std.error = sqrt(drop(weights %*% vcov[names(weights), names(weights)] %*% weights))
  )
}
