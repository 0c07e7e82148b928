#include "core/math/eigenvalues.h"

#include <Eigen/Eigenvalues>

namespace trajmix {

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace trajmix
