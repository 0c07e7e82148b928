#' @keywords internal
#' @useDynLib trajmix, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom stats gaussian
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme ranef
#' @export
nlme::ranef
