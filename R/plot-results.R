# The results whose plot() method does the drawing get ggplot2's autoplot() from here.

#' @rawNamespace S3method(ggplot2::autoplot, trajmix_bivariate, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_bootstrap, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_class_test, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_contrast, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_credibility, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_cross, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_distal, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_pool, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_posterior, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_predictive_check, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_predictors, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_sensitivity, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_stability, autoplot_result)
#' @rawNamespace S3method(ggplot2::autoplot, trajmix_support, autoplot_result)
NULL

autoplot_result <- function(object, ...) {
  plot(object, ...)
}
