# The block for an outcome that is Gaussian once it has passed through its link. The cells of the link
# follow the fixed effects. The search leaves the latent process's unit free, which keeps the classes
# alike and the steps well scaled; what is reported counts in residual standard deviations.

new_latent_block <- function(shape, family, random, variances, data) {
  block <- new_mixed_block(shape, random, variances, data)
  if (by_occasion(block) || !is.null(attr(block$designs$fixed$terms, "offset"))) {
    abort("argument", "A link takes its unit from the error, so it can have no offset and no variances by occasion.")
  }
  check_has_intercept(block$designs$fixed$terms, "fixed")
  # The mean depends on the variance, which with Brownian motion depends on the time.
  if (block$cor == "brownian") {
    time <- as.symbol(check_column_name(block$time, "time", optional = FALSE))
    block$designs$time <- new_design(stats::as.formula(call("~", time), baseenv()), data)
  }
  block[c("family", "averages")] <- list(family, TRUE)
  structure(block, class = c("trajmix_latent", class(block)))
}

#' @export
freeze_part.trajmix_latent <- function(part, units, counts) {
  with_learnt_family(NextMethod(), units)
}

#' @export
part_matrices.trajmix_latent <- function(part, units) {
  matrices <- NextMethod()
  measured <- which(!is.na(matrices$y))
  if (length(measured) > 0) {
    matrices$read <- read_family(part$family, matrices$y[measured], part$designs$response$label, units$rows[measured])
  }
  matrices
}

#' @export
scale_outcome.trajmix_latent <- function(block, matrices, counts) {
  y <- counted_rows(matrices$y, counts)
  block$extras <- family_guess(block$family, list(y = y), 0)$extras
  conditioned <- counted_rows(matrices$x, counts) %*% block$fixed$transform
  block$first_guess <- drop(crossprod(conditioned, link_function(block$family, y)(block$extras))) / length(y)
  replace(block, "scale", 1)
}

#' @export
part_rows.trajmix_latent <- function(part) {
  all <- NextMethod()
  all$guess[mixed_rows(part)$fixed, ] <- part$first_guess
  replace(all, "in_mean", list(seq_along(all$sharing)))
}

#' @export
redundant_cells.trajmix_latent <- function(part, table) {
  link <- mixed_rows(part)$link
  unit <- if (part$family$name == "beta_link") link[1] else link[which.max(abs(table[link, 1]))]
  NextMethod() | row(table) == unit
}

#' @export
part_cautions.trajmix_latent <- function(part, matrices, units, ids) {
  repeated_time_caution(part, units, ids)
}

#' @export
part_spec.trajmix_latent <- function(part, matrices, units) {
  spec <- NextMethod()
  size <- length(part$extras)
  data <- matrix(0, length(spec$y), ncol(link_data(part$family, part$family$ends[1])))
  data[!is.na(spec$y), ] <- matrices$read$data
  utils::modifyList(spec, list(
    kind = "linked", x = cbind(spec$x, matrix(0, nrow(data), size)), linked = size, link_data = data,
    links = list(list(is_beta = part$family$name == "beta_link", size = size)),
    log_jacobian = -log(diff(part$family$ends)) * diff(units$offsets)
  ))
}

#' @export
effects_unit.trajmix_latent <- function(block, cells, reference) {
  1 / abs(cells[mixed_rows(block)$residual, reference])
}

# The same model, with a residual standard deviation of 1 in the `reference` class.
in_residual_units <- function(block, table, reference, rows = mixed_rows(block)) {
  unit <- 1 / effects_unit(block, table, reference)
  linear <- unlist(rows[c("fixed", "cholesky", "process", "residual")])
  table[linear, ] <- table[linear, ] / unit
  table[rows$link, ] <- rescale_link(block$family, table[rows$link, 1], 1 / unit)
  table
}

#' @export
parameter_groups.trajmix_latent <- function(part, table, reference) {
  rows <- mixed_rows(part)
  groups <- Filter(function(group) !is.null(group) && group$labels$part[1] != "residual", NextMethod())
  others <- if (part$residual == "class") seq_len(part$ng)[-reference]
  residual <- square_group("residual", "var(residual)", others, rows$residual, 1)
  groups <- Filter(Negate(is.null), c(groups, list(residual), family_groups(part$family, rows$link, 0L, 1)))
  lapply(groups, function(group) {
    value <- group$value
    assign <- group$assign
    group$value <- function(table) value(in_residual_units(part, table, reference, rows))
    if (!is.null(assign)) {
      group$assign <- function(table, values) {
        table[rows$residual, setdiff(seq_len(ncol(table)), others)] <- 1
        assign(table, values)
      }
    }
    replace(group, "reads", NULL)
  })
}

#' @export
mean_function.trajmix_latent <- function(part, data, rows) {
  x <- lapply(mean_designs(part), design_matrix, data, rows)
  distinct <- distinct_designs(x)
  mean_of <- predictor_function(part$fixed, distinct$x$fixed)
  of_effects <- effects_variance(part, distinct$x$random)
  own <- mixed_rows(part)
  # The variance of a process over the square of its cell.
  growth <- if (is.null(x$time)) part$cor != "none" else pmax(distinct$x$time[, 2], 0) / part$gap
  in_class <- function(cells) {
    between <- of_effects(cells, own) + part$averages * growth * cells[own$process]^2
    link_mean(part$family, drop(mean_of(cells[own$fixed])), between + cells[own$residual]^2, cells[own$link])
  }
  by_column(in_class, distinct$source)
}

#' @export
block_smoother.trajmix_latent <- function(part, number, matrices, visits) {
  latent_of <- mixed_smoother(part, number)
  own <- mixed_rows(part)
  function(engine, parameters, cells, with_densities) {
    state <- latent_of(engine, parameters, with_densities)
    through_mean(state, function(latent, k) link_mean(part$family, latent, cells[own$residual, k]^2, cells[own$link, k]))
  }
}

#' @export
link_rows.trajmix_latent <- function(part) {
  mixed_rows(part)$link
}

#' @export
to_outcome_scale.trajmix_latent <- function(part, matrices, values) {
  values
}

#' @export
describe_part.trajmix_latent <- function(part) {
  append(NextMethod(), c(Link = sub(" link", "", part$family$title)), length(describe_trajectory(part)))
}
