# Installing from a checkout, for the other scripts here. Run them from the top of the checkout.

declared <- function(fields) {
  entries <- unlist(strsplit(stats::na.omit(read.dcf("DESCRIPTION", fields)[1, ]), ","))
  least <- ifelse(grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0")
  stats::setNames(least, trimws(sub("[(].*", "", entries)))
}

# An ordinary user may not write to R's own libraries, and may not have a personal one yet.
use_writable_library <- function() {
  if (file.access(.libPaths()[1], mode = 2) == 0) {
    return(invisible())
  }
  personal <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
  dir.create(personal, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(personal, .libPaths()))
}

lacking <- function(least) {
  Filter(function(name) {
    !nzchar(system.file(package = name)) || utils::packageVersion(name) < least[[name]]
  }, names(least))
}

# Installs those packages in the `fields` of DESCRIPTION that are missing or too old, then trajmix.
install_checkout <- function(fields) {
  use_writable_library()
  cores <- max(1, parallel::detectCores(), na.rm = TRUE)
  Sys.setenv(MAKEFLAGS = Sys.getenv("MAKEFLAGS", paste0("-j", cores)))
  least <- declared(fields)
  repositories <- sub("^@CRAN@$", "https://cloud.r-project.org", getOption("repos"))
  if (length(lacking(least)) > 0) utils::install.packages(lacking(least), repos = repositories, Ncpus = cores)
  if (length(lacking(least)) > 0) stop("Could not install ", toString(lacking(least)), call. = FALSE)
  arguments <- c("CMD", "INSTALL", "-l", shQuote(.libPaths()[1]), ".")
  if (system2(file.path(R.home("bin"), "R"), arguments) != 0) stop("Could not install trajmix", call. = FALSE)
}
