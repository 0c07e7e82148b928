#' The sample size that a question needs
#'
#' Runs [simulate_study()] at a series of sample sizes, to find the smallest that gives enough power and sound
#' estimates, in the manner of Muthen and Muthen (2002). The size doubles until it is enough, and the last step is then
#' halved until it is under 5%.
#'
#' @details
#' The targets are the `parameters` and `contrasts`, each tested against zero, and the `classes` that must be found.
#' A size is enough if the estimated power for every target reaches `power` and, with `sound = TRUE`, if
#'
#' * no parameter of [coef()] or contrast has a bias beyond 10% of its value, unless that is zero;
#' * none of their standard errors is biased by more than 10%, and no target's by more than 5%; and
#' * all their intervals cover in 91% to 98% of samples. For another `level`, the rate of misses is scaled.
#'
#' With many parameters some would break these limits by chance, so one counts as broken only when passed by more than
#' two Monte Carlo errors. The size that is found has Monte Carlo error too: `plausible` spans the sizes tried whose
#' power is within two errors of `power`.
#'
#' @inheritParams simulate_study
#' @param population The result of [specify_population()].
#' @param parameters Character vector: names of regression coefficients, as in `coef(population)`.
#' @param power Number: the least power.
#' @param classes Whole numbers of classes that must be found, as [simulate_study()] defines that.
#' @param model The result of [specify_model()]: the model to fit. By default the population's own.
#' @param range Two whole numbers: the least and the greatest size to try.
#' @param sound Logical: must the estimates be sound too?
#' @param checkpoint String: a folder, which gets a checkpoint for each size.
#' @return A list of class `trajmix_sample_size`, with `print()`, `tidy()` and `plot()` methods. It has the size `n`,
#'   which is `NA` if none in `range` is enough; `plausible`; the `table` of sizes tried, with the least `power` and
#'   what is `lacking`; and their `studies`.
#' @references Muthen LK, Muthen BO (2002). How to use a Monte Carlo study to decide on sample size and determine
#'   power. *Structural Equation Modeling* 9, 599-620.
#' @examples
#' growth <- specify_population(
#'   specify_model(fit_lcmm, y ~ time),
#'   parameters = list(fixed = c(10, 0.2), random = 1, residual = 1), visits = 0:3
#' )
#' # Use some hundreds of replicates in earnest.
#' find_sample_size(
#'   growth, "time", range = c(20, 80), replicates = 10, control = trajmix_control(seed = 1)
#' )
#' @export
find_sample_size <- function(population, parameters = NULL, power = 0.8, ..., contrasts = NULL, classes = NULL,
                             model = NULL, range = c(50, 5000), replicates = 500, sound = TRUE, level = 0.95,
                             checkpoint = NULL, control = trajmix_control()) {
  check_no_dots(...)
  check_population(population, "population")
  contrasts <- check_contrasts(contrasts, list(population))
  goal <- c(check_targets(population, parameters, contrasts, classes), list(
    power = check_fraction(power, "power"), sound = check_flag(sound, "sound"),
    judged = c(names(stats::coef(population)), names(contrasts))
  ))
  range <- check_sizes(range, "range")
  if (length(range) != 2) abort_argument("range", "two different sizes", range)
  if (!is.null(model)) model <- as_model(model, "model", parent.frame())
  if (!is.null(checkpoint)) check_folder(checkpoint)
  control$seed <- settled_seed(check_control(control)$seed)
  studies <- table <- NULL
  while (!is.na(n <- next_size(table, range))) {
    study <- simulate_study(population, n, model, replicates,
      contrasts = contrasts, level = level, control = control,
      checkpoint = if (!is.null(checkpoint)) file.path(checkpoint, paste0("n", n))
    )
    studies <- c(studies, stats::setNames(list(study), n))
    table <- rbind(table, judge_size(study, goal))
  }
  new_sample_size(take_rows(table, order(table$n)), studies[order(table$n)], goal)
}

check_targets <- function(population, parameters, contrasts, classes) {
  labels <- population$truth$estimates
  tested <- labels$name[!is.na(labels$source)]
  if (!is.null(parameters) && (!is.character(parameters) || !all(parameters %in% tested))) {
    abort_argument("parameters", paste("among the coefficients", a_few(tested, most = 40)), parameters)
  }
  if (!is.null(classes) && (!is.numeric(classes) || !all(classes %in% seq_len(population$truth$model$ng)))) {
    abort_argument("classes", paste("numbers from 1 to", population$truth$model$ng), classes)
  }
  targets <- list(parameters = unique(c(parameters, names(contrasts))), classes = unique(classes))
  if (sum(lengths(targets)) == 0) abort("argument", "Say what needs the power: `parameters`, `contrasts` or `classes`.")
  targets
}

# NA once the search has ended.
next_size <- function(table, range) {
  if (is.null(table)) {
    return(range[1])
  }
  if (!any(table$enough)) {
    return(if (max(table$n) < range[2]) as.integer(min(2 * max(table$n), range[2])) else NA)
  }
  high <- min(table$n[table$enough])
  low <- max(table$n[table$n < high], 0)
  if (low == 0 || high - low <= max(1, 0.05 * high)) NA else as.integer(round((low + high) / 2))
}

judge_size <- function(study, goal) {
  table <- study$parameters
  found <- match(goal$parameters, table$name)
  if (anyNA(found) && study$fits$converged == 1 && all(study$classes$absent < 1)) {
    abort("argument", "The fitted model does not estimate ", ticked(goal$parameters[is.na(found)]), ".")
  }
  powers <- c(replace(as.double(table$power)[found], is.na(found), 0), study$classes$found[goal$classes])
  lacking <- c(if (min(powers) < goal$power) "power", if (goal$sound) unsound_respects(table, goal, study$level))
  as_frame(c(
    study$fits[c("n", "replicates", "converged")],
    rate_measure("power", min(powers) * study$fits$replicates, study$fits$replicates),
    list(enough = length(lacking) == 0, lacking = paste(lacking, collapse = "; "))
  ))
}

# Muthen and Muthen's limits. Each respect names the parameter that is furthest beyond its limit.
unsound_respects <- function(table, goal, level) {
  table <- table[table$name %in% goal$judged, ]
  misses <- c(0.4, 1.8) * (1 - level)
  # A rate of 0 or 1 has no spread of its own, so that at the limit is used.
  beyond <- function(limit, excess) excess - 2 * sqrt(limit * (1 - limit) / table$intervals)
  size <- ifelse(abs(table$truth) > 1e-9 * table$sd, abs(table$truth), Inf)
  missed <- 1 - table$coverage
  excesses <- list(
    bias = (abs(table$bias) - 2 * table$bias_mcse) / size - 0.1,
    `standard error` = abs(table$se_ratio - 1) - 2 * table$se_ratio_mcse - 0.1 + 0.05 * table$name %in% goal$parameters,
    coverage = pmax(beyond(misses[2], missed - misses[2]), beyond(misses[1], misses[1] - missed))
  )
  excesses <- Filter(function(excess) any(excess > 0, na.rm = TRUE), excesses)
  sprintf("%s of %s", names(excesses), vapply(excesses, function(excess) table$name[which.max(excess)], ""))
}

new_sample_size <- function(table, studies, goal) {
  is_near <- abs(table$power - goal$power) <= 2 * sqrt(goal$power * (1 - goal$power) / table$replicates)
  result <- list(
    n = c(table$n[table$enough], NA)[1], plausible = if (any(is_near)) range(table$n[is_near]), table = table,
    studies = studies, power = goal$power, targets = c(goal$parameters, sprintf("finding class %d", goal$classes))
  )
  structure(result, class = "trajmix_sample_size")
}

#' @export
print.trajmix_sample_size <- function(x, ...) {
  check_customary_dots(...)
  table <- x$table
  title <- paste0("Sample size for ", 100 * x$power, "% power: ", toString(x$targets))
  print_table(title, is_first = TRUE, left = 1, list(
    n = as.character(table$n), `Power % (Monte Carlo error)` = measure_text(table, "power", 100, 1),
    `Converged %` = percent(table$converged), Lacking = table$lacking
  ))
  print_notes(c(
    if (is.na(x$n)) {
      paste0("No size up to ", max(table$n), " is enough. Widen `range`.")
    } else {
      paste0(counted(x$n, "subject"), " are enough", if (x$n == table$n[1]) ", and fewer were not tried", ".")
    },
    if (length(unique(x$plausible)) > 1) {
      paste0("From ", x$plausible[1], " to ", x$plausible[2], " the power is within Monte Carlo error of the goal.")
    }
  ))
  invisible(x)
}

#' @export
tidy.trajmix_sample_size <- function(x, ...) {
  check_customary_dots(...)
  x$table
}

#' @export
plot.trajmix_sample_size <- function(x, ...) {
  autoplot.trajmix_sample_size(x, ...)
}

#' @exportS3Method ggplot2::autoplot trajmix_sample_size
autoplot.trajmix_sample_size <- function(object, ...) {
  check_no_dots(...)
  caption <- c("Lines span two Monte Carlo errors on either side.", "Filled points meet every criterion.")
  ggplot2::ggplot(object$table, ggplot2::aes(.data$n, .data$power)) +
    ggplot2::geom_hline(yintercept = object$power, colour = "grey40", linewidth = 0.3) +
    ggplot2::geom_linerange(colour = class_hues[1], ggplot2::aes(
      ymin = pmax(.data$power - 2 * .data$power_mcse, 0), ymax = pmin(.data$power + 2 * .data$power_mcse, 1)
    )) +
    ggplot2::geom_point(ggplot2::aes(fill = .data$enough), shape = 21, size = 2.2, colour = class_hues[1]) +
    ggplot2::scale_fill_manual(values = c(`FALSE` = "white", `TRUE` = class_hues[1]), guide = "none") +
    ggplot2::scale_y_continuous(labels = percent_labels, limits = 0:1) +
    plot_labels("Subjects", "Power", caption)
}
