// Include Eigen through this file: as a system header, it keeps Eigen's own warnings out of an
// installation's output.
#ifndef TRAJMIX_EIGEN_H
#define TRAJMIX_EIGEN_H

#pragma GCC system_header

#include <Eigen/Cholesky>
#include <Eigen/Core>

#endif
