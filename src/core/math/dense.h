// Eigen's matrix products and solvers are slow to compile, so they are instantiated in one file.
#ifndef TRAJMIX_MATH_DENSE_H
#define TRAJMIX_MATH_DENSE_H

#include "core/eigen.h"

namespace trajmix {

Eigen::MatrixXd product(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right);
// The transpose of `left`, times `right`.
Eigen::MatrixXd cross_product(const Eigen::MatrixXd& left, const Eigen::MatrixXd& right);

// In increasing order of the values.
struct Spectrum {
  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;
};

Spectrum spectrum_of(const Eigen::MatrixXd& symmetric);

// A symmetric matrix as a lower triangle times its transpose.
class Cholesky {
 public:
  Cholesky() = default;
  explicit Cholesky(const Eigen::MatrixXd& symmetric);

  bool exists() const { return factor_.info() == Eigen::Success; }
  Eigen::MatrixXd lower() const;
  Eigen::VectorXd solve(const Eigen::VectorXd& right) const;
  // Against the triangle's transpose alone.
  Eigen::VectorXd solve_upper(const Eigen::VectorXd& right) const;

 private:
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

}  // namespace trajmix

#endif
