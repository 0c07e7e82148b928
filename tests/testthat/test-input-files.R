# Files as people save them, through the usual readers. Each gives the clean result or an error that names the cause.

# A change of the data that writes them, after a change `before`, and reads them again. The id comes first, where a
# byte order mark can spoil its name.
via <- function(write, read, before = identity) {
  function(data) {
    file <- withr::local_tempfile()
    write(before(data)[union("id", names(data))], file)
    suppressMessages(suppressWarnings(read(file)))
  }
}

as_csv <- function(sep = ",", dec = ".", na = "NA", first = NULL, empty_rows = 0, encoding = "UTF-8") {
  function(data, file) {
    cells <- lapply(data, function(x) replace(if (is.double(x)) chartr(".", dec, x) else as.character(x), is.na(x), na))
    lines <- c(
      paste0(first, paste(names(data), collapse = sep)), do.call(paste, c(unname(cells), sep = sep)),
      rep(strrep(sep, ncol(data) - 1), empty_rows), ""
    )
    writeBin(iconv(paste(lines, collapse = "\r\n"), "UTF-8", encoding, toRaw = TRUE)[[1]], file)
  }
}
as_csv2 <- as_csv(";", ",")
as_latin1 <- as_csv(encoding = "latin1")

text_readers <- list(
  read.csv = read.csv, `read.csv with factors` = function(file) read.csv(file, stringsAsFactors = TRUE),
  read_csv = function(file) readr::read_csv(file), fread = function(file) data.table::fread(file)
)

accented <- setting(
  id = paste0("\u00e9", .), group = paste0(., "\u00e9"), state = paste0(., "\u00e9"), u = c("no", "s\u00ed")[. + 1]
)
text_classes <- setNames(rep("character", 7), c("id", "group", "state", paste0("u.", 1:4)))
with_gap <- blanking(outcome_roles, person == 7 & visit == 2)
in_weeks <- setting(time = format(as.Date("2020-03-01") + 7 * .), wave = format(as.Date("2020-03-01") + 7 * .))
long_ids <- setting(id = sprintf("9876543210987654%02d", .))

file_of <- function(write, read, before = identity, ..., needs = "") input(needs, data = via(write, read, before), ...)
fitted_without_visit <- like(keeping(person != 7 | visit != 2))
gap_of <- function(write, read, before = identity) {
  file_of(write, read, function(data) before(with_gap(data)), like = fitted_without_visit, loses = "measurement")
}
no_number <- function(write, read, before, says, needs = "y") {
  file_of(write, read, before, needs = needs, stops = "not_numeric", says = says)
}
one_field <- function(write, read) file_of(write, read, stops = "column", says = "check the separator")

text_files <- do.call(c, lapply(text_readers, function(read) {
  list(
    `a mark of byte order, leading zeros and empty rows` = file_of(
      as_csv(first = "\ufeff", empty_rows = 3), read, setting(id = sprintf("%04d", .))
    ),
    `nothing for missing` = gap_of(as_csv(na = ""), read),
    `a space for missing` = gap_of(as_csv(na = " "), read),
    `a dot for missing` = file_of(
      as_csv(na = "."), read, blanking(outcome_roles, person == 7), needs = any_outcome,
      stops = c("not_numeric", "missing_code", "new_level"), says = "\"[.]\""
    )
  )
}))

other_text_files <- list(
  `NA for missing` = gap_of(as_csv(), read.csv),
  `UTF-8` = file_of(as_csv(), read.csv, accented),
  `Latin-1, declared` = file_of(as_latin1, function(file) read.csv(file, fileEncoding = "latin1"), accented),
  `Latin-1, by read_csv` = file_of(as_latin1, readr::read_csv, accented),
  `Latin-1, by fread` = file_of(as_latin1, data.table::fread, accented),
  `Latin-1, as text` = file_of(as_latin1, function(file) read.csv(file, colClasses = text_classes), accented),
  `semicolons, by read.csv2` = file_of(as_csv2, read.csv2),
  `semicolons, by read_csv2` = file_of(as_csv2, readr::read_csv2),
  `commas, by read.csv2` = one_field(as_csv(), read.csv2),
  `commas, by read_csv2` = one_field(as_csv(), readr::read_csv2),
  `semicolons, by read_csv` = one_field(as_csv2, readr::read_csv),
  `semicolons and points, by read.csv` = one_field(as_csv(";"), read.csv),
  `semicolons and points, by read.csv2` = no_number(as_csv(";"), read.csv2, identity, "is text.*as.numeric"),
  `decimal commas, read as points` = no_number(as_csv2, function(file) read.csv(file, sep = ";"), identity, "dec ="),
  `long ids, by read.csv` = file_of(as_csv(), read.csv, long_ids, needs = "id", stops = "id", says = "too long"),
  `long ids, by read_csv` = file_of(as_csv(), readr::read_csv, long_ids, needs = "id", stops = "id", says = "too long"),
  `long ids, by fread` = file_of(as_csv(), data.table::fread, long_ids),
  `long times, by fread` = file_of(
    as_csv(), data.table::fread, setting(time = sprintf("%.0f", 3e9 + 60 * .), wave = sprintf("%.0f", 3e9 + 60 * .)),
    settings = list(step = 60)
  ),
  `dates, by read.csv` = no_number(as_csv(), read.csv, in_weeks, "as.Date", "time|wave"),
  `dates, by read_csv` = file_of(as_csv(), readr::read_csv, in_weeks, settings = list(step = 7)),
  `dates, by fread` = file_of(as_csv(), data.table::fread, in_weeks, settings = list(step = 7)),
  `times of day, by read_csv` = file_of(
    as_csv(), readr::read_csv, setting(time = sprintf("%02d:30", 6 * .), wave = sprintf("%02d:30", 6 * .)),
    settings = list(step = 0.25)
  )
)

# Stata and SAS allow no dot in a name.
without_dots <- function(write) function(data, file) write(setNames(data, chartr(".", "_", names(data))), file)
with_dots <- function(read, ...) function(file) (function(x) setNames(x, chartr("_", ".", names(x))))(read(file, ...))

coded <- setting(
  time = as.Date("2020-03-01") + ., wave = as.Date("2020-03-01") + .,
  u = haven::labelled(2 - ., c(Yes = 1, No = 2)), status = haven::labelled(as.double(.), c(Alive = 0, Dead = 1)),
  state = haven::labelled(as.double(factor(.)), c(clinic = 1, home = 2, ward = 3))
)
gap_as <- function(mark) {
  function(data) setting(y = mark(.), count = mark(.), u = mark(.), state = mark(.))(coded(data))
}
user_missing <- gap_as(function(x) {
  haven::labelled_spss(replace(as.double(x), is.na(x), -99), c(attr(x, "labels"), Refused = -99), na_values = -99)
})
tagged_missing <- gap_as(function(x) {
  refused <- haven::tagged_na("a")
  haven::labelled(replace(as.double(x), is.na(x), refused), c(attr(x, "labels"), Refused = refused))
})
write_transport <- function(data, file) haven::write_xpt(data, file, name = "visits")
plain_tags <- setting(y = replace(., is.na(.), haven::tagged_na("A")))

program_files <- list(
  `SPSS, with missing values declared` = gap_of(
    haven::write_sav, function(file) haven::read_sav(file, user_na = TRUE), user_missing
  ),
  `SPSS, with missing values converted` = gap_of(haven::write_sav, haven::read_sav, user_missing),
  `Stata, with tags` = gap_of(without_dots(haven::write_dta), with_dots(haven::read_dta), tagged_missing),
  `SAS transport` = gap_of(without_dots(write_transport), with_dots(haven::read_xpt), plain_tags)
)

packages <- c("readr", "data.table", "bit64", "haven")
files <- lapply(c(text_files, other_text_files, program_files), c, list(packages = packages))
test_inputs(files, among = c("multi", "sequences", "class_probs of two outcomes"))
