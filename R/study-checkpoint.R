# A checkpoint is a folder with the definition of one study, and a file for each finished replicate. The names of
# those files start with a digest of the definition, so a stray worker of another study cannot add to them.

definition_file <- "study.rds"

# What differs between two studies, in the user's words.
definition_names <- c(
  populations = "`populations`", pilots = "the data that the `populations` give", n = "`n`", models = "the models",
  contrasts = "`contrasts`", labels = "`labels`", seed = "the seed", control = "`control`",
  version = "the version of trajmix"
)

open_checkpoint <- function(folder, study) {
  if (is.null(folder)) {
    return(NULL)
  }
  check_folder(folder)
  path <- file.path(folder, definition_file)
  if (!file.exists(path)) {
    if (length(grep("[.]partial$", list.files(folder), invert = TRUE)) > 0) {
      abort("checkpoint", show_values(folder), " holds other files. Give `checkpoint` an empty or new folder.")
    }
    dir.create(folder, showWarnings = FALSE, recursive = TRUE)
    write_whole(study, path)
  }
  checkpoint <- checkpoint_in(folder)
  check_same_study(read_definition(folder), study, folder)
  checkpoint
}

check_folder <- function(folder) {
  if (!is.character(folder) || length(folder) != 1 || is.na(folder) || !nzchar(folder)) {
    abort_argument("checkpoint", "the path of a folder", folder)
  }
}

checkpoint_in <- function(folder) {
  list(folder = normalizePath(folder), digest = substr(tools::md5sum(file.path(folder, definition_file))[[1]], 1, 12))
}

read_definition <- function(folder) {
  study <- read_record(file.path(folder, definition_file))
  if (!is.list(study) || !setequal(names(study), names(definition_names))) {
    abort("checkpoint", "The folder ", show_values(folder), " holds no study that can be read.")
  }
  study
}

# What was computed may differ by rounding error between machines. What was given may not.
check_same_study <- function(stored, study, folder) {
  given <- function(study) {
    study$populations <- lapply(study$populations, function(x) c(x[names(x) != "truth"], x$truth["recipe"]))
    study[names(definition_names)]
  }
  differs <- !mapply(identical, given(stored), given(study))
  differs[["pilots"]] <- !differs[["populations"]] && !isTRUE(all.equal(stored$pilots, study$pilots))
  if (any(differs)) {
    abort(
      "checkpoint", "The checkpoint ", show_values(folder), " is of another study, which differs in ",
      toString(definition_names[differs]), ". Give another folder, or delete this one to start again.",
      if (differs[["seed"]]) paste0(" For its seed, write `control = trajmix_control(seed = ", stored$seed, ")`.")
    )
  }
}

check_checkpoint_seen <- function(checkpoint) {
  if (!is.null(checkpoint) && !file.exists(file.path(checkpoint$folder, definition_file))) {
    abort("checkpoint", "A worker cannot see ", show_values(checkpoint$folder), ". `checkpoint` must be shared.")
  }
}

record_path <- function(checkpoint, tasks) {
  file.path(checkpoint$folder, sprintf("%s-%d-%d.rds", checkpoint$digest, tasks$design, tasks$replicate))
}

# NULL for a file that is absent, or that a power cut left damaged.
read_record <- function(path) {
  if (file.exists(path)) tryCatch(readRDS(path), error = function(error) NULL, warning = function(warning) NULL)
}

write_record <- function(record, checkpoint) {
  if (!is.null(checkpoint)) write_whole(record, record_path(checkpoint, record))
}

# A rename is atomic, so the file is either whole or absent whenever the process dies.
write_whole <- function(value, path) {
  partial <- tempfile(paste0(Sys.getpid(), "-"), dirname(path), ".partial")
  on.exit(unlink(partial))
  is_written <- tryCatch(
    is.null(saveRDS(value, partial)) && file.rename(partial, path),
    error = function(error) FALSE, warning = function(warning) FALSE
  )
  if (!is_written) {
    abort("checkpoint", "Could not write to ", show_values(dirname(path)), ". Check its space and permissions.")
  }
}

#' @rdname simulate_study
#' @export
read_study <- function(checkpoint, level = 0.95) {
  check_folder(checkpoint)
  check_fraction(level, "level")
  study <- read_definition(checkpoint)
  paths <- list.files(checkpoint, paste0("^", checkpoint_in(checkpoint)$digest, "-.*[.]rds$"), full.names = TRUE)
  records <- Filter(length, lapply(paths, read_record))
  if (length(records) == 0) abort("checkpoint", "No replicate in ", show_values(checkpoint), " has finished yet.")
  summarise_study(study, records, level)
}
