// Eigen's symmetric solver is slow to compile, so it is instantiated in one file.
#ifndef TRAJMIX_MATH_EIGENVALUES_H
#define TRAJMIX_MATH_EIGENVALUES_H

#include "core/eigen.h"

namespace trajmix {

// In increasing order of the values.
struct Spectrum {
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;
};

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric);

}  // namespace trajmix

#endif
