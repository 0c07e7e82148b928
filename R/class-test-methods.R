class_test_names <- c(
  bootstrap = "Bootstrap likelihood ratio test", vlmr = "Vuong-Lo-Mendell-Rubin test",
  lmr = "Adjusted Lo-Mendell-Rubin test"
)

class_test_title <- function(test) {
  paste(class_test_names[[test$method]], "of", test$ng[2], "classes against", test$ng[1])
}

#' @export
print.trajmix_class_test <- function(x, ...) {
  check_customary_dots(...)
  is_bootstrap <- x$method == "bootstrap"
  writeLines(c(
    class_test_title(x), "",
    paste0("Log-likelihoods ", toString(decimals(rev(x$logLik), 3)), "; ", counted(x$df, "further parameter")),
    paste0("Statistic ", decimals(x$statistic, 2), ", p = ", format.pval(x$p.value, 2, eps = 1e-10))
  ))
  print_notes(c(
    if (is_bootstrap) {
      paste0(
        counted(length(x$statistics) + x$failed, "replicate"), ", of which ", x$collapsed, " found no further class. ",
        "The least possible p-value is ", signif(1 / (1 + length(x$statistics) + x$failed), 2), "."
      )
    },
    if (isTRUE(x$failed > 0)) paste(counted(x$failed, "replicate"), "failed, and counted against the larger model."),
    if (!is_bootstrap) sprintf("The reference distribution has mean %.2f and SD %.2f.", x$mean, x$sd)
  ))
  invisible(x)
}

#' @export
tidy.trajmix_class_test <- function(x, ...) {
  check_customary_dots(...)
  as_frame(c(list(method = x$method, ng = x$ng[2], versus = x$ng[1]), x[c("df", "statistic", "p.value")]))
}

#' @export
plot.trajmix_class_test <- function(x, ...) {
  check_no_dots(...)
  if (x$method != "bootstrap") abort("argument", "Only the bootstrap test has replicates to plot.")
  ggplot2::ggplot(data.frame(statistic = x$statistics), ggplot2::aes(.data$statistic)) +
    ggplot2::geom_histogram(bins = 40, boundary = 0, fill = "grey60") +
    ggplot2::geom_vline(xintercept = x$statistic, colour = class_hues[2], linewidth = 0.8) +
    ggplot2::labs(
      x = "Likelihood ratio statistic", y = "Replicates", subtitle = class_test_title(x),
      caption = sprintf("Bars: data drawn from the smaller fit. Line: the observed data, p = %.2g.", x$p.value)
    ) +
    plot_theme()
}
