# Items 5 to 9 of the report: the software, the models that were tried, and the search.

software_names <- function() {
  paste0("the R package trajmix ", utils::packageVersion("trajmix"), " in R ", getRversion())
}

# Then another program, or another run, did the search.
has_given_estimates <- function(fit) {
  fit$evaluated_only || isTRUE(fit$converted)
}

error_method <- function(fit) {
  if (!fit$robust) {
    return("Standard errors come from the observed information.")
  }
  paste0("The analysis allowed for the sampling design (", describe_data(fit)[["Sampling"]], ").")
}

item_software <- function(study) {
  fit <- study$fit
  grolts_answer(
    paragraph(
      if (isTRUE(fit$converted)) "The model was estimated with the R package lcmm.",
      paste0("The results here come from ", software_names(), "."),
      if (!has_given_estimates(fit)) describe_estimator(fit), integration_sentence(fit), error_method(fit)
    ),
    ask = if (has_given_estimates(fit)) "Name the software that estimated the model, with its version."
  )
}

# In words, how a block's subjects vary `within` a class, how its variances differ `between` classes, and its
# `shape` over time. What it has no choice about is left out.
block_choices <- function(part) UseMethod("block_choices")

#' @export
block_choices.default <- function(part) {
  NULL
}

#' @export
block_choices.trajmix_mixed <- function(part) {
  process <- c(ar1 = "an AR(1) process", class_ar1 = "an AR(1) process", brownian = "Brownian motion")
  residual <- c(
    equal = "one residual variance", class = "a residual variance for each class",
    time = "a residual variance for each occasion", class_time = "a residual variance for each class and occasion"
  )
  variances <- c(
    residual[[part$residual]], if (part$cor == "class_ar1") "a serial correlation for each class",
    covariance_choice(part)
  )
  within <- in_words(c(effects_choice(part), unname(process[setdiff(part$cor, "none")])))
  c(
    within = paste0(within, if (!is.null(part$family)) paste0(" in a latent process (", part$family$title, ")")),
    between = if (part$ng > 1) in_words(variances), shape = trajectory_choice(part)
  )
}

# Every marker of a process says the same, which is then said once.
#' @export
block_choices.trajmix_latent <- function(part) {
  own <- NextMethod()
  latent <- part$latent
  if (latent$size == 1) {
    return(own)
  }
  links <- paste0(latent$names, " (", vapply(latent$families, `[[`, "", "title"), ")")
  own[["within"]] <- paste0(
    sub(" in (a latent process|the linear predictor) .*", "", own[["within"]]), " in one latent process, measured by ",
    in_words(links), if (latent$has_intercepts) ", each with its own random intercept"
  )
  residual <- paste0("a residual variance for each marker", if (part$residual == "class") " and class")
  if (part$ng > 1) own[["between"]] <- sub("^(one|a) residual variance( for each class)?", residual, own[["between"]])
  lines <- describe_part.trajmix_latent(part)
  replace(own, "shape", paste0(lines[["Process"]], ", in units of ", lines[["Unit"]]))
}

effects_choice <- function(block) {
  effects <- sub("^\\(Intercept\\)$", "intercept", block$random$names)
  if (length(effects) == 0) {
    return("no random effects")
  }
  paste0(if (block$diagonal && length(effects) > 1) "uncorrelated ", "random effects (", toString(effects), ")")
}

covariance_choice <- function(block) {
  covariance <- c(equal = "shared by the classes", proportional = "proportional by class", free = "class-specific")
  if (length(block$random$names) > 0) {
    paste("a covariance of the random effects that was", covariance[[block$covariance]])
  }
}

#' @export
block_choices.trajmix_integrated <- function(part) {
  own <- NextMethod()
  c(
    within = paste0(effects_choice(part), " in the linear predictor (", part$family$title, ")"), own["shape"],
    between = if (part$ng > 1) in_words(c(unname(own[names(own) == "between"]), covariance_choice(part)))
  )
}

integration_sentence <- function(fit) {
  rules <- unique(unlist(lapply(fit$model$blocks, function(block) {
    lines <- if (!is.null(block$quadrature)) describe_part(block)
    lines[names(lines) == "Integration"]
  })))
  if (length(rules) > 0) paste0("The random effects were integrated out by ", in_words(rules), ".")
}

#' @export
block_choices.trajmix_independent <- function(part) {
  spread <- if (part$residual == "class") "a spread for each class" else "one spread for all classes"
  c(
    within = paste0("independent measurements (", part$family$title, ")"),
    between = if (part$ng > 1 && part$family$dispersion) spread, shape = trajectory_choice(part)
  )
}

#' @export
block_choices.trajmix_indicator <- function(part) {
  of_family <- NextMethod()
  c(
    within = if (is.null(part$nodes)) "independent items" else "items linked by a random intercept",
    of_family[names(of_family) == "between"]
  )
}

#' @export
block_choices.trajmix_chain <- function(part) {
  lines <- describe_part(part)
  if (part$ng > 1) c(shape = paste(lines[names(lines) != "Trait"], collapse = "; types: "))
}

trajectory_choice <- function(block) {
  lines <- describe_trajectory(replace(block, "name", block$designs$response$label))
  paste0(lines[["Outcome"]], if ("Orders" %in% names(lines)) paste(", with orders", lines[["Orders"]]))
}

# One of the block_choices() for the whole fit, or NA.
fit_choice <- function(fit, aspect) {
  texts <- unlist(lapply(fit$model$blocks, function(block) unname(c(block_choices(block), character())[aspect])))
  texts <- texts[!is.na(texts)]
  if (length(texts) == 0) {
    return(NA_character_)
  }
  owners <- split(names(texts), in_first_order(texts))
  # A formula names its own outcome.
  names_owner <- aspect != "shape" && !all(names(outcome_blocks(fit$model)) %in% owners[[1]])
  paste0(names(owners), if (names_owner) paste(" for", vapply(owners, in_words, "")), collapse = "; ")
}

# A table of the distinct choices among the models, which asks for more if there is only one.
choices_tried <- function(study, aspect, ask, why_not, ...) {
  choices <- vapply(study$fits, fit_choice, "", aspect)
  if (all(is.na(choices))) {
    return(not_applicable(why_not))
  }
  models <- split(names(choices), factor(choices, unique(choices[!is.na(choices)])))
  listed <- vapply(models, paste, "", collapse = "; ")
  grolts_answer(
    table_piece(NULL, left = 3, list(
      Specification = names(models), Models = replace(listed, lengths(models) == length(choices), "all"),
      Reported = ifelse(names(models) %in% choices[[study$final]], "yes", "")
    )),
    ...,
    ask = if (length(models) == 1) ask
  )
}

item_within <- function(study) {
  ask <- "These models all treat variation within classes alike. Name any alternatives that you tried, or say why not."
  choices_tried(study, "within", ask)
}

item_between <- function(study) {
  ask <- "These models share one structure of variances. Name any alternatives that you tried, or say why not."
  choices_tried(study, "between", ask, "no model here has variances that could differ between classes.")
}

item_shapes <- function(study) {
  shapes <- study$shapes
  ask <- if (is.null(shapes)) "These models share one form of change over time. Name any others that you tried."
  why_not <- if (is_timeless_study(study)) no_time else "with one status, nobody moves."
  choices_tried(study, "shape", ask, why_not, if (!is.null(shapes)) shape_pieces(shapes))
}

shape_pieces <- function(shapes) {
  path <- shapes$path
  how <- if (shapes$method == "BIC") "by BIC" else "by dropping the highest terms that were not significant"
  c(
    paragraph(
      paste0("Polynomial orders were chosen ", how, ", among ", counted(nrow(path), "model"), "."),
      "The standard errors take no account of this choice."
    ),
    table_piece("Orders tried", left = 2, list(
      Step = path$step, Orders = path$orders, logLik = decimals(path$logLik, 2), df = path$df,
      BIC = decimals(path$BIC, 1), Outcome = ifelse(path$accepted, "accepted", ifelse(path$converged, "", "failed"))
    ))
  )
}

item_covariates <- function(study) {
  roles <- covariate_roles(study$fit$model)
  ask <- "Describe any later analysis that relates the classes to other variables."
  others <- setdiff(unlist(lapply(study$fits, function(fit) covariate_roles(fit$model)$column)), roles$column)
  elsewhere <- if (length(others) > 0) paste0("Other models that were tried used ", toString(others), ".")
  if (nrow(roles) == 0) {
    return(grolts_answer(paragraph("The reported model has no covariates.", elsewhere), ask = ask))
  }
  values <- first_covariates(study)
  grolts_answer(
    paragraph(
      "Covariates were in the model while the classes were estimated (the one-step approach), so they help to define",
      "the classes. Item 16 has the formulas, and item 15 the effects.", elsewhere
    ),
    table_piece(NULL, left = 3, list(
      Covariate = names(values),
      `Used for` = vapply(names(values), function(name) toString(roles$role[roles$column == name]), ""),
      `Subjects' first values` = vapply(values, describe_coding, "", study$counts)
    )),
    ask = c("Say how each covariate was measured, and in what unit.", ask)
  )
}

describe_coding <- function(values, counts) {
  known <- which(!is.na(values) & counts > 0)
  if (is.numeric(values)) {
    moments <- counted_moments(values[known], counts[known])
    return(paste0("mean ", significant(moments[["mean"]], 3), ", SD ", significant(sqrt(moments[["variance"]]), 3)))
  }
  totals <- tapply(counts[known], factor(values[known]), sum)
  if (!is_tabulable(values)) {
    return(counted(length(totals), "category", "categories"))
  }
  paste0(names(totals), " (", percent(proportions(totals)), "%)", collapse = ", ")
}

item_starts <- function(study) {
  fit <- study$fit
  if (has_given_estimates(fit)) {
    return(grolts_answer(
      paragraph("The model was evaluated at given estimates, without a search."),
      ask = "Give the numbers of starts and iterations behind those estimates."
    ))
  }
  kinds <- split(fit$starts, in_first_order(fit$starts$kind))
  count <- function(of) whole(vapply(kinds, function(starts) sum(of(starts)), 0))
  iterations <- paste(unique(range(fit$starts$iterations[fit$starts$best])), collapse = " to ")
  grolts_answer(
    paragraph(
      search_sentence(fit),
      paste0("Those took ", iterations, " iterations, of at most ", whole(fit$control$max_iterations), " allowed."),
      "A start is dropped once it cannot catch up with the best. Convergence means that the log-likelihood curves",
      "upwards in no direction, and that a further Newton step would add less than", paste0(fit$control$tolerance, "."),
      if (!is.null(study$models)) "Item 10 has the starts of the other models."
    ),
    table_piece("Starts of the reported model", list(
      Kind = names(kinds), Starts = count(nrow), Converged = count(function(x) x$fate == "converged"),
      Dropped = count(function(x) x$fate == "dropped"),
      `Failed or spurious` = count(function(x) !x$fate %in% c("converged", "dropped")),
      `At the best value` = count(function(x) x$best), `Iterations in all` = count(function(x) x$iterations)
    )),
    ask = if (!fit$searched) "Say where the supplied starts came from, and what search lies behind them."
  )
}

search_sentence <- function(fit) {
  starts <- counted(nrow(fit$starts), if (fit$searched) "start" else "supplied start")
  paste0(
    "The reported model was estimated from ", starts, ", of which ", sum(fit$starts$best),
    " reached its log-likelihood", if (!is_converged(fit)) "; it did NOT CONVERGE", "."
  )
}
