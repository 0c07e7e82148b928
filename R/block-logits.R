# A nominal outcome with random effects. The log odds of each category have their own, and all are correlated.

basis_for_logits <- function(basis, prefixes) {
  count <- length(prefixes)
  if (count * length(basis$kept) > most_integrated_effects) {
    abort(
      "limit", "Each of ", count, " categories would have ", counted(length(basis$kept), "random effect"),
      "; the limit is ", most_integrated_effects, " in all. Merge categories, or shorten `random`."
    )
  }
  basis$kept <- c(outer(basis$kept, nrow(basis$transform) * (seq_len(count) - 1), `+`))
  basis$names <- paste0(rep(prefixes, each = length(basis$names)), basis$names)
  basis$sources <- rep(basis$sources, count)
  basis$transform <- kronecker(diag(count), basis$transform)
  basis$factor <- kronecker(diag(count), basis$factor)
  basis
}

# A category's averaged probability is the likelihood of a subject who gave that answer once.
#' @export
mean_function.trajmix_logits <- function(part, data, rows) {
  distinct <- distinct_designs(lapply(covariate_designs(part), design_matrix, data, rows))
  size <- nrow(distinct$x$fixed)
  if (!part$averages) distinct$x$random[] <- 0
  read <- list(data = cbind(rep(part$category - 1, size)), constant = 0, is_mass = TRUE)
  spec <- part_spec(part, list(x = distinct$x, read = read, subject = seq_len(size)), list(offsets = 0:size))
  function(parameters) {
    densities <- densities_alone(spec, as.matrix(parameters), size, trajmix_control(threads = 1))
    exp(densities)[distinct$source, , drop = FALSE]
  }
}
