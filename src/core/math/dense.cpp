#include "core/math/dense.h"

#include <Eigen/Eigenvalues>

namespace trajmix {

Eigen::MatrixXd product(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right) {
  return left * right;
}

Eigen::MatrixXd cross_product(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right) {
  return left.transpose() * right;
}

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Cholesky::Cholesky(const Eigen::MatrixXd& symmetric) : factor_(symmetric) {}

Eigen::MatrixXd Cholesky::lower() const { return factor_.matrixL(); }

Eigen::VectorXd Cholesky::solve(const Eigen::VectorXd& right) const { return factor_.solve(right); }

Eigen::VectorXd Cholesky::solve_upper(const Eigen::VectorXd& right) const {
  return factor_.matrixU().solve(right);
}

}  // namespace trajmix
