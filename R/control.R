#' Tuning of the search
#'
#' The defaults are meant to give the right answer; these settings are for special needs.
#'
#' @details
#' # The search
#' Starts are of four kinds: classes seeded around subjects who lie far apart, splits of the best
#' solution with one class fewer, split-and-merge moves from the best solution so far, and random
#' perturbations of it. They run in rounds, and a start that cannot catch up is dropped. The search
#' goes on until a round brings no improvement and three seeded or split starts have found the
#' classes of the best solution, or until it has made six times `starts`.
#'
#' By default the effort follows the difficulty. The search makes at least `10 * ng` starts; `40 * ng`
#' if another solution lies within 5 of the best log-likelihood, which is where better ones hide; and
#' only 16 if every other solution is more than 10 below.
#'
#' A fit has converged when the observed information has no direction of upward curvature and a
#' further Newton step promises less than `tolerance` in log-likelihood.
#'
#' # Spurious maxima
#' Where classes have their own variances the likelihood is unbounded, and has meaningless maxima
#' near its poles. Two rules, both free of units, keep those from winning:
#'
#' * Each class has a least variance: that of its most predictable measurement, given the subject's
#'   earlier ones. With independent errors of one variance this is the residual variance. No class's
#'   least variance may be below `min_variance_ratio` times another's.
#' * A class with its own variances must hold, summing posterior probabilities, one subject for each
#'   of its own outcome parameters and `spare_subjects` more. Its own Weibull shape counts as a variance.
#'
#' A start also loses if one of its classes holds less than half a subject, or if two of them have
#' the same distribution. [starts()] shows the fate of each.
#'
#' @param starts Whole number: the least number of starts. `NULL` means those of "The search", three for one
#'   class, and none besides yours when `start` is given.
#' @param threads Whole number. `NULL` means [parallelly::availableCores()], up to 16. Results do
#'   not depend on it.
#' @param seed Whole number. `NULL` draws one from R's generator, so that [set.seed()] fixes the
#'   result.
#' @param ... Not used: later arguments need their full names.
#' @param max_iterations Whole number: the limit for each start. With 0, the model is evaluated at
#'   `start` and not fitted.
#' @param tolerance Number: see "The search".
#' @param min_variance_ratio,spare_subjects Numbers: see "Spurious maxima".
#' @param progress Logical: show a progress bar once a fit has run for a few seconds?
#' @param vector_kernels String: `"fastest"` uses AVX2 instructions where the processor has them, and
#'   `"baseline"` never does. The two agree to rounding error.
#' @return A list of class `trajmix_control`.
#' @examples
#' fit_lcmm(distance ~ age, nlme::Orthodont, "Subject",
#'   ng = 2, control = trajmix_control(starts = 200, threads = 1, seed = 1)
#' )
#' @export
trajmix_control <- function(starts = NULL, threads = NULL, seed = NULL, ..., max_iterations = 1000,
                            tolerance = 1e-7, min_variance_ratio = 1e-3, spare_subjects = 2,
                            progress = TRUE, vector_kernels = c("fastest", "baseline")) {
  check_no_dots(...)
  control <- list(
    starts = if (!is.null(starts)) check_count(starts, "starts", most = 1e6),
    threads = if (!is.null(threads)) check_count(threads, "threads", most = 1024),
    seed = if (!is.null(seed)) check_count(seed, "seed", least = 0),
    max_iterations = check_count(max_iterations, "max_iterations", least = 0, most = 1e8),
    tolerance = check_fraction(tolerance, "tolerance"),
    min_variance_ratio = check_fraction(min_variance_ratio, "min_variance_ratio"),
    spare_subjects = check_count(spare_subjects, "spare_subjects", least = 0),
    progress = check_flag(progress, "progress"),
    vector_kernels = check_choice(vector_kernels)
  )
  structure(control, class = "trajmix_control")
}

check_control <- function(control) {
  check_result(control, "control", "trajmix_control", "trajmix_control")
  control
}

# A bar would end up in a knitted document.
shows_progress <- function(control) {
  control$progress && !isTRUE(getOption("knitr.in.progress"))
}

# A function(done, planned) for the core to call. Its bar ends with the caller's `frame`, and is made late, so that a
# quick job never loads cli, which waits before showing it.
progress_reporter <- function(control, format, frame = parent.frame()) {
  force(frame)
  began <- proc.time()[["elapsed"]]
  bar <- NULL
  function(done, planned) {
    if (!shows_progress(control) || proc.time()[["elapsed"]] - began < 0.5) {
      return()
    }
    if (is.null(bar)) {
      bar <<- cli::cli_progress_bar(format = format, total = planned + 1, auto_terminate = FALSE, .envir = frame)
    }
    cli::cli_progress_update(id = bar, set = done, total = max(planned, done + 1))
  }
}

draw_seed <- function() {
  sample.int(.Machine$integer.max, 1)
}

settled_seed <- function(seed) {
  if (is.null(seed)) draw_seed() else check_count(seed, "seed", least = 0)
}

# Asking for the number of cores takes longer than a small job does.
thread_count <- function(control, is_small) {
  if (!is.null(control$threads)) {
    return(control$threads)
  }
  if (is_small) 1L else min(parallelly::availableCores(), 16L)
}

settle_control <- function(control, ng, has_start, subjects) {
  if (control$max_iterations == 0 && !has_start) {
    abort("argument", "With `max_iterations = 0`, give the parameters to evaluate as `start`.")
  }
  # The least starts where the best solution is far ahead of all others, and where another is close.
  control[c("clear_starts", "crowded_starts")] <- if (is.null(control$starts)) c(16L, 40L * ng) else control$starts
  if (is.null(control$starts)) control$starts <- if (has_start) 0L else if (ng == 1) 3L else 10L * ng
  if (control$max_iterations == 0) control$starts <- 0L
  control$seed <- settled_seed(control$seed)
  control$threads <- thread_count(control, subjects * ng^2 < 1000)
  control
}
