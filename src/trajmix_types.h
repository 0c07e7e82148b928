// Rcpp puts a file of this name first in RcppExports.cpp, ahead of its own RcppEigen.h. As a system
// header, it keeps Eigen's warnings out of that file too.
#ifndef TRAJMIX_TYPES_H
#define TRAJMIX_TYPES_H

#pragma GCC system_header

#include <RcppEigen.h>

#endif
