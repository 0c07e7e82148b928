# Every tool on every model: each cell works, or refuses for the reason in helper-grid-refusals.R.
# Refusals are always checked. Plots and refits that work are run on one model of each structure and block, and on all
# if the environment variable TRAJMIX_WHOLE_GRID is "true".

cohort <- grid_cohort()
refusals <- grid_refusals()
kinds <- grid_kinds()
is_whole <- identical(Sys.getenv("TRAJMIX_WHOLE_GRID"), "true")
slow_tools <- c(names(grid_plots)[-1], names(grid_refits))
event_plots <- paste("plot:", event_types)
leading_models <- c("link", "gbtm_dropout", "multi_dropout", "dual", "competing", "lca", "lta_continuous")
derived_models <- c("link", "dual", "joint", "lta_continuous", if (is_whole) c("associated", "lca"))
suggested <- c(emmeans = "emmeans", estfun = "sandwich", bread = "sandwich")
lacking <- names(suggested)[!vapply(suggested, requireNamespace, NA, quietly = TRUE)]
usable_tools <- setdiff(names(grid_tools), lacking)

# What is wrong with a result, if anything.
nonsense <- function(result) {
  table <- if (inherits(result, "trajmix_contrast")) tidy(result) else if (is.data.frame(result)) result
  probabilities <- grep("^prob[0-9]+$", names(table))
  estimate <- table[["estimate"]]
  c(
    if (is.null(result)) "no result",
    if (is.numeric(result) && !any(is.finite(result))) "no finite value",
    if (!is.null(estimate) && !any(is.finite(estimate))) "no finite estimate",
    if (any(table[["conf.low"]] > table[["conf.high"]], na.rm = TRUE)) "limits in the wrong order",
    if (length(probabilities) > 0 && any(abs(rowSums(table[probabilities]) - 1) > 1e-8)) "probabilities without sum 1"
  )
}

cell_fault <- function(case, tool, reasons) {
  result <- grid_cell(case, grid_tools[[tool]])
  if (!inherits(result, "error")) {
    return(if (length(reasons) > 0) "works, but is listed as refused" else nonsense(result))
  }
  # emmeans raises the message again as its own error.
  is_ours <- inherits(result, "trajmix_error") || tool == "emmeans"
  if (!is_ours || !any(vapply(reasons, grepl, NA, conditionMessage(result)))) conditionMessage(result)
}

expect_row <- function(case, model, kind = NULL, skipped = NULL) {
  for (tool in usable_tools) {
    reasons <- expected_reasons(tool, model, kind, refusals)
    if (is_whole || length(reasons) > 0 || !tool %in% skipped) {
      fault <- cell_fault(case, tool, reasons)
      expect(is.null(fault), paste0(tool, ": ", toString(fault)))
    }
  }
}

cases <- lapply(grid_fits, grid_case, cohort)

for (model in names(cases)) {
  test_that(paste("every tool on", model), {
    # Drawing through a link first calibrates it, which takes seconds and has its own tests.
    skipped <- c("plot", if (model == "link") c("test_classes", "specify_population"))
    expect_row(cases[[model]], model, skipped = if (model %in% leading_models) skipped else slow_tools)
  })
}

for (model in derived_models) {
  for (kind in names(grid_derivations)) {
    test_that(paste("every tool on", kind, model), {
      case <- derived_case(cases[[model]], grid_derivations[[kind]])
      # Draws of either kind share their plots.
      skipped <- if (kind %in% c("pooled", "posterior")) event_plots else c(slow_tools, "plot")
      expect_row(case, model, kinds[[kind]], skipped)
    })
  }
}

test_that("every tool on a fit converted from lcmm", {
  expect_row(converted_case(), "converted", skipped = slow_tools)
})

sequences <- state_sequences(cohort, "id", "colour", "time")

for (kind in names(grid_clusters)) {
  test_that(paste("every tool on", kind), {
    expect_row(c(grid_case(grid_clusters[[kind]], cohort), sequences = list(sequences)), kind, kinds[[kind]])
  })
}

test_that("the grid has every export that takes a fit", {
  takes_fit <- Filter(function(name) identical(names(formals(name))[1], "fit"), getNamespaceExports("trajmix"))
  called <- unlist(lapply(c(grid_tools, grid_clusters), all.names))
  expect_identical(setdiff(takes_fit, called), "from_lcmm")
})
