# Installs trajmix and what its tests need, and runs them.
source(file.path("tools", "install.R"))
install_checkout(c("Imports", "LinkingTo", "Suggests"))

# Snapshot tests are skipped otherwise.
Sys.setenv(NOT_CRAN = "true", R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
results <- as.data.frame(testthat::test_dir(
  file.path("tests", "testthat"),
  package = "trajmix", load_package = "installed", reporter = "check", stop_on_failure = FALSE
))
failed <- sum(results$failed > 0 | results$error)
cat(sum(!results$skipped) - failed, "passed,", failed, "failed\n")
quit(status = as.integer(failed > 0))
