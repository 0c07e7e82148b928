#include "core/math/gram_schmidt.h"

#include "core/eigen.h"

namespace trajmix {

void gram_schmidt(double* matrix, std::ptrdiff_t rows, int columns, double tolerance, int sweeps,
                  double* factor) {
  Eigen::Map<Eigen::MatrixXd> q(matrix, rows, columns);
  Eigen::Map<Eigen::MatrixXd> r(factor, columns, columns);
  r.setZero();
  for (int j = 0; j < columns; ++j) {
    const double length = q.col(j).norm();
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (int i = 0; i < j; ++i) {
        if (r(i, i) == 0) continue;
        const double along = q.col(i).dot(q.col(j));
        q.col(j) -= along * q.col(i);
        r(i, j) += along;
      }
    }
    const double left = q.col(j).norm();
    r(j, j) = left > tolerance * length ? left : 0;
    q.col(j) *= r(j, j) > 0 ? 1 / left : 0;
  }
}

}  // namespace trajmix
